#!/usr/bin/env python3
"""Usage: documents.py BIN

Reports on real runs with hostile names, each read back by the program that its format is for:
Chromium, pdflatex, cmark-gfm, and Python's CSV, JSON and XML readers.
"""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

TOOLS = ["chromium-headless-shell", "pdflatex", "cmark-gfm"]
BIN = Path(sys.argv[1]).resolve()
FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
NAME = "=<script>a&b_c_%|\"d\"'e'*$x$#\\bye{"
SOURCE = """#include <stdio.h>
static int sum(int n) {
    int total = 0; // </td><script>alert(1)</script>
    for (int i = 0; i < n; i++)
        total += i * i;
    return total;
}
int main(int count, char **words) { printf("%d\\n", sum(40 + count)); }
"""
MODEL_FIGURES = [
    *("origination", "propagation", "vulnerability", "loss", "duplication", "discrepancies"),
    *("thresholds", "protection", "selective", "detection", "heat-map", "bits", "outcomes"),
]


def run(*command, **options):
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, timeout=300, **options
    ).stdout


def report(*arguments):
    return run(BIN / "faultline", "report", "results.h5", "--run", "all", *arguments)


def setUpModule():
    Path(NAME).symlink_to(FIXTURES / "trained")
    Path(NAME + ".c").write_text("\ufeff" + SOURCE, encoding="utf-8", newline="\r\n")
    run(BIN / "faultline-cc", "-O0", NAME + ".c", "-o", "program")
    images = ["--images", FIXTURES / "images", "--device", "cpu"]
    inject = [BIN / "faultline", "inject", "-j1"]
    run(*inject, "model:./" + NAME, *images, "--protect", "checksum", "-n", "2000")
    run(*inject, "-n", "150", "--", "./program", NAME)
    report("-o", "report.html")


class Browser:
    """Chromium, spoken to over the pipes of its DevTools protocol."""

    def __init__(self):
        ends = 'exec "$@" 3<&0 4>&1 </dev/null >browser.log 2>&1'
        flags = ["--no-sandbox", "--disable-gpu", "--remote-debugging-pipe", "--user-data-dir=user"]
        self.process = subprocess.Popen(
            ["sh", "-c", ends, "sh", TOOLS[0], *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.events, self.unread, self.session = [], b"", {}
        target = self.ask("Target.createTarget", url="about:blank")
        self.session = self.ask("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Network", "Log", "Runtime":
            self.ask(domain + ".enable")

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            if not more:
                raise RuntimeError(Path("browser.log").read_text())
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def ask(self, method, **parameters):
        message = {"id": 1, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in self.receive():
            pass
        return self.events[-1]["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path):
        self.events.clear()
        self.ask("Page.navigate", url=Path(path).resolve().as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def value(self, expression):
        result = self.ask("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)")

    def close(self):
        self.process.terminate()
        self.process.communicate()


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)
        cls.browser.open("report.html")
        cls.browser.value("document.querySelectorAll('details').forEach(e => e.open = true)")

    def test_it_loads_nothing_else_and_raises_no_error(self):
        requests = [sent["request"]["url"] for sent in self.browser.seen("Network.requestWillBeSent")]
        self.assertEqual(requests, [Path("report.html").resolve().as_uri()])
        self.assertEqual(self.browser.seen("Log.entryAdded"), [])
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])

    def test_names_stay_text(self):
        self.assertEqual(len(self.browser.texts("script")), 1)
        self.assertIn(NAME, self.browser.texts(".findings li")[0])
        self.assertIn(NAME, self.browser.texts("td"))
        self.assertIn(NAME + ".c", self.browser.texts("summary"))

    def test_each_source_line_has_the_trials_of_the_lines_table(self):
        rows = list(csv.DictReader(io.StringIO(report("--table", "lines", "--format", "csv"))))
        numbers = self.browser.texts(".source td:nth-child(4)")
        trials = dict(zip(numbers, self.browser.texts(".source td:nth-child(3)")))
        code = dict(zip(numbers, self.browser.texts(".source .code")))
        self.assertGreater(len(rows), 1)
        for row in rows:
            if row["line"] != "0":
                self.assertEqual(trials[row["line"]], row["trials"])
        self.assertEqual([code["1"], code["3"]], SOURCE.splitlines()[0:3:2])

    def test_a_click_sorts_by_value_and_another_reverses(self):
        click = """{
            const heading = [...document.querySelectorAll('th')].find(e => e.textContent == 'share');
            heading.firstChild.click();
            [...heading.closest('table').tBodies[0].rows].map(row => row.cells[1].textContent);
        }"""
        for descending in True, False:
            shares = [float(text.rstrip("%")) for text in self.browser.value(click)]
            self.assertGreater(max(shares), 10)  # as text, 11.8 would come before 3.9
            self.assertEqual(shares, sorted(shares, reverse=descending))

    def test_it_fits_a_phone_and_a_desk(self):
        for width in 360, 1400:
            size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
            self.browser.ask("Emulation.setDeviceMetricsOverride", **size)
            self.assertLessEqual(self.browser.value("document.documentElement.scrollWidth"), width)

    def test_no_lettering_leaves_its_figure(self):
        self.assertGreater(len(self.browser.texts("svg text")), 100)
        outside = self.browser.value("""[...document.querySelectorAll('svg text')].filter(text => {
            const a = text.getBoundingClientRect(), b = text.closest('svg').getBoundingClientRect();
            return Math.max(b.left - a.left, a.right - b.right, b.top - a.top, a.bottom - b.bottom) > 1;
        }).map(text => text.textContent)""")
        self.assertEqual(outside, [])


class Files(unittest.TestCase):
    def typeset(self, text):
        Path("paper.tex").write_text("\\pdfcompresslevel=0\n" + text)
        log = run("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex")
        self.assertNotIn("Float too large", log)
        self.assertNotIn("Missing character", Path("paper.log").read_text(errors="replace"))
        shown = re.findall(r"\[(\(.*?\))\]TJ", Path("paper.pdf").read_text("latin-1"))
        glyphs = "".join(re.findall(r"\(((?:\\.|[^\\)])*)\)", "".join(shown)))
        return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), glyphs)

    def test_latex_compiles_alone_and_inside_a_paper(self):
        self.assertIn("=<script>a&bc%", self.typeset(report("--format", "latex")))  # _ is a rule
        report("--table", "site-bits", "-o", "long.tex")
        report("--table", "coverage", "-o", "wide.tex")
        glyphs = self.typeset(
            r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}"
            r"\input{long}\input{wide}\clearpage Finis\end{document}"
        )
        self.assertIn("$x$#", glyphs)
        self.assertIn("Finis", glyphs)

    def test_markdown_keeps_names_as_text(self):
        markdown = report("--table", "outcomes", "--format", "md")
        page = run("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", input=markdown)
        cell = ElementTree.fromstring(f"<p>{page}</p>").findall(".//td")[1]
        self.assertEqual((cell.text, len(cell)), (NAME, 0))

    def test_csv_and_json_agree_and_keep_names_as_text(self):
        row = next(csv.DictReader(io.StringIO(report("--table", "outcomes", "--format", "csv"))))
        same = json.loads(report("--table", "outcomes", "--json"))["tables"][0]["rows"][0]
        self.assertEqual((row["workload"], same["workload"]), ("'" + NAME, NAME))
        self.assertEqual(float(row["sdc_rate_high"]), same["sdc_rate"]["high"])
        self.assertEqual(row["confidence"], "0.99")

    def test_junit_keeps_names_as_text(self):
        cases = ElementTree.fromstring(report("--format", "junit")).iter("testcase")
        self.assertEqual([case.get("name") for case in cases], [NAME, "program " + NAME])

    def test_every_figure_of_a_model_is_xml_with_no_script(self):
        for name in MODEL_FIGURES:
            with self.subTest(name):
                figure = ElementTree.fromstring(report("--figure", name))
                self.assertEqual(figure.findall(".//{*}script"), [])
                self.assertIn("=<sc", "".join(figure.itertext()))

    def test_source_that_is_newer_than_its_program_or_withheld_is_not_stored(self):
        def stored(*options):
            inject = ["inject", "-n", "5", "-j1", "-o", "other.h5", *options, "--", "./program"]
            run(BIN / "faultline", *inject)
            return "alert(1)" in run(BIN / "faultline", "report", "other.h5", "--format", "html")

        self.assertTrue(stored())
        self.assertFalse(stored("--no-source"))
        Path(NAME + ".c").write_text("\n" + SOURCE)
        self.assertFalse(stored())


if __name__ == "__main__":
    if not all(map(shutil.which, TOOLS)):
        print("This test needs", ", ".join(TOOLS) + ", which `ci/setup integration` installs")
        sys.exit(1 if os.environ.get("FAULTLINE_REQUIRE_TOOLS") == "1" else 77)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.chdir(scratch)
        os.environ.update(OMP_WAIT_POLICY="passive", TEXMFVAR=scratch)
        unittest.main(argv=sys.argv[:1])
