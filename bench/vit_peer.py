"""Fault injection as PyTorch tools do it: a forward pass a trial, and a hook that flips a bit.

The model is written out here so that it needs only torch and can take every shortcut that leaves
the method alone: fused QKV and attention, packed weights, patches cut beforehand, and a batch with
one fault for each of its images.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import torch.utils.mkldnn
from torch import Tensor, nn
from torch.nn import functional

BLOCK_LAYERS = ("attn.qkv", "attn.proj", "mlp.fc1", "mlp.fc2")

# From the names of transformers 5 to those of timm, in this order.
RENAMES = {
    r"^(vit|deit)\.(embeddings\.)?": "",
    r"^layers\.": "blocks.",
    r"patch_embeddings\.projection": "patch_embed.proj",
    r"position_embeddings": "pos_embed",
    r"distillation_token": "dist_token",
    r"layernorm_before": "norm1",
    r"layernorm_after": "norm2",
    r"layernorm": "norm",
    r"attention\.o_proj": "attn.proj",
    r"^(cls_)?classifier": "head",
    r"^distillation_classifier": "head_dist",
}


@dataclass
class Weights:
    tensors: dict[str, Tensor]  # by timm's names
    heads: int
    epsilon: float


def synthetic_weights(width: int) -> Weights:
    shapes = {"patch_embed.proj": (width, 3, 16, 16), "norm": (width,), "head": (1000, width)}
    sides = ((3 * width, width), (width, width), (4 * width, width), (width, 4 * width))
    for block in range(12):
        shapes |= {f"blocks.{block}.{name}": side for name, side in zip(BLOCK_LAYERS, sides)}
        shapes |= {f"blocks.{block}.{name}": (width,) for name in ("norm1", "norm2")}
    tensors = {"cls_token": torch.randn(1, 1, width), "pos_embed": torch.randn(1, 197, width) / 10}
    for name, shape in shapes.items():
        noise = torch.randn(shape)
        linear = noise / (2 * noise[0].numel() ** 0.5)
        tensors[f"{name}.weight"] = linear if len(shape) > 1 else 1 + noise / 10
        tensors[f"{name}.bias"] = torch.randn(shape[0]) / 50
    return Weights(tensors, width // 64, 1e-6)


def weights_of(model: Any) -> Weights:
    """From a model of timm or of transformers."""
    if hasattr(model, "blocks"):
        return Weights(model.state_dict(), model.blocks[0].attn.num_heads, model.norm.eps)
    tensors = {}
    for name, tensor in model.state_dict().items():
        for pattern, replacement in RENAMES.items():
            name = re.sub(pattern, replacement, name)
        tensors[name] = tensor
    for name in [name for name in tensors if "attention.q_proj" in name]:
        parts = [tensors.pop(name.replace("q_proj", f"{part}_proj")) for part in "qkv"]
        tensors[name.replace("attention.q_proj", "attn.qkv")] = torch.cat(parts)
    return Weights(tensors, model.config.num_attention_heads, model.config.layer_norm_eps)


def cut_patches(pixels: Tensor, weights: Weights) -> Tensor:
    patch = weights.tensors["patch_embed.proj.weight"].shape[2:]
    return functional.unfold(pixels, patch, stride=patch).transpose(1, 2).contiguous()


@dataclass(frozen=True)
class Setting:
    batch: int
    linear: str  # "default", "mkldnn" or "packed"
    fused_attention: bool


class Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None, kind: str, rows: int) -> None:
        super().__init__()
        self.run: Callable[[Tensor], Tensor] = lambda x: functional.linear(x, weight, bias)
        if kind == "mkldnn":
            dense = nn.Linear(1, 1)
            dense.weight = nn.Parameter(weight, requires_grad=False)
            dense.bias = nn.Parameter(torch.zeros(len(weight)) if bias is None else bias, False)
            self.run = torch.utils.mkldnn.to_mkldnn(dense)
        elif kind == "packed":
            # What torch.compile calls: oneDNN's layout for the weights, and no copy of the input.
            operators = torch.ops.mkldnn
            packed = operators._reorder_linear_weight(weight, rows)
            self.run = lambda x: operators._linear_pointwise(x, packed, bias, "none", [], "")

    def forward(self, x: Tensor) -> Tensor:
        return self.run(x)


class Model:
    def __init__(self, weights: Weights, setting: Setting) -> None:
        self.weights = weights
        self.setting = setting
        tensors = weights.tensors
        self.depth = sum(name.endswith("norm1.weight") for name in tensors)
        self.classifiers = [name for name in ("head", "head_dist") if f"{name}.weight" in tensors]
        self.prefix = torch.cat(
            [tensors[n] for n in ("cls_token", "dist_token") if n in tensors], 1
        )
        blocks = [f"blocks.{block}.{name}" for block in range(self.depth) for name in BLOCK_LAYERS]
        self.layers = {}
        for name in ("patch_embed.proj", *blocks, *self.classifiers):
            tokens = 1 if name in self.classifiers else tensors["pos_embed"].shape[1]
            weight, bias = tensors[f"{name}.weight"].flatten(1), tensors.get(f"{name}.bias")
            self.layers[name] = Linear(weight, bias, setting.linear, setting.batch * tokens)

    def norm(self, name: str, x: Tensor) -> Tensor:
        weight, bias = (self.weights.tensors[f"{name}.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x, weight.shape, weight, bias, self.weights.epsilon)

    def attend(self, qkv: Tensor) -> Tensor:
        q, k, v = qkv.unflatten(2, (3, self.weights.heads, -1)).permute(2, 0, 3, 1, 4)
        if self.setting.fused_attention:
            mixed = functional.scaled_dot_product_attention(q, k, v)
        else:
            mixed = ((q * q.shape[-1] ** -0.5) @ k.transpose(2, 3)).softmax(-1) @ v
        return mixed.transpose(1, 2).flatten(2)

    def __call__(self, patches: Tensor) -> Tensor:
        x = self.layers["patch_embed.proj"](patches)
        x = torch.cat([self.prefix.expand(len(x), -1, -1), x], 1)
        x += self.weights.tensors["pos_embed"]
        for block in range(self.depth):
            qkv, proj, fc1, fc2 = (self.layers[f"blocks.{block}.{name}"] for name in BLOCK_LAYERS)
            x += proj(self.attend(qkv(self.norm(f"blocks.{block}.norm1", x))))
            x += fc2(torch.ops.aten.gelu_(fc1(self.norm(f"blocks.{block}.norm2", x))))
        logits = [
            self.layers[name](self.norm("norm", x[:, token]))
            for token, name in enumerate(self.classifiers)
        ]
        return logits[0] if len(logits) == 1 else (logits[0] + logits[1]) / 2


class Injector:
    """Flips one uniformly drawn bit in the output of one uniformly drawn layer, for each image."""

    def __init__(self, model: Model, patches: Tensor, golden: Tensor) -> None:
        self.model = model
        self.patches = patches
        self.golden = golden
        self.bits = 8 * patches.element_size()
        self.integer = torch.int32 if self.bits == 32 else torch.int16
        self.faults: dict[nn.Module, tuple[Tensor, Tensor]] = {}
        self.layers = list(model.layers.values())

        sizes: list[int] = []
        probes = [
            layer.register_forward_hook(lambda _, __, output: sizes.append(output.numel()))
            for layer in self.layers
        ]
        model(patches[:1])
        for probe, layer in zip(probes, self.layers):
            probe.remove()
            layer.register_forward_hook(self.flip)
        self.sizes = torch.tensor(sizes)

    def flip(self, layer: nn.Module, _: Any, output: Tensor) -> None:
        if layer in self.faults:
            places, masks = self.faults[layer]
            output.view(-1).view(self.integer)[places] ^= masks

    def send(self, values: Tensor) -> Tensor:
        """To the model's device, without waiting for the batch before."""
        on_gpu = self.patches.is_cuda
        return values.pin_memory().to(self.patches.device, non_blocking=True) if on_gpu else values

    def run_batch(self) -> Tensor:
        """How many of the batch's trials corrupted their result."""
        count = self.model.setting.batch
        chosen = torch.randint(len(self.layers), (count,)).sort().values
        sizes = self.sizes[chosen]
        places = self.send(torch.arange(count) * sizes + torch.randint(2**62, (count,)) % sizes)
        masks = self.send((1 << torch.randint(self.bits, (count,))).to(self.integer))
        shares = chosen.bincount(minlength=len(self.layers)).tolist()
        faults = zip(self.layers, shares, places.split(shares), masks.split(shares))
        self.faults = {layer: (place, mask) for layer, share, place, mask in faults if share}

        images = self.send(torch.randint(len(self.patches), (count,)))
        logits = self.model(self.patches[images])
        return ((logits.argmax(1) != self.golden[images]) | ~logits.isfinite().all(1)).sum()
