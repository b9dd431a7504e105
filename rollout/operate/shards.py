"""The shards as the planner sees them, for the output of `status`, `plan` and `check`."""

from collections.abc import Mapping, Set

from rollout.operate.objects import Output
from rollout.plan.observe.observation import Observation


class Shard(Output):
    name: str
    """As status has it. Empty for the pods whose shard is not known."""
    key: str | None
    """What its pods have answered, if they were asked from here. It is their text, not ours."""
    pods: list[str]
    leaders: list[str] | None
    """None if nothing looks for them."""
    standbys: list[str]
    outdated: list[str]
    unavailable: list[str]


def shards_of(obs: Observation, leaders: Set[str] | None, keys: Mapping[str, str] | None = None) -> list[Shard]:
    """In the order of their first pods. `keys` are by pod."""
    if obs.spec.shards is None:
        return []
    return [
        Shard(
            name=name,
            key=keys.get(members[0].name) if keys else None,
            pods=[member.name for member in members],
            leaders=None if leaders is None else [member.name for member in members if member.name in leaders],
            standbys=[member.name for member in members if member.stands_by],
            outdated=[member.name for member in members if member.outdated],
            unavailable=[member.name for member in members if not member.available],
        )
        for name, members in obs.shards.members.items()
    ]
