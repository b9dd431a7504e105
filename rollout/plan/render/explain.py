"""Which of the things that are going on is worth telling."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from msgspec.structs import replace as replace_in

from rollout.model.checks import HookRun
from rollout.model.progress import Cause, WaitingEviction
from rollout.model.resource import Phase, Reason
from rollout.model.scaling import Membership, Scaling
from rollout.plan.choose.selection import Choice
from rollout.plan.choose.situation import Situation
from rollout.plan.holds import Hold
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation
from rollout.plan.render.words import CLAIM_REUSED, WORDS, command, explain, one_line, say
from rollout.plan.replacement import handover, hooks
from rollout.plan.replacement.evidence import Evidence, Finding
from rollout.plan.replacement.phases import Leaving, Record, Records, Removing, Stranded, Successor
from rollout.plan.scaling import turns
from rollout.plan.snapshot import Explanation, Notice
from rollout.status.pods import DOWN_AFTER

_CHECKS = (Reason.GATE_FAILED, Reason.LEADER_UNKNOWN, Reason.HOOK_FAILED, Reason.HANDOVER_FAILED)
_WHILE_UNREADY = (*_CHECKS, Reason.POD_UNAVAILABLE, Reason.DISRUPTION_BUDGET, Reason.AWAITING_EVICTION)
_UNGATED = (Cause.EXTERNAL, Cause.REPAIR, Cause.FIX, Cause.OVERRIDE)  # What passed before such a pod is not known.
_PREPARING = (Reason.CHECKING, Reason.HANDING_OVER, Reason.RUNNING_HOOK, Reason.AWAITING_EVICTION)


def most_telling(holds: Iterable[Hold | None]) -> Hold | None:
    """The first that needs attention, or else the first."""
    return min(filter(None, holds), key=lambda hold: WORDS[hold.why].phase is not Phase.BLOCKED, default=None)


def going_on(obs: Observation, choice: Choice, evidence: Mapping[str, Evidence], hook: Hold | None) -> Hold | None:
    """What the open replacements do. A check that a successor waits for is told of that pod, wherever it fails."""
    moving = {name: r for name, r in choice.records.items() if name not in choice.holds and not isinstance(r, Stranded)}
    own = {name: found for name, found in evidence.items() if found.finding is not Finding.AWAITS_FIXES}
    checks = {name: found.check for name, found in own.items() if isinstance(moving.get(name), Successor)}
    since = {name: "" if moving[name].cause is Cause.RELAPSE else name for name in checks}
    awaited = (replace(e, pod=since[name]) if e and e.why == "gate-failed" else e for name, e in checks.items())
    handing_over = (of_record(obs, record) for record in choice.records.values() if handover.in_progress(record))
    removing = Hold("removing", others=tuple(r.pod.metadata.name for r in choice.removals)) if choice.removals else None
    queued = {name for name in checks if obs.member(name).outdated} | obs.rejected  # No deadline ends a wait for these.
    starting = (of_record(obs, record) for name, record in moving.items() if name not in queued)
    return most_telling([hook, *handing_over, *awaited, removing, *starting])


def of_record(obs: Observation, record: Record) -> Hold | None:
    member, target = obs.member(record.pod), obs.sets.get(record.statefulset)
    if status := handover.in_progress(record):
        return handover.hold(obs, record.pod, status)
    if isinstance(record, Removing) and record.cause is Cause.EVICTION:
        return Hold("granted", member.name)
    scaled_away = target is not None and member.name not in target.members
    if not isinstance(record, Successor) or member.available or member.withheld or scaled_away:
        return None
    # Between two crashes a pod is merely not ready, which must not read as progress.
    crashes = member.verdict.reason == "NotReady" and (record.fault or not record.uid)
    stuck = member.broken or crashes or isinstance(record, Stranded)
    return Hold("broken" if stuck else "replacing" if record.uid else "awaited", member.name)


def if_overdue(obs: Observation, hold: Hold) -> Hold:
    """In place of a wait for surplus pods, the one that does not stop. A deletionTimestamp ends its grace period."""
    pods = obs.surplus if hold.why in ("stopping", "surplus", "scale-down") else ()
    late = (pod for pod in pods if obs.now >= (pod.metadata.deletion_timestamp or obs.now) + DOWN_AFTER)
    return next((Hold("never-stops", pod.metadata.name) for pod in late), hold)


def _culprit(situation: Situation, told: Explanation, choice: Choice, *, settling: bool) -> Member | None:
    """The held pod that is itself at fault, where its template is not shown to be why."""
    obs, failed = situation.obs, told.reason is Reason.PROGRESS_DEADLINE_EXCEEDED
    failures = [failure for failure in situation.health.failures if not failure.inconclusive]
    successors = _updated_successors(obs, choice)
    # A check that passed until a successor came is failing over that pod, on whichever pod it fails.
    suspected = {check for record in successors for check in record.witnesses}
    if any(record.cause in _UNGATED for record in successors):
        suspected |= {failure.check for failure in failures if len(failure.pods) == 1}
    suspected -= {failure.check for failure in failures if failure.of_lookup}
    failing = {pod for each in failures for pod in each.pods if each.check not in suspected or pod in obs.rejected}
    holds = (hooks.hold(obs, run) for run in hooks.all_due(obs, choice.records))
    hooked = {hold.pod for hold in holds if hold.why == "hook-failed"}
    # In an undo the template is known to work, so a rejected pod may be why a successor is unready or none leads.
    unready = any(not obs.member(record.pod).ready for record in successors)
    unexplained = not obs.going_back and (unready or told.reason is Reason.LEADER_UNKNOWN)

    def at_fault(member: Member) -> bool:
        if (member.name in obs.evictions and not member.outdated) or obs.standbys.doubt(member.name):
            return False
        if not member.ready:
            needed = member.broken and not any(obs.member(record.pod).broken for record in successors)
            return not failed or obs.going_back or member.rejected or needed or bool(failures)
        if member.name in failing:
            return failed or told.reason in _CHECKS or told.rule == "handover"
        elsewhere = failing - obs.rejected or hooked - {member.name} or unexplained
        return member.rejected and (failed or told.reason in _CHECKS) and not (settling or elsewhere)

    held = filter(at_fault, (*map(obs.member, choice.queue), *obs.leaving))
    return min(held, key=lambda m: (m.name not in hooked, m.surplus, m.ready, m.name not in failing), default=None)


def _updated_successors(obs: Observation, choice: Choice) -> list[Successor]:
    return [r for name, r in choice.records.items() if isinstance(r, Successor) and obs.member(name).updated]


def with_way_out(situation: Situation, told: Explanation, choice: Choice) -> tuple[Explanation, str]:
    """Only a person can let a pod go that is held and at fault. Returns its name too."""
    obs, failed = situation.obs, told.reason is Reason.PROGRESS_DEADLINE_EXCEEDED
    if not (failed or told.reason in _WHILE_UNREADY):
        return told, ""
    waited_for = (record for record in _updated_successors(obs, choice) if not (failed or isinstance(record, Stranded)))
    settling = any(obs.now < r.entered_at + obs.deadline or (r.clock and r.clock.running_since) for r in waited_for)
    if (head := _culprit(situation, told, choice, settling=settling)) is None:
        return told, ""
    hint = command(obs, "replace", head.name, *(["--no-hooks"] if told.reason is Reason.HOOK_FAILED else []))
    leads = ", which leads," if head.name in situation.led else ""
    stalled = told.stalled or (told.reason in _CHECKS and head.rejected and not settling)
    message = f"{told.message}. To replace pod {head.name}{leads} all the same, run {hint}"
    if head.surplus:
        # That gives up its data, so a moment's trouble is not reason enough.
        entry = obs.roster.entries.get(head.name)
        if obs.now < (due := ((entry and entry.at_fault_since) or obs.now) + DOWN_AFTER):
            return replace(told, until=min(told.until or due, due)), head.name
        hint = command(obs, "allow-eviction", head.name)
        message = f"{told.message}. Scale back up to mend pod {head.name}{leads} or let it go as it is with {hint}"
    return replace(told, message=message, stalled=stalled), head.name


def evictions(obs: Observation, choice: Choice, otherwise: Explanation) -> Iterator[WaitingEviction]:
    for name, request in obs.evictions.items():
        record, hold = choice.records.get(name), choice.holds.get(name)
        if record and (run := hooks.due(obs, record)):
            hold = hooks.hold(obs, run)
        hold = hold or (of_record(obs, record) if record else None)
        told = explain(obs, hold) if hold else otherwise
        own = record is not None or not hold or hold.why != "hooks"
        preparing = (told.reason in _PREPARING and own) or bool(hold and hold.why == "drain-settles")
        yield WaitingEviction(name, request.uid, request.first_at, one_line(told.message), preparing)


def _of_entry(situation: Situation, choice: Choice, entry: Scaling) -> Hold | None:
    record = choice.records.get(entry.pod)
    held = turns.hold(situation, entry) or choice.holds.get(entry.pod)
    return held or (of_record(situation.obs, record) if isinstance(record, Leaving) else None)


def of_scaling(situation: Situation, choice: Choice, entries: Sequence[Scaling]) -> Hold | None:
    names = [entry.pod for entry in situation.obs.roster.open]
    # A loss comes first: only a person can end it, and `rollout retry` goes by the reason.
    lost_first = sorted(entries, key=lambda entry: entry.state is not Membership.LOST)
    holds = (_of_entry(situation, choice, entry) for entry in lost_first if entry.pod in names)
    return most_telling(holds) or (Hold("scaling-turn", names[0]) if names else None)


def scaling(situation: Situation, choice: Choice, entries: Sequence[Scaling], at_fault: str) -> Iterator[Scaling]:
    obs = situation.obs
    for entry in entries:
        waits = entry.is_leaving or obs.roster.is_joining(entry.pod)
        hold = Hold("removing", others=(entry.pod,)) if entry.state is Membership.PREPARED else None
        hold = hold or _of_entry(situation, choice, entry) or Hold("not-its-turn", entry.pod)
        since = (entry.at_fault_since or obs.now) if entry.pod == at_fault else None
        yield replace_in(entry, message=one_line(explain(obs, hold).message) if waits else "", at_fault_since=since)


def with_claim_warning(told: Explanation, entries: Sequence[Scaling]) -> Explanation:
    pods = [entry.pod for entry in entries if entry.reuses_claim and not entry.stopped]
    return replace(told, message=f"{told.message}. {CLAIM_REUSED.format(pods[0])}") if pods else told


def notices(situation: Situation, records: Records, runs: list[HookRun], moved: Iterable[Member]) -> Iterator[Notice]:
    """`moved` are the pods that someone else has moved onto a release that is held."""
    obs = situation.obs
    for member in moved:
        hold = Hold("moved", member.name, name=obs.sets[member.statefulset].revision)
        yield Notice(("external", member.uid), "PodUpdatedExternally", member.pod, say(obs, hold))
    for member in (obs.member(name) for name, record in records.items() if isinstance(record, Successor)):
        if member.broken and member.pod and member.updated:
            message = f"Pod {member.name} has failed on revision {member.pod.revision}: {member.verdict.message}"
            yield Notice(member.uid, "PodFailed", member.pod, message)
    if changed := obs.shards.changed:
        yield Notice((changed.pod, changed.until), "ShardChanged", obs.member(changed.pod).pod, say(obs, changed))
    attempts, earlier = situation.leadership.handovers, obs.leadership.handovers
    failed = {uid: status for uid, status in attempts.items() if status.failed_at and status != earlier.get(uid)}
    for member in (each for each in (obs.members if failed else ()) if each.uid in failed):
        message = say(obs, handover.hold(obs, member.name, failed[member.uid]))
        yield Notice((member.uid, failed[member.uid].attempt), "HandoverFailed", member.pod, message)
    for run in runs:
        if (result := obs.result(run)) and (hold := turns.hook_hold(obs, run)).why == "hook-failed":
            yield Notice((run.key, result.attempt), "HookFailed", run.pod, say(obs, hold))
