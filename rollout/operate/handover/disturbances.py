"""What may take a pod away during a hand-over. The controller knows nothing of ours, so it would not wait for it."""

from collections.abc import Iterator
from datetime import UTC, datetime

from rollout.model.resource import Reason, Rollout
from rollout.model.text import some
from rollout.operate.current import describes, is_promoted
from rollout.operate.namespace import Namespace, NotInstalled, targets_among
from rollout.plan.observe.observation import Observation, observe
from rollout.plan.snapshot import Snapshot


async def disturbance(namespace: Namespace, rollout: Rollout) -> str:
    """The first that a live read shows, or nothing. A file may name sets that another rollout is at work on."""
    try:
        applied = await namespace.rollouts()
    except NotInstalled:
        applied = []
    everything = await namespace.sets()
    sets = targets_among(everything, rollout)
    for other in (each for each in applied if targets_among(sets, each)):
        own = targets_among(everything, other)
        obs = observe(Snapshot(other, own, await namespace.pods(own)), datetime.now(UTC))
        if found := next(_by_the_controller(namespace, obs), ""):
            return found
    obs = observe(Snapshot(rollout, sets, await namespace.pods(sets)), datetime.now(UTC))
    return next(_by_kubernetes(obs), "")


def _by_the_controller(namespace: Namespace, obs: Observation) -> Iterator[str]:
    name, status = obs.snapshot.rollout.metadata.name, obs.before
    pause = f"Let the release end, or stop it with {namespace.hint('pause', name)}"
    moving = (obs.outdated or status.release) and not (obs.spec.paused or _awaits_promotion(obs))
    if pods := list(dict.fromkeys([*obs.records, *obs.overrides])):
        yield f"{name} is replacing {some(pods)}" + (f". {pause}" if moving else "")
    if obs.evictions:
        yield f"a drain is waiting for {some(list(obs.evictions))}"
    if pods := [entry.pod for entry in obs.roster.open]:
        yield f"{name} is scaling, and not done with {some(pods)}"
    if moving:
        yield f"{name} is in a release. {pause}"


def _awaits_promotion(obs: Observation) -> bool:
    rollout = obs.snapshot.rollout
    return (
        obs.before.reason == Reason.AWAITING_PROMOTION
        and describes(rollout, obs.snapshot.sets)
        and not is_promoted(rollout)
    )


def _by_kubernetes(obs: Observation) -> Iterator[str]:
    for target in obs.targets:
        rolling = target.statefulset.spec.update_strategy.rolling_update
        partition = target.statefulset.ordinals.start + ((rolling and rolling.partition) or 0)
        if not target.statefulset.observed:
            yield f"StatefulSet {target.name} has just been changed"
        if not target.statefulset.on_delete and any(member.ordinal >= partition for member in target.outdated):
            yield f"Kubernetes is rolling StatefulSet {target.name}"
        if target.surplus:
            yield f"StatefulSet {target.name} is scaling down"
    if gone := [member.name for member in obs.members if member.pod is None]:
        yield f"{some(gone)} {'are' if gone[1:] else 'is'} missing or terminating"
