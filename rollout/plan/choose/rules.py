"""The rules, which hold a pod longer than the guard would. Each says one thing, and `RULES` whom it passes over."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import timedelta

from rollout.model.progress import Cause
from rollout.model.scaling import Membership
from rollout.model.windows import next_opening
from rollout.plan.choose.batch import Batch, behind
from rollout.plan.choose.situation import Facts, Situation
from rollout.plan.holds import PAUSED, Hold
from rollout.plan.observe.health import LOOKING_UP
from rollout.plan.release import analysis as analyses
from rollout.plan.release import hooks as release_hooks
from rollout.plan.replacement import handover as handovers
from rollout.plan.replacement import hooks as pod_hooks
from rollout.plan.replacement.phases import Leaving, Stranded, Undraining
from rollout.plan.scaling import turns

# The sets of a group get their templates one after another, and a drainer asks for a node's pods one after another.
_GROUP_SETTLES, _DRAIN_SETTLES = timedelta(seconds=2), timedelta(seconds=0.5)
_RIGHT_OF_WAY = timedelta(minutes=2)  # A drain that is stuck for reasons of its own must not starve the others.


def paused(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    return PAUSED if situation.obs.spec.paused else None


def came_back_outdated(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    """Unlike other failures, this one holds an unready pod on the way back too, or it would be replaced for ever."""
    failure = situation.failure
    return replace(failure, rule="failed") if failure and failure.why == "came-back-outdated" else None


def settling(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    obs, release, hold = situation.obs, situation.release, None
    if pod.cause is Cause.EVICTION and pod.leads:
        hold = Hold("drain-settles", pod.name, until=obs.evictions[pod.name].first_at + _DRAIN_SETTLES)
    elif pod.cause is not Cause.EVICTION and release and len(obs.targets) > 1:
        hold = Hold("group-settles", pod.name, until=release.started_at + _GROUP_SETTLES)
    return hold if hold and hold.until and obs.now < hold.until else None


def windows(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    obs = situation.obs
    if not obs.outside_window:
        return None
    openings = [(at, window.time_zone) for window in obs.spec.windows if (at := next_opening(window, obs.now))]
    opens, zone = min(openings) if openings else (None, "")
    return Hold("window", pod.name, name=zone, until=opens)


def analysis(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    release = situation.release
    return analyses.hold(situation.obs, release, situation.records, final=False) if release else None


def scale_down(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    """Scaling has no deadline, so a rejected pod waits only for pods that we do not hold, and for hooks at work."""
    obs, entries = situation.obs, [entry for entry in situation.obs.roster.open if entry.pod != pod.name]
    going = [each.metadata.name for each in obs.surplus if not obs.member(each.metadata.name).surplus]
    if pod.member.rejected:
        holds = ((each, turns.hold(situation, each)) for each in entries if each.state is not Membership.EMPTYING)
        entries = [each for each, hold in holds if hold and hold.why == "hook"]
    if leaving := tuple(dict.fromkeys((*(entry.pod for entry in entries if entry.is_leaving), *going))):
        return Hold("scale-down", pod.name, leaving)
    # A new pod that does not start is the floor's business, and one that cannot join may need the release.
    joining = tuple(entry.pod for entry in entries if entry.run or obs.member(entry.pod).runs)
    return Hold("scale-up", pod.name, joining) if joining and not obs.roster.is_joining(pod.name) else None


def keeps_its_data(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    spec = situation.obs.spec
    if pod.member.surplus and not spec.hooks.before_scale_down:
        return Hold("last-of-shard", pod.name) if pod.last_of_shard or (spec.shards and not pod.shard) else None
    return Hold("surplus-down", pod.name) if pod.member.surplus and not (pod.emptied or pod.member.runs) else None


def slow_drainer(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    """A drainer that asks every few seconds does not wait behind one that comes back in minutes."""
    obs, own = situation.obs, situation.obs.evictions[pod.name]
    ends = {name: request.first_at + _RIGHT_OF_WAY for name, request in obs.evictions.items() if request.is_brisk}
    ahead = {name: end for name, end in ends.items() if obs.now < end and own.is_slow}
    if obs.spec.shards and len(ahead) < obs.max_unavailable(pod.set):
        ahead = {name: end for name, end in ahead.items() if obs.shards.together(pod.name, name)}
    return Hold("slow-drainer", pod.name, tuple(ahead), until=max(ahead.values())) if ahead else None


def drains_first(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    """A pod that waits for a drain has left the queue, but neither a later set nor its leader overtakes it."""
    mates = (name for name in situation.obs.evictions if situation.obs.shards.together(pod.name, name))
    asked = (each for each in map(situation.facts, mates) if each.member.outdated)
    asked = (each for each in asked if pod.serving or (pod.can_wait and not (each.serving or each.led)))
    turn = (situation.rank(pod.set), pod.led)
    ahead = tuple(each.name for each in asked if (situation.rank(each.set), each.led) < turn)
    return Hold("drains-first", pod.name, ahead) if ahead else None


def sets_first(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    """The queue alone does not keep to order.sets: each shard has its own, and a chosen pod stays at its head."""
    obs, rank = situation.obs, situation.rank
    ahead = tuple(t.name for t in obs.targets if t.outdated and rank(t.name) < rank(pod.set))
    drained = isinstance(pod.record, Leaving) and pod.record.drained  # It may take a restart to undo beforePod.
    return Hold("sets-first", pod.name, ahead) if ahead and not drained else None


def standbys_below(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    """OrderedReady recreates no pod above a standby, unless that turns Ready: it has led, or is the only heir."""
    obs, target = situation.obs, situation.obs.sets[pod.set]
    members = target.members.values() if target.statefulset.ordered and obs.spec.standby else ()
    standbys = (member for member in members if member.stands_by and member.name not in situation.led)
    lower = tuple(member.name for member in standbys if member.ordinal < pod.member.ordinal)
    active = pod.serving and not pod.member.stands_by and not (obs.spec.order.last and pod.follows)
    heir = active and len(lower) == 1 and obs.shards.together(pod.name, lower[0])
    return Hold("behind-standby", pod.name, lower) if lower and not heir else None


def ordered_ready(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    target = situation.obs.sets[pod.set]
    out = [situation.facts(member.name) for member in target.unavailable] if target.statefulset.ordered else []
    # A lower pod that goes in this batch comes back first. So does one that is unready only from its beforePod hooks.
    goes = {e.name for e in out if e.serving and isinstance(e.record, Leaving) and e.cause is not Cause.EVICTION}
    lower = (each for each in out if each.member.ordinal < pod.member.ordinal)
    lower = (each for each in lower if not (each.unready_from_our_hook or each.name in goes))
    lower = (each for each in lower if pod.serving or each.name not in batch.pods)
    earlier = (e for e in out if e.removed and e.name not in batch.pods and not isinstance(e.record, Stranded))
    return behind(pod, lower, "ordinal", "") or behind(pod, earlier if pod.serving else (), "batches", "")


def leader_last(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    """The leader goes alone. It does not wait for a stranded or joining pod, which may stay out for long."""
    if not pod.led:
        return behind(pod, (e for e in batch.leading if situation.obs.shards.together(pod.name, e.name)), "leader", "")
    out = (each for each in batch.out_beside(pod).around(pod.shard) if not isinstance(each.record, Stranded))
    out = (each for each in out if not situation.obs.roster.is_joining(each.name))
    comes_back = (each for each in out if not each.member.withheld or (each.removed and not pod.holds_back_its_set))
    return behind(pod, comes_back, "leads", "")


def hooks(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    if isinstance(pod.record, Undraining):
        return Hold("undraining", pod.name)
    records = situation.obs.shards.among(situation.records, pod.shard)
    return Hold("hooks") if pod_hooks.unsettled(situation.obs, records) else None


def before_release(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    done = not situation.release or release_hooks.are_done(situation.obs, situation.release_hooks, situation.release)
    return None if done else Hold("release-hooks", pod.name)


def handover(pod: Facts, situation: Situation, batch: Batch) -> Hold | None:
    """It holds a leader between two attempts, and any pod until it is known whether it leads, and in which shard."""
    if handovers.configured(situation.obs):
        if pod.health.lookup_pending:
            return LOOKING_UP
        doubts = filter(None, map(situation.obs.shards.doubt, situation.keys_needed(pod) if pod.leads else ()))
        if doubt := next((each for each in doubts if each.why == "shard-pending"), None):
            return doubt
    latest = situation.leadership.handovers.get(pod.member.uid)
    hold = latest and pod.leads and pod.cause is not Cause.OVERRIDE and handovers.hold(situation.obs, pod.name, latest)
    return hold if hold and hold.until and situation.obs.now < hold.until else None


Rule = Callable[[Facts, Situation, Batch], Hold | None]
_LOST = "Override Repair Fix"
_NO_RELEASE = "Eviction ScaleDown"
RULES: Mapping[str, tuple[Rule, str] | None] = {
    # In the order in which status names them, each with the pods that it passes over. The guard has those without one.
    "paused": (paused, "Override Eviction"),
    "failed": (came_back_outdated, f"Override {_NO_RELEASE}"),
    "settling": (settling, "Override ScaleDown"),
    "steps": None,
    "windows": (windows, f"{_LOST} {_NO_RELEASE}"),
    "analysis": (analysis, f"{_LOST} {_NO_RELEASE} rejected"),
    "scale-down": (scale_down, f"{_LOST} ScaleDown unready"),
    "keeps-its-data": (keeps_its_data, ""),
    "slow-drainer": (slow_drainer, f"{_LOST} Release ScaleDown unready"),
    "shard-changed": None,
    "sets-first": (sets_first, f"{_LOST} {_NO_RELEASE} unready rejected"),
    "one-set-at-a-time": None,
    "per-shard": None,
    "max-unavailable": None,
    "ordered-ready": (ordered_ready, "Override Repair ScaleDown"),
    "standbys-below": (standbys_below, "Override Repair ScaleDown"),
    "zones": None,
    "one-zone-at-a-time": None,
    "shards": None,
    "standby": None,
    "drains-first": (drains_first, f"{_LOST} {_NO_RELEASE} rejected"),
    "leader-last": (leader_last, f"{_LOST} down emptied"),
    "disruption-budget": None,
    "hooks": (hooks, f"{_LOST} down emptied broken-member"),
    "gates": None,
    "handover": (handover, "down Fix no-hooks"),
    "before-release": (before_release, f"{_LOST} {_NO_RELEASE} rejected going-back outage"),
}


def first_hold(pod: Facts, situation: Situation, batch: Batch, refusal: Hold | None) -> Hold | None:
    """The guard's `refusal`, unless an earlier rule holds the pod too."""
    obs = situation.obs
    circumstances = {
        pod.cause.value: True,
        "rejected": pod.member.rejected,
        "unready": not pod.serving,
        "down": pod.member.down,
        "emptied": pod.emptied,
        "broken-member": pod.broken_member,
        "no-hooks": obs.overrides.get(pod.name),
        "going-back": obs.going_back,
        "outage": pod.outage,
    }
    for name, entry in RULES.items():
        if refusal and refusal.rule == name:
            break
        if entry and not any(map(circumstances.get, entry[1].split())) and (hold := entry[0](pod, situation, batch)):
            return hold if hold.rule else replace(hold, rule=name)
    return refusal
