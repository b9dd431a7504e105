"""Canary analysis: when to measure which pods, and what the measurements say of the release."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from rollout.model.analysis import names_old_pods, warm_up
from rollout.model.checks import Measurement, Result
from rollout.model.durations import parse_duration
from rollout.model.progress import AnalysisStatus, Cause, Outcome, Release
from rollout.model.spec import Analysis
from rollout.model.workloads import Pod
from rollout.plan.holds import Hold
from rollout.plan.observe.history import seen_updated
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.replacement.phases import RELEASE_CAUSES, Records, Stranded, Successor
from rollout.status.pods import readiness_since

_VALUES_KEPT = 5


class _Active(NamedTuple):
    analysis: Analysis
    status: AnalysisStatus
    done: int
    """How many updated pods there are to measure, warm or not."""
    measurement: Measurement | None
    """The one that is due now."""
    next_at: datetime | None
    lacks_baseline: bool = False
    """Its query names the old pods, and none of them is available."""


def _active(obs: Observation, release: Release, records: Records) -> Iterator[_Active]:
    if not obs.spec.analysis or obs.going_back or release.failed_analysis:
        return
    done = list(_done(obs, records))
    # One that a hook has taken out of service, or that is starting anew, would fail through no fault of its revision.
    serving = [m for m in done if m.available and (m.name not in records or records[m.name].cause is Cause.RELAPSE)]
    old = [member for member in obs.outdated if not member.rejected]
    baseline = tuple(m.pod for m in old if m.pod and m.available and m.name not in records)
    for analysis in obs.spec.analysis if done else ():
        if names_old_pods(analysis) and not old:
            continue
        status = _status(release, analysis.name)
        warm_at = {m.pod.metadata.uid: _warm_at(obs, m.pod, analysis) for m in serving if m.pod}
        warm = tuple(m.pod for m in serving if m.pod and warm_at[m.uid] <= obs.now)
        due_at = status.measured_at + parse_duration(analysis.interval) if status.measured_at else obs.now
        if warm and due_at <= obs.now and (baseline or not names_old_pods(analysis)):
            taken = status.passed + status.failed + status.inconclusive
            key = ("analysis", release.id, release.retries, analysis.name, taken, len(warm))
            measurement = Measurement(key, analysis, warm, baseline, len(obs.members))
            yield _Active(analysis, status, len(done), measurement, None)
        else:
            next_at = due_at if warm else min(warm_at.values(), default=None)
            lacks_baseline = names_old_pods(analysis) and not any(member.ready for member in old)
            yield _Active(analysis, status, len(done), None, next_at, lacks_baseline)


def _done(obs: Observation, records: Records) -> Iterator[Member]:
    """The updated pods that the release has seen through. One that is lost or drained afterwards still counts."""
    for target in obs.changed:
        seen = seen_updated(target)
        for member in target.members.values():
            record = records.get(member.name)
            updated = member.updated or (member.pod is None and member.ordinal in seen)
            awaited = isinstance(record, Stranded) or (isinstance(record, Successor) and record.cause in RELEASE_CAUSES)
            if updated and member.on_trial and not awaited:
                yield member


def _status(release: Release, name: str) -> AnalysisStatus:
    return next((status for status in release.analysis if status.name == name), AnalysisStatus(name))


def _warm_at(obs: Observation, pod: Pod, analysis: Analysis) -> datetime:
    """A successor has its predecessor's name, so the predecessor's samples have to be waited out."""
    return min(readiness_since(pod) or obs.now, obs.now) + warm_up(analysis)


def measurements(obs: Observation, release: Release, records: Records) -> tuple[list[Measurement], list[datetime]]:
    """Those to take now, and when to look again."""
    active = list(_active(obs, release, records))
    return [a.measurement for a in active if a.measurement], [a.next_at for a in active if a.next_at]


def advance(obs: Observation, release: Release, records: Records) -> Release:
    """Count the measurements that have come in."""
    if not (obs.spec.analysis or release.analysis):
        return release
    statuses = {analysis.name: _status(release, analysis.name) for analysis in obs.spec.analysis if not obs.going_back}
    failed = release.failed_analysis
    if failed:  # The failure outlasts a change of the spec, and so does its reason.
        statuses[failed] = _status(release, failed)
    for active in _active(obs, release, records):
        if active.measurement and (result := obs.result(active.measurement)):
            statuses[active.status.name] = status = _counted(obs, active.status, active.measurement, result)
            if status.failed > active.analysis.failure_limit:
                failed = failed or status.name
    return replace(release, analysis=tuple(statuses.values()), failed_analysis=failed)


def _counted(obs: Observation, status: AnalysisStatus, measurement: Measurement, result: Result) -> AnalysisStatus:
    outcome = Outcome.PASSED if result.passed else Outcome.INCONCLUSIVE if result.inconclusive else Outcome.FAILED
    return replace(
        status,
        passed=status.passed + (outcome is Outcome.PASSED),
        failed=status.failed + (outcome is Outcome.FAILED),
        inconclusive=status.inconclusive + (outcome is Outcome.INCONCLUSIVE),
        outcome=outcome,
        message=result.message,
        measured_at=obs.now,
        pods=len(measurement.updated),
        values=status.values if result.value is None else (*status.values, result.value)[-_VALUES_KEPT:],
    )


def failure(release: Release) -> Hold:
    status = _status(release, release.failed_analysis)
    return Hold("analysis-failed", name=status.name, detail=status.message, numbers=(status.failed,))


def hold(obs: Observation, release: Release, records: Records, *, final: bool) -> Hold | None:
    """Every latest measurement has to pass. A `final` one, which ends a step or the release, covers every pod."""
    waiting = None
    for active in _active(obs, release, records):
        status, name = active.status, active.analysis.name
        if status.outcome is Outcome.INCONCLUSIVE:
            return Hold("analysis-inconclusive", name=name, detail=status.message, rule="analysis")
        reached = release.step_reached_at
        stale = status.pods < active.done or (reached and status.measured_at and status.measured_at < reached)
        if status.outcome is not Outcome.PASSED or (final and (stale or _is_overdue(obs, active))):
            if active.lacks_baseline:
                return Hold("no-baseline", name=name, rule="analysis")
            tally = (status.failed, active.analysis.failure_limit) if status.outcome is Outcome.FAILED else ()
            waiting = waiting or Hold("measuring", name=name, numbers=tally, rule="analysis")
    return waiting


def _is_overdue(obs: Observation, active: _Active) -> bool:
    """Whether a whole measurement was missed, as it is without a controller or under an obstacle."""
    latest = active.status.measured_at
    return bool(active.measurement and latest and obs.now > latest + 2 * parse_duration(active.analysis.interval))
