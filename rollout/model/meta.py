"""What all Kubernetes objects share: metadata, conditions and label selectors."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta as Doc
from msgspec import field

GROUP = "statefulrollout.io"
FINALIZER = f"{GROUP}/cleanup"
ADOPTED_ANNOTATION = f"{GROUP}/adopted"
PROMOTE_ANNOTATION = f"{GROUP}/promote"
RETRY_ANNOTATION = f"{GROUP}/retry"
REPLACE_ANNOTATION = f"{GROUP}/replace"
EVICTIONS_ANNOTATION = f"{GROUP}/evictions"
ALLOW_EVICTION_ANNOTATION = f"{GROUP}/allow-eviction"
HOOK_LABEL = f"{GROUP}/hook"

Key = tuple[str, str]
"""Namespace and name."""

T = TypeVar("T")
_seen: dict[Any, Any] = {}


def shared(value: T) -> T:
    """An equal value that is in memory already, if one was seen lately. Pods have most of their fields in common."""
    if len(_seen) > 4096:
        _seen.clear()
    found: T = _seen.setdefault(value, value)
    return found


def annotated(text: str, into: type[T]) -> T | None:
    """The JSON in an annotation, or None if it is absent or garbled: whoever may edit the object can write anything."""
    try:
        return msgspec.json.decode(text, type=into)
    except (msgspec.DecodeError, RecursionError):
        return None


class View(msgspec.Struct, rename="camel", gc=False, omit_defaults=True):
    """A few fields of an API object. Decoding skips the rest, which keeps large caches small."""


class Value(msgspec.Struct, rename="camel", gc=False, omit_defaults=True, frozen=True):
    """A view that cannot change, and so can be `shared`."""


class Owner(Value, frozen=True):
    uid: str = ""
    controller: bool = False
    kind: str = ""
    name: str = ""


class Annotations(Value, frozen=True):
    """Only those that are read: others, such as kubectl's last applied configuration, are as large as the object."""

    adopted: str = field(default="", name=ADOPTED_ANNOTATION)
    promote: str = field(default="", name=PROMOTE_ANNOTATION)
    retry: str = field(default="", name=RETRY_ANNOTATION)
    replace: str = field(default="", name=REPLACE_ANNOTATION)
    evictions: str = field(default="", name=EVICTIONS_ANNOTATION)
    allow_eviction: str = field(default="", name=ALLOW_EVICTION_ANNOTATION)
    default_container: str = field(default="", name="kubectl.kubernetes.io/default-container")


class Metadata(View):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    creation_timestamp: datetime | None = None
    deletion_timestamp: datetime | None = None
    labels: dict[str, str] = {}
    annotations: Annotations = field(default_factory=Annotations)
    finalizers: tuple[str, ...] = ()
    owner_references: tuple[Owner, ...] = ()

    def __post_init__(self) -> None:
        self.namespace = shared(self.namespace)
        self.annotations = shared(self.annotations)
        self.owner_references = shared(self.owner_references)
        self.labels = {key: shared(value) for key, value in self.labels.items()}

    @property
    def key(self) -> Key:
        return (self.namespace, self.name)

    @property
    def controller_uid(self) -> str:
        for owner in self.owner_references:
            if owner.controller:
                return owner.uid
        return ""


class Object(View):
    metadata: Metadata = field(default_factory=Metadata)


class Condition(View):
    type: Annotated[str, Doc(description="What the condition is about.")]
    status: Annotated[str, Doc(description="True, False or Unknown.")]
    reason: Annotated[str, Doc(description="Why, in one CamelCase word.")] = ""
    message: Annotated[str, Doc(description="Why, for a person.")] = ""
    last_transition_time: Annotated[datetime | None, Doc(description="When the status last changed.")] = None
    observed_generation: Annotated[int | None, Doc(description="The generation that the condition describes.")] = None

    def __post_init__(self) -> None:
        self.type, self.status, self.reason = shared(self.type), shared(self.status), shared(self.reason)


class Requirement(View):
    key: Annotated[str, Doc(description="The label's key.", min_length=1, max_length=317)]
    operator: Annotated[Literal["In", "NotIn", "Exists", "DoesNotExist"], Doc(description="How the label is tested.")]
    values: Annotated[tuple[str, ...], Doc(description="The values, for In and NotIn only.")] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        if self.operator in ("In", "NotIn"):
            return (labels.get(self.key) in self.values) == (self.operator == "In")
        return (self.key in labels) == (self.operator == "Exists")

    def __str__(self) -> str:
        if self.operator in ("In", "NotIn"):
            return f"{self.key} {self.operator.lower()} ({','.join(self.values)})"
        return self.key if self.operator == "Exists" else f"!{self.key}"


class Selector(View):
    match_labels: Annotated[dict[str, str], Doc(description="Labels that must all have these values.")] = {}
    match_expressions: Annotated[
        tuple[Requirement, ...], Doc(description="Requirements that must all hold.", max_length=32)
    ] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        return self.match_labels.items() <= labels.items() and all(r.matches(labels) for r in self.match_expressions)

    def __str__(self) -> str:
        """The form that kubectl's `-l` and the API's `labelSelector` take."""
        equalities = [f"{key}={value}" for key, value in self.match_labels.items()]
        return ",".join([*equalities, *map(str, self.match_expressions)])
