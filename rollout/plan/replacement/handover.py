"""Moving leadership away from a pod before it goes."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from rollout.model.durations import parse_duration
from rollout.model.progress import HandoverStatus
from rollout.model.spec import Handover
from rollout.plan.checks import HandoverRun
from rollout.plan.holds import Hold
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.replacement.phases import Chosen, HandingOver, Leaving, Record, Records, Verifying

_FIRST_RETRY, _LONGEST_RETRY = timedelta(seconds=2), timedelta(minutes=1)


def configured(obs: Observation) -> Handover | None:
    return obs.spec.order.last.handover if obs.spec.order.last else None


def candidate(
    obs: Observation,
    leader: Member,
    records: Records,
    leaders: frozenset[str],
    doubtful: frozenset[str],
    *,
    failed: bool,
) -> Member | None:
    """Who is to lead instead. None if this pod does not lead, or if no other could, as a `doubtful` one cannot."""
    if configured(obs) is None or leader.name not in leaders:
        return None
    # With several leaders, each set has an election of its own.
    pool = obs.members if len(leaders) == 1 else obs.sets[leader.statefulset].members.values()
    # On the way back, a successor may be waiting for gates that pass only once this leader has gone.
    busy = {name for name, r in records.items() if not isinstance(r, Verifying) or not obs.member(name).updated}
    unfit = leaders | doubtful | busy | obs.overrides.keys()
    able = [member for member in pool if member.available and member.name not in unfit]

    def rank(member: Member) -> tuple[bool, ...]:
        return (
            member.name in obs.evictions,
            member.name in records,
            member.updated == failed,
            member.name in obs.rejected,
            member.statefulset != leader.statefulset,
        )

    best = min(map(rank, able), default=None)
    equals = [member for member in able if rank(member) == best]
    earlier = of(records.get(leader.name))
    return equals[(earlier.attempt if earlier else 0) % len(equals)] if equals else None


def of(record: Record | None) -> HandoverStatus | None:
    return record.handover if isinstance(record, Leaving) else None


def in_progress(record: Record | None) -> bool:
    return isinstance(record, HandingOver) and not has_moved(record)


def has_moved(record: Record | None) -> bool:
    return (status := of(record)) is not None and status.moved_at is not None


def has_begun(record: Record) -> bool:
    """Whether leadership is moving or has moved. Not between two attempts."""
    return in_progress(record) or has_moved(record)


def rests_on_its_gates(obs: Observation, record: Record) -> bool:
    """Whether the gates that passed before it still count. They do not after a long time without a controller."""
    status = of(record)
    if status is None or not has_begun(record):
        return False
    return status.started_at >= obs.snapshot.in_charge_since or obs.now < ends_at(obs, status) + _LONGEST_RETRY


def is_disturbed(record: Record | None) -> bool:
    """Whether a gate may fail over what is being done to this chosen pod. Between two attempts it serves as before."""
    return isinstance(record, Leaving) and (record.drained or has_begun(record))


def action(obs: Observation, record: Record) -> HandoverRun | None:
    """An earlier controller's command may still be at work, so it is waited for and not repeated. A Job is found."""
    spec, status = configured(obs), of(record)
    if spec is None or status is None or not in_progress(record):
        return None
    leader, heir = obs.member(record.pod).pod, obs.member(status.candidate).pod
    if leader is None or heir is None or (status.started_at < obs.snapshot.in_charge_since and not spec.job):
        return None
    run, rollout = f"{record.run}/{status.attempt}", obs.snapshot.rollout.metadata
    return HandoverRun((run, "handover"), spec, run, leader, heir, rollout.name, rollout.uid, len(obs.members))


def outcome(obs: Observation, record: Record, status: HandoverStatus, leaders: frozenset[str]) -> HandoverStatus | str:
    """The status as the lookup shows it, or why the attempt has failed."""
    leads = record.pod in leaders
    if status.moved_at:
        return "leadership has come back to the pod" if leads else status
    # Leadership that moves now is not this attempt's doing, and the gates have their say.
    if is_due_again(obs, record):
        return status
    if not leads and len(leaders) >= status.leaders:
        return replace(status, moved_at=obs.now)
    if not isinstance(record, HandingOver):
        return status
    run = action(obs, record)
    if run and (result := obs.result(run)) and not result.passed:
        return result.message
    spec = configured(obs)
    return status if obs.now < ends_at(obs, status) else f"no other pod leads after {spec.timeout if spec else '0s'}"


def ends_at(obs: Observation, status: HandoverStatus) -> datetime:
    spec = configured(obs)
    return status.started_at + (parse_duration(spec.timeout) if spec else timedelta())


def retry_at(record: Record) -> datetime | None:
    if not isinstance(record, Chosen) or record.handover is None:
        return None
    wait: timedelta = _FIRST_RETRY * 2 ** min(record.handover.attempt - 1, 8)
    return record.entered_at + min(wait, _LONGEST_RETRY)


def is_due_again(obs: Observation, record: Record) -> bool:
    """Whether the next attempt is due, so that only the rules keep it from beginning."""
    due = retry_at(record)
    return due is not None and obs.now >= due


def hold(obs: Observation, record: Record) -> Hold | None:
    status = None if is_due_again(obs, record) else of(record)
    if status is None or status.moved_at or not isinstance(record, Chosen | HandingOver):
        return None
    until = retry_at(record) or ends_at(obs, status)
    if status.failure:
        return Hold("handover-failed", record.pod, detail=status.failure, until=until, rule="handover")
    return Hold("handing-over", record.pod, (status.candidate,), until=until, rule="handover")
