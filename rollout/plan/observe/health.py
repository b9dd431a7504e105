"""What the application says of itself: who leads and which gates pass, on evidence that still counts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from rollout.model.checks import GATES_KEEP, GateCheck, LeaderCheck, Result, identity
from rollout.model.progress import Release, ReleaseHooks
from rollout.model.spec import Gate, Last
from rollout.plan.holds import Hold
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.replacement import handover, hooks
from rollout.plan.replacement.phases import Leaving, Records, out_of_service
from rollout.status.pods import readiness_since

# Seconds between two attempts: after a hand-over's command, before a removal, and through a long wait.
_EAGER, _NORMAL, _RELAXED = 0.1, 1.0, 4.0
# An idle rollout only keeps status up to date on who leads each shard, with about one check a second at most.
_IDLE = 30.0
_RECENT = timedelta(minutes=1)
LOOKING_UP = Hold("looking-up", rule="leader-last")


@dataclass(frozen=True, slots=True)
class Failure:
    hold: Hold
    check: str
    inconclusive: bool
    pods: frozenset[str] = frozenset()
    """Empty if the check speaks of the whole application."""
    passed_on: frozenset[str] = frozenset()

    def only_on(self, pods: frozenset[str]) -> bool:
        return bool(self.pods) and self.pods <= pods

    @property
    def of_lookup(self) -> bool:
        return self.hold.why == "leader-unknown"


@dataclass(slots=True)
class Health:
    """Of one shard, or of the whole application. Only `assess` fills it in."""

    leaders: frozenset[str] = frozenset()
    unanswered: frozenset[str] = frozenset()
    """The pods whose role is not known."""
    strangers: frozenset[str] = frozenset()
    """The leaders that are new and report another shard. They may lead only themselves."""
    lookup_pending: bool = False
    no_leader: Hold | None = None
    gates_pending: Hold | None = None
    failures: list[Failure] = field(default_factory=list)
    """Of the gates, and of the lookup if a pod that should answer does not."""
    passed: frozenset[str] = frozenset()
    passed_at: datetime | None = None
    checks: list[GateCheck | LeaderCheck] = field(default_factory=list)
    shards: dict[str, "Health"] = field(default_factory=dict)
    alone: dict[str, "Health"] = field(default_factory=dict)
    """Each shard without the gates of the whole application."""
    basis: "_Asking | None" = None
    """Of such a shard, all that it rests on."""

    def of(self, shard: str) -> "Health":
        """A pod that may be in any shard is judged by all of them."""
        return self.shards.get(shard, self) if shard else self

    @property
    def elected(self) -> int:
        return len(self.leaders) - len(self.strangers)

    def fails_on(self, pod: str) -> bool:
        return any(pod in failure.pods for failure in self.failures)

    def add(self, parts: Iterable["Health"]) -> None:
        for part in parts:
            self.leaders, self.unanswered = self.leaders | part.leaders, self.unanswered | part.unanswered
            self.strangers |= part.strangers
            self.lookup_pending |= part.lookup_pending
            self.no_leader = self.no_leader or part.no_leader
            self.gates_pending = self.gates_pending or part.gates_pending
            self.failures += part.failures
            self.passed |= part.passed
            self.passed_at = max(filter(None, (self.passed_at, part.passed_at)), default=None)
            self.checks += part.checks


def assess(
    obs: Observation,
    records: Records,
    release: Release | None,
    release_hooks: ReleaseHooks | None,
    earlier: Health | None = None,
) -> Health:
    """`earlier` is of the same `obs`. A shard whose records are as they were then is not worked out again."""
    spec, whole = obs.spec, Health()
    if spec.order.last is None and not spec.gates:
        return whole
    # What is asked at leisure during a wait does not count for the removal after it.
    interval, hooks_done = pace(obs, records, release), release_hooks.before_done if release_hooks else ()
    for shard, members in obs.shards.members.items():
        epoch = (shard, obs.epochs[shard], interval, hooks_done)
        asking = _Asking(obs, members, dict(obs.shards.among(records, shard)), interval, epoch)
        known = earlier.alone.get(shard) if earlier else None
        whole.alone[shard] = known if known and known.basis == asking else _assess_shard(asking, shard)
    whole.add(whole.alone.values())
    whole.passed = whole.passed.intersection(*(part.passed for shard, part in whole.alone.items() if shard))
    shared, epoch_of_all = [gate for gate in spec.gates if gate.scope == "All"], hash(tuple(obs.epochs.values()))
    asking = _Asking(obs, obs.members, records, interval, (epoch_of_all, interval, hooks_done))
    common = _assess_shared(asking, shared, whole)

    def finished(health: Health) -> Health:
        if shared:
            health = replace(health, failures=[*health.failures], checks=[*health.checks])
            health.add([common])
        if health.passed_at and obs.now >= health.passed_at + GATES_KEEP and not health.gates_pending:
            return replace(health, gates_pending=_checking(obs, obs.members, records, spec.gates[0]))
        return health

    whole.shards = {shard: finished(part) for shard, part in whole.alone.items()}
    return finished(whole)


def idle_pace(obs: Observation) -> float:
    return max(_IDLE, len(obs.members))


def pace(obs: Observation, records: Records, release: Release | None) -> float:
    if records or obs.evictions or obs.overrides or obs.roster.open:
        return _NORMAL
    if release is None and obs.spec.shards and not obs.outdated:
        return idle_pace(obs)
    return _RELAXED if obs.outside_window or (release and release.step_reached_at) else _NORMAL


class _Asking(NamedTuple):
    obs: Observation
    members: list[Member]
    records: Records
    interval: float
    epoch: object


def _assess_shard(asking: _Asking, shard: str) -> Health:
    spec, health = asking.obs.spec, Health(basis=asking)
    if spec.order.last:
        _look_up(asking, spec.order.last, health)
    # A pod with no key meets the gates of every shard. While no pod has one, all are taken for one shard.
    if shard or len(asking.obs.shards.members) == 1:
        _ask_gates(asking, [gate for gate in spec.gates if gate.scope == "Shard"], roles=health, health=health)
    return health


def _assess_shared(asking: _Asking, gates: list[Gate], whole: Health) -> Health:
    """A gate that asks the leaders of all shards has no answer while one of them has none."""
    obs, health = asking.obs, Health()
    lacking = (part for key, part in whole.alone.items() if key and not (part.elected or obs.shards.dissolves(key)))
    roles = next((replace(whole, leaders=frozenset(), no_leader=part.no_leader) for part in lacking), whole)
    _ask_gates(asking, gates, roles, health)
    if obs.spec.shards and any(gate.asks_all_leaders for gate in gates):
        health.checks += [check for check in whole.checks if isinstance(check, LeaderCheck)]
    return health


def _look_up(asking: _Asking, last: Last, health: Health) -> None:
    obs, members, records, interval, epoch = asking
    pods = tuple(member.pod for member in asked_who_leads(members) if member.pod)
    # A hook or an attempt at a hand-over may have moved leadership.
    attempts = (each.attempt for record in records.values() if (each := handover.of(record)))
    acts = (hooks.unsettled(obs, records), *attempts, *(r.hooks_done for r in records.values() if r.hooks_done))
    # While the command runs, clients may be waiting for it, and eager lookups would compete for the pods' CPU.
    runs = (handover.action(obs, record) for record in records.values() if handover.in_progress(record))
    interval = _EAGER if any(run is None or obs.result(run) for run in runs) else interval
    check = LeaderCheck(("leader", epoch, len(pods), acts, obs.roster.acts), last, pods, len(obs.members), interval)
    health.checks += [check] if pods and not last.selector else []
    if not (result := obs.result(check) if health.checks else by_label(last, members)):
        health.lookup_pending = True
        return
    asked = frozenset(pod.metadata.name for pod in pods)
    # A pod that has left its application, or has yet to join it, may take itself for a leader.
    inside = frozenset(name for name in result.leaders if not obs.roster.is_outside(name))
    health.leaders = result.leaders if obs.leadership.lacks_one(len(inside)) else inside
    health.strangers = frozenset(n for n in health.leaders if n in obs.shards.strays and n in obs.shards.unsure)
    unasked = {m.name for m in members if not (m.available or m.name in asked or last.selector)}
    health.unanswered = result.failed | unasked
    names = tuple(member.name for member in members) if obs.spec.shards else ()
    health.no_leader = Hold("leader-unknown", "", names, str(last.selector or ""), result.message, rule="leader-last")
    in_service = (n for n in result.failed if not (out_of_service(records.get(n)) or n in obs.roster.emptied))
    expected = frozenset(name for name in in_service if obs.member(name).available)
    if expected or not (result.passed or result.failed):
        answered = asked - result.failed
        health.failures.append(Failure(health.no_leader, identity(last), result.inconclusive, expected, answered))
    elif health.checks and result.passed:
        health.passed |= {identity(last)}


def asked_who_leads(members: Sequence[Member]) -> list[Member]:
    """An unready pod may lead, so it is asked too."""
    return [member for member in members if member.pod and (member.pod.status.phase == "Running" or member.runs)]


def by_label(last: Last, members: Sequence[Member]) -> Result:
    leaders = (m.name for m in members if m.pod and last.selector and last.selector.matches(m.pod.metadata.labels))
    return Result(True, leaders=frozenset(leaders))


def _ask_gates(asking: _Asking, gates: list[Gate], roles: Health, health: Health) -> None:
    obs, everyone, records, interval, epoch = asking
    if gates and hooks.unsettled(obs, records):
        health.gates_pending = Hold("hooks", rule="hooks")
        return
    left_out = {n for n, r in records.items() if isinstance(r, Leaving) and (r.drained or handover.in_progress(r))}
    left_out |= set(obs.roster.emptied) - roles.leaders
    members = [member for member in everyone if member.name not in left_out]
    dissolved = everyone and not (roles.leaders or roles.unanswered) and all(member.surplus for member in everyone)
    for gate in gates:
        asked, answer = asked_by(gate, members, roles.leaders)
        names = tuple(member.name for member in asked)
        if gate.needs_leader and roles.lookup_pending:
            answer = None
        elif gate.needs_leader and dissolved:
            continue  # Nobody takes over a shard that goes.
        elif answer is None:
            pods = tuple(member.pod for member in asked if member.pod)
            key = ("gate", gate.name, epoch, obs.roster.acts, hash(names))
            health.checks.append(check := GateCheck(key, gate, pods, len(everyone), interval))
            answer = obs.result(check)
        health.passed_at = max(filter(None, (health.passed_at, answer.at if answer else None)), default=None)
        if answer is None:
            health.gates_pending = health.gates_pending or _checking(obs, everyone, records, gate)
        elif answer.passed:
            health.passed |= {identity(gate)} if asked or not gate.asks_pods else set()
        else:
            failed = frozenset() if gate.is_whole else answer.failed
            shard = roles.no_leader.others if roles.no_leader and gate.asks_all_leaders and not roles.leaders else ()
            hold = Hold("gate-failed", "", shard, gate.name, answer.message, rule="gates")
            passed_on = frozenset(names) - failed if failed else failed
            health.failures.append(Failure(hold, identity(gate), answer.inconclusive, failed, passed_on))


def asked_by(gate: Gate, members: Sequence[Member], leaders: frozenset[str]) -> tuple[list[Member], Result | None]:
    """The pods that a gate asks, or its answer if there is nobody to ask."""
    if gate.needs_leader:
        if not leaders:
            return [], Result(False, "the leader is unknown", inconclusive=True)
        members = [member for member in members if (member.name in leaders) == (gate.pods == "Leader")]
    asked = [member for member in members if member.available or gate.pods == "Leader"]
    if asked or not gate.asks_pods:
        return asked, None
    return [], Result(not members, "no pod is available to ask", inconclusive=True)


def _checking(obs: Observation, members: list[Member], records: Records, gate: Gate) -> Hold:
    """A pod that flaps starts a slow gate over again and again, so it is named."""
    since = max(obs.now - _RECENT, obs.before.last_progress_time or obs.now)
    ours = {record.pod for record in records.values() if record.uid}
    turned = ((readiness_since(m.pod), m.name) for m in members if m.pod and m.name not in ours)
    _, flapped = max(((at, name) for at, name in turned if at and at > since), default=(since, ""))
    return Hold("gate-flapped" if flapped else "gate", flapped, name=gate.name, rule="gates")
