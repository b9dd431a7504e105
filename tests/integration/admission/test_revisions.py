"""`protect.revisions`: a lost pod comes back on the revision that it had."""

import json
import re

import pytest

from tests.harness import Cluster, eventually, statefulset
from tests.integration.admission.support import evict_when_admitted

PROTECT = {"revisions": True}
CLAIM = {"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"]}}
CLAIM["spec"]["resources"] = {"requests": {"storage": "1Gi"}}
DATA = {"name": "data", "mountPath": "/data"}


class WithServiceAccounts(Cluster):
    """That admission plugin adds a token volume and pull secrets to pods."""

    def spawn(self, name, command):
        return super().spawn(name, [str(word).replace("Condition,ServiceAccount", "Condition") for word in command])


@pytest.fixture(scope="module")
def cluster():
    with WithServiceAccounts() as cluster:
        yield cluster


def lose(scene, *pods):
    """Returns their successors, once those are ready."""
    uids = [scene.api.delete("Pod", pod)["metadata"]["uid"] for pod in pods]
    eventually(lambda: all((now := scene.pod(pod)) and now["metadata"]["uid"] not in uids for pod in pods))
    return [scene.wait_pod(pod) for pod in pods]


def test_at_a_step_each_lost_pod_keeps_its_revision_and_a_new_one_gets_the_last_complete(scene, controller):
    scene.given(protect=PROTECT, steps=[{"pods": 1}])
    scene.release("db:2")
    scene.wait_status(reason="AwaitingPromotion")

    lose(scene, "db-0", "db-2")
    assert scene.images() == ["db:1", "db:1", "db:2"]
    scene.scale(4)
    scene.wait_pod("db-3", "db:1")

    scene.edit_rollout(steps=None)
    scene.wait_rolled("db:2")
    assert scene.removed() == ["db-2", "db-3", "db-1", "db-0"]


@pytest.mark.slow
def test_a_drain_during_a_pause_moves_no_pod_to_the_new_revision(scene, controller):
    scene.given(protect={"revisions": True, "evictions": True})
    scene.edit_rollout(paused=True)
    scene.release("db:2")
    scene.wait_status(phase="Paused")
    for pod in ("db-2", "db-1"):
        uid = scene.uid(pod)
        evict_when_admitted(scene, pod)
        eventually(lambda pod=pod, uid=uid: scene.wait_pod(pod, ready=True)["metadata"]["uid"] != uid)
    assert scene.images() == ["db:1"] * 3 and scene.removals() == []

    scene.edit_rollout(paused=False)
    scene.wait_rolled("db:2")


@pytest.mark.slow
def test_a_failed_release_gets_no_further_pod_and_an_undo_still_works(scene, controller):
    scene.given(protect=PROTECT, progressDeadline="3s")
    scene.release("db:crash")
    scene.wait_status(phase="Failed")

    lose(scene, "db-0")
    assert scene.images() == ["db:1", "db:1", "db:crash"]
    scene.scale(6)  # as an autoscaler would
    for pod in ("db-3", "db-4", "db-5"):
        scene.wait_pod(pod, "db:1", ready=True)

    scene.release("db:1")
    scene.wait_rolled("db:1")


@pytest.mark.slow
def test_a_canary_is_not_taken_back_when_a_newer_template_waits(scene, controller):
    scene.given(protect=PROTECT, steps=[{"pods": 1}])
    scene.release("db:2")
    scene.wait_status(reason="AwaitingPromotion")
    scene.edit_rollout(paused=True)
    scene.release("db:3")
    scene.wait_status(reason="Paused")

    lose(scene, "db-1", "db-2")
    assert scene.images() == ["db:1", "db:1", "db:2"]

    scene.edit_rollout(paused=False, steps=None)
    scene.wait_rolled("db:3")


@pytest.mark.slow
def test_a_pod_whose_revision_is_gone_is_created_all_the_same(scene, controller):
    scene.given(protect=PROTECT)
    scene.edit_rollout(paused=True)
    scene.release("db:2")
    scene.api.delete("ControllerRevision", scene.wait_status(phase="Paused")["targets"][0]["currentRevision"])

    lose(scene, "db-0")
    assert scene.images() == ["db:2", "db:1", "db:1"] and "is gone" in controller.log()


@pytest.mark.slow
def test_a_pod_that_is_refused_on_its_old_revision_gets_the_newest_after_a_minute(scene, controller):
    scene.api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "old"}})
    scene.create_set(replicas=1, template=template({"app": "db"}, main={"volumeMounts": []}, serviceAccountName="old"))
    scene.create_rollout(protect=PROTECT)
    scene.wait_status(phase="Complete")
    scene.edit_rollout(paused=True)
    account = {"serviceAccountName": "default", "serviceAccount": "default"}
    scene.api.patch("StatefulSet", "db", {"spec": {"template": {"spec": account}}})
    scene.wait_status(phase="Paused", updatedReplicas=0)
    scene.api.delete("ServiceAccount", "old")

    uid = scene.api.delete("Pod", "db-0")["metadata"]["uid"]

    pod = eventually(lambda: (pod := scene.pod("db-0")) and pod["metadata"]["uid"] != uid and pod, 180)
    assert pod["spec"]["serviceAccountName"] == "default" and "has refused it for a minute" in controller.log()


def template(labels=None, annotations=None, main=None, more=(), **spec):
    container = {"name": "main", "image": "db:1", "volumeMounts": [DATA], **(main or {})}
    return {
        "metadata": {"labels": labels or {}, "annotations": annotations or {}},
        "spec": {"containers": [container, *more], **spec},
    }


def env(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


# The pod of each is made again from a pod of the next one, and the other way round.
TEMPLATES = [
    template(),
    template(
        {"version": "2", "tier": "a"},
        {"checksum": "2"},
        {
            "image": "db:2",
            "args": ["-a", "-b", "-a"],
            "env": env(A="1", B="$(A)"),
            "ports": [{"containerPort": 53}, {"containerPort": 53, "protocol": "UDP"}],
            "resources": {"limits": {"memory": "1Gi"}},
            "readinessProbe": {"httpGet": {"port": 80}},
            "volumeMounts": [{"name": "config", "mountPath": "/etc/db"}, DATA],
        },
        [{"name": "exporter", "image": "exporter:1"}],
        initContainers=[{"name": "init", "image": "init:1"}],
        volumes=[{"name": "config", "configMap": {"name": "db"}}],
        serviceAccountName="db",
        priorityClassName="system-cluster-critical",
        tolerations=[{"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute"}],
        nodeSelector={"disk": "ssd"},
        securityContext={"runAsUser": 5},
    ),
    template(
        {"version": "3"},
        {"other": "3"},
        {
            "image": "db:3",
            "args": ["-b"],
            "env": env(B="2", C="3", A="1"),
            "ports": [{"containerPort": 54}],
            "resources": {"requests": {"cpu": "1"}},
            "readinessProbe": {"exec": {"command": ["true"]}},
            "volumeMounts": [DATA, {"name": "config", "mountPath": "/etc/db", "readOnly": True}],
        },
        volumes=[{"name": "config", "secret": {"secretName": "db"}}, {"name": "data", "emptyDir": {}}],
        automountServiceAccountToken=False,
        imagePullSecrets=[{"name": "own"}],
        hostNetwork=True,
        hostname="ignored",
    ),
]


def injector(name):
    """As a service mesh's: it adds a container, a volume, a variable and a label, once."""

    def inject(pod):
        spec = pod["spec"]
        if name in pod["metadata"]["labels"]:
            return None
        spec["containers"][0].setdefault("env", []).append({"name": name.upper(), "value": "1"})
        spec["containers"].append({"name": name, "image": "proxy:1"})
        if name == "late":  # It sees the pod that we return.
            spec["containers"][-1]["args"] = [spec["containers"][0]["image"]]
        spec["volumes"].append({"name": name, "emptyDir": {}})
        label = {"op": "add", "path": f"/metadata/labels/{name}", "value": "injected"}
        return [{"op": "replace", "path": "/spec", "value": spec}, label]

    return inject


def essence(pod):
    own = ("uid", "resourceVersion", "creationTimestamp", "managedFields")
    metadata = {field: value for field, value in pod["metadata"].items() if field not in own}
    text = json.dumps({"metadata": metadata, "spec": pod["spec"]})
    pod = json.loads(re.sub(r"kube-api-access-\w+", "token", text))
    pod["spec"]["volumes"].sort(key=lambda volume: volume["name"])  # Their order means nothing.
    return pod


@pytest.mark.parametrize("injected", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_pod_equals_the_one_that_kubernetes_made_from_that_revision(scene, controller, other_webhook, injected):
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "db"}}
    scene.api.create({**account, "imagePullSecrets": [{"name": "registry"}]})
    limits = {"limits": [{"type": "Container", "defaultRequest": {"cpu": "10m"}}]}
    scene.api.create({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "db"}, "spec": limits})
    if injected:
        kind = "MutatingWebhookConfiguration"
        other_webhook(kind, "0-early", "pods", injector("early"), reinvocationPolicy="IfNeeded")
        other_webhook(kind, "late", "pods", injector("late"))
    pairs = {f"s{a}{b}": (TEMPLATES[a], TEMPLATES[b]) for a in range(3) for b in range(3) if a != b}

    def of(name, shape):
        return {
            **shape,
            "metadata": {**shape["metadata"], "labels": {"app": name, "all": "1", **shape["metadata"]["labels"]}},
        }

    for name, (old, _) in pairs.items():
        labels = {"app": name, "all": "1"}
        scene.api.create(statefulset(name, 1, labels=labels, template=of(name, old), volumeClaimTemplates=[CLAIM]))
    made = [scene.wait_pod(f"{name}-0", ready=True) for name in pairs]
    assert "token" in str(essence(made[0])["spec"]["volumes"])
    scene.create_rollout(target={"selector": {"matchLabels": {"all": "1"}}}, protect=PROTECT)
    scene.wait_status(phase="Complete")
    scene.edit_rollout(paused=True)
    for name, (_, new) in pairs.items():
        scene.api.patch("StatefulSet", name, [{"op": "replace", "path": "/spec/template", "value": of(name, new)}])
    scene.wait_status(phase="Paused", updatedReplicas=0)

    for before, after in zip(made, lose(scene, *(f"{name}-0" for name in pairs)), strict=True):
        if injected:  # This note tells only what LimitRanger filled in when it ran for the second time.
            for pod in (before, after):
                del pod["metadata"]["annotations"]["kubernetes.io/limit-ranger"]
        assert essence(after) == essence(before)
    assert controller.metric("rollout_admissions_total", webhook="pods", result="changed") == len(pairs)
