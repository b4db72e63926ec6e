"""Usage: documented.py FAULTLINE

Runs the Python of docs/results-file.md on a new campaign, and expects the rate that Faultline gives.
"""

import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

if not (find_spec("h5py") and find_spec("pandas")):
    print("This test needs h5py and pandas, which `ci/setup integration` installs")
    sys.exit(1 if os.environ.get("FAULTLINE_REQUIRE_TOOLS") == "1" else 77)

root = Path(__file__).resolve().parents[3]
page = (root / "docs/results-file.md").read_text()
(example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)


def documented_rate(folder, run):
    with tempfile.NamedTemporaryFile("w", suffix=".py") as script:
        script.write(example.replace("runs/1", f"runs/{run}"))
        script.flush()
        os.chdir(folder)
        return runpy.run_path(script.name)["rate"]


with tempfile.TemporaryDirectory() as scratch:
    # Two sites of unequal shares, and a last round that is not whole.
    command = [os.path.abspath(sys.argv[1]), "inject", "toy", "-n", "101", "--json"]
    printed = subprocess.run(command, cwd=scratch, check=True, capture_output=True).stdout
    assert abs(documented_rate(scratch, 1) - json.loads(printed)["rates"]["sdc"]["value"]) < 1e-12

# Drawn by importance: 13 of its 30 trials are SDCs.
assert abs(documented_rate(root / "tests/fixtures/format-1", 9) - 0.0510907075) < 1e-9
