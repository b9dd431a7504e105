"""docs/architecture.md draws the planner's real tables."""

import re
from pathlib import Path

from rollout.plan.choose.rules import EXEMPTIONS, RULES
from rollout.plan.replacement.phases import TRANSITIONS

PAGE = (Path(__file__).parents[2] / "docs/architecture.md").read_text()


def test_the_diagram_is_the_table_of_transitions():
    drawn = re.findall(r"^    (\w+) --> (\w+): (.*)$", PAGE, re.MULTILINE)

    assert drawn == [(state.state, to.state, why) for state, ways in TRANSITIONS.items() for to, why in ways.items()]


def test_the_causes_are_held_by_the_rules_that_the_page_names():
    def named(cell):
        rules = set(re.findall(r"`(.*?)`", cell))
        return RULES.keys() - rules if cell.startswith("Every rule") else rules

    rows = re.findall(r"^\| `([A-Z]\w+)` \| .* \| (.*) \|$", PAGE, re.MULTILINE)

    assert {cause: named(cell) for cause, cell in rows} == {c: RULES.keys() - skip for c, skip in EXEMPTIONS.items()}
