"""The spec and the sets that a story begins with."""

from tests.unit.simulation.history import FAILURE_LIMIT, MANUAL_STEP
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
STEPS = [{"pods": 1, "pause": "5s"}, {"pods": MANUAL_STEP, "pause": "Manual"}]
ANALYSIS = [
    {"name": "errors", "prometheus": {"query": "errors", "max": 1}, "interval": "4s", "failureLimit": FAILURE_LIMIT}
    | {"warmUp": "3s"}
]
BY_LABEL = {"selector": {"matchLabels": {"role": "primary"}}}
HANDOVER = {"handover": {"http": HTTP, "timeout": "5s"}}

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


def draw_stage(dice):
    spec = {name: value for name, values in FEATURES.items() if (value := dice.choice(values))}
    last = dice.choice(LEADERS)
    spec["order"] = ({"last": last} if last else {}) | dice.choice([{}, {}, {"topologyKey": "zone"}])
    if last and dice.random() < 0.35:
        spec["gates"] = [*spec.get("gates", ()), LEADER_GATE]
    sizes, ordered = dice.choice(SIZES), dice.choice([True, False])
    spec["order"] |= dice.choice([{}, {"sets": ["b"]}, {"sets": ["a", "b"]}]) if len(sizes) > 1 else {}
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
    )
