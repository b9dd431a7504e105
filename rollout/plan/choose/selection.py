"""Choosing the pods that go now, and withdrawing the chosen ones that cannot."""

from dataclasses import dataclass, field
from itertools import takewhile

from rollout.model.progress import Cause
from rollout.plan.choose import rules
from rollout.plan.choose.batch import Batch
from rollout.plan.choose.order import line_up
from rollout.plan.choose.rules import Turn
from rollout.plan.choose.situation import Situation
from rollout.plan.holds import Hold
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation, override_of
from rollout.plan.replacement import clocks, handover, leave
from rollout.plan.replacement.phases import Draining, Leaving, Record, Removing, out_of_service
from rollout.plan.snapshot import Removal
from rollout.status.pods import is_down

# A pod that is out of service waits for these. For any other hold it is needed back, or may wait for long.
_WORTH_WAITING_FOR = (
    *("gate", "gate-flapped", "gate-failed", "looking-up", "lookup-failed", "no-leader", "no-leader-label", "hooks"),
    *("undraining", "release-hooks", "behind", "group-settles", "drain-settles", "zones-pending", "zone-unknown"),
    *("budget", "handing-over", "handover-failed"),
)


@dataclass(slots=True)
class Choice:
    records: dict[str, Record]
    queue: list[str] = field(default_factory=list)
    removals: list[Removal] = field(default_factory=list)
    holds: dict[str, Hold] = field(default_factory=dict)
    """Why each pod waits that was judged, in the order of the queue."""
    newly_chosen: list[tuple[Member, bool]] = field(default_factory=list)
    """Each with whether it went past the gates."""
    asks: bool = False
    """The leader lookup and the gates are needed."""


def choose(situation: Situation) -> Choice:
    queue, chooser = line_up(situation), _Chooser(situation)
    for member in queue.exempt:
        chooser.consider(member)
    hold = chooser.in_turn(queue.urgent)
    for member in queue.evictions:
        chooser.consider(member)
    chooser.in_turn(queue.rest if hold is None else list(takewhile(situation.is_chosen, queue.rest)))
    return chooser.finish(queue.names)


class _Chooser:
    def __init__(self, situation: Situation) -> None:
        self._situation, self._obs = situation, situation.obs
        self._batch = Batch(situation)
        self._choice = Choice(dict(situation.records))
        self._staying_chosen: set[str] = set()

    def in_turn(self, members: list[Member]) -> Hold | None:
        """Chosen pods are seen through before more are chosen, so that none is out of service for long."""
        chosen = list(takewhile(self._situation.is_chosen, members))
        overtaken = [member for member in members[len(chosen) :] if self._situation.is_chosen(member)]
        if overtaken and not chosen and not self._situation.health.lookup_pending:
            self._choice.asks = True
            return Hold("putting-back", rule="hooks")
        for position, member in enumerate(chosen or members):
            if hold := self.consider(member):
                self._keep_chosen((chosen or members)[position + 1 :], hold)
                return hold
        if not chosen or len(chosen) == len(members):
            return None
        following = members[len(chosen)]
        waits = Hold("not-its-turn", following.name)
        return self._choice.holds.setdefault(following.name, rules.first_hold(self._turn(following)) or waits)

    def _turn(self, member: Member) -> Turn:
        return Turn(self._situation, member, self._situation.cause_of(member) or Cause.RELEASE, self._batch)

    def _keep_chosen(self, members: list[Member], hold: Hold) -> None:
        for member in filter(self._situation.is_chosen, members):
            record = self._situation.records[member.name]
            if out_of_service(record) and hold.why in _WORTH_WAITING_FOR and not self._held_too_long(record):
                self._staying_chosen.add(member.name)

    def consider(self, member: Member) -> Hold | None:
        turn, choice = self._turn(member), self._choice
        record, hold = turn.record, self._under_way(turn)
        if hold is None:
            hold = rules.first_hold(turn)
            choice.asks |= rules.needs_the_application(hold) and not turn.is_exempt("handover")
        if hold is None and isinstance(record, Leaving) and self._starts_over(turn, record):
            hold = Hold("starts-over", member.name)
        if hold is not None:
            choice.holds[member.name] = hold
            self._keep_chosen([member], hold)
            return hold
        self._advance(turn)
        return None

    def _under_way(self, turn: Turn) -> Hold | None:
        """What no rule can take back any more."""
        name, record = turn.member.name, turn.record
        if record and handover.in_progress(record):
            self._choice.asks = True
            return handover.hold(self._obs, record)
        due = self._situation.admitted.get(name)
        if due is None:
            return None
        if self._obs.now < due:
            self._staying_chosen.add(name)
            return Hold("admitted", name, until=due)
        return Hold("refused", name)

    def _held_too_long(self, record: Record) -> bool:
        return clocks.expired(self._obs, record.clock)

    def _starts_over(self, turn: Turn, record: Record) -> bool:
        """Its removal keeps being refused, or it has come to lead after its hooks began."""
        leads_again = isinstance(record, Draining | Removing) and turn.candidate is not None
        return leads_again or (self._held_too_long(record) and not turn.is_exempt("hooks"))

    def _advance(self, turn: Turn) -> None:
        situation, obs, member, choice = self._situation, self._obs, turn.member, self._choice
        suspect = member.name in situation.suspects
        record = leave.choose(obs, member, turn.record, turn.cause, situation.zone_of(member), suspect=suspect)
        # One that has gone down since it was chosen may fail in a way that it did not then.
        if not isinstance(turn.record, Leaving) or turn.cause is Cause.REPAIR:
            ungated = turn.is_exempt("gates") or situation.outage or bool(situation.health.gate_failures)
            choice.newly_chosen.append((member, ungated))
        if candidate := turn.candidate:
            record = leave.hand_over(obs, record, candidate, situation.health)
        else:
            record = leave.proceed(obs, record, with_hooks=not turn.is_exempt(rules.BEFORE_POD))
        choice.records[member.name] = record
        self._staying_chosen.add(member.name)
        self._batch.add(member, turn.cause)
        if isinstance(record, Removing) and turn.cause is not Cause.EVICTION and member.pod:
            repair = turn.cause in (Cause.REPAIR, Cause.FIX)
            choice.removals.append(Removal(member.pod, record.revision, bool(rules.budgets_of(turn)), repair))

    def finish(self, queue: list[str]) -> Choice:
        choice = self._choice
        choice.queue = queue
        for name in [name for name, record in choice.records.items() if isinstance(record, Leaving)]:
            if name not in self._staying_chosen:
                left = leave.withdraw(self._obs, choice.records.pop(name))
                choice.records |= {name: left} if left else {}
        choice.removals += _surplus(self._obs)
        return choice


def _surplus(obs: Observation) -> list[Removal]:
    """Under OrderedReady, Kubernetes stops a scale-down at an unready pod, and then creates and deletes no other."""
    pods = (pod for target in obs.targets if target.statefulset.ordered for pod in target.surplus)
    there = [
        pod for pod in pods if not pod.metadata.deletion_timestamp and pod.metadata.uid not in obs.snapshot.removed
    ]
    down = [] if obs.spec.paused else [Removal(pod, "", repair=True) for pod in there if is_down(pod, obs.now)]
    return down or [Removal(pod, "") for pod in there if override_of(pod) is not None]
