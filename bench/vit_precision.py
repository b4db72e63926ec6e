"""The time to a precision on the mismatch rate: Faultline against PyTorch hooks and uniform faults.

Both are timed in CPU seconds on one thread, so the machine may be busy. Faultline's time is that
of a whole command. The peer's is its measured cost a trial, at the fastest of a few settings,
times the trials that the normal formula asks for; its set-up is not counted. Prints one JSON
object.
"""

import argparse
import json
import resource
import statistics
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
import vit_logits
import vit_peer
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
    command = ["inject", f"model:{options.model}", "--images", str(options.images), "-j", "1"]
    command += ["--device", "cpu", "--relative-half-width", str(options.precision), *rest]
    result: dict[str, Any] = vit_logits.run_faultline(options.faultline, command)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return result | {"cpu_seconds": used.ru_utime + used.ru_stime}


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to Faultline.")
    parser.add_argument("model", help="a hub name or a folder")
    parser.add_argument("images", type=Path)
    parser.add_argument("--precision", type=float, default=0.1)
    vit_logits.add_faultline_option(parser)
    options, rest = parser.parse_known_args()
    torch.set_num_threads(1)

    ours = time_faultline(options, rest)
    costs = time_peer(options)
    setting = min(costs, key=costs.__getitem__)
    rate = ours["rates"]["sdc"]["value"]
    trials = (Z / options.precision) ** 2 * (1 - rate) / rate
    report = {
        "rate": ours["rates"]["sdc"],
        "speedup": trials * costs[setting] / ours["cpu_seconds"],
        "faultline": {name: ours[name] for name in ("precision_reached", "trials", "cpu_seconds")},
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
