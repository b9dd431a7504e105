"""Bringing each record in line with its pod and its hooks. This goes on under any obstacle."""

from datetime import timedelta

from msgspec.structs import replace

from rollout.model.progress import Cause
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.observe.obstacles import lagging
from rollout.plan.replacement import clocks, handover, hooks, phases
from rollout.plan.replacement.phases import AfterHooks, Leaving, Record, Starting, Successor, Undraining, enter
from rollout.status.pods import readiness_since

_PROBE_NOTICES_WITHIN = timedelta(minutes=2)


def follow(obs: Observation) -> phases.Records:
    followed = (_follow(obs, record) for record in obs.records.values())
    return {record.pod: record for record in followed if record}


def is_dormant(obs: Observation, record: Record) -> bool:
    """Whether its pod is in no set that is rolled: the set is gone, no longer a target, or scaled down."""
    target = obs.sets.get(record.statefulset)
    return target not in obs.targets or record.pod not in target.members


def counts_as_ready(member: Member, record: Record | None) -> bool:
    """Whether it is ready, or would be but for what we did to it. Such a pod is never free to remove."""
    return member.ready or (phases.was_serving(record) and not member.broken)


def unready_by_itself(member: Member, record: Leaving) -> bool:
    """Whether it turned unready too long after a beforePod hook for that to be the cause."""
    since = readiness_since(member.pod) if member.pod and not member.ready else None
    return bool(since and record.drained_at and since > record.drained_at + _PROBE_NOTICES_WITHIN)


def _follow(obs: Observation, record: Record) -> Record | None:
    member, target = obs.member(record.pod), obs.sets.get(record.statefulset)
    if isinstance(record, Leaving) and record.cause is Cause.SCALE_DOWN and member.uid != record.uid:
        return None  # It has no successor. The roster follows it from here.
    if (run := hooks.due(obs, record)) and (result := obs.result(run)) and result.passed:
        done = replace(record, hooks_done=(*record.hooks_done, run.hook.name))
        # While a set's status lags, the next beforePod hook would begin past the guard.
        if not (isinstance(record, phases.Draining) and hooks.owed(obs, done) and lagging(obs)):
            record = done
    if isinstance(record, Leaving) and record.drained and not unready_by_itself(member, record):
        running = (run := hooks.due(obs, record)) and not ((result := obs.result(run)) and result.passed)
        record = replace(record, drained_at=None if running else record.drained_at or obs.now)
    if (attempt := handover.in_progress(record)) and not handover.action(obs, record):
        record = replace(record, handover=replace(attempt, cut_off=True))  # To send it again would be a new step.
    # A scale-down may yet be undone.
    if target is not None and record.pod not in target.members and not member.surplus:
        stays = any(pod.metadata.name == record.pod and not pod.metadata.deletion_timestamp for pod in target.surplus)
        return (_only_debts(obs, record, member) if obs.deleting else record) if stays and record.uid else None
    followed: Record | None = record
    if not record.uid or member.uid != record.uid:
        followed = _follow_successor(obs, record, member)
    elif isinstance(record, Successor):
        followed = enter(enter(record, Starting, obs.now), Undraining, obs.now, clock=None)
    elif isinstance(record, Undraining):
        followed = record if obs.invalid else _back_in_service(obs, record, member)
    elif not (record.drained or record.handover or record.predecessor or record.cause is Cause.EVICTION):
        followed = None  # Its removal has failed, and nothing is owed to it or promised: it is judged afresh.
    expected_back = member.surplus or record.statefulset in (each.name for each in obs.absent) or obs.invalid
    if followed and (obs.deleting or (is_dormant(obs, followed) and not expected_back)):
        return _only_debts(obs, followed, member)
    return followed


def _follow_successor(obs: Observation, record: Record, member: Member) -> Successor | None:
    if not isinstance(record, Successor):
        ours = isinstance(record, phases.Removing)
        cause, passed = (record.cause, record.passed_checks) if ours else (Cause.EXTERNAL, ())
        record = replace(record, cause=cause, witnesses=passed, failed_checks=False, clock=None)
        record = enter(record, Starting, obs.now, since=obs.now)
    if record.successor not in ("", member.uid):
        record = _unless_rejected(obs, record, Starting, successor="")
        record = replace(record, failed_checks=False, cause=Cause.EXTERNAL)
    if member.pod is None:
        return replace(record, ready_at=None, fault="")
    if not record.uid and not member.updated and member.statefulset in obs.sets and not lagging(obs):
        return None  # It is an outdated pod like any other now.
    fault = member.verdict.reason if member.broken else "" if member.available else record.fault
    ready_at = member.pod.readiness_seen_at if member.ready and not member.available else None
    record = replace(record, revision=member.pod.revision, fault=fault, ready_at=ready_at)
    if member.available and not record.successor:
        record = _unless_rejected(obs, record, AfterHooks, successor=member.uid)
    if isinstance(record, AfterHooks) and not hooks.owed(obs, record):
        return enter(record, phases.Verifying, obs.now)
    return record


def _unless_rejected(obs: Observation, record: Record, phase: type[Successor], successor: str) -> Successor:
    """Only a successor that is done ends a rejection."""
    phase = phases.Rejected if isinstance(record, phases.Rejected) else phase
    return enter(record, phase, obs.now, successor=successor, hooks_done=())


def _back_in_service(obs: Observation, record: Undraining, member: Member) -> Record | None:
    if hooks.owed(obs, record):
        return record
    if counts_as_ready(member, record) and not member.ready and not obs.deleting:
        record = replace(record, clock=clocks.running(obs, record.clock))
        if not clocks.expired(obs, record.clock):
            return record
    return as_successor(obs, record, phases.Verifying if member.available else Starting)


def as_successor(obs: Observation, record: Leaving | Undraining, phase: type[Successor]) -> Successor | None:
    """A successor that was chosen again, and stays after all, gets back the place that it had."""
    if not (cause := phases.never_done(record)):
        return None
    pod, record = obs.member(record.pod).pod, replace(record, uid=record.predecessor, cause=cause, clock=None)
    successor, revision = (pod.metadata.uid, pod.revision) if pod else ("", record.revision)
    return enter(record, phase, obs.now, successor=successor, revision=revision)


def _only_debts(obs: Observation, record: Record, member: Member) -> Record | None:
    """Where this rollout will not go on, nothing matters but the afterPod hooks that it owes."""
    if isinstance(record, Leaving):
        return record
    target = obs.sets.get(record.statefulset)
    comes_back = target is not None and not target.statefulset.metadata.deletion_timestamp
    if not hooks.owed(obs, record) or (member.pod is None and not comes_back):
        return None
    if not obs.deleting or obs.now < record.since + obs.deadline:
        return record
    # A deleted rollout cannot wait for ever for a pod that may never be available, or never come. It tries once.
    if run := hooks.due(obs, record):
        return None if obs.result(run) and not member.ready else record
    return _unless_rejected(obs, record, AfterHooks, successor=member.uid) if member.pod else None
