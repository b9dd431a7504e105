"""The guard. Every step that disturbs a member passes it: a hand-over, a hook before it goes, a removal, an eviction.

Each function is one row of the table in docs/guarantees.md, with that row's exceptions and no others. Holding a pod
is always allowed, so what merely holds one longer belongs in `choose.rules`.
"""

from dataclasses import replace

from rollout.model.progress import Cause
from rollout.plan.choose.batch import Batch, Places, behind
from rollout.plan.choose.situation import Facts, Situation
from rollout.plan.holds import Hold, Why
from rollout.plan.observe.health import LOOKING_UP, Failure
from rollout.plan.observe.observation import Observation
from rollout.plan.observe.shards import EVERY
from rollout.plan.replacement.phases import Record, out_of_service


def refusal(pod: Facts, situation: Situation, batch: Batch, *, hands_over: bool) -> Hold | None:
    """Why the pod may not take its next step. `batch` has the pods that were let through before it."""
    if pod.cause is Cause.OVERRIDE:
        return None
    if (hold := exposure(pod, situation, batch)) or pod.member.down:
        return hold
    if pod.emptied:  # Its beforeScaleDown has begun. While it runs, it may still vote.
        hold = floor(pod, situation, batch) if pod.member.runs else None
        return hold or leader(pod, situation, batch, hands_over=hands_over)
    if pod.cause is Cause.FIX:
        return _a_few_at_a_time(pod, situation, batch) or _on_fresh_answers(pod, situation)
    return (
        situation.obs.shards.changed
        or floor(pod, situation, batch)
        or _on_fresh_answers(pod, situation)
        or leader(pod, situation, batch, hands_over=hands_over)
        or (None if hands_over else budget(pod, situation, batch))
        or gates(pod, situation, batch)
    )


def exposure(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    """No pod moves onto a template that has failed, or is held at a step."""
    if pod.cause in (Cause.EVICTION, Cause.SCALE_DOWN):  # With protect.revisions, a drained pod comes back as it was.
        return None
    if situation.failure and not (situation.obs.going_back and not pod.serving):
        return replace(situation.failure, rule="failed")
    if batch.moving_before(pod) >= situation.step_room and not (pod.member.rejected and pod.ailing):
        return situation.step_hold
    return None


def _a_few_at_a_time(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    """A successor that was never Ready is away already. If it runs, it may still vote, or turn out to lead."""
    if not pod.member.runs:
        return None
    out = batch.stopped
    if pod.holds_back_its_set:  # The pods behind it come back only if it goes.
        out = Places(each for each in out if not each.member.withheld)
    return _beyond_the_limit(pod, situation, out) or (LOOKING_UP if pod.health.lookup_pending else None)


def floor(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    """No step raises a set's away pods above maxUnavailable, nor, for a serving pod, its unavailable ones."""
    if pod.member.never_started or pod.newborn:  # It is away already.
        return _a_few_at_a_time(pod, situation, batch)
    out = batch.out_beside(pod)
    if pod.outage and pod.holds_back_its_set:
        out = Places(each for each in out if not (each.member.withheld and each.set == pod.set and not each.removed))
    other_sets = (each for name in out.by_set if situation.apart(name, pod.set) for each in out.by_set[name].values())
    hold = behind(pod, other_sets, "one-set", "one-set-at-a-time") or _beyond_the_limit(pod, situation, out)
    if hold or not situation.obs.spec.order.topology_key:
        return hold
    zones = (each for zone, pods in out.by_zone.items() if not zone or zone != pod.zone for each in pods.values())
    return situation.zones_unknown or behind(pod, zones, "one-zone" if pod.zone else "no-zone", "one-zone-at-a-time")


def _beyond_the_limit(pod: Facts, situation: Situation, out: Places) -> Hold | None:
    for shard in (pod.shards if pod.shard else (EVERY, *out.by_shard)) if situation.obs.spec.shards else ():
        limit, taken = situation.max_unavailable_in(shard), out.by_shard[shard] | out.by_shard[EVERY]
        if len(taken) - (pod.name in taken) >= limit:
            return behind(pod, taken.values(), "per-shard", "per-shard", limit)
    limit, taken = situation.obs.max_unavailable(pod.set), out.by_set[pod.set]
    full = len(taken) - (pod.name in taken) >= limit
    return behind(pod, taken.values(), "max-unavailable", "max-unavailable", limit) if full else None


def _on_fresh_answers(pod: Facts, situation: Situation) -> Hold | None:
    """The floor counts on shard keys and standby answers. A pod that is unwell or drained goes on its last key."""
    obs, sound = situation.obs, pod.member.ready and not (pod.member.rejected or out_of_service(pod.record))
    doubts = filter(None, map(obs.shards.doubt, situation.keys_needed(pod)))
    doubt = next((each for each in doubts if each.why == "shard-pending" or (sound and each.pod == pod.name)), None)
    unsure = (n for n in obs.standbys.pending if obs.shards.together(pod.name, n) or obs.member(n).stands_by)
    return doubt or next(map(obs.standbys.doubt, unsure), None)


def leader(pod: Facts, situation: Situation, batch: Batch, *, hands_over: bool) -> Hold | None:
    """The last leader goes only once it follows and another has taken over. With no leader, no member goes."""
    last, health = situation.obs.spec.order.last, pod.health
    if last is None or health.lookup_pending:
        return LOOKING_UP if last else None
    takes_turns = pod.may_vote and (pod.led or pod.serving or pod.last_of_shard)
    if takes_turns and (hold := _leaders_in_turn(pod, batch, hands_over=hands_over)):
        return hold
    unready_follower = pod.follows and not pod.serving and not pod.led
    if _alone(pod, situation, batch) or unready_follower or (pod.member.rejected and pod.long_silent):
        return None
    if pod.no_leader:
        return pod.no_leader
    if not (last.handover and pod.led) or hands_over:
        return None
    if pod.follows and health.no_leader:
        return replace(health.no_leader, pod=pod.name)
    if pod.leads and pod.doubt:  # It has no candidate because its shard is in doubt.
        return pod.doubt
    return Hold("no-candidate" if pod.leads else "silent-leader", pod.name, rule="handover")


def _leaders_in_turn(pod: Facts, batch: Batch, *, hands_over: bool) -> Hold | None:
    """Leaders may vote across shards, so one hands over at a time, and those that do not go one at a time."""
    if hands_over:
        return behind(pod, batch.handing_over, "one-handover", "leader-last")
    voters = (each for each in batch.out_beside(pod) if each.may_vote and each.shard != pod.shard)
    return behind(pod, voters, "one-leader", "leader-last")


def _alone(pod: Facts, situation: Situation, batch: Batch) -> bool:
    """Whether no other pod could lead. Those of other sets could, unless several pods have led from the start."""
    around = situation.peers(pod) if situation.leadership.count > 1 else situation.obs.shards.around(pod.shard)
    peers = (peer.ready or peer.name in batch.replaced for peer in around if peer is not pod.member)
    return len(set(pod.shards)) == 1 and not any(peers)


def budget(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    """No pod is taken out of service unless its PodDisruptionBudget would let it go, beside those that have room."""
    name, budgets = pod.name, () if pod.member.never_started else situation.budgets_of(pod)
    if len(budgets) > 1:
        return Hold("budgets", name, tuple(sorted(each.metadata.name for each in budgets)), rule="disruption-budget")
    for each in budgets:
        if (pod.member.stands_by or not pod.member.ready) and each.lets_unready_pods_go:
            return None
        if len(ahead := batch.ahead_in(each, pod)) >= each.room:
            counts = (each.status.current_healthy, each.status.desired_healthy)
            why: Why = "budget-taken" if each.room > 0 else "budget"
            return Hold(why, name, ahead, each.metadata.name, numbers=counts, rule="disruption-budget")
    return None


def gates(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    """A member goes only on gates that passed after the last change, the last of them within 15 s."""
    if pod.gated_until:  # They passed before its hand-over, which has only just ended.
        return None
    if pod.outage or pod.unready_from_our_hook or pod.broken_member:
        return None
    witnesses = pod.record.witnesses if pod.record else ()
    shards = [situation.health.of(shard) for shard in situation.obs.shards.candidates(pod.name)]
    for failure in (failure for shard in shards for failure in shard.failures):
        if failure.of_lookup and _alone(pod, situation, batch):
            continue  # A pod that does not tell its role is the Leader row's business.
        since_it_came = not failure.pods and not failure.inconclusive and failure.check in witnesses
        if not (pod.member.rejected and (failure.only_on(situation.obs.rejected) or since_it_came)):
            return failure.hold
    return next(filter(None, (shard.gates_pending for shard in shards)), None)


def witness(obs: Observation, record: Record, failure: Failure) -> bool:
    """Whether a check that fails may roll the release back: only on a comparison that was really made."""
    if failure.inconclusive or not all(obs.member(name).on_trial for name in failure.pods):
        return False
    old_pods_pass = any(obs.member(name).outdated and name not in obs.rejected for name in failure.passed_on)
    return old_pods_pass or (failure.check in record.witnesses and record.generations == obs.generations)
