"""Asks the pods what the controller would ask first, and notes it in a status of our own, as the controller would."""

import asyncio
import dataclasses
from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from rollout.checks import expect, verdicts
from rollout.checks.answers import Answer, Subject
from rollout.model.checks import Check, GateCheck, LeaderCheck, Result
from rollout.model.probes import Exec, Http, Probe, probe_of
from rollout.model.progress import Standbys
from rollout.model.resource import Rollout
from rollout.model.text import some
from rollout.model.validation import InvalidSpec, parse_spec
from rollout.model.workloads import Pod
from rollout.operate.asker import Asker
from rollout.operate.errors import Refused
from rollout.operate.namespace import Namespace
from rollout.plan.observe.health import Health, asked_who_leads, assess
from rollout.plan.observe.history import revision_check
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation, observe
from rollout.plan.observe.obstacles import unknown_containers
from rollout.plan.snapshot import Snapshot


class Survey:
    """Each answer is taken into `obs`. Standbys come first, since they decide which pods are available."""

    def __init__(self, asking: Asker, obs: Observation) -> None:
        self._asking = asking
        self.obs = obs
        self.answers: dict[Hashable, dict[str, Answer]] = {}
        """To each gate and lookup that `health` has asked, by the check's key."""

    def note(self, **fields: Any) -> None:
        """Changes these fields of the status."""
        rollout = self.obs.snapshot.rollout
        self.obs = self._observe(rollout=replace(rollout, status=replace(rollout.status, **fields)))

    async def standbys(self) -> dict[str, Answer]:
        spec, checks = self.obs.spec.standby, self.obs.standbys.checks
        answers = await self.ask(probe_of(spec), [check.pod for check in checks]) if spec else {}
        self.note_standbys(name for name, answer in answers.items() if answer.passed)
        return answers

    def note_standbys(self, names: Iterable[str]) -> None:
        passing = frozenset(names)
        self.obs = self._given(
            (check, Result(check.pod.metadata.name in passing)) for check in self.obs.standbys.checks
        )
        # One look cannot tell since when a pod has stood by, so it does not begin to soak now.
        self.note(standbys=Standbys(status.passing) if (status := self.obs.standbys.status) else None)

    async def keys(self) -> dict[str, Answer]:
        """Of the pods that have none yet."""
        spec, shards = self.obs.spec.shards, self.obs.shards
        if spec is None:
            return {}
        checks = {m.name: check for m in self.obs.members if not shards.of(m.name) and (check := shards.check(m))}
        answers = await self.ask(probe_of(spec), [check.pod for check in checks.values()], key=spec.key)
        self.note_keys({name: verdicts.of_key(spec, answer) for name, answer in answers.items()})
        return answers

    def note_keys(self, results: Mapping[str, Result]) -> None:
        checks = ((self.obs.shards.check(self.obs.member(name)), result) for name, result in results.items())
        self.note(sharding=self._given((check, result) for check, result in checks if check).shards.status)

    async def health(self) -> Health:
        """Asks the lookups and gates that the planner would, if no pod were being replaced."""
        while True:
            health = assess(self.obs, {}, None, None)
            if not (due := {check.key: check for check in health.checks if not self.obs.result(check)}.values()):
                return health
            self.obs = self._given(zip(due, await asyncio.gather(*map(self._result, due)), strict=True))

    async def _result(self, check: GateCheck | LeaderCheck) -> Result:
        if isinstance(check, LeaderCheck):
            answers = self.answers[check.key] = await self.ask(
                probe_of(check.last), check.pods, replicas=check.replicas
            )
            return verdicts.of_lookup(answers)
        any_pod, answers = check.gate.asks_pods and check.gate.pods == "Any", self.answers.setdefault(check.key, {})
        # Such a gate may be too costly to run in all pods at once.
        for pods in [[pod] for pod in check.pods] if any_pod else [check.pods]:
            answers |= await self.ask(probe_of(check.gate), pods, replicas=check.replicas)
        return verdicts.of_gate(answers, any_pod=any_pod)

    async def answer(self, checks: Sequence[Check]) -> None:
        """Those whose replies nobody is to see."""
        namespace = self.obs.snapshot.rollout.metadata.namespace
        results = await asyncio.gather(*(self._asking.probe(namespace, check) for check in checks))
        self.obs = self._given(zip(checks, results, strict=True))

    async def roles(self, members: Sequence[Member]) -> dict[str, Answer]:
        last = self.obs.spec.order.last
        return await self.ask(probe_of(last), pods_of(asked_who_leads(members))) if last else {}

    async def ask(
        self,
        probe: Probe | None,
        pods: Sequence[Pod],
        *,
        replicas: int | None = None,
        extra: Mapping[str, str] | None = None,
        key: str = "",
    ) -> dict[str, Answer]:
        """By pod, or under "" for a check that asks none."""
        owner, size = self.obs.snapshot.rollout.metadata.key, replicas or len(self.obs.members)
        asked = {pod.metadata.name: pod for pod in pods} if key or isinstance(probe, Exec | Http) else {"": None}
        subjects = (Subject(owner, pod, size, extra or {}, key=key) for pod in asked.values())
        answers = await asyncio.gather(*(self._asking.ask(probe, subject) for subject in subjects))
        return dict(zip(asked, answers, strict=True))

    def _given(self, results: Iterable[tuple[Check, Result]]) -> Observation:
        return self._observe(results={**self.obs.snapshot.results, **{check.key: each for check, each in results}})

    def _observe(self, **changes: Any) -> Observation:
        obs = self.obs
        return observe(dataclasses.replace(obs.snapshot, **changes), obs.now, obs.spec)


async def observe_anew(namespace: Namespace, rollout: Rollout) -> Observation:
    """What a survey starts from. Refuses a spec that is not valid, or that has no pod to ask."""
    name = rollout.metadata.name
    try:
        spec = parse_spec(rollout.spec, await expect.problem_of(rollout))
    except InvalidSpec as error:
        raise Refused(f"The spec of {name} is not valid: {error}") from None
    sets = [statefulset for statefulset in await namespace.sets() if spec.target.selects(statefulset)]
    if not sets:
        wanted = spec.target.name or f"with the labels {spec.target.selector}"
        raise Refused(f"There is no StatefulSet {wanted} in namespace {namespace.name}, so there is no pod to ask")
    pods = await namespace.pods(sets)
    # A person may not be allowed to read revisions, so older pods are taken to have the newest template's containers.
    revisions = {
        revision_check(pod.revision).key: Result(True, containers=each.spec.containers)
        for each in sets
        for pod in pods[each.metadata.name].values()
        if set(each.spec.containers) <= {container.name for container in pod.spec.containers}
    }
    # Every pod is asked anew, whatever the controller remembers of it.
    metadata, status = replace(rollout.metadata, namespace=namespace.name), replace(rollout.status, sharding=None)
    fresh = replace(rollout, metadata=metadata, status=status)
    obs = observe(Snapshot(fresh, sets, pods, results=revisions), datetime.now(UTC), replace(spec, soak="0s"))
    if unknown := unknown_containers(obs):
        raise Refused(f"The spec of {name} is not valid: spec.containers: no template has a container {some(unknown)}")
    return obs


def pods_of(members: Iterable[Member]) -> list[Pod]:
    return [member.pod for member in members if member.pod]
