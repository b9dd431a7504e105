"""How a successor is doing, and whether the release is to blame."""

from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from rollout.model.progress import Cause, Release
from rollout.plan import guard
from rollout.plan.holds import Hold
from rollout.plan.observe.health import LOOKING_UP, Failure, Health
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.replacement import clocks, hooks
from rollout.plan.replacement.phases import MOVING_CAUSES, Record, Records, Stranded, Successor
from rollout.status import faults
from rollout.status.verdict import Status


class Finding(Enum):
    WELL = auto()
    PENDING = auto()
    """A result is yet to come, and its absence is no failure."""
    SLOW = auto()
    """It takes time that shows no fault of the release: the old pod stops, the new one is not made, or it soaks."""
    FAULT = auto()
    """It fails, and all points at the release."""
    EXCUSED = auto()
    """It fails, but the cause may lie elsewhere."""
    AS_BEFORE = auto()
    """It is unavailable in the same way as the pod before it was."""
    ON_HOLD = auto()
    """It could not be done now, however good the release: it waits for its turn, or a check is misconfigured."""
    AWAITS_FIXES = auto()
    """It is available, but the gates cannot be expected to pass before other pods have left a rejected revision."""
    RESTARTING = auto()


class Evidence(NamedTuple):
    finding: Finding
    why: Hold | None = None
    check: Hold | None = None
    """The gate or lookup that it waits for."""
    failed_checks: bool | None = None
    """Whether a check has failed in a way that a newer template may mend. None if there is no news."""


def weigh(obs: Observation, record: Successor, records: Records, release: Release | None, health: Health) -> Evidence:
    member = obs.member(record.pod)
    if release and record.cause is Cause.RELAPSE and (count := new_restarts(member, release)):
        return Evidence(Finding.RESTARTING, Hold("restarted", numbers=(count,)))
    if not member.available:
        evidence = _unavailable(obs, record, records, release)
    elif run := hooks.due(obs, record):
        result, why = obs.result(run), Hold("after-pod", name=run.hook.name)
        if result is None or result.inconclusive:
            evidence = Evidence(Finding.ON_HOLD if result else Finding.SLOW, why)
        else:
            evidence = Evidence(_blame(_ours(record) and not obs.unavailable), why, failed_checks=True)
    else:
        evidence = _checked(obs, record, records, health.of(obs.shards.of(record.pod)))
        if member.name in obs.shards.unsure and (doubt := obs.shards.doubt(member)):
            finding = Finding.PENDING if doubt.why == "shard-pending" else Finding.EXCUSED
            evidence = Evidence(finding, doubt, doubt, evidence.failed_checks)
    if evidence.finding is Finding.WELL:
        return evidence
    # Only a pod of the release can fail it. An outdated one waits for its turn, which a failure would keep from coming.
    if release is None or member.outdated or member.withheld:
        return evidence._replace(finding=Finding.ON_HOLD)
    if not (member.on_trial or _ours(record)):
        was_out = not member.ready and record.since <= release.started_at
        return evidence._replace(finding=Finding.AS_BEFORE if was_out else Finding.ON_HOLD)
    if evidence.finding is Finding.FAULT and not member.on_trial:
        return evidence._replace(finding=Finding.EXCUSED)
    return evidence


def new_restarts(member: Member, release: Release) -> int:
    """How often a pod that was done has restarted since, if that is often enough to fail the release."""
    if member.pod is None or not (member.pod.status.container_statuses and member.on_trial):
        return 0
    counts = faults.restarts(member.pod, release.prior_faults.get(member.name, ()))
    count = max((total - release.restarts.get(key, 0) for key, total in counts.items()), default=0)
    return count if count >= faults.MOST_RESTARTS else 0


def failing_alone(obs: Observation, failure: Failure) -> frozenset[str]:
    """The updated pods that fail it while others pass. If all fail, the check itself may be wrong."""
    updated = all(obs.member(name).on_trial for name in failure.pods)
    # The gate of a shard may have no other pod to ask, and holds none in another shard.
    of_a_shard = any(gate.scope == "Shard" and gate.name == failure.hold.name for gate in obs.spec.gates)
    others_pass = failure.passed_on or len(obs.members) == 1 or of_a_shard
    return failure.pods if updated and others_pass and not failure.inconclusive else frozenset()


def _ours(record: Record) -> bool:
    return bool(record.uid) and record.cause in MOVING_CAUSES


def _blame(to_blame: bool) -> Finding:
    return Finding.FAULT if to_blame else Finding.EXCUSED


def _unavailable(obs: Observation, record: Successor, records: Records, release: Release | None) -> Evidence:
    priors = release.prior_faults if release else {}
    member, prior = obs.member(record.pod), set(priors.get(record.pod, ()))
    why = Hold("verdict", detail=member.verdict.message)
    stops = member.verdict.status is Status.TERMINATING
    was_out = faults.NOT_READY in prior or (release and not _ours(record) and record.since <= release.started_at)
    gone = stops or not (member.pod or _ours(record))  # As on a dead node, or over a quota.
    if gone and was_out and (isinstance(record, Stranded) or clocks.expired(obs, record.clock)):
        return Evidence(Finding.AS_BEFORE, replace(why, why="as-before"))
    if member.ready or stops or (member.pod is None and _ours(record)):
        return Evidence(Finding.SLOW, why)
    found = faults.faults(member.pod, member.verdict)
    if found <= prior:
        # Between two crashes a pod is merely not ready, and so is one that has been mended and is starting.
        alike = found != {faults.NOT_READY} or record.fault or prior - {"Gates"} == found
        stranded = alike and faults.NOT_READY in prior and member.pod and not record.successor
        return Evidence(Finding.AS_BEFORE if stranded else Finding.EXCUSED, replace(why, why="as-before"))
    crashes = bool(faults.container_faults(member.pod) or (record.fault and found == {faults.NOT_READY}))
    if not _ours(record):  # Not our replacement: its node may be at fault, so only a crash counts against the release.
        return Evidence(_blame(crashes), why)
    # Readiness may depend on other members, so it proves nothing while a pod that the release has not touched is out.
    others = (each for each in obs.unavailable if each is not member)
    untouched_is_out = any(_is_untouched(each, records.get(each.name), priors.get(each.name, ())) for each in others)
    return Evidence(_blame(crashes or member.broken or not untouched_is_out), why)


def _is_untouched(member: Member, record: Record | None, prior: tuple[str, ...]) -> bool:
    """Whether it is old, was out before, is in a set that the release leaves alone, or was taken by someone else."""
    taken = member.pod is None and not (record and _ours(record))
    return taken or faults.NOT_READY in prior or not member.on_trial


def _checked(obs: Observation, record: Successor, records: Records, health: Health) -> Evidence:
    others_rejected = obs.rejected - {record.pod}
    # The lookup speaks only of the pods that do not answer it.
    failures = [f for f in health.failures if record.pod in f.pods or not f.of_lookup]
    failures = [failure for failure in failures if not failure.only_on(others_rejected)]
    if not failures:
        pending = health.gates_pending or (LOOKING_UP if health.lookup_pending else None)
        finding = Finding.ON_HOLD if pending and pending.why == "hooks" else Finding.PENDING  # They are another pod's.
        return Evidence(finding, Hold("unchecked"), pending) if pending else Evidence(Finding.WELL)

    conclusive = [failure for failure in failures if not failure.inconclusive]
    own = [f for f in conclusive if record.pod in f.pods or (not f.pods and f.check in record.witnesses)]
    why, suspect = (own or conclusive or failures)[0].hold, bool(own and record.uid)
    if not conclusive:
        return Evidence(Finding.ON_HOLD, why, why)
    if any(records[name].failed_checks for name in others_rejected & records.keys()):
        return Evidence(Finding.ON_HOLD if any(f.pods for f in own) else Finding.AWAITS_FIXES, why, why, suspect)
    # A check on the whole application may be failing over another rejected pod, or over a drain.
    witnessed = any(guard.witness(obs, record, f) for f in own if f.pods or (_ours(record) and not others_rejected))
    return Evidence(_blame(witnessed and not obs.unavailable), why, why, suspect)
