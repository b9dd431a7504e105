"""The exhaustive search, within a small bound. `make explore` goes further."""

import pytest

from tests.explore.search import explore
from tests.explore.settings import SETTINGS

UPSETS = dict.fromkeys(SETTINGS, 1) | {"ordered": 3, "step": 2, "handover": 2}


@pytest.mark.parametrize("setting", SETTINGS)
def test_no_order_of_a_few_happenings_breaks_an_invariant_or_gets_stuck(setting):
    outcome = explore(setting, upsets=UPSETS[setting])

    told = ["\n".join((*world.story, *world.complaints)) for world in outcome.stories.values()]
    assert not told, "\n\n".join([", ".join(outcome.stories), *told])
    assert outcome.exhausted and outcome.states > 10
