"""docs/guarantees.md and the mutation check name only tests that CI runs."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.mutations.safeguards import MUTATIONS, ROOT

PAGE = (ROOT / "docs/guarantees.md").read_text()


def run_by_ci(folder):
    """Runs .ci/run with the real Makefile, where pytest only collects and all other tools do nothing."""
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    shutil.copytree(ROOT / ".ci", folder / ".ci")
    tools = folder / ".venv/bin"
    tools.mkdir(parents=True)
    (folder / ".venv/.installed").touch()
    scripts = dict.fromkeys(("ruff", "mypy", "lint-imports", "apt-get", "python"), "true") | {
        "dpkg-query": "printf installed",
        "pytest": f'cd {shlex.quote(str(ROOT))} && {shlex.quote(sys.executable)} -m pytest --collect-only -q "$@"',
    }
    for name, script in scripts.items():
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)
    env = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([folder / ".ci/run"], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return set(re.findall(r"^tests/\S+\.py::\w+", done.stdout, re.MULTILINE))


def test_ci_runs_each_test_that_a_guarantee_or_a_mutation_names(tmp_path):
    """It is not marked slow, as it has to notice if CI leaves the slow tests out."""
    tests = run_by_ci(tmp_path)
    assert set(re.findall(r"`(test_\w+)`", PAGE)) - {test.partition("::")[2] for test in tests} == set()
    assert {mutation.test.partition("[")[0] for mutation in MUTATIONS.values()} - tests == set()


def test_the_guarantees_are_numbered_in_order_and_each_names_tests():
    sections = re.findall(r"^## (\d+)\. (.*?)(?=^## |\Z)", PAGE, re.MULTILINE | re.DOTALL)
    assert [int(number) for number, text in sections if "`test_" in text] == list(range(1, len(sections) + 1)) != []


@pytest.mark.parametrize("name", MUTATIONS)
def test_each_mutation_still_applies(name):
    mutation = MUTATIONS[name]
    compile(mutation.apply((ROOT / mutation.file).read_text()), mutation.file, "exec")
