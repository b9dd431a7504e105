from rollout.checks.jobs import job_name
from rollout.model.checks import HookRun
from rollout.model.spec import Hook


def test_a_job_has_the_name_that_earlier_versions_gave_it():
    runs = [HookRun("key", Hook("drain"), stage, "run", None, "db") for stage in ("beforePod", "afterPod")]
    assert list(map(job_name, runs)) == ["drain-before-0617138dbd", "drain-after-8a391dca2f"]
