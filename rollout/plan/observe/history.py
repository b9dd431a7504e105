"""What is remembered of each set, by its name and by the content of its templates."""

import dataclasses
from collections.abc import Hashable, Mapping, Set

from msgspec.structs import replace

from rollout.model.checks import Result, RevisionCheck
from rollout.model.ordinals import format_ordinals, parse_ordinals
from rollout.model.progress import TargetStatus
from rollout.model.resource import RolloutStatus
from rollout.model.workloads import Pod, StatefulSet
from rollout.plan.observe.members import Member, Revisions, TargetSet
from rollout.plan.replacement.phases import MOVING_CAUSES


def revision_check(revision: str) -> RevisionCheck:
    return RevisionCheck(("revision", revision), revision)


def known_revisions(
    statefulset: StatefulSet, pods: Mapping[str, Pod], known: TargetStatus, results: Mapping[Hashable, Result]
) -> Revisions:
    """The digest and the containers of each revision in use. The newest is learned from the set itself."""
    newest = statefulset.status.update_revision or known.update_revision
    templates, containers = {}, {}
    for revision in sorted({known.current_revision, newest, *(pod.revision for pod in pods.values())} - {""}):
        found = results.get(revision_check(revision).key)
        if revision == newest and statefulset.observed:
            found = Result(True, template=statefulset.template_digest, containers=statefulset.spec.containers)
        if revision in known.templates or (found and found.passed):
            templates[revision] = known.templates.get(revision) or (found and found.template) or revision
        if revision in known.containers or (found and found.passed):
            containers[revision] = known.containers.get(revision) or (found.containers if found else ())
    return templates, containers


def unknown_revisions(target: TargetSet) -> list[str]:
    if not (target.statefulset.template_digest and target.statefulset.observed):
        return []
    in_use = {target.last_complete, *(member.pod.revision for member in target.outdated if member.pod)}
    return sorted(in_use - target.containers.keys() - {""})


def with_history(target: TargetSet, before: RolloutStatus) -> TargetSet:
    """Once anyone has moved a set's pods in a release, only its end makes a revision complete."""
    known, releasing = target.known, before.release is not None
    # While a set lags, pods on its newest template would pass for old ones that have proved themselves.
    if known.current_revision and (releasing or not target.statefulset.observed):
        return dataclasses.replace(target, last_complete=known.current_revision)
    moved = any(r.cause in MOVING_CAUSES and r.statefulset == target.name for r in before.replacements)
    outdated = parse_ordinals(known.ordinals) - seen_updated(target) if target.keeps_its_template else ()
    if releasing and (known.unproven or moved or any(member.ordinal in outdated for member in target.updated)):
        return dataclasses.replace(target, unproven=True)
    complete = _last_complete(target, known.current_revision)
    mixed = bool(target.updated and target.outdated)
    return dataclasses.replace(target, last_complete=complete, unproven=mixed and not complete)


def with_standing(target: TargetSet, never_done: Set[str]) -> TargetSet:
    """Where no complete revision is known, only the successors that never became done are surely rejected."""
    if not (target.changed or target.leaving):
        return target
    complete, forward = target.content(target.last_complete), not target.on_last_complete

    def judged(member: Member) -> Member:
        if member.pod is None or member.updated:
            return replace(member, on_trial=forward and target.changed)
        if target.content(member.pod.revision) == target.content(target.revision):
            return member  # It is surplus.
        rejected = target.content(member.pod.revision) != complete if complete else member.name in never_done
        return replace(member, rejected=True) if rejected else member

    members, leaving = ({name: judged(m) for name, m in each.items()} for each in (target.members, target.leaving))
    return dataclasses.replace(target, members=members, leaving=leaving)


def _last_complete(target: TargetSet, known: str) -> str:
    """A set's own `currentRevision` cannot serve: Kubernetes moves it before gates pass, or never."""
    in_use = {member.pod.revision for member in target.outdated if member.pod}
    if known and not in_use and target.statefulset.on_delete:
        return known  # Pods that others have moved do not complete a release.
    in_use |= {target.revision} if target.updated else set()
    if known and target.content(known) in map(target.content, in_use):
        return known
    if len(in_use) == 1 and not target.unavailable:
        return in_use.pop()
    # A new set names its first revision as current, whether or not it works, and also if it is made anew mid-release.
    current = target.statefulset.status.current_revision
    works = any(member.ready and member.pod and member.pod.revision == current for member in target.members.values())
    made_at, pods = target.statefulset.metadata.creation_timestamp, (m.pod for m in target.outdated if m.pod)
    births = (pod.metadata.creation_timestamp for pod in pods if pod.revision != current)
    inherited = any(at and made_at and at < made_at for at in births)
    return current if works and not (inherited or (current == target.revision and target.outdated)) else known


def seen_updated(target: TargetSet) -> set[int]:
    """The ordinals that an earlier plan saw on the template that the set has now."""
    return parse_ordinals(target.known.updated_ordinals) if target.keeps_its_template else set()


def target_status(target: TargetSet, *, completed: bool) -> TargetStatus:
    known, metadata = target.known, target.statefulset.metadata
    if not target.revision:  # A set that was just made anew has no status yet.
        return replace(known, uid=metadata.uid, observed_generation=metadata.generation)
    missing = {member.ordinal for member in target.unavailable if member.pod is None}
    present = set(target.statefulset.ordinals) - missing
    updated = {member.ordinal for member in target.updated}
    if missing:
        present |= missing & parse_ordinals(known.ordinals)
        updated |= missing & seen_updated(target)
    kept = set(target.templates) | set(target.containers)
    if completed and target.members:  # Else the next plan would cost a write, only to forget the old revision.
        kept &= {target.revision, *(member.pod.revision for member in target.updated if member.pod)}
    return TargetStatus(
        name=target.name,
        uid=metadata.uid,
        observed_generation=metadata.generation,
        current_revision=target.revision if completed and target.members else target.last_complete,
        update_revision=target.revision,
        templates={name: each for name, each in target.templates.items() if name in kept},
        containers={name: each for name, each in target.containers.items() if name in kept},
        ordinals=format_ordinals(present),
        updated_ordinals=format_ordinals(updated),
        unproven=target.unproven and not completed,
        superseded_ordinals={} if completed else _superseded(target, known, missing - updated),
    )


def _superseded(target: TargetSet, known: TargetStatus, missing: set[int]) -> dict[str, str]:
    """Where a release that never completed has left pods. A lost one must not be taken back to before it."""
    earlier = {**known.superseded_ordinals, known.update_revision: known.updated_ordinals} if missing else {}
    found = {revision: missing & parse_ordinals(ordinals) for revision, ordinals in earlier.items()}
    for member in target.outdated:
        if member.pod and member.pod.revision != target.last_complete:
            found.setdefault(member.pod.revision, set()).add(member.ordinal)
    return {revision: format_ordinals(ordinals) for revision, ordinals in found.items() if revision and ordinals}
