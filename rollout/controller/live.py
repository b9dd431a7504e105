"""Live reads, which bring the cache up to date for a rollout whatever its watches do."""

import asyncio
from collections.abc import Awaitable, Collection, Sequence
from functools import partial

from rollout.controller.cache import Cache, known_sets, named_sets, set_of
from rollout.model.meta import Key
from rollout.model.resource import Rollout
from rollout.model.workloads import POD_NAME_LABEL

# A selector saves the API server little: it may still have to decode the whole namespace. So once this share of a
# namespace's sets is asked for, one list of everything is cheaper than a list for each.
_WORTH_ONE_LIST = 1 / 20
# A read that hangs holds up the next one for no longer than this.
_PATIENCE = 2.0


class LiveReader:
    """Those who ask while their namespace is being read share the next read, which begins after they asked."""

    def __init__(self) -> None:
        self._waiting: dict[str, list[tuple[Rollout, asyncio.Future[None]]]] = {}
        self._readers: dict[str, asyncio.Task[None]] = {}
        self._reads: set[asyncio.Task[None]] = set()

    async def read(self, cache: Cache, rollout: Rollout) -> None:
        namespace, done = rollout.metadata.namespace, asyncio.get_running_loop().create_future()
        self._waiting.setdefault(namespace, []).append((rollout, done))
        if namespace not in self._readers:
            self._readers[namespace] = asyncio.create_task(self._serve(cache, namespace))
        await done

    async def stop(self) -> None:
        tasks = [*self._readers.values(), *self._reads]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _serve(self, cache: Cache, namespace: str) -> None:
        while batch := self._waiting.pop(namespace, None):
            self._reads.add(read := asyncio.create_task(_read(cache, namespace, [rollout for rollout, _ in batch])))
            read.add_done_callback(self._reads.discard)
            read.add_done_callback(partial(_answer, [done for _, done in batch]))
            await asyncio.wait([read], timeout=_PATIENCE)
        del self._readers[namespace]


def _answer(waiting: list[asyncio.Future[None]], read: asyncio.Task[None]) -> None:
    error = None if read.cancelled() else read.exception()
    for done in waiting:
        if done.cancelled() or read.cancelled():
            done.cancel()
        elif error is None:
            done.set_result(None)
        else:
            done.set_exception(error)


async def _read(cache: Cache, namespace: str, rollouts: Sequence[Rollout]) -> None:
    """Pods come last, since they change most."""
    whole = (namespace, "")
    everything = len(rollouts) > max(1, _WORTH_ONE_LIST * len(cache.sets.group(whole)))
    reads = [cache.budgets.read_group(whole)]
    if everything:
        reads.append(cache.rollouts.read_group(whole))
    else:
        reads += [cache.rollouts.read(rollout.metadata.key) for rollout in rollouts]
    if everything or any(rollout.target.selector for rollout in rollouts):
        reads.append(cache.sets.read_group(whole))
    else:
        reads += [cache.sets.read(key) for rollout in rollouts for key in named_sets(rollout)]
    await _all(reads)

    # Only pods that the watch reports may enter the cache: any other would stay as it is now for ever.
    selectors = {s.metadata.key: f"{POD_NAME_LABEL},{s.spec.selector}" for r in rollouts for s in cache.sets_of(r)}
    selectors |= {key: POD_NAME_LABEL for r in rollouts for key in known_sets(r) if cache.sets.get(key) is None}
    for activity in filter(None, map(cache.activity.get, selectors)):
        activity.set_changed = float("-inf")  # What this read has changed is no word from the watch.
    if everything and selectors:
        await cache.pods.read_groups(list(selectors), POD_NAME_LABEL)
    else:
        await _all([cache.pods.read_group(key, selector) for key, selector in selectors.items()])
    await _all([cache.pods.read(key) for key in _reserved_beside(cache, namespace, selectors)])


def _reserved_beside(cache: Cache, namespace: str, own: Collection[Key]) -> set[Key]:
    """Unready pods for which other rollouts keep room in our budgets. One may have recovered unseen."""
    budgets = cache.budgets.group((namespace, "")).values()
    rollouts = cache.rollouts.group((namespace, "")).values() if budgets else ()
    names = (record.pod for rollout in rollouts for record in rollout.status.replacements if record.reserves_room)
    pods = (cache.pods.get((namespace, name)) for name in names)
    others = [pod for pod in pods if pod and not pod.ready and set_of(pod.metadata.key) not in own]
    ours = [pod for key in own for pod in cache.pods.group(key).values()] if others else []
    shared = [budget for budget in budgets if any(map(budget.selects, ours))]
    return {pod.metadata.key for pod in others if any(budget.selects(pod) for budget in shared)}


async def _all(reads: Sequence[Awaitable[None]]) -> None:
    """Raises the first failure once all have ended, so that none runs on without an owner."""
    for outcome in await asyncio.gather(*reads, return_exceptions=True):
        if outcome is not None:
            raise outcome
