"""The finalizer, and the cleanup that it holds a deletion for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rollout.controller.adoption import Adopter, adopted_by, contested
from rollout.controller.cache import Cache
from rollout.controller.memory import Gone, Memory
from rollout.kube.client import Client
from rollout.kube.errors import Conflict, KubeError, NotFound, NotLeader
from rollout.kube.resources import ROLLOUTS
from rollout.model.meta import FINALIZER, Condition
from rollout.model.resource import Reason, Rollout
from rollout.model.text import shorten
from rollout.model.workloads import StatefulSet
from rollout.plan.observe.observation import read_spec
from rollout.plan.observe.obstacles import conflict
from rollout.plan.snapshot import Snapshot

_ADDED = Condition("Finalized", "True", "Added")
_NOT_NEEDED = Condition("Finalized", "True", "NotNeeded")


def _may_need_undoing(rollout: Rollout) -> bool:
    """By the raw spec, which also serves when some other field is invalid."""
    return bool(rollout.spec.get("adopt") or any(rollout.spec.get("hooks", {}).values()))


def _would_adopt(rollout: Rollout, statefulset: StatefulSet) -> bool:
    can_undo = FINALIZER in rollout.metadata.finalizers and rollout.metadata.deletion_timestamp is None
    return can_undo and bool(rollout.spec.get("adopt")) and rollout.target.selects(statefulset)


@dataclass
class Lifecycle:
    client: Client
    adopter: Adopter

    async def prepare(self, cache: Cache, memory: Memory, snapshot: Snapshot) -> bool:
        """Take the finalizer before anything that would need undoing, then adopt. True if anything was written."""
        rollout = snapshot.rollout
        if rollout.metadata.deletion_timestamp or not _may_need_undoing(rollout):
            return False
        wrote = FINALIZER not in rollout.metadata.finalizers
        if wrote:
            with _failure_shown_in(memory, "Finalized", "AddFailed", "The finalizer cannot be added"):
                await self._set_finalizers(cache, memory, rollout, (*rollout.metadata.finalizers, FINALIZER))
            memory.show(_ADDED)

        if not rollout.spec.get("adopt") or read_spec(rollout, snapshot.expect_problem)[1] or conflict(snapshot):
            return wrote
        for statefulset in snapshot.sets:
            settled = statefulset.on_delete or statefulset.metadata.deletion_timestamp
            if rollout.target.selects(statefulset) and not (settled or statefulset.metadata.name in contested(memory)):
                await self.adopter.adopt(cache, memory, statefulset)
                wrote = True
        return wrote

    async def clean_up(self, cache: Cache, memory: Memory, rollout: Rollout) -> None:
        """Give back the sets that are no longer wanted, and drop the finalizer once nothing is left to undo."""
        deleting = rollout.metadata.deletion_timestamp is not None
        held, told = FINALIZER in rollout.metadata.finalizers, memory.status.condition("Finalized")
        # `kubectl replace` can take the finalizer off along with `adopt`, but it leaves the status.
        if not held and (told is None or told.reason == _NOT_NEEDED.reason):
            memory.show(_NOT_NEEDED)
            return
        if held:
            memory.show(_ADDED)
        # A mistake in the spec must not hand the sets to the built-in controller.
        if memory.status.obstacle is Reason.INVALID_SPEC:
            return
        if deleting and (memory.status.replacements or memory.status.release_hooks or memory.status.scaling):
            reason = "HookFailed" if memory.status.reason == Reason.HOOK_FAILED else "HooksOwed"
            memory.show(Condition("CleanedUp", "False", reason, memory.status.message))
            return

        leaving = deleting or not _may_need_undoing(rollout)
        adopting = not deleting and rollout.spec.get("adopt")
        with _failure_shown_in(memory, "CleanedUp", "CleanupFailed", "The cleanup has failed"):
            if leaving:  # The cache may lack an adoption whose reply was lost.
                await cache.sets.read_group((memory.key[0], ""))
                if not cache.synced:
                    raise Gone
            owing = {record.statefulset for record in memory.status.replacements if rollout.spec.get("hooks")}
            unwanted = [s for s in adopted_by(cache, memory) if not (adopting and rollout.target.selects(s))]
            for statefulset in unwanted:
                if statefulset.metadata.name not in owing or leaving:
                    await self._let_go(cache, memory, rollout, statefulset)
        if leaving or unwanted or memory.status.condition("CleanedUp"):
            memory.show(Condition("CleanedUp", "True", "NothingLeft"))
        if leaving:
            others = tuple(finalizer for finalizer in rollout.metadata.finalizers if finalizer != FINALIZER)
            with _failure_shown_in(memory, "Finalized", "RemoveFailed", "The finalizer cannot be removed"):
                if held:
                    await self._set_finalizers(cache, memory, rollout, others)
            memory.show(_NOT_NEEDED)

    async def _let_go(self, cache: Cache, memory: Memory, rollout: Rollout, statefulset: StatefulSet) -> None:
        """If another rollout is about to adopt the set, even a moment on the old strategy could cost a pod."""
        stays_target = rollout.metadata.deletion_timestamp is None and rollout.target.selects(statefulset)
        heirs = (rival for rival in cache.rivals_of(rollout, [statefulset]) if _would_adopt(rival, statefulset))
        if not stays_target and (heir := next(heirs, None)):
            await self.adopter.pass_on(cache, statefulset, heir.metadata.name)
            # If it was deleted meanwhile, its own cleanup may have come too early to find the set.
            await cache.rollouts.read(heir.metadata.key)
            heir, passed = cache.rollouts.get(heir.metadata.key), cache.sets.get(statefulset.metadata.key)
            if passed is None or (heir and _would_adopt(heir, passed)):
                return
            statefulset = passed
        await self.adopter.give_back(cache, memory, statefulset)

    async def _set_finalizers(self, cache: Cache, memory: Memory, rollout: Rollout, names: tuple[str, ...]) -> None:
        # The resourceVersion keeps this from dropping a finalizer that someone else has just added.
        version = max(memory.stored.version, int(rollout.metadata.resource_version))
        patch = {"metadata": {"resourceVersion": str(version), "finalizers": names}}
        try:
            reply = await self.client.patch(ROLLOUTS.path(*memory.key), Rollout, patch)
        except NotFound:
            raise Gone from None
        if reply.metadata.deletion_timestamp and not names:
            raise Gone
        cache.rollouts.written(reply)
        memory.see(reply)


@contextmanager
def _failure_shown_in(memory: Memory, kind: str, reason: str, what: str) -> Iterator[None]:
    try:
        yield
    except (Conflict, NotLeader):
        raise
    except KubeError as error:
        memory.show(Condition(kind, "False", reason, shorten(f"{what}: {error}", 1000)))
        raise
