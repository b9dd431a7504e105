"""What a plan says of itself: phases, conditions, counts, and sets that cannot be rolled."""

from datetime import timedelta

import msgspec
import pytest

from rollout.model.checks import Result
from rollout.model.resource import Rollout
from tests.unit.plan.board import GATES, NOON, Board


def true_conditions(board):
    return [condition.type for condition in board.status.conditions if condition.status == "True"]


@pytest.mark.parametrize(
    ("pods", "spec", "standing", "condition"),
    [
        ("B B", {}, "Complete/UpToDate", "Ready"),
        ("", {}, "Complete/UpToDate", "Ready"),
        ("B B", {"paused": True}, "Complete/UpToDate", "Ready"),
        ("A A", {}, "Progressing/ReplacingPods", "Reconciling"),
        ("B -", {}, "Progressing/WaitingForPods", "Reconciling"),
        ("B B:terminating", {}, "Progressing/WaitingForPods", "Reconciling"),
        ("B B:soaking", {"soak": "1m"}, "Progressing/WaitingForPods", "Reconciling"),
        ("A B:crash", {}, "Blocked/PodUnavailable", "Reconciling"),
        ("A A", {"paused": True}, "Paused/Paused", "Reconciling"),
        ("A A", {"soak": "soon"}, "Blocked/InvalidSpec", "Stalled"),
        ("A A", {"target": {"name": "other"}}, "Blocked/TargetNotFound", "Reconciling"),
    ],
)
def test_phase_reason_and_conditions(pods, spec, standing, condition):
    board = Board(pods, **spec)
    board.plan()
    assert (board.standing, true_conditions(board)) == (standing, [condition])


def test_a_failure_is_stalled():
    board = Board()
    board.replace("unready")
    board.wait(600)
    assert true_conditions(board) == ["Stalled"]


@pytest.mark.parametrize("pods", ["A A:crash", "B B"])
@pytest.mark.parametrize(
    ("section", "change", "reason"),
    [
        ("status", {"observedGeneration": 1}, "TargetNotObserved"),
        ("status", {"updateRevision": ""}, "TargetNotObserved"),
        ("spec", {"updateStrategy": {"type": "RollingUpdate"}}, "NotOnDelete"),
        ("metadata", {"deletionTimestamp": NOON}, "TargetDeleting"),
    ],
)
def test_a_set_that_is_not_fit_is_neither_rolled_nor_complete(pods, section, change, reason):
    board = Board(pods)
    board.sets["db"][section] |= change
    assert (board.removes(), board.status.reason) == ([], reason)


def test_an_invalid_spec_holds_even_a_repair():
    board = Board("A A:crash", windows=[{"schedule": "daily", "duration": "1h"}])
    assert board.removes() == []
    assert board.status.message.startswith("spec.windows[0].schedule: ")


@pytest.mark.parametrize(
    ("age", "target", "reason"),
    [
        (1, {"name": "db"}, "TargetConflict"),
        (1, {"selector": {"matchLabels": {"app": "db"}}}, "TargetConflict"),
        (1, {"name": "other"}, "ReplacingPods"),
        (-1, {"name": "db"}, "ReplacingPods"),
    ],
)
def test_the_older_of_two_rollouts_has_the_set(age, target, reason):
    board = Board()
    board.metadata["creationTimestamp"] = NOON
    rival = {"metadata": {"name": "z", "creationTimestamp": NOON - timedelta(seconds=age)}, "spec": {"target": target}}
    board.rivals = [msgspec.convert(rival, Rollout)]
    board.plan()
    assert board.status.reason == reason


def test_counts_and_targets_cover_the_whole_group():
    status = Board({"a": "A B B:unready", "b": "A - B:terminating"}, paused=True).plan().status
    assert (status.replicas, status.updated_replicas, status.available_replicas) == (6, 2, 3)
    targets = [(t.name, t.observed_generation, t.current_revision, t.update_revision) for t in status.targets]
    assert targets == [("a", 2, "A", "B"), ("b", 2, "A", "B")]


def test_the_current_revision_advances_only_on_completion():
    board = Board("A", gates=GATES)
    board.replace()
    board.answers["green"] = None
    assert board.plan().status.targets[0].current_revision == "A"
    board.answers.clear()
    assert board.plan().status.targets[0].current_revision == "B"


@pytest.mark.parametrize("state", ["", "unready", "crash"])
def test_status_stays_as_it_is_while_nothing_happens(state):
    board = Board("A")
    board.replace(state)
    assert board.plan().status == board.wait(60).status


def test_a_pod_between_two_crashes_is_no_progress():
    board = Board()
    board.replace("crash")
    assert [notice.reason for notice in board.plan().notices] == ["PodFailed"]
    board.turn("db-2", "unready")
    board.plan()
    assert board.standing == "Blocked/PodUnavailable"


def test_a_message_is_one_short_line():
    board = Board(gates=GATES)
    board.answers["green"] = Result(False, "\x1b[2J\n" + "x" * 5000)
    message = board.plan().status.message
    assert message.isprintable() and len(message) < 1100 and message.endswith("(rule: gates)")
