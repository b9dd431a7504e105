"""The controller's `Prober` on a scene, without the planner around it."""

import asyncio
from contextlib import AsyncExitStack

import msgspec
import yaml

from rollout.checks.prober import Prober
from rollout.checks.sessions import new_sessions
from rollout.kube.client import connect
from rollout.model.checks import GateCheck, HookRun, Measurement
from rollout.model.spec import Analysis, Gate, Hook
from rollout.model.workloads import Pod
from tests.harness.cluster import ROOT


def access_rules():
    return yaml.safe_load((ROOT / "manifests/access/role.yaml").read_text())["rules"]


class Probing:
    """Has the shipped permissions and `rules`, which by default are those of manifests/access."""

    def __init__(self, scene, rules=None, **options):
        self._scene, self._options = scene, options
        rules = access_rules() if rules is None else rules
        user, token = scene.cluster.create_account(scene.namespace, [scene.namespace], extra_rules=rules)
        self._kubeconfig = scene.cluster.write_kubeconfig(user.rpartition(":")[2], token)

    def __enter__(self):
        self._loop, self._stack = asyncio.Runner(), AsyncExitStack()
        self.run = self._loop.run
        self.run(self._connect())
        return self

    def __exit__(self, *_):
        self.run(self._stack.aclose())
        self._loop.close()

    async def _connect(self):
        self.client = await self._stack.enter_async_context(connect(str(self._kubeconfig)))
        sessions = await self._stack.enter_async_context(new_sessions())
        self.prober = Prober(self.client, sessions, **self._options)

    def pods(self):
        return tuple(msgspec.convert(pod, Pod) for pod in self._scene.pods().values())

    def probe(self, check):
        return self.run(self.prober.probe(self._scene.namespace, check))

    def gate(self, **fields):
        pods = self.pods()
        return self.probe(GateCheck("key", msgspec.convert({"name": "a", **fields}, Gate), pods, len(pods)))

    def hook(self, pod=None, **fields):
        hook = msgspec.convert({"name": "a", **fields}, Hook)
        return self.probe(HookRun("key", hook, "beforePod", "run", pod or self.pods()[0], "db"))

    def measure(self, **fields):
        *old, updated = self.pods()
        analysis = msgspec.convert({"name": "a", **fields}, Analysis)
        return self.probe(Measurement("key", analysis, (updated,), tuple(old), len(old) + 1))
