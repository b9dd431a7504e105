"""Reading the status of version 0.1, which stored a stage and no state. Only this module reads a displayed reason."""

from datetime import datetime

from msgspec.structs import replace

from rollout.model.progress import Cause, Clock, Replacement, Stage, State
from rollout.model.resource import Reason, RolloutStatus
from rollout.model.spec import Spec
from rollout.plan.snapshot import Snapshot


def upgraded(snapshot: Snapshot, spec: Spec, now: datetime) -> RolloutStatus:
    status = snapshot.rollout.status
    if all(record.state for record in status.replacements):
        return status
    failed = status.reason in (Reason.PROGRESS_DEADLINE_EXCEEDED, Reason.ROLLING_BACK)
    records = (r if r.state else _with_state(r, snapshot, spec, now, failed=failed) for r in status.replacements)
    return replace(status, replacements=tuple(records))


def gave_way(status: RolloutStatus) -> bool:
    """Whether this rollout has left its sets to an older one."""
    return (status.obstacle or status.reason) == Reason.TARGET_CONFLICT


def _with_state(record: Replacement, snapshot: Snapshot, spec: Spec, now: datetime, *, failed: bool) -> Replacement:
    pod = snapshot.pods.get(record.statefulset, {}).get(record.pod)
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
