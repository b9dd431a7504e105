"""One attempt at one check."""

import asyncio
from collections.abc import Sequence
from contextvars import ContextVar
from datetime import datetime

from msgspec.structs import replace

from rollout.checks import expect, http, jobs, prometheus, verdicts
from rollout.checks.answers import HOOK_TIMEOUT, Answer, Failure, Subject, pod_variables
from rollout.checks.commands import Commands, require_same
from rollout.checks.inspection import Inspector
from rollout.checks.limits import Attempt, Limits, abandon
from rollout.checks.objects import Objects
from rollout.checks.rotation import Rotation
from rollout.checks.secrets import Secrets
from rollout.checks.sessions import Sessions
from rollout.kube.client import Client
from rollout.kube.discovery import Discovery
from rollout.kube.errors import Forbidden, KubeError, NotFound, NotLeader
from rollout.kube.resources import CLAIMS, NODES, REVISIONS
from rollout.model.checks import (
    Check,
    ClaimCheck,
    GateCheck,
    HandoverRun,
    HookRun,
    Inspection,
    LeaderCheck,
    Measurement,
    Result,
    RevisionCheck,
    ShardCheck,
    StandbyCheck,
    ZoneCheck,
)
from rollout.model.durations import parse_duration
from rollout.model.meta import Object, View
from rollout.model.probes import Exec, Http, Probe, Prometheus, ResourceRef, probe_of, timeout_of
from rollout.model.spec import Handover, Hook
from rollout.model.workloads import ControllerRevision, Pod, template_containers, template_digest

ASKING = ContextVar("asking", default="")
"""The name of the rollout that this task works for, and whose share of the limits it uses."""


class _NodeSpec(View):
    unschedulable: bool = False


class _Node(Object):
    spec: _NodeSpec | None = None


class Prober:
    def __init__(
        self,
        client: Client,
        sessions: Sessions,
        prometheus: prometheus.Server | None = None,
        *,
        reach: http.Reach = http.directly,
        show: bool = False,
    ) -> None:
        """`show` keeps the output in each answer, for a person who asks with rights of their own."""
        self.client = client
        self.prometheus = prometheus
        self.secrets = Secrets(client)
        self._sessions = sessions
        self._reach = reach
        self._show = show
        self._limits = Limits()
        self._commands = Commands(client)
        self._rotation = Rotation()
        self._discovery = Discovery(client)
        self._objects = Objects(client, self._discovery)

    async def probe(self, namespace: str, check: Check) -> Result:
        """Raises `KubeError` for an inspection, a claim, a hook or a hand-over. A Job may be running all the same."""
        subject = Subject((namespace, ASKING.get()), replicas=getattr(check, "replicas", 0))
        match check:
            case GateCheck() if check.gate.pods == "Any":
                probe = probe_of(check.gate)
                answers = await self._rotation.until_one_passes(
                    check.gate.name, check.pods, lambda pod: self.ask(probe, replace(subject, pod=pod))
                )
                return verdicts.of_gate(answers, any_pod=True)
            case GateCheck():
                return verdicts.of_gate(await self._ask_all(check.gate, check.pods, subject))
            case LeaderCheck():
                return verdicts.of_lookup(await self._ask_all(check.last, check.pods, subject))
            case ShardCheck():
                subject = replace(subject, pod=check.pod, key=check.shards.key)
                return verdicts.of_key(check.shards, await self.ask(probe_of(check.shards), subject))
            case StandbyCheck():
                return verdicts.of_gate(await self._ask_all(check.standby, [check.pod], subject))
            case Measurement():
                groups = {"ROLLOUT_UPDATED_PODS": check.updated, "ROLLOUT_OLD_PODS": check.old}
                subject = replace(subject, extra={name: prometheus.pattern(pods) for name, pods in groups.items()})
                return verdicts.of_measurement(await self._ask_all(check.analysis, check.updated, subject))
            case HookRun():
                subject = replace(subject, pod=check.pod, about=check.about, timeout=HOOK_TIMEOUT)
                return await self._act(check, check.hook, subject)
            case HandoverRun():
                pod = check.leader if check.handover.pod == "Leader" else check.candidate
                extra = pod_variables(check.leader) | pod_variables(check.candidate, "CANDIDATE")
                subject = replace(subject, pod=pod, extra=extra, timeout=parse_duration(check.handover.timeout))
                return await self._act(check, check.handover, subject)
            case ZoneCheck() | RevisionCheck():
                return await self._look_up(namespace, check)
            case ClaimCheck():
                return Result(
                    True, reused=any([await self._is_older(namespace, c, check.left_at) for c in check.claims])
                )
            case Inspection():
                inspector = Inspector(self.client, self._discovery, namespace, has_prometheus=bool(self.prometheus))
                return Result(True, missing=await inspector.missing(check))

    async def ask(self, probe: Probe | None, subject: Subject) -> Answer:
        """Only a key that is made from the pod alone has no `probe`."""
        attempt = Attempt(self._limits, subject, timeout_of(probe, subject.timeout), show=self._show)
        asking = self._answer(probe, attempt)
        return await (self._commands.see_through(attempt, asking) if isinstance(probe, Exec) else asking)

    async def until_changed(self, namespace: str, ref: ResourceRef, replicas: int) -> None:
        await self._objects.until_changed(namespace, ref, replicas)

    def hang_up(self) -> None:
        """On the commands that outlast their checks."""
        self._commands.hang_up()

    async def _answer(self, probe: Probe | None, attempt: Attempt) -> Answer:
        answer, subject = attempt.answer, attempt.subject
        try:
            async with attempt:
                if probe:
                    await self._ask(probe, attempt)
                if subject.key:
                    answer.key = await expect.key(subject.key, attempt)
        except Failure as failure:
            answer.fault, answer.problem = failure.fault, str(failure)
        finally:
            if not self._show:
                answer.output = bytearray()
        return answer

    async def _ask(self, probe: Probe, attempt: Attempt) -> None:
        if not isinstance(probe, ResourceRef):
            await attempt.take_socket()
        match probe:
            case ResourceRef():
                await self._objects.ask(probe, attempt)
            case Exec():
                stdin = await self.secrets.stdin(attempt.subject.namespace, probe)
                await self._commands.ask(probe, stdin, attempt)
            case Http():
                login = await self.secrets.login(attempt.subject.namespace, probe)
                if attempt.subject.acts and attempt.subject.pod:
                    await require_same(self.client, attempt.subject.pod)
                if attempt.subject.acts and not self.client.may_write():  # The client guards commands and Jobs.
                    raise NotLeader("This process no longer holds the Lease")
                await http.ask(self._sessions, self._reach, probe, login, attempt)
            case Prometheus():
                await prometheus.ask(self._sessions.once, self.prometheus, probe, attempt)

    async def _ask_all(self, user: View, pods: Sequence[Pod], subject: Subject) -> verdicts.Answers:
        probe = probe_of(user)
        assert probe, "a valid spec has one"
        if not isinstance(probe, Exec | Http):
            return {"": await self.ask(probe, subject)}
        tasks = {pod.metadata.name: asyncio.create_task(self.ask(probe, replace(subject, pod=pod))) for pod in pods}
        try:
            if tasks:
                await asyncio.wait(tasks.values())
            return {name: task.result() for name, task in tasks.items()}
        finally:
            for task in tasks.values():
                abandon(task)

    async def _act(self, run: HookRun | HandoverRun, action: Hook | Handover, subject: Subject) -> Result:
        subject = replace(subject, acts=True)
        if probe := probe_of(action):
            return verdicts.of_hook(await self.ask(probe, subject))
        assert action.job, "a valid spec has one"
        async with self._limits.sockets.one(subject.rollout):
            return await jobs.run_job(self.client, run, action.job, subject)

    async def _is_older(self, namespace: str, claim: str, moment: datetime) -> bool:
        try:
            made_at = (await self.client.get(CLAIMS.path(namespace, claim), Object)).metadata.creation_timestamp
        except (NotFound, Forbidden) as error:
            return isinstance(error, Forbidden)
        return made_at is None or made_at <= moment  # Its time is cut to seconds, so in doubt it is.

    async def _look_up(self, namespace: str, check: ZoneCheck | RevisionCheck) -> Result:
        try:
            if isinstance(check, ZoneCheck):
                node = await self.client.get(NODES.path(name=check.node), _Node)
                cordoned = node.spec is not None and node.spec.unschedulable
                return Result(True, zone=node.metadata.labels.get(check.label, ""), cordoned=cordoned)
            revision = await self.client.get(REVISIONS.path(namespace, check.revision), ControllerRevision)
        except NotFound:
            return Result(True)
        except KubeError as error:
            return Result(False, str(error), inconclusive=True)
        template = revision.raw_template
        if not template:
            return Result(True)
        return Result(True, template=template_digest(template), containers=template_containers(template))
