"""Replays one story from the API server's history and its own notes, and puts each step before the referee."""

from collections import Counter
from datetime import datetime

from tests.chaos.facts import GRACE, Views, evidence
from tests.chaos.notes import ASKED, SCALING_HOOKS, Call, Held
from tests.chaos.truth import Truth, is_live, seconds, set_of, uid_of
from tests.harness.pods import image_of, is_ready
from tests.referee import judge, judge_rollback
from tests.referee.facts import Act
from tests.referee.invariants import never_served

_COUNTED = {
    Act.HAND_OVER: "hand-overs",
    Act.BEFORE_POD: "beforePod hooks",
    Act.REMOVE: "removals",
    Act.GRANT: "grants",
    Act.EVICT: "evictions",
    Act.EMPTY: "beforeScaleDown hooks",
    Act.FORGET: "afterScaleDown hooks",
    Act.JOIN: "afterScaleUp hooks",
}
_SCALING_ACTS = {"/exclude": Act.EMPTY, "/forget": Act.FORGET, "/join": Act.JOIN}


class Replay:
    def __init__(self, notes, freezes=(), unguarded=(), missed=(), ours=()):
        """`freezes` are the (begin, end) of stops that a leader's Lease outlived.

        `unguarded` are the UIDs of pods whose eviction went through because the webhook could not judge it, and
        `missed` the (name, begin, end) of such deletions. `ours` are the UIDs that a controller asked to remove.
        """
        self.complaints, self.counts = [], Counter()
        self._notes, self._freezes, self._unguarded = notes, freezes, unguarded
        self._missed, self._ours, self._truth = missed, ours, Truth(notes)
        self._granted, self._jobs_owed = set(), set()

    def run(self, changes):
        notes = self._notes
        follow = {"StatefulSet": self._set, "Pod": self._pod, "Job": self._job, "StatefulRollout": self._rollout}
        ours = [change for change in changes if _owner(change) in (notes.name, *notes.sets)]
        for event in sorted([*ours, *notes.calls], key=lambda event: event.version):
            if isinstance(event, Call):
                self._call(event)
            else:
                follow[event.kind](event)

    def _judge(self, act, name, now, *, earliest=None, candidate=None, cause=None):
        """A step stands if it is right in any view that a controller can have had. Returns it as seen in that view."""
        views = Views(self._truth, name, earliest or now, now, self._freezes)
        self.counts[_COUNTED[act]] += 1
        fewest = None
        for step, moment in views.of(act, cause or ("drain" if self._is_asked_for(name) else "release"), candidate):
            complaints = judge(step, moment)
            if not complaints:
                return step
            if fewest is None or len(complaints) < len(fewest[1]):
                fewest = step, complaints
        self._complain(fewest[1], now)
        return fewest[0]

    def _complain(self, complaints, now):
        self.complaints += [f"{complaint} (at {clock(now)})" for complaint in complaints]

    def _is_asked_for(self, name):
        """The history does not say who removed a pod that both a drainer and a release wanted."""
        return uid_of(self._truth.members[name].pod) in self._notes.asked_for

    def _call(self, call):
        member = self._truth.members[call.pod]
        if is_live(member.pod) and call.path.startswith("/handover/"):
            self._judge(Act.HAND_OVER, call.pod, call.seen, candidate=call.path.removeprefix("/handover/"))
        elif is_live(member.pod) and call.path == "/drain" and not member.before_pod:  # It runs at least once.
            self._judge(Act.BEFORE_POD, call.pod, call.seen)
        if call.path in ("/drain", "/undrain"):
            self._truth.hook_called(call)
        # A scale-up calls a leaving off only after its hook has ended, which a new controller learns by a repeat.
        half_way = member.membership.excluded and not (member.membership.emptied or member.membership.left)
        repeat = call.path == "/exclude" and half_way and call.pod in self._truth.names()
        if (act := _SCALING_ACTS.get(call.path)) and not repeat:
            self._judge(act, call.pod, call.seen, cause="scale-down")
        if call.path in (*SCALING_HOOKS, "/confirm"):
            self._truth.scaling_hook_called(call)

    def _rollout(self, change):
        status = change.item.get("status", {})
        if status.get("phase") == "Complete":
            self._truth.completed()
        records = status.get("replacements", ())
        granted = {(r["pod"], r["uid"]) for r in records if (r["state"], r["cause"]) == ("Removing", "Eviction")}
        for name, uid in granted - self._granted:
            if is_live(pod := self._truth.members[name].pod) and uid_of(pod) == uid and not change.after_gap:
                self._judge(Act.GRANT, name, change.seen)
        self._granted = granted

    def _set(self, change):
        truth = self._truth
        if change.deleted:
            if change.seen >= self._notes.ended:  # Otherwise it is made anew, and its pods run on.
                self._owed_hooks(truth.sets[change.name][-1].names, change.seen)
                self._member_list(change.name, change.seen)
            return
        image, states = image_of(change.item["spec"]["template"]), truth.sets[change.name]
        if states and image != states[-1].image:
            if image != change.item["metadata"]["annotations"][ASKED]:
                self.counts["rollbacks"] += 1
                self._complain(judge_rollback(evidence(truth, states[-1].image, change.seen)), change.seen)
            else:
                for name in states[-1].names:
                    truth.members[name].longest_absence = 0
        truth.set_changed(change)

    def _pod(self, change):
        if change.seen >= self._notes.ended:
            return
        pod = self._truth.members[change.name].pod
        leaves = is_live(pod) and (change.deleted or not is_live(change.item))
        # A surplus pod is the StatefulSet controller's to delete.
        by_us = leaves and change.name in self._truth.names() and uid_of(pod) not in self._notes.deleted_by_others
        if leaves and "scaling" in self._notes.features:
            by_us = not self._scale_down(change) and by_us
        if by_us and uid_of(pod) in self._unguarded:
            self.counts["evictions that failed open"] += 1
            by_us = False
        if by_us:
            self._removal(change)
        self._truth.pod_changed(change, by_us=by_us)

    def _scale_down(self, change):
        """Whether that is why the pod goes. Kubernetes may still delete it when the set has been scaled up again."""
        name, now, names = change.name, change.seen, self._truth.sets[set_of(change.name)][-1].names
        uid, it = uid_of(self._truth.members[name].pod), self._truth.members[name].membership
        ours, earliest = uid in self._ours, _removed_no_earlier_than(change)
        views = Views(self._truth, name, earliest, now, self._freezes)
        if name in names and (ours or self._is_asked_for(name)) and not it.emptied:
            return False
        if ours and not it.emptied and views.may_be_wanted():  # A release has met the scale-down.
            self._removal(change)
        elif uid in self._unguarded or any(e == name and begin <= now <= end + GRACE for e, begin, end in self._missed):
            self.counts["deletions that failed open"] += 1
        elif names and not change.after_gap and (ours or (name not in names and views.is_member(name))):
            self._judge(Act.REMOVE, name, now, earliest=earliest, cause="scale-down")
            self.counts["scale-downs"] += 1
        it.left, it.lost = uid, views.is_member(name) and it.emptying(now) != "done"
        self.counts["members lost"] += it.lost and bool(names) and name not in names
        return True

    def _member_list(self, statefulset, now):
        wanted = self._truth.sets[statefulset][-1].names
        for name, member in self._truth.members.items() if "scaling" in self._notes.features else ():
            listed = member.membership.listed
            if set_of(name) == statefulset and listed != ("fully" if name in wanted else "not"):
                self._complain(
                    [f"owed: a hook for {name} was skipped, and the application has it {listed} listed"], now
                )

    def _removal(self, change):
        member, act = self._truth.members[change.name], Act.EVICT if self._is_asked_for(change.name) else Act.REMOVE
        if change.after_gap:  # What led to it is unknown.
            self.counts["removals in a gap"] += 1
            member.hurried = member.led = False
        else:
            pod = self._judge(act, change.name, change.seen, earliest=_removed_no_earlier_than(change)).pod
            self.counts["removals of a standby"] += pod.standby
            self.counts["removals beside another shard's"] += self._is_another_shard_out(pod.shard)
            member.led = pod.role == "leads"
            self.counts["removals of an unready member that ran"] += pod.running and not pod.ready
            member.hurried = act is Act.REMOVE and never_served(pod) and pod.running
        steps = (hold for hold in self._notes.holds if hold.how is Held.AT_A_STEP)
        self._truth.moved += any(hold.version < change.version for hold in steps)
        if "job" in self._notes.features:
            self._jobs_owed.add(change.name)

    def _is_another_shard_out(self, shard):
        others = (member for name, member in self._truth.members.items() if self._notes.shard_of(name) != shard)
        return any(member.now.successor and not is_ready(member.pod) for member in others)

    def _job(self, change):
        self._jobs_owed.discard(_pod_of(change))

    def _owed_hooks(self, names, now):
        members = self._truth.members
        self._complain([f"owed: {name} was left out of service" for name in names if members[name].drained], now)
        self._complain([f"owed: {name} never got its afterPod Job" for name in names if name in self._jobs_owed], now)


def _pod_of(job):
    return job.item["metadata"]["labels"]["statefulrollout.io/pod"]


def _owner(change):
    """The name of its set or rollout."""
    if change.kind == "Job":
        return set_of(_pod_of(change))
    return set_of(change.name) if change.kind == "Pod" else change.name


def _removed_no_earlier_than(change):
    """By the server's own stamp, because the referee's watch can be late too."""
    metadata = change.item["metadata"]
    if "deletionTimestamp" not in metadata:
        return change.seen
    return seconds(metadata["deletionTimestamp"]) - metadata["deletionGracePeriodSeconds"]


def clock(moment):
    return f"{datetime.fromtimestamp(moment).astimezone():%T.%f}"[:-3]
