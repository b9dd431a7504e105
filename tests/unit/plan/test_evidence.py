"""What only seems to be evidence, and what must not be forgotten."""

import pytest

from rollout.model.checks import HandoverRun, Result
from tests.unit.plan.board import BY_HTTP, BY_LABEL, FAIL, GATES, HOOKS, HTTP, PASS, Board, fails_on
from tests.unit.plan.test_evictions import Drained
from tests.unit.plan.test_guard import failed_and_scaled_away, role_gate, scale, silent
from tests.unit.plan.test_handover import attempts, handing_over, stuck
from tests.unit.plan.test_releases import DEADLINE, restored
from tests.unit.plan.test_safety import QUERY, override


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


def test_no_pod_goes_above_a_soaking_one_that_only_a_drainer_could_remove():
    board = Drained("A A:soaking A", "B", ordered=True, maxUnavailable=2, soak="30s")
    assert board.ask("db-1") == ["db-1"]
    assert board.removes() == []


def test_the_last_leader_is_remembered_while_its_pod_belongs_to_a_set_that_is_not_seen_yet():
    board = stuck()
    board.answers["leader"] = silent("db-0", leaders="db-1")
    board.pods["db-0"]["owner"] = "anew"
    board.plan()
    del board.pods["db-0"]["owner"]
    board.turn("db-0", "unready")
    assert board.removes() == []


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


def test_a_hook_that_is_taken_out_of_the_spec_has_ended():
    board = Board(gates=GATES, hooks=HOOKS)
    board.answers["drain"] = FAIL
    board.plan()
    board.answers["green"], board.spec["hooks"] = FAIL, {"afterPod": HOOKS["afterPod"]}
    board.plan()
    board.wait(300)
    board.turn("db-2", "unready")
    assert board.removes() == []


def test_a_leader_that_came_when_someone_else_took_a_drained_pod_goes_after_its_unready_follower():
    board = Board("A:unready A:unready", order=BY_HTTP, leader="db-1", hooks=HOOKS, maxUnavailable=2)
    board.answers["drain"] = None
    board.plan()
    assert board.states == {"db-0": "Draining"}
    board.put("db-0", "A:unready")
    board.answers, board.leaders = {}, {"db-0"}
    assert board.removes() == ["db-1"]


def test_an_unready_pod_that_comes_to_lead_during_its_hook_goes_after_its_unready_follower():
    board = Board("A:unready A:unready", order=BY_LABEL, leader="db-1", hooks=HOOKS)
    board.answers["drain"] = None
    board.plan()
    board.answers, board.leaders = {}, {"db-0"}
    assert (board.removes(), board.hooks_run) == (["db-1"], ["drain db-0", "fill db-0", "drain db-1"])


@pytest.mark.parametrize("observed", [True, False])
def test_a_hand_over_that_a_moments_scale_down_has_cut_off_is_not_sent_again(observed):
    board = Board("B B A", order=handing_over(), leader="db-2")
    board.answers["handover"] = None
    board.plan()
    assert attempts(board) and any(isinstance(check, HandoverRun) for check in board.last.checks.values())
    for replicas in (2, 3):
        scale(board, replicas)
        board.sets["db"]["status"]["observedGeneration"] -= not observed
        assert not any(isinstance(check, HandoverRun) for check in board.plan().checks.values())


def test_a_gate_that_has_failed_while_a_chosen_pod_was_still_there_is_no_witness_against_its_successor():
    board = Board("A A A", "A", order=handing_over(), leader="db-0", gates=QUERY, maxUnavailable=2)
    board.answers["handover"] = None
    board.release("B")
    assert board.replace("unready") == ["db-2", "db-1"]
    board.turn("db-1")
    board.plan()
    override(board, "db-0")
    assert board.plan().status.replacements[-1].passed_checks
    board.answers["green"] = FAIL
    board.turn("db-2")
    board.plan()
    record = next(each for each in board.status.replacements if each.pod == "db-0")
    assert (record.state, [check for check in record.passed_checks if "green" in check]) == ("HandingOver", [])


def test_a_long_wait_for_a_gates_answer_does_not_turn_a_moments_crash_into_a_rollback():
    board = Board(gates=GATES, onFailure="Rollback")
    board.replace()
    board.answers["green"] = None
    board.plan()
    board.wait(DEADLINE)
    board.turn("db-2", "crash")
    assert [restored(board.wait(seconds)) for seconds in (0, DEADLINE / 2)] == [{}, {"db": "A"}]


def test_a_pod_that_goes_back_to_its_last_complete_template_is_no_canary_for_another_set():
    board = Board({"a": "A B B", "b": "A A A"}, "A", steps=[{"pods": 1, "pause": "Manual"}])
    board.release("B", "b")
    assert board.roll() == "a-2, a-1, b-2"
    assert board.standing == "Paused/AwaitingPromotion"


def test_a_successor_that_is_chosen_and_put_back_has_not_come_back_outdated():
    board = Board(hooks=HOOKS, gates=GATES)
    board.replace()
    board.answers = {"green": fails_on("db-2"), "drain": FAIL}
    board.plan()
    board.release("C")
    for paused in (False, True) * 3:
        board.spec["paused"] = paused
        board.plan()
    assert board.status.release.came_back_outdated == {}


def test_a_fix_takes_an_unready_leader_first_that_has_the_only_place():
    board = Board("A:unready A:unready A", order=BY_HTTP, leader="db-2", hooks=HOOKS)
    board.answers["drain"] = None
    board.plan()
    (chosen,) = board.states
    board.put(chosen, "B:unready")
    board.answers, board.leaders = {}, {chosen}
    board.plan()
    board.release("C")
    assert board.removes() == [chosen]


def test_a_pod_that_never_started_goes_first_although_it_has_the_leaders_label():
    assert Board("A:unready A:creating", order=BY_LABEL, leader="db-1").removes() == ["db-1"]


def test_a_follower_that_waits_for_the_place_of_an_unready_leader_says_so():
    board = Board("A:unready A:unready", order=BY_HTTP, leader="db-1", hooks=HOOKS)
    board.answers["drain"] = None
    board.plan()
    board.put("db-0", "A:unready")
    board.answers, board.leaders = {}, {"db-0"}
    assert (board.removes(), board.standing) == ([], "Blocked/PodUnavailable")
    assert board.status.message.startswith("Pod db-1 waits for db-0, because maxUnavailable is 1")


def test_a_crashing_canary_is_rolled_back_although_it_is_ready_now_and_then():
    board = Board(gates=GATES, onFailure="Rollback")
    board.replace("crash")
    board.answers["green"] = None
    restores = []
    for state, seconds in [("crash", 110), ("", 10)] * 6:
        board.turn("db-2", state)
        restores += [*board.plan().restores, *board.wait(seconds).restores]
    assert {restore.revision for restore in restores} == {"A"}


def test_a_gate_that_has_no_leader_to_ask_during_our_hand_over_is_still_a_witness():
    board = Board(order=handing_over(), leader="db-0", gates=role_gate("Leader"), onFailure="Rollback")
    board.answers["handover"] = PASS
    assert board.roll() == "db-2, db-1"
    board.leaders = set()
    board.wait(1)
    board.leaders = {"db-1"}
    assert board.replace() == ["db-0"]
    board.answers["green"] = FAIL
    board.plan()
    assert restored(board.wait(DEADLINE)) == {"db": "A"}


def test_the_way_back_stays_open_when_someone_else_deletes_a_failing_canary():
    board = Board(gates=QUERY)
    board.replace()
    board.answers["green"] = FAIL
    board.plan()
    board.put("db-2", "B")
    board.plan()
    board.release("A")
    assert board.removes() == ["db-2"]


def test_a_pass_from_before_a_hand_over_is_no_witness_after_minutes_with_no_answer():
    board = Board(order=handing_over(), leader="db-0", gates=QUERY, onFailure="Rollback")
    board.answers["handover"] = PASS
    board.roll()
    board.answers["green"], board.leaders = Result(False, "no data", inconclusive=True), {"db-1"}
    for state in ("unready", ""):
        board.turn("db-2", state)
        board.wait(1)
    board.wait(240)
    override(board, "db-0")
    assert board.replace() == ["db-0"]
    board.answers["green"] = FAIL
    board.plan()
    assert (restored(board.wait(DEADLINE)), board.status.phase) == ({}, "Failed")


@pytest.mark.parametrize(("paused", "then"), [(False, "flush db-2"), (True, "fill db-2")])
def test_no_further_hook_begins_while_a_sets_status_lags(paused, then):
    board = Board(hooks=HOOKS | {"beforePod": [*HOOKS["beforePod"], {"name": "flush", "http": HTTP}]})
    board.answers["drain"] = None
    board.plan()
    board.sets["db"]["metadata"]["generation"] += 1
    board.answers, board.spec["paused"] = {}, paused
    board.plan()
    assert board.hooks_run == ["drain db-2"]
    board.sets["db"]["status"]["observedGeneration"] += 1
    board.plan()
    assert board.hooks_run == ["drain db-2", then]


@pytest.mark.parametrize("more", [[], [{"name": "flush", "http": HTTP}]])
def test_a_hook_that_ends_while_a_sets_status_lags_is_not_blamed_for_much_later_unreadiness(more):
    board = Board(hooks=HOOKS | {"beforePod": [*HOOKS["beforePod"], *more]}, gates=GATES)
    board.answers["drain"] = None
    board.plan()
    board.sets["db"]["metadata"]["generation"] += 1
    board.answers = {"green": FAIL}
    board.plan()
    board.wait(180)
    board.turn("db-2", "unready")
    board.sets["db"]["status"]["observedGeneration"] += 1
    assert (board.removes(), board.status.reason) == ([], "GateFailed")


def test_a_successor_spends_none_of_its_deadline_on_another_pods_hook():
    board = Board(hooks=HOOKS, gates=GATES, onFailure="Rollback")
    board.answers |= {"drain": FAIL, "fill": FAIL}
    board.plan()
    board.put("db-0", "-")
    board.plan()
    board.put("db-0", "B")
    board.plan()
    board.wait(2 * DEADLINE)
    board.turn("db-0", "crash")
    board.plan()
    assert (board.wait(DEADLINE - 1).restores, board.states["db-0"]) == ([], "Verifying")
    assert board.wait(1).restores
