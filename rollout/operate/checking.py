"""`check`: the leader lookup, gates and analyses, asked now. The structs are the output of `check -o json`."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Literal

from msgspec.structs import replace

from rollout.checks import expect, verdicts
from rollout.checks.answers import Answer, Subject
from rollout.checks.prometheus import Server, pattern
from rollout.model.checks import Result
from rollout.model.probes import Exec, Http, Probe, probe_of
from rollout.model.resource import Rollout
from rollout.model.spec import Analysis, Gate, Last
from rollout.model.text import some
from rollout.model.validation import InvalidSpec, parse_spec
from rollout.operate.asking import Asker, asker
from rollout.operate.errors import Refused
from rollout.operate.objects import Output
from rollout.operate.reading import Namespace
from rollout.plan.observe import health
from rollout.plan.observe.history import revision_check
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import observe
from rollout.plan.observe.obstacles import unknown_containers
from rollout.plan.snapshot import Snapshot

Kind = Literal["leader", "gate", "analysis"]
Outcome = Literal["Passed", "Failed", "Leads", "Follows", "Skipped"]

_ROLES: dict[bool | None, Outcome] = {True: "Leads", False: "Follows", None: "Failed"}


class Reply(Output):
    pod: str
    result: Outcome
    message: str = ""
    http_status: int | None = None
    expect: bool | None = None
    value: float | None = None
    output: str = ""
    stderr: str = ""


class Checked(Output):
    kind: Kind
    name: str
    result: Literal["Passed", "Failed"]
    message: str
    replies: list[Reply]


class Checkup(Output):
    namespace: str
    name: str
    passed: bool
    leaders: list[str]
    checks: list[Checked]


async def check_applied(namespace: Namespace, name: str, prometheus: Server | None) -> Checkup:
    return await check_rollout(namespace, await namespace.rollout(name), prometheus)


async def check_rollout(namespace: Namespace, rollout: Rollout, prometheus: Server | None) -> Checkup:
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
    obs = observe(Snapshot(rollout, sets, pods, results=revisions), replace(spec, soak="0s"), datetime.now(UTC))
    if unknown := unknown_containers(obs):
        raise Refused(f"The spec of {name} is not valid: spec.containers: no template has a container {some(unknown)}")
    async with asker(namespace.client, prometheus) as asking:
        run = _Run(asking, (namespace.name, name), obs.members)
        lookup = [await run.lookup(spec.order.last)] if spec.order.last else []
        others = await asyncio.gather(*map(run.gate, spec.gates), *map(run.analysis, spec.analysis))
    checks = [*lookup, *others]
    return Checkup(namespace.name, name, all(check.result == "Passed" for check in checks), run.leaders, checks)


class _Run:
    def __init__(self, asking: Asker, rollout: tuple[str, str], members: Sequence[Member]) -> None:
        self._asking = asking
        self._rollout = rollout
        self._members = members
        self._available = [member for member in members if member.available]
        self.leaders: list[str] = []

    async def lookup(self, last: Last) -> Checked:
        """An unready pod may lead, so it is asked too. That it does not answer is no failure."""
        if last.selector is not None:
            leaders = health.by_label(last, self._members).leaders
            replies = {m.name: Reply(m.name, _ROLES[m.name in leaders]) for m in self._members if m.pod}
            nobody = f"no pod has the labels {last.selector}"
        else:
            answers = await self._ask(probe_of(last), health.asked_who_leads(self._members))
            replies = {name: _reply(name, answer, _ROLES[verdicts.role(answer)]) for name, answer in answers.items()}
            nobody = "no pod answers as the leader"
        self.leaders = [name for name, reply in replies.items() if reply.result == "Leads"]
        unknown = [m.name for m in self._available if replies[m.name].result == "Failed"]
        message = f"led by {some(self.leaders)}" if self.leaders else nobody
        message = f"the role of {some(unknown)} is not known" if unknown else message
        return self._checked("leader", "order.last", bool(self.leaders) and not unknown, message, replies)

    async def gate(self, gate: Gate) -> Checked:
        members, answer = health.asked_by(gate, self._members, frozenset(self.leaders))
        if answer and gate.pods in ("Leader", "Followers") and not self.leaders:
            return Checked("gate", gate.name, "Failed", answer.message, [])
        if answer:
            return self._checked("gate", gate.name, answer.passed, answer.message, {})
        answers = await self._ask(probe_of(gate), members)
        result = verdicts.of_gate(answers, any_pod=gate.asks_pods and gate.pods == "Any")
        return self._checked("gate", gate.name, result.passed, result.message, _replies(answers))

    async def analysis(self, analysis: Analysis) -> Checked:
        updated = [member for member in self._available if member.updated]
        old = [member for member in self._available if not member.updated]
        apart = analysis.prometheus is None or (updated and old)
        note = "" if apart else "every pod stands for both the updated and the old ones"
        groups = {"ROLLOUT_UPDATED_PODS": updated or old, "ROLLOUT_OLD_PODS": old or updated}
        extra = {name: pattern(member.pod for member in group if member.pod) for name, group in groups.items()}
        answers = await self._ask(probe_of(analysis), updated or old, extra)
        result = verdicts.of_measurement(answers)
        message = "; ".join(filter(None, (result.message, note)))
        return self._checked("analysis", analysis.name, result.passed, message, _replies(answers))

    async def _ask(
        self, probe: Probe | None, members: Sequence[Member], extra: Mapping[str, str] | None = None
    ) -> dict[str, Answer]:
        assert probe, "a valid spec has one"
        pods = {m.name: m.pod for m in members} if isinstance(probe, Exec | Http) else {"": None}
        subjects = (Subject(self._rollout, pod, len(self._members), extra or {}) for pod in pods.values())
        answers = await asyncio.gather(*(self._asking.ask(probe, subject) for subject in subjects))
        return dict(zip(pods, answers, strict=True))

    def _checked(self, kind: Kind, name: str, passed: bool, message: str, replies: Mapping[str, Reply]) -> Checked:
        """In the pods' order, with those that are not available and were not asked."""
        skipped = {m.name: Reply(m.name, "Skipped", m.verdict.message) for m in self._members if not m.available}
        known = replies if "" in replies else {**skipped, **replies}
        ordered = [known[pod] for pod in ("", *(member.name for member in self._members)) if pod in known]
        return Checked(kind, name, "Passed" if passed else "Failed", message, ordered)


def _replies(answers: Mapping[str, Answer]) -> dict[str, Reply]:
    return {pod: _reply(pod, answer, "Passed" if answer.passed else "Failed") for pod, answer in answers.items()}


def _reply(pod: str, answer: Answer, result: Outcome) -> Reply:
    output, stderr = (data.decode(errors="replace") for data in (answer.output, answer.stderr))
    return Reply(pod, result, answer.problem, answer.status, answer.expect, answer.value, output, stderr)
