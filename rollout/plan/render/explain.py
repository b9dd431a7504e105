"""Which of the things that are going on is worth telling."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from rollout.model.progress import Cause, WaitingEviction
from rollout.model.resource import Phase, Reason
from rollout.plan.checks import HookRun
from rollout.plan.choose.selection import Choice
from rollout.plan.holds import Hold
from rollout.plan.observe.health import Health
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.render.status import one_line
from rollout.plan.render.words import WORDS, command, explain, say
from rollout.plan.replacement import handover, hooks
from rollout.plan.replacement.evidence import Evidence
from rollout.plan.replacement.phases import HandingOver, Record, Records, Removing, Successor
from rollout.plan.snapshot import Explanation, Notice

# A budget's status, or an election, trails each replacement by a moment. That is not worth the phase Blocked.
_SETTLING = timedelta(seconds=2)
_SETTLES = (Reason.DISRUPTION_BUDGET, Reason.LEADER_UNKNOWN)
_CHECKS = (Reason.GATE_FAILED, Reason.LEADER_UNKNOWN, Reason.HOOK_FAILED, Reason.HANDOVER_FAILED)


def most_telling(holds: Iterable[Hold | None]) -> Hold | None:
    """The first that needs attention, or else the first."""
    return min(filter(None, holds), key=lambda hold: WORDS[hold.why].phase is not Phase.BLOCKED, default=None)


def progress(
    obs: Observation,
    choice: Choice,
    evidence: Mapping[str, Evidence],
    hook: Hold | None,
    last_progress: datetime | None,
) -> Explanation:
    """Where a rollout stands that is neither complete, paused nor failed."""
    records = choice.records
    successors = {name for name, record in records.items() if isinstance(record, Successor)}
    awaited = (found.check for name, found in evidence.items() if name in successors and name not in choice.holds)
    removing = tuple(removal.pod.metadata.name for removal in choice.removals)
    going_on = most_telling(
        [
            hook,
            *(handover.hold(obs, record) for record in records.values()),
            *awaited,
            Hold("removing", others=removing) if removing else None,
            *(_of_record(obs, record) for name, record in records.items() if name not in choice.holds),
        ]
    )
    told = explain(obs, going_on or most_telling(choice.holds.values()) or Hold("open", others=tuple(records)))
    if going_on is None and told.reason in _SETTLES and last_progress and obs.now < last_progress + _SETTLING:
        return Explanation(Phase.PROGRESSING, Reason.REPLACING_PODS, told.message, until=last_progress + _SETTLING)
    return told


def with_way_out(obs: Observation, told: Explanation, choice: Choice, health: Health) -> Explanation:
    """If a check holds a rejected or unwell pod, and nothing shows that its template is why, a person decides."""
    failing = {name for failure in health.failures for name in failure.pods if not failure.inconclusive}
    heads = (name for name in choice.queue if name in obs.rejected or name in failing or not obs.member(name).ready)
    heads = (name for name in heads if name not in obs.evictions or obs.member(name).outdated)
    head = min(heads, key=lambda name: obs.member(name).ready, default=None)
    if head is None:
        return told
    hint = command(obs, "replace", head, *(["--no-hooks"] if told.reason is Reason.HOOK_FAILED else []))
    advice = replace(told, message=f"{told.message}. To replace pod {head} all the same, run {hint}")
    if told.reason in _CHECKS and head in obs.rejected:
        restored = any(isinstance(r, Successor) and obs.member(name).updated for name, r in choice.records.items())
        return advice if restored else replace(advice, stalled=True)
    # A budget may refuse the eviction of an unready pod for ever, and its drainer may never give up.
    awaits_eviction = told.reason is Reason.AWAITING_EVICTION and head in obs.evictions
    unready = not obs.member(head).ready and (awaits_eviction or told.reason in (*_CHECKS, Reason.POD_UNAVAILABLE))
    unwell = head in failing and told.reason in (Reason.GATE_FAILED, Reason.LEADER_UNKNOWN)
    # A gate that names no updated pod may be failing a good successor over an old one.
    elsewhere = any(not any(obs.member(name).updated for name in each.pods) for each in health.gate_failures)
    may_be_why = head in failing or (head in obs.rejected and elsewhere)
    failed = told.reason is Reason.PROGRESS_DEADLINE_EXCEEDED and (obs.going_back or may_be_why)
    return advice if unready or unwell or failed else told


def in_flight(obs: Observation, records: Records) -> Hold | None:
    return most_telling(_of_record(obs, record) for record in records.values())


def _of_record(obs: Observation, record: Record) -> Hold | None:
    member, target = obs.member(record.pod), obs.sets.get(record.statefulset)
    if isinstance(record, Removing) and record.cause is Cause.EVICTION:
        return Hold("granted", member.name)
    if not isinstance(record, Successor) or member.available or member.withheld:
        return None
    if target and member.name not in target.members:
        return None
    # Between two crashes a pod is merely not ready, which must not read as progress.
    if member.broken or (member.verdict.reason == "NotReady" and (record.fault or not record.uid)):
        return Hold("broken", member.name)
    return Hold("replacing" if record.uid else "awaited", member.name)


def evictions(obs: Observation, choice: Choice, otherwise: Explanation) -> tuple[WaitingEviction, ...]:
    def waits_for(name: str) -> str:
        record, hold = choice.records.get(name), choice.holds.get(name)
        if record and (run := hooks.due(obs, record)):
            hold = hooks.hold(obs, run)
        elif record:
            hold = handover.hold(obs, record) or hold or _of_record(obs, record)
        return one_line((explain(obs, hold) if hold else otherwise).message)

    return tuple(WaitingEviction(name, r.uid, r.first_at, waits_for(name)) for name, r in obs.evictions.items())


def notices(obs: Observation, records: Records, runs: Iterable[HookRun], moved: Iterable[Member]) -> Iterator[Notice]:
    """`moved` are the pods that someone else has moved onto a release that is held."""
    for member in moved:
        message = (
            f"Pod {member.name} was replaced by someone else, and has come back on revision "
            f"{obs.sets[member.statefulset].revision} although the release is held. "
            "spec.protect.revisions prevents that"
        )
        yield Notice(("external", member.uid), "PodUpdatedExternally", member.pod, message)
    for member in (obs.member(name) for name, record in records.items() if isinstance(record, Successor)):
        if member.broken and member.pod and member.updated:
            message = f"Pod {member.name} has failed on revision {member.pod.revision}: {member.verdict.message}"
            yield Notice(member.uid, "PodFailed", member.pod, message)
    for name, record in records.items():
        status, ended = handover.of(record), not isinstance(record, HandingOver)
        if (
            isinstance(obs.records.get(name), HandingOver)
            and ended
            and status
            and status.failure
            and not status.moved_at
        ):
            message = say(obs, Hold("handover-failed", name, detail=status.failure))
            yield Notice((record.run, status.attempt), "HandoverFailed", obs.member(name).pod, message)
    for run in runs:
        if (result := obs.result(run)) and not result.passed:
            yield Notice((run.key, result.attempt), "HookFailed", run.pod, say(obs, hooks.hold(obs, run)))
