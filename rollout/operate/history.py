"""`history`: the revisions that Kubernetes keeps of a rollout's sets, and which of them were last complete."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from rollout.checks import expect
from rollout.operate.actions import Action, actions_of
from rollout.operate.differences import Change, differences
from rollout.operate.errors import InputError, Refused, did_you_mean
from rollout.operate.objects import FullRollout, FullSet, Output, Revision
from rollout.operate.reading import Namespace, all_observed
from rollout.plan.planner import plan
from rollout.plan.snapshot import Snapshot


@dataclass(frozen=True)
class Lineage:
    """One set and its revisions, oldest first."""

    statefulset: FullSet
    revisions: Sequence[Revision]
    last_complete: str
    pods: Counter[str]
    """By revision."""

    @property
    def name(self) -> str:
        return self.statefulset.metadata.name

    @property
    def newest(self) -> str:
        return self.statefulset.status.update_revision

    @property
    def mixed(self) -> bool:
        """Whether any pod is on another revision than the newest."""
        return bool(self.pods.keys() - {self.newest})

    @property
    def moving_on(self) -> bool:
        """Whether its template is other than the last complete one."""
        return self.last_complete != self.newest and (bool(self.last_complete) or self.mixed)

    def find(self, name: str) -> Revision | None:
        return next((revision for revision in self.revisions if revision.metadata.name == name), None)


@dataclass(frozen=True)
class Past:
    rollout: FullRollout
    sets: Sequence[Lineage]
    under_way: bool
    rolled_back: bool

    def only(self, name: str | None) -> Sequence[Lineage]:
        chosen = [lineage for lineage in self.sets if name in (None, lineage.name)]
        if name is not None and not chosen:
            hint = did_you_mean(name, (lineage.name for lineage in self.sets))
            raise InputError(f"{self.rollout.metadata.name} does not target a StatefulSet {name}{hint}")
        return chosen


async def read_past(namespace: Namespace, name: str) -> Past:
    """The planner says what is under way, so this is right also while the status is behind or no controller runs."""
    rollout, sets = await namespace.settled(name, all_observed)
    if not sets:
        raise Refused(f"{rollout.metadata.name} targets no StatefulSet that exists")
    if not all_observed(rollout, sets):
        raise Refused("The StatefulSet controller has not seen the latest template: check kube-controller-manager")
    pods = await namespace.pods(sets)
    revisions = await asyncio.gather(*map(namespace.revisions, sets))
    planned = plan(Snapshot(rollout, sets, pods, expect_problem=await expect.problem_of(rollout)), datetime.now(UTC))
    last_complete = {target.name: target.current_revision for target in planned.status.targets}
    lineages = []
    for statefulset, kept in zip(sets, revisions, strict=True):
        own = statefulset.metadata
        counts = Counter(pod.revision for pod in pods[own.name].values() if pod.metadata.controller_uid == own.uid)
        lineages.append(Lineage(statefulset, kept, last_complete[own.name], counts))
    rollback = planned.status.rollback
    under_way = bool(planned.queue or planned.status.release)
    return Past(rollout, lineages, under_way, rolled_back=rollback is not None and not rollback.superseded)


class Entry(Output):
    stateful_set: str
    revision: int
    name: str
    created_at: datetime | None
    images: list[str]
    pods: int
    newest: bool
    last_complete: bool
    restarted_at: str
    change_cause: str
    changes: list[Change] | None
    """Since the revision before. None unless they are asked for, or if there is none before."""


class History(Output):
    namespace: str
    name: str
    revisions: list[Entry]
    actions: list[Action]


async def read_history(namespace: Namespace, name: str, statefulset: str | None, *, diff: bool) -> History:
    past = await read_past(namespace, name)
    entries = [
        Entry(
            stateful_set=lineage.name,
            revision=revision.number,
            name=revision.metadata.name,
            created_at=revision.metadata.creation_timestamp,
            images=revision.template.spec.images,
            pods=lineage.pods[revision.metadata.name],
            newest=revision.metadata.name == lineage.newest,
            last_complete=revision.metadata.name == lineage.last_complete,
            restarted_at=revision.template.restarted_at,
            change_cause=revision.metadata.annotations.change_cause,
            changes=list(differences(before.content, revision.content)) if diff and before else None,
        )
        for lineage in past.only(statefulset)
        for before, revision in zip([None, *lineage.revisions], lineage.revisions, strict=False)
    ]
    return History(*past.rollout.metadata.key, entries, actions_of(past.rollout))
