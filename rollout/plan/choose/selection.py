"""Choosing the pods that go now, and withdrawing the chosen ones that cannot."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile

from msgspec.structs import replace

from rollout.model.checks import Check
from rollout.model.ordinals import set_name_of
from rollout.model.progress import Cause
from rollout.plan import guard
from rollout.plan.choose import leave, order, rules
from rollout.plan.choose.batch import Batch
from rollout.plan.choose.situation import Facts, Situation
from rollout.plan.holds import AWAITING_ANSWER, Hold
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.replacement import clocks, handover
from rollout.plan.replacement.phases import Draining, Leaving, Record, Removing, out_of_service
from rollout.plan.scaling import hooks as scaling_hooks
from rollout.plan.scaling import turns
from rollout.plan.snapshot import Removal
from rollout.status.pods import is_down

# A pod that is out of service waits for these. For any other hold it is needed back, or may wait for long.
_WORTH_WAITING_FOR = {
    *("gate-failed", "leader-unknown", "hooks", "undraining", "release-hooks", *AWAITING_ANSWER),
    *("behind", "group-settles", "drain-settles", "zone-unknown", "budget", "budget-taken"),
}
# Nothing is asked of the application during a wait that no answer could end.
_WITHOUT_ASKING = {
    *("paused", "failed", "steps", "windows", "analysis", "scale-down", "max-unavailable"),
    *("per-shard", "shard-changed", "sets-first", "keeps-its-data"),
}
_AT_A_HOOK = ("hook", "hook-waits", "hook-failed", "no-peer")
# What holds one shard and no other.
_OWN_TROUBLE = {
    *("gate-failed", "leader-unknown", "silent-leader", "no-candidate", "handover-failed", "drains-first"),
    *("shard-unknown", "other-shard", "per-shard", "leads", "leader", "behind-standby", "sets-first"),
}


@dataclass(slots=True)
class Choice:
    records: dict[str, Record]
    queue: list[str] = field(default_factory=list)
    removals: list[Removal] = field(default_factory=list)
    holds: dict[str, Hold] = field(default_factory=dict)
    """Why each pod waits that was judged, in the order of the queue."""
    newly_chosen: list[Member] = field(default_factory=list)
    asks: set[str] = field(default_factory=set)
    """The shards whose leader lookup and gates are needed."""
    checks: list[Check] = field(default_factory=list)
    moving: int = 0
    emptying: str = ""
    """The surplus pod whose beforeScaleDown hooks begin now."""


def choose(situation: Situation) -> Choice:
    queue, chooser = order.line_up(situation), _Chooser(situation)
    for name in queue.exempt:
        chooser.consider(name)
    held = {shard for shard, names in order.lanes(situation, queue.urgent).items() if chooser.in_turn(names)}
    for name in queue.evictions:
        chooser.consider(name)
    lanes = order.lanes(situation, queue.rest)
    lanes |= {shard: list(takewhile(chooser.is_chosen, lanes[shard])) for shard in held & lanes.keys()}
    chooser.side_by_side(filter(None, lanes.values()))
    for name in queue.leaving:
        chooser.consider(name)
    return chooser.finish(queue.names)


class _Chooser:
    def __init__(self, situation: Situation) -> None:
        self._situation, self._obs = situation, situation.obs
        self._batch, self._choice = Batch(situation), Choice(dict(situation.records))
        self._staying_chosen: set[str] = set()

    def is_chosen(self, name: str) -> bool:
        return isinstance(self._situation.records.get(name), Leaving)

    def side_by_side(self, lanes: Iterable[list[str]]) -> None:
        """Once as many shards wait as the set has room for, the rest are skipped, so that the checks stay few."""
        situation, waiting, leader_waits = self._situation, Counter[str](), False
        for names in lanes:
            statefulset, led = set_name_of(names[0]), names[0] in situation.led
            full = waiting[statefulset] and waiting[statefulset] >= self._batch.room_in(statefulset)
            if (full or (led and leader_waits)) and not any(map(self.is_chosen, names)):
                continue
            hold = self.in_turn(names)
            if hold and not self.is_chosen(names[0]) and _OWN_TROUBLE.isdisjoint((hold.why, hold.because)):
                waiting[statefulset] += 1
                leader_waits |= led

    def in_turn(self, names: list[str]) -> Hold | None:
        """Chosen pods are seen through before more are chosen, so that none is out of service for long."""
        chosen, first = list(takewhile(self.is_chosen, names)), self._situation.facts(names[0])
        if not chosen and any(map(self.is_chosen, names)) and not first.health.lookup_pending:
            self._choice.asks.add(first.shard)
            return Hold("hooks")  # A chosen pod is no longer first, and is put back in service before any goes.
        for position, name in enumerate(chosen or names):
            if hold := self.consider(name):
                self._keep_chosen((chosen or names)[position + 1 :], hold)
                return hold
        if not chosen or len(chosen) == len(names):
            return None
        pod = self._situation.facts(names[len(chosen)])
        return self._choice.holds.setdefault(pod.name, self._judge(pod)[0] or Hold("not-its-turn", pod.name))

    def consider(self, name: str) -> Hold | None:
        pod, choice = self._situation.facts(name), self._choice
        hold, candidate = (under_way, None) if (under_way := self._under_way(pod)) else self._judge(pod)
        if not (pod.member.down or (hold and (hold.rule in _WITHOUT_ASKING or hold.why in _AT_A_HOOK))):
            choice.asks.update(self._obs.shards.candidates(pod.name))
            choice.checks += filter(None, map(self._obs.shards.check, self._situation.keys_needed(pod)))
        # Its removal keeps being refused, or it has come to lead after its hooks began.
        too_long = pod.cause is Cause.RELEASE and pod.record and clocks.expired(self._obs, pod.record.clock)
        leads_again = candidate and isinstance(pod.record, Draining | Removing)
        at_a_hook = hold and hold.why in ("hooks", "looking-up")
        if (leads_again and at_a_hook) or (not hold and self.is_chosen(name) and (too_long or leads_again)):
            hold = Hold("starts-over", name)
        if hold:
            choice.holds[name] = hold
            self._keep_chosen([name], hold)
        else:
            self._advance(pod, candidate)
        return hold

    def _judge(self, pod: Facts) -> tuple[Hold | None, Member | None]:
        situation, batch = self._situation, self._batch
        candidate, checks = order.candidate(situation, pod)
        refusal = guard.refusal(pod, situation, batch, hands_over=candidate is not None)
        hold = rules.first_hold(pod, situation, batch, refusal)
        self._choice.checks += checks if hold is None or hold.rule not in _WITHOUT_ASKING else []
        return hold or (None if all(map(self._obs.result, checks)) else Hold("zones-pending")), candidate

    def _under_way(self, pod: Facts) -> Hold | None:
        """What nothing can take back any more."""
        if attempt := handover.in_progress(pod.record):
            return handover.hold(self._obs, pod.name, attempt)
        overridden = pod.record and pod.record.cause is Cause.OVERRIDE and pod.cause is not Cause.OVERRIDE
        if isinstance(pod.record, Leaving) and pod.record.drained and (pod.member.surplus or overridden):
            return Hold("starts-over", pod.name)  # afterPod undoes what beforePod did for another purpose.
        if pod.emptied and (hold := turns.hold(self._situation, self._obs.roster.entries[pod.name])):
            return hold
        due = self._situation.admitted.get(pod.name)
        if due and isinstance(pod.record, Removing) and any(self._judge(pod)):  # It may no longer go: hold a repeat.
            self._choice.records[pod.name] = leave.without_grant(pod.record)
        return Hold("admitted" if self._obs.now < due else "refused", pod.name, until=due) if due else None

    def _keep_chosen(self, names: list[str], hold: Hold) -> None:
        # Chosen pods would wait for each other, once a limit is lowered or one has come to lead.
        outnumbered = hold.why == "behind" and all(map(self.is_chosen, hold.others))
        for name in filter(self.is_chosen, names):
            record = self._situation.records[name]
            waits = out_of_service(record) and not (outnumbered or clocks.expired(self._obs, record.clock))
            if hold.why == "admitted":
                self._staying_chosen.add(name)
            elif waits and hold.why in _WORTH_WAITING_FOR:
                self._staying_chosen.add(name)
                self._choice.records[name] = leave.step_back(self._obs, record)

    def _advance(self, pod: Facts, candidate: Member | None) -> None:
        situation, choice = self._situation, self._choice
        chosen = leave.choose(situation, pod)
        if candidate:
            record: Record = leave.hand_over(situation, pod, chosen, candidate)
        elif pod.member.surplus and scaling_hooks.owed(self._obs, self._obs.roster.entries[pod.name]):
            choice.emptying, record = pod.name, leave.step_back(self._obs, chosen)  # It may have been let go before.
        else:
            record = leave.proceed(situation, pod, chosen)
        choice.records[pod.name] = record
        # A pod that has broken since it was chosen is listed again, so that its new fault counts as a prior one.
        choice.newly_chosen += [pod.member] if not self.is_chosen(pod.name) or pod.member.broken else []
        self._staying_chosen.add(pod.name)
        self._batch.add(pod, hands_over=candidate is not None)
        if isinstance(record, Removing) and pod.cause is not Cause.EVICTION and pod.member.pod:
            evict, repair = bool(situation.budgets_of(pod)), pod.cause in (Cause.REPAIR, Cause.FIX)
            repair |= pod.member.surplus and pod.member.down and not pod.emptied
            choice.removals.append(Removal(pod.member.pod, record.revision, evict, repair))

    def finish(self, queue: list[str]) -> Choice:
        choice = self._choice
        for name in (each for each in self._staying_chosen if self._situation.facts(each).may_vote):
            choice.records[name] = replace(choice.records[name], led=True)  # It may have come to lead while it waits.
        left = (r if n in self._staying_chosen else leave.withdraw(self._obs, r) for n, r in choice.records.items())
        choice.records = {record.pod: record for record in left if record}
        choice.queue, choice.removals = queue, choice.removals + _surplus(self._obs)
        choice.moving = sum(self._situation.facts(n).moves for n, r in choice.records.items() if isinstance(r, Leaving))
        return choice


def _surplus(obs: Observation) -> list[Removal]:
    """The surplus pods that we delete ourselves.

    Under OrderedReady, one that is down stops the scale-down. For one that a person lets go, Kubernetes is slow to ask.
    """
    held = {member.name: member.pod for member in obs.leaving if member.pod}
    pods = (pod for target in obs.targets if target.statefulset.ordered for pod in target.surplus)
    free = (pod for pod in pods if pod.metadata.name not in held)
    there = [p for p in free if not p.metadata.deletion_timestamp and p.metadata.uid not in obs.snapshot.removed]
    down = [] if obs.spec.paused else [Removal(pod, "", repair=True) for pod in there if is_down(pod, obs.now)]
    asked = (*(pod for pod in there if pod.override is not None), *(p for p in held.values() if p.is_waved_through))
    return down or [Removal(pod, "") for pod in asked]
