"""All that is known when pods are chosen, and what follows from it for each pod."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property, lru_cache

from msgspec import Struct

from rollout.model.checks import ZoneCheck
from rollout.model.evictions import ADMITTED_FOR
from rollout.model.progress import Cause, Leadership, Release, ReleaseHooks
from rollout.model.spec import scaled
from rollout.model.workloads import DisruptionBudget
from rollout.plan.holds import Hold
from rollout.plan.observe.health import LOOKING_UP, Health
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.observe.shards import EVERY
from rollout.plan.release import steps
from rollout.plan.replacement import handover, hooks, phases
from rollout.plan.replacement.follow import counts_as_ready, unready_by_itself
from rollout.plan.replacement.phases import Leaving, Record, Records, Removing, Successor, Undraining, never_done
from rollout.status import faults
from rollout.status.pods import DOWN_AFTER, never_ready, readiness_since

# An eviction that was admitted has this long to arrive. After that, something else has refused it.
_ARRIVES_WITHIN = ADMITTED_FOR + timedelta(seconds=5)


class Facts(Struct, frozen=True, eq=False, kw_only=True):
    """One pod as the cluster shows it, with what we have done to it and what the application says of it."""

    name: str
    set: str
    zone: str
    shard: str
    shards: tuple[str, ...]
    """Those that it counts against."""
    doubt: Hold | None
    """The answer that it lacks to count as available: its key, or whether it stands by."""
    member: Member
    health: Health
    """Of its shard."""
    outage: bool
    no_leader: Hold | None
    """The lookup shows too few leaders there."""
    record: Record | None
    cause: Cause
    """Why it would go."""
    serving: bool
    """It is Ready, or would be but for our own hook or hand-over."""
    away: bool
    """Also while it is chosen, which keeps its place."""
    removed: bool
    """It is, or will be, the successor of a pod that we let go."""
    newborn: bool
    """It is such a successor, and has never been Ready."""
    stopped: bool
    """We have chosen or removed it, and its successor is neither available nor outdated in its turn."""
    holds_back_its_set: bool
    """It is the lowest unavailable ordinal, which OrderedReady waits for."""
    ailing: bool
    """It is broken, was never Ready or has not been for 30 s, or a check fails on it or since it came."""
    unready_from_our_hook: bool
    emptied: bool
    """Its first beforeScaleDown hook has begun."""
    last_of_shard: bool
    """It is surplus, and so is every other pod of its shard."""
    broken_member: bool
    """A drain wants it, a named container has been broken for 30 s, it does not lead, and all others are available."""
    leads: bool
    follows: bool
    led: bool
    """It leads, or did and has not been seen to follow another since."""
    can_wait: bool
    """It led, and can go after its followers even if unready: they need neither its place, nor it to be recreated."""
    may_vote: bool
    """It leads a shard or may, or comes in place of one that did. Leaders may vote across shards."""
    long_silent: bool
    gated_until: datetime | None
    """Until when the gates that passed before its hand-over still count, if they do."""

    @property
    def moves(self) -> bool:
        """Whether it would leave an outdated revision, and so needs room in a step."""
        return self.member.outdated and self.cause is not Cause.EVICTION


@dataclass(frozen=True, eq=False)
class Situation:
    obs: Observation
    records: Records
    release: Release | None
    release_hooks: ReleaseHooks | None
    health: Health
    leadership: Leadership
    failure: Hold | None = None
    _facts: dict[str, Facts] = field(default_factory=dict)

    def facts(self, name: str) -> Facts:
        return self._facts.get(name) or self._facts.setdefault(name, self._work_out(self.obs.member(name)))

    def _work_out(self, member: Member) -> Facts:
        obs, name, pod, record = self.obs, member.name, member.pod, self.records.get(member.name)
        shard, shards, unsure = obs.shards.of(name), obs.shards.candidates(name), name in obs.shards.unsure
        health, target = self.health.of(shard), obs.sets.get(member.statefulset)

        # How far its replacement has come.
        unready_at_birth, removed = bool(pod and never_ready(pod)), isinstance(record, Successor) and bool(record.uid)
        unfinished = never_done(record)
        ours = unfinished not in (None, Cause.EXTERNAL)
        newborn = unready_at_birth and ours
        back = isinstance(record, Successor) and record.successor and not (unsure or hooks.owed(obs, record))
        unproven = (member.updated and unready_at_birth) or (removed and not back)
        on_its_way = name in self.admitted or isinstance(record, Leaving | Undraining)
        emptied, last_of_shard = name in obs.roster.emptied, member.surplus and obs.shards.dissolves(shard)
        away = pod is None or member.down or member.never_started or unproven or on_its_way or emptied
        cause = self._cause_of(member, unfinished, newborn=newborn and name not in self.led)

        # Its role.
        no_leader = next(filter(None, map(self.no_leader, shards)), None)
        follows = not (health.lookup_pending or name in health.unanswered or name in health.leaders)
        may_lead = name in health.leaders or (no_leader is not None and len(obs.members) > 1)
        heir = bool(record and record.led and unfinished)
        may_vote = name in self.led or heir or not (removed or no_leader is None or follows)
        # Nobody takes over a shard that goes. A member that has left its application may take itself for a leader.
        goes = last_of_shard and all(each.surplus for each in obs.shards.around(shard))  # One with no key may stay.
        outside = goes or (emptied and self._a_leader_stays(member, health))
        led = name in self.led and not outside
        needs_replacing = ours or member.never_started or (member.rejected and unfinished)
        in_the_way = (away and needs_replacing) or handover.of(record) or (target and target.statefulset.ordered)

        # Its faults.
        serving, broken = counts_as_ready(member, record), bool(pod and faults.member_is_broken(pod))
        by_hook = isinstance(record, Leaving) and record.drained and not unready_by_itself(member, record)
        lasting = bool(pod and obs.now >= (readiness_since(pod) or obs.now) + DOWN_AFTER)
        fails_a_check = health.fails_on(name) or bool(record and record.failed_checks)
        spared = bool(pod and pod.named_member) and obs.unavailable == [member] and not may_lead
        return Facts(
            name=name,
            set=member.statefulset,
            zone=self.zone_of(member),
            shard=shard,
            shards=obs.shards.counted_against(name),
            doubt=(obs.shards.doubt(member) if unsure else None) if member.ready else obs.standbys.doubt(name),
            member=member,
            health=health,
            outage=all(obs.now >= self.unserved_since.get(each, obs.now) + DOWN_AFTER for each in shards),
            no_leader=None if outside else no_leader,
            record=record,
            cause=cause,
            serving=serving,
            away=away,
            removed=removed,
            newborn=newborn,
            stopped=bool(record and record.uid) and (on_its_way or (unproven and not member.outdated)),
            holds_back_its_set=bool(target and target.unavailable and target.unavailable[0] is member),
            ailing=(not serving and (broken or unready_at_birth or lasting)) or fails_a_check,
            unready_from_our_hook=serving and bool(pod) and not member.ready and by_hook,
            emptied=emptied,
            last_of_shard=last_of_shard,
            broken_member=broken and lasting and cause is Cause.EVICTION and spared,
            leads=led and name in health.leaders,
            follows=follows,
            led=led,
            can_wait=led and not in_the_way,
            may_vote=may_vote and obs.spec.shards is not None,
            long_silent=obs.now >= self.leadership.silent_since.get(member.uid, obs.now) + DOWN_AFTER,
            gated_until=handover.gated_until(obs, record),
        )

    def _a_leader_stays(self, member: Member, health: Health) -> bool:
        return any(not each.surplus and each.name in health.leaders for each in self._election(member))

    def _cause_of(self, member: Member, unfinished: Cause | None, *, newborn: bool) -> Cause:
        obs = self.obs
        if member.surplus:
            return Cause.SCALE_DOWN
        if member.name in obs.overrides:
            return Cause.OVERRIDE
        # After a drain it may be outdated on purpose: protect.revisions has given it its old template.
        fix = newborn and member.outdated and (member.rejected or unfinished is not Cause.EVICTION)
        # A fix takes the pod sooner than a drain could, whose gates may be failing over the rejected revision.
        if member.name in obs.evictions and not (fix and member.rejected and not (obs.spec.paused or self.failure)):
            return Cause.EVICTION
        return Cause.REPAIR if member.down else Cause.FIX if fix else Cause.RELEASE

    @cached_property
    def led(self) -> frozenset[str]:
        return self.obs.leaders_in(self.leadership)

    def no_leader(self, shard: str) -> Hold | None:
        known = [health for key, health in self.health.shards.items() if key] if shard == EVERY else []
        lacking = (each for each in known or [self.health.of(shard)] if self.leadership.lacks_one(each.elected))
        if (health := next(lacking, None) if self.obs.spec.order.last else None) is None:
            return None
        stepped_down = self.led - health.leaders - health.unanswered if health.elected else ()
        return replace(health.no_leader, pod=min(stepped_down, default="")) if health.no_leader else LOOKING_UP

    def _election(self, member: Member) -> Iterable[Member]:
        """With several leaders and no shards, each set has one of its own."""
        obs = self.obs
        if obs.spec.shards or max(self.leadership.count, len(self.health.leaders)) <= 1:
            return obs.shards.around(obs.shards.of(member.name))
        return (each for each in obs.members if each.statefulset == member.statefulset)

    def peers(self, pod: Facts) -> Iterator[Member]:
        return (member for member in self._election(pod.member) if member is not pod.member)

    def keys_needed(self, pod: Facts) -> list[Member]:
        """The pods that are asked for their key before it goes: itself, and those that may take over or go with it."""
        obs, two_lead = self.obs, len(pod.health.leaders) > 1  # One of them may have moved.
        wide = (pod.led and (two_lead or handover.configured(obs))) or self.max_unavailable_in(pod.shard) > 1
        others: Iterable[Member] = self.peers(pod) if wide and pod.shard else ()
        if any(key and key not in obs.shards.members for key in pod.shards):  # It may be any shard's new name.
            others = (each for each in obs.members if each is not pod.member)
        members = (pod.member, *(each for each in others if each.available))
        return [member for member in members if member.name not in obs.roster.emptied]

    def rank(self, name: str) -> int:
        named = self.obs.spec.order.sets
        return named.index(name) if name in named else len(named)

    def apart(self, one: str, other: str) -> bool:
        """Whether two sets take turns. With shards, those that order.sets does not name roll side by side."""
        return self.rank(one) != self.rank(other) if self.obs.spec.shards else one != other

    def max_unavailable_in(self, shard: str) -> int:
        staying = sum(not member.surplus for member in self.obs.shards.members.get(shard, ())) if shard else 0
        return scaled(self.obs.spec.shards.max_unavailable, staying) if self.obs.spec.shards else 0

    def budgets_of(self, pod: Facts) -> list[DisruptionBudget]:
        """A drainer's eviction meets the budgets whatever the spec says."""
        respected = pod.cause is Cause.RELEASE and self.obs.spec.respect_disruption_budgets
        budgets = self.budgets_over(pod) if respected or pod.cause is Cause.EVICTION else []
        # A budget that needs no pod let it go before our hook made it unready. Now Kubernetes would not evict it.
        return [each for each in budgets if not (pod.unready_from_our_hook and each.needs_no_pod)]

    def budgets_over(self, pod: Facts) -> list[DisruptionBudget]:
        return [each for each in self.obs.snapshot.budgets if pod.member.pod and each.selects(pod.member.pod)]

    @cached_property
    def step_room(self) -> float:
        return steps.room(self.obs, step) if (step := steps.current_step(self.obs, self.release)) else math.inf

    @property
    def step_hold(self) -> Hold | None:
        return steps.pause(self.obs, self.release, self.records)

    @cached_property
    def admitted(self) -> Mapping[str, datetime]:
        """The pods whose eviction the webhook has let through, each with the time by which it should be gone."""
        found = {}
        for name, request in self.obs.evictions.items():
            record, at = self.records.get(name), request.admitted_at
            granted_at = record.entered_at if isinstance(record, Removing) else None
            if at and (at >= granted_at if granted_at else self.obs.now < at + _ARRIVES_WITHIN):
                found[name] = at + _ARRIVES_WITHIN
        return found

    @cached_property
    def unserved_since(self) -> Mapping[str, datetime]:
        """By shard, since when no pod has been Ready, or drained by us. A pod that is gone leaves no time behind."""
        obs, shards, found = self.obs, self.obs.shards, {}
        before = {
            **(obs.before.sharding.unserved_since if obs.before.sharding else {}),
            EVERY: obs.before.unserved_since,
        }
        serving = {shards.of(name) for name, record in self.records.items() if phases.was_serving(record)}
        serving |= {shards.of(p.metadata.name) for p in obs.surplus if p.ready and not p.metadata.deletion_timestamp}
        serving |= {shard for shard, members in shards.members.items() if any(member.ready for member in members)}
        for shard in {EVERY, *shards.members} - serving if EVERY not in serving else ():
            if (shard or not serving) and (members := shards.around(shard)):
                turned = (readiness_since(member.pod) or obs.now for member in members if member.pod)
                found[shard] = max((before.get(shard) or obs.now, *turned))
        return found

    @cached_property
    def zone_checks(self) -> Mapping[str, ZoneCheck]:
        """By node."""
        label = self.obs.spec.order.topology_key
        nodes = {member.node for member in self.obs.members} if label else set()
        return {node: _zone_check(node, label) for node in sorted(nodes - {""})}

    def zone_of(self, member: Member) -> str:
        """Empty if there is no topology key, no node, no such label on it, or no answer yet."""
        record, check = self.records.get(member.name), self.zone_checks.get(member.node)
        if record and record.zone and member.uid != record.uid and not member.outdated:
            return record.zone
        return result.zone if check and (result := self.obs.result(check)) else ""

    @cached_property
    def zones_unknown(self) -> Hold | None:
        results = {node: self.obs.result(check) for node, check in self.zone_checks.items()}
        for member in self.obs.members:
            if (result := results.get(member.node)) and not result.passed:
                return Hold("zone-unknown", member.name, detail=result.message, rule="zones")
        return None if all(results.values()) else Hold("zones-pending", rule="zones")


@lru_cache(maxsize=5000)  # Every plan asks about every node again, and Kubernetes supports 5,000.
def _zone_check(node: str, label: str) -> ZoneCheck:
    return ZoneCheck(("zone", label, node), node, label)
