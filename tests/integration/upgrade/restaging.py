"""Puts what record.py wrote back on a cluster, out of sight of a controller with `--selector=!shard`."""

import hashlib
import json
import re
from datetime import UTC, datetime

from rollout.model.resource import KIND
from rollout.sandbox import objects
from tests.harness import eventually, image_of
from tests.integration.upgrade.moments import spec_for


def restage(scene, app, stored):
    """Makes the set, its pods and the rollout as they were. UIDs, hashes and times are those of this cluster."""
    renamed = _restage_set(scene, stored)
    later = datetime.now(UTC) - datetime.fromisoformat(stored["at"])

    def shifted(time):
        return (datetime.fromisoformat(time[0]) + later).isoformat()

    def here(value):
        text = re.sub("|".join(renamed), lambda match: renamed[match[0]], json.dumps(value))
        return json.loads(re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", shifted, text))

    for name, pod in stored["pods"].items():
        if "annotations" in pod:
            scene.api.patch("Pod", name, {"metadata": {"annotations": here(pod["annotations"])}})
    rollout = objects.rollout(**spec_for(app, stored["spec"]) | {"paused": False})
    rollout["metadata"] |= here(stored["metadata"]) | {"labels": {"shard": "none"}}
    scene.api.create(rollout)
    if stored["spec"].get("paused"):  # The pause was the rollout's second generation.
        scene.edit_rollout(paused=True)
    scene.api.patch(KIND, "db", {"status": here(stored["status"])}, "status")


def take_over(scene):
    """Returns once the controller has written status. The message, which is only for display, shows that."""
    scene.api.patch(KIND, "db", {"status": {"message": "left behind"}}, "status")
    scene.api.patch(KIND, "db", {"metadata": {"labels": {"shard": None}}})
    eventually(lambda: scene.status().get("message") != "left behind")


def _restage_set(scene, stored):
    """Returns what each recorded UID, revision and digest is here."""
    uid = scene.create_set()["metadata"]["uid"]
    renamed = {stored["uid"]: uid} | {pod["first"]: scene.uid(name) for name, pod in stored["pods"].items()}
    for image in stored["releases"] or ["db:1"]:
        generation = scene.release(image)["metadata"]["generation"]
        eventually(lambda wanted=generation: scene.statefulset()["status"]["observedGeneration"] == wanted)
        for name, pod in stored["pods"].items():
            if pod["replaced"] and pod["image"] == image:
                _replace(scene, name, image, pod["ready"])
    renamed |= {pod["uid"]: scene.uid(name) for name, pod in stored["pods"].items() if "uid" in pod}
    revisions = scene.api.items("ControllerRevision")
    by_image = {image_of(each["data"]["spec"]["template"]): each["metadata"]["name"] for each in revisions}
    for old, image in stored["revisions"].items():
        renamed |= {old: by_image[image], _digest(stored["uid"], old): _digest(uid, by_image[image])}
    return renamed


def _replace(scene, name, image, ready):
    old = scene.uid(name)
    scene.new_pods(behaviour=None if ready or "crash" in image else "unready")
    scene.api.delete("Pod", name)
    eventually(lambda: scene.wait_pod(name)["metadata"]["uid"] != old)
    scene.wait_pod(name, image, ready=ready)
    scene.new_pods(behaviour=None)


def _digest(uid, revision):
    return hashlib.sha256(f"{uid}/{revision}".encode()).hexdigest()[:10]
