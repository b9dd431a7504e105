"""`promote`: approves a canary step."""

from datetime import UTC, datetime

from rollout.checks import expect
from rollout.model.meta import PROMOTE_ANNOTATION
from rollout.model.resource import promotion
from rollout.model.text import count, some
from rollout.operate.actions import steer
from rollout.operate.current import up_to_date
from rollout.operate.errors import InputError, Refused
from rollout.operate.namespace import Namespace
from rollout.operate.report import Report, pause_note, report
from rollout.operate.status.summary import current_step
from rollout.plan.observe.observation import observe, read_spec
from rollout.plan.snapshot import Snapshot


async def promote(namespace: Namespace, name: str, *, full: bool, only: int | None) -> Report:
    """Without `full`, only a step that is reached: a repeated call must not approve the next one in advance."""
    rollout = await up_to_date(namespace, name, "promoted")
    name, release = rollout.metadata.name, rollout.status.release
    spec, invalid = read_spec(rollout, await expect.problem_of(rollout))
    if invalid:
        raise Refused(f"{invalid.detail}. No pod is removed until that is corrected")
    if only and only > len(spec.steps):
        raise InputError(f"{name} has no step {only}: it has {count(len(spec.steps), 'step')}")
    sets = await namespace.targets(rollout)
    step = current_step(observe(Snapshot(rollout, sets, await namespace.pods(sets)), datetime.now(UTC)))
    if release is None or step is None:
        why = "no release is under way" if release is None else "no step lies ahead of this release"
        return report(rollout, f"Nothing to promote for {name}: {why}", changed=False)

    where, paused = f"step {step.number} of {step.of}", pause_note(namespace, rollout)
    given, wanted = rollout.metadata.annotations.promote, promotion(release, full=full)
    if only and only < step.number:
        return report(rollout, f"{name} is already past step {only}", paused, changed=False)
    if given == promotion(release, full=True) or (given == wanted and only in (None, step.number)):
        return report(rollout, f"{name} is already promoted", paused, changed=False)
    if only and (only > step.number or step.reached_at is None):
        stands = "waits at" if step.reached_at else "is on its way to"
        raise Refused(f"{name} has not reached step {only}, so nothing is promoted: it {stands} {where}")
    if not full and step.reached_at is None:
        if given.partition("/")[0] == release.id:
            return report(rollout, f"{name} is already promoted, and on its way to {where}", changed=False)
        skip = namespace.hint("promote", name, "--full")
        raise Refused(f"{name} has not reached {where}. Promote it when it has, or skip all steps with {skip}")
    passed = f"{where} and all later steps" if full and step.number < step.of else where
    await steer(namespace.client, rollout, "promote", passed, annotations={PROMOTE_ANNOTATION: wanted})
    revisions = some([target.update_revision for target in rollout.status.targets])
    return report(rollout, f"Promoted {name} past {passed}, for {revisions}", paused, changed=True)
