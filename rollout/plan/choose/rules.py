"""The rules that can hold a pod back, and the one table of who is exempt from which.

To add one, write a function, list it in `RULES`, and give it a table of cases. Its name shows in status.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from rollout.model.progress import Cause
from rollout.model.spec import scaled
from rollout.model.windows import next_opening
from rollout.model.workloads import DisruptionBudget
from rollout.plan.choose.batch import Batch, Places
from rollout.plan.choose.situation import Situation
from rollout.plan.holds import Hold, Limit
from rollout.plan.observe.health import LOOKING_UP
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.release import hooks as release_hooks
from rollout.plan.release import steps as canary
from rollout.plan.replacement import handover as handing_over
from rollout.plan.replacement.phases import Leaving, Record, Removing, Successor, Undraining, never_done

# The sets of a group get their templates one after another, and a drainer asks for a node's pods one after another.
_GROUP_SETTLES, _DRAIN_SETTLES = timedelta(seconds=2), timedelta(seconds=0.5)


@dataclass(frozen=True, slots=True)
class Turn:
    """One pod, why it is to go, and the pods that were let through before it."""

    situation: Situation
    member: Member
    cause: Cause
    batch: Batch

    @property
    def obs(self) -> Observation:
        return self.situation.obs

    @property
    def record(self) -> Record | None:
        return self.situation.records.get(self.member.name)

    @property
    def ready(self) -> bool:
        return self.situation.counts_as_ready(self.member)

    @property
    def rejected(self) -> bool:
        return self.member.name in self.obs.rejected

    @property
    def places(self) -> Places:
        return self.batch.in_the_way_of(self.member, self.cause)

    @property
    def candidate(self) -> Member | None:
        """Who is to take over, if this pod has to hand leadership over first."""
        situation = self.situation
        if self.is_exempt("handover") or self.obs.overrides.get(self.member.name):
            return None
        if self.cause is Cause.OVERRIDE and handing_over.of(self.record):
            return None  # A person's override waits for one attempt, and no more.
        failed, roles = situation.failure is not None, (situation.health.leaders, situation.doubtful)
        return handing_over.candidate(self.obs, self.member, situation.records, *roles, failed=failed)

    def is_exempt(self, name: str) -> bool:
        return name in EXEMPTIONS[self.cause]


PAUSED = Hold("paused", rule="paused")
Rule = Callable[[Turn], Hold | None]


def paused(turn: Turn) -> Hold | None:
    return PAUSED if turn.obs.spec.paused else None


def failed(turn: Turn) -> Hold | None:
    """No pod is moved onto a release that has failed. The last complete template may still mend an unready one."""
    failure = turn.situation.failure
    mends = turn.obs.going_back and not turn.ready
    return None if mends and failure and failure.why != "came-back-outdated" else failure


def settling(turn: Turn) -> Hold | None:
    obs, release, name = turn.obs, turn.situation.release, turn.member.name
    if turn.cause is Cause.EVICTION:
        if name not in turn.situation.health.leaders:
            return None
        until = obs.evictions[name].first_at + _DRAIN_SETTLES
    elif release is not None and len(obs.targets) > 1:
        until = release.started_at + _GROUP_SETTLES
    else:
        return None
    hold = Hold("drain-settles" if turn.cause is Cause.EVICTION else "group-settles", name, until=until)
    return hold if obs.now < until else None


def steps(turn: Turn) -> Hold | None:
    obs, release = turn.obs, turn.situation.release
    step = canary.current_step(obs, release)
    if step is None or release is None or turn.batch.moving < canary.room(obs, step):
        return None
    # A step protects the last complete revision. A pod that a rejected one has broken has nothing to lose.
    if turn.rejected and (not turn.ready or turn.member.name in turn.situation.suspects):
        return None
    return canary.pause(obs, release, turn.situation.records, step)


def windows(turn: Turn) -> Hold | None:
    obs = turn.obs
    if not obs.outside_window:
        return None
    if openings := [(at, w.time_zone) for w in obs.spec.windows if (at := next_opening(w, obs.now))]:
        opens, zone = min(openings)
        return Hold("window", turn.member.name, name=zone, until=opens)
    return Hold("no-window", turn.member.name)


def analysis(turn: Turn) -> Hold | None:
    return None if turn.rejected else turn.situation.analysis_hold


def scale_down(turn: Turn) -> Hold | None:
    return surplus_of(turn.obs, turn.member.name) if turn.ready else None


def surplus_of(obs: Observation, waiting: str) -> Hold | None:
    surplus = [pod for target in obs.targets for pod in target.surplus]
    if not surplus:
        return None
    stuck = [pod.metadata.name for pod in surplus if not (pod.ready or pod.metadata.deletion_timestamp)]
    names = tuple(pod.metadata.name for pod in surplus)
    return Hold("scale-down" if waiting else "surplus", waiting, names, name=stuck[-1] if stuck else "")


def one_set_at_a_time(turn: Turn) -> Hold | None:
    if len(turn.obs.targets) == 1:
        return None
    others = (members for name, members in turn.places.by_set.items() if name != turn.member.statefulset)
    return _behind(turn, (m for members in others for m in members.values()), "one-set")


def max_unavailable(turn: Turn) -> Hold | None:
    member = turn.member
    limit = scaled(turn.obs.spec.max_unavailable, len(turn.obs.sets[member.statefulset].members))
    taken = turn.places.by_set[member.statefulset]
    full = len(taken) - (member.name in taken) >= limit
    return _behind(turn, taken.values(), "max-unavailable", limit) if full else None


def ordered_ready(turn: Turn) -> Hold | None:
    situation, member, batch = turn.situation, turn.member, turn.batch.members
    target = turn.obs.sets[member.statefulset]
    if not target.statefulset.ordered:
        return None
    lower = (other for other in target.unavailable if other.ordinal < member.ordinal)
    # One that is unready only from its beforePod hooks goes in the same batch. Any other may stay unready.
    lower = (other for other in lower if not (situation.is_chosen(other) and situation.counts_as_ready(other)))
    lower = (other for other in lower if turn.ready or other.name not in batch)
    if hold := _behind(turn, lower, "lower-ordinal"):
        return hold
    if not turn.ready or member.name in situation.suspects:
        return None
    earlier = (name for name, record in situation.records.items() if record.uid and isinstance(record, Successor))
    return _behind(turn, (turn.obs.member(n) for n in earlier if n not in batch), "batches")


def zones(turn: Turn) -> Hold | None:
    return turn.situation.zones_unknown


def one_zone_at_a_time(turn: Turn) -> Hold | None:
    if not turn.obs.spec.order.topology_key:
        return None
    own = turn.situation.zone_of(turn.member)
    others = (m for zone, members in turn.places.by_zone.items() if not own or zone != own for m in members.values())
    return _behind(turn, others, "one-zone" if own else "no-zone")


def leader_last(turn: Turn) -> Hold | None:
    obs, health, name = turn.obs, turn.situation.health, turn.member.name
    last = obs.spec.order.last
    if last is None:
        return None
    if health.lookup_pending:
        return LOOKING_UP
    failure = health.lookup_failure
    waived = failure is not None and turn.rejected and failure.only_on(obs.rejected)
    if failure and not (waived or turn.situation.outage):
        return failure.hold
    if name in health.leaders:
        return _behind(turn, turn.places, "leads")
    # An election may be under way, or order.last may be wrong. The very last pod cannot go too early.
    is_last = len(obs.members if turn.cause is Cause.EVICTION else obs.outdated) == 1
    silent = name in health.unanswered
    waived |= silent and turn.rejected
    # An unready pod goes before the leader in any case, so it is enough to know that it follows.
    follows = not turn.ready and (not silent or turn.situation.outage)
    if not (health.leaders or waived or is_last or follows):
        return Hold("no-leader-label", name=str(last.selector)) if last.selector else Hold("no-leader")
    return _behind(turn, turn.batch.leading, "leader")


def disruption_budget(turn: Turn) -> Hold | None:
    """A budget may select only the leader, so it is judged after the hand-over."""
    member, budgets = turn.member, budgets_of(turn)
    if not budgets or turn.candidate:
        return None
    if len(budgets) > 1:
        return Hold("budgets", member.name, tuple(sorted(budget.metadata.name for budget in budgets)))
    (budget,) = budgets
    status = budget.status
    allowed = status.disruptions_allowed if status.observed_generation >= budget.metadata.generation else 0
    # Whether an unready pod may go depends on a policy that only the API server knows in full.
    if not member.ready or turn.batch.evicted[budget.metadata.name] < allowed:
        return None
    return Hold(
        "budget", member.name, name=budget.metadata.name, numbers=(status.current_healthy, status.desired_healthy)
    )


def budgets_of(turn: Turn) -> list[DisruptionBudget]:
    """A drainer's eviction meets the budgets whatever the spec says."""
    pod, respected = turn.member.pod, turn.obs.spec.respect_disruption_budgets or turn.cause is Cause.EVICTION
    if pod is None or not respected or turn.is_exempt("disruption-budget"):
        return []
    return [budget for budget in turn.obs.snapshot.budgets if budget.selects(pod)]


def hooks(turn: Turn) -> Hold | None:
    undraining = isinstance(turn.record, Undraining)
    if not (turn.situation.hooks_unsettled or undraining):
        return None
    return Hold("undraining", turn.member.name) if undraining else Hold("hooks")


def gates(turn: Turn) -> Hold | None:
    situation, member, record = turn.situation, turn.member, turn.record
    if isinstance(record, Leaving):
        # From here on they could only fail over what we did ourselves, and a drainer has been promised its pod.
        promised = record.cause is Cause.EVICTION and isinstance(record, Removing)
        if promised or handing_over.rests_on_its_gates(turn.obs, record) or (record.drained and not member.ready):
            return None
    if situation.outage:
        return None
    failures = situation.health.gate_failures
    if turn.rejected:
        failures = tuple(failure for failure in failures if not failure.only_on(turn.obs.rejected))
    # They passed before this successor came and have failed ever since, which is evidence against its revision.
    if turn.rejected and record and never_done(record) and record.failed_checks:
        failures = tuple(f for f in failures if f.inconclusive or (f.pods and member.name not in f.pods))
    return failures[0].hold if failures else situation.health.gates_pending


def before_release(turn: Turn) -> Hold | None:
    situation = turn.situation
    if situation.release is None or turn.rejected or turn.obs.going_back or situation.outage:
        return None
    if release_hooks.are_done(turn.obs, situation.release_hooks, situation.release):
        return None
    return Hold("release-hooks", turn.member.name)


def handover(turn: Turn) -> Hold | None:
    """Holds the pod between two attempts. Under an override, it waits only to learn whether the pod leads."""
    obs, record = turn.obs, turn.record
    if handing_over.configured(obs) is None or obs.overrides.get(turn.member.name):
        return None
    if turn.situation.health.lookup_pending and not (handing_over.of(record) and turn.cause is Cause.OVERRIDE):
        return LOOKING_UP
    retry_at = record and handing_over.retry_at(record)
    return handing_over.hold(obs, record) if record and retry_at and obs.now < retry_at and turn.candidate else None


def _named(*rules: Rule) -> dict[str, Rule]:
    return {rule.__name__.replace("_", "-"): rule for rule in rules}


_WITHOUT_ASKING = _named(paused, failed, steps, windows, analysis, scale_down, max_unavailable)
RULES = _named(
    *(paused, failed, settling, steps, windows, analysis),
    *(scale_down, one_set_at_a_time, max_unavailable, ordered_ready, zones, one_zone_at_a_time),
    *(leader_last, disruption_budget, hooks, gates, before_release, handover),
)
BEFORE_POD = "beforePod"
_ALL = frozenset({*RULES, BEFORE_POD})
_PROTECT_THE_OLD_REVISION = frozenset({"paused", "failed", "settling", "steps"})

EXEMPTIONS: Mapping[Cause, frozenset[str]] = {
    Cause.RELEASE: frozenset(),
    Cause.FIX: _ALL - _PROTECT_THE_OLD_REVISION - {"max-unavailable", "ordered-ready"},
    Cause.REPAIR: _ALL - _PROTECT_THE_OLD_REVISION,
    Cause.EVICTION: frozenset({"paused", "failed", "steps", "windows", "analysis", "before-release"}),
    Cause.OVERRIDE: _ALL - {"handover", BEFORE_POD},
}


def first_hold(turn: Turn) -> Hold | None:
    exempt = EXEMPTIONS[turn.cause]
    for name, rule in RULES.items():
        if name not in exempt and (hold := rule(turn)):
            return hold if hold.rule else replace(hold, rule=name)
    return None


def needs_the_application(hold: Hold | None) -> bool:
    """Whether a lookup or a gate could change this outcome. Nothing is asked during a wait that neither could end."""
    return hold is None or hold.rule not in _WITHOUT_ASKING


def _behind(turn: Turn, members: Iterable[Member], limit: Limit, *numbers: int) -> Hold | None:
    others: Sequence[Member] = [other for other in dict.fromkeys(members) if other is not turn.member]
    if not others:
        return None
    names, unready = tuple(other.name for other in others), not all(other.ready for other in others)
    return Hold("behind-unready" if unready else "behind", turn.member.name, names, numbers=numbers, because=limit)
