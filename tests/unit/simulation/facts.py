"""Turns the simulated truth into the referee's facts.

Each comment here is an allowance for what no controller can know yet. The doubt always favours the controller: the pod
of a step is as unwell as it may seem, and the others are as well as they may seem.
"""

from math import inf

from tests.referee.facts import Budget, Gate, Moment, Pod, Release, Spec
from tests.unit.simulation.history import DEADLINE, RESULT_AGE, SAME_PLAN, SLACK
from tests.unit.simulation.world import zone_of

HANDOVER_TIMEOUT = 5


def pod_facts(history, name, *, is_subject=False):
    world, application, now = history.world, history.application, history.now
    pod, each = world.pods.get(name), world.sets[name.rpartition("-")[0]]
    membership = application.membership
    gone, went_at = history.removed.get(name, (pod, now))
    # A successor that was available for a moment only, or while nobody watched, may not have been seen so.
    back = history.surely_back if is_subject else history.maybe_back
    successor = name in history.removed and name not in back and (gone is not pod or pod.terminating)
    facts = Pod(
        name,
        zone=(zone_of(name) or name) if "topologyKey" in history.spec["order"] else "",
        shard=shard_facts(history, name, is_asked=is_subject),
        replaces_leader=successor and gone in history.left_leading,
        wanted=each.exists and name in each.names,
        successor=successor,
        overdue=now - went_at >= DEADLINE - SLACK,
        hurried=successor and gone in history.hurried,
        leaving=bool(pod) and membership.is_leaving(pod),
        emptied=membership.emptied.get(name, "") if each.replicas and name not in each.names else "",
        lost=membership.is_lost(name),
        joined=name in membership.never_left,
        drained=name in application.drained or any(other.name == name for other in application.before_pod),
    )
    if pod and (pod.image == each.image or history.rejected(pod)):
        facts = facts._replace(revision="newest" if pod.image == each.image else "rejected")
    if pod is None or pod.terminating:
        state = "terminating" if pod else "missing"
        role = "leads" if pod and history.role(pod) == "leads" else "silent"
        return facts._replace(state=state, running=False, ready=False, available=False, role=role)
    running, broken = world.member_state(pod)
    # Timestamps are cut to whole seconds.
    # A pod that had to wait for a node shows itself unready only from its start.
    # Nothing shows whether one stood by before there was a rollout to ask it.
    shown = max(pod.changed, pod.started or 0, history.blind_until, history.rollout_since if world.standbys else 0)
    unready_for = history.age(pod.changed) + 1 if is_subject else now - shown - SLACK
    role, hook_ended = history.shown_role(pod), application.before_pod.get(pod)
    # A removal can cost another pod its quorum at once, which the rest of the same plan cannot have seen.
    just_removed = any(now - at < SAME_PLAN for _, at in history.removed.values())
    unseen = not is_subject and just_removed and now - pod.changed < SAME_PLAN and world.lacks_only_quorum(pod)
    # A standby that no controller has asked leaves no trace.
    turned = pod.changed if pod in application.stood_by else pod.turned
    available = history.surely_available(pod) if is_subject and history.soak else history.available(pod)
    return facts._replace(
        state="pending" if pod.started is None else "started",
        running=running,
        broken=broken or (is_subject and _seems_between_crashes(history, pod)),
        ready=pod.serving or unseen,
        standby=pod.serving and not pod.active,
        available=available or unseen,
        unready_for=0 if pod.serving else unready_for,
        failing=pod.restarts >= 3 or any(pod in pods for pods in (*history.failing.values(), application.failed_on)),
        # A pod that was Ready only in its first two seconds looks like one that never was.
        never_ready=not pod.serving and (pod.started is None or turned <= pod.started + SLACK),
        before_pod="" if hook_ended is None else "begun" if hook_ended == inf else "done",
        # Whatever makes a pod unready once its hook has begun looks like the hook's doing.
        unready_by_hook=hook_ended is not None and not pod.serving and pod in history.ready_at_hook,
        leads=world.leads(name),
        # An attempt's time runs from when it was planned.
        handing_over=role == "leads" and now - application.handing_over.get(pod, -inf) < HANDOVER_TIMEOUT - SLACK,
        replaces_leader=facts.replaces_leader or (role == "leads" and facts.drained and pod in history.left_leading),
        role=role,
        seen_leading=pod in history.seen_leading and now - history.seen_leading[pod] > SAME_PLAN,
        silent_for=history.age(history.answered_at.get(pod, pod.created)) + SLACK if role == "silent" else 0,
    )


def _seems_between_crashes(history, pod):
    """A member that has restarted three times looks broken until it has served. A kubelet may take 10 s to tell."""
    served = history.surely_available(pod) if pod.active else pod.turned > pod.restarted + 10 + SLACK
    return pod.restarts >= 3 and not (served or pod.suffers("sidecar"))


def shard_facts(history, name, *, is_asked):
    """A pod that has moved is where it last said that it was, unless it is about to go or take over, and can say."""
    keys, pod = history.application.keys, history.world.pods.get(name)
    can_say = is_asked and pod and pod.serving and keys.answers(pod) and not keys.is_joining(pod)
    sound = can_say and not (history.rejected(pod) or pod in history.application.before_pod)
    settled = history.now - keys.moved_at.get(name, -inf) > RESULT_AGE
    return history.world.shards.of(name) if sound and settled else keys.known(name)


def _scope(history, question):
    """The members that it is about."""
    members = history.members()
    return {name: pod for name, pod in members.items() if question[1] in ("", history.application.keys.known(name))}


def _last_change(history, question, subject):
    known = history.application.keys.known
    times = [history.changed, *(at for name, at in history.came_or_went.items() if question[1] in ("", known(name)))]
    pods = [pod for pod in _scope(history, question).values() if pod]
    # The pod itself may turn unready over its hand-over. A watch may be a moment late.
    times += [p.changed for p in pods if not p.serving and p is not subject and p.changed < history.now - SLACK]
    for pod in filter(history.available, pods):
        # By whole seconds and the node's clock, a soak can seem to end early, or to go on for a moment.
        if history.soak and history.now < max(pod.changed, history.controller_since or 0) + history.soak + 1:
            continue
        times.append(max(pod.ready_since, history.now - history.age(pod.changed) + history.soak - 1))
    return max((at for at in times if at < history.now - SAME_PLAN), default=0)


def gate_facts(history, pod, gate):
    application, name = history.application, gate["name"]
    if (question := application.question(name, pod.name)) not in application.answers:
        return Gate(name, passed_ago=inf)
    at, asked, result = application.answers[question]
    changed, hook_ended = _last_change(history, question, pod), application.before_pod.get(pod, -inf)
    passed_ago = history.now - at - 0.1 if result.passed and at >= changed - SAME_PLAN else inf  # Answers take time.
    began, ended = history.handed_over.get(pod, (-inf, -inf))
    moved = history.shown_role(pod) != "leads"
    if moved and began >= changed - SAME_PLAN and name in history.passed_at_handover.get(pod, ()):
        # The controller sees the end a lookup later.
        ended = min(ended, max(began + HANDOVER_TIMEOUT, history.blind_until, history.hindered_until))
        passed_ago = min(passed_ago, max(0, history.now - ended - SLACK))
    old = {other.name for other in history.outdated()} & asked
    return Gate(
        name,
        whole="http" not in gate or gate.get("pods") in ("Leader", "Any"),
        passed_ago=passed_ago,
        asked_without=result.passed and at >= hook_ended - SAME_PLAN and pod.name not in asked,
        fails=not (result.passed or result.inconclusive),
        fails_on=result.failed,
        passes_on_old=bool(old) and not old & result.failed,
        fails_since_pod=name in history.went_on.get(pod.name, ()) and history.removed[pod.name][0] is not pod,
    )


def _has_pods_to_ask(history, pod, gate):
    application = history.application
    members = _scope(history, question := application.question(gate["name"], pod.name))
    names = {
        name for name, pod in members.items() if pod not in application.before_pod and name not in application.drained
    }
    names -= {name for name in application.membership.emptied if not history.world.leads(name)}
    # The gate of a shard can ask only the pods that have joined, and have said that they are in it.
    joining = {name for name, entry in application.membership.entries.items() if entry["state"] == "Joining"}
    names &= application.keys.told.keys() - joining if question[1] else names
    # Leadership may have moved since a fresh lookup.
    leaders = set(filter(history.world.leads, members))
    shown = {name for name, member in members.items() if member and history.shown_role(member) == "leads"}
    leader_is_out = gate.get("pods") == "Leader" and any(each and not each & names for each in (leaders, shown))
    dissolves = not members.keys() & history.world.members().keys()
    if dissolves and gate.get("pods") == "Leader" and all(history.shown_role(p) == "follows" for p in members.values()):
        return False
    return "http" not in gate or (bool(names) and not leader_is_out)


def release_facts(history, each):
    """A release has failed once status has said so, since the deadline is the controller's to keep."""
    status, forward = history.status, history.forward()
    judged = {each.revisions.get(target.get("updateRevision")) for target in status.get("targets", ())}
    failed = any(name.rpartition("-")[0] == each.name and bad == each.image for name, bad in history.failed.items())
    # A set that is gone, and has left no pod, takes no room in a step.
    there = (other for other in forward if other.exists or any(history.world.pods_of(other)))
    released = [other for other in there if other not in history.new_sets]
    moved = sum(other.replicas for other in released) - sum(pod.owner in released for pod in history.outdated())
    canaries = [pod for pod in history.world.members(each).values() if pod and pod.image == each.image]
    measured = (m for image in history.world.images() for m in history.application.measurements[image])
    _, latest = max((m for m in measured if m[0] < history.now - SAME_PLAN), default=(0, "none"))
    # A pod is measured once it is done, and no other shard waits for that.
    not_done = {record["pod"] for record in status.get("replacements", ()) if "shards" in history.spec}
    settled = (pod for pod in canaries if pod.name not in not_done)
    is_measured = "analysis" in history.spec and each in forward and any(map(history.surely_available, settled))
    release, annotations = status.get("release", {}), history.rollout.get("metadata", {}).get("annotations", {})
    retried = annotations.get("statefulrollout.io/retry") == f"{release.get('id')}/{release.get('retries', 0) + 1}"
    measured_bad = status.get("reason") == "AnalysisFailed" and not retried
    return Release(
        failed=failed or (measured_bad and each.image in judged and each in forward),
        step_is_full=each in forward and history.step_holds() and moved >= history.step_size(),
        returning=each not in forward,
        analysis_holds=is_measured and latest != "passed",
        prepared=history.application.prepared or "beforeRelease" not in history.spec.get("hooks", ()),
    )


def _beside(history, pod, other):
    """A shard has one leader. Where a move that nobody has told of gives it two, neither follows the other."""
    world = history.world
    both_lead = other.leads and world.leads(pod.name) and other.shard == history.application.keys.known(pod.name)
    apart = both_lead or history.application.keys.seem_apart(pod.name, other.name)
    return other._replace(shard=f"that of {other.name}") if apart else other


def moment_facts(history, pod, promised):
    """`promised` are the pods of any rollout that are drained or let go."""
    world, spec, last = history.world, history.spec, history.spec["order"].get("last", {})
    membership = history.application.membership
    names = sorted({*world.members(), *world.pods, *membership.emptied} - {pod.name})
    reserved = sum(other.ready_for_kubernetes for other in promised if other is not pod)
    healthy, desired = world.health()
    # The quorum that a removal has cost in this very moment does not show in the budget yet.
    turned = ((w, p) for w in world.namespace for p in w.pods.values() if history.now - p.turned < SAME_PLAN)
    healthy += sum(w.lacks_only_quorum(p) and not p.terminating and p.turned > p.started for w, p in turned)
    served = history.served[history.application.keys.known(pod.name)]
    return Moment(
        others=tuple(_beside(history, pod, pod_facts(history, name)) for name in names),
        spec=Spec(
            max_unavailable=spec["maxUnavailable"],
            ordered=pod.owner.ordered,
            has_leader=bool(last),
            hands_over="handover" in last,
            before_pod="beforePod" in spec.get("hooks", ()),
            names_containers="containers" in spec,
            set_order=tuple(spec["order"].get("sets", ())),
            shard_max_unavailable=spec["shards"].get("maxUnavailable", 1) if "shards" in spec else 0,
            before_scale_down="beforeScaleDown" in spec.get("hooks", ()),
        ),
        release=release_facts(history, pod.owner),
        gates=tuple(gate_facts(history, pod, g) for g in spec.get("gates", ()) if _has_pods_to_ask(history, pod, g)),
        budget=world.budget and Budget(healthy, desired, reserved, always_allow=world.budget == "AlwaysAllow"),
        unserved_for=history.age(served) + 1 if served < history.now - SAME_PLAN else 0,
        frozen=history.frozen,
        window_closed="windows" in spec and history.now % 120 >= 60.1,
        scaling_down=not all(membership.is_leaving(p) for each in world.sets.values() for p in world.surplus(each)),
        stopped=not pod.owner.replicas,
    )
