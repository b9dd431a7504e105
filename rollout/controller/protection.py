"""The `Protected` condition. Webhooks fail open, so only a trial shows that the API server calls them.

The trial is a dry run of the eviction of a pod that does not exist, which this shard's webhook refuses.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from rollout.controller.cache import Cache
from rollout.kube.client import Client
from rollout.kube.errors import ApiError, KubeError, NotFound
from rollout.kube.resources import PODS
from rollout.model.digest import digest
from rollout.model.evictions import TRIAL_ANSWER
from rollout.model.meta import Condition, Key
from rollout.model.resource import Rollout, RolloutStatus, with_condition

log = logging.getLogger(__name__)

_TYPE = "Protected"
_CALLED = Condition(_TYPE, "True", "WebhooksCalled")
_SERVED = Condition(_TYPE, "True", "WebhooksServed")
_UNTRIED = Condition(_TYPE, "Unknown", "Checking")
_OFF = Condition(
    _TYPE, "False", "WebhooksOff", "spec.protect has no effect without the webhooks: install manifests/webhooks"
)
_NOT_CALLED = Condition(
    _TYPE,
    "False",
    "WebhooksNotCalled",
    "The API server does not call the webhooks for this namespace. Check that they are registered, "
    "that their namespaceSelector takes it in, and that no firewall or NetworkPolicy keeps the API server from them",
)
_AGAIN_AFTER = 300.0
# A replica that stops, or a registration that is being filled in, may miss a call.
_MISSES = 3


@dataclass(frozen=True)
class WebhookSettings:
    address: tuple[str, int]
    cert_dir: Path | None
    name: str | None
    """Of the Secret and the configurations that we keep up to date. Without them, callers are not checked."""


@dataclass
class Protection:
    """For one term as the leader."""

    client: Client
    notify: Callable[[Key], None]
    webhooks: WebhookSettings | None = None
    trial_pod: str = ""
    _called: dict[str, bool] = field(default_factory=dict)
    _trials: dict[str, asyncio.Task[None]] = field(default_factory=dict)

    def shown_in(self, status: RolloutStatus, cache: Cache, rollout: Rollout) -> RolloutStatus:
        if condition := self._condition(cache, rollout):
            return with_condition(status, condition, status, datetime.now(UTC))
        if status.condition(_TYPE):
            return replace(status, conditions=tuple(c for c in status.conditions if c.type != _TYPE))
        return status

    def stop(self) -> None:
        for trials in self._trials.values():
            trials.cancel()

    def _condition(self, cache: Cache, rollout: Rollout) -> Condition | None:
        if not _asks(rollout):
            return None
        if self.webhooks is None:
            return _OFF
        if (obstacle := rollout.status.obstacle) and rollout.spec["protect"].get("evictions"):
            return Condition(_TYPE, "False", obstacle.value, "Evictions are admitted until the rollout can work")
        # Someone else may have registered only /admit/pods, and we have no right to try that.
        if not (self.webhooks.name or rollout.spec["protect"].get("evictions")):
            return _SERVED
        namespace = rollout.metadata.namespace
        if namespace not in self._trials:
            self._trials[namespace] = asyncio.create_task(self._keep_trying(cache, namespace))
        if namespace not in self._called:
            earlier = rollout.status.condition(_TYPE)
            return earlier if earlier and earlier.reason in (_CALLED.reason, _NOT_CALLED.reason) else _UNTRIED
        return _CALLED if self._called[namespace] else _NOT_CALLED

    async def _keep_trying(self, cache: Cache, namespace: str) -> None:
        def asking() -> list[Key]:
            return [r.metadata.key for r in cache.rollouts.group((namespace, "")).values() if _asks(r)]

        misses, since = 0, time.monotonic()
        while asking():
            called = await self._try(namespace)
            misses = 0 if called else misses + (called is False)
            if (called or misses >= _MISSES) and self._called.get(namespace) != bool(called):
                self._called[namespace] = bool(called)
                for key in asking():
                    self.notify(key)
            if called:
                await asyncio.sleep(_AGAIN_AFTER)
                since = time.monotonic()
            else:
                await asyncio.sleep(min(max(1.0, (time.monotonic() - since) / 4), 60.0))
        del self._trials[namespace]
        self._called.pop(namespace, None)

    async def _try(self, namespace: str) -> bool | None:
        """None if the trial shows nothing."""
        body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": self.trial_pod}}
        path = PODS.path(namespace, self.trial_pod, "eviction")
        try:
            await self.client.send("POST", path, body, params={"dryRun": "All"})
        except NotFound:
            pass
        except KubeError as error:
            if isinstance(error, ApiError) and TRIAL_ANSWER in str(error):
                return True
            log.warning("Whether the webhooks are called for namespace %s is not known: %s", namespace, error)
            return None
        return False


def trial_pod(lease: Key) -> str:
    """A name by which each shard knows its own trial."""
    return f"rollout-trial-{digest(*lease)}-0"


def _asks(rollout: Rollout) -> bool:
    """By the raw spec, which also serves when some other field is invalid."""
    return any(rollout.spec.get("protect", {}).values())
