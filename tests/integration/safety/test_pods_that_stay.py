"""A pod that is not ready may still run its member, and a step or a failure holds the pods that are left."""

import time

import pytest

from tests.harness import eventually
from tests.integration.safety.support import DOWN_AFTER, orphan_and_create_again


@pytest.mark.slow
def test_pods_with_crashing_sidecars_go_one_at_a_time_and_the_leader_last(scene, controller):
    scene.create_set(sidecar="exporter:1")
    scene.api.patch("Pod", "db-2", {"metadata": {"labels": {"role": "primary"}}})
    scene.create_rollout(order={"last": {"selector": {"matchLabels": {"role": "primary"}}}})
    scene.wait_status(phase="Complete")
    for pod in scene.pods():
        scene.tell_pod(pod, sidecar="crash")
        scene.wait_pod(pod, ready=False)
    scene.new_pods(behaviour="unready")

    scene.release("db:2", sidecar="exporter:2")

    scene.wait_pod("db-1", "db:2")
    scene.stays_removed(["db-1"], DOWN_AFTER + 3)
    scene.set_ready("db-1")
    scene.wait_pod("db-0", "db:2")
    scene.stays_removed(["db-1", "db-0"])
    scene.new_pods(behaviour=None)
    scene.set_ready("db-0")
    scene.wait_rolled("db:2")
    assert scene.removed() == ["db-1", "db-0", "db-2"]


@pytest.mark.slow
def test_old_pods_that_crash_are_not_moved_onto_a_failed_release(scene, controller):
    scene.given(replicas=5, progressDeadline="2s")
    scene.release("db:2-crash")
    scene.wait_status(phase="Failed")

    for ordinal in range(4):
        scene.tell_pod(f"db-{ordinal}", behaviour="crash")

    scene.stays_removed(["db-4"], DOWN_AFTER + 5)


@pytest.mark.slow
def test_a_moment_of_unreadiness_takes_no_pods_past_a_gate(scene, app, controller):
    scene.given(replicas=5, gates=[app.check("well")], steps=[{"pods": 4}])
    scene.create_budget()
    scene.release("db:2")
    scene.wait_status(reason="AwaitingPromotion")
    app.answer = lambda call: 503
    scene.release("db:3")
    scene.wait_status(reason="GateFailed")

    for ready in (False, True):
        for ordinal in range(1, 5):
            scene.set_ready(f"db-{ordinal}", ready)
        time.sleep(1)

    assert scene.images().count("db:2") >= 3
    assert len(scene.removed()) <= 4 + 1


def test_a_step_holds_when_its_set_is_created_again(scene, controller):
    scene.given(steps=[{"pods": 1}])
    scene.release("db:2")
    scene.wait_status(reason="AwaitingPromotion")

    orphan_and_create_again(scene)

    scene.wait_status(reason="AwaitingPromotion")
    scene.stays_removed(["db-2"], 3)


def test_a_step_holds_and_warns_when_others_update_the_pods(scene, controller):
    scene.given(steps=[{"pods": 1}])
    scene.release("db:2")
    scene.wait_status(reason="AwaitingPromotion")

    for pod in ("db-1", "db-0"):
        scene.api.delete("Pod", pod)
        scene.wait_pod(pod, "db:2", ready=True)

    scene.wait_status(reason="AwaitingPromotion", updatedReplicas=3, availableReplicas=3)
    eventually(lambda: scene.events("PodUpdatedExternally", type="Warning"))
    assert not scene.events("RolloutResumed")


def test_a_slow_node_clock_does_not_shorten_the_soak(scene, controller):
    scene.given(replicas=2, soak="4s")
    scene.new_pods(clock_behind=30)

    scene.release("db:2")

    eventually(lambda: len(scene.removed()) == 2)
    first, second = (request.time for request in scene.removals())
    assert (second - first).total_seconds() >= 4


def test_a_group_keeps_its_order_when_its_templates_change_a_moment_apart(scene, app, controller):
    for name in ("data", "master"):
        scene.create_set(name, 1, labels={"app": "search", "part": name})
    scene.create_rollout(target={"name": None, "selector": {"matchLabels": {"app": "search"}}})
    scene.wait_status(phase="Complete")

    scene.release("db:2", "master")
    time.sleep(0.5)
    scene.release("db:2", "data")

    eventually(lambda: len(scene.removed()) == 2)
    assert scene.removed() == ["data-0", "master-0"]
