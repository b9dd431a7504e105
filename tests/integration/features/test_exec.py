"""Commands in pods, through the real API server, and what each outcome means to each use of a check."""

import asyncio
import sys
from contextlib import closing

import msgspec
import pytest

from rollout.checks.answers import Subject
from rollout.kube.errors import NotLeader
from rollout.model.checks import HandoverRun, LeaderCheck, Result, RevisionCheck
from rollout.model.probes import Exec
from rollout.model.spec import Handover, Last
from rollout.model.workloads import template_digest
from rollout.sandbox.streams import Exit
from tests.harness import eventually, matching, pod_ip
from tests.harness.processes import children, has_loaded_cel
from tests.integration.admission.support import OtherWebhook
from tests.integration.features.application import PRIVATE
from tests.integration.features.probing import Probing, access_rules
from tests.integration.features.test_credentials import store
from tests.unit.specs import MANY_VALUES, SLOW

RUN = {"command": ["status"]}


def test_an_exec_gate_holds_a_release_until_every_pod_meets_it(scene, programs):
    controller = scene.start_controller(extra_rules=access_rules())
    members = {"db-0": 3, "db-1": 2, "db-2": 3}
    programs.answer = lambda call: Exit(0, f'{{"members": {members[call.pod]}, "note": "{PRIVATE}"}}', PRIVATE)
    scene.given(gates=[{"name": "whole", "exec": {**RUN, "expect": "json.members == 3"}}])
    assert [has_loaded_cel(pid) for pid in (controller.pid, *children(controller.pid))][:2] == [False, True]
    scene.release("db:2")
    scene.wait_status(reason="GateFailed", mentions="pod db-1: expect is false")
    assert scene.removed() == []
    members["db-1"] = 3
    scene.wait_rolled("db:2")


def test_a_rollout_without_expect_or_webhooks_loads_none_of_their_libraries(scene, app):
    controller = scene.start_controller(command=(sys.executable, "-X", "importtime", "-m", "rollout"))
    scene.given(replicas=1, gates=[app.check("green")])
    scene.release("db:2")
    scene.wait_rolled("db:2")
    assert app.calls and not has_loaded_cel(controller.pid) and not children(controller.pid)
    imported = {line.rpartition("|")[2].strip() for line in controller.log().splitlines()}
    assert imported & {"aiohttp", "aiohttp.web", "cel_expr_python", "cryptography"} == {"aiohttp"}


def test_arguments_arrive_as_written_but_for_our_variables(scene, programs, probing):
    written = ["sh", "-c", "a b&c=d+e%20 $(date) $((1)) $1 é\n", "", "$(ROLLOUT_OTHER)"]
    command = [*written, "$(ROLLOUT_POD_NAME)/$(ROLLOUT_POD_ORDINAL)"]
    assert probing.gate(exec={"command": command}).passed
    assert sorted((call.container, call.arguments) for call in programs.calls) == [
        ("main", [*written, f"db-{n}/{n}"]) for n in range(3)
    ]

    scene.api.patch(
        "Pod", "db-0", {"metadata": {"annotations": {"kubectl.kubernetes.io/default-container": "sidecar"}}}
    )
    assert probing.hook(exec=RUN).passed and probing.hook(exec={**RUN, "container": "main"}).passed
    assert [call.container for call in programs.calls[3:]] == ["sidecar", "main"]


def test_a_secret_reaches_a_command_as_one_line_of_input(scene, programs, probing):
    def given(key):
        return {**RUN, "stdinFrom": {"name": "login", "key": key}}

    store(scene, "login", bare=f" {PRIVATE}\\ ", line=f"{PRIVATE}\n", empty="")
    for key, line in [("bare", f" {PRIVATE}\\ \n"), ("line", f"{PRIVATE}\n"), ("empty", "\n")]:
        programs.calls.clear()
        assert all(use(exec=given(key)).passed for use in (probing.gate, probing.hook, probing.measure))
        assert [(call.arguments, call.stdin) for call in programs.calls] == [(["status"], line.encode())] * 5

    programs.calls.clear()
    assert probing.hook(exec=given("typo")) == Result(False, "Secret login has no key typo", inconclusive=True)
    assert programs.calls == []


def test_a_command_runs_in_the_templates_container_and_not_in_a_proxy_that_a_mesh_has_put_first(scene, programs):
    proxy = [{"op": "add", "path": "/spec/containers/0", "value": {"name": "proxy", "image": "proxy:1"}}]
    scene.start_controller(extra_rules=access_rules())
    programs.answer = lambda call: Exit(127)
    with closing(OtherWebhook(scene, "MutatingWebhookConfiguration", "mesh", "pods", lambda pod: proxy)):
        scene.given(gates=[{"name": "whole", "exec": RUN}])
    assert [each["name"] for each in scene.pod("db-0")["spec"]["containers"]] == ["proxy", "main"]

    scene.release("db:2")

    scene.wait_status(reason="GateFailed", mentions="127: the command is not found in container main")
    assert {call.container for call in programs.calls} == {"main"}


def test_each_failure_has_our_words_and_counts_against_the_release_only_if_it_may(programs, probing):
    def hang(call):
        programs.closing.wait()

    # The last column: the uses for which the failure is conclusive.
    for answer, fields, words, conclusive in [
        (Exit(3, PRIVATE), {}, "exit code 3", "gate hook measure"),
        (Exit(0, PRIVATE), {"expect": "text == 'ok'"}, "expect is false", "gate hook measure"),
        (Exit(0, PRIVATE), {"expect": "json.a"}, "expect is in error: the answer is not JSON", "gate"),
        (Exit(0, f"[{'0,' * 100_000}0]"), {"expect": "json[0] == 0"}, "more than 100,000 values", "gate"),
        (Exit(0, MANY_VALUES.decode()), {"expect": SLOW}, "expect has no answer: it takes more than 1s", ""),
        (Exit(0, "a" * (2**20 + 1)), {}, "the output is larger than 1 MiB", "gate hook"),
        (hang, {"timeout": "700ms"}, "no answer within 0.7s", "gate hook"),
        (None, {}, "the command is not found in container main", "gate"),
        (Exit(127), {}, "exit code 127: the command is not found", "gate"),
        (Exit(), {"container": "typo"}, "it has no container typo", ""),
    ]:
        programs.answer = answer if callable(answer) else lambda call, answer=answer: answer
        for use in ("gate", "hook", "measure"):
            result = getattr(probing, use)(exec={**RUN, **fields})
            assert not result.passed and words in result.message and PRIVATE not in result.message
            assert result.inconclusive == (use not in conclusive), (use, result)
    programs.answer = lambda call: Exit(0, "a" * 2**20)
    assert probing.gate(exec={**RUN, "expect": "size(text) == 1048576"}).passed


def test_a_gate_names_every_pod_that_fails_and_any_needs_just_one(scene, programs, probing):
    programs.answer = lambda call: Exit(0, pod_ip(scene.namespace, "db-1"))
    middle = {**RUN, "expect": "pod.ip == text && pod.name == 'db-1' && pod.ordinal == replicas - 2"}
    assert probing.gate(exec=middle) == Result(False, "pod db-0: expect is false (and 1 more pod)", {"db-0", "db-2"})
    programs.answer = lambda call: Exit(0 if call.pod == "db-1" else 1)
    programs.calls.clear()
    assert probing.gate(exec=RUN, pods="Any").passed and probing.gate(exec=RUN, pods="Any").passed
    assert [call.pod for call in programs.calls] == ["db-0", "db-1", "db-1"]
    programs.answer = lambda call: Exit(1)
    assert probing.gate(exec=RUN, pods="Any").failed == {"db-0", "db-1", "db-2"}


def test_a_command_that_hangs_is_not_started_again_in_that_pod_until_it_has_ended(programs, probing):
    hasty = {**RUN, "timeout": "2s"}
    programs.answer = lambda call: Exit() if call.pod != "db-1" or programs.closing.wait() else None
    assert probing.gate(exec=hasty).message == "pod db-1: no answer within 2s"
    assert probing.gate(exec=hasty).message == "pod db-1: no answer within 2s, and the command still runs there"
    assert [programs.called("status").count(f"status db-{n}") for n in range(3)] == [2, 1, 2]
    programs.closing.set()
    assert eventually(lambda: probing.gate(exec=hasty).passed) and programs.called("status").count("status db-1") == 2


def test_a_command_that_cannot_be_followed_is_taken_to_run_on(programs, probing, monkeypatch):
    monkeypatch.setattr("rollout.checks.commands._MOST_FOLLOWED", 0)
    programs.answer = lambda call: programs.closing.wait()
    messages = [probing.hook(exec={**RUN, "timeout": "1500ms"}).message for _ in range(2)]
    (call,) = programs.calls
    assert messages[1].endswith("still runs there") and eventually(call.hung_up.is_set)


def test_a_check_waits_for_the_command_of_a_cancelled_one_and_does_not_take_its_answer(scene, programs, probing):
    command, subject = Exec(("status",), timeout="1m"), Subject((scene.namespace, "db"), probing.pods()[0])
    programs.answer = lambda call: Exit(1) if programs.closing.is_set() else programs.closing.wait() and Exit()

    async def story():
        first = asyncio.create_task(probing.prober.ask(command, subject))
        await asyncio.to_thread(eventually, lambda: programs.calls)
        await asyncio.sleep(1)  # The kubelet's side of the connection is there before ours.
        first.cancel()
        second = asyncio.create_task(probing.prober.ask(command, subject))
        await asyncio.sleep(0.5)
        assert len(programs.calls) == 1
        programs.closing.set()
        return await second

    assert probing.run(story()).problem == "exit code 1"


def test_a_command_that_fails_follows_and_one_that_cannot_run_leaves_the_role_unknown(programs, probing):
    answers = {"db-0": Exit(1), "db-1": Exit(0, "master"), "db-2": Exit(0, "slave")}
    programs.answer = lambda call: answers[call.pod]
    lookup = LeaderCheck("key", msgspec.convert({"exec": {**RUN, "expect": "text == 'master'"}}, Last), probing.pods())
    assert probing.probe(lookup) == Result(True, leaders={"db-1"})
    answers["db-0"] = None
    result = probing.probe(lookup)
    assert (result.passed, result.failed, result.leaders) == (False, {"db-0"}, {"db-1"})


def test_an_expect_past_its_bounds_leaves_the_role_unknown(programs, probing):
    answers = {"db-0": MANY_VALUES.decode(), "db-1": '["b", "ab"]', "db-2": '["b"]'}
    programs.answer = lambda call: Exit(0, answers[call.pod])
    result = probing.probe(LeaderCheck("key", msgspec.convert({"exec": {**RUN, "expect": SLOW}}, Last), probing.pods()))
    assert (result.passed, result.failed, result.leaders) == (False, {"db-0"}, {"db-2"})


@pytest.mark.parametrize(("where", "pod"), [("Leader", "db-0"), ("Candidate", "db-2")])
def test_a_hand_over_knows_the_leader_and_the_candidate_wherever_it_runs(scene, programs, probing, where, pod):
    names = ["POD_NAME", "CANDIDATE_NAME", "CANDIDATE_ORDINAL", "CANDIDATE_IP"]
    fields = {"pod": where, "timeout": "1s", "exec": {"command": [f"$(ROLLOUT_{name})" for name in names]}}
    leader, _, candidate = probing.pods()
    programs.answer = lambda call: programs.closing.wait()
    result = probing.probe(HandoverRun("key", msgspec.convert(fields, Handover), "run", leader, candidate, "db", "", 3))
    assert result.message == "no answer within 1s"
    told = ["db-0", "db-2", "2", pod_ip(scene.namespace, "db-2")]
    assert [(call.pod, call.arguments) for call in programs.calls] == [(pod, told)]


def test_a_hook_does_not_run_in_the_successor_of_its_pod(scene, programs, app, probing):
    old = probing.pods()[0]
    scene.tell_pod("db-0", stop_seconds="inf")
    scene.api.delete("Pod", "db-0")
    assert probing.hook(old, exec=RUN).message == "the pod is gone"
    scene.tell_pod("db-0", stop_seconds=0)
    eventually(lambda: scene.wait_pod("db-0", ready=True)["metadata"]["uid"] != old.metadata.uid)
    for action in ({"exec": RUN}, {"http": app.http()}):
        assert probing.hook(old, **action) == Result(False, "the pod is gone", inconclusive=True)
    assert (programs.calls, app.calls) == ([], [])


def test_without_the_lease_no_command_runs_and_no_hook_is_sent(scene, programs, app, probing):
    probing.client.guard_writes(lambda: False)
    for result in (probing.gate(exec=RUN), probing.hook(exec=RUN)):
        assert result.inconclusive and "no longer holds the Lease" in result.message
    with pytest.raises(NotLeader):
        probing.hook(http=app.http())
    assert (programs.calls, app.calls, scene.requests(matching(resource="pods/exec"))) == ([], [], [])


def test_a_leader_that_loses_the_lease_hangs_up_on_a_running_command(scene, programs):
    scene.start_controller(extra_rules=access_rules(), leader_elect=True)
    programs.answer = lambda call: programs.closing.wait()
    scene.given(replicas=1, hooks={"beforePod": [{"name": "drain", "exec": {**RUN, "timeout": "1h"}}]})
    scene.release("db:2")
    (call,) = eventually(lambda: programs.calls)
    assert not call.hung_up.is_set()
    (lease,) = scene.api.items("Lease")
    scene.api.patch("Lease", lease["metadata"]["name"], {"spec": {"holderIdentity": "another"}})
    eventually(call.hung_up.is_set)
    assert scene.removed() == []


def test_the_base_install_may_not_exec_and_says_what_to_bind(scene, programs):
    scene.create_set(replicas=1)
    with Probing(scene, rules=[]) as probing:
        result = probing.gate(exec=RUN)
    assert result.inconclusive and "bind the ClusterRole rollout-access" in result.message
    assert programs.calls == []


def test_a_revision_is_known_by_its_template_for_as_long_as_it_is_kept(scene, probing):
    digest = template_digest(scene.statefulset()["spec"]["template"])
    found = probing.probe(RevisionCheck("key", probing.pods()[0].revision))
    assert found == Result(True, template=digest, containers=("main", "sidecar"))
    assert probing.probe(RevisionCheck("key", "db-gone")) == Result(True)
