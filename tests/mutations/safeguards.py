"""Each safeguard that `make mutations` takes out, and the test that has to notice."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Mutation:
    file: str
    old: str
    new: str
    test: str

    def apply(self, source):
        assert source.count(self.old) == 1, f"{self.file} no longer has exactly one `{self.old}`: update the mutation"
        return source.replace(self.old, self.new)


def _planner(module, old, new, test):
    return Mutation(f"rollout/plan/{module}.py", old, new, f"tests/unit/plan/{test}")


def _story(name):
    return f"tests/unit/simulation/test_written_stories.py::test_{name}"


def _search(old, new, setting, file="plan/guard"):
    test = f"test_no_order_of_a_few_happenings_breaks_an_invariant_or_gets_stuck[{setting}]"
    return Mutation(f"rollout/{file}.py", old, new, f"tests/unit/test_explore.py::{test}")


_CONTROLLER = {
    "uid-precondition": Mutation(
        "rollout/controller/removal.py",
        'preconditions = {"uid": metadata.uid}',
        "preconditions = {}",
        "tests/integration/test_removals.py::test_a_pod_that_was_replaced_just_before_its_removal_survives",
    ),
    "memory-of-removals": Mutation(
        "rollout/controller/removal.py",
        "memory.removals.done.add(removal.pod.metadata.uid)",
        "pass",
        "tests/unit/test_removal.py::test_a_pod_that_is_gone_is_a_success",
    ),
    "lease-check": Mutation(
        "rollout/controller/process.py",
        "client.guard_writes(self._lease.held)",
        "pass",
        "tests/integration/test_leadership.py::test_a_process_that_does_not_hold_the_lease_cannot_write",
    ),
    "lease-check-when-sending": Mutation(
        "rollout/kube/client.py",
        'raise NotLeader("This process no longer holds the Lease")',
        "pass",
        "tests/integration/test_leadership.py::test_the_lease_is_checked_after_a_write_has_waited_for_its_turn",
    ),
    "live-read": Mutation(
        "rollout/controller/reconciler.py",
        "if evidence is Evidence.NEEDS_LIVE_READ:",
        "if False:",
        "tests/integration/test_removals.py::test_no_available_pod_goes_on_the_word_of_a_dead_watch",
    ),
}

# The referee has to notice each kind of harm by itself.
_GUARD = "rollout/plan/guard.py"
_REFEREE = {
    "referee-floor": Mutation(
        _GUARD,
        "full = len(taken) - (pod.name in taken) >= limit",
        "full = len(taken) - (pod.name in taken) > limit",
        _story("a_good_release"),
    ),
    "referee-leader": Mutation(
        _GUARD,
        "        or leader(pod, situation, batch, hands_over=hands_over)\n",
        "",
        _story("a_leader_that_has_not_handed_over_says_that_it_follows"),
    ),
    "referee-gates": Mutation(
        _GUARD,
        "not failure.pods and not failure.inconclusive and failure.check in witnesses",
        "not failure.pods",
        _story("a_release_is_undone_while_an_updated_pod_leads_and_followers_resync"),
    ),
    "referee-budget": Mutation(
        "rollout/plan/choose/batch.py",
        "(*own, *obs.snapshot.reserved)",
        "own",
        _story("two_rollouts_share_a_budget"),
    ),
    "referee-sidecar-is-not-down": Mutation(
        "rollout/status/pods.py",
        "if member_runs(pod) or pod_status",
        "if pod_status",
        _story("a_release_beside_crashing_sidecars"),
    ),
    "referee-blame": Mutation(
        "rollout/plan/replacement/clocks.py",
        "max(clock.running_since, obs.snapshot.working_since)",
        "clock.running_since",
        _story("the_controller_is_away_while_a_successor_is_slow_to_start"),
    ),
    "referee-exposure": Mutation(
        _GUARD,
        "if (hold := exposure(pod, situation, batch)) or pod.member.down:",
        "if (hold := None) or pod.member.down:",
        _story("old_pods_crash_while_a_release_has_failed"),
    ),
    "referee-failed-but-ready": Mutation(
        _GUARD,
        "if (hold := exposure(pod, situation, batch)) or pod.member.down:",
        "if (hold := None) or pod.member.down:",
        _story("an_old_pod_crashes_while_a_release_has_failed_on_a_pod_that_is_ready"),
    ),
    "referee-drained-pod-keeps-its-template": Mutation(
        "rollout/admission/pods.py",
        "(Cause.EVICTION, Cause.EXTERNAL, Cause.SCALE_DOWN)",
        "(Cause.EXTERNAL, Cause.SCALE_DOWN)",
        _story("an_old_pod_is_drained_at_a_manual_step"),
    ),
    "referee-gates-after-a-failed-hand-over": Mutation(
        _GUARD,
        "if pod.gated_until:",
        "if pod.member.uid in situation.leadership.handovers:",
        _story("a_gate_closes_between_two_attempts_at_a_hand_over"),
    ),
    "referee-floor-after-a-hook": Mutation(
        _GUARD,
        "if pod.member.never_started or pod.newborn:",
        "if pod.member.never_started or pod.newborn or out_of_service(pod.record):",
        _story("a_pod_turns_unready_during_the_hook_of_another"),
    ),
    "referee-stale-witness": Mutation(
        "rollout/plan/choose/leave.py",
        "UNKNOWN_GENERATIONS if stale else earlier.generations",
        "earlier.generations",
        _story("a_gate_closes_during_a_long_hook_that_makes_the_pod_unready"),
    ),
    "referee-size-of-a-timed-step": Mutation(
        "rollout/plan/release/steps.py",
        "return scaled(step.pods, _total(obs)) -",
        "return max(2, scaled(step.pods, _total(obs))) -",
        _story("a_canary_is_slow_to_start_at_a_timed_step"),
    ),
    "referee-way-back": Mutation(
        _GUARD,
        "failure.only_on(situation.obs.rejected) or since_it_came",
        "since_it_came",
        _story("a_canary_comes_to_fail_its_gate_at_a_step"),
    ),
    "referee-drain": Mutation(
        "rollout/admission/evictions.py",
        "answer = held(rollout, why)",
        "answer = ADMITTED",
        _story("two_drains_come_at_once"),
    ),
    "referee-timed-step": Mutation(
        "rollout/plan/release/steps.py",
        "timed_out and not analysis.hold(obs, release, records, final=True)",
        "timed_out",
        _story("a_revision_with_errors_reaches_a_timed_step"),
    ),
    "referee-no-data": Mutation(
        "rollout/plan/release/analysis.py",
        "Outcome.INCONCLUSIVE if result.inconclusive else ",
        "",
        _story("prometheus_is_away_while_a_good_release_is_analysed"),
    ),
}

# So has the search, which is told no story.
_SEARCH = {
    "explore-leader": _search("        or leader(pod, situation, batch, hands_over=hands_over)\n", "", "handover"),
    "explore-floor": _search("        or floor(pod, situation, batch)\n", "", "step"),
    "explore-exposure": _search("(hold := exposure(pod, situation, batch))", "(hold := None)", "step"),
    "explore-stuck": _search("LOOKING_UP if last else None", "LOOKING_UP", "ordered"),
    "explore-shard-floor": _search("if len(taken) - (pod.name in taken) >= limit:", "if False:", "shards"),
    "explore-one-leader": _search('behind(pod, voters, "one-leader", "leader-last")', "None", "shard-leaders"),
    "explore-one-handover": _search("behind(pod, batch.handing_over,", "behind(pod, (),", "shard-handover"),
    "explore-standby": _search(
        "result.passed if result else passed and runs", "runs", "standby", "plan/observe/standbys"
    ),
    "explore-deletion-admitted": _search(
        "entry.state is Membership.PREPARED and entry.uid", "entry.uid", "scaling", "admission/deletions"
    ),
    "explore-hook-skipped": _search(
        "choice.emptying, record = pod.name, leave.step_back(self._obs, chosen)",
        "record = leave.proceed(situation, pod, chosen)",
        "scaling",
        "plan/choose/selection",
    ),
    "explore-join-skipped": _search(
        "JOINING) if undone else None", "JOINING) if False else None", "scaling-exits", "plan/scaling/roster"
    ),
    "explore-forget-skipped": _search(
        "entry if hooks.owed(obs, entry) or is_stopping", "entry if is_stopping", "scaling", "plan/scaling/roster"
    ),
    "explore-loss-forgotten": _search(
        "state=LOST) if hooks.owed(self._obs, entry)", "state=LOST) if False", "scaling", "plan/scaling/roster"
    ),
    "explore-highest-first": _search("in reversed(leaving)}", "in leaving}", "scaling", "plan/scaling/turns"),
}

_SHAPES = {
    "successor-keeps-its-shard": _planner(
        "observe/shards",
        " and self._is_missed(name):",
        " and False:",
        "test_shards.py::test_a_successor_holds_its_shard_until_it_reports_the_same_key",
    ),
    "standby-has-answered": _planner(
        "observe/standbys",
        "self.pending += [pod.metadata.name] if runs and not result else []",
        "pass",
        "test_standbys.py::test_a_restart_leaves_the_rollout_complete_and_trusts_no_old_answer",
    ),
    "last-of-its-shard": _planner(
        "choose/rules",
        'Hold("last-of-shard", pod.name)',
        "None",
        "test_scaling.py::test_a_shard_with_no_pod_that_stays_has_no_hand_over_and_needs_a_hook",
    ),
    "join-after-up-down-up": _planner(
        "scaling/roster",
        " or entry.unjoined or entry.state is LOST",
        " or entry.state is LOST",
        "test_scaling.py::test_a_pod_that_turns_surplus_before_it_has_joined_joins_if_it_stays",
    ),
    "emptied-pod-keeps-its-place": _planner(
        "choose/batch",
        "*obs.roster.emptied,",
        "",
        "test_scaling.py::test_a_pod_that_is_wanted_again_keeps_its_place_while_its_hook_still_empties_it",
    ),
    "deletion-on-a-late-watch": Mutation(
        "rollout/admission/deletions.py",
        "request.user_info.username in _STATEFULSET_CONTROLLER",
        "False",
        "tests/unit/admission/test_deletions.py::test_one_failed_read_and_a_late_watch_lose_no_member",
    ),
    "forgotten-once-stopped": _planner(
        "scaling/turns",
        "return is_stopping(obs, entry)",
        "return False",
        "test_scaling.py::test_a_member_is_forgotten_only_once_it_has_stopped",
    ),
}

_STATES = {
    "table-withdrawal": _planner(
        "replacement/phases",
        'Removing: "hooks ran, gates pass", Undraining: "withdrawn",',
        'Removing: "hooks ran, gates pass",',
        "test_replacements.py::test_after_pod_runs_when_a_removal_is_called_off",
    ),
    "table-retry": _planner(
        "replacement/phases",
        'Verifying: "another try",',
        "",
        "test_safety.py::test_a_retry_forgives_the_restarts_so_far",
    ),
    "table-is-enforced": _planner(
        "replacement/phases",
        "if phase not in TRANSITIONS[type(record)]:",
        "if False:",
        "test_replacements.py::test_a_replacement_takes_no_way_that_the_table_lacks",
    ),
    "draining-before-removing": _planner(
        "choose/leave",
        "if hooks.owed(obs, record) and not (lost or pod.broken_member or obs.overrides.get(pod.name)):",
        "if False:",
        "test_replacements.py::test_hooks_run_in_order_around_each_pod",
    ),
    "undraining": _planner(
        "choose/leave",
        "    if not record.drained:\n",
        "    if True:\n",
        "test_replacements.py::test_after_pod_runs_when_a_removal_is_called_off",
    ),
    "verifying": _planner(
        "replacement/verify",
        ".finding is Finding.WELL:",
        ".finding is Finding.WELL or isinstance(record, Verifying):",
        "test_replacements.py::test_the_fix_for_a_pod_that_fails_its_gate_needs_no_gate",
    ),
    "handing-over": _planner(
        "choose/selection",
        "        if candidate:\n",
        "        if False:\n",
        "test_handover.py::test_the_leader_hands_over_to_an_updated_pod_before_its_hooks",
    ),
    "fix-within-the-budget": _planner(
        "guard",
        "return _beyond_the_limit(pod, situation, out) or (",
        "return (",
        "test_safety.py::test_successors_that_run_beside_a_crashing_sidecar_are_fixed_within_the_budget",
    ),
}

_CLOCKS = {
    "clock-stops-without-a-controller": _planner(
        "replacement/clocks",
        "max(clock.running_since, obs.snapshot.working_since)",
        "clock.running_since",
        "test_releases.py::test_time_without_a_controller_does_not_count",
    ),
    "clock-stops-in-a-pause": _planner(
        "replacement/verify",
        "if finding is Finding.ON_HOLD or obs.spec.paused:",
        "if finding is Finding.ON_HOLD:",
        "test_releases.py::test_an_obstacle_freezes_a_replacement_and_its_clock",
    ),
    "clock-stops-at-an-obstacle": _planner(
        "planner",
        "verify.freeze(obs, leave.withdraw_all(obs, records))",
        "leave.withdraw_all(obs, records)",
        "test_releases.py::test_an_obstacle_freezes_a_replacement_and_its_clock",
    ),
    "clock-keeps-its-count": _planner(
        "replacement/clocks",
        "Clock(elapsed(obs, clock).total_seconds()) if",
        "Clock() if",
        "test_releases.py::test_an_obstacle_freezes_a_replacement_and_its_clock",
    ),
    "clock-of-a-held-pod": _planner(
        "choose/selection",
        " or clocks.expired(self._obs, record.clock))",
        ")",
        "test_replacements.py::test_a_pod_that_is_out_of_service_and_held_for_the_deadline_is_put_back",
    ),
    "down-after-30-s": Mutation(
        "rollout/status/pods.py",
        "later(readiness_since(pod), DOWN_AFTER)",
        "readiness_since(pod)",
        "tests/unit/plan/test_safety.py::test_a_crash_counts_as_down_after_30_s",
    ),
    "soak-by-our-clock": Mutation(
        "rollout/status/pods.py",
        "soaked_at = max(soaked_at, seen_at + min_ready)",
        "pass",
        "tests/integration/safety/test_pods_that_stay.py::test_a_slow_node_clock_does_not_shorten_the_soak",
    ),
}

_ROLLBACK = {
    "rollback-needs-blame": _planner(
        "release/judgement",
        '(None if witnessed else "no-witness")',
        "None",
        "test_releases.py::test_rollback_does_not_fire_for",
    ),
    "rollback-needs-a-whole-deadline-of-blame": _planner(
        "release/judgement",
        " and clocks.expired(obs, record.blame)",
        "",
        "test_safety.py::test_the_time_in_which_an_old_pod_failed_too_is_not_held_against_the_canary",
    ),
    "rollback-excuses-old-faults": _planner(
        "replacement/evidence", "if found <= prior:", "if False:", "test_releases.py::test_rollback_does_not_fire_for"
    ),
    "rollback-needs-a-comparison": _planner(
        "guard",
        " and record.generations == obs.generations",
        "",
        "test_guard.py::test_a_gate_that_fails_since_the_pod_went_rolls_back_only_if_nothing_else_has_changed",
    ),
    "rollback-only-once": _planner(
        "release/judgement",
        "if earlier and (earlier.revisions == release.revisions or earlier.templates == release.templates):",
        "if False:",
        "test_releases.py::test_a_release_is_rolled_back_only_once",
    ),
    "rollback-spares-a-newer-template": _planner(
        "release/judgement",
        "elif generation == allowed or (generation == allowed + 1 and target.keeps_its_template):",
        "else:",
        "test_releases.py::test_a_rollback_is_dropped_when_a_newer_release_comes_first",
    ),
    "rollback-at-the-third-restart": Mutation(
        "rollout/status/faults.py",
        "MOST_RESTARTS = 3",
        "MOST_RESTARTS = 4",
        "tests/unit/plan/test_safety.py::test_a_canary_fails_at_its_third_restart_after_it_was_done",
    ),
    "rollback-to-a-revision-that-ran": _planner(
        "observe/history",
        "target.revision if completed and target.members else",
        "target.revision if completed or not target.members else",
        "test_history.py::test_a_revision_is_complete_only_once_pods_have_run_it",
    ),
    "rollback-by-content": _planner(
        "observe/members",
        "updated = pod is not None and templates.get(own := pod.revision, own) == wanted",
        "updated = pod is not None and pod.revision == revision",
        "test_history.py::test_a_new_hash_for_the_last_complete_template_takes_back_only_the_updated_pods",
    ),
}

MUTATIONS = _CONTROLLER | _REFEREE | _SEARCH | _SHAPES | _STATES | _CLOCKS | _ROLLBACK
