"""A workload fails with a pod of its newest template, and with no other."""

from datetime import timedelta

import pytest

from rollout.status import object_status
from tests.unit.status import test_statefulsets
from tests.unit.status.cases import DELETED, NOW, conditions, judged, make, merged
from tests.unit.status.test_pods import restarted, unready_for, unschedulable, waiting

SHORT = "spec: {replicas: 1}, status: {observedGeneration: 2, replicas: 1, updatedReplicas: 1}"
HOPELESS = waiting("InvalidImageName")


def child_of(uid):
    owner = f"{{kind: Workload, name: db, uid: {uid}, controller: true}}"
    return f"metadata: {{name: db-x, uid: {uid}-child, ownerReferences: [{owner}]}}"


def revision(number):
    return f"metadata: {{annotations: {{deployment.kubernetes.io/revision: '{number}'}}}}"


def deployment(*pod):
    replicaset = make("apps/v1", "ReplicaSet", child_of("db-uid"), revision(4))
    owner = make("apps/v1", "Deployment", SHORT, revision(4))
    return [owner, replicaset, make("v1", "Pod", child_of("db-uid-child"), *pod)]


def daemonset(*pod):
    short = """metadata: {annotations: {deprecated.daemonset.template.generation: '4'}}, status: {observedGeneration: 2,
        desiredNumberScheduled: 1, currentNumberScheduled: 1, updatedNumberScheduled: 1}"""
    newest = "metadata: {labels: {pod-template-generation: '4'}}"
    return [make("apps/v1", "DaemonSet", short), make("v1", "Pod", child_of("db-uid"), newest, *pod)]


def replicaset(*pod):
    return [make("apps/v1", "ReplicaSet", SHORT), make("v1", "Pod", child_of("db-uid"), *pod)]


def statefulset(*pod):
    unready = test_statefulsets.pod(0, "status: {conditions: []}", *pod)
    return [test_statefulsets.statefulset("spec: {replicas: 1}"), unready]


def job(*pod):
    return [make("batch/v1", "Job", "status: {active: 1}"), make("v1", "Pod", child_of("db-uid"), *pod)]


def of(objects):
    return judged(objects[0], related=objects[1:])


@pytest.mark.parametrize("workload", [deployment, daemonset, replicaset, statefulset, job])
@pytest.mark.parametrize(
    ("pod", "failure"),
    [
        ([waiting("ContainerCreating"), unready_for(600)], None),
        ([HOPELESS, unready_for(0)], "InvalidImageName"),
        ([waiting("ImagePullBackOff"), unready_for(59)], None),
        ([waiting("ImagePullBackOff"), unready_for(60)], "ImagePullBackOff"),
        ([unschedulable(59)], None),
        ([unschedulable(60)], "Unschedulable"),
        ([restarted(2)], None),
        ([HOPELESS, DELETED], None),
        ([HOPELESS, child_of("another")], None),
    ],
)
def test_a_new_pod_that_cannot_start(workload, pod, failure):
    assert of(workload(*pod)).startswith(f"Failed {failure}" if failure else "InProgress")


@pytest.mark.parametrize("workload", [deployment, daemonset, replicaset, statefulset])
def test_the_third_restart_is_a_failure(workload):
    assert of(workload(restarted(3))) == "Failed CrashLoopBackOff"


@pytest.mark.parametrize("pod", [restarted(5), "status: {phase: Failed}", waiting("RunContainerError")])
def test_the_retries_of_a_job_are_its_own(pod):
    assert of(job(pod)) == "InProgress Running"


def test_an_evicted_pod_that_lingers_is_no_failure():
    assert of(deployment("status: {phase: Failed, reason: Evicted}")) == "InProgress TooFewAvailable"


def test_a_broken_pod_of_an_older_template_may_be_what_the_update_fixes():
    owner, old, pod = deployment(HOPELESS)
    assert of([merged(owner, revision(5)), old, pod]) == "InProgress TooFewAvailable"
    outdated = "metadata: {labels: {pod-template-generation: '3'}}"
    assert of(daemonset(HOPELESS, outdated)) == "InProgress TooFewAvailable"


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ("metadata: {generation: 3}", "InProgress NotObserved"),
        ("spec: {paused: true}", "InProgress Paused"),
        (conditions("Progressing=False reason: ProgressDeadlineExceeded"), "Failed ProgressDeadlineExceeded"),
    ],
)
def test_what_the_deployment_says_of_itself_comes_first(patch, expected):
    owner, *related = deployment(HOPELESS)
    assert of([merged(owner, patch), *related]) == expected


@pytest.mark.parametrize("workload", [deployment, statefulset, job])
def test_it_says_what_may_pass_and_when_the_grace_ends(workload):
    owner, *related = workload(waiting("ErrImagePull"), unready_for(20))
    verdict = object_status(owner, NOW, related=related)
    assert "Container main is in ErrImagePull, which may pass" in verdict.message
    assert verdict.changes_at == NOW + timedelta(seconds=40)
