"""Whether a pod that someone waits for has failed. A wait is more patient than the controller's `pod_status`."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta

from rollout.model.workloads import ContainerStatus, Pod
from rollout.status.pods import BROKEN_CONTAINER_REASONS, later, pod_status, readiness_since, unmet_readiness_gates
from rollout.status.verdict import Status, Verdict

# For a registry to answer again, a Secret to be made, or an autoscaler to bring a node.
GRACE = timedelta(minutes=1)
RESTARTS = 3
_HOPELESS = ("InvalidImageName", "ErrImageNeverPull")
# The kubelet counts these as restarts, and a Job counts restarts against its backoffLimit.
_CRASHES = ("CrashLoopBackOff", "RunContainerError")


def awaited_pod_status(pod: Pod, now: datetime, min_ready: timedelta = timedelta()) -> Verdict:
    verdict = pod_status(pod, now, min_ready)
    if verdict.reason in ("Terminating", "Succeeded", "PodFailed", "Ready", "Soaking"):
        return verdict
    troubles = _troubles(pod, now)
    return min(troubles, key=lambda trouble: trouble.status is not Status.FAILED, default=verdict)


def with_new_pods(counted: Verdict, pods: Iterable[Pod], now: datetime, *, retries: bool = False) -> Verdict:
    """Adds to a workload's shortfall what its pods on the newest template say. With `retries`, crashes are its own.

    A pod that has ended is passed over: its workload makes another, or reports the failure itself.
    """
    if counted.status is not Status.IN_PROGRESS or counted.reason in ("NotObserved", "Paused", "Suspended"):
        return counted
    troubles = [
        (pod.metadata.name, trouble)
        for pod in sorted(pods, key=lambda pod: pod.metadata.name)
        if not (pod.ready or pod.metadata.deletion_timestamp or pod.status.phase in ("Succeeded", "Failed"))
        for trouble in _troubles(pod, now)
        if not (retries and trouble.reason in _CRASHES)
    ]
    for name, trouble in troubles:
        if trouble.status is Status.FAILED:
            return Verdict(Status.FAILED, trouble.reason, f"Pod {name}: {trouble.message}")
    if not troubles:
        return counted
    name, first = troubles[0]
    changes_at = min((trouble.changes_at for _, trouble in troubles if trouble.changes_at), default=None)
    return replace(counted, message=f"{counted.message} ({name}: {first.message})", changes_at=changes_at)


def _troubles(pod: Pod, now: datetime) -> list[Verdict]:
    containers = (*pod.status.init_container_statuses, *pod.status.container_statuses)
    troubles = [trouble for container in containers if (trouble := _trouble(pod, container, now))]
    scheduled = pod.condition("PodScheduled")
    if scheduled is not None and scheduled.reason == "Unschedulable":
        since = scheduled.last_transition_time or pod.metadata.creation_timestamp
        troubles.append(_after_grace("Unschedulable", "Pod cannot be scheduled", since, now))
    return [*troubles, *filter(None, [unmet_readiness_gates(pod)])]


def _trouble(pod: Pod, container: ContainerStatus, now: datetime) -> Verdict | None:
    state, restarts = container.state, container.restart_count
    reason = state.waiting.reason if state.waiting else ""
    # For much of a crash loop the kubelet shows the exit, and not the back-off.
    if state.terminated and state.terminated.reason != "Completed" and restarts >= RESTARTS:
        return Verdict(Status.FAILED, "CrashLoopBackOff", f"Container {container.name} has crashed {restarts} times")
    if reason not in BROKEN_CONTAINER_REASONS:
        return None
    message = f"Container {container.name} is in {reason}"
    if reason == "CrashLoopBackOff":
        # A back-off follows a restart, so 0 means that the count was lost with the dead containers.
        return Verdict(Status.IN_PROGRESS if 0 < restarts < RESTARTS else Status.FAILED, reason, message)
    if reason in _HOPELESS:
        return Verdict(Status.FAILED, reason, message)
    return _after_grace(reason, message, _trying_since(pod), now)


def _trying_since(pod: Pod) -> datetime | None:
    """A container's image is pulled only when the init containers before it have ended."""
    ends = (c.state.terminated.finished_at for c in pod.status.init_container_statuses if c.state.terminated)
    return max((moment for moment in (readiness_since(pod), *ends) if moment and moment.tzinfo), default=None)


def _after_grace(reason: str, message: str, since: datetime | None, now: datetime) -> Verdict:
    ends = later(since, GRACE)
    if ends is not None and now < ends:
        return Verdict(Status.IN_PROGRESS, reason, f"{message}, which may pass", ends)
    return Verdict(Status.FAILED, reason, message)
