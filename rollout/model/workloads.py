"""Slim views of pods, StatefulSets and PodDisruptionBudgets."""

import hashlib
from datetime import datetime
from typing import Any

import msgspec
from msgspec import field

from rollout.model.meta import Condition, Object, Selector, Value, View, shared

REVISION_LABEL = "controller-revision-hash"
NO_HOOKS = "no-hooks"
POD_NAME_LABEL = "statefulset.kubernetes.io/pod-name"


class Port(Value, frozen=True):
    name: str = ""
    container_port: int = 0


class Container(Value, frozen=True):
    ports: tuple[Port, ...] = ()
    name: str = ""


class PodSpec(View):
    node_name: str = ""
    host_network: bool = False
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()

    def __post_init__(self) -> None:
        self.node_name, self.containers = shared(self.node_name), shared(self.containers)


class Waiting(View):
    reason: str = ""


class Running(View):
    pass


class Terminated(View):
    reason: str = ""
    finished_at: datetime | None = None


class ContainerState(View):
    waiting: Waiting | None = None
    running: Running | None = None
    terminated: Terminated | None = None


class ContainerStatus(View):
    name: str = ""
    state: ContainerState = field(default_factory=ContainerState)
    last_state: ContainerState = field(default_factory=ContainerState)
    ready: bool = False
    restart_count: int = 0


class PodStatus(View):
    phase: str = ""
    reason: str = ""
    pod_ip: str = field(default="", name="podIP")
    start_time: datetime | None = None
    conditions: tuple[Condition, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()

    def __post_init__(self) -> None:
        # Keep only what a rule reads: a healthy pod is then one condition, and there may be 50,000 of them.
        self.phase = shared(self.phase)
        self.conditions = tuple(
            c for c in self.conditions if c.type == "Ready" or (c.type == "PodScheduled" and c.status == "False")
        )
        if self.conditions and self.conditions[0].status == "True":
            self.start_time = None
        containers = (*self.init_container_statuses, *self.container_statuses)
        if not any(c.state.waiting or c.restart_count for c in containers):
            self.container_statuses = self.init_container_statuses = ()


class Pod(Object):
    spec: PodSpec = field(default_factory=PodSpec)
    status: PodStatus = field(default_factory=PodStatus)
    readiness_seen_at: datetime | None = None
    """Not from the API: when the cache saw its readiness change, by our clock. A node's clock may be slow."""
    named_containers: tuple[str, ...] = ()
    """Not from the API: the rollout's `spec.containers`."""
    template_containers: tuple[str, ...] = ()
    """Not from the API: the ordinary containers of its revision, if they are known. Any other was injected."""
    stands_by: bool = False
    """Not from the API: it is Ready only by `spec.standby`, of which Kubernetes knows nothing."""

    @property
    def named_member(self) -> tuple[str, ...]:
        own = self.template_containers or [container.name for container in self.spec.containers]
        return tuple(name for name in self.named_containers if name in own)

    @property
    def member(self) -> tuple[str, ...]:
        """The containers that may vote or hold state."""
        return self.named_member or self.template_containers or tuple(c.name for c in self.spec.containers)

    @property
    def revision(self) -> str:
        return self.metadata.labels.get(REVISION_LABEL, "")

    def condition(self, kind: str) -> Condition | None:
        for condition in self.status.conditions:
            if condition.type == kind:
                return condition
        return None

    @property
    def ready(self) -> bool:
        """What the kubelet last said. Whether the pod counts is for the status core to say."""
        condition = self.condition("Ready")
        return condition is not None and condition.status == "True"

    @property
    def override(self) -> str | None:
        """The option of `rollout replace`. The annotation names the UID, so that no template can pass it on."""
        uid, _, option = self.metadata.annotations.replace.partition("/")
        return option if uid and uid == self.metadata.uid else None

    @property
    def is_waved_through(self) -> bool:
        """Whether a person lets it go past a held scale-down. Leave for a drain or a restart is none to lose data."""
        return self.metadata.annotations.allow_eviction == self.metadata.uid

    def port_number(self, port: int | str) -> int | None:
        """On the host's network, only a declared port is the pod's own. Any other is the node's."""
        if isinstance(port, int) and not self.spec.host_network:
            return port
        ports = (p for container in (*self.spec.containers, *self.spec.init_containers) for p in container.ports)
        return next((p.container_port for p in ports if port in (p.name, p.container_port)), None)


class RollingUpdate(View):
    partition: int | None = None
    max_unavailable: int | str | None = None


class UpdateStrategy(View, omit_defaults=False):
    type: str = "RollingUpdate"
    rolling_update: RollingUpdate | None = None


class Ordinals(View):
    start: int = 0


class ControllerRevision(Object):
    number: int = field(default=0, name="revision")
    data: dict[str, Any] = {}

    @property
    def raw_template(self) -> dict[str, Any]:
        """Empty if it holds none. `data` is a patch to the set, and its directive is left out."""
        template = (self.data.get("spec") or {}).get("template")
        return {key: value for key, value in template.items() if key != "$patch"} if isinstance(template, dict) else {}


def template_digest(template: dict[str, Any]) -> str:
    """Names a pod template by its content, which versions of Kubernetes spell, and so hash, in different ways."""
    metadata = {key: value for key, value in (template.get("metadata") or {}).items() if value is not None}
    content = msgspec.json.encode([metadata, template.get("spec")], order="sorted")
    return hashlib.sha256(content).hexdigest()[:10]


def template_containers(template: dict[str, Any]) -> tuple[str, ...]:
    return shared(tuple(container["name"] for container in (template.get("spec") or {}).get("containers") or ()))


class _Named(Value, frozen=True):
    name: str = ""


class ClaimTemplate(Value, frozen=True):
    metadata: _Named = _Named()


class ClaimRetention(Value, frozen=True):
    when_scaled: str = "Retain"


class StatefulSetSpec(View):
    replicas: int = 1
    selector: Selector = field(default_factory=Selector)
    pod_management_policy: str = "OrderedReady"
    update_strategy: UpdateStrategy = field(default_factory=UpdateStrategy)
    min_ready_seconds: int = 0
    ordinals: Ordinals | None = None
    volume_claim_templates: tuple[ClaimTemplate, ...] = ()
    persistent_volume_claim_retention_policy: ClaimRetention = ClaimRetention()
    template: Any = None
    """Kept only as its digest."""
    containers: tuple[str, ...] = ()
    """Not from the API: the template's ordinary containers."""

    def __post_init__(self) -> None:
        if isinstance(self.template, dict):
            self.template, self.containers = template_digest(self.template), template_containers(self.template)


class StatefulSetStatus(View):
    observed_generation: int = 0
    replicas: int = 0
    ready_replicas: int = 0
    available_replicas: int = 0
    updated_replicas: int = 0
    current_revision: str = ""
    update_revision: str = ""


class StatefulSet(Object):
    spec: StatefulSetSpec = field(default_factory=StatefulSetSpec)
    status: StatefulSetStatus = field(default_factory=StatefulSetStatus)

    @property
    def on_delete(self) -> bool:
        return self.spec.update_strategy.type == "OnDelete"

    @property
    def template_digest(self) -> str:
        """Empty in a view that keeps the template itself."""
        return self.spec.template if isinstance(self.spec.template, str) else ""

    @property
    def claims(self) -> tuple[str, ...]:
        return tuple(each.metadata.name for each in self.spec.volume_claim_templates)

    @property
    def keeps_claims(self) -> bool:
        """Whether it has claims, and they outlast a scale-down."""
        return bool(self.claims) and self.spec.persistent_volume_claim_retention_policy.when_scaled != "Delete"

    @property
    def ordered(self) -> bool:
        return self.spec.pod_management_policy != "Parallel"

    @property
    def observed(self) -> bool:
        """Whether the status, and so `updateRevision`, describes the spec as it is now."""
        return self.status.observed_generation >= self.metadata.generation and bool(self.status.update_revision)

    @property
    def ordinals(self) -> range:
        start = self.spec.ordinals.start if self.spec.ordinals else 0
        return range(start, start + self.spec.replicas)


class BudgetSpec(View):
    selector: Selector | None = None
    unhealthy_pod_eviction_policy: str = ""


class BudgetStatus(View):
    observed_generation: int = 0
    disruptions_allowed: int = 0
    current_healthy: int = 0
    desired_healthy: int = 0


class DisruptionBudget(Object):
    spec: BudgetSpec = field(default_factory=BudgetSpec)
    status: BudgetStatus = field(default_factory=BudgetStatus)

    def selects(self, pod: Pod) -> bool:
        # An absent selector selects no pod, an empty one selects all.
        return self.spec.selector is not None and self.spec.selector.matches(pod.metadata.labels)

    @property
    def room(self) -> int:
        """How many ready pods it lets go."""
        return self.status.disruptions_allowed if self.status.observed_generation >= self.metadata.generation else 0

    @property
    def needs_no_pod(self) -> bool:
        return self.status.observed_generation >= self.metadata.generation and not self.status.desired_healthy

    @property
    def lets_unready_pods_go(self) -> bool:
        """As the API server decides it. Otherwise they need room like any other."""
        is_met = self.status.current_healthy >= self.status.desired_healthy > 0
        return is_met or self.spec.unhealthy_pod_eviction_policy == "AlwaysAllow"
