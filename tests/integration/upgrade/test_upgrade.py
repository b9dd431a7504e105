"""Today's controller carries on from what 0.1 and 0.2 stored: no pod goes twice, and no hook or promotion is lost."""

import json
from functools import wraps
from pathlib import Path

import msgspec
import pytest
import yaml

from rollout.model import crd
from rollout.model.resource import RolloutStatus
from rollout.model.spec import Spec
from tests.integration.upgrade import sequels
from tests.integration.upgrade.moments import MOMENTS
from tests.integration.upgrade.record import fields_of
from tests.integration.upgrade.restaging import restage
from tests.integration.upgrade.side_by_side import side_by_side

BY_0_1 = yaml.safe_load(Path(__file__).with_name("stored-by-0.1.yaml").read_text())
FIELDS_OF_0_2, BY_0_2 = yaml.safe_load_all(Path(__file__).with_name("stored-by-0.2.yaml").read_text())


def case(stored, sequel):
    @wraps(sequel)
    def restaged(scene, app):
        restage(scene, app, stored)
        sequel(scene, app)

    return restaged


def carry_on(cluster, recorded):
    cases = {moment: case(stored, getattr(sequels, moment)) for moment, stored in recorded.items()}
    cases["promoted"] = case(recorded["at_a_step"], sequels.promoted_between_two_controllers)
    side_by_side(cluster, cases, "--selector=!shard")


def test_a_rollout_that_version_0_1_left_at_any_point_is_carried_on(cluster):
    carry_on(cluster, BY_0_1)


@pytest.mark.slow
def test_a_rollout_that_version_0_2_left_at_any_point_is_carried_on(cluster):
    carry_on(cluster, BY_0_2)


@pytest.mark.slow
def test_an_undo_takes_back_the_pod_that_closed_a_gate_on_any_pod_under_version_0_2(cluster):
    undone = case(BY_0_2["rejected_by_a_gate_on_any_pod"], sequels.undone_past_a_gate_on_any_pod)
    side_by_side(cluster, {"undone": undone}, "--selector=!shard")


def test_the_recording_of_version_0_2_has_each_state_and_cause():
    assert BY_0_2.keys() == MOMENTS.keys()
    statuses = [stored["status"] for stored in BY_0_2.values()]
    replacements = [each for status in statuses for each in status.get("replacements", ())]
    releases = [status["release"] for status in statuses if "release" in status]

    assert {each["state"] for each in replacements} == set(FIELDS_OF_0_2["status.replacements.[].state"])
    assert {each["cause"] for each in replacements} == set(FIELDS_OF_0_2["status.replacements.[].cause"])
    assert {each["state"] for each in releases} == set(FIELDS_OF_0_2["status.release.state"])


_FIELDS_OF_0_1 = {
    "": "observedGeneration phase reason message phaseSince replicas updatedReplicas availableReplicas "
    "lastProgressTime shard",
    "targets": "name uid observedGeneration currentRevision updateRevision",
    "release": "id revisions startedAt step stepReachedAt cameBackOutdated",
    "replacements": "pod stage since uid revision run zone wasReady hooksDone failedChecks",
    "rollback": "revisions message generations superseded",
    "conditions": "type status reason message lastTransitionTime observedGeneration",
}


@pytest.mark.parametrize(("part", "fields"), _FIELDS_OF_0_1.items(), ids=_FIELDS_OF_0_1)
def test_status_still_has_every_field_of_version_0_1(part, fields):
    schema = crd.definition()["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"]
    schema = schema["properties"][part] if part else schema
    assert schema.get("items", schema)["properties"].keys() >= set(fields.split())


def test_the_crd_still_has_every_field_of_version_0_2_with_its_type_and_values():
    today = fields_of(crd.definition())

    def is_kept(path, kind):
        return set(kind) <= set(today.get(path, ())) if isinstance(kind, list) else today.get(path) == kind

    assert {path: kind for path, kind in FIELDS_OF_0_2.items() if not is_kept(path, kind)} == {}


def read_and_written(stored, into):
    return json.loads(msgspec.json.encode(msgspec.convert(stored, into)))


@pytest.mark.parametrize(("part", "into"), [("spec", Spec), ("status", RolloutStatus)])
def test_every_field_of_version_0_2_is_read(part, into):
    samples = {"string": "a", "int64": 7, "any": 7, "number": 7.5, "date-time": "2026-01-02T03:04:05Z"}

    def filled(paths):
        """A value in each field. It is not the default, which would be left out when it is written."""
        if "" in paths:
            kind = paths[""]
            return kind[-1] if isinstance(kind, list) else samples[kind]
        below = {}
        for path, kind in paths.items():
            name, _, rest = path.partition(".")
            below.setdefault(name, {})[rest] = kind
        given = {name: name != "respectDisruptionBudgets" for name in below if below[name] == {"": "boolean"}}
        given |= {"path": "/a"} if "path" in below else {}
        fields = {name: filled(inner) for name, inner in below.items() if name not in given} | given
        return [fields["[]"]] if "[]" in fields else fields

    stored = filled(FIELDS_OF_0_2)[part]
    assert read_and_written(stored, into) == stored


@pytest.mark.parametrize("recorded", [BY_0_1, BY_0_2], ids=["0.1", "0.2"])
def test_what_an_earlier_version_stored_is_read_whole(recorded):
    stored = {moment: each["status"] for moment, each in recorded.items()}
    assert read_and_written(stored, dict[str, RolloutStatus]) == stored
