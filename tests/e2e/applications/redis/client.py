"""Each variable has a default, which a chart may have to change. An empty password is none."""

import os
import time
from contextlib import suppress

import redis
from redis.sentinel import Sentinel

PASSWORD = os.environ.get("REDIS_PASSWORD") or os.environ.get("VALKEY_PASSWORD")
SENTINEL_PASSWORD = os.environ.get("SENTINEL_PASSWORD", PASSWORD)
PORT = int(os.environ.get("WRITER_PORT", 6379))
SENTINEL_PORT = int(os.environ.get("SENTINEL_PORT", 26379))
GROUP = os.environ.get("SENTINEL_GROUP", "main")
TLS = os.environ.get("WRITER_TLS", "/tls")
OPTIONS = {"password": PASSWORD, "socket_timeout": 1, "socket_connect_timeout": 0.2, "decode_responses": True}
if os.path.exists(TLS):
    OPTIONS.update(ssl=True, ssl_ca_certs=f"{TLS}/ca.crt", ssl_certfile=f"{TLS}/tls.crt", ssl_keyfile=f"{TLS}/tls.key")


class Client:
    def __init__(self, members):
        self.servers = {member.partition(".")[0]: redis.Redis(member, PORT, **OPTIONS) for member in members}
        sentinels = [(member, SENTINEL_PORT) for member in members]
        self.sentinel = Sentinel(sentinels, sentinel_kwargs=OPTIONS | {"password": SENTINEL_PASSWORD}, **OPTIONS)
        self.pods = {}
        self.primary = self.sentinel.master_for(GROUP)

    def write(self, number):
        self.primary.sadd("numbers", number)

    def stored(self):
        return map(int, self.primary.smembers("numbers"))

    def leader(self):
        """Sentinel may know it by the address of its pod or of a Service, so the servers are asked who they are."""
        address = self.sentinel.discover_master(GROUP)
        if address not in self.pods:
            wanted = redis.Redis(*address, **OPTIONS).info("server")["run_id"]
            for pod, server in self.servers.items():
                with suppress(redis.RedisError):
                    if server.info("server")["run_id"] == wanted:
                        self.pods[address] = pod
        return self.pods.get(address)

    def whole(self):
        states = [server.info("replication") for server in self.servers.values()]
        links = sorted(state.get("master_link_status", "primary") for state in states)
        return links == ["primary"] + ["up"] * (len(links) - 1) and all(map(self._sees_all, self.sentinel.sentinels))

    def roster(self):
        """All that any Sentinel knows, as a server or as a Sentinel."""
        known = [
            each
            for sentinel in self.sentinel.sentinels
            for each in (*sentinel.sentinel_slaves(GROUP), *sentinel.sentinel_sentinels(GROUP))
        ]
        return {each["ip"].partition(".")[0] for each in known}

    def _sees_all(self, sentinel):
        primary = sentinel.sentinel_master(GROUP)
        others = [*sentinel.sentinel_slaves(GROUP), *sentinel.sentinel_sentinels(GROUP)]
        well = [other for other in others if other["flags"].removesuffix(",master_down") in ("slave", "sentinel")]
        # A Sentinel's view of a replica can be ten seconds old.
        well = [other for other in well if other.get("master-link-status", "ok") == "ok"]
        agrees = primary["flags"] == "master" and primary["ip"] == self.sentinel.discover_master(GROUP)[0]
        return agrees and len(well) == 2 * (len(self.servers) - 1)

    def lead(self, pod):
        """Sentinel chooses, so the others get a worse priority for a moment."""
        others = [server for name, server in self.servers.items() if name != pod]
        sentinel = self.sentinel.sentinels[0]
        try:
            for server in others:
                server.config_set("replica-priority", 200)
            while not any(replica["slave-priority"] == 200 for replica in sentinel.sentinel_slaves(GROUP)):
                time.sleep(0.2)
            sentinel.execute_command("SENTINEL FAILOVER", GROUP)
            time.sleep(2)
        finally:
            for server in others:
                server.config_set("replica-priority", 100)
