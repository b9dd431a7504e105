"""The facts of one snapshot, arranged for the steps that follow. Nothing here is a decision."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import msgspec
from msgspec.structs import replace

from rollout.model.checks import Check, HookRun, HookStage, Result
from rollout.model.digest import digest
from rollout.model.durations import format_duration, parse_duration
from rollout.model.evictions import EvictionRequest, eviction_requests
from rollout.model.ordinals import set_name_of
from rollout.model.progress import Leadership, TargetStatus
from rollout.model.resource import Rollout, RolloutStatus
from rollout.model.spec import Hook, Spec, scaled
from rollout.model.upgrade import upgraded
from rollout.model.validation import InvalidSpec, parse_spec
from rollout.model.windows import open_until
from rollout.model.workloads import NO_HOOKS, Pod, StatefulSet
from rollout.plan.holds import Hold
from rollout.plan.observe import history
from rollout.plan.observe.members import Member, TargetSet, judge_pod, observe_set
from rollout.plan.observe.shards import EVERY, ShardMap
from rollout.plan.observe.standbys import StandbyWatch
from rollout.plan.replacement.phases import Records, decode, never_done
from rollout.plan.scaling.roster import Roster
from rollout.plan.snapshot import Snapshot
from rollout.status.statefulsets import min_ready


@dataclass(frozen=True, eq=False)
class Observation:
    snapshot: Snapshot
    spec: Spec
    now: datetime
    before: RolloutStatus
    """The status that the last plan left."""
    records: Records
    """Its replacements."""
    known: Mapping[str, TargetStatus]
    """The history of each set that still holds."""
    sets: Mapping[str, TargetSet]
    targets: tuple[TargetSet, ...]
    standbys: StandbyWatch
    invalid: Hold | None
    """What is wrong with the spec."""

    @cached_property
    def shards(self) -> ShardMap:
        return ShardMap(self)

    @cached_property
    def roster(self) -> Roster:
        return Roster(self)

    @property
    def deleting(self) -> bool:
        return self.snapshot.rollout.metadata.deletion_timestamp is not None

    @property
    def awaits_valid_spec(self) -> bool:
        """Until then it is not known which hooks are owed. A deleted rollout does not wait."""
        return self.invalid is not None and not self.deleting

    @property
    def leadership(self) -> Leadership:
        return self.before.leadership or Leadership()

    def leaders_in(self, leadership: Leadership) -> frozenset[str]:
        uids = frozenset(leadership.leaders)
        return frozenset(member.name for member in (self.members if uids else ()) if member.uid in uids)

    def max_unavailable(self, statefulset: str) -> int:
        return scaled(self.spec.max_unavailable, len(self.sets[statefulset].members))

    @cached_property
    def deadline(self) -> timedelta:
        return self.spec.deadline

    @cached_property
    def members(self) -> list[Member]:
        """Those that the sets want, and those that have yet to leave."""
        return [*(member for target in self.targets for member in target.members.values()), *self.leaving]

    @cached_property
    def leaving(self) -> list[Member]:
        return [member for target in self.targets for member in target.leaving.values()]

    @cached_property
    def unavailable(self) -> list[Member]:
        wanted = (member for target in self.targets for member in target.unavailable)
        return [*wanted, *(member for member in self.leaving if not member.available)]

    @cached_property
    def outdated(self) -> list[Member]:
        return [member for target in self.targets for member in target.outdated]

    @cached_property
    def surplus(self) -> list[Pod]:
        return [pod for target in self.targets for pod in target.surplus]

    @cached_property
    def changed(self) -> list[TargetSet]:
        return [target for target in self.targets if target.changed]

    @cached_property
    def going_forward(self) -> list[TargetSet]:
        """The sets whose template has yet to prove itself."""
        return [target for target in self.changed if not target.on_last_complete]

    @property
    def going_back(self) -> bool:
        return not self.going_forward

    @cached_property
    def rejected(self) -> frozenset[str]:
        return frozenset(member.name for member in (*self.outdated, *self.leaving) if member.rejected)

    @cached_property
    def absent(self) -> list[TargetStatus]:
        """The targets that are gone but may be made anew: one that is named, or one that has left its pods behind."""
        gone = (entry for name, entry in self.known.items() if name not in self.sets)
        return [entry for entry in gone if entry.name == self.spec.target.name or self._awaits_its_set(entry.name)]

    def _awaits_its_set(self, name: str) -> bool:
        pods = self.snapshot.pods.get(name, {}).values()
        return self.spec.target.selector is not None and any(not pod.metadata.controller_uid for pod in pods)

    def member(self, name: str) -> Member:
        """Also for a pod that is in no set just now: one whose set is gone, or that a scale-down takes."""
        set_name = set_name_of(name)
        target = self.sets.get(set_name)
        if target is not None and (member := target.members.get(name) or target.leaving.get(name)):
            return member
        stray = None if target else self.snapshot.pods.get(set_name, {}).get(name)
        return judge_pod(name, stray, self.snapshot.removed, parse_duration(self.spec.soak), self.now, updated=False)

    def template_of(self, pod: str) -> str:
        target = self.sets.get(set_name_of(pod))
        return target.template if target and target in self.targets else ""

    def result(self, check: Check) -> Result | None:
        snapshot = self.snapshot
        return snapshot.results.get(check.key) or (snapshot.foresee(check) if snapshot.foresee else None)

    def hook_run(self, run: str, stage: HookStage, hook: Hook, pod: Pod | None, about: Pod | None = None) -> HookRun:
        key, rollout = (run, stage, hook.name), self.snapshot.rollout.metadata
        return HookRun(key, hook, stage, run, pod, rollout.name, rollout.uid, len(self.members), about)

    def circumstances(self, members: Iterable[Member]) -> tuple[object, ...]:
        """Evidence is void after a change of any spec, and once one of these comes, goes, turns Ready or has soaked."""
        pods = tuple(
            (m.uid, m.available, m.ready and (ready := m.pod.condition("Ready")) and ready.last_transition_time)
            for m in members
            if m.pod is not None
        )
        return (self.generations, self._revisions, pods)

    @cached_property
    def _revisions(self) -> tuple[str, ...]:
        return tuple(target.revision for target in self.targets)

    @cached_property
    def epochs(self) -> Mapping[str, int]:
        """By shard, with all that may be in it."""
        members = dict(self.shards.members)
        for name, shard in self.shards.strays.items():
            members |= {shard: [*members[shard], self.member(name)]} if shard in members else {}
        own = {shard: hash(self.circumstances(each)) for shard, each in members.items()}
        return {shard: hash((epoch, own.get(EVERY))) for shard, epoch in own.items()}

    @cached_property
    def generations(self) -> str:
        """Changes with the spec, and with any set's template or scale."""
        sets = (target.statefulset.metadata for target in self.targets)
        return digest(self.snapshot.rollout.metadata.generation, *((each.uid, each.generation) for each in sets))

    @cached_property
    def window_closes_at(self) -> datetime | None:
        return max(filter(None, (open_until(window, self.now) for window in self.spec.windows)), default=None)

    @property
    def outside_window(self) -> bool:
        return bool(self.spec.windows) and self.window_closes_at is None

    @cached_property
    def evictions(self) -> dict[str, EvictionRequest]:
        """The requests that a drainer still waits on, oldest first. The webhook itself admits a pod that is lost."""
        if not self.spec.protect.evictions:
            return {}
        pods = {m.name: m.uid for m in self.members if m.pod and not (m.down or m.never_started or m.surplus)}
        requests = sorted(eviction_requests(self.snapshot.rollout.metadata).items(), key=lambda item: item[1].first_at)
        return {name: each for name, each in requests if pods.get(name) == each.uid and self.now < each.lapses_at}

    @cached_property
    def overrides(self) -> dict[str, bool]:
        """The pods that a person wants replaced, and whether without hooks."""
        marked = (m for m in self.members if m.pod and m.pod.metadata.annotations.replace and not m.surplus)
        return {m.name: option == NO_HOOKS for m in marked if m.pod and (option := m.pod.override) is not None}


def read_spec(rollout: Rollout, expect_problem: str = "") -> tuple[Spec, Hold | None]:
    """Of an invalid spec, only what it takes to run the hooks that are owed, and to keep what is known."""
    try:
        return parse_spec(rollout.spec, expect_problem), None
    except InvalidSpec as error:
        invalid = Hold("invalid-spec", detail=str(error))
    needed = ("hooks", "onFailure", "protect", "shards", "standby")
    kept = {name: each for name, each in rollout.spec.items() if name in needed}
    with suppress(ValueError):
        kept["soak"] = format_duration(parse_duration(str(rollout.spec.get("soak"))))
    try:
        return msgspec.convert(kept | {"target": msgspec.to_builtins(rollout.target)}, Spec), invalid
    except msgspec.ValidationError:
        return Spec(rollout.target), invalid


def observe(snapshot: Snapshot, now: datetime, spec: Spec | None = None) -> Observation:
    """`spec` is a valid one that takes the place of the rollout's."""
    spec, invalid = (spec, None) if spec else read_spec(snapshot.rollout, snapshot.expect_problem)
    before = upgraded(snapshot.rollout.status, snapshot.pods, spec, now)
    known = {entry.name: entry for entry in (*before.absent_targets, *before.targets)}
    records = {stored.pod: decode(stored) for stored in before.replacements}
    sets, unfinished = {}, {name for name, record in records.items() if never_done(record)}
    standbys, soak = StandbyWatch(snapshot, spec, now), parse_duration(spec.soak)
    for statefulset in sorted(snapshot.sets, key=lambda each: each.metadata.name):
        name = statefulset.metadata.name
        entry = known.get(name) or TargetStatus(name)
        pods = _pods_of(statefulset, snapshot.pods.get(name, {}))
        if _starts_afresh(statefulset, pods, entry, records):
            # Its claims may have outlasted it, and its members with them.
            known[name] = entry = TargetStatus(name, members=entry.members, left_at=entry.left_at)
        _, containers = revisions = history.known_revisions(statefulset, pods, entry, snapshot.results)
        for each, pod in pods.items():
            pod = replace(pod, named_containers=spec.containers, template_containers=containers.get(pod.revision, ()))
            pods[each] = standbys.counted(pod, min_ready(statefulset, soak)) if spec.standby else pod
        pods = _soaking_since_seen(pods, before, now)
        target = observe_set(statefulset, pods, revisions, entry, snapshot.removed, spec, now)
        target = history.with_history(target, before)
        sets[name] = history.with_standing(target, unfinished) if spec.target.selects(statefulset) else target
    for name in snapshot.pods.keys() - sets.keys() if spec.standby else ():
        for pod in snapshot.pods[name].values():
            standbys.keep(pod)
    targets = tuple(target for target in sets.values() if spec.target.selects(target.statefulset))
    return Observation(snapshot, spec, now, before, records, known, sets, targets, standbys, invalid)


def _pods_of(statefulset: StatefulSet, named: Mapping[str, Pod]) -> dict[str, Pod]:
    """Its own, orphans, and those of an earlier or later set of its name, since either watch may be late."""
    metadata, selector = statefulset.metadata, statefulset.spec.selector

    def is_inherited(pod: Pod) -> bool:
        owners = {(each.kind, each.name) for each in pod.metadata.owner_references if each.controller}
        return owners <= {("StatefulSet", metadata.name)} and selector.matches(pod.metadata.labels)

    return {
        name: pod for name, pod in named.items() if pod.metadata.controller_uid == metadata.uid or is_inherited(pod)
    }


def _soaking_since_seen(pods: dict[str, Pod], before: RolloutStatus, now: datetime) -> dict[str, Pod]:
    """A successor's soak runs from when a controller first saw it ready, also if that was another one."""
    for record in before.replacements:
        pod = pods.get(record.pod)
        if pod and pod.ready and record.uid not in ("", pod.metadata.uid) and not record.successor:
            seen = max(filter(None, (record.ready_at, pod.readiness_seen_at)), default=now)
            pods[record.pod] = replace(pod, readiness_seen_at=seen)
    return pods


def _starts_afresh(statefulset: StatefulSet, pods: Mapping[str, Pod], known: TargetStatus, records: Records) -> bool:
    """A set that was deleted along with its pods has lost its revisions too."""
    if known.uid in ("", statefulset.metadata.uid) or not statefulset.spec.replicas:
        return False
    revisions = {known.current_revision, known.update_revision, *known.templates}
    inherits = any(pod.revision in revisions and not pod.metadata.deletion_timestamp for pod in pods.values())
    return not inherits and not any(r.uid and r.statefulset == known.name for r in records.values())
