"""A surplus pod hands over and is emptied before it goes, and a new one joins."""

from datetime import timedelta

import pytest

from rollout.model.checks import GateCheck, HookRun, Result
from rollout.model.scaling import confirmation
from tests.unit.plan.board import BY_HTTP, FAIL, GATES, HOOKS, HTTP, PASS, Board, fails_on
from tests.unit.plan.test_evictions import Drained
from tests.unit.plan.test_handover import attempts, handing_over
from tests.unit.plan.test_history import orphan_and_recreate

SCALING = {
    "beforeScaleDown": [{"name": "exclude", "http": HTTP}, {"name": "emptied", "runIn": "Peer", "http": HTTP}],
    "afterScaleDown": [{"name": "forget", "http": HTTP}],
    "afterScaleUp": [{"name": "join", "http": HTTP}],
}


def scaled(to, pods="A A A A", board=Board, **spec):
    made = board(pods, "A", **{"hooks": SCALING, **spec})
    made.spec["protect"] = {**made.spec.get("protect", {}), "scaleDown": True}
    made.plan()
    made.scale(to)
    return made


def membership(board):
    return {entry.pod: entry.state for entry in board.status.scaling}


def leave(board):
    """Takes each pod that may go, until none may."""
    gone = []
    while names := board.removes():
        assert [(removal.revision, removal.evict) for removal in board.last.removals] == [("", False)]
        gone += names
        board.turn(names[0], "terminating")
        assert board.removes() == []
        board.put(names[0], "-")
    return gone


def test_pods_leave_one_at_a_time_from_the_highest_each_with_its_hooks():
    board = scaled(2, hooks=SCALING | HOOKS, gates=GATES, budgets=[0])
    assert (leave(board), board.standing, board.status.scaling) == (["db-3", "db-2"], "Complete/UpToDate", ())
    assert board.hooks_run == [
        *("exclude db-3", "emptied db-3 in db-0", "forget db-3 in db-0"),
        *("exclude db-2", "emptied db-2 in db-0", "forget db-2 in db-0"),
    ]


def test_a_member_is_forgotten_only_once_it_has_stopped():
    board = scaled(3)
    board.plan()
    board.turn("db-3", "terminating")
    assert (board.plan().status.reason, board.hooks_run[-1]) == ("ScalingDown", "emptied db-3 in db-0")


def test_a_leader_hands_over_to_a_pod_that_stays_which_then_runs_the_hooks():
    board = scaled(2, order=handing_over(), leader="db-3")
    board.zones, board.cordoned = ["p", "p", "q", "q"], {"p"}
    leave(board)
    assert board.hooks_run[:3] == ["handover db-3 db-0", "exclude db-3", "emptied db-3 in db-0"]
    assert len(attempts(board)) == 1


def test_peer_hooks_run_in_the_leader():
    board = scaled(3, order=BY_HTTP, leader="db-1")
    leave(board)
    assert board.hooks_run[1:] == ["emptied db-3 in db-1", "forget db-3 in db-1"]


def test_peer_hooks_run_in_a_leader_whose_own_turn_to_leave_has_not_come():
    board = scaled(2, order=handing_over(), leader="db-2")
    leave(board)
    assert board.hooks_run[1:4] == ["emptied db-3 in db-2", "forget db-3 in db-2", "handover db-2 db-0"]


def test_gates_count_and_ask_the_surplus_pod_and_hold_it():
    board = scaled(3, gates=GATES)
    board.answers["green"] = fails_on("db-3")
    assert (board.removes(), board.hooks_run, board.standing) == ([], [], "Blocked/GateFailed")
    assert [check.replicas for check in board.last.checks.values() if isinstance(check, GateCheck)] == [4]
    assert (board.status.replicas, "Gate green" in board.status.scaling[0].message) == (3, True)
    advice = "let it go as it is with `rollout allow-eviction db db-3 -n shop`"
    assert [advice in board.wait(seconds).status.message for seconds in (29, 1)] == [False, True]


def test_it_waits_while_another_member_is_out():
    board = scaled(3)
    board.turn("db-0", "unready")
    assert (board.removes(), board.hooks_run, board.standing) == ([], [], "Blocked/PodUnavailable")


@pytest.mark.parametrize("state", ["", "unready", "crash"])
def test_once_its_first_hook_has_begun_neither_gates_nor_its_state_hold_it(state):
    board = scaled(3, gates=GATES, order=handing_over(), leader="db-0")
    board.answers["emptied"] = FAIL
    assert board.removes() == []
    board.turn("db-3", state)
    board.leaders.add("db-3")  # On its own now, it takes itself for a leader.
    board.answers |= {"green": FAIL, "emptied": PASS}
    assert (board.removes(), attempts(board)) == (["db-3"], [])


def test_an_emptied_pod_that_has_come_to_lead_hands_over_first():
    board = scaled(3, order=handing_over(), leader="db-0")
    board.answers["emptied"] = None
    board.plan()
    board.leaders, board.answers["emptied"] = {"db-3"}, PASS
    board.answer()
    assert (board.removes(), attempts(board)) == (["db-3"], ["handover db-3 db-0"])


def test_scaling_back_calls_it_off_after_the_running_hook_and_the_pod_joins_again():
    board = scaled(3)
    board.answers["exclude"] = None
    board.plan()
    board.scale(4)
    assert (board.plan().removals, membership(board)) == ([], {"db-3": "Emptying"})
    board.answers["exclude"] = PASS
    assert (board.removes(), board.hooks_run) == ([], ["exclude db-3", "join db-3"])
    assert board.standing == "Complete/UpToDate"


def test_scaling_back_before_any_hook_runs_none():
    board = scaled(3, gates=GATES)
    board.answers["green"] = FAIL
    board.plan()
    board.scale(4)
    assert (board.removes(), board.hooks_run, board.standing) == ([], [], "Complete/UpToDate")


@pytest.mark.parametrize("emptied_before", [False, True])
def test_a_pod_that_turns_surplus_before_it_has_joined_joins_if_it_stays(emptied_before):
    board = scaled(3 if emptied_before else 4, gates=GATES)
    board.answers |= {"emptied": FAIL, "join": FAIL}
    board.plan()
    board.answers["green"] = FAIL
    board.put("db-4", "-" if emptied_before else "A")
    size = 4 if emptied_before else 5
    for replicas in (size, size - 1):
        board.scale(replicas)
        board.plan()
    assert membership(board) == {f"db-{size - 1}": "Surplus"}
    board.answers, board.hooks_run = {}, []
    board.scale(size)
    assert (board.plan().status.phase, board.hooks_run) == ("Complete", [f"join db-{size - 1}"])


def test_a_pod_that_came_and_turned_surplus_unseen_joins_if_it_stays():
    board = scaled(4, gates=GATES)
    board.answers["green"] = FAIL
    board.put("db-4", "A")
    board.restart()
    board.scale(5)
    assert (board.plan().status.phase, board.hooks_run) == ("Complete", ["join db-4"])


def test_a_pod_that_starts_at_the_last_moment_is_not_forgotten_but_emptied():
    board = scaled(5, hooks=SCALING | {"afterScaleUp": [{"name": "add", "runIn": "Peer", "http": HTTP}]})
    board.put("db-4", "A:creating")
    board.plan()
    board.scale(4)
    assert (board.plan().removals, membership(board)) == ([], {"db-4": "Left"})
    board.turn("db-4")
    assert (board.removes(), board.hooks_run[1:]) == (["db-4"], ["exclude db-4", "emptied db-4 in db-0"])


def test_an_ordinal_that_is_wanted_again_after_it_has_left_is_forgotten_and_then_joins():
    board = scaled(3)
    board.plan()
    board.scale(4)
    board.put("db-3", "A")
    board.restart()
    assert board.hooks_run[2:] == ["forget db-3 in db-0", "join db-3"]


def test_new_pods_join_one_at_a_time_as_soon_as_they_run():
    board = scaled(6)
    board.put("db-4", "A:creating")
    board.put("db-5", "A:unready")
    assert (board.plan().status.reason, board.hooks_run) == ("ScalingUp", [])
    board.turn("db-4", "unready")
    board.plan()
    assert board.hooks_run == ["join db-4", "join db-5"]


def test_a_peer_announces_a_pod_that_does_not_run_yet_and_forgets_it_if_it_never_does():
    board = scaled(5, hooks=SCALING | {"afterScaleUp": [{"name": "add", "runIn": "Peer", "http": HTTP}]})
    board.put("db-4", "A:creating")
    board.plan()
    board.scale(4)
    board.put("db-4", "-")
    assert (board.plan().status.phase, board.hooks_run) == ("Complete", ["add db-4 in db-0", "forget db-4 in db-0"])


def test_a_pod_that_was_announced_and_is_wanted_again_before_it_was_taken_is_not_forgotten():
    board = scaled(5, hooks=SCALING | {"afterScaleUp": [{"name": "add", "runIn": "Peer", "http": HTTP}]})
    board.put("db-4", "A:creating")
    for replicas in (5, 4, 5):
        board.scale(replicas)
        board.plan()
    assert (membership(board), set(board.hooks_run)) == ({"db-4": "Joining"}, {"add db-4 in db-0"})


def test_a_pod_that_was_announced_is_forgotten_also_if_it_was_wanted_again_for_a_moment():
    board = scaled(5, hooks=SCALING | {"afterScaleUp": [{"name": "add", "runIn": "Peer", "http": HTTP}]})
    board.put("db-4", "A:creating")
    board.plan()
    for replicas in (4, 5, 4):
        board.scale(replicas)
        board.sets["db"]["status"]["observedGeneration"] -= 1
        board.plan()
    board.put("db-4", "-")
    board.scale(4)
    assert (board.plan().status.phase, board.hooks_run) == ("Complete", ["add db-4 in db-0", "forget db-4 in db-0"])


def test_an_ordinal_that_never_ran_is_not_held_and_not_lost():
    board = scaled(5)
    board.put("db-4", "A:unschedulable")
    board.plan()
    board.scale(4)
    assert board.plan().status.scaling == ()
    board.put("db-4", "-")
    assert (board.plan().status.phase, board.hooks_run) == ("Complete", [])


def test_a_stop_and_the_start_after_it_run_no_hook():
    board = scaled(0)
    assert board.plan().status.scaling == ()
    for word in ("-", "A"):
        board.scale(4 if word == "A" else 0)
        for ordinal in range(4):
            board.put(f"db-{ordinal}", word)
        assert (board.plan().status.phase, board.hooks_run) == ("Complete", [])


def test_a_start_with_fewer_pods_has_lost_the_others():
    board = scaled(0)
    board.put("db-3", "-")
    board.plan()
    board.scale(3)
    assert (board.plan().status.reason, membership(board)) == ("MemberLost", {"db-3": "Lost"})


@pytest.mark.parametrize("word", ["A:crash", "A:creating"])
def test_a_surplus_pod_that_cannot_give_its_data_away_is_held_until_a_person_lets_it_go(word):
    board = scaled(3)
    board.put("db-3", word)
    for seconds in (0, 60):
        assert (board.wait(seconds).removals, board.standing) == ([], "Blocked/ScaleDownHeld")
    assert "`rollout allow-eviction db db-3 -n shop`" in board.status.message
    uid = board.pods["db-3"]["uid"]
    board.pods["db-3"]["annotations"] = {"statefulrollout.io/allow-eviction": "true", "statefulrollout.io/replace": uid}
    assert board.removes() == []
    board.pods["db-3"]["annotations"] = {"statefulrollout.io/allow-eviction": uid}
    assert (board.removes(), board.hooks_run) == (["db-3"], [])


def test_without_before_scale_down_a_pod_that_is_down_goes_and_is_forgotten():
    board = scaled(3, hooks={"afterScaleDown": SCALING["afterScaleDown"]}, gates=GATES)
    board.answers["green"] = FAIL
    board.turn("db-3", "crash")
    board.wait(30)
    assert (leave(board), board.hooks_run) == (["db-3"], ["forget db-3 in db-0"])


def lost():
    """No controller ran, and no webhook answered."""
    board = scaled(2)
    board.put("db-3", "-")
    board.restart()
    return board


def test_a_lost_member_is_not_forgotten_and_blocks_the_rollout():
    board = lost()
    board.release("B")
    assert (board.removes(), board.hooks_run, board.standing, board.stalled) == ([], [], "Blocked/MemberLost", True)


@pytest.mark.parametrize(("replicas", "standing"), [(3, "Blocked/MemberLost"), (4, "Complete/UpToDate")])
def test_a_loss_outlasts_a_set_that_is_made_anew_unless_that_starts_with_the_member(replicas, standing):
    board = lost()
    board.scale(replicas)
    orphan_and_recreate(board, meanwhile=board.pods.clear)
    for ordinal in range(replicas):
        board.put(f"db-{ordinal}", "A")
    board.plan()
    assert (board.standing, board.hooks_run) == (standing, [])


def test_a_pod_that_was_joining_when_its_set_was_made_anew_without_it_is_lost():
    board = scaled(5)
    board.answers["join"] = FAIL
    board.put("db-4", "A")
    board.plan()
    board.scale(4)
    orphan_and_recreate(board, meanwhile=board.pods.clear)
    assert (board.plan().status.reason, "forget db-4 in db-0" in board.hooks_run) == ("MemberLost", False)


def test_status_advises_to_give_up_a_surplus_pods_data_only_if_no_pod_that_stays_is_at_fault():
    board = scaled(3, "A A A A:unready", gates=GATES)
    board.answers[GATES[0]["name"]] = fails_on("db-1")
    board.release("B")
    board.plan()
    assert "rollout replace db db-1" in board.wait(31).status.message


def test_a_loss_is_told_before_another_pods_hook_that_may_be_failing_over_it():
    board = scaled(2)
    board.answers["exclude"] = FAIL
    board.plan()
    board.put("db-2", "-")
    board.plan()
    assert (board.standing, membership(board)) == ("Blocked/MemberLost", {"db-3": "Emptying", "db-2": "Lost"})


def test_a_lost_member_that_is_scaled_back_joins_again():
    board = lost()
    board.scale(4)
    board.put("db-3", "A")
    assert (board.plan().status.phase, board.hooks_run) == ("Complete", ["join db-3"])


def test_a_retry_confirms_the_loss_of_that_member_and_of_no_later_one():
    board = lost()
    board.metadata["annotations"] = {"statefulrollout.io/retry": confirmation(board.status.scaling)}
    board.answers["exclude"] = FAIL
    board.plan()
    board.put("db-2", "-")
    assert (board.plan().status.reason, membership(board)) == ("MemberLost", {"db-2": "Lost"})
    assert board.hooks_run[0] == "forget db-3 in db-0"


def test_a_release_in_the_same_write_waits_and_never_touches_the_surplus_pod():
    board = scaled(3)
    board.release("B")
    board.answers["emptied"] = FAIL
    assert board.removes() == []
    board.answers["emptied"] = PASS
    assert board.removes() == ["db-3"]
    board.put("db-3", "-")
    assert board.roll() == "db-2, db-1, db-0"


@pytest.mark.parametrize("word", ["A:unready", "B"])
def test_a_fix_lands_beside_a_scale_down_that_is_stuck(word):
    board = scaled(3)
    board.answers["emptied"] = FAIL
    board.plan()
    board.release("C")
    board.put("db-1", word)
    assert board.removes() == ["db-1"]


def test_status_tells_of_the_unready_pod_that_a_scale_up_waits_for():
    board = scaled(6, ordered=True)
    board.put("db-4", "B:unready")
    assert "`rollout replace db db-4 -n shop`" in board.wait(31).status.message


def test_status_names_the_way_out_if_the_highest_pod_waits_for_a_lower_surplus_one():
    board = scaled(2)
    board.turn("db-2", "unready")
    assert (board.removes(), board.standing) == ([], "Blocked/PodUnavailable")
    assert "`rollout allow-eviction db db-2 -n shop`" in board.wait(30).status.message


def test_of_two_sets_the_one_whose_surplus_pod_is_out_goes_first():
    board = scaled(2, {"db": "A A A", "log": "A A A"})
    board.scale(2, "log")
    board.turn("log-2", "unready")
    assert leave(board) == ["log-2", "db-2"]


def test_a_failed_release_holds_no_scale_down_and_a_pause_does():
    board = scaled(4, progressDeadline="1m")
    board.release("B")
    board.replace("unready")
    assert board.wait(61).status.phase == "Failed"
    board.scale(3)
    board.spec["paused"] = True
    assert (board.removes(), board.hooks_run) == ([], [])
    board.spec["paused"] = False
    assert (leave(board), board.status.phase) == (["db-3"], "Failed")


def test_a_pod_that_was_drained_for_a_release_is_put_back_before_it_leaves():
    board = scaled(4, hooks=SCALING | HOOKS)
    board.release("B")
    board.answers["drain"] = FAIL
    board.plan()
    board.scale(3)
    assert (board.removes(), board.hooks_run[:3]) == (["db-3"], ["drain db-3", "fill db-3", "exclude db-3"])


def test_a_successor_that_turns_surplus_keeps_its_place_until_it_is_available():
    board = scaled(4, "A A A B")
    board.release("B")
    board.replace("unready")
    board.scale(2)
    board.turn("db-3", "unready")
    assert (board.removes(), board.hooks_run) == ([], [])


def test_a_drain_waits_for_the_scale_down():
    board = scaled(3, board=Drained)
    board.answers["emptied"] = None
    assert (board.ask("db-0", "db-3"), [each.pod for each in board.status.evictions]) == ([], ["db-0"])


@pytest.mark.parametrize(("hooks", "gone"), [({}, []), (SCALING, ["db-3", "db-2"])])
def test_a_shard_with_no_pod_that_stays_has_no_hand_over_and_needs_a_hook(hooks, gone):
    board = scaled(2, keys="x x y y", order=handing_over(), leader="db-0 db-3", hooks=hooks)
    assert (leave(board), attempts(board)) == (gone, [])
    assert board.status.reason == ("UpToDate" if gone else "ScaleDownHeld")


def test_the_pods_of_a_shard_that_goes_may_follow_its_data_into_another():
    board = scaled(2, keys="x x y y", order=handing_over(), leader="db-0 db-3")
    board.answers["emptied"] = None
    board.plan()
    board.keys |= {"db-2": "x", "db-3": "x"}
    board.leaders = {"db-0"}
    board.restart()
    board.answers["emptied"] = PASS
    assert (leave(board), "ShardChanged" in board.notices) == (["db-3", "db-2"], False)


def test_a_new_pod_is_asked_for_its_shard_only_once_it_has_joined():
    board = scaled(5, keys="x x y y")
    board.put("db-4", "A")
    board.keys["db-4"], board.answers["join"] = "blank", None
    board.plan()
    board.keys["db-4"], board.answers["join"] = "y", PASS
    assert (board.plan().status.sharding.ordinals, board.notices) == ({"db": {"x": "0-1", "y": "2-4"}}, [])


@pytest.mark.parametrize("reused", [True, False])
def test_status_warns_of_a_new_pod_on_the_claim_of_a_member_that_has_left(reused):
    board = scaled(3)
    board.sets["db"]["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}}]
    leave(board)
    board.scale(4)
    board.put("db-3", "A:crash")
    board.answers["data-db-3"] = Result(True, reused=reused)
    assert ("claim of a member that has left" in board.plan().status.message) is reused


@pytest.mark.parametrize("killed_after", range(1, 9))
def test_a_new_controller_at_any_point_skips_no_hook(killed_after):
    board = scaled(3, gates=GATES, order=handing_over(), leader="db-3")
    for _ in range(killed_after):
        if board.plan_once().removals:
            board.put("db-3", "-")
        board.answer()
    board.restart()
    leave(board)
    board.wait(31)
    leave(board)
    ran = [run.split()[0] for run in board.hooks_run]
    assert (list(dict.fromkeys(ran)), board.status.phase) == (["handover", "exclude", "emptied", "forget"], "Complete")


def test_a_deleted_rollout_forgets_a_member_that_has_left_but_not_for_ever():
    board = scaled(2)
    board.answers["forget"] = FAIL
    leave(board)
    board.metadata["deletionTimestamp"] = board.now
    runs = [check.hook.name for check in board.plan().checks.values() if isinstance(check, HookRun)]
    assert (runs, membership(board), board.wait(600).status.scaling) == (["forget"], {"db-3": "Left"}, ())


@pytest.mark.parametrize("slip", [{"protect": {"scaleDown": False}}, {"hooks": {"afterScaleUp": "join"}}])
def test_an_invalid_spec_forgets_no_member(slip):
    board = lost()
    valid, board.spec = board.spec, board.spec | slip
    assert board.plan().status.reason == "InvalidSpec"
    board.spec = valid
    assert (board.plan().status.reason, board.hooks_run) == ("MemberLost", [])


@pytest.mark.parametrize(("state", "gone"), [("", []), ("unready", []), ("crash", ["db-2"])])
def test_an_emptied_pod_that_runs_stays_while_another_is_down(state, gone):
    board = scaled(2, "A A A")
    board.answers["emptied"] = FAIL
    board.plan()
    assert board.wait(600).status.message.endswith("until it succeeds or you scale back up (rule: hooks)")
    board.turn("db-0", "crash")
    board.wait(30)
    board.turn("db-2", state)
    board.answers["emptied"] = PASS
    assert board.removes() == gone


@pytest.mark.parametrize(("answer", "gone"), [(None, []), (FAIL, ["db-1"])])
def test_a_ready_pod_on_a_rejected_revision_waits_for_after_scale_down_until_that_fails(answer, gone):
    board = scaled(2, "A A A")
    board.answers["forget"] = answer
    leave(board)
    board.release("C")
    board.put("db-1", "B")
    assert board.removes() == gone


@pytest.mark.parametrize(("answer", "gone"), [(None, []), (FAIL, ["db-1"])])
def test_it_waits_for_after_scale_up_in_the_same_way(answer, gone):
    board = scaled(4, "A A A")
    board.answers["join"] = answer
    board.put("db-3", "A")
    board.plan()
    board.put("db-1", "B")
    assert board.removes() == gone


def test_a_pod_whose_shard_is_unknown_may_be_the_last_of_it():
    board = Board("A A A A", "A", keys="x x x y", protect={"scaleDown": True})
    board.keys["db-3"] = Result(False, "refused", inconclusive=True)
    board.turn("db-3", "unready")
    board.plan()
    board.scale(3)
    assert (board.removes(), board.standing) == ([], "Blocked/ScaleDownHeld")


def test_a_shard_that_goes_needs_no_leader_for_its_gates():
    gates = [{"name": "in-sync", "scope": "Shard", "pods": "Followers", "http": HTTP}]
    board = scaled(2, keys="x x y y", order=handing_over(), leader="db-0 db-3", gates=gates)
    assert leave(board) == ["db-3", "db-2"]


def test_after_scale_down_learns_the_address_of_a_pod_that_was_first_seen_terminating():
    board = scaled(3, hooks={"afterScaleDown": SCALING["afterScaleDown"]})
    board.turn("db-3", "terminating")
    assert [(each.uid, each.revision) for each in board.plan().status.scaling] == [(board.pods["db-3"]["uid"], "A")]


def test_a_new_pod_that_takes_itself_for_a_leader_is_not_believed():
    hooks = {"afterScaleUp": [{"name": "wait", "http": HTTP}, {"name": "add", "runIn": "Peer", "http": HTTP}]}
    board = scaled(4, "A A A", hooks=hooks, order=handing_over(), leader="db-0")
    board.answers["add"] = None
    board.put("db-3", "A")
    board.leaders.add("db-3")
    board.plan()
    board.release("B")
    board.plan()
    board.leaders, board.answers["add"] = {"db-0"}, PASS
    assert board.roll() == "db-3, db-2, db-1, db-0"


def test_a_new_pod_that_cannot_start_takes_its_place_in_the_budget_and_no_more():
    board = scaled(5, board=Drained, maxUnavailable=2)
    board.put("db-4", "A:unschedulable")
    assert (board.wait(60).status.phase, board.ask("db-0")) == ("Blocked", ["db-0"])


def test_a_release_reaches_the_pods_that_cannot_join():
    board = scaled(6)
    board.answers["join"] = FAIL
    for name in ("db-4", "db-5"):
        board.put(name, "A")
    board.plan()
    board.release("B")
    assert board.removes() == ["db-5"]


@pytest.mark.parametrize("protected", [True, False])
def test_all_ordinals_can_move(protected):
    hooks = {"afterScaleUp": [{"name": "add", "runIn": "Peer" if protected else "Pod", "http": HTTP}]}
    board = Board("A A", "A", hooks=hooks, protect={"scaleDown": protected})
    board.plan()
    board.sets["db"]["spec"]["ordinals"] = {"start": 2}
    board.scale(2)
    board.plan()
    for name in ("db-2", "db-3"):
        board.put(name, "A")
    assert leave(board) == (["db-1", "db-0"] if protected else [])
    assert [run.split()[1] for run in board.hooks_run] == ["db-2", "db-3"]


def test_the_hooks_of_a_scale_down_need_its_protection():
    board = Board(template="A", hooks=SCALING)
    assert (board.plan().status.reason, "protect.scaleDown" in board.status.message) == ("InvalidSpec", True)


def test_a_pod_that_is_wanted_again_keeps_its_place_while_its_hook_still_empties_it():
    board = scaled(3)
    board.answers["exclude"] = None
    board.plan()
    board.scale(4)
    board.put("db-1", "B")
    assert (board.removes(), board.last.hold.rule) == ([], "max-unavailable")


@pytest.mark.parametrize(("to", "hook"), [(3, "emptied"), (3, "forget"), (5, "join")])
def test_a_hook_that_waits_by_failing_is_progress_until_the_deadline(to, hook):
    board = scaled(to, progressDeadline="1m")
    board.answers[hook] = FAIL
    if to == 5:
        board.put("db-4", "A")
    leave(board)
    assert board.last.wake_at == board.now + timedelta(minutes=1)
    board.restart(after=59)
    assert (board.standing, "HookFailed" in board.notices) == ("Progressing/RunningHook", False)
    assert f"hook {hook} to succeed for pod db-{max(3, to - 1)}: HTTP 500" in board.status.message
    board.wait(1)
    assert (board.standing, "HookFailed" in board.notices) == ("Blocked/HookFailed", True)


def test_each_pod_has_the_whole_deadline_for_its_hooks():
    board = scaled(2, progressDeadline="1m")
    board.answers["emptied"] = FAIL
    board.plan()
    board.wait(90)
    board.answers["emptied"] = PASS
    board.put(*board.removes(), "-")
    board.answers["emptied"] = FAIL
    assert (board.plan().status.phase, membership(board)) == ("Progressing", {"db-2": "Emptying"})


@pytest.mark.parametrize(("answer", "state"), [(Result(False, "HTTP 404", inconclusive=True), ""), (FAIL, "crash")])
def test_a_hook_that_is_misconfigured_or_whose_pod_has_crashed_blocks_at_once(answer, state):
    board = scaled(3)
    board.answers["exclude"] = answer
    board.plan()
    board.turn("db-3", state)
    assert (board.removes(), board.standing) == ([], "Blocked/HookFailed")


@pytest.mark.parametrize("protected", [True, False])
@pytest.mark.parametrize("template", ["A", "B"])
def test_a_surplus_pod_that_does_not_stop_is_named(protected, template):
    board = scaled(3) if protected else Board("A A A A", "A", replicas=3)
    board.plan()
    board.turn("db-3", "terminating")
    board.release(template)
    assert board.plan().wake_at == board.now + timedelta(seconds=30)
    assert "still terminating" not in board.status.message
    assert "The surplus pod db-3 is still terminating" in board.wait(30).status.message
    assert board.standing == "Blocked/PodUnavailable"


def test_a_moments_trouble_in_a_long_wait_brings_no_advice_to_give_up_data():
    board = scaled(3, gates=GATES)
    board.answers["green"] = fails_on("db-0")
    board.plan()
    board.wait(60)
    board.answers["green"] = fails_on("db-3")
    assert "allow-eviction" not in board.plan().status.message + board.wait(29).status.message
    assert "`rollout allow-eviction db db-3 -n shop`" in board.wait(1).status.message


def test_a_surplus_pod_that_seems_the_last_of_its_shard_finds_the_others_under_their_new_key():
    board = scaled(2, "A A", hooks={}, keys="x y")
    board.keys |= {"db-1": "new", "db-2": "new"}
    board.scale(3)
    board.put("db-2", "A")
    board.plan()
    board.scale(2)
    assert (board.removes(), board.standing) == ([], "Blocked/ShardChanged")
    assert [removal.pod.metadata.name for removal in board.wait(10).removals] == ["db-2"]


def test_the_leader_of_a_shard_that_goes_waits_for_a_pod_that_may_be_in_it():
    board = scaled(1, {"a": "A", "db": "A A"}, keys="x x y", order=handing_over(), leader="a-0 db-1")
    board.answers |= {"emptied": None, "join": None}
    board.plan()
    board.scale(2, "a")
    board.put("a-1", "A")
    board.keys["a-1"] = "x"
    del board.answers["emptied"]
    assert board.removes() == []
    del board.answers["join"]
    assert board.removes() == ["db-1"]


def test_a_surplus_pod_on_a_rejected_revision_leaves_before_that_of_another_set():
    board = scaled(2, {"a": "A A", "db": "A A"}, hooks={}, gates=GATES)
    board.put("db-1", "X")
    board.answers["green"] = fails_on("db-1")
    board.scale(1, "a")
    board.scale(1)
    assert leave(board) == ["db-1", "a-1"]


def test_a_deleted_rollout_tells_of_a_failing_hook_before_it_gives_that_up():
    board = scaled(3)
    board.answers["forget"] = FAIL
    leave(board)
    board.metadata["deletionTimestamp"] = board.now
    assert (board.plan().status.reason, "HookFailed" in board.notices) == ("HookFailed", True)


def test_a_percentage_of_a_shard_leaves_its_surplus_pods_out():
    shards = {"http": HTTP, "maxUnavailable": "50%"}
    board = scaled(4, keys="x x x x", shards=shards, maxUnavailable=9, paused=True)
    board.put("db-0", "B")
    board.put("db-1", "B")
    board.release("B")
    board.plan()
    board.spec["paused"], board.answers["emptied"] = False, None
    board.scale(2)
    board.plan()
    board.release("C")
    assert board.removes() == ["db-1"]


def test_a_silent_leader_is_not_alone_while_a_surplus_pod_is_being_replaced():
    board = scaled(2, "A A", order=handing_over(), leader="db-0")
    board.release("B")
    assert board.replace("unready") == ["db-1"]
    board.turn("db-0", "member-crash")
    board.answers["leader"] = Result(False, "no answer", frozenset({"db-0", "db-1"}))
    board.scale(1)
    board.plan()
    assert board.wait(31).removals == []


def test_a_set_that_is_stopped_in_mid_scale_down_does_not_hold_the_others():
    board = scaled(2, {"db": "A A A", "log": "A A"})
    board.answers["emptied"] = FAIL
    board.plan()
    board.scale(0)
    board.pods = {name: pod for name, pod in board.pods.items() if name.startswith("log-")}
    board.release("B", "log")
    assert board.roll() == "log-1, log-0"


def test_a_broken_leader_does_not_wait_for_a_pod_that_needs_it_to_join():
    hooks = {"afterScaleUp": [{"name": "join", "runIn": "Peer", "http": HTTP}]}
    board = scaled(1, "A", hooks=hooks, order=BY_HTTP, leader="db-0")
    board.release("B")
    assert board.replace("unready") == ["db-0"]
    board.plan()
    board.scale(2)
    board.release("A")
    board.put("db-1", "A:unready")
    assert board.removes() == ["db-0"]


def test_the_way_out_names_the_surplus_pod_whose_hook_fails():
    board = scaled(3, "A A A", hooks=SCALING | HOOKS, paused=True)
    board.put("db-0", "B")
    board.release("B")
    board.plan()
    board.spec["paused"], board.answers = False, {"drain": FAIL, "fill": FAIL}
    board.plan()
    board.turn("db-2", "member-crash")
    board.scale(2)
    board.release("C")
    board.plan()
    assert "allow-eviction db db-2" in board.wait(31).status.message


def test_a_pod_that_turns_surplus_once_it_was_let_go_for_a_drain_is_emptied_first():
    board = scaled(4, board=Drained)
    assert board.ask("db-3") == ["db-3"]
    board.answers["emptied"] = FAIL
    board.scale(3)
    assert (board.removes(), membership(board)) == ([], {"db-3": "Emptying"})


def test_a_lost_member_that_is_back_and_surplus_again_leaves_like_any_other():
    board = scaled(3)
    board.put("db-3", "-")
    assert board.plan().status.reason == "MemberLost"
    board.put("db-3", "A")
    assert leave(board) == ["db-3"]
    assert board.hooks_run == ["exclude db-3", "emptied db-3 in db-0", "forget db-3 in db-0"]


def test_a_new_key_in_a_shard_that_goes_is_a_change_like_any_other():
    board = scaled(2, keys="x x y y")
    board.keys |= {"db-2": "z", "db-3": "z"}
    assert (board.removes(), board.standing, board.hooks_run) == ([], "Blocked/ShardChanged", [])
