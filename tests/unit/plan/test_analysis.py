"""Canary analysis."""

import pytest

from rollout.model.checks import Measurement, Result
from rollout.model.resource import next_retry
from tests.unit.plan.board import FAIL, HOOKS, HTTP, Board
from tests.unit.plan.test_evictions import Drained
from tests.unit.plan.test_releases import DEADLINE, restored

QUERY = 'rate(errors{pod=~"$(ROLLOUT_UPDATED_PODS)"}[1m]) / rate(errors{pod=~"$(ROLLOUT_OLD_PODS)"}[1m])'
BY_QUERY = [{"name": "errors", "prometheus": {"query": QUERY, "max": 2}, "failureLimit": 1}]
BY_REQUEST = [{"name": "errors", "http": HTTP, "failureLimit": 1}]
NO_DATA = Result(False, "the query returned no data", inconclusive=True)
TIMED = [{"pods": 1, "pause": "1m"}]


def canary(answer, analysis=BY_REQUEST, steps=TIMED, **settings):
    board = Board(analysis=analysis, steps=steps, **settings)
    board.answers["errors"] = answer
    assert board.roll() == "db-2"
    return board


def counts(board):
    (status,) = board.status.release.analysis
    return status.passed, status.failed, status.inconclusive


def test_a_query_waits_out_the_predecessors_samples_and_compares_new_with_old():
    board = canary(None, BY_QUERY)
    assert not board.wait(119).checks
    (asked,) = board.wait(1).checks.values()
    assert isinstance(asked, Measurement)
    assert [[pod.metadata.name for pod in pods] for pods in (asked.updated, asked.old)] == [["db-2"], ["db-0", "db-1"]]


def test_past_the_failure_limit_the_release_is_rolled_back_after_one_pod():
    board = canary(Result(False, "too high", value=10.0), onFailure="Rollback")
    assert (restored(board.wait(29)), board.status.release.analysis[0].values) == ({}, (10.0,))
    assert restored(board.wait(1)) == {"db": "A"}
    board.release("A")
    assert (board.roll(), board.standing) == ("db-2", "Complete/RolledBack")


def test_only_a_retry_or_a_new_template_goes_on_after_a_failure():
    board = canary(FAIL)
    board.wait(30)
    board.answers.clear()
    assert (board.wait(3600).removals, board.standing) == ([], "Failed/AnalysisFailed")
    board.metadata["annotations"] = {"statefulrollout.io/retry": next_retry(board.status.release)}
    assert (board.removes(), counts(board)) == (["db-1"], (1, 0, 0))


def test_no_data_holds_a_timed_step_says_so_and_never_fails():
    board = canary(NO_DATA, onFailure="Rollback")
    assert [(plan.removals, plan.restores) for plan in map(board.wait, [DEADLINE] * 5)] == [([], [])] * 5
    assert (board.standing, "no data" in board.status.message) == ("Blocked/AnalysisInconclusive", True)
    board.answers.clear()
    assert board.wait(30).removals


def test_without_a_step_the_second_pod_waits_for_a_passing_measurement():
    board = canary(FAIL, steps=[])
    assert board.standing == "Progressing/Analyzing"
    board.answers.clear()
    assert board.wait(30).removals


def test_it_goes_on_through_a_pause_and_its_counts_survive_a_restart():
    board = canary(Result(True), steps=[{"pods": 1}])
    board.spec["paused"] = True
    board.wait(30)
    board.restart(after=30)
    assert counts(board) == (3, 0, 0)


@pytest.mark.parametrize(
    ("analysis", "standing"), [(BY_REQUEST, "Progressing/Analyzing"), (BY_QUERY, "Complete/UpToDate")]
)
def test_the_release_completes_after_a_measurement_of_every_pod_unless_it_needs_old_ones(analysis, standing):
    board = canary(Result(True), analysis)
    board.wait(120)
    board.roll()
    assert (board.status.updated_replicas, board.standing) == (3, standing)
    board.wait(30)
    assert board.standing == "Complete/UpToDate"


def test_it_does_not_hold_the_fix_of_a_pod_on_the_rejected_revision():
    board = Board("A B B", "C", analysis=BY_REQUEST)
    board.answers["errors"] = NO_DATA
    assert board.roll() == "db-2, db-1"


def test_a_canary_that_a_drain_has_taken_out_of_service_is_not_measured():
    board = Drained("A A A", "B", analysis=BY_REQUEST, steps=TIMED, hooks=HOOKS, onFailure="Rollback")
    board.roll()
    board.ask("db-2")
    board.answers["errors"] = FAIL
    assert [restored(board.wait(30)) for _ in range(3)] == [{}] * 3
    assert (counts(board), board.status.release.step) == ((1, 0, 0), 0)


@pytest.mark.parametrize("successor", ["-", "B:unready"])
def test_it_still_holds_the_release_when_the_canary_is_lost(successor):
    board = canary(NO_DATA, steps=[])
    board.spec["maxUnavailable"] = 2
    for word in ("-", successor):
        board.put("db-2", word)
        assert board.removes() == []


def test_status_says_so_when_no_old_pod_is_there_to_compare_with():
    board = Board("A:sidecar A:sidecar A:sidecar", analysis=BY_QUERY)
    assert (board.roll(), board.standing) == ("db-2", "Blocked/AnalysisInconclusive")
    assert "no old pod is ready" in board.status.message


def test_a_failure_keeps_its_reason_when_the_analysis_is_taken_out_of_the_spec():
    board = canary(FAIL)
    board.wait(30)
    del board.spec["analysis"]
    assert "Analysis errors has failed 2 times: HTTP 500" in board.plan().status.message


def test_a_timed_step_does_not_end_on_a_measurement_from_before_an_outage():
    board = canary(Result(True), steps=[{"pods": 1, "pause": "1h"}])
    board.answers["errors"] = FAIL
    assert (board.restart(after=3600).removals, board.status.release.step) == ([], 0)


def test_its_failure_ends_with_a_template_that_it_measured_and_with_no_other():
    board = Board({"a": "A A A", "b": "A"}, "A", analysis=BY_REQUEST)
    board.release("B", "a")
    board.answers["errors"] = FAIL
    board.roll()
    board.wait(60)
    del board.answers["errors"]
    board.release("B", "b")
    assert (board.roll(), board.standing) == ("", "Failed/AnalysisFailed")
    board.release("C", "a")
    assert board.replace() == ["a-2"]
