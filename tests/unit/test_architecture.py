"""docs/architecture.md draws the planner's real tables."""

import re
from pathlib import Path

from rollout.plan.replacement.phases import TRANSITIONS

PAGE = (Path(__file__).parents[2] / "docs/architecture.md").read_text()


def test_the_diagram_is_the_table_of_transitions():
    drawn = re.findall(r"^    (\w+) --> (\w+): (.*)$", PAGE, re.MULTILINE)

    assert drawn == [(state.state, to.state, why) for state, ways in TRANSITIONS.items() for to, why in ways.items()]
