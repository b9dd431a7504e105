"""The truth about scaling: whom the application counts as a member, who holds data, and what the hooks do to that."""

import asyncio

from rollout.model.checks import Result
from rollout.model.ordinals import parse_ordinals

STAGES = ("beforeScaleDown", "afterScaleDown", "afterScaleUp")
_DATA_MOVES_IN = 3


class Membership:
    """By name, since a member outlives its pod."""

    def __init__(self, world):
        self.world, self.referee = world, None
        self.failing = set()  # of STAGES
        self.listed = set(world.members())  # the members that afterScaleDown has yet to forget
        self.holding = set(self.listed)  # those that surely have data which no hook has moved off
        self.never_left = set(self.listed)
        self.excluded = {}  # since when its data has been moving off, until afterScaleUp
        self.emptied = {}  # how far the latest beforeScaleDown is, while status follows that leaving
        self._begun = set()  # the runs whose first hook was called

    @property
    def hooks(self):
        return self.referee.spec.get("hooks", {})

    @property
    def entries(self):
        return {entry["pod"]: entry for entry in self.referee.history.status.get("scaling", ())}

    def is_leaving(self, pod):
        """Whether a pod that has not started may have been a member is the controller's to remember."""
        each, protected = pod.owner, self.referee.spec.get("protect", {}).get("scaleDown")
        surplus = each.exists and 0 < each.replicas <= pod.ordinal and not pod.terminating
        known = self.entries.get(pod.name, {}).get("state") in ("Surplus", "Emptying", "Prepared")
        return bool(protected and surplus and (pod.started is not None or known))

    def leaving(self):
        return {name: pod for name, pod in self.world.pods.items() if self.is_leaving(pod)}

    def is_lost(self, name):
        return "beforeScaleDown" in self.hooks and name in self.holding

    def sample(self):
        history, wanted = self.referee.history, self.world.members()
        self.never_left -= {name for name in self.never_left - wanted.keys() if self.world.sets[name[0]].replicas}
        for name, pod in wanted.items():
            seen = pod and pod.started is not None and history.has_surely_seen(max(pod.started, history.reshaped))
            if seen and name not in self.world.outside:
                self.listed.add(name)
                self.holding |= {name} - self.excluded.keys()

    def first_sight(self, each, target):
        """A new rollout knows nothing of what an earlier one did. A person has set the application right."""
        names = {f"{each.name}-{ordinal}" for ordinal in range(6)}
        then = {f"{each.name}-{ordinal}" for ordinal in parse_ordinals(target["members"])}
        for memory in (self.listed, self.holding):
            memory -= names
        self.never_left -= names - then
        self.world.outside -= names
        if "afterScaleUp" in self.hooks:
            # The set may have been scaled again between that sight and the status write.
            self.world.outside |= names - {*each.names, *then, *self.world.pods}
        for name in names:
            self._take_in(name) if name not in self.world.outside else self.excluded.pop(name, None)
        self.world.publish()

    def _take_in(self, name):
        self.world.outside.discard(name)
        self.excluded.pop(name, None)
        if pod := self.world.pods.get(name):
            pod.troubles.discard("left")

    def unsettled(self):
        """The names for which a hook is still owed."""
        wanted = self.world.members().keys()
        gone = {name for name in self.listed - wanted if self.world.sets[name[0]].replicas}
        return (gone if "afterScaleDown" in self.hooks else set()) | (wanted & self.world.outside)

    async def answer(self, run):
        name, pod = run.about.metadata.name, self.world.pods.get(run.pod.metadata.name)
        if run.run not in self._begun:
            self._begun.add(run.run)
            self.referee.scale_hook(run)
        if run.stage in self.failing or pod is None or not pod.running:
            return Result(False, "HTTP 500")
        now, is_last = self.world.clock.seconds, run.hook.name == self.hooks[run.stage][-1]["name"]
        match run.stage:
            case "beforeScaleDown":
                since = self.excluded.setdefault(name, now)
                self.world.outside |= {name} if "afterScaleUp" in self.hooks else set()
                if is_last and now - since < _DATA_MOVES_IN:
                    return Result(False, "it still has data")
                if is_last:
                    self._has_emptied(name)
            case "afterScaleDown":
                self.listed.discard(name)
                self.holding.discard(name)
                self.world.outside |= {name} if "afterScaleUp" in self.hooks else set()
            case "afterScaleUp":
                self.listed.add(name)
                self._take_in(name)
        self.world.publish()
        await asyncio.sleep(0.7)
        self.referee.application.acted[self.referee.application.keys.known(name)] = self.world.clock.seconds
        return Result(True)

    def _has_emptied(self, name):
        self.holding.discard(name)
        self.emptied |= {name: "done"} if name in self.emptied else {}
        if self.world.closed and (pod := self.world.pods.get(name)):
            pod.troubles.add("left")
