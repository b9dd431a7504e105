"""`replace`: asks the controller to replace one pod, past every rule and gate."""

import asyncio
import time

from rollout.kube.errors import NotFound
from rollout.kube.resources import PODS
from rollout.model.meta import REPLACE_ANNOTATION
from rollout.model.progress import Cause
from rollout.model.resource import Reason, Rollout
from rollout.model.workloads import NO_HOOKS
from rollout.operate.actions import record
from rollout.operate.errors import Refused
from rollout.operate.namespace import CATCH_UP, Namespace
from rollout.operate.objects import FullPod
from rollout.operate.overrides import annotate, own_pod
from rollout.operate.report import Report, report

# A pause does not hold an override, and the other ends within moments.
_NO_OBSTACLE = (None, Reason.PAUSED, Reason.TARGET_NOT_OBSERVED)


async def replace(namespace: Namespace, name: str, pod_name: str, *, hooks: bool) -> Report:
    rollout = await namespace.rollout(name)
    name, status = rollout.metadata.name, rollout.status
    pod, surplus = await own_pod(namespace, rollout, pod_name)
    pod_name = pod.metadata.name
    if pod.metadata.deletion_timestamp:
        return report(rollout, f"{pod_name} is already terminating", changed=False)
    # A request that lay in wait would remove the pod at some later time that nobody chose.
    if status.obstacle not in _NO_OBSTACLE and status.observed_generation >= rollout.metadata.generation:
        raise Refused(f"{name} cannot replace a pod until this is mended ({status.obstacle}): {status.message}")
    if surplus:
        allow = namespace.hint("allow-eviction", name, pod_name)
        raise Refused(f"{pod_name} is surplus, so no pod would take its place. To let it go as it is, run {allow}")

    wanted = pod.metadata.uid if hooks else f"{pod.metadata.uid}/{NO_HOOKS}"
    what = pod_name if hooks else f"{pod_name} without its hooks"
    changed, unrecorded = pod.metadata.annotations.replace != wanted, ""
    if changed:
        await annotate(namespace, pod, REPLACE_ANNOTATION, wanted)
        unrecorded = await record(namespace.client, rollout, "replace", what)
    if await _is_taken_up(namespace, rollout, pod):
        return report(rollout, f"Replacing {what}, past every rule and gate", unrecorded, changed=changed)
    withdraw = namespace.hint("annotate", "pod", pod_name, f"{REPLACE_ANNOTATION}-", program="kubectl")
    waits = (
        f"No controller has taken up the request to replace {what} within {CATCH_UP:.0f} s: check that one runs. "
        f"The request stands until you withdraw it with {withdraw}"
    )
    return report(rollout, waits, unrecorded, changed=changed)


async def _is_taken_up(namespace: Namespace, rollout: Rollout, pod: FullPod) -> bool:
    give_up, uid = time.monotonic() + CATCH_UP, pod.metadata.uid
    while time.monotonic() < give_up:
        try:
            live = await namespace.client.get(PODS.path(*pod.metadata.key), FullPod)
        except NotFound:
            return True
        records = (await namespace.rollout(rollout.metadata.name)).status.replacements
        chosen = any(each.uid == uid and each.cause is Cause.OVERRIDE for each in records)
        if chosen or live.metadata.uid != uid or live.metadata.deletion_timestamp:
            return True
        await asyncio.sleep(0.25)
    return False
