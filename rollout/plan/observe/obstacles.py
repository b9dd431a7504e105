"""What keeps a rollout from working at all. An obstacle freezes the replacements and their clocks."""

from datetime import UTC, datetime

from rollout.model.resource import Rollout
from rollout.model.upgrade import gave_way
from rollout.plan.holds import Hold
from rollout.plan.observe.history import revision_check, unknown_revisions
from rollout.plan.observe.observation import Observation
from rollout.plan.snapshot import Snapshot

# Someone else may complete releases meanwhile, and a release of ours would keep an old one as the last complete.
IN_OTHER_HANDS = ("not-on-delete", "contested", "conflict")


def obstacle(obs: Observation) -> Hold | None:
    return Hold("deleting") if obs.deleting else obs.invalid or conflict(obs.snapshot) or _missing(obs) or _unfit(obs)


def conflict(snapshot: Snapshot) -> Hold | None:
    rollout = snapshot.rollout
    for rival in (each for each in snapshot.rivals if _seniority(each) < _seniority(rollout)):
        if shared := next((s for s in snapshot.sets if rollout.target.selects(s) and rival.target.selects(s)), None):
            return Hold("conflict", others=(rival.metadata.name,), name=shared.metadata.name)
    return None


def _seniority(rollout: Rollout) -> tuple[datetime, bool, str]:
    """Creation times are whole seconds. Within one second, the rollout that is already at work is the older."""
    at_work = rollout.status.observed_generation >= 0 and not gave_way(rollout.status)
    return (rollout.metadata.creation_timestamp or datetime.max.replace(tzinfo=UTC), not at_work, rollout.metadata.name)


def _missing(obs: Observation) -> Hold | None:
    target = obs.spec.target
    if not obs.targets:
        return Hold("no-such-set", name=target.name) if target.name else Hold("no-match", name=str(target.selector))
    return Hold("set-gone", name=obs.absent[0].name) if obs.absent else None


def _unfit(obs: Observation) -> Hold | None:
    for target in obs.targets:
        statefulset, contested = target.statefulset, target.name in obs.snapshot.contested
        if statefulset.metadata.deletion_timestamp is not None:
            return Hold("set-deleting", name=target.name)
        if not statefulset.on_delete:
            strategy = statefulset.spec.update_strategy.type
            return Hold("contested" if contested else "not-on-delete", name=target.name, detail=strategy)
    return Hold("no-such-container", others=unknown) if (unknown := unknown_containers(obs)) else None


def unknown_containers(obs: Observation) -> tuple[str, ...]:
    """A slip in `spec.containers` would leave a container that votes out of the member."""
    if not obs.spec.containers or lagging(obs):
        return ()
    known = {name for target in obs.targets for names in target.containers.values() for name in names}
    return tuple(name for name in obs.spec.containers if name not in known)


def lagging(obs: Observation) -> Hold | None:
    """Unlike an obstacle, this passes within moments, so no chosen pod is withdrawn for it."""
    for target in obs.targets:
        uid = target.statefulset.metadata.uid
        adopting = any(m.pod and m.pod.metadata.controller_uid != uid for m in target.members.values())
        if adopting or not target.statefulset.observed:
            return Hold("unadopted" if adopting else "unobserved", name=target.name)
        for revision in unknown_revisions(target):
            if failure := obs.result(revision_check(revision)):
                return Hold("revision-unreadable", name=revision, detail=failure.message)
            return Hold("reading-revision", name=revision)
    return None
