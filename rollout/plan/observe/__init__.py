"""Step 1: the facts of a snapshot. Nothing here is a decision."""
