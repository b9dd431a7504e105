"""Records what a released version stores: `python -m tests.integration.upgrade.record PATH/TO/rollout > FILE`.

The file has two documents: the fields of that version's CRD, and what it stored at each of the moments.
"""

import subprocess
import sys
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import partial

import yaml

from rollout.model.meta import GROUP
from tests.harness import Cluster, Webhooks, eventually, image_of, is_ready
from tests.integration.upgrade.moments import MOMENTS, spec_for
from tests.integration.upgrade.side_by_side import READS_PODS, side_by_side, with_own_controller


def fields_of(crd):
    """The type of each field that holds no other, or its values. In a path, [] is a list's item and * a map's."""

    def below(schema, path):
        inner = schema.get("properties", {}) | {"[]": schema.get("items"), "*": schema.get("additionalProperties")}
        found = {k: v for name, field in inner.items() if field for k, v in below(field, [*path, name]).items()}
        return found or {".".join(path): schema.get("enum") or schema.get("format") or schema.get("type", "any")}

    return below(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"], [])


def _record(program, name, found, scene, app):
    moment, spec, without = MOMENTS[name]
    with Webhooks(scene.cluster, scene.namespace) if "protect" in spec else nullcontext() as webhooks:
        controller = scene.start_controller(
            command=[program], without=without, extra_rules=READS_PODS, webhooks=webhooks
        )
        app.answer = lambda call: 503 if call.path == "/leader" and call.pod != "db-2" else 200
        scene.given(**spec_for(app, spec))
        first = {name: scene.uid(name) for name in scene.pods()}
        eventually(has_come := moment(scene, app))
        controller.kill()
    assert has_come(), "The controller got further before it was stopped"
    rollout = scene.rollout()
    revisions = sorted(scene.api.items("ControllerRevision"), key=lambda each: each["revision"])
    images = {revision["metadata"]["name"]: image_of(revision["data"]["spec"]["template"]) for revision in revisions}
    found[name] = {
        "at": datetime.now(UTC).isoformat(),
        "uid": scene.statefulset()["metadata"]["uid"],
        "revisions": images,
        "releases": [images[each["metadata"]["name"]] for each in revisions if each["revision"] > 1],
        "pods": {name: _pod(pod, first[name]) for name, pod in scene.pods().items()},
        "metadata": {
            key: rollout["metadata"][key] for key in rollout["metadata"].keys() & {"annotations", "finalizers"}
        },
        "spec": spec | ({"paused": True} if rollout["spec"].get("paused") else {}),
        "status": rollout["status"],
    }


def _pod(pod, first):
    uid, annotations = pod["metadata"]["uid"], pod["metadata"].get("annotations", {})
    ours = {key: value for key, value in annotations.items() if key.startswith(GROUP)}
    found = {"first": first, "replaced": uid != first, "image": image_of(pod), "ready": is_ready(pod)}
    return found | ({"uid": uid} if uid != first else {}) | ({"annotations": ours} if ours else {})


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True


def main(program):
    found, crd = dict.fromkeys(MOMENTS), yaml.safe_load(subprocess.check_output([program, "crd"]))
    with Cluster(crds=[crd]) as cluster:
        side_by_side(cluster, {name: with_own_controller(partial(_record, program, name, found)) for name in MOMENTS})
    print("# Written by record.py, from a running controller. Do not edit.")
    yaml.dump_all([fields_of(crd), found], sys.stdout, _Dumper, sort_keys=False, default_flow_style=None, width=120)


if __name__ == "__main__":
    main(*sys.argv[1:])
