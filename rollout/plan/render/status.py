"""Writing a decision down as a plan and its status."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from rollout.model.checks import Check, LeaderCheck
from rollout.model.meta import Condition
from rollout.model.progress import Leadership, Release, ReleaseHooks, Rollback
from rollout.model.resource import Phase, Reason, RolloutStatus, with_condition
from rollout.model.scaling import Scaling
from rollout.model.spec import Target
from rollout.model.text import some
from rollout.plan import needs
from rollout.plan.choose.selection import Choice
from rollout.plan.choose.situation import Situation
from rollout.plan.holds import PAUSED, Hold
from rollout.plan.observe import history
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.observe.shards import EVERY
from rollout.plan.render import explain, words
from rollout.plan.replacement import handover
from rollout.plan.replacement.phases import Successor, Undraining, encode
from rollout.plan.replacement.verify import Verified
from rollout.plan.scaling import turns
from rollout.plan.snapshot import Explanation, Plan, Restore

_MOST_NAMES = 6
# A budget's status, or an election, trails each replacement by a moment. That is not worth the phase Blocked.
_SETTLING, _SETTLES = timedelta(seconds=2), (Reason.DISRUPTION_BUDGET, Reason.LEADER_UNKNOWN)


class Decision(NamedTuple):
    """All that a plan has settled."""

    situation: Situation
    choice: Choice
    standing: Hold | None
    """None while pods are being replaced."""
    release: Release | None
    release_hooks: ReleaseHooks | None
    rollback: Rollback | None
    checks: Sequence[Check]
    verified: Verified = Verified({}, {}, [])
    completed: bool = False
    progressed: bool = False
    restores: Sequence[Restore] = ()
    wake: Sequence[datetime] = ()
    moved: Sequence[Member] = ()
    scaling: Sequence[Scaling] = ()
    obstructed: bool = False


def render(decision: Decision) -> Plan:
    situation, choice, rollback = decision.situation, decision.choice, decision.rollback
    obs, spec, records = situation.obs, situation.obs.spec, choice.records.values()
    removals = (record.since for record in records if record.uid and isinstance(record, Successor))
    moments = (obs.before.last_progress_time, *removals, obs.now if decision.progressed else None)
    progress = max(filter(None, moments), default=None)
    runs = needs.hook_runs(obs, choice.records, decision.release_hooks, decision.scaling)
    told, at_fault = _standing(decision, explain.most_telling(turns.hook_hold(obs, run) for run in runs), progress)
    told = explain.with_claim_warning(told, decision.scaling)
    if rollback and not rollback.message and situation.failure and isinstance(situation.failure.because, Hold):
        rollback = replace(rollback, message=words.say(obs, situation.failure.because))
    lookups = (check for check in decision.checks if isinstance(check, LeaderCheck))  # Elsewhere no pod is silent.
    asked = {m.uid for check in lookups for m in obs.shards.members[obs.shards.of(check.pods[0].metadata.name)]}
    silent = {uid: since for uid, since in situation.leadership.silent_since.items() if uid in asked}
    leadership, unserved = replace(situation.leadership, silent_since=silent), dict(situation.unserved_since)
    busy = decision.release or records or choice.queue or obs.evictions or decision.scaling
    if not busy:
        leadership = Leadership(leadership.leaders if spec.shards else ())
    status = replace(
        _with_counts(obs, completed=decision.completed),
        last_progress_time=progress,
        unserved_since=unserved.pop(EVERY, None),
        sharding=(sharding := obs.shards.status) and replace(sharding, unserved_since=unserved),
        standbys=obs.standbys.status,
        obstacle=words.WORDS[decision.standing.why].reason if decision.standing and decision.obstructed else None,
        release=decision.release,
        replacements=tuple(map(encode, records)),
        leadership=leadership if leadership != Leadership() else None,
        release_hooks=decision.release_hooks,
        evictions=() if decision.obstructed else tuple(explain.evictions(obs, choice, told)),
        scaling=tuple(explain.scaling(situation, choice, decision.scaling, at_fault)),
        rollback=rollback,
    )
    # A record that is withdrawn or that has paid its hooks takes its next step in the next plan.
    unfinished = any(isinstance(record, Undraining) and record.entered_at == obs.now for record in records)
    closed = obs.records.keys() - choice.records.keys()
    withdrawn = closed and (choice.queue or decision.release) and not choice.removals
    moments = (told.until, *decision.wake, *needs.timers(situation, choice, decision.release_hooks))
    has_hooks = spec.has_hooks or bool(spec.hooks.before_release or spec.hooks.after_release)
    # Without the record, the next leader would take our removal for someone else's.
    relied_on = spec.on_failure == "Rollback" or spec.steps or spec.protect.evictions or spec.protect.revisions
    relied_on = relied_on or spec.shards is not None or bool(decision.scaling)
    actions = filter(None, (handover.action(obs, record) for record in records))
    checks = (*decision.checks, *obs.standbys.checks, *obs.roster.checks, *runs, *actions)
    hold = next((words.explain(obs, hold) for hold in choice.holds.values()), None)
    return Plan(
        status=with_explanation(status, told, obs.before, obs.now),
        removals=choice.removals,
        restores=decision.restores,
        checks={check.key: check for check in checks},
        wake_at=obs.now if unfinished or withdrawn else min((t for t in moments if t and t > obs.now), default=None),
        write_ahead=bool(has_hooks or relied_on or handover.configured(obs) or any(g.is_whole for g in spec.gates)),
        has_hooks=has_hooks,
        queue=choice.queue,
        explanation=told,
        hold=hold or (None if choice.removals or told.phase is Phase.COMPLETE else told),
        notices=list(explain.notices(situation, choice.records, runs, decision.moved)),
        finished=[obs.now - record.since for record in decision.verified.done if record.uid],
    )


def _standing(decision: Decision, hook: Hold | None, progress: datetime | None) -> tuple[Explanation, str]:
    """With the pod whose own fault holds the rollout, if there is one."""
    situation, choice, hold = decision.situation, decision.choice, decision.standing
    obs, of_records = situation.obs, (explain.of_record(situation.obs, record) for record in choice.records.values())
    if hold and hold.why in ("deleting", "no-pod-for-hooks"):
        hold = hook or explain.most_telling(of_records) or hold
    scaling = explain.of_scaling(situation, choice, decision.scaling)
    hold = None if hold and hold.why == "scaling-turn" else hold
    if hold and not choice.removals and not (choice.holds and words.WORDS[hold.why].phase is Phase.COMPLETE):
        return words.explain(obs, explain.if_overdue(obs, hold)), ""
    hold = PAUSED if obs.spec.paused and decision.release else situation.failure
    hold = scaling if scaling and scaling.why == "member-lost" else hold
    hold = hold or obs.shards.changed or explain.going_on(obs, choice, decision.verified.evidence, hook)
    # A release waits for the scaling, but the scaling may wait for an unready pod.
    holds = (each for name, each in choice.holds.items() if not (scaling and obs.member(name).ready))
    waiting = explain.most_telling([scaling, *holds]) or explain.most_telling(of_records)
    surplus = tuple(pod.metadata.name for pod in obs.surplus)
    waiting = waiting or Hold("surplus" if surplus else "open", others=surplus or tuple(choice.records))
    told = words.explain(obs, hold or explain.if_overdue(obs, waiting))
    if hold is None and told.reason in _SETTLES and progress and obs.now < progress + _SETTLING:
        return Explanation(Phase.PROGRESSING, Reason.REPLACING_PODS, told.message, until=progress + _SETTLING), ""
    return explain.with_way_out(situation, told, choice)


def _with_counts(obs: Observation, *, completed: bool) -> RolloutStatus:
    status = replace(obs.before, observed_generation=obs.snapshot.rollout.metadata.generation)
    if obs.spec.target == Target():  # An invalid target names no set, and must not cost the sets their history.
        return status
    targets = (history.target_status(target, completed=completed) for target in obs.targets)
    mistyped = (entry for name, entry in obs.known.items() if not obs.targets and obs.snapshot.pods.get(name))
    return replace(
        status,
        replicas=len(obs.members) - len(obs.leaving),
        updated_replicas=sum(len(target.updated) for target in obs.targets if target.statefulset.observed),
        available_replicas=sum(len(target.members) - len(target.unavailable) for target in obs.targets),
        targets=tuple(map(obs.roster.noted_in, targets)),
        target_names=some([target.name for target in obs.targets], _MOST_NAMES),
        absent_targets=tuple(obs.absent or mistyped),
    )


def with_explanation(status: RolloutStatus, told: Explanation, before: RolloutStatus, now: datetime) -> RolloutStatus:
    """The times of the phase and of the conditions are kept from `before` where nothing changed."""
    phase, reason = told.phase, told.reason.value
    rule = f" (rule: {told.rule})" if told.rule and phase in (Phase.BLOCKED, Phase.PAUSED) else ""
    message = words.one_line(told.message) + rule
    since = before.phase_since if before.phase is phase else now.replace(microsecond=0)
    stalled, complete = told.stalled or phase is Phase.FAILED, phase is Phase.COMPLETE
    status = replace(status, phase=phase, reason=reason, message=message, phase_since=since)
    for kind, true in (("Ready", complete), ("Reconciling", not complete and not stalled), ("Stalled", stalled)):
        text = message if true or kind == "Ready" else ""
        status = with_condition(status, Condition(kind, str(true), reason, text), before, now)
    return status
