"""Who is a member, and what is owed to it, outlasts a set that is made anew and a slip in the target."""

import msgspec
import pytest

from rollout.admission import deletions, evictions
from rollout.model.resource import Rollout
from rollout.model.scaling import confirmation
from rollout.model.workloads import POD_NAME_LABEL, StatefulSet
from tests.unit.plan.board import FAIL
from tests.unit.plan.test_evictions import Drained
from tests.unit.plan.test_scaling import scaled


def webhooks_hold(board, name):
    """Whether either of them would refuse its eviction."""
    rollout = msgspec.convert({"metadata": board.metadata, "spec": board.spec}, Rollout)
    rollout.status, pod = board.status, board.snapshot.pods["db"][name]
    pod.metadata.labels[POD_NAME_LABEL] = name
    statefulset = msgspec.convert(board.sets["db"], StatefulSet)
    answers = (
        evictions.decide(rollout, statefulset, pod, evictions.Asked(), board.now).answer,
        deletions.decide(rollout, statefulset, pod),
    )
    return any(answer.result == "held" for answer in answers)


def make_anew(board, replicas):
    """It is deleted with its pods, and seen again before they are there."""
    statefulset = board.sets.pop("db")
    board.pods = {name: pod for name, pod in board.pods.items() if not name.startswith("db-")}
    board.plan()
    statefulset["metadata"]["uid"] = "another"
    board.sets["db"] = statefulset
    board.scale(replicas)
    board.plan()
    for ordinal in range(replicas):
        board.put(f"db-{ordinal}", "A")
    board.plan()


def half_emptied(**settings):
    board = scaled(3, **settings)
    board.answers["emptied"] = FAIL
    board.plan()
    return board


def test_the_drain_of_a_pod_that_is_wanted_again_meets_the_guard_while_its_hook_still_runs():
    board = scaled(3, board=Drained)
    board.answers["exclude"] = None
    board.plan()
    board.scale(4)
    assert webhooks_hold(board, "db-3")
    board.plan()
    assert webhooks_hold(board, "db-3")


@pytest.mark.parametrize("hindrance", ["lag", "invalid spec"])
def test_a_prepared_pod_whose_removal_failed_is_held_again_while_the_guard_cannot_be_asked(hindrance):
    board = scaled(3)
    assert board.removes() == ["db-3"] and not webhooks_hold(board, "db-3")
    if hindrance == "lag":
        board.sets["db"]["metadata"]["generation"] += 1
    else:
        board.spec["progressDeadline"] = "soon"
    assert board.removes() == [] and webhooks_hold(board, "db-3")


def test_a_surplus_pod_keeps_its_shard_while_its_set_is_gone():
    board = half_emptied(keys="x x y y")
    known = board.status.sharding.ordinals
    del board.sets["db"]
    assert board.plan().status.sharding.ordinals == known == {"db": {"x": "0-1", "y": "2-3"}}


def test_status_does_not_advise_to_replace_a_surplus_pod_that_came_back_in_another_shard():
    board = scaled(4, keys="x x y y")
    board.plan()
    board.put("db-3", "-")
    board.plan()
    board.put("db-3", "A")
    board.keys["db-3"] = "x"
    board.scale(3)
    assert (board.removes(), board.status.reason) == ([], "ShardChanged")
    assert "give up its data with `rollout allow-eviction db db-3" in board.status.message


def test_a_held_pod_stays_held_when_its_set_is_made_anew_around_it():
    board = half_emptied()
    board.sets["db"]["metadata"]["deletionTimestamp"] = board.now
    board.plan()
    del board.sets["db"]["metadata"]["deletionTimestamp"]
    assert board.status.obstacle and webhooks_hold(board, "db-3")


@pytest.mark.parametrize(("replicas", "reason", "hooks"), [(3, "MemberLost", []), (5, "UpToDate", ["join db-4"])])
def test_a_set_that_is_made_anew_with_another_size_is_scaled(replicas, reason, hooks):
    board = scaled(4)
    make_anew(board, replicas)
    assert (board.status.reason, board.hooks_run) == (reason, hooks)


def test_a_member_that_was_being_emptied_joins_a_set_that_is_made_anew_with_it():
    board = half_emptied()
    make_anew(board, 4)
    assert board.hooks_run[-1] == "join db-3"


def test_a_loss_outlasts_its_set_in_a_group_until_a_person_confirms_it():
    board = scaled(2, {"db": "A A A", "log": "A A A"})
    board.put("db-2", "-")
    board.restart()
    make_anew(board, 2)
    assert board.standing == "Blocked/MemberLost"

    del board.sets["db"]
    board.pods = {name: pod for name, pod in board.pods.items() if name.startswith("log-")}
    board.metadata["annotations"] = {"statefulrollout.io/retry": confirmation(board.status.scaling)}
    board.plan()
    assert (board.standing, board.hooks_run) == ("Complete/UpToDate", ["forget db-2 in log-0"])


def test_a_slip_in_the_target_costs_no_member_and_no_hook():
    board = half_emptied()
    board.spec["target"] = {"name": "dv"}
    board.plan()
    board.scale(4)
    board.plan()
    board.spec["target"] = {"name": "db"}
    board.plan()
    assert board.hooks_run[-1] == "join db-3"

    board.spec["target"] = {"name": "dv"}
    board.plan()
    board.scale(3)
    board.put("db-3", "-")
    board.spec["target"] = {"name": "db"}
    board.plan()
    assert board.standing == "Blocked/MemberLost"


@pytest.mark.parametrize("state", ["Emptying", "Prepared"])
def test_a_surplus_pod_that_was_replaced_unseen_is_emptied_from_the_start(state):
    board = half_emptied() if state == "Emptying" else scaled(3)
    assert board.plan().status.scaling[0].state == state
    board.answers, board.hooks_run = {}, []
    board.put("db-3", "A")
    board.restart()
    assert board.hooks_run == ["exclude db-3", "emptied db-3 in db-0"]


def test_the_drain_of_a_prepared_pod_that_is_wanted_again_meets_the_guard():
    board = scaled(3, board=Drained)
    assert board.removes() == ["db-3"] and not webhooks_hold(board, "db-3")
    board.scale(4)
    assert webhooks_hold(board, "db-3")


def test_a_member_that_has_just_left_joins_a_set_that_is_made_anew_with_it():
    board = scaled(3)
    board.answers["forget"] = FAIL
    board.plan()
    board.turn("db-3", "terminating")
    board.plan()
    board.answers["forget"] = None
    make_anew(board, 4)
    assert board.hooks_run[-1] == "join db-3"
