"""The planner's one entry point: resolve the spec, observe, advance replacements, judge, choose, render."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from msgspec.structs import replace

from rollout.model.progress import Release, ReleaseHooks, ReleaseState, Rollback
from rollout.model.resource import Phase, Reason
from rollout.plan import needs
from rollout.plan.checks import Check
from rollout.plan.choose import rules
from rollout.plan.choose.order import line_up
from rollout.plan.choose.selection import Choice, choose
from rollout.plan.choose.situation import Situation
from rollout.plan.holds import Hold
from rollout.plan.observe import history, obstacles
from rollout.plan.observe.health import assess
from rollout.plan.observe.members import Member
from rollout.plan.observe.observation import Observation, observe
from rollout.plan.release import analysis, steps
from rollout.plan.release import hooks as release_hooks
from rollout.plan.release import lifecycle as releases
from rollout.plan.release.completion import conclude
from rollout.plan.release.judgement import Judgement, judge, note_failures, pending_restores
from rollout.plan.render import explain, words
from rollout.plan.render import status as report
from rollout.plan.replacement import handover, hooks, leave, verify
from rollout.plan.replacement.follow import follow
from rollout.plan.replacement.phases import RELEASE_CAUSES, Records, Successor, Undraining, encode
from rollout.plan.snapshot import Explanation, Plan, Restore, Snapshot


@dataclass(frozen=True, slots=True)
class _Decision:
    """All that a plan has settled, before it is written down."""

    choice: Choice
    explanation: Explanation
    release: Release | None
    release_hooks: ReleaseHooks | None
    rollback: Rollback | None
    last_progress: datetime | None
    obstacle: Reason | None = None
    completed: bool = False
    restores: Sequence[Restore] = ()
    checks: Sequence[Check] = ()
    wake: Sequence[datetime | None] = ()
    moved: Sequence[Member] = ()
    finished: Sequence[timedelta] = ()


def plan(snapshot: Snapshot, now: datetime) -> Plan:
    spec, invalid = obstacles.read_spec(snapshot.rollout)
    obs = observe(snapshot, spec, now)
    records = follow(obs, spec_is_valid=invalid is None)
    if obstacle := obstacles.obstacle(obs, invalid):
        return _render(obs, _stand_still(obs, records, obstacle, spec_is_valid=invalid is None))
    if lagging := obstacles.lagging(obs):
        return _render(obs, _catch_up(obs, records, lagging))
    return _render(obs, _roll(obs, records))


def _roll(obs: Observation, records: Records) -> _Decision:
    release = releases.current(obs)
    fresh = releases.is_fresh(obs, release)
    owed = release_hooks.advance(obs, release, hindered=False, spec_is_valid=True)
    records = verify.start_over(obs, records) if fresh else records
    health = assess(obs, records, release, owed)
    records = leave.follow_handovers(obs, records, health)
    if release is not None:
        release = releases.note_successors(obs, release, records)
        records = verify.await_others(obs, records, release, health)
    verified = verify.verify(obs, records, release, health)

    release = release and analysis.advance(obs, note_failures(obs, release, verified), verified.records)
    judgement = judge(obs, release, verified)
    held = obs.spec.paused or judgement.failure is not None
    external = list(releases.updated_externally(obs, release, records, held=held)) if release else []
    if release is not None and not held:
        release = steps.advance(obs, release, verified.records)

    # A step that has just ended, or a pod that is just done, can make what the application said too old.
    health = assess(obs, verified.records, release, owed)
    situation = Situation(obs, verified.records, release, owed, health, judgement.failure)
    moved = fresh or verified.done or _has_moved_on(obs, release)
    decision = _decide(situation, choose(situation), judgement, verified, obs.now if moved else None)
    finished = [obs.now - record.since for record in verified.done if record.uid]
    return dataclasses.replace(decision, moved=external, finished=finished)


def _decide(
    situation: Situation,
    choice: Choice,
    judgement: Judgement,
    verified: verify.Verified,
    moved_at: datetime | None,
) -> _Decision:
    obs, release, owed, records = situation.obs, situation.release, situation.release_hooks, choice.records
    rollback, last_progress, completed = judgement.rollback, moved_at or _last_progress(obs, records), False
    if release is not None:
        release = releases.note_predecessors(obs, release, choice.newly_chosen)
        if any(hold.rule == "before-release" for hold in choice.holds.values()):
            owed = release_hooks.begin(owed, release)
        elif any(record.cause in RELEASE_CAUSES for record in records.values()):
            owed = release_hooks.owe(obs, owed, release)

    told = None
    if not (records or obs.outdated or judgement.failure):
        conclusion = conclude(situation, rollback)
        told, owed, completed = conclusion.hold, conclusion.release_hooks, conclusion.completed
    if completed:
        last_progress = obs.now if release or not last_progress else last_progress
        release, rollback = None, rollback if obs.going_back else None
    owed = release_hooks.with_pod(obs, owed, situation.health)
    hook = _hook_explanation(obs, records, owed)
    if told is None or (choice.holds and words.WORDS[told.why].phase is Phase.COMPLETE) or choice.removals:
        told = rules.PAUSED if obs.spec.paused and release else judgement.failure
    elif told.why in ("no-pod-for-hooks", "hooks"):
        told = hook or told
    said = words.explain(obs, told) if told else explain.progress(obs, choice, verified.evidence, hook, last_progress)
    if rollback and judgement.failure and isinstance(cause := judgement.failure.because, Hold) and not rollback.message:
        rollback = replace(rollback, message=words.say(obs, cause))

    checks = [*needs.questions(situation, choice, release), *needs.lookup(obs, records, owed, situation.health)]
    measurements, measure_at = analysis.measurements(obs, release, records) if release else ([], [])
    return _Decision(
        choice,
        explain.with_way_out(obs, said, choice, situation.health),
        releases.in_state(obs, release, _state_of(obs, release, judgement)),
        owed,
        rollback,
        last_progress,
        completed=completed,
        restores=[] if obs.spec.paused else judgement.restores,
        checks=[*checks, *measurements],
        wake=[*measure_at, situation.outage_at],
    )


def _stand_still(obs: Observation, records: Records, obstacle: Hold, *, spec_is_valid: bool) -> _Decision:
    """Nothing is removed, and no clock runs. What is owed is still paid."""
    release = None if obstacle.why in obstacles.IN_OTHER_HANDS else obs.before.release
    owed = release_hooks.advance(obs, release, hindered=True, spec_is_valid=spec_is_valid or obs.deleting)
    health = assess(obs, records, release, owed)
    records = leave.follow_handovers(obs, records, health)
    records = verify.freeze(obs, leave.withdraw_all(obs, records))
    unpaid = any(hooks.owed(obs, record) for record in records.values())
    if (obs.deleting or (release is None and spec_is_valid)) and not unpaid:
        owed = release_hooks.end(obs, owed)
    owed = release_hooks.with_pod(obs, owed, health)
    told = obstacle
    if obs.deleting:
        told = _hook_explanation(obs, records, owed) or explain.in_flight(obs, records) or obstacle
    return _Decision(
        Choice(dict(records), line_up(Situation(obs, records, release, owed, health, None)).names),
        words.explain(obs, told),
        releases.in_state(obs, release, ReleaseState.FROZEN),
        owed,
        pending_restores(obs)[0],  # A restore has to be given up when a newer template comes, also now.
        _last_progress(obs, records),
        obstacle=words.WORDS[obstacle.why].reason,
        checks=needs.lookup(obs, records, owed, health),
    )


def _catch_up(obs: Observation, records: Records, lagging: Hold) -> _Decision:
    before = obs.before
    return _Decision(
        Choice(dict(verify.freeze(obs, records)), [member.name for member in obs.outdated]),
        words.explain(obs, rules.PAUSED if obs.spec.paused and before.release else lagging),
        before.release,
        release_hooks.advance(obs, before.release, hindered=False, spec_is_valid=True),
        pending_restores(obs)[0],
        _last_progress(obs, records),
        checks=[history.revision_check(name) for t in obs.targets for name in history.unknown_revisions(t)],
    )


def _state_of(obs: Observation, release: Release | None, judgement: Judgement) -> ReleaseState:
    if obs.spec.paused:
        return ReleaseState.FROZEN
    if judgement.failure:
        return ReleaseState.ROLLING_BACK if judgement.restores else ReleaseState.FAILED
    return ReleaseState.AT_STEP if release and release.step_reached_at else ReleaseState.ROLLING


def _last_progress(obs: Observation, records: Records) -> datetime | None:
    removals = (record.since for record in records.values() if record.uid and isinstance(record, Successor))
    return max(filter(None, (obs.before.last_progress_time, *removals)), default=None)


def _has_moved_on(obs: Observation, release: Release | None) -> bool:
    """Whether this plan has passed a step, or has resumed the release."""
    before = obs.before.release
    if release is None or before is None:
        return False
    return release.step != before.step or (before.state is ReleaseState.FROZEN and not obs.spec.paused)


def _hook_explanation(obs: Observation, records: Records, owed: ReleaseHooks | None) -> Hold | None:
    return explain.most_telling(hooks.hold(obs, run) for run in needs.hook_runs(obs, records, owed))


def _render(obs: Observation, decision: _Decision) -> Plan:
    spec, choice, told = obs.spec, decision.choice, decision.explanation
    runs = needs.hook_runs(obs, choice.records, decision.release_hooks)
    handovers = filter(None, (handover.action(obs, record) for record in choice.records.values()))
    status = replace(
        report.with_counts(obs, completed=decision.completed),
        last_progress_time=decision.last_progress,
        obstacle=decision.obstacle,
        release=decision.release,
        replacements=tuple(map(encode, choice.records.values())),
        release_hooks=decision.release_hooks,
        evictions=() if decision.obstacle else explain.evictions(obs, choice, told),
        rollback=decision.rollback,
    )
    # A record that is withdrawn or that has paid its hooks takes its next step in the next plan.
    unfinished = any(isinstance(r, Undraining) and r.entered_at == obs.now for r in choice.records.values())
    withdrawn = not choice.removals and any(r.pod not in choice.records for r in obs.before.replacements)
    moments = (told.until, *decision.wake, *needs.timers(obs, choice, decision.release_hooks))
    timers = [at for at in moments if at and at > obs.now]
    hold = next(iter(choice.holds.values()), None)
    has_hooks = spec.has_hooks or bool(spec.hooks.before_release or spec.hooks.after_release)
    protected = spec.protect.evictions or spec.protect.revisions
    # Without the record, the next leader would take our removal for someone else's.
    whose_removal_matters = spec.on_failure == "Rollback" or bool(spec.steps)
    return Plan(
        status=report.with_explanation(status, told, obs.before, obs.now),
        removals=choice.removals,
        restores=decision.restores,
        checks={check.key: check for check in (*decision.checks, *runs, *handovers)},
        wake_at=obs.now if unfinished or (withdrawn and choice.queue) else min(timers, default=None),
        write_ahead=has_hooks or protected or whose_removal_matters or handover.configured(obs) is not None,
        has_hooks=has_hooks,
        queue=choice.queue,
        explanation=told,
        hold=words.explain(obs, hold) if hold else (None if choice.removals or told.phase is Phase.COMPLETE else told),
        notices=list(explain.notices(obs, choice.records, runs, decision.moved)),
        finished=decision.finished,
    )
