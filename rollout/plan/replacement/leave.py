"""The steps of a chosen pod towards its removal, and the way back into service."""

from msgspec.structs import asdict, replace

from rollout.model.progress import Cause, HandoverStatus
from rollout.plan.digest import digest
from rollout.plan.observe.health import Health
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.replacement import handover, hooks
from rollout.plan.replacement.follow import as_successor, counts_as_ready
from rollout.plan.replacement.phases import (
    Chosen,
    Draining,
    HandingOver,
    Leaving,
    Record,
    Records,
    Removing,
    Starting,
    Undraining,
    enter,
    never_done,
)


def follow_handovers(obs: Observation, records: Records, health: Health) -> Records:
    def followed(record: Record) -> Record:
        if not isinstance(record, Chosen | HandingOver) or record.handover is None:
            return record
        outcome = handover.outcome(obs, record, record.handover, health.leaders)
        if isinstance(outcome, HandoverStatus):
            return replace(record, handover=outcome)
        failed = replace(record.handover, failure=outcome, moved_at=None)
        return enter(record, Chosen, obs.now, handover=failed, clock=None)

    return {name: followed(record) for name, record in records.items()}


def choose(
    obs: Observation, member: Member, earlier: Record | None, cause: Cause, zone: str, *, suspect: bool
) -> Leaving:
    """A pod that is out of service is asked nothing, so its record has to say that it was a `suspect`."""
    no_hooks, revision = obs.overrides.get(member.name, False), obs.sets[member.statefulset].revision
    if isinstance(earlier, Leaving):
        return replace(earlier, cause=cause, revision=revision, no_hooks=no_hooks and not earlier.drained)
    record = Chosen(
        pod=member.name,
        cause=cause,
        since=obs.now,
        entered_at=obs.now,
        uid=member.uid,
        revision=revision,
        run=digest(member.uid, obs.now.timestamp()) if obs.spec.has_hooks or handover.configured(obs) else "",
        zone=zone,
        was_ready=counts_as_ready(member, earlier),
        no_hooks=no_hooks,
        failed_checks=earlier.failed_checks if earlier and never_done(earlier) else suspect,
        drained=isinstance(earlier, Undraining),
        predecessor=earlier.predecessor if isinstance(earlier, Undraining) else earlier.uid if earlier else "",
    )
    return enter(earlier, Chosen, obs.now, **asdict(record)) if earlier else record


def hand_over(obs: Observation, record: Leaving, candidate: Member, health: Health) -> Leaving:
    earlier = record.handover
    attempt, failure = (earlier.attempt + 1, earlier.failure) if earlier else (1, "")
    status = HandoverStatus(attempt, candidate.name, obs.now, len(health.leaders), failure)
    run = record.run or digest(record.uid, obs.now.timestamp())
    return enter(record, HandingOver, obs.now, handover=status, run=run)


def proceed(obs: Observation, record: Leaving, *, with_hooks: bool) -> Leaving:
    """The next step of a chosen pod that nothing holds, and that need not hand leadership over."""
    if with_hooks and hooks.owed(obs, record) and not obs.overrides.get(record.pod):
        return enter(record, Draining, obs.now, drained=True, clock=None)
    return enter(record, Removing, obs.now)


def withdraw(obs: Observation, record: Record) -> Record | None:
    """The pod stays. A hand-over or hook that is under way ends first, so that afterPod comes after it."""
    if not isinstance(record, Leaving) or handover.in_progress(record):
        return record
    if not record.drained:
        return as_successor(obs, record, Starting)
    between_hooks = obs.records.get(record.pod, record).hooks_done != record.hooks_done
    if not (between_hooks or hooks.at_rest(obs, hooks.due(obs, record))):
        return record
    return enter(record, Undraining, obs.now, since=obs.now, hooks_done=(), clock=None)


def withdraw_all(obs: Observation, records: Records) -> Records:
    return {name: left for name, record in records.items() if (left := withdraw(obs, record))}
