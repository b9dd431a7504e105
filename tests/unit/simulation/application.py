"""Answers gates, hooks, lookups, hand-overs and measurements from the truth, in place of HTTP and Prometheus."""

import asyncio
from collections import defaultdict
from math import inf
from typing import NamedTuple

from rollout.model.checks import (
    ClaimCheck,
    GateCheck,
    HandoverRun,
    HookRun,
    Inspection,
    LeaderCheck,
    Measurement,
    Result,
    ShardCheck,
    StandbyCheck,
    ZoneCheck,
)
from tests.unit.simulation.keys import Keys
from tests.unit.simulation.membership import STAGES, Membership

FAULTS = {
    "alarm": "the cluster-wide gate fails",
    "prometheus": "Prometheus is away, which says nothing of the application",
    "added": "the gate that was added in mid-release fails",
    "noise": "the analysis measures too many errors on any revision",
    "lookup": "no pod tells its role",
    "beforePod": "the hook fails",
    "afterPod": "the hook fails",
    "typo": "the afterPod hook has a wrong path, which says nothing of the application",
    "beforeRelease": "the hook fails",
    "afterRelease": "the hook fails",
    "handover fails": "the request is refused",
    "handover hangs": "the request is never answered",
    "handover idles": "the request succeeds, and nothing happens",
    "handover strays": "another pod than the candidate is elected",
    "handover undone": "the old leader has priority, and takes over again during beforePod or after 2 s",
}
# For this long, a query finds the samples of the earlier pod of the same name.
_SAMPLES_LINGER = 2.5
_RESYNC = 6


class Answer(NamedTuple):
    """What a gate or the lookup has told the controller."""

    at: float
    asked: frozenset
    result: Result


class Application:
    def __init__(self, world, drain_makes_unready):
        self.world, self.drain_makes_unready = world, drain_makes_unready
        self.broken = set()  # of FAULTS
        self.drained = set()  # pod names: a drain outlives the pod
        self.before_pod = {}  # by pod, until afterPod: when its beforePod ended, or inf if it has only begun
        self.prepared = False  # between beforeRelease and afterRelease
        self.after_release_fails = False  # at its latest attempt
        self.keys, self.membership = Keys(world), Membership(world)
        self.answers = {}  # by `question`, the latest Answer
        self.stood_by = set()  # the pods that have told a controller that they stand by
        self.passed = {}  # when each last did
        self.handing_over = {}  # by pod, since when, until the request fails or leadership moves
        self.failed_on = {}  # by pod, when afterPod last failed on it conclusively
        self.awaits_retry = set()  # those on which it has not succeeded since
        self.acted = defaultdict(lambda: -inf)  # by shard, when a hook or a hand-over last ended
        self.measurements = defaultdict(list)  # by the image that was measured: (when, "passed", "failed" or "no data")
        self.referee = None

    async def answer(self, check):
        now = self.world.clock.seconds
        match check:
            case HookRun() if check.stage in STAGES:
                return await self.membership.answer(check)
            case HookRun():
                return await (self._pod_hook if check.stage.endswith("Pod") else self._release_hook)(check)
            case HandoverRun():
                return await self._hand_over(check)
            case GateCheck():
                result = self._gate(check)
            case LeaderCheck():
                result = self._lookup(check)
            case ShardCheck():
                await asyncio.sleep(0.05)  # Only then does the controller know.
                return self.keys.answer(check)
            case StandbyCheck():
                return await self._standby(check)
            case Measurement():
                result = self._measure(check)
            case Inspection():
                result = Result(True)
            case ClaimCheck():
                result = Result(True, reused=True)
            case ZoneCheck():
                result = Result(True, zone=check.node.removeprefix("node-"))
        await asyncio.sleep(0.05)
        if isinstance(check, GateCheck | LeaderCheck):
            name = check.gate.name if isinstance(check, GateCheck) else "lookup"
            asked = frozenset(pod.metadata.name for pod in check.pods)
            for question in sorted({self.question(name, pod) for pod in asked} or {(name, "")}):
                self.answers[question] = Answer(now, asked, result)
                self.passed |= {question: self.world.clock.seconds} if result.passed else {}
                self.referee.history.answered(question)
        return result

    def question(self, check, pod):
        """A gate's name or "lookup", and the shard that it is asked of on behalf of this pod. For all, that is ""."""
        gates = self.referee.spec.get("gates", ())
        own = check == "lookup" or any(gate["name"] == check and gate.get("scope") == "Shard" for gate in gates)
        return check, self.keys.known(pod) if own else ""

    def answers_for(self, pod):
        """By check, those that bear on the pod of this name."""
        shards = ("", self.keys.known(pod))
        return {check: answer for (check, shard), answer in self.answers.items() if shard in shards}

    async def _standby(self, check):
        await asyncio.sleep(0.05)
        pod = self.world.pods.get(check.pod.metadata.name)
        passes = bool(pod and self.world.passes_standby(pod))
        self.stood_by |= {pod} if passes and pod.uid == check.pod.metadata.uid else set()
        if pod and pod.stands_by != passes:
            pod.stands_by = passes
            self.world.publish()
        return Result(passes, "" if passes else "HTTP 503")

    def role(self, pod, *, by_label=False):
        mute = pod is None or not pod.running or pod.suffers("sick") or pod.suffers("mute") or "lookup" in self.broken
        if pod is None or (mute and not by_label):
            return "silent"
        return "leads" if self.world.leads(pod.name) and not pod.suffers("modest") else "follows"

    def undrain(self, names):
        self.drained -= set(names)
        self.awaits_retry = {pod for pod in self.awaits_retry if pod and pod.name not in names}
        self.before_pod = {pod: at for pod, at in self.before_pod.items() if pod.name not in names}

    def _lookup(self, check):
        roles = {pod.metadata.name: self.role(self.world.pods.get(pod.metadata.name)) for pod in check.pods}
        silent, leaders = (frozenset(name for name in roles if roles[name] == role) for role in ("silent", "leads"))
        return Result(not silent, "no answer" if silent else "", failed=silent, leaders=leaders)

    def _gate(self, check):
        gate, pods = check.gate, self.world.pods
        closed = gate.name in self.broken
        if not gate.http:
            if "prometheus" in self.broken:
                return Result(False, "Prometheus does not answer", inconclusive=True)
            rings = closed or any(pod.running and pod.image == "alarming" for pod in pods.values())
            return Result(not rings, "a sample is out of bounds" if rings else "")
        if not check.pods:
            return Result(False, "no pod is available to ask", inconclusive=True)
        asked = {pod.metadata.name: pods.get(pod.metadata.name) for pod in check.pods}
        failed = frozenset(name for name, pod in asked.items() if not pod or not pod.running or pod.suffers("sick"))
        followers = (pod for name in asked for pod in self.world.shard_around(name) if pod.name not in asked)
        lagging = gate.pods == "Leader" and any(map(self._lags, followers))
        if lagging or closed:
            failed = frozenset(asked)
        if not failed or (gate.pods == "Any" and len(failed) < len(asked)):
            return Result(True)
        return Result(False, f"pod {min(failed)}: HTTP 503", failed=failed)

    def _lags(self, pod):
        return pod.running and (pod.suffers("lag") or self.world.clock.seconds - pod.started < _RESYNC)

    def _measure(self, check):
        images = {self.world.sets[pod.revision[0]].revisions[pod.revision] for pod in check.updated}
        pods = filter(None, (self.world.pods.get(pod.metadata.name) for pod in check.updated))
        young = [pod.name for pod in pods if self.world.clock.seconds - pod.created < _SAMPLES_LINGER]
        if any(self.world.former[name].image == "errors" for name in young if name in self.world.former):
            return Result(False, "a sample is out of bounds", value=9.0)  # It says nothing of these pods.
        if "prometheus" in self.broken or not images:
            outcome, result = "no data", Result(False, "no data", inconclusive=True)
        elif "errors" in images or "noise" in self.broken:
            outcome, result = "failed", Result(False, "a sample is out of bounds", value=9.0)
        else:
            outcome, result = "passed", Result(True, value=0.0)
        for image in images:
            self.measurements[image].append((self.world.clock.seconds, outcome))
        return result

    def _addressed(self, pod):
        """An action misses a successor, since it checks the UID first."""
        found = self.world.pods.get(pod.metadata.name)
        return found if found and found.uid == pod.metadata.uid else None

    async def _hand_over(self, run):
        leader, candidate = self._addressed(run.leader), self.world.pods.get(run.candidate.metadata.name)
        self.referee.handover(leader, candidate)
        self.handing_over[leader] = self.world.clock.seconds
        await asyncio.sleep(3600 if "handover hangs" in self.broken else 0.3)
        self.acted[self.keys.known(run.leader.metadata.name)] = self.world.clock.seconds
        fails = "handover fails" in self.broken or not (leader and leader.running and candidate and candidate.running)
        if fails or "handover idles" not in self.broken:
            self.handing_over.pop(leader, None)
        if fails:
            return Result(False, "HTTP 500")
        if "handover strays" in self.broken:
            others = [pod for pod in self.world.shard_around(leader.name) if pod.running]
            others = [pod for pod in others if pod not in (leader, candidate)]
            candidate = others[-1] if others else leader
        if "handover idles" not in self.broken and self.world.leads(leader.name):
            self.world.elect(candidate.name)
            self.world.publish()
            self.world.clock.loop.call_later(2, self._take_back, leader)
        return Result(True)

    def _take_back(self, pod):
        if "handover undone" in self.broken and pod.running and pod in self.referee.history.handed_over:
            self.world.elect(pod.name)
            self.world.publish()

    async def _release_hook(self, run):
        self.after_release_fails = run.stage == "afterRelease" and run.stage in self.broken
        if run.stage in self.broken:
            return Result(False, "the Job has failed")
        self.prepared = run.stage == "beforeRelease"
        await asyncio.sleep(0.7)
        return Result(True)

    async def _pod_hook(self, run):
        name, pod = run.pod.metadata.name, self._addressed(run.pod)
        if run.stage == "afterPod" and "typo" in self.broken:
            return Result(False, "HTTP 404", inconclusive=True)
        if run.stage == "beforePod" and pod and not pod.terminating and pod not in self.before_pod:
            self.referee.before_pod(pod)
            self.before_pod[pod] = inf
        if run.stage in self.broken or pod is None or not pod.running:
            self.failed_on |= {pod: self.world.clock.seconds} if run.stage == "afterPod" else {}
            self.awaits_retry |= {pod} if run.stage == "afterPod" else set()
            return Result(False, "HTTP 500")
        if run.stage == "beforePod":
            self.drained.add(name)
            pod.troubles |= {"drained"} if self.drain_makes_unready else set()
            self._take_back(pod)
        else:
            self.undrain({name})
            pod.troubles.discard("drained")
        self.world.publish()
        await asyncio.sleep(0.7)
        self.acted[self.keys.known(name)] = ended = self.world.clock.seconds
        if run.stage == "beforePod":
            self.before_pod[pod] = min(ended, self.before_pod.get(pod, inf))
        return Result(True)
