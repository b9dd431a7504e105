"""A set and the pods that it should have, each with the status core's verdict."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from rollout.model.durations import parse_duration
from rollout.model.ordinals import ordinal_of, set_name_of
from rollout.model.progress import TargetStatus
from rollout.model.scaling import has_to_leave
from rollout.model.spec import Spec
from rollout.model.workloads import Pod, StatefulSet
from rollout.status.pods import is_down, member_runs, member_status, never_started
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
    runs: bool = True
    """A container of its member does."""
    down: bool = False
    never_started: bool = False
    withheld: bool = False
    """It is missing only because OrderedReady waits for a lower ordinal."""
    rejected: bool = False
    """It is on a revision that was given up before it was complete."""
    on_trial: bool = False
    """It runs, or would come back on, a template that has yet to prove itself."""
    surplus: bool = False
    """It has yet to leave, and is neither updated nor outdated."""

    @property
    def uid(self) -> str:
        return self.pod.metadata.uid if self.pod else ""

    @property
    def node(self) -> str:
        return self.pod.spec.node_name if self.pod else ""

    @property
    def ready(self) -> bool:
        """A pod that is still soaking does not count as available, but losing it would hurt all the same."""
        return self.available or self.verdict.reason == "Soaking"

    @property
    def stands_by(self) -> bool:
        """Budgets and OrderedReady take it for unready."""
        return self.pod is not None and self.pod.stands_by

    @property
    def outdated(self) -> bool:
        return self.pod is not None and not (self.updated or self.surplus)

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
    leaving: Mapping[str, Member]
    """Those of them that protect.scaleDown holds. They are members of the application until they have left."""
    templates: Mapping[str, str]
    containers: Mapping[str, tuple[str, ...]]
    known: TargetStatus
    """What the last plan left of it."""
    last_complete: str = ""
    unproven: bool = False
    """With no complete revision to compare with, only this tells that its updated pods are on trial."""

    @cached_property
    def outdated(self) -> list[Member]:
        return [member for member in self.members.values() if member.outdated]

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
    def template(self) -> str:
        """Its name, and the template that it has now."""
        return f"{self.name}/{self.content(self.revision)}"

    @property
    def on_last_complete(self) -> bool:
        """Whether its template is the last complete one."""
        return self.content(self.last_complete) == self.content(self.revision)

    @property
    def keeps_its_template(self) -> bool:
        """Since the last plan."""
        earlier = self.known.update_revision
        return self.known.templates.get(earlier, earlier) == self.content(self.revision)

    @property
    def changed(self) -> bool:
        """Whether this set takes part in the release."""
        return self.unproven or bool(self.outdated) or bool(self.last_complete and not self.on_last_complete)


Revisions = tuple[Mapping[str, str], Mapping[str, tuple[str, ...]]]
"""The digest of each revision's template, and its containers."""


def observe_set(
    statefulset: StatefulSet,
    pods: Mapping[str, Pod],
    revisions: Revisions,
    known: TargetStatus,
    removed: Set[str],
    spec: Spec,
    now: datetime,
) -> TargetSet:
    """`pods` are its own."""
    name, revision, (templates, containers) = statefulset.metadata.name, statefulset.status.update_revision, revisions
    wanted, needed = templates.get(revision, revision), min_ready(statefulset, parse_duration(spec.soak))
    members, all_available = {}, True
    for ordinal in statefulset.ordinals:
        pod = pods.get(pod_name := f"{name}-{ordinal}")
        updated = pod is not None and templates.get(own := pod.revision, own) == wanted
        member = judge_pod(pod_name, pod, removed, needed, now, updated=updated)
        withheld = not all_available and pod is None and statefulset.ordered
        members[pod_name] = replace(member, withheld=True) if withheld else member
        all_available &= member.available
    surplus = tuple(pods[each] for each in sorted(pods.keys() - members.keys()))
    leaving = {}
    for pod in surplus if spec.protect.scale_down else ():
        member = judge_pod(pod.metadata.name, pod, removed, needed, now, updated=False)
        if member.pod and has_to_leave(pod, statefulset, known.members, started=not member.never_started):
            leaving[member.name] = replace(member, surplus=True)
    return TargetSet(statefulset, name, revision, members, surplus, leaving, templates, containers, known)


def judge_pod(name: str, pod: Pod | None, removed: Set[str], soak: timedelta, now: datetime, updated: bool) -> Member:
    set_name, ordinal = set_name_of(name), ordinal_of(name)
    verdict = _REMOVED if pod and pod.metadata.uid in removed else member_status(pod, now, soak)
    if pod is None or verdict.status is Status.TERMINATING:
        return Member(name, ordinal, set_name, None, verdict, available=False, updated=False, runs=False)
    member = Member(name, ordinal, set_name, pod, verdict, verdict.status is Status.CURRENT, updated)
    if member.available:
        return member
    return replace(member, runs=member_runs(pod), down=is_down(pod, now), never_started=never_started(pod))
