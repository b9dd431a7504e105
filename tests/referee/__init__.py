"""The one referee of stories, chaos and the search. Facts go in, complaints come out, and nothing is remembered.

It imports nothing of `rollout`. A complaint begins with the name of the invariant that is broken, or with `rule` for
any other promise. A harness adds `stuck` for a rollout that does not finish.
"""

from tests.referee import invariants, rules
from tests.referee.facts import Evidence, Moment, Step


def judge(step: Step, moment: Moment) -> list[str]:
    """`moment` is the truth just before the step takes effect."""
    found = invariants.broken(step, moment) + [("rule", why) for why in rules.broken(step, moment)]
    return [f"{name}: {step.pod.name} {step.act.value}, but {why}" for name, why in found]


def judge_rollback(evidence: Evidence) -> list[str]:
    return [f"witness: the release is rolled back, but {why}" for why in invariants.witness(evidence)]
