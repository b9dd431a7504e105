"""How each recorded moment goes on under today's controller. A sequel has the name of its moment."""

import subprocess

from tests.harness import Webhooks, consistently, eventually
from tests.harness.controller import ROLLOUT
from tests.harness.waiting import PATIENCE
from tests.integration.admission.support import evict_when_admitted
from tests.integration.upgrade.moments import led_by, promote, unwell_with
from tests.integration.upgrade.restaging import take_over
from tests.integration.upgrade.side_by_side import with_own_controller

ALL = ["db-2", "db-1", "db-0"]


def _around(*pods):
    return [f"{hook} {pod}" for pod in pods for hook in ("drain", "fill")]


def _ends_with(scene, app, image, removed, hooks):
    """`hooks` are all the hooks and hand-overs since the upgrade, in order."""
    status = scene.wait_rolled(image)

    def ran():
        assert app.called("drain", "fill", "yield") == hooks
        return True

    eventually(ran)
    assert scene.removed() == removed
    return status


def _waits(scene, app):
    consistently(lambda: not scene.removed() and not app.called("drain", "fill", "yield"))


def _the_other_two_follow(scene, app, image="db:2"):
    _ends_with(scene, app, image, ["db-1", "db-0"], ["fill db-2", *_around("db-1", "db-0")])


def between_hand_overs(scene, app):
    led_by(app, "db-2", heir="db-0")
    take_over(scene)
    _ends_with(scene, app, "db:2", ["db-2"], ["yield db-2", *_around("db-2")])


def handing_over(scene, app):
    led_by(app, "db-2")
    take_over(scene)
    eventually(lambda: app.called("leader"))
    _waits(scene, app)
    led_by(app, "db-0")
    _ends_with(scene, app, "db:2", ["db-2"], _around("db-2"))


def handed_over(scene, app):
    led_by(app, "db-0")
    take_over(scene)
    _ends_with(scene, app, "db:2", ["db-2"], _around("db-2"))


def preparing(scene, app):
    take_over(scene)
    _ends_with(scene, app, "db:2", ALL, _around(*ALL))


def drained(scene, app):
    take_over(scene)
    _ends_with(scene, app, "db:2", ALL, _around(*ALL)[1:])


removing = drained


def replacing(scene, app):
    take_over(scene)
    _waits(scene, app)
    scene.set_ready("db-2")
    _the_other_two_follow(scene, app)


def finishing(scene, app):
    take_over(scene)
    _the_other_two_follow(scene, app)


def awaiting_gates(scene, app):
    take_over(scene)
    _ends_with(scene, app, "db:2", ["db-1", "db-0"], _around("db-1", "db-0"))


def called_off(scene, app):
    take_over(scene)
    _ends_with(scene, app, "db:1", [], ["fill db-2"])


def fixing(scene, app):
    take_over(scene)
    _waits(scene, app)
    scene.set_ready("db-2")
    _the_other_two_follow(scene, app, "db:3")


def repairing(scene, app):
    take_over(scene)
    _waits(scene, app)
    scene.set_ready("db-0")
    _ends_with(scene, app, "db:2", ["db-2", "db-1"], ["fill db-0", *_around("db-2", "db-1")])


@with_own_controller
def granted_to_a_drainer(scene, app):
    uid = scene.uid("db-1")
    with Webhooks(scene.cluster, scene.namespace) as webhooks:
        scene.start_controller("--selector=!shard", webhooks=webhooks)
        take_over(scene)
        _waits(scene, app)
        evict_when_admitted(scene, "db-1")
        eventually(lambda: scene.wait_pod("db-1")["metadata"]["uid"] != uid)
        _ends_with(scene, app, "db:1", [], ["fill db-1"])


def evicted(scene, app):
    take_over(scene)
    _waits(scene, app)
    scene.set_ready("db-1")
    _ends_with(scene, app, "db:1", [], ["fill db-1"])


def overridden(scene, app):
    take_over(scene)
    eventually(lambda: app.called("fill"))
    _ends_with(scene, app, "db:1", ["db-1"], _around("db-1"))


def removed_by_another(scene, app):
    take_over(scene)
    _waits(scene, app)
    scene.set_ready("db-0")
    _ends_with(scene, app, "db:2", ["db-2", "db-1"], _around("db-2", "db-1"))


def relapsed(scene, app):
    promote(scene, 0)
    take_over(scene)
    _waits(scene, app)
    scene.set_ready("db-2")
    _reaches_the_second_step(scene, app)


def failing_the_whole_gate(scene, app):
    """The gate stays closed until the pod is gone, so the undo has to go past it."""
    take_over(scene)
    scene.wait_status(reason="GateFailed")
    _waits(scene, app)
    scene.release("db:1")
    _ends_with(scene, app, "db:1", ["db-2"], _around("db-2"))


def rejected_by_the_whole_gate(scene, app):
    scene.release("db:1")
    take_over(scene)
    _ends_with(scene, app, "db:1", ["db-2"], _around("db-2"))


def undoing_past_the_whole_gate(scene, app):
    take_over(scene)
    _ends_with(scene, app, "db:1", ["db-2"], _around("db-2"))


def rejected_by_a_gate_on_any_pod(scene, app):
    unwell_with(scene, app, "db:2")
    take_over(scene)
    _waits(scene, app)
    scene.wait_status(phase="Failed")
    app.answer = lambda call: 200
    _ends_with(scene, app, "db:2", ["db-1", "db-0"], _around("db-1", "db-0"))


def undone_past_a_gate_on_any_pod(scene, app):
    unwell_with(scene, app, "db:2")
    scene.release("db:1")
    take_over(scene)
    eventually(lambda: scene.removed(), 20)
    assert scene.wait_rolled("db:1") and scene.removed() == ["db-2"]


def at_a_step(scene, app):
    take_over(scene)
    _waits(scene, app)
    promote(scene, 0)
    _reaches_the_second_step(scene, app)


def promoted_between_two_controllers(scene, app):
    promote(scene, 0)
    past_a_step(scene, app)


def past_a_step(scene, app):
    take_over(scene)
    _reaches_the_second_step(scene, app)


def _reaches_the_second_step(scene, app):
    scene.wait_status(reason="AwaitingPromotion", mentions="Step 2 of 2")
    assert scene.removed() == ["db-1"]
    promote(scene, 1)
    _ends_with(scene, app, "db:2", ["db-1", "db-0"], _around("db-1", "db-0"))


def paused(scene, app):
    take_over(scene)
    scene.set_ready("db-2")
    scene.wait_status(phase="Paused")
    scene.stays_removed([])
    scene.edit_rollout(paused=False)
    _the_other_two_follow(scene, app)


def failed(scene, app):
    take_over(scene)
    _waits(scene, app)
    scene.wait_status(phase="Failed")
    scene.release("db:3")
    _ends_with(scene, app, "db:3", ALL, _around(*ALL)[1:])


def failed_its_analysis(scene, app):
    """Measurements would pass now, but only a retry takes the failure back."""
    take_over(scene)
    _waits(scene, app)
    scene.wait_status(phase="Failed", reason="AnalysisFailed")
    subprocess.run([*ROLLOUT, "retry", "db", f"--kubeconfig={scene.kubeconfig}"], check=True, timeout=PATIENCE)
    _ends_with(scene, app, "db:2", ["db-1", "db-0"], _around("db-1", "db-0"))


def about_to_roll_back(scene, app):
    take_over(scene)
    assert _ends_with(scene, app, "db:1", ["db-2"], ["fill db-2"])["reason"] == "RolledBack"


def rolling_back(scene, app):
    take_over(scene)
    scene.set_ready("db-2")
    assert _ends_with(scene, app, "db:1", [], ["fill db-2"])["reason"] == "RolledBack"


def _hooks_of_the_release(app):
    return [call.split()[0] for call in app.called("backup", "drain", "fill", "balance")]


def before_the_release(scene, app):
    preparing(scene, app)
    assert _hooks_of_the_release(app) == ["backup", *["drain", "fill"] * 3, "balance"]


def owing_after_release(scene, app):
    replacing(scene, app)
    assert _hooks_of_the_release(app) == ["fill", *["drain", "fill"] * 2, "balance"]


def after_the_release(scene, app):
    take_over(scene)
    _ends_with(scene, app, "db:2", [], [])
    assert _hooks_of_the_release(app) == ["balance"]
