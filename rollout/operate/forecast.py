"""`plan`: what a release would do. It only reads. The structs are the output of `plan -o json`."""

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
from rollout.model.text import count
from rollout.operate.objects import FullSet, Output
from rollout.operate.reading import Namespace, NotInstalled, PodsBySet, all_observed
from rollout.operate.simulation import Round, Simulation
from rollout.operate.summary import describes
from rollout.plan.observe.obstacles import read_spec
from rollout.plan.snapshot import Explanation, Removal, Snapshot
from rollout.status import Status
from rollout.wait.once import read_status

Kind = Literal[
    "gate", "zones", "leader", "handover", "beforeRelease", "beforePod", "afterPod", "afterRelease", "analysis"
]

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
    spec, _ = read_spec(rollout, problem)
    pods = await namespace.pods(sets)
    budgets = await namespace.budgets() if spec.respect_disruption_budgets else []
    discovery = Discovery(namespace.client)
    replicas = sum(statefulset.spec.replicas for statefulset in sets)
    gates = await asyncio.gather(*(_check_gate(namespace, discovery, gate, replicas) for gate in spec.gates))
    zones, zone_checks = await _find_zones(namespace, spec.order.topology_key, pods)

    rivals = [other for other in rollouts if other.metadata.name != rollout.metadata.name]
    failing = {gate.name: Result(False, gate.message) for gate in gates if gate.result == "Failed"}
    snapshot = Snapshot(rollout, sets, pods, budgets, rivals, expect_problem=problem)
    simulation = Simulation(snapshot, datetime.now(UTC), zones, failing)
    simulation.run()

    known_zones = zones if all(check.result == "Passed" for check in zone_checks) else {}
    *rounds, last = simulation.rounds
    return Forecast(
        namespace=namespace.name,
        name=rollout.metadata.name,
        hypothetical=simulation.hypothetical,
        reported=None,
        batches=[_batch(each, known_zones) for each in rounds],
        final_holds=list(map(_hold, last.holds)),
        dead_end=_hold(simulation.dead_end) if simulation.dead_end else None,
        checks=[*gates, *zone_checks, *_not_tried(spec, simulation.assumed_leader)],
    )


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


def _not_tried(spec: Spec, assumed_leader: str) -> list[CheckReport]:
    checks = []
    last = spec.order.last
    if last and last.selector is None:
        assumed = f". The order shown assumes {assumed_leader}; whichever pod leads goes last" if assumed_leader else ""
        checks.append(
            CheckReport("leader", "order.last", "Unchecked", f"Not run here, but by the command check{assumed}")
        )
    if last and last.handover:
        checks.append(CheckReport("handover", "order.last", "Unchecked", "Not run. It comes before the leader goes"))
    hooks: dict[Kind, tuple[Hook, ...]] = {
        "beforeRelease": spec.hooks.before_release,
        "beforePod": spec.hooks.before_pod,
        "afterPod": spec.hooks.after_pod,
        "afterRelease": spec.hooks.after_release,
    }
    checks += [CheckReport(kind, hook.name, "Unchecked", "Not run") for kind in hooks for hook in hooks[kind]]
    for analysis in spec.analysis:
        when = f"Taken to pass. Measured every {analysis.interval} once a pod is updated"
        message = f"{when}, with {count(analysis.failure_limit, 'failure')} tolerated"
        checks.append(CheckReport("analysis", analysis.name, "Unchecked", message))
    return checks


def _batch(each: Round, zones: Mapping[str, str]) -> Batch:
    return Batch(list(map(_hold, each.holds)), [_planned_pod(removal, zones) for removal in each.removals])


def _planned_pod(removal: Removal, zones: Mapping[str, str]) -> PlannedPod:
    name, zone = removal.pod.metadata.name, zones.get(removal.pod.spec.node_name, "")
    return PlannedPod(name, "Repair" if removal.repair else "Evict" if removal.evict else "Delete", zone)


def _hold(told: Explanation) -> Hold:
    return Hold(told.rule, told.phase.value, told.reason.value, told.message)
