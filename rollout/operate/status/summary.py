"""Where a rollout stands, for a person or a script. The structs are the output of `status -o json`."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal

from rollout.model.progress import AnalysisStatus, Release
from rollout.model.resource import Phase, Rollout, RolloutStatus
from rollout.model.spec import Spec
from rollout.operate.actions import Action, actions_of
from rollout.operate.current import describes
from rollout.operate.objects import FullPod, FullRollout, FullSet, Output
from rollout.operate.shards import Shard, shards_of
from rollout.plan.observe.members import TargetSet
from rollout.plan.observe.observation import Observation, observe
from rollout.plan.release import steps
from rollout.plan.snapshot import Snapshot
from rollout.status import Status
from rollout.status.rollouts import rollout_status

PENDING = "Pending"
"""Shown as the phase while the stored one describes something that is no longer so."""

Outcome = Literal["Succeeded", "Failed"]
_OUTCOMES: dict[Status, Outcome] = {Status.CURRENT: "Succeeded", Status.FAILED: "Failed"}


class PodSummary(Output):
    name: str
    revision: str
    images: list[str]
    updated: bool
    available: bool
    status: Status
    reason: str
    message: str
    stage: str
    since: datetime | None
    state: str
    cause: str
    standby: bool


class SetSummary(Output):
    name: str
    current_revision: str
    update_revision: str
    images: list[str]
    pods: list[PodSummary] | None
    changes: str = ""
    """What the release changes, in a line. It takes a read of its own."""


class StepSummary(Output):
    number: int
    of: int
    pods: int | str
    pause: str
    reached_at: datetime | None


class AnalysisSummary(Output):
    name: str
    outcome: str
    message: str
    measured_at: datetime | None
    values: list[float]
    passed: int
    failed: int
    inconclusive: int
    failure_limit: int


class EvictionSummary(Output):
    pod: str
    since: datetime
    message: str


class ScalingSummary(Output):
    pod: str
    state: str
    since: datetime
    message: str


class Problem(Output):
    condition: str
    reason: str
    message: str


class Summary(Output):
    namespace: str
    name: str
    phase: str
    reason: str
    message: str
    since: datetime | None
    outcome: Outcome | None
    paused: bool
    replicas: int
    updated_replicas: int | None
    available_replicas: int | None
    started_at: datetime | None
    last_progress_time: datetime | None
    step: StepSummary | None
    stateful_sets: list[SetSummary]
    warnings: list[str]
    stalled_by_setup: bool
    problems: list[Problem]
    evictions: list[EvictionSummary]
    analysis: list[AnalysisSummary]
    last_action: Action | None
    shards: list[Shard]
    scaling: list[ScalingSummary]


def summarize(
    rollout: FullRollout, sets: Sequence[FullSet], pods: Mapping[str, Mapping[str, FullPod]] | None, now: datetime
) -> Summary:
    """`sets` are its targets. With `pods`, the counts are theirs and not the controller's."""
    obs = observe(Snapshot(rollout, sets, pods or {}), now)
    status, spec, seen, current = rollout.status, obs.spec, obs.sets, describes(rollout, sets)
    described = [_set_summary(s, pods[s.metadata.name] if pods else None, seen[s.metadata.name], rollout) for s in sets]
    updated, available = (status.updated_replicas, status.available_replicas) if current else (None, None)
    if pods is not None:
        members = [pod for statefulset in described for pod in statefulset.pods or ()]
        updated, available = sum(pod.updated for pod in members), sum(pod.available for pod in members)

    verdict = rollout_status(rollout, sets)
    phase, reason, message = str(status.phase), status.reason, status.message
    outcome = _OUTCOMES.get(verdict.status)
    if not current:
        phase, reason, message, outcome = PENDING, "NotObserved", _unseen(rollout), None
    elif status.phase is Phase.COMPLETE and (updated, available) != counts_in(status):
        phase, reason, outcome = PENDING, "NotObserved", None
        message = "Its pods have changed since the controller last reported"
    release = status.release if current else None
    stalled, protected = status.condition("Stalled"), status.condition("Protected")
    unmet = (c for c in status.conditions if c.type in ("Configured", "Protected") and c.status == "False")
    return Summary(
        namespace=rollout.metadata.namespace,
        name=rollout.metadata.name,
        phase=phase,
        reason=reason,
        message=message,
        since=None if phase == PENDING else status.phase_since,
        outcome=outcome,
        paused=bool(rollout.spec.get("paused")),
        replicas=sum(statefulset.spec.replicas for statefulset in sets),
        updated_replicas=updated,
        available_replicas=available,
        started_at=release.started_at if release else None,
        last_progress_time=status.last_progress_time,
        step=current_step(obs) if current else None,
        stateful_sets=described,
        warnings=[protected.message] if protected and protected.message and protected.status != "False" else [],
        stalled_by_setup=current and status.obstacle is not None and stalled is not None and stalled.status == "True",
        problems=[Problem(c.type, c.reason, c.message) for c in unmet if current],
        evictions=[EvictionSummary(each.pod, each.since, each.message) for each in status.evictions],
        analysis=_analyses(release, spec) if release else [],
        last_action=next(reversed(actions_of(rollout)), None),
        shards=[] if pods is None else shards_of(obs, obs.leaders_in(obs.leadership) if spec.order.last else None),
        scaling=[ScalingSummary(e.pod, e.state.value, e.since, e.message) for e in status.scaling if not e.stopped],
    )


def _analyses(release: Release, spec: Spec) -> list[AnalysisSummary]:
    measured = {each.name: each for each in release.analysis}
    summaries = []
    for wanted in spec.analysis:
        seen = measured.get(wanted.name) or AnalysisStatus(wanted.name)
        latest = (seen.outcome or "", seen.message, seen.measured_at, list(seen.values))
        counts = (seen.passed, seen.failed, seen.inconclusive, wanted.failure_limit)
        summaries.append(AnalysisSummary(wanted.name, *latest, *counts))
    return summaries


def current_step(obs: Observation) -> StepSummary | None:
    release = obs.before.release
    if not (release and (step := steps.current_step(obs, release))):
        return None
    return StepSummary(release.step + 1, len(obs.spec.steps), step.pods, step.pause, release.step_reached_at)


def counts_in(status: RolloutStatus) -> tuple[int | None, int | None]:
    return status.updated_replicas, status.available_replicas


def _unseen(rollout: Rollout) -> str:
    if rollout.status.phase is None:
        return "No controller has reported on it yet"
    changed = "its spec" if rollout.status.observed_generation < rollout.metadata.generation else "its StatefulSets"
    return f"The controller has not yet seen the latest change to {changed}"


def _set_summary(
    statefulset: FullSet, pods: Mapping[str, FullPod] | None, target: TargetSet, rollout: Rollout
) -> SetSummary:
    known = {target.uid: target.current_revision for target in rollout.status.targets}
    return SetSummary(
        name=statefulset.metadata.name,
        current_revision=known.get(statefulset.metadata.uid, ""),
        update_revision=statefulset.status.update_revision if statefulset.observed else "",
        images=statefulset.spec.template.spec.images,
        pods=None if pods is None else _pod_summaries(target, pods, rollout),
    )


def _pod_summaries(target: TargetSet, pods: Mapping[str, FullPod], rollout: Rollout) -> list[PodSummary]:
    records = {record.pod: record for record in rollout.status.replacements}
    summaries = []
    for name, member in target.members.items():
        pod = None if member.verdict.status is Status.NOT_FOUND else pods[name]
        record = records.get(name)
        summaries.append(
            PodSummary(
                name=name,
                revision=pod.revision if pod else "",
                images=pod.spec.images if pod else [],
                updated=member.updated and target.statefulset.observed,
                available=member.available,
                status=member.verdict.status,
                reason=member.verdict.reason,
                message=member.verdict.message,
                stage=record.stage.value if record else "",
                since=record.since if record else None,
                state=(record.state or "") if record else "",
                cause=(record.cause or "") if record else "",
                standby=member.stands_by,
            )
        )
    return summaries
