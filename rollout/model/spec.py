"""The spec of a StatefulRollout. The CRD's schema, descriptions and rules are generated from these types."""

from datetime import timedelta
from typing import Annotated, Literal

from msgspec import Meta as Doc
from msgspec import field

from rollout.model import durations
from rollout.model.meta import Object, Selector, View
from rollout.model.probes import ExecField, HttpField, JobField, PrometheusField, ResourceField
from rollout.model.schema import AMOUNT, BY_NAME, Duration, Name, ObjectName, one_of, rule

MANUAL = "Manual"


def scaled(amount: int | str, total: int) -> int:
    """A count, or a percentage of `total` rounded down; never less than 1."""
    return max(1, amount if isinstance(amount, int) else total * int(amount[:-1]) // 100)


class Target(View):
    name: Annotated[ObjectName | None, Doc(description="The name of one StatefulSet in this namespace.")] = None
    selector: Annotated[
        Selector | None,
        Doc(description="The labels of a group of StatefulSets here. Without shards, they roll one at a time."),
    ] = None

    def selects(self, statefulset: Object) -> bool:
        if self.selector is not None:
            return self.selector.matches(statefulset.metadata.labels)
        return self.name == statefulset.metadata.name


class Handover(View):
    exec: ExecField = None
    http: HttpField = None
    job: JobField = None
    pod: Annotated[Literal["Leader", "Candidate"], Doc(description="Where an exec or a request goes.")] = "Leader"
    timeout: Annotated[Duration, Doc(description="How long leadership may take to move, in one attempt.")] = "30s"


class Last(View):
    selector: Annotated[Selector | None, Doc(description="Pods with these labels lead.")] = None
    http: HttpField = None
    exec: ExecField = None
    handover: Annotated[
        Handover | None,
        Doc(description="How to move leadership to another pod before the leader goes."),
        one_of("exec", "http", "job"),
    ] = None


class Order(View):
    sets: Annotated[
        tuple[ObjectName, ...], Doc(description="A group's order. Sets that are not named follow.", max_length=64)
    ] = ()
    topology_key: Annotated[
        str,
        Doc(description="A node label. Pods roll one value of it at a time, the leader's last.", max_length=317),
    ] = ""
    last: Annotated[
        Last | None,
        Doc(description="How to find the leader, which goes last and alone. A pod that passes the check leads."),
        one_of("selector", "http", "exec"),
    ] = None


class Shards(View):
    exec: ExecField = None
    http: HttpField = None
    key: Annotated[
        str,
        Doc(description="A CEL expression for a string or number, which must not change when leadership moves."),
        Doc(min_length=1, max_length=2048),
    ] = "text.trim()"
    max_unavailable: Annotated[
        int | str,
        Doc(description="How many pods of a shard may be unavailable. A percentage is rounded down, to at least 1."),
        AMOUNT,
    ] = 1


class Standby(View):
    exec: ExecField = None
    http: HttpField = None


class Gate(View):
    name: Annotated[Name, Doc(description="Names the gate in status and events.")]
    scope: Annotated[
        Literal["All", "Shard"], Doc(description="Whether it asks every shard, or that of the pod that is to go.")
    ] = "All"
    pods: Annotated[
        Literal["All", "Leader", "Followers", "Any"],
        Doc(description="Which of the available pods must pass an exec or a request."),
    ] = "All"
    exec: ExecField = None
    http: HttpField = None
    prometheus: PrometheusField = None
    resource: ResourceField = None

    @property
    def asks_pods(self) -> bool:
        return self.exec is not None or self.http is not None

    @property
    def is_whole(self) -> bool:
        """Whether it speaks of the whole application, and never of a pod that answered."""
        return not self.asks_pods or self.pods in ("Leader", "Any")

    @property
    def needs_leader(self) -> bool:
        return self.pods in ("Leader", "Followers")

    @property
    def asks_all_leaders(self) -> bool:
        """Whether it has to know the leader of every shard."""
        return self.scope == "All" and self.needs_leader


class Hook(View):
    name: Annotated[Name, Doc(description="Names the hook in status and events.")]
    exec: ExecField = None
    http: HttpField = None
    prometheus: PrometheusField = None
    resource: ResourceField = None
    job: JobField = None


class ScaleHook(Hook):
    run_in: Annotated[
        Literal["Pod", "Peer"],
        Doc(description="The pod that joins or leaves, or a Peer: the leader, or else a Ready pod that stays."),
    ] = "Pod"


class PeerHook(Hook):
    run_in: Annotated[Literal["Peer"], Doc(description="The leader, or else a Ready pod that stays.")] = "Peer"


_ONE_ACTION = one_of("exec", "http", "prometheus", "resource", "job")
HookList = Annotated[tuple[Annotated[Hook, _ONE_ACTION], ...], Doc(max_length=16), BY_NAME]
_ScaleHooks = Annotated[tuple[Annotated[ScaleHook, _ONE_ACTION], ...], Doc(max_length=16), BY_NAME]
_PeerHooks = Annotated[tuple[Annotated[PeerHook, _ONE_ACTION], ...], Doc(max_length=16), BY_NAME]


class Hooks(View):
    before_pod: Annotated[HookList, Doc(description="Run in order before a pod is removed, at least once.")] = ()
    after_pod: Annotated[
        HookList,
        Doc(description="Run in order once the replacement is available, or when a removal is called off."),
    ] = ()
    before_release: Annotated[HookList, Doc(description="Run in order before a release's first pod goes.")] = ()
    after_release: Annotated[
        HookList, Doc(description="Run in order when a release ends, also by a rollback or this object's deletion.")
    ] = ()
    before_scale_down: Annotated[_ScaleHooks, Doc(description="Run in order before a surplus pod may go.")] = ()
    after_scale_down: Annotated[_PeerHooks, Doc(description="Run in order, in a peer, once it has gone.")] = ()
    after_scale_up: Annotated[
        _ScaleHooks, Doc(description="Run in order for a new pod, or one whose leaving was called off.")
    ] = ()

    @property
    def for_scaling(self) -> dict[str, tuple[ScaleHook | PeerHook, ...]]:
        return {
            "beforeScaleDown": self.before_scale_down,
            "afterScaleDown": self.after_scale_down,
            "afterScaleUp": self.after_scale_up,
        }

    @property
    def by_stage(self) -> dict[str, tuple[Hook, ...]]:
        return {
            "beforeRelease": self.before_release,
            "beforePod": self.before_pod,
            "afterPod": self.after_pod,
            "afterRelease": self.after_release,
            **self.for_scaling,
        }


class Analysis(View):
    name: Annotated[Name, Doc(description="Names the analysis in status and events.")]
    exec: ExecField = None
    http: HttpField = None
    prometheus: PrometheusField = None
    interval: Annotated[Duration, Doc(description="The time between two measurements.")] = "30s"
    failure_limit: Annotated[
        int, Doc(description="How many failed measurements are tolerated.", ge=0, extra_json_schema={"minimum": 0})
    ] = 0
    warm_up: Annotated[
        Duration | None,
        Doc(
            description="How long an updated pod is ready before it is measured. By default none, and for a query its "
            "longest range and offset plus two intervals."
        ),
    ] = None


class Protect(View):
    evictions: Annotated[bool, Doc(description="An eviction, as by a node drain, takes the path of a release.")] = False
    revisions: Annotated[bool, Doc(description="A lost pod comes back on the revision that it had.")] = False
    scale_down: Annotated[bool, Doc(description="A surplus pod stays until it has handed over and is emptied.")] = False


class Step(View):
    pods: Annotated[
        int | str,
        Doc(description="How many pods are updated when this step ends, in all. A percentage is rounded down."),
        AMOUNT,
    ]
    pause: Annotated[
        str,
        Doc(description="How long to stay at this step, or Manual to stay until promoted.", max_length=32),
        rule(f"self == '{MANUAL}' || self.matches(r'{durations.PATTERN}')", "must be Manual or a duration like 10m"),
    ] = MANUAL


class Window(View):
    schedule: Annotated[str, Doc(description="When the window opens, in five cron fields.", max_length=256)]
    duration: Annotated[Duration, Doc(description="How long it stays open.")]
    time_zone: Annotated[str, Doc(description="The schedule's IANA time zone.", max_length=64)] = "UTC"


class Spec(View):
    target: Annotated[Target, Doc(description="The StatefulSets to update."), one_of("name", "selector")]
    containers: Annotated[
        tuple[Name, ...],
        Doc(
            description="The containers that vote or hold state, as against an exporter. Commands run in the first. "
            "By default, all of the template's ordinary containers.",
            max_length=16,
        ),
    ] = ()
    adopt: Annotated[
        bool,
        Doc(description="Switch the sets to OnDelete, and back when this object is deleted or stops targeting them."),
    ] = False
    paused: Annotated[bool, Doc(description="Remove no pod, not even a broken one.")] = False
    max_unavailable: Annotated[
        int | str,
        Doc(description="How many pods of a set may be unavailable. A percentage is rounded down, to at least 1."),
        AMOUNT,
    ] = 1
    respect_disruption_budgets: Annotated[
        bool, Doc(description="Evict the pods that a PodDisruptionBudget selects, instead of deleting them.")
    ] = True
    soak: Annotated[
        Duration,
        Doc(description="How long a pod must be ready without a break before it counts; at least minReadySeconds."),
    ] = "0s"
    progress_deadline: Annotated[
        Duration,
        Doc(description="How long one pod may take from its removal until it is available, hooks ran and gates pass."),
    ] = "10m"
    on_failure: Annotated[
        Literal["Halt", "Rollback"],
        Doc(description="Past the deadline, Halt waits for recovery or a fix; Rollback restores the last template."),
    ] = "Halt"
    order: Annotated[Order, Doc(description="Which pods go first and last.")] = field(default_factory=Order)
    shards: Annotated[
        Shards | None,
        Doc(description="Pods with the same key hold the same data. Such shards roll side by side."),
        rule("!(has(self.exec) && has(self.http))", "set at most one of exec, http"),
    ] = None
    standby: Annotated[
        Standby | None,
        Doc(description="A running pod that is not Ready counts as Ready while it passes this check."),
        one_of("exec", "http"),
    ] = None
    gates: Annotated[
        tuple[Annotated[Gate, one_of("exec", "http", "prometheus", "resource")], ...],
        Doc(description="Checks that must all pass before each removal, and before Complete.", max_length=16),
        BY_NAME,
    ] = ()
    hooks: Annotated[Hooks, Doc(description="Actions around each removal.")] = field(default_factory=Hooks)
    steps: Annotated[
        tuple[Step, ...], Doc(description="Canary steps, which begin again for each release.", max_length=32)
    ] = ()
    windows: Annotated[
        tuple[Window, ...], Doc(description="If there are any, removals start only inside one.", max_length=16)
    ] = ()
    analysis: Annotated[
        tuple[Annotated[Analysis, one_of("exec", "http", "prometheus")], ...],
        Doc(description="Measurements that judge the new revision, for as long as it is rolled out.", max_length=16),
        BY_NAME,
    ] = ()
    protect: Annotated[Protect, Doc(description="What the webhooks guard.")] = field(default_factory=Protect)

    @property
    def deadline(self) -> timedelta:
        return durations.parse_duration(self.progress_deadline)

    @property
    def has_hooks(self) -> bool:
        return bool(self.hooks.before_pod or self.hooks.after_pod)
