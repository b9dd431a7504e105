"""The steps of a chosen pod towards its removal, and the way back into service."""

from datetime import datetime, timedelta

from msgspec.structs import asdict, replace

from rollout.model.checks import GATES_KEEP
from rollout.model.digest import digest
from rollout.model.progress import UNKNOWN_GENERATIONS, Cause, HandoverStatus
from rollout.plan.choose.situation import Facts, Situation
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.replacement import handover, hooks, phases
from rollout.plan.replacement.follow import as_successor
from rollout.plan.replacement.phases import Chosen, Draining, HandingOver, Leaving, Record, Removing, Undraining, enter
from rollout.status import faults

RENEWED_AFTER = timedelta(seconds=5)
"""Each renewal of a grant is a read and a write."""


def choose(situation: Situation, pod: Facts) -> Leaving:
    obs, earlier, health = situation.obs, pod.record, pod.health
    no_hooks, revision = obs.overrides.get(pod.name, False), "" if pod.member.surplus else obs.sets[pod.set].revision
    if isinstance(earlier, Leaving):
        passed = health.passed.union(earlier.passed_checks)
        earlier = replace(earlier, passed_checks=tuple(sorted(passed)), no_hooks=no_hooks and not earlier.drained)
        # A pass from before a long hook says nothing of the time when the pod went, so it is no witness.
        stale = health.gates_pending and not pod.gated_until and obs.now > earlier.entered_at + GATES_KEEP
        generations = UNKNOWN_GENERATIONS if stale else earlier.generations
        return replace(earlier, cause=pod.cause, revision=revision, led=pod.may_vote, generations=generations)
    record = Chosen(
        pod=pod.name,
        cause=pod.cause,
        since=obs.now,
        entered_at=obs.now,
        uid=pod.member.uid,
        revision=revision,
        run=digest(pod.member.uid, obs.now.timestamp()) if obs.spec.has_hooks or handover.configured(obs) else "",
        zone=pod.zone,
        led=pod.may_vote,
        was_ready=pod.serving,
        no_hooks=no_hooks,
        # A pod that is out of service is asked nothing, so its record has to say that it was failing.
        failed_checks=health.fails_on(pod.name) or bool(earlier and earlier.failed_checks),
        drained=isinstance(earlier, Undraining),
        predecessor=earlier.predecessor if isinstance(earlier, Undraining) else earlier.uid if earlier else "",
        predecessor_cause=phases.never_done(earlier),
        passed_checks=tuple(sorted(health.passed)),
        witnesses=earlier.witnesses if earlier else (),
        generations=obs.generations,
    )
    return enter(earlier, Chosen, obs.now, **asdict(record)) if earlier else record


def hand_over(situation: Situation, pod: Facts, record: Leaving, candidate: Member) -> Leaving:
    obs, earlier = situation.obs, situation.leadership.handovers.get(record.uid)
    attempt, failure = (earlier.attempt + 1, earlier.failure) if earlier else (1, "")
    gated_on = "" if record.cause is Cause.OVERRIDE else " ".join(handover.circumstances(obs, record.pod))
    status = HandoverStatus(attempt, candidate.name, obs.now, pod.health.elected, failure)
    status = replace(status, gated_on=gated_on, candidate_uid=candidate.uid)
    return enter(record, HandingOver, obs.now, handover=status, run=record.run or digest(record.uid, obs.now))


def proceed(situation: Situation, pod: Facts, record: Leaving) -> Leaving:
    """The next step of a chosen pod that nothing holds, and that need not hand leadership over."""
    obs = situation.obs
    overdue = pod.cause is Cause.FIX and obs.now >= recovering_until(obs, pod.member)
    lost = pod.member.down or pod.member.never_started or overdue
    if hooks.owed(obs, record) and not (lost or pod.broken_member or obs.overrides.get(pod.name)):
        was_ready = record.was_ready if record.drained else pod.member.ready
        return enter(record, Draining, obs.now, drained=True, was_ready=was_ready, clock=None)
    if pod.cause is not Cause.EVICTION:
        return enter(record, Removing, obs.now, granted_until=None, last_healthy=False)
    until = pod.gated_until or (pod.health.passed_at or obs.now) + GATES_KEEP
    if isinstance(record, Removing) and record.granted_until and until < record.granted_until + RENEWED_AFTER:
        until = record.granted_until
    last = any(each.needs_no_pod and each.status.current_healthy <= 1 for each in situation.budgets_over(pod))
    last_healthy = last and record.drained and pod.serving
    return enter(record, Removing, obs.now, granted_until=until, last_healthy=last_healthy)


def recovering_until(obs: Observation, member: Member) -> datetime:
    """A successor that runs and is not broken may be replaying a log, so its hooks can refuse until its deadline."""
    pod = member.pod
    recovers = pod and member.runs and not faults.member_is_broken(pod) and pod.metadata.creation_timestamp
    return recovers + obs.deadline if recovers else obs.now


def step_back(obs: Observation, record: Record) -> Record:
    """A pod that is held stays out of service, but no drainer may have it."""
    if not isinstance(record, Removing):
        return record
    return enter(record, Draining, obs.now) if record.drained else enter(record, HandingOver, obs.now)


def without_grant(record: Record) -> Record:
    """A drainer that asks now is held, but one that was admitted may still come."""
    granted = isinstance(record, Removing) and record.granted_until
    return replace(record, granted_until=record.entered_at) if granted else record


def withdraw_all(obs: Observation, records: phases.Records) -> phases.Records:
    return {name: left for name, record in records.items() if (left := withdraw(obs, record))}


def withdraw(obs: Observation, record: Record) -> Record | None:
    """The pod stays. A hand-over or hook that is under way ends first, so that afterPod comes after it."""
    if not isinstance(record, Leaving) or handover.in_progress(record):
        return record
    if not record.drained:
        return as_successor(obs, record, phases.Starting)
    between_hooks = obs.records.get(record.pod, record).hooks_done != record.hooks_done
    if not (between_hooks or hooks.at_rest(obs, hooks.due(obs, record))):
        return record
    return enter(record, Undraining, obs.now, since=obs.now, hooks_done=(), clock=None)
