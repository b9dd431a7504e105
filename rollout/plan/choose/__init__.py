"""Step 4: which pods go next. This proposes, and the guard decides."""
