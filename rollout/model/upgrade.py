"""Reading the status that earlier versions stored. Only this module reads a displayed reason."""

from collections.abc import Mapping
from datetime import datetime

from msgspec.structs import replace

from rollout.model.checks import identity
from rollout.model.progress import UNKNOWN_GENERATIONS, Cause, Clock, Replacement, Stage, State
from rollout.model.resource import Reason, RolloutStatus
from rollout.model.spec import Spec
from rollout.model.workloads import Pod

Pods = Mapping[str, Mapping[str, Pod]]
"""By the name of their set, then by their own."""


def upgraded(status: RolloutStatus, pods: Pods, spec: Spec, now: datetime) -> RolloutStatus:
    if all(record.state and (record.generations or not record.uid) for record in status.replacements):
        return status
    failed = status.reason in (Reason.PROGRESS_DEADLINE_EXCEEDED, Reason.ROLLING_BACK)
    records = (r if r.state else _with_state(r, pods, spec, now, failed=failed) for r in status.replacements)
    records = (r if r.generations else _with_witnesses(r, status, spec) for r in records)
    return replace(status, replacements=tuple(records))


def gave_way(status: RolloutStatus) -> bool:
    """Whether this rollout has left its sets to an older one."""
    return (status.obstacle or status.reason) == Reason.TARGET_CONFLICT


def _with_witnesses(record: Replacement, status: RolloutStatus, spec: Spec) -> Replacement:
    """Version 0.2 noted only that a pod went past the gates. That opens the way back, but rolls nothing back."""
    ungated = not record.uid or (status.release and "Gates" in status.release.prior_faults.get(record.pod, ()))
    gates = () if ungated else tuple(map(identity, spec.gates))
    suspect = record.stage is not Stage.PREPARING or (record.predecessor and record.failed_checks)
    if record.state is State.CHOSEN and record.handover:
        record = replace(record, handover=replace(record.handover, failed_at=record.entered_at))
    return replace(record, passed_checks=gates, witnesses=gates if suspect else (), generations=UNKNOWN_GENERATIONS)


def _with_state(record: Replacement, pods: Pods, spec: Spec, now: datetime, *, failed: bool) -> Replacement:
    """Version 0.1 stored a stage and no state."""
    pod = pods.get(record.statefulset, {}).get(record.pod)
    uid = pod.metadata.uid if pod else ""
    record = replace(record, entered_at=record.since, cause=Cause.RELEASE if record.uid else Cause.EXTERNAL)
    if record.stage is Stage.PREPARING:
        drained = bool(spec.hooks.before_pod)
        return replace(record, state=State.DRAINING if drained else State.REMOVING, drained=drained)
    if record.uid and record.uid == uid:
        if record.stage is Stage.REPLACING:
            return replace(record, state=State.REMOVING)
        return replace(record, state=State.UNDRAINING, drained=True)
    if record.stage is Stage.FINISHING:
        record = replace(record, successor=uid)
    if failed and now >= record.since + spec.deadline:
        return replace(record, state=State.REJECTED, clock=Clock(spec.deadline.total_seconds()))
    return replace(record, state=State.AFTER_HOOKS if record.successor else State.STARTING)
