"""Shows that the referee is not blind: plays the written stories against version 0.2, which breaks every invariant.

`python -m tests.unit.simulation.first_version` exits with 1 unless it finds each kind. It needs the Git history.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

COMMIT = "dc8d07f"
KINDS = ("floor", "leader", "gates", "budget", "exposure", "witness", "rule", "stuck")


def main():
    root = Path(__file__).parents[3]
    with tempfile.TemporaryDirectory(prefix="rollout-0.2-") as folder:
        archive = subprocess.check_output(["git", "archive", COMMIT, "rollout"], cwd=root)
        subprocess.run(["tar", "--extract", "--directory", folder], input=archive, check=True)
        shutil.copytree(root / "tests", Path(folder, "tests"))
        shutil.copy(root / "pyproject.toml", folder)
        command = [sys.executable, "-m", "pytest", "--tb=short", "tests/unit/simulation/test_written_stories.py"]
        output = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True).stdout
    found = {kind: re.findall(rf"^E +AssertionError: {kind}: (.*)", output, re.MULTILINE) for kind in KINDS}
    for kind, complaints in found.items():
        print(f"{kind}: {len(complaints)}", *complaints, sep="\n  ")
    sys.exit(not all(found.values()))


if __name__ == "__main__":
    main()
