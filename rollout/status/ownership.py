"""Which pods a workload has made from its newest template."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec import field

from rollout.model.meta import Owner, View
from rollout.model.workloads import Pod

Json = Mapping[str, Any]

_REVISION = "deployment.kubernetes.io/revision"
_TEMPLATE_GENERATION = "deprecated.daemonset.template.generation"


class _Metadata(View):
    uid: str = ""
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    owner_references: tuple[Owner, ...] = ()


class _Object(View):
    metadata: _Metadata = field(default_factory=_Metadata)


def owned(item: Json, related: Sequence[Json]) -> list[Json]:
    uid = _metadata(item).uid
    return [each for each in related if any(o.controller and o.uid == uid for o in _metadata(each).owner_references)]


def own_pods(item: Json, related: Sequence[Json]) -> list[Pod]:
    return [msgspec.convert(pod, Pod) for pod in owned(item, related)]


def deployment_pods(deployment: Json, related: Sequence[Json]) -> list[Pod]:
    """A Deployment and its newest ReplicaSet carry the same revision, also after a rollback."""
    revision = _metadata(deployment).annotations.get(_REVISION)
    newest = (s for s in owned(deployment, related) if revision and _metadata(s).annotations.get(_REVISION) == revision)
    return [pod for replicaset in newest for pod in own_pods(replicaset, related)]


def daemonset_pods(daemonset: Json, related: Sequence[Json]) -> list[Pod]:
    generation = _metadata(daemonset).annotations.get(_TEMPLATE_GENERATION)
    pods = own_pods(daemonset, related)
    return [pod for pod in pods if generation and pod.metadata.labels.get("pod-template-generation") == generation]


def _metadata(item: Json) -> _Metadata:
    return msgspec.convert(item, _Object).metadata
