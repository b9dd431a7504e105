"""The facts in a rollout's status that decisions rest on. Phases, reasons and messages are derived from them."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

from msgspec import Meta as Doc

from rollout.model.meta import Value, View
from rollout.model.ordinals import set_name_of


class State(StrEnum):
    CHOSEN = "Chosen"
    HANDING_OVER = "HandingOver"
    DRAINING = "Draining"
    REMOVING = "Removing"
    STARTING = "Starting"
    AFTER_HOOKS = "AfterHooks"
    VERIFYING = "Verifying"
    REJECTED = "Rejected"
    STRANDED = "Stranded"
    UNDRAINING = "Undraining"


class Cause(StrEnum):
    RELEASE = "Release"
    FIX = "Fix"
    """A newer template replaces a successor that was never available."""
    REPAIR = "Repair"
    """The pod is down."""
    EVICTION = "Eviction"
    OVERRIDE = "Override"
    SCALE_DOWN = "ScaleDown"
    EXTERNAL = "External"
    """Someone else removed the pod."""
    RELAPSE = "Relapse"
    """An updated pod that was done has turned unwell."""


class Stage(StrEnum):
    PREPARING = "Preparing"
    REPLACING = "Replacing"
    FINISHING = "Finishing"


class ReleaseState(StrEnum):
    ROLLING = "Rolling"
    AT_STEP = "AtStep"
    FROZEN = "Frozen"
    FAILED = "Failed"
    ROLLING_BACK = "RollingBack"


class Outcome(StrEnum):
    PASSED = "Passed"
    FAILED = "Failed"
    INCONCLUSIVE = "Inconclusive"


class TargetStatus(View):
    name: Annotated[str, Doc(description="The StatefulSet's name.")]
    uid: Annotated[str, Doc(description="Its UID.")] = ""
    observed_generation: Annotated[int, Doc(description="Its generation that this status describes.")] = 0
    current_revision: Annotated[str, Doc(description="The revision of its last complete rollout, if known.")] = ""
    update_revision: Annotated[str, Doc(description="The revision that its pods are brought to.")] = ""
    templates: Annotated[dict[str, str], Doc(description="A digest of the template of each revision in use.")] = {}
    containers: Annotated[
        dict[str, tuple[str, ...]], Doc(description="The ordinary containers in each of those templates.")
    ] = {}
    ordinals: Annotated[str, Doc(description="The ordinals that have had a pod, as in 0-3,7.")] = ""
    updated_ordinals: Annotated[str, Doc(description="Those whose latest pod was on the update revision.")] = ""
    unproven: Annotated[bool, Doc(description="The release has moved its pods, and no revision is complete.")] = False
    superseded_ordinals: Annotated[
        dict[str, str], Doc(description="By revision, those whose latest pod was on neither of these two.")
    ] = {}
    members: Annotated[str, Doc(description="The ordinals that have run since they were added, and not left.")] = ""
    left_at: Annotated[dict[str, datetime], Doc(description="By pod, when a member left whose claims are kept.")] = {}


class Clock(Value, frozen=True):
    seconds: Annotated[float, Doc(description="The time that is counted so far.")] = 0.0
    running_since: Annotated[datetime | None, Doc(description="Since when more counts; absent while stopped.")] = None


class HandoverStatus(View):
    attempt: Annotated[int, Doc(description="Counts the attempts, from 1.")]
    candidate: Annotated[str, Doc(description="The pod that is to lead.")]
    started_at: Annotated[datetime, Doc(description="When this attempt began.")]
    leaders: Annotated[int, Doc(description="How many pods led then. As many must lead afterwards.")] = 1
    failure: Annotated[str, Doc(description="Why the latest attempt that ended has failed.")] = ""
    moved_at: Annotated[datetime | None, Doc(description="When another pod was seen to lead.")] = None
    leader: Annotated[str, Doc(description="That pod, which need not be the candidate.")] = ""
    failed_at: Annotated[datetime | None, Doc(description="When this attempt failed, or was undone.")] = None
    gated_on: Annotated[str, Doc(description="Digests of the spec and the pods when the gates passed.")] = ""
    candidate_uid: Annotated[str, Doc(description="The candidate's UID.")] = ""
    cut_off: Annotated[bool, Doc(description="Its command was cut off, and is not sent again.")] = False


class Leadership(View):
    """What the leader lookup has shown. Pods are named by their UID, so that nothing passes to a successor."""

    leaders: Annotated[tuple[str, ...], Doc(description="The UIDs of the pods that were last seen to lead.")] = ()
    count: Annotated[int, Doc(description="How many led when any was first seen to.")] = 0
    silent_since: Annotated[dict[str, datetime], Doc(description="By UID, since when a pod has told no role.")] = {}
    handovers: Annotated[dict[str, HandoverStatus], Doc(description="By UID, each pod's latest hand-over.")] = {}

    def lacks_one(self, leading: int) -> bool:
        """Whether so many leaders are too few: one that led is still there, and no pod has taken its place."""
        return leading < max(1, min(self.count, len(self.leaders)))


class Sharding(View):
    """The shard that each pod last reported. A key from a reply is shown as its digest."""

    source: Annotated[str, Doc(description="A digest of how spec.shards finds the keys.")]
    ordinals: Annotated[dict[str, dict[str, str]], Doc(description="By StatefulSet and shard, as in 0-2,7.")] = {}
    unconfirmed: Annotated[
        dict[str, str], Doc(description="By StatefulSet, the ordinals whose new pod has yet to report the same key.")
    ] = {}
    newest_pod_at: Annotated[datetime | None, Doc(description="A pod that was made later is unconfirmed too.")] = None
    strays: Annotated[dict[str, str], Doc(description="By pod, another shard that it may have moved to.")] = {}
    changed_pod: Annotated[str, Doc(description="The pod that has lately reported another key than before.")] = ""
    changed_at: Annotated[datetime | None, Doc(description="When it did.")] = None
    unserved_since: Annotated[dict[str, datetime], Doc(description="By shard, since when no pod has been Ready.")] = {}


class Standbys(View):
    """What spec.standby has shown. Pods are named by a digest of their UID."""

    passing: Annotated[tuple[str, ...], Doc(description="The pods that stand by.")] = ()
    changed_at: Annotated[
        dict[str, datetime], Doc(description="When a pod stopped standing by or, until it has soaked, began to.")
    ] = {}


UNKNOWN_GENERATIONS = "unknown"
"""It equals no digest, so the checks that passed before such a removal roll nothing back."""


class Replacement(View):
    """One pod on its way through a rollout. It takes one place in its set's budget for as long as it is listed."""

    pod: Annotated[str, Doc(description="The pod's name.")]
    stage: Annotated[
        Stage,
        Doc(
            description="Preparing until the pod is removed, Replacing until its successor is available, "
            "then Finishing until the afterPod hooks ran and the gates pass."
        ),
    ]
    since: Annotated[datetime, Doc(description="When the pod was chosen or, once it is, removed.")]
    uid: Annotated[str, Doc(description="The UID of the chosen pod; empty for a pod that is only awaited.")] = ""
    revision: Annotated[str, Doc(description="The revision that the pod is replaced for.")] = ""
    run: Annotated[str, Doc(description="Tells this replacement's hook Jobs from those of any other.")] = ""
    zone: Annotated[str, Doc(description="The value of order.topologyKey on the chosen pod's node.")] = ""
    led: Annotated[bool, Doc(description="It may have led its shard when it went.")] = False
    was_ready: Annotated[
        bool, Doc(description="The pod was ready when it was chosen, so it counts as ready until it is removed.")
    ] = False
    hooks_done: Annotated[tuple[str, ...], Doc(description="The hooks of this stage that have succeeded.")] = ()
    failed_checks: Annotated[
        bool, Doc(description="A gate or an afterPod hook has failed on the successor, so a fix may replace it.")
    ] = False
    state: Annotated[State | None, Doc(description="Where the replacement stands.")] = None
    entered_at: Annotated[datetime | None, Doc(description="When it entered that state.")] = None
    cause: Annotated[Cause | None, Doc(description="Why the pod is replaced.")] = None
    predecessor: Annotated[
        str, Doc(description="If the chosen pod is a successor that was never done: the UID of the pod before it.")
    ] = ""
    predecessor_cause: Annotated[Cause | None, Doc(description="Why that pod was replaced.")] = None
    successor: Annotated[str, Doc(description="The successor's UID, once it has been available.")] = ""
    ready_at: Annotated[datetime | None, Doc(description="When the successor was seen to turn ready.")] = None
    drained: Annotated[bool, Doc(description="A beforePod hook has begun, so afterPod is owed in any case.")] = False
    drained_at: Annotated[datetime | None, Doc(description="When its beforePod hooks ended.")] = None
    no_hooks: Annotated[bool, Doc(description="A person has asked for it without hooks.")] = False
    fault: Annotated[str, Doc(description="How the successor was last seen to be broken.")] = ""
    clock: Annotated[Clock | None, Doc(description="The time that counts towards progressDeadline.")] = None
    blame: Annotated[Clock | None, Doc(description="How much of it the release is to blame for.")] = None
    handover: Annotated[HandoverStatus | None, Doc(description="The hand-over, if the pod led.")] = None
    passed_checks: Annotated[tuple[str, ...], Doc(description="The gates that passed when it was let go.")] = ()
    witnesses: Annotated[
        tuple[str, ...], Doc(description="The gates that passed before the successor came, and have not since.")
    ] = ()
    generations: Annotated[str, Doc(description="A digest of the rollout's and the sets' generations then.")] = ""
    granted_until: Annotated[datetime | None, Doc(description="Until when a drainer's eviction is admitted.")] = None
    last_healthy: Annotated[
        bool, Doc(description="Its budget needs no pod, yet refuses this one once our hook has made it unready.")
    ] = False

    @property
    def statefulset(self) -> str:
        return set_name_of(self.pod)

    @property
    def reserves_room(self) -> bool:
        """In its disruption budget: the pod is still there, but out of service or let go."""
        return self.state in (State.DRAINING, State.REMOVING, State.UNDRAINING)


class AnalysisStatus(View):
    name: Annotated[str, Doc(description="The analysis' name.")]
    passed: Annotated[int, Doc(description="How many measurements have passed.")] = 0
    failed: Annotated[int, Doc(description="How many have failed.")] = 0
    inconclusive: Annotated[int, Doc(description="How many gave an error or no data.")] = 0
    outcome: Annotated[Outcome | None, Doc(description="That of the latest measurement.")] = None
    message: Annotated[str, Doc(description="Why the latest measurement did not pass.")] = ""
    measured_at: Annotated[datetime | None, Doc(description="When it was taken.")] = None
    pods: Annotated[int, Doc(description="How many updated pods it covered.")] = 0
    values: Annotated[tuple[float, ...], Doc(description="The latest values of a query, oldest first.")] = ()


class Release(View):
    id: Annotated[str, Doc(description="Names this run. A promotion is bound to it.")]
    revisions: Annotated[str, Doc(description="A digest of the targets' update revisions.")]
    started_at: Annotated[datetime, Doc(description="When the release began.")]
    step: Annotated[int, Doc(description="How many of spec.steps have been passed.")] = 0
    step_reached_at: Annotated[datetime | None, Doc(description="When the current step's pause began.")] = None
    came_back_outdated: Annotated[
        dict[str, int], Doc(description="How often each pod's successor was not on the update revision.")
    ] = {}
    templates: Annotated[str, Doc(description="A digest of the targets' names and templates.")] = ""
    state: Annotated[ReleaseState | None, Doc(description="Where the release stands.")] = None
    entered_at: Annotated[datetime | None, Doc(description="When it entered that state.")] = None
    prior_faults: Annotated[
        dict[str, tuple[str, ...]], Doc(description="How each pod was failing before the release, if it was.")
    ] = {}
    restarts: Annotated[dict[str, int], Doc(description="By UID/container, restarts before a pod was done.")] = {}
    failed_pods: Annotated[tuple[str, ...], Doc(description="Those that have failed it, until they are done.")] = ()
    failed_templates: Annotated[tuple[str, ...], Doc(description="The sets and templates that it has failed on.")] = ()
    held: Annotated[bool, Doc(description="It has failed, or its step allows no more pods.")] = False
    analysis: Annotated[tuple[AnalysisStatus, ...], Doc(description="What each analysis has measured.")] = ()
    failed_analysis: Annotated[str, Doc(description="The analysis that has failed the release, if one has.")] = ""
    retries: Annotated[int, Doc(description="How often `rollout retry` has given it another try.")] = 0


class ReleaseHooks(View):
    release: Annotated[str, Doc(description="The ID of the release whose hooks these are.")]
    running: Annotated[bool, Doc(description="The beforeRelease hooks are under way.")] = False
    pod: Annotated[str, Doc(description="The pod that they run in.")] = ""
    before_done: Annotated[tuple[str, ...], Doc(description="The beforeRelease hooks that have succeeded.")] = ()
    after_done: Annotated[tuple[str, ...], Doc(description="The afterRelease hooks that have succeeded.")] = ()
    ending_since: Annotated[datetime | None, Doc(description="When the afterRelease hooks became due.")] = None

    @property
    def under_way(self) -> bool:
        return self.running or self.ending_since is not None


class WaitingEviction(View):
    pod: Annotated[str, Doc(description="The pod that a drainer wants to evict.")]
    uid: Annotated[str, Doc(description="Its UID.")]
    since: Annotated[datetime, Doc(description="When the drainer first asked.")]
    message: Annotated[str, Doc(description="What the eviction waits for.")]
    preparing: Annotated[bool, Doc(description="Its own gates, hand-over or hooks are under way.")] = False


class Rollback(View):
    revisions: Annotated[str, Doc(description="The digest of the release that failed. It is rolled back only once.")]
    message: Annotated[str, Doc(description="Why it failed.")]
    generations: Annotated[
        dict[str, int], Doc(description="Each set to restore, with the only generation that may be overwritten.")
    ] = {}
    superseded: Annotated[bool, Doc(description="Another release has begun since.")] = False
    templates: Annotated[str, Doc(description="The digest of that release's templates.")] = ""
