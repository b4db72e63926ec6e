"""Trials a second: `faultline inject` against PyTorch forward hooks, on the same cores in one run.

Faults are single bits in a layer's output, uniform over the layers. Set-up is timed apart on both
sides. The peer gets the fastest setting that a short search finds, and the two sides then take
turns. Synthetic models need only torch, and no network. Prints one JSON object.
"""

import argparse
import json
import os
import statistics
import sys
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
import vit_logits
import vit_peer
from measure import experiment
from vit_peer import Injector, Model, Setting, Weights

SYNTHETIC_WIDTHS = {"synthetic/vit-base": 768, "synthetic/deit-tiny": 192}
DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


@dataclass
class Peer:
    weights: Weights
    patches: torch.Tensor
    golden: torch.Tensor

    def injector(self, setting: Setting) -> Injector:
        return Injector(Model(self.weights, setting), self.patches, self.golden)


def load_trained(name: str, folder: Path) -> tuple[Weights, torch.Tensor]:
    reference = vit_logits.load_reference(name)
    files = [f for f in sorted(folder.rglob("*")) if f.suffix.lower() in (".jpg", ".jpeg", ".png")]
    pixels = vit_logits.load_pixels(files, reference.resizers["pillow"])
    weights = vit_peer.weights_of(reference.model)
    logits = Model(weights, Setting(1, "default", True))(vit_peer.cut_patches(pixels[:1], weights))
    torch.testing.assert_close(logits, reference.logits(pixels[:1]), atol=1e-3, rtol=0)
    return weights, pixels


def load_peer(options: argparse.Namespace) -> Peer:
    if options.model in SYNTHETIC_WIDTHS:
        weights = vit_peer.synthetic_weights(SYNTHETIC_WIDTHS[options.model])
        pixels = torch.randn(16, 3, 224, 224)
    else:
        weights, pixels = load_trained(options.model, options.images)
    place = (options.device, DTYPES[options.dtype])
    patches = vit_peer.cut_patches(pixels, weights).to(*place)
    weights.tensors = {name: tensor.to(*place) for name, tensor in weights.tensors.items()}
    model = Model(weights, Setting(8, "default", True))
    return Peer(weights, patches, torch.cat([model(part).argmax(1) for part in patches.split(8)]))


def time_peer(injector: Injector, seconds: float) -> dict[str, float]:
    # Reading a count waits for the device.
    int(injector.run_batch())
    start = time.perf_counter()
    counts = [injector.run_batch()]
    while time.perf_counter() - start < seconds:
        counts.append(injector.run_batch())
    corrupted = int(torch.stack(counts).sum())
    trials = len(counts) * injector.model.setting.batch
    rate = trials / (time.perf_counter() - start)
    return {"trials_per_second": rate, "trials": trials, "sdc": corrupted}


def search(peer: Peer, seconds: float) -> dict[Setting, float]:
    """Varies one thing at a time, from the best setting so far. Each gets two tries."""
    on_gpu = peer.patches.is_cuda
    choices: dict[str, tuple[Any, ...]] = {
        "linear": ("default",) if on_gpu else ("default", "mkldnn", "packed"),
        "batch": (64, 128, 256, 512, 1024, 2048) if on_gpu else (1, 2, 4, 8, 16, 32),
        "fused_attention": (True, False),
    }
    best = Setting(256 if on_gpu else 4, "default", True)
    rates: dict[Setting, float] = {}
    for field, values in choices.items():
        for setting in [replace(best, **{field: value}) for value in values]:
            if setting in rates:
                continue
            try:
                injector = peer.injector(setting)
                rates[setting] = max(
                    time_peer(injector, seconds)["trials_per_second"] for _ in range(2)
                )
            except RuntimeError as problem:
                print(f"peer {setting} does not run: {problem}", file=sys.stderr)
                continue
            print(f"peer {setting}: {rates[setting]:.1f} trials/s", file=sys.stderr)
        best = max(rates, key=rates.__getitem__)
    return rates


def time_faultline(options: argparse.Namespace, seed: int) -> dict[str, Any]:
    command = ["inject", f"model:{options.model}", "-n", str(options.trials), "--seed", str(seed)]
    command += ["--device", options.device, "--dtype", options.dtype, "-j", str(options.jobs)]
    command += ["--sampling", "uniform"]
    command += ["--images", str(options.images)] if options.images else []
    result = experiment(options.faultline, *command).json
    shares = [site["trials"] for site in result["sites"]]
    return {
        "trials_per_second": result["trials"] / result["trial_seconds"],
        "trials": result["trials"],
        "setup_seconds": result["setup_seconds"],
        "layers": len(shares),
        "trials_per_layer": [min(shares), max(shares)],
    }


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a hub name, a folder, or " + " or ".join(SYNTHETIC_WIDTHS))
    parser.add_argument("--images", type=Path)
    parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N")
    parser.add_argument("--dtype", default="fp32", choices=DTYPES)
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("-n", "--trials", type=int, default=2000, help="Faultline's, in a round")
    parser.add_argument("--seconds", type=float, default=10, help="the peer's, in a round")
    parser.add_argument("--search-seconds", type=float, default=1, help="for one try of a setting")
    parser.add_argument("--rounds", type=int, default=3)
    vit_logits.add_faultline_option(parser)
    options = parser.parse_args()
    if options.model not in SYNTHETIC_WIDTHS and not options.images:
        parser.error("a trained model needs --images")
    return options


@torch.inference_mode()
def main() -> None:
    options = parse_options()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.jobs])
    torch.set_num_threads(options.jobs)
    torch.manual_seed(1)

    start = time.perf_counter()
    peer = load_peer(options)
    peer_setup = time.perf_counter() - start
    rates = search(peer, options.search_seconds)
    setting = max(rates, key=rates.__getitem__)
    injector = peer.injector(setting)

    ours, theirs = [], []
    for seed in range(1, options.rounds + 1):
        # Leaves the GPU's memory to Faultline.
        torch.cuda.empty_cache()
        ours.append(time_faultline(options, seed))
        theirs.append(time_peer(injector, options.seconds))
    our_rate, their_rate = (
        statistics.median(run["trials_per_second"] for run in runs) for runs in (ours, theirs)
    )
    report = {
        **{name: getattr(options, name) for name in ("model", "device", "dtype", "jobs")},
        "speedup": our_rate / their_rate,
        "faultline": {"trials_per_second": our_rate, "rounds": ours},
        "peer": {
            "trials_per_second": their_rate,
            "setup_seconds": peer_setup,
            "torch": torch.__version__,
            "setting": asdict(setting),
            "rounds": theirs,
            "search": [{**asdict(key), "trials_per_second": rate} for key, rate in rates.items()],
        },
    }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
