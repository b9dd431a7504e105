"""Step 3: the release as a whole: its state, steps, analyses and hooks, and whether it has failed."""
