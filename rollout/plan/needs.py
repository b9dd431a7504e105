"""What a plan needs from outside: the checks that should be running, and the time at which to plan again."""

from collections.abc import Iterator
from datetime import datetime

from rollout.model.evictions import ABANDONED_AFTER
from rollout.model.progress import Cause, Release, ReleaseHooks
from rollout.plan.checks import Check, GateCheck, HookRun, LeaderCheck
from rollout.plan.choose.selection import Choice
from rollout.plan.choose.situation import Situation
from rollout.plan.observe.health import Health
from rollout.plan.observe.observation import Observation
from rollout.plan.release import hooks as release_hooks
from rollout.plan.replacement import clocks, handover, hooks
from rollout.plan.replacement.phases import Records, Rejected, Successor
from rollout.status.pods import down_at, readiness_since


def questions(situation: Situation, choice: Choice, release: Release | None) -> Iterator[Check]:
    """The lookups and gates that are worth running now."""
    obs, records = situation.obs, choice.records
    if choice.queue and (obs.evictions or not obs.outside_window):
        yield from situation.zone_checks.values()
    successors = [obs.member(name) for name, record in records.items() if isinstance(record, Successor)]
    verifying = any(member.available for member in successors)
    # Updated pods are watched through every wait but spec.paused, so that a canary that turns bad is caught.
    watching = not (successors or obs.spec.paused) and any(target.updated for target in obs.changed)
    concluding = not (records or obs.outdated)
    if choice.asks or verifying or (release is not None and (watching or concluding)):
        # A result from before a hook must not count after it, and none counts between a hand-over and the removal.
        handing_over = any(handover.rests_on_its_gates(obs, r) for r in records.values())
        gated = not hooks.unsettled(obs, records) and (verifying or not handing_over)
        yield from (check for check in situation.health.checks if gated or not isinstance(check, GateCheck))


def lookup(obs: Observation, records: Records, owed: ReleaseHooks | None, health: Health) -> list[LeaderCheck]:
    """Under any obstacle too, a hand-over that has begun and a release's hook need to know who leads."""
    needed = release_hooks.next_hook(obs, owed) or any(map(handover.in_progress, records.values()))
    return [check for check in health.checks if isinstance(check, LeaderCheck) and needed]


def hook_runs(obs: Observation, records: Records, owed: ReleaseHooks | None) -> list[HookRun]:
    return [*hooks.all_due(obs, records), *filter(None, [release_hooks.due(obs, owed)])]


def timers(obs: Observation, choice: Choice, owed: ReleaseHooks | None) -> Iterator[datetime | None]:
    """The moments at which time alone changes a pod, a record or a hold. No watch event marks them."""
    yield from (hold.until for hold in choice.holds.values())
    yield from (request.last_at + ABANDONED_AFTER for request in obs.evictions.values())
    yield release_hooks.last_chance(obs, owed)
    yield obs.window_closes_at if choice.queue else None
    for target in obs.sets.values():
        yield from (member.verdict.changes_at for member in target.unavailable)
        unready = (member.pod for member in target.unavailable if member.pod and member.outdated)
        yield from (down_at(pod, obs.now) for pod in (*unready, *target.surplus))
    yield from (down_at(pod, obs.now) for name in obs.evictions if (pod := obs.member(name).pod))
    for record in choice.records.values():
        yield clocks.next_tick(obs, record.clock)
        yield clocks.next_tick(obs, record.blame) if isinstance(record, Successor) else None
        yield record.since + obs.deadline if obs.deleting else None
        yield told.until if (told := handover.hold(obs, record)) else None
        pod = obs.member(record.pod).pod
        if record.cause is Cause.RELAPSE and isinstance(record, Rejected) and pod and (since := readiness_since(pod)):
            yield since + obs.deadline
