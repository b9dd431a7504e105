"""The phase, the reason and the text of each hold."""

from datetime import UTC
from functools import partial
from typing import NamedTuple
from zoneinfo import ZoneInfo

from rollout.model.resource import Phase, Reason
from rollout.model.text import count, printable, shorten, some
from rollout.plan.holds import Hold, Limit, Refusal, Why
from rollout.plan.observe.observation import Observation
from rollout.plan.snapshot import Explanation


class Words(NamedTuple):
    phase: Phase
    reason: Reason
    what: str
    """A format, with `h` for the hold and `w` for its `_Wording`."""
    advice: str = ""
    stalled: bool = False


R = Reason
_going, _blocked = partial(Words, Phase.PROGRESSING), partial(Words, Phase.BLOCKED)
_failed = partial(Words, Phase.FAILED, stalled=True)
_PATCH = """'{{"spec":{{"updateStrategy":{{"type":"OnDelete","rollingUpdate":null}}}}}}'"""
_REACHED = "{w.step} is reached, with {w.pods} updated"
_ALWAYS_ALLOW = ", or has unhealthyPodEvictionPolicy: AlwaysAllow"
CLAIM_REUSED = "Pod {} starts on the claim of a member that has left, whose data the application may refuse"
_CREATE = "Create it, or correct spec.target"

# fmt: off
WORDS: dict[Why, Words] = {
    "complete": Words(Phase.COMPLETE, R.UP_TO_DATE, "{w.pods} up to date and available", "{w.if_paused}"),
    "rolled-back": Words(Phase.COMPLETE, R.ROLLED_BACK,
        "The release was rolled back to the last complete revision. {h.detail}"),
    "deleting": _going(R.DELETING, "Cleaning up"),
    "invalid-spec": _blocked(R.INVALID_SPEC, "{h.detail}", "No pod is removed until that is corrected", stalled=True),
    "no-such-container": _blocked(R.INVALID_SPEC, "spec.containers: no template has an ordinary container {w.others}",
        "No pod is removed until that is corrected", stalled=True),
    "conflict": _blocked(R.TARGET_CONFLICT, "StatefulSet {h.name} belongs to the older StatefulRollout {w.others}",
        "Delete one of the two, or change its target", stalled=True),
    "no-such-set": _blocked(R.TARGET_NOT_FOUND, "There is no StatefulSet {h.name} in namespace {w.namespace}", _CREATE),
    "no-match": _blocked(R.TARGET_NOT_FOUND, "No StatefulSet matches {h.name} in namespace {w.namespace}", _CREATE),
    "set-gone": _blocked(R.TARGET_NOT_FOUND, "StatefulSet {h.name} is gone, but its pods are not",
        "Create it again, or delete them"),
    "set-deleting": _blocked(R.TARGET_DELETING, "StatefulSet {h.name} is being deleted",
        "The rollout goes on when it is gone or made anew"),
    "contested": _blocked(R.ADOPTION_REVERTED,
        "Something keeps switching StatefulSet {h.name} back from OnDelete, so it is left alone for now",
        "Set updateStrategy.type to OnDelete in its chart or manifest", stalled=True),
    "not-on-delete": _blocked(R.NOT_ON_DELETE,
        "StatefulSet {h.name} has the update strategy {h.detail}, but needs OnDelete",
        "Set spec.adopt to true, or run: kubectl -n {w.namespace} patch statefulset {h.name} -p " + _PATCH,
        stalled=True),
    "unadopted": _going(R.TARGET_NOT_OBSERVED, "The StatefulSet controller has not yet adopted the pods of {h.name}"),
    "unobserved": _going(R.TARGET_NOT_OBSERVED,
        "The StatefulSet controller has not yet seen the latest spec of {h.name}"),
    "revision-unreadable": _blocked(R.RECONCILE_ERROR, "The revision {h.name} cannot be read: {h.detail}",
        "It is tried again"),
    "reading-revision": _going(R.TARGET_NOT_OBSERVED, "Reading the revision {h.name}"),
    "paused": Words(Phase.PAUSED, R.PAUSED, "spec.paused is true", "Go on with {w:resume}"),
    "group-settles": _going(R.WAITING_FOR_PODS, "Pod {h.pod} waits a moment for the other templates of its group"),
    "drain-settles": _going(R.WAITING_FOR_PODS, "Pod {h.pod} waits a moment for the evictions of its followers"),
    "window": _blocked(R.OUTSIDE_WINDOW, "Pod {h.pod} waits for a window", "{w.opening}"),
    "step-withheld": _blocked(R.POD_UNAVAILABLE, "{w.step} counts on pod {h.pod}, which OrderedReady holds back",
        "{w.culprit}"),
    "step-stranded": _blocked(R.POD_UNAVAILABLE, "{w.step} lacks a running canary. {w.culprit}, as before the release",
        "Mend that, or give the step more pods"),
    "step-full": _going(R.REPLACING_PODS, "{w.step} allows no more pods"),
    "step-manual": Words(Phase.PAUSED, R.AWAITING_PROMOTION, _REACHED, "Go on with {w:promote}{w.besides}"),
    "step-timed": Words(Phase.PAUSED, R.STEP_PAUSE, _REACHED, "It goes on at {w.end}, or with {w:promote}{w.besides}"),
    "analysis-inconclusive": _blocked(R.ANALYSIS_INCONCLUSIVE, "Analysis {h.name} cannot judge the release: {h.detail}",
        "The rollout goes on when it passes"),
    "no-baseline": _blocked(R.ANALYSIS_INCONCLUSIVE,
        "Analysis {h.name} cannot judge the release: no old pod is ready to compare with",
        "The rollout goes on when one is, or when the analysis is taken out of the spec"),
    "measuring": _going(R.ANALYZING, "Waiting for a passing measurement of analysis {h.name}{w.tally}"),
    "scale-down": _blocked(R.POD_UNAVAILABLE, "Pod {h.pod} waits until the scale-down has taken {w.others}{w.stuck}"),
    "surplus": _going(R.WAITING_FOR_PODS, "Waiting until the scale-down has taken {w.others}{w.stuck}"),
    "scale-up": _going(R.SCALING_UP, "Pod {h.pod} waits until {w.others} has joined"),
    "scaling-turn": _going(R.WAITING_FOR_PODS, "Waiting for pod {h.pod} to join or leave"),
    "joining": _going(R.SCALING_UP, "Waiting to run afterScaleUp. {w.culprit}"),
    "stopping": _going(R.SCALING_DOWN, "Waiting for the surplus pod {h.pod} to stop"),
    "never-stops": _blocked(R.POD_UNAVAILABLE, "The surplus pod {h.pod} is still terminating after its grace period",
        "Check that its node answers, and that no finalizer holds it"),
    "surplus-down": _blocked(R.SCALE_DOWN_HELD, "The surplus pod {h.pod} cannot give its data away. {w.culprit}",
        "Mend it or scale back up. To let it go as it is, run {w.allow}"),
    "last-of-shard": _blocked(R.SCALE_DOWN_HELD,
        "No pod is known to stay in the shard of the surplus pod {h.pod}, and no beforeScaleDown hook moves its data",
        "Add one or scale back up. To let it go with its data, run {w.allow}", stalled=True),
    "no-peer": _blocked(R.POD_UNAVAILABLE, "No pod that stays is Ready to run the hook {h.name} for pod {h.pod}"),
    "member-lost": _blocked(R.MEMBER_LOST,
        "Pod {w.others} went before beforeScaleDown had finished, so its claim may hold the only copy of some data",
        "Scale back up, or confirm the loss with {w:retry}, after which afterScaleDown runs", stalled=True),
    "behind": _going(R.WAITING_FOR_PODS, "Pod {h.pod} waits for {w.others}, because {w.because}"),
    "behind-unready": _blocked(R.POD_UNAVAILABLE, "Pod {h.pod} waits for {w.others}, because {w.because}",
        "{w.culprit}"),
    "not-its-turn": _going(R.WAITING_FOR_PODS, "Pod {h.pod} waits for its turn"),
    "zones-pending": _going(R.CHECKING, "Looking up the pods' nodes"),
    "zone-unknown": _blocked(R.TOPOLOGY_UNKNOWN, "The zone of pod {h.pod} is unknown: {h.detail}"),
    "sets-first": _going(R.WAITING_FOR_PODS, "Pod {h.pod} waits for StatefulSet {w.others}, as order.sets says"),
    "shard-pending": _going(R.CHECKING, "Asking pod {h.pod} for its shard"),
    "shard-unknown": _blocked(R.SHARD_UNKNOWN, "Pod {h.pod} does not tell its shard: {h.detail}",
        "The rollout goes on when spec.shards gives a key for it"),
    "other-shard": _blocked(R.SHARD_CHANGED, "Pod {h.pod} has not come back into the shard of {w.others}",
        "That shard waits until it does. To accept the move, {w.override}"),
    "shard-changed": _blocked(R.SHARD_CHANGED, "Pod {h.pod} reports another shard than before",
        "The keys are asked for anew at {w.end}. A key must not change when leadership moves"),
    "standby-pending": _going(R.CHECKING, "Asking pod {h.pod} whether it stands by"),
    "behind-standby": _blocked(R.POD_UNAVAILABLE,
        "OrderedReady would not recreate pod {h.pod}, because it takes the standby {w.others} for unready",
        "The StatefulSet needs podManagementPolicy: Parallel"),
    "looking-up": _going(R.CHECKING, "Looking up the leader"),
    "leader-unknown": _blocked(R.LEADER_UNKNOWN, "The leader{w.of_shard} is unknown: {w.no_leader}",
        "The rollout goes on when order.last finds it{w.stuck}"),
    "silent-leader": _blocked(R.LEADER_UNKNOWN, "Pod {h.pod} was last seen to lead, and does not say that it follows",
        "The rollout goes on when it answers order.last"),
    "no-candidate": _blocked(R.POD_UNAVAILABLE, "Pod {h.pod} leads, and no pod is available to take over"),
    "slow-drainer": _going(R.WAITING_FOR_PODS, "Pod {h.pod} waits for {w.others}, whose drainer asks more often"),
    "drains-first": _going(R.WAITING_FOR_PODS, "Pod {h.pod} waits for the drain of {w.others}, whose turn comes first"),
    "budget-taken": _blocked(R.DISRUPTION_BUDGET, "The room in PodDisruptionBudget {h.name} is taken by {w.others}",
        "Pod {h.pod} goes when there is more"),
    "budgets": _blocked(R.MULTIPLE_DISRUPTION_BUDGETS,
        "Pod {h.pod} is selected by the PodDisruptionBudgets {w.others}, and Kubernetes evicts no such pod",
        "Make their selectors disjoint, or set respectDisruptionBudgets to false"),
    "budget": _blocked(R.DISRUPTION_BUDGET,
        "PodDisruptionBudget {h.name} does not let pod {h.pod} go ({h.numbers[0]} healthy, {h.numbers[1]} needed)",
        "The rollout goes on when it allows a disruption{w.unready}"),
    "hooks": _going(R.RUNNING_HOOK, "Hooks are running"),
    "undraining": _going(R.RUNNING_HOOK, "Pod {h.pod} is being put back in service"),
    "starts-over": _going(R.REPLACING_PODS, "Pod {h.pod} is put back in service"),
    "hook": _going(R.RUNNING_HOOK, "Running the {w.hook}{w.for_pod}"),
    "hook-waits": _going(R.RUNNING_HOOK, "Waiting for the {w.hook} to succeed{w.for_pod}: {h.detail}"),
    "hook-failed": _blocked(R.HOOK_FAILED, "The {w.hook} failed{w.for_pod}: {h.detail}",
        "It is retried until it succeeds or {w.hook_ends}"),
    "release-hooks": _going(R.RUNNING_HOOK, "Pod {h.pod} waits for the release's hooks"),
    "no-pod-for-hooks": _going(R.RUNNING_HOOK, "Waiting for a pod to run the afterRelease hooks in"),
    "gate": _going(R.CHECKING, "Checking gate {h.name}"),
    "gate-flapped": _going(R.CHECKING, "Checking gate {h.name} anew, because the readiness of pod {h.pod} has changed"),
    "gate-failed": _blocked(R.GATE_FAILED, "Gate {h.name} does not pass{w.after}: {h.detail}{w.among}",
        "The rollout goes on when it does{w.stuck}"),
    "handing-over": _going(R.HANDING_OVER, "Pod {h.pod} hands leadership over to {w.others}"),
    "handover-failed": _blocked(R.HANDOVER_FAILED, "Pod {h.pod} has not handed leadership over: {h.detail}",
        "It is tried again"),
    "admitted": _going(R.AWAITING_EVICTION, "The eviction of pod {h.pod} is admitted"),
    "refused": _blocked(R.POD_UNAVAILABLE,
        "The eviction of pod {h.pod} was admitted, but something else has refused it"),
    "granted": _going(R.AWAITING_EVICTION, "Pod {h.pod} may be evicted now"),
    "removing": _going(R.REPLACING_PODS, "Removing pod {w.others}"),
    "replacing": _going(R.REPLACING_PODS, "Replacing: {w.culprit}"),
    "awaited": _going(R.WAITING_FOR_PODS, "Waiting: {w.culprit}"),
    "broken": _blocked(R.POD_UNAVAILABLE, "{w.culprit}",
        "The rollout goes on when it recovers, or when the template is fixed"),
    "unavailable": _going(R.WAITING_FOR_PODS, "{w.culprit}"),
    "open": _going(R.WAITING_FOR_PODS, "Waiting for {w.others}"),
    "moved": _going(R.WAITING_FOR_PODS, "Pod {h.pod} was replaced by someone else, and has come back on revision "
        "{h.name} although the release is held. spec.protect.revisions prevents that"),
    "verdict": _going(R.WAITING_FOR_PODS, "{h.detail}"),
    "as-before": _blocked(R.POD_UNAVAILABLE, "{h.detail}, as the pod before it was"),
    "restarted": _going(R.WAITING_FOR_PODS, "It has restarted {h.numbers[0]} times since it was done"),
    "after-pod": _going(R.RUNNING_HOOK, "The afterPod hook {h.name} has not succeeded"),
    "unchecked": _going(R.CHECKING, "The checks have not passed"),
    "analysis-failed": _failed(R.ANALYSIS_FAILED, "Analysis {h.name} has failed {w.times}: {h.detail}",
        "Try again with {w:retry}, {w.way_out}"),
    "restarting": _failed(R.POD_RESTARTING, "Pod {h.pod} has failed. {w.because}",
        "It goes on once the pod has stayed ready for {w.deadline}, or with {w:retry}. Otherwise {w.way_out}"),
    "late": _failed(R.PROGRESS_DEADLINE_EXCEEDED, "Pod {h.pod} is not done after {w.deadline}. {w.because}",
        "The rollout goes on if it recovers. Otherwise {w.way_out}"),
    "failed-pod": _failed(R.PROGRESS_DEADLINE_EXCEEDED, "Pod {w.others} has failed on this template",
        "The rollout goes on once a pod of that name is done on it, or with {w:retry}. Otherwise {w.way_out}"),
    "came-back-outdated": _failed(R.REPLACEMENT_OUTDATED,
        "Pod {w.others} came back on an outdated revision {w.times}, so it is left alone",
        "Find what changes its controller-revision-hash label, then delete it by hand or change the template"),
    "rolling-back": _failed(R.ROLLING_BACK,
        "{w.because}{h.detail}. Restoring the last complete template of {w.others}"),
}
# fmt: on
_LIMITS: dict[Limit, str] = {
    "max-unavailable": "maxUnavailable is {0}",
    "per-shard": "shards.maxUnavailable is {0}",
    "one-leader": "the leaders of shards go one at a time",
    "one-handover": "one hand-over runs at a time",
    "one-set": "only one set may be disrupted at a time",
    "one-zone": "only one zone may be disrupted at a time",
    "no-zone": "it is in no zone",
    "ordinal": "OrderedReady would not recreate it while a lower ordinal is unavailable",
    "batches": "OrderedReady sets roll in whole batches",
    "leads": "it leads, and the leader goes alone",
    "leader": "the leader goes alone",
}
_REFUSALS: dict[Refusal, str] = {
    "going-back": "this is the last complete revision",
    "once": "this release was rolled back once already",
    "unknown": "no complete revision is known",
    "no-witness": "the release may not be the cause",
}


def explain(obs: Observation, hold: Hold) -> Explanation:
    words = WORDS[hold.why]
    refusal = hold.no_rollback and f"It is not rolled back, because {_REFUSALS[hold.no_rollback]}"
    advice = words.advice.format(h=hold, w=_Wording(obs, hold))
    message = ". ".join(filter(None, (say(obs, hold), refusal, advice)))
    return Explanation(words.phase, words.reason, message, hold.rule, words.stalled, hold.until)


def say(obs: Observation, hold: Hold) -> str:
    """What is the matter, without the advice."""
    return WORDS[hold.why].what.format(h=hold, w=_Wording(obs, hold))


def one_line(message: str) -> str:
    return shorten(printable(message), 1000)


def command(obs: Observation, verb: str, *arguments: str) -> str:
    """A hint that can be pasted."""
    metadata = obs.snapshot.rollout.metadata
    return f"`{' '.join(('rollout', verb, metadata.name, *arguments))} -n {metadata.namespace}`"


class _Wording:
    """The parts of a message that are more than a field of its hold. `{w:retry}` is that command."""

    def __init__(self, obs: Observation, hold: Hold) -> None:
        self._obs, self._hold = obs, hold
        self.namespace, self.deadline = obs.snapshot.rollout.metadata.namespace, obs.spec.progress_deadline
        self.others, self.for_pod = some(hold.others), hold.pod and f" for pod {hold.pod}"
        self.after = hold.pod and f" since pod {hold.pod} came back"
        self.allow, self.override = command(obs, "allow-eviction", hold.pod), f"run {command(obs, 'replace', hold.pod)}"
        if hold.pod and obs.member(hold.pod).surplus:  # It cannot be replaced.
            self.override = f"scale back up first, or give up its data with {self.allow}"
        nobody = f"no pod has the labels {hold.name}" if hold.name else "no pod answers as the leader"
        self.no_leader = hold.detail or nobody
        if hold.why == "leader-unknown" and hold.pod and not hold.detail:
            way_out = f"If it led only by mistake, {self.override}"
            self.no_leader = f"pod {hold.pod} has stepped down, and no other has taken its place. {way_out}"
        self.of_shard, self.among = self.others and f" of {self.others}", self.others and f" among {self.others}"
        healthy = not hold.pod or ((member := obs.member(hold.pod)).ready and not member.stands_by)
        self.unready = "" if healthy else _ALWAYS_ALLOW
        self.way_out = "fix the template" + ("" if obs.going_back else f", or go back with {command(obs, 'undo')}")
        self.if_paused = "spec.paused will hold the next release" if obs.spec.paused else ""
        self.hook = hold.name.replace("/", " hook ")
        self.hook_ends = (
            "you scale back up" if hold.name.startswith("beforeScaleDown/") else "is taken out of spec.hooks"
        )
        first, last = (hold.numbers[0], hold.numbers[-1]) if hold.numbers else (0, 0)
        self.step, self.pods = f"Step {first} of {len(obs.spec.steps)}", count(last, "pod")
        self.times, self.tally = count(last, "time"), f", after {first} of {last} tolerated failures" if first else ""
        self.end = hold.until and f"{hold.until.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"

    def __format__(self, verb: str) -> str:
        return command(self._obs, verb)

    @property
    def because(self) -> str:
        because = self._hold.because
        if isinstance(because, Hold):  # No template mends a move, so that keeps its own advice.
            return explain(self._obs, because).message if because.why == "other-shard" else say(self._obs, because)
        return _LIMITS[because].format(*self._hold.numbers) if because else ""

    @property
    def besides(self) -> str:
        other = self._hold.because
        troubled = isinstance(other, Hold) and (told := explain(self._obs, other)).phase is Phase.BLOCKED
        return f". {told.message}" if troubled else ""

    @property
    def culprit(self) -> str:
        members = [self._obs.member(name) for name in self._hold.others or [self._hold.pod]]
        member = min(members, key=lambda each: each.ready)
        message = member.verdict.message
        return f"Pod {member.name}" + (message.removeprefix("Pod") if message.startswith("Pod ") else f": {message}")

    @property
    def opening(self) -> str:
        until, zone = self._hold.until, self._hold.name
        return f"The next one opens at {until.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M} {zone}" if until else ""

    @property
    def stuck(self) -> str:
        """OrderedReady takes no pod while one that stays is a standby."""
        stuck = []
        for target in self._obs.targets:
            halted = target.statefulset.ordered and any(member.stands_by for member in target.members.values())
            free = (pod for pod in target.surplus if pod.metadata.name not in target.leaving)
            stuck += [pod for pod in free if (halted or not pod.ready) and not pod.metadata.deletion_timestamp]
        name = max((pod.metadata.name for pod in stuck), default="")
        return name and f". If the scale-down is stuck, run `kubectl -n {self.namespace} delete pod {name}`"
