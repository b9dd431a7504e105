"""The table of docs/guarantees.md, with its exceptions and no others. Each function yields what is wrong."""

from math import inf

from tests.referee.facts import GATES_KEEP, PATIENCE, Act


def broken(step, moment):
    """Pairs of an invariant's name and a reason."""
    pod = step.pod
    if step.cause.startswith("override") or step.act in (Act.FORGET, Act.JOIN):
        return []
    if step.act is Act.CREATE or pod.down or (step.cause == "drain" and pod.state == "pending"):
        applying = {"exposure": exposure}
    elif pod.leaving and pod.emptied:
        applying = {} if any(each.wanted and each.role == "leads" for each in moment.peers(pod)) else {"leader": leader}
        applying["floor"] = floor_while_it_runs
    elif never_served(pod):
        applying = {"exposure": exposure, "floor": few_at_a_time}
    else:
        applying = {each.__name__: each for each in (floor, leader, gates, budget, exposure)}
    return [(name, why) for name, invariant in applying.items() for why in invariant(step, moment)]


def never_served(pod):
    return pod.successor and pod.never_ready and not pod.seen_leading


def is_broken_member(step, moment):
    """Neither gates nor hooks hold its drain."""
    pod = step.pod
    lasting = moment.spec.names_containers and pod.broken and pod.unready_for >= PATIENCE
    leads = moment.spec.has_leader and pod.leads and (moment.peers(pod) or pod.role == "leads")
    return step.cause == "drain" and lasting and not leads and all(other.available for other in moment.members)


def _withheld(other, pod, moment):
    """Whether OrderedReady creates no such pod because of this one."""
    behind = other.set == pod.set and other.ordinal > pod.ordinal
    return moment.spec.ordered and behind and other.state == "missing" and not pod.ready_for_kubernetes


def few_at_a_time(step, moment):
    pod = step.pod
    beside = [other for other in moment.members if not _withheld(other, pod, moment)]
    going = [other for other in beside if other.hurried and (other.revision == "newest" or not other.present)]
    if pod.running:
        yield from (f"it runs, and {why}" for why in _limits(pod, going, moment.spec))


def _limits(pod, out, spec):
    if len(beside := [other.name for other in out if other.set == pod.set]) >= spec.max_unavailable:
        yield f"{beside} use up maxUnavailable"
    if len(beside := [other.name for other in out if other.shard == pod.shard]) >= spec.shard_max_unavailable > 0:
        yield f"{beside} use up their shard's maxUnavailable"


def floor(step, moment):
    pod = step.pod
    # A leaving pod takes no place from one that stays, so that a fix can land.
    members = [other for other in moment.others if other.wanted or (other.leaving and pod.leaving)]
    out = [other for other in members if (other.away and not pod.away) or (pod.available and not other.available)]
    if moment.outage:
        out = [other for other in out if other.successor or not _withheld(other, pod, moment)]
    yield from _limits(pod, out, moment.spec)
    if elsewhere := [other.name for other in out if not moment.spec.side_by_side(other.set, pod.set)]:
        yield f"another set is disrupted: {elsewhere}"
    if elsewhere := [other.name for other in out if other.zone != pod.zone]:
        yield f"another zone is disrupted: {elsewhere}"


def floor_while_it_runs(step, moment):
    """An emptied pod is away to the others, but it may vote until it has exited."""
    if step.pod.running:
        yield from floor(step._replace(pod=step.pod._replace(emptied="")), moment)


def _leaders_in_turn(step, moment):
    """Leaders may vote across shards."""
    if step.act is Act.HAND_OVER:
        if busy := [other.name for other in moment.others if other.handing_over]:
            yield f"{busy} are handing over"
    elif step.pod.role == "leads":
        elsewhere = [other for other in moment.members if other.shard != step.pod.shard]
        if gone := [other.name for other in elsewhere if other.replaces_leader and other.away]:
            yield f"it leads, and the leaders {gone} are not back"


def leader(step, moment):
    pod = step.pod
    yield from _leaders_in_turn(step, moment)
    led = pod.seen_leading or pod.role == "leads"
    alone = not any(other.ready or other.successor or other.before_pod for other in moment.peers(pod))
    unready_follower = not (pod.ready or led) and pod.role == "follows"
    given_up = pod.revision == "rejected" and pod.silent_for >= PATIENCE
    if not moment.spec.has_leader or step.act is Act.HAND_OVER or alone or unready_follower or given_up:
        return
    if moment.dissolves(pod):  # Nobody is left to lead.
        return
    another_leads = any(other.role == "leads" for other in moment.others if other.shard == pod.shard)
    if moment.spec.hands_over and led and not (pod.role == "follows" and another_leads):
        yield "it has not handed over"
    elif pod.role != "leads" and not another_leads:
        yield "no pod is seen to lead"


def gates(step, moment):
    pod = step.pod
    if moment.outage or pod.unready_by_hook or is_broken_member(step, moment):
        return
    rejected = {each.name for each in (pod, *moment.others) if each.revision == "rejected"}

    def waived(gate):
        its_doing = gate.fails_since_pod if gate.whole else gate.fails_on and gate.fails_on <= rejected
        return pod.name in rejected and gate.fails and its_doing

    needed = [gate for gate in moment.gates if not waived(gate)]
    if closed := [gate.name for gate in needed if gate.passed_ago == inf]:
        yield f"{closed} have not passed since the last change"
    elif needed and min(gate.passed_ago for gate in needed) > GATES_KEEP:
        yield f"no gate has passed within {GATES_KEEP} s"
    elif pod.before_pod == "done" and (stale := [gate.name for gate in needed if not gate.asked_without]):
        yield f"{stale} were not asked without it after beforePod"


def budget(step, moment):
    pod, room = step.pod, moment.budget
    takes_out = step.act in (Act.BEFORE_POD, Act.REMOVE, Act.GRANT) and not pod.before_pod
    exempt = step.cause == "scale-down" or (step.cause == "release" and not moment.spec.respects_budgets)
    if exempt or not (room and takes_out):
        return
    # Kubernetes' own rule for a pod that is not healthy.
    lets_unready_go = room.always_allow or room.healthy >= room.desired > 0
    spared = pod.state == "pending" or (not pod.ready_for_kubernetes and lets_unready_go)
    if not spared and room.healthy - room.reserved <= room.desired:
        yield f"its disruption budget has no room: {room}"


def exposure(step, moment):
    pod, release = step.pod, moment.release
    # A surplus pod moves nowhere. With protect.revisions, a drained pod's successor is judged when it is created.
    if not pod.wanted or step.cause == "drain" or (release.returning and not pod.ready):
        return
    ailing = pod.failing or (not pod.ready and (pod.broken or pod.never_ready or pod.unready_for >= PATIENCE))
    if release.failed:
        yield "that template has failed"
    elif release.step_is_full and not (pod.revision == "rejected" and ailing):
        yield "the release is held at a step"


def witness(evidence):
    def compared(gate):
        return (gate.passes_on_old and not gate.whole) or (gate.fails_since_pod and not evidence.changed)

    shown = evidence.own_fault or evidence.after_pod or evidence.analysis
    if not (shown or any(gate.fails and compared(gate) for gate in evidence.gates)):
        yield "no updated pod was at fault, and no comparison was made"
