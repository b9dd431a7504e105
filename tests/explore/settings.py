"""The specs and sets that the search begins with. Each brings the happenings that bear on it."""

from typing import NamedTuple

DEADLINE = 60
HTTP = {"port": 80}
LEADER = {"order": {"last": {"http": HTTP}}}
HANDOVER = {"order": {"last": {"http": HTTP, "handover": {"http": HTTP, "timeout": "10s"}}}}
HOOKS = {"hooks": {"beforePod": [{"name": "drain", "http": HTTP}], "afterPod": [{"name": "fill", "http": HTTP}]}}
ALL_GATE = {"gates": [{"name": "healthy", "http": HTTP}]}
LEADER_GATE = {"gates": [{"name": "synced", "pods": "Leader", "http": HTTP}]}
STEP = {"steps": [{"pods": 1, "pause": "Manual"}]}
ROLLBACK = {"onFailure": "Rollback"}
PROTECT = {"protect": {"evictions": True, "revisions": True}}
NAMED = {"containers": ["main"]}


class Setting(NamedTuple):
    spec: dict
    replicas: int = 3
    ordered: bool = False
    budget: bool = False  # a PodDisruptionBudget with maxUnavailable 1
    hook_makes_unready: bool = False


SETTINGS = {
    "ordered": Setting(ROLLBACK, ordered=True),
    "handover": Setting(HANDOVER | LEADER_GATE | ROLLBACK),
    "hooks": Setting(HOOKS | ALL_GATE | ROLLBACK, ordered=True, hook_makes_unready=True),
    "step": Setting(STEP | PROTECT),
    "drains": Setting(HANDOVER | HOOKS | ALL_GATE | PROTECT | NAMED, budget=True),
    "four": Setting(LEADER | {"maxUnavailable": 2}, replicas=4, ordered=True),
    "four-budget": Setting(HANDOVER | HOOKS | {"maxUnavailable": 2}, replicas=4, budget=True),
}
