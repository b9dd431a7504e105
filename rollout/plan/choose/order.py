"""The order in which pods go, and in which they are asked to take over from a leader."""

from collections import defaultdict
from typing import NamedTuple

from rollout.model.checks import ZoneCheck
from rollout.model.progress import Cause
from rollout.plan.choose.situation import Facts, Situation
from rollout.plan.observe.members import Member, TargetSet
from rollout.plan.replacement import handover
from rollout.plan.replacement.phases import RELEASE_CAUSES, Leaving, Successor, never_done
from rollout.plan.scaling import turns

_NODES_ASKED = 10


class Queue(NamedTuple):
    """From the first list to the last. In `urgent` and `rest`, no pod overtakes a held one of its shard."""

    exempt: list[str]
    """Down, or replaced by a person."""
    urgent: list[str]
    """Unready, or failing on a rejected revision."""
    evictions: list[str]
    rest: list[str]
    leaving: list[str]
    """The surplus pod whose turn it is."""

    @property
    def names(self) -> list[str]:
        return [name for names in self for name in names]


def line_up(situation: Situation) -> Queue:
    obs = situation.obs
    evictions = [pod for pod in map(situation.facts, obs.evictions) if pod.cause is Cause.EVICTION]
    evictions.sort(key=lambda pod: (obs.evictions[pod.name].is_slow, pod.led))
    evictions.sort(key=lambda p: (not _under_way(situation, p.name), p.serving, _ordinal(situation, p)))
    asked = {*obs.overrides, *(pod.name for pod in evictions)}
    down, urgent, rest = [], [], []
    for position, target in enumerate(_sets_in_order(situation)):
        # Successors that are not done have places in the budget, which the pods of every other set wait for.
        undone = {name for name, record in situation.records.items() if never_done(record) and name in target.members}
        place = (not any(situation.facts(name).cause is Cause.FIX for name in undone), not undone, position)
        for member in (each for each in reversed(target.outdated) if each.name not in asked):
            pod = None if member.available and not member.rejected else situation.facts(member.name)
            if pod is None or (pod.serving and not (member.rejected and (pod.ailing or pod.name in undone))):
                rest.append(member)
            elif member.down:
                down.append((member.statefulset, member.ordinal, member.name))
            else:
                urgent.append((_urgency(situation, pod, place, undone), pod.name))
    urgent.sort(key=lambda pair: pair[0])
    exempt = [*obs.overrides, *(name for _, _, name in sorted(down))]
    drained, leaving = [pod.name for pod in evictions], turns.next_to_leave(obs)
    return Queue(exempt, [name for _, name in urgent], drained, _by_turn(situation, rest), leaving)


def _urgency(situation: Situation, pod: Facts, place: tuple[int, ...], undone: set[str]) -> tuple[int, ...]:
    """The lowest goes first. `place` is that of its set, and `undone` are the set's unfinished successors."""
    spec = situation.obs.spec
    keeps_its_turn = not spec.shards and (undone or pod.set in spec.order.sets)
    return (
        pod.serving,  # A ready pod waits for the unready ones of every set.
        pod.can_wait and not keeps_its_turn,  # A leader waits for the followers of other sets, unless they wait for it.
        *place,
        _ordinal(situation, pod),
        not _under_way(situation, pod.name),
        pod.cause is not Cause.FIX,
        pod.can_wait or not pod.away,  # One that is away has a place in the budget, which the others wait for.
        pod.led,
        pod.leads,
        pod.name not in undone,
    )


def lanes(situation: Situation, names: list[str]) -> dict[str, list[str]]:
    """The queue of each shard. Those that have begun come first, since what their gates said still counts."""
    shards, found = situation.obs.shards, defaultdict(list)
    for name in names:
        found[shards.of(name)].append(name)

    def turn(shard: str) -> tuple[bool, int, bool]:
        begun = (m.name in situation.records or m.rejected or not m.outdated for m in shards.members[shard])
        head = situation.obs.member(found[shard][0])
        return not _under_way(situation, head.name), situation.rank(head.statefulset), not any(begun)

    return {shard: found[shard] for shard in sorted(found, key=turn)}


def _under_way(situation: Situation, name: str) -> bool:
    """A chosen pod keeps its turn, unless it has come to lead, or the request for it is withdrawn."""
    record = situation.records.get(name)
    if not isinstance(record, Leaving) or (name in situation.led and record.handover is None):
        return False
    return record.cause in RELEASE_CAUSES or situation.facts(name).cause is record.cause


def _ordinal(situation: Situation, pod: Facts) -> int:
    """OrderedReady brings back no pod while a lower one is unavailable, so unready pods go from the lowest."""
    return pod.member.ordinal if situation.obs.sets[pod.set].statefulset.ordered and not pod.serving else 0


def _sets_in_order(situation: Situation) -> list[TargetSet]:
    leading = {situation.obs.member(name).statefulset for name in situation.led}
    busy = {record.statefulset for record in situation.records.values()}

    def key(target: TargetSet) -> tuple[int, bool, bool, str]:
        begun = target.name in busy or len(target.outdated) < len(target.members)
        return (situation.rank(target.name), not begun, target.name in leading, target.name)

    return sorted(situation.obs.targets, key=key)


def _by_turn(situation: Situation, members: list[Member]) -> list[str]:
    """They come by set and by descending ordinal, which the sorts keep."""
    obs, leaders, rank = situation.obs, situation.led, situation.rank
    if obs.spec.order.topology_key:
        last = {situation.zone_of(obs.member(name)) for name in leaders if not obs.spec.shards}
        place = {name: index for index, name in enumerate(dict.fromkeys(m.statefulset for m in members))}
        hit = set(map(situation.zone_of, obs.unavailable)) - {""}  # No other zone could go.
        members.sort(key=lambda m: (place[m.statefulset], (z := situation.zone_of(m)) not in hit, z in last, not z, z))
    if leaders or obs.rejected:
        members.sort(key=lambda m: (not m.rejected or m.name in leaders, rank(m.statefulset), m.name in leaders))
    if any(isinstance(record, Leaving) for record in situation.records.values()):
        members.sort(key=lambda member: not _under_way(situation, member.name))
    return [member.name for member in members]


def candidate(situation: Situation, pod: Facts) -> tuple[Member | None, list[ZoneCheck]]:
    """Who is to lead instead, if this pod has to hand over and any can, and the reads that tell a cordoned node."""
    obs, health, latest = situation.obs, pod.health, situation.leadership.handovers.get(pod.member.uid)
    tried = pod.cause is Cause.OVERRIDE and (latest is not None or obs.overrides[pod.name])  # It waits for one attempt.
    # After each hook the lookup starts over, and the last leader still counts. These two may go with no hand-over.
    excused = pod.long_silent or pod.cause is Cause.OVERRIDE
    leads = pod.leads or (pod.led and health.lookup_pending and not excused)
    if not (leads and handover.configured(obs)) or pod.member.down or tried:
        return None, []
    leaving = {name for name, record in situation.records.items() if not isinstance(record, Successor)}
    unfit = health.leaders | health.unanswered | leaving | obs.overrides.keys() | situation.admitted.keys()
    unfit |= {entry.pod for entry in obs.roster.open if entry.run or pod.member.surplus or not entry.is_leaving}
    able = [member for member in situation.peers(pod) if member.available and member.name not in unfit]
    if obs.spec.shards:
        doubts = ((member, obs.shards.doubt(member)) for member in able if member.name not in obs.shards.unsure)
        placed = pod.shard and pod.name not in obs.shards.strays
        able = [member for member, doubt in doubts if placed and (doubt is None or doubt.why == "shard-pending")]
    failed = situation.failure is not None
    able.sort(key=lambda m: (m.name in situation.records, m.updated == failed, m.rejected, m.statefulset != pod.set))
    nodes = [node for node in dict.fromkeys(member.node for member in able) if node][:_NODES_ASKED] if able[1:] else []
    checks = [ZoneCheck(("cordon", node, obs.epochs[pod.shard]), node, "") for node in nodes]
    cordoned = {check.node for check in checks if (result := obs.result(check)) and result.cordoned}
    able.sort(key=lambda m: (health.fails_on(m.name), m.surplus or m.name in obs.evictions or m.node in cordoned))
    return able[(latest.attempt if latest else 0) % len(able)] if able else None, checks
