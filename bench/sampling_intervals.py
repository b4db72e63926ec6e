"""Holds sampled estimates against the truth of an exhaustive campaign, over many seeds.

The model must be small, or --faults narrow. Each CAMPAIGN is a string of options for `faultline inject`, such as
"--range profiled -n 14000". The truth is worked out here from the exhaustive trials, and shares no
code with Faultline's estimators. Prints one JSON object.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import h5py
import numpy as np

CALIBRATION_IMAGES = 32
SDC = 1
Z = statistics.NormalDist().inv_cdf(0.995)

Estimate = dict[str, Any]


def run(options: argparse.Namespace, command: str, arguments: list[Any], results: Path) -> Any:
    results.unlink(missing_ok=True)
    words = [options.faultline, command, f"model:{options.model}", "--dtype", options.dtype]
    words += ["--device", "cpu", "-j", "1", "--json", "-o", results, *arguments]
    return json.loads(subprocess.run(words, check=True, capture_output=True).stdout)


def choose_images(options: argparse.Namespace, scratch: Path) -> list[Any]:
    """The first images calibrate. The nearest ties and the next in order are measured."""
    images = run(options, "verify", ["--images", options.images], scratch / "verify.h5")["images"]
    rest = images[CALIBRATION_IMAGES:]
    ties = sorted(rest, key=lambda image: np.diff(np.sort(image["logits"]))[-1])[: options.ties]
    measured = (ties + [image for image in rest if image not in ties])[: options.count]
    for name, chosen in (("calibration", images[:CALIBRATION_IMAGES]), ("measured", measured)):
        (scratch / name).mkdir()
        for image in chosen:
            shutil.copy(options.images / image["file"], scratch / name)
    return ["--images", scratch / "measured", "--calibration-images", scratch / "calibration"]


def find_truth(results: Path, in_range: bool) -> dict[str, float]:
    """Within range, rows stay equally likely, and so do the faults that each row keeps."""
    with h5py.File(results) as file:
        sites = file["runs/1/sites"][:]
        names = ["site", "image", "token", "out_of_range", "outcome", "detected"]
        trials = file["runs/1/trials"].fields(names)[:]
    truth = {"model": 0.0}
    caught = 0.0
    for index, site in enumerate(sites):
        if not site["share"]:
            continue
        here = trials[trials["site"] == index]
        here = here[here["out_of_range"] == 0] if in_range else here
        keys = here["image"] * 2**20 + here["token"]
        _, rows, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        chances = (here["outcome"] == SDC) / sizes[rows] / len(sizes)
        truth[site["name"].decode()] = float(chances.sum())
        truth["model"] += site["share"] * chances.sum()
        caught += site["share"] * chances[here["detected"] != 0].sum()
    return truth | {"coverage": caught / truth["model"]}


def estimates_of(result: Any) -> dict[str, Estimate]:
    layers = {site["name"]: site["rates"]["sdc"] for site in result["sites"]}
    return layers | {"model": result["rates"]["sdc"], "coverage": result["coverage"]}


def judge(estimates: list[Estimate], truth: float) -> dict[str, Any]:
    """`width` is the median interval over one of the same confidence from the values' spread."""
    values, lows, highs = (
        np.array([estimate[key] for estimate in estimates], dtype=float)
        for key in ("value", "low", "high")
    )
    held = (lows <= truth + 1e-15) & (truth <= highs + 1e-15)
    unresolved = ~(np.maximum(highs - values, values - lows) <= values / 2)
    spread = np.nanstd(values, ddof=1)
    error = np.nanmean(values) - truth
    return {
        "truth": truth,
        "mean": np.nanmean(values),
        "bias_in_standard_errors": error * len(values) ** 0.5 / spread if spread else None,
        "held": held.mean(),
        "width": np.median(highs - lows) / (2 * Z * spread) if spread else None,
        "unresolved": int(unresolved.sum()),
        "unresolved_and_held": int((unresolved & held).sum()),
        "values_of_1": int((values == 1).sum()),
    }


def report(results: list[Any], truth: dict[str, float]) -> dict[str, Any]:
    found = [estimates_of(result) for result in results]
    layers = {name: judge([one[name] for one in found], value) for name, value in truth.items()}
    whole = {name: layers.pop(name) for name in ("model", "coverage")}
    varied = [layer for layer in layers.values() if layer["width"]]
    pooled = {
        "held": np.mean([layer["held"] for layer in layers.values()]),
        "least_held": min(layer["held"] for layer in layers.values()),
        "largest_bias": max(abs(layer["bias_in_standard_errors"]) for layer in varied),
        "median_width": np.median([layer["width"] for layer in varied]),
        "largest_width": max(layer["width"] for layer in varied),
        "unresolved": sum(layer["unresolved"] for layer in layers.values()),
        "unresolved_and_held": sum(layer["unresolved_and_held"] for layer in layers.values()),
    }
    trials = statistics.median(result["trials"] for result in results)
    return {"median_trials": trials, **whole, "pooled": pooled, "layers": layers}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a folder or a hub name")
    parser.add_argument("images", type=Path)
    parser.add_argument("campaigns", nargs="+", metavar="CAMPAIGN")
    parser.add_argument("--dtype", default="bf16")
    parser.add_argument("--faults", default="", help="options that narrow them, such as --sites")
    parser.add_argument("--count", type=int, default=24, help="of measured images")
    parser.add_argument("--ties", type=int, default=0, help="of them, those of smallest margin")
    parser.add_argument("--seeds", type=int, default=500)
    parser.add_argument("--faultline", default=Path(__file__).parents[1] / "build/bin/faultline")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        common = [*choose_images(options, scratch), "--protect", "checksum"]
        common += options.faults.split()
        every = run(options, "inject", [*common, "--exhaustive"], scratch / "every.h5")
        reports = {"faults": every["trials"]}
        for campaign in options.campaigns:
            arguments = [*common, *campaign.split()]
            results = [
                run(options, "inject", [*arguments, "--seed", str(seed)], scratch / "one.h5")
                for seed in range(1, options.seeds + 1)
            ]
            truth = find_truth(scratch / "every.h5", "profiled" in campaign)
            reports[campaign] = report(results, truth)
    print(json.dumps(reports, indent=2))


if __name__ == "__main__":
    main()
