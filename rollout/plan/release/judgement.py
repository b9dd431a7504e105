"""Whether the release has failed, and the rollback that may follow."""

import dataclasses

from msgspec.structs import replace

from rollout.model.progress import Release, Rollback
from rollout.plan.holds import Hold, Refusal
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.release import analysis
from rollout.plan.replacement import clocks
from rollout.plan.replacement.evidence import Finding
from rollout.plan.replacement.phases import MOVING_CAUSES, Record, Rejected
from rollout.plan.replacement.verify import Verified
from rollout.plan.snapshot import Restore
from rollout.status.faults import NOT_READY

MOST_TRIES = 3
"""How often a pod is replaced that keeps coming back outdated."""
Judgement = tuple[Hold | None, Rollback | None, list[Restore]]
"""Why the release has failed, if it has, and the rollback with what is left to do of it."""


def note_failures(obs: Observation, release: Release, verified: Verified) -> Release:
    """A failure belongs to the template. Replacing the pod, or scaling it away, does not mend the release."""
    records, found = verified.records, verified.evidence
    rejected = (name for name in found if isinstance(records[name], Rejected) and not obs.member(name).outdated)
    met_it = (name for name in rejected if _has_met_it(obs.member(name), records[name], release))
    mended = {name for name in release.failed_pods if name not in records and obs.member(name).updated}
    mended |= {name for name in found if found[name].finding is Finding.AWAITS_FIXES}
    failed = tuple(name for name in dict.fromkeys((*release.failed_pods, *met_it)) if name not in mended)
    measured = (m.name for target in obs.changed for m in target.updated if m.on_trial and release.failed_analysis)
    templates = {*release.failed_templates, *map(obs.template_of, (*failed, *measured))} - {""}
    return replace(release, failed_pods=failed, failed_templates=tuple(sorted(templates)))


def _has_met_it(member: Member, record: Record, release: Release) -> bool:
    """Whether the pod has tried the template. One that was out before has only once it runs or is broken."""
    if NOT_READY in release.prior_faults.get(member.name, ()) and not (member.runs or member.broken):
        return False
    return member.updated or record.cause in MOVING_CAUSES


def judge(obs: Observation, release: Release | None, verified: Verified) -> Judgement:
    rollback, restores = pending_restores(obs)
    if rollback and restores:
        return Hold("rolling-back", others=tuple(rollback.generations), detail=rollback.message), rollback, restores
    if rollback and release and not obs.going_back and release.id != (obs.before.release and obs.before.release.id):
        rollback = replace(rollback, superseded=True)
    failure, witnessed = _failure(obs, release, verified) if release else (None, False)
    if not (release and failure) or obs.spec.on_failure != "Rollback" or failure.why == "came-back-outdated":
        return failure, rollback, []
    refusal = _why_no_rollback(obs, release, rollback) or (None if witnessed else "no-witness")
    if refusal or obs.spec.paused:
        return dataclasses.replace(failure, no_rollback=refusal), rollback, []
    generations = {target.name: target.statefulset.metadata.generation for target in obs.going_forward}
    rollback = Rollback(release.revisions, "", generations, templates=release.templates)
    restores = [Restore(target.statefulset, target.last_complete) for target in obs.going_forward]
    return Hold("rolling-back", others=tuple(generations), because=failure), rollback, restores


def _failure(obs: Observation, release: Release, verified: Verified) -> tuple[Hold | None, bool]:
    """With whether something has witnessed that the release is the cause."""
    if release.failed_analysis:
        return analysis.failure(release), True
    failures = []
    for name, evidence in verified.evidence.items():
        record = verified.records[name]
        if isinstance(record, Rejected) and not obs.member(name).outdated:
            restarting = evidence.finding is Finding.RESTARTING
            witnessed = restarting or (evidence.finding is Finding.FAULT and clocks.expired(obs, record.blame))
            failures.append((Hold("restarting" if restarting else "late", name, because=evidence.why), witnessed))
    if failures:
        return max(failures, key=lambda failure: failure[1])
    if release.failed_pods:
        return Hold("failed-pod", others=release.failed_pods), False
    tries = release.came_back_outdated
    names = tuple(member.name for member in obs.outdated if tries.get(member.name, 0) >= MOST_TRIES) if tries else ()
    return Hold("came-back-outdated", others=names, numbers=(MOST_TRIES,)) if names else None, False


def _why_no_rollback(obs: Observation, release: Release, earlier: Rollback | None) -> Refusal | None:
    if obs.going_back:
        return "going-back"
    if earlier and (earlier.revisions == release.revisions or earlier.templates == release.templates):
        return "once"
    return None if all(target.last_complete for target in obs.targets) else "unknown"


def pending_restores(obs: Observation) -> tuple[Rollback | None, list[Restore]]:
    """What is left to do of a rollback. A set whose template has changed, by our hand or another's, is left alone."""
    rollback = obs.before.rollback
    if rollback is None or not rollback.generations:
        return rollback, []
    left: list[Restore] = []
    absent = (each.name for each in obs.absent)
    generations = {name: rollback.generations[name] for name in absent if name in rollback.generations}
    for target in obs.targets if obs.spec.on_failure == "Rollback" else ():
        metadata = target.statefulset.metadata
        allowed, generation = rollback.generations.get(target.name), metadata.generation
        if allowed is None or not target.last_complete:
            continue
        if target.known.uid != metadata.uid:  # A set that is made anew counts its generations from the start.
            allowed = generation - 1
        # One change that keeps the revision is a scale. Two may be our restore, and a tool that has undone it.
        if generation == allowed + 1 and not target.statefulset.observed:
            generations[target.name] = allowed
        elif generation == allowed or (generation == allowed + 1 and target.keeps_its_template):
            generations[target.name] = generation
            left.append(Restore(target.statefulset, target.last_complete))
    return replace(rollback, generations=generations), left
