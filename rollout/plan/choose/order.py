"""The order in which pods go."""

from dataclasses import dataclass

from rollout.model.progress import Cause
from rollout.plan.choose.situation import Situation
from rollout.plan.observe.members import Member, TargetSet
from rollout.plan.replacement import handover
from rollout.plan.replacement.phases import never_done


@dataclass(frozen=True, slots=True)
class Queue:
    """From the first list to the last. In `urgent` and `rest`, no pod overtakes one that is held."""

    exempt: list[Member]
    """Down, or replaced by a person."""
    urgent: list[Member]
    """Unready, or failing on a rejected revision."""
    evictions: list[Member]
    rest: list[Member]

    @property
    def names(self) -> list[str]:
        return [member.name for members in (self.exempt, self.urgent, self.evictions, self.rest) for member in members]


def line_up(situation: Situation) -> Queue:
    obs = situation.obs
    exempt = [obs.member(name) for name in obs.overrides]
    evictions = [member for member in map(obs.member, obs.evictions) if situation.cause_of(member) is Cause.EVICTION]
    asked = {member.name for member in (*exempt, *evictions)}
    evictions.sort(key=lambda member: _eviction_turn(situation, member))
    urgent: list[tuple[tuple[object, ...], Member]] = []
    rest: list[Member] = []
    for position, target in enumerate(_sets_in_order(situation)):
        unfinished = any(never_done(r) and r.statefulset == target.name for r in situation.records.values())
        for member in reversed(target.outdated):
            if member.name in asked:
                continue
            if situation.counts_as_ready(member) and member.name not in situation.suspects:
                rest.append(member)
            elif situation.cause_of(member) is Cause.REPAIR:
                exempt.append(member)
            else:
                # A ready pod waits for the unready ones of every set, so it must not stand before them.
                ready = situation.counts_as_ready(member)
                urgent.append(((ready, not unfinished, position, *_urgency(situation, target, member)), member))
    exempt.sort(key=lambda member: (member.name not in obs.overrides, member.statefulset, member.ordinal))
    urgent.sort(key=lambda pair: pair[0])
    return Queue(exempt, [member for _, member in urgent], evictions, _by_turn(situation, rest))


def _under_way(situation: Situation, member: Member) -> bool:
    """A chosen pod keeps its turn, unless it has come to lead."""
    if not situation.is_chosen(member):
        return False
    return member.name not in situation.health.leaders or handover.of(situation.records[member.name]) is not None


def _eviction_turn(situation: Situation, member: Member) -> tuple[object, ...]:
    """Under OrderedReady an unready pod may go only after the lower ones, also once both are chosen."""
    ready, ordered = situation.counts_as_ready(member), situation.obs.sets[member.statefulset].statefulset.ordered
    ordinal = member.ordinal if ordered and not ready else 0
    return (not _under_way(situation, member), ready, ordinal, member.name in situation.health.leaders)


def _sets_in_order(situation: Situation) -> list[TargetSet]:
    obs = situation.obs
    leading = {name.rpartition("-")[0] for name in situation.health.leaders}
    busy = {record.statefulset for record in situation.records.values()}

    def key(target: TargetSet) -> tuple[int, bool, bool, str]:
        begun = target.name in busy or len(target.outdated) < len(target.members)
        return (_rank(situation, target.name), not begun, target.name in leading, target.name)

    return sorted(obs.targets, key=key)


def _rank(situation: Situation, name: str) -> int:
    named = situation.obs.spec.order.sets
    return named.index(name) if name in named else len(named)


def _urgency(situation: Situation, target: TargetSet, member: Member) -> tuple[object, ...]:
    if target.statefulset.ordered and not situation.counts_as_ready(member):
        return (member.ordinal,)  # OrderedReady brings back no pod while a lower one is unavailable.
    has_its_place = never_done(situation.records.get(member.name))
    return (not _under_way(situation, member), not has_its_place, member.name in situation.health.leaders)


def _by_turn(situation: Situation, members: list[Member]) -> list[Member]:
    """They come by set and by descending ordinal, which the sorts keep."""
    obs, leaders = situation.obs, situation.health.leaders
    if obs.spec.order.topology_key:
        last = {situation.zone_of(obs.member(name)) for name in leaders}
        place = {name: index for index, name in enumerate(dict.fromkeys(m.statefulset for m in members))}
        members.sort(key=lambda m: (place[m.statefulset], (zone := situation.zone_of(m)) in last, not zone, zone))
    if leaders or obs.rejected:
        ranks = {target.name: _rank(situation, target.name) for target in obs.targets}
        members.sort(
            key=lambda m: (m.name not in obs.rejected or m.name in leaders, ranks[m.statefulset], m.name in leaders)
        )
    if any(map(situation.is_chosen, map(obs.member, situation.records))):
        members.sort(key=lambda member: not _under_way(situation, member))
    return members
