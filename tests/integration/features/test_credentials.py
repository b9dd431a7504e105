"""Logging in to pods with Secrets, and to Prometheus with files, against real TLS servers."""

import base64
import json
import ssl
from urllib.parse import parse_qs

import pytest
import trustme

from rollout.checks import secrets
from rollout.checks.prometheus import Server
from rollout.model.checks import Measurement
from rollout.model.meta import Metadata
from rollout.model.probes import Prometheus as Query
from rollout.model.spec import Analysis
from rollout.model.workloads import Pod
from tests.harness import eventually, matching, pod_ip
from tests.harness.prometheus import Prometheus
from tests.integration.features.application import PRIVATE
from tests.integration.features.probing import Probing, access_rules


def store(scene, name, **data):
    """Makes or replaces a Secret. In its keys, _ stands for a dot."""
    text = {
        key.replace("_", "."): value if isinstance(value, str) else value.bytes().decode()
        for key, value in data.items()
    }
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": text}
    if scene.api.find("Secret", name):
        return scene.api.call("PUT", scene.api.path("Secret", name), json=secret)
    return scene.api.create(secret)


def identity(authority):
    leaf = authority.issue_cert("client")
    return {"tls_crt": leaf.cert_chain_pems[0], "tls_key": leaf.private_key_pem}


def asking_for_certificates(authority, *names):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*names).configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    return context


def test_a_gate_logs_in_with_a_certificate_a_password_and_a_token(scene, serve):
    authority = trustme.CA()
    app = serve(tls=asking_for_certificates(authority, "*.db.test"))
    basic = f"Basic {base64.b64encode(f'admin:é:{PRIVATE}'.encode()).decode()}"
    app.answer = lambda call: 200 if (call.headers["Authorization"], call.headers["X-Key"]) == (basic, PRIVATE) else 401
    store(scene, "client", ca_crt=authority.cert_pem, **identity(authority))
    store(scene, "login", password=f"é:{PRIVATE}", token=f"{PRIVATE}\n")
    login = {
        "tls": {"secretName": "client", "serverName": "$(ROLLOUT_POD_NAME).db.test"},
        "basicAuth": {"username": "admin", "password": {"name": "login", "key": "password"}},
        "headersFrom": {"X-Key": {"name": "login", "key": "token"}},
    }
    scene.start_controller(extra_rules=access_rules())
    scene.given(gates=[app.check("green", scheme="HTTPS", **login)])
    scene.release("db:2")
    scene.wait_rolled("db:2")
    assert {call.pod for call in app.calls} == {"db-0", "db-1", "db-2"}
    reads = scene.requests(matching(resource="secrets"))
    assert {(read.verb, read.name) for read in reads} == {("get", "client"), ("get", "login")} and len(reads) <= 6


def test_each_fault_of_tls_is_named(scene, serve, probing):
    ours, other = trustme.CA(), trustme.CA()
    app = serve("db-0", tls=asking_for_certificates(ours, "db.test"))
    good = {"ca_crt": ours.cert_pem, **identity(ours)}
    for number, (data, name, words) in enumerate(
        [
            (good, "db.test", ""),
            (identity(ours), "", ""),
            (good, "other.test", "its certificate has another name"),
            (good, "", "its certificate does not name its address"),
            ({**good, "ca_crt": other.cert_pem}, "db.test", "its certificate is not signed by the CA"),
            ({**good, **identity(other)}, "db.test", "TLS"),
            ({"ca_crt": ours.cert_pem}, "db.test", "TLS"),
            ({**good, "tls_key": identity(ours)["tls_key"]}, "db.test", "a certificate or key that cannot be used"),
            ({"ca_crt": PRIVATE}, "db.test", "a certificate or key that cannot be used"),
            ({"tls_crt": good["tls_crt"]}, "db.test", "needs ca.crt, or tls.crt with tls.key"),
        ]
    ):
        store(scene, f"tls-{number}", **data)
        result = probing.hook(http=app.http(scheme="HTTPS", tls={"secretName": f"tls-{number}", "serverName": name}))
        assert result.passed == (not words) and words in result.message, (number, result)
        assert result.passed or result.inconclusive
    assert len(app.calls) == 2


def test_a_secret_is_followed_as_it_appears_and_rotates(scene, app, probing, monkeypatch):
    assert secrets._KEPT_FOR < 60
    monkeypatch.setattr(secrets, "_KEPT_FOR", 0.2)
    app.answer = lambda call: 200 if call.headers["X-Key"] == "new" else 401
    http = app.http(headersFrom={"X-Key": {"name": "login", "key": "token"}})
    result = probing.gate(http=http)
    assert result.inconclusive and "there is no Secret login" in result.message
    for data, words in [
        ({"other": "a"}, "Secret login has no key token"),
        ({"token": "a\r\nHost: b"}, "is not one line of text"),
        ({"token": "old"}, "HTTP 401"),
    ]:
        store(scene, "login", **data)
        eventually(lambda words=words: words in probing.gate(http=http).message)
    store(scene, "login", token="new")
    eventually(lambda: probing.gate(http=http).passed)


def test_variables_stay_text_in_paths_and_bodies_and_a_typing_error_is_inconclusive(app, probing):
    fields = {"method": "POST", "body": '{"pod": "$(ROLLOUT_POD_NAME)"}'}
    assert probing.measure(http=app.http("/a/$(ROLLOUT_POD_ORDINAL)?old=$(ROLLOUT_OLD_PODS)", **fields)).passed
    assert [(call.path, call.body) for call in app.calls] == [("/a/2?old=(?:db-0%7Cdb-1)", b'{"pod": "db-2"}')]
    for status, inconclusive in [(404, True), (401, True), (500, False)]:
        app.answer = lambda call, status=status: status
        results = [use(http=app.http()) for use in (probing.gate, probing.hook, probing.measure)]
        assert [result.inconclusive for result in results] == [False, inconclusive, inconclusive]


@pytest.fixture
def guarded_prometheus(scene, serve, tmp_path):
    """A real Prometheus that scrapes errors{pod}, behind a gateway that wants TLS, a tenant and a token."""
    exporter, authority = serve("exporter"), trustme.CA()
    series = "".join(
        f'errors{{pod="{pod}"}} {n}\n' for pod, n in {"db-0": 1, "db-1": 3, "db-2": 8, "db-20": 99}.items()
    )
    series += 'dotted{pod="a.b-0"} 1\ndotted{pod="a-b-0"} 2\ndotted{pod="a.b-00"} 3\ndotted 4\n'
    exporter.answer = lambda call: (200, series, {"Content-Type": "text/plain; version=0.0.4"})
    address, context = pod_ip(scene.namespace, "gateway"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(address).configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.crt")
    gateway, target = serve("gateway", tls=context), f"{pod_ip(scene.namespace, 'exporter')}:{exporter.port}"

    def pass_on(call):
        if (call.headers["X-Scope-OrgID"], call.headers["Authorization"]) != ("a=b", f"Bearer {PRIVATE}"):
            return 401
        return 200, json.dumps({"data": prometheus.ask("query", query=parse_qs(call.body.decode())["query"][0])})

    gateway.answer = pass_on
    with Prometheus([{"job_name": "db", "static_configs": [{"targets": [target]}]}]) as prometheus:
        yield f"https://{address}:{gateway.port}"


def test_prometheus_is_asked_with_a_tenant_a_ca_and_a_token_that_rotates(scene, guarded_prometheus, tmp_path):
    token, authority = tmp_path / "token", tmp_path / "ca.crt"
    token.write_text("expired\n")
    flags = {"url": guarded_prometheus, "header": "X-Scope-OrgID=a=b", "token-file": token, "ca-file": authority}
    scene.start_controller(*(f"--prometheus-{flag}={value}" for flag, value in flags.items()))
    scene.given(gates=[{"name": "errors", "prometheus": {"query": "errors", "expect": "size(values) == 4"}}])
    scene.release("db:2")
    scene.wait_status(reason="GateFailed", mentions="Prometheus answered HTTP 401")
    token.write_text(f"{PRIVATE}\n")
    scene.wait_rolled("db:2")

    ratio = {"query": 'avg(errors{pod=~"$(ROLLOUT_UPDATED_PODS)"}) / avg(errors{pod=~`$(ROLLOUT_OLD_PODS)`})', "max": 2}
    headers = (("X-Scope-OrgID", "a=b"),)
    with Probing(scene, prometheus=Server(guarded_prometheus, headers, token, authority)) as probing:
        result = probing.measure(prometheus=ratio)
        for quote in "\"'`":
            query = " or ".join(f"dotted{{pod=~{quote}$(ROLLOUT_{group}_PODS){quote}}}" for group in ("UPDATED", "OLD"))
            exact = Analysis("a", prometheus=Query(query, expect="values == [1.0]"))
            assert probing.probe(Measurement("key", exact, (Pod(Metadata("a.b-0")),), (), 1)).passed
    assert (result.passed, result.inconclusive, result.value) == (False, False, 4)
    with Probing(scene, prometheus=Server(guarded_prometheus, headers, token)) as probing:
        result = probing.measure(prometheus=ratio)
    assert result.inconclusive and "its certificate is not signed by the CA" in result.message
