"""A command in a pod. To hang up ends no process, so a command is followed to its end, and not started twice."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from rollout.checks import expect
from rollout.checks.answers import Failure, Fault
from rollout.checks.limits import Attempt, abandon
from rollout.kube import exec as remote
from rollout.kube.client import Client
from rollout.kube.errors import Forbidden, KubeError, Unreachable
from rollout.kube.resources import PODS
from rollout.kube.watch import list_all
from rollout.model.advice import GRANT_ACCESS
from rollout.model.meta import Object
from rollout.model.probes import Exec
from rollout.model.workloads import Pod

T = TypeVar("T")

LONGEST_OUTPUT = 2**20
EXEC_FORBIDDEN = f"exec in pods is forbidden; {GRANT_ACCESS}"
# As shells and some runtimes use them. The recipes' scripts also exit with 126 if their server does not let them in.
_NOT_RUN = {126: "could not run or get an answer", 127: "is not found"}
# To follow a command takes an open file. One that cannot be followed is taken to run for so many seconds.
_MOST_FOLLOWED, _TAKEN_TO_RUN = 48, 300.0


class Commands:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._turns: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._given_up: dict[tuple[str, str], str] = {}
        """Why, for each command that has outlasted its attempt."""

    async def see_through(self, attempt: Attempt, asking: Coroutine[None, None, T]) -> T:
        """Once its command has started, an attempt goes on even if nobody waits for it any more."""
        task = self._spawn(asking)
        try:
            return await asyncio.shield(task)
        finally:
            if not attempt.started:
                abandon(task)

    def hang_up(self) -> None:
        for task in self._tasks:
            abandon(task)

    async def ask(self, command: Exec, stdin: bytes, attempt: Attempt) -> None:
        pod = attempt.subject.pod
        if pod is None:
            raise Failure(Fault.OURS, "no pod is available to ask")
        container = container_of(command, pod)
        try:
            code = await self._run(command, stdin, pod, container, attempt)
        except remote.NoSuchProgram:
            raise Failure(Fault.UNREACHED, f"the command is not found in container {container}") from None
        except Forbidden:
            raise Failure(Fault.OURS, EXEC_FORBIDDEN) from None
        except KubeError as error:
            raise Failure(Fault.OURS, f"the command could not be run ({error})") from None
        if code in _NOT_RUN:
            raise Failure(Fault.UNREACHED, f"exit code {code}: the command {_NOT_RUN[code]} in container {container}")
        if code:
            raise Failure(Fault.WRONG, f"exit code {code}")
        await expect.meet(command.expect, attempt)

    async def _run(self, command: Exec, stdin: bytes, pod: Pod, container: str, attempt: Attempt) -> int:
        arguments = [attempt.subject.expand(argument) for argument in command.command]
        start = remote.start(self._client, pod.metadata.key, container, arguments, stdin=stdin, stderr=attempt.show)
        key = (pod.metadata.uid, repr(command))
        async with AsyncExitStack() as held:
            try:
                if key in self._given_up:
                    raise Failure(Fault.SILENT, self._given_up[key])
                async with attempt.timed():
                    await held.enter_async_context(self._turns.setdefault(key, asyncio.Lock()))
            except Failure as failure:
                raise Failure(failure.fault, f"{failure}, and the command still runs there") from None
            if attempt.subject.acts:
                await require_same(self._client, pod)
            try:
                async with attempt.timed():
                    running = await held.enter_async_context(start)
                    attempt.started = True
                    return await running.exit_code(
                        _receiver(attempt if attempt.keeps_output or command.expect else None)
                    )
            except Unreachable:
                if attempt.started:  # It is taken to end within its timeout.
                    held.push_async_callback(asyncio.sleep, attempt.seconds)
                    self._spawn(held.pop_all().aclose())
                raise
            except Failure as failure:
                if not attempt.started:
                    raise Failure(Fault.OURS, f"the command could not be started: {failure}") from None
                self._given_up[key] = str(failure)
                held.callback(self._given_up.pop, key)
                self._spawn(self._follow(running, held.pop_all()))
                raise

    async def _follow(self, running: remote.Command, held: AsyncExitStack) -> None:
        """Keeps its turn until it has ended."""
        async with held:
            if len(self._given_up) <= _MOST_FOLLOWED:
                with suppress(KubeError, Failure):
                    await running.exit_code(_receiver(None))
                    return
            await running.hang_up()
            await asyncio.sleep(_TAKEN_TO_RUN)

    def _spawn(self, work: Coroutine[None, None, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def container_of(command: Exec, pod: Pod) -> str:
    """The first of `spec.containers`, or else the template's default. A mesh may have put its proxy first."""
    names = [container.name for container in (*pod.spec.containers, *pod.spec.init_containers)]
    default = pod.metadata.annotations.default_container
    name = command.container or (default if default in names and not pod.named_member else pod.member[0])
    if name not in names:
        raise Failure(Fault.OURS, f"it has no container {name}")
    return name


async def require_same(client: Client, pod: Pod) -> None:
    """An exec takes no UID, and another pod may get the same address. So an action reads this last of all.

    A pod on its way out counts as gone. A gate does without: a new pod voids its result.
    """
    selector = {"fieldSelector": f"metadata.name={pod.metadata.name}"}
    found, _ = await list_all(client, PODS.path(pod.metadata.namespace), Object, selector)
    if [item.metadata.uid for item in found if not item.metadata.deletion_timestamp] != [pod.metadata.uid]:
        raise Failure(Fault.OURS, "the pod is gone")


def _receiver(attempt: Attempt | None) -> Callable[[int, bytes], Awaitable[None]]:
    """Without an attempt to keep it, the output is only counted."""
    sizes: Counter[int] = Counter()

    async def receive(channel: int, chunk: bytes) -> None:
        sizes[channel] += len(chunk)
        if channel == remote.STDOUT and sizes[channel] > LONGEST_OUTPUT:
            raise Failure(Fault.SILENT, f"the output is larger than {LONGEST_OUTPUT // 2**20} MiB")
        if attempt is None or sizes[channel] > LONGEST_OUTPUT:
            return
        if channel == remote.STDOUT:
            await attempt.keep(chunk)
        else:
            attempt.answer.stderr += chunk

    return receive
