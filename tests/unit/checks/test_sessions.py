"""Connections are kept for questions that come in quick succession, and for no more than a bound."""

import asyncio

import msgspec

from rollout.checks.prober import Prober
from rollout.checks.sessions import new_sessions
from rollout.model.checks import GateCheck
from rollout.model.spec import Gate
from rollout.model.workloads import Pod


def connections(*, rounds, method="GET"):
    """How many the server accepts."""
    accepted = []

    async def answer(reader, writer):
        accepted.append(writer)
        while line := await reader.readline():
            if line == b"\r\n":
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
        writer.close()

    async def ask():
        async with await asyncio.start_server(answer, "127.0.0.1", 0) as server, new_sessions() as sessions:
            http = {"port": server.sockets[0].getsockname()[1], "method": method}
            pod = msgspec.convert({"metadata": {"name": "db-0"}, "status": {"podIP": "127.0.0.1"}}, Pod)
            check = GateCheck("key", msgspec.convert({"name": "a", "http": http}, Gate), (pod,))
            for _ in range(rounds):
                assert (await Prober(None, sessions).probe("shop", check)).passed
        return len(accepted)

    return asyncio.run(ask())


def test_a_gate_that_is_asked_again_at_once_uses_the_same_connection_unless_it_posts(monkeypatch):
    monkeypatch.setattr("rollout.checks.sessions._IDLE_SECONDS", 60)

    assert (connections(rounds=3), connections(rounds=3, method="POST")) == (1, 3)


def test_only_so_many_questions_keep_a_connection(monkeypatch):
    monkeypatch.setattr("rollout.checks.sessions._IDLE_SECONDS", 60)

    async def kept():
        async with new_sessions() as sessions:
            return [n for n in (*range(1000), 0) if sessions.for_repeated(n) is not sessions.once]

    assert asyncio.run(kept()) == [*range(128), 0]
