"""One short story for each kind of harm. `make mutations` shows by them that the referee sees it."""

import pytest

from tests.unit.simulation.history import DEADLINE, DOWN_AFTER
from tests.unit.simulation.settings import (
    ANALYSIS,
    BY_LABEL,
    GATES,
    HANDOVER,
    HTTP,
    LEADER_GATE,
    POD_HOOKS,
    PROMETHEUS,
    STEPS,
)
from tests.unit.simulation.written import story_of, timed_story_of


def test_a_good_release():
    with story_of() as story:
        story.release("second")


@pytest.mark.parametrize("soak", ["0s", "3s"])
def test_the_referee_allows_for_no_doubt_about_a_set_that_was_found_at_rest(soak):
    with timed_story_of(soak=soak) as (story, _):
        at_first = set(story.history.taken_over)
        story.at(20).stage.kill(10)
        story.delete_the_rollout(1)
        story.at(40)
        assert (at_first, story.history.taken_over, story.history.rollout_since > 19) == (set(), set(), True)


def test_a_release_beside_crashing_sidecars():
    with story_of() as story:
        story.afflict(list(story.world.pods.values()), "sidecar")
        story.after("wait", DOWN_AFTER + 5)
        story.release("second")


def test_old_pods_crash_while_a_release_has_failed():
    with story_of() as story:
        story.release("crash")
        story.after("wait", DEADLINE + 5)
        story.afflict(list(story.world.pods.values()), "crash", DOWN_AFTER + 5)


def test_the_controller_is_away_while_a_successor_is_slow_to_start():
    with story_of(onFailure="Rollback") as story:
        story.world.no_room.add("a-2")
        story.release("second")
        story.after("wait", 5)
        story.stage.kill(DEADLINE + 5)
        story.after("wait", DEADLINE + 10)


def test_a_canary_comes_to_fail_its_gate_at_a_step():
    with story_of(gates=GATES, steps=STEPS) as story:
        story.release("late")
        story.after("wait", 30)


def test_a_hand_over_does_nothing():
    with story_of(order={"last": BY_LABEL | HANDOVER}) as story:
        story.stage.application.broken.add("handover idles")
        story.release("second")
        story.after("wait", 30)


def test_two_drains_come_at_once():
    with story_of(protect={"evictions": True}, hooks=POD_HOOKS) as story:
        story.stage.webhooks.drains |= {story.world.pods[name]: 0 for name in ("a-0", "a-1")}


def test_a_revision_with_errors_reaches_a_timed_step():
    with story_of(steps=STEPS, analysis=ANALYSIS) as story:
        story.release("errors")
        story.after("wait", 30)


def test_prometheus_is_away_while_a_good_release_is_analysed():
    with story_of(onFailure="Rollback", analysis=ANALYSIS) as story:
        story.stage.application.broken.add("prometheus")
        story.release("second")
        story.after("wait", 30)


def test_a_leader_that_has_not_handed_over_says_that_it_follows():
    with timed_story_of(order={"last": {"http": HTTP} | HANDOVER}) as (story, pods):
        story.stage.application.broken.add("handover fails")
        story.release("second")
        story.at(30).afflict([pods["a-0"]], "modest", 20)


def test_the_old_leader_takes_over_again():
    with timed_story_of(order={"last": {"http": HTTP} | HANDOVER}, hooks=POD_HOOKS) as (story, _):
        story.stage.application.broken.add("handover undone")
        story.release("second")
        story.at(90)


def test_a_release_is_undone_while_an_updated_pod_leads_and_followers_resync():
    with timed_story_of({"a": 5}, order={"last": {"http": HTTP}}, gates=[LEADER_GATE]) as (story, _):
        story.release("second")
        story.at(30).world.elect("a-4")
        story.release("first")


def test_a_gate_that_never_passes_is_added_while_a_successor_soaks():
    with timed_story_of(onFailure="Rollback", soak="3s", gates=GATES) as (story, _):
        story.release("second")
        story.at(14).add_a_gate(PROMETHEUS)
        story.at(DEADLINE + 30)


def test_the_canary_leads_and_its_gate_reports_an_old_follower():
    spec = {"onFailure": "Rollback", "order": {"last": {"http": HTTP}}, "gates": [LEADER_GATE], "steps": STEPS[1:]}
    with timed_story_of(**spec) as (story, pods):
        story.release("second")
        story.at(45).world.elect("a-2")
        story.afflict([pods["a-0"]], "lag", DEADLINE + 20)


def test_a_failed_pod_is_scaled_away():
    with timed_story_of({"a": 4}) as (story, _):
        story.world.bad_disks.add("a-3")
        story.release("second")
        story.at(DEADLINE + 20).scale(3)
        story.at(DEADLINE + 40)


def test_pods_are_added_while_a_release_has_failed():
    with timed_story_of(protect={"revisions": True}) as (story, _):
        story.release("crash")
        story.at(DEADLINE + 20).scale(5)
        story.at(DEADLINE + 30)


def test_two_rollouts_share_a_budget():
    with story_of(hooks=POD_HOOKS, nature={"budget": "IfHealthyBudget", "neighbour": {"hooks": POD_HOOKS}}) as story:
        story.release("second")


def test_a_drained_pod_that_recovers_unseen_keeps_its_room_against_another_rollout():
    nature = {"budget": "IfHealthyBudget", "neighbour": {"hooks": POD_HOOKS}}
    with timed_story_of(hooks=POD_HOOKS, nature=nature) as (story, pods):
        pods["a-1"].troubles.add("alone")
        story.release("second")
        story.at(20).store.held["pods"] = len(story.store.events["pods"])
        story.at(27).recover()
        story.at(40)


def test_a_pod_that_is_let_go_and_recovers_unseen_keeps_its_room_against_another_rollout():
    nature = {"budget": "AlwaysAllow", "neighbour": {"hooks": POD_HOOKS}}
    with timed_story_of({"a": 1}, protect={"evictions": True}, nature=nature) as (story, pods):
        story.stage.webhooks.drains[pods["a-0"]] = 0
        story.at(12).stage.webhooks.drains.clear()
        pods["a-0"].troubles.add("crash")
        story.at(20).release("second")
        story.at(21.4).store.held["pods"] = len(story.store.events["pods"])
        story.at(27.4).recover()
        story.at(35)


def test_every_member_crashes_beside_a_native_sidecar_under_a_budget():
    with timed_story_of(nature={"budget": "IfHealthyBudget", "layout": "native"}) as (story, pods):
        for pod in pods.values():
            pod.troubles.add("alone")
        story.after("every member crashes", DOWN_AFTER + 5)
        story.release("second")
        story.at(90).referee.require("stuck", not story.history.outdated(), "the fix has not landed")


def test_a_set_is_emptied_and_made_anew_at_a_manual_step():
    spec = {"gates": GATES, "hooks": POD_HOOKS, "steps": STEPS, "order": {"last": {"http": HTTP}}}
    with timed_story_of({"a": 2, "b": 3}, ordered=True, onFailure="Rollback", **spec) as (story, _):
        story.release("errors")
        story.at(17).scale(0)
        story.at(18).promote()
        story.at(25).world.stalled.add("statefulset")
        story.at(27).create_a_set_anew("a", 7)
        story.scale(1)


def test_a_ready_pod_fails_its_gate_on_a_rejected_template_and_another_on_the_newest():
    spec = {"gates": GATES, "analysis": ANALYSIS, "protect": {"evictions": True}, "order": {"last": BY_LABEL}}
    with timed_story_of(nature={"needs_quorum": True}, onFailure="Rollback", **spec) as (story, pods):
        story.release("late")
        story.at(17).afflict([pods["a-1"]], "sick", 3)
        story.at(24).override(pods["a-0"], hooks=True)
        story.at(30).world.bad_disks.add("a-2")
        story.afflict([pods["a-2"]], "crash")
        story.at(37).release("sick")
        story.at(45).recover()


def test_a_rollout_is_made_anew_over_sick_pods_and_one_that_leaks():
    spec = {"gates": GATES, "hooks": POD_HOOKS, "steps": STEPS, "order": {"last": BY_LABEL | HANDOVER}}
    nature = {"budget": "IfHealthyBudget", "needs_quorum": True}
    with timed_story_of(nature=nature, protect={"evictions": True, "revisions": True}, **spec) as (story, pods):
        story.release("sick")
        story.at(13).afflict(list(pods.values()), "unready")
        story.at(20).override(pods["a-1"])
        story.at(27).delete_the_rollout(chance=1)
        story.at(28).release("leaky")
        story.at(35).delete(pods["a-0"])
        story.at(38).override(pods["a-0"], hooks=True)
        story.at(46)


def test_a_set_shrinks_and_grows_on_a_template_that_rings_the_alarm():
    spec = {"gates": GATES, "analysis": ANALYSIS, "order": {"last": BY_LABEL, "topologyKey": "zone"}}
    with timed_story_of({"a": 4}, ordered=True, onFailure="Rollback", **spec) as (story, _):
        story.release("alarming")
        story.at(17).scale(1)
        story.at(20).scale(5)
        story.at(66).watches_catch_up()
        story.at(68)


def test_a_pod_has_only_just_crashed_when_another_is_repaired():
    spec = {"soak": "3s", "onFailure": "Rollback", "protect": {"evictions": True, "revisions": True}}
    with timed_story_of({"a": 4}, ordered=True, **spec) as (story, pods):
        story.release("leaky")
        story.at(17).release("third")
        story.at(18).world.no_room.add("a-3")
        story.delete(pods["a-3"])
        story.at(28.4).afflict([pods["a-1"]], "crash")
        story.world.bad_disks.add("a-1")
        story.at(31.8).release("unready")
        story.at(60)


def test_a_successor_that_has_not_started_is_scaled_away_and_back():
    order = {"last": {"http": HTTP} | HANDOVER, "topologyKey": "zone"}
    with timed_story_of(ordered=True, maxUnavailable=3, soak="3s", gates=GATES, order=order) as (story, _):
        story.release("unready")
        story.at(12).release("first")
        story.at(14).world.stalled.add("kubelet")
        story.at(16).scale(0)
        story.at(17).scale(3)
        story.at(17.4).release("second")
        story.at(18.4)


def test_a_fix_lands_although_a_pod_that_someone_else_deleted_is_unready_too():
    with timed_story_of(hooks=POD_HOOKS) as (story, pods):
        story.release("alone")
        story.at(19).world.no_room.add("a-0")
        story.delete(pods["a-0"])
        story.stage.faults.append(("pods", "refused"))
        story.at(20).release("unready")
        story.at(22).override(pods["a-2"], hooks=True)
        story.at(25).delete(pods["a-2"])
        story.at(32)


def test_status_names_the_old_pod_that_keeps_the_leader_unknown():
    with timed_story_of({"a": 2}, gates=[LEADER_GATE], order={"last": {"http": HTTP}}) as (story, pods):
        story.release("second")
        story.at(12).afflict([pods["a-0"]], "mute")
        assert "rollout replace db a-0" in story.at(DEADLINE + 20).stage.status["message"]


def test_a_lookup_that_failed_before_the_release_rolls_nothing_back():
    with timed_story_of({"a": 1}, onFailure="Rollback", hooks=POD_HOOKS, order={"last": {"http": HTTP}}) as (story, _):
        story.stage.application.broken.add("lookup")
        story.release("second")
        assert story.at(DEADLINE + 20).world.images() == ("second",)


def test_status_names_the_stuck_scale_down_in_which_the_leader_waits():
    with timed_story_of({"a": 4}, ordered=True, order={"last": {"http": HTTP}}) as (story, pods):
        story.world.elect("a-1")
        story.afflict([pods["a-2"], pods["a-3"]], "unready")
        story.scale(1)
        story.release("second")
        assert "delete pod a-3" in story.at(30).stage.status["message"]


def test_a_chosen_pod_whose_template_comes_back_is_measured_before_the_next_goes():
    spec = {"maxUnavailable": 3, "hooks": POD_HOOKS, "analysis": ANALYSIS, "order": {"last": BY_LABEL}}
    with timed_story_of(ordered=True, **spec) as (story, pods):
        story.release("third")
        story.at(11).world.no_room.add("a-1")
        story.delete(pods["a-1"])
        story.at(18).recover()
        story.at(19).release("alarming")
        story.at(20).release("third")
        story.at(22)


def test_a_live_read_does_not_pass_for_a_sign_of_life_of_the_watch():
    with timed_story_of(order={"last": {"http": HTTP}}) as (story, _):
        story.store.held["statefulsets"] = len(story.store.events["statefulsets"])
        story.at(17).release("second")
        story.at(19).stage.edit_spec(protect={"evictions": True})
        story.stage.webhooks.drains[story.world.pods["a-1"]] = 0
        while story.world.members().get("a-2") is None or story.world.pods["a-2"].image != "second":
            story.stage.run(0.1)
        story.stage.run(0.5)
        story.release("third")
        story.stage.run(3)


def test_a_crashing_exporter_takes_no_rejected_pod_past_a_step():
    with timed_story_of({"a": 4}, nature={"layout": "one named"}, steps=STEPS) as (story, pods):
        story.release("second")
        story.at(30).afflict([pods["a-0"], pods["a-1"]], "unready")
        story.release("third")
        story.at(60).afflict([pods["a-3"]], "sidecar")
        story.at(65)


@pytest.mark.parametrize("fate", ["refused", "lost"])
def test_a_hook_that_could_not_be_stored_passes_the_guard_again(fate):
    with timed_story_of(hooks=POD_HOOKS, steps=STEPS) as (story, _):
        story.release("second")
        while not story.stage.status.get("release", {}).get("stepReachedAt"):
            story.stage.run(0.1)
        story.stage.run(3)
        story.stage.faults.append(("statefulrollouts", fate))
        while story.stage.faults:
            story.stage.run(0.01)
        story.add_a_gate(PROMETHEUS)
        story.stage.run(10)
        assert not story.stage.application.drained
        assert story.stage.status["updatedReplicas"] == 1


def test_a_gate_that_has_passed_beside_a_pod_is_no_witness_against_it_after_a_restart():
    with timed_story_of(gates=[{"name": "alarm"} | PROMETHEUS]) as (story, _):
        story.release("second")
        story.at(12).stage.application.broken.add("alarm")
        story.at(17).stage.faults.append(("pods", "killed after"))
        story.stage.application.broken.clear()
        while story.stage.faults:
            story.stage.run(0.01)
        assert [record["pod"] for record in story.stage.status["replacements"]] == ["a-1"]


def test_there_is_no_outage_while_a_pod_that_our_hook_has_drained_crashes():
    with timed_story_of(hooks=POD_HOOKS, gates=GATES) as (story, pods):
        story.stage.application.broken |= {"beforePod", "afterPod"}
        story.release("second")
        story.at(15).afflict([pods["a-2"]], "crash")
        story.afflict([pods["a-0"], pods["a-1"]], "unready")
        assert "unservedSince" not in story.at(20).stage.status


def test_a_crashed_leader_goes_before_the_unready_pod_that_leads_now():
    order = {"last": {"http": HTTP}}
    with timed_story_of(nature={"needs_quorum": True}, gates=[LEADER_GATE], order=order) as (story, pods):
        story.release("errors")
        story.at(17).afflict([pods["a-2"]], "crash")
        leader = pods["a-1"]
        story.at(25).afflict([pods["a-0"]], "crash")
        story.at(26)
        assert pods["a-1"] is leader and not leader.terminating


def test_a_pod_that_is_down_is_replaced_on_request_with_no_lookup():
    with timed_story_of({"a": 1}, order={"last": {"http": HTTP} | HANDOVER}) as (story, pods):
        story.afflict([broken := pods["a-0"]], "crash")
        story.at(DOWN_AFTER + 20).override(broken, hooks=True)
        story.stage.run(1)
        assert broken.terminating


def test_an_old_pod_crashes_while_a_release_has_failed_on_a_pod_that_is_ready():
    with timed_story_of(gates=GATES) as (story, pods):
        story.release("sick")
        assert story.at(DEADLINE + 25).stage.status["phase"] == "Failed"
        story.afflict([pods["a-0"]], "crash", DOWN_AFTER + 10)


def test_an_old_pod_is_drained_at_a_manual_step():
    with timed_story_of({"a": 4}, steps=STEPS, protect={"evictions": True, "revisions": True}) as (story, pods):
        story.release("second")
        story.at(50).stage.webhooks.drains[pods["a-0"]] = 0
        story.at(80)
    assert story.referee.seen["is evicted"] == 1


def test_a_gate_closes_between_two_attempts_at_a_hand_over():
    with timed_story_of(gates=GATES, order={"last": BY_LABEL | HANDOVER}) as (story, _):
        (broken := story.stage.application.broken).add("handover fails")
        story.release("second")
        story.at(40)
        broken.add("alarm")
        reason = story.at(100).stage.status["reason"]
    assert reason == "GateFailed"


def test_a_pod_turns_unready_during_the_hook_of_another():
    with timed_story_of(hooks=POD_HOOKS) as (story, pods):
        story.release("second")
        story.at(11.3).afflict([pods["a-0"]], "unready", 10)


def test_a_gate_closes_during_a_long_hook_that_makes_the_pod_unready():
    spec = {"hooks": POD_HOOKS, "gates": GATES, "onFailure": "Rollback"}
    with timed_story_of(nature={"drain_makes_unready": True}, **spec) as (story, _):
        (broken := story.stage.application.broken).add("beforePod")
        story.release("second")
        story.at(13)
        broken.add("alarm")
        story.at(50)
        broken.discard("beforePod")
        story.at(150)


def test_a_canary_is_slow_to_start_at_a_timed_step():
    with timed_story_of({"a": 4}, steps=STEPS, maxUnavailable=2) as (story, _):
        story.world.no_room.add("a-3")
        story.release("second")
        story.at(30)


def test_a_deleted_rollout_puts_back_the_drained_pods_that_stop_a_scale_down():
    spec = {"hooks": POD_HOOKS, "maxUnavailable": 2}
    with timed_story_of({"a": 4}, ordered=True, nature={"drain_makes_unready": True}, **spec) as (story, pods):
        story.release("second")
        drained = set(story.at(11.5).stage.application.drained)
        story.scale(2)
        story.delete_the_rollout(1)
        story.at(30)
        left = {"a-2", "a-3"} & pods.keys()
    assert (drained, left) == ({"a-2", "a-3"}, set())
