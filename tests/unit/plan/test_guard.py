"""Each row of the guard's table: what it holds, and each of its exceptions."""

import re
from datetime import timedelta

import pytest
from msgspec.structs import replace

from rollout.checks.commands import container_of
from rollout.model.checks import GateCheck, HandoverRun, Result
from rollout.model.probes import Exec
from rollout.model.resource import next_retry
from rollout.model.workloads import BudgetStatus
from tests.unit.plan.board import BY_HTTP, BY_LABEL, BY_ZONE, FAIL, GATES, HOOKS, HTTP, PASS, Board, fails_on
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


# Within the guard, all the progress that it can make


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


# What only seems to be evidence


def test_the_leader_of_another_set_has_not_taken_over():
    board = Board({"a": "A B B", "b": "B B B"}, order=handing_over(), leader="a-0 b-0")
    board.answers["handover"] = FAIL
    board.plan()
    board.leaders = {"b-0"}
    assert (board.wait(3).removals, board.standing) == ([], "Blocked/LeaderUnknown")
    board.leaders = {"a-1", "b-0"}
    assert board.removes() == ["a-0"]


@pytest.mark.parametrize("state", ["creating", "unready"])
def test_deleting_the_failed_pod_does_not_clear_the_failure_where_the_old_pod_was_unready(state):
    board = Board("A A A A:unready")
    board.replace("crash")
    board.plan()
    board.spec["maxUnavailable"] = 2
    board.wait(DEADLINE)
    for word in ("-", f"B:{state}"):
        board.put("db-3", word)
        assert (board.removes(), board.status.phase) == ([], "Failed")


def test_a_step_that_a_stranded_pod_fills_names_it():
    board = Board("A A A A:unschedulable A A", maxUnavailable=2, steps=[{"pods": 1}])
    assert board.replace("unschedulable") == ["db-3"]
    assert (board.wait(DEADLINE).removals, board.standing) == ([], "Blocked/PodUnavailable")
    assert "lacks a running canary. Pod db-3" in board.status.message


def test_a_gate_for_followers_does_not_pass_for_lack_of_an_available_one():
    board = Drained("A A:unready", order=BY_HTTP, leader="db-0", gates=role_gate("Followers"), maxUnavailable=2)
    assert board.ask("db-0", "db-1") == []
    assert "no pod is available to ask" in board.status.evictions[1].message


def test_an_outage_counts_from_when_the_last_ready_pod_vanished():
    board = Board("A:sidecar A A", ordered=True, gates=QUERY)
    board.answers["green"] = FAIL
    board.plan()
    board.put("db-1", "-")
    board.put("db-2", "-")
    assert [len(board.wait(seconds).removals) for seconds in (1, 29, 1)] == [0, 0, 1]


@pytest.mark.parametrize("gap", ["pause", "no controller"])
def test_a_pod_is_not_silent_while_nobody_asks_it(gap):
    board = Board("B A A", "A", order=handing_over(), leader="db-0")
    board.answers["handover"] = FAIL
    board.plan()
    board.answers["leader"] = silent("db-0")
    board.plan()
    if gap == "pause":
        board.spec["paused"] = True
        board.wait(600)
        board.spec["paused"] = False
    else:
        board.restart(after=600)
    assert board.removes() == []
    assert len(board.wait(30).removals) == 1


def test_a_moment_of_unreadiness_takes_no_rejected_pod_past_a_step():
    board = Board("B B B A", "C", steps=[{"pods": 1}])
    board.roll()
    board.turn("db-0", "unready")
    assert [len(board.wait(seconds).removals) for seconds in (29, 1)] == [0, 1]


def test_a_replica_that_a_scale_up_has_brought_gets_no_healthy_primary_replaced():
    board = Board(order=BY_HTTP, leader="db-0", gates=GATES)
    board.replace()
    scale(board, 4)
    board.plan()
    board.put("db-3", "B")
    board.answers["green"] = fails_on("db-0")
    board.plan()
    assert "since pod db-3 came back" in board.status.message and "rollout replace" not in board.status.message


def test_a_lookup_from_before_a_hook_does_not_count_after_it():
    board = Board(order=BY_HTTP, leader="db-0", hooks=HOOKS)
    while not board.plan_once().status.replacements:
        board.answer()
    board.answer()  # The hook ends before the next plan, and the lookup is still the one from before it.
    assert board.plan_once().removals == []


def test_a_broken_member_that_has_lost_its_lead_since_the_drain_began_passes_the_gates():
    board = Drained(gates=GATES, order=BY_HTTP, leader="db-0", containers=["main", "exporter"])
    board.answers["green"] = FAIL
    board.ask("db-0")
    board.turn("db-0", "member-crash")
    board.answers["leader"] = silent("db-0", leaders="db-1")
    board.wait(30)
    assert board.granted == ["db-0"]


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


def test_the_last_leader_is_remembered_while_its_set_is_made_anew():
    board = stuck()
    board.answers["leader"] = silent("db-0", leaders="db-1")
    gone = board.sets.pop("db")
    board.plan()
    board.sets["db"] = gone
    board.turn("db-0", "unready")
    assert board.removes() == []


def test_an_invalid_spec_does_not_cut_a_soak_short():
    board = Board(soak="30s", hooks=HOOKS)
    board.replace("soaking")
    board.spec["progressDeadline"] = "soon"
    board.wait(2)
    assert (board.states, board.hooks_run) == ({"db-2": "Starting"}, ["drain db-2"])


def test_a_pod_that_breaks_during_its_hook_excuses_a_successor_that_breaks_in_the_same_way():
    board = Board(hooks=HOOKS, onFailure="Rollback")
    board.answers["drain"] = None
    board.plan()
    board.turn("db-2", "member-crash")
    del board.answers["drain"]
    assert board.replace("member-crash") == ["db-2"]
    board.plan()
    assert restored(board.wait(DEADLINE)) == {}


def test_a_set_that_is_gone_for_a_moment_does_not_cut_a_soak_short():
    board = Board(soak="30s")
    board.replace("soaking")
    gone = board.sets.pop("db")
    board.wait(2)
    board.sets["db"] = gone
    board.turn("db-1", "unready")
    assert board.removes() == []


def test_a_fix_goes_before_an_unready_pod_of_another_set_that_waits_for_it():
    board = Board({"a": "A:crash A", "b": "A:crash"}, order=BY_HTTP, leader="a-1")
    assert board.replace("unready") == ["a-0", "b-0"]
    board.leaders = {"a-0"}
    board.plan()
    board.release("C")
    assert board.replace() == ["b-0"]


def test_no_pod_goes_above_a_soaking_one_that_only_a_drainer_could_remove():
    board = Drained("A A:soaking A", "B", ordered=True, maxUnavailable=2, soak="30s")
    assert board.ask("db-1") == ["db-1"]
    assert board.removes() == []


def test_the_last_leader_is_remembered_while_its_pod_belongs_to_a_set_that_is_not_seen_yet():
    board = stuck()
    board.answers["leader"] = silent("db-0", leaders="db-1")
    board.turn("db-0", "foreign")
    board.plan()
    board.turn("db-0", "unready")
    assert board.removes() == []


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


@pytest.mark.parametrize(("hook_takes", "back_to"), [(10, {"db": "A"}), (300, {})])
def test_a_pass_from_before_a_long_hook_is_no_witness(hook_takes, back_to):
    board = Board(gates=QUERY, hooks=HOOKS, onFailure="Rollback")
    board.answers["drain"] = None
    board.plan()
    board.turn("db-2", "unready")
    board.answers["green"] = FAIL
    board.wait(hook_takes)
    del board.answers["drain"]
    assert board.replace() == ["db-2"]
    board.plan()
    assert restored(board.wait(DEADLINE)) == back_to


@pytest.mark.parametrize(("after", "goes"), [(60, ["db-2"]), (400, [])])
def test_a_pod_that_turns_unready_long_after_its_hook_still_waits_for_the_gates(after, goes):
    board = Board(gates=GATES, hooks=HOOKS)
    board.answers["drain"] = None
    board.plan()
    board.answers = {"green": FAIL}
    board.plan()
    board.wait(after)
    board.turn("db-2", "unready")
    board.restart()
    assert board.removes() == goes


def test_a_moment_of_rolling_update_does_not_clear_a_failure():
    board = failed_and_scaled_away()
    strategy = board.sets["db"]["spec"]["updateStrategy"]
    strategy["type"] = "RollingUpdate"
    assert board.plan().status.reason == "NotOnDelete"
    strategy["type"] = "OnDelete"
    assert (board.removes(), board.status.phase) == ([], "Failed")


def test_but_the_failure_is_forgotten_once_kubernetes_has_moved_every_pod():
    board = failed_and_scaled_away()
    board.sets["db"]["spec"]["updateStrategy"]["type"] = "RollingUpdate"
    for name in list(board.pods):
        board.put(name, "B")
    assert board.plan().status.release is None


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_repaired_replica_that_cannot_sync_gets_no_healthy_primary_replaced(by_hand):
    board = Board("A A A:crash", order=BY_HTTP, leader="db-0", gates=GATES)
    if by_hand:
        override(board, "db-2")
    board.replace()
    board.answers["green"] = fails_on("db-0")
    assert "db-2" in board.plan().status.message and "rollout replace" not in board.status.message


def test_a_long_hook_makes_no_witness_of_a_gate_that_never_passed():
    board = Board("A A A:crash", gates=QUERY, hooks=HOOKS)
    board.answers = {"green": FAIL, "drain": None}
    board.replace("unready")
    board.plan()
    board.release("C")
    board.plan()
    board.wait(20)
    del board.answers["drain"]
    assert board.replace() == ["db-2"]
    board.plan()
    board.release("D")
    assert board.removes() == []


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


def test_an_old_pod_that_comes_to_crash_and_is_deleted_by_another_rolls_nothing_back():
    board = Board("A A A A", steps=[{"pods": 1, "pause": "Manual"}], onFailure="Rollback")
    board.roll()
    board.wait(60)
    board.turn("db-0", "crash")
    board.wait(100)
    board.put("db-0", "-")
    board.plan()
    board.put("db-0", "B:crash")
    board.plan()
    assert (restored(board.wait(2 * DEADLINE)), board.states) == ({}, {"db-0": "Stranded"})


@pytest.mark.parametrize("hooks", [{}, HOOKS])
def test_a_pod_that_crashed_before_fails_nothing_although_its_successor_is_ready_for_a_moment(hooks):
    board = Board("A A A:crash", hooks=hooks)
    board.replace()
    board.plan_once()
    board.turn("db-2", "crash")
    board.plan()
    board.wait(2 * DEADLINE)
    assert (board.standing, board.states) == ("Blocked/PodUnavailable", {"db-2": "Stranded"})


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


def test_a_leader_that_came_when_someone_else_took_a_drained_pod_goes_after_its_unready_follower():
    board = Board("A:unready A:unready", order=BY_HTTP, leader="db-1", hooks=HOOKS, maxUnavailable=2)
    board.answers["drain"] = None
    board.plan()
    assert board.states == {"db-0": "Draining"}
    board.put("db-0", "A:unready")
    board.answers, board.leaders = {}, {"db-0"}
    assert board.removes() == ["db-1"]
