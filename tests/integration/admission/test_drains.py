"""Node drains by the real kubectl."""

import time
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from rollout.cli.main import cli
from rollout.controller.shards import lease_name
from tests.harness import consistently, eventually, matching
from tests.harness.waiting import PATIENCE
from tests.integration.admission.support import evict, evict_when_admitted, one_at_a_time, succeeds, wait_held

PROTECT = {"evictions": True}


def leader_and_standby(scene, webhooks):
    leader = scene.start_controller(webhooks=webhooks, leader_elect=True)
    eventually(lambda: leader.metric("rollout_leader"))
    return leader, scene.start_controller(webhooks=webhooks, leader_elect=True)


def test_a_drain_takes_the_leader_through_gates_hand_over_and_hooks(scene, controller, database, drain):
    scene.given(**database.spec())
    eventually(lambda: scene.condition("Protected").get("status") == "True")
    uid, database.healthy = scene.uid("db-0"), False

    drainer = drain("db-0")
    eventually(lambda: "StatefulRollout db holds this eviction: Gate healthy" in drainer.output())
    assert database.story() == [] and scene.uid("db-0") == uid

    database.healthy = True
    assert succeeds(drainer)
    eventually(lambda: database.story() == ["hand-over db-0", "before db-0", "after db-0"])
    scene.wait_status(phase="Complete")
    assert scene.uid("db-0") != uid and scene.removals() == []
    assert scene.events("EvictionRequested") and scene.events("EvictionAllowed")
    eventually(lambda: "annotations" not in scene.rollout()["metadata"])


@pytest.mark.slow
def test_of_two_drainers_one_waits_until_the_other_pod_is_whole_again(scene, controller, database, drain):
    scene.given(**database.spec())
    scene.new_pods(behaviour="unready")
    first = drain("db-1")
    assert succeeds(first)

    second = drain("db-2")
    eventually(lambda: "Pod db-2 waits for db-1" in second.output())
    assert database.story() == ["before db-1"]

    scene.new_pods(behaviour=None)
    scene.set_ready("db-1")
    assert succeeds(second)
    eventually(lambda: database.story() == one_at_a_time("db-1", "db-2"))


@pytest.mark.slow
def test_of_three_drains_at_once_the_leaders_is_last(scene, controller, database, drain):
    scene.given(**database.spec())
    database.healthy = False
    drainers = [drain(pod) for pod in ("db-0", "db-1", "db-2")]
    eventually(lambda: len(scene.status().get("evictions", ())) == 3)
    database.healthy = True

    assert all(map(succeeds, drainers))
    eventually(lambda: len(database.story()) == 7)
    assert database.story()[:4] in (one_at_a_time("db-1", "db-2"), one_at_a_time("db-2", "db-1"))
    assert database.story()[4:] == ["hand-over db-0", *one_at_a_time("db-0")]


@pytest.mark.slow
def test_a_drain_shares_its_budget_with_a_release(scene, controller, database, drain):
    scene.given(**database.spec())
    scene.create_budget()
    scene.new_pods(behaviour="unready")
    scene.release("db:2")
    scene.wait_pod("db-2", "db:2")

    drainer = drain("db-1")
    eventually(lambda: "Pod db-1 waits for db-2" in drainer.output())
    scene.new_pods(behaviour=None)
    scene.set_ready("db-2")

    assert succeeds(drainer)
    scene.wait_rolled("db:2")
    assert database.story() == [*one_at_a_time("db-2", "db-1"), "hand-over db-0", *one_at_a_time("db-0")]
    assert [(r.resource, r.name, r.code) for r in scene.removals()] == [
        ("pods/eviction", "db-2", 201),
        ("pods/eviction", "db-0", 201),
    ]


@pytest.mark.slow
def test_a_drain_that_is_given_up_puts_the_pod_back_in_service(scene, controller, database, drain):
    scene.given(**database.spec())
    uid, database.healthy = scene.uid("db-1"), False
    assert drain("db-1", "--timeout=3s").popen.wait(PATIENCE) == 1
    given_up, database.healthy = time.monotonic(), True
    eventually(lambda: database.story() == ["before db-1"])

    eventually(lambda: database.story() == one_at_a_time("db-1"))
    assert 15 < time.monotonic() - given_up < 30 and scene.uid("db-1") == uid
    assert "evictions" not in scene.wait_status(phase="Complete")
    eventually(lambda: scene.events("EvictionWithdrawn"))

    scene.api.delete("Pod", "db-1")  # Until then the request is remembered, in case its drainer is a slow one.
    eventually(lambda: "annotations" not in scene.rollout()["metadata"])


@pytest.mark.slow
def test_a_request_at_the_standby_is_seen_through_by_the_leader(scene, webhooks, database, drain):
    leader, standby = leader_and_standby(scene, webhooks)
    scene.given(**database.spec())
    with webhooks.service.only(standby):
        assert succeeds(drain("db-0"))

    eventually(lambda: database.story() == ["hand-over db-0", *one_at_a_time("db-0")])
    assert standby.metric("rollout_admissions_total", result="admitted") == 1
    assert leader.metric("rollout_admissions_total", result="admitted") == 0


@pytest.mark.slow
@pytest.mark.parametrize("end", ["terminate", "kill"])
def test_a_drain_outlives_our_leader(scene, webhooks, database, drain, end):
    leader, _ = leader_and_standby(scene, webhooks)
    scene.given(**database.spec())
    uid, database.healthy = scene.uid("db-0"), False
    drainer = drain("db-0")
    eventually(lambda: "Gate healthy" in drainer.output())

    getattr(leader, end)()
    asked = drainer.output().count("holds this eviction")
    eventually(lambda: drainer.output().count("holds this eviction") > asked)
    assert scene.uid("db-0") == uid
    database.healthy = True

    assert succeeds(drainer)
    eventually(lambda: database.story() == ["hand-over db-0", *one_at_a_time("db-0")])


@pytest.mark.slow
def test_with_no_controller_at_all_nodes_are_drained_and_pods_created(scene, controller, database, drain):
    scene.given(**database.spec(protect={"evictions": True, "revisions": True}))
    uid, database.healthy = scene.uid("db-0"), False
    controller.kill()

    assert succeeds(drain("db-0"))
    assert scene.wait_pod("db-0", ready=True)["metadata"]["uid"] != uid


@pytest.mark.slow
def test_with_no_leader_for_a_minute_an_eviction_is_admitted_with_a_warning(scene, webhooks, drain):
    scene.create_set()
    scene.create_rollout(protect=PROTECT)
    now = f"{datetime.now(UTC):%FT%T.%fZ}"
    lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease"}
    terms = {"holderIdentity": "gone", "leaseDurationSeconds": 3600, "renewTime": now}
    scene.api.create({**lease, "metadata": {"name": lease_name([scene.namespace], None)}, "spec": terms})
    began = time.monotonic()
    scene.start_controller(webhooks=webhooks, leader_elect=True)

    drainer = drain("db-1")
    assert drainer.popen.wait(2 * PATIENCE) == 0 and time.monotonic() - began > 60
    assert "Warning: StatefulRollout db does not guard this eviction: no controller has led" in drainer.output()


@pytest.mark.slow
def test_a_fault_of_ours_holds_an_eviction_for_a_minute_and_no_longer(scene, webhooks):
    scene.start_controller(webhooks=webhooks, without=[("patch", "statefulrollouts")])
    scene.given(protect=PROTECT)
    wait_held(scene, "db-1", "the controller cannot look at it now")
    consistently(lambda: evict(scene, "db-1").status_code == 429, 5)

    reply = eventually(lambda: (reply := evict(scene, "db-1")).ok and reply, 2 * PATIENCE)
    assert "it has failed for a minute" in reply.headers["Warning"]


@pytest.mark.slow
def test_a_budget_that_refuses_after_we_admitted_leaves_no_pod_out_of_service(
    scene, controller, database, other_webhook
):
    scene.given(**database.spec())
    uid, database.healthy = scene.uid("db-1"), False
    wait_held(scene, "db-1", "Gate healthy")
    database.healthy = True
    scene.wait_status(reason="AwaitingEviction")

    spent = []

    def spend_the_budget(eviction):
        """Once, after our answer and before the API server looks at the budgets."""
        if not spent:
            spent.append(True)
            eventually(lambda: "admittedAt" in str(scene.rollout()["metadata"]["annotations"]))
            scene.create_budget(maxUnavailable=0)

    other_webhook("ValidatingWebhookConfiguration", "slow", "pods/eviction", spend_the_budget)
    assert "would violate the pod's disruption budget" in evict(scene, "db-1").text

    wait_held(scene, "db-1", "PodDisruptionBudget db does not let pod db-1 go")
    eventually(lambda: database.story() == one_at_a_time("db-1"))
    consistently(lambda: evict(scene, "db-1").status_code == 429 and database.story() == one_at_a_time("db-1"), 5)
    assert scene.uid("db-1") == uid

    scene.api.delete("PodDisruptionBudget", "db")
    evict_when_admitted(scene, "db-1")


def test_a_dry_run_another_set_an_allowed_pod_and_a_pause_hold_nothing(scene, controller, database, drain):
    """One scene serves for all, since starting it costs more than they do."""
    scene.given(**database.spec(paused=True))
    scene.create_set("other", 1)

    database.healthy, before = False, len(scene.requests())
    assert succeeds(drain("db-0", "--dry-run=server"))
    assert "would hold this eviction" in evict(scene, "db-0", dryRun=["All"]).headers["Warning"]
    assert evict(scene, "other-0").status_code == 201
    assert not list(filter(matching("patch", "statefulrollouts"), scene.requests()[before:]))
    assert database.story() == []

    wait_held(scene, "db-2", "Gate healthy")
    waved = CliRunner().invoke(cli, ["allow-eviction", "db", "db-2", f"--kubeconfig={scene.kubeconfig}"])
    assert "The next eviction of db-2 is admitted" in waved.output
    assert evict(scene, "db-2").status_code == 201 and database.story() == []
    scene.wait_pod("db-2", ready=True)
    eventually(lambda: "evictions" not in scene.status())

    database.healthy = True
    evict_when_admitted(scene, "db-1")
    eventually(lambda: database.story() == one_at_a_time("db-1"))


def test_a_controller_that_may_not_read_nodes_still_hands_over(scene, webhooks, database):
    """As in the install for one namespace, whose Roles cannot grant that."""
    controller = scene.start_controller(webhooks=webhooks, without=[("get", "nodes")])
    scene.given(**database.spec())

    evict_when_admitted(scene, "db-0")

    eventually(lambda: database.story() == ["hand-over db-0", *one_at_a_time("db-0")])
    assert controller.metric("rollout_api_requests_total", code="403")
    assert scene.condition("Configured").get("status") != "False"


@pytest.mark.slow
def test_a_pod_that_is_down_is_admitted_past_a_failing_gate(scene, controller, database):
    scene.given(**database.spec())
    database.healthy = False
    scene.tell_pod("db-1", behaviour="crash", clock_behind=60)
    scene.wait_pod("db-1", ready=False)

    evict_when_admitted(scene, "db-1")
    assert "before db-1" not in database.story()
