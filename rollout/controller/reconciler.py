"""One reconcile of one rollout: snapshot, plan, act, report. It never sleeps, and waits for no pod, gate or hook."""

import asyncio
import time
from collections.abc import Coroutine, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from msgspec.structs import replace

from rollout.checks.runner import Runner
from rollout.controller import (
    adoption,
    compiling,
    configuration,
    failures,
    freshness,
    revisions,
    status,
    story,
    timeline,
)
from rollout.controller.cache import Cache, WatchActivity, known_sets, set_of
from rollout.controller.events import Recorder
from rollout.controller.freshness import Evidence
from rollout.controller.lifecycle import Lifecycle
from rollout.controller.live import LiveReader
from rollout.controller.memory import Gone, Memory
from rollout.controller.metrics import Metrics
from rollout.controller.protection import Protection
from rollout.controller.queue import Queue
from rollout.controller.removal import Changed, EvictionRefused, Remover, not_yet_shown
from rollout.kube.client import Client
from rollout.kube.errors import Conflict, NotLeader
from rollout.model.checks import HandoverRun, HookRun
from rollout.model.meta import Key
from rollout.model.resource import Phase, Reason, Rollout
from rollout.model.workloads import Pod
from rollout.plan.planner import plan as make_plan
from rollout.plan.snapshot import Plan, Snapshot

# Each request has a time-out, so this is reached only behind a long queue of requests that all run into theirs.
_LONGEST_RECONCILE = 120.0
# Timers follow the monotonic clock, and plans the wall clock, which can be set.
_LONGEST_TIMER = 300.0


@dataclass
class Tools:
    """What all reconciles share."""

    client: Client
    queue: Queue
    checks: Runner
    events: Recorder
    metrics: Metrics
    remover: Remover
    lifecycle: Lifecycle
    protection: Protection
    writer: status.StatusWriter
    shard: str
    memories: Mapping[Key, Memory] = field(default_factory=dict)
    live: LiveReader = field(default_factory=LiveReader)


class Reconcile:
    def __init__(self, tools: Tools, cache: Cache, memory: Memory) -> None:
        self.tools = tools
        self.cache = cache
        self.memory = memory
        self.taken_from = memory.stored.status.shard
        """A shard that is known not to run. If any other shows up in status, the rollout is no longer ours."""

    async def run(self) -> None:
        tools, cache, memory = self.tools, self.cache, self.memory
        circumstances = failures.circumstances(cache, memory)
        if failures.backing_off(memory, circumstances):
            self._wake_in(memory.retry.at - time.monotonic())
            return
        conflicts = memory.retry.conflicts
        if error := await self._attempt(self._work()):
            memory.show_failure(failures.announce(tools.events, memory, error), cache.rollouts.get(memory.key))
        story.tell(tools.events, tools.metrics, memory)
        # Status is written on every way out, and a failure of that write never hides an earlier one.
        if write_error := await self._attempt(self._report()):
            failures.announce(tools.events, memory, write_error)
        if error := error or write_error:
            failures.back_off(memory, error, circumstances)
            self._wake_in(memory.retry.at - time.monotonic())
        elif memory.retry.conflicts == conflicts:
            failures.recover(memory)
        (tools.metrics.failed if error and not isinstance(error, EvictionRefused) else tools.metrics.succeeded).inc()

    async def _work(self) -> None:
        tools, cache, memory = self.tools, self.cache, self.memory
        failures.resume(memory)
        if memory.removals.doubtful:
            await self._settle_doubts()
        snapshot = self._snapshot()
        if await tools.lifecycle.prepare(cache, memory, snapshot):
            snapshot = self._snapshot()
        planned = await self._confirmed(snapshot)
        if planned is None:
            return

        plan, snapshot = planned
        planned_at = time.monotonic()
        await self._accept(plan, snapshot)
        self._follow_up(plan)
        tools.checks.want(memory.key, plan.checks, busy=bool(plan.removals))
        if plan.removals:
            await self._remove(plan, planned_at)
        for restore in plan.restores:
            cache.sets.written(await revisions.restore_template(tools.client, restore.statefulset, restore.revision))
            message = f"StatefulSet {restore.statefulset.metadata.name} is back on the template of {restore.revision}"
            tools.events.post(memory, "RolledBack", message)
        if memory.status.phase is Phase.COMPLETE:
            await self._mark_revisions_current()
        await tools.lifecycle.clean_up(cache, memory, self._rollout())

    async def _report(self) -> None:
        self._rollout()
        wait = status.due_in(self.memory, releasing=len(self.cache.activity))
        if wait == 0:
            await self.tools.writer.write(self.cache, self.memory)
        elif wait is not None:
            self._wake_in(wait)

    async def _attempt(self, work: Coroutine[None, None, None]) -> Exception | None:
        """Returns what went wrong. A conflict is not wrong: it means that there is news to read."""
        memory = self.memory
        try:
            async with asyncio.timeout(_LONGEST_RECONCILE):
                try:
                    await work
                except (Conflict, Changed):
                    too_many = failures.conflicted(memory)
                    await self._read_live()
                    if too_many:
                        raise
                    self.tools.queue.add(memory.key)
        except (Gone, compiling.Compiling):
            pass
        except NotLeader:
            self._wake_in(1.0)  # The Lease may yet be renewed. If not, the queue is stopped.
        except Exception as error:  # One rollout's trouble must not stop the others.
            return error
        return None

    def _rollout(self) -> Rollout:
        """As the cache has it, but with the latest status."""
        rollout = self.cache.rollouts.get(self.memory.key)
        if rollout is None or rollout.metadata.uid != self.memory.uid or not self.cache.synced:
            raise Gone
        self.memory.see(rollout)
        if self.memory.stored.status.shard not in (self.tools.shard, self.taken_from):
            self.tools.queue.add(self.memory.key)
            raise Gone
        return replace(rollout, status=self.memory.status)

    async def _read_live(self) -> None:
        before = self._rollout()
        await self.tools.live.read(self.cache, before)
        if self._rollout().target != before.target:  # The sets that were read are no longer the ones that matter.
            await self._read_live()

    def _snapshot(self) -> Snapshot:
        cache, memory, rollout = self.cache, self.memory, self._rollout()
        sets = cache.sets_of(rollout)
        pods = {key[1]: cache.pods.group(key) for key in (*(s.metadata.key for s in sets), *known_sets(rollout))}
        budgets = list(cache.budgets.group((memory.key[0], "")).values())
        return Snapshot(
            rollout=rollout,
            sets=sets,
            pods=pods,
            budgets=budgets,
            reserved=list(self._reserved_by_others()) if budgets else (),
            rivals=cache.rivals_of(rollout, sets),
            removed=not_yet_shown(memory, pods.values()),
            contested=adoption.contested(memory).keys(),
            results=self.tools.checks.results(memory.key),
            in_charge_since=memory.since,
            working_since=memory.retry.working_since,
            expect_problem=compiling.verdict(memory, rollout, self.tools.queue.add),
        )

    def _reserved_by_others(self) -> Iterator[Pod]:
        """A memory has a plan's status before it is stored, so two rollouts of one process never take the same room."""
        namespace = self.memory.key[0]
        for other in self.cache.rollouts.group((namespace, "")).values():
            memory = self.tools.memories.get(other.metadata.key)
            for record in (memory.status if memory else other.status).replacements if memory is not self.memory else ():
                pod = self.cache.pods.get((namespace, record.pod))
                if pod and record.reserves_room:
                    yield pod

    def _plan(self, snapshot: Snapshot) -> Plan:
        return configuration.added_to(make_plan(snapshot, datetime.now(UTC)), snapshot, self.memory)

    async def _confirmed(self, snapshot: Snapshot) -> tuple[Plan, Snapshot] | None:
        """The plan, made again from a live read if it acts on more than the cache can prove."""
        memory, checks, plan = self.memory, self.tools.checks, self._plan(snapshot)
        actions = (check for check in plan.checks.values() if isinstance(check, HookRun | HandoverRun))
        starts_hook = any(not checks.is_running(memory.key, action) for action in actions)
        evidence = freshness.weigh(plan, memory, self.cache, starts_hook=starts_hook)
        if evidence is Evidence.COMING:
            self._wake_in(freshness.SET_PATIENCE)
            return None
        if evidence is Evidence.NEEDS_LIVE_READ:
            await self._read_live()
            plan = self._plan(snapshot := self._snapshot())
            freshness.confirm(memory, plan)
        return plan, snapshot

    async def _accept(self, plan: Plan, snapshot: Snapshot) -> None:
        """Take its status, and store that first if the next action rests on it."""
        tools, memory = self.tools, self.memory
        noted, ended = timeline.advance(plan, snapshot, datetime.now(UTC))
        planned = replace(plan.status, shard=tools.shard, timeline=noted)
        with memory.taking(tools.protection.shown_in(planned, self.cache, replace(snapshot.rollout, status=planned))):
            story.tell_notices(tools.events, memory, plan.notices)
            if (plan.write_ahead and status.ahead_of_store(memory)) or memory.stored.status.shard != tools.shard:
                await tools.writer.write(self.cache, memory)
        for bar in ended:
            tools.metrics.observe_stages(bar)

    def _follow_up(self, plan: Plan) -> None:
        tools, memory = self.tools, self.memory
        if not memory.retry.at:  # A retry may fail as before, and then there is nothing new to tell.
            story.tell(tools.events, tools.metrics, memory)
        for took in plan.finished:
            tools.metrics.replacement_seconds.observe(took.total_seconds())
        for target in plan.status.targets:
            if plan.status.release is not None or plan.status.evictions:
                self.cache.activity.setdefault((memory.key[0], target.name), WatchActivity())
            elif plan.status.phase is Phase.COMPLETE:
                self.cache.activity.pop((memory.key[0], target.name), None)
        if plan.wake_at is not None:
            self._wake_in((plan.wake_at - datetime.now(UTC)).total_seconds())
        if plan.status.obstacle is Reason.ADOPTION_REVERTED:
            self._wake_in(min(adoption.contested(memory).values(), default=0.0))

    async def _remove(self, plan: Plan, planned_at: float) -> None:
        uids = {removal.pod.metadata.uid for removal in plan.removals}
        for activity in filter(None, (self.cache.activity.get(set_of(r.pod.metadata.key)) for r in plan.removals)):
            activity.removing = uids
        try:
            await self.tools.remover.remove_all(self.memory, plan.removals, planned_at)
        finally:
            uids.intersection_update(self.memory.removals.done)  # If one stays, its end will be news.
        removed = (removal.pod for removal in plan.removals if removal.pod.metadata.uid in self.memory.removals.done)
        if any((cached := self.cache.pods.get(p.metadata.key)) and cached.metadata is p.metadata for p in removed):
            self.cache.pods.watch.expect_event()
        # Its checks would be repeated until the next plan stops them.
        self.tools.queue.add_soon(self.memory.key, 0 if plan.checks else len(self.cache.activity))

    async def _settle_doubts(self) -> None:
        await self._read_live()
        for removal in list(self.memory.removals.doubtful.values()):
            self.tools.remover.settle(self.memory, removal, self.cache.pods.get(removal.pod.metadata.key))

    async def _mark_revisions_current(self) -> None:
        for target in self.memory.status.targets:
            statefulset = self.cache.sets.get((self.memory.key[0], target.name))
            revision = target.current_revision
            if statefulset and statefulset.status.current_revision != revision == statefulset.status.update_revision:
                self.cache.sets.written(await revisions.mark_current(self.tools.client, statefulset))

    def _wake_in(self, seconds: float) -> None:
        self.tools.queue.add_after(self.memory.key, min(seconds, _LONGEST_TIMER))
