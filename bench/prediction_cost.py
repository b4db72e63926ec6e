#!/usr/bin/env python3
"""The cost of a prediction in native runs of the same program, in CPU time.

Takes two folders that hold the same programs, built with clang and with faultline-cc, and a
command line for each program, after its judging options if it has any:

    bench/prediction_cost.py plain/ instrumented/ 'sort 100000' '--pass OK -- solver input.dat'

`command` is all that `faultline predict` and its descendants use. `net` leaves out what the same
command takes for a program that does nothing: starting, and writing the results file. `traced` is
the traced run alone. Each is a median over rounds, in which all are timed in turn.
"""

import argparse
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from program_trials import cpu_seconds

EMPTY_PROGRAM = "int main(int count, char **words) { return count + !words == 0; }\n"


def predict(faultline: str, arguments: list[str], scratch: Path) -> tuple[float, float]:
    """The CPU time of the command, and of its traced run."""
    results, output = scratch / "results.h5", scratch / "output"
    results.unlink(missing_ok=True)
    command = [faultline, "predict", "--json", "-o", str(results), *arguments]
    seconds, status = cpu_seconds(command, output)
    if status != 0:
        sys.exit(output.with_suffix(".err").read_text())
    return seconds, json.loads(output.read_text())["trace_seconds"]


def measure(options: argparse.Namespace, line: str, scratch: Path) -> list[float]:
    """Native seconds; then the traced run, the net cost and the command, in native runs."""
    words = shlex.split(line)
    start = words.index("--") + 1 if "--" in words else 0
    judging, name, arguments = words[: max(start - 1, 0)], words[start], words[start + 1 :]
    instrumented = [*judging, "--", str(options.instrumented.resolve() / name), *arguments]
    rounds = []
    for _ in range(options.rounds):
        native, _ = cpu_seconds([str(options.native.resolve() / name), *arguments], scratch / "out")
        empty, _ = predict(options.faultline, ["--", str(scratch / "empty")], scratch)
        whole, traced = predict(options.faultline, instrumented, scratch)
        rounds.append((native, traced, max(whole - empty, traced), whole))
    native, *costs = (statistics.median(column) for column in zip(*rounds, strict=True))
    return [native, *(cost / native for cost in costs)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("native", type=Path)
    parser.add_argument("instrumented", type=Path)
    parser.add_argument("programs", nargs="+")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--faultline", default="faultline")
    options = parser.parse_args()
    print(f"{'program':32}{'native, ms':>12}{'traced':>9}{'net':>9}{'command':>9}")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / "empty.c").write_text(EMPTY_PROGRAM)
        compiler = [f"{options.faultline}-cc", "-O2", str(scratch / "empty.c")]
        subprocess.run([*compiler, "-o", str(scratch / "empty")], check=True)
        for line in options.programs:
            native, *ratios = measure(options, line, scratch)
            rows.append(ratios)
            cells = "".join(f"{ratio:9.2f}" for ratio in ratios)
            print(f"{line.split('-- ')[-1][:31]:32}{native * 1e3:12.1f}{cells}", flush=True)
    for title, summary in (("geometric mean", statistics.geometric_mean), ("worst", max)):
        print(f"{title:44}" + "".join(f"{summary(each):9.2f}" for each in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
