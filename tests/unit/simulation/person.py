"""Once the faults have stopped, a person does what only a person can, and what status asks for with reason."""

import re
from math import inf

from tests.referee import judge
from tests.referee.facts import Act, Gate
from tests.unit.simulation.facts import pod_facts
from tests.unit.simulation.referee import advised
from tests.unit.simulation.settings import LEADER_GATE
from tests.unit.simulation.world import BAD_IMAGES


def _named(status):
    """The pod that status advises to replace, or else the one that a gate on each pod fails on."""
    failing = re.search(r"Gate (?:pods|added) does not pass[^:]*: pod (\w+-\d+)", status.get("message", ""))
    return advised(status) or (failing and failing[1])


class Person:
    def __init__(self, story):
        self.story, self.stage, self.world, self.referee = story, story.stage, story.world, story.referee
        self._named_before = set()  # A person does not act on what status says only for a moment.

    def help(self):
        status, members = self.stage.status, self.world.members()
        if not self.stage.status_is_current:
            return
        failed = status.get("release", {}).get("failedPods", ())
        # With protect.revisions, a pod that is scaled away and back has the old template.
        outdated = self.referee.history.outdated()
        scaled_away = [name for name in failed if name not in members or members[name] in outdated]
        if status.get("reason") == "MemberLost":
            self.referee.seen["loss confirmed"] += 1
            self.story.confirm_the_loss()
        elif stuck := [pod for pod in self.referee.membership.leaving().values() if self._cannot_leave(pod)]:
            self.referee.seen["let go by a person"] += 1
            self.story.allow(stuck[0])
        elif status.get("reason") == "AwaitingPromotion":
            self.story.promote()
        elif status.get("reason") in ("AnalysisFailed", "PodRestarting"):
            self.referee.gather_evidence()
            seen = any(self.referee.evidence[each, each.image] for each in self.world.sets.values())
            self.referee.require("stuck", seen, f"{status['reason']}, but the release was not seen to fail")
            self.story.retry()
        elif status.get("phase") == "Failed" and scaled_away:
            self.story.retry()
        elif "Waiting for a pod to run" in status.get("message", "") and not self.world.sets["a"].replicas:
            self.story.scale(1)
        elif _named(status) in self._named_before and self._must_go(pod := self.world.pods.get(_named(status))):
            self.referee.seen["replaced by a person"] += 1
            let_go = self.story.delete if f"delete pod {pod.name}" in status["message"] else self.story.allow
            self.story.override(pod) if pod.name in members else let_go(pod)
        self._named_before.add(_named(status))

    def _cannot_leave(self, pod):
        """Status names the way out, and the pod cannot give its data away, or nobody stays to take it."""
        message = self.stage.status["message"] + self.referee.membership.entries.get(pod.name, {}).get("message", "")
        stays = any(self.world.shards.of(name) == self.world.shards.of(pod.name) for name in self.world.members())
        hooked = "beforeScaleDown" in self.referee.membership.hooks
        return (
            f"allow-eviction db {pod.name}" in message and not pod.allowed and not (pod.running and (hooked or stays))
        )

    def waits_with_reason(self):
        """A gate on the whole application fails, nothing ties that to a pod, and so no pod may go."""
        history, message = self.referee.history, self.stage.status.get("message", "")
        gates = [gate["name"] for gate in self.stage.spec.get("gates", ()) if "pods" in gate or "http" not in gate]
        pods = history.outdated()
        named = any(f"Gate {name} " in message for pod in pods for name in set(gates) - self.referee.passing(pod))
        harmful = [pod for pod in pods if pod.image in BAD_IMAGES]
        unknown = all(pod.image in history.complete[pod.owner] or pod.owner in history.taken_over for pod in harmful)
        return named and harmful and unknown and not advised(self.stage.status) and all(map(self._is_forbidden, pods))

    def _must_go(self, pod):
        """Whether it is at fault, and the controller may not remove it, or a pod that goes before it."""
        if pod is None or pod.terminating or pod.allowed:
            return False
        surplus = pod.name not in pod.owner.names
        if surplus and pod.suffers("drained") and not self.referee.membership.is_leaving(pod):
            return False  # The controller owes it an afterPod.
        standby = any(each and each.serving and not each.active for each in self.world.members(pod.owner).values())
        halted = standby or (self.world.member_state(pod)[0] and not pod.ready_for_kubernetes)
        if halted and pod.owner.ordered and surplus and self.world.may_delete(pod):
            return True  # Kubernetes would never take it, and the controller only once it is down.
        if not self.referee.at_fault(pod):
            return False
        moved = self.world.shards.of(pod.name) in self.world.shards.renamed or pod.name in self.world.shards.moved
        moved = moved and self.stage.status["sharding"].get("unconfirmed")  # Only a person can accept that.
        if self.referee.membership.is_leaving(pod):
            return moved or self._is_forbidden(pod)
        if "/" in pod.override:
            return False
        if moved:
            return True
        if pod.override or (pod in self.stage.application.failed_on and not pod.running):
            return not pod.running  # It owes a hook, which it cannot answer.
        outdated = self.referee.history.outdated()
        return any(map(self._is_forbidden, [pod, *(other for other in outdated if not other.serving)]))

    def _step_is_full(self):
        steps = self.stage.spec.get("steps", ())[self.stage.status.get("release", {}).get("step", 0) :]
        outdated = self.referee.history.outdated()
        sets = {*self.referee.history.forward(), *(pod.owner for pod in outdated)}
        return bool(steps) and sum(each.replicas for each in sets) - len(outdated) >= steps[0]["pods"]

    def _unless_surely_rejected(self, pod):
        history, each = self.referee.history, self.world.sets[pod.set]
        in_doubt = len(history.complete[each]) > 1 or each in history.taken_over
        return pod._replace(revision="complete") if in_doubt else pod

    def _as_it_may_seem(self, pod, other):
        """To a controller, which takes the worst of what it cannot know."""
        records = {record["pod"]: record for record in self.stage.status.get("replacements", ()) if record.get("uid")}
        if other.present:
            # One that has never been Ready is away, and may not vote. The pod before it may have run.
            unproven = other.never_ready and (other.name in records or other.revision == "newest")
            if unproven:
                led = other.replaces_leader or other.role == "leads"
                other = other._replace(successor=True, hurried=other.hurried or other.successor, replaces_leader=led)
                other = other._replace(wanted=other.wanted or (led and pod.leaving and other.shard != pod.shard))
            if unproven and other.name not in self.stage.application.keys.told:
                other = other._replace(shard=pod.shard)
            return self._unless_surely_rejected(other) if other.revision == "rejected" else other
        # A missing one is in no zone that anyone knows, may have led, and is being replaced until a successor is done.
        zone = records.get(other.name, {}).get("zone") or (other.zone and other.name)
        led = other.replaces_leader or self.world.shards.of(other.name) not in self.world.leaders
        other = other if other.name in self.stage.application.keys.told else other._replace(shard=pod.shard)
        return other._replace(zone=zone, successor=other.successor or other.name in records, replaces_leader=led)

    def _is_forbidden(self, pod):
        """What the controller could see to by itself is no reason: asking a gate, a hook, a hand-over or waiting."""
        history = self.referee.history
        step, moment = self.referee.facts(Act.EMPTY if pod.name not in pod.owner.names else Act.REMOVE, pod)
        # Here the doubt runs the other way: a controller need not use an exception that it cannot be sure of.
        step, complete = step._replace(pod=pod_facts(history, pod.name)), history.complete[pod.owner]
        # What was done to an earlier pod of its name says nothing of this one.
        gone = history.removed[pod.name][0] if pod.name in history.removed else None
        ours = gone is not None and self.world.former.get(pod.name) is gone
        step = step._replace(
            pod=step.pod._replace(drained=bool(step.pod.before_pod), successor=step.pod.successor and ours)
        )
        step = step._replace(pod=self._unless_surely_rejected(step.pod))
        compared = ours and gone.image in complete
        application, peers = self.stage.application, moment.peers(step.pod)
        passed = {g.name: application.passed.get(application.question(g.name, pod.name), 0) for g in moment.gates}
        red = {name for name, at in passed.items() if at <= pod.created}
        if self.world.shards.moved or self.world.shards.renamed:  # While it has no key, any shard's pass counts.
            red -= {name for (name, _), at in application.passed.items() if at > pod.created}
        red &= history.surely_went_on.get(pod.name, set())
        led = any(each.role == "leads" for each in (step.pod, *peers))
        if LEADER_GATE | {"scope": "All"} in self.stage.spec.get("gates", ()):
            led &= {each.shard for each in moment.members} <= {
                e.shard for e in (step.pod, *moment.others) if e.role == "leads"
            }
        passing = self.referee.passing(pod) - (set() if led else {LEADER_GATE["name"]})
        closed = [gate for gate in moment.gates if gate.name not in passing]
        if step.pod.shard and pod.name not in application.keys.told:  # It counts as a member of every shard.
            moment = moment._replace(unserved_for=0) if any(each.ready for each in moment.others) else moment
            failing = {name for (name, shard), each in application.answers.items() if shard and not each.result.passed}
            closed += [Gate(name, passed_ago=inf) for name in failing - {"lookup"}]
        for gate in (gate for gate in self.stage.spec.get("gates", ()) if "http" in gate and not step.pod.before_pod):
            asked = peers if gate.get("scope") == "Shard" else moment.members
            closed += [] if any(each.available for each in (step.pod, *asked)) else [Gate(gate["name"], passed_ago=inf)]
        red -= set() if led else {LEADER_GATE["name"]}
        returning = moment.release.returning and pod.owner not in history.taken_over
        no_heir = not any(other.available and other.role != "silent" for other in peers)
        moment = moment._replace(
            others=tuple(self._as_it_may_seem(step.pod, other) for other in moment.others),
            spec=moment.spec._replace(
                before_pod=moment.spec.before_pod and not pod.running,
                hands_over=moment.spec.hands_over and (step.pod.role == "silent" or no_heir),
            ),
            gates=tuple(
                gate if compared and gate.name in red else gate._replace(fails_since_pod=False) for gate in closed
            ),
            release=moment.release._replace(prepared=True, step_is_full=self._step_is_full(), returning=returning),
            window_closed=False,
        )
        lower = [other for other in moment.members if other.set == step.pod.set and other.name < pod.name]
        behind = pod.owner.ordered and not all(other.ready_for_kubernetes for other in lower)
        peers = map(self._unless_surely_rejected, peers)
        silent = [each for each in (step.pod, *peers) if each.ready and each.role == "silent"]
        may_lead = silent and any(each.revision != "rejected" for each in (step.pod, *silent))
        return behind or may_lead or (step.pod.running and self.world.budget_refuses(pod)) or bool(judge(step, moment))
