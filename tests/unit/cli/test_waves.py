"""`plan` on shards and standbys: the planner, run forward from what the pods answer."""

import asyncio

import msgspec
import pytest

from rollout.checks.answers import Answer, Fault
from rollout.model.resource import Rollout
from rollout.model.validation import parse_spec
from rollout.operate.plan import groundwork, simulation
from rollout.operate.survey import Survey
from rollout.plan.observe.observation import observe
from rollout.plan.snapshot import Snapshot
from tests.unit.cli.test_simulation import CRASH, DOWN, NOW, budget, pod, statefulset

KEY, ROLE, STANDBY = ({"http": {"port": 80, "path": path}} for path in ("/key", "/role", "/standby"))
LAST, HANDING_OVER = {"last": ROLE}, {"last": {**ROLE, "handover": ROLE}}
BY_LABEL = {"last": {"selector": {"matchLabels": {"role": "primary"}}}}
UNREADY = {"phase": "Running", "conditions": DOWN}


class Pods:
    """Shards of three in a row. `faults` are by path and ordinal, or by path alone."""

    def __init__(self, leaders, faults):
        self.leaders, self.faults = leaders, faults

    async def ask(self, probe, subject):
        number = int(subject.pod.metadata.name.rpartition("-")[2])
        if fault := self.faults.get((probe.path, number)) or self.faults.get(probe.path):
            return Answer(fault, "it cannot")
        follows = probe.path == "/role" and number not in self.leaders
        return Answer(Fault.WRONG if follows else None, key=str(number // 3))


def forecast(replicas=9, leaders=(0, 4, 8), faults=None, states=None, budgets=(), policy="Parallel", **spec):
    pods = {f"db-{n}": pod(f"db-{n}", status=(states or {}).get(n)) for n in range(replicas)}
    for each in (pods[f"db-{n}"] for n in leaders):
        each.metadata.labels = {**each.metadata.labels, "role": "primary"}
    spec = {"target": {"name": "db"}, "maxUnavailable": 10, "shards": KEY, **spec}
    rollout = msgspec.convert({"metadata": {"name": "db", "generation": 1}, "spec": spec}, Rollout)
    snapshot = Snapshot(rollout, [statefulset("db", replicas, "new", policy, "OnDelete")], {"db": pods}, budgets)
    survey = Survey(Pods(leaders, faults or {}), observe(snapshot, NOW, parse_spec(spec)))
    work = asyncio.run(groundwork.lay(survey, reported=False))
    run = simulation.Simulation(survey.obs.snapshot, NOW, {}, {}, work.key_failures, work.followers)
    run.run()
    return run, {each.kind: each.result for each in work.findings}


def waves(run):
    """By ordinal. A leader has a *, or the pod to which it hands over."""

    def word(each, name):
        role = f">{each.heirs[name][3:]}" if name in each.heirs else "*" * (name in each.leaders)
        return name[3:] + role

    rounds = (sorted(word(each, r.pod.metadata.name) for r in each.removals) for each in run.rounds)
    return " | ".join(" ".join(each) for each in rounds if each)


CASES = [
    ({}, "2 5 8 | 1 4 7 | 0 3 6"),
    ({"maxUnavailable": 2}, "5 8 | 4 7 | 3 6 | 2 | 1 | 0"),
    ({"budgets": [budget(healthy=9, desired=7)]}, "5 8 | 4 7 | 3 6 | 2 | 1 | 0"),
    ({"order": LAST}, "2 5 7 | 1 3 6 | 8* | 4* | 0*"),
    ({"order": BY_LABEL}, "2 5 7 | 1 3 6 | 8* | 4* | 0*"),
    ({"order": HANDING_OVER}, "2 5 7 | 1 3 6 | 0>1 4>3 8>6"),
    ({"order": {"last": {**BY_LABEL["last"], "handover": ROLE}}}, "2 5 7 | 1 3 6 | 0>1 4>3 8>6"),
    ({"states": {4: CRASH}, "faults": {("/key", 4): Fault.UNREACHED}}, "4 | 2 5 8 | 1 3 7 | 0 6"),
]


@pytest.mark.parametrize(("situation", "expected"), CASES, ids=lambda value: value if isinstance(value, str) else "")
def test_shards_go_side_by_side(situation, expected):
    run, _ = forecast(**situation)
    assert (waves(run), run.dead_end, run.assumed_leaders) == (expected, None, [])


@pytest.mark.parametrize("soak", ["0s", "1m"])
@pytest.mark.parametrize("budgets", [[], [budget(healthy=1, desired=1)]], ids=["", "budget"])
def test_the_standby_goes_first_and_then_takes_over(soak, budgets):
    pair = {"replicas": 2, "leaders": [1], "states": {0: UNREADY}, "shards": None, "maxUnavailable": 1}
    run, found = forecast(**pair, standby=STANDBY, order=HANDING_OVER, soak=soak, budgets=budgets)
    assert (waves(run), run.dead_end, found) == ("0 | 1>0", None, {"standby": "Passed", "leader": "Passed"})
    assert [hold.rule for each in run.rounds for hold in each.holds] == ["max-unavailable", "handover"]


@pytest.mark.parametrize("order", [LAST, BY_LABEL], ids=["lookup", "labels"])
def test_a_shard_with_no_leader_waits_for_one_and_the_other_leaders_still_go_alone(order):
    run, found = forecast(leaders=(0, 8), order=order)
    assert (waves(run), found["leader"]) == ("2 7 | 1 6 | 8* | 0* | 5 | 4 | 3*", "Failed")
    assert "LeaderUnknown" in [hold.reason for each in run.rounds for hold in each.holds]


def test_a_key_that_errs_ends_the_plan_as_it_would_the_release():
    run, found = forecast(faults={("/key", 4): Fault.EXPECT})
    assert (waves(run), run.dead_end.reason, found) == ("", "ShardUnknown", {"shards": "Failed"})


def test_without_the_right_to_ask_no_two_pods_are_taken_to_be_of_different_shards():
    run, found = forecast(faults={"/key": Fault.OURS, "/role": Fault.OURS}, order=LAST)
    assert (waves(run), set(found.values())) == ("8 | 7 | 6 | 5 | 4 | 3 | 2 | 1 | 0*", {"Unchecked"})


def test_leaders_that_cannot_be_asked_are_assumed_one_for_each_shard():
    run, found = forecast(faults={"/role": Fault.OURS}, order=LAST)
    assert (sorted(run.assumed_leaders), found["leader"]) == (["db-0", "db-3", "db-6"], "Unchecked")
    assert waves(run) == "2 5 8 | 1 4 7 | 6* | 3* | 0*"


def test_300_pods_in_100_shards_take_a_plan_for_each_batch_and_each_hand_over(mocker):
    planner = mocker.spy(simulation, "plan")
    run, _ = forecast(300, range(0, 300, 3), order=HANDING_OVER, gates=[{"name": "g", "scope": "Shard", **KEY}])
    batches = [[int(r.pod.metadata.name[3:]) // 3 for r in each.removals] for each in run.rounds[:-1]]
    assert [len(set(shards)) for shards in batches] == [10] * 30 and sum(map(len, batches)) == 300
    assert planner.call_count <= 30 + 100 + 5
