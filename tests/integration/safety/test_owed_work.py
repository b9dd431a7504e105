"""No obstacle makes the controller forget what it has begun, and no decision rests on what status displays."""

import pytest

from tests.harness import FaultProxy, consistently, eventually, matching
from tests.integration.safety.support import (
    NO_SUCH_ZONE,
    first_successor_is_unready,
    orphan_and_create_again,
    template_image,
)

EACH_ONCE = ["fill db-2", "fill db-1", "fill db-0"]


def test_after_pod_runs_although_the_set_is_created_again(scene, app, controller):
    scene.given(hooks={"afterPod": [app.check("fill")]})
    first_successor_is_unready(scene)

    orphan_and_create_again(scene)
    scene.set_ready("db-2")

    scene.wait_rolled("db:2")
    assert app.called("fill") == EACH_ONCE


def test_a_replacement_outlasts_an_invalid_spec(scene, controller):
    def replacements():
        return [(record["pod"], record.get("uid")) for record in scene.status().get("replacements", ())]

    scene.given()
    removed = [("db-2", scene.uid("db-2"))]
    first_successor_is_unready(scene)

    scene.edit_rollout(windows=NO_SUCH_ZONE)
    scene.wait_status(reason="InvalidSpec")
    assert replacements() == removed
    scene.edit_rollout(windows=None)
    scene.wait_status(phase="Progressing")
    assert replacements() == removed


def test_a_rollback_does_not_depend_on_the_phase_that_was_displayed(scene, controller):
    """A successor that crashes is rolled back, also if the rollout showed Failed before it was asked to."""
    scene.given(progressDeadline="2s")
    scene.release("db:2-crash")
    scene.wait_status(phase="Failed")

    scene.edit_rollout(onFailure="Rollback")

    eventually(lambda: template_image(scene) == "db:1")


@pytest.mark.slow
def test_a_hook_that_was_added_late_is_not_dropped_on_a_stale_cache(scene, app):
    controller = scene.start_controller()
    scene.given(replicas=2)
    before = scene.api.call("GET", scene.api.path("StatefulSet"))
    scene.scale(3)
    scene.wait_rolled("db:1")
    first_successor_is_unready(scene)
    scene.edit_rollout(hooks={"afterPod": [app.check("fill")]})
    scene.wait_status()
    controller.kill()

    with FaultProxy(scene.cluster) as proxy:
        # The next controller's cache has the set as it was before it had a db-2.
        proxy.refuse(matching("list", "statefulsets"), 200, body=before)
        proxy.hold_watches("statefulsets")
        scene.start_controller(proxy=proxy)
        consistently(lambda: [record["pod"] for record in scene.status().get("replacements", ())] == ["db-2"])
        proxy.release_watches("statefulsets")
        scene.set_ready("db-2")

        scene.wait_rolled("db:2")
    assert app.called("fill") == EACH_ONCE
