"""What pods answer when they are asked for their shard, and so what a controller can know of it."""

from collections import defaultdict

from rollout.model.checks import Result, shard_name

KEY_TROUBLES = {
    "key errs": "its reply does not fit the expression",
    "key is empty": "it replies with nothing",
    "key times out": "it cannot be asked for its key",
}
_JOINS_WITHIN = 8


class Keys:
    def __init__(self, world):
        self.world = world
        self.joining = ""  # what a new pod reports at first: "its own" key, "another shard's", or else the true one
        self.told = {}  # by name, the shard whose key this rollout last heard from a pod that was not joining
        self.moved_at = {}  # by name, when it last joined another shard
        self.misled_at = {}  # by pod, when it last reported a false key
        self._heard, self._linked = {}, set()  # by name, its latest true key; the shards that one pod gave two keys for
        self._settled = set()  # the pods that have reported their true key
        self._was_in = defaultdict(set)  # by name, every shard that it has told of

    def known(self, name):
        """Nobody can know of a move before the pod has told of it."""
        return self.told.get(name) or self.world.shards.of(name)

    def seem_apart(self, one, other):
        """Two keys stand for one shard only once some pod has given both."""
        keys = {self._heard[name] for name in (one, other) if name in self.told}
        return len(keys) > 1 and self.told[one] == self.told[other] not in self._linked

    def answers(self, pod):
        return pod.running and pod.troubles.isdisjoint(KEY_TROUBLES)

    def is_joining(self, pod):
        """Only where its predecessor and another member were heard: any other false key cannot be told from a true."""
        young = pod.started is not None and self.world.clock.seconds - pod.started < _JOINS_WITHIN
        if not (self.joining and young and pod.name in self.told) or pod in self._settled:
            return False
        if self.told[pod.name] in self.world.shards.renamed:  # What its predecessor said is void.
            return False
        return any(name != pod.name and self.told.get(name) == self.told[pod.name] for name in self.world.members())

    def answer(self, check):
        name, shards = check.pod.metadata.name, self.world.shards
        pod = self.world.pods.get(name)
        if check.shards.http and (pod is None or not pod.running or pod.suffers("key times out")):
            return Result(False, "no answer", inconclusive=True)
        if pod and (pod.suffers("key errs") or pod.suffers("key is empty")):
            return Result(False, "the key errs" if pod.suffers("key errs") else "the key is empty")
        if pod and self.is_joining(pod):
            own = {shards.of(name), *self._was_in[name]}  # The key of a predecessor would be no false key to anyone.
            others = (shards.key_of(each) for each in self.world.members() if shards.of(each) not in own)
            key = pod.uid if self.joining == "its own" else next(others, pod.uid)
            self.misled_at[pod] = self.world.clock.seconds
            return Result(True, shard=shard_name(check.shards, key))
        if self.told.get(name) == shards.of(name) and self._heard[name] != shards.key_of(name):
            self._linked.add(shards.of(name))
        if (left := self.known(name)) != shards.of(name):  # That shard may only have a new name, so its key is void.
            self.forget(
                [n for n, p in self.world.members().items() if self.told.get(n) == left and not (p and p.running)]
            )
        self.told[name], self._heard[name] = shards.of(name), shards.key_of(name)
        self._settled.add(pod)
        self._was_in[name].add(shards.of(name))
        return Result(True, shard=shard_name(check.shards, shards.key_of(name)))

    def forget(self, names):
        self.told = {name: shard for name, shard in self.told.items() if name not in names}
