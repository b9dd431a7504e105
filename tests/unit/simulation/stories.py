"""What can happen to a rollout. A story's number decides its setting and everything that happens in it."""

import random
from itertools import filterfalse

import msgspec

from rollout.model.scaling import Scaling, confirmation
from tests.unit.simulation.api import KINDS, ROLLOUTS
from tests.unit.simulation.application import FAULTS
from tests.unit.simulation.history import DEADLINE, DOWN_AFTER
from tests.unit.simulation.keys import KEY_TROUBLES
from tests.unit.simulation.membership import STAGES
from tests.unit.simulation.objects import stamp
from tests.unit.simulation.person import Person
from tests.unit.simulation.settings import HTTP, PROMETHEUS, draw_stage
from tests.unit.simulation.world import BAD_IMAGES, TROUBLES

IMAGES = ["second", "third", "first"] * 4 + list(BAD_IMAGES)
MOMENTS = [0, 0.4, 1, 1, 2, 3, 7]
LENGTH = 25
HAPPENINGS = []


def happening(weight=1, needs=None):
    """`needs` is the field of the spec without which it cannot happen."""

    def register(method):
        HAPPENINGS.extend([(method, needs)] * weight)
        return method

    return register


def is_shaped(number):
    """Every third story has shards or standbys."""
    return number % 3 == 2


def is_scaled(number):
    """Every fourth guards its scale-downs."""
    return number % 4 == 3


def play(number, without=()):
    """Returns the stage as the story left it. `without` holds the places of the happenings to leave out."""
    random.seed(number)  # for the controller's jitter
    dice = random.Random(number)
    with draw_stage(dice, shaped=is_shaped(number), scaled=is_scaled(number)) as stage:
        story = Story(stage)
        fields = {None, *stage.spec, *stage.spec.get("protect", ())}
        possible = [kind for kind, needs in HAPPENINGS if needs in fields]
        # A story with only some kinds of happening gets further than one with all.
        kinds = {kind for kind in dict.fromkeys(possible) if dice.random() < 0.5} | {Story.release, Story.wait}
        kinds.add(Story.scale_a_little)
        first = dice.choice([Story.release, Story.scale_a_little]) if is_scaled(number) else Story.release
        plot = [first, *dice.choices([kind for kind in possible if kind in kinds], k=LENGTH - 1)]
        for place, kind in enumerate(plot):
            if place not in without and not stage.referee.violations:
                story.dice = random.Random(f"{number}/{place}")
                stage.happenings = place + 1
                kind(story)
        story.end()
    return stage


class Story:
    """Each happening draws what it is not told."""

    def __init__(self, stage):
        self.stage, self.world, self.store, self.referee = stage, stage.world, stage.store, stage.referee
        self.history = stage.referee.history
        self.dice = random.Random(0)
        self.moments = MOMENTS  # how long it may be until the next happening
        self.deleted = False

    def after(self, what, seconds=None):
        self.stage.tell(f"* {what}")
        self.world.publish()
        self.stage.run(self.dice.choice(self.moments) if seconds is None else seconds)

    def at(self, seconds):
        """Waits until then."""
        self.stage.run(seconds - self.history.now)
        return self

    @property
    def _guards_drains(self):
        return "evictions" in self.stage.spec.get("protect", ())

    def some_pods(self):
        """One, if there is any."""
        pods = sorted((pod for pod in self.world.pods.values() if not pod.terminating), key=lambda pod: pod.name)
        return [self.dice.choice(pods)] if pods else []

    # What people do

    @happening(4)
    def release(self, image=None):
        sets = list(self.world.sets.values())
        chosen = sets if image or self.dice.random() < 0.6 else [self.dice.choice(sets)]
        image = image or self.dice.choice(IMAGES)
        for each in chosen:
            if each.image != image:
                self.history.release(each, image)
                self.referee.rolled_back.discard(each)
        for neighbour in self.stage.referees[1:] if image not in BAD_IMAGES else ():
            neighbour.history.release(neighbour.world.sets["z"], image)
            neighbour.world.publish()
        self.after(f"release {self.world.images()}")

    @happening(2)
    def scale(self, replicas=None, name="a"):
        self._set_replicas(self.world.sets[name], self.dice.randint(0, 5) if replicas is None else replicas)
        self.after(f"scale {name} to {self.world.sets[name].replicas}")

    def _set_replicas(self, each, replicas):
        replicas, names = min(replicas, 2) if each.ordered and self.world.standbys else replicas, each.names
        each.replicas, each.generation = replicas, each.generation + 1
        self.history.scaled()
        self.history.forget({*names[replicas:]} - self.referee.membership.leaving().keys())
        self.referee.scaled_away()

    def _a_little(self):
        each = self.dice.choice(list(self.world.sets.values()))
        return each, min(5, max(1, each.replicas + self.dice.choice([-2, -1, -1, -1, 1, 1, 2])))

    @happening(6, needs="scaleDown")
    def scale_a_little(self):
        each, replicas = self._a_little()
        self.scale(replicas, each.name)

    @happening(2, needs="scaleDown")
    def release_and_scale(self):
        self._set_replicas(*self._a_little())
        self.stage.tell(f"* scale to {[each.replicas for each in self.world.sets.values()]}, and in the same write:")
        self.release()

    @happening(2, needs="scaleDown")
    def autoscale(self):
        each, replicas = self._a_little()
        for size in [replicas, each.replicas] * self.dice.randint(1, 3):
            self.scale(size, each.name)

    @happening(needs="scaleDown")
    def webhook_is_missed(self, seconds=None):
        self.stage.webhooks.missed_until = self.history.now + (seconds := seconds or self.dice.choice([2, 10]))
        self.after(f"no webhook answers for deletions for {seconds} s")

    @happening(2, needs="scaleDown")
    def scale_hook_fails(self):
        self.stage.application.membership.failing.add(stage := self.dice.choice(STAGES))
        self.after(f"{stage} fails")

    def allow(self, pod):
        pod.allowed = True
        self.after(f"rollout allow-eviction {pod.name}")

    def confirm_the_loss(self):
        entries = msgspec.convert(self.stage.status["scaling"], list[Scaling])
        self.stage.application.membership.holding -= {entry.pod for entry in entries if entry.state == "Lost"}
        self.stage.annotate("statefulrollout.io/retry", confirmation(entries))
        self.after("retry confirms the loss")

    @happening()
    def pause(self):
        self.stage.edit_spec(paused=not self.stage.spec["paused"])
        self.after(f"paused is {self.stage.spec['paused']}")

    @happening()
    def add_a_gate(self, probe=None):
        probe = probe or self.dice.choice([{"http": HTTP}, PROMETHEUS])
        gates = [gate for gate in self.stage.spec.get("gates", ()) if gate["name"] != "added"]
        self.stage.application.broken.add("added")
        for passed in self.history.surely_went_on.values():  # A gate that is edited is another.
            passed.discard("added")
        self.stage.edit_spec(gates=[*gates, {"name": "added"} | probe])
        self.after("a gate is added, and fails")

    @happening()
    def spec_is_invalid(self):
        self.stage.edit_spec(progressDeadline="soon")
        self.after("the spec is invalid", self.dice.choice([0.4, 3, DEADLINE + 5]))
        self.stage.edit_spec(progressDeadline=f"{DEADLINE}s")
        self.after("the spec is mended")

    @happening(2)
    def promote(self):
        if release := self.stage.status.get("release"):
            self.stage.annotate("statefulrollout.io/promote", f"{release['id']}/{release.get('step', 0)}")
            revisions = {t["name"]: t.get("updateRevision") for t in self.stage.status.get("targets", ())}
            steps = self.stage.spec.get("steps", ())[release.get("step", 0) :]
            images = tuple(each.revisions.get(revisions.get(n), each.image) for n, each in self.world.sets.items())
            self.history.pause_ends[images] = 0
            if not steps or steps[0]["pause"] == "Manual":
                self.history.promoted.add(images)
        self.after("promote")

    def retry(self):
        release = self.stage.status["release"]
        self.stage.annotate("statefulrollout.io/retry", f"{release['id']}/{release.get('retries', 0) + 1}")
        self.history.failed.clear()
        self.after("retry")

    @happening()
    def replace(self):
        # To replace a pod that reports a false key is to vouch for that key.
        for pod in filterfalse(self.stage.application.keys.is_joining, self.some_pods()):
            self.override(pod, hooks=self.dice.random() < 0.5)

    def override(self, pod, *, hooks=False):
        pod.override = pod.uid if hooks else f"{pod.uid}/no-hooks"
        self.after(f"rollout replace {pod.name} ({pod.override})")

    @happening(3)
    def drain(self):
        for pod in self.some_pods() if self._guards_drains else ():
            self.stage.webhooks.drains.setdefault(pod, 0)
            self.after(f"a drain wants {pod.name}")
            if self.dice.random() < 0.2:
                self.stage.webhooks.drains.pop(pod, None)
                self.after("that drain is given up")

    @happening(2, needs="shards")
    def drain_a_node(self):
        pods = dict.fromkeys(pod for _ in range(4) for pod in self.some_pods() if self._guards_drains)
        self.stage.webhooks.drains = dict.fromkeys(pods, 0) | self.stage.webhooks.drains
        self.after(f"a drain wants {[pod.name for pod in pods]}")

    @happening()
    def delete_the_rollout(self, chance=0.5):
        if not self.deleted and self.dice.random() < chance:
            self.stage.edit(lambda rollout: rollout["metadata"].update(deletionTimestamp=stamp(0)))
            self.deleted = True
            self.after("the rollout is deleted, and will be made anew")

    @happening()
    def create_a_set_anew(self, name=None, seconds=None):
        each = self.world.sets[name or self.dice.choice(list(self.world.sets))]
        self.world.orphan(each)
        deleted = "deletionTimestamp" in self.history.rollout.get("metadata", ())
        self.after(f"{each.name} is deleted, and its pods stay", seconds)
        if deleted:  # With its set deleted too, as in a namespace that goes, it waits for no pod that it owes a hook.
            self.stage.application.undrain({name for name, pod in self.world.members(each).items() if not pod})
        if "selector" in self.stage.spec["target"] and not self.world.pods_of(each):
            self.stage.application.undrain(each.names)  # It has left the group, with what it was owed.
        self.world.create_again(each)
        self.after(f"{each.name} is created again")

    @happening()
    def upgrade_kubernetes(self):
        self.world.upgraded = True
        self.after("Kubernetes hashes templates in another way from now on")

    # What happens to pods

    @happening(5)
    def wait(self):
        self.after("wait", self.dice.choice([4, 10, 10, DEADLINE + 5]))

    @happening(4)
    def flap(self):
        pods = self.some_pods() if self.dice.random() < 0.6 else list(self.world.pods.values())
        trouble = self.dice.choice(["unready", "crash", "alone", "sidecar", "sick", *TROUBLES])
        self.afflict(pods, trouble, self.dice.choice([1, 3, 3, DOWN_AFTER + 5, None, None]))

    def afflict(self, pods, trouble, seconds=None):
        """Without `seconds` it lasts."""
        names = " ".join(pod.name for pod in pods)
        for pod in pods:
            pod.troubles.add(trouble)
        self.after(f"{trouble}: {names}", seconds)
        if seconds:
            for pod in pods:
                pod.troubles.discard(trouble)
            self.after(f"no longer {trouble}: {names}", 0)

    @happening(2)
    def someone_else_deletes(self):
        for pod in self.some_pods():
            if self.dice.random() < 0.3:
                self.world.no_room.add(pod.name)
            self.delete(pod)

    def delete(self, pod):
        if not self.world.may_delete(pod):
            return
        self.referee.deletion(pod)
        pod.terminating = True
        self.after(f"someone deletes {pod.name}" + ", for which there is no room" * (pod.name in self.world.no_room))

    @happening()
    def disk_goes_bad(self):
        for pod in self.some_pods():
            self.world.bad_disks.add(pod.name)
            self.afflict([pod], "crash")
            self.after(f"the disk of {pod.name} is bad, so its successors crash too")

    @happening()
    def leadership_moves(self):
        for pod in self.some_pods():
            self.world.elect(pod.name)
            self.after(f"{pod.name} is elected")

    @happening(3, needs="standby")
    def standby_stops_answering(self):
        self.afflict(self.some_pods(), "shy", self.dice.choice([3, 10, DOWN_AFTER + 5, None]))

    @happening(2, needs="shards")
    def key_fails(self):
        pods = self.some_pods() if self.dice.random() < 0.7 else list(self.world.pods.values())
        self.afflict(pods, self.dice.choice(list(KEY_TROUBLES)), self.dice.choice([3, 10, DEADLINE + 5, None]))

    @happening(needs="shards")
    def shard_gets_another_key(self):
        for pod in self.some_pods() if "http" in self.stage.spec["shards"] else ():
            shard = self.world.shards.of(pod.name)
            self.world.shards.renamed[shard] = f"{shard} since {self.history.now}"
            self.after(f"shard {shard} has another key")

    @happening(needs="shards")
    def pod_changes_shard(self):
        if "http" in self.stage.spec["shards"]:
            for pod, mate in zip(self.some_pods(), self.some_pods(), strict=True):
                if pod.started is not None:
                    self.move(pod.name, self.world.shards.of(mate.name))

    def move(self, name, shard):
        if self.world.shards.of(name) != shard:
            self.world.shards.moved[name] = shard
            self.stage.application.keys.moved_at[name] = self.history.now
            self.after(f"{name} moves to shard {shard}")

    @happening(2, needs="shards")
    def successors_join_slowly(self, key=None):
        if "http" in self.stage.spec["shards"]:
            self.stage.application.keys.joining = key = key or self.dice.choice(["its own", "another shard's"])
            self.after(f"a new pod reports {key} key at first")

    @happening()
    def stall(self):
        self.world.stalled.add(part := self.dice.choice(["kubelet", "statefulset"]))
        self.after(f"the {part} stalls")

    @happening(3)
    def check_fails(self):
        self.stage.application.broken.add(fault := self.dice.choice(list(FAULTS)))
        self.after(f"{fault}: {FAULTS[fault]}")

    @happening(3)
    def recover(self):
        self.world.stalled.clear()
        self.world.no_room.clear()
        self.world.bad_disks.clear()
        self.stage.application.broken.clear()
        self.stage.application.membership.failing.clear()
        self.stage.application.keys.joining = ""
        for pod in self.world.pods.values():
            pod.troubles &= {"drained", "left", "sick"} if pod.image == "late" else {"drained", "left"}
        self.after("all recovers")

    # What happens to the controller

    @happening()
    def watch_falls_silent(self):
        kind, dead = self.dice.choice(KINDS), self.dice.choice([True, False])
        if dead and kind != ROLLOUTS:
            self.store.stir(kind, "dead")
        else:
            self.store.held.setdefault(kind, len(self.store.events[kind]))
        # An event counts as proof of a live watch for a few seconds, in which no controller could know better.
        self.after(f"the watch of {kind} is {'dead' if dead else 'late'}", 6)

    @happening()
    def late_pod_events_arrive(self):
        if "pods" in self.store.held:
            self.stage.run(3)
            events = self.dice.randint(1, 6)
            self.store.held["pods"] = min(self.store.held["pods"] + events, len(self.store.events["pods"]))
            self.store.stir("pods")
            self.after(f"{events} late pod events arrive")

    @happening()
    def watches_catch_up(self):
        lost = self.dice.choice([True, False])
        self.store.held.clear()
        for kind in KINDS:
            self.store.stir(kind, "expired" if lost else None)
        self.after("the watches expire" if lost else "the watches catch up")

    @happening(2)
    def request_fails(self):
        request = self.dice.choice(["pods", ROLLOUTS, "statefulsets", "read"])
        self.stage.faults.append(
            (request, fate := self.dice.choice(["refused", "lost", "killed before", "killed after"]))
        )
        self.after(f"the next request ({request}) will be {fate}")

    @happening(2)
    def outage(self):
        self.stage.kill(seconds := self.dice.choice([0, 5, DEADLINE + 5]))
        self.after(f"no controller for {seconds} s")

    # The end

    def end(self):
        """The faults stop. From here on people only release, promote, and do what status asks of them with reason."""
        if self.referee.violations:
            return
        self.dice = random.Random(0)
        self.stage.faults.clear()
        self.stage.edit_spec(paused=False)
        self.watches_catch_up()
        self.recover()
        person = Person(self)
        for attempt in range(200):
            if set(self.world.images()) & set(BAD_IMAGES):
                self.release("fixed" if attempt == 0 else "mended")
            self.stage.run(4 + attempt % 4)  # Out of step with any pod that flaps.
            if self.referee.violations or self.finished():
                return
            person.help()
            if attempt > 20 and person.waits_with_reason():
                self.referee.seen["waits with reason"] += 1
                return
        self.referee.require("stuck", False, "the rollout does not finish")

    def finished(self):
        status, application = self.stage.status, self.stage.application
        pods = self.world.members().values()
        return (
            status.get("phase") == "Complete"
            and self.stage.status_is_current
            and all(pod and pod.serving and pod.image == pod.owner.image and not pod.override for pod in pods)
            and not any(pod.name in application.drained for pod in pods)
            and not (application.prepared or self.stage.webhooks.drains)
            and not (application.membership.leaving() or application.membership.unsettled())
            and not any(neighbour.history.outdated() for neighbour in self.stage.referees[1:])
        )
