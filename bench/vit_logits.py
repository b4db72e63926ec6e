"""Compares Faultline's fp32 logits with those of transformers or timm, on a folder of images.

Both sides read the same files. With Pillow 13 or later as the reference's resizer, they also see
the same pixels. transformers resizes with torchvision by default, so that is compared too, by top
class alone. Prints one JSON object; exits with 1 if the two sides disagree.
"""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from measure import ROOT, experiment

TOLERANCE = 1e-3
LEAST_AGREEMENT = 249 / 250


@dataclass
class Reference:
    model: Any
    logits: Callable[[torch.Tensor], torch.Tensor]
    resizers: dict[str, Callable[[Any], torch.Tensor]]


def add_faultline_option(parser: argparse.ArgumentParser) -> None:
    built = ROOT / "build/bin/faultline"
    parser.add_argument("--faultline", type=Path, default=built, help="the program to run")


def load_timm(name: str) -> Reference:
    import timm

    source = "local-dir" if Path(name).is_dir() else "hf-hub"
    model = timm.create_model(f"{source}:{name}", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    return Reference(model, model, {"pillow": transform})


def load_transformers(name: str) -> Reference:
    import transformers

    model = transformers.AutoModelForImageClassification.from_pretrained(name, dtype=torch.float32)

    def resizer(backend: str) -> Callable[[Any], torch.Tensor]:
        processor = transformers.AutoImageProcessor.from_pretrained(name, backend=backend)
        return lambda image: processor(image, return_tensors="pt").pixel_values[0]

    resizers = {"pillow": resizer("pil"), "torchvision": resizer("torchvision")}
    return Reference(model.eval(), lambda pixels: model(pixels).logits, resizers)


def load_reference(name: str) -> Reference:
    from huggingface_hub import hf_hub_download

    local = Path(name) / "config.json"
    path = local if local.exists() else Path(hf_hub_download(name, "config.json"))
    is_timm = "architecture" in json.loads(path.read_text(encoding="utf-8"))
    return load_timm(name) if is_timm else load_transformers(name)


def load_pixels(files: list[Path], resizer: Callable[[Any], torch.Tensor]) -> torch.Tensor:
    from PIL import Image, ImageOps

    return torch.stack(
        [resizer(ImageOps.exif_transpose(Image.open(f)).convert("RGB")) for f in files]
    )


@torch.inference_mode()
def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a hub name or a folder")
    parser.add_argument("images", type=Path)
    parser.add_argument("--device", default="cpu", help="Faultline's; the reference is on the CPU")
    add_faultline_option(parser)
    options = parser.parse_args()

    command = ["verify", f"model:{options.model}", "--images", str(options.images)]
    images = experiment(options.faultline, *command, "--device", options.device).json["images"]
    files = [options.images / image["file"] for image in images]
    our_logits = torch.tensor([image["logits"] for image in images])
    our_classes = torch.tensor([image["top1"] for image in images])

    reference = load_reference(options.model)
    results = {}
    for name, resizer in reference.resizers.items():
        batches = (files[start : start + 8] for start in range(0, len(files), 8))
        logits = torch.cat([reference.logits(load_pixels(batch, resizer)) for batch in batches])
        results[name] = {
            "largest_logit_difference": (logits - our_logits).abs().max().item(),
            "same_top_class": int((logits.argmax(1) == our_classes).sum()),
        }
    passed = results["pillow"]["largest_logit_difference"] <= TOLERANCE and all(
        result["same_top_class"] / len(files) >= LEAST_AGREEMENT for result in results.values()
    )
    report = {"model": options.model, "images": len(files), "resized_by": results, "passed": passed}
    print(json.dumps(report, indent=2))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
