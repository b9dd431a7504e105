"""The status of a pod. This alone decides whether a replacement is done."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta

from rollout.model.durations import format_duration
from rollout.model.meta import Condition
from rollout.model.text import some
from rollout.model.workloads import Pod
from rollout.status.verdict import Status, Verdict

BROKEN_CONTAINER_REASONS = frozenset(
    {
        "CrashLoopBackOff",
        "CreateContainerConfigError",
        "CreateContainerError",
        "ErrImageNeverPull",
        "ErrImagePull",
        "ImagePullBackOff",
        "InvalidImageName",
        "RunContainerError",
    }
)
# A new pod is often unschedulable for a moment, while its volume is bound or its predecessor's resources are freed.
SCHEDULING_GRACE = timedelta(seconds=15)
# Timestamps are cut to whole seconds, so a pod may have turned ready up to this much later than it says.
TIMESTAMP_RESOLUTION = timedelta(seconds=1)
DOWN_AFTER = timedelta(seconds=30)

_READY = Verdict(Status.CURRENT, "Ready", "Pod is ready")
_TERMINATING = Verdict(Status.TERMINATING, "Terminating", "Pod is terminating")
_MISSING = Verdict(Status.NOT_FOUND, "NotFound", "Pod does not exist")


def pod_status(pod: Pod, now: datetime, min_ready: timedelta = timedelta()) -> Verdict:
    if pod.metadata.deletion_timestamp is not None:
        return _TERMINATING
    phase = pod.status.phase
    if phase == "Succeeded":
        return Verdict(Status.CURRENT, "Succeeded", "Pod has finished")
    if phase == "Failed":
        return Verdict(Status.FAILED, "PodFailed", f"Pod has failed ({pod.status.reason or 'no reason given'})")
    ready = pod.condition("Ready")
    if phase == "Running" and ready is not None and ready.status == "True":
        return _soaked(ready, pod.readiness_seen_at, now, min_ready) if min_ready else _READY
    for container in (*pod.status.init_container_statuses, *pod.status.container_statuses):
        reason = container.state.waiting.reason if container.state.waiting else ""
        if reason in BROKEN_CONTAINER_REASONS:
            return Verdict(Status.FAILED, reason, f"Container {container.name} is in {reason}")
    scheduled = pod.condition("PodScheduled")
    if scheduled is not None and scheduled.reason == "Unschedulable":
        return _unschedulable(scheduled.last_transition_time or pod.metadata.creation_timestamp, now)
    if unmet := unmet_readiness_gates(pod):
        return unmet
    if phase == "Running":
        return Verdict(Status.IN_PROGRESS, "NotReady", "Pod is running but not ready")
    return Verdict(Status.IN_PROGRESS, "Pending", "Pod has not started")


def unmet_readiness_gates(pod: Pod) -> Verdict | None:
    """The kubelet names them once the containers are ready."""
    ready = pod.condition("Ready")
    if ready is None or ready.reason != "ReadinessGatesNotReady":
        return None
    gates = some(re.findall(r'readiness gate "([-./\w]+)"', ready.message, re.ASCII))
    return Verdict(Status.IN_PROGRESS, "NotReady", f"Pod waits for its readiness gate {gates}".rstrip())


PodJudge = Callable[[Pod, datetime, timedelta], Verdict]


def member_status(pod: Pod | None, now: datetime, min_ready: timedelta, judge: PodJudge = pod_status) -> Verdict:
    """The status of a pod that a StatefulSet should have. `Current` here means available."""
    if pod is None:
        return _MISSING
    verdict = judge(pod, now, min_ready)
    if verdict.reason == "Succeeded":
        return Verdict(Status.IN_PROGRESS, "Exited", "Pod has exited")
    return verdict


def is_down(pod: Pod, now: datetime) -> bool:
    """Whether removing it can cost the application nothing. An unready pod may still vote, hold data or lead."""
    since = down_at(pod, now)
    return since is not None and now >= since


def down_at(pod: Pod, now: datetime) -> datetime | None:
    """When it counts as down, if it stays as it is: broken, none of its member running, and unready for long enough."""
    if member_runs(pod) or pod_status(pod, now).status is not Status.FAILED:
        return None
    return later(readiness_since(pod), DOWN_AFTER)


def member_runs(pod: Pod) -> bool:
    if not pod.status.container_statuses:  # They are kept only if one waits or has restarted.
        return pod.status.phase == "Running"
    member = (container for container in pod.status.container_statuses if container.name in pod.member)
    return any(c.state.running or (c.ready and not c.state.terminated) for c in member)


def never_started(pod: Pod) -> bool:
    """The phase is Pending also while the member runs beside a container that cannot start."""
    member = (container for container in pod.status.container_statuses if container.name in pod.member)
    ran = any(c.restart_count or c.state.running or c.state.terminated for c in member)
    return not ran and pod.status.phase == "Pending"


def never_ready(pod: Pod) -> bool:
    """The kubelet stamps a new pod's start and its unreadiness together. Any later stamp is a change of readiness."""
    ready, started = pod.condition("Ready"), later(pod.status.start_time, TIMESTAMP_RESOLUTION)
    if ready is None or ready.status == "True":
        return ready is None
    turned = later(ready.last_transition_time, timedelta())
    return bool(started and turned and turned <= started)


def readiness_since(pod: Pod) -> datetime | None:
    """Since when it has been ready, or unready: by the node's clock or ours, whichever says later."""
    ready = pod.condition("Ready")
    moments = (ready and ready.last_transition_time, pod.readiness_seen_at, pod.metadata.creation_timestamp)
    return max((moment for moment in moments if moment and moment.tzinfo), default=None)


def _soaked(ready: Condition, seen_at: datetime | None, now: datetime, min_ready: timedelta) -> Verdict:
    soaked_at = later(ready.last_transition_time, TIMESTAMP_RESOLUTION + min_ready)
    if seen_at is not None and soaked_at is not None:
        soaked_at = max(soaked_at, seen_at + min_ready)
    if soaked_at is not None and now >= soaked_at:
        return _READY
    message = f"Pod is ready, but not yet for {format_duration(min_ready)}"
    return Verdict(Status.IN_PROGRESS, "Soaking", message, soaked_at)


def _unschedulable(since: datetime | None, now: datetime) -> Verdict:
    grace_ends = later(since, SCHEDULING_GRACE)
    if grace_ends is not None and now < grace_ends:
        return Verdict(Status.IN_PROGRESS, "Pending", "Pod is not scheduled yet", grace_ends)
    return Verdict(Status.FAILED, "Unschedulable", "Pod cannot be scheduled")


def later(moment: datetime | None, delay: timedelta) -> datetime | None:
    """None for a timestamp that says nothing: absent, without a zone, or at the end of the calendar."""
    if moment is None or moment.tzinfo is None:
        return None
    try:
        return moment + delay
    except OverflowError:
        return None
