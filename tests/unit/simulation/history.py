"""What has really happened so far: which templates were complete, whom we removed, and who was seen to lead."""

from collections import Counter, defaultdict
from math import inf

DEADLINE = 40
TIMED_STEP, PAUSE, MANUAL_STEP = 1, 5, 2
DOWN_AFTER = 30
FAILURE_LIMIT = 1
# Timestamps are cut to whole seconds, and the truth is sampled once a second.
SLACK = 2
# A check is repeated each second, so its result may be this much behind the truth.
RESULT_AGE = 3
# The steps of one plan are taken one after another, but were decided together.
SAME_PLAN = 0.01


class History:
    def __init__(self, name, application, spec):
        self.name, self.world, self.application, self.spec = name, application.world, application, spec
        self.controller_since = 0.0  # None while no controller runs
        self.blind_until = 0.0  # the controller may have seen no pod change before this
        self.deaf_until = 0.0  # one of its watches was late or dead
        self.hindered_until = 0.0  # one of its requests has failed
        self.changed = self.reshaped = 0.0  # when a template or the spec last changed; and the spec or the scale
        self.rollout_since = self._rescaled = 0.0
        self.stirred = 0.0  # when anything last changed
        self.served = defaultdict(float)  # by shard, when a pod was last Ready or drained by us
        self.came_or_went = {}  # by name, when

        self.complete = {each: {each.image} for each in self.world.sets.values()}  # what may pass for the last complete
        self.promoted = set()  # the images, one for each set, that may go past the manual step
        self.pause_ends = {}  # by such images, when the timed step may be over
        self.taken_over = set()  # the sets that their rollout found empty or in mid-release, until one is complete
        self._at_rest = set()  # those that were whole and up to date when their rollout was made
        self.new_sets = set()  # found with no pod: what their first pod runs is no release
        self.failed = {}  # by name, the image of a pod that has failed a release
        self.troubled = Counter()  # by (name, image), the seconds that count towards a deadline

        self.removed = {}  # by name, the pod that we last removed or let go, and when
        self.scaled_out = set()  # those names that have been out of their set since
        self.hurried = set()  # the pods that went while they ran, as successors that were never Ready
        self.left_leading = set()  # the pods that led at our latest step on them, other than a hand-over
        self.went_on = {}  # by name, the checks that passed when a pod went, and have not passed beside a successor
        self._passed_again = {}  # by name and check, when it left `went_on`
        self.just_passed = {}  # by name, the checks whose pass was fresh when its latest pod went
        self.surely_went_on = {}  # by name, the gates that had only just passed when its latest pod went
        self.drained_at = {}  # by name, when its latest beforePod began
        self.given_up = set()  # the names whose afterPod a deleted rollout need not run
        self.old_faults = {}  # by name, how the pod on the last complete template was failing when it was removed
        self.maybe_back, self.surely_back = set(), set()  # the names whose successor has been available
        self._were_available = set()
        self.ready_at_hook = set()  # the pods that were Ready when a beforePod hook began
        self.asked_for = {}  # by pod, when a drainer first asked for it
        self.lost_pods = set()  # those that others deleted while the rollout knew what to bring back

        self.seen_leading = {}  # by pod, since when
        self.handed_over = {}  # by pod: when its latest hand-over began, and when it was seen to end or inf
        self.passed_at_handover = {}  # by pod, the gates that had passed when that began
        self.answered_at = {}  # by pod, when it last told its role
        self.failing = defaultdict(set)  # by question, the pods that it has failed on or over since it last passed
        self._members, self._serves, self._last_steady = self.world.members(), set(), 0.0
        self._last_heard = 0.0  # when it was last steady, and no watch of sets or rollouts was late
        self.world.on_change, self.on_tick = self.watch, None

    @property
    def now(self):
        return self.world.clock.seconds

    @property
    def rollout(self):
        return self.world.store.objects["statefulrollouts"].get(self.name, {})

    @property
    def status(self):
        return self.rollout.get("status", {})

    @property
    def frozen(self):
        return self.spec["paused"] or self.spec["progressDeadline"] != f"{DEADLINE}s"

    @property
    def soak(self):
        return int(self.spec["soak"].removesuffix("s"))

    @property
    def steady(self):
        """Whether a controller has had the time to see, and to store, what was true a moment ago."""
        return self.controller_since is not None and self.now - max(self.blind_until, self.hindered_until) >= SLACK

    def has_surely_seen(self, moment):
        """Whether a controller has stored what has been true since then."""
        known = self.status.get("targets") and not self.status.get("obstacle")
        return bool(known) and self.steady and self.now - max(moment, self.deaf_until, self.controller_since) > SLACK

    def members(self):
        """Those that the sets want, and those that have yet to leave."""
        return self.world.members() | self.application.membership.leaving()

    def age(self, moment):
        """At most. Of a change from before its start, a controller has only the word of the node's clock."""
        unseen = self.controller_since is None or moment <= self.controller_since + 1
        return self.now - moment + (self.world.clock_behind + 1 if unseen and self.world.clock_behind else 0)

    def available(self, pod):
        return pod is not None and pod.serving and self.age(pod.changed) >= self.soak

    def surely_available(self, pod):
        """So long that the controller must know."""
        return pod.serving and self.now - max(pod.changed, pod.turned, self.blind_until) >= self.soak + SLACK

    def role(self, pod):
        last = self.spec["order"].get("last")
        return self.application.role(pod, by_label="selector" in last) if last else "follows"

    def shown_role(self, pod):
        """A fresh answer stands, even if the truth has moved on. One from before our own hook or hand-over does not."""
        application, shard = self.application, self.application.keys.known(pod.name)
        at, asked, result = application.answers.get(("lookup", shard), (-inf, (), None))
        if pod.name in asked and at >= max(self.now - RESULT_AGE, application.acted[shard] - SAME_PLAN, pod.created):
            return "leads" if pod.name in result.leaders else "silent" if pod.name in result.failed else "follows"
        return self.role(pod)

    def outdated(self):
        return [pod for pod in self.world.members().values() if pod and pod.image != pod.owner.image]

    def forward(self):
        """The sets whose template has surely never been complete."""
        return [each for each in self.world.sets.values() if each.image not in self.complete[each]]

    def rejected(self, pod):
        """Whether it may be on a template that was neither complete nor is wanted."""
        unknown = pod.owner in self.taken_over and pod.name in self.removed
        return pod.image != pod.owner.image and (unknown or self.complete[pod.owner] != {pod.image})

    def step_holds(self):
        return "steps" in self.spec and self.world.images() not in self.promoted

    def step_size(self):
        return MANUAL_STEP if self.now >= self.pause_ends.get(self.world.images(), inf) else TIMED_STEP

    def is_well(self, pod):
        """A check that fails beside a pod on a rejected template may be failing over that one."""
        results = {check: answer.result for check, answer in self.application.answers_for(pod.name).items()}
        failing = (check for check, each in results.items() if not (each.passed or each.inconclusive))
        fails = any(check != "lookup" or pod.name in results[check].failed for check in failing)
        return pod.serving and (not fails or any(map(self.rejected, self.world.pods.values())))

    def lasting_fault(self, pod):
        bad_disk = pod.name in self.world.bad_disks and pod.started is not None and pod.crashes
        return "no room" if pod.unschedulable else "disk" if bad_disk else None

    def release(self, each, image):
        if image != each.image:
            self.world.set_image(each, image)
            self.changed = self.now
            self.failed = {name: bad for name, bad in self.failed.items() if name.rpartition("-")[0] != each.name}

    def scaled(self):
        """An ordinal that was out of the set for a moment is a new one."""
        self.lost_pods.clear()
        self.reshaped = self._rescaled = self.now
        self.application.membership.sample()

    def lost(self, pod):
        """Someone else has deleted it. The webhook knows only of the pods and the scale that a controller has seen."""
        known = any(t["name"] == pod.owner.name and t.get("currentRevision") for t in self.status.get("targets", ()))
        if known and max(pod.created, self.reshaped) < self._last_steady and self._rescaled < self._last_heard:
            self.lost_pods.add(pod)

    def went(self, pod, passing):
        """By our doing. `passing` are the checks that passed then."""
        self.removed[pod.name] = pod, self.now
        self.went_on[pod.name] = self.went_on.get(pod.name, set()) | passing
        self.scaled_out.discard(pod.name)
        self.maybe_back.discard(pod.name)
        self.surely_back.discard(pod.name)
        if self.complete[pod.owner] == {pod.image}:
            # A pod is taken to be unschedulable only after 15 s.
            settled = self.now - max(pod.changed, self.blind_until) > SLACK + 15 * pod.unschedulable
            in_a_release = pod.image != pod.owner.image  # Else it is simply missing when one begins.
            self.old_faults[pod.name] = self.lasting_fault(pod) if settled and in_a_release else None

    def forget(self, names):
        """The controller can no longer know that it was the one to replace these pods."""
        self.maybe_back.update(names)
        self.application.keys.forget(names)
        for name in names:
            self.old_faults.pop(name, None)
            self.surely_went_on.pop(name, None)

    def controller_is_killed(self):
        """What it has only just learned, it may not have stored."""
        self.controller_since = None
        stored = self.now - SLACK
        self.seen_leading = {pod: since for pod, since in self.seen_leading.items() if since < stored}
        for name, check in (each for each, at in self._passed_again.items() if at >= stored):
            self.went_on[name].add(check)

    def new_rollout(self):
        """It knows nothing but what the sets and pods show."""
        pods, self.rollout_since = self.world.members(), self.now
        self._give_up_hooks()
        self.application.undrain(self.given_up)
        self.application.prepared &= not self.application.after_release_fails
        self.given_up.clear()
        self.forget(pods)
        for memory in (self.failed, self.seen_leading, self.lost_pods, self.application.handing_over):
            memory.clear()
        settled = all(pod and pod.image == pod.owner.image and self.available(pod) for pod in pods.values())
        self._at_rest = {each for each in self.world.sets.values() if (settled or self.now < 1) and each.replicas}
        # A controller that is blind may first see an earlier or a later state.
        blind = self.blind_until > self.now >= 1
        self.taken_over = {each for each in self.world.sets.values() if blind or each not in self._at_rest}
        for each in self.world.sets.values():
            self.complete[each] |= {each.revisions[each.current or each.revision]}
            if len(images := {pod.image for pod in self.world.pods_of(each) if not pod.terminating}) <= 1:
                self.complete[each] |= images or {each.image}

    def first_status(self):
        """If nothing has changed since a controller could last see, it has found the sets as they were."""
        changes = (*self.came_or_went.values(), *(pod.changed for pod in self.world.pods.values()))
        if max(self.changed, self.reshaped, *changes) + self.soak < self._last_heard < self.rollout_since:
            self.taken_over -= self._at_rest

    def _give_up_hooks(self):
        """A deleted rollout does that for the pods that do not come back within the deadline, or stand by in no set."""
        late = {name for name, pod in self.world.members().items() if not (pod and self.surely_available(pod))}
        late |= {name for name, pod in self.world.pods.items() if not (pod.owner.exists or pod.active)}
        late |= self.drained_at.keys() - self.members().keys()
        self.given_up |= {name for name, at in self.drained_at.items() if self.now - at >= DEADLINE} & late

    def completed(self, each, image):
        self.taken_over.discard(each)
        self.old_faults = {name: fault for name, fault in self.old_faults.items() if name not in each.names}
        self.complete[each] = {image} | self.complete[each] & {each.image}
        self.promoted &= {self.world.images()} if self.outdated() else set()

    def answered(self, question):
        """A gate or the lookup has just told the controller something."""
        check, result = question[0], self.application.answers[question].result
        members = {n: pod for n, pod in self.members().items() if self.application.question(check, n) == question}
        if result.passed:
            # A pass says nothing of a pod that is unavailable, or already on its way.
            going = self.application.before_pod.keys() | self.handed_over.keys()
            self.failing[question] = {p for p in self.failing[question] if p in going or not self.surely_available(p)}
            for name, checks in self.went_on.items():
                # Only a pass that the controller must have taken as a pass with that pod.
                if (pod := members.get(name)) and self.surely_available(pod) and pod is not self.removed[name][0]:
                    self._passed_again |= {(name, check): self.now} if check in checks else {}
                    checks.discard(check)
        elif not result.inconclusive:
            blamed = result.failed | self.removed.keys()
            self.failing[question].update(pod for name, pod in members.items() if pod and name in blamed)
        if check == "lookup":
            self._see_leaders([pod for name, pod in members.items() if pod and pod.running and name in result.leaders])

    @property
    def _is_busy(self):
        return any(map(self.status.get, ("release", "evictions", "scaling")))

    def _see_leaders(self, pods):
        if self._is_busy:
            self.seen_leading = dict.fromkeys(pods, self.now) | self.seen_leading

    def _looks_new(self, each):
        """It was made anew, and before a controller has seen that, no pod is left on a revision that one has seen."""
        if not each.exists or any(target["uid"] == each.uid for target in self.status.get("targets", ())):
            return False
        known = [t for key in ("targets", "absentTargets") for t in self.status.get(key, ()) if t["name"] == each.name]
        pods = [pod for pod in self.world.members(each).values() if pod and not pod.terminating]
        return each.incarnation > 1 and not any(not known or p.revision in known[0].get("templates", ()) for p in pods)

    def watch(self):
        """After each change of the world."""
        self.stirred = self.now
        self.sample()

    def sample(self):
        now, members = self.now, self.members()
        drained = self.ready_at_hook & self.application.before_pod.keys()
        self.came_or_went |= {name: now for name, pod in members.items() if self._members.get(name, pod) is not pod}
        keys, there = self.application.keys, (pod for pod in self.world.pods.values() if not pod.terminating)
        serves = {keys.known(pod.name) for pod in there if pod.serving or pod in drained}
        self.served |= dict.fromkeys(serves | self._serves, now)
        self._members, self._serves = members, serves
        self.scaled_out |= self.removed.keys() - members.keys()
        for name, (gone, _) in self.removed.items():
            pod = members.get(name)
            if name in self.surely_back or pod is gone:
                continue
            self._were_available |= {pod} if self.available(pod) else set()
            if pod in self._were_available and not keys.is_joining(pod):
                self.maybe_back.add(name)
                self.surely_back |= {name} if self.surely_available(pod) else set()
        self.failed = {n: bad for n, bad in self.failed.items() if not (members.get(n) and self.is_well(members[n]))}
        if "last" in self.spec["order"]:
            self._sample_roles()
        self.new_sets |= {each for each in self.taken_over if not any(map(members.get, each.names))}
        for each in filter(self._looks_new, self.world.sets.values()):
            self.scaled()
            self.new_sets.add(each)
        for pod in (pod for pod in members.values() if pod and pod.owner in self.new_sets):
            self.new_sets.remove(pod.owner)
            self.complete[pod.owner].add(pod.image)
        unseen = "release" not in self.status and not self.has_surely_seen(self.changed)
        for each in self.world.sets.values() if unseen else ():
            # A template that came and went unseen, and that every pod is available on.
            images = {pod.image if self.available(pod := members[name]) else None for name in each.names}
            self.complete[each] |= images - {each.image, None} if len(images) == 1 else set()
        canaries = (p for p in members.values() if self.available(p) and p.image == p.owner.image)
        for pod in (p for p in canaries if self.complete[p.owner] != {p.image} or p.owner in self.taken_over):
            self.pause_ends.setdefault(self.world.images(), max(pod.created, now - SLACK) + PAUSE)
        if forward := self.forward():
            # A step that covers all pods holds none.
            if 0 < sum(each.replicas for each in forward) <= self.step_size():
                self.promoted.add(self.world.images())
            for each in forward:
                pods = [members[name] for name in each.names]
                ran_in_full = pods and all(pod and pod.serving and pod.image == each.image for pod in pods)
                if ran_in_full and not self.step_holds() and not ("analysis" in self.spec and each.image == "errors"):
                    self.complete[each].add(each.image)

    def _sample_roles(self):
        roles = {pod: self.role(pod) for pod in self.world.pods.values()}
        self.answered_at |= {pod: self.now for pod in roles if "silent" not in (roles[pod], self.shown_role(pod))}
        leaders = [pod for pod, role in roles.items() if role == "leads"]
        known = self.application.keys.known
        led = {known(pod.name) for pod in leaders}
        for pod in (pod for pod, role in roles.items() if role == "follows" and known(pod.name) in led):
            self.seen_leading.pop(pod, None)
            if self.steady and self.handed_over.get(pod, (0, 0))[1] == inf:
                self.handed_over[pod] = self.handed_over[pod][0], self.now
        if not self._is_busy:
            self.seen_leading.clear()
        elif self.steady and "selector" in self.spec["order"]["last"] and self.now - self.stirred >= 1:
            self._see_leaders(leaders)

    def tick(self, *, blind, deaf):
        if deaf:
            self.deaf_until = self.now + 1
        if blind:
            self.blind_until = self.now + 1
        self._last_steady = self.now if self.steady else self._last_steady
        self._last_heard = self.now if self.steady and not deaf else self._last_heard
        if "deletionTimestamp" in self.rollout.get("metadata", ()):
            self._give_up_hooks()
        self.sample()
        self.application.membership.sample()
        self.on_tick()
