"""The planner's one entry point: observe, advance the replacements, judge the release, choose, render."""

from datetime import datetime

from msgspec.structs import replace

from rollout.model.progress import Release, ReleaseHooks
from rollout.plan import needs
from rollout.plan.choose import leave
from rollout.plan.choose.order import line_up
from rollout.plan.choose.selection import Choice, choose
from rollout.plan.choose.situation import Situation
from rollout.plan.holds import PAUSED, Hold
from rollout.plan.observe import history, obstacles
from rollout.plan.observe.health import Health, assess
from rollout.plan.observe.observation import Observation, observe
from rollout.plan.release import analysis, lifecycle, steps
from rollout.plan.release import hooks as release_hooks
from rollout.plan.release.completion import conclude
from rollout.plan.release.judgement import judge, note_failures, pending_restores
from rollout.plan.render.status import Decision, render
from rollout.plan.replacement import handover, hooks, verify
from rollout.plan.replacement.follow import follow
from rollout.plan.replacement.phases import RELEASE_CAUSES, Records
from rollout.plan.scaling import turns
from rollout.plan.snapshot import Plan, Snapshot


def plan(snapshot: Snapshot, now: datetime) -> Plan:
    obs = observe(snapshot, now)
    records = follow(obs)
    if obstacle := obstacles.obstacle(obs):
        return render(_stand_still(obs, records, obstacle))
    if lagging := obstacles.lagging(obs):
        return render(_catch_up(obs, records, lagging))
    return render(_roll(obs, records))


def _roll(obs: Observation, records: Records) -> Decision:
    # Advance the replacements.
    release = lifecycle.current(obs)
    owed = release_hooks.advance(obs, release)
    records = verify.start_over(obs, records) if lifecycle.is_fresh(obs, release) else records
    health = assess(obs, records, release, owed)
    records, leadership = handover.follow(obs, records, health)
    if release:
        release = lifecycle.note_successors(obs, release, records)
        records = verify.await_others(obs, records, release, health)
    verified = verify.verify(obs, records, release, health)

    # Judge the release.
    release = release and note_failures(obs, analysis.advance(obs, release, verified.records), verified)
    failure, rollback, restores = judge(obs, release, verified)
    held = obs.spec.paused or failure is not None
    moved = list(lifecycle.updated_externally(obs, release, records, held=held)) if release else []
    release = steps.advance(obs, release, verified.records) if release and not held else release
    progressed = bool(verified.done) or lifecycle.has_moved_on(obs, release)

    # Choose. A step that has just ended, or a pod that is just done, can make what the application said too old.
    health = assess(obs, verified.records, release, owed, health)
    situation = Situation(obs, verified.records, release, owed, health, leadership, failure)
    choice, standing, completed = choose(situation), None, False
    if release:
        release, owed = _note_choice(situation, release, choice)
    if not (choice.records or obs.outdated or failure):
        standing, owed, completed = conclude(situation, rollback)
    if completed:
        progressed |= bool(release or not obs.before.last_progress_time)
        release, rollback = None, rollback if obs.going_back else None

    # Say what has to be asked and run.
    owed = release_hooks.with_pod(obs, owed, health)
    measurements, wake = analysis.measurements(obs, release, choice.records) if release else ([], [])
    scaling = list(turns.advance(situation, choice.records, choice.emptying))
    lookups = needs.lookup(situation, choice.records, owed, scaling)
    checks = [*needs.questions(situation, choice), *lookups, *measurements]
    release = lifecycle.in_state(obs, release, frozen=obs.spec.paused, failed=bool(failure), restoring=bool(restores))
    settled = Decision(situation, choice, standing, release, owed, rollback, checks, verified, completed, progressed)
    return settled._replace(restores=[] if obs.spec.paused else restores, wake=wake, moved=moved, scaling=scaling)


def _note_choice(situation: Situation, release: Release, choice: Choice) -> tuple[Release, ReleaseHooks | None]:
    obs, owed = situation.obs, situation.release_hooks
    release = lifecycle.note_predecessors(obs, release, choice.newly_chosen, choice.records)
    release = replace(release, held=situation.failure is not None or situation.step_room <= choice.moving)
    if any(hold.rule == "before-release" for hold in choice.holds.values()):
        return release, release_hooks.begin(owed, release)
    touched = any(record.cause in RELEASE_CAUSES for record in choice.records.values())
    return release, release_hooks.owe(obs, owed, release) if touched else owed


def _stand_still(obs: Observation, records: Records, obstacle: Hold) -> Decision:
    """Nothing is removed, and no clock runs. What is owed is still paid."""
    given_up = obstacle.why in obstacles.IN_OTHER_HANDS
    release = None if given_up and not lifecycle.failure_stands(obs) else obs.before.release
    owed = release_hooks.advance(obs, release, hindered=True)
    health = assess(obs, records, release, owed)
    records, leadership = handover.follow(obs, records, health)
    records = verify.freeze(obs, leave.withdraw_all(obs, records))
    unpaid = any(hooks.owed(obs, record) for record in records.values())
    if (obs.deleting or given_up or (release is None and not obs.invalid)) and not unpaid:
        owed = release_hooks.end(obs, owed)
    owed = release_hooks.with_pod(obs, owed, health)
    leadership = obs.leadership if obs.invalid or obs.absent else leadership
    situation = Situation(obs, records, release, owed, health, leadership)
    scaling = list(turns.advance(situation, records, "") if obs.deleting else turns.without_grants(obs))
    choice, checks = Choice(dict(records), line_up(situation).names), needs.lookup(situation, records, owed, scaling)
    release = lifecycle.in_state(obs, release, frozen=True)
    # A restore has to be given up when a newer template comes, also now.
    return Decision(
        situation, choice, obstacle, release, owed, pending_restores(obs)[0], checks, scaling=scaling, obstructed=True
    )


def _catch_up(obs: Observation, records: Records, lagging: Hold) -> Decision:
    release = obs.before.release
    owed = release_hooks.advance(obs, release)
    records = {name: leave.without_grant(record) for name, record in verify.freeze(obs, records).items()}
    situation = Situation(obs, records, release, owed, Health(), obs.leadership)
    checks = [history.revision_check(name) for target in obs.targets for name in history.unknown_revisions(target)]
    choice = Choice(records, [member.name for member in obs.outdated])
    told = PAUSED if obs.spec.paused and release else lagging
    scaling = list(turns.without_grants(obs))
    return Decision(situation, choice, told, release, owed, pending_restores(obs)[0], checks, scaling=scaling)
