"""Writing a plan down as status. Text is made last, and no decision reads it."""

from datetime import datetime

from msgspec.structs import replace

from rollout.model.meta import Condition
from rollout.model.resource import Phase, RolloutStatus
from rollout.model.spec import Target
from rollout.model.text import printable, shorten, some
from rollout.plan.observe import history
from rollout.plan.observe.observation import Observation
from rollout.plan.snapshot import Explanation

_LONGEST_MESSAGE = 1000
_MOST_NAMES = 6


def with_counts(obs: Observation, *, completed: bool) -> RolloutStatus:
    generation = obs.snapshot.rollout.metadata.generation
    if obs.spec.target == Target():  # An invalid target names no set, and must not cost the sets their history.
        return replace(obs.before, observed_generation=generation)
    return replace(
        obs.before,
        observed_generation=generation,
        replicas=len(obs.members),
        updated_replicas=sum(len(target.updated) for target in obs.targets if target.statefulset.observed),
        available_replicas=len(obs.members) - len(obs.unavailable),
        targets=tuple(history.target_status(t, obs.history_of(t), completed=completed) for t in obs.targets),
        target_names=some([target.name for target in obs.targets], _MOST_NAMES),
        absent_targets=tuple(obs.absent),
    )


def one_line(message: str) -> str:
    return shorten(printable(message), _LONGEST_MESSAGE)


def with_explanation(status: RolloutStatus, told: Explanation, before: RolloutStatus, now: datetime) -> RolloutStatus:
    """The times of the phase and of the conditions are kept from `before` where nothing changed."""
    phase, reason = told.phase, told.reason.value
    rule = f" (rule: {told.rule})" if told.rule and phase in (Phase.BLOCKED, Phase.PAUSED) else ""
    message = one_line(told.message) + rule
    since = before.phase_since if before.phase is phase else now.replace(microsecond=0)
    stalled, complete = told.stalled or phase is Phase.FAILED, phase is Phase.COMPLETE
    status = replace(status, phase=phase, reason=reason, message=message, phase_since=since)
    for kind, true in (("Ready", complete), ("Reconciling", not complete and not stalled), ("Stalled", stalled)):
        text = message if true or kind == "Ready" else ""
        status = with_condition(status, Condition(kind, str(true), reason, text), before, now)
    return status


def with_condition(status: RolloutStatus, condition: Condition, before: RolloutStatus, now: datetime) -> RolloutStatus:
    old = before.condition(condition.type)
    since = old.last_transition_time if old and old.status == condition.status else now.replace(microsecond=0)
    new = replace(condition, last_transition_time=since, observed_generation=status.observed_generation)
    by_type = {c.type: c for c in (*status.conditions, new)}
    return replace(status, conditions=tuple(by_type.values()))
