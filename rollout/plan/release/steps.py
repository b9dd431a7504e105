"""Canary steps: how many pods may be updated so far, and the pause at each step."""

from datetime import datetime

from msgspec.structs import replace

from rollout.model.durations import parse_duration
from rollout.model.progress import Cause, Release
from rollout.model.resource import promotion
from rollout.model.spec import MANUAL, Step, scaled
from rollout.plan.holds import Hold
from rollout.plan.observe.observation import Observation
from rollout.plan.release import analysis
from rollout.plan.replacement.phases import Records, Stranded, Successor


def current_step(obs: Observation, release: Release | None) -> Step | None:
    """None for a step that covers every pod: there is no pause after the last one."""
    if release is None or release.step >= len(obs.spec.steps) or obs.going_back:
        return None
    step = obs.spec.steps[release.step]
    return step if scaled(step.pods, _total(obs)) < _total(obs) else None


def _total(obs: Observation) -> int:
    return sum(len(target.members) for target in obs.going_forward)


def _updated(obs: Observation) -> int:
    return sum(len(target.updated) for target in obs.going_forward)


def room(obs: Observation, step: Step) -> int:
    """How many more pods this step lets go. A pod that is on its way out may come back updated, so it counts."""
    outdated = sum(len(target.outdated) for target in obs.going_forward)
    return scaled(step.pods, _total(obs)) - (_total(obs) - outdated)


def advance(obs: Observation, release: Release, records: Records) -> Release:
    """Pass every step that is reached and whose pause is over."""
    promoted = obs.snapshot.rollout.metadata.annotations.promote
    while step := current_step(obs, release):
        if promoted == promotion(release, full=True):
            return replace(release, step=len(obs.spec.steps), step_reached_at=None)
        if _updated(obs) < scaled(step.pods, _total(obs)) or _unsettled(obs, records):
            return replace(release, step_reached_at=None)  # The pause of a canary that turns unwell starts over.
        release = replace(release, step_reached_at=release.step_reached_at or obs.now)
        timed_out = step.pause != MANUAL and obs.now >= _pause_ends(obs, release, step)
        passed = timed_out and not analysis.hold(obs, release, records, final=True)
        if not passed and promoted != promotion(release, full=False):
            return release
        release = replace(release, step=release.step + 1, step_reached_at=None)
    return release


def _unsettled(obs: Observation, records: Records) -> bool:
    """Old pods that are drained or await their turn do not disturb a pause, nor a stranded one beside a canary."""
    runs = any(member.available for target in obs.going_forward for member in target.updated)
    open_ = [(obs.member(name), r) for name, r in records.items() if not (runs and isinstance(r, Stranded))]
    open_ = [(member, r) for member, r in open_ if not (member.outdated and isinstance(r, Successor))]
    return any(record.cause is not Cause.EVICTION or member.updated for member, record in open_)


def _pause_ends(obs: Observation, release: Release, step: Step) -> datetime:
    return (release.step_reached_at or obs.now) + parse_duration(step.pause)


def pause(obs: Observation, release: Release | None, records: Records) -> Hold | None:
    if not (release and (step := current_step(obs, release))):
        return None
    numbers = (release.step + 1, _updated(obs))
    if release.step_reached_at is None:
        for target in obs.changed:
            held = next((member for member in target.unavailable if member.withheld), None)
            if held and (first := target.unavailable[0]).outdated and not first.ready:
                return Hold("step-withheld", held.name, (first.name,), numbers=numbers, rule="steps")
        if records and all(isinstance(record, Stranded) for record in records.values()):
            return Hold("step-stranded", others=tuple(records), numbers=numbers, rule="steps")
        return Hold("step-full", numbers=numbers, rule="steps")
    measured = analysis.hold(obs, release, records, final=True)
    if step.pause == MANUAL:
        return Hold("step-manual", numbers=numbers, because=measured, rule="steps")
    ends = _pause_ends(obs, release, step)
    if measured and obs.now >= ends:
        return measured
    return Hold("step-timed", numbers=numbers, because=measured, until=ends, rule="steps")
