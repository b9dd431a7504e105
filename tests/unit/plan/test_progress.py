"""Within the guard, a rollout makes all the progress that it can, and says why it makes no more."""

import re
from datetime import timedelta

import pytest
from msgspec.structs import replace

from rollout.model.checks import Result
from tests.unit.plan.board import BY_HTTP, BY_LABEL, BY_ZONE, FAIL, GATES, HOOKS, Board, fails_on
from tests.unit.plan.test_evictions import Drained
from tests.unit.plan.test_guard import role_gate, scale
from tests.unit.plan.test_handover import handing_over
from tests.unit.plan.test_releases import DEADLINE
from tests.unit.plan.test_safety import QUERY, override


@pytest.mark.parametrize("fault", ["unschedulable", "crash"])
@pytest.mark.parametrize(
    "settings", [{}, {"order": BY_LABEL, "leader": "db-5"}, {"steps": [{"pods": 2, "pause": "1m"}]}]
)
def test_a_pod_that_was_out_before_the_release_fails_nothing_and_is_waited_for_by_name(fault, settings):
    board = Board(f"A A A A:{fault} A A A A", maxUnavailable=2, onFailure="Rollback", **settings)
    for _ in range(12):
        for removal in board.plan().removals:
            name = removal.pod.metadata.name
            board.put(name, f"B:{fault}" if name == "db-3" else "B")
        board.now += timedelta(seconds=DEADLINE / 2)
    assert (board.status.updated_replicas, board.standing, board.states) == (
        8,
        "Blocked/PodUnavailable",
        {"db-3": "Stranded"},
    )
    assert "db-3" in board.status.message
    board.turn("db-3")
    assert board.plan().status.phase == "Complete"


def test_one_that_comes_to_fail_in_another_way_fails_the_release_after_a_whole_deadline():
    board = Board("A A A:unschedulable")
    board.replace("unschedulable")
    board.wait(2 * DEADLINE)
    board.turn("db-2", "crash")
    board.plan()
    assert [board.wait(seconds).status.phase for seconds in (DEADLINE - 1, 1)] == ["Blocked", "Failed"]


def test_status_names_the_new_replica_when_a_gate_fails_on_the_primary():
    board = Board(order=BY_HTTP, leader="db-0", gates=GATES)
    board.replace()
    board.answers["green"] = fails_on("db-0")
    for seconds in (0, DEADLINE):
        message = board.wait(seconds).status.message
        assert "db-2" in message and "rollout replace" not in message


def test_advice_to_replace_a_pod_says_that_it_leads():
    board = Board("A:sidecar B B", order=handing_over(), leader="db-0")
    board.answers["handover"] = FAIL
    assert "To replace pod db-0, which leads, all the same" in board.plan().status.message


def test_a_pod_that_a_drainer_has_given_up_gets_no_earlier_turn_in_the_release():
    board = Drained("A A A", "B", hooks=HOOKS, paused=True)
    board.ask("db-0")
    board.metadata["annotations"], board.spec["paused"] = {}, False
    assert board.removes() == ["db-2"]


def test_an_undo_and_a_scale_to_0_complete_although_no_leader_is_left_for_a_gate():
    board = Board("A", order=BY_HTTP, leader="db-0", gates=role_gate("Leader"))
    board.removes()
    board.put("db-0", "-")
    board.release("A")
    scale(board, 0)
    assert board.plan().status.phase == "Complete"


def test_a_scale_to_0_is_not_complete_while_after_release_is_owed():
    board = Board("A", hooks={"afterRelease": HOOKS["afterPod"]})
    board.removes()
    scale(board, 0)
    board.put("db-0", "-")
    assert board.plan().status.phase == "Progressing"
    scale(board, 1)
    board.put("db-0", "B")
    assert (board.plan().status.phase, board.hooks_run) == ("Complete", ["fill db-0"])


@pytest.mark.parametrize("stage", ["afterPod", "afterRelease"])
@pytest.mark.parametrize(("state", "given_up"), [("crash", True), ("", False)])
def test_a_deleted_rollout_gives_up_a_hook_that_fails_in_a_pod_that_stays_unavailable(stage, state, given_up):
    board = Board("A", hooks={stage: HOOKS["afterPod"]})
    board.replace(state)
    board.answers["fill"], board.metadata["deletionTimestamp"] = FAIL, board.now
    board.wait(1)
    board.wait(DEADLINE)
    assert (not board.status.replacements and not board.status.release_hooks) == given_up


def test_a_pod_that_the_controller_before_may_have_removed_is_not_reported_as_anothers_doing():
    board = Board()
    stored = board.plan_once().status
    board.status = replace(stored, replacements=())  # Its last write was still to come.
    board.put("db-2", "-")
    board.spec["paused"] = True
    board.restart(after=1)
    board.now += timedelta(seconds=10)
    board.put("db-2", "B")
    board.plan()
    assert board.notices == []


def test_a_step_that_a_stranded_pod_fills_names_it():
    board = Board("A A A A:unschedulable A A", maxUnavailable=2, steps=[{"pods": 1}])
    assert board.replace("unschedulable") == ["db-3"]
    assert (board.wait(DEADLINE).removals, board.standing) == ([], "Blocked/PodUnavailable")
    assert "lacks a running canary. Pod db-3" in board.status.message


def test_a_replica_that_a_scale_up_has_brought_gets_no_healthy_primary_replaced():
    board = Board(order=BY_HTTP, leader="db-0", gates=GATES)
    board.replace()
    scale(board, 4)
    board.plan()
    board.put("db-3", "B")
    board.answers["green"] = fails_on("db-0")
    board.plan()
    assert "since pod db-3 came back" in board.status.message and "rollout replace" not in board.status.message


def test_a_scale_down_that_unready_successors_hold_up_names_the_way_out():
    board = Board(ordered=True)
    board.replace("unready")
    scale(board, 0)
    assert "kubectl -n shop delete pod db-2" in board.plan().status.message


def test_a_successor_that_awaits_its_turn_does_not_keep_a_step_from_being_reached():
    board = Board(gates=QUERY)
    board.replace()
    board.put("db-1", "C")
    board.answers["green"] = Result(False, "no data", inconclusive=True)
    board.spec["steps"] = [{"pods": 1}]
    board.release("C")
    assert (board.removes(), board.states, board.status.reason) == ([], {"db-2": "Verifying"}, "AwaitingPromotion")


def test_a_fix_does_not_wait_for_a_successor_that_is_scaled_away():
    board = Board("A A A A", ordered=True)
    board.replace("sidecar")
    override(board, "db-0")
    board.replace("sidecar")
    scale(board, 3)
    board.release("C")
    assert board.removes() == ["db-0"]


def test_a_fix_goes_before_an_unready_pod_of_another_set_that_waits_for_it():
    board = Board({"a": "A:crash A", "b": "A:crash"}, order=BY_HTTP, leader="a-1")
    assert board.replace("unready") == ["a-0", "b-0"]
    board.leaders = {"a-0"}
    board.plan()
    board.release("C")
    assert board.replace() == ["b-0"]


@pytest.mark.parametrize("fault", ["unschedulable", "crash", "unready"])
def test_an_undo_does_not_fail_over_an_old_pod_that_is_out(fault):
    board = Board(f"A:{fault} A B B B B", "A", maxUnavailable=2)
    board.replace()
    board.plan()
    board.wait(DEADLINE)
    assert board.roll() == "db-4, db-3, db-2"
    assert board.status.phase != "Failed" and "db-0" in board.status.message


def test_a_pod_that_was_missing_before_the_release_fails_nothing():
    board = Board("A A A - A", maxUnavailable=2)
    board.replace()
    board.plan()
    board.wait(DEADLINE)
    assert (board.roll(), board.states) == ("db-2, db-1, db-0", {"db-3": "Stranded"})
    assert board.standing == "Blocked/PodUnavailable" and "db-3" in board.status.message


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_repaired_replica_that_cannot_sync_gets_no_healthy_primary_replaced(by_hand):
    board = Board("A A A:crash", order=BY_HTTP, leader="db-0", gates=GATES)
    if by_hand:
        override(board, "db-2")
    board.replace()
    board.answers["green"] = fails_on("db-0")
    assert "db-2" in board.plan().status.message and "rollout replace" not in board.status.message


@pytest.mark.parametrize("fault", ["A:unschedulable", "A:unready", "-"])
def test_an_undo_takes_the_leader_back_beside_an_old_pod_that_is_out(fault):
    board = Board(f"{fault} A B B", "A", maxUnavailable=2, order=BY_HTTP, leader="db-3")
    first = board.roll()
    board.wait(DEADLINE)
    assert f"{first} {board.roll()}".replace(",", "").split() == ["db-2", "db-3"]
    assert board.standing == "Blocked/PodUnavailable" and "db-0" in board.status.message


def test_a_pod_that_was_drained_before_the_release_and_is_not_back_fails_nothing():
    board = Drained("A A A A", "A", maxUnavailable=2)
    board.ask("db-2")
    board.put("db-2", "-")
    board.plan()
    board.release("B")
    board.replace()
    board.plan()
    board.wait(DEADLINE)
    assert board.roll() == "db-1, db-0"


def test_a_successor_that_has_served_fails_the_release_although_it_crashes_like_the_pod_before_it():
    board = Board("A A A A:crash", maxUnavailable=2, steps=[{"pods": 2, "pause": "30m"}])
    board.roll()
    board.wait(900)
    board.turn("db-3", "crash")
    board.plan()
    assert board.wait(DEADLINE).status.phase == "Failed"


def test_an_undo_that_finds_no_leader_advises_to_replace_a_rejected_pod():
    board = Board("A B B", "A", order=BY_HTTP)
    board.plan()
    assert "rollout replace db db-2" in board.wait(DEADLINE).status.message


@pytest.mark.parametrize(
    ("pods", "order"), [("A:crash A A A A A", "db-4, db-2"), ("A A:unready A A A A", "db-5, db-3")], ids=["a", "b"]
)
def test_the_zone_of_a_pod_that_stays_out_is_updated_beside_it(pods, order):
    board = Board(pods, maxUnavailable=2, order=BY_ZONE, zones="a b a b a b")
    name = next(name for name, pod in board.pods.items() if pod["state"])
    state = board.pods[name]["state"]
    assert board.removes()[0] == name
    board.put(name, "-")
    board.plan_once()
    board.put(name, f"B:{state}")
    assert board.roll() == order


def _crashing_canary():
    board = Board("A B B", "C")
    board.replace("crash")
    return board


def _answering(answers, pods, template, **spec):
    board = Board(pods, template, **spec)
    board.answers = answers
    board.replace()
    return board


ANOTHER_IS_AT_FAULT = {
    "a canary crashes": _crashing_canary,
    "a gate fails on an old pod": lambda: _answering({"green": fails_on("db-0")}, "A B B", "A", gates=GATES),
    "no pod leads": lambda: _answering({}, "A A B", "C", order=BY_HTTP),
    "afterPod fails on another": lambda: _answering({"fill": FAIL}, "A B B", "C", hooks=HOOKS),
}


@pytest.mark.parametrize("case", ANOTHER_IS_AT_FAULT)
def test_a_rejected_revision_alone_is_no_reason_to_advise_a_replacement(case):
    board = ANOTHER_IS_AT_FAULT[case]()
    for seconds in (0, 3, DEADLINE, DEADLINE):
        assert not re.search("rollout replace db db-[12]", board.wait(seconds).status.message)


def test_a_failed_undo_does_not_advise_an_undo():
    board = Board("A A B", "A")
    board.replace("crash")
    board.plan()
    assert board.wait(DEADLINE).status.phase == "Failed"
    assert "rollout undo" not in board.status.message


def test_a_gate_that_fails_long_after_a_pod_was_done_is_not_said_to_fail_since_it_came():
    board = Board(steps=[{"pods": 1, "pause": "Manual"}], gates=GATES)
    board.roll()
    board.answers["green"] = fails_on("db-2")
    assert board.wait(3000).status.message.startswith("Gate green does not pass: pod db-2")


def test_a_deleted_rollout_does_not_give_up_after_pod_in_a_pod_that_has_just_turned_ready():
    board = Board(hooks=HOOKS, soak="30s")
    board.answers = {"drain": FAIL, "fill": FAIL}
    board.plan()
    board.turn("db-2", "crash")
    board.metadata["deletionTimestamp"] = board.now
    board.plan()
    board.wait(DEADLINE - 1)
    board.turn("db-2")
    board.wait(2)
    assert board.states == {"db-2": "Undraining"}


def test_an_analysis_does_not_wait_for_a_stranded_pod_that_a_person_has_replaced():
    analysis = [{"name": "errors", "prometheus": {"query": "errors", "max": 1}}]
    board = Board("A A A:unready", analysis=analysis, maxUnavailable=2, paused=True)
    override(board, "db-2")
    board.replace("unready")
    board.spec["paused"] = False
    board.plan()
    board.wait(DEADLINE)
    assert (board.states["db-2"], board.removes()) == ("Stranded", ["db-1"])
