"""The phases of a replacement, the only ways between them, and how status stores one. The architecture draws them."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, ClassVar, TypeVar

from msgspec import Struct
from msgspec.structs import asdict

from rollout.model.ordinals import set_name_of
from rollout.model.progress import Cause, Clock, HandoverStatus, Replacement, Stage, State


class _Phase(Struct, frozen=True, kw_only=True):
    """Each field is that of `Replacement`, which describes it. A phase that lacks one may have a constant instead."""

    state: ClassVar[State]
    pod: str
    cause: Cause
    since: datetime
    entered_at: datetime
    uid: str = ""
    revision: str = ""
    run: str = ""
    zone: str = ""
    led: bool = False
    no_hooks: bool = False
    failed_checks: bool = False
    witnesses: tuple[str, ...] = ()
    generations: str = ""
    clock: Clock | None = None

    @property
    def statefulset(self) -> str:
        return set_name_of(self.pod)


class _StillThere(_Phase, frozen=True, kw_only=True):
    was_ready: bool = False
    drained: bool = False
    drained_at: datetime | None = None
    predecessor: str = ""
    predecessor_cause: Cause | None = None
    handover: HandoverStatus | None = None
    passed_checks: tuple[str, ...] = ()


class Chosen(_StillThere, frozen=True, kw_only=True):
    state = State.CHOSEN
    hooks_done: ClassVar[tuple[str, ...]] = ()


class HandingOver(_StillThere, frozen=True, kw_only=True):
    state = State.HANDING_OVER
    hooks_done: ClassVar[tuple[str, ...]] = ()


class Draining(_StillThere, frozen=True, kw_only=True):
    state = State.DRAINING
    hooks_done: tuple[str, ...] = ()


class Removing(_StillThere, frozen=True, kw_only=True):
    state = State.REMOVING
    granted_until: datetime | None = None
    last_healthy: bool = False
    hooks_done: tuple[str, ...] = ()


class Undraining(_StillThere, frozen=True, kw_only=True):
    state = State.UNDRAINING
    hooks_done: tuple[str, ...] = ()


class _Gone(_Phase, frozen=True, kw_only=True):
    ready_at: datetime | None = None
    fault: str = ""
    blame: Clock | None = None


class Starting(_Gone, frozen=True, kw_only=True):
    state = State.STARTING
    successor: ClassVar[str] = ""
    hooks_done: ClassVar[tuple[str, ...]] = ()


class Stranded(Starting, frozen=True, kw_only=True):
    state = State.STRANDED


class _Back(_Gone, frozen=True, kw_only=True):
    successor: str = ""
    hooks_done: tuple[str, ...] = ()


class AfterHooks(_Back, frozen=True, kw_only=True):
    state = State.AFTER_HOOKS


class Verifying(_Back, frozen=True, kw_only=True):
    state = State.VERIFYING


class Rejected(_Back, frozen=True, kw_only=True):
    state = State.REJECTED


Leaving = Chosen | HandingOver | Draining | Removing
"""The chosen pod is still there, and is meant to go."""
Successor = Starting | AfterHooks | Verifying | Rejected
"""The record is about the pod that took its place."""
Record = Leaving | Undraining | Successor
Records = Mapping[str, Record]
"""The open replacements, by pod name."""

_TAKEN, _NEWER, _LOST = "someone else removed it", "a newer template", "the successor is lost"
_HELD, _AS_BEFORE, _BACK = "the guard holds it again", "it is out as its predecessor was", "the successor is available"
_STAYS = {Starting: f"{_TAKEN}, or a successor is withdrawn", Undraining: "withdrawn after an earlier beforePod"}
_GOES_ON = {Draining: "beforePod is due", Removing: "nothing is due", **_STAYS}
_AWAITED = {AfterHooks: _BACK, Chosen: _NEWER}
_UNDONE = {Starting: _LOST, Stranded: _AS_BEFORE, Chosen: _NEWER}
TRANSITIONS: Mapping[type[Record], Mapping[Any, str]] = {
    Chosen: {HandingOver: "it leads", **_GOES_ON},
    HandingOver: {Chosen: "the attempt failed", **_GOES_ON},
    Draining: {Removing: "hooks ran, gates pass", Undraining: "withdrawn", Starting: _TAKEN},
    Removing: {Starting: "the pod is on its way out", Draining: _HELD, HandingOver: _HELD, Undraining: "withdrawn"},
    Starting: {**_AWAITED, Verifying: "a relapse", Rejected: "deadline", Stranded: _AS_BEFORE, Undraining: "it stayed"},
    Stranded: {**_AWAITED, Starting: "it fails in another way"},
    AfterHooks: {Verifying: "afterPod ran", Rejected: "deadline", **_UNDONE},
    Verifying: {Rejected: "deadline, or three restarts", **_UNDONE},
    Rejected: {Chosen: _NEWER, Verifying: "another try", Starting: "a new release", Stranded: _AS_BEFORE},
    Undraining: {Verifying: "it was never done", Starting: _TAKEN, Chosen: "it is down, or a person replaces it"},
}
_BY_STATE = {phase.state: phase for phase in TRANSITIONS}
RELEASE_CAUSES = (Cause.RELEASE, Cause.FIX, Cause.REPAIR)
MOVING_CAUSES = (*RELEASE_CAUSES, Cause.OVERRIDE)
"""We remove the pod ourselves, so that it comes back on the newest template."""

P = TypeVar("P", bound=Record)


def enter(record: Record, phase: type[P], now: datetime, **changes: Any) -> P:
    """The fields that the new phase has too are kept."""
    if phase is not type(record):
        if phase not in TRANSITIONS[type(record)]:
            raise AssertionError(f"A replacement cannot go from {record.state} to {phase.state}")
        changes["entered_at"] = now
    return _as(phase, asdict(record) | changes)


def _as(phase: type[P], fields: Mapping[str, Any]) -> P:
    return phase(**{name: fields[name] for name in phase.__struct_fields__ if name in fields})


def decode(stored: Replacement) -> Record:
    assert stored.state, "upgrade has given it one"
    return _as(_BY_STATE[stored.state], asdict(stored))


def encode(record: Record) -> Replacement:
    finishing = isinstance(record, Undraining) or (isinstance(record, Successor) and record.successor)
    stage = Stage.PREPARING if isinstance(record, Leaving) else Stage.FINISHING if finishing else Stage.REPLACING
    return Replacement(stage=stage, state=record.state, **asdict(record))


def never_done(record: Record | None) -> Cause | None:
    """If the pod is a successor that has not become done, and so still has its place: why the one before it went."""
    if record is None or isinstance(record, Successor):
        return record.cause if record and record.uid else None
    return (record.predecessor_cause or record.cause) if record.predecessor else None


def was_serving(record: Record | None) -> bool:
    """Whether its pod was Ready until our own hook or hand-over, and is not yet put back."""
    return isinstance(record, Leaving | Undraining) and record.was_ready and (record.drained or bool(record.handover))


def out_of_service(record: Record | None) -> bool:
    """Whether our own hook or hand-over may have unsettled the chosen pod. A failed attempt has not."""
    return isinstance(record, HandingOver | Draining | Removing) and (record.drained or record.handover is not None)
