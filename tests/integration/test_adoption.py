"""`adopt` switches a set to OnDelete, and every way out switches it back."""

import json
import subprocess

import pytest
from click.testing import CliRunner

from rollout.cli.main import cli
from rollout.model.meta import ADOPTED_ANNOTATION
from rollout.sandbox.binaries import bin_folder
from tests.harness import consistently, eventually, matching, statefulset

pytestmark = pytest.mark.usefixtures("controller")
ON_DELETE = {"type": "OnDelete"}
# The partition keeps the built-in controller from updating anything.
ORIGINAL = {"type": "RollingUpdate", "rollingUpdate": {"partition": 7}}
SET_PATCH = matching("patch", "statefulsets")


def strategy(scene, name="db"):
    return scene.statefulset(name)["spec"]["updateStrategy"]


def given_adopted(scene, **spec):
    scene.create_set(replicas=2, updateStrategy=ORIGINAL)
    scene.create_rollout(adopt=True, **spec)
    scene.wait_status(phase="Complete")
    assert strategy(scene) == ON_DELETE


def wait_given_back(scene, expected=ORIGINAL):
    eventually(lambda: not scene.statefulset()["metadata"].get("annotations"))
    assert strategy(scene) == expected


def delete_rollout(scene, name="db"):
    scene.api.delete("StatefulRollout", name)
    eventually(lambda: not scene.api.find("StatefulRollout", name))


def test_an_adopted_set_rolls_and_another_process_gives_it_back(scene, controller):
    given_adopted(scene)
    writes = [r.resource for r in scene.requests(matching("patch", "statefulrollouts|statefulsets"))]
    assert writes == ["statefulrollouts", "statefulsets"]  # the finalizer comes first
    scene.release("db:2")
    scene.wait_rolled("db:2")
    assert scene.removed() == ["db-1", "db-0"]

    controller.kill()
    scene.api.delete("StatefulRollout", "db")
    controller.start()
    eventually(lambda: not scene.api.find("StatefulRollout", "db"))
    wait_given_back(scene)
    assert scene.events(type="Warning") == []


def managers(*objects):
    return {entry["manager"] for each in objects for entry in each["metadata"]["managedFields"]}


def test_a_proxy_that_changes_the_user_agent_changes_no_field_manager(scene, proxy):
    proxy.user_agent = "gateway/1.0"
    given_adopted(scene)
    scene.release("db:2")
    scene.wait_rolled("db:2")
    kubeconfig = scene.cluster.write_kubeconfig("gateway", scene.api.token, server=proxy.url, namespace=scene.namespace)
    for command in ("pause", "restart"):
        result = CliRunner().invoke(cli, [command, "db", f"--kubeconfig={kubeconfig}"])
        assert result.exit_code == 0, result.output
    written = managers(scene.statefulset(), scene.rollout(), *eventually(scene.events))
    assert "rollout" in written and "gateway" not in written

    delete_rollout(scene)
    wait_given_back(scene)
    writes = [request for request in proxy.requests if request.verb in ("create", "update", "patch")]
    assert {request.verb for request in writes} == {"create", "update", "patch"}
    assert [str(request) for request in writes if "fieldManager=rollout" not in request.uri] == []


@pytest.mark.parametrize("manager", ["rollout", "gateway"])
def test_a_set_that_version_0_2_adopted_under_any_name_is_given_back(scene, manager):
    scene.create_set(replicas=1, updateStrategy=ORIGINAL)
    note = {ADOPTED_ANNOTATION: json.dumps({"rollout": "db", "updateStrategy": ORIGINAL})}
    patch = {"metadata": {"annotations": note}, "spec": {"updateStrategy": {**ON_DELETE, "rollingUpdate": None}}}
    headers = {"User-Agent": f"{manager}/0.2.0", "Content-Type": "application/merge-patch+json"}
    assert manager in managers(
        scene.api.call("PATCH", scene.api.path("StatefulSet", "db"), json=patch, headers=headers)
    )
    scene.create_rollout(adopt=True)
    scene.wait_status(phase="Complete")

    delete_rollout(scene)
    wait_given_back(scene)


def turn_off(scene):
    scene.edit_rollout(adopt=False)


def replace_without_the_finalizer(scene):
    """As `kubectl replace` does with a manifest."""
    patch = {"metadata": {"finalizers": None}, "spec": {"adopt": False}}
    scene.api.patch("StatefulRollout", "db", patch)


def target_another(scene):
    scene.edit_rollout(target={"selector": {"matchLabels": {"app": "other"}}})


def take_the_label_off(scene):
    scene.api.patch("StatefulSet", "db", {"metadata": {"labels": {"app": None}}})


@pytest.mark.parametrize("leave", [turn_off, replace_without_the_finalizer, target_another, take_the_label_off])
def test_a_set_that_is_no_longer_adopted_gets_its_strategy_back(scene, leave):
    given_adopted(scene, target={"selector": {"matchLabels": {"app": "db"}}})
    leave(scene)
    wait_given_back(scene)
    eventually(lambda: scene.condition("CleanedUp").get("status") == "True")
    rollout = scene.rollout()
    assert bool(rollout["metadata"].get("finalizers")) == rollout["spec"]["adopt"]


def test_handing_an_unfinished_rollout_to_kubernetes_is_warned_of(scene):
    given_adopted(scene, paused=True)
    scene.release("db:2")
    scene.wait_status(phase="Paused")
    delete_rollout(scene)
    wait_given_back(scene)
    for kind in ("StatefulRollout", "StatefulSet"):
        (event,) = eventually(lambda kind=kind: scene.events("HandedOver", kind=kind, type="Warning"))
        assert "outdated pods" in event["message"]


def test_a_set_that_was_on_delete_all_along_stays_so(scene):
    scene.given(replicas=1, adopt=True)
    delete_rollout(scene)
    assert strategy(scene) == ON_DELETE
    assert scene.requests(SET_PATCH) == []


def test_a_mistake_in_the_spec_gives_nothing_back_until_the_rollout_is_deleted(scene):
    given_adopted(scene)
    scene.edit_rollout(adopt=False, windows=[{"schedule": "never", "duration": "1h"}])
    scene.wait_status(reason="InvalidSpec")
    consistently(lambda: strategy(scene) == ON_DELETE, 0.5)
    delete_rollout(scene)
    wait_given_back(scene)


def test_an_adoption_that_neither_reply_nor_watch_showed_is_undone_too(scene, proxy):
    scene.create_set(replicas=1, updateStrategy=ORIGINAL)
    scene.create_rollout()
    scene.wait_status(reason="NotOnDelete")
    proxy.hold_watches("statefulsets")
    proxy.lose_reply(SET_PATCH)
    proxy.before(SET_PATCH, lambda _: scene.api.delete("StatefulRollout", "db"))
    scene.edit_rollout(adopt=True)
    eventually(lambda: strategy(scene) == ON_DELETE)
    eventually(lambda: not scene.api.find("StatefulRollout", "db"))
    assert strategy(scene) == ORIGINAL


def given_an_heir(scene):
    given_adopted(scene)
    scene.create_rollout("renamed", target={"name": "db"}, adopt=True)
    scene.wait_status("renamed", reason="TargetConflict")


def test_a_set_stays_on_delete_while_it_passes_from_one_rollout_to_the_next(scene):
    given_an_heir(scene)
    generation = scene.statefulset()["metadata"]["generation"]
    delete_rollout(scene)
    scene.wait_status("renamed", phase="Complete")
    assert scene.statefulset()["metadata"]["generation"] == generation

    delete_rollout(scene, "renamed")
    wait_given_back(scene)


def test_a_set_is_given_back_if_its_next_rollout_goes_at_the_same_moment(scene, proxy):
    given_an_heir(scene)
    fault = proxy.before(SET_PATCH, lambda _: delete_rollout(scene, "renamed"))
    delete_rollout(scene)
    assert fault.hits
    wait_given_back(scene)


def test_helm_switching_the_set_back_is_reported_and_not_fought(scene, tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: db, version: 1.0.0}")
    helm = bin_folder("kubernetes-helm") / "helm"

    def upgrade(update_strategy):
        (tmp_path / "templates/db.yaml").write_text(json.dumps(statefulset(replicas=1, updateStrategy=update_strategy)))
        command = [helm, "upgrade", "--install", "--server-side=false", "db", tmp_path]
        home = scene.cluster.workspace.path
        subprocess.run(command, env={"HOME": home, "KUBECONFIG": scene.kubeconfig}, check=True, capture_output=True)

    upgrade(ORIGINAL)
    scene.create_rollout(adopt=True)
    for _ in range(3):
        eventually(lambda: strategy(scene) == ON_DELETE)
        upgrade(ORIGINAL)
    scene.wait_status(phase="Blocked", reason="AdoptionReverted", mentions="chart")
    consistently(lambda: sum(request.succeeded for request in scene.requests(SET_PATCH)) == 3, 1)

    upgrade(ON_DELETE)
    scene.wait_status(phase="Complete")
