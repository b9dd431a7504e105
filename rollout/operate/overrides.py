"""What `replace` and `allow-eviction` share: a person's request, as an annotation on one pod."""

from datetime import UTC, datetime

from rollout.kube.errors import ApiError
from rollout.kube.resources import PODS
from rollout.model.resource import Rollout
from rollout.model.text import some
from rollout.operate.errors import InputError, Refused
from rollout.operate.namespace import POD_TYPES, Namespace, bare_name
from rollout.operate.objects import FullPod
from rollout.plan.observe.observation import observe
from rollout.plan.snapshot import Snapshot


async def own_pod(namespace: Namespace, rollout: Rollout, reference: str) -> tuple[FullPod, bool]:
    """Also whether protect.scaleDown holds it."""
    name, sets = bare_name(reference, POD_TYPES), await namespace.targets(rollout)
    pods, owners = await namespace.pods(sets), {each.metadata.uid for each in sets}
    listed = (pod for group in pods.values() for pod in group.values())
    own = {pod.metadata.name: pod for pod in listed if pod.metadata.controller_uid in owners}
    if name not in own:
        raise InputError(f"{rollout.metadata.name} has no pod {name}. It has {some(sorted(own), 5) or 'none'}")
    obs = observe(Snapshot(rollout, sets, pods), datetime.now(UTC))
    return own[name], obs.member(name).surplus


async def annotate(namespace: Namespace, pod: FullPod, annotation: str, wanted: str) -> None:
    patch = {"metadata": {"uid": pod.metadata.uid, "annotations": {annotation: wanted}}}
    try:
        await namespace.client.patch(PODS.path(*pod.metadata.key), FullPod, patch)
    except ApiError as error:
        if error.status in (404, 409) or (error.status == 422 and "metadata.uid" in str(error)):
            raise Refused(f"{pod.metadata.name} has just been removed, so its successor is left alone") from None
        raise
