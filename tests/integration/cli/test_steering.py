import shlex
import signal

from tests.harness import matching
from tests.integration.cli.support import proxied, user_with

GROUP = {"selector": {"matchLabels": {"group": "g"}}}


def template_image(scene, name="db"):
    return scene.statefulset(name)["spec"]["template"]["spec"]["containers"][0]["image"]


def give_group(scene, **spec):
    for name in ("a", "b"):
        scene.create_set(name, replicas=1, labels={"app": name, "group": "g"})
    scene.create_rollout(target=GROUP, **spec)
    scene.wait_status(phase="Complete")


def test_pause_holds_a_release_until_resume_and_both_can_be_repeated(scene, run, as_json):
    scene.given(replicas=2)
    editor = user_with(scene, "edit")
    assert run("pause", "db", kubeconfig=editor).stdout.startswith("Paused db")
    again = as_json("pause", "db")
    assert again == {"namespace": scene.namespace, "name": "db", "changed": False, "messages": ["db is already paused"]}
    scene.release("db:2")
    scene.wait_status(phase="Paused")
    assert scene.removed() == []

    assert run("resume", "db").stdout == "Resumed db.\n"
    assert run("resume", "db").stdout == "db is not paused.\n"
    scene.wait_rolled("db:2")


def test_a_promotion_passes_one_step_of_one_release_however_often_it_is_given(scene, run):
    scene.given(steps=[{"pods": 1}, {"pods": 2}])
    assert "no release is under way" in run("promote", "db").stdout
    scene.release("db:2-unready")
    scene.wait_pod("db-2", "db:2-unready")
    assert "has not reached step 1 of 2" in run("promote", "db", code=1).stderr
    scene.set_ready("db-2")
    scene.wait_status(reason="AwaitingPromotion")
    assert "waits at step 1 of 2" in run("resume", "db").stdout

    assert "Promoted db past step 1 of 2" in run("promote", "db").stdout
    scene.wait_pod("db-1", "db:2-unready")
    assert "already promoted" in run("promote", "db").stdout
    scene.set_ready("db-1")
    scene.wait_status(reason="AwaitingPromotion", mentions="Step 2 of 2")

    scene.release("db:3")
    scene.wait_status(reason="AwaitingPromotion", mentions="Step 1 of 2")
    assert "and all later steps" in run("promote", "db", "--full").stdout
    assert "Promoted" not in run("promote", "db", "--full").stdout
    scene.wait_rolled("db:3")


def test_restart_replaces_each_pod_once_though_it_is_repeated_on_the_way(scene, run, as_json):
    scene.given(replicas=2, steps=[{"pods": 1}])
    assert as_json("restart", "db")["changed"]
    assert not as_json("restart", "db")["changed"]
    scene.wait_status(reason="AwaitingPromotion")
    assert "already restarting" in run("restart", "db").stdout
    run("promote", "db")
    scene.wait_status(phase="Complete")
    assert scene.removed() == ["db-1", "db-0"]
    assert "newest, last complete, restart" in run("history", "db").stdout

    scene.release("db:2")
    assert "in the middle of a release" in run("restart", "db", code=1).stderr


def test_an_interrupted_restart_of_a_group_is_finished_by_repeating_it(scene, proxy, run):
    give_group(scene, paused=True)
    proxy.refuse(matching("patch", "statefulsets", "b"), 500)
    assert (
        "Done so far: Restarting StatefulSet a" in run("restart", "db", code=1, kubeconfig=proxied(scene, proxy)).stderr
    )
    again = run("restart", "db").stdout
    assert "StatefulSet b" in again and "StatefulSet a" not in again and "is paused" in again


def test_undo_in_a_release_goes_to_the_last_complete_revision_and_stays_there(scene, run, as_json):
    scene.given(replicas=2)
    assert "no earlier revision" in run("undo", "db", code=1).stderr
    for image in ("db:2-crash", "db:3-crash"):
        scene.release(image)
        scene.wait_pod("db-1", image)
    listed = [(r["images"], r["pods"], r["newest"], r["lastComplete"]) for r in as_json("history", "db")["revisions"]]
    assert listed == [(["db:1"], 1, False, True), (["db:2-crash"], 0, False, False), (["db:3-crash"], 1, True, False)]

    assert "(db:1)" in run("undo", "db", kubeconfig=user_with(scene, "edit")).stdout
    assert not as_json("undo", "db")["changed"]
    scene.wait_rolled("db:1")
    assert "already back on" in run("undo", "db").stdout
    assert template_image(scene) == "db:1" and "db-0" not in scene.removed()


def test_undo_of_a_complete_release_goes_back_once(scene, run, as_json):
    scene.given(replicas=1)
    for image in ("db:2", "db:3"):
        scene.release(image)
        scene.wait_rolled(image)
    run("pause", "db")
    assert "(db:2)" in run("undo", "db").stdout
    assert "already on its way back" in run("undo", "db").stdout
    run("resume", "db")
    scene.wait_rolled("db:2")
    assert not as_json("undo", "db")["changed"]

    assert "has no revision 9. It has 1, 3, 4" in run("undo", "db", "--to-revision=9", code=2).stderr
    assert as_json("undo", "db", "--to-revision=1")["changed"]
    assert not as_json("undo", "db", "--to-revision=1")["changed"]  # Kubernetes has renumbered it by now.
    scene.wait_rolled("db:1")

    scene.release("db:4")
    scene.wait_rolled("db:4")
    assert "(db:1)" in run("undo", "db").stdout


def test_undo_in_a_group_touches_only_the_sets_of_the_release(scene, run):
    give_group(scene)
    scene.release("db:2", "a")
    scene.wait_status(phase="Complete")
    scene.release("db:2-crash", "b")
    run("undo", "db")
    assert (template_image(scene, "a"), template_image(scene, "b")) == ("db:2", "db:1")
    scene.wait_status(phase="Complete")

    assert "pass --statefulset with one of a, b" in run("undo", "db", code=2).stderr
    assert "does not target a StatefulSet c" in run("undo", "db", "--statefulset=c", code=2).stderr
    run("undo", "db", "--statefulset=a")
    assert (template_image(scene, "a"), template_image(scene, "b")) == ("db:1", "db:1")


def test_a_groups_complete_release_is_undone_set_by_set_without_waiting(scene, run):
    give_group(scene)
    for name in ("a", "b"):
        scene.release("db:2", name)
    scene.wait_status(phase="Complete")
    scene.edit_rollout(paused=True)
    for name in ("a", "b", "a", "b"):
        run("undo", "db", "--statefulset", name)
    assert (template_image(scene, "a"), template_image(scene, "b")) == ("db:1", "db:1")


def test_undo_does_not_overwrite_a_fix_that_arrives_meanwhile(scene, proxy, run):
    scene.given(replicas=1, paused=True)
    scene.release("db:2-crash")
    proxy.before(matching("get", "controllerrevisions"), lambda *_: scene.release("db:3"))
    assert "has just been changed" in run("undo", "db", code=1, kubeconfig=proxied(scene, proxy)).stderr
    assert template_image(scene) == "db:3"


def test_no_template_is_changed_that_kubernetes_would_roll_out_itself(scene, run):
    scene.create_set(replicas=1, strategy="RollingUpdate")
    scene.create_rollout()
    for command in ("restart", "undo"):
        assert "is not OnDelete" in run(command, "db", code=1).stderr
    assert scene.statefulset()["metadata"]["generation"] == 1


def test_promote_waits_until_kubernetes_has_seen_the_new_template(cluster, scene, run):
    scene.given(steps=[{"pods": 1}])
    manager = cluster.processes["kube-controller-manager"].popen
    manager.send_signal(signal.SIGSTOP)
    try:
        scene.release("db:2")
        scene.wait_status(reason="TargetNotObserved")
        assert "out of date" in run("promote", "db", "--full", code=1).stderr
    finally:
        manager.send_signal(signal.SIGCONT)


def test_a_job_that_runs_twice_passes_only_its_own_step(scene, run):
    scene.given(steps=[{"pods": 1}, {"pods": 2, "pause": "1h"}])
    scene.release("db:2")
    scene.wait_status(reason="AwaitingPromotion")
    assert "has no step 3: it has 2 steps" in run("promote", "db", "--step=3", code=2).stderr
    assert "has not reached step 2" in run("promote", "db", "--step=2", code=1).stderr
    assert "Promoted db past step 1" in run("promote", "db", "--step=1").stdout
    scene.wait_status(reason="StepPause")
    assert "already past step 1" in run("promote", "db", "--step=1").stdout
    resumed = run("resume", "db").stdout
    assert "until its pause of 1h is over" in resumed and "promot" not in resumed
    assert scene.removed() == ["db-2", "db-1"]
    run("promote", "db", "--step=2")
    scene.wait_rolled("db:2")


def test_history_shows_what_changed_and_who_did_what(scene, proxy, run, as_json):
    scene.given(replicas=1)
    editor = user_with(scene, "edit")
    run("pause", "db", kubeconfig=editor)
    scene.release("db:2")
    assert as_json("history", "db", "--diff")["revisions"][1]["changes"] == [
        {"path": "spec.containers[main].image", "before": "db:1", "after": "db:2"}
    ]
    run("undo", "db")
    proxy.refuse(matching("create", "selfsubjectreviews"), 403)
    run("resume", "db", kubeconfig=proxied(scene, proxy))

    actions = [(action["command"], action["user"]) for action in as_json("history", "db")["actions"]]
    account = f"system:serviceaccount:{scene.namespace}:{editor.stem}"
    assert actions == [("pause", account), ("undo", "admin"), ("resume", "")]
    shown = run("history", "db", "--diff").stdout
    assert 'spec.containers[main].image\n    - "db:2"\n    + "db:1"' in shown and account in shown


def test_a_hint_can_be_pasted_and_acts_where_the_command_did(cluster, scene, run):
    scene.create_rollout()
    flags = ("-n", scene.namespace, f"--kubeconfig={cluster.kubeconfig}", "--context=sandbox")
    program, *words = shlex.split(run("pause", "db", *flags, kubeconfig="absent").stdout.split("`")[1])
    assert program == "rollout" and run(*words, kubeconfig="absent").stdout == "Resumed db.\n"
    assert "`rollout resume db`" in run("pause", "db").stdout


def test_a_failure_outlives_the_pod_that_is_scaled_away_until_a_retry(scene, run):
    scene.given(replicas=4, progressDeadline="2s")
    scene.release("db:crash")
    scene.wait_status(phase="Failed")

    scene.scale(3)

    scene.wait_status(phase="Failed", mentions="Pod db-3 has failed on this template")
    scene.stays_removed(["db-3"])
    run("retry", "db")
    scene.wait_pod("db-2", "db:crash")
