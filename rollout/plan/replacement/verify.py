"""Judging the successors: their clocks, their rejection, and when they are done."""

from typing import NamedTuple

from msgspec.structs import replace

from rollout.model.progress import Cause, Clock, Release
from rollout.plan.observe.health import Health
from rollout.plan.observe.history import seen_updated
from rollout.plan.observe.observation import Observation
from rollout.plan.replacement import clocks, handover, hooks, phases
from rollout.plan.replacement.evidence import Evidence, Finding, failing_alone, new_restarts, weigh
from rollout.plan.replacement.follow import is_dormant
from rollout.plan.replacement.phases import Record, Records, Rejected, Starting, Stranded, Successor, Verifying, enter


class Verified(NamedTuple):
    records: Records
    evidence: dict[str, Evidence]
    """For each successor that is not done."""
    done: list[Record]


def await_others(obs: Observation, records: Records, release: Release, health: Health) -> Records:
    """A pod that someone else removed, or that is unwell on the new revision, gets a deadline and a place too."""
    # A check may fail on any pod over what our own hook or hand-over did. That is no relapse, which would take a place.
    disturbed = any(map(phases.out_of_service, records.values()))
    failing = {name for failure in health.failures if not disturbed for name in failing_alone(obs, failure)}
    found = dict(records)
    for target in obs.changed:
        missing = [member for member in target.unavailable if member.pod is None and not member.withheld]
        sick = [m for m in target.updated if not m.available or m.name in failing or new_restarts(m, release)]
        sick = [member for member in sick if not obs.standbys.doubt(member.name)]
        failed = (m for m in target.updated if m.name in release.failed_pods)  # It has yet to be seen well.
        for member in (each for each in (*missing, *sick, *failed) if each.name not in records):
            found[member.name] = lost = Starting(
                pod=member.name, cause=Cause.EXTERNAL, since=obs.now, entered_at=obs.now, revision=target.revision
            )
            if member.available or (member.pod and member.ordinal in seen_updated(target)):
                found[member.name] = enter(lost, Verifying, obs.now, cause=Cause.RELAPSE, successor=member.uid)
    return found


def verify(obs: Observation, records: Records, release: Release | None, health: Health) -> Verified:
    """Run the clocks, reject the successors whose time is up, and close the records of those that are well."""
    verified = Verified(kept := dict(records), {}, [])
    for name, record in records.items():
        record = _with_latest_checks(obs, record, health.of(obs.shards.of(name)))
        if is_dormant(obs, record) and record.cause is not Cause.SCALE_DOWN:
            kept[name] = _frozen(obs, record)
        elif not isinstance(record, Successor):
            kept[name] = _chosen_clock(obs, record)
        elif (evidence := weigh(obs, record, records, release, health)).finding is Finding.WELL:
            verified.done.append(kept.pop(name))
        else:
            kept[name], verified.evidence[name] = _judged(obs, record, evidence), evidence
    return verified


def _with_latest_checks(obs: Observation, record: Record, health: Health) -> Record:
    """A check is a witness only if it passed until the pod went, and has never passed with its successor."""
    if isinstance(record, phases.Leaving) and health.failures:
        # A gate may have no answer during our own hand-over. The pass from before it is the one that the pod goes on.
        electing = handover.in_progress(record) or handover.gated_until(obs, record)
        failed = {failure.check for failure in health.failures if not (electing and failure.inconclusive)}
        record = replace(record, passed_checks=tuple(check for check in record.passed_checks if check not in failed))
    if record.witnesses and obs.member(record.pod).ready:
        record = replace(record, witnesses=tuple(check for check in record.witnesses if check not in health.passed))
    return record


def _judged(obs: Observation, record: Successor, evidence: Evidence) -> Record:
    finding = evidence.finding
    if evidence.failed_checks is not None:
        record = replace(record, failed_checks=evidence.failed_checks)
    if finding is Finding.AWAITS_FIXES:  # Were it to stay rejected, its failure would hold those very fixes.
        return _frozen(obs, enter(record, Verifying, obs.now))
    if finding is Finding.ON_HOLD or obs.spec.paused:
        return _frozen(obs, record)
    is_sure = record.fault or isinstance(record, Stranded) or clocks.expired(obs, record.clock)
    if finding is Finding.AS_BEFORE and is_sure:
        return enter(record, Stranded, obs.now, clock=None, blame=None)
    record = enter(record, Starting, obs.now) if isinstance(record, Stranded) else record
    blame: Clock | None = None
    if finding is Finding.RESTARTING:
        blame = Clock(obs.deadline.total_seconds())
    elif finding in (Finding.SLOW, Finding.PENDING):  # Mere waiting is blamed for half of the deadline at most.
        half = obs.deadline / 2
        blame = clocks.running(obs, record.blame, half)
        if record.blame and record.blame.seconds < half.total_seconds() < clocks.elapsed(obs, blame).total_seconds():
            blame = Clock(half.total_seconds())
    elif finding not in (Finding.EXCUSED, Finding.AS_BEFORE):
        blame = clocks.running(obs, record.blame)
    record = replace(record, clock=clocks.running(obs, record.clock), blame=blame)
    late = clocks.expired(obs, record.clock) and finding is not Finding.PENDING
    return enter(record, Rejected, obs.now) if late or finding is Finding.RESTARTING else record


def _chosen_clock(obs: Observation, record: Record) -> Record:
    """It counts how long a pod is held out of service, with nothing at work on it."""
    held = phases.out_of_service(record) and not (hooks.due(obs, record) or handover.in_progress(record))
    return replace(record, clock=clocks.running(obs, record.clock)) if held else record


def _frozen(obs: Observation, record: Record) -> Record:
    if isinstance(record, Successor):
        record = replace(record, blame=clocks.stopped(obs, record.blame))
    return record if isinstance(record, phases.Undraining) else replace(record, clock=clocks.stopped(obs, record.clock))


def freeze(obs: Observation, records: Records) -> Records:
    return {name: _frozen(obs, record) for name, record in records.items()}


def start_over(obs: Observation, records: Records) -> Records:
    """A new release, or another try, gives every successor the whole deadline."""

    def fresh(record: Successor) -> Record:
        waiting: type[Successor] = Verifying if record.successor else Starting
        return enter(record, waiting if isinstance(record, Rejected) else type(record), obs.now, clock=None, blame=None)

    return {name: fresh(record) if isinstance(record, Successor) else record for name, record in records.items()}
