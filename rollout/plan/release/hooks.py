"""`beforeRelease` and `afterRelease`. Once a release has touched anything, the latter is owed, whatever comes."""

from datetime import datetime

from msgspec.structs import replace

from rollout.model.checks import HookRun, HookStage
from rollout.model.progress import Release, ReleaseHooks
from rollout.model.spec import Hook
from rollout.plan.observe.health import Health
from rollout.plan.observe.observation import Observation
from rollout.plan.replacement import hooks


def next_hook(obs: Observation, state: ReleaseHooks | None) -> Hook | None:
    if state is None or not state.under_way:
        return None
    spec = obs.spec.hooks
    listed, done = (spec.before_release, state.before_done) if state.running else (spec.after_release, state.after_done)
    return next((hook for hook in listed if hook.name not in done), None)


def due(obs: Observation, state: ReleaseHooks | None) -> HookRun | None:
    if state is None or (hook := next_hook(obs, state)) is None:
        return None
    pod = obs.member(state.pod).pod if state.pod else None
    # A Job waits for a pod too: it drops the labels that it shares with that pod, so that no Service selects it.
    unsettled = not state.pod and any(m.pod and m.pod.status.phase == "Running" for m in obs.members)
    if pod is None and (hook.exec or hook.http or (hook.job and unsettled)):
        return None
    stage: HookStage = "beforeRelease" if state.running else "afterRelease"
    return obs.hook_run(f"{obs.snapshot.rollout.metadata.uid}/{state.release}", stage, hook, pod)


def advance(obs: Observation, release: Release | None, *, hindered: bool = False) -> ReleaseHooks | None:
    """Take in a hook's success. The beforeRelease hooks of a release that is over or `hindered` are given up."""
    state = obs.before.release_hooks
    if state is None:
        return None
    run = due(obs, state)
    resting = hooks.at_rest(obs, run)
    if run and (result := obs.result(run)) and result.passed:
        done = "before_done" if state.running else "after_done"
        state = replace(state, **{done: (*getattr(state, done), run.hook.name)})
    if state.running:
        unwanted = hindered or release is None or release.id != state.release
        return replace(state, running=False) if next_hook(obs, state) is None or (unwanted and resting) else state
    return None if state.ending_since and not obs.awaits_valid_spec and next_hook(obs, state) is None else state


def are_done(obs: Observation, state: ReleaseHooks | None, release: Release) -> bool:
    """Whether this release's pods may go, as far as these hooks are concerned."""
    done = _before_done(state, release)
    return not (state and state.under_way) and all(hook.name in done for hook in obs.spec.hooks.before_release)


def begin(state: ReleaseHooks | None, release: Release) -> ReleaseHooks:
    """Start the beforeRelease hooks, unless those of an earlier release have yet to end."""
    if state and state.under_way:
        return state
    return ReleaseHooks(release.id, before_done=_before_done(state, release), running=True)


def _before_done(state: ReleaseHooks | None, release: Release) -> tuple[str, ...]:
    return state.before_done if state and state.release == release.id else ()


def owe(obs: Observation, state: ReleaseHooks | None, release: Release) -> ReleaseHooks | None:
    return state or (ReleaseHooks(release.id) if obs.spec.hooks.after_release else None)


def end(obs: Observation, state: ReleaseHooks | None) -> ReleaseHooks | None:
    """Start the afterRelease hooks. None once nothing is owed."""
    if state is None or state.running:
        return state
    state = replace(state, ending_since=state.ending_since or obs.now)
    return state if next_hook(obs, state) else None


def with_pod(obs: Observation, state: ReleaseHooks | None, health: Health) -> ReleaseHooks | None:
    """Settle where the hooks run: in the leader, else in one pod. It is stored, so that no lookup cuts a hook short."""
    if state is None:
        return None
    if next_hook(obs, state) is None:
        return replace(state, pod="")
    if state.pod and obs.member(state.pod).available:
        return state
    if (run := due(obs, state)) and obs.result(run) and obs.now >= (last_chance(obs, state) or obs.now + obs.deadline):
        return None  # A deleted rollout does not retry for ever in a pod that is not available.
    strays = [obs.member(name) for entry in obs.absent for name in obs.snapshot.pods.get(entry.name, {})]
    running = [m for m in (*obs.members, *strays) if m.pod and m.pod.status.phase == "Running"]
    running.sort(key=lambda m: (m.surplus, m.name not in health.leaders, not m.available, m.name != state.pod))
    if health.lookup_pending or not running:
        abandoned = obs.deleting and not running and due(obs, state) is None
        return None if abandoned and (not obs.members or obs.now >= (last_chance(obs, state) or obs.now)) else state
    return replace(state, pod=running[0].name)


def last_chance(obs: Observation, state: ReleaseHooks | None) -> datetime | None:
    """When a deleted rollout stops waiting for a pod to run them in."""
    return state.ending_since + obs.deadline if obs.deleting and state and state.ending_since else None
