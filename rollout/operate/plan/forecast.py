"""`plan`: what a release would do. It changes nothing. The structs are the output of `plan -o json`."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Literal

from msgspec.structs import replace

from rollout.checks import expect
from rollout.checks.answers import Subject
from rollout.checks.prober import Prober
from rollout.checks.sessions import new_sessions
from rollout.kube.discovery import Discovery
from rollout.model.checks import Result, ZoneCheck
from rollout.model.resource import Rollout
from rollout.model.spec import Gate, Hook, Spec
from rollout.model.text import count, some
from rollout.operate.asker import asker
from rollout.operate.current import describes
from rollout.operate.namespace import Namespace, NotInstalled, PodsBySet, all_observed
from rollout.operate.objects import FullSet, Output
from rollout.operate.plan import groundwork
from rollout.operate.plan.simulation import Round, Simulation
from rollout.operate.shards import Shard, shards_of
from rollout.operate.survey import Survey
from rollout.plan.observe.observation import Observation, observe, read_spec
from rollout.plan.snapshot import Explanation, Removal, Snapshot
from rollout.status import Status
from rollout.wait.once import read_status

Kind = Literal[
    "standby",
    "shards",
    "gate",
    "zones",
    "leader",
    "handover",
    "beforeRelease",
    "beforePod",
    "afterPod",
    "afterRelease",
    "beforeScaleDown",
    "afterScaleDown",
    "afterScaleUp",
    "analysis",
]

_NAMES = {"standby": "check", "shards": "key", "leader": "order.last"}
# All pods are taken to be in this one zone if the nodes cannot be read.
_SOME_ZONE = "unknown"


class Hold(Output):
    rule: str
    phase: str
    reason: str
    message: str


class PlannedPod(Output):
    name: str
    action: Literal["Delete", "Evict", "Repair"]
    zone: str
    shard: str = ""
    standby: bool = False
    leads: bool = False
    """At its turn, and so before any hand-over."""
    hands_over_to: str = ""
    surplus: bool = False
    """A scale-down takes it, so it has no successor."""


class Batch(Output):
    holds: list[Hold]
    pods: list[PlannedPod]


class CheckReport(Output):
    kind: Kind
    name: str
    result: Literal["Passed", "Failed", "Unchecked"]
    message: str


class Forecast(Output):
    namespace: str
    name: str
    hypothetical: bool
    reported: Hold | None
    batches: list[Batch]
    final_holds: list[Hold]
    dead_end: Hold | None
    checks: list[CheckReport]
    shards: list[Shard] = []


async def forecast_applied(namespace: Namespace, name: str) -> Forecast:
    rollout, sets = await namespace.settled(name, all_observed)
    forecast = await _forecast(namespace, rollout, sets, await namespace.rollouts())
    if describes(rollout, sets):
        status = rollout.status
        forecast.reported = Hold("", str(status.phase), status.reason, status.message)
    return forecast


async def forecast_proposed(namespace: Namespace, proposed: Rollout) -> Forecast:
    """If a rollout of that name exists, the proposal takes its place and carries on from its status."""
    try:
        rollouts = await namespace.rollouts()
    except NotInstalled:
        rollouts = []
    applied = next((rollout for rollout in rollouts if rollout.metadata.name == proposed.metadata.name), None)
    named = replace(proposed, metadata=replace(proposed.metadata, namespace=namespace.name))
    # Applying a file that does not mention `paused` leaves a pause as it is.
    rollout = replace(applied, spec={"paused": bool(applied.spec.get("paused")), **proposed.spec}) if applied else named
    return await _forecast(namespace, rollout, await namespace.targets(rollout), rollouts)


async def _forecast(
    namespace: Namespace, rollout: Rollout, sets: Sequence[FullSet], rollouts: Sequence[Rollout]
) -> Forecast:
    problem = await expect.problem_of(rollout)
    spec, invalid = read_spec(rollout, problem)
    pods = await namespace.pods(sets)
    budgets = await namespace.budgets() if spec.respect_disruption_budgets else []
    rivals = [other for other in rollouts if other.metadata.name != rollout.metadata.name]
    obs = observe(Snapshot(rollout, sets, pods, budgets, rivals, expect_problem=problem), datetime.now(UTC))
    discovery, replicas = Discovery(namespace.client), len(obs.members)
    gates = await asyncio.gather(*(_check_gate(namespace, discovery, gate, replicas) for gate in spec.gates))
    zones, zone_checks = await _find_zones(namespace, spec.order.topology_key, pods)

    failing = {gate.name: Result(False, gate.message) for gate in gates if gate.result == "Failed"}
    async with asker(namespace.client, None) as asking:
        survey = Survey(asking, obs)
        work = groundwork.Groundwork()
        if not invalid:
            work = await groundwork.lay(survey, reported=_is_reported(spec, rollout.metadata.name, rollouts))
    obs = survey.obs
    simulation = Simulation(obs.snapshot, obs.now, zones, failing, work.key_failures, work.followers)
    simulation.run()

    known_zones = zones if all(check.result == "Passed" for check in zone_checks) else {}
    *rounds, last = simulation.rounds
    return Forecast(
        namespace=namespace.name,
        name=rollout.metadata.name,
        hypothetical=simulation.hypothetical,
        reported=None,
        batches=[_batch(each, known_zones, obs) for each in rounds],
        final_holds=list(map(_hold, last.holds)),
        dead_end=_hold(simulation.dead_end) if simulation.dead_end else None,
        checks=[*gates, *zone_checks, *_found(spec, work, simulation.assumed_leaders), *_not_tried(spec)],
        shards=shards_of(obs, obs.leaders_in(obs.leadership) if spec.order.last else None),
    )


def _is_reported(spec: Spec, name: str, rollouts: Sequence[Rollout]) -> bool:
    """Whether status tells of the standbys and leaders that this spec would find. A file may differ in other ways."""
    applied = next((rollout for rollout in rollouts if rollout.metadata.name == name), None)
    if applied is None or applied.status.observed_generation < applied.metadata.generation:
        return False
    old, _ = read_spec(applied)
    return (old.target, old.shards, old.standby, old.order) == (spec.target, spec.shards, spec.standby, spec.order)


async def _check_gate(namespace: Namespace, discovery: Discovery, gate: Gate, replicas: int) -> CheckReport:
    if (ref := gate.resource) is None:
        return CheckReport("gate", gate.name, "Unchecked", "Not run here, but by the command check")
    verdict = await read_status(namespace.client, discovery, ref.api_version, ref.kind, namespace.name, ref.name)
    # The controller has other permissions, so what you cannot read says nothing about the gate.
    if verdict.status is Status.UNKNOWN and verdict.reason in ("Forbidden", "Unreadable"):
        return CheckReport("gate", gate.name, "Unchecked", verdict.message)
    if ref.expect:
        async with new_sessions() as sessions:
            subject = Subject((namespace.name, ""), replicas=replicas)
            answer = await Prober(namespace.client, sessions, show=True).ask(ref, subject)
        return CheckReport(
            "gate", gate.name, "Passed" if answer.passed else "Failed", answer.problem or "expect is true"
        )
    message = f"{ref.kind} {ref.name} is {verdict.status} ({verdict.message})"
    return CheckReport("gate", gate.name, "Passed" if verdict.status is Status.CURRENT else "Failed", message)


async def _find_zones(namespace: Namespace, label: str, pods: PodsBySet) -> tuple[dict[str, str], list[CheckReport]]:
    if not label:
        return {}, []
    nodes = sorted({pod.spec.node_name for group in pods.values() for pod in group.values()} - {""})
    async with new_sessions() as sessions:
        prober = Prober(namespace.client, sessions)
        results = await asyncio.gather(*(prober.probe(namespace.name, ZoneCheck(node, node, label)) for node in nodes))
    if failed := next((result for result in results if not result.passed), None):
        message = f"The order shown ignores zones: {failed.message}"
        return dict.fromkeys(nodes, _SOME_ZONE), [CheckReport("zones", label, "Unchecked", message)]
    zones = {node: result.zone for node, result in zip(nodes, results, strict=True)}
    if not nodes:
        return zones, [CheckReport("zones", label, "Unchecked", "No pod is on a node yet")]
    labelled = sum(map(bool, zones.values()))
    if not labelled:
        return zones, [CheckReport("zones", label, "Failed", "None of the pods' nodes has this label")]
    message = f"{labelled} of {len(nodes)} nodes have this label"
    return zones, [CheckReport("zones", label, "Passed", message)]


def _found(spec: Spec, work: groundwork.Groundwork, assumed_leaders: Sequence[str]) -> list[CheckReport]:
    checks = [CheckReport(each.kind, _NAMES[each.kind], each.result, each.message) for each in work.findings]
    if not checks and spec.order.last and spec.order.last.selector is None:
        checks.append(CheckReport("leader", "order.last", "Unchecked", "Not run here, but by the command check"))
    for check in checks:
        if check.kind == "leader" and assumed_leaders:
            check.message += f". The order shown assumes {some(assumed_leaders)}; whichever pod leads goes last"
    return checks


def _not_tried(spec: Spec) -> list[CheckReport]:
    checks = []
    last = spec.order.last
    if last and last.handover:
        checks.append(CheckReport("handover", "order.last", "Unchecked", "Not run. It comes before the leader goes"))
    hooks: dict[Kind, tuple[Hook, ...]] = {
        "beforeRelease": spec.hooks.before_release,
        "beforePod": spec.hooks.before_pod,
        "afterPod": spec.hooks.after_pod,
        "afterRelease": spec.hooks.after_release,
        "beforeScaleDown": spec.hooks.before_scale_down,
        "afterScaleDown": spec.hooks.after_scale_down,
        "afterScaleUp": spec.hooks.after_scale_up,
    }
    checks += [CheckReport(kind, hook.name, "Unchecked", "Not run") for kind in hooks for hook in hooks[kind]]
    for analysis in spec.analysis:
        when = f"Taken to pass. Measured every {analysis.interval} once a pod is updated"
        message = f"{when}, with {count(analysis.failure_limit, 'failure')} tolerated"
        checks.append(CheckReport("analysis", analysis.name, "Unchecked", message))
    return checks


def _batch(each: Round, zones: Mapping[str, str], obs: Observation) -> Batch:
    return Batch(list(map(_hold, each.holds)), [_planned_pod(removal, each, zones, obs) for removal in each.removals])


def _planned_pod(removal: Removal, batch: Round, zones: Mapping[str, str], obs: Observation) -> PlannedPod:
    name, heir = removal.pod.metadata.name, batch.heirs.get(removal.pod.metadata.name, "")
    return PlannedPod(
        name=name,
        action="Repair" if removal.repair else "Evict" if removal.evict else "Delete",
        zone=zones.get(removal.pod.spec.node_name, ""),
        shard=obs.shards.of(name),
        standby=removal.pod.stands_by and not heir,
        leads=name in batch.leaders or bool(heir),
        hands_over_to=heir,
        surplus=any(pod.metadata.name == name for pod in obs.surplus),
    )


def _hold(told: Explanation) -> Hold:
    return Hold(told.rule, told.phase.value, told.reason.value, told.message)
