"""What status says of the members that join and leave. Membership belongs to the ordinal, whichever pod bears it."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Annotated

from msgspec import Meta as Doc

from rollout.model.digest import digest
from rollout.model.meta import Value
from rollout.model.ordinals import ordinal_of, parse_ordinals, set_name_of
from rollout.model.workloads import Pod, StatefulSet


class Membership(StrEnum):
    JOINING = "Joining"
    SURPLUS = "Surplus"
    EMPTYING = "Emptying"
    PREPARED = "Prepared"
    LEFT = "Left"
    LOST = "Lost"


HELD = (Membership.SURPLUS, Membership.EMPTYING, Membership.PREPARED)
"""The pod is surplus, and still there."""


class Scaling(Value, frozen=True):
    pod: Annotated[str, Doc(description="The pod that joins or leaves.")]
    state: Annotated[
        Membership,
        Doc(
            description="Joining until afterScaleUp has run. Or else Surplus until its turn, Emptying during "
            "beforeScaleDown, Prepared when it may be deleted, and Left until afterScaleDown has run. "
            "Lost if it went too early."
        ),
    ]
    since: Annotated[datetime, Doc(description="When it began to join or to leave.")]
    message: Annotated[str, Doc(description="What it waits for.")] = ""
    uid: Annotated[str, Doc(description="The UID of its latest pod.")] = ""
    ip: Annotated[str, Doc(description="That pod's address, for the hooks that outlast it.")] = ""
    revision: Annotated[str, Doc(description="That pod's revision.")] = ""
    shard: Annotated[str, Doc(description="Its shard.")] = ""
    run: Annotated[str, Doc(description="Names this stage's hook Jobs. Set once its hooks have begun.")] = ""
    run_since: Annotated[datetime | None, Doc(description="When they began.")] = None
    hooks_done: Annotated[tuple[str, ...], Doc(description="The hooks of this stage that have succeeded.")] = ()
    peer: Annotated[str, Doc(description="The pod in which a hook with runIn: Peer runs.")] = ""
    unjoined: Annotated[bool, Doc(description="It turned surplus before afterScaleUp had run.")] = False
    announced: Annotated[bool, Doc(description="An earlier afterScaleUp for it has not been undone.")] = False
    reuses_claim: Annotated[bool, Doc(description="It starts on the claim of a member that has left.")] = False
    at_fault_since: Annotated[datetime | None, Doc(description="Since when its own fault has held the rollout.")] = None
    stopped: Annotated[bool, Doc(description="Its set is scaled to 0, so nothing is done about it.")] = False

    @property
    def statefulset(self) -> str:
        return set_name_of(self.pod)

    @property
    def ordinal(self) -> int:
        return ordinal_of(self.pod)

    @property
    def is_leaving(self) -> bool:
        return self.state is not Membership.JOINING and not self.stopped


def is_stopped(statefulset: StatefulSet) -> bool:
    """A scale to 0 is a stop, in which no member leaves."""
    return not statefulset.spec.replicas or statefulset.metadata.deletion_timestamp is not None


def has_to_leave(pod: Pod, statefulset: StatefulSet, members: str, *, started: bool) -> bool:
    """Whether a scale-down takes it, and it may have joined. Where the `members` are not known, every pod may."""
    ordinal = ordinal_of(pod.metadata.name)
    surplus = ordinal not in statefulset.ordinals and not is_stopped(statefulset)
    joined = started or not members or ordinal in parse_ordinals(members)
    return surplus and joined and pod.metadata.deletion_timestamp is None


def confirmation(entries: Iterable[Scaling]) -> str:
    """The value of the retry annotation that confirms the loss of just these members. Empty if none is lost."""
    lost = sorted((each.pod, each.since.timestamp()) for each in entries if each.state is Membership.LOST)
    return f"lost/{digest(*lost)}" if lost else ""
