"""Whether a rollout with no outdated pod and no open replacement is complete."""

from rollout.model.progress import ReleaseHooks, Rollback
from rollout.plan.choose.situation import Situation
from rollout.plan.holds import PAUSED, Hold
from rollout.plan.release import analysis, hooks


def conclude(situation: Situation, rollback: Rollback | None) -> tuple[Hold, ReleaseHooks | None, bool]:
    """Where it stands, the hooks that it owes, and whether its templates are the last complete ones from now on."""
    obs, release, owed, health = situation.obs, situation.release, situation.release_hooks, situation.health
    complete = Hold("complete", numbers=(len(obs.members),))
    if obs.roster.open:
        return Hold("scaling-turn", obs.roster.open[0].pod), owed, False
    if obs.unavailable:
        return Hold("unavailable", obs.unavailable[0].name), owed, False
    if obs.surplus:
        return Hold("surplus", others=tuple(pod.metadata.name for pod in obs.surplus)), owed, False
    if obs.changed and not any(target.members for target in obs.changed):  # It goes on when there are pods to run it.
        return Hold("no-pod-for-hooks") if owed and obs.spec.hooks.after_release else complete, owed, False
    if step := situation.step_hold:  # Others have moved pods past it.
        return PAUSED if obs.spec.paused else step, owed, False
    gate = next((failure.hold for failure in health.failures if failure.hold.rule == "gates"), health.gates_pending)
    if release and obs.members and (waiting := gate or analysis.hold(obs, release, situation.records, final=True)):
        return waiting, owed, False
    if owed := hooks.end(obs, owed):
        return Hold("no-pod-for-hooks"), owed, False
    rolled_back = rollback and not rollback.superseded and obs.going_back
    return Hold("rolled-back", detail=rollback.message) if rollback and rolled_back else complete, None, True
