"""The pods that one plan has let through so far, and the places in the budget that are taken."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from rollout.model.progress import Cause
from rollout.plan.choose.situation import Situation
from rollout.plan.observe.members import Member
from rollout.plan.replacement import handover
from rollout.plan.replacement.phases import Leaving, Record, Rejected, Successor, Verifying, never_done


class Places:
    """Members that are in the way, indexed so that judging one more pod does not depend on their number."""

    def __init__(self) -> None:
        self.by_set: dict[str, dict[str, Member]] = defaultdict(dict)
        self.by_zone: dict[str, dict[str, Member]] = defaultdict(dict)

    def add(self, member: Member, zone: str) -> None:
        self.by_set[member.statefulset][member.name] = member
        self.by_zone[zone][member.name] = member

    def __iter__(self) -> Iterator[Member]:
        return (member for members in self.by_set.values() for member in members.values())


_Counts = Callable[[Situation, Record, Member], bool]


class Batch:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._places: dict[_Counts, Places] = {}
        self.members: dict[str, Member] = {}
        self.moving = 0
        """How many of them leave an outdated revision."""
        self.evicted: Counter[str] = Counter()
        """How many ready ones each disruption budget loses."""
        obs, leaders = situation.obs, situation.health.leaders
        # Between two attempts at a hand-over the leader serves as before, so it must not hold a drain for ever.
        self._records = records = {
            name: r
            for name, r in situation.records.items()
            if (isinstance(r, Leaving) and r.drained) or not handover.is_due_again(obs, r)
        }
        chosen = (obs.member(name) for name, r in records.items() if not isinstance(r, Successor))
        self.leading = [m for m in chosen if m.name in leaders or getattr(records[m.name], "handover", None)]

    def add(self, member: Member, cause: Cause) -> None:
        situation = self._situation
        self.members[member.name] = member
        self.moving += member.outdated and cause is not Cause.EVICTION
        if member.name in situation.health.leaders:
            self.leading.append(member)
        if member.ready and member.pod:
            self.evicted.update(b.metadata.name for b in situation.obs.snapshot.budgets if b.selects(member.pod))
        for places in self._places.values():
            places.add(member, situation.zone_of(member))

    def in_the_way_of(self, member: Member, cause: Cause) -> Places:
        """An unready pod costs no more availability, so only pods that are being replaced are in its way."""
        situation = self._situation
        ready, rejected = situation.counts_as_ready(member), member.name in situation.obs.rejected
        counts: _Counts
        if ready:
            counts = _for_a_suspect if rejected and never_done(situation.records.get(member.name)) else _for_a_ready_pod
        elif cause is Cause.FIX:
            is_lowest = situation.obs.sets[member.statefulset].unavailable[0] is member
            counts = _for_the_lowest_fix if is_lowest else _for_a_fix
        else:
            counts = _for_the_way_back if rejected else _for_an_unready_pod
        if counts not in self._places:
            self._places[counts] = self._gather(counts, with_unavailable=ready)
        return self._places[counts]

    def _gather(self, counts: _Counts, *, with_unavailable: bool) -> Places:
        situation, obs, places = self._situation, self._situation.obs, Places()
        recorded = ((record, obs.member(name)) for name, record in self._records.items())
        for member in (
            *(obs.unavailable if with_unavailable else ()),
            *(member for record, member in recorded if counts(situation, record, member)),
            *map(obs.member, situation.admitted),
            *self.members.values(),
        ):
            places.add(member, situation.zone_of(member))
        return places


def _for_a_ready_pod(situation: Situation, record: Record, other: Member) -> bool:
    return True


def _for_a_suspect(situation: Situation, record: Record, other: Member) -> bool:
    """It does not wait for successors that only the gates hold: those may pass only once every suspect is replaced."""
    gated = isinstance(record, Verifying | Rejected) or (isinstance(record, Successor) and other.outdated)
    return not (gated and other.available)


def _is_being_replaced(situation: Situation, record: Record, other: Member) -> bool:
    awaits_its_turn = isinstance(record, Successor) and other.outdated
    return not awaits_its_turn and not other.withheld


def _is_stopped(record: Record, other: Member) -> bool:
    """A running member that we let go keeps its place, also while OrderedReady holds its successor back."""
    return other.pod is None and bool(record.uid) and record.cause is not Cause.REPAIR


def _for_an_unready_pod(situation: Situation, record: Record, other: Member) -> bool:
    """A successor that a release has broken keeps its place, until it is fixed."""
    broken = other.outdated and not other.ready
    return _is_being_replaced(situation, record, other) or _is_stopped(record, other) or broken


def _for_the_way_back(situation: Situation, record: Record, other: Member) -> bool:
    """A running pod that nobody replaced may be unready only because of those on the rejected revision."""
    merely_unready = not record.uid and other.pod is not None and other.pod.status.phase == "Running"
    return (_is_being_replaced(situation, record, other) and not merely_unready) or _is_stopped(record, other)


def _for_a_fix(situation: Situation, record: Record, other: Member) -> bool:
    return _for_the_lowest_fix(situation, record, other) or _is_stopped(record, other)


def _for_the_lowest_fix(situation: Situation, record: Record, other: Member) -> bool:
    """The members that OrderedReady holds back behind this pod come back only if it goes."""
    return bool(record.uid) and _is_being_replaced(situation, record, other)
