"""The user's own word on when an object is there, and when it has failed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from rollout.model import expressions
from rollout.model.meta import Object
from rollout.model.text import printable, shorten
from rollout.status.conditions import LooseCondition, Reported, behind_in_conditions, generation_in, lagging
from rollout.status.verdict import Status, Verdict

Json = Mapping[str, Any]

# Until their controllers have written observedGeneration, their empty status means nothing.
_ALWAYS_OBSERVED = ("apps/v1", "policy/v1")


@dataclass(frozen=True)
class Criteria:
    """With a `condition` or `expect`, the status rules have no say. `fail_if` comes before either."""

    holds: Callable[[str, Json], bool]
    """Evaluates an expression with these variables, or raises `ExpressionError`."""
    condition: str = ""
    value: str = "True"
    expect: str = ""
    fail_if: str = ""

    @property
    def replaces_rules(self) -> bool:
        return bool(self.condition or self.expect)

    def judge(self, item: Json, by_rules: Verdict) -> Verdict:
        if not (self.replaces_rules or self.fail_if) or by_rules.status is Status.TERMINATING:
            return by_rules
        if by_rules.reason == "TargetNotObserved":  # A StatefulRollout's status is behind its sets.
            return by_rules
        status = item["status"] if isinstance(item.get("status"), Mapping) else {}
        generation = msgspec.convert(item, Object).metadata.generation
        observed = generation_in(status.get("observedGeneration"))
        if observed is None and item["apiVersion"] in _ALWAYS_OBSERVED and item["kind"] != "ControllerRevision":
            observed = 0
        if behind := lagging(observed, generation):
            return behind
        conditions = _conditions(status)
        stale = behind_in_conditions(Reported(conditions=conditions), generation)
        if self.fail_if and not stale and (failed := self._failure(item)):
            return failed
        if self.condition:
            return self._by_condition(conditions, generation)
        return (stale or self._by_expression(item)) if self.expect else by_rules

    def _failure(self, item: Json) -> Verdict | None:
        try:
            if self.holds(self.fail_if, {"object": item}):
                return Verdict(Status.FAILED, "FailureMatched", f"It is true that {_quoted(self.fail_if)}")
        except expressions.ExpressionError as error:
            # A field that describes a failure is usually absent while there is none.
            if str(error) not in (expressions.MISSING_KEY, expressions.OUT_OF_RANGE):
                return _unanswered(self.fail_if, error)
        return None

    def _by_expression(self, item: Json) -> Verdict:
        try:
            if self.holds(self.expect, {"object": item}):
                return Verdict(Status.CURRENT, "ExpectationMet", f"It is true that {_quoted(self.expect)}")
        except expressions.ExpressionError as error:
            return _unanswered(self.expect, error)
        return Verdict(Status.IN_PROGRESS, "ExpectationNotMet", f"It is not true that {_quoted(self.expect)}")

    def _by_condition(self, conditions: tuple[LooseCondition, ...], generation: int) -> Verdict:
        """As in kubectl, case counts neither in the name nor in the value."""
        found = next((c for c in reversed(conditions) if (c.type or "").casefold() == self.condition.casefold()), None)
        if found is None:
            others = ", ".join(dict.fromkeys(c.type for c in conditions if c.type))
            detail = shorten(f"it has {others}", 600) if others else ""
            return Verdict(Status.IN_PROGRESS, "ConditionNotMet", f"No condition {self.condition}", detail=detail)
        if behind := lagging(found.observed_generation, generation):
            return behind
        if str(found.status).casefold() == self.value.casefold():
            return Verdict(Status.CURRENT, "ConditionMet", f"{self.condition} is {self.value}")
        detail = shorten(" ".join(f"{found.reason or ''} {found.message or ''}".split()), 600)
        return Verdict(Status.IN_PROGRESS, "ConditionNotMet", f"{self.condition} is not {self.value}", detail=detail)


def _conditions(status: Json) -> tuple[LooseCondition, ...]:
    """An expression is the way out for a kind whose status has an odd form, so that must not stop it."""
    try:
        return msgspec.convert(status.get("conditions") or (), tuple[LooseCondition, ...], strict=False)
    except msgspec.ValidationError:
        return ()


def _unanswered(expression: str, error: expressions.ExpressionError) -> Verdict:
    return Verdict(Status.IN_PROGRESS, "ExpressionError", f"{_quoted(expression)} has no answer: {error}")


def _quoted(expression: str) -> str:
    return printable(shorten(" ".join(expression.split()), 200))
