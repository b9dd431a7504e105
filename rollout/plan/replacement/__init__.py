"""Step 2: one pod on its way, from when it is chosen until its successor is done."""
