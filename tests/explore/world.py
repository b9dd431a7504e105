"""One state of the search: the truth, what the controller holds, and what the referee has to remember."""

from datetime import UTC, datetime, timedelta

from msgspec import Struct, field

from rollout.model.resource import RolloutStatus
from tests.explore.settings import DEADLINE, SETTINGS

START = datetime(2030, 1, 7, tzinfo=UTC)
LONG_AGO = START - timedelta(days=1)
FIRST, GOOD, CRASHING, SICK = "v1", ("v2", "v3"), "crashing", "sick"


class Pod(Struct):
    uid: str
    template: str
    created: datetime
    since: datetime  # when its readiness last changed
    state: str = "pending"  # or unready, ready, crashed, exporter crashed
    served: bool = False  # it has been Ready
    trouble: str = ""  # sick fails the gates, silent the lookup, and modest says that it follows
    before_pod: str = ""
    ready_at_hook: bool = False
    failing: bool = False  # a check has failed on it or over it
    after_pod_fails: bool = False
    seen_leading: bool = False
    silent_since: datetime | None = None

    @property
    def ready(self):
        return self.state == "ready"

    @property
    def runs(self):
        return self.state not in ("pending", "crashed")

    @property
    def sick(self):
        return SICK in (self.template, self.trouble)


class Place(Struct):
    """A name in the set, and what outlives its pods."""

    pod: Pod | None = None
    template: str = ""  # of its latest pod
    removed_at: datetime | None = None  # by us or with our leave, until a successor is available
    moved: bool = False  # by the release, until there is a successor
    hurried: bool = False
    drained: bool = False
    failed: bool = False  # status has said that it failed the newest template
    passed: frozenset = frozenset()  # the gates that passed at any step on its pod
    witnesses: frozenset = frozenset()  # those that passed for the pod before, and not with this one available
    rescaled: bool = False  # since then


class World(Struct):
    name: str
    replicas: int
    places: dict
    now: datetime = START
    template: str = FIRST
    complete: str = FIRST
    generation: int = 1
    leader: str = ""
    red: bool = False  # the Leader gate
    promoted: bool = False
    unserved_since: datetime | None = None

    status: RolloutStatus = field(default_factory=RolloutStatus)
    annotations: dict = {}
    requests: dict = {}  # of drainers, as the webhook has noted them
    checks: dict = {}  # by key, those that the latest plan asked for
    results: dict = {}
    wake_at: datetime | None = None
    in_charge_since: datetime = LONG_AGO

    answers: dict = {}  # by gate, whom it asked and its result, since the last change
    vouched: dict = {}  # by pod, the gates that had passed at its hand-over, and when that ended
    handed_over_in: tuple = ()  # the circumstances of the latest hand-over
    outdated_digests: frozenset = frozenset()  # of earlier generations

    uids: int = 0
    steps: int = 0  # that the controller has taken
    story: tuple = ()
    complaints: tuple = ()

    @classmethod
    def healthy(cls, name):
        setting = SETTINGS[name]
        world = cls(name, setting.replicas, {f"db-{ordinal}": Place() for ordinal in range(4)})
        for each in world.wanted:
            world.places[each] = Place(Pod(world.uid(), FIRST, LONG_AGO, LONG_AGO, "ready", served=True), FIRST)
        # A leader that is neither the first nor the last in the usual order.
        world.leader = "db-1" if "order" in setting.spec else ""
        return world

    @property
    def setting(self):
        return SETTINGS[self.name]

    @property
    def spec(self):
        return {"target": {"name": "db"}, "progressDeadline": f"{DEADLINE}s", "soak": "0s"} | self.setting.spec

    @property
    def wanted(self):
        return list(self.places)[: self.replicas]

    @property
    def pods(self):
        return {name: place.pod for name, place in self.places.items() if place.pod}

    @property
    def members(self):
        return {name: pod for name in self.wanted if (pod := self.places[name].pod)}

    def uid(self):
        self.uids += 1
        return f"uid{self.uids}"

    def age(self, moment):
        return (self.now - moment).total_seconds() if moment else 0

    def tell(self, line):
        self.story += (f"{self.age(START):6.1f} s  {line}",)

    def role(self, name):
        pod = self.places[name].pod
        if not (pod and pod.runs) or pod.trouble == "silent":
            return "silent"
        return "leads" if name == self.leader and pod.trouble != "modest" else "follows"

    def health(self):
        """The budget's currentHealthy and desiredHealthy."""
        return sum(pod.ready for pod in self.pods.values()), self.replicas - 1

    def budget_refuses(self, pod):
        healthy, desired = self.health()
        return self.setting.budget and pod.state != "pending" and healthy - pod.ready < desired

    def change(self):
        """No gate that has passed so far counts any more."""
        self.answers, self.vouched = {}, {}

    def edit(self):
        self.generation += 1
        self.outdated_digests = frozenset(record.generations for record in self.status.replacements)

    def release(self, template):
        self.template, self.promoted, self.annotations = template, False, {}
        self.retry()
        self.edit()
        self.change()

    def retry(self):
        for place in self.places.values():
            place.failed = False

    def scale(self, replicas):
        self.replicas = replicas
        self.edit()
        for place in self.places.values():
            place.rescaled = bool(place.witnesses)

    def turn(self, name, state):
        place = self.places[name]
        pod, was_ready, place.pod.state = place.pod, place.pod.ready, state
        if pod.ready != was_ready:
            pod.since, pod.served = self.now, True
        if pod.ready and not was_ready:
            place.removed_at, place.hurried, place.failed = None, False, place.failed and pod.template == SICK
            self.change()
        if name == self.leader and not pod.runs:
            self.leader = ""

    def delete(self, name):
        place = self.places[name]
        place.pod, place.passed = None, frozenset()
        self.requests.pop(name, None)
        self.leader = "" if name == self.leader else self.leader
        if name in self.wanted:
            self.change()
