"""Watches the pods of a namespace, to judge the budget without asking the controller."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass

import requests

from tests.harness.pods import image_of, is_ready, is_terminating, owner_of
from tests.harness.waiting import eventually


@dataclass
class Departure:
    """A pod of a StatefulSet began to go, whoever removed it."""

    pod: str
    uid: str
    image: str
    was_ready: bool
    statefulset: str
    unavailable: list[str]  # the pods that the set should have had ready and had not, just afterwards
    time: float  # time.monotonic() when it was seen


class Recorder:
    def __init__(self, api):
        self._watches = [_Watch(api, "Pod"), _Watch(api, "StatefulSet")]

    def close(self):
        for watch in self._watches:
            watch.close()

    def pod_changes(self):
        """In order, as (whether it was deleted, the pod)."""
        return [(deleted, pod) for deleted, pod, _ in sorted(self._watches[0].changes(), key=_version)]

    def departures(self):
        """In order. Pods beyond `replicas`, which a scale-down removes, are left out."""
        # One etcd holds both kinds, so their resourceVersions are in one order.
        changes = sorted((change for watch in self._watches for change in watch.changes()), key=_version)
        sets, pods, found = {}, {}, []
        for deleted, item, seen in changes:
            name, uid = item["metadata"]["name"], item["metadata"]["uid"]
            if item["kind"] == "StatefulSet":
                sets[uid] = [] if deleted else _members(item)
                continue
            before, owner = pods.pop(name, None), owner_of(item)
            if not deleted:
                pods[name] = item
            leaves = before and not is_terminating(before) and (deleted or is_terminating(item))
            if leaves and name in sets.get(owner, []):
                down = [n for n in sets[owner] if not is_ready(pods.get(n)) or owner_of(pods[n]) != owner]
                found.append(
                    Departure(name, uid, image_of(item), is_ready(before), name.rpartition("-")[0], down, seen)
                )
        return found

    def peak_unavailable(self, statefulset="db"):
        """The most pods that were unavailable just after a ready one was removed. The budget bounds this."""
        mine = [d for d in self.departures() if d.statefulset == statefulset and d.was_ready]
        return max((len(departure.unavailable) for departure in mine), default=0)


def _members(statefulset):
    first = statefulset["spec"].get("ordinals", {}).get("start", 0)
    return [f"{statefulset['metadata']['name']}-{first + n}" for n in range(statefulset["spec"]["replicas"])]


def _version(change):
    return int(change[1]["metadata"]["resourceVersion"])


class _Watch:
    def __init__(self, api, kind):
        self._api, self._kind, self._path = api, kind, api.path(kind)
        self._changes, self._present = [], {}
        self._response, self._closed = None, False
        self._list()
        threading.Thread(target=self._run, daemon=True).start()

    def changes(self):
        def caught_up():
            items = self._api.items(self._kind)
            return {i["metadata"]["uid"]: i["metadata"]["resourceVersion"] for i in items} == {
                uid: item["metadata"]["resourceVersion"] for uid, item in dict(self._present).items()
            }

        eventually(caught_up)
        return list(self._changes)

    def close(self):
        self._closed = True
        with contextlib.suppress(AttributeError, ValueError, RuntimeError, OSError):  # not open just now
            self._response.raw.shutdown()

    def _list(self):
        """What changed between a restart of the API server and this list shows only as its outcome."""
        listed = self._api.call("GET", self._path)
        self._version = listed["metadata"]["resourceVersion"]
        alive = {item["metadata"]["uid"] for item in listed["items"]}
        for uid in self._present.keys() - alive:
            self._note(True, self._present[uid])
        for item in listed["items"]:
            self._note(False, {**item, "kind": self._kind})

    def _note(self, deleted, item):
        self._changes.append((deleted, item, time.monotonic()))
        if deleted:
            self._present.pop(item["metadata"]["uid"], None)
        else:
            self._present[item["metadata"]["uid"]] = item

    def _run(self):
        while not self._closed:
            with contextlib.suppress(requests.RequestException, OSError):
                self._follow()
            time.sleep(0.05)

    def _follow(self):
        query = {"watch": "true", "resourceVersion": self._version}
        with self._api.request("GET", self._path, params=query, stream=True, timeout=None) as self._response:
            self._response.raise_for_status()
            for line in () if self._closed else self._response.iter_lines(chunk_size=None):
                if self._closed:  # A TLS socket that is shut down gives out what it still holds, undecrypted.
                    return
                event = json.loads(line)
                if event["type"] == "ERROR":
                    self._list()
                    return
                self._version = event["object"]["metadata"]["resourceVersion"]
                self._note(event["type"] == "DELETED", event["object"])
