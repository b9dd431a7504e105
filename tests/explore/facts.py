"""Puts a step before the referee. The controller here sees every change at once, so little is allowed for."""

from math import inf

from tests.explore import membership, objects
from tests.explore.settings import DEADLINE, HANDOVER_SECONDS
from tests.referee import judge, judge_rollback
from tests.referee.facts import Act, Budget, Evidence, Gate, Moment, Pod, Release, Spec, Step
from tests.referee.invariants import never_served


def granted(status):
    return {each.pod for each in status.replacements if (each.state, each.cause) == ("Removing", "Eviction")}


def step(world, act, name, cause="release", **more):
    place, subject = world.places[name], pod(world, name)
    if act is Act.FORGET and place.membership.left:  # Another pod may have its name.
        subject = subject._replace(state="missing")
    moment = _moment(world, name)
    world.tell(f"  {name} {act.value}" if act is not Act.CREATE else f"  {name} is created on {world.template}")
    world.complaints += tuple(judge(Step(act, subject, cause, **more), moment))
    world.steps += 1
    passed = frozenset(gate.name for gate in moment.gates if gate.passed_ago < inf)
    place.passed |= passed
    if act is Act.HAND_OVER:
        world.vouched[name] = passed, None
    if act is Act.REMOVE:
        place.hurried = never_served(subject) and subject.running


def rollback(world):
    """The kindest reading of any name that is, or would come back, on the template."""
    verdicts = [judge_rollback(Evidence())]
    for name in world.wanted:
        place, it = world.places[name], world.places[name].pod
        if it is None or it.template == world.template:
            after_pod = bool(it and it.after_pod_fails)
            gates = tuple(_gates(world, name))
            verdicts.append(judge_rollback(Evidence(not (it and it.ready), after_pod, False, gates, place.rescaled)))
    world.tell("  the release is rolled back")
    world.complaints += tuple(min(verdicts, key=len))


def pod(world, name):
    place, it = world.places[name], world.places[name].pod
    facts = Pod(
        name,
        shard=world.shard(name),
        wanted=name in world.wanted,
        successor=place.removed_at is not None,
        overdue=world.age(place.removed_at) >= DEADLINE,
        hurried=place.hurried,
        drained=place.drained,
        replaces_leader=place.led,
        leaving=world.is_leaving(name),
        emptied="done" if place.membership.left and not it else place.membership.emptied,
        lost=place.membership.lost,
        joined=place.membership.joined,
    )
    if it is None:
        return facts._replace(state="missing", running=False, ready=False, available=False, role="silent")
    member, crashing = set(world.spec.get("containers", objects.CONTAINERS)), set(objects.crashing(world, it))
    return facts._replace(
        revision={world.complete: "complete", world.template: "newest"}.get(it.template, "rejected"),
        state="pending" if it.state == "pending" else "started",
        running=it.runs,
        broken=bool(member & crashing),
        ready=it.ready,
        standby=it.standby,
        available=it.ready,
        unready_for=0 if it.ready else world.age(it.since),
        failing=it.failing,
        never_ready=not it.served,
        before_pod=it.before_pod,
        unready_by_hook=it.ready_at_hook and not it.ready,
        leads=world.leads(name),
        handing_over=it.told_at is not None,
        role=world.role(name),
        seen_leading=it.seen_leading,
        silent_for=world.age(it.silent_since),
    )


def _belonging(world):
    return [*world.wanted, *filter(world.is_leaving, world.places)]


def _gates(world, name):
    place, members = world.places[name], world.members
    in_service = {n for n in _belonging(world) if not (world.places[n].drained or world.places[n].membership.emptied)}
    for gate in world.spec.get("gates", ()):
        whole, shard = gate.get("pods") == "Leader", world.shard(name) if gate.get("scope") == "Shard" else ""
        to_ask, leader = {each for each in in_service if shard in ("", world.shard(each))}, world.leader_of(name)
        if not to_ask or (whole and leader and leader not in to_ask):
            continue
        if shard and world.protects("scaleDown") and not any(map(world.has_joined, to_ask)):
            continue  # Until a pod has joined it, nobody knows of that shard.
        asked, result = world.answers.get((gate["name"], shard), (frozenset(), None))
        vouched, ended = world.vouched[name] if name in world.vouched and world.role(name) != "leads" else ((), None)
        ages = [world.age(result.at)] if result and result.passed else []
        old = {each for each in asked if each in members and members[each].template != world.template}
        yield Gate(
            gate["name"],
            whole,
            passed_ago=min([*ages, world.age(ended) if gate["name"] in vouched else inf]),
            asked_without=bool(ages) and name not in asked,
            fails=bool(result and not result.passed),
            fails_on=result.failed if result else frozenset(),
            passes_on_old=bool(old) and not old & result.failed,
            fails_since_pod=gate["name"] in place.witnesses,
        )


def _moment(world, name):
    spec, pods, last = world.spec, world.pods, world.spec.get("order", {}).get("last", {})
    others = {each: place for each, place in world.places.items() if each != name}
    forward, keeps = world.template != world.complete, world.protects("revisions")
    moved = any(
        place.template == world.template or (not place.pod and (place.moved or not keeps))
        for each, place in others.items()
        if each in world.wanted
    )
    promised = (it for each, it in pods.items() if each != name and (it.before_pod or each in granted(world.status)))
    return Moment(
        others=tuple(
            pod(world, each) for each in others if each in pods or each in world.wanted or others[each].membership.left
        ),
        spec=Spec(
            max_unavailable=spec.get("maxUnavailable", 1),
            shard_max_unavailable=int("shards" in spec),
            ordered=world.setting.ordered,
            has_leader=bool(last),
            hands_over="handover" in last,
            before_pod=bool(world.hooks("beforePod")),
            before_scale_down=bool(world.hooks("beforeScaleDown")),
            names_containers="containers" in spec,
        ),
        release=Release(
            failed=any(place.failed for place in world.places.values()),
            step_is_full="steps" in spec and forward and moved and not world.promoted,
            returning=not forward,
        ),
        gates=tuple(_gates(world, name)),
        budget=Budget(*world.health(), sum(it.ready for it in promised)) if world.setting.budget else None,
        unserved_for=world.age(world.unserved_since.get(world.shard(name))),
        scaling_down=bool(pods.keys() - _belonging(world)),
        stopped=not world.replicas,
    )


def remember(world):
    """After any change of the world, before the controller sees it."""
    if world.protects("scaleDown") and world.controller != "dead":
        membership.remember(world)
    pods = {name: world.places[name].pod for name in _belonging(world)}
    served = {world.shard(name) for name, it in pods.items() if it and (it.ready or it.ready_at_hook)}
    unserved = set(map(world.shard, pods)) - served
    world.unserved_since = {shard: world.unserved_since.get(shard, world.now) for shard in unserved}
    roles = {name: world.role(name) for name in world.pods} if "order" in world.spec else {}
    for name, role in roles.items():
        it = world.places[name].pod
        it.silent_since = (it.silent_since or world.now) if role == "silent" else None
        if world.age(it.told_at) >= HANDOVER_SECONDS:
            it.told_at = None
        if role == "follows" and roles.get(world.leader_of(name)) == "leads":
            it.seen_leading, it.told_at = False, None
            if name in world.vouched:
                world.vouched[name] = world.vouched[name][0], world.vouched[name][1] or world.now
        it.seen_leading &= bool(world.status.release or world.status.evictions or world.status.scaling)
