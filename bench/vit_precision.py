"""The time to a precision on the mismatch rate: Faultline against PyTorch hooks and uniform faults.

Both are timed in CPU seconds. Faultline's are those of a whole command, on all cores. The peer's
are its measured cost a trial on one thread, at the fastest of a few settings, times the trials
that the normal formula asks for; its set-up is not counted. Prints one JSON object.
"""

import argparse
import csv
import glob
import json
import statistics
import sys
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
import vit_logits
import vit_peer
from measure import measure
from vit_peer import Injector, Model, Setting
from vit_trials import load_trained

Z = statistics.NormalDist().inv_cdf(0.995)


def time_peer(options: argparse.Namespace) -> dict[Setting, float]:
    weights, pixels = load_trained(options.model, options.images)
    patches = vit_peer.cut_patches(pixels[:8], weights)
    costs = {}
    for linear in ("default", "mkldnn", "packed"):
        for batch in (1, 4, 8):
            setting = Setting(batch, linear, True)
            injector = Injector(Model(weights, setting), patches, torch.zeros(len(patches)))
            seconds = []
            for _ in range(3):
                start = time.process_time()
                injector.run_batch()
                seconds.append(time.process_time() - start)
            costs[setting] = min(seconds) / batch
    return costs


def time_faultline(options: argparse.Namespace, rest: list[str]) -> dict[str, Any]:
    program, results = options.faultline, options.results
    size = ("-n", options.trials) if options.trials else ("--relative-half-width", options.precision)
    cost = measure(
        *(program, "inject", f"model:{options.model}", "--images", options.images, "--json"),
        *("--device", "cpu", *size, "-o", results, *rest),
    )
    table = measure(program, "report", results, "--table", "layers", "--format", "csv")
    layers = csv.DictReader(table.output.decode().splitlines())
    rate = cost.json["rates"]["sdc"]
    half_width = max(rate["high"] - rate["value"], rate["value"] - rate["low"])
    return {
        "rate": rate,
        "precision_reached": half_width <= options.precision * rate["value"],
        "trials": cost.json["trials"],
        "layers": Counter(layer["resolved"] for layer in layers),
        "seconds": cost.seconds,
        "cpu_seconds": cost.cpu_seconds,
    }


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to Faultline.")
    parser.add_argument("model", help="a hub name or a folder")
    parser.add_argument("images", type=Path)
    parser.add_argument("results", type=Path, help="a new file for the campaign")
    parser.add_argument("--precision", type=float, default=0.1)
    parser.add_argument("-n", "--trials", type=int, help="go on to this many, past the precision")
    vit_logits.add_faultline_option(parser)
    options, rest = parser.parse_known_args()
    if any(options.results.parent.glob(f"{glob.escape(options.results.name)}*")):
        parser.error("the results file or its journal exists, and a resumed run would be mistimed")
    if any(word.startswith("--dtype") for word in rest):
        parser.error("the peer runs in fp32 only")
    torch.set_num_threads(1)

    ours = time_faultline(options, rest)
    if not ours["precision_reached"]:
        sys.exit(f"the precision was not reached: {json.dumps(ours)}")
    costs = time_peer(options)
    setting = min(costs, key=costs.__getitem__)
    rate = ours["rate"]["value"]
    trials = (Z / options.precision) ** 2 * (1 - rate) / rate
    report = {
        "speedup": trials * costs[setting] / ours["cpu_seconds"],
        "faultline": ours,
        "peer": {
            "trials": trials,
            "cpu_seconds": trials * costs[setting],
            "seconds_a_trial": costs[setting],
            "setting": asdict(setting),
            "torch": torch.__version__,
        },
    }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
