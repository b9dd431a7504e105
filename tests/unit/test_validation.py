"""Each bad value in a spec is refused by the name of its field."""

import pytest

from rollout.model.validation import InvalidSpec
from tests.unit.specs import compiled_spec

HTTP = {"port": 80}
JOB = {"fromCronJob": "drain"}
EXEC = {"command": ["true"]}
QUERY = {"query": "up", "min": 1}
KEY = {"name": "db", "key": "password"}
LABEL = {"matchLabels": {"a": "b"}}


def gate(**kinds):
    return {"gates": [{"name": "first", "http": HTTP}, {"name": "second", **kinds}]}


def handover(**fields):
    return {"order": {"last": {"selector": LABEL, "handover": fields}}}


def analysis(**fields):
    return {"analysis": [{"name": "errors", **fields}]}


def steps(*pods, pause="Manual"):
    return {"steps": [{"pods": amount, "pause": pause} for amount in pods]}


def window(**fields):
    return {"windows": [{"schedule": "0 22 * * *", "duration": "1h", **fields}]}


def requirement(**fields):
    return {"target": {"selector": {"matchExpressions": [{"key": "a", **fields}]}}}


@pytest.mark.parametrize(
    ("spec", "field", "words"),
    [
        ({"target": {}}, "target", "exactly one"),
        ({"target": {"name": "db", "selector": LABEL}}, "target", "exactly one"),
        ({"target": {"name": "../db"}}, "target.name", ""),
        ({"target": {"selector": {}}}, "target.selector", "matches everything"),
        (requirement(operator="In"), "target.selector", "needs values"),
        (requirement(operator="Exists", values=["b"]), "target.selector", "takes no values"),
        (requirement(operator="Like"), "target.selector.matchExpressions[0].operator", "Like"),
        *[({"maxUnavailable": bad}, "maxUnavailable", "") for bad in (0, -1, 1.5, "0%", "101%", "2", "5%\n", True)],
        *[({"soak": bad}, "soak", "") for bad in ("10", "1d", "-5s", "5 s", "", "5s\n", 10, "87601h", "9" * 30 + "h")],
        ({"progressDeadline": "0s"}, "progressDeadline", "longer than soak"),
        ({"soak": "10m"}, "progressDeadline", "longer than soak"),
        ({"onFailure": "Retry"}, "onFailure", "Retry"),
        ({"order": {"last": {}}}, "order.last", "exactly one"),
        ({"order": {"last": {"selector": LABEL, "http": HTTP}}}, "order.last", "exactly one"),
        ({"order": {"last": {"selector": {}}}}, "order.last", "matches everything"),
        (gate(), "gates[1]", "exactly one"),
        (gate(http=HTTP, prometheus={"query": "up", "min": 1}), "gates[1]", "exactly one"),
        (gate(name="first", http=HTTP), "gates[1]", "used twice"),
        (gate(name="Second", http=HTTP), "gates[1].name", ""),
        (gate(http={}), "gates[1].http", "port"),
        (gate(http={"port": 65536}), "gates[1]", "http.port"),
        (gate(http={**HTTP, "path": "@example.test/"}), "gates[1].http.path", ""),
        (gate(http={**HTTP, "path": "/a\r\nHost: b"}), "gates[1]", "http.path"),
        (gate(http={**HTTP, "scheme": "FTP"}), "gates[1].http.scheme", "FTP"),
        (gate(http={**HTTP, "method": "CONNECT"}), "gates[1].http.method", "CONNECT"),
        (gate(http={**HTTP, "headers": {"a b": "c"}}), "gates[1]", "not a header name"),
        (gate(http={**HTTP, "headers": {"a": "b\nc: d"}}), "gates[1]", "control character"),
        (gate(http={**HTTP, "headers": {"Content-Length": "1"}}), "gates[1]", "cannot be set"),
        (gate(prometheus={"query": "up"}), "gates[1]", "min, max or both"),
        (gate(prometheus={"query": "up", "min": 2, "max": 1}), "gates[1]", "prometheus.min"),
        (gate(prometheus={"query": "", "min": 1}), "gates[1].prometheus.query", ""),
        (gate(resource={"apiVersion": "v1", "kind": "secret", "name": "a"}), "gates[1]", "Secret"),
        (gate(resource={"apiVersion": "v1", "kind": "Pod", "name": "../a"}), "gates[1].resource.name", ""),
        (gate(resource={"apiVersion": "../v1", "kind": "Pod", "name": "a"}), "gates[1].resource.apiVersion", ""),
        ({"gates": [{"name": f"g{n}", "http": HTTP} for n in range(17)]}, "gates", "16"),
        ({"hooks": {"beforePod": [{"name": "a"}]}}, "hooks.beforePod[0]", "exactly one"),
        ({"hooks": {"afterPod": [{"name": "a", "http": HTTP, "job": JOB}]}}, "hooks.afterPod[0]", "exactly one"),
        ({"hooks": {"afterPod": [{"name": "a", "job": JOB}] * 2}}, "hooks.afterPod[1]", "used twice"),
        ({"hooks": {"afterRelease": [{"name": "a"}]}}, "hooks.afterRelease[0]", "exactly one"),
        ({"order": {"sets": ["a", "b", "a"]}}, "order.sets", "a is named twice"),
        (gate(exec={"command": []}), "gates[1]", "needs a program"),
        (gate(exec={"command": ["a", "b\0"]}), "gates[1]", "NUL"),
        (gate(exec={**EXEC, "expect": "text =="}), "gates[1].exec.expect", "does not compile"),
        (gate(exec={**EXEC, "expect": "object.a"}), "gates[1].exec.expect", "it can use json, pod, replicas, text"),
        (gate(http={**HTTP, "expect": "replicas + 1"}), "gates[1].http.expect", "true or false"),
        (gate(prometheus={**QUERY, "expect": "pod.name == 'a'"}), "gates[1].prometheus.expect", "'pod.name'"),
        *[(gate(exec={**EXEC, "timeout": bad}), "gates[1].exec.timeout", "") for bad in ("0s", "25h", "5")],
        (gate(exec=EXEC, pods="Followers"), "gates[1].pods", "needs order.last"),
        (gate(prometheus=QUERY, pods="Any"), "gates[1].pods", "needs exec or http"),
        (gate(http={**HTTP, "tls": {"secretName": "a"}}), "gates[1]", "needs scheme: HTTPS"),
        (gate(http={**HTTP, "scheme": "HTTPS", "tls": {"secretName": "a", "serverName": ".a"}}), "gates[1]", "host"),
        (gate(http={**HTTP, "headersFrom": {"a b": KEY}}), "gates[1]", "not a header name"),
        (gate(http={**HTTP, "headers": {"a": "b"}, "headersFrom": {"A": KEY}}), "gates[1]", "set twice"),
        (gate(http={**HTTP, "basicAuth": {"username": "a:b", "password": KEY}}), "gates[1]", "colon"),
        (handover(), "order.last.handover", "exactly one"),
        (handover(job=JOB, timeout="0s"), "order.last.handover.timeout", "longer than zero"),
        (handover(exec={**EXEC, "expect": "("}), "order.last.handover.exec.expect", "does not compile"),
        (analysis(), "analysis[0]", "exactly one"),
        (analysis(exec=EXEC, interval="500ms"), "analysis[0].interval", "at least 1s"),
        (analysis(exec=EXEC, warmUp="1d"), "analysis[0].warmUp", "not a duration"),
        (analysis(exec=EXEC, failureLimit=-1), "analysis[0].failureLimit", ""),
        (analysis(prometheus={**QUERY, "query": f"rate(a[{'9' * 400}y])"}), "analysis[0].warmUp", "too long"),
        (steps(0), "steps[0].pods", "at least 1"),
        (steps(2, 1), "steps[1].pods", "must grow"),
        (steps(2, 2), "steps[1].pods", "must grow"),
        (steps("50%", 9, "10%"), "steps[2].pods", "must grow"),
        (steps(1, pause="manual"), "steps[0].pause", "not a duration"),
        (steps(*range(1, 34)), "steps", "32"),
        *[
            (window(schedule=bad), "windows[0].schedule", "")
            for bad in (
                "",
                "@daily",
                "0 22 * *",
                "0 0 22 * * *",
                "60 * * * *",
                "0 0 30 2 *",
                "*/0 * * * *",
                "² * * * *",
            )
        ],
        (window(duration="0s"), "windows[0].duration", "longer than zero"),
        *[
            (window(timeZone=bad), "windows[0].timeZone", "IANA")
            for bad in ("", "Berlin", "Europe", "+02:00", "../UTC", "/UTC", "zone.tab", "a\0b")
        ],
    ],
)
def test_a_bad_value_names_its_field(spec, field, words):
    with pytest.raises(InvalidSpec) as refusal:
        compiled_spec({"target": {"name": "db"}, **spec})
    assert str(refusal.value).startswith(f"spec.{field}: ")
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("spec", "read", "expected"),
    [
        ({"soak": "0", "progressDeadline": "1h30m0.5s"}, lambda spec: spec.deadline.total_seconds(), 5400.5),
        (steps(1, "10%", 2, "100%", pause="0s"), lambda spec: len(spec.steps), 4),
        (window(schedule=" 0  22 * JAN-MAR mon-fri "), lambda spec: spec.windows[0].time_zone, "UTC"),
        (gate(prometheus={"query": "up", "expect": "size(values) == replicas"}), lambda spec: len(spec.gates), 2),
        (gate(exec=EXEC, pods="Any"), lambda spec: spec.gates[1].pods, "Any"),
        (window(schedule="0 0 29 2 *"), lambda spec: len(spec.windows), 1),
        (gate(prometheus={"query": "up", "min": 0, "max": 0}), lambda spec: spec.gates[1].prometheus.max, 0),
    ],
)
def test_unusual_values_that_make_sense_are_taken(spec, read, expected):
    assert read(compiled_spec({"target": {"name": "db"}, **spec})) == expected
