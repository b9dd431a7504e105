"""The controller process: wiring, start-up, leader election and shutdown."""

import asyncio
import logging
import signal
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rollout import __version__
from rollout.checks.prober import Prober
from rollout.checks.prometheus import Server
from rollout.checks.runner import Runner
from rollout.checks.sessions import new_sessions
from rollout.controller import health, removal
from rollout.controller.adoption import Adopter
from rollout.controller.cache import Cache
from rollout.controller.events import Recorder
from rollout.controller.leader import Leader
from rollout.controller.lifecycle import Lifecycle
from rollout.controller.memory import Memory
from rollout.controller.metrics import Metrics
from rollout.controller.protection import Protection, WebhookSettings, trial_pod
from rollout.controller.queue import Queue
from rollout.controller.reconciler import Tools
from rollout.controller.removal import Remover
from rollout.controller.shards import Shard, lease_name
from rollout.controller.status import StatusWriter
from rollout.kube.client import Client, connect
from rollout.kube.errors import ApiError, ConfigError, Forbidden, KubeError, NotFound, NotServed
from rollout.kube.lease import Lease
from rollout.kube.resources import ROLLOUTS
from rollout.model.meta import Key, Selector

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    kubeconfig: str | None
    context: str | None
    namespaces: Sequence[str]
    selector: Selector | None
    metrics_address: tuple[str, int] | None
    leader_elect: bool
    prometheus_url: str | None
    prometheus_headers: tuple[tuple[str, str], ...] = ()
    prometheus_token_file: Path | None = None
    prometheus_ca_file: Path | None = None
    webhooks: WebhookSettings | None = None

    @property
    def prometheus(self) -> Server | None:
        url = self.prometheus_url
        return (
            Server(url, self.prometheus_headers, self.prometheus_token_file, self.prometheus_ca_file) if url else None
        )


async def run(settings: Settings) -> None:
    """Until SIGTERM or SIGINT. Raises `KubeError` for what no retry can mend."""
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await _until_one_ends(_connect_and_run(settings), stop.wait())
    log.info("Stopped")


async def _connect_and_run(settings: Settings) -> None:
    async with connect(settings.kubeconfig, settings.context) as client, new_sessions() as sessions:
        await Process(settings, client, Prober(client.lane(8), sessions, settings.prometheus)).run()


class Process:
    def __init__(self, settings: Settings, client: Client, prober: Prober) -> None:
        self._settings = settings
        self._client = client
        self._prober = prober
        self._queue = Queue()
        self._memories: dict[Key, Memory] = {}
        self._metrics = Metrics(self._memories)
        self._caches = {name: Cache(client, name or None, self._queue) for name in settings.namespaces or [""]}
        self._ready = False
        self._can_answer: Callable[[], bool] = lambda: True
        lease = (client.namespace, lease_name(settings.namespaces, settings.selector))
        self._trial_pod = trial_pod(lease)
        self._lease: Lease | None = None
        if settings.leader_elect:
            self._lease = Lease(client.lane(1), lease)
            client.guard_writes(self._lease.held)

        self._metrics.queue_depth.set_function(self._queue.__len__)
        client.count_replies(self._count_reply)
        self._informers = [informer for cache in self._caches.values() for informer in cache.informers]
        for informer in self._informers:
            informer.watch.on_restart = partial(self._count_restart, informer.resource.plural)

    async def run(self) -> None:
        heartbeat = health.Heartbeat()
        async with AsyncExitStack() as stack:
            if address := self._settings.metrics_address:
                try:
                    stack.enter_context(
                        health.serving(address, self._metrics.registry, heartbeat.beats, self._is_ready)
                    )
                except OSError as error:
                    where = f"{address[0]}:{address[1]}"
                    advice = "choose another with --metrics-address"
                    raise ConfigError(f"Cannot listen on {where} ({error.strerror}): {advice}") from None
            chores = await self._serve(self._settings.webhooks, stack) if self._settings.webhooks else []
            await _until_one_ends(heartbeat.run(), self._watch_and_lead(), *chores)

    async def _serve(self, settings: WebhookSettings, stack: AsyncExitStack) -> list[Coroutine[None, None, None]]:
        from rollout.controller.webhooks import Cached, Webhooks

        # A client of their own, because a standby writes too.
        client = await stack.enter_async_context(connect(self._settings.kubeconfig, self._settings.context))
        client.count_replies(self._count_reply)
        known = Cached(self._caches, self._settings.selector, self._lease)
        webhooks = Webhooks(settings, client, known, lambda: self._ready, self._trial_pod, self._metrics.registry)
        self._can_answer = lambda: webhooks.serving
        await stack.enter_async_context(webhooks.listening())
        return webhooks.chores()

    async def _watch_and_lead(self) -> None:
        await self._check_installation()
        scope = ", ".join(self._settings.namespaces) or "all namespaces"
        log.info("rollout %s is watching %s at %s", __version__, scope, self._client.server)
        await _until_one_ends(self._take_turns(), *(informer.watch.run() for informer in self._informers))

    async def _check_installation(self) -> None:
        try:
            await self._client.send("GET", ROLLOUTS.path(next(iter(self._caches))), params={"limit": "1"})
        except (NotFound, NotServed):
            advice = "install it with `rollout crd | kubectl apply -f -`"
            raise KubeError(f"The cluster has no StatefulRollout CRD: {advice}") from None
        except ApiError as error:
            if error.status in (401, 403):
                raise
            await asyncio.sleep(error.retry_after)  # The watches keep trying.

    async def _take_turns(self) -> None:
        while not all(cache.synced for cache in self._caches.values()):
            await asyncio.sleep(0.02)
        self._ready = True
        if self._lease is None:
            return await self._lead("", asyncio.Event().wait())
        name = "/".join(self._lease.key)
        try:
            while True:
                log.info("Standing by for the Lease %s", name)
                await self._acquire(self._lease)
                log.info("Leading, with the Lease %s as %s", name, self._lease.identity)
                await self._lead(name, self._lease.keep())
                log.warning("The Lease %s is lost, so all work has stopped", name)
        finally:
            await self._lease.release()

    async def _acquire(self, lease: Lease) -> None:
        try:
            await lease.acquire()
        except (Forbidden, NotFound) as error:
            advice = f"allow get, create and update on Leases in namespace {lease.key[0]}, or pass --no-leader-elect"
            raise KubeError(f"The Lease cannot be taken ({error}): {advice}") from None

    async def _lead(self, shard_name: str, term: Coroutine[None, None, object]) -> None:
        client = self._client
        # Each kind of request has a lane of its own, so that no report can hold up a removal.
        events = Recorder(client.lane(1))
        tools = Tools(
            client=client,
            queue=self._queue,
            checks=Runner(self._prober, self._queue.add),
            events=events,
            metrics=self._metrics,
            remover=Remover(client.lane(removal.AT_ONCE), events),
            lifecycle=Lifecycle(client, Adopter(client, events, webhooks=self._settings.webhooks is not None)),
            protection=Protection(client.lane(4), self._queue.add, self._settings.webhooks, self._trial_pod),
            writer=StatusWriter(client.lane(8)),
            shard=shard_name,
            memories=self._memories,
        )
        leader = Leader(tools, Shard(client, shard_name, self._settings.selector), self._cache_of, self._memories)
        posting = asyncio.create_task(events.run())
        self._metrics.leader.set(1)
        self._queue.start(leader.reconcile)
        try:
            for cache in self._caches.values():
                cache.activity.clear()
                cache.notify_all()
            await term
        finally:
            self._metrics.leader.set(0)
            await leader.stop()
            posting.cancel()

    def _cache_of(self, namespace: str) -> Cache:
        return self._caches.get(namespace) or self._caches[""]

    def _is_ready(self) -> bool:
        return self._ready and self._can_answer()

    def _count_reply(self, method: str, code: int) -> None:
        self._metrics.requests.labels(method, code).inc()

    def _count_restart(self, resource: str, cause: str) -> None:
        self._metrics.watch_restarts.labels(resource, cause).inc()


async def _until_one_ends(*works: Coroutine[None, None, object]) -> None:
    """Then cancel the others, wait for them, and raise what the first raised."""
    tasks = [asyncio.create_task(work) for work in works]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()
