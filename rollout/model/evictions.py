"""The evictions that drainers have asked for. The webhook notes them on the rollout, and the planner answers."""

from datetime import datetime, timedelta

import msgspec

from rollout.model.meta import Metadata, View, annotated

FORGOTTEN_AFTER = timedelta(minutes=11)
"""A drainer may take ten minutes to ask again."""
SOON = timedelta(seconds=27)
"""A pod waits this long for a drainer that has asked once. Cluster API's is held open for 6 s, and pauses for 20."""
ADMITTED_FOR = timedelta(seconds=10)
"""From a pod's first admission, its evictions are admitted for this long. The planner waits longer than that."""
TRIAL_ANSWER = "the rollout controller is called"
"""How the webhook refuses the eviction by which the leader finds that out."""


class EvictionRequest(View):
    uid: str
    first_at: datetime
    last_at: datetime
    admitted_at: datetime | None = None
    """Counts only if it is later than the `enteredAt` of the pod's replacement."""
    unattended_since: datetime | None = None
    """Since when the webhook has seen no sign that the leader works on it."""
    pause_seconds: float | None = None
    """The time between the drainer's last two requests."""
    longest_pause_seconds: float = 0.0

    @property
    def lapses_at(self) -> datetime:
        """The pod is kept ready to go for twice the longest pause, so that a drainer of any rhythm finds it so."""
        patience = min(2 * self.longest_pause_seconds, FORGOTTEN_AFTER.total_seconds())
        return self.last_at + timedelta(seconds=max(patience, SOON.total_seconds()))

    @property
    def is_brisk(self) -> bool:
        return self.pause_seconds is not None and self.pause_seconds <= SOON.total_seconds()

    @property
    def is_slow(self) -> bool:
        return self.pause_seconds is not None and not self.is_brisk


def eviction_requests(rollout: Metadata) -> dict[str, EvictionRequest]:
    """By pod name. An annotation that someone has garbled asks for nothing, and the next request replaces it."""
    requests = annotated(rollout.annotations.evictions or "{}", dict[str, EvictionRequest]) or {}
    return {
        name: request
        for name, request in requests.items()
        if all(at.tzinfo for at in msgspec.structs.astuple(request) if isinstance(at, datetime))
    }
