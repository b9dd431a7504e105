"""When a release begins, the state that it is in, and what it has to remember of its pods."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from msgspec.structs import replace

from rollout.model.digest import digest
from rollout.model.ordinals import parse_ordinals
from rollout.model.progress import Cause, Release, ReleaseState
from rollout.model.resource import next_retry
from rollout.plan.observe.history import seen_updated
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.release import steps
from rollout.plan.replacement.evidence import new_restarts
from rollout.plan.replacement.phases import MOVING_CAUSES, Records, Successor
from rollout.status import faults
from rollout.status.pods import readiness_since

_TAKING_OVER = timedelta(seconds=2)


def current(obs: Observation) -> Release | None:
    """The release under way, which is a new one if the templates have changed."""
    release = obs.before.release
    if release is None and not any(target.members for target in obs.changed):
        return None
    revisions = digest(*(f"{target.statefulset.metadata.uid}/{target.revision}" for target in obs.targets))
    templates = digest(*(target.template for target in obs.targets))
    if release is None or (release.revisions != revisions and release.templates != templates):
        # The generations tell two runs of the same template apart, so that a promotion serves only one.
        generations = [target.statefulset.metadata.generation for target in obs.targets]
        new = Release(digest(revisions, *generations), revisions, obs.now, templates=templates)
        if release is None:
            return new
        failed = tuple(name for name in release.failed_pods if obs.template_of(name) in release.failed_templates)
        if release.failed_analysis and _keeps_failed_templates(obs, release):
            new = replace(new, analysis=release.analysis, failed_analysis=release.failed_analysis)
            new = replace(new, failed_templates=release.failed_templates)
        return replace(new, prior_faults=release.prior_faults, restarts=release.restarts, failed_pods=failed)
    release = replace(release, revisions=revisions, templates=templates)
    if obs.snapshot.rollout.metadata.annotations.retry == next_retry(release):
        restarts = _restart_counts(release, (member for target in obs.changed for member in target.updated))
        release = replace(release, analysis=(), failed_analysis="", failed_pods=(), restarts=restarts)
        return replace(release, failed_templates=(), retries=release.retries + 1)
    return release


def _keeps_failed_templates(obs: Observation, release: Release) -> bool:
    return bool(release.failed_templates) and set(release.failed_templates) <= {each.template for each in obs.targets}


def failure_stands(obs: Observation) -> bool:
    """Whether some pod could still be moved onto a template that has failed."""
    return bool(obs.before.release and obs.outdated and _keeps_failed_templates(obs, obs.before.release))


def is_fresh(obs: Observation, release: Release | None) -> bool:
    """Whether it begins in this plan, or gets another try."""
    before = obs.before.release
    return release is not None and (before is None or (before.id, before.retries) != (release.id, release.retries))


def has_moved_on(obs: Observation, release: Release | None) -> bool:
    if not (release and (before := obs.before.release)):
        return release is not None
    resumed = before.state is ReleaseState.FROZEN and not obs.spec.paused
    return is_fresh(obs, release) or resumed or release.step != before.step


def in_state(
    obs: Observation, release: Release | None, *, frozen: bool, failed: bool = False, restoring: bool = False
) -> Release | None:
    """Any state can follow any other. The release enters the first one of this table whose condition holds."""
    if release is None:
        return None
    transitions = {
        ReleaseState.FROZEN: frozen,
        ReleaseState.ROLLING_BACK: restoring,
        ReleaseState.FAILED: failed,
        ReleaseState.AT_STEP: release.step_reached_at is not None,
        ReleaseState.ROLLING: True,
    }
    state = next(state for state, holds in transitions.items() if holds)
    return release if release.state is state else replace(release, state=state, entered_at=obs.now)


def note_successors(obs: Observation, release: Release, records: Records) -> Release:
    """Count the successors that came back outdated, and the restarts that came before a pod was done."""
    tries = dict(release.came_back_outdated)
    for earlier in obs.records.values():
        record, target = records.get(earlier.pod), obs.sets.get(earlier.statefulset)
        if not (record and target and earlier.cause in MOVING_CAUSES and isinstance(record, Successor)):
            continue
        came = (member := obs.member(record.pod)).uid != earlier.uid  # Not a chosen pod that has stayed after all.
        if came and member.outdated and earlier.revision == target.revision != record.revision:
            tries[record.pod] = tries.get(record.pod, 0) + 1

    restarted = [m for target in obs.changed for m in target.updated if m.pod and m.pod.status.container_statuses]
    uids = {member.uid for member in restarted}
    counts = {key: count for key, count in release.restarts.items() if key.partition("/")[0] in uids}
    counts |= _restart_counts(release, (member for member in restarted if _count_starts(obs, member, release, records)))
    return replace(release, came_back_outdated=tries, restarts=counts)


def _count_starts(obs: Observation, member: Member, release: Release, records: Records) -> bool:
    """Restarts count from when a pod is done, and anew once it has been ready for a whole deadline after too many."""
    record, target = records.get(member.name), obs.sets[member.statefulset]
    if isinstance(record, Successor) and record.cause is not Cause.RELAPSE:
        return True
    if member.ordinal not in seen_updated(target):
        return True
    ready_since = readiness_since(member.pod) if member.pod and member.available else None
    return bool(new_restarts(member, release) and ready_since and obs.now >= ready_since + obs.deadline)


def _restart_counts(release: Release, members: Iterable[Member]) -> dict[str, int]:
    counts = (faults.restarts(member.pod, release.prior_faults.get(member.name, ())) for member in members)
    return {key: count for each in counts for key, count in each.items()}


def note_predecessors(obs: Observation, release: Release, chosen: Iterable[Member], records: Records) -> Release:
    """Remember how pods were failing on the old template. Someone else may delete one that we have not chosen."""
    unwell = [member for member in obs.unavailable if member.broken or obs.now == release.started_at]
    unwell += map(obs.member, release.prior_faults)
    members, lately = (*chosen, *(m for m in unwell if m.name not in records)), obs.now - obs.deadline
    old = (member for member in members if member.outdated and not member.rejected)
    found = {m.name: tuple(sorted(faults.prior_faults(m.pod, m.verdict, lately))) for m in old if m.pod}
    return replace(release, prior_faults={name: each for name, each in (release.prior_faults | found).items() if each})


def updated_externally(obs: Observation, release: Release, records: Records, *, held: bool) -> Iterator[Member]:
    """The pods that someone else has just moved past a step, or onto a release that is `held` in another way."""
    step = steps.current_step(obs, release)
    if obs.going_back or not (held or (step and steps.room(obs, step) < 0)):
        return
    for target in obs.changed:
        moved = parse_ordinals(target.known.ordinals) - seen_updated(target)
        for member in target.updated:
            record = records.get(member.name)
            # The controller before this one may have removed it. With steps, it has stored that first.
            seen = record.since if record else member.pod and member.pod.metadata.creation_timestamp
            in_doubt = not obs.spec.steps and (not seen or seen < obs.snapshot.in_charge_since + _TAKING_OVER)
            if member.ordinal in moved and not (in_doubt or (record and record.cause in MOVING_CAUSES)):
                yield member
