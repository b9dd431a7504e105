"""The ways in which a pod fails, so that a successor can be compared with the pod before it."""

from collections.abc import Collection
from datetime import datetime, timedelta

from rollout.model.workloads import ContainerStatus, Pod
from rollout.status.pods import BROKEN_CONTAINER_REASONS, later
from rollout.status.verdict import Verdict

NOT_READY = "NotReady"
MOST_RESTARTS = 3

_NOTICED_WITHIN = timedelta(seconds=10)  # From a crash until the kubelet reports the pod unready.
_CRASH, _UNSCHEDULABLE = "CrashLoopBackOff", "Unschedulable"
# The kubelet shows these in turn, for one and the same fault.
_SAME_AS = {"ErrImagePull": "ImagePullBackOff", "RunContainerError": _CRASH}


def container_faults(pod: Pod | None) -> set[str]:
    found = set()
    for container in _containers(pod):
        reason = container.state.waiting.reason if container.state.waiting else ""
        if reason in BROKEN_CONTAINER_REASONS:
            found.add(f"{_SAME_AS.get(reason, reason)}/{container.name}")
        elif container.restart_count >= MOST_RESTARTS and not container.ready and not _has_served(pod, container):
            found.add(_crash(container))  # It is between two crashes.
    return found


def member_is_broken(pod: Pod) -> bool:
    return any(fault.partition("/")[2] in pod.member for fault in container_faults(pod))


def _has_served(pod: Pod | None, container: ContainerStatus) -> bool:
    """Whether the pod has been ready since this container last ended, so that its restarts explain nothing."""
    ready, ended = pod and pod.condition("Ready"), container.last_state.terminated
    unready_since = ready.last_transition_time if ready else None
    noticed_at = later(ended.finished_at, _NOTICED_WITHIN) if ended and container.state.running else None
    return bool(unready_since and noticed_at and noticed_at < unready_since)


def faults(pod: Pod | None, verdict: Verdict) -> set[str]:
    """Why it is not ready."""
    return container_faults(pod) or {_UNSCHEDULABLE if verdict.reason == _UNSCHEDULABLE else NOT_READY}


def prior_faults(pod: Pod, verdict: Verdict, lately: datetime) -> set[str]:
    """Those of a pod that is about to go. A container that restarted after `lately` counts, even if it runs now."""
    ends = ((c, c.last_state.terminated and c.last_state.terminated.finished_at) for c in _containers(pod))
    restarting = {_crash(container) for container, at in ends if at and at > lately}
    scheduled = pod.condition("PodScheduled")
    unplaced = {_UNSCHEDULABLE} if scheduled and scheduled.reason == _UNSCHEDULABLE else set()  # Also just now.
    return restarting if pod.ready else {NOT_READY, *faults(pod, verdict), *restarting, *unplaced}


def restarts(pod: Pod | None, prior: Collection[str]) -> dict[str, int]:
    """By the pod's UID and the container. They are never added up: one reboot of the node restarts them all."""
    restarted = (c for c in _containers(pod) if c.restart_count and _crash(c) not in prior)
    return {f"{pod.metadata.uid}/{container.name}": container.restart_count for container in restarted if pod}


def _containers(pod: Pod | None) -> tuple[ContainerStatus, ...]:
    return (*pod.status.init_container_statuses, *pod.status.container_statuses) if pod else ()


def _crash(container: ContainerStatus) -> str:
    return f"{_CRASH}/{container.name}"
