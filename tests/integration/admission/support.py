"""A database with a leader, those who evict its pods, and the webhooks of others."""

import base64
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme

from tests.harness import eventually, eviction, is_ready
from tests.harness.waiting import PATIENCE
from tests.integration.features.application import Application

PODS = ("db-0", "db-1", "db-2")
DRAINED = "example.com/drained"
"""A label by which a test's hook takes a pod out of service, whatever its readiness says."""


class Database(Application):
    def __init__(self, scene):
        super().__init__(scene.namespace, PODS)
        self.leader, self.healthy = "db-0", True
        self.answer = self.usual_answer
        self.elect = lambda candidate: candidate

    def spec(self, **more):
        handover = {"http": self.http("/hand-over", method="POST", body="$(ROLLOUT_CANDIDATE_NAME)")}
        return {
            "protect": {"evictions": True},
            "order": {"last": {"http": self.http("/leader"), "handover": handover}},
            "gates": [self.check("healthy")],
            "hooks": {"beforePod": [self.check("before")], "afterPod": [self.check("after")]},
            **more,
        }

    def story(self):
        return self.called("hand-over", "before", "after")

    def usual_answer(self, call):
        if call.path == "/hand-over":
            self.leader = self.elect(call.body.decode())
        return 200 if {"/leader": call.pod == self.leader, "/healthy": self.healthy}.get(call.path, True) else 503


class Drainers:
    """Real `kubectl drain`. Scenes share their nodes, so each drains only the pods that it has marked."""

    def __init__(self, scene):
        self._scene, self._started, self._nodes = scene, [], set()

    def cordon(self, pod):
        self._nodes.add(node := self._scene.pod(pod)["spec"]["nodeName"])
        self._scene.api.patch("Node", node, {"spec": {"unschedulable": True}})

    def start(self, pod, *arguments):
        scene, cluster = self._scene, self._scene.cluster
        node = scene.api.patch("Pod", pod, {"metadata": {"labels": {"drained": scene.namespace}}})["spec"]["nodeName"]
        options = [f"--kubeconfig={scene.kubeconfig}", f"--cache-dir={cluster.workspace.path / 'kubectl-cache'}"]
        command = [cluster.bin / "kubectl", *options, "drain", node, f"--pod-selector=drained={scene.namespace}"]
        self._nodes.add(node)
        self._started.append(cluster.workspace.spawn(cluster.unique("drain"), [*command, *arguments]))
        return self._started[-1]

    def close(self):
        for process in self._started:
            process.kill()
        for node in self._nodes:
            self._scene.api.patch("Node", node, {"spec": {"unschedulable": None}})


class OtherWebhook:
    """Admits each CREATE of `resource` in the scene, with the JSON patch that `judge(object)` returns."""

    def __init__(self, scene, kind, name, resource, judge, **fields):
        called = threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                request = review.pop("request")
                review["response"] = {"uid": request["uid"], "allowed": True}
                called.set()
                if not request["dryRun"] and (patch := judge(request["object"])):
                    review["response"] |= {"patchType": "JSONPatch", "patch": encoded(json.dumps(patch).encode())}
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(review).encode())

            def log_message(self, *_):
                pass

        authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(tls)
        self._server = server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}"
        webhook = {
            "name": "other.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {"url": url, "caBundle": encoded(authority.cert_pem.bytes())},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": [resource], "operations": ["CREATE"]}],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": scene.namespace}},
            **fields,
        }
        self._api, self._address = scene.api, (kind, scene.cluster.unique(name))
        header = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind}
        scene.api.create({**header, "metadata": {"name": self._address[1]}, "webhooks": [webhook]})

        def tried():
            scene.try_pod()
            path = scene.api.path("Pod", "trial-0", "eviction")
            scene.api.request("POST", path, json=eviction("trial-0"), params={"dryRun": "All"})
            return called.is_set()

        eventually(tried)

    def close(self):
        self._api.delete(*self._address)
        self._server.shutdown()
        self._server.server_close()


def encoded(data):
    return base64.b64encode(data).decode()


def one_at_a_time(*pods):
    return [f"{hook} {pod}" for pod in pods for hook in ("before", "after")]


def fewest_in_service(scene, since):
    """The fewest pods that were left whenever one left service, after that many changes. None if none left."""
    serving, counts = set(), []
    for index, (deleted, pod) in enumerate(scene.recorder.pod_changes()):
        uid = pod["metadata"]["uid"]
        if is_ready(pod) and not deleted and DRAINED not in pod["metadata"]["labels"]:
            serving.add(uid)
        elif uid in serving:
            serving.remove(uid)
            counts += [len(serving)] if index >= since else []
    return min(counts, default=None)


def succeeds(drainer):
    assert drainer.popen.wait(PATIENCE) == 0, drainer.output()
    return True


def evict(scene, pod, **options):
    return scene.api.request("POST", scene.api.path("Pod", pod, "eviction"), json=eviction(pod, **options))


def evict_when_admitted(scene, pod):
    return eventually(lambda: evict(scene, pod).status_code == 201)


def wait_held(scene, pod, words):
    def held():
        reply = evict(scene, pod)
        assert reply.status_code == 429 and words in reply.json()["message"], reply.text
        return reply.json()["message"]

    return eventually(held)
