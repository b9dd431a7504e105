"""`resume`: clears spec.paused."""

from rollout.model.resource import Rollout
from rollout.model.spec import MANUAL
from rollout.operate.actions import steer
from rollout.operate.current import is_promoted
from rollout.operate.namespace import Namespace
from rollout.operate.report import Report, report
from rollout.plan.observe.observation import read_spec


async def resume(namespace: Namespace, name: str) -> Report:
    rollout = await namespace.rollout(name)
    name, paused = rollout.metadata.name, bool(rollout.spec.get("paused"))
    if paused:
        await steer(namespace.client, rollout, "resume", spec={"paused": None})
    return report(
        rollout, f"Resumed {name}" if paused else f"{name} is not paused", _step_note(rollout), changed=paused
    )


def _step_note(rollout: Rollout) -> str:
    release, steps = rollout.status.release, read_spec(rollout)[0].steps
    if release is None or release.step_reached_at is None or release.step >= len(steps) or is_promoted(rollout):
        return ""
    pause = steps[release.step].pause
    until = "which is a manual one" if pause == MANUAL else f"until its pause of {pause} is over"
    return f"It still waits at step {release.step + 1} of {len(steps)}, {until}"
