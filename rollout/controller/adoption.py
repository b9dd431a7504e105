"""`adopt`: switching sets to OnDelete and back. The old strategy is noted on the set, in the same write."""

import time
from dataclasses import dataclass
from typing import Any

import msgspec

from rollout.controller.cache import Cache
from rollout.controller.events import Recorder
from rollout.controller.memory import Memory
from rollout.kube.client import Client
from rollout.kube.errors import NotFound
from rollout.kube.objects import disown, find
from rollout.kube.resources import STATEFULSETS
from rollout.model.adoption import STRATEGY, Note, note_on
from rollout.model.meta import ADOPTED_ANNOTATION, Annotations, Metadata, annotated
from rollout.model.ownership import MANAGER, Entry, owners
from rollout.model.workloads import StatefulSet, UpdateStrategy

# A tool that switches a set back this often is not going to stop.
_MOST_SWITCHES = 3
_WITHIN = 600.0


class _Annotations(Annotations, frozen=True):
    last_applied: str = msgspec.field(default="", name="kubectl.kubernetes.io/last-applied-configuration")


class _Metadata(Metadata):
    annotations: _Annotations = msgspec.field(default_factory=_Annotations)
    managed_fields: list[Entry] = []


class _Applied(StatefulSet):
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)

    @property
    def source_says_on_delete(self) -> bool:
        """As far as the set tells. Helm's client-side apply leaves no trace of a value that it did not change."""
        entries = self.metadata.managed_fields
        # Behind a proxy, 0.1 and 0.2 wrote under its name. The adoption's note shows which name that was.
        updates = [entry for entry in entries if entry.get("operation") == "Update"]
        adopters = owners(updates, ("metadata", "annotations", ADOPTED_ANNOTATION))
        if owners(entries, (*STRATEGY, "type")) - {MANAGER, *adopters}:
            return self.on_delete
        applied = annotated(self.metadata.annotations.last_applied, StatefulSet)
        return applied is not None and applied.on_delete


def adopted_by(cache: Cache, memory: Memory) -> list[StatefulSet]:
    namespace, name = memory.key
    likely = (s for s in cache.sets_in(namespace) if f'"{name}"' in s.metadata.annotations.adopted)
    return [s for s in likely if (note := note_on(s)) and note.rollout == name]


def contested(memory: Memory) -> dict[str, float]:
    """The sets that are not switched again yet, each with the seconds until it is."""
    now = time.monotonic()
    waits = {name: times[0] + _WITHIN - now for name, times in memory.adoptions.items() if len(times) >= _MOST_SWITCHES}
    return {name: wait for name, wait in waits.items() if wait > 0}


@dataclass
class Adopter:
    client: Client
    events: Recorder
    webhooks: bool = False
    """Without them we stay the strategy's owner, as only the conflict keeps a server-side apply from switching it."""

    async def adopt(self, cache: Cache, memory: Memory, statefulset: StatefulSet) -> None:
        name = statefulset.metadata.name
        note = Note(memory.key[1], statefulset.spec.update_strategy)
        await self._patch(cache, statefulset, note, UpdateStrategy("OnDelete"))
        memory.adoptions[name] = [*memory.adoptions.get(name, ()), time.monotonic()][-_MOST_SWITCHES:]
        if self.webhooks:
            await disown(self.client, STATEFULSETS, statefulset.metadata.key, *STRATEGY)

    async def pass_on(self, cache: Cache, statefulset: StatefulSet, heir: str) -> None:
        if note := note_on(statefulset):
            await self._patch(cache, statefulset, Note(heir, note.update_strategy), statefulset.spec.update_strategy)

    async def give_back(self, cache: Cache, memory: Memory, statefulset: StatefulSet) -> None:
        metadata, note = statefulset.metadata, note_on(statefulset)
        live = await find(self.client, STATEFULSETS, metadata.key, _Applied)
        # A strategy that someone has chosen since the adoption stays.
        chosen = not statefulset.on_delete or (live is not None and live.source_says_on_delete)
        strategy = statefulset.spec.update_strategy if chosen or note is None else note.update_strategy
        await self._patch(cache, statefulset, None, strategy)
        memory.adoptions.pop(metadata.name, None)
        pods = [pod for pod in cache.pods.group(metadata.key).values() if pod.metadata.controller_uid == metadata.uid]
        unfinished = not statefulset.observed or any(pod.revision != statefulset.status.update_revision for pod in pods)
        if unfinished and strategy != statefulset.spec.update_strategy:
            message = (
                f"StatefulSet {metadata.name} is back on {strategy.type} with outdated pods. "
                "Kubernetes now updates them, without this rollout's order, gates, hooks or disruption budgets"
            )
            self.events.post(memory, "HandedOver", message)
            self.events.post_on_set(memory, metadata.name, metadata.uid, "HandedOver", message)
        await disown(self.client, STATEFULSETS, metadata.key, *STRATEGY)

    async def _patch(self, cache: Cache, statefulset: StatefulSet, note: Note | None, strategy: UpdateStrategy) -> None:
        metadata, text = statefulset.metadata, str(note) if note else None
        patch: dict[str, Any] = {
            "metadata": {"resourceVersion": metadata.resource_version, "annotations": {ADOPTED_ANNOTATION: text}},
            "spec": {"updateStrategy": strategy},
        }
        try:
            cache.sets.written(await self.client.patch(STATEFULSETS.path(*metadata.key), StatefulSet, patch))
        except NotFound:
            await cache.sets.read(metadata.key)
