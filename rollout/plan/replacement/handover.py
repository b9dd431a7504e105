"""Who was last seen to lead, and what has become of each attempt to move leadership away from a pod."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from msgspec.structs import replace

from rollout.model.checks import GATES_KEEP, HandoverRun
from rollout.model.digest import digest
from rollout.model.durations import parse_duration
from rollout.model.ordinals import set_name_of
from rollout.model.progress import HandoverStatus, Leadership
from rollout.model.spec import Handover
from rollout.plan.holds import Hold, Why
from rollout.plan.observe.observation import Observation
from rollout.plan.replacement.phases import Chosen, HandingOver, Leaving, Record, Records, enter

if TYPE_CHECKING:
    from rollout.plan.observe.health import Health

_FIRST_RETRY, _LONGEST_RETRY = timedelta(seconds=2), timedelta(minutes=1)


def configured(obs: Observation) -> Handover | None:
    return obs.spec.order.last.handover if obs.spec.order.last else None


def of(record: Record | None) -> HandoverStatus | None:
    return record.handover if isinstance(record, Leaving) else None


def in_progress(record: Record | None) -> HandoverStatus | None:
    status = record.handover if isinstance(record, HandingOver) else None
    return status if status and not (status.moved_at or status.failed_at) else None


def gated_until(obs: Observation, record: Record | None) -> datetime | None:
    """Gates may fail for a moment over the election itself, so the pass from before it counts from its end."""
    status = of(record)
    if not (isinstance(record, Leaving) and status and status.moved_at) or status.failed_at or record.drained:
        return None
    # Of an earlier controller's attempt, it is not known when it ended.
    until = (status.moved_at if status.started_at >= obs.snapshot.in_charge_since else status.started_at) + GATES_KEEP
    return until if obs.now < until and status.gated_on else None


def circumstances(obs: Observation, pod: str) -> tuple[str, str]:
    """Digests of all that the pod's gates speak of: with the pod itself, and without."""
    everywhere = any(gate.scope == "All" for gate in obs.spec.gates)
    members = obs.members if everywhere else obs.shards.around(obs.shards.of(pod))
    return digest(obs.circumstances(members)), digest(obs.circumstances(m for m in members if m.name != pod))


def action(obs: Observation, record: Record | None) -> HandoverRun | None:
    """An earlier controller's command may still be at work, so it is waited for and not repeated. A Job is found."""
    spec, status = configured(obs), in_progress(record)
    if spec is None or record is None or status is None or status.cut_off:
        return None
    leader, heir = obs.member(record.pod).pod, obs.member(status.candidate).pod
    if leader is None or heir is None or status.candidate_uid not in ("", heir.metadata.uid):
        return None
    if obs.now >= _ends_at(obs, status) or (status.started_at < obs.snapshot.in_charge_since and not spec.job):
        return None
    run, rollout = f"{record.run}/{status.attempt}", obs.snapshot.rollout.metadata
    return HandoverRun((run, "handover"), spec, run, leader, heir, rollout.name, rollout.uid, len(obs.members))


def follow(obs: Observation, records: Records, health: "Health") -> tuple[Records, Leadership]:
    """Take in what the lookup shows."""
    attempts = obs.leadership.handovers | {r.uid: status for r in records.values() if (status := of(r))}
    names = {m.uid: m.name for m in obs.members if m.pod} if obs.spec.order.last or attempts else {}
    names |= {record.uid: name for name, record in records.items() if of(record)}
    followed, handovers = dict(records), {}
    for uid, name, status in ((uid, names[uid], status) for uid, status in attempts.items() if uid in names):
        status, seen = _still_gated(obs, name, status), health.of(obs.shards.of(name))
        handovers[uid] = status = _outcome(obs, name, action(obs, records.get(name)), status, seen)
        if isinstance(record := records.get(name), Leaving) and record.handover:
            failed = status.failed_at and isinstance(record, HandingOver)
            followed[name] = enter(record, Chosen if failed else type(record), obs.now, handover=status)
    return followed, _leadership(obs, names, handovers, health)


def _still_gated(obs: Observation, pod: str, status: HandoverStatus) -> HandoverStatus:
    """The pod itself may turn unready over its hand-over. Any other change voids the gates' pass for good."""
    if not status.gated_on:
        return status
    with_it, without_it = circumstances(obs, pod)
    unchanged = (with_it if obs.member(pod).available else without_it) in status.gated_on.split()
    return status if unchanged else replace(status, gated_on="")


def _leadership(
    obs: Observation, names: dict[str, str], handovers: dict[str, HandoverStatus], health: "Health"
) -> Leadership:
    """A pod that led counts as the leader until it says that it follows, and another says that it leads."""
    known, last_seen = obs.leadership, frozenset(obs.leadership.leaders)
    count = 0 if obs.spec.shards else known.count or len(health.leaders)
    leaders, silent, by_shard = list[str](), dict[str, datetime](), defaultdict[str, dict[str, str]](dict)
    for uid, name in names.items():
        by_shard[obs.shards.of(name)][uid] = name
    for shard, pods in by_shard.items():
        seen, led = health.shards.get(shard, health), [uid for uid in pods if uid in last_seen]
        if seen.lookup_pending:
            leaders += led
            silent |= {uid: known.silent_since[uid] for uid in pods if uid in known.silent_since}
            continue
        lacking = Leadership(tuple(led), count).lacks_one(seen.elected)
        in_doubt = {uid for uid in led if lacking or pods[uid] in seen.unanswered}
        # `count` is too low if it was taken during an election, so a hand-over goes by how many led when it began.
        sets, tried = set(map(set_name_of, seen.leaders)), handovers.keys() & led
        fewer = (uid for uid in tried if seen.elected < handovers[uid].leaders)
        in_doubt |= {uid for uid in fewer if set_name_of(pods[uid]) not in sets}
        leaders += [uid for uid, name in pods.items() if name in seen.leaders or uid in in_doubt]
        for uid in (uid for uid, name in pods.items() if name in seen.unanswered):
            silent[uid] = max(known.silent_since.get(uid, obs.now), obs.snapshot.working_since)
    return Leadership(tuple(leaders), count, silent, handovers)


def _outcome(
    obs: Observation, pod: str, run: HandoverRun | None, status: HandoverStatus, seen: "Health"
) -> HandoverStatus:
    spec, leaders = configured(obs), seen.leaders
    if status.failed_at or (status.moved_at and pod not in leaders) or obs.awaits_valid_spec:
        return status
    if status.moved_at:
        failure = "leadership has come back to the pod"
    elif pod not in leaders | seen.unanswered and seen.elected >= status.leaders:
        return replace(status, moved_at=obs.now, leader=min(leaders, key=lambda name: (name != status.candidate, name)))
    elif run and (result := obs.result(run)) and not result.passed:
        failure = result.message
    elif obs.now >= _ends_at(obs, status) and not seen.lookup_pending:
        failure = f"no other pod leads after {spec.timeout if spec else '0s'}"
    else:
        return status
    return replace(status, failure=failure, failed_at=obs.now, moved_at=None, leader="")


def _ends_at(obs: Observation, status: HandoverStatus) -> datetime:
    return status.started_at + (parse_duration(spec.timeout) if (spec := configured(obs)) else timedelta())


def hold(obs: Observation, pod: str, status: HandoverStatus) -> Hold:
    """Until an attempt ends, or until the next is due."""
    pause = min(_FIRST_RETRY * 2 ** min(status.attempt - 1, 8), _LONGEST_RETRY)
    until = status.failed_at + pause if status.failed_at else _ends_at(obs, status)
    why: Why = "handover-failed" if status.failure else "handing-over"
    return Hold(why, pod, (status.candidate,), detail=status.failure, until=until, rule="handover")
