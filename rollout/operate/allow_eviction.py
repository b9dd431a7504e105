"""`allow-eviction`: lets a drain or a scale-down take one pod, past every rule and gate."""

from rollout.model.meta import ALLOW_EVICTION_ANNOTATION
from rollout.operate.actions import record
from rollout.operate.namespace import Namespace
from rollout.operate.overrides import annotate, own_pod
from rollout.operate.report import Report, report
from rollout.plan.observe.observation import read_spec


async def allow_eviction(namespace: Namespace, name: str, pod_name: str) -> Report:
    rollout = await namespace.rollout(name)
    pod, surplus = await own_pod(namespace, rollout, pod_name)
    pod_name = pod.metadata.name
    if not (surplus or rollout.spec.get("protect", {}).get("evictions")):
        why = f"{rollout.metadata.name} holds no eviction, as spec.protect.evictions is off"
        return report(rollout, why, changed=False)
    value = pod.metadata.uid if surplus else "true"
    changed, unrecorded = pod.metadata.annotations.allow_eviction != value, ""
    if changed:
        await annotate(namespace, pod, ALLOW_EVICTION_ANNOTATION, value)
        unrecorded = await record(namespace.client, rollout, "allow-eviction", pod_name)
    if surplus:
        retry = namespace.hint("retry", rollout.metadata.name)
        lost = f"Unless beforeScaleDown has finished, it counts as lost until you scale back up or run {retry}"
        lost = lost if read_spec(rollout)[0].hooks.before_scale_down else ""
        allowed = f"The surplus pod {pod_name} goes now, without gates, hand-over or hooks"
        return report(rollout, allowed, lost, unrecorded, changed=changed)
    withdraw = namespace.hint("annotate", "pod", pod_name, f"{ALLOW_EVICTION_ANNOTATION}-", program="kubectl")
    allowed = f"The next eviction of {pod_name} is admitted, without gates, hand-over or hooks"
    return report(rollout, allowed, f"Take that back with {withdraw}", unrecorded, changed=changed)
