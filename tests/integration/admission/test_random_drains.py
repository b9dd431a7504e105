"""Random pods, budgets and drainers, side by side under one controller. A case's number decides all but its timing."""

import itertools
import random
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass

import pytest

from rollout.sandbox.behaviour import BEHAVIOUR
from tests.harness import ApiError, Scene, eventually
from tests.integration.admission.support import DRAINED, evict, fewest_in_service
from tests.integration.features.application import Application

CASES = range(30)
PAUSES = {
    "kubectl": lambda: itertools.repeat(5),
    "karpenter": lambda: (min(0.1 * 2**attempt, 10) for attempt in itertools.count()),
    "vpa": lambda: itertools.repeat(60),
    "descheduler": lambda: itertools.repeat(120),
}
# The descheduler's third request comes after 240 s. More slow drainers would have to wait for each other.
SLOW_DRAINERS = ([], [], ["vpa"], ["vpa", "vpa"], ["descheduler"])
FINISHED_WITHIN = 270
REFUSED_FOR = 45


@dataclass
class Set:
    replicas: int
    policy: str
    max_unavailable: int
    before_pod: str
    """It leaves its pod "ready" or makes it "unready", or there is none."""
    leader: str
    """If it has one."""


@dataclass
class Case:
    sets: dict[str, Set]
    """Each has a rollout, and one budget selects them all."""
    budget: dict
    needed: int
    """How many pods that budget keeps."""
    sick: dict[str, str]
    well_after: float
    """Until then, pods are sick and the gate is red."""
    drainers: dict[str, tuple[str, float]]
    """By pod, the drainer and when it begins."""

    @property
    def pods(self):
        return pods_of(self.sets)


def pods_of(sets):
    return [f"{name}-{ordinal}" for name, each in sets.items() for ordinal in range(each.replicas)]


def draw(number):
    chance, sets = random.Random(number), {}
    for name in "ab"[: chance.choice([1, 2, 2])]:
        replicas, policy = chance.randint(2, 4), chance.choice(["Parallel", "OrderedReady"])
        leader = chance.choice(["", f"{name}-{chance.randrange(replicas)}"])
        sets[name] = Set(replicas, policy, chance.randint(1, 3), chance.choice(["", "ready", "unready"]), leader)
    pods = pods_of(sets)
    spare = chance.choice([0, 1, 1, 1, 1, 2, 2, len(pods)])
    budget = chance.choice([{"maxUnavailable": spare}, {"minAvailable": len(pods) - spare}])
    budget["unhealthyPodEvictionPolicy"] = chance.choice(["IfHealthyBudget", "AlwaysAllow"])
    sick = {pod: chance.choice(["unready", "crash"]) for pod in chance.sample(pods, chance.choice([0, 0, 1, 2]))}
    names = [*chance.choice(SLOW_DRAINERS), *chance.choices(["kubectl", "karpenter"], k=chance.randint(2, 3))]
    wanted = zip(chance.sample(pods, len(pods)), names, strict=False)
    drainers = {pod: (name, chance.choice([0, chance.uniform(0, 10)])) for pod, name in wanted}
    return Case(sets, budget, len(pods) - spare, sick, chance.choice([0, 8, 20, 40]), drainers)


class Members(Application):
    def __init__(self, scene, case):
        super().__init__(scene.namespace, case.pods)
        self._scene, self._sets, self.answer = scene, case.sets, self._answer
        self._leaders = {each.leader for each in case.sets.values()}
        self.well = False

    def spec(self, each):
        spec = {"protect": {"evictions": True}, "maxUnavailable": each.max_unavailable, "gates": [self.check("well")]}
        if each.before_pod:
            spec["hooks"] = {"beforePod": [self.check("before")], "afterPod": [self.check("after")]}
        if each.leader:
            handover = {"http": self.http("/hand-over", method="POST", body="$(ROLLOUT_CANDIDATE_NAME)")}
            spec["order"] = {"last": {"http": self.http("/leader"), "handover": handover}}
        return spec

    def _answer(self, call):
        if call.path == "/hand-over":
            self._leaders = self._leaders - {call.pod} | {call.body.decode()}
        elif call.path in ("/before", "/after"):
            drained = call.path == "/before"
            metadata = {"labels": {DRAINED: "true" if drained else None}}
            if self._sets[call.pod.partition("-")[0]].before_pod == "unready":
                metadata["annotations"] = {BEHAVIOUR: "unready" if drained else None}
            self._scene.api.patch("Pod", call.pod, {"metadata": metadata})
        return 200 if {"/well": self.well, "/leader": call.pod in self._leaders}.get(call.path, True) else 503


def set_up(scene, case, members):
    for name, each in case.sets.items():
        scene.create_set(name, each.replicas, policy=each.policy, labels={"app": "db", "set": name})
        scene.create_rollout(name, **members.spec(each))
        scene.wait_status(name, phase="Complete")
    for pod, behaviour in case.sick.items():
        scene.tell_pod(pod, behaviour=behaviour)
        scene.wait_pod(pod, ready=False)
    scene.create_budget(**case.budget)


def recover(scene, case, members, uids):
    time.sleep(case.well_after)
    for pod, uid in uids.items():
        with suppress(ApiError):  # It has been evicted.
            scene.api.patch("Pod", pod, {"metadata": {"uid": uid, "annotations": {BEHAVIOUR: None}}})
    members.well = True


def drain(scene, pod, drainer, begins, patience):
    """Whether it got its pod."""
    gives_up = time.monotonic() + patience
    for pause in itertools.chain([begins], PAUSES[drainer]()):
        if time.monotonic() + pause > gives_up:
            break
        time.sleep(pause)
        reply = evict(scene, pod)
        assert reply.status_code in (201, 429) and "Warning" not in reply.headers, (reply.headers, reply.text)
        if reply.ok:
            return True
    return False


def play(scene, case, members):
    """Returns how many evictions were admitted."""
    has_room = case.needed < len(case.pods)
    patience = FINISHED_WITHIN if has_room else REFUSED_FOR
    uids, since = {pod: scene.uid(pod) for pod in case.sick}, len(scene.recorder.pod_changes())
    with ThreadPoolExecutor(len(case.drainers)) as threads:
        drains = {pod: threads.submit(drain, scene, pod, *how, patience) for pod, how in case.drainers.items()}
        recover(scene, case, members, uids)
    held = [pod for pod, admitted in drains.items() if not admitted.result()]

    fewest = fewest_in_service(scene, since)
    assert fewest is None or fewest >= case.needed, f"{fewest} pods were in service, and the budget keeps {case.needed}"
    assert not (has_room and held), f"Kubernetes alone would have evicted {held}"
    for name in case.sets:
        scene.wait_status(name, phase="Complete")
    eventually(lambda: not scene.api.items("Pod", labelSelector=DRAINED))
    return len(drains) - len(held)


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_no_more_members_are_out_than_the_budget_allows_and_every_drain_finishes(cluster, shared_controller):
    setting_up, admitted = threading.Semaphore(4), []

    def complaint(number):
        case = draw(number)
        with Scene(cluster) as scene, closing(Members(scene, case)) as members:
            try:
                with setting_up:
                    set_up(scene, case, members)
                admitted.append(play(scene, case, members))
            except AssertionError:
                return f"Case {number}: {case}\n{traceback.format_exc()}\n{scene.report()}"
        return None

    with ThreadPoolExecutor(len(CASES)) as threads:
        complaints = list(filter(None, threads.map(complaint, CASES)))

    print(f"{sum(admitted)} evictions were admitted in {len(admitted)} cases.", *complaints, sep="\n\n")
    assert not complaints, f"{len(complaints)} cases have failed"
