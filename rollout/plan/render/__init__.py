"""Step 5: the plan as status and events. Only this package makes text, and no decision reads it."""
