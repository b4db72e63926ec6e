"""The manual's links lead somewhere, and its `faultline` commands run. Usage: manual.py BUILD

Each page runs from top to bottom in a folder of its own, which holds the files that the examples
name. Large workloads and counts give way to small ones; all else runs as written.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv.pop(1)).resolve()
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FIXTURES = ROOT / "tests/fixtures"

SMALLER = {
    r"model:(google/\S+|tests/\S+)": "model:./my-vit",
    r"tests/fixtures/images": "photographs",
    r"gemm:[a-z]\S+|gemm:\d{3}\S+": "gemm:16x64x32",
    r":large": "",
    r"(cg .*)-n \S+": r"\1-n 100",
    r"-n (\d{4,}|1e\d)": "-n 3000",
    r"--coverage \S+": "--coverage 0.5",
    r"--relative-half-width \S+": r"\g<0> --max-trials 2000",
    r"faultline inject(?!.*(-n |half-width))": r"\g<0> -n 100",
    r"faultline bench": r"\g<0> --pairs 8 --seconds 0.01",
}

# Minutes of work, a GPU, a placeholder, or a file that a command of another kind makes.
NOT_RUN = r"faultline (run|qualify|train) |MODEL|large\.h5|fleet\.h5|mine\.model"

SOLVER = """#include <stdio.h>
int main(int count, char **words) {
    double sum = 0;
    for (int i = 1; i < 20000 * count; i++) { sum += 1.0 / i; }
    printf("%.6f\\nSUCCESSFUL\\n", sum);
    return words == NULL;
}
"""
MATRIX = "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 4\n2 1 1\n2 2 3\n"

# What a page takes for granted.
MODEL_RUN = "faultline inject model:./my-vit --images photographs --protect checksum -n 1500"
BEFORE = {
    "reports.md": [MODEL_RUN] * 5,
    "results-file.md": ["faultline inject gemm:8x8x8"] * 2,
    "programs.md": ["faultline-cc --no-injection -O2 solver.c -o plain && cp plain protected"],
    "predictor.md": ["make CC=faultline-cc"],
    "features.md": ["make CC=faultline-cc"],
    "your-kernel.md": [
        f"cc -O3 -shared -fPIC -I{ROOT}/include {ROOT}/examples/decay.c -o decay.so -lm"
    ],
}


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    for line in "".join(blocks).replace("\\\n", " ").splitlines():
        if re.match("(faultline|make) ", line) and not re.search(NOT_RUN, line + " "):
            for large, small in SMALLER.items():
                line = re.sub(large, small, line)
            yield line


def furnish(folder):
    (folder / "my-vit").symlink_to(FIXTURES / "trained")
    for name in ("photographs", "new-photographs"):
        (folder / name).symlink_to(FIXTURES / "images")
    (folder / "solver.c").write_text(SOLVER)
    (folder / "input.dat").write_text("")
    (folder / "Makefile").write_text(".PHONY: all\nall:\n\t$(CC) -O2 solver.c -o solver\n")
    (folder / "stiffness.mtx").write_text(MATRIX)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Manual(unittest.TestCase):
    def test_every_link_leads_to_a_file_and_a_heading(self):
        for page in PAGES:
            for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
                with self.subTest(page=page.name, link=link):
                    name, _, anchor = link.partition("#")
                    target = page.parent / name if name else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_lists_every_page(self):
        readme = PAGES[0].read_text()
        self.assertEqual([page.name for page in PAGES[1:] if f"{page.name})" not in readme], [])

    def test_every_example_runs(self):
        environment = os.environ | {"PATH": f"{BUILD}/bin:{os.environ['PATH']}"}
        if not shutil.which("faultline-cc", path=BUILD / "bin"):
            self.skipTest("this build has no faultline-cc")
        examples = {page.name: list(commands(page)) for page in PAGES}
        self.assertGreater(sum(map(len, examples.values())), 30)
        for name, lines in examples.items():
            with self.subTest(page=name), tempfile.TemporaryDirectory() as folder:
                furnish(Path(folder))
                for line in BEFORE.get(name, []) + lines:
                    done = subprocess.run(
                        line,
                        shell=True,
                        cwd=folder,
                        env=environment,
                        capture_output=True,
                        text=True,
                        check=False,
                    )
                    self.assertEqual(done.returncode, 0, f"{line}\n{done.stderr}")


unittest.main()
