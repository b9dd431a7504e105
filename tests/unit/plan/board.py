"""A cluster drawn in a few words, on which the planner makes one plan after another.

A set is a string with one word for each pod, by ordinal: its revision, then its state. `"A A:unready B -"` has a ready
and an unready pod on A, a ready one on B, and lacks the fourth.
"""

import itertools
from datetime import UTC, datetime, timedelta

import msgspec

from rollout.model.checks import (
    ClaimCheck,
    GateCheck,
    HandoverRun,
    HookRun,
    LeaderCheck,
    Measurement,
    Result,
    RevisionCheck,
    ShardCheck,
    StandbyCheck,
    ZoneCheck,
)
from rollout.model.progress import TargetStatus
from rollout.model.resource import Rollout, RolloutStatus
from rollout.model.workloads import DisruptionBudget, Pod, StatefulSet
from rollout.plan.planner import plan
from rollout.plan.snapshot import Snapshot

NOON = datetime(2030, 1, 7, 12, tzinfo=UTC)  # a Monday
HTTP = {"port": 80}
GATES = [{"name": "green", "http": HTTP}]
HOOKS = {"beforePod": [{"name": "drain", "http": HTTP}], "afterPod": [{"name": "fill", "http": HTTP}]}
BY_LABEL = {"last": {"selector": {"matchLabels": {"role": "primary"}}}}
BY_HTTP = {"last": {"http": HTTP}}
BY_ZONE = {"topologyKey": "zone"}
SHARDS, STANDBY = {"http": HTTP}, {"http": HTTP}
PASS, FAIL = Result(True), Result(False, "HTTP 500")
_UNREADY = ("unready", "standby", "crash", "sidecar", "member-crash", "unschedulable", "creating")
_CONTAINERS = ("main", "exporter")
_CRASHING = {"crash": _CONTAINERS, "sidecar": ("exporter",), "member-crash": ("main",)}


class Board:
    """`pods` is one set, named db, or a dictionary of sets. A was their last complete revision.

    `keys` has each pod's shard, in the same order as `pods`.
    """

    def __init__(
        self, pods="A A A", template="B", *, ordered=False, leader="", zones="", budgets=(), replicas=0, keys="", **spec
    ):
        sets = {"db": pods} if isinstance(pods, str) else pods
        target = {"name": "db"} if isinstance(pods, str) else {"selector": {"matchLabels": {"app": "db"}}}
        self.spec = {"target": target, **spec}
        self.metadata = {"name": "db", "namespace": "shop", "generation": 1}
        self.leaders = set(leader.split())
        self.zones = zones.split()  # by ordinal; "-" is a node without the label, and "none" is no node
        self.budgets = [_budget(index, allowed) for index, allowed in enumerate(budgets)]
        self.answers = {}  # by the name of a gate or hook, "leader" or "zone". None is pending; the default is to pass
        self.hooks_run, self.notices = [], []
        self.rivals, self.reserved, self.cordoned = [], [], set()
        self.injected, self.native_sidecars = [], []  # the names of such containers, which always run
        self.templates = {}  # by revision, if it is not the revision's own name
        self.controller_since = NOON - timedelta(days=2)
        self._handed_over = set()
        self.sets = {name: _set(name, replicas or len(words.split()), ordered) for name, words in sets.items()}
        self.release(template)
        self.status = RolloutStatus(targets=tuple(TargetStatus(name, name, 1, "A", "A") for name in sets))
        self.pods, self._uids, self._results = {}, itertools.count(), {}
        self.now = NOON - timedelta(days=1)
        for name, words in sets.items():
            for ordinal, word in enumerate(words.split()):
                self.put(f"{name}-{ordinal}", word)
        self.now = NOON
        names = (f"{name}-{ordinal}" for name, words in sets.items() for ordinal in range(len(words.split())))
        self.keys = dict(zip(names, keys.split(), strict=False))  # or a Result; None is pending
        self.spec |= {"shards": spec.get("shards", SHARDS)} if keys else {}

    def release(self, revision, *names):
        for name in names or self.sets:
            each = self.sets[name]
            each["metadata"]["generation"] += 1
            each["status"] |= {"observedGeneration": each["metadata"]["generation"], "updateRevision": revision}
            each["spec"] |= {"template": self.templates.get(revision, revision), "containers": _CONTAINERS}

    def scale(self, replicas, name="db"):
        self.sets[name]["spec"]["replicas"] = replicas
        self.release(self.sets[name]["status"]["updateRevision"], name)

    def put(self, name, word):
        """A new pod of this name."""
        self.pods.pop(name, None)
        if word != "-":
            revision, _, state = word.partition(":")
            self.pods[name] = {"uid": f"uid{next(self._uids)}", "revision": revision, "created": self.now}
            self.turn(name, state)

    def turn(self, name, state=""):
        self.pods[name] |= {"state": state, "since": NOON if state == "soaking" else self.now}
        self.pods[name]["served"] = self.pods[name].get("served") or state not in _UNREADY

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)
        return self.plan()

    def restart(self, after=0):
        """Another controller takes over, this many seconds after the last one died."""
        self.now += timedelta(seconds=after)
        self.controller_since, self._results = self.now, {}
        return self.plan()

    def plan_once(self):
        pods = {name: {} for name in self.sets}
        for name in self.pods:
            pods.setdefault(name.rpartition("-")[0], {})[name] = self._pod(name)
        rollout = msgspec.convert({"metadata": self.metadata, "spec": self.spec}, Rollout)
        rollout.status = msgspec.json.decode(msgspec.json.encode(self.status), type=RolloutStatus)
        sets = msgspec.convert(list(self.sets.values()), list[StatefulSet])
        since = {"in_charge_since": self.controller_since, "working_since": self.controller_since}
        self.snapshot = Snapshot(
            rollout, sets, pods, self.budgets, self.rivals, self.reserved, results=self._results, **since
        )
        self.last = plan(self.snapshot, self.now)
        self.status = self.last.status
        self.notices += [notice.reason for notice in self.last.notices]
        return self.last

    def plan(self):
        """Answers the checks and plans again, until there is a removal or nothing new."""
        for _ in range(20):
            before = (self.status, self._results, set(self.leaders))
            made = self.plan_once()
            if made.hold and made.hold.rule == "settling":
                self.now = made.hold.until
                continue
            self.answer()
            if made.removals or made.restores or before == (self.status, self._results, self.leaders):
                return made
        raise AssertionError(f"The plans do not settle: {self.status}")

    def answer(self):
        self._results = {key: result for key, check in self.last.checks.items() if (result := self._answer(check))}

    def removes(self):
        return [removal.pod.metadata.name for removal in self.plan().removals]

    def replace(self, state=""):
        """Carries out the next removals, whose successors come up in this state. Returns their names."""
        names, removals = self.removes(), self.last.removals
        for name in names:
            self.put(name, "-")
        self.plan_once()
        for name, removal in zip(names, removals, strict=True):
            self.put(name, f"{removal.revision}:{state}")
        return names

    def roll(self):
        """Replaces pods until none may go. Returns the batches, as in "db-2 db-1, db-0"."""
        return ", ".join(" ".join(batch) for batch in iter(self.replace, []))

    @property
    def standing(self):
        return f"{self.status.phase}/{self.status.reason}"

    @property
    def stages(self):
        return {record.pod: record.stage for record in self.status.replacements}

    @property
    def states(self):
        return {record.pod: record.state for record in self.status.replacements}

    @property
    def stalled(self):
        return self.status.condition("Stalled").status == "True"

    def _answer(self, check):
        match check:
            case GateCheck():
                answer = self.answers.get(check.gate.name, PASS)
                return answer(check) if callable(answer) else answer
            case LeaderCheck():
                asked = {pod.metadata.name for pod in check.pods} if self.keys else self.leaders
                answer = self.answers.get("leader", Result(True, leaders=frozenset(self.leaders & asked)))
                return answer(check) if callable(answer) else answer
            case ShardCheck():
                key = self.keys[check.pod.metadata.name]
                return Result(True, shard=key) if isinstance(key, str) else key
            case StandbyCheck():
                return self.answers.get("standby", Result(self.pods[check.pod.metadata.name]["state"] == "standby"))
            case ZoneCheck():
                return self.answers.get(
                    "zone", Result(True, zone=check.node.strip("-"), cordoned=check.node in self.cordoned)
                )
            case RevisionCheck():
                return Result(True, template=self.templates.get(check.revision, check.revision), containers=_CONTAINERS)
            case ClaimCheck():
                return self.answers[check.claims[0]]
            case Measurement():
                return self.answers.get(check.analysis.name, PASS)
            case HookRun():
                if check.key not in self._results and self.answers.get(check.hook.name, PASS):
                    pods = dict.fromkeys(pod.metadata.name for pod in (check.about, check.pod) if pod)
                    self.hooks_run.append(f"{check.hook.name} {' in '.join(pods) or '-'}")
                return self.answers.get(check.hook.name, PASS)
            case HandoverRun():
                if check.key not in self._handed_over:
                    self._handed_over.add(check.key)
                    self.hooks_run.append(f"handover {check.leader.metadata.name} {check.candidate.metadata.name}")
                    if "handover" not in self.answers:
                        self.leaders ^= {check.leader.metadata.name, check.candidate.metadata.name}
                        if check.candidate.stands_by:
                            self.turn(check.leader.metadata.name, "standby")
                            self.turn(check.candidate.metadata.name)
                return self.answers.get("handover", PASS)

    def _pod(self, name):
        pod, (owner, _, ordinal) = self.pods[name], name.rpartition("-")
        state, node = pod["state"], self.zones[int(ordinal)] if self.zones else "none"
        labels = {"controller-revision-hash": pod["revision"], "role": "primary" if name in self.leaders else "replica"}
        ready = state not in _UNREADY
        containers = [
            {
                "name": container,
                "ready": ready or (state, container) == ("sidecar", "main"),
                "state": {"waiting": {"reason": "CrashLoopBackOff"}} if container in crashing else {"running": {}},
                "restartCount": pod.get("restarts", 0) * (container == "main") + pod.get("reboots", 0),
                "lastState": {"terminated": {"finishedAt": pod["ended"]}} if "ended" in pod else {},
            }
            for crashing in [_CRASHING.get(state, ())]
            for container in (*_CONTAINERS, *self.injected)
        ]
        uid = (
            "other"
            if state == "foreign"
            else pod.get("owner") or self.sets.get(owner, {}).get("metadata", {}).get("uid")
        )
        reference = {
            "kind": "Job" if state == "foreign" else "StatefulSet",
            "name": owner,
            "uid": uid,
            "controller": True,
        }
        metadata = {
            "name": name,
            "namespace": "shop",
            "uid": pod["uid"],
            "labels": labels,
            "annotations": pod.get("annotations", {}),
            "ownerReferences": [reference] if uid else [],
            "creationTimestamp": pod["created"],
            "deletionTimestamp": pod["since"] if state == "terminating" else None,
        }
        status = {
            "phase": "Running",
            "startTime": pod["created"] - timedelta(minutes=pod["served"]),
            "initContainerStatuses": [{"name": name, "state": {"running": {}}} for name in self.native_sidecars],
            "conditions": [{"type": "Ready", "status": str(ready), "lastTransitionTime": pod["since"]}],
            "containerStatuses": containers,
        }
        if state == "unschedulable":
            unscheduled = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
            status = {"phase": "Pending", "conditions": [unscheduled | {"lastTransitionTime": pod["since"]}]}
        if state == "creating":
            status = {"phase": "Pending"}
        names = [{"name": name} for name in (*self.injected, *_CONTAINERS)]
        spec = {"nodeName": "" if node == "none" else node, "containers": names}
        return msgspec.convert({"metadata": metadata, "spec": spec, "status": status}, Pod)


def fails_on(*pods):
    """A gate's answer, from those of these pods that it is asked of."""

    def answer(check):
        failed = frozenset(pods) & {pod.metadata.name for pod in check.pods}
        return Result(False, f"pod {min(failed)}: HTTP 500", failed) if failed else PASS

    return answer


def _set(name, replicas, ordered):
    policy = "OrderedReady" if ordered else "Parallel"
    return {
        "metadata": {"name": name, "uid": name, "generation": 1, "labels": {"app": "db"}},
        "spec": {"replicas": replicas, "podManagementPolicy": policy, "updateStrategy": {"type": "OnDelete"}},
        "status": {"currentRevision": "A"},
    }


def _budget(index, allowed):
    """None stands for a status that lags the spec."""
    status = {
        "observedGeneration": 0 if allowed is None else 1,
        "disruptionsAllowed": 9 if allowed is None else allowed,
        "currentHealthy": 2 + (allowed or 0),
        "desiredHealthy": 2,
    }
    budget = {"metadata": {"name": f"pdb{index}", "generation": 1}, "spec": {"selector": {}}, "status": status}
    return msgspec.convert(budget, DisruptionBudget)
