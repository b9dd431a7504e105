"""One round of `make chaos`, on a control plane of its own because its API server is restarted."""

import pytest

from tests.chaos.plots import PLOTS
from tests.chaos.stage import Stage


@pytest.mark.timeout(600)  # longer than a stuck rollout is waited for
def test_a_short_storm_breaks_no_guarantee_and_leaves_no_rollout_stuck():
    plots = [plot for plot in PLOTS if not plot.long]
    with Stage(seed=1, plots=plots) as stage:
        stage.round(len(plots), ["SIGTERM", "short SIGSTOP", "API server restart"], short=True)
        problems, judged = stage.verdict()
    assert not problems, "\n".join(problems)
    assert stage.finished >= len(plots) and judged["removals"] >= 2 * len(plots)
    assert judged["hand-overs"] and judged["beforePod hooks"]
    assert stage.handovers()["works"] and stage.faults.struck.total() >= 15
