"""Tries every order of a few happenings on the real planner, before the referee: `python -m tests.explore --help`."""
