"""The standbys, shards and leaders that `plan` starts from: as status has them, or else as the pods answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from rollout.checks import verdicts
from rollout.checks.answers import Answer
from rollout.model.checks import Result
from rollout.model.text import count, some
from rollout.operate.survey import Survey
from rollout.plan.observe import health
from rollout.plan.observe.members import Member

_REPORTED, _ASKED = "as the controller has reported", "as the pods answer"
_ASSUMED = "assumed"


@dataclass(frozen=True)
class Finding:
    kind: Literal["standby", "shards", "leader"]
    result: Literal["Passed", "Failed", "Unchecked"]
    message: str


@dataclass
class Groundwork:
    """What status has no place for."""

    findings: list[Finding] = field(default_factory=list)
    key_failures: Mapping[str, Result] = field(default_factory=dict)
    followers: frozenset[str] = frozenset()
    """The pods that have said so."""


async def lay(survey: Survey, *, reported: bool) -> Groundwork:
    """`reported` says that status was written for this spec. Keys carry their own proof of that."""
    spec, work = survey.obs.spec, Groundwork()
    if spec.standby:
        work.findings.append(await _standbys(survey, reported=reported))
    if spec.shards:
        work.findings.append(await _keys(survey, work))
    if spec.order.last and (spec.shards or spec.standby):
        work.findings.append(await _leaders(survey, work, reported=reported))
    return work


async def _standbys(survey: Survey, *, reported: bool) -> Finding:
    answers = {} if reported else await survey.standbys()
    if unasked := {name: answer for name, answer in answers.items() if verdicts.of_gate({name: answer}).inconclusive}:
        survey.note_standbys(name for name, answer in answers.items() if answer.passed or name in unasked)
        return Finding("standby", "Unchecked", f"Taken to stand by: {some(list(unasked))}. {_why(unasked)}")
    names = [member.name for member in survey.obs.members if member.stands_by]
    return Finding("standby", "Passed", f"Standing by: {some(names) or 'none'}, {_REPORTED if reported else _ASKED}")


async def _keys(survey: Survey, work: Groundwork) -> Finding:
    answers, spec = await survey.keys(), survey.obs.spec.shards
    assert spec
    failed = {name: answer for name, answer in answers.items() if not answer.passed}
    results = {name: verdicts.of_key(spec, answer) for name, answer in failed.items()}
    known = sum(map(bool, survey.obs.shards.members))
    if failed and not known and all(result.inconclusive for result in results.values()):
        survey.note_keys(dict.fromkeys(failed, Result(True, shard=_ASSUMED)))
        return Finding("shards", "Unchecked", f"The order shown assumes a single shard. {_why(failed)}")
    work.key_failures = results
    if in_the_way := {name: answer for name, answer in failed.items() if survey.obs.member(name).available}:
        return Finding("shards", "Failed", _why(in_the_way))
    message = f"{count(known, 'shard')}, {_ASKED if len(answers) > len(failed) else _REPORTED}"
    if unknown := [member.name for member in survey.obs.members if not survey.obs.shards.of(member.name)]:
        return Finding("shards", "Unchecked", f"{message}. Taken to come back in no other's shard: {some(unknown)}")
    return Finding("shards", "Passed", message)


async def _leaders(survey: Survey, work: Groundwork, *, reported: bool) -> Finding:
    obs, last = survey.obs, survey.obs.spec.order.last
    assert last
    shards = [members for name, members in obs.shards.members.items() if name or not obs.spec.shards]
    if last.selector:
        answers, leaders, source = {}, health.by_label(last, obs.members).leaders, "by their labels"
        work.followers = frozenset(member.name for member in obs.members) - leaders
    else:
        leaders = obs.leaders_in(obs.leadership) if reported else frozenset()
        answers = await survey.roles([m for each in shards if leaders.isdisjoint(_names(each)) for m in each])
        leaders, source = leaders | verdicts.of_lookup(answers).leaders, _ASKED if answers else _REPORTED
        work.followers = frozenset(name for name, answer in answers.items() if verdicts.role(answer) is False)
    survey.note(leadership=replace(obs.leadership, leaders=tuple(m.uid for m in obs.members if m.name in leaders)))

    lacking = [each for each in shards if leaders.isdisjoint(_names(each))]
    if none := next((each for each in lacking if work.followers.issuperset(_names(each))), None):
        return Finding("leader", "Failed", f"None of {some(_names(none))} leads")
    if lacking or not leaders:
        silent = {name: answer for name, answer in answers.items() if verdicts.role(answer) is None}
        return Finding("leader", "Unchecked", _why(silent) or "No pod can be asked")
    return Finding("leader", "Passed", f"Led by {some([m.name for m in obs.members if m.name in leaders])}, {source}")


def _names(members: Sequence[Member]) -> list[str]:
    return [member.name for member in members]


def _why(failed: Mapping[str, Answer]) -> str:
    message = verdicts.of_gate(failed).message
    return message[:1].upper() + message[1:]
