"""The order of a reconcile's writes, and the story that its events tell."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from rollout.kube.errors import Conflict
from rollout.model.progress import Replacement, Stage, TargetStatus
from rollout.model.resource import RolloutStatus
from tests.unit.mocked_controller import MockedController

HOOKS = {"beforePod": [{"name": "drain", "http": {"port": 80}}]}


def hooked(mocker):
    controller = MockedController(mocker, hooks=HOOKS)
    controller.tools.lifecycle = mocker.AsyncMock(**{"prepare.return_value": False})
    return controller


def test_no_drain_begins_after_a_pause_that_first_shows_as_a_conflict(mocker):
    controller = hooked(mocker)

    def paused_meanwhile(*_):
        controller.edit_spec(paused=True)
        controller.client.request.side_effect = controller.store_status
        raise Conflict(409, "the object has been modified")

    controller.client.request.side_effect = paused_meanwhile

    controller.reconcile()
    controller.reconcile()

    assert [call.args[1] for call in controller.tools.checks.want.call_args_list] == [{}]
    assert (controller.memory.stored.status.phase, controller.memory.stored.status.replacements) == ("Paused", ())


def test_a_repair_lands_although_status_writes_are_slow(mocker):
    controller = hooked(mocker)
    controller.put_pod(2, ready=False, revision="abandoned")
    starting = Replacement("db-2", Stage.REPLACING, datetime.now(UTC), uid="gone", revision="abandoned")
    controller.memory._status = RolloutStatus(replacements=(starting,))
    controller.let_plans_age_in_status_writes(mocker)

    controller.reconcile()
    controller.reconcile()

    assert controller.removed() == ["db-2"]


def test_a_paused_rollout_whose_spec_breaks_is_not_said_to_go_on(mocker):
    controller = MockedController(mocker, paused=True)
    controller.reconcile()
    controller.edit_spec(soak="a while")
    controller.reconcile()
    assert controller.reasons() == ["RolloutStarted", "RolloutPaused", "RolloutBlocked"]


def test_a_rollout_is_woken_when_another_drops_the_activity_of_its_set(mocker):
    controller = MockedController(mocker)
    controller.reconcile()
    controller.queue.reset_mock()
    controller.cache.drop_activity(("ns", "db"))
    controller.queue.add.assert_called_once_with(("ns", "db"))


def test_a_hook_that_was_added_after_the_pod_was_chosen_is_not_dropped_on_a_stale_cache(mocker):
    controller = MockedController(mocker, hooks={"afterPod": HOOKS["beforePod"]})
    controller.tools.lifecycle = mocker.AsyncMock(**{"prepare.return_value": False})
    owed = Replacement("db-3", Stage.REPLACING, datetime.now(UTC), uid="gone", revision="new")
    controller.memory._status = RolloutStatus(replacements=(owed,))
    controller.edit_spec(paused=True)
    controller.reconcile()
    controller.tools.live.read.assert_awaited_once()


@pytest.mark.parametrize("stage", list(Stage))
def test_an_owed_hook_is_not_dropped_on_the_word_of_a_cache_that_lacks_the_set(mocker, stage):
    controller = MockedController(mocker, hooks={"afterPod": HOOKS["beforePod"]})
    controller.tools.lifecycle = mocker.AsyncMock(**{"prepare.return_value": False})
    owed = Replacement("db-2", stage, datetime.now(UTC), uid="gone", revision="new", run="1")
    controller.memory._status = RolloutStatus(replacements=(owed,))
    controller.put_pod(2, revision="new")
    controller.cache.sets.listing()
    controller.cache.sets.listed("1")
    controller.tools.live.read.side_effect = lambda *_: controller.put_set()

    controller.reconcile()

    assert list(controller.tools.checks.want.call_args.args[1]) == [("1", "afterPod", "drain")]


def test_a_cache_that_is_behind_the_status_is_read_before_it_is_believed(mocker):
    controller = MockedController(mocker, paused=True)
    controller.memory._status = RolloutStatus(targets=(TargetStatus("db", "uid-db", 2, "old", "newer"),))
    controller.reconcile()
    controller.tools.live.read.assert_awaited_once()


def test_a_release_whose_end_was_stored_is_not_opened_again_because_the_reply_was_lost(mocker):
    controller = MockedController(mocker)
    controller.reconcile()
    memory = controller.memory
    assert memory.status.release and memory.stored.status.release
    memory.stored.sent = ended = replace(memory.status, release=None)
    memory.see(controller.store_status("PUT", "", None, {"status": ended}))
    assert memory.status.release is None
