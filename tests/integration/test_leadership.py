"""Only the holder of the Lease writes, and only one shard has a rollout."""

import asyncio
import signal
import threading
import time

import pytest

from rollout.controller.process import Process, Settings
from rollout.kube.client import connect
from rollout.kube.errors import NotLeader
from rollout.kube.resources import PODS
from tests.harness import REMOVAL, STATUS_WRITE, consistently, eventually, matching

pytestmark = pytest.mark.slow

WRITE = matching("create|update|patch|delete")


def leads(controller):
    return controller.metric("rollout_leader") == 1


def start_leader(scene, *arguments, **options):
    leader = scene.start_controller(*arguments, leader_elect=True, **options)
    eventually(lambda: leads(leader))
    return leader


def writes_of(scene, controller):
    return [r for r in scene.requests(WRITE) if r.user == controller.user and r.resource != "leases"]


def removers(scene):
    return [request.user for request in scene.removals()]


def given_stalled_halfway(scene):
    scene.given()
    scene.new_pods(behaviour="unready")
    scene.release("db:2")
    scene.wait_pod("db-2", "db:2")
    scene.new_pods(behaviour=None)


def test_the_standby_is_ready_and_silent_and_takes_over_within_3_s_of_sigterm(scene):
    leader = start_leader(scene)
    standby = scene.start_controller(leader_elect=True)
    given_stalled_halfway(scene)
    (lease,) = scene.api.items("Lease")
    assert lease["spec"]["leaseDurationSeconds"] == 15
    assert standby.probe("/readyz") == 200 and not leads(standby)
    assert [r for r in scene.requests(WRITE) if r.user == standby.user] == []

    signalled = time.time()
    assert leader.terminate() == 0
    eventually(lambda: leads(standby))
    taking = next(r for r in scene.requests(WRITE) if r.user == standby.user)
    assert taking.resource == "leases" and taking.time.timestamp() - signalled < 3
    release = [r for r in scene.requests(WRITE) if r.user == leader.user][-1]
    assert release.resource == "leases" and "holderIdentity" not in release.body["spec"]

    scene.set_ready("db-2")
    scene.wait_rolled("db:2")
    assert removers(scene) == [leader.user, standby.user, standby.user]


def test_a_leader_that_was_frozen_past_its_lease_sends_no_write(scene, proxy):
    frozen = start_leader(scene, proxy=proxy)
    standby = scene.start_controller(leader_elect=True)
    scene.given()
    frozen_at = []

    def freeze(_):
        frozen.signal(signal.SIGSTOP)
        frozen_at.append(time.time())

    # It wakes with the answer to the read that clears its first removal.
    proxy.after(matching("list", "pods"), freeze)
    scene.release("db:2")
    eventually(lambda: frozen_at)
    scene.wait_rolled("db:2")
    assert scene.removals()[0].time.timestamp() - frozen_at[0] > 10

    before = len(proxy.requests)
    frozen.signal(signal.SIGCONT)
    eventually(lambda: not leads(frozen))
    consistently(lambda: not any(map(WRITE, proxy.requests[before:])))
    assert removers(scene) == [standby.user] * 3

    standby.terminate()
    scene.release("db:3")
    scene.wait_rolled("db:3")
    assert removers(scene)[3:] == [frozen.user] * 3


def test_a_leader_outlasts_a_hung_renewal_and_stops_when_none_gets_through(scene, proxy):
    leader = start_leader(scene, proxy=proxy)
    scene.given(replicas=1)
    renewal = matching("update", "leases")
    hung = proxy.delay(renewal, 600).wait()
    eventually(lambda: any(renewal(r) and r.succeeded and r.time > hung.time for r in proxy.requests))
    assert "is lost" not in leader.log()

    outage = proxy.refuse(matching(resource="leases"), 503, times=None)
    eventually(lambda: not leads(leader))
    scene.release("db:2")
    scene.stays_removed([], 1)
    assert leader.probe("/healthz") == 200
    outage.clear()
    scene.wait_rolled("db:2")


def test_the_lease_is_checked_after_a_write_has_waited_for_its_turn(scene, proxy):
    path = scene.cluster.write_kubeconfig(scene.cluster.unique("guard"), scene.api.token, server=proxy.url)
    held = [True]
    proxy.before(matching("list", "pods"), lambda _: held.clear())

    async def main():
        async with connect(str(path)) as client:
            client.guard_writes(lambda: bool(held))
            lane = client.lane(1)
            read = lane.send("GET", PODS.path(scene.namespace))
            write = lane.send("DELETE", PODS.path(scene.namespace, "db-0"), {})
            return await asyncio.gather(read, write, return_exceptions=True)

    assert isinstance(asyncio.run(main())[1], NotLeader)
    assert [request.verb for request in proxy.requests] == ["list"]


def test_a_process_that_does_not_hold_the_lease_cannot_write(scene, proxy):
    path = scene.cluster.write_kubeconfig(scene.cluster.unique("guard"), scene.api.token, server=proxy.url)
    settings = Settings(None, None, [scene.namespace], None, None, leader_elect=True, prometheus_url=None)

    async def main():
        async with connect(str(path)) as client:
            Process(settings, client, prober=None)
            with pytest.raises(NotLeader):
                await client.lane(1).send("DELETE", PODS.path(scene.namespace, "db-0"), {})

    asyncio.run(main())
    assert proxy.requests == []


def label(scene, name, shard):
    scene.api.patch("StatefulRollout", name, {"metadata": {"labels": {"shard": shard}}})


def test_shards_have_a_lease_each_and_a_rollout_moves_between_them_with_its_label(scene):
    a, b = start_leader(scene, "--selector=shard!=b"), start_leader(scene, "--selector=shard=b")
    leases = {f"{scene.namespace}/{lease['metadata']['name']}" for lease in scene.api.items("Lease")}
    given_stalled_halfway(scene)
    (other,) = leases - {scene.status()["shard"]}
    assert writes_of(scene, b) == []

    label(scene, "db", "b")
    scene.wait_status(shard=other)
    scene.set_ready("db-2")
    scene.wait_rolled("db:2")
    assert removers(scene) == [a.user, b.user, b.user]
    assert not a.samples(rollout="db")


def test_where_shards_overlap_one_keeps_the_rollout_until_it_stops(scene, proxy):
    shards = [start_leader(scene, proxy=proxy), start_leader(scene, "--selector=!other", proxy=proxy)]
    both = threading.Barrier(2, timeout=60)
    proxy.before(STATUS_WRITE, lambda _: both.wait(), times=2)  # Both claim it at once.
    given_stalled_halfway(scene)
    owner, other = sorted(shards, key=lambda shard: shard.user != removers(scene)[0])
    assert [request.code for request in writes_of(scene, other)] == [409]
    assert "overlaps" in other.log()

    owner.terminate()
    scene.set_ready("db-2")
    scene.wait_rolled("db:2")
    assert removers(scene) == [owner.user, other.user, other.user]

    owner.start()
    eventually(lambda: leads(owner))
    scene.release("db:3")
    scene.wait_rolled("db:3")
    assert removers(scene)[3:] == [other.user] * 3


def test_the_next_leader_does_not_repeat_a_removal_that_its_killed_predecessor_sent(scene, proxy):
    controller = scene.start_controller(proxy=proxy)
    scene.given()
    scene.new_pods(stop_seconds="inf")
    proxy.after(REMOVAL, lambda _: controller.kill())
    scene.release("db:2")
    eventually(lambda: not controller.running)

    controller.start()
    scene.wait_status(mentions="db-2")
    scene.stays_removed(["db-2"], 1)
    scene.new_pods(stop_seconds=None)
    scene.wait_rolled("db:2")
    assert [request.name for request in scene.removals()] == ["db-2", "db-1", "db-0"]


def test_sigterm_during_a_live_read_ends_the_process_cleanly(scene, proxy, controller):
    scene.given(replicas=1)
    fault = proxy.delay(matching("list", "pods"), 600)
    scene.release("db:2")
    fault.wait()
    assert controller.terminate() == 0
    assert "ERROR" not in controller.log()
    assert scene.removals() == []
