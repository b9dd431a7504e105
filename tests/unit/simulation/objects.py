"""How the world looks through the API."""

from datetime import timedelta
from functools import cache

from tests.unit.simulation.clock import START


@cache
def stamp(seconds):
    """Cut to whole seconds, as Kubernetes does."""
    return (START + timedelta(seconds=seconds // 1)).isoformat()


def template(each, revision):
    """An older Kubernetes spells out an empty creationTimestamp, and so gives another hash."""
    metadata = {"labels": {"set": each.name}} | ({} if revision.endswith("2") else {"creationTimestamp": None})
    return {"metadata": metadata, "spec": _containers(each, revision)}


def _containers(each, revision):
    main, exporter = {"name": "main", "image": each.revisions[revision]}, {"name": "exporter", "image": "exporter"}
    if each.native_sidecar:
        return {"containers": [main], "initContainers": [exporter | {"restartPolicy": "Always"}]}
    return {"containers": [main, exporter]}


def controller_revision(each, revision):
    owners = [{"uid": each.uid, "controller": True}] if each.exists and each.observed else []
    return {
        "metadata": {"name": revision, "ownerReferences": owners},
        "data": {"spec": {"template": {**template(each, revision), "$patch": "replace"}}},
    }


def statefulset(world, each):
    labels = {"app": "cache" if each.name == "z" else "db"}
    return {
        "metadata": {"name": each.name, "uid": each.uid, "generation": each.generation, "labels": labels},
        "spec": {
            "replicas": each.replicas,
            "selector": {"matchLabels": {"set": each.name}},
            "podManagementPolicy": "OrderedReady" if each.ordered else "Parallel",
            "updateStrategy": {"type": "OnDelete"},
            "template": template(each, each.revision),
            "volumeClaimTemplates": [{"metadata": {"name": "data"}}],
        },
        "status": {
            "observedGeneration": each.observed,
            "currentRevision": each.current,
            "updateRevision": each.update,
            "readyReplicas": sum(pod.ready_for_kubernetes for pod in world.pods_of(each)),
        },
    }


def budget(world):
    healthy, desired = world.health()
    status = {"currentHealthy": healthy, "desiredHealthy": desired, "disruptionsAllowed": max(0, healthy - desired)}
    return {
        "metadata": {"name": "all", "generation": 1},
        "spec": {"selector": {}, "unhealthyPodEvictionPolicy": world.budget},
        "status": status | {"observedGeneration": 1},
    }


def pod(world, pod):
    owner = {"kind": "StatefulSet", "name": pod.owner.name, "uid": pod.owner_uid, "controller": True}
    role = "primary" if world.leads(pod.name) and not pod.suffers("modest") else "replica"
    return {
        "metadata": {
            "name": pod.name,
            "uid": pod.uid,
            "labels": {"set": pod.owner.name, "controller-revision-hash": pod.revision, "role": role}
            | {"statefulset.kubernetes.io/pod-name": pod.name},
            "annotations": {"statefulrollout.io/replace": pod.override}
            | ({"statefulrollout.io/allow-eviction": pod.uid} if pod.allowed else {}),
            "ownerReferences": [owner] if pod.owner_uid else [],
            "creationTimestamp": stamp(pod.created),
            "deletionTimestamp": stamp(0) if pod.terminating else None,
        },
        "spec": {"nodeName": "" if pod.unschedulable else f"node-{pod.zone}"} | _containers(pod.owner, pod.revision),
        "status": _pod_status(world, pod),
    }


def _pod_status(world, pod):
    if pod.started is None:
        unscheduled = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
        conditions = [unscheduled | {"lastTransitionTime": stamp(pod.created)}] if pod.unschedulable else []
        return {"phase": "Pending", "conditions": conditions}
    ready = pod.active
    native = pod.owner.native_sidecar
    main = _container("main", pod.crashes, ready or pod.suffers("sidecar"))
    exporter = _container("exporter", pod.suffers("sidecar") or (pod.suffers("crash") and not native), True)
    if pod.restarts:
        reason = "OOMKilled" if pod.image == "leaky" else "Error"
        ended = {"reason": reason, "finishedAt": stamp(pod.restarted - world.clock_behind)}
        (exporter if pod.suffers("sidecar") else main).update(
            restartCount=pod.restarts, lastState={"terminated": ended}
        )
    changed = stamp(max(pod.turned, pod.started) - world.clock_behind)
    return {
        "phase": "Running",
        "podIP": f"192.0.2.{pod.ordinal}",
        "conditions": [{"type": "Ready", "status": str(ready), "lastTransitionTime": changed}],
        "startTime": stamp(pod.started - world.clock_behind),
        "containerStatuses": [main] if native else [main, exporter],
        "initContainerStatuses": [exporter | {"started": "running" in exporter["state"]}] if native else [],
    }


def _container(name, crashes, ready):
    state = {"waiting": {"reason": "CrashLoopBackOff"}} if crashes else {"running": {}}
    return {"name": name, "ready": ready and not crashes, "state": state}
