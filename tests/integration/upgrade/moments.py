"""The moments at which record.py stops version 0.2. Each returns the check that shows it has come."""

from rollout.model.meta import PROMOTE_ANNOTATION, REPLACE_ANNOTATION
from rollout.model.resource import KIND
from tests.harness import eventually, image_of
from tests.integration.admission.support import evict, evict_when_admitted
from tests.integration.safety.support import first_successor_is_unready


def _check(name, **fields):
    return {"name": name, "http": {"path": f"/{name}"}, **fields}


_POD_HOOKS = {"beforePod": [_check("drain")], "afterPod": [_check("fill")]}
_STEPS = {"steps": [{"pods": 1}, {"pods": 2}]}
_DEADLINE = {"progressDeadline": "10s"}
_ROLLBACK = {**_DEADLINE, "onFailure": "Rollback"}
_LEADER = {"order": {"last": {"http": {"path": "/leader"}, "handover": {"http": {"path": "/yield"}, "timeout": "5m"}}}}
_PROTECT = {"protect": {"evictions": True}}
_NOT_ON_2 = {"apiVersion": "v1", "kind": "Pod", "name": "db-2", "expect": "object.spec.containers[0].image != 'db:2'"}
_WHOLE_GATE = {"gates": [{"name": "well", "resource": _NOT_ON_2}]}
"""A resource gate speaks of the whole application. This one is closed while db-2 has the image db:2."""
_RELEASE_HOOKS = {"hooks": {**_POD_HOOKS, "beforeRelease": [_check("backup")], "afterRelease": [_check("balance")]}}
MOMENTS = {}


def spec_for(app, fields):
    """A gate, a beforePod and an afterPod hook, and these fields. Every request goes to the application's port."""

    def with_port(value, key=""):
        if isinstance(value, dict):
            return {k: with_port(v, k) for k, v in value.items()} | ({"port": app.port} if key == "http" else {})
        return list(map(with_port, value)) if isinstance(value, list) else value

    return with_port({"gates": [_check("well")], "hooks": _POD_HOOKS, **fields})


def led_by(app, leader, heir=None, reply=200):
    """A hand-over gets `reply`, and moves the lead to `heir` if there is one."""

    def answer(call):
        if call.path == "/yield":
            return reply
        leads = heir if heir and app.called("yield") else leader
        return 503 if call.path == "/leader" and call.pod != leads else 200

    app.answer = answer


def unwell_with(scene, app, image):
    """The gate fails, on whichever pod it is asked, while db-2 has this image."""
    app.answer = lambda call: 503 if call.path == "/well" and (p := scene.pod("db-2")) and image_of(p) == image else 200


def promote(scene, step):
    promotion = f"{scene.status()['release']['id']}/{step}"
    scene.api.patch(KIND, "db", {"metadata": {"annotations": {PROMOTE_ANNOTATION: promotion}}})


def _moment(spec=None, without=()):
    """`without` are the rights that the controller lacks, so that it gets no further."""

    def register(function):
        MOMENTS[function.__name__] = (function, spec or {}, without)
        return function

    return register


def _has(found, wanted):
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(_has(found.get(key), value) for key, value in wanted.items())
    return bool(found) == wanted if isinstance(wanted, bool) else found == wanted


def _status(scene, **fields):
    """True stands for any value, and False for none."""
    return lambda: _has(scene.status(), fields)


def _replacement(scene, state, **fields):
    return lambda: any(_has(each, {"state": state, **fields}) for each in scene.status().get("replacements", ()))


def _hangs(app, path):
    answer = app.answer
    app.answer = lambda call: app.closing.wait() if call.path == path else answer(call)


@_moment(_LEADER)
def between_hand_overs(scene, app):
    led_by(app, "db-2", reply=500)
    scene.release("db:2")
    return _replacement(scene, "Chosen", handover={"attempt": 2, "failure": True})


@_moment(_LEADER)
def handing_over(scene, app):
    led_by(app, "db-2")
    scene.release("db:2")
    eventually(lambda: app.called("yield"))
    return _replacement(scene, "HandingOver", handover={"movedAt": False})


@_moment(_LEADER)
def handed_over(scene, app):
    handing_over(scene, app)
    scene.create_budget(maxUnavailable=0)
    led_by(app, "db-0")
    return _replacement(scene, "HandingOver", handover={"movedAt": True})


@_moment()
def preparing(scene, app):
    _hangs(app, "/drain")
    scene.release("db:2")
    return _replacement(scene, "Draining", cause="Release", hooksDone=False)


@_moment()
def drained(scene, app):
    app.answer = lambda call: 503 if call.path == "/fill" or (call.path == "/well" and app.called("drain")) else 200
    scene.release("db:2")
    return _replacement(scene, "Draining", hooksDone=["drain"])


@_moment(without=[("delete", "pods")])
def removing(scene, app):
    scene.release("db:2")
    return _replacement(scene, "Removing", cause="Release")


@_moment()
def replacing(scene, app):
    first_successor_is_unready(scene)
    return _replacement(scene, "Starting", cause="Release")


@_moment()
def finishing(scene, app):
    _hangs(app, "/fill")
    scene.release("db:2")
    return _replacement(scene, "AfterHooks")


@_moment()
def awaiting_gates(scene, app):
    app.answer = lambda call: 503 if call.path == "/well" and app.called("fill") else 200
    scene.release("db:2")
    return _replacement(scene, "Verifying", hooksDone=["fill"], failedChecks=True)


@_moment()
def called_off(scene, app):
    eventually(drained(scene, app))
    scene.release("db:1")
    return _replacement(scene, "Undraining")


@_moment()
def fixing(scene, app):
    scene.release("db:2-crash")
    scene.wait_pod("db-2", "db:2-crash")
    scene.new_pods(behaviour="unready")
    scene.release("db:3")
    scene.wait_pod("db-2", "db:3")
    return _replacement(scene, "Starting", cause="Fix")


@_moment()
def repairing(scene, app):
    app.answer = lambda call: 503  # The closed gate keeps the pod until it counts as down.
    scene.tell_pod("db-0", behaviour="crash")
    scene.wait_pod("db-0", ready=False)
    scene.new_pods(behaviour="unready")
    scene.release("db:2")
    scene.wait_pod("db-0", "db:2")
    return _replacement(scene, "Starting", cause="Repair")


@_moment(_PROTECT)
def granted_to_a_drainer(scene, app):
    app.answer = lambda call: 503
    eventually(lambda: scene.condition("Protected").get("status") == "True")
    assert evict(scene, "db-1").status_code == 429
    app.answer = lambda call: 200
    return _replacement(scene, "Removing", cause="Eviction")


@_moment(_PROTECT)
def evicted(scene, app):
    eventually(granted_to_a_drainer(scene, app))
    scene.new_pods(behaviour="unready")
    evict_when_admitted(scene, "db-1")
    scene.wait_pod("db-1", ready=False)
    return _replacement(scene, "Starting", cause="Eviction")


@_moment()
def overridden(scene, app):
    _hangs(app, "/drain")
    scene.api.patch("Pod", "db-1", {"metadata": {"annotations": {REPLACE_ANNOTATION: scene.uid("db-1")}}})
    return _replacement(scene, "Draining", cause="Override")


@_moment()
def removed_by_another(scene, app):
    app.answer = lambda call: 503
    scene.release("db:2")
    scene.wait_status(reason="GateFailed")
    scene.new_pods(behaviour="unready")
    scene.api.delete("Pod", "db-0")
    scene.wait_pod("db-0", "db:2")
    return _replacement(scene, "Starting", cause="External")


@_moment(_STEPS)
def relapsed(scene, app):
    eventually(at_a_step(scene, app))
    scene.set_ready("db-2", False)
    return _replacement(scene, "Verifying", cause="Relapse")


@_moment(_WHOLE_GATE)
def failing_the_whole_gate(scene, app):
    scene.release("db:2")
    return _replacement(scene, "Verifying", failedChecks=True)


@_moment({**_WHOLE_GATE, **_DEADLINE})
def rejected_by_the_whole_gate(scene, app):
    failing_the_whole_gate(scene, app)
    return _replacement(scene, "Rejected", failedChecks=True)


@_moment({**_WHOLE_GATE, **_DEADLINE})
def undoing_past_the_whole_gate(scene, app):
    eventually(rejected_by_the_whole_gate(scene, app))
    _hangs(app, "/drain")
    scene.release("db:1")
    return _replacement(scene, "Draining", failedChecks=True)


@_moment({"gates": [_check("well", pods="Any")], **_DEADLINE})
def rejected_by_a_gate_on_any_pod(scene, app):
    unwell_with(scene, app, "db:2")
    return rejected_by_the_whole_gate(scene, app)


@_moment(_STEPS)
def at_a_step(scene, app):
    scene.release("db:2")
    return _status(scene, reason="AwaitingPromotion", release={"state": "AtStep"})


@_moment(_STEPS)
def past_a_step(scene, app):
    eventually(at_a_step(scene, app))
    _hangs(app, "/drain")
    promote(scene, 0)
    return _replacement(scene, "Draining")


@_moment()
def paused(scene, app):
    eventually(replacing(scene, app))
    scene.edit_rollout(paused=True)
    return _status(scene, release={"state": "Frozen"})


@_moment(_DEADLINE)
def failed(scene, app):
    scene.release("db:2-crash")
    return _status(scene, release={"state": "Failed"})


@_moment({"analysis": [_check("measure", interval="1s")]})
def failed_its_analysis(scene, app):
    app.answer = lambda call: 500 if call.path == "/measure" else 200
    scene.release("db:2")
    return _status(scene, release={"state": "Failed", "failedAnalysis": "measure"})


@_moment(_ROLLBACK, without=[("patch", "statefulsets")])
def about_to_roll_back(scene, app):
    scene.release("db:2-crash")
    return _status(scene, rollback={"generations": True})


@_moment(_ROLLBACK)
def rolling_back(scene, app):
    scene.release("db:2-crash")
    scene.wait_pod("db-2", "db:2-crash")
    scene.new_pods(behaviour="unready")
    scene.wait_pod("db-2", "db:1")
    return _status(scene, phase="Progressing", rollback=True)


@_moment(_RELEASE_HOOKS)
def before_the_release(scene, app):
    _hangs(app, "/backup")
    scene.release("db:2")
    return _status(scene, releaseHooks={"running": True, "pod": True})


@_moment(_RELEASE_HOOKS)
def owing_after_release(scene, app):
    eventually(replacing(scene, app))
    return _status(scene, releaseHooks={"running": False, "beforeDone": ["backup"]})


@_moment(_RELEASE_HOOKS)
def after_the_release(scene, app):
    _hangs(app, "/balance")
    scene.release("db:2")
    return _status(scene, releaseHooks={"endingSince": True, "pod": True})
