"""The spec and the sets that a story begins with."""

from tests.unit.simulation.facts import HANDOVER_TIMEOUT
from tests.unit.simulation.history import FAILURE_LIMIT, MANUAL_STEP, PAUSE, TIMED_STEP
from tests.unit.simulation.stage import Stage
from tests.unit.simulation.world import LAYOUTS, Set

HTTP = {"port": 80}
JOB = {"fromCronJob": "chore"}
POD_HOOKS = {"beforePod": [{"name": "drain", "http": HTTP}], "afterPod": [{"name": "fill", "http": HTTP}]}
RELEASE_HOOKS = {"beforeRelease": [{"name": "hold", "job": JOB}], "afterRelease": [{"name": "free", "job": JOB}]}
PROMETHEUS = {"prometheus": {"query": "alarm", "max": 0}}
GATES = [{"name": "pods", "http": HTTP}, {"name": "alarm"} | PROMETHEUS]
ANY_GATE = {"name": "any", "pods": "Any", "http": HTTP}
LEADER_GATE = {"name": "synced", "pods": "Leader", "http": HTTP}  # red while a follower lags, as after each restart
STEPS = [{"pods": TIMED_STEP, "pause": f"{PAUSE}s"}, {"pods": MANUAL_STEP, "pause": "Manual"}]
ANALYSIS = [
    {"name": "errors", "prometheus": {"query": "errors", "max": 1}, "interval": "4s", "failureLimit": FAILURE_LIMIT}
    | {"warmUp": "3s"}
]
BY_LABEL = {"selector": {"matchLabels": {"role": "primary"}}}
HANDOVER = {"handover": {"http": HTTP, "timeout": f"{HANDOVER_TIMEOUT}s"}}

# One of each is drawn. None leaves the field out.
FEATURES = {
    "maxUnavailable": [1, 1, 2, 3],
    "soak": ["0s", "3s"],
    "onFailure": ["Halt", "Rollback"],
    "gates": [None, None, GATES, GATES, [ANY_GATE]],
    "hooks": [None, None, POD_HOOKS, POD_HOOKS | RELEASE_HOOKS],
    "steps": [None, STEPS],
    "windows": [None, None, None, [{"schedule": "*/2 * * * *", "duration": "1m"}]],
    "analysis": [None, None, ANALYSIS],
    "protect": [None, None, {"evictions": True}, {"evictions": True, "revisions": True}],
}
LEADERS = [None, None, BY_LABEL, {"http": HTTP}, BY_LABEL | HANDOVER, {"http": HTTP} | HANDOVER]
SIZES = [{"a": 1}, {"a": 3}, {"a": 3}, {"a": 4}, {"a": 5}, {"a": 2, "b": 3}, {"a": 2, "b": 2}]
# The key and the sets: shards within one set, one set for each shard, and shards across sets.
SHARDINGS = [
    ("pod.ordinal / 2", {"a": 4}),
    ("pod.ordinal / 2", {"a": 5}),
    ("pod.ordinal / 3", {"a": 6}),
    ("pod.ordinal % 2", {"a": 5}),
    ("pod.statefulSet", {"a": 2, "b": 3}),
    ("pod.statefulSet", {"a": 2, "b": 2, "c": 2}),
    ("pod.ordinal", {"a": 2, "b": 2}),
    ("pod.ordinal", {"a": 3, "b": 3}),
]
EXCLUDE, EMPTIED = {"name": "exclude", "http": HTTP}, {"name": "emptied", "runIn": "Peer", "http": HTTP}
FORGET, JOIN = {"afterScaleDown": [{"name": "forget", "http": HTTP}]}, {"name": "join", "http": HTTP}
SCALE_HOOKS = {"beforeScaleDown": [EXCLUDE, EMPTIED], "afterScaleUp": [JOIN]} | FORGET
HOOKS_IN_PEERS = {"beforeScaleDown": [EMPTIED], "afterScaleUp": [JOIN | {"runIn": "Peer"}]} | FORGET


def _draw_scaling(dice, spec):
    """Adds protect.scaleDown and its hooks to the spec. Returns the application's nature."""
    hooks = dice.choice([{}, FORGET, SCALE_HOOKS, SCALE_HOOKS, HOOKS_IN_PEERS, HOOKS_IN_PEERS])
    spec["protect"] = spec.get("protect", {}) | {"scaleDown": True}
    spec["hooks"] = spec.get("hooks", {}) | hooks
    return {"closed": hooks is HOOKS_IN_PEERS}


def _draw_shape(dice, spec, sizes, ordered):
    """Adds shards, standbys or both to the spec. Returns the sizes, whether the sets are ordered, and their nature."""
    sharded, standbys = dice.choice([(True, False)] * 4 + [(True, True), (False, True)])
    nature = {"standbys": standbys}
    if sharded:
        key, sizes = dice.choice(SHARDINGS)
        spec["shards"] = dice.choice([{"http": HTTP}, {"http": HTTP}, {"key": key}])
        spec["shards"] = spec["shards"] | dice.choice([{}, {}, {}, {"maxUnavailable": 2}])
        spec["maxUnavailable"] = dice.choice([1, 2, 3, 3])
        if "gates" in spec:
            scopes = ["Shard", "Shard", "All"]
            spec["gates"] = [
                gate | {"scope": dice.choice(scopes)} if "http" in gate else gate for gate in spec["gates"]
            ]
        nature |= {"key": key, "spare": dice.choice([1, 2])}
    if standbys:
        spec["standby"] = {"http": HTTP}
        # OrderedReady creates no pod behind a standby, so it can run only a pair.
        ordered = ordered and not sharded and dice.random() < 0.5
        sizes = {"a": 2} if ordered else sizes
    return sizes, ordered, nature


def draw_stage(dice, *, shaped=False, scaled=False):
    """A shaped one has shards or standbys. A scaled one guards its scale-downs."""
    spec = {name: value for name, values in FEATURES.items() if (value := dice.choice(values))}
    last = dice.choice(LEADERS)
    spec["order"] = ({"last": last} if last else {}) | dice.choice([{}, {}, {"topologyKey": "zone"}])
    if last and dice.random() < 0.35:
        spec["gates"] = [*spec.get("gates", ()), LEADER_GATE]
    sizes, ordered = dice.choice(SIZES), dice.choice([True, False])
    sizes, ordered, shape = _draw_shape(dice, spec, sizes, ordered) if shaped else (sizes, ordered, {})
    spec["order"] |= dice.choice([{}, {"sets": ["b"]}, {"sets": ["a", "b"]}]) if len(sizes) > 1 else {}
    shape |= _draw_scaling(dice, spec) if scaled else {}
    budget = dice.choice([None, None, None, "IfHealthyBudget", "IfHealthyBudget", "AlwaysAllow"])
    return Stage(
        [Set(name, size, ordered) for name, size in sizes.items()],
        spec,
        drain_makes_unready=dice.choice([True, False]),
        neighbour={"hooks": POD_HOOKS} if budget and dice.random() < 0.3 else None,
        budget=budget,
        # OrderedReady never starts a second member before the first is ready.
        needs_quorum=dice.random() < 0.4 and not ordered,
        clock_behind=dice.choice([0, 0, 30]),
        layout=dice.choice(list(LAYOUTS)),
        **shape,
    )
