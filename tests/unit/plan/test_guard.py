"""Each row of the guard's table: what it holds, and each of its exceptions."""

from datetime import timedelta

import pytest

from rollout.checks.commands import container_of
from rollout.model.checks import GateCheck, HandoverRun, Result
from rollout.model.probes import Exec
from rollout.model.resource import next_retry
from rollout.model.workloads import BudgetStatus
from tests.unit.plan.board import BY_HTTP, BY_LABEL, FAIL, GATES, HOOKS, HTTP, PASS, Board, fails_on
from tests.unit.plan.test_evictions import Drained
from tests.unit.plan.test_handover import attempts, handing_over, stuck
from tests.unit.plan.test_releases import DEADLINE, STEPS, restored
from tests.unit.plan.test_safety import QUERY, override


def role_gate(pods):
    return [{**GATES[0], "pods": pods}]


def silent(*pods, leaders=""):
    return Result(False, "no answer", frozenset(pods), leaders=frozenset(leaders.split()))


def scale(board, replicas, name="db"):
    board.sets[name]["spec"]["replicas"] = replicas
    board.release(board.sets[name]["status"]["updateRevision"], name)


# The member


@pytest.mark.parametrize("beside", ["native_sidecars", "injected"])
def test_a_container_that_the_template_does_not_list_keeps_no_pod_from_being_down(beside):
    board = Board("A:crash A:crash A:crash", budgets=[0])
    setattr(board, beside, ["proxy"])
    assert board.removes() == ["db-0", "db-1", "db-2"]


@pytest.mark.parametrize(
    ("containers", "state", "down"),
    [
        ([], "member-crash", False),
        (["main"], "member-crash", True),
        (["main"], "sidecar", False),
        (["main", "exporter"], "member-crash", False),
    ],
)
def test_only_the_named_containers_are_the_member(containers, state, down):
    board = Board(f"A:{state} A:{state} A", containers=containers)
    assert len(board.removes()) == (2 if down else 1)


def test_an_old_pod_is_judged_by_the_containers_of_its_own_revision():
    board = Board("A:sidecar A:sidecar A", "A")
    board.plan()
    board.release("B")
    board.sets["db"]["spec"]["containers"] = ["renamed", "exporter"]
    assert len(board.removes()) == 1


def test_a_container_that_no_template_has_is_refused():
    board = Board(containers=["main", "sentinal"])
    assert (board.removes(), board.standing) == ([], "Blocked/InvalidSpec")
    assert "spec.containers" in board.status.message and "sentinal" in board.status.message


@pytest.mark.parametrize(("containers", "runs_in"), [([], "main"), (["exporter", "main"], "exporter")])
def test_a_command_runs_in_the_member_and_not_in_an_injected_proxy(containers, runs_in):
    board = Board(gates=GATES, containers=containers)
    board.injected, board.answers["green"] = ["proxy"], None
    (check,) = (check for check in board.plan().checks.values() if isinstance(check, GateCheck))
    assert {container_of(Exec(("dbctl",)), pod) for pod in check.pods} == {runs_in}


# Floor


@pytest.mark.parametrize("ordered", [True, False])
def test_a_running_member_stays_while_a_repaired_pod_is_not_back(ordered):
    board = Board("A:sidecar A A:crash", ordered=ordered)
    assert board.removes() == ["db-2"]
    for word in ("-", "B:creating", "B:unready"):
        board.put("db-2", word)
        assert board.removes() == []
    board.turn("db-2")
    assert board.removes() == ["db-0"]


@pytest.mark.parametrize("other", ["-", "A:terminating", "B:creating"])
def test_nor_does_it_go_beside_a_pod_that_is_away_by_another_hand(other):
    assert Board(f"A:sidecar A {other}").removes() == []
    assert Board({"a": "A:sidecar A", "b": f"A {other}"}).removes() == []


def test_nor_does_a_drain_take_it():
    assert Drained("A:sidecar A A:crash").ask("db-0") == []


def test_in_an_outage_the_pods_that_it_holds_back_do_not_count():
    board = Board("A - -", ordered=True)
    board.turn("db-0", "sidecar")
    assert (board.removes(), board.wait(29).removals) == ([], [])
    assert len(board.wait(1).removals) == 1


def test_unless_we_removed_them():
    board = Board("A A", ordered=True)
    assert board.removes() == ["db-1"]
    board.put("db-1", "-")
    board.turn("db-0", "sidecar")
    board.plan()
    assert board.wait(60).removals == []


def recovering():
    board = Board(hooks=HOOKS)
    board.replace("unready")
    board.plan()
    board.answers["drain"] = FAIL
    board.release("C")
    return board


def test_the_hook_of_a_successor_that_may_be_replaying_its_log_can_refuse_until_its_deadline():
    board = recovering()
    assert (board.removes(), board.standing) == ([], "Blocked/HookFailed")
    assert board.wait(DEADLINE - 1).removals == []
    assert board.last.wake_at == board.now + timedelta(seconds=1)
    assert len(board.wait(1).removals) == 1


@pytest.mark.parametrize(("containers", "goes"), [([], ["db-2"]), (["main"], [])])
def test_but_not_once_its_member_is_broken(containers, goes):
    board = recovering()
    board.spec["containers"] = containers
    board.plan()
    board.turn("db-2", "sidecar")
    assert board.removes() == goes


def test_a_successor_that_has_been_ready_while_no_controller_ran_gets_no_free_pass():
    board = Board(gates=QUERY)
    board.replace("unready")
    board.plan()
    board.turn("db-2")
    board.turn("db-2", "unready")
    board.release("C")
    board.answers["green"] = Result(False, "no data", inconclusive=True)
    assert board.restart(after=60).removals == []


@pytest.mark.parametrize("paused", [False, True])
def test_nor_does_one_whose_predecessor_was_removed_by_someone_else(paused):
    board = Board(gates=GATES, hooks=HOOKS)
    board.answers["drain"] = None
    board.plan()
    board.put("db-2", "A:unready")
    board.plan()
    board.spec["paused"], board.answers["drain"] = paused, PASS
    board.answers["green"] = FAIL
    board.plan()
    board.spec["paused"] = False
    board.release("C")
    assert (board.removes(), board.standing) == ([], "Blocked/GateFailed")


def test_no_hook_waits_for_a_pod_that_has_never_started():
    board = Board("A A A:creating", hooks=HOOKS)
    assert (board.removes(), board.hooks_run) == (["db-2"], [])


def test_a_leader_that_has_the_only_place_goes_before_the_unready_pods_that_wait_for_it():
    board = Board("A A A", order=handing_over(), leader="db-0")
    assert board.replace("unready") == ["db-2"]
    board.put("db-1", "B:unready")
    board.leaders = {"db-2"}
    board.release("C")
    assert board.roll() == "db-2, db-1, db-0"


def test_nor_does_one_that_leads():
    board = Board(order=handing_over(), leader="db-0")
    board.replace("unready")
    board.release("C")
    board.leaders, board.answers["handover"] = {"db-2"}, FAIL
    assert (board.removes(), board.standing) == ([], "Blocked/HandoverFailed")


# Leader


@pytest.mark.parametrize(
    "answer", [PASS, silent("db-0"), silent("db-0", leaders="db-1")], ids=["follows", "silent", "silent beside another"]
)
@pytest.mark.parametrize("state", ["", "unready"])
@pytest.mark.parametrize("restart", [False, True])
def test_a_leader_that_has_not_handed_over_stays_whatever_it_answers(answer, state, restart):
    board = stuck(FAIL)
    board.answers["leader"] = answer
    board.turn("db-0", state)
    assert (board.restart() if restart else board.plan()).removals == []
    assert (board.wait(3600).removals, board.standing) == ([], "Blocked/LeaderUnknown")
    board.answers["leader"] = Result(True, leaders=frozenset({"db-1"}))
    assert board.removes() == ["db-0"]


def test_a_leader_stays_while_the_only_other_pod_is_ready_but_cannot_take_over():
    board = Board("A:unready B:soaking", order=handing_over(), leader="db-0", soak="1m")
    assert (board.removes(), attempts(board)) == ([], [])
    assert "db-0 leads, and no pod is available to take over" in board.last.hold.message
    board.wait(61)
    assert (board.removes(), attempts(board)) == (["db-0"], ["handover db-0 db-1"])


def test_a_leader_goes_without_a_hand_over_if_no_other_pod_is_ready_or_being_replaced():
    board = Board("A B", order=handing_over(), leader="db-0")
    for pod in ("db-0", "db-1"):
        board.turn(pod, "unready")
    assert (board.removes(), attempts(board)) == (["db-0"], [])


def test_a_leader_that_takes_leadership_back_is_tried_less_and_less_often():
    board = Board("A B B", order=handing_over(), leader="db-0", hooks=HOOKS)
    for _ in range(60):
        board.answers["drain"] = None
        board.wait(1)
        board.leaders, board.answers = {"db-0"}, {}
        assert board.removes() == []
    assert (len(attempts(board)), board.standing) == (5, "Blocked/HandoverFailed")
    assert board.notices == ["HandoverFailed"] * 5
    assert "leadership has come back" in board.status.message


def test_attempts_outlive_a_pause_and_a_restart():
    board = stuck(FAIL)
    board.spec["paused"] = True
    board.plan()
    board.spec["paused"] = False
    board.restart(after=1)
    assert len(attempts(board)) == 1
    board.wait(1)
    assert attempts(board) == ["handover db-0 db-1", "handover db-0 db-2"]


def test_status_names_the_pod_that_has_really_taken_over():
    board = stuck()
    board.leaders = {"db-2"}
    (record,) = board.plan().status.replacements
    assert (record.handover.candidate, record.handover.leader) == ("db-1", "db-2")


def test_after_a_refusal_every_other_candidate_gets_its_turn():
    board = Drained("A A B", "B", order=handing_over(), leader="db-0", steps=STEPS)
    board.answers["handover"] = FAIL
    board.ask("db-0")
    board.wait(1)
    board.wait(2)
    assert attempts(board) == ["handover db-0 db-2", "handover db-0 db-1"]


def test_a_hand_over_is_not_sent_again_to_the_successor_of_its_candidate():
    board = stuck(None)
    for word in ("-", "B:creating"):
        board.put("db-1", word)
        assert not any(isinstance(check, HandoverRun) for check in board.plan().checks.values())


def test_leadership_goes_to_a_pod_whose_node_is_not_cordoned():
    board = Drained(order=handing_over(), leader="db-0", zones="x y z")
    board.cordoned = {"x", "y"}
    assert (board.ask("db-0"), attempts(board)) == (["db-0"], ["handover db-0 db-2"])


def test_nodes_that_cannot_be_read_hold_no_hand_over():
    board = Drained(order=handing_over(), leader="db-0", zones="x y z")
    board.answers["zone"] = Result(False, "forbidden", inconclusive=True)
    assert board.ask("db-0") == ["db-0"]


# Gates


@pytest.mark.parametrize("pods", ["Leader", "Any"])
def test_on_the_way_back_each_pod_waits_for_a_gate_on_the_whole_application(pods):
    board = Board("A A B B B", "A", order=BY_HTTP, leader="db-2", gates=role_gate(pods))
    for expected in ("db-4", "db-3", "db-2"):
        assert board.replace() == [expected]
        board.answers["green"] = fails_on("db-2", "db-3")
        assert (board.removes(), board.wait(10).removals) == ([], [])
        assert "rollout replace" not in board.status.message
        board.answers.clear()


def test_a_pass_that_is_older_than_15_s_lets_no_pod_go():
    board = Board(gates=GATES)
    board.answers["green"] = Result(True, at=board.now - timedelta(seconds=15))
    assert (board.removes(), board.standing) == ([], "Progressing/Checking")
    board.answers["green"] = Result(True, at=board.now - timedelta(seconds=14))
    board.plan()
    assert board.removes() == ["db-2"]


@pytest.mark.parametrize(
    ("meanwhile", "goes"),
    [
        (lambda board: board.wait(14), True),
        (lambda board: board.wait(15), False),
        (lambda board: board.put("db-2", "B"), False),
        (lambda board: board.metadata.update(generation=2), False),
        (lambda board: board.turn("db-0", "unready"), True),
        (lambda board: board.turn("db-0"), False),
    ],
)
def test_the_pass_from_before_a_hand_over_counts_for_15_s_from_its_end_if_nothing_changes(meanwhile, goes):
    board = stuck(gates=GATES, budgets=[0])
    board.wait(20)
    board.leaders, board.answers["green"] = {"db-1"}, FAIL
    board.plan()
    meanwhile(board)
    board.budgets = []
    assert bool(board.removes()) == goes


def test_after_before_pod_the_gates_are_asked_again_although_a_hand_over_came_first():
    board = Board("A B B", order=handing_over(), leader="db-0", gates=GATES, hooks=HOOKS)
    board.answers["green"] = lambda check: FAIL if board.hooks_run else PASS
    assert (board.removes(), board.hooks_run) == ([], ["handover db-0 db-1", "drain db-0"])


def test_a_pod_that_its_hand_over_has_made_unready_still_waits_for_the_gates_after_its_hook():
    board = stuck(gates=GATES, hooks=HOOKS)
    board.turn("db-0", "unready")
    board.leaders, board.answers["green"] = {"db-1"}, FAIL
    assert (board.removes(), board.hooks_run[-1], board.standing) == ([], "drain db-0", "Blocked/GateFailed")


def test_a_pod_that_was_unready_before_its_hook_still_waits_for_the_gates():
    board = Board("A:sidecar B B", gates=GATES, hooks=HOOKS)
    board.answers["green"] = lambda check: FAIL if board.hooks_run else PASS
    assert (board.removes(), board.hooks_run) == ([], ["drain db-0"])


@pytest.mark.parametrize(("fails", "goes"), [("green", ["db-2"]), ("added", [])])
def test_only_the_gate_that_passed_before_a_rejected_pod_came_is_evidence_against_it(fails, goes):
    board = Board(gates=QUERY)
    board.replace()
    board.spec["gates"] = [*QUERY, {**QUERY[0], "name": "added"}]
    board.answers = {"green": None, fails: FAIL}
    board.plan()
    board.answers = {fails: FAIL}
    board.plan()
    board.release("A")
    assert board.removes() == goes


@pytest.mark.parametrize(
    ("pods", "settings", "granted"),
    [
        ("A:member-crash A A", {"containers": ["main", "exporter"]}, ["db-0"]),
        ("A:member-crash A A", {}, []),
        ("A:member-crash A A:soaking", {"containers": ["main", "exporter"], "soak": "1m"}, []),
        ("A:member-crash A A", {"containers": ["main", "exporter"], "order": BY_LABEL, "leader": "db-0"}, []),
    ],
)
def test_neither_gates_nor_hooks_hold_the_drain_of_a_broken_member(pods, settings, granted):
    board = Drained(pods, gates=GATES, hooks=HOOKS, **settings)
    board.answers |= {"green": FAIL, "drain": FAIL}
    assert (board.ask("db-0"), board.hooks_run) == (granted, [])


# Budget


@pytest.mark.parametrize(("policy", "hooks"), [("", []), ("AlwaysAllow", ["drain db-0"])])
def test_no_hook_runs_in_an_unready_pod_that_a_broken_budget_would_not_let_go(policy, hooks):
    board = Board("A:sidecar B B", budgets=[0], hooks=HOOKS)
    board.budgets[0].status.current_healthy = 1
    board.budgets[0].spec.unhealthy_pod_eviction_policy = policy
    board.plan()
    assert board.hooks_run == hooks


def test_a_lone_pod_that_its_hook_has_made_unready_is_deleted_since_kubernetes_would_never_evict_it():
    board = Board("A", budgets=[1], hooks=HOOKS)
    board.answers["drain"] = None
    board.plan()
    board.turn("db-0", "unready")
    board.budgets[0].status = BudgetStatus(observed_generation=1)
    board.answers.clear()
    assert [removal.evict for removal in board.plan().removals] == [False]


@pytest.mark.parametrize(("healthy", "desired", "granted"), [(0, 0, [True]), (2, 0, [False]), (0, 1, [])])
def test_only_a_budget_that_needs_no_pod_has_its_last_healthy_one_deleted_for_a_drainer(healthy, desired, granted):
    board = Drained("A", budgets=[1], hooks=HOOKS)
    board.answers["drain"] = None
    board.ask("db-0")
    board.turn("db-0", "unready")
    board.budgets[0].status = BudgetStatus(observed_generation=1, current_healthy=healthy, desired_healthy=desired)
    board.answers.clear()
    assert [each.last_healthy for each in board.plan().status.replacements if each.granted_until] == granted


@pytest.mark.parametrize(("pods", "removed"), [("A", ["db-0"]), ("B A", [])])
def test_a_pod_that_does_not_tell_its_role_goes_only_if_it_is_alone(pods, removed):
    board = Board(pods, order=BY_HTTP)
    board.answers["leader"] = Result(False, "no answer", failed=frozenset(board.pods))
    assert board.removes() == removed


def test_room_that_another_rollout_has_reserved_is_not_taken():
    other = Board({"other": "A"})
    other.plan()
    board = Drained(budgets=[1], hooks=HOOKS)
    board.reserved = [other.snapshot.pods["other"]["other-0"]]
    assert (board.ask("db-0"), board.hooks_run) == ([], [])
    assert "taken by other-0" in board.status.evictions[0].message
    assert board.last.wake_at == board.now + timedelta(seconds=1)
    board.reserved = []
    assert board.ask("db-0") == ["db-0"]


def test_nor_does_a_drain_take_the_room_of_a_pod_that_the_release_has_out_of_service():
    board = Drained(template="B", budgets=[1], hooks=HOOKS, maxUnavailable=2)
    board.answers["drain"] = None
    board.plan()
    board.answers.clear()
    assert (board.ask("db-0"), board.hooks_run, board.removes()) == ([], ["drain db-2"], ["db-2"])


# Exposure


def failed_and_scaled_away():
    board = Board("A A A A")
    board.replace("crash")
    board.wait(DEADLINE)
    scale(board, 3)
    board.plan()
    board.put("db-3", "-")
    assert (board.removes(), board.standing) == ([], "Failed/ProgressDeadlineExceeded")
    return board


def test_scaling_the_failed_pod_away_does_not_clear_the_failure_but_a_retry_then_does():
    board = failed_and_scaled_away()
    assert "`rollout retry db -n shop`" in board.status.message
    board.metadata["annotations"] = {"statefulrollout.io/retry": next_retry(board.status.release)}
    assert board.removes() == ["db-2"]


@pytest.mark.parametrize(("comes_back", "goes"), [("A", []), ("B:crash", []), ("B", ["db-2"])])
def test_scaling_it_back_clears_the_failure_only_if_it_does_well_on_that_template(comes_back, goes):
    board = failed_and_scaled_away()
    scale(board, 4)
    board.plan()
    board.put("db-3", comes_back)
    assert board.removes() == goes


def test_a_new_template_for_another_set_does_not_clear_it():
    board = Board({"a": "A A A", "b": "A"}, "A")
    board.release("B", "a")
    board.replace("crash")
    board.wait(DEADLINE)
    scale(board, 2, "a")
    board.put("a-2", "-")
    board.release("B", "b")
    assert (board.wait(5).removals, board.status.phase) == ([], "Failed")
    board.release("C", "a")
    assert board.removes() == ["a-1"]


def test_a_rejected_pod_that_is_well_does_not_pass_a_step():
    board = Board("A A A", steps=[{"pods": 1}], soak="1m", maxUnavailable=3)
    override(board, "db-0")
    board.replace()
    board.release("C")
    assert len(board.removes()) == 1


def test_a_failed_release_holds_no_drain_while_the_pods_are_available():
    board = Drained(template="B", steps=STEPS)
    board.roll()
    board.pods["db-2"]["restarts"] = 3
    assert (board.ask("db-0"), board.status.release.state) == (["db-0"], "Failed")


# Witness


@pytest.mark.parametrize("pods", ["Leader", "Any"])
def test_a_canary_is_not_blamed_for_what_it_reports_of_the_whole_application(pods):
    board = Board(steps=STEPS, order=BY_HTTP, leader="db-0", gates=role_gate(pods), onFailure="Rollback")
    board.roll()
    board.leaders, board.answers["green"] = {"db-2"}, fails_on("db-2")
    board.plan()
    assert (restored(board.wait(2 * DEADLINE)), board.status.phase) == ({}, "Paused")


CHANGES = {
    "nothing": lambda board: None,
    "the gate is edited": lambda board: board.spec.update(gates=[{**GATES[0], "http": HTTP | {"path": "/typo"}}]),
    "the spec": lambda board: board.metadata.update(generation=2),
    "the scale": lambda board: (scale(board, 4), board.put("db-3", "B")),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_gate_that_fails_since_the_pod_went_rolls_back_only_if_nothing_else_has_changed(change):
    board = Board(gates=GATES, onFailure="Rollback")
    board.replace()
    CHANGES[change](board)
    board.answers["green"] = FAIL
    board.plan()
    assert restored(board.wait(DEADLINE)) == ({"db": "A"} if change == "nothing" else {})


@pytest.mark.parametrize("answer", [FAIL, fails_on("db-0", "db-1", "db-2")], ids=["as a whole", "on every pod"])
def test_a_gate_that_never_passed_and_is_added_while_a_successor_soaks_rolls_nothing_back(answer):
    board = Board(soak="1m", onFailure="Rollback")
    board.replace()
    board.spec["gates"], board.answers["green"] = GATES, answer
    assert [restored(board.wait(seconds)) for seconds in (0, 61, DEADLINE, DEADLINE)] == [{}] * 4


def test_a_canary_that_is_the_only_pod_to_be_asked_is_compared_with_nothing():
    board = Board("A A", steps=STEPS, order=BY_HTTP, leader="db-0", gates=role_gate("Followers"), onFailure="Rollback")
    board.roll()
    board.answers["green"] = fails_on("db-1")
    board.plan()
    assert restored(board.wait(2 * DEADLINE)) == {}


def test_a_successor_that_is_never_created_shows_no_fault_of_the_release():
    board = Board(onFailure="Rollback")
    board.removes()
    board.put("db-2", "-")
    board.plan()
    assert (restored(board.wait(2 * DEADLINE)), board.standing) == ({}, "Failed/ProgressDeadlineExceeded")
