"""All that is known when pods are chosen, and what follows from it for each pod."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, lru_cache

from rollout.model.evictions import ADMITTED_FOR
from rollout.model.progress import Cause, Release, ReleaseHooks
from rollout.plan.checks import ZoneCheck
from rollout.plan.holds import Hold
from rollout.plan.observe.health import Health
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.release import analysis
from rollout.plan.replacement import hooks
from rollout.plan.replacement.follow import counts_as_ready
from rollout.plan.replacement.phases import Leaving, Records, Removing, Successor, never_done
from rollout.status.pods import DOWN_AFTER, is_down, readiness_since

# An eviction that was admitted has this long to arrive. After that, something else has refused it.
_ARRIVES_WITHIN = ADMITTED_FOR + timedelta(seconds=5)


@dataclass(frozen=True, eq=False)
class Situation:
    obs: Observation
    records: Records
    release: Release | None
    release_hooks: ReleaseHooks | None
    health: Health
    failure: Hold | None

    def counts_as_ready(self, member: Member) -> bool:
        return member.available or counts_as_ready(member, self.records.get(member.name))

    def is_chosen(self, member: Member) -> bool:
        return isinstance(self.records.get(member.name), Leaving)

    @cached_property
    def _failing(self) -> frozenset[str]:
        return frozenset(name for failure in self.health.failures for name in failure.pods)

    @cached_property
    def suspects(self) -> frozenset[str]:
        """The pods on a rejected revision that never became done, or that fail a check, or did when last asked."""
        recorded = {
            name for name, r in self.records.items() if never_done(r) or (isinstance(r, Leaving) and r.failed_checks)
        }
        return self.obs.rejected & (self._failing | recorded)

    @cached_property
    def doubtful(self) -> frozenset[str]:
        """The pods whose role is not known, and the successors that fail a check."""
        return self.health.unanswered | self._failing.intersection(self.records)

    def cause_of(self, member: Member) -> Cause | None:
        """Why it is to go, if it is."""
        obs = self.obs
        if member.name in obs.overrides:
            return Cause.OVERRIDE
        cause = self._cause_in_the_release(member)
        # A fix takes the pod sooner than a drain could, whose gates may be failing over the rejected revision.
        is_fixed = cause is Cause.FIX and member.name in obs.rejected and not (obs.spec.paused or self.failure)
        return Cause.EVICTION if member.name in obs.evictions and not is_fixed else cause

    def _cause_in_the_release(self, member: Member) -> Cause | None:
        obs, record = self.obs, self.records.get(member.name)
        if member.pod is None or member.updated:
            return None
        if member.ready:
            return Cause.RELEASE
        if is_down(member.pod, obs.now):
            return Cause.REPAIR
        if record is None or not never_done(record):
            return Cause.RELEASE
        if not isinstance(record, Successor):
            return Cause.FIX if record.cause in (Cause.FIX, Cause.REPAIR) else Cause.RELEASE
        # If we did not remove its predecessor, it is outdated on purpose: protect.revisions gave it its old template.
        on_purpose = record.cause in (Cause.EVICTION, Cause.EXTERNAL) and member.name not in obs.rejected
        return Cause.RELEASE if record.successor or on_purpose else Cause.FIX

    @cached_property
    def admitted(self) -> Mapping[str, datetime]:
        """The pods whose eviction the webhook has let through, each with the time by which it should be gone."""
        found = {}
        for name, request in self.obs.evictions.items():
            record, at = self.records.get(name), request.admitted_at
            granted_at = record.entered_at if isinstance(record, Removing) else None
            if at is not None and (at >= granted_at if granted_at else self.obs.now < at + _ARRIVES_WITHIN):
                found[name] = at + _ARRIVES_WITHIN
        return found

    @cached_property
    def outage_at(self) -> datetime | None:
        """When no pod will have been ready for so long that the gates have nothing left to protect."""
        obs = self.obs
        if len(obs.unavailable) < len(obs.members) or any(map(self.counts_as_ready, obs.members)):
            return None
        lost = (record.since for name, record in self.records.items() if obs.member(name).pod is None)
        turned = (readiness_since(member.pod) or obs.now for member in obs.members if member.pod)
        return max((*lost, *turned), default=obs.now) + DOWN_AFTER

    @property
    def outage(self) -> bool:
        return self.outage_at is not None and self.obs.now >= self.outage_at

    @cached_property
    def hooks_unsettled(self) -> bool:
        return hooks.unsettled(self.obs, self.records)

    @cached_property
    def analysis_hold(self) -> Hold | None:
        return analysis.hold(self.obs, self.release, self.records, final=False) if self.release else None

    @cached_property
    def zone_checks(self) -> Mapping[str, ZoneCheck]:
        """By node."""
        label = self.obs.spec.order.topology_key
        nodes = {member.pod.spec.node_name for member in self.obs.members if member.pod} if label else set()
        return {node: _zone_check(node, label) for node in sorted(nodes - {""})}

    @cached_property
    def _zones(self) -> Mapping[str, str]:
        return {node: result.zone for node, check in self.zone_checks.items() if (result := self.obs.result(check))}

    def zone_of(self, member: Member) -> str:
        """Empty if there is no topology key, no node, no such label on it, or no answer yet."""
        record = self.records.get(member.name)
        if record and record.uid and member.uid != record.uid and not member.outdated:
            return record.zone
        return self._zones.get(member.pod.spec.node_name, "") if member.pod else ""

    @cached_property
    def zones_unknown(self) -> Hold | None:
        pending = None
        for node, check in self.zone_checks.items():
            result = self.obs.result(check)
            if result is None:
                pending = Hold("zones-pending")
            elif not result.passed:
                name = next(m.name for m in self.obs.members if m.pod and m.pod.spec.node_name == node)
                return Hold("zone-unknown", name, detail=result.message)
        return pending


@lru_cache(maxsize=5000)  # Every plan asks about every node again, and Kubernetes supports 5,000.
def _zone_check(node: str, label: str) -> ZoneCheck:
    return ZoneCheck(("zone", label, node), node, label)
