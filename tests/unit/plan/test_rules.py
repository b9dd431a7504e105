"""One table for each rule: who goes now, and what holds the next pod."""

from datetime import timedelta

import pytest

from rollout.plan.choose.rules import RULES
from tests.unit.plan.board import BY_HTTP, BY_LABEL, BY_ZONE, FAIL, GATES, HOOKS, HTTP, NOON, SHARDS, STANDBY, Board
from tests.unit.plan.test_evictions import Drained
from tests.unit.plan.test_scaling import scaled

NIGHTLY = {"schedule": "0 22 * * *", "duration": "4h"}
LUNCH = {"schedule": "0 12 * * 1-5", "duration": "1h"}
ZONES = "x y x y"

# pods, settings, who goes, whether the rule holds the next one
CASES = {
    "paused": [("A A A:crash", {"paused": True}, "", True), ("A A A", {"paused": False}, "db-2", False)],
    "max-unavailable": [
        ("A A A", {}, "db-2", True),
        ("A A A", {"maxUnavailable": 2}, "db-2 db-1", True),
        ("A A A", {"maxUnavailable": 9}, "db-2 db-1 db-0", False),
        ("A A A A A", {"maxUnavailable": "50%"}, "db-4 db-3", True),
        ("A A A", {"maxUnavailable": "1%"}, "db-2", True),
        ("A A -", {}, "", True),
        ("A A A:terminating", {}, "", True),
        ("A A A:foreign", {}, "", True),
        ("A A B:unready", {}, "", True),
        ("A A B:unready", {"maxUnavailable": 2}, "db-1", True),
        ("A A B:soaking", {"soak": "1m"}, "", True),
        ("A:soaking A:soaking A", {"soak": "1m"}, "", True),
        ("A:unready A A", {}, "db-0", True),
        ("A:unready A:unready A", {}, "db-1", True),
        ("A:unready A:unready A", {"maxUnavailable": 2}, "db-1 db-0", True),
        ("A:unready A B:unready", {}, "", True),
    ],
    "ordered-ready": [
        ("A A A", {"ordered": True, "maxUnavailable": 3}, "db-2 db-1 db-0", False),
        ("B:unready A A", {"ordered": True, "maxUnavailable": 3}, "", True),
        ("A:unready A A", {"ordered": True, "maxUnavailable": 3}, "db-0", True),
        ("B:unready A:unready A", {"ordered": True, "maxUnavailable": 3}, "", True),
        ("- A A", {"ordered": True, "maxUnavailable": 3}, "", True),
        ("B:unready A A", {"maxUnavailable": 3}, "db-2 db-1", False),
    ],
    "scale-down": [
        ("A A A A:terminating", {"replicas": 3}, "", True),
        ("A A A A", {"replicas": 3}, "", True),
        ("A A A A:foreign", {"replicas": 3}, "db-2", False),
        ("A:unready A A A", {"replicas": 3, "maxUnavailable": 2}, "db-0", True),
    ],
    "one-set-at-a-time": [
        ({"a": "A A", "b": "A A"}, {"maxUnavailable": 2}, "a-1 a-0", True),
        ({"a": "A A", "b": "A B"}, {"maxUnavailable": 2}, "b-0", True),
        ({"a": "A A", "b": "B B:unready"}, {"maxUnavailable": 2}, "", True),
        ({"a": "A A", "b": "B -"}, {}, "", True),
        ({"a": "A A", "b": "A:unready A"}, {}, "b-0", True),
        ({"a": "A:sidecar", "b": "A:sidecar"}, {}, "a-0", True),
    ],
    "per-shard": [
        ("A A A A", {"keys": "x y x y", "maxUnavailable": 4}, "db-3 db-2", True),
        ("A A A A", {"keys": "x x y y", "maxUnavailable": 4}, "db-3 db-1", True),
        ("A A A B:unready", {"keys": "x x y y", "maxUnavailable": 4}, "db-1", True),
        ("A A A", {"keys": "x x x", "maxUnavailable": 4, "shards": SHARDS | {"maxUnavailable": 2}}, "db-2 db-1", True),
        ("A A A", {"keys": "x y z", "maxUnavailable": 4}, "db-2 db-1 db-0", False),
    ],
    "sets-first": [
        ({"a": "A", "b": "A"}, {"keys": "x y", "order": {"sets": ["b"]}}, "b-0", True),
        ({"a": "A", "b": "A"}, {"keys": "x y"}, "a-0 b-0", False),
    ],
    "standbys-below": [
        ("B B:standby A:standby", {"ordered": True, "standby": STANDBY}, "", True),
        ("B B:standby A:standby", {"standby": STANDBY}, "db-2", False),
        ("B:standby A", {"ordered": True, "standby": STANDBY}, "db-1", False),
    ],
    "one-zone-at-a-time": [
        ("A A A A", {"order": BY_ZONE, "zones": ZONES, "maxUnavailable": 4}, "db-2 db-0", True),
        ("A A A B:unready", {"order": BY_ZONE, "zones": ZONES, "maxUnavailable": 4}, "db-1", True),
        ("A A B:unready A", {"order": BY_ZONE, "zones": ZONES, "maxUnavailable": 4}, "db-0", True),
        ("A A - A", {"order": BY_ZONE, "zones": ZONES, "maxUnavailable": 4}, "", True),
        ("A A", {"order": BY_ZONE, "zones": "- -", "maxUnavailable": 2}, "db-1", True),
        ("A A", {"order": BY_ZONE, "zones": "x x", "maxUnavailable": 2}, "db-1 db-0", False),
    ],
    "leader-last": [
        ("A A A", {"order": BY_LABEL, "leader": "db-2", "maxUnavailable": 3}, "db-1 db-0", True),
        ("A A A", {"order": BY_HTTP, "leader": "db-1", "maxUnavailable": 3}, "db-2 db-0", True),
        ("B B A", {"order": BY_LABEL, "leader": "db-2"}, "db-2", False),
        ("B:unready B A", {"order": BY_LABEL, "leader": "db-2", "maxUnavailable": 3}, "", True),
        ("B A A", {"order": BY_LABEL, "leader": "db-1 db-2", "maxUnavailable": 3}, "db-2", True),
        ("A A A", {"order": BY_LABEL}, "", True),
        ("A A A", {"order": BY_HTTP}, "", True),
        ("B B A", {"order": BY_LABEL}, "", True),
        ("A", {"order": BY_LABEL}, "db-0", False),
        ("A:unready A A", {"order": BY_LABEL, "maxUnavailable": 3}, "db-0", True),
    ],
    "disruption-budget": [
        ("A A A", {"budgets": [0]}, "", True),
        ("A A A", {"budgets": [None]}, "", True),
        ("A A A", {"budgets": [2], "maxUnavailable": 3}, "db-2 db-1", True),
        ("A A A", {"budgets": [3, 3]}, "", True),
        ("A A A", {"budgets": [0, 0], "respectDisruptionBudgets": False}, "db-2", False),
        ("B B A:unready", {"budgets": [0]}, "db-2", False),
    ],
    "steps": [
        ("A A A", {"steps": [{"pods": 2}], "maxUnavailable": 3}, "db-2 db-1", True),
        ("A A A A", {"steps": [{"pods": "60%"}], "maxUnavailable": 4}, "db-3 db-2", True),
        ("A A -", {"steps": [{"pods": 1}], "maxUnavailable": 3}, "", True),
        ("A:unready A B", {"steps": [{"pods": 1}]}, "", True),
        ("A A A", {"steps": [{"pods": 7}], "maxUnavailable": 3}, "db-2 db-1 db-0", False),
        ("A B B", {"steps": [{"pods": 1}], "maxUnavailable": 3, "template": "A"}, "db-2 db-1", False),
    ],
    "windows": [
        ("A A A", {"windows": [NIGHTLY]}, "", True),
        ("A:unready A A", {"windows": [NIGHTLY]}, "", True),
        ("A A A", {"windows": [NIGHTLY, LUNCH]}, "db-2", False),
        ("A A A", {"windows": [{**LUNCH, "timeZone": "Europe/Berlin"}]}, "", True),
    ],
}


@pytest.mark.parametrize(
    ("rule", "pods", "settings", "goes", "holds"), [(rule, *case) for rule, cases in CASES.items() for case in cases]
)
def test_a_rule_lets_these_pods_go(rule, pods, settings, goes, holds):
    board = Board(pods, **settings)
    assert " ".join(board.removes()) == goes
    assert (board.last.hold is not None and board.last.hold.rule == rule) == holds


def _key_changes(board, key="y"):
    board.release("A")
    board.plan()
    board.keys["db-2"] = key
    board.release("B")


def _failed(board):
    board.replace("crash")
    board.wait(600)


def _measured(board):
    board.answers["errors"] = None
    board.replace()


_HANDOVER = {"last": {"http": HTTP, "handover": {"http": HTTP}}}
# The rules that need a past, or an answer from the application: settings, and what happens first
STORIES = {
    "failed": ({"maxUnavailable": 1}, _failed),
    "analysis": ({"analysis": [{"name": "errors", "http": HTTP}]}, _measured),
    "zones": ({"order": BY_ZONE, "zones": "x x x"}, lambda board: board.answers.update(zone=FAIL)),
    "shard-changed": ({"keys": "x x x"}, _key_changes),
    "shards": ({"keys": "x x x"}, lambda board: _key_changes(board, FAIL)),
    "standby": ({"pods": "A A:standby", "standby": STANDBY}, lambda board: board.answers.update(standby=None)),
    "hooks": ({"hooks": HOOKS}, lambda board: board.answers.update(drain=FAIL)),
    "gates": ({"gates": GATES}, lambda board: board.answers.update(green=FAIL)),
    "before-release": ({"hooks": {"beforeRelease": HOOKS["beforePod"]}}, lambda b: b.answers.update(drain=None)),
    "handover": ({"pods": "A B B", "leader": "db-0", "order": _HANDOVER}, lambda b: b.answers.update(handover=FAIL)),
}


def _held_by(rule):
    if rule == "settling":
        board = Board({"a": "A", "b": "A"}, "A")
        board.plan()
        board.release("B")
        return board.plan_once()
    if rule == "slow-drainer":
        board = Drained()
        board.ask("db-0", pauseSeconds=60)
        board.ask("db-1", pauseSeconds=5)
        return board.last
    if rule == "keeps-its-data":
        return scaled(1, "A A", keys="x y", hooks={}).plan()
    if rule == "drains-first":
        board = Drained("A A B", "B", order=BY_LABEL, leader="db-0", maxUnavailable=2)
        board.ask("db-1")
        return board.last
    if rule in CASES:
        pods, settings, *_ = next(case for case in CASES[rule] if case[-1])
        return Board(pods, **settings).plan()
    settings, happening = STORIES[rule]
    happening(board := Board(**settings))
    return board.plan()


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_holds_a_pod_under_its_own_name(rule):
    assert _held_by(rule).hold.rule == rule


@pytest.mark.parametrize(
    ("pods", "settings", "standing", "words"),
    [
        ("A A A", {"budgets": [0]}, "Blocked/DisruptionBudget", ["pdb0", "db-2", "(rule: disruption-budget)"]),
        ("A A A", {"budgets": [1, 1]}, "Blocked/MultipleDisruptionBudgets", ["pdb0, pdb1"]),
        ("A A A", {"order": BY_LABEL}, "Blocked/LeaderUnknown", ["role=primary", "(rule: leader-last)"]),
        ("A A B", {"steps": [{"pods": 1}]}, "Paused/AwaitingPromotion", ["rollout promote db", "(rule: steps)"]),
        ("A A A", {"paused": True}, "Paused/Paused", ["rollout resume", "(rule: paused)"]),
        (
            {"a": "A", "b": "B B:unready"},
            {},
            "Blocked/PodUnavailable",
            ["Pod b-1 is running but not ready"],
        ),
        (
            "A A A",
            {"windows": [NIGHTLY, {**NIGHTLY, "timeZone": "Asia/Tokyo"}]},
            "Blocked/OutsideWindow",
            ["opens at 2030-01-07 22:00 Asia/Tokyo", "(rule: windows)"],
        ),
    ],
)
def test_status_names_the_rule_and_what_is_in_the_way(pods, settings, standing, words):
    board = Board(pods, **settings)
    board.plan()
    board.wait(3)
    assert board.standing == standing
    assert [word for word in words if word not in board.status.message] == []


def test_the_next_plan_is_due_when_a_window_opens_or_closes():
    assert Board(windows=[NIGHTLY]).plan().wake_at == NOON + timedelta(hours=10)
    assert Board(windows=[LUNCH]).plan().wake_at == NOON + timedelta(hours=1)


def test_under_ordered_ready_a_batch_ends_before_the_next_begins():
    board = Board("A A A A", ordered=True, maxUnavailable=2)
    assert board.replace("unready") == ["db-3", "db-2"]
    board.turn("db-2")
    assert board.removes() == []
    assert board.last.hold.rule == "ordered-ready"
    board.turn("db-3")
    assert board.removes() == ["db-1", "db-0"]


@pytest.mark.parametrize(("respect", "evict"), [(True, True), (False, False)])
def test_a_pod_under_a_budget_is_evicted(respect, evict):
    (removal,) = Board(budgets=[1], respectDisruptionBudgets=respect).plan().removals
    assert removal.evict == evict
