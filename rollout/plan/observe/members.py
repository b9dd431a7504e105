"""A set and the pods that it should have, each with the status core's verdict."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from msgspec import Struct

from rollout.model.workloads import Pod, StatefulSet
from rollout.status.pods import member_status
from rollout.status.statefulsets import min_ready
from rollout.status.verdict import Status, Verdict

_REMOVED = Verdict(Status.TERMINATING, "Terminating", "Pod is terminating")


class Member(Struct, frozen=True, eq=False):
    """What the cluster shows of one pod."""

    name: str
    ordinal: int
    statefulset: str
    pod: Pod | None
    """None if it is missing or on its way out."""
    verdict: Verdict
    available: bool
    updated: bool
    withheld: bool = False
    """It is missing only because OrderedReady waits for a lower ordinal."""
    rejected: bool = False
    """It is on a revision that was given up before it was complete."""
    on_trial: bool = False
    """It runs, or would come back on, a template that has yet to prove itself."""

    @property
    def uid(self) -> str:
        return self.pod.metadata.uid if self.pod else ""

    @property
    def ready(self) -> bool:
        """A pod that is still soaking does not count as available, but losing it would hurt all the same."""
        return self.available or self.verdict.reason == "Soaking"

    @property
    def outdated(self) -> bool:
        return self.pod is not None and not self.updated

    @property
    def broken(self) -> bool:
        return self.verdict.status is Status.FAILED


@dataclass(frozen=True, eq=False)
class TargetSet:
    statefulset: StatefulSet
    name: str
    revision: str
    members: Mapping[str, Member]
    """By ascending ordinal."""
    surplus: tuple[Pod, ...]
    """The pods that a scale-down has yet to take."""
    templates: Mapping[str, str]
    last_complete: str = ""
    unproven: bool = False
    """With no complete revision to compare with, only this tells that its updated pods are on trial."""

    @cached_property
    def outdated(self) -> list[Member]:
        return [member for member in self.members.values() if member.pod is not None and not member.updated]

    @cached_property
    def updated(self) -> list[Member]:
        return [member for member in self.members.values() if member.updated]

    @cached_property
    def unavailable(self) -> list[Member]:
        return [member for member in self.members.values() if not member.available]

    def content(self, revision: str) -> str:
        """Revisions are compared by this, since one template can be stored under two names."""
        return self.templates.get(revision, revision)

    @property
    def on_last_complete(self) -> bool:
        """Whether its template is the last complete one."""
        return self.content(self.last_complete) == self.content(self.revision)

    @property
    def changed(self) -> bool:
        """Whether this set takes part in the release."""
        return self.unproven or bool(self.outdated) or bool(self.last_complete and not self.on_last_complete)


def observe_set(
    statefulset: StatefulSet,
    pods: Mapping[str, Pod],
    templates: Mapping[str, str],
    removed: Set[str],
    soak: timedelta,
    now: datetime,
) -> TargetSet:
    """`pods` are its own."""
    name, revision = statefulset.metadata.name, statefulset.status.update_revision
    wanted, needed = templates.get(revision, revision), min_ready(statefulset, soak)
    members, all_available = {}, True
    for ordinal in statefulset.ordinals:
        pod_name = f"{name}-{ordinal}"
        pod, verdict = judge_pod(pods.get(pod_name), removed, needed, now)
        updated = pod is not None and templates.get(own := pod.revision, own) == wanted
        available = verdict.status is Status.CURRENT
        withheld = not all_available and verdict.status is Status.NOT_FOUND and statefulset.ordered
        members[pod_name] = Member(pod_name, ordinal, name, pod, verdict, available, updated, withheld)
        all_available &= available
    surplus = tuple(pods[each] for each in sorted(pods.keys() - members.keys()))
    return TargetSet(statefulset, name, revision, members, surplus, templates)


def judge_pod(pod: Pod | None, removed: Set[str], needed: timedelta, now: datetime) -> tuple[Pod | None, Verdict]:
    verdict = _REMOVED if pod and pod.metadata.uid in removed else member_status(pod, now, needed)
    return None if verdict.status is Status.TERMINATING else pod, verdict
