"""What survives a set that is made anew, a scale to 0, a new hash, and pods that others move."""

from datetime import timedelta

import pytest

from rollout.model.checks import Result
from rollout.model.ordinals import format_ordinals, parse_ordinals
from rollout.model.resource import RolloutStatus
from rollout.model.workloads import template_digest
from tests.unit.plan.board import FAIL, GATES, HOOKS, Board
from tests.unit.plan.test_releases import DEADLINE, STEPS, promote, restored


def orphan_and_recreate(board, name="db", meanwhile=lambda: None):
    statefulset = board.sets.pop(name)
    board.plan()
    assert board.standing == "Blocked/TargetNotFound"
    meanwhile()
    status, statefulset["status"] = statefulset["status"], {}
    statefulset["metadata"] |= {"uid": "anew", "generation": 1}
    board.sets[name] = statefulset
    assert board.removes() == []
    statefulset["status"] = {**status, "observedGeneration": 1, "currentRevision": status["updateRevision"]}


def test_a_step_holds_across_an_orphan_delete_and_its_promotion_is_kept():
    board = Board("A A A A", steps=STEPS)
    board.roll()
    orphan_and_recreate(board)
    assert (board.roll(), board.standing) == ("", "Paused/AwaitingPromotion")
    promote(board)
    orphan_and_recreate(board)
    assert board.roll() == "db-2"


def test_a_step_is_stored_as_passed_before_a_pod_goes_past_it():
    board = Board("A A A A", steps=STEPS)
    board.roll()
    promote(board)
    assert (board.removes(), board.last.status.release.step, board.last.write_ahead) == (["db-2"], 1, True)


def test_a_group_waits_for_a_set_that_has_left_its_pods_behind():
    board = Board({"a": "A A", "b": "A A"}, steps=STEPS)
    board.roll()
    orphan_and_recreate(board, "a")
    assert (board.roll(), board.standing) == ("", "Paused/AwaitingPromotion")


def test_a_group_goes_on_after_a_set_was_made_anew_while_its_successor_started():
    board = Board({"a": "A A", "b": "A A"})
    board.replace()
    board.put("a-1", "B:unready")
    orphan_and_recreate(board, "a")
    board.put("a-1", "B")
    assert board.roll() == "a-0, b-1, b-0"


@pytest.mark.parametrize("successor", ["-", "B:unready"])
def test_after_pod_is_still_owed_when_the_set_is_made_anew(successor):
    board = Board(hooks=HOOKS)
    board.replace()
    board.put("db-2", successor)
    orphan_and_recreate(board, meanwhile=lambda: board.wait(2 * DEADLINE))
    board.put("db-2", "B")
    board.plan()
    assert board.hooks_run[:2] == ["drain db-2", "fill db-2"]


def test_a_drained_pod_is_not_taken_for_gone_when_a_new_set_that_the_watch_hides_adopts_it():
    board = Board(hooks=HOOKS)
    board.answers["drain"] = None
    board.plan()
    for pod in board.pods.values():
        pod["owner"] = "anew"
    board.wait(2 * DEADLINE)
    assert (board.status.reason, board.states) == ("TargetNotObserved", {"db-2": "Draining"})
    assert board.status.unserved_since is None


def failed_over_a_new_ordinal():
    board = Board("A A B", gates=GATES)
    board.answers["green"] = Result(False, "HTTP 500", failed=frozenset({"db-2"}))
    board.plan()
    board.wait(DEADLINE)
    assert (board.status.phase, board.states) == ("Failed", {"db-2": "Rejected"})
    return board


def test_a_pod_that_others_made_stays_rejected_when_its_set_is_made_anew():
    board = failed_over_a_new_ordinal()
    orphan_and_recreate(board)
    assert (board.plan_once().status.phase, board.states) == ("Failed", {"db-2": "Rejected"})


def test_a_failed_pod_that_comes_back_unseen_mends_the_release_only_once_it_is_checked():
    board = failed_over_a_new_ordinal()
    board.scale(2)
    board.put("db-2", "-")
    board.plan()
    board.scale(3)
    board.put("db-2", "B")
    board.answers["green"] = None
    assert board.plan().status.phase == "Failed"
    del board.answers["green"]
    assert board.removes() == ["db-1"]


def test_a_set_that_was_deleted_with_its_pods_starts_afresh():
    board = Board(steps=STEPS)
    board.roll()
    orphan_and_recreate(board, meanwhile=board.pods.clear)
    for ordinal in range(3):
        board.put(f"db-{ordinal}", "B")
    board.plan()
    assert board.standing == "Complete/UpToDate"


def test_a_step_holds_and_warns_when_others_move_the_pods():
    board = Board(steps=STEPS)
    board.roll()
    assert "PodUpdatedExternally" not in board.notices
    for pod in ("db-1", "db-0"):
        board.put(pod, "B")
        board.plan()
    assert (board.standing, board.notices.count("PodUpdatedExternally")) == ("Paused/AwaitingPromotion", 2)
    assert board.status.targets[0].current_revision == "A"
    promote(board, full=True)
    board.plan()
    assert board.standing == "Complete/UpToDate"


def test_a_revision_is_complete_only_once_pods_have_run_it():
    board = Board(onFailure="Rollback")
    board.replace("crash")
    board.sets["db"]["spec"]["replicas"] = 0
    board.pods.clear()
    assert (board.plan().status.targets[0].current_revision, board.standing) == ("A", "Complete/UpToDate")
    board.sets["db"]["spec"]["replicas"] = 1
    board.put("db-0", "B:crash")
    board.plan()
    assert restored(board.wait(DEADLINE)) == {"db": "A"}


def test_a_template_that_all_pods_came_to_run_unseen_is_the_one_to_go_back_to():
    board = Board("B B B", onFailure="Rollback")
    board.plan()
    for ordinal in range(3):
        board.put(f"db-{ordinal}", "C")
    board.templates["C"] = "C"
    board.release("D")
    board.replace("crash")
    assert restored(board.wait(DEADLINE)) == {"db": "C"}


def test_a_new_hash_for_the_last_complete_template_takes_back_only_the_updated_pods():
    board = Board(onFailure="Rollback")
    board.replace("crash")
    board.wait(DEADLINE)
    board.templates["A2"] = "A"
    board.release("A2")
    assert (board.roll(), board.standing) == ("db-2", "Complete/RolledBack")
    assert (board.roll(), board.status.updated_replicas) == ("", 3)


def test_a_template_has_one_digest_however_kubernetes_spells_it():
    new = {"metadata": {"labels": {"app": "db"}}, "spec": {"containers": [{"name": "db", "image": "db:1"}]}}
    old = {"$patch": "replace", "spec": new["spec"], "metadata": {"creationTimestamp": None, **new["metadata"]}}
    assert template_digest(old) == template_digest(new) != template_digest({**new, "metadata": {}})


def test_a_missing_pod_keeps_its_ordinal_and_its_revision_in_status():
    board = Board("A A B B", paused=True)
    board.plan()
    board.put("db-1", "-")
    board.put("db-3", "-")
    board.sets["db"]["spec"]["replicas"] = 5
    (target,) = board.plan().status.targets
    assert (target.ordinals, target.updated_ordinals) == ("0-3", "2-3")


@pytest.mark.parametrize(("ordinals", "text"), [(set(), ""), ({4}, "4"), ({0, 1, 2, 7, 9, 10}, "0-2,7,9-10")])
def test_ordinals_as_text(ordinals, text):
    assert (format_ordinals(ordinals), parse_ordinals(text)) == (text, ordinals)


def test_the_last_complete_revision_outlasts_an_invalid_target():
    board = Board("B:crash B:crash B:crash")
    board.plan()
    spec, board.spec = board.spec, board.spec | {"target": {"name": "db", "selector": {}}}
    assert board.plan().status.reason == "InvalidSpec"
    board.spec = spec
    assert [target.current_revision for target in board.plan().status.targets] == ["A"]


def test_a_set_with_no_complete_revision_still_counts_towards_a_step_once_all_its_pods_are_updated():
    board = Board({"a": "A:sidecar", "b": "A A A"}, steps=[{"pods": 1}])
    board.status = RolloutStatus()
    assert (board.roll(), board.standing) == ("a-0", "Paused/AwaitingPromotion")
    assert (board.roll(), [target.current_revision for target in board.status.targets]) == ("", ["", "A"])


def test_the_plan_that_completes_a_release_leaves_nothing_for_the_next_to_store():
    board = Board("A B B")
    board.replace()
    completing = board.plan_once().status
    assert completing.phase == "Complete" and board.plan_once().status == completing


@pytest.mark.parametrize(("made", "complete"), [(timedelta(days=2), "B"), (timedelta(hours=1), "")])
def test_the_first_revision_of_a_set_that_was_made_anew_in_mid_release_is_not_taken_for_complete(made, complete):
    board = Board("A A B", "C")
    board.status = RolloutStatus()
    board.sets["db"]["status"]["currentRevision"] = "B"
    board.sets["db"]["metadata"]["creationTimestamp"] = board.now - made
    assert board.plan().status.targets[0].current_revision == complete


@pytest.mark.parametrize("state", ["", "unready"])
def test_a_template_is_on_trial_also_if_none_was_complete_and_someone_else_moves_the_only_pod(state):
    board = Board("A:unready", gates=GATES)
    board.status, board.answers["green"] = RolloutStatus(), FAIL
    board.spec["paused"] = True
    board.plan()
    board.put("db-0", f"B:{state}")
    (target,) = board.plan().status.targets
    assert (target.unproven, target.current_revision) == (True, "")
