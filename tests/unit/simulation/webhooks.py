"""Node drains, deletions and re-created pods, put to the webhooks' own decisions."""

import msgspec

from rollout.admission import deletions, evictions, pods
from rollout.model import resource, workloads
from tests.unit.simulation import objects

_RETRY = 5.25
"""The answer takes time too, so a drainer does not keep step with a pod that flaps."""


class Webhooks:
    """Like `kubectl drain`, each drain asks for its pod every five seconds until the pod is gone."""

    def __init__(self, referee):
        self.store, self.world, self.referee = referee.world.store, referee.world, referee
        self.drains = {}  # when each pod is next asked for
        if referee.spec.get("protect", {}).get("revisions"):
            self.world.admit = self._admit_pod
        self.missed_until = 0.0  # no replica answers for deletions
        if referee.spec.get("protect", {}).get("scaleDown"):
            self.world.may_delete = self._admit_deletion

    def tick(self):
        now = self.world.clock.seconds
        self.referee.scaled_away()
        for pod, due in list(self.drains.items()):
            if pod.terminating:
                del self.drains[pod]
            elif now >= due:
                self.drains[pod] = max(due, now - 1) + _RETRY
                self.referee.history.asked_for.setdefault(pod, now)
                decision = self._decide(pod)
                if pod.name not in pod.owner.names and not self.world.may_delete(pod):
                    continue
                if decision.delete:
                    self.referee.require("budget", not self.world.health()[1], f"{pod.name} is deleted past its budget")
                if decision.delete or (decision.answer.result != "held" and not self.world.budget_refuses(pod)):
                    self.referee.eviction(pod)
                    pod.terminating = True
                    self.referee.scaled_away()
                    self.world.publish()

    def _decide(self, pod):
        stored, (rollout, statefulset, seen) = self.store.rollout(self.referee.name), self._shown(pod)
        decision = evictions.decide(rollout, statefulset, seen, evictions.Asked(), self.world.clock.now())
        if decision.note:
            requests = evictions.eviction_requests(rollout.metadata) | {pod.name: decision.note}
            noted = {"statefulrollout.io/evictions": msgspec.json.encode(requests).decode()}
            stored["metadata"]["annotations"] = stored["metadata"].get("annotations", {}) | noted
            self.store.save(stored)
        return decision

    def _admit_deletion(self, pod):
        if pod.name in pod.owner.names:
            return True
        self.world.publish()  # It may have started in this very second.
        if self.world.clock.seconds >= self.missed_until:
            if self._holds(pod):
                return False
            self.referee.surplus_deletion(pod)
        return True

    def _holds(self, pod):
        return deletions.decide(*self._shown(pod)).result == "held"

    def _shown(self, pod):
        shown = (
            (self.store.rollout(self.referee.name), resource.Rollout),
            (self.store.objects["statefulsets"].get(pod.owner.name), workloads.StatefulSet),
            (self.store.objects["pods"][pod.name], workloads.Pod),
        )
        return [item and msgspec.convert(item, kind) for item, kind in shown]

    def _admit_pod(self, each, name):
        if (stored := self.store.rollout(self.referee.name)) is None:
            return each.revision
        digests = {each.revision: workloads.template_digest(objects.template(each, each.revision))}
        kept = pods.revision_to_keep(msgspec.convert(stored, resource.Rollout), name, each.revision, digests)
        self.referee.creation(each, name, each.revisions[kept or each.revision])
        return kept or each.revision
