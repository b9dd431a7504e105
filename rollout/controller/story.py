"""The events that a change of status deserves."""

from collections.abc import Iterator, Sequence

from rollout.controller.events import Recorder
from rollout.controller.memory import Memory
from rollout.controller.metrics import Metrics
from rollout.model.ordinals import parse_ordinals
from rollout.model.progress import AnalysisStatus, Cause, Outcome, Release, ReleaseState, Replacement, State
from rollout.model.resource import Phase, Reason, RolloutStatus
from rollout.model.scaling import HELD, Membership
from rollout.model.text import count, some
from rollout.plan.render.words import CLAIM_REUSED
from rollout.plan.snapshot import Notice

# These come with a Warning of their own.
_TOLD_ELSEWHERE = (
    Reason.POD_UPDATE_ERROR,
    Reason.RECONCILE_ERROR,
    Reason.HOOK_FAILED,
    Reason.HANDOVER_FAILED,
    Reason.MEMBER_LOST,
)
_Events = Iterator[tuple[str, str]]


def tell_notices(events: Recorder, memory: Memory, notices: Sequence[Notice]) -> None:
    for notice in notices:
        if notice.key not in memory.told.notices:
            events.post(memory, notice.reason, notice.message, notice.pod)
    memory.told.notices = frozenset(notice.key for notice in notices)


def tell(events: Recorder, metrics: Metrics, memory: Memory) -> None:
    old, new = memory.told.status, memory.status
    # A set that lags for a moment interrupts nothing: what held before it need not be told again after it.
    if new is old or new.reason == Reason.TARGET_NOT_OBSERVED:
        return
    memory.told.status = new

    def everywhere(reason: str, message: str) -> None:
        events.post(memory, reason, message)
        for target in new.targets:
            events.post_on_set(memory, target.name, target.uid, reason, message)

    started = new.release is not None and (old.release is None or old.release.id != new.release.id)
    hidden = new.obstacle is not None or new.reason == Reason.RECONCILE_ERROR
    # A pod that turns unwell at a step interrupts the pause, but the step still holds.
    step = old.release.step if old.release and old.release.state is ReleaseState.AT_STEP else None
    still_held = new.release is not None and new.release.held and new.release.step == step
    if started:
        everywhere("RolloutStarted", f"Updating {count(new.replicas or 0, 'pod')} to revision {_revisions(new)}")
    elif old.phase is Phase.PAUSED and new.phase is not Phase.PAUSED and not (hidden or still_held):
        events.post(memory, "RolloutResumed", "The rollout goes on")
    for reason, message in (
        *_of_evictions(old, new),
        *_of_records(old, new, metrics),
        *_of_analysis(old, new),
        *dict.fromkeys(_of_scaling(old, new)),  # One message names all that are lost.
    ):
        events.post(memory, reason, message)
    configured, earlier = new.condition("Configured"), old.condition("Configured")
    lacking = configured and configured.status == "False" and configured.reason != Reason.INVALID_SPEC
    if configured and lacking and (earlier is None or earlier.message != configured.message):
        events.post(memory, "NotConfigured", configured.message)
    if old.release is not None and new.release is None and new.obstacle is None:
        everywhere("RolloutCompleted", f"{count(new.replicas or 0, 'pod')} available on revision {_revisions(new)}")

    if (new.phase, new.reason) == (old.phase, old.reason) and not started:
        return
    if new.phase is Phase.FAILED and new.reason not in _TOLD_ELSEWHERE:
        everywhere("RolloutFailed", new.message)
    elif new.phase is Phase.PAUSED:
        events.post(memory, "RolloutPaused", new.message)
    elif new.phase is Phase.BLOCKED and new.reason not in _TOLD_ELSEWHERE:
        # A gate that needs a moment after each pod would otherwise add a line for each.
        events.post(memory, "RolloutBlocked", new.message, topic=new.release and (new.release.id, new.reason))


def _revisions(status: RolloutStatus) -> str:
    return some([target.update_revision for target in status.targets])


def _of_evictions(old: RolloutStatus, new: RolloutStatus) -> _Events:
    known = {eviction.uid for eviction in old.evictions}
    for eviction in new.evictions:
        if eviction.uid not in known:
            yield "EvictionRequested", f"A drainer asks to evict pod {eviction.pod}"


def _of_scaling(old: RolloutStatus, new: RolloutStatus) -> _Events:
    before, after = ({entry.pod: entry for entry in status.scaling} for status in (old, new))
    members = {target.name: parse_ordinals(target.members) for target in new.targets} if before else {}
    for pod, entry in (before | after).items():
        was, now = (entries[pod].state if pod in entries else None for entries in (before, after))
        stays = entry.ordinal in members.get(entry.statefulset, ())
        gone = was not in (None, Membership.JOINING) and now is None and entry.statefulset in members and not stays
        if gone or (was is Membership.LEFT and now in (None, Membership.JOINING)):
            yield "MemberLeft", f"Pod {pod} has left"
        if now is Membership.LOST and now is not was:
            yield "MemberLost", entry.message
        elif now in HELD and was not in HELD:
            yield "ScaleDownStarted", f"Pod {pod} is surplus, and stays until it is prepared"
        elif was in HELD and now in (None, Membership.JOINING) and stays:
            yield "ScaleDownWithdrawn", f"Pod {pod} is no longer surplus"
        elif was is Membership.JOINING and now is None and stays:
            yield "MemberJoined", f"Pod {pod} has joined"
        if entry.reuses_claim and not (pod in before and before[pod].reuses_claim):
            yield "ClaimReused", CLAIM_REUSED.format(pod)


def _of_records(old: RolloutStatus, new: RolloutStatus, metrics: Metrics) -> _Events:
    before = {record.uid: record for record in old.replacements if record.uid}
    for record in new.replacements:
        earlier = before.pop(record.uid, None)
        if record.cause is Cause.OVERRIDE and (earlier is None or earlier.cause is not Cause.OVERRIDE):
            hooks = " and without hooks" if record.no_hooks else ""
            yield "PodOverride", f"Pod {record.pod} is replaced on request, past every rule and gate{hooks}"
        if record.handover != (earlier and earlier.handover):
            yield from _of_handover(earlier, record, metrics)
        if record.cause is Cause.EVICTION and record.state is not (earlier and earlier.state):
            if record.state is State.REMOVING:
                yield "EvictionAllowed", f"Pod {record.pod} may be evicted now"
            elif record.state is State.UNDRAINING:
                yield "EvictionWithdrawn", f"Pod {record.pod} was not evicted, and is put back in service"
    for record in before.values():
        if record.cause is Cause.EVICTION and record.state is State.REMOVING:
            yield "EvictionWithdrawn", f"Pod {record.pod} was not evicted, and stays"


def _of_handover(earlier: Replacement | None, record: Replacement, metrics: Metrics) -> _Events:
    was, now = earlier.handover if earlier else None, record.handover
    if now is None:
        return
    if was is None or was.attempt != now.attempt:
        yield "HandoverStarted", f"Pod {record.pod} hands leadership over to {now.candidate}"
    if now.moved_at is not None and now.failed_at is None and (was is None or was.moved_at != now.moved_at):
        metrics.handover_seconds.observe((now.moved_at - now.started_at).total_seconds())
        yield "HandoverCompleted", f"Pod {record.pod} no longer leads: {now.leader or 'another pod'} has taken over"


def _of_analysis(old: RolloutStatus, new: RolloutStatus) -> _Events:
    if new.release is None:
        return
    same = old.release is not None and (old.release.id, old.release.retries) == (new.release.id, new.release.retries)
    was = old.release if old.release and same else Release("", "", new.release.started_at)
    if new.release.retries and not same:
        yield "RolloutRetried", "The release gets another try"
    before = {status.name: status for status in was.analysis}
    for status in new.release.analysis:
        earlier, what = before.get(status.name, AnalysisStatus(status.name)), f"Analysis {status.name}"
        if status.failed > earlier.failed:
            yield "MeasurementFailed", f"{what} has a failed measurement: {status.message}"
        elif status.outcome is not earlier.outcome and status.outcome is Outcome.INCONCLUSIVE:
            yield "AnalysisInconclusive", f"{what} cannot judge the release: {status.message}"
        elif status.outcome is not earlier.outcome and status.outcome is Outcome.PASSED:
            yield "AnalysisPassing", f"{what} passes"
    if new.release.failed_analysis and not was.failed_analysis:
        yield "AnalysisFailed", f"Analysis {new.release.failed_analysis} is past its failureLimit"
