"""What the application says of itself: who leads and which gates pass, on evidence that still counts."""

from dataclasses import dataclass
from datetime import timedelta

from rollout.model.progress import Release, ReleaseHooks
from rollout.model.spec import Gate
from rollout.plan.checks import GateCheck, LeaderCheck, Result
from rollout.plan.holds import Hold
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.replacement import handover, hooks
from rollout.plan.replacement.phases import HandingOver, Records, out_of_service
from rollout.status.pods import readiness_since

# Seconds between two attempts: after a hand-over's command, before a removal, and through a long wait.
_EAGER, _NORMAL, _RELAXED = 0.1, 1.0, 4.0
_RECENT = timedelta(minutes=1)
LOOKING_UP = Hold("looking-up", rule="leader-last")


@dataclass(frozen=True, slots=True)
class Failure:
    hold: Hold
    summary: Hold
    pods: frozenset[str] = frozenset()
    """Empty if the check is about the whole application."""
    inconclusive: bool = False

    def only_on(self, pods: frozenset[str]) -> bool:
        return bool(self.pods) and self.pods <= pods


@dataclass(frozen=True, slots=True)
class Health:
    leaders: frozenset[str] = frozenset()
    unanswered: frozenset[str] = frozenset()
    """The pods whose role is not known."""
    lookup_pending: bool = False
    lookup_failure: Failure | None = None
    """A pod that should answer does not."""
    gates_pending: Hold | None = None
    gate_failures: tuple[Failure, ...] = ()
    checks: tuple[GateCheck | LeaderCheck, ...] = ()

    @property
    def failures(self) -> tuple[Failure, ...]:
        return (*self.gate_failures, self.lookup_failure) if self.lookup_failure else self.gate_failures


def assess(obs: Observation, records: Records, release: Release | None, release_hooks: ReleaseHooks | None) -> Health:
    if obs.spec.order.last is None and not obs.spec.gates:
        return Health()
    # What is asked at leisure during a wait does not count for the removal after it.
    waiting = obs.outside_window or bool(release and release.step_reached_at)
    interval = _RELAXED if waiting and not (records or obs.evictions or obs.overrides) else _NORMAL
    epoch = (obs.epoch, interval, release_hooks.before_done if release_hooks else ())
    lookup = _look_up(obs, records, epoch, interval)
    if not obs.spec.gates:
        return lookup
    pending, failures, checks = None, [], list(lookup.checks)
    members = [member for member in obs.members if not handover.is_disturbed(records.get(member.name))]
    for gate in () if (after_hooks := hooks.unsettled(obs, records)) else obs.spec.gates:
        answer = _question(obs, gate, members, lookup, epoch, interval)
        if isinstance(answer, GateCheck):
            checks.append(answer)
            answer = obs.result(answer)
        if answer is None:
            pending = pending or _checking(obs, records, gate)
        elif not answer.passed:
            told = Hold("gate-failed", name=gate.name, detail=answer.message, rule="gates")
            failures.append(Failure(told, told, answer.failed, answer.inconclusive))
    pending = Hold("hooks", rule="hooks") if after_hooks else pending
    role = (lookup.leaders, lookup.unanswered, lookup.lookup_pending, lookup.lookup_failure)
    return Health(*role, pending, tuple(failures), tuple(checks))


def _look_up(obs: Observation, records: Records, epoch: object, interval: float) -> Health:
    last = obs.spec.order.last
    if last is None:
        return Health()
    if last.selector is not None:
        return Health(frozenset(m.name for m in obs.members if m.pod and last.selector.matches(m.pod.metadata.labels)))
    # An unready pod may lead, so it is asked too.
    pods = tuple(m.pod for m in obs.members if m.pod and m.pod.status.phase == "Running")
    # A hook or an attempt at a hand-over may have moved leadership.
    attempts = tuple(status.attempt for r in records.values() if (status := handover.of(r)))
    acts = (hooks.unsettled(obs, records), attempts)
    # While the command runs, clients may be waiting for it, and eager lookups would compete for the pods' CPU.
    runs = (handover.action(obs, record) for record in records.values() if isinstance(record, HandingOver))
    if any(run is None or obs.result(run) for run in runs):
        interval = _EAGER
    check = LeaderCheck(("leader", epoch, len(pods), acts), last, pods, len(obs.members), interval)
    result = obs.result(check) if pods else Result(True)
    if result is None:
        return Health(lookup_pending=True, checks=(check,))
    failure = None
    expected = frozenset(n for n in result.failed if obs.member(n).available and not out_of_service(records.get(n)))
    if expected or not (result.passed or result.failed):
        told = Hold("lookup-failed", detail=result.message, rule="leader-last")
        failure = Failure(told, Hold("lookup-fails", detail=result.message), expected, result.inconclusive)
    unasked = {member.name for member in obs.unavailable if member.pod and member.pod.status.phase != "Running"}
    return Health(result.leaders, result.failed | unasked, False, failure, checks=(check,) if pods else ())


def _question(
    obs: Observation, gate: Gate, members: list[Member], lookup: Health, epoch: object, interval: float
) -> GateCheck | Result | None:
    """The check to run, or the answer if there is nobody to ask, or None while it is not known whom."""
    asked = [member for member in members if member.available]
    if gate.pods in ("Leader", "Followers"):
        if lookup.lookup_pending:
            return None
        if not lookup.leaders:
            failure = lookup.lookup_failure
            return Result(False, "the leader is unknown", failure.pods if failure else frozenset(), inconclusive=True)
        members = [member for member in members if (member.name in lookup.leaders) == (gate.pods == "Leader")]
        asked = [member for member in members if member.available or gate.pods == "Leader"]
    pods = tuple(member.pod for member in asked if member.pod)
    if gate.asks_pods and not pods:
        # A lone follower that is unready must be able to go.
        needless = not members or (gate.pods == "Followers" and len(members) == 1)
        return Result(True) if needless else Result(False, "no pod is available to ask", inconclusive=True)
    whom = hash(tuple(member.name for member in asked))
    return GateCheck(("gate", gate.name, epoch, whom), gate, pods, len(obs.members), interval)


def _checking(obs: Observation, records: Records, gate: Gate) -> Hold:
    """A pod that flaps starts a slow gate over again and again, so it is named."""
    since = max(obs.now - _RECENT, obs.before.last_progress_time or obs.now)
    ours = {record.pod for record in records.values() if record.uid}
    turned = ((readiness_since(m.pod), m.name) for m in obs.members if m.pod and m.name not in ours)
    if flapped := max(((at, name) for at, name in turned if at and at > since), default=None):
        return Hold("gate-flapped", flapped[1], name=gate.name, rule="gates")
    return Hold("gate", name=gate.name, rule="gates")
