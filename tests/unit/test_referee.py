"""For each invariant, steps that break it, and one that is allowed for each exception."""

from math import inf

import pytest

from tests.referee import judge, judge_rollback
from tests.referee.facts import Act, Budget, Evidence, Gate, Moment, Pod, Release, Spec, Step

UNREADY = {"ready": False, "available": False}
CRASHED = UNREADY | {"running": False, "broken": True}
DOWN = CRASHED | {"unready_for": 30}
MISSING = UNREADY | {"state": "missing", "running": False, "role": "silent"}
FRESH = UNREADY | {"successor": True, "never_ready": True, "revision": "rejected"}
REJECTED = {"revision": "rejected"}
DRAINED = {"drained": True, "before_pod": "done"}
LEADS = {"leads": True, "role": "leads", "seen_leading": True}
UPDATED = {"revision": "newest"}
ELSEWHERE = {"shard": "other"}
STANDBY = {"standby": True}
LEADER_GONE = MISSING | ELSEWHERE | {"successor": True, "replaces_leader": True}

ORDERED, HOOKED, NAMED = Spec(ordered=True), Spec(before_pod=True), Spec(names_containers=True, before_pod=True)
ELECTS, HANDS_OVER = Spec(3, has_leader=True), Spec(3, has_leader=True, hands_over=True)
SHARDED = Spec(3, shard_max_unavailable=1)
SHARDS_ELECT = SHARDED._replace(has_leader=True)
SHARDS_HAND_OVER = SHARDS_ELECT._replace(hands_over=True)
HAND_OVER = {"act": Act.HAND_OVER, "step": {"candidate": Pod("a-0")}}
RED = Gate("red", passed_ago=inf, fails=True, fails_on=frozenset({"a-1"}))
ALARM = RED._replace(whole=True)
FULL = Budget(healthy=2, desired=2)
FAILED, AT_STEP = Release(failed=True), Release(step_is_full=True)
DRAIN = {"act": Act.GRANT, "cause": "drain"}
LEAVING = {"wanted": False, "leaving": True}
EMPTIED = LEAVING | {"emptied": "done"}
LEFT = MISSING | {"wanted": False}
SCALE_DOWN = {"cause": "scale-down"}
EMPTY = SCALE_DOWN | {"act": Act.EMPTY}
EMPTIES = Spec(before_scale_down=True)
SICKLY = UNREADY | {"broken": True, "unready_for": 30}


def case(pod=None, a0=None, a2=None, *, b0=None, act=Act.REMOVE, cause="release", step=None, **moment):
    """A step on a-1, beside a-0 and a-2."""
    others = (Pod("a-0", **a0 or {}), Pod("a-2", **a2 or {}), Pod("b-0", **b0 or {"wanted": False}))
    return Step(act, Pod("a-1", **pod or {}), cause, **step or {}), Moment(others, **moment)


BREAK = {
    "floor": {
        "an available pod beside an unavailable one": case(a0=UNREADY),
        "an unready pod beside one that is down": case(UNREADY, DOWN),
        "beside a repaired pod's successor": case(UNREADY, UNREADY | {"successor": True}),
        "a hook beside a drained pod": case(a0=DRAINED, act=Act.BEFORE_POD),
        "a drained pod that is available beside an unavailable one": case(DRAINED, UNREADY),
        "an emptied pod that runs": case(EMPTIED, DOWN, **SCALE_DOWN),
        "another set": case(b0=UNREADY, spec=Spec(2)),
        "another zone": case(a0=UNREADY | {"zone": "west"}, spec=Spec(2)),
        "a withheld pod, but no outage": case(UNREADY, a2=MISSING, spec=ORDERED),
        "a withheld pod that we removed": case(
            UNREADY, a2=MISSING | {"successor": True}, spec=ORDERED, unserved_for=30
        ),
        "a missing pod that is not withheld": case(UNREADY, MISSING, spec=ORDERED, unserved_for=30),
        "crashed, but not for 30 s": case(CRASHED | {"unready_for": 29}, DOWN),
        "broken, but some of it runs": case(SICKLY, DOWN),
        "too many that were never Ready": case(FRESH, FRESH | UPDATED | {"hurried": True}),
        "a surplus pod beside an unavailable one": case(LEAVING, UNREADY, **EMPTY),
        "a surplus pod beside an unavailable surplus one": case(LEAVING, LEAVING | UNREADY, **SCALE_DOWN),
        "two of one shard": case(a0=UNREADY, spec=SHARDED),
        "two of one shard, in two sets": case(b0=UNREADY, spec=SHARDED),
        "two shards, but no room in the set": case(a0=UNREADY | ELSEWHERE, spec=SHARDED._replace(max_unavailable=1)),
        "two shards in two zones": case(a0=UNREADY | ELSEWHERE | {"zone": "west"}, spec=SHARDED),
        "beside a set that order.sets names": case(
            b0=UNREADY | ELSEWHERE | UPDATED, spec=SHARDED._replace(set_order=("b",))
        ),
        "a set that order.sets names": case(b0=UNREADY | ELSEWHERE, spec=SHARDED._replace(set_order=("a",))),
        "too many of a shard that were never Ready": case(FRESH, FRESH | UPDATED | {"hurried": True}, spec=SHARDED),
    },
    "leader": {
        "it leads": case(LEADS, UPDATED, UPDATED, spec=HANDS_OVER),
        "it follows, and nobody has taken over": case({"seen_leading": True}, spec=HANDS_OVER),
        "another leads, and it is silent": case({"seen_leading": True, "role": "silent"}, LEADS, spec=HANDS_OVER),
        "no leader is shown": case(spec=ELECTS),
        "an unready last leader": case(UNREADY | {"seen_leading": True}, spec=ELECTS),
        "another is being replaced": case(LEADS, UNREADY, MISSING | {"successor": True}, spec=HANDS_OVER, **DRAIN),
        "unready, and not seen to follow": case(UNREADY | {"role": "silent"}, spec=ELECTS),
        "silent, but not rejected": case({"role": "silent", "silent_for": 30}, spec=ELECTS),
        "rejected, but not silent for long": case(REJECTED | {"role": "silent", "silent_for": 29}, spec=ELECTS),
        "never Ready, but seen to lead": case(FRESH | LEADS, spec=HANDS_OVER),
        "only another shard has a leader": case(a0=LEADS | ELSEWHERE, spec=SHARDS_ELECT),
        "only another shard has taken over": case({"seen_leading": True}, LEADS | ELSEWHERE, spec=SHARDS_HAND_OVER),
        "a surplus leader": case(LEAVING | LEADS, spec=HANDS_OVER, **EMPTY),
        "emptied, and no pod that stays leads": case(EMPTIED | LEADS, spec=HANDS_OVER, **SCALE_DOWN),
        "two hand-overs": case(LEADS, a2=ELSEWHERE | {"handing_over": True}, spec=SHARDS_HAND_OVER, **HAND_OVER),
        "two leaders that do not hand over": case(LEADS, UPDATED, LEADER_GONE, spec=SHARDS_ELECT),
    },
    "gates": {
        "no pass since the last change": case(gates=(RED,)),
        "a hand-over without a pass": case(gates=(RED,), act=Act.HAND_OVER, step={"candidate": Pod("a-0")}),
        "a surplus pod's first hook": case(LEAVING, gates=(RED,), **EMPTY),
        "a surplus pod that has no hook": case(LEAVING, gates=(RED,), **SCALE_DOWN),
        "an old pass": case(gates=(Gate("old", passed_ago=16),)),
        "not asked after beforePod": case(DRAINED, gates=(Gate("early", asked_without=False),)),
        "it fails on a good pod too": case(REJECTED, gates=(RED._replace(fails_on=frozenset({"a-0", "a-1"})),)),
        "a whole gate speaks of no pod": case(REJECTED, gates=(ALARM,)),
        "inconclusive": case(REJECTED, gates=(ALARM._replace(fails=False, fails_since_pod=True),)),
        "not on a rejected revision": case(gates=(ALARM._replace(fails_since_pod=True),)),
        "a broken member beside another": case(SICKLY | DRAINED, UNREADY, spec=NAMED, gates=(RED,), **DRAIN),
        "a broken member that leads": case(
            SICKLY | DRAINED | LEADS, spec=NAMED._replace(has_leader=True), gates=(RED,), **DRAIN
        ),
    },
    "budget": {
        "no room": case(budget=FULL),
        "no room for a hook": case(budget=FULL, act=Act.BEFORE_POD),
        "the room is reserved": case(budget=Budget(3, 2, reserved=1)),
        "unready, and the budget is broken": case(UNREADY, budget=Budget(1, 2)),
        "a standby, and the budget is broken": case(STANDBY, budget=Budget(1, 2)),
        "a drain always respects it": case(budget=FULL, spec=Spec(respects_budgets=False), **DRAIN),
    },
    "exposure": {
        "a failed template": case(release=FAILED),
        "a step": case(release=AT_STEP),
        "down": case(DOWN, release=FAILED),
        "never Ready": case(FRESH, release=FAILED),
        "a broken pod that is not rejected": case(DOWN, release=AT_STEP),
        "a rejected pod that is well": case(REJECTED, release=AT_STEP),
        "a ready pod returns": case(release=FAILED._replace(returning=True)),
        "a new ordinal": case(MISSING, act=Act.CREATE, release=FAILED),
    },
    "rule": {
        "no UID": case(step={"names_uid": False}),
        "no hook": case(spec=HOOKED),
        "no hook for a successor that may replay a log": case(FRESH, spec=HOOKED),
        "no hook for an override": case(cause="override", spec=HOOKED),
        "paused": case(DOWN, frozen=True),
        "up to date": case(UPDATED),
        "surplus": case({"wanted": False}),
        "window": case(window_closed=True),
        "beforeRelease": case(release=Release(prepared=False)),
        "analysis": case(release=Release(analysis_holds=True)),
        "no eviction": case(step={"past_budget": True}),
        "scale-down": case(scaling_down=True),
        "a release beside a leaving pod": case(a2=LEAVING),
        "not surplus": case(**EMPTY),
        "a higher one first": case(LEAVING, a2=LEAVING, **EMPTY),
        "another is not forgotten yet": case(LEAVING, a2=LEFT | {"emptied": "done"}, **EMPTY),
        "beforeScaleDown has only begun": case(LEAVING | {"emptied": "begun"}, spec=EMPTIES, **SCALE_DOWN),
        "down, and not emptied": case(LEAVING | DOWN, spec=EMPTIES, **SCALE_DOWN),
        "down, and told to give its data away": case(LEAVING | DOWN, **EMPTY),
        "a paused scale-down": case(LEAVING, frozen=True, **EMPTY),
        "a shard goes with its data": case(LEAVING | ELSEWHERE, spec=SHARDED, **SCALE_DOWN),
        "a candidate that leaves": case(
            LEAVING, act=Act.HAND_OVER, step={"candidate": Pod("a-0", **LEAVING)}, **SCALE_DOWN
        ),
        "beforePod for a leaving pod": case(LEAVING, act=Act.BEFORE_POD),
        "a lost member is forgotten": case(LEFT | {"lost": True}, act=Act.FORGET),
        "forgotten before it has stopped": case(LEFT | {"state": "terminating"}, act=Act.FORGET),
        "a hook in a stop": case(LEFT, act=Act.FORGET, stopped=True),
        "a hook in the start after a stop": case({"joined": True}, act=Act.JOIN),
        "leader last": case(LEADS, spec=ELECTS),
        "OrderedReady": case(a0=UNREADY, spec=Spec(2, ordered=True)),
        "order.sets": case(b0={"wanted": True}, spec=Spec(set_order=("b",))),
        "candidate": case(act=Act.HAND_OVER, step={"candidate": Pod("a-0", **UNREADY)}),
        "a candidate of another shard": case(act=Act.HAND_OVER, step={"candidate": Pod("a-0", **ELSEWHERE)}),
        "leader last in its shard": case(LEADS, a2=ELSEWHERE, spec=SHARDS_ELECT),
        "OrderedReady, behind a standby": case(a0=STANDBY, spec=ORDERED),
    },
}
EVERYTHING = {"a0": DOWN, "spec": HANDS_OVER._replace(max_unavailable=1), "gates": (ALARM,), "budget": Budget(0, 2)}
ALLOWED = {
    "the active pod of an OrderedReady pair": case(a0=STANDBY, a2=LEFT, spec=ORDERED),
    "a healthy set": case(),
    "down": case(DOWN, **EVERYTHING),
    "the drain of a pod that has never started": case(UNREADY | {"state": "pending"}, **EVERYTHING, **DRAIN),
    "never Ready": case(FRESH, **EVERYTHING),
    "never Ready and overdue, without hooks": case(FRESH | {"overdue": True}, spec=HOOKED),
    "an override": case(cause="override", release=FAILED, **EVERYTHING),
    "emptied, and a pod that stays leads": case(
        EMPTIED | LEADS, LEADS, spec=HANDS_OVER._replace(max_unavailable=1), gates=(RED,), **SCALE_DOWN
    ),
    "floor: an emptied pod that has exited": case(EMPTIED | UNREADY | {"running": False}, DOWN, **SCALE_DOWN),
    "afterScaleDown": case(LEFT, act=Act.FORGET, **EVERYTHING),
    "afterScaleUp": case(UNREADY, act=Act.JOIN, **EVERYTHING),
    "a surplus pod that a person waves through": case(LEAVING, cause="override", spec=EMPTIES),
    "floor: a fix beside a leaving pod": case(REJECTED, a2=EMPTIED | DOWN),
    "leader: the last of a shard": case(LEAVING | LEADS | ELSEWHERE, spec=SHARDS_HAND_OVER, **EMPTY),
    "budget: a scale-down": case(LEAVING, budget=FULL, **SCALE_DOWN),
    "floor: room for two": case(a0=UNREADY, spec=Spec(2)),
    "floor: unready beside unready": case(UNREADY, UNREADY),
    "floor: away already": case(DRAINED | UNREADY, DOWN),
    "floor: withheld in an outage": case(UNREADY, a2=MISSING, spec=ORDERED, unserved_for=30),
    "floor: another shard": case(a0=UNREADY | ELSEWHERE, spec=SHARDED),
    "floor: room for two in a shard": case(a0=UNREADY, spec=SHARDED._replace(shard_max_unavailable=2)),
    "floor: sets side by side": case(b0=UNREADY | ELSEWHERE, spec=SHARDED._replace(max_unavailable=1)),
    "floor: beside a standby": case(a0=STANDBY),
    "floor: never Ready in two shards": case(FRESH, FRESH | UPDATED | ELSEWHERE | {"hurried": True}, spec=SHARDED),
    "leader: last in its shard": case(LEADS, UPDATED, ELSEWHERE, spec=SHARDS_ELECT),
    "leader: alone in its shard": case(LEADS, ELSEWHERE, ELSEWHERE, spec=SHARDS_HAND_OVER),
    "leader: a follower beside a leader that has gone": case(a0=LEADS, a2=LEADER_GONE, spec=SHARDS_ELECT),
    "leader: the other leader is back": case(LEADS, UPDATED, ELSEWHERE | {"replaces_leader": True}, spec=SHARDS_ELECT),
    "leader: a hand-over beside a leader that has gone": case(
        LEADS, a2=LEADER_GONE, spec=SHARDS_HAND_OVER, **HAND_OVER
    ),
    "leader: handed over": case({"seen_leading": True}, LEADS, spec=HANDS_OVER),
    "leader: alone": case(LEADS, UNREADY, UNREADY, spec=HANDS_OVER, **DRAIN),
    "leader: an unready follower": case(UNREADY, spec=HANDS_OVER),
    "leader: given up": case(REJECTED | LEADS | {"role": "silent", "silent_for": 30}, spec=HANDS_OVER),
    "gates: the last pass is recent": case(gates=(Gate("slow", passed_ago=20), Gate("quick", passed_ago=15))),
    "gates: an outage": case(UNREADY, gates=(RED,), unserved_for=30),
    "gates: unready by our hook": case(DRAINED | UNREADY | {"unready_by_hook": True}, gates=(RED,)),
    "gates: only on rejected pods": case(REJECTED, gates=(RED,)),
    "gates: ever since this pod": case(REJECTED, gates=(ALARM._replace(fails_since_pod=True),)),
    "gates: a broken member": case(SICKLY, spec=NAMED, gates=(RED,), **DRAIN),
    "budget: unready, and the budget is met": case(UNREADY, budget=FULL),
    "budget: a standby, and the budget is met": case(STANDBY, budget=FULL, step={"past_budget": True}),
    "budget: AlwaysAllow": case(UNREADY, budget=Budget(1, 2, always_allow=True)),
    "budget: a hand-over": case(budget=FULL, act=Act.HAND_OVER, step={"candidate": Pod("a-0")}),
    "budget: not respected": case(budget=FULL, spec=Spec(respects_budgets=False)),
    "exposure: a surplus pod": case(DOWN | {"wanted": False}, release=FAILED),
    "exposure: a drain": case(release=FAILED, **DRAIN),
    "exposure: broken and rejected at a step": case(REJECTED | {"failing": True}, release=AT_STEP),
    "exposure: an unready pod returns": case(UNREADY, release=FAILED._replace(returning=True)),
}


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind in BREAK for name in BREAK[kind]])
def test_a_step_that_breaks_one_invariant_draws_that_complaint(kind, name):
    assert {complaint.partition(":")[0] for complaint in judge(*BREAK[kind][name])} == {kind}


@pytest.mark.parametrize("name", ALLOWED)
def test_an_exception_draws_no_complaint(name):
    assert judge(*ALLOWED[name]) == []


@pytest.mark.parametrize(
    ("evidence", "enough"),
    [
        (Evidence(), False),
        (Evidence(gates=(RED,)), False),
        (Evidence(gates=(ALARM._replace(passes_on_old=True),)), False),
        (Evidence(gates=(ALARM._replace(fails_since_pod=True),), changed=True), False),
        (Evidence(gates=(ALARM._replace(fails_since_pod=True, fails=False),)), False),
        (Evidence(own_fault=True), True),
        (Evidence(after_pod=True), True),
        (Evidence(analysis=True), True),
        (Evidence(gates=(RED._replace(passes_on_old=True),)), True),
        (Evidence(gates=(ALARM._replace(fails_since_pod=True),)), True),
    ],
)
def test_a_rollback_needs_a_witness(evidence, enough):
    assert [complaint.partition(":")[0] for complaint in judge_rollback(evidence)] == ([] if enough else ["witness"])
