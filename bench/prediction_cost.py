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
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path

from measure import experiment, measure

EMPTY_PROGRAM = "int main(int count, char **words) { return count + !words == 0; }\n"


def predict(faultline: Path, arguments: list[str]) -> tuple[float, float]:
    """The CPU time of the command, and of its traced run."""
    cost = experiment(faultline, "predict", *arguments)
    return cost.cpu_seconds, cost.json["trace_seconds"]


def time_program(options: argparse.Namespace, line: str, scratch: Path) -> list[float]:
    """Native seconds; then the traced run, the net cost and the command, in native runs."""
    words = shlex.split(line)
    start = words.index("--") + 1 if "--" in words else 0
    judging, name, arguments = words[: max(start - 1, 0)], words[start], words[start + 1 :]
    instrumented = [*judging, "--", str(options.instrumented.resolve() / name), *arguments]
    rounds = []
    for _ in range(options.rounds):
        native = measure(options.native.resolve() / name, *arguments).cpu_seconds
        empty, _ = predict(options.faultline, ["--", str(scratch / "empty")])
        whole, traced = predict(options.faultline, instrumented)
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
            native, *ratios = time_program(options, line, scratch)
            rows.append(ratios)
            cells = "".join(f"{ratio:9.2f}" for ratio in ratios)
            print(f"{line.split('-- ')[-1][:31]:32}{native * 1e3:12.1f}{cells}", flush=True)
    for title, summary in (("geometric mean", statistics.geometric_mean), ("worst", max)):
        print(f"{title:44}" + "".join(f"{summary(each):9.2f}" for each in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
