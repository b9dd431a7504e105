"""What the leader remembers of a rollout between reconciles. Safety never needs it to outlive the process.

Each part has one module that changes it.
"""

import asyncio
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

from msgspec.structs import replace

from rollout.kube.backoff import Backoff
from rollout.model.checks import Inspection, Missing
from rollout.model.meta import Condition, Key
from rollout.model.resource import Rollout, RolloutStatus, with_condition
from rollout.model.validation import Expectation
from rollout.plan.render.status import with_explanation
from rollout.plan.snapshot import Explanation, Removal


class Gone(Exception):
    """The rollout is deleted or another shard's, or the cache is being refilled. An event will bring more to do."""


@dataclass(slots=True)
class Stored:
    """Owned by `status`: what the API server holds, at `version`."""

    status: RolloutStatus
    version: int
    sent: RolloutStatus | None = None
    """A write whose outcome is not known yet."""
    write_at: float | None = None


@dataclass(slots=True)
class Told:
    """Owned by `story`: what events have been posted for."""

    status: RolloutStatus
    notices: frozenset[Hashable] = frozenset()


@dataclass(slots=True)
class Removals:
    """Owned by `removal`."""

    done: set[str] = field(default_factory=set)
    """The UIDs of removed pods that the cache still shows as if nothing had happened."""
    doubtful: dict[str, Removal] = field(default_factory=dict)
    """Those that got no clear answer. Nothing is planned until a live read has settled them."""
    counts: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Circumstances:
    """A change in these may be the end of a failure. A part that is None would not be."""

    generations: tuple[int, ...] | None = None
    budgets: tuple[str, ...] | None = None


@dataclass(slots=True)
class Retry:
    """Owned by `failures`."""

    working_since: datetime
    """Since when no reconcile has failed in a way that left the rollout unwatched."""
    backoff: Backoff = field(default_factory=Backoff)
    at: float = 0.0
    unless_changed: Circumstances = Circumstances()
    conflicts: int = 0
    blind: bool = False
    """The last reconcile failed in such a way."""


@dataclass(frozen=True, slots=True)
class Inspected:
    """Owned by `configuration`: what `Configured` was last worked out for."""

    occasion: object
    revisions: set[str]
    pods: int
    outlook: Inspection | Missing | None


@dataclass(slots=True)
class Compiled:
    """Owned by `compiling`: the verdict on a spec's expressions, which is in once there is no task."""

    expected: tuple[Expectation, ...]
    task: asyncio.Task[None] | None = None
    problem: str = ""
    trouble: str = ""
    """Why the task has had to try again."""


@dataclass(slots=True)
class Memory:
    key: Key
    uid: str
    since: datetime
    _status: RolloutStatus
    stored: Stored
    told: Told
    retry: Retry
    removals: Removals = field(default_factory=Removals)
    confirmed_release: str = ""
    """Owned by `freshness`: the release that a live read has shown."""
    adoptions: dict[str, list[float]] = field(default_factory=dict)
    """Owned by `adoption`: when each set was last switched."""
    inspected: Inspected | None = None
    compiled: Compiled | None = None
    compiled_generation: int | None = None

    @classmethod
    def of(cls, rollout: Rollout) -> "Memory":
        metadata, status, now = rollout.metadata, rollout.status, datetime.now(UTC)
        stored = Stored(status, int(metadata.resource_version))
        return cls(metadata.key, metadata.uid, now, status, stored, Told(status), Retry(now))

    @property
    def status(self) -> RolloutStatus:
        """The truth, which the stored status follows. Only the methods below change it."""
        return self._status

    @contextmanager
    def taking(self, planned: RolloutStatus) -> Iterator[None]:
        """If the block fails, the plan never was: by the next, a pause or a failing gate may forbid it."""
        earlier, self._status = self._status, planned
        try:
            yield
        except BaseException:
            self._status = earlier
            raise

    def show(self, condition: Condition) -> None:
        self._status = with_condition(self._status, condition, self._status, datetime.now(UTC))

    def show_failure(self, explanation: Explanation, rollout: Rollout | None) -> None:
        status = replace(self._status, observed_generation=rollout.metadata.generation) if rollout else self._status
        self._status = with_explanation(status, explanation, self.stored.status, datetime.now(UTC))

    def leave_shard(self) -> None:
        self._status = replace(self._status, shard="")

    def see(self, rollout: Rollout) -> None:
        """A status that we did not write is a predecessor's, whose last write our cache had yet to show."""
        stored, version = self.stored, int(rollout.metadata.resource_version)
        if version <= stored.version:
            return
        if rollout.status != stored.status and rollout.status != stored.sent:
            self._status, self.told = rollout.status, Told(rollout.status)
        elif stored.status.release and self._status.release and not rollout.status.release:
            self._status = rollout.status  # Only the reply was lost. Others may have acted on the release's end.
        self.stored = Stored(rollout.status, version, stored.sent, stored.write_at)

    def is_stored(self) -> bool:
        """An idle rollout then keeps one copy of its status."""
        if self.status != self.stored.status:
            return False
        if self.told.status is self.status:
            self.told.status = self.stored.status
        self._status = self.stored.status
        return True
