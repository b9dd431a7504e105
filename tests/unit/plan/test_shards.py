"""Shards roll side by side, each with a leader, gates and a floor of its own."""

from datetime import timedelta

import msgspec
import pytest

from rollout.model.checks import GateCheck, LeaderCheck, Result, ShardCheck
from tests.unit.plan.board import BY_HTTP, BY_LABEL, FAIL, GATES, HOOKS, HTTP, SHARDS, Board, fails_on
from tests.unit.plan.test_evictions import Drained
from tests.unit.plan.test_handover import attempts, handing_over
from tests.unit.plan.test_safety import override

IN_SYNC = [{"name": "in-sync", "scope": "Shard", "http": HTTP}]
TWO_AT_ONCE = SHARDS | {"maxUnavailable": 2}
UNREACHED = Result(False, "connection refused", inconclusive=True)


def sharded(pods="A A A A A A", keys="x y z x y z", board=Board, **spec):
    """The controller has seen the set at rest before the release."""
    made = board(pods, "A", keys=keys, **{"maxUnavailable": 9, **spec, "paused": True})
    made.plan()
    made.spec["paused"] = False
    if board is Board:
        made.release("B")
    return made


def asked(board, kind):
    checks = [check for check in board.last.checks.values() if isinstance(check, kind)]
    return sorted(pod.metadata.name for check in checks for pod in getattr(check, "pods", None) or [check.pod])


def test_one_member_of_every_shard_goes_at_once():
    board = sharded(gates=IN_SYNC)
    assert (board.roll(), board.standing) == ("db-5 db-4 db-3, db-2 db-1 db-0", "Complete/UpToDate")


def test_the_sets_limit_holds_across_shards_and_those_that_have_begun_go_on():
    assert sharded(maxUnavailable=2).roll() == "db-5 db-4, db-2 db-1, db-3, db-0"


def test_no_shard_waits_for_the_slow_pod_of_another():
    board = sharded(gates=IN_SYNC)
    board.replace("unready")
    board.turn("db-4")
    assert board.removes() == ["db-1"]


def test_a_gate_that_fails_holds_only_its_shard():
    board = sharded(gates=IN_SYNC, maxUnavailable=1)
    board.answers["in-sync"] = fails_on("db-2")
    assert board.roll() == "db-4, db-1, db-3, db-0"
    assert (board.standing, "db-2" in board.status.message) == ("Blocked/GateFailed", True)


def test_a_gate_on_all_shards_holds_them_all():
    board = sharded(gates=GATES)
    board.answers["green"] = fails_on("db-2")
    assert board.removes() == []


def test_a_hook_that_hangs_holds_only_its_shard():
    board = sharded("A A A A", "x y x y", hooks={"afterPod": HOOKS["afterPod"]}, gates=IN_SYNC)
    board.replace("unready")
    board.turn("db-2")
    board.plan()
    board.answers["fill"] = None
    board.turn("db-3")
    assert board.removes() == ["db-0"]


def test_a_change_in_one_shard_leaves_the_results_of_another_and_replicas_is_the_shards_size():
    board = sharded(gates=IN_SYNC)
    board.answers["in-sync"] = None
    before = {check.key: check for check in board.plan().checks.values() if isinstance(check, GateCheck)}
    board.put("db-0", "A")
    kept = before.keys() & board.plan().checks.keys()
    assert (len(before), len(kept), {check.replicas for check in before.values()}) == (3, 2, {2})


@pytest.mark.parametrize("shards", [3, 40])
def test_no_more_shards_are_asked_than_could_go(shards):
    keys = " ".join(f"s{ordinal // 2}" for ordinal in range(2 * shards))
    board = sharded("A A " * shards, keys, gates=IN_SYNC, order=BY_HTTP, maxUnavailable=2)
    board.leaders = {f"db-{2 * shard}" for shard in range(shards)}
    board.answers["in-sync"] = None
    board.plan()
    assert [len(asked(board, kind)) for kind in (GateCheck, LeaderCheck, ShardCheck)] == [4, 4, 2]


def test_each_leader_goes_last_and_hands_over_within_its_shard():
    board = sharded(order=handing_over(), leader="db-0 db-4 db-2")
    gone = board.roll().replace(",", "").split()
    assert (sorted(gone[:3]), sorted(gone[3:])) == (["db-1", "db-3", "db-5"], ["db-0", "db-2", "db-4"])
    assert sorted(attempts(board)) == ["handover db-0 db-3", "handover db-2 db-5", "handover db-4 db-1"]


def test_one_hand_over_runs_at_a_time():
    board = sharded("A A A B B B", order=handing_over(), leader="db-0 db-1 db-2")
    board.answers["handover"] = None
    board.plan()
    assert list(board.states.values()) == ["HandingOver"]


def test_leaders_that_do_not_hand_over_go_one_at_a_time():
    board = sharded(order=BY_HTTP, leader="db-0 db-1 db-2")
    assert board.replace() == ["db-5", "db-4", "db-3"]
    assert board.replace("unready") == ["db-2"]
    board.leaders ^= {"db-2", "db-5"}
    assert (board.restart().removals, board.last.hold.rule) == ([], "leader-last")
    board.turn("db-2")
    assert board.roll() == "db-1, db-0"


def test_a_leader_stays_while_another_shard_may_have_lost_its_own():
    board = sharded("A A B B", "x y x y", order=BY_HTTP, leader="db-0 db-3")
    board.put("db-3", "-")
    board.leaders = {"db-0"}
    assert board.removes() == []
    board.leaders = {"db-0", "db-1"}
    assert board.removes() == ["db-0"]


def test_a_shard_with_no_leader_is_named_and_holds_no_follower_of_another():
    board = sharded("A A A A", "x y x y", order=handing_over(), leader="db-0")
    assert board.roll() == "db-2, db-0"
    board.wait(3)
    assert (board.standing, "leader of db-1, db-3" in board.status.message) == ("Blocked/LeaderUnknown", True)


def test_an_outage_is_judged_by_shard_and_outlasts_a_restart():
    board = sharded("B A B A", "x y x y", gates=IN_SYNC)
    board.turn("db-1", "unready")
    board.turn("db-3", "unready")
    assert (board.removes(), board.wait(20).removals) == ([], [])
    assert [removal.pod.metadata.name for removal in board.restart(after=10).removals] == ["db-3"]


def test_sets_roll_side_by_side_after_those_that_are_named():
    sets = {"a": "A A", "b": "A A", "config": "A A"}
    board = sharded(sets, "a a b b c c", maxUnavailable=1, order={"sets": ["config"]})
    assert board.roll() == "config-1, config-0, a-1 b-1, a-0 b-0"


def test_one_zone_is_disrupted_at_a_time():
    board = sharded("A A A A", "x x y y", zones="p q q p", order={"topologyKey": "zone"})
    assert sorted([*board.replace("unready"), *board.replace("unready")]) == ["db-0", "db-3"]
    board.turn("db-3")
    assert (board.removes(), board.last.hold.rule) == ([], "one-zone-at-a-time")


def test_a_step_counts_the_pods_of_all_shards():
    board = sharded(steps=[{"pods": 2}])
    assert (board.roll(), board.standing) == ("db-5 db-4", "Paused/AwaitingPromotion")


def test_drains_of_one_shard_take_turns_and_those_of_others_do_not_wait():
    board = sharded(board=Drained)
    assert board.ask("db-0", "db-3", "db-1") == ["db-0", "db-1"]


def test_a_pod_that_cannot_be_asked_keeps_its_shard_across_a_restart():
    board = sharded()
    board.put("db-0", "B:unready")
    board.keys["db-0"] = UNREACHED
    assert [removal.pod.metadata.name for removal in board.restart().removals] == ["db-5", "db-4"]


@pytest.mark.parametrize("word", ["-", "B:unready", "B"])
def test_a_pod_that_never_had_a_shard_counts_against_every_one(word):
    board = Board(f"{word} A A A", keys="x y x y", maxUnavailable=9)
    board.keys["db-0"] = Result(False, "key is in error: it is empty")
    assert board.removes() == []
    assert board.standing == "Blocked/ShardUnknown" or word != "B"


def test_a_ready_pod_whose_key_errs_stays_and_the_other_shards_go_on():
    board = sharded()
    board.keys["db-5"] = FAIL
    assert (board.roll(), board.standing) == ("db-4 db-3, db-1 db-0", "Blocked/ShardUnknown")
    assert "Pod db-5 does not tell its shard: HTTP 500" in board.status.message


@pytest.mark.parametrize(("key", "reason"), [("new", "ShardChanged"), (FAIL, "ShardUnknown")])
def test_a_successor_holds_its_shard_until_it_reports_the_same_key(key, reason):
    board = sharded("A A", "x x")
    board.replace()
    board.keys["db-1"] = key
    assert (board.removes(), board.restart().removals, board.standing) == ([], [], f"Blocked/{reason}")
    board.keys["db-1"] = "x"
    assert board.removes() == ["db-0"]


def test_a_pod_that_someone_else_replaced_has_to_report_its_key_too():
    board = sharded("A A", "x x")
    board.release("A")
    for word in ("-", "A"):
        board.put("db-0", word)
        board.keys["db-0"] = "new"
        board.plan()
    board.release("B")
    assert (board.removes(), board.standing) == ([], "Blocked/ShardChanged")


def test_replacing_the_pod_by_hand_accepts_its_move():
    board = sharded("A A", "x x")
    board.replace()
    board.keys["db-1"] = "new"
    board.plan()
    assert "rollout replace db db-1" in board.status.message
    board.pods["db-1"]["annotations"] = {"statefulrollout.io/replace": board.pods["db-1"]["uid"]}
    assert board.replace()[0] == "db-1"
    board.roll()
    assert board.standing == "Complete/UpToDate"


def test_a_fix_replaces_a_successor_whose_key_the_release_has_broken():
    board = sharded("A A", "x x", progressDeadline="1m", onFailure="Rollback")
    board.replace()
    board.keys["db-1"] = FAIL
    board.plan()
    assert (board.wait(61).restores, board.standing) == ([], "Failed/ProgressDeadlineExceeded")
    board.release("C")
    assert board.removes() == ["db-1"]


def test_a_shard_that_gets_a_new_key_in_mid_release_loses_no_second_member():
    board = sharded("A A A", "x x x", shards=SHARDS | {"maxUnavailable": 2})
    board.put("db-2", "B:unready")
    board.keys = {"db-0": "new", "db-1": "new", "db-2": UNREACHED}
    assert (board.removes(), board.standing) == ([], "Blocked/ShardChanged")
    assert "ShardChanged" in board.notices
    assert [removal.pod.metadata.name for removal in board.wait(10).removals] == ["db-1"]


def test_a_pod_that_has_moved_counts_against_its_new_shard():
    board = sharded("A A A A", "x x y y")
    board.keys["db-1"] = "y"
    assert board.removes() == []
    assert sorted(removal.pod.metadata.name for removal in board.wait(10).removals) == ["db-0", "db-3"]


def test_a_shard_that_shows_no_leader_for_long_finds_one_that_has_moved_there():
    board = sharded("B B A A", "x x y y", order=BY_HTTP, leader="db-0 db-1")
    board.plan()
    board.keys["db-1"] = "y"
    assert (board.wait(3).removals, board.standing) == ([], "Blocked/LeaderUnknown")
    board.wait(30)
    board.wait(10)
    assert board.removes() == ["db-3"]


def test_status_names_the_way_out_of_a_move_also_past_the_deadline():
    board = sharded("A A", "x x")
    board.replace()
    board.keys["db-1"] = "z"
    board.plan()
    assert (board.wait(601).status.phase, "`rollout replace db db-1 -n shop`" in board.status.message) == (
        "Failed",
        True,
    )


def test_a_key_that_is_another_at_each_asking_lets_no_pod_go():
    class Fickle(dict):
        def __getitem__(self, name):
            self[name] = self.get(name) + "'"
            return self.get(name)

    board = Board(keys="x y z", maxUnavailable=3)
    board.keys = Fickle(board.keys)
    for _ in range(30):
        assert board.plan_once().removals == []
        board.answer()
        board.now += (board.last.wake_at or board.now) - board.now
    assert "ShardChanged" in board.notices


def test_another_way_to_find_the_keys_forgets_the_old_ones_and_an_invalid_spec_does_not():
    board = sharded("A A", "x x")
    known, board.keys = board.status.sharding, dict.fromkeys(board.keys)
    board.spec["maxUnavailable"] = 0
    assert board.plan().status.sharding == known
    board.spec |= {"maxUnavailable": 1, "shards": SHARDS | {"key": "json.id"}}
    assert board.plan().status.sharding.ordinals == {}


def test_an_idle_rollout_knows_who_leads_and_its_status_is_small_at_a_thousand_pods():
    keys = " ".join(f"{ordinal % 333:010}" for ordinal in range(999))
    board = Board("A " * 999, "A", keys=keys, order=BY_HTTP, leader=" ".join(f"db-{n}" for n in range(333)))
    for pod in board.pods.values():
        pod["uid"] = pod["uid"].rjust(36, "0")
    status = board.plan().status
    assert (status.phase, len(status.leadership.leaders)) == ("Complete", 333)
    assert len(msgspec.json.encode(status)) < 24 * 1024
    assert {check.interval for check in board.last.checks.values()} == {999}


def test_a_stop_forgets_no_shard():
    board = sharded()
    known = board.plan().status.sharding.ordinals
    board.scale(0)
    assert board.plan().status.sharding.ordinals == known


def test_a_fix_counts_against_the_shard_that_its_pod_has_moved_to_until_a_successor_tells_otherwise():
    board = sharded("A A A A", "x x y y")
    assert board.replace("unready") == ["db-3", "db-1"]
    board.plan()
    board.keys["db-3"] = "x"
    board.release("C")
    (first,) = board.replace("unready")
    board.keys[first] = UNREACHED
    assert (board.restart().removals, board.last.hold.rule) == ([], "per-shard")
    board.keys |= {"db-1": "x", "db-3": "y"}
    board.turn(first)
    board.roll()
    assert (board.standing, board.status.sharding.strays) == ("Complete/UpToDate", {})


def test_of_two_leaders_in_a_shard_both_are_asked_for_their_key():
    board = sharded("B A B B", "x x y y", order=BY_HTTP, leader="db-0 db-1 db-2")
    board.keys["db-0"] = "z"
    assert (board.removes(), board.standing) == ([], "Blocked/ShardChanged")


def test_a_leader_that_has_moved_is_found_whatever_status_tells_meanwhile():
    board = sharded("B B A A", "x x y y", order=BY_HTTP, leader="db-0 db-1", gates=[IN_SYNC[0] | {"pods": "Leader"}])
    board.put("db-3", "B")
    board.keys["db-1"] = "y"
    board.turn("db-3", "unready")
    board.plan()
    board.turn("db-3")
    assert board.wait(3).status.reason == "GateFailed"
    board.wait(30)
    assert [removal.pod.metadata.name for removal in board.wait(10).removals] == ["db-2"]


def test_a_leader_that_reports_another_shard_does_not_hand_over_in_the_one_that_it_had():
    board = sharded("A A A A A", "x x y y y", order=handing_over(), leader="db-0 db-2")
    assert board.replace("unready") == ["db-4", "db-1"]
    board.keys["db-4"] = "x"
    board.leaders.add("db-4")
    board.plan()
    board.turn("db-1")
    board.release("C")
    board.plan()
    assert board.status.sharding.strays and attempts(board) == []


def test_a_successor_that_stays_unready_frees_the_shard_that_it_has_named_by_mistake():
    board = sharded("A A A A", "x x y y")
    board.replace("unready")
    board.keys["db-3"] = "x"
    board.turn("db-3")
    board.plan()
    board.turn("db-3", "unready")
    board.turn("db-1")
    assert board.removes() == []
    board.keys["db-3"] = "y"
    assert board.removes() == ["db-0"]


def test_a_move_that_a_person_accepts_may_be_a_new_key_of_the_members_that_cannot_be_asked():
    board = sharded("A A", "x x")
    board.replace()
    board.turn("db-0", "unready")
    board.keys = {"db-0": UNREACHED, "db-1": "new"}
    board.plan()
    board.pods["db-1"]["annotations"] = {"statefulrollout.io/replace": board.pods["db-1"]["uid"]}
    assert board.replace("unready") == ["db-1"]
    assert (board.wait(31).removals, board.last.hold.rule) == ([], "per-shard")
    board.keys["db-0"] = "x"
    assert board.removes() == ["db-0"]


def test_a_pod_that_was_replaced_while_no_controller_ran_has_to_report_its_key():
    board = Board("A A", "A", keys="x x")
    board.plan()
    board.put("db-0", "A")
    board.keys["db-0"] = "empty"
    board.restart(after=60)
    board.release("B")
    assert (board.removes(), board.standing) == ([], "Blocked/ShardChanged")


def test_a_step_takes_no_more_pods_out_of_service_than_it_lets_go():
    board = sharded(steps=[{"pods": 1}], hooks=HOOKS)
    board.answers["drain"] = None
    board.plan()
    assert board.states == {"db-5": "Draining"}


def test_the_loss_of_a_pod_with_no_key_voids_what_the_gates_of_each_shard_said():
    board = Board("A A A A", keys="x x x x", shards=TWO_AT_ONCE, maxUnavailable=9, gates=IN_SYNC, budgets=[0])
    board.keys["db-0"] = UNREACHED
    board.plan()
    board.put("db-0", "-")
    board.budgets = []
    assert (board.plan_once().removals, board.removes()) == ([], ["db-3"])


def test_a_gate_on_the_leaders_of_all_shards_is_closed_while_one_has_none():
    board = sharded("A A A A", "x x y y", order=BY_HTTP, leader="db-0", gates=[GATES[0] | {"pods": "Leader"}])
    assert board.removes() == []
    assert "db-2, db-3" in board.wait(3).status.message
    board.leaders.add("db-2")
    assert board.removes() == ["db-3", "db-1"]


def test_a_leader_that_a_person_replaces_hands_over_only_to_a_pod_that_has_just_told_its_key():
    board = Board("A A A", "A", keys="x x x", order=handing_over(BY_LABEL), leader="db-0")
    board.plan()
    board.keys["db-1"] = "y"
    override(board, "db-0")
    board.plan()
    assert "handover db-0 db-1" not in attempts(board)


def test_the_pods_of_a_shard_that_has_changed_are_asked_for_their_keys_once_it_has_settled():
    board = sharded("A A A", "x x x")
    board.keys |= {"db-2": "y", "db-0": "false at first"}
    assert board.plan().status.sharding.ordinals == {}
    board.keys["db-0"] = "x"
    board.wait(10)
    assert board.status.sharding.ordinals == {"db": {"x": "0-1", "y": "2"}}


def test_a_canary_that_is_the_only_pod_that_its_shards_gate_asks_does_not_relapse_unnoticed():
    gates, steps = [IN_SYNC[0] | {"pods": "Followers"}], [{"pods": 1, "pause": "30m"}]
    board = sharded(order=BY_HTTP, leader="db-0 db-1 db-2", gates=gates, steps=steps, onFailure="Rollback")
    board.answers["in-sync"] = fails_on(canary := board.roll())
    plans = [board.wait(60) for _ in range(40)]
    assert not any(plan.removals or plan.restores for plan in plans)
    assert board.status.release.failed_pods == (canary,)


def test_a_pod_that_came_to_lead_during_its_hook_holds_the_other_leaders_once_it_is_gone():
    board = sharded(keys="x y x y x y", board=Drained, order=BY_HTTP, leader="db-0 db-1", hooks=HOOKS)
    board.answers["drain"] = None
    board.ask("db-3")
    board.leaders = {"db-0", "db-3"}
    board.plan()
    board.put("db-3", "-")
    board.leaders, board.answers = {"db-0"}, {}
    board.ask("db-0")
    board.wait(1)
    assert board.granted == []


def test_a_gate_on_all_leaders_names_the_shard_that_has_none_and_has_its_keys_asked_anew():
    gates = [GATES[0] | {"pods": "Leader"}]
    board = sharded("A A A A", "x x y y", board=Drained, order=BY_HTTP, leader="db-0", gates=gates)
    board.ask("db-1")
    assert "the leader is unknown among db-2, db-3" in board.status.evictions[0].message
    board.wait(31)
    assert {"db-2", "db-3"} <= {*asked(board, ShardCheck)}


def test_a_shards_gate_holds_an_unready_pod_while_no_pod_tells_its_key():
    board = Board("A A:unready", keys="x x", gates=IN_SYNC)
    board.keys, board.answers["in-sync"] = dict.fromkeys(board.keys, UNREACHED), FAIL
    assert (board.removes(), board.status.reason) == ([], "GateFailed")
    del board.answers["in-sync"]
    assert board.removes() == ["db-1"]


def test_the_leader_of_every_shard_is_seen_when_a_rollout_is_made_at_a_step():
    board = Board("A A A B", keys="x x y y", order=handing_over(), leader="db-0 db-3", steps=[{"pods": 1}])
    board.plan()
    assert set(board.status.leadership.leaders) == {board.pods[name]["uid"] for name in board.leaders}


def test_a_pod_that_moves_to_a_shard_with_a_new_key_is_not_taken_for_a_shard_of_its_own():
    board = sharded("A A A A", "x y x y", Drained, gates=IN_SYNC)
    board.keys |= dict.fromkeys(["db-1", "db-2", "db-3"], "new")
    board.answers["in-sync"] = fails_on("db-1")
    board.ask("db-2")
    for _ in range(3):
        board.wait(9)
    assert (board.granted, board.status.reason) == ([], "GateFailed")


def test_a_leader_that_came_back_in_another_shard_is_held_for_that_reason():
    board = sharded("A A", "x x", order=handing_over(), leader="db-0")
    assert board.replace() == ["db-1"]
    board.keys["db-1"], board.leaders = "y", {"db-0", "db-1"}
    board.plan()
    board.release("C")
    assert (board.removes(), board.standing) == ([], "Blocked/ShardChanged")
    assert "rollout replace db db-1" in board.status.message


def test_a_key_that_was_told_while_keys_settled_lets_no_pod_go():
    board = sharded("A A A A A", "x z x z y")
    board.keys["db-4"] = "new"
    assert (board.removes(), board.status.reason) == ([], "ShardChanged")
    board.keys["db-3"] = "x"  # It joins db-2 meanwhile. At the idle pace, it is not asked again within the 10 s.
    assert not {"db-2", "db-3"} <= {removal.pod.metadata.name for removal in board.wait(10).removals}


def test_a_key_that_differs_at_each_asking_is_asked_at_leisure():
    board, checks = sharded("A A A A", "x x y y"), []
    for answer in range(6):
        board.keys["db-3"] = f"at {answer} o'clock"
        checks.append(board.plan_once().checks.keys())
        board.answer()
    assert board.status.reason == "ShardChanged" and checks[-1] and checks[-1] == checks[-2] == checks[-3]


def test_a_shard_that_gets_two_new_keys_in_a_row_is_not_taken_for_two():
    board = sharded("A A A A", "x x y y")
    board.keys |= {"db-2": "second", "db-3": "second"}
    assert (board.removes(), board.status.reason) == ([], "ShardChanged")
    board.keys |= {"db-2": "third", "db-3": "third"}
    board.now += timedelta(seconds=10)
    board.plan_once()
    board.answer()
    assert board.plan_once().status.sharding.ordinals == {"db": {"x": "0-1", "third": "2-3"}}


def test_rejected_pods_that_only_tell_no_key_do_not_pass_a_step():
    board = sharded("A A A A", "x y x y")
    replaced = board.replace()
    board.keys |= dict.fromkeys(replaced, Result(False, "no answer", inconclusive=True))
    board.plan()
    board.spec["steps"] = [{"pods": 1, "pause": "Manual"}]
    board.release("C")
    assert (len(replaced), len(board.removes())) == (2, 1)


def test_a_fix_passes_a_step_for_pods_that_tell_no_key_and_have_closed_a_gate():
    board = sharded("A A A A", "x y x y", gates=GATES)
    board.keys |= dict.fromkeys(board.replace(), FAIL)
    board.answers["green"] = FAIL
    board.plan()
    board.spec["steps"] = [{"pods": 1, "pause": "Manual"}]
    board.release("C")
    assert sorted(board.removes()) == ["db-2", "db-3"]


def test_a_pod_that_came_back_with_another_key_is_asked_each_second_also_outside_a_release():
    board = Board("A A", "A", keys="x x")
    board.plan()
    board.put("db-1", "-")
    board.plan()
    board.put("db-1", "A")
    board.keys["db-1"] = "its own"
    intervals = {check.pod.metadata.name: check.interval for check in board.plan().checks.values()}
    assert intervals == {"db-0": 30, "db-1": 1}
