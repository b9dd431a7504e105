"""Whose turn it is to leave, to be forgotten or to join, and in which peer its hooks run."""

from collections.abc import Iterator

from msgspec.structs import replace

from rollout.model.checks import HookRun
from rollout.model.digest import digest
from rollout.model.progress import Cause
from rollout.model.scaling import HELD, Scaling
from rollout.plan.choose.situation import Situation
from rollout.plan.holds import Hold
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.replacement import hooks as pod_hooks
from rollout.plan.replacement.phases import Records, Removing
from rollout.plan.scaling import hooks
from rollout.plan.scaling.roster import EMPTYING, JOINING, LEFT, LOST, PREPARED, SURPLUS, is_stopping


def next_to_leave(obs: Observation) -> list[str]:
    """One at a time, and none while the application has a member that it has yet to forget or to take in."""
    entries = obs.roster.open
    leaving = [entry for entry in entries if entry.state in HELD and obs.member(entry.pod).surplus]
    # Any other set would wait for a pod that is out, or on which a gate fails over its rejected revision.
    highest = {entry.statefulset: entry for entry in reversed(leaving)}.values()
    first = min(highest, key=lambda each: _urgency(each, obs.member(each.pod)), default=None)
    waved_through = any(member.pod and member.pod.is_waved_through for member in obs.leaving)
    return [first.pod] if first and (first.run or len(leaving) == len(entries)) and not waved_through else []


def _urgency(entry: Scaling, member: Member) -> tuple[bool, bool, bool, bool, str]:
    return not entry.run, not member.down, member.available, not member.rejected, entry.statefulset


def advance(situation: Situation, records: Records, emptying: str) -> Iterator[Scaling]:
    """The entries after this plan. `emptying` is the pod that the guard has just let begin its hooks."""
    obs = situation.obs
    waiting = [entry for entry in obs.roster.open if entry.state is LEFT]
    waiting = waiting or [entry for entry in obs.roster.open if entry.state is JOINING]
    turn = waiting[0].pod if waiting and not _awaits_its_pod(obs, waiting[0]) else ""
    for entry in obs.roster.entries.values():
        record, surplus = records.get(entry.pod), obs.member(entry.pod).surplus
        if entry.pod in (turn, emptying) and not entry.run:
            entry = replace(entry, run=digest(entry.pod, entry.state, obs.now.timestamp()), run_since=obs.now)
        if surplus and entry.state in HELD:
            prepared = isinstance(record, Removing) and record.cause is Cause.SCALE_DOWN
            state = PREPARED if prepared else EMPTYING if entry.run else SURPLUS
            entry = replace(entry, state=state, shard=obs.shards.of(entry.pod))
        peer = best_peer(situation, entry) if entry.run else None
        if peer and not situation.health.of(obs.shards.of(peer.name)).lookup_pending:
            entry = replace(entry, peer=peer.name)
        elif entry.peer and not obs.member(entry.peer).runs:  # One that is only unready may be so from the hook.
            entry = replace(entry, peer="")
        yield entry


def without_grants(obs: Observation) -> Iterator[Scaling]:
    """The entries while the guard cannot be asked. The webhook would let anyone delete a prepared pod."""
    for entry in obs.roster.entries.values():
        granted = entry.state is PREPARED and obs.member(entry.pod).uid == entry.uid
        yield replace(entry, state=EMPTYING if entry.run else SURPLUS) if granted else entry


def _awaits_its_pod(obs: Observation, entry: Scaling) -> bool:
    """A member is forgotten only once it has stopped, and joins only once its first hook can run."""
    if entry.state is LEFT:
        return is_stopping(obs, entry)
    member, hook = obs.member(entry.pod), hooks.owed(obs, entry)
    return member.pod is None or not (member.runs or (hook and hook.run_in == "Peer"))


def best_peer(situation: Situation, entry: Scaling) -> Member | None:
    """If its next hook needs one: the leader, of its own shard if that stays, or else a Ready pod that stays."""
    obs, hook = situation.obs, hooks.owed(situation.obs, entry)
    if hook is None or hook.run_in != "Peer":
        return None

    def rank(member: Member) -> tuple[bool, ...]:
        # A surplus leader hands over only in its own turn, and a hook that needs the leader must not wait for that.
        leads = member.name in situation.led and not (member.surplus and situation.facts(member.name).last_of_shard)
        elsewhere, other_set = obs.shards.of(member.name) != entry.shard, member.statefulset != entry.statefulset
        return (member.surplus and not leads, elsewhere, not leads, other_set, member.name != entry.peer)

    peers = (m for m in obs.members if m.ready and m.name != entry.pod and not obs.roster.is_outside(m.name))
    return min(peers, key=rank, default=None)


def hook_hold(obs: Observation, run: HookRun) -> Hold:
    """Of any hook. One for a member that joins or leaves waits by failing, so it has until the deadline."""
    hold, result = pod_hooks.hold(obs, run), obs.result(run)
    entry = obs.roster.entries.get(hold.pod) if run.about else None
    if not (entry and entry.run_since and result) or result.passed or result.inconclusive or obs.deleting:
        return hold
    until, can_answer = entry.run_since + obs.deadline, run.pod and obs.member(run.pod.metadata.name).runs
    waits = Hold("hook-waits", hold.pod, name=hold.name, detail=hold.detail, until=until)
    return waits if can_answer and obs.now < until else hold


def hold(situation: Situation, entry: Scaling) -> Hold | None:
    """What the entry waits for, unless that is its turn or the guard."""
    obs = situation.obs
    if entry.state is LOST:
        return Hold("member-lost", entry.pod, tuple(each.pod for each in obs.roster.open if each.state is LOST))
    if run := hooks.due(obs, entry):
        return hook_hold(obs, run)
    if entry.state is LEFT and _awaits_its_pod(obs, entry):
        return Hold("stopping", entry.pod)
    if entry.state is JOINING and _awaits_its_pod(obs, entry):
        return Hold("broken" if obs.member(entry.pod).broken else "joining", entry.pod)
    if entry.run and (hook := hooks.owed(obs, entry)):
        no_peer = hook.run_in == "Peer" and best_peer(situation, entry) is None
        return Hold("no-peer" if no_peer else "looking-up", entry.pod, name=hook.name)
    return None
