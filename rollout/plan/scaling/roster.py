"""Which ordinals are members of the application, and what has become of those that join or leave."""

from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from rollout.model.checks import ClaimCheck
from rollout.model.ordinals import format_ordinals, parse_ordinals
from rollout.model.progress import TargetStatus
from rollout.model.scaling import Membership, Scaling, confirmation, is_stopped
from rollout.plan.observe.members import TargetSet
from rollout.plan.scaling import hooks

if TYPE_CHECKING:
    from rollout.plan.observe.observation import Observation

JOINING, SURPLUS, EMPTYING, PREPARED, LEFT, LOST = Membership


class Roster:
    """It goes by the cluster and by stored facts, so that a controller that was away misses no member."""

    def __init__(self, obs: "Observation") -> None:
        self._obs = obs
        self._members: dict[str, set[int]] = {}
        self._left_at: dict[str, dict[str, datetime]] = {}
        self.entries: dict[str, Scaling] = {}
        self.checks: list[ClaimCheck] = []
        if not (obs.awaits_valid_spec or obs.spec.protect.scale_down or obs.spec.hooks.after_scale_up):
            return
        for target in obs.targets:
            known = target.known
            self._members[target.name], self._left_at[target.name] = parse_ordinals(known.members), dict(known.left_at)
        if obs.awaits_valid_spec:
            self.entries = {entry.pod: entry for entry in obs.before.scaling}
            return
        followed = filter(None, map(self._follow, obs.before.scaling))
        self.entries = {entry.pod: entry for entry in followed}
        for target in (each for each in obs.targets if not is_stopped(each.statefulset)):
            self._discover(target)
        settled = filter(None, map(self._settle, self.entries.values()))
        self.entries = {entry.pod: entry for entry in sorted(settled, key=_by_turn)}

    @cached_property
    def open(self) -> list[Scaling]:
        """Those that a release waits for, in the order of their turns."""
        return [entry for entry in self.entries.values() if entry.is_leaving or self.is_joining(entry.pod)]

    def is_joining(self, pod: str) -> bool:
        entry = self.entries.get(pod)
        return bool(entry and entry.state is JOINING and not entry.stopped and hooks.owed(self._obs, entry))

    @cached_property
    def emptied(self) -> list[str]:
        """The pods whose first beforeScaleDown hook has begun."""
        return [entry.pod for entry in self.open if entry.state in (EMPTYING, PREPARED) and entry.run]

    def is_outside(self, pod: str) -> bool:
        """Whether the application may not count it as a member."""
        entry = self.entries.get(pod)
        return bool(entry and (entry.unjoined or self.is_joining(pod) or pod in self.emptied))

    @cached_property
    def acts(self) -> tuple[object, ...]:
        """What the application said before one of these counts no more."""
        return tuple((entry.run, entry.hooks_done) for entry in self.entries.values() if entry.run)

    def noted_in(self, status: TargetStatus) -> TargetStatus:
        members, left_at = self._members.get(status.name, ()), self._left_at.get(status.name, {})
        return replace(status, members=format_ordinals(members), left_at=left_at)

    def _follow(self, entry: Scaling) -> Scaling | None:
        obs, target = self._obs, self._obs.sets.get(entry.statefulset)
        run = hooks.due(obs, entry)
        result = obs.result(run) if run else None
        if run and result and result.passed:
            entry = replace(entry, hooks_done=(*entry.hooks_done, run.hook.name))
        if target is None or target not in obs.targets:
            expected = not obs.targets or entry.statefulset in (each.name for each in obs.absent)
            if entry.state is LOST and not expected:
                return self._unless_confirmed(entry)
            return entry if expected or (entry.state is LEFT and hooks.owed(obs, entry)) else None
        if not target.known.uid and entry.pod in target.members:  # The set was made anew, and starts with this member.
            outside = entry.run or entry.unjoined or entry.state not in (SURPLUS, LOST)
            return self._begin(entry.pod, JOINING) if outside else None
        if is_stopped(target.statefulset):
            return replace(entry, stopped=True)
        # A hook that is under way ends first, so that the one that undoes it comes after it.
        under_way = run is not None and (result is None or result.retrying)
        move = self._move_joining if entry.state is JOINING else self._move_leaving
        return move(replace(entry, stopped=False), target, under_way=under_way)

    def _move_joining(self, entry: Scaling, target: TargetSet, *, under_way: bool) -> Scaling | None:
        if entry.pod in target.members or under_way:
            return entry
        obs, there = self._obs, entry.pod in target.leaving
        may_have_run = entry.ordinal in self._members[target.name] or not target.known.uid
        if there or (obs.spec.protect.scale_down and may_have_run):
            entry = self._begin(entry.pod, SURPLUS, unjoined=hooks.owed(obs, entry) is not None)
            return entry if there else self._gone(entry)
        # A hook may have announced a pod that never ran.
        return self._left(entry) if (entry.run or entry.announced) and obs.spec.protect.scale_down else None

    def _move_leaving(self, entry: Scaling, target: TargetSet, *, under_way: bool) -> Scaling | None:
        obs, there, is_same = self._obs, entry.pod in target.leaving, self._obs.member(entry.pod).uid == entry.uid
        if there and not is_same:  # It was scaled up and down again while nobody looked.
            unjoined = bool(obs.spec.hooks.after_scale_up) and (entry.unjoined or entry.state is not SURPLUS)
            return entry if under_way and entry.state is LEFT else self._begin(entry.pod, SURPLUS, unjoined=unjoined)
        if entry.state is LEFT and entry.uid and is_same:  # It has started after all, or is wanted again.
            return entry if under_way else None if there else Scaling(entry.pod, JOINING, obs.now, announced=True)
        if entry.state is LEFT or (entry.state is PREPARED and not is_same):
            return self._left(entry)
        if entry.pod in target.members:
            undone = entry.run or entry.unjoined or entry.state is LOST
            return entry if under_way else self._begin(entry.pod, JOINING) if undone else None
        if entry.state is LOST:
            return self._unless_confirmed(entry)
        return entry if there else self._gone(entry)

    def _unless_confirmed(self, lost: Scaling) -> Scaling | None:
        obs = self._obs
        confirmed = obs.snapshot.rollout.metadata.annotations.retry == confirmation(obs.before.scaling)
        return self._left(lost) if confirmed or not obs.spec.protect.scale_down else lost

    def _begin(self, pod: str, state: Membership, *, unjoined: bool = False) -> Scaling:
        return Scaling(pod, state, self._obs.now, unjoined=unjoined)

    def _gone(self, entry: Scaling) -> Scaling | None:
        """Until beforeScaleDown has finished, its claim may hold the only copy of something."""
        return replace(entry, state=LOST) if hooks.owed(self._obs, entry) else self._left(entry)

    def _left(self, entry: Scaling) -> Scaling | None:
        obs, members = self._obs, self._members.get(entry.statefulset, set())
        if entry.ordinal in members and obs.sets[entry.statefulset].statefulset.keeps_claims:
            self._left_at[entry.statefulset][entry.pod] = obs.now
        members.discard(entry.ordinal)
        if entry.state is not LEFT:
            entry = replace(entry, state=LEFT, run="", run_since=None, hooks_done=(), peer="")
        return entry if hooks.owed(obs, entry) or is_stopping(obs, entry) else None

    def _discover(self, target: TargetSet) -> None:
        members, wanted, entries = self._members[target.name], set(target.statefulset.ordinals), self.entries
        if not target.known.members:  # At first sight, every ordinal may have joined.
            members |= wanted | {member.ordinal for member in target.leaving.values()}
        if not self._obs.spec.protect.scale_down:
            members &= wanted
        for ordinal in (wanted ^ members) | {member.ordinal for member in target.leaving.values()}:
            if (name := f"{target.name}-{ordinal}") not in entries:
                surplus, there = ordinal not in wanted, name in target.leaving
                new = self._begin(name, SURPLUS if surplus else JOINING, unjoined=there and ordinal not in members)
                entry = self._gone(new) if surplus and not there else new
                entries |= {name: entry} if entry else {}
        left = {name for name, entry in entries.items() if entry.state is LEFT}
        pods = (*target.members.values(), *target.leaving.values())
        members |= {m.ordinal for m in pods if m.pod and not m.never_started and m.name not in left}

    def _settle(self, entry: Scaling) -> Scaling | None:
        """With its pod's latest facts, or None if nothing is left to do."""
        obs, member = self._obs, self._obs.member(entry.pod)
        deleted_at = obs.snapshot.rollout.metadata.deletion_timestamp
        if deleted_at:
            debt = entry.state in (JOINING, LEFT) or (entry.run and member.pod and not member.surplus)
            if entry.stopped or not (debt and hooks.owed(obs, entry)) or obs.now >= deleted_at + obs.deadline:
                return None
        pod = member.pod if entry.state not in (LEFT, PREPARED) else None
        if not entry.uid and is_stopping(obs, entry):
            pod = obs.snapshot.pods[entry.statefulset][entry.pod]
        if pod:
            entry = replace(entry, uid=pod.metadata.uid, ip=pod.status.pod_ip, revision=pod.revision)
        if entry.state is not JOINING or entry.stopped or entry.statefulset not in self._left_at:
            return entry
        if left_at := self._left_at[entry.statefulset].get(entry.pod):
            claims = tuple(f"{claim}-{entry.pod}" for claim in obs.sets[entry.statefulset].statefulset.claims)
            self.checks.append(check := ClaimCheck(("claims", entry.pod, left_at), claims, left_at))
            if not ((result := obs.result(check)) and result.passed):
                return entry
            del self._left_at[entry.statefulset][entry.pod]
            return replace(entry, reuses_claim=result.reused)
        return entry if hooks.owed(obs, entry) or not member.available else None


def is_stopping(obs: "Observation", entry: Scaling) -> bool:
    pod = obs.snapshot.pods.get(entry.statefulset, {}).get(entry.pod)
    return pod is not None and entry.uid in ("", pod.metadata.uid) and obs.member(entry.pod).pod is None


def _by_turn(entry: Scaling) -> tuple[bool, str, int]:
    """What has begun goes on. The lowest ordinal joins first, and the highest leaves first."""
    return (not entry.run, entry.statefulset, entry.ordinal if entry.state is JOINING else -entry.ordinal)
