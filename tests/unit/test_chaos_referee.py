"""On the facts of a chaos run, the referee calls every foul, and excuses only what no controller could have known."""

from datetime import UTC, datetime

import pytest

from rollout.sandbox.behaviour import CLOCK_BEHIND
from tests.chaos.facts import GRACE
from tests.chaos.history import Change
from tests.chaos.notes import ASKED, Call, Held, Hold, Notes, Term
from tests.chaos.processes import forced, without_the_lease
from tests.chaos.replay import Replay
from tests.harness import Request, statefulset
from tests.referee.facts import PATIENCE

FULL = "['a-2'] use up maxUnavailable"
UP_TO_DATE = "it has the template that is wanted"


def _stamp(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


class Match:
    """Sets of three ready pods on db:1, on nodes whose clocks are a minute slow. A change takes a tenth of a second."""

    def __init__(self, *features, max_unavailable=1, sets="ab", **notes):
        self.notes = Notes("r", list(sets), max_unavailable, frozenset(features), **notes)
        self.changes, self.now, self.freezes, self.unguarded, self.missed = [], 1000.0, [], set(), []
        for name in self.notes.sets:
            self.release("db:1", name)
            for ordinal in range(3):
                self.pod(f"{name}-{ordinal}")
        self.notes.began = len(self.changes) - 1
        self.now += 5

    def note(self, kind, item, **how):
        self.now += 0.1
        self.changes.append(Change(kind, item, len(self.changes), self.now, **how))

    def release(self, image="db:2", name="a", asked=None, replicas=3, **how):
        made = statefulset(name, replicas, image)
        made["metadata"]["annotations"] = {ASKED: asked or image}
        self.note("StatefulSet", made, **how)

    def pod(self, name, image="db:1", ready=True, runs=True, new=False, **how):
        metadata = {"name": name, "uid": f"{name}/{image}", "creationTimestamp": _stamp(1000)}
        state = {"running": {}} if runs else {"waiting": {"reason": "CrashLoopBackOff"}}
        item = {
            "metadata": {**metadata, "annotations": {CLOCK_BEHIND: "60"}},
            "spec": {"containers": [{"image": image}], "nodeName": f"node-{name[-1]}"},
            "status": {
                "conditions": [{"type": "Ready", "status": str(ready), "lastTransitionTime": _stamp(self.now - 60)}],
                "containerStatuses": [{"state": state, "restartCount": int(not runs)}],
                "startTime": _stamp((self.now if new else 1000) - 60),
            },
        }
        self.note("Pod", item, **how)

    def sicken(self, *, runs, ago):
        for ordinal in range(3):
            self.pod(f"a-{ordinal}", ready=False, runs=runs)
        self.now += ago

    def remove(self, *names):
        for name in names:
            self.pod(name, deleted=True)

    def hold(self, how=Held.BY_A_GATE):
        self.notes.holds.append(Hold(how, self.now, len(self.changes) - 1))

    def call(self, pod, path, takes=0):
        self.now += 0.1
        self.notes.calls.append(Call(pod, path, self.now, len(self.changes) - 1, self.now + takes))

    def violations(self):
        replay = Replay(self.notes, self.freezes, self.unguarded, self.missed)
        replay.run(self.changes)
        return [complaint.rpartition(" (at ")[0].split(", but ")[-1] for complaint in replay.complaints]


@pytest.mark.parametrize(
    ("features", "budget", "removed", "fouls"),
    [
        ((), 1, ["a-2"], []),
        ((), 1, ["a-2", "a-1"], [FULL]),
        ((), 2, ["a-2", "a-1"], []),
        ((), 1, ["b-2"], [UP_TO_DATE]),
        ((), 1, ["a-2", "b-2"], ["another set is disrupted: ['a-2']", UP_TO_DATE]),
        (("zones",), 2, ["a-2", "a-1"], ["another zone is disrupted: ['a-2']"]),
        (("hooks",), 1, ["a-2"], ["beforePod has not run"]),
    ],
)
def test_a_controllers_own_removals_have_no_excuse(features, budget, removed, fouls):
    match = Match(*features, max_unavailable=budget)
    match.release()
    match.remove(*removed)
    assert match.violations() == fouls


@pytest.mark.parametrize("obstacle", [lambda match: match.pod("a-0", ready=False), Match.hold], ids=["sick", "hold"])
@pytest.mark.parametrize(("before_release", "wait", "fouls"), [(True, 0, 1), (False, 1, 0), (False, GRACE + 1, 1)])
def test_what_others_did_binds_once_it_could_be_known(obstacle, before_release, wait, fouls):
    match = Match()
    for step in (obstacle, Match.release) if before_release else (Match.release, obstacle):
        step(match)
    match.now += wait
    match.remove("a-2")
    assert len(match.violations()) == fouls


@pytest.mark.parametrize(
    ("runs", "ago", "fouls"),
    [(True, 3, 2), (True, PATIENCE + 1, 2), (False, 3, 2), (False, PATIENCE + 1, 0)],
    ids=["unready", "long unready", "short crash", "dead"],
)
def test_only_dead_members_may_go_all_at_once(runs, ago, fouls):
    match = Match(sets="a")
    match.sicken(runs=runs, ago=ago)
    match.release()
    match.remove("a-2", "a-1", "a-0")
    assert len(match.violations()) == fouls


@pytest.mark.parametrize("how", Held)
def test_each_hold_keeps_a_healthy_pod(how):
    match = Match(sets="a", max_unavailable=2)
    match.hold(how)
    match.release()
    match.remove("a-2", "a-1")
    assert len(match.violations()) == (1 if how is Held.AT_A_STEP else 2)


@pytest.mark.parametrize("how", Held)
def test_not_even_a_dead_member_passes_a_pause_a_step_or_a_failure(how):
    match = Match(sets="a")
    match.sicken(runs=False, ago=PATIENCE + 1)
    match.hold(how)
    match.release()
    match.remove("a-2", "a-1")
    assert len(match.violations()) == {Held.FROZEN: 2, Held.FAILED: 2, Held.AT_A_STEP: 1}.get(how, 0)


def test_a_step_holds_for_a_set_that_is_made_anew():
    match = Match(sets="a")
    match.hold(Held.AT_A_STEP)
    match.release()
    match.remove("a-2")
    match.pod("a-2", "db:2")
    match.release(deleted=True)
    match.release()
    match.remove("a-1")
    assert match.violations() == ["the release is held at a step"]


@pytest.mark.parametrize(("wait", "fouls"), [(0, 1), (2, 0)])
def test_a_soak_runs_by_the_true_clock(wait, fouls):
    match = Match(sets="a", soak=2)
    match.release()
    match.remove("a-2")
    match.pod("a-2", "db:2")
    match.now += wait
    match.remove("a-1")
    assert len(match.violations()) == fouls


@pytest.mark.parametrize(
    ("image", "away", "sick_anyway", "fouls"),
    [("db:2", 1, set(), 1), ("db:2-crash", 1, set(), 0), ("db:2", 20, set(), 0), ("db:2", 20, {"a-2"}, 1)],
)
def test_a_good_release_is_rolled_back_only_if_a_member_that_was_well_stayed_away(image, away, sick_anyway, fouls):
    match = Match(deadline=20, sick_anyway=sick_anyway)
    match.release(image)
    match.remove("a-2")
    match.now += away
    match.pod("a-2", image)
    match.now += 60
    match.release("db:1", asked=image)
    assert match.violations() == ["no updated pod was at fault, and no comparison was made"] * fouls


def test_the_leader_may_go_only_when_no_other_is_left():
    match = Match("leader", sets="a", terms=[Term("a-1", 0, known=True)])
    match.release()
    for name in ("a-2", "a-1"):
        match.remove(name)
        match.pod(name, "db:2")
    assert match.violations() == ["it leads, and ['a-0'] are outdated"]


@pytest.mark.parametrize(("handed_over", "fouls"), [(False, ["it has not handed over"]), (True, [])])
def test_with_a_handover_no_pod_is_evicted_while_it_leads(handed_over, fouls):
    match = Match("leader", "handover", sets="a", terms=[Term("a-1", 0, known=True)], asked_for={"a-1/db:1"})
    if handed_over:
        match.notes.terms[0].end = match.now
        match.notes.terms.append(Term("a-0", match.now, known=True))
    match.remove("a-1")
    assert match.violations() == fouls


@pytest.mark.parametrize(("second", "fouls"), [("a-1", []), ("a-0", ["['a-2'] use up their shard's maxUnavailable"])])
def test_only_pods_of_different_shards_go_together(second, fouls):
    match = Match(sets="a", max_unavailable=2, shards=2)
    match.release()
    match.remove("a-2", second)
    assert match.violations() == fouls


@pytest.mark.parametrize(("removed", "fouls"), [("a-1", 1), ("a-2", 0)])
def test_a_shards_gate_holds_only_that_shard(removed, fouls):
    match = Match(sets="a", shards=2)
    match.hold()
    match.notes.holds[0].shard = "1"
    match.release()
    match.remove(removed)
    assert len(match.violations()) == fouls


@pytest.mark.parametrize(("back", "fouls"), [(False, ["it leads, and the leaders ['a-2'] are not back"]), (True, [])])
def test_the_leaders_of_shards_go_one_at_a_time(back, fouls):
    terms = [Term(f"a-{ordinal}", 0, known=True) for ordinal in range(3)]
    match = Match("leader", sets="a", max_unavailable=2, shards=3, terms=terms)
    match.release()
    match.remove("a-2")
    match.pod("a-2", "db:2", ready=back, new=True)
    match.remove("a-1")
    assert match.violations() == fouls


@pytest.mark.parametrize(("takes", "fouls"), [(1, ["['a-0'] are handing over"]), (0, [])])
def test_one_hand_over_runs_at_a_time(takes, fouls):
    terms = [Term(f"a-{ordinal}", 0, known=True) for ordinal in range(3)]
    match = Match("leader", "handover", max_unavailable=2, shards=3, terms=terms)
    match.call("a-0", "/handover/b-0", takes)
    match.call("a-1", "/handover/b-1")
    assert match.violations() == fouls


@pytest.mark.parametrize(("image", "fouls"), [("db:2", []), ("db:2-unready", [FULL])])
def test_a_successor_is_back_once_it_stands_by(image, fouls):
    match = Match("standby", sets="a")
    match.release(image)
    match.remove("a-2")
    match.pod("a-2", image, ready=False, new=True)
    match.remove("a-1")
    assert match.violations() == fouls


@pytest.mark.parametrize(("unguarded", "fouls"), [(set(), [FULL]), ({"a-1/db:1"}, [])])
def test_a_drain_shares_the_budget_unless_the_webhook_failed_open(unguarded, fouls):
    match = Match(sets="a", asked_for={"a-1/db:1"})
    match.unguarded = unguarded
    match.release()
    match.remove("a-2", "a-1")
    assert match.violations() == fouls


def test_a_pod_counts_from_when_its_hook_begins():
    match = Match("hooks", sets="a")
    match.release()
    for name in ("a-2", "a-2", "a-1"):
        match.call(name, "/drain")
    match.remove("a-2")
    assert match.violations() == [FULL]


@pytest.mark.parametrize(("takes", "undone", "fouls"), [(0, False, 0), (1, False, 1), (0, True, 1)])
def test_a_pod_goes_only_once_its_hook_has_answered_and_before_that_is_undone(takes, undone, fouls):
    match = Match("hooks", sets="a")
    match.release()
    match.call("a-2", "/drain", takes)
    if undone:
        match.call("a-2", "/undrain")
    match.remove("a-2")
    assert match.violations() == ["beforePod has not run"] * fouls


@pytest.mark.parametrize(("runs", "fouls"), [(True, ["beforePod has not run"]), (False, [])])
def test_a_successor_that_was_never_ready_gets_its_hook_if_it_runs(runs, fouls):
    match = Match("hooks", sets="a")
    match.release()
    match.call("a-2", "/drain")
    match.remove("a-2")
    match.pod("a-2", "db:2", ready=False, runs=runs, new=True)
    match.release("db:3")
    match.pod("a-2", "db:2", deleted=True)
    assert match.violations() == fouls


def test_a_hand_over_and_a_grant_are_steps_too():
    match = Match("leader", "handover", sets="a", terms=[Term("a-1", 0, known=True)], asked_for={"a-0/db:1"})
    match.release()
    match.remove("a-2")
    match.call("a-1", "/handover/a-2")
    grant = {"pod": "a-0", "uid": "a-0/db:1", "state": "Removing", "cause": "Eviction"}
    match.note("StatefulRollout", {"metadata": {"name": "r"}, "status": {"replacements": [grant]}})
    assert match.violations() == [FULL, "the candidate is unavailable", FULL]


@pytest.mark.parametrize(("wait", "frozen", "fouls"), [(1, 0, 0), (GRACE + 1, 0, 1), (GRACE + 1, 3, 0)])
def test_a_revert_binds_once_a_running_controller_could_know_it(wait, frozen, fouls):
    match = Match(sets="a")
    match.release()
    match.release("db:1")
    match.freezes.append((match.now, match.now + frozen))
    match.now += wait
    match.remove("a-2")
    assert match.violations() == [UP_TO_DATE] * fouls


@pytest.mark.parametrize(("features", "fouls"), [((), 1), (("budget",), 0)], ids=["deleted", "evicted"])
def test_only_an_eviction_may_take_a_pod_that_has_just_recovered_for_an_unready_one(features, fouls):
    match = Match(*features, sets="a")
    match.sicken(runs=True, ago=1)
    match.release()
    match.pod("a-2")
    match.remove("a-2")
    assert len(match.violations()) == fouls


def test_no_hook_may_be_owed_at_the_end():
    match = Match("hooks", "job")
    match.release()
    match.call("a-2", "/drain")
    match.remove("a-2")
    match.notes.ended = match.now + 0.05
    match.release(deleted=True)
    assert match.violations() == ["owed: a-2 was left out of service", "owed: a-2 never got its afterPod Job"]


def test_requests_are_judged_by_their_preconditions_and_their_sender():
    removals = forced([Request("delete", "pods", "ns", "a-0", "", {})], budgeted={"a"}, emptied=())
    writes = [(2, "old", "in time"), (6, "old", "too late"), (7, "new", "")]
    violations = [*removals, *without_the_lease([(1, "old"), (5, "new")], writes)]
    assert [violation.split(": ")[1] for violation in violations] == [
        "removed by force or without its UID",
        "deleted past its PodDisruptionBudget",
        "too late",
    ]


def scaled_down(*story, missed=False):
    """Each word is a hook for a-2, or its deletion by Kubernetes."""
    match = Match("scaling", sets="a")
    match.release("db:1", replicas=2)
    match.missed = [("a-2", match.now, match.now)] * missed
    for word in story:
        match.remove("a-2") if word == "delete" else match.call("a-2", f"/{word}")
    match.notes.ended = match.now + 0.05
    match.release("db:1", replicas=2, deleted=True)
    return match.violations()


@pytest.mark.parametrize(
    ("story", "missed", "fouls"),
    [
        ("exclude emptied delete forget", False, []),
        ("exclude delete confirm forget", False, ["beforeScaleDown has not finished"]),
        ("exclude delete confirm forget", True, []),
        ("exclude delete forget", True, ["it is lost, and its claim may hold the only copy"]),
        ("exclude emptied forget delete", False, ["it has not stopped"]),
        (
            "exclude emptied delete",
            False,
            ["owed: a hook for a-2 was skipped, and the application has it partly listed"],
        ),
    ],
)
def test_a_scale_down_skips_no_hook_unless_the_webhook_is_missed(story, missed, fouls):
    assert scaled_down(*story.split(), missed=missed) == fouls


def test_the_highest_surplus_pod_leaves_first_and_an_old_member_does_not_join():
    match = Match("scaling", sets="a")
    match.release("db:1", replicas=1)
    match.now += GRACE + 1
    match.call("a-1", "/exclude")
    match.call("a-0", "/join")
    assert match.violations() == ["['a-2'] have yet to leave", "it has never left"]


@pytest.mark.parametrize(("rejoined", "fouls"), [(False, []), (True, ["it is not surplus"])])
def test_before_scale_down_may_be_repeated_on_a_pod_that_is_wanted_again_until_it_has_joined(rejoined, fouls):
    match = Match("scaling", sets="a")
    match.release("db:1", replicas=2)
    match.call("a-2", "/exclude")
    match.release("db:1", replicas=3)
    match.now += GRACE + 1
    for path in ["/join"] * rejoined + ["/exclude"]:
        match.call("a-2", path)
    assert match.violations() == fouls
