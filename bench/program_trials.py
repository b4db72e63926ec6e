#!/usr/bin/env python3
"""The cost of an injection trial in native runs of the same program, in CPU time.

Takes two folders that hold the same programs, built with clang and with faultline-cc, and a
command line for each program:

    bench/program_trials.py plain/ instrumented/ 'solver input.dat' 'sort 100000'

A campaign's time is all that `faultline inject` and its descendants use, set-up included. Each
campaign is cut into rounds with different seeds, and native runs are timed between them, so that a
machine whose speed drifts affects both alike.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HANG_FACTOR = 4
RUNS_A_ROUND = 7


@dataclass
class Result:
    """Times are in native runs, but for `native_seconds`."""

    native_seconds: float
    fault_free: float
    trial: float
    trial_without_hangs: float
    hangs: int
    crashes: int


def cpu_seconds(command: list[str], output: Path) -> tuple[float, int]:
    """The user and system time of a command and its descendants, and its wait status."""
    with output.open("wb") as out, output.with_suffix(".err").open("wb") as err:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    return usage.ru_utime + usage.ru_stime, status


def measure(options: argparse.Namespace, words: list[str], scratch: Path) -> Result:
    native = [str(options.native.resolve() / words[0]), *words[1:]]
    instrumented = [str(options.instrumented.resolve() / words[0]), *words[1:]]
    output = scratch / "output"
    natives, ratios = [], []
    campaign_seconds, hangs, crashes = 0.0, 0, 0

    def time_fault_free() -> None:
        for _ in range(RUNS_A_ROUND):
            natives.append(cpu_seconds(native, output)[0])
            ratios.append(cpu_seconds(instrumented, output)[0] / natives[-1])

    time_fault_free()
    for seed in range(1, options.rounds + 1):
        command = [options.faultline, "inject", "--json", "-o", str(scratch / "results.h5")]
        command += ["-n", str(options.trials), "--seed", str(seed), *shlex.split(options.options)]
        seconds, status = cpu_seconds([*command, "--", *instrumented], output)
        if status != 0:
            sys.exit(output.with_suffix(".err").read_text())
        causes = json.loads(output.read_text())["causes"]
        campaign_seconds += seconds
        hangs += causes["hang"]["count"]
        crashes += causes["crash"]["count"]
        time_fault_free()

    trials = options.trials * options.rounds
    native_seconds = statistics.median(natives)
    fault_free = statistics.median(ratios)
    campaign = campaign_seconds / native_seconds
    # An estimate: a hang is taken to spend its budget at the fault-free speed.
    without_hangs = (campaign - hangs * HANG_FACTOR * fault_free) / max(trials - hangs, 1)
    return Result(native_seconds, fault_free, campaign / trials, without_hangs, hangs, crashes)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("native", type=Path)
    parser.add_argument("instrumented", type=Path)
    parser.add_argument("commands", nargs="+")
    parser.add_argument("--faultline", default="faultline")
    parser.add_argument("--trials", "-n", type=int, default=1000, help="in each round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--options", default="", help="more options for faultline inject")
    options = parser.parse_args()

    print("| Program | Native, ms | Fault-free | Trial | Hangs apart | Hangs | Crashes |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    results = []
    for command in options.commands:
        with tempfile.TemporaryDirectory() as scratch:
            result = measure(options, shlex.split(command), Path(scratch))
        results.append(result)
        trials = options.trials * options.rounds
        print(
            f"| {command} | {1e3 * result.native_seconds:.0f} | {result.fault_free:.2f} "
            f"| {result.trial:.2f} | {result.trial_without_hangs:.2f} "
            f"| {result.hangs / trials:.1%} | {result.crashes / trials:.0%} |",
            flush=True,
        )
    fault_free = statistics.geometric_mean(result.fault_free for result in results)
    trial = statistics.geometric_mean(result.trial for result in results)
    print(f"| Geometric mean | | {fault_free:.2f} | {trial:.2f} | | | |")


if __name__ == "__main__":
    main()
