"""What a plan needs from outside: the checks that should be running, and the time at which to plan again."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from rollout.model.checks import GATES_KEEP, Check, GateCheck, HookRun, LeaderCheck
from rollout.model.progress import Cause, ReleaseHooks
from rollout.plan.choose import leave
from rollout.plan.choose.selection import Choice
from rollout.plan.choose.situation import Situation
from rollout.plan.observe.observation import Observation
from rollout.plan.release import hooks as release_hooks
from rollout.plan.replacement import clocks, handover, hooks
from rollout.plan.replacement.phases import Records, Rejected, Removing, Stranded, Successor
from rollout.status.pods import DOWN_AFTER, readiness_since

_MOMENT = timedelta(seconds=1)


def questions(situation: Situation, choice: Choice) -> Iterator[Check]:
    """The lookups and gates that are worth running now."""
    obs, records = situation.obs, choice.records
    yield from choice.checks
    if choice.queue and (obs.evictions or not obs.outside_window):
        yield from situation.zone_checks.values()
    successors = [obs.member(n) for n, r in records.items() if isinstance(r, Successor) and not isinstance(r, Stranded)]
    verifying = any(member.available for member in successors)
    # Updated pods are watched through every wait but spec.paused, so that a canary that turns bad is caught.
    watching = not (successors or obs.spec.paused) and any(target.updated for target in obs.changed)
    if choice.asks or verifying or (situation.release and (watching or not (records or obs.outdated))):
        # A result from before a hook must not count after it, nor one from during a hand-over.
        handing_over = any(handover.in_progress(r) or handover.gated_until(obs, r) for r in records.values())
        gated = not hooks.unsettled(obs, records) and (verifying or not handing_over)
        yield from (check for check in situation.health.checks if gated or not isinstance(check, GateCheck))


def lookup(situation: Situation, records: Records, owed: ReleaseHooks | None) -> list[LeaderCheck]:
    """Under any obstacle too, a hand-over that has begun and a release's hook need to know who leads."""
    needed = release_hooks.next_hook(situation.obs, owed) or any(map(handover.in_progress, records.values()))
    return [check for check in situation.health.checks if isinstance(check, LeaderCheck) and needed]


def hook_runs(obs: Observation, records: Records, owed: ReleaseHooks | None) -> list[HookRun]:
    return [*hooks.all_due(obs, records), *filter(None, [release_hooks.due(obs, owed)])]


def timers(situation: Situation, choice: Choice, owed: ReleaseHooks | None) -> Iterator[datetime | None]:
    """The moments at which time alone changes a pod, a record or a hold. No watch event marks them."""
    obs = situation.obs
    yield release_hooks.last_chance(obs, owed)
    yield obs.window_closes_at if choice.queue else None
    # Another rollout may give its room back with no change to any pod or budget.
    yield from (obs.now + _MOMENT if hold.why == "budget-taken" else hold.until for hold in choice.holds.values())
    yield from (request.lapses_at for request in obs.evictions.values())
    yield from (since + DOWN_AFTER for since in situation.leadership.silent_since.values())
    yield from (member.verdict.changes_at for target in obs.sets.values() for member in target.unavailable)
    unready = (m.pod for m in obs.unavailable if m.pod and (m.outdated or m.name in obs.evictions))
    turned = (readiness_since(pod) for pod in (*unready, *obs.surplus) if not pod.ready)
    yield from (since + DOWN_AFTER for since in (*turned, situation.unserved_since) if since)
    for record in choice.records.values():
        member = obs.member(record.pod)
        yield from (clocks.next_tick(obs, record.clock), handover.gated_until(obs, record))
        if isinstance(record, Successor):
            yield from (clocks.next_tick(obs, record.blame), record.entered_at + obs.deadline)
        yield record.since + obs.deadline if obs.deleting else None
        yield leave.recovering_until(obs, member) if record.cause is Cause.FIX and member.outdated else None
        yield handover.hold(obs, record.pod, status).until if (status := handover.of(record)) else None
        if isinstance(record, Removing) and record.granted_until:
            yield max(record.granted_until - GATES_KEEP + leave.RENEWED_AFTER, obs.now) + _MOMENT
        if record.cause is Cause.RELAPSE and isinstance(record, Rejected) and member.pod:
            yield (since := readiness_since(member.pod)) and since + obs.deadline
