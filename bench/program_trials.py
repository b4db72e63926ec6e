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
import shlex
import statistics
from dataclasses import dataclass
from pathlib import Path

from measure import experiment, measure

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


def time_program(options: argparse.Namespace, words: list[str]) -> Result:
    native = [str(options.native.resolve() / words[0]), *words[1:]]
    instrumented = [str(options.instrumented.resolve() / words[0]), *words[1:]]
    natives, ratios = [], []
    campaign_seconds, hangs, crashes = 0.0, 0, 0

    def time_fault_free() -> None:
        for _ in range(RUNS_A_ROUND):
            natives.append(measure(*native).cpu_seconds)
            ratios.append(measure(*instrumented).cpu_seconds / natives[-1])

    time_fault_free()
    for seed in range(1, options.rounds + 1):
        words = ["-n", str(options.trials), "--seed", str(seed), *shlex.split(options.options)]
        cost = experiment(options.faultline, "inject", *words, "--", *instrumented)
        causes = cost.json["causes"]
        campaign_seconds += cost.cpu_seconds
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
        result = time_program(options, shlex.split(command))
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
