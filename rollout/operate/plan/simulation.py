"""Runs the controller's planner forward in a make-believe cluster, where every replacement turns out well.

No rule is repeated here. Whatever holds the planner up is noted, and then cleared the way time or a person would.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import astuple, replace

from rollout.model.checks import HandoverRun, Result, ZoneCheck
from rollout.model.resource import Phase, Reason, promotion
from rollout.model.scaling import Membership, confirmation
from rollout.operate.plan.application import Application
from rollout.operate.plan.cluster import Cluster
from rollout.plan.observe.observation import observe
from rollout.plan.planner import plan
from rollout.plan.snapshot import Explanation, Plan, Removal, Snapshot

_FOR_PODS = (
    *(Reason.POD_UNAVAILABLE, Reason.REPLACING_PODS, Reason.WAITING_FOR_PODS),
    *(Reason.SCALING_UP, Reason.SCALING_DOWN, Reason.SCALE_DOWN_HELD),
)


@dataclass
class Round:
    """Pods that go together, and what they have to wait for."""

    holds: list[Explanation] = field(default_factory=list)
    removals: list[Removal] = field(default_factory=list)
    leaders: set[str] = field(default_factory=set)
    """Those that still lead when they go."""
    heirs: dict[str, str] = field(default_factory=dict)
    """To whom each of the others has handed over."""

    def note(self, hold: Explanation) -> None:
        """A rule that speaks again has more to say: first that a step is full, then that it pauses."""
        self.holds = [h for h in self.holds if (h.rule or h.reason) != (hold.rule or hold.reason)] + [hold]


class Simulation:
    def __init__(
        self,
        snapshot: Snapshot,
        now: datetime,
        zones: Mapping[str, str],
        failing_gates: Mapping[str, Result],
        key_failures: Mapping[str, Result],
        followers: Set[str],
    ) -> None:
        """Shards, standbys and their leaders are those in status. `zones` are by node, and `key_failures` by pod.

        Every gate that is not in `failing_gates` is taken to pass. No pod among `followers` is assumed to lead.
        """
        obs = observe(snapshot, now)
        self._spec, self._now, self._expect_problem = obs.spec, now, snapshot.expect_problem
        self._cluster = Cluster(snapshot, {member.name for member in obs.members if member.stands_by})
        self._application = Application(self._cluster, obs, zones, failing_gates, key_failures, followers)
        self.rounds = [Round()]
        """The last one has no removals: its holds come between the last pod and Complete."""
        self.assumed_leaders = self._application.assumed_leaders
        self.dead_end: Explanation | None = None
        if not obs.invalid:  # Leaving the fault out would hide it.
            # Every measurement is taken to pass. So are most gates, which each plan would go through for every shard.
            gates = self._cluster.rollout.spec.get("gates", [])
            closed = [gate for gate in gates if gate["name"] in failing_gates]
            self._cluster.edit_spec(analysis=[], gates=closed if self._spec.shards else gates)
        if self._spec.adopt:
            self._cluster.switch_to_on_delete()
        first = self._plan()
        pending = first.queue or first.status.release or any(entry.is_leaving for entry in first.status.scaling)
        self.hypothetical = all(s.observed for s in snapshot.sets) and not pending
        if self.hypothetical:
            self._cluster.rollout = replace(self._cluster.rollout, status=first.status)
            self._cluster.release_next()

    def run(self) -> None:
        pods = sum(max(each.spec.replicas, len(self._cluster.pods[name])) for name, each in self._cluster.sets.items())
        pods += len(self._cluster.rollout.status.scaling)
        hooks = sum(map(len, astuple(self._spec.hooks)))
        for _ in range((pods + len(self._spec.steps) + 10) * (20 + 4 * hooks)):
            planned = self._plan()
            before, self._cluster.rollout = (
                self._cluster.rollout.status,
                replace(self._cluster.rollout, status=planned.status),
            )
            if planned.status.phase is Phase.COMPLETE:
                return
            if planned.removals:
                self._remove(planned)
            elif self._answer(planned):
                continue
            elif self._cluster.away:
                self._end_round(planned)
            elif planned.restores or not (self._clear(planned) or planned.status != before):
                break
        self.dead_end = planned.explanation
        self.rounds[-1].holds = [hold for hold in self.rounds[-1].holds if hold.reason != self.dead_end.reason]

    def _plan(self) -> Plan:
        return plan(self._snapshot(), self._now)

    def _snapshot(self) -> Snapshot:
        return Snapshot(
            self._cluster.rollout,
            list(self._cluster.sets.values()),
            self._cluster.pods,
            self._cluster.budgets,
            self._cluster.rivals,
            results=self._application.results,
            expect_problem=self._expect_problem,
            foresee=self._application.foresee if self._spec.shards else None,
        )

    def _remove(self, planned: Plan) -> None:
        """Shards do not wait for each other, so their pods stay away until no other can join them."""
        more_may_join = self._spec.shards and self._answer(planned)
        self.rounds[-1].removals += planned.removals
        for pod in (removal.pod for removal in planned.removals):
            self.rounds[-1].leaders |= {pod.metadata.name} & self._application.leaders
            self._cluster.remove(pod)
        if not more_may_join:
            self._end_round(planned)

    def _end_round(self, planned: Plan) -> None:
        self.rounds.append(Round())
        # The hold is that of the release's next pod, which comes after all the surplus ones.
        more_leave = any(entry.state is Membership.SURPLUS for entry in planned.status.scaling)
        if planned.hold and planned.hold.rule and planned.hold.reason is not Reason.CHECKING and not more_leave:
            # Within a batch, the only thing that is waited for is that batch.
            self.rounds[-1].note(Explanation(Phase.PROGRESSING, *_in_passing(planned.hold), planned.hold.rule))
        self._cluster.bring_back()

    def _answer(self, planned: Plan) -> bool:
        """True if the planner asked something new."""
        asked = [check for key, check in planned.checks.items() if key not in self._application.results]
        # Zones come first, as they decide which pod is last.
        for check in [check for check in asked if isinstance(check, ZoneCheck)] or asked:
            self._application.answer(check, planned.queue)
            if isinstance(check, HandoverRun):
                if not self._spec.shards:  # With shards there are many in a batch, and its pods tell of them.
                    self.rounds[-1].note(planned.explanation)
                self._hand_over(check.leader.metadata.name, check.candidate.metadata.name)
                self._answer(planned)
                break
        return bool(asked)

    def _hand_over(self, leader: str, heir: str) -> None:
        self.rounds[-1].heirs[leader] = heir
        self._application.hand_over(leader, heir)
        self._cluster.trade_roles(leader, heir, self._spec.order.last.selector if self._spec.order.last else None)

    def _clear(self, planned: Plan) -> bool:
        """Note what is in the way and remove it. False if there is nothing that could."""
        told = planned.explanation
        if planned.hold and planned.hold.rule == "settling" and planned.hold.until:
            self._now = planned.hold.until
            return True
        if told.reason is Reason.PROGRESS_DEADLINE_EXCEEDED:
            cleared = self._recover(outdated_too=False) or self._application.open_gates()
        elif told.reason in _FOR_PODS:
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
                self._cluster.edit_spec(paused=False)
            case Reason.AWAITING_PROMOTION | Reason.STEP_PAUSE if release:
                self._cluster.annotate(promote=promotion(release, full=False))
            case Reason.MEMBER_LOST:
                self._cluster.annotate(retry=confirmation(planned.status.scaling))
            case Reason.OUTSIDE_WINDOW:
                self._cluster.edit_spec(windows=[])
            case Reason.NOT_ON_DELETE:
                self._cluster.switch_to_on_delete()
            case Reason.TARGET_CONFLICT:
                self._cluster.rivals = ()
            case Reason.GATE_FAILED:
                return self._application.open_gates()
            case Reason.LEADER_UNKNOWN if self._spec.shards or self._spec.standby:
                return self._elect()
            case Reason.LEADER_UNKNOWN:
                self._cluster.edit_spec(order={"topologyKey": self._spec.order.topology_key})
            case Reason.MULTIPLE_DISRUPTION_BUDGETS:
                self._cluster.budgets = []
            case Reason.DISRUPTION_BUDGET:
                self._cluster.loosen_budgets()
            case _:
                return False
        return True

    def _timeless(self, hold: Explanation) -> Explanation:
        """The planner names the time at which a pause ends, which is known only once it has begun."""
        release = self._cluster.rollout.status.release
        if release is None or release.step_reached_at != self._now:
            return hold
        steps = self._spec.steps
        message = f"Step {release.step + 1} of {len(steps)} pauses for {steps[release.step].pause}"
        return Explanation(hold.phase, hold.reason, message, hold.rule)

    def _elect(self) -> bool:
        """Leaders are assumed where there are none. Labels cannot be made up, so a lookup takes a selector's place."""
        order = self._cluster.rollout.spec["order"]
        if order["last"].get("selector"):
            self._cluster.edit_spec(order={**order, "last": {**order["last"], "selector": None, "http": {"port": 80}}})
        return self._application.elect()

    def _recover(self, *, outdated_too: bool) -> bool:
        return self._cluster.recover(observe(self._snapshot(), self._now), outdated_too=outdated_too)


def _in_passing(hold: Explanation) -> tuple[Reason, str]:
    """Its first sentence. The rest is advice for when it lasts."""
    return Reason.WAITING_FOR_PODS, hold.message.partition(". ")[0]
