"""Stands between a client and the real API server, and does to requests what bad networks do."""

import asyncio
import contextlib
import json
import math
import ssl
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http import HTTPStatus

import aiohttp
from aiohttp import web
from yarl import URL

from tests.harness.requests import Request
from tests.harness.waiting import PATIENCE, eventually

_VERBS = {"POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}
_PASSED_HEADERS = ("Authorization", "Accept", "Content-Type", "User-Agent", "Retry-After")
_EXPIRED = {"kind": "Status", "status": "Failure", "code": 410, "reason": "Expired", "message": "too old"}


@dataclass
class Fault:
    match: object
    act: object
    times: float
    hits: list = field(default_factory=list)

    def wait(self, hits=1):
        """Waits until it has struck that often, and returns the last request that it struck."""
        eventually(lambda: len(self.hits) >= hits)
        return self.hits[hits - 1]

    def clear(self):
        self.times = 0


@dataclass(eq=False)
class _Stream:
    resource: str
    lines: asyncio.Queue = field(default_factory=asyncio.Queue)  # (arrival, bytes); empty bytes end it
    dead: bool = False
    ending: bool = False  # only the proxy's own last lines, which have no arrival time, are still sent


class _Cut(Exception):
    pass


class FaultProxy:
    """A fault strikes the next `times` requests for which `match(request)` is true; `times=None` is all of them.

    `requests` lists all that came, with the status that the client got.
    """

    def __init__(self, cluster):
        self.user_agent = ""  # if set, it replaces the client's
        self._cluster = cluster
        self._faults, self._streams, self._lags, self._errors = [], set(), {}, []
        self.requests = []
        self.late_events = Counter()  # by resource

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._call(self._start())
        return self

    def __exit__(self, *_):
        self._call(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        if self._errors:
            raise self._errors[0]

    def refuse(self, match, status, *, body=None, headers=None, times=1):
        """Answers in the server's place: with a Kubernetes Status, or with `body` (a dictionary or text)."""
        reason = HTTPStatus(status).phrase.replace(" ", "")
        usual = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": status, "reason": reason}

        async def act(request, forward):
            if isinstance(body, str):
                return web.Response(status=status, text=body, headers={"Content-Type": "text/html", **(headers or {})})
            return web.json_response(body or {**usual, "message": f"injected {status}"}, status=status, headers=headers)

        return self._add(match, act, times)

    def delay(self, match, seconds, *, times=1):
        async def act(request, forward):
            await asyncio.sleep(seconds)
            return await forward()

        return self._add(match, act, times)

    def cut(self, match, *, times=1):
        """Drops the connection; the server never sees the request."""

        async def act(request, forward):
            raise _Cut

        return self._add(match, act, times)

    def lose_reply(self, match, *, times=1):
        """The server carries the request out, and then the connection drops."""

        async def act(request, forward):
            await forward()
            raise _Cut

        return self._add(match, act, times)

    def before(self, match, callback, *, times=1):
        """Runs `callback(request)`, which may block, and then forwards the request."""

        async def act(request, forward):
            await self._run(callback, request)
            return await forward()

        return self._add(match, act, times)

    def after(self, match, callback, *, times=1):
        """Runs `callback(request)` when the server has answered, and the client has not yet heard."""

        async def act(request, forward):
            response = await forward()
            await self._run(callback, request)
            return response

        return self._add(match, act, times)

    def delay_watches(self, resource, seconds):
        """Events of that resource arrive this late, on open and later watches."""
        self._lags[resource] = seconds

    def hold_watches(self, resource):
        self.delay_watches(resource, math.inf)

    def release_watches(self, resource):
        self.delay_watches(resource, 0)

    def kill_watches(self, resource):
        """The watches that are open stay open, and never send another byte. Later ones work."""
        for stream in self._open(resource):
            stream.dead = True

    def close_watches(self, resource):
        self._end(resource, [b""])

    def expire_watches(self, resource):
        """Ends the open watches with 410. What they held back is lost, and later watches are not held."""
        self._end(resource, [json.dumps({"type": "ERROR", "object": _EXPIRED}).encode() + b"\n", b""])
        self.release_watches(resource)

    def watching(self, resource):
        return [s for s in list(self._streams) if s.resource == resource and not s.dead and not s.ending]

    def clear(self):
        for fault in self._faults:
            fault.clear()
        self._lags.clear()

    def _open(self, resource):
        return eventually(lambda: self.watching(resource))

    def _end(self, resource, last_lines):
        async def end(stream):
            stream.ending = True
            for line in last_lines:
                stream.lines.put_nowait((None, line))

        for stream in self._open(resource):
            self._call(end(stream))

    def _add(self, match, act, times):
        self._faults.append(Fault(match, act, math.inf if times is None else times))
        return self._faults[-1]

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE)

    async def _run(self, callback, request):
        try:
            await asyncio.to_thread(callback, request)
        except Exception as error:  # raised again in the test's own thread, at the end
            self._errors.append(error)

    async def _start(self):
        trust = ssl.create_default_context(cafile=self._cluster.ca_file)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=trust, limit=0),
            timeout=aiohttp.ClientTimeout(),
            skip_auto_headers=["Accept-Encoding"],
            read_bufsize=2**22,
        )
        identity = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        identity.load_cert_chain(self._cluster.serving_pem)
        self._runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=identity).start()
        self.url = f"https://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _stop(self):
        await self._runner.cleanup()
        await self._session.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def _handle(self, incoming):
        try:
            data = await incoming.read()
            request = _describe(incoming, data)
            self.requests.append(request)
            fault = next((f for f in self._faults if len(f.hits) < f.times and f.match(request)), None)
            if fault:
                fault.hits.append(request)
                response = await fault.act(request, lambda: self._forward(incoming, request, data))
            else:
                response = await self._forward(incoming, request, data)
        except (_Cut, aiohttp.ClientError, OSError):
            if incoming.transport:
                incoming.transport.abort()
            return web.Response()
        request.code = response.status
        return response

    async def _forward(self, incoming, request, data):
        url = URL(self._cluster.server + incoming.raw_path, encoded=True)
        headers = _passed(incoming) | ({"User-Agent": self.user_agent} if self.user_agent else {})
        async with self._session.request(incoming.method, url, data=data or None, headers=headers) as reply:
            if request.verb != "watch" or not reply.ok:
                return web.Response(status=reply.status, body=await reply.read(), headers=_passed(reply))
            response = web.StreamResponse(headers=_passed(reply))
            await response.prepare(incoming)
            request.code = reply.status
            stream = _Stream(request.resource)
            self._streams.add(stream)
            reading = asyncio.create_task(_read(reply, stream))
            try:
                await self._relay(stream, incoming, response)
            finally:
                self._streams.discard(stream)
                reading.cancel()
            return response

    async def _relay(self, stream, incoming, response):
        while incoming.transport is not None:
            try:
                async with asyncio.timeout(1):  # to notice that the client has left
                    arrival, line = await stream.lines.get()
            except TimeoutError:
                continue
            if arrival and self._lags.get(stream.resource):
                self.late_events[stream.resource] += 1
            while arrival and not stream.ending and time.monotonic() < arrival + self._lags.get(stream.resource, 0):
                await asyncio.sleep(0.02)
            if stream.dead or (arrival and stream.ending):
                continue
            if not line:
                return
            await response.write(line)


async def _read(reply, stream):
    with contextlib.suppress(aiohttp.ClientError, OSError):
        async for line in reply.content:
            stream.lines.put_nowait((time.monotonic(), line))
    stream.lines.put_nowait((time.monotonic(), b""))


def _passed(message):
    return {name: message.headers[name] for name in _PASSED_HEADERS if name in message.headers}


def _describe(incoming, data):
    parts = incoming.path.strip("/").split("/")
    parts = parts[{"api": 2, "apis": 3}.get(parts[0], len(parts)) :]
    namespace = ""
    if len(parts) > 2 and parts[0] == "namespaces":
        namespace, parts = parts[1], parts[2:]
    name = parts[1] if len(parts) > 1 else ""
    read = "watch" if incoming.query.get("watch") in ("true", "1") else "list" if len(parts) == 1 else "get"
    resource = "/".join(parts[:1] + parts[2:3]) or incoming.path
    body = None
    with contextlib.suppress(ValueError):
        body = json.loads(data)
    verb = _VERBS.get(incoming.method, read)
    return Request(verb, resource, namespace, name, incoming.raw_path, body, time=datetime.now(UTC))
