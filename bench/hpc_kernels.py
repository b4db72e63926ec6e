"""The HPC kernels' figures, as Markdown tables: `speed`, `coverage` or `trials`.

speed     each large preset against the device's ceilings, and the overhead of each protection
coverage  outcome rates and coverage
trials    a buffer trial's cost over that of a fault-free run, and agreement with --naive
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

from measure import ROOT, measure, print_header, print_row

BUILD = ROOT / "build"
CEILINGS = ["triad", "read", "fp64", "fp32"]
BOUNDS = {
    "cg": "bandwidth",
    "stencil": "bandwidth",
    "fft": "bandwidth",
    "lu": "fp64",
    "nbody": "fp32",
    "kmeans": "fp32",
    "bfs": "bandwidth",
    "blackscholes": "fp64",
}


class Faultline:
    def __init__(self, options: argparse.Namespace, folder: str) -> None:
        self.program = str(options.build / "bin/faultline")
        self.common = ["--device", options.device, "-j", str(options.jobs), "--json"]
        self.results = str(Path(folder) / "results.h5")

    def output(self, *arguments: str) -> str:
        return measure(self.program, *arguments).output.decode()

    def run(self, *arguments: str) -> Any:
        return json.loads(self.output(*arguments, *self.common, "-o", self.results))

    def trials(self) -> str:
        return self.output("report", self.results, "--table", "trials", "--format", "csv")

    def cpu_seconds(self, *arguments: str) -> float:
        return measure(self.program, *arguments, *self.common, "-o", self.results).cpu_seconds


def percent(estimate: dict[str, float | None], digits: int = 1) -> str:
    value, low, high = (
        "-" if (x := estimate[key]) is None else f"{100 * x:.{digits}f}"
        for key in ("value", "low", "high")
    )
    return f"{value}% [{low}, {high}]"


def rate(timed: Any, bound: str) -> float:
    work = timed["operations" if bound.startswith("fp") else "bytes_moved"]
    return float(work / timed["results"][0]["seconds"]["value"] / 1e9)


def speed(faultline: Faultline, options: argparse.Namespace) -> None:
    library = str(options.ceilings or options.build / "lib/libbench-hpc-ceiling.so")
    ceilings = {
        name: rate(
            faultline.run("bench", library, "--set", f"kind={kind}", "--seconds", "0.6"), name
        )
        for kind, name in enumerate(CEILINGS)
    }
    print(
        "Ceilings, in GB/s and GFLOP/s:", {name: round(x, 1) for name, x in ceilings.items()}, "\n"
    )
    ceilings["bandwidth"] = max(ceilings["triad"], ceilings["read"])
    print_header("Kernel", "Steps", "Seconds", "Rate", "Of ceiling", *options.protect)
    for kernel in options.kernels:
        runs = [
            faultline.run(
                "bench", f"{kernel}:large", "--protect", way, "--pairs", str(options.pairs)
            )
            for way in options.protect
        ]
        bound = BOUNDS[kernel]
        achieved = rate(runs[0], bound)
        print_row(
            f"`{kernel}`",
            runs[0]["steps"],
            f"{runs[0]['results'][0]['seconds']['value']:.3f}",
            f"{achieved:.1f} {'GB/s' if bound == 'bandwidth' else 'GFLOP/s'}",
            f"{achieved / ceilings[bound]:.0%} of {bound}",
            *(percent(run["results"][0]["overhead"]) for run in runs),
        )


def coverage(faultline: Faultline, options: argparse.Namespace) -> None:
    print_header("Kernel", "Success", "SDC", "Interruption", "Protection", "SDCs", "Missed", "Coverage")
    for kernel in options.kernels:
        for way in options.protect:
            run = faultline.run("inject", kernel, "--protect", way, "-n", str(options.trials))
            rates = (percent(run["rates"][name]) for name in ("success", "sdc", "interruption"))
            found = percent(run["coverage"], 2) if run.get("coverage") else "-"
            print_row(f"`{kernel}`", *rates, way, run["counts"]["sdc"], run.get("misses", 0), found)


def trials(faultline: Faultline, options: argparse.Namespace) -> None:
    """A trial's cost is CPU time, less that of a campaign of one trial. It includes restoring the
    buffers and verifying, which the fault-free run's time does not."""
    print_header("Kernel", "Steps", "Trial / run", "Trial / naive trial", "Same records")
    for kernel in options.kernels:
        timed = faultline.run("bench", kernel, "--seconds", "0.5")
        costs, records = [], []
        for mode in ([], ["--naive"]):
            fixed = faultline.cpu_seconds("inject", kernel, "-n", "1", *mode)
            total = faultline.cpu_seconds("inject", kernel, "-n", str(options.trials + 1), *mode)
            costs.append((total - fixed) / options.trials)
            records.append(faultline.trials())
        run = timed["results"][0]["seconds"]["value"]
        same = "yes" if records[0] == records[1] else "NO"
        print_row(
            f"`{kernel}`",
            timed["steps"],
            f"{costs[0] / run:.2f}",
            f"{costs[0] / costs[1]:.2f}",
            same,
        )


def main() -> None:
    tables = {"speed": speed, "coverage": coverage, "trials": trials}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("table", choices=tables)
    parser.add_argument("kernels", nargs="*", default=list(BOUNDS))
    parser.add_argument("--build", type=Path, default=BUILD)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--ceilings", help="bench/hpc_ceiling.c as a library for the device")
    parser.add_argument("--protect", nargs="+", default=["invariant", "duplicate"])
    parser.add_argument("--pairs", type=int, default=10)
    parser.add_argument("-j", "--jobs", type=int, default=1)
    parser.add_argument("-n", "--trials", type=int, default=3000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tables[options.table](Faultline(options, folder), options)


if __name__ == "__main__":
    main()
