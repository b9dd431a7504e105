"""`rollout check`: through the real API server's exec and port forwarding, with the user's own rights."""

import base64
import json
import subprocess
import sys

import pytest
import trustme

from rollout.sandbox.streams import Exit
from tests.harness import pod_ip, rollout
from tests.harness.prometheus import Prometheus
from tests.integration.cli.support import unmanaged_rollout, user_with
from tests.integration.features.application import Application, Programs
from tests.integration.features.test_credentials import asking_for_certificates, identity, store
from tests.unit.specs import HUGE_TO_COMPILE, MANY_VALUES, SLOW

PODS = ("db-0", "db-1", "db-2")
ROLE = {"exec": {"command": ["role"], "expect": "text.startsWith('leader')"}}


@pytest.fixture
def programs(scene):
    scene.create_set()
    return Programs(scene)


@pytest.fixture
def serve(scene, programs):
    started = []

    def start(*pods, tls=False):
        started.append(Application(scene.namespace, pods or PODS, tls))
        return started[-1]

    yield start
    for application in started:
        application.close()


@pytest.fixture
def checked(as_json):
    """The checks of a spec that is not applied, by name."""

    def checked(*arguments, code=0, kubeconfig=None, **spec):
        options = {"kubeconfig": kubeconfig} if kubeconfig else {}
        found = as_json("check", "-f-", *arguments, stdin=json.dumps(rollout(**spec)), code=code, **options)
        assert found["passed"] == (code == 0)
        return {check["name"]: check for check in found["checks"]}

    return checked


def results(check):
    return {reply["pod"]: reply["result"] for reply in check["replies"]}


def led_by(leader, otherwise=lambda call: Exit()):
    def answer(call):
        if call.arguments == ["role"]:
            return Exit(0, "leader\r\n" if call.pod == leader else "follower\r\n")
        return otherwise(call)

    return answer


def test_it_shows_each_pods_answer_and_runs_no_hook_and_no_handover(scene, programs, run):
    lag = {"db-0": Exit(0, '{"lag": 0}'), "db-2": Exit(0, '{"lag": 7}', "slow\n")}
    programs.answer = led_by("db-1", lambda call: lag[call.pod])
    act = {"exec": {"command": ["act"]}}
    hooks = {stage: [{"name": "a", **act}] for stage in ("beforePod", "afterPod", "beforeRelease", "afterRelease")}
    gate = {"name": "synced", "pods": "Followers", "exec": {"command": ["lag"], "expect": "json.lag < replicas"}}
    scene.api.create(unmanaged_rollout(order={"last": {**ROLE, "handover": act}}, gates=[gate], hooks=hooks))

    failed = run("check", "db", code=1)
    assert failed.stdout.splitlines() == [
        f"{scene.namespace}/db  Passed: 1/2",
        "",
        "leader order.last  Passed  led by db-1",
        "  db-0  Follows  expect is false",
        "    | follower",
        "  db-1  Leads  expect is true",
        "    | leader",
        "  db-2  Follows  expect is false",
        "    | follower",
        "",
        "gate synced  Failed  pod db-2: expect is false",
        "  db-0  Passed  expect is true",
        '    | {"lag": 0}',
        "  db-2  Failed  expect is false",
        '    | {"lag": 7}',
        "    ! slow",
    ]
    assert failed.stderr == "Error: Not passed: gate synced.\n"

    lag["db-2"] = Exit(0, '{"lag": 2}')
    assert "Passed: 2/2" in run("check", "db").stdout
    assert programs.called("act") == []


def test_gates_ask_the_pods_that_the_controller_would(scene, programs, checked):
    scene.set_ready("db-2", False)
    programs.answer = led_by("db-2", lambda call: Exit(int(call.pod == "db-0")))
    gates = [{"name": pods.lower(), "pods": pods, "exec": {"command": ["ok"]}} for pods in ("All", "Any", "Leader")]
    checks = checked(order={"last": ROLE}, gates=gates, code=1)
    assert [check["result"] for check in checks.values()] == ["Passed", "Failed", "Passed", "Passed"]
    assert results(checks["order.last"]) == {"db-0": "Follows", "db-1": "Follows", "db-2": "Leads"}
    assert results(checks["all"]) == {"db-0": "Failed", "db-1": "Passed", "db-2": "Skipped"}
    assert results(checks["leader"]) == {"db-2": "Passed"}


def test_a_lookup_fails_if_nobody_leads_or_a_role_is_unknown(programs, checked):
    programs.answer = led_by("nobody")
    checks = checked(order={"last": ROLE}, gates=[{"name": "a", "pods": "Leader", **ROLE}], code=1)
    assert [check["message"] for check in checks.values()] == ["no pod answers as the leader", "the leader is unknown"]

    programs.answer = lambda call: None if call.pod == "db-0" else Exit(0, "leader")
    assert checked(order={"last": ROLE}, code=1)["order.last"]["message"] == "the role of db-0 is not known"

    by_label = {"selector": {"matchLabels": {"statefulset.kubernetes.io/pod-name": "db-1"}}}
    assert checked(order={"last": by_label})["order.last"]["message"] == "led by db-1"


def test_a_request_logs_in_with_a_certificate_a_password_and_a_token(scene, serve, checked):
    authority = trustme.CA()
    app = serve(tls=asking_for_certificates(authority, "*.db.test"))
    body = json.dumps({"status": "green", "padding": "x" * 300_000})
    app.answer = lambda call: (200, body)
    store(scene, "client", ca_crt=authority.cert_pem, **identity(authority))
    store(scene, "login", password="hunter2", token="t0ken")
    login = {
        "tls": {"secretName": "client", "serverName": "$(ROLLOUT_POD_NAME).db.test"},
        "basicAuth": {"username": "admin", "password": {"name": "login", "key": "password"}},
        "headersFrom": {"X-Key": {"name": "login", "key": "token"}},
    }
    check = checked(gates=[app.check("green", scheme="HTTPS", expect="json.status == 'green'", **login)])["green"]
    assert [(r["httpStatus"], r["expect"], r["output"]) for r in check["replies"]] == [(200, True, body)] * 3
    basic = f"Basic {base64.b64encode(b'admin:hunter2').decode()}"
    assert sorted((c.pod, *map(c.headers.get, ("Host", "Authorization", "X-Key"))) for c in app.calls) == [
        (pod, f"{pod_ip(scene.namespace, pod)}:{app.port}", basic, "t0ken") for pod in PODS
    ]


def test_a_refusal_shows_its_body_and_a_closed_port_is_named(serve, checked):
    app = serve("db-0")
    app.answer = lambda call: (503, "still syncing")
    first, second, _ = checked(gates=[app.check("a")], code=1)["a"]["replies"]
    assert (first["message"], first["output"]) == ("HTTP 503", "still syncing")
    assert second["message"] == f"connection refused on port {app.port} of the pod's loopback address"


def test_it_has_the_users_rights_and_no_more(scene, programs, serve, checked):
    app = serve()
    store(scene, "login", token="a")
    secret = {"headersFrom": {"X-Key": {"name": "login", "key": "token"}}}
    gates = [{"name": "command", **ROLE}, app.check("request"), app.check("secret", **secret)]
    checks = checked(gates=gates, kubeconfig=user_with(scene, "view"), code=1)
    for check, what in zip(checks.values(), ("exec in pods", "port forwarding to pods", "Secret login"), strict=True):
        assert f"{what} is forbidden; this command needs you to have that right" in check["message"]
    assert programs.calls == app.calls == []


def test_output_cannot_drive_a_terminal_or_pass_for_a_result(scene, programs, run, spawn):
    programs.answer = lambda call: Exit(1, "\x1b]0;title\x07\x9b2J\rgate a  Passed\n[red]\u202e" + "\nmore" * 50)
    scene.api.create(unmanaged_rollout(gates=[{"name": "a", **ROLE}]))
    spelled = "    | \\x1b]0;title\\x07\\x9b2J\\rgate a  Passed"
    piped = run("check", "db", code=1).stdout
    assert f"{spelled}\n    | [red]\\u202e\n" in piped and piped.count("| more") == 150

    on_terminal = spawn("check", "db", columns=80)
    assert on_terminal.wait_exit() == 1
    assert spelled in on_terminal.output and "and 40 more lines" in on_terminal.output
    assert not {"\x07", "\x9b", "\u202e"} & set(on_terminal.output)


def test_queries_go_to_the_prometheus_that_is_named(scene, programs, checked):
    scene.release("db:2")
    scene.api.delete("Pod", "db-2")
    scene.wait_pod("db-2", "db:2", ready=True)
    # Each label_replace gives a series only if the pattern matches that pod's name.
    series = " or ".join(f'label_replace(vector({n}), "pod", "db-{n}", "", "")' for n in range(3))
    chosen = f'label_replace({series}, "new", "yes", "pod", "$(ROLLOUT_UPDATED_PODS)")'
    query = f'{chosen} and on(new) label_replace(vector(1), "new", "yes", "", "")'
    spec = {
        "gates": [{"name": "gate", "prometheus": {"query": "vector(1)", "min": 1}}],
        "analysis": [{"name": "query", "prometheus": {"query": query, "min": 3}}, {"name": "command", **ROLE}],
    }
    assert "--prometheus-url" in checked(code=1, **spec)["gate"]["message"]
    programs.answer = led_by("db-2")
    with Prometheus([]) as prometheus:
        checks = checked("--prometheus-url", prometheus.url, code=1, **spec)
    assert [check["result"] for check in checks.values()] == ["Passed", "Failed", "Passed"]
    assert checks["query"]["replies"][0]["value"] == 2
    assert results(checks["command"]) == {"db-2": "Passed"}


def test_a_resource_gate_is_read_too(scene, programs, checked):
    scene.api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"go": "yes"}})
    ref = {"apiVersion": "v1", "kind": "ConfigMap", "name": "a"}
    gates = [{"name": "a", "resource": {**ref, "expect": "object.data.go == 'yes'"}}]
    checks = checked(gates=[*gates, {"name": "b", "resource": {**ref, "name": "b"}}], code=1)
    assert checks["a"]["replies"][0]["expect"] is True and "NotFound" in checks["b"]["message"]


def test_what_cannot_be_checked_is_said(scene, run):
    assert "Say what to check" in run("check", code=2).stderr
    assert "There is no StatefulRollout db" in run("check", "db", code=2).stderr
    broken = rollout(gates=[{"name": "a", "exec": {"command": ["a"], "expect": "txt == ''"}}])
    assert "does not compile" in run("check", "-f-", stdin=json.dumps(broken), code=2).stderr
    assert "There is no StatefulSet db" in run("check", "-f-", stdin=json.dumps(rollout()), code=1).stderr
    scene.create_set(replicas=1)
    assert "no lookup, gate or analysis" in run("check", "-f-", stdin=json.dumps(rollout())).stdout


def test_an_expect_that_is_too_slow_fails_only_its_check(programs, checked):
    programs.answer = lambda call: Exit(0, MANY_VALUES.decode())
    expects = {"slow": SLOW, "plain": "size(json) == 7000"}
    checks = checked(gates=[{"name": n, "exec": {"command": ["a"], "expect": e}} for n, e in expects.items()], code=1)
    assert "it takes more than 1s" in checks["slow"]["message"] and checks["plain"]["result"] == "Passed"


@pytest.mark.slow
def test_no_command_compiles_an_expect_in_its_own_process(scene):
    scene.create_set()
    spec = {"gates": [{"name": "a", "exec": {"command": ["a"], "expect": HUGE_TO_COMPILE}}]}
    scene.create_rollout(**spec)
    scene.wait_status(reason="InvalidSpec")
    for words in ("check db", "check -f-", "plan db", "plan -f-", "promote db", "status db", "history db", "resume db"):
        command = [sys.executable, "-X", "importtime", "-m", "rollout", *words.split()]
        command.append(f"--kubeconfig={scene.kubeconfig}")
        ran = subprocess.run(command, input=json.dumps(rollout(**spec)), capture_output=True, text=True, timeout=60)
        assert "rollout.model.validation" in ran.stderr and "cel_expr_python" not in ran.stderr
        said = " ".join((ran.stdout + ran.stderr).split())
        assert "Traceback" not in said and (words in ("history db", "resume db") or "cannot be compiled" in said), words
