"""Shows that the referee is not blind: plays the stories against version 0.2, which breaks every invariant.

`python -m tests.unit.simulation.first_version` exits with 1 unless it finds each kind. It needs the Git history.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

COMMIT = "dc8d07f"
KINDS = ("floor", "leader", "gates", "budget", "exposure", "witness")
STORIES = 400


def main():
    root = Path(__file__).parents[3]
    with tempfile.TemporaryDirectory(prefix="rollout-0.2-") as folder:
        archive = subprocess.check_output(["git", "archive", COMMIT, "rollout"], cwd=root)
        subprocess.run(["tar", "--extract", "--directory", folder], input=archive, check=True)
        Path(folder, "tests").symlink_to(root / "tests")
        command = [sys.executable, "-m", "tests.unit.simulation", "0", str(STORIES - 1)]
        lines = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    found = {kind: [line for line in lines if line.partition(" ")[2].startswith(f"{kind}:")] for kind in KINDS}
    for kind, stories in found.items():
        print(f"{kind}: {len(stories)} of {STORIES} stories", *stories[:3], sep="\n  ")
    sys.exit(not all(found.values()))


if __name__ == "__main__":
    main()
