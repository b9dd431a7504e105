"""Runs the controller's planner forward in a make-believe cluster, where every replacement turns out well.

No rule is repeated here. Whatever holds the planner up is noted, and then cleared the way time or a person would.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import astuple, replace

from rollout.model.checks import GateCheck, HandoverRun, LeaderCheck, Result, ZoneCheck
from rollout.model.meta import Condition, Metadata, Owner
from rollout.model.resource import Phase, Reason, promotion
from rollout.model.workloads import (
    REVISION_LABEL,
    BudgetStatus,
    DisruptionBudget,
    Pod,
    PodStatus,
    StatefulSet,
    UpdateStrategy,
)
from rollout.plan.observe.obstacles import read_spec
from rollout.plan.planner import plan
from rollout.plan.snapshot import Explanation, Plan, Removal, Snapshot

NEXT = "next"
"""Stands for the revision of a release that does not exist yet."""

_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)
_LONG_READY = PodStatus("Running", conditions=(Condition("Ready", "True", "", "", _LONG_AGO),))
_PASSED = Result(True)


@dataclass
class Round:
    """Pods that go together, and what they have to wait for."""

    holds: list[Explanation] = field(default_factory=list)
    removals: list[Removal] = field(default_factory=list)

    def note(self, hold: Explanation) -> None:
        """A rule that speaks again has more to say: first that a step is full, then that it pauses."""
        self.holds = [h for h in self.holds if (h.rule or h.reason) != (hold.rule or hold.reason)] + [hold]


class Simulation:
    def __init__(
        self, snapshot: Snapshot, now: datetime, zones: Mapping[str, str], failing_gates: Mapping[str, Result]
    ) -> None:
        """`zones` are by node. Every gate that is not in `failing_gates` is taken to pass."""
        self._rollout, self._rivals, self._now = snapshot.rollout, snapshot.rivals, now
        self._sets = {statefulset.metadata.name: statefulset for statefulset in snapshot.sets}
        self._pods = {name: dict(pods) for name, pods in snapshot.pods.items()}
        self._budgets = list(snapshot.budgets)
        self._zones, self._failing_gates = zones, dict(failing_gates)
        self._results: dict[Hashable, Result] = {}
        self._expect_problem = snapshot.expect_problem
        self._spec = read_spec(self._rollout, self._expect_problem)[0]
        self._made = 0
        self.rounds = [Round()]
        """The last one has no removals: its holds come between the last pod and Complete."""
        self.assumed_leader = self._leader = ""
        self.dead_end: Explanation | None = None
        self._edit_spec(analysis=[])  # Every measurement is taken to pass.
        if self._spec.adopt:
            self._switch_to_on_delete()
        first = self._plan()
        self.hypothetical = all(s.observed for s in snapshot.sets) and not (first.queue or first.status.release)
        if self.hypothetical:
            self._rollout = replace(self._rollout, status=first.status)
            self._release_next()

    def run(self) -> None:
        pods = sum(statefulset.spec.replicas for statefulset in self._sets.values())
        hooks = sum(map(len, astuple(self._spec.hooks)))
        for _ in range((pods + len(self._spec.steps) + 10) * (20 + 4 * hooks)):
            planned = self._plan()
            before, self._rollout = self._rollout.status, replace(self._rollout, status=planned.status)
            if planned.status.phase is Phase.COMPLETE:
                return
            if planned.removals:
                self._remove(planned)
            elif self._answer(planned):
                continue
            elif planned.restores or not (self._clear(planned) or planned.status != before):
                break
        self.dead_end = planned.explanation
        self.rounds[-1].holds = [hold for hold in self.rounds[-1].holds if hold.reason != self.dead_end.reason]

    def _plan(self) -> Plan:
        sets = list(self._sets.values())
        snapshot = Snapshot(
            self._rollout,
            sets,
            self._pods,
            self._budgets,
            self._rivals,
            results=self._results,
            expect_problem=self._expect_problem,
        )
        return plan(snapshot, self._now)

    def _remove(self, planned: Plan) -> None:
        self.rounds[-1].removals = list(planned.removals)
        self.rounds.append(Round())
        if planned.hold and planned.hold.rule and planned.hold.reason is not Reason.CHECKING:
            # Within a batch, the only thing that is waited for is that batch.
            self.rounds[-1].note(Explanation(Phase.PROGRESSING, *_in_passing(planned.hold), planned.hold.rule))
        for removal in planned.removals:
            name = removal.pod.metadata.name
            self._put(self._successor(self._sets[name.rpartition("-")[0]], name, removal.pod))

    def _answer(self, planned: Plan) -> bool:
        """True if the planner asked something new."""
        asked = [check for key, check in planned.checks.items() if key not in self._results]
        # Zones come first, as they decide which pod is last.
        for check in [check for check in asked if isinstance(check, ZoneCheck)] or asked:
            result = _PASSED
            if isinstance(check, ZoneCheck):
                result = Result(True, zone=self._zones.get(check.node, ""))
            elif isinstance(check, GateCheck):
                result = self._failing_gates.get(check.gate.name, _PASSED)
            elif isinstance(check, LeaderCheck):
                self.assumed_leader = self.assumed_leader or (planned.queue or [check.pods[0].metadata.name])[-1]
                result = Result(True, leaders=frozenset({self._leader or self.assumed_leader}))
            elif isinstance(check, HandoverRun):
                self.rounds[-1].note(planned.explanation)
                self._hand_over(check.leader, check.candidate)
                self._results = {check.key: result}
                break
            self._results[check.key] = result
        return bool(asked)

    def _hand_over(self, leader: Pod, candidate: Pod) -> None:
        self._leader = candidate.metadata.name
        selector = self._spec.order.last.selector if self._spec.order.last else None
        roles = {*selector.match_labels, *(each.key for each in selector.match_expressions)} if selector else set()
        for pod, other in ((leader, candidate), (candidate, leader)):
            labels = {key: value for key, value in pod.metadata.labels.items() if key not in roles}
            labels |= {key: value for key, value in other.metadata.labels.items() if key in roles}
            self._put(replace(pod, metadata=replace(pod.metadata, labels=labels)))

    def _clear(self, planned: Plan) -> bool:
        """Note what is in the way and remove it. False if there is nothing that could."""
        told = planned.explanation
        if planned.hold and planned.hold.rule == "settling" and planned.hold.until:
            self._now = planned.hold.until
            return True
        if told.reason is Reason.PROGRESS_DEADLINE_EXCEEDED:
            cleared = self._recover(outdated_too=False) or self._open_gates()
        elif told.reason in (Reason.POD_UNAVAILABLE, Reason.REPLACING_PODS, Reason.WAITING_FOR_PODS):
            cleared = self._recover(outdated_too=False)
            if not cleared and planned.hold and planned.hold.rule:
                told = planned.hold
                cleared = self._lift(told, planned)
            cleared = cleared or self._recover(outdated_too=True)
        else:
            cleared = self._lift(told, planned)
        if cleared:
            self.rounds[-1].note(self._timeless(told) if told.reason is Reason.STEP_PAUSE else told)
        return cleared

    def _lift(self, hold: Explanation, planned: Plan) -> bool:
        release = planned.status.release
        match hold.reason:
            case Reason.PAUSED:
                self._edit_spec(paused=False)
            case Reason.AWAITING_PROMOTION | Reason.STEP_PAUSE if release:
                metadata = self._rollout.metadata
                annotations = replace(metadata.annotations, promote=promotion(release, full=False))
                self._rollout = replace(self._rollout, metadata=replace(metadata, annotations=annotations))
            case Reason.OUTSIDE_WINDOW:
                self._edit_spec(windows=[])
            case Reason.NOT_ON_DELETE:
                self._switch_to_on_delete()
            case Reason.TARGET_CONFLICT:
                self._rivals = ()
            case Reason.GATE_FAILED:
                return self._open_gates()
            case Reason.LEADER_UNKNOWN:
                self._edit_spec(order={"topologyKey": self._spec.order.topology_key})
            case Reason.MULTIPLE_DISRUPTION_BUDGETS:
                self._budgets = []
            case Reason.DISRUPTION_BUDGET:
                self._budgets = [_allowing_one(budget) for budget in self._budgets]
            case _:
                return False
        return True

    def _timeless(self, hold: Explanation) -> Explanation:
        """The planner names the time at which a pause ends, which is known only once it has begun."""
        release = self._rollout.status.release
        if release is None or release.step_reached_at != self._now:
            return hold
        steps = self._spec.steps
        message = f"Step {release.step + 1} of {len(steps)} pauses for {steps[release.step].pause}"
        return Explanation(hold.phase, hold.reason, message, hold.rule)

    def _open_gates(self) -> bool:
        were_closed, self._failing_gates, self._results = bool(self._failing_gates), {}, {}
        return were_closed

    def _recover(self, *, outdated_too: bool) -> bool:
        """Missing pods come back, and sick ones get well. True if there were any."""
        recovered = []
        for set_name, statefulset in self._sets.items():
            for name in (f"{set_name}-{ordinal}" for ordinal in statefulset.ordinals):
                pod = self._pods[set_name].get(name)
                if not pod or pod.metadata.deletion_timestamp or not _belongs(pod, statefulset):
                    recovered.append(self._successor(statefulset, name, pod or Pod()))
                elif pod.status != _LONG_READY and (outdated_too or pod.revision == statefulset.status.update_revision):
                    recovered.append(replace(pod, status=_LONG_READY, readiness_seen_at=_LONG_AGO))
            # What is left of a scale-down goes.
            wanted = {f"{set_name}-{ordinal}" for ordinal in statefulset.ordinals}
            self._pods[set_name] = {name: pod for name, pod in self._pods[set_name].items() if name in wanted}
        for pod in recovered:
            self._put(pod)
        return bool(recovered)

    def _successor(self, statefulset: StatefulSet, name: str, old: Pod) -> Pod:
        """On the same node, which a volume usually sees to, and with the same labels."""
        self._made += 1
        labels = {**statefulset.spec.selector.match_labels, **old.metadata.labels}
        metadata = Metadata(
            name=name,
            namespace=statefulset.metadata.namespace,
            uid=f"simulated-{self._made}",
            labels={**labels, REVISION_LABEL: statefulset.status.update_revision},
            owner_references=(Owner(statefulset.metadata.uid, controller=True),),
        )
        return Pod(metadata, old.spec, _LONG_READY, _LONG_AGO)

    def _put(self, pod: Pod) -> None:
        pods = self._pods[pod.metadata.name.rpartition("-")[0]]
        old, pods[pod.metadata.name] = pods.get(pod.metadata.name), pod
        if old is None or not old.ready or old.metadata.deletion_timestamp:
            self._budgets = [_one_healthier(b) if b.selects(pod) else b for b in self._budgets]

    def _release_next(self) -> None:
        for name, statefulset in self._sets.items():
            generation = statefulset.metadata.generation + 1
            status = replace(statefulset.status, update_revision=NEXT, observed_generation=generation)
            metadata = replace(statefulset.metadata, generation=generation)
            self._sets[name] = replace(statefulset, metadata=metadata, status=status)

    def _switch_to_on_delete(self) -> None:
        for name, statefulset in self._sets.items():
            spec = replace(statefulset.spec, update_strategy=UpdateStrategy("OnDelete"))
            self._sets[name] = replace(statefulset, spec=spec)

    def _edit_spec(self, **fields: Any) -> None:
        self._rollout = replace(self._rollout, spec={**self._rollout.spec, **fields})


def _in_passing(hold: Explanation) -> tuple[Reason, str]:
    """Its first sentence. The rest is advice for when it lasts."""
    return Reason.WAITING_FOR_PODS, hold.message.partition(". ")[0]


def _belongs(pod: Pod, statefulset: StatefulSet) -> bool:
    return pod.metadata.controller_uid == statefulset.metadata.uid


def _one_healthier(budget: DisruptionBudget) -> DisruptionBudget:
    healthy, desired = budget.status.current_healthy + 1, budget.status.desired_healthy
    return replace(budget, status=BudgetStatus(budget.metadata.generation, max(0, healthy - desired), healthy, desired))


def _allowing_one(budget: DisruptionBudget) -> DisruptionBudget:
    allowed = max(1, budget.status.disruptions_allowed)
    healthy = budget.status.desired_healthy + allowed
    status = BudgetStatus(budget.metadata.generation, allowed, healthy, budget.status.desired_healthy)
    return replace(budget, status=status)
