"""Whether a rollout with no outdated pod and no open replacement is complete."""

from dataclasses import dataclass

from rollout.model.progress import ReleaseHooks, Rollback
from rollout.plan.choose import rules
from rollout.plan.choose.situation import Situation
from rollout.plan.holds import Hold
from rollout.plan.release import analysis, steps
from rollout.plan.release import hooks as release_hooks


@dataclass(frozen=True, slots=True)
class Conclusion:
    hold: Hold
    release_hooks: ReleaseHooks | None
    completed: bool = False
    """Pods have run the templates, which are the last complete ones from now on."""


def conclude(situation: Situation, rollback: Rollback | None) -> Conclusion:
    obs, owed = situation.obs, situation.release_hooks
    if waiting := _waiting(situation):
        return Conclusion(waiting, owed)
    complete = Hold("complete-but-paused" if obs.spec.paused else "complete", numbers=(len(obs.members),))
    if obs.changed and not any(target.members for target in obs.changed):
        return Conclusion(complete, owed)  # The release goes on when there are pods to run it.
    if owed := release_hooks.end(obs, owed):
        return Conclusion(Hold("no-pod-for-hooks"), owed)
    if rollback and not rollback.superseded and obs.going_back:
        complete = Hold("rolled-back", detail=rollback.message)
    return Conclusion(complete, None, completed=True)


def _waiting(situation: Situation) -> Hold | None:
    obs, release, health = situation.obs, situation.release, situation.health
    if obs.unavailable:
        return Hold("unavailable", obs.unavailable[0].name)
    if surplus := rules.surplus_of(obs, ""):
        return surplus
    if release is None or (obs.changed and not any(target.members for target in obs.changed)):
        return None
    if step := steps.current_step(obs, release):  # Others have moved pods past it.
        return rules.PAUSED if obs.spec.paused else steps.pause(obs, release, situation.records, step)
    gate = health.gate_failures[0].hold if health.gate_failures else health.gates_pending
    return gate or analysis.hold(obs, release, situation.records, final=True)
