"""What the webhooks do when they cannot do what they should."""

import asyncio
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from rollout.admission.adopted import Adopted
from rollout.admission.drains import Drains
from rollout.admission.evictions import Eviction
from rollout.admission.review import Json, Review
from rollout.admission.server import _DEADLINE
from rollout.admission.templates import DoesNotFit, remade
from rollout.kube.errors import Unreachable
from rollout.model.meta import ALLOW_EVICTION_ANNOTATION, FINALIZER
from rollout.model.resource import Rollout
from rollout.model.workloads import POD_NAME_LABEL, Pod
from rollout.sandbox.objects import statefulset
from tests.unit.admission.reviews import review

SPEC = {"target": {"name": "db"}, "adopt": True, "protect": {"evictions": True}}
ROLLOUT = msgspec.convert({"metadata": {"name": "db", "finalizers": [FINALIZER]}, "spec": SPEC}, Rollout)


@pytest.fixture
def known(mocker):
    """The cache is filled, and the API server cannot be reached."""
    for module in ("adopted", "drains"):
        mocker.patch(f"rollout.admission.{module}.find", side_effect=Unreachable("no route"))
    known = mocker.Mock()
    known.rollouts_of.return_value = known.rollouts_of_pod.return_value = [ROLLOUT]
    known.seconds_without_leader.return_value = 0
    return known


@pytest.mark.parametrize(("writer", "result"), [("helm", "changed"), ("rollout", "admitted")])
def test_an_adopted_set_stays_on_delete_unless_the_leader_gives_it_back(known, writer, result):
    body = statefulset(strategy="RollingUpdate")
    body["metadata"]["managedFields"] = [
        {"manager": writer, "fieldsV1": {"f:spec": {"f:updateStrategy": {"f:type": {}}}}}
    ]
    request = msgspec.convert(review("statefulsets", body, name="db"), Review[Json]).request

    assert asyncio.run(Adopted(None, known).review(request)).result == result


@pytest.mark.parametrize(
    ("annotations", "pauses", "results"),
    [
        ({}, (0, 59, 2), "held held unguarded"),
        ({}, (0, 600, 5), "held held held"),
        ({ALLOW_EVICTION_ANNOTATION: "true"}, (0,), "admitted"),
    ],
    ids=["for a minute", "an earlier failure does not count", "not a pod that is allowed"],
)
def test_an_eviction_is_held(known, mocker, annotations, pauses, results):
    metadata = {"labels": {POD_NAME_LABEL: "db-1"}, "ownerReferences": [{"uid": "db", "controller": True}]}
    known.pod.return_value = msgspec.convert({"metadata": {**metadata, "annotations": annotations}}, Pod)
    drains, request = Drains(None, known, "trial-0"), msgspec.convert(review(), Review[Eviction]).request
    clock = mocker.patch("rollout.admission.drains.datetime").now
    clock.return_value = datetime.now(UTC)

    def ask(after):
        clock.return_value += timedelta(seconds=after)
        return asyncio.run(drains.review(request)).result

    assert " ".join(map(ask, pauses)) == results


def test_a_template_that_mounts_a_claim_which_the_set_no_longer_has_does_not_fit():
    new = {"spec": {"containers": [{"name": "main"}]}}
    old = {"spec": {"containers": [{"name": "main", "volumeMounts": [{"name": "data", "mountPath": "/data"}]}]}}
    with pytest.raises(DoesNotFit, match="volume data"):
        remade({"metadata": {}, **new}, new, old, "db-old", claims=())


def test_a_read_that_hangs_holds_the_eviction_before_the_servers_deadline_would_admit_it(known, mocker):
    async def hang(*_):
        await asyncio.Event().wait()

    mocker.patch("rollout.admission.drains.find", hang)
    known.pod.return_value = None
    drains, request = Drains(None, known, "trial-0"), msgspec.convert(review(), Review[Eviction]).request

    assert asyncio.run(asyncio.wait_for(drains.review(request), _DEADLINE)).result == "held"
