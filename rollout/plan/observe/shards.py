"""Which shard each pod is in, from the keys that pods report and those that status remembers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from rollout.model.checks import Result, ShardCheck
from rollout.model.digest import digest
from rollout.model.ordinals import format_ordinals, ordinal_of, parse_ordinals, set_name_of
from rollout.model.progress import Sharding
from rollout.plan.holds import Hold
from rollout.plan.observe.members import Member
from rollout.plan.replacement.phases import Leaving, Records, Starting

if TYPE_CHECKING:
    from rollout.plan.observe.observation import Observation

EVERY = ""
"""The shard of a pod that has none: it counts against every one. Without `spec.shards`, all pods are in it."""
# A key that is another at each asking then shows as that, and not as a storm of checks.
_SETTLES = timedelta(seconds=10)


class ShardMap:
    def __init__(self, obs: "Observation") -> None:
        self._obs, self._spec, self._keys = obs, obs.spec.shards, dict[str, str]()
        self._unconfirmed: set[str] = set()
        self._newest: datetime | None = None
        self.strays: dict[str, str] = {}
        """By pod, another shard that it may be in, until it reports its own."""
        self.changed: Hold | None = None
        """A pod has just reported another key than it had."""
        if self._spec:
            self._source = digest(self._spec.exec, self._spec.http, self._spec.key)
            self._recall(obs.before.sharding)
            self._take_in_answers()

    def _recall(self, stored: Sharding | None) -> None:
        obs = self._obs
        if stored is None or stored.source != self._source:
            return
        there = {member.name for member in obs.members} | {pod.metadata.name for pod in obs.surplus}
        there |= {name for entry in obs.absent for name in _names(entry.name, entry.ordinals)}
        there |= {name for entry in obs.absent for name in obs.snapshot.pods.get(entry.name, ())}  # Surplus ones too.
        stopped = (target.name for target in obs.targets if not target.members)
        there |= {n for name in stopped for each in stored.ordinals.get(name, {}).values() for n in _names(name, each)}
        there = {name for name in there if not obs.roster.is_joining(name)}  # It has no shard until it has joined.
        for statefulset, shards in stored.ordinals.items():
            self._keys |= {n: key for key, each in shards.items() for n in _names(statefulset, each) if n in there}
        new = {name for statefulset, each in stored.unconfirmed.items() for name in _names(statefulset, each)}
        new |= {member.name for member in obs.unavailable if member.pod is None}
        # A controller that was down has not seen them missing.
        new |= {n for n, r in obs.records.items() if isinstance(r, Leaving | Starting) and obs.member(n).uid != r.uid}
        self._newest = newest = stored.newest_pod_at
        new |= {name for name, created_at in self._created_at.items() if newest and created_at > newest}
        self._unconfirmed, self.strays = new & self._keys.keys(), dict(stored.strays)
        if stored.changed_at and obs.now < (until := stored.changed_at + _SETTLES):
            self.changed = Hold("shard-changed", stored.changed_pod, until=until, rule="shard-changed")

    @cached_property
    def _created_at(self) -> Mapping[str, datetime]:
        return {m.name: at for m in self._obs.members if m.pod and (at := m.pod.metadata.creation_timestamp)}

    def _take_in_answers(self) -> None:
        obs, keys = self._obs, self._keys
        answers = {m.name: result.shard for m in obs.members if (result := self._answer(m)) and result.passed}
        known = set(keys)
        for name, key in answers.items():
            if name in known and name not in keys:
                continue  # Its shard is asked anew once it has settled.
            old = keys.get(name, key)
            if key != old and self._goes(old) and (key in keys.values() or name in obs.roster.emptied):
                pass  # Its pods may follow their data into another.
            elif key != old and name not in self._unconfirmed:
                # The shard may only have a new name, so a member that is away must not count against the old one.
                self._keys = keys = {pod: each for pod, each in keys.items() if each != old}
                self.strays = {pod: EVERY if each == old else each for pod, each in self.strays.items()}
                self.changed = Hold("shard-changed", name, until=obs.now + _SETTLES, rule="shard-changed")
                continue  # Its new key may be gone again by the time that the others are asked.
            elif key != old and name not in obs.overrides and self._is_missed(name):
                self.strays[name] = key
                continue
            elif key != old:  # The move is accepted. It may be the shard's new name, so silent members count for both.
                self.strays |= {pod: key for pod, each in keys.items() if each == old and pod not in answers}
            keys[name] = key
            self._unconfirmed.discard(name)
            self.strays.pop(name, None)
        self._unconfirmed &= keys.keys()
        self.strays = {name: key for name, key in self.strays.items() if name in keys}

    def _goes(self, shard: str) -> bool:
        """Whether a scale-down takes all of it."""
        return all(m.surplus for m in self._obs.members if self.of(m.name) in (shard, EVERY))

    def _is_missed(self, name: str) -> bool:
        """Whether the shard that it was in may have other members."""
        pods = (*self._keys, *(member.name for member in self._obs.members))  # Some sets may be gone for a moment.
        return any(other != name and self.together(other, name) for other in pods)

    def check(self, member: Member, interval: float = 1.0) -> ShardCheck | None:
        """The known shard is in the check's key, so that the answer which told it is not reused to confirm it."""
        spec, pod = self._spec, member.pod
        if spec is None or pod is None or self._obs.roster.is_joining(member.name):
            return None
        if (spec.exec or spec.http) and not member.runs:
            return None
        # While keys settle it is one check, asked at leisure, which does not count for the removal after that.
        key = ("shard", self._source, pod.metadata.uid, None if self.changed else self.of(member.name))
        return ShardCheck(key, spec, pod, len(self._obs.members), interval)

    def _answer(self, member: Member) -> Result | None:
        return self._obs.result(check) if (check := self.check(member)) else None

    def of(self, name: str) -> str:
        return self._keys.get(name, EVERY)

    def counted_against(self, name: str) -> tuple[str, ...]:
        """A stray may be of either shard, and so may the pod after it."""
        return (self.of(name), self.strays[name]) if name in self.strays else (self.of(name),)

    def candidates(self, name: str) -> list[str]:
        """Those of them that have members to ask."""
        return [shard for shard in self.counted_against(name) if shard == self.of(name) or shard in self.members]

    def dissolves(self, shard: str) -> bool:
        return bool(shard) and all(member.surplus for member in self.members.get(shard, ()))

    def together(self, one: str, other: str) -> bool:
        """Whether two pods may hold the same data."""
        return not (shard := self.of(one)) or self.of(other) in (shard, EVERY)

    @cached_property
    def members(self) -> Mapping[str, list[Member]]:
        if self._spec is None:
            return {EVERY: self._obs.members}
        found = defaultdict(list)
        for member in self._obs.members:
            found[self.of(member.name)].append(member)
        return dict(found)

    def around(self, shard: str) -> list[Member]:
        """All that may be in it."""
        return [*self.members.get(shard, ()), *self.members.get(EVERY, ())] if shard else self._obs.members

    def among(self, records: Records, shard: str) -> Records:
        inside = (name for name in records if self.of(name) in (shard, EVERY) or self.strays.get(name) == shard)
        return {name: records[name] for name in inside} if shard else records

    @cached_property
    def unsure(self) -> Mapping[str, Member]:
        """The pods that have no key, or are new and have yet to report the one that they had."""
        members = self._obs.members if self._spec else ()
        return {m.name: m for m in members if m.name not in self._keys or m.name in self._unconfirmed}

    def doubt(self, member: Member) -> Hold | None:
        """Why the pod is not known to be in its shard right now. One that cannot be asked stays where it was."""
        answer, name = self._answer(member), member.name
        if answer is None:
            return Hold("shard-pending", name, rule="shards") if self.check(member) else None
        if answer.passed:
            others = tuple(m.name for m in self.members.get(self.of(name), ()) if m.name != name)
            return Hold("other-shard", name, others, rule="shards") if answer.shard != self.of(name) else None
        known = answer.inconclusive and name not in self.unsure
        return None if known else Hold("shard-unknown", name, detail=answer.message, rule="shards")

    @property
    def status(self) -> Sharding | None:
        if self._spec is None:
            return None
        pods: dict[str, list[str]] = defaultdict(list)
        for name, key in self._keys.items():
            pods[key].append(name)
        ordinals: dict[str, dict[str, str]] = defaultdict(dict)
        for key, names in pods.items():
            for statefulset, each in _by_set(names).items():
                ordinals[statefulset][key] = each
        pod, until = (self.changed.pod, self.changed.until) if self.changed else ("", None)
        unconfirmed = _by_set(self._unconfirmed)
        confirmed = (at for name, at in self._created_at.items() if name not in self.unsure)
        newest, changed_at = max(filter(None, (self._newest, *confirmed)), default=None), until and until - _SETTLES
        return Sharding(self._source, dict(ordinals), unconfirmed, newest, self.strays, pod, changed_at)


def _names(statefulset: str, ordinals: str) -> list[str]:
    return [f"{statefulset}-{ordinal}" for ordinal in parse_ordinals(ordinals)]


def _by_set(names: Iterable[str]) -> dict[str, str]:
    found = defaultdict(list)
    for name in names:
        found[set_name_of(name)].append(ordinal_of(name))
    return {statefulset: format_ordinals(ordinals) for statefulset, ordinals in found.items()}
