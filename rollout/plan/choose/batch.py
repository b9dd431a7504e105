"""The places in the budgets that are taken, with those of the pods that this plan has let through so far."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from rollout.model.workloads import DisruptionBudget, Pod
from rollout.plan.choose.situation import Facts, Situation
from rollout.plan.holds import Hold, Limit, Why
from rollout.plan.observe.shards import EVERY
from rollout.plan.replacement import handover
from rollout.plan.replacement.phases import Draining, Leaving, Removing, Undraining
from rollout.status.pods import readiness_since


class Places:
    """Indexed, so that judging one more pod does not depend on their number."""

    def __init__(self, pods: Iterable[Facts]) -> None:
        self.by_set: dict[str, dict[str, Facts]] = defaultdict(dict)
        self.by_zone: dict[str, dict[str, Facts]] = defaultdict(dict)
        self.by_shard: dict[str, dict[str, Facts]] = defaultdict(dict)
        for pod in pods:
            self.add(pod)

    def add(self, pod: Facts) -> None:
        self.by_set[pod.set][pod.name] = self.by_zone[pod.zone][pod.name] = pod
        for shard in pod.shards:
            self.by_shard[shard][pod.name] = pod

    def around(self, shard: str) -> Iterable[Facts]:
        return (self.by_shard[shard] | self.by_shard[EVERY]).values() if shard else self

    def __iter__(self) -> Iterator[Facts]:
        return (pod for pods in self.by_set.values() for pod in pods.values())


class Batch:
    def __init__(self, situation: Situation) -> None:
        obs = situation.obs
        names = (
            *(member.name for member in obs.unavailable),
            *situation.records,
            *situation.admitted,
            *obs.shards.unsure,
            *obs.roster.emptied,
        )
        surplus = {pod.metadata.name for pod in obs.surplus} - {member.name for member in obs.leaving}
        pods = [situation.facts(name) for name in dict.fromkeys(names) if name not in surplus]
        # A fix must be able to land, so a pod that leaves takes no place from one that stays.
        staying, self._leaving = ([pod for pod in pods if pod.member.surplus is each] for each in (False, True))
        self._away = Places(pod for pod in staying if pod.away)
        self._unavailable = Places(pod for pod in staying if _is_out(pod))
        self.stopped = Places(pod for pod in staying if pod.stopped)
        self.replaced = {pod.name for pod in self._away if pod.record and pod.record.uid}
        self.replaced |= {pod.name for pod in self._leaving if pod.away and pod.removed}
        self.leading = [pod for pod in pods if isinstance(pod.record, Leaving) and (pod.led or pod.record.handover)]
        self.handing_over = [pod for pod in pods if handover.in_progress(pod.record)]
        own = (p.member.pod for p in pods if isinstance(p.record, Draining | Removing | Undraining) and p.serving)
        self._reserved = [pod for pod in (*own, *obs.snapshot.reserved) if pod and _counts_as_healthy(pod, obs.now)]
        self._obs = obs
        self.pods: dict[str, Facts] = {}
        self._moving = 0
        self._chosen = {pod.name for pod in pods if isinstance(pod.record, Leaving) and pod.moves}

    def add(self, pod: Facts, *, hands_over: bool) -> None:
        self.pods[pod.name] = pod
        self.handing_over += [pod] if hands_over else []
        self.replaced.add(pod.name)
        self._moving += pod.moves
        self._chosen.discard(pod.name)
        self.leading += [pod] if pod.led else []
        for places in (self._away, self._unavailable, self.stopped):
            places.add(pod)

    def moving_before(self, pod: Facts) -> int:
        """A pod that was chosen earlier keeps its place in a step while it waits for a hook or a hand-over."""
        return self._moving + (0 if pod.name in self._chosen else len(self._chosen))

    def out_beside(self, pod: Facts) -> Places:
        """An unready pod costs no more availability, so only the pods that are away count against it."""
        out = self._unavailable if pod.serving else self._away
        leaving = (each for each in self._leaving if each.away or (pod.serving and _is_out(each)))
        return Places((*out, *leaving)) if pod.member.surplus else out

    def room_in(self, statefulset: str) -> int:
        return self._obs.max_unavailable(statefulset) - len(self._unavailable.by_set[statefulset])

    def ahead_in(self, budget: DisruptionBudget, pod: Facts) -> tuple[str, ...]:
        """The pods that come first to its room. One that is out of service has reserved its own."""
        ahead = [each.member.pod for each in self.pods.values() if each.member.ready and not each.member.stands_by]
        if not isinstance(pod.record, Draining | Removing):
            ahead += self._reserved
        return tuple({each.metadata.name: None for each in ahead if each and budget.selects(each)})


def _is_out(pod: Facts) -> bool:
    return pod.away or pod.doubt is not None or not pod.member.available


def _counts_as_healthy(pod: Pod, now: datetime) -> bool:
    """A budget's status trails its pods. Once it has caught up, an unready pod must not be charged again."""
    return (pod.ready and not pod.stands_by) or now < (readiness_since(pod) or now) + timedelta(seconds=5)


def behind(pod: Facts, pods: Iterable[Facts], limit: Limit, rule: str, *numbers: int) -> Hold | None:
    others = {other.name: other for other in pods if other is not pod}
    untold = (other for other in others.values() if not other.record or other.member.outdated)
    if doubt := next((other.doubt for other in untold if other.doubt), None):
        return replace(doubt, rule=rule)
    why: Why = "behind" if all(other.member.ready for other in others.values()) else "behind-unready"
    return Hold(why, pod.name, tuple(others), numbers=numbers, because=limit, rule=rule) if others else None
