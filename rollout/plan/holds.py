"""Why a pod waits, or where a rollout stands, as a value. `render.words` has the text of each."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Why = Literal[
    "complete", "rolled-back", "deleting", "invalid-spec", "no-such-container", "conflict",
    "no-such-set", "no-match", "set-gone", "set-deleting", "contested", "not-on-delete", "unadopted", "unobserved",
    "revision-unreadable", "reading-revision", "paused", "group-settles", "drain-settles", "window", "step-withheld",
    "step-full", "step-manual", "step-timed", "step-stranded", "analysis-inconclusive", "no-baseline", "measuring",
    "scale-down", "surplus", "behind", "behind-unready", "not-its-turn", "zones-pending", "zone-unknown", "looking-up",
    "leader-unknown", "silent-leader", "no-candidate", "slow-drainer", "budget-taken", "budgets", "budget", "hooks",
    "undraining", "starts-over", "hook", "hook-failed", "release-hooks", "no-pod-for-hooks", "gate", "gate-flapped",
    "gate-failed", "handing-over", "handover-failed", "admitted", "refused", "granted", "removing", "replacing",
    "awaited", "broken", "unavailable", "open", "verdict", "as-before", "restarted", "after-pod", "unchecked",
    "analysis-failed", "restarting", "late", "failed-pod", "came-back-outdated", "rolling-back", "moved",
    "drains-first", "sets-first", "shard-pending", "shard-unknown", "other-shard", "shard-changed", "standby-pending",
    "behind-standby", "scale-up", "surplus-down", "last-of-shard", "no-peer", "stopping", "joining", "member-lost",
    "scaling-turn", "hook-waits", "never-stops",
]  # fmt: skip
Limit = Literal[
    "max-unavailable", "per-shard", "one-set", "one-zone", "no-zone", "ordinal", "batches", "leads", "leader",
    "one-leader", "one-handover",
]  # fmt: skip
AWAITING_ANSWER = ("gate", "gate-flapped", "looking-up", "shard-pending", "standby-pending", "zones-pending")
Refusal = Literal["going-back", "once", "unknown", "no-witness"]


@dataclass(frozen=True, slots=True)
class Hold:
    why: Why
    pod: str = ""
    others: tuple[str, ...] = ()
    """The pods, sets or budgets that are in the way."""
    name: str = ""
    """The gate, hook, analysis, budget, set or revision that it is about."""
    detail: str = ""
    """What a check or the status core has said."""
    numbers: tuple[int, ...] = ()
    because: "Hold | Limit | None" = None
    until: datetime | None = None
    """When time alone ends it."""
    rule: str = ""
    no_rollback: Refusal | None = None


PAUSED = Hold("paused", rule="paused")
