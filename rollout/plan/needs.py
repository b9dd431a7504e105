"""What a plan needs from outside: the checks that should be running, and the time at which to plan again."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from rollout.model.checks import GATES_KEEP, Check, GateCheck, HookRun, LeaderCheck
from rollout.model.progress import Cause, ReleaseHooks
from rollout.model.scaling import Scaling
from rollout.plan.choose import leave
from rollout.plan.choose.selection import Choice
from rollout.plan.choose.situation import Situation
from rollout.plan.holds import AWAITING_ANSWER
from rollout.plan.observe.health import idle_pace, pace
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.observe.shards import EVERY
from rollout.plan.release import hooks as release_hooks
from rollout.plan.replacement import clocks, handover, hooks
from rollout.plan.replacement.phases import Leaving, Records, Rejected, Removing, Stranded, Successor
from rollout.plan.scaling import hooks as scaling_hooks
from rollout.plan.scaling import turns
from rollout.status.pods import DOWN_AFTER, readiness_since

Entries = Sequence[Scaling]
_MOMENT = timedelta(seconds=1)


def questions(situation: Situation, choice: Choice) -> Iterator[Check]:
    """The lookups and gates that are worth running now."""
    obs, records = situation.obs, choice.records
    yield from choice.checks
    if choice.queue and (obs.evictions or obs.leaving or not obs.outside_window):
        yield from situation.zone_checks.values()
    shards, health, idle = obs.shards, situation.health, not (situation.release or records or choice.queue)
    asked = _shards_to_ask(situation, choice)
    for shard in sorted(asked):
        yield from (check for check in health.of(shard).checks if _counts(obs, records, check))
    if not obs.spec.shards:
        return
    # A pod that is out may have led, which keeps the leaders of other shards waiting.
    stricken = {shards.of(m.name) for m in obs.unavailable if m.name not in records or not records[m.name].uid}
    # A leader that nobody has seen would pass for a follower once it stops answering.
    unseen = shards.members.keys() - {EVERY, *map(shards.of, situation.led)}
    yield from _lookups(situation, [EVERY] if idle else unseen | stricken if choice.asks else unseen)
    # The new key may be another shard's new name. Its own shard is asked later: nothing would expose a false key yet.
    if shards.changed:
        sure = (member for member in obs.members if member.available and member.name not in shards.unsure)
        yield from filter(None, (shards.check(member, idle_pace(obs)) for member in sure))
        return
    # If a successor reports another key, its whole shard may have got a new one.
    unsure = [member for member in shards.unsure.values() if member.available or not shards.of(member.name)]
    strays = [obs.member(name) for name in shards.strays]
    unsure += strays
    moved = (shards.of(m.name) for m in unsure if (doubt := shards.doubt(m)) and doubt.why == "other-shard")
    members = (*unsure, *(member for shard in moved for member in shards.members[shard]))
    # A shard with no pod that stays, or for long with no leader, may have one that is still known by an old key.
    long = obs.now >= (obs.before.last_progress_time or obs.now) + DOWN_AFTER
    if any(hold.why == "last-of-shard" for hold in choice.holds.values()) or (long and _leaderless(situation, asked)):
        yield from filter(None, (shards.check(member, idle_pace(obs)) for member in obs.members))
    yield from filter(None, (shards.check(member, pace(obs, records, situation.release)) for member in members))
    # Status blames a pod that reports another key, so that answer must not be old.
    yield from filter(None, map(shards.check, strays))


def _leaderless(situation: Situation, shards: Iterable[str]) -> bool:
    shards = [EVERY] if any(gate.asks_all_leaders for gate in situation.obs.spec.gates) else shards
    return any(hold and hold.why == "leader-unknown" for hold in map(situation.no_leader, shards))


def _shards_to_ask(situation: Situation, choice: Choice) -> set[str]:
    obs, records = situation.obs, choice.records
    if situation.release and not (records or obs.outdated or obs.roster.open):
        return set(obs.shards.members)
    successors = _successors(obs, records)
    watched = [member for member in successors if member.available]
    # Updated pods are watched through every wait but spec.paused, so that a canary that turns bad is caught.
    moving = any(isinstance(record, Leaving) for record in records.values())
    moving |= any(hold.why in AWAITING_ANSWER for hold in choice.holds.values())
    if situation.release and not (successors or obs.spec.paused or (moving and choice.asks)):
        watched += [member for target in obs.changed for member in target.updated]
    return choice.asks | {obs.shards.of(member.name) for member in watched}


def _successors(obs: Observation, records: Records) -> list[Member]:
    return [obs.member(n) for n, r in records.items() if isinstance(r, Successor) and not isinstance(r, Stranded)]


def _counts(obs: Observation, records: Records, check: GateCheck | LeaderCheck) -> bool:
    """A gate's result from before a hook must not count after it, nor one from during a hand-over."""
    if isinstance(check, LeaderCheck):
        return True
    if check.gate.scope == "Shard":
        records = obs.shards.among(records, obs.shards.of(check.pods[0].metadata.name))
    verifying = any(member.available for member in _successors(obs, records))
    handing_over = any(handover.in_progress(r) or handover.gated_until(obs, r) for r in records.values())
    return not hooks.unsettled(obs, records) and (verifying or not handing_over)


def lookup(situation: Situation, records: Records, owed: ReleaseHooks | None, scaling: Entries) -> list[LeaderCheck]:
    """Under any obstacle too, a hand-over that has begun and a hook that runs in the leader need to know who leads."""
    pods = [name for name, record in records.items() if handover.in_progress(record)]
    pods += [peer.name for entry in scaling if entry.run and (peer := turns.best_peer(situation, entry))]
    shards = set(map(situation.obs.shards.of, pods))
    return _lookups(situation, [EVERY] if release_hooks.next_hook(situation.obs, owed) else shards)


def _lookups(situation: Situation, shards: Iterable[str]) -> list[LeaderCheck]:
    checks = (check for shard in sorted(shards) for check in situation.health.of(shard).checks)
    return [check for check in checks if isinstance(check, LeaderCheck)]


def hook_runs(obs: Observation, records: Records, owed: ReleaseHooks | None, scaling: Entries) -> list[HookRun]:
    others = (release_hooks.due(obs, owed), *(scaling_hooks.due(obs, entry) for entry in scaling))
    return [*hooks.all_due(obs, records), *filter(None, others)]


def timers(situation: Situation, choice: Choice, owed: ReleaseHooks | None) -> Iterator[datetime | None]:
    """The moments at which time alone changes a pod, a record or a hold. No watch event marks them."""
    obs = situation.obs
    yield release_hooks.last_chance(obs, owed)
    yield obs.shards.changed.until if obs.shards.changed else None
    if obs.spec.shards and _leaderless(situation, _shards_to_ask(situation, choice)):
        yield from (since + DOWN_AFTER for since in (obs.before.last_progress_time, obs.now) if since)
    yield (deleted_at := obs.snapshot.rollout.metadata.deletion_timestamp) and deleted_at + obs.deadline
    yield from (member.verdict.changes_at for member in obs.leaving)
    yield from (at + DOWN_AFTER for pod in obs.surplus if (at := pod.metadata.deletion_timestamp))
    yield obs.window_closes_at if choice.queue else None
    # Another rollout may give its room back with no change to any pod or budget.
    yield from (obs.now + _MOMENT if hold.why == "budget-taken" else hold.until for hold in choice.holds.values())
    yield from (request.lapses_at for request in obs.evictions.values())
    yield from (since + DOWN_AFTER for since in situation.leadership.silent_since.values())
    yield from (member.verdict.changes_at for target in obs.sets.values() for member in target.unavailable)
    unready = (m.pod for m in obs.unavailable if m.pod and (m.outdated or m.name in obs.evictions))
    turned = (readiness_since(pod) for pod in (*unready, *obs.surplus) if not pod.ready)
    yield from (since + DOWN_AFTER for since in (*turned, *situation.unserved_since.values()) if since)
    for record in choice.records.values():
        member = obs.member(record.pod)
        yield from (clocks.next_tick(obs, record.clock), handover.gated_until(obs, record))
        if isinstance(record, Successor):
            yield from (clocks.next_tick(obs, record.blame), record.entered_at + obs.deadline)
        yield record.since + obs.deadline if obs.deleting else None
        yield leave.recovering_until(obs, member) if record.cause is Cause.FIX and member.outdated else None
        yield handover.hold(obs, record.pod, status).until if (status := handover.of(record)) else None
        if isinstance(record, Removing) and record.granted_until:
            yield max(record.granted_until - GATES_KEEP + leave.RENEWED_AFTER, obs.now) + _MOMENT
        if record.cause is Cause.RELAPSE and isinstance(record, Rejected) and member.pod:
            yield (since := readiness_since(member.pod)) and since + obs.deadline
