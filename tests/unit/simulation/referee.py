"""Puts each step of the controller before the referee, and keeps its complaints."""

import re
from collections import Counter, defaultdict
from math import inf

from tests.referee import judge, judge_rollback
from tests.referee.facts import GATES_KEEP, Act, Evidence, Moment, Step
from tests.referee.invariants import never_served
from tests.unit.simulation.facts import gate_facts, moment_facts, pod_facts, release_facts, shard_facts
from tests.unit.simulation.history import DEADLINE, FAILURE_LIMIT, RESULT_AGE, SAME_PLAN, SLACK, History
from tests.unit.simulation.world import BAD_IMAGES

_MOST_HANDOVERS_A_MINUTE = 10


def advised(status):
    """The name of the pod that status tells a person to replace or delete."""
    advice = re.search(r"(?:rollout (?:replace|allow-eviction) \w+|delete pod) (\w+-\d+)", status.get("message", ""))
    return advice and advice[1]


def _let_go(status):
    """By UID, why."""
    return {r["uid"]: r.get("cause") for r in status.get("replacements", ()) if r.get("state") == "Removing"}


def _granted(status):
    return {uid for uid, cause in _let_go(status).items() if cause == "Eviction"}


class Referee:
    """Of one rollout. `beside` is the referee of another in the namespace."""

    def __init__(self, name, application, spec, beside=None):
        self.name, self.world, self.application, self.spec = name, application.world, application, spec
        self.history, self.membership = History(name, application, spec), application.membership
        application.referee = self.membership.referee = self
        self.namespace, self.violations, self.seen = [], [], Counter()
        if beside:
            self.namespace, self.violations, self.seen = beside.namespace, beside.violations, beside.seen
            self.world.namespace = beside.world.namespace
            self.world.namespace.append(self.world)
            self.world.publish()
        self.namespace.append(self)
        self.bad_advice = []  # It harms nothing by itself, so the story goes on.
        self.rolled_back = set()  # the sets that nobody has changed since
        self.evidence = defaultdict(set)  # by (set, image), what spoke against a release once it could be failed
        self._grants = {}  # by pod, the step, the facts and the time of its latest grant
        self._passed_for = defaultdict(set)  # by pod, the checks that passed at any step on it
        self.overrode = -inf  # when a pod was last taken past everything
        self._drain_stored = {}  # by UID, since when status has said that its beforePod runs
        self._handovers = defaultdict(list)  # by pod, when
        self._leaving_stored = {}  # by run of beforeScaleDown, since when status has named it
        self.history.on_tick = self.gather_evidence

    @property
    def now(self):
        return self.world.clock.seconds

    def require(self, kind, condition, complaint):
        if not condition:
            self._complain([f"{kind}: {complaint}"])

    def _complain(self, complaints):
        self.violations += [f"{complaint} (at {self.now:.2f} s)" for complaint in complaints]

    def facts(self, act, pod, cause="release", **more):
        self.history.sample()
        if self.membership.is_leaving(pod):
            cause = "override without hooks" if pod.allowed else "scale-down"
        elif pod.override:
            cause = "override" if pod.override == pod.uid else "override without hooks"
        promised = [
            other
            for each in self.namespace
            for other in each.world.pods.values()
            if (other in each.application.before_pod and not each.has_given_up(other))
            or other.uid in _granted(each.history.status)
        ]
        step = Step(act, pod_facts(self.history, pod.name, is_subject=True), cause, **more)
        return step, moment_facts(self.history, pod, promised)

    def has_given_up(self, pod):
        owed = (record.get("uid") for record in self.history.status.get("replacements", ()))
        return pod.name in self.history.given_up and pod.uid not in owed

    def _judge(self, act, pod, cause="release", **more):
        step, moment = self.facts(act, pod, cause, **more)
        self.overrode = self.now if step.cause.startswith("override") else self.overrode
        if any(self.now - each.overrode < 0.1 for each in self.namespace):  # It takes room with no warning.
            moment = moment._replace(budget=None)
        self.seen["overridden" if pod.override else act.value] += 1
        self._passed_for[pod] |= self.passing(pod)
        if act is not Act.HAND_OVER:
            self._note_role(pod, step)
        if moment.spec.shard_max_unavailable and any(o.away and o.shard != step.pod.shard for o in moment.members):
            self.seen["beside another shard"] += 1
        self.seen.update(["on a standby"] * step.pod.standby + ["for a scale-down"] * (step.cause == "scale-down"))
        if act in (Act.REMOVE, Act.GRANT):
            # A gate that was asked in the very moment in which another pod went is void for the controller.
            went = max(self.history.came_or_went.values(), default=0) + SAME_PLAN
            answers = self.application.answers_for(pod.name)
            passed = {gate.name for gate in moment.gates if gate.passed_ago < 1.5 and answers[gate.name].at > went}
            # While another pod's hook runs, what a gate said before is no witness against this one.
            # A pod that need not meet the gates waits for no answer.
            ungated = pod.override or step.pod.down or never_served(step.pod) or moment.outage
            hooked = inf in (ended for other, ended in self.application.before_pod.items() if other is not pod)
            self.history.surely_went_on[pod.name] = set() if hooked or ungated else passed
        self._complain(judge(step, moment))
        return step, moment

    def _note_role(self, pod, step):
        (self.history.left_leading.add if step.pod.role == "leads" else self.history.left_leading.discard)(pod)

    def passing(self, pod):
        return {name for name, answer in self.application.answers_for(pod.name).items() if answer.result.passed}

    def _cause(self, pod, status=None):
        """A pod that both a release and a drain want is prepared for whichever status names."""
        records = (status or self.history.status).get("replacements", ())
        causes = {r.get("cause") for r in records if r.get("uid") == pod.uid}
        return "drain" if pod in self.history.asked_for and causes <= {"Eviction"} else "release"

    def _went(self, pod):
        self.history.went(pod, self._passed_for.pop(pod, set()) | self.passing(pod))
        # A pass counts until the pod is let go, and that until a drainer comes.
        passes = {check: self._passed_at(check, pod) for check in self.history.went_on[pod.name]}
        self.history.just_passed[pod.name] = {c for c, at in passes.items() if self.now - at <= 2 * GATES_KEEP + SLACK}
        self.history.forget({pod.name} - {*pod.owner.names})
        if pod.override.endswith("/no-hooks") or pod.name not in pod.owner.names:
            self.application.undrain({pod.name})

    def scaled_away(self):
        """A pod that a scale-down has taken is owed no afterPod."""
        wanted, drained = self.world.members(), {pod.name for pod in self.application.before_pod}
        there = {name for name, pod in self.world.pods.items() if not pod.terminating}
        self.history.forget(self.world.pods.keys() - there - wanted.keys())
        self.application.undrain((drained | self.application.drained) - there - wanted.keys())

    def handover(self, leader, candidate):
        if leader is None or leader.terminating:
            return
        facts = candidate and candidate is not leader and pod_facts(self.history, candidate.name)
        facts = facts and facts._replace(shard=shard_facts(self.history, candidate.name, is_asked=True))
        _, moment = self._judge(Act.HAND_OVER, leader, self._cause(leader), candidate=facts)
        self.history.handed_over[leader] = self.now, inf
        self.history.passed_at_handover[leader] = {gate.name for gate in moment.gates if gate.passed_ago < inf}
        self._handovers[leader] = [at for at in self._handovers[leader] if at > self.now - 60] + [self.now]
        backs_off = len(self._handovers[leader]) <= _MOST_HANDOVERS_A_MINUTE
        self.require("rule", backs_off, f"{leader.name} is told to hand over again and again")

    def before_pod(self, pod):
        # A hook is judged when it is stored, and again if it runs later. The next controller takes it for begun.
        stored = self._drain_stored.get(pod.uid, inf)
        # A scale-down that is undone at once interrupts a hook. To run it again is no new step.
        resumed = stored <= self.history.drained_at.get(pod.name, -inf)
        if stored >= (self.history.controller_since or 0) and not resumed and abs(self.now - stored) > SAME_PLAN:
            self._judge(Act.BEFORE_POD, pod, self._cause(pod))
        self.history.drained_at[pod.name] = self.now
        self.history.ready_at_hook -= set() if pod.suffers("drained") else {pod}
        # A removal in the same plan may have cost it its quorum since the hook was stored.
        was_ready = pod.serving or (stored <= pod.changed <= stored + SAME_PLAN and self.world.lacks_only_quorum(pod))
        self.history.ready_at_hook |= {pod} if was_ready else set()

    def scale_hook(self, run):
        """The first call in its stage."""
        name, each = run.about.metadata.name, self.world.sets[run.about.metadata.name[0]]
        pod, moment = self.world.pods.get(name), Moment(stopped=not each.replicas)
        if run.stage == "beforeScaleDown":
            # It was judged when it was stored, and the next controller has to take it for begun.
            self.require("rule", run.run in self._leaving_stored, f"{name} is emptied, but status does not say so")
            return
        act, facts = Act.JOIN if run.stage == "afterScaleUp" else Act.FORGET, pod_facts(self.history, name)
        if pod and (pod.uid != run.about.metadata.uid if run.about.metadata.uid else not pod.terminating):
            facts = facts._replace(state="missing")
        self.seen[act.value] += 1
        self._complain(judge(Step(act, facts, "scale-down"), moment))

    def surplus_deletion(self, pod):
        """By anyone, with the webhook's consent."""
        status, unguarded = self.history.status, "deletionTimestamp" in self.history.rollout.get("metadata", ())
        member = self.membership.is_leaving(pod) or (self.membership.is_lost(pod.name) and pod.owner.replicas)
        guarded = status.get("targets") and pod.owner_uid == pod.owner.uid and not (unguarded or status.get("obstacle"))
        if member and guarded and not pod.allowed:
            self.require("rule", pod.uid in _let_go(status), f"{pod.name} is deleted, but it was not prepared")

    def removal(self, pod, preconditions, evict):
        how = {"names_uid": preconditions.get("uid") == pod.uid, "past_budget": bool(self.world.budget) and not evict}
        step, _ = self._judge(Act.REMOVE, pod, **how)
        if pod.restarts >= 3:  # A new controller's first plan may roll the release back over it too.
            self.gather_evidence()
        if never_served(step.pod) and step.pod.running and not pod.override:
            self.history.hurried.add(pod)
        self._went(pod)

    def eviction(self, pod):
        history = self.history
        deleted = not history.rollout or "deletionTimestamp" in history.rollout["metadata"]
        # A webhook that no controller has answered for a minute fails open.
        hindered = max(history.blind_until, history.deaf_until, history.hindered_until) > self.now - 60
        unattended = hindered and self.now - history.asked_for[pod] >= 60 and pod.uid not in _granted(history.status)
        cannot_work = history.status.get("obstacle") or not pod.owner_uid or pod.name not in pod.owner.names
        if deleted or cannot_work or unattended:
            history.lost(pod)
            return
        step, moment = self.facts(Act.EVICT, pod, "drain")
        # The webhook has only the node's clock to go by.
        step = step._replace(pod=step.pod._replace(unready_for=step.pod.unready_for + self.world.clock_behind))
        complaints = judge(step, moment)
        # It reads a grant, which the controller may not have had the time to take back. Our own steps always count.
        if complaints and pod in self._grants and not (history.steady and self.now - history.stirred > RESULT_AGE):
            then_step, then, granted_at = self._grants[pod]
            ours = {other.name: other for other in moment.others if other.successor or other.drained}
            others = tuple(ours.get(other.name, other) for other in then.others)
            gates = tuple(self._aged(gate, pod, granted_at) for gate in then.gates)
            complaints = judge(then_step._replace(act=Act.EVICT), then._replace(others=others, gates=gates))
        self.seen[Act.EVICT.value] += 1
        self._complain(complaints)
        if pod.uid in _let_go(history.status):
            self._went(pod)
            if "release" not in history.status:  # It has gone before the controller could know of one.
                history.old_faults.pop(pod.name, None)
        else:
            history.lost(pod)

    def deletion(self, pod):
        """By someone else. That of a pod which was let go looks like its eviction or removal."""
        (self._went if pod.uid in _let_go(self.history.status) else self.history.lost)(pod)

    def _passed_at(self, check, pod):
        return self.application.passed.get(self.application.question(check, pod.name), -inf)

    def _aged(self, gate, pod, since):
        latest = self.now - self._passed_at(gate.name, pod) - 0.1
        return gate._replace(passed_ago=min(gate.passed_ago + self.now - since, latest))

    def creation(self, each, name, image):
        """With `protect.revisions`, only the controller moves a pod off the last complete template."""
        history, former, status = self.history, self.world.former.get(name), self.history.status
        cause = next((r["cause"] for r in status.get("replacements", ()) if r["pod"] == name and r.get("uid")), "")
        moved, deleted = cause not in ("", "Eviction"), "deletionTimestamp" in history.rollout["metadata"]
        if moved or deleted or (former and former.image == image):
            return
        drained = cause and any(t["name"] == each.name and t.get("currentRevision") for t in status.get("targets", ()))
        lost = (drained and name not in history.scaled_out) or former in history.lost_pods
        if lost and history.complete[each] == {former.image}:
            self.require("exposure", False, f"{name} was lost, and has come back on {image}")
        # The webhook reads status, so only a hold that is stored binds it.
        known = any(
            t.get("updateRevision") == each.revision and t.get("currentRevision") for t in status.get("targets", ())
        )
        held = status.get("phase") == "Failed" or status.get("reason") == "AwaitingPromotion"
        if known and held and image == each.image:
            self.seen[Act.CREATE.value] += 1
            step = Step(Act.CREATE, pod_facts(history, name))
            self._complain(judge(step, Moment(release=release_facts(history, each))))

    def gather_evidence(self):
        """Each second in which a controller could count it against a release."""
        history, application = self.history, self.application
        if history.controller_since is None or history.frozen or not history.status.get("release"):
            return
        found = set()
        for name, pod in self.world.members().items():
            each = self.world.sets[name[0]]
            if pod and pod.image != each.image:
                continue
            if history.complete[each] == {each.image} and each not in history.taken_over:
                continue  # Its set has no new template, so it is no updated pod.
            closed = not all(answer.result.passed for answer in application.answers_for(name).values())
            unwell = not (pod and history.surely_available(pod)) or pod.suffers("sick")
            owed = application.broken & {"afterPod", "typo"} or (pod and pod in application.awaits_retry)
            history.troubled[name, each.image] += unwell or closed or bool(owed)
            if pod and (history.troubled[name, each.image] >= DEADLINE - SLACK or pod.restarts >= 3):
                found.add(self._evidence_of(pod, unwell or pod.restarts >= 3))
        failures = {at for i in self.world.images() for at, o in application.measurements[i] if o == "failed"}
        found |= {Evidence(analysis=True)} if len(failures) > FAILURE_LIMIT else set()
        for each in self.world.sets.values() if found else ():
            self.evidence[each, each.image] |= found

    def _evidence_of(self, pod, unwell):
        history, fault = self.history, self.history.lasting_fault(pod)
        checks = [*self.spec.get("gates", ()), {"name": "lookup", "http": {}}]
        gates = (gate_facts(history, pod, check)._replace(passed_ago=inf) for check in checks)
        fresh = history.just_passed.get(pod.name, ())
        return Evidence(
            own_fault=unwell and (pod.suffers("sidecar") or not fault or fault != history.old_faults.get(pod.name)),
            after_pod=pod in self.application.failed_on,
            gates=tuple(gate if gate.name in fresh else gate._replace(fails_since_pod=False) for gate in gates),
            changed=history.reshaped > history.removed.get(pod.name, (None, inf))[1],
        )

    def rollback(self, each, image):
        history = self.history
        self.seen["rolled back"] += 1
        self.gather_evidence()
        self.require("rule", self.spec["onFailure"] == "Rollback" and not history.frozen, "nobody asked for a rollback")
        self._complain(min(map(judge_rollback, self.evidence[each, each.image] or [Evidence()]), key=len))
        self.require("rule", image in history.complete[each], f"{image} is not the last complete template")
        self.require("rule", each not in self.rolled_back, "one release was rolled back twice")
        self.rolled_back.add(each)

    def at_fault(self, pod):
        """As far as the controller can tell. A gate on the whole application speaks of no pod."""
        history, answers = self.history, self.application.answers_for(pod.name)
        own = ["lookup", *(g["name"] for g in self.spec.get("gates", ()) if "http" in g and "pods" not in g)]
        fails = any(pod.name in answers[check].result.failed for check in own if check in answers)
        ill = pod.image in BAD_IMAGES or pod.suffers("lag") or pod in self.application.failed_on
        keys = self.application.keys
        misled = self.now - keys.misled_at.get(pod, -inf) < RESULT_AGE
        ill |= "shards" in self.spec and (not keys.answers(pod) or misled or pod.name in keys.moved_at)
        ill |= self.world.shards.of(pod.name) in self.world.shards.renamed
        # While a watch hides the newest template, a pod that has it seems to be on a rejected one.
        seen = {pod.owner.revisions.get(target.get("updateRevision")) for target in history.status.get("targets", ())}
        ill |= history.deaf_until > self.now and pod.image == pod.owner.image and pod.image not in seen
        return fails or ill or history.rejected(pod) or not history.surely_available(pod)

    def status(self, old, new):
        history = self.history
        for pod in self.world.members().values():
            if pod and pod.uid in _granted(new) - _granted(old):
                self._grants[pod] = *self._judge(Act.GRANT, pod, "drain"), self.now
        self._judge_scaling(old, new)
        if new.get("targets") and not old.get("targets"):
            history.first_status()
        if advised(new) != advised(old) and (pod := self.world.members().get(advised(new))) and not self.at_fault(pod):
            self.bad_advice.append(
                f"rule: status advises to replace {pod.name}, which is healthy (at {self.now:.2f} s)"
            )
        draining = {r["uid"] for r in new.get("replacements", ()) if r.get("state") == "Draining"}
        for pod in filter(None, history.members().values()):
            if pod.uid in draining - self._drain_stored.keys() and pod not in self.application.before_pod:
                self._judge(Act.BEFORE_POD, pod, self._cause(pod, new))
        self._drain_stored = {uid: self._drain_stored.get(uid, self.now) for uid in draining}
        self._judge_timed_step(old.get("release", {}), new.get("release", {}))
        before = {target["name"]: target.get("updateRevision") for target in old.get("targets", ())}
        for target in new.get("targets", ()):
            each = self.world.sets[target["name"]]
            image = each.revisions.get(target.get("updateRevision"))
            if (earlier := each.revisions.get(before.get(each.name))) and image and earlier not in (image, each.image):
                self._superseded(each, earlier)
            if new.get("phase") == "Failed" and old.get("phase") != "Failed" and image == each.image:
                pods = (self.world.pods.get(name) for name in new.get("release", {}).get("failedPods", ()))
                history.failed |= {p.name: image for p in pods if p and p.owner is each and not history.is_well(p)}
            # Of a set that it takes for empty, status makes no template complete.
            claimed = target.get("ordinals") or target.get("currentRevision") == target.get("updateRevision")
            is_current = (target["uid"], target["observedGeneration"]) == (each.uid, each.generation)
            if new.get("phase") == "Complete" and each.replicas and (claimed or is_current):
                # It has never seen a pod on another template, or a late watch hides a scale-up from it.
                late = history.deaf_until > self.now and history.reshaped > self.now - 6
                made_anew = target["uid"] not in [earlier["uid"] for earlier in old.get("targets", ())]
                if ((each in history.taken_over or made_anew) and "release" not in old) or late:
                    history.complete[each].add(image)
                self.require("exposure", image in history.complete[each], f"Complete, but {image} has not earned it")
                if "release" in old and is_current:
                    history.completed(each, image)

    def _judge_scaling(self, old, new):
        """Once status has a step, the next controller and the webhook act on it."""
        emptied, before = self.membership.emptied, {entry["pod"]: entry for entry in old.get("scaling", ())}
        seen = {t["name"] for key in ("targets", "absentTargets") for t in old.get(key, ()) if t.get("members")}
        for target in (t for t in new.get("targets", ()) if t.get("members") and t["name"] not in seen):
            self.membership.first_sight(self.world.sets[target["name"]], target)
        following = {e["pod"]: e for e in new.get("scaling", ()) if e["state"] in ("Emptying", "Prepared", "Left")}
        for name in emptied.keys() - following.keys():
            del emptied[name]
        for name, entry in following.items():
            pod = self.world.pods.get(name)
            if entry["state"] == "Emptying" and entry["run"] not in self._leaving_stored:
                self._leaving_stored[entry["run"]] = self.now
                emptied.pop(name, None)
                self._judge(Act.EMPTY, pod, "scale-down")
                emptied[name] = "begun"
            elif entry["state"] == "Prepared" and before.get(name, {}).get("state") != "Prepared":
                self._judge(Act.REMOVE, pod, "scale-down")

    def _superseded(self, each, image):
        self.evidence.pop((each, image), None)
        for name in each.names:
            del self.history.troubled[name, image]
        if image not in self.world.images():
            self.application.measurements.pop(image, None)

    def _judge_timed_step(self, old, new):
        if new.get("retries", 0) > old.get("retries", 0):
            self.application.measurements.clear()
        if not (new and old.get("id") == new["id"] and old.get("step", 0) == 0 < new.get("step", 0)):
            return
        self.seen["past the timed step"] += 1
        promoted = self.history.rollout["metadata"].get("annotations", {}).get("statefulrollout.io/promote")
        bad = [each for each in self.history.forward() if each.image == "errors"]
        if "analysis" in self.spec and promoted != f"{new['id']}/0":
            canaries = [p for each in bad for p in self.world.members(each).values() if p and p.image == "errors"]
            exposed = any(map(self.history.surely_available, canaries))
            self.require("exposure", not exposed, "a revision that fails its analysis has passed a timed step")
