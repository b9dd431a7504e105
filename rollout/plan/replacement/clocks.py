"""Clocks that count only the time in which a controller was at work and the release could have progressed."""

from datetime import datetime, timedelta

from rollout.model.progress import Clock
from rollout.plan.observe.observation import Observation

# A running clock is saved this many times for each deadline. A controller that dies loses what it has not saved.
_SAVES = 4


def elapsed(obs: Observation, clock: Clock | None) -> timedelta:
    if clock is None:
        return timedelta()
    counted = timedelta(seconds=clock.seconds)
    if clock.running_since is None:
        return counted
    return counted + max(timedelta(), obs.now - max(clock.running_since, obs.snapshot.working_since))


def expired(obs: Observation, clock: Clock | None) -> bool:
    return elapsed(obs, clock) >= obs.deadline


def stopped(obs: Observation, clock: Clock | None) -> Clock | None:
    return Clock(elapsed(obs, clock).total_seconds()) if clock and clock.running_since else clock


def running(obs: Observation, clock: Clock | None, limit: timedelta | None = None) -> Clock | None:
    """It stops by itself at `limit`, which is the deadline by default."""
    so_far, limit = elapsed(obs, clock), limit or obs.deadline
    if so_far >= limit:
        return stopped(obs, clock)
    since = clock and clock.running_since
    if since and since >= obs.snapshot.working_since and obs.now - since < obs.deadline / _SAVES:
        return clock
    return Clock(so_far.total_seconds(), obs.now)


def next_tick(obs: Observation, clock: Clock | None) -> datetime | None:
    if clock is None or clock.running_since is None:
        return None
    return min(clock.running_since + obs.deadline / _SAVES, obs.now + obs.deadline - elapsed(obs, clock))
