"""A make-believe application, which answers the planner's checks at once."""

from collections.abc import Hashable, Mapping, Sequence, Set

from rollout.model.checks import Check, GateCheck, LeaderCheck, Result, ShardCheck, StandbyCheck, ZoneCheck
from rollout.operate.plan.cluster import Cluster, is_made_up
from rollout.plan.observe import health
from rollout.plan.observe.observation import Observation

_PASSED = Result(True)


class Application:
    def __init__(
        self,
        cluster: Cluster,
        obs: Observation,
        zones: Mapping[str, str],
        failing_gates: Mapping[str, Result],
        key_failures: Mapping[str, Result],
        followers: Set[str],
    ) -> None:
        self._cluster, self._spec, self._zones = cluster, obs.spec, zones
        self._failing_gates, self._key_failures, self._followers = failing_gates, key_failures, followers
        self._keys = {member.name: obs.shards.of(member.name) for member in obs.members}
        last = obs.spec.order.last
        seen = obs.leaders_in(obs.leadership) if obs.spec.shards or obs.spec.standby else ()
        self.leaders = set(health.by_label(last, obs.members).leaders if last and last.selector else seen)
        self.assumed_leaders: list[str] = []
        self.results: dict[Hashable, Result] = {}

    def answer(self, check: Check, queue: Sequence[str]) -> None:
        self.results[check.key] = self._result(check, queue)

    def foresee(self, check: Check) -> Result | None:
        """Questions are answered as they come up. Waiting for each would take several plans for a pod."""
        if isinstance(check, ZoneCheck | GateCheck | LeaderCheck | ShardCheck):
            self.results[check.key] = self._result(check, ())
        return self.results.get(check.key)

    def _result(self, check: Check, queue: Sequence[str]) -> Result:
        match check:
            case ZoneCheck():
                return Result(True, zone=self._zones.get(check.node, ""))
            case GateCheck():
                return self._failing_gates.get(check.gate.name, _PASSED)
            case LeaderCheck():
                return Result(True, leaders=self._leaders_among([pod.metadata.name for pod in check.pods], queue))
            case StandbyCheck():
                return Result(check.pod.metadata.name in self._cluster.standbys)
            case ShardCheck():
                name, is_new = check.pod.metadata.name, is_made_up(check.pod)
                failure = None if is_new else self._key_failures.get(name)
                # A pod that could not tell its shard has counted against all, and is done by now.
                return failure or Result(True, shard=self._keys.get(name) or name)
        return _PASSED

    def _leaders_among(self, names: list[str], queue: Sequence[str]) -> frozenset[str]:
        if not self._spec.shards and self.leaders:
            return frozenset(self.leaders)
        away = {self._keys.get(pod.metadata.name) for pod in self._cluster.away if pod.metadata.name in self.leaders}
        possible = [name for name in names if name not in self._followers]
        if possible and self.leaders.isdisjoint(names) and self._keys.get(names[0]) not in away:
            possible = [name for name in possible if name not in self._cluster.standbys] or possible
            self.assumed_leaders.append(next((n for n in reversed(queue) if n in possible), possible[0]))
            self.leaders.add(self.assumed_leaders[-1])
        return frozenset(self.leaders.intersection(names))

    def hand_over(self, leader: str, heir: str) -> None:
        self.leaders = self.leaders - {leader} | {heir}
        self.results = {key: result for key, result in self.results.items() if leader not in result.leaders}

    def open_gates(self) -> bool:
        were_closed, self._failing_gates, self.results = bool(self._failing_gates), {}, {}
        return were_closed

    def elect(self) -> bool:
        """Any pod may be assumed to lead from now on. False if that was so already."""
        were_known, self._followers, self.results = bool(self._followers), frozenset(), {}
        return were_known
