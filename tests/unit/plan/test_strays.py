"""A successor that reports another key than its predecessor may be in either shard."""

from tests.unit.plan.board import Board, fails_on
from tests.unit.plan.test_handover import attempts, handing_over
from tests.unit.plan.test_scaling import SCALING
from tests.unit.plan.test_shards import IN_SYNC, sharded


def strayed(**spec):
    """db-3 was in y, and has come back on B with the key x."""
    board = sharded("A A A A", "x x y y", maxUnavailable=1, **spec)
    assert board.replace() == ["db-3"]
    board.keys["db-3"] = "x"
    assert board.plan().status.sharding.strays == {"db-3": "x"}
    return board


def test_it_goes_only_on_the_gates_of_both_shards():
    board = strayed(gates=IN_SYNC)
    board.answers["in-sync"] = fails_on("db-0")
    board.release("C")
    assert board.removes() == []
    del board.answers["in-sync"]
    assert board.removes() == ["db-3"]


def test_it_goes_only_while_both_shards_have_a_leader():
    board = strayed(order=handing_over(), leader="db-0 db-2")
    board.leaders.remove("db-0")
    board.release("C")
    assert board.removes() == []
    board.leaders.add("db-0")
    assert board.removes() == ["db-3"]


def test_an_outage_of_one_shard_does_not_take_it_past_the_gate_of_the_other():
    board = strayed(gates=IN_SYNC)
    board.answers["in-sync"] = fails_on("db-0")
    board.turn("db-2", "unready")
    board.release("C")
    board.plan()
    board.turn("db-3", "unready")
    board.plan()
    assert "db-3" not in [removal.pod.metadata.name for removal in board.wait(31).removals]


def test_it_still_counts_against_a_shard_that_gets_a_new_key():
    board = strayed()
    board.spec["maxUnavailable"] = 9
    board.put("db-3", "-")
    board.plan()
    board.keys |= {"db-0": "z", "db-1": "z"}
    board.put("db-0", "A")
    board.plan()
    assert board.wait(11).removals == []


def test_it_does_not_take_over_its_old_shard_by_calling_itself_a_leader():
    board = Board("A A A", "A", keys="x x x", maxUnavailable=9, order=handing_over(), leader="db-1")
    board.plan()
    board.put("db-2", "-")
    board.plan()
    board.put("db-2", "A")
    board.keys["db-2"] = "empty"
    board.leaders.add("db-2")
    board.plan()
    board.turn("db-1", "unready")
    board.leaders.remove("db-1")
    board.release("B")
    assert (board.removes(), attempts(board)) == ([], [])


def test_a_scale_down_that_waits_for_it_says_why():
    board = Board({"a": "A A", "b": "A A"}, "A", keys="x x y y", hooks=SCALING, protect={"scaleDown": True})
    board.plan()
    board.release("B", "a")
    assert board.replace() == ["a-1"]
    board.keys["a-1"] = "y"
    board.scale(1, "b")
    board.plan()
    board.release("A", "a")
    board.put("a-1", "A")
    board.plan()
    board.release("C", "a")
    assert "rollout replace db a-1" in board.wait(3).status.message
    assert board.standing == "Blocked/ShardChanged"


def test_before_it_goes_with_a_key_that_no_shard_has_every_shard_is_asked_for_its_own():
    board = strayed(gates=IN_SYNC)
    board.keys |= dict.fromkeys(("db-0", "db-1", "db-3"), "z")
    board.answers["in-sync"] = fails_on("db-0")
    board.plan()
    board.release("C")
    assert board.removes() == []
    assert board.standing == "Blocked/ShardChanged"
