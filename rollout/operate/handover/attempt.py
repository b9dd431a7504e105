"""One attempt at a hand-over: its action runs, and the lookup is asked until the planner would call it ended."""

import asyncio
import dataclasses
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from msgspec.structs import replace

from rollout.checks import verdicts
from rollout.checks.jobs import delete_job, job_name
from rollout.kube.errors import KubeError
from rollout.model.checks import Result
from rollout.model.progress import HandoverStatus
from rollout.operate.asker import Asker
from rollout.operate.namespace import Namespace
from rollout.operate.survey import Survey
from rollout.plan.choose import leave
from rollout.plan.choose.situation import Facts, Situation
from rollout.plan.observe.health import Health, by_label
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation, observe
from rollout.plan.replacement import handover

# Seconds between two lookups. While the action runs, eager ones would compete with it for the pods' CPU.
_WHILE_IT_RUNS, _AFTERWARDS = 1.0, 0.1


class Attempt:
    def __init__(self, namespace: Namespace, asking: Asker, situation: Situation, leader: Facts, heir: Member) -> None:
        self._namespace, self._asking, self._leader = namespace, asking, leader
        self._obs = situation.obs
        record = leave.hand_over(situation, leader, leave.choose(situation, leader), heir)
        run = handover.action(self._obs, record)
        assert run and record.handover
        self._run, self._record = run, record
        self.status: HandoverStatus = record.handover
        self.leaders = leader.health.leaders
        self.successor = ""
        """The pod that took over, if one was seen to."""
        self.result: Result | None = None
        """Of the action, if it has ended."""
        self.warnings: list[str] = []

    async def still_holds(self) -> bool:
        """Whether the pods are as the gates saw them, and the same ones lead."""
        gated_on = handover.circumstances(self._obs, self._leader.name)
        self._obs = await self._observe()
        leaders = (await self._look_up()).leaders
        return (handover.circumstances(self._obs, self._leader.name), leaders) == (gated_on, self.leaders)

    async def run(self, say: Callable[[str], None]) -> None:
        """An action that is cut off may leave the application half-way, so the first Ctrl-C does not stop it."""
        work = asyncio.create_task(self._to_its_end())
        try:
            await asyncio.shield(work)
        except asyncio.CancelledError:
            say(
                "A hand-over cannot be called back, so this waits for its end. Press Ctrl-C again to leave it to itself"
            )
            await work

    async def _to_its_end(self) -> None:
        self.status = replace(self.status, started_at=datetime.now(UTC))  # The gates' time is not the attempt's.
        self._record = replace(self._record, handover=self.status)
        ends_at = handover.hold(self._obs, self._leader.name, self.status).until
        assert ends_at
        action = asyncio.create_task(self._act())
        try:
            while True:
                await (asyncio.sleep(_AFTERWARDS) if action.done() else asyncio.wait([action], timeout=_WHILE_IT_RUNS))
                self.result = action.result() if action.done() else None
                await self._follow()
                # The pod stays, so an action may have to tidy up in it after leadership has moved.
                ended = self.status.moved_at or self.status.failed_at
                if ended and (self.result or datetime.now(UTC) >= ends_at):
                    break
        finally:
            action.cancel()
        if self._run.handover.job:
            await self._tidy_up()

    async def _act(self) -> Result:
        try:
            return await self._asking.probe(self._namespace.name, self._run)
        except KubeError as error:
            return Result(False, str(error), inconclusive=True)

    async def _follow(self) -> None:
        with suppress(KubeError):  # The action is under way, so the pods are taken as they were.
            self._obs = await self._observe()
        health, name = await self._look_up(), self._leader.name
        snapshot = dataclasses.replace(self._obs.snapshot, results={self._run.key: self.result} if self.result else {})
        obs = dataclasses.replace(self._obs, snapshot=snapshot, now=datetime.now(UTC))
        self.status = handover.follow(obs, {name: self._record}, health)[1].handovers[self._record.uid]
        self._record, self.leaders = replace(self._record, handover=self.status), health.leaders
        if self.status.moved_at and not self.successor:  # `status.leader` may be the leader of another set.
            self.successor = min(self.leaders - self._leader.health.leaders, default=self.status.leader)

    async def _look_up(self) -> Health:
        """In the leader's shard alone, and with no gate."""
        last, members = self._obs.spec.order.last, self._obs.shards.members.get(self._leader.shard, [])
        assert last
        if last.selector:
            return Health(by_label(last, members).leaders)
        answers = await Survey(self._asking, self._obs).roles(members)
        found = verdicts.of_lookup(answers)
        return Health(found.leaders, found.failed | {member.name for member in members if member.name not in answers})

    async def _observe(self) -> Observation:
        """Labels and readiness may move with leadership."""
        old = self._obs.snapshot
        pods = await self._namespace.pods(old.sets)
        return observe(dataclasses.replace(old, pods=pods), datetime.now(UTC), self._obs.spec)

    async def _tidy_up(self) -> None:
        """A Job that has failed stays for its log. Any other goes, so that it cannot act later."""
        job = f"job/{job_name(self._run)}"
        if self.result and not (self.result.passed or self.result.inconclusive):
            self.warnings.append(
                f"The Job is kept for a day: see {self._namespace.hint('logs', job, program='kubectl')}"
            )
            return
        try:
            await delete_job(self._namespace.client, self._namespace.name, self._run)
        except KubeError as error:
            if not (self.result and self.result.passed):
                self.warnings.append(f"If {job} was made, it may still act: {error}")
