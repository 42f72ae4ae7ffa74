#!/usr/bin/env python3
"""Export the inference of PyTorch models through torch-mlir, as linalg on tensors.

    pip install torch torch-mlir transformers
    examples/workloads_torch.py unet -o unet.mlir

@forward takes the inputs and then the weights, so nothing is downloaded. With --small a model
keeps its structure, and runs in seconds. With --mid it does so once it is optimized.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import nn
from torch_mlir import fx

TOKENS = {"small": 16, "mid": 256, "full": 2048}


class Call(nn.Module):  # type: ignore[misc, unused-ignore]
    """A model, the function that runs it, and inputs of the shapes to export it for."""

    def __init__(self, model: Any, run: Callable[..., Any], *inputs: Any) -> None:
        super().__init__()
        self.model, self.run, self.inputs = model, run, list(inputs)

    def forward(self, *inputs: Any) -> Any:
        return self.run(self.model, *inputs)


class WeightsAsArguments(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, call: Call) -> None:
        super().__init__()
        named = [*call.named_parameters(), *call.named_buffers()]
        self.weights = {name: value.detach() for name, value in named if value.is_floating_point()}
        # As a submodule, the model would be exported with its own weights.
        self.run = partial(torch.func.functional_call, call)

    def forward(self, inputs: list[Any], weights: list[Any]) -> Any:
        return self.run(dict(zip(self.weights, weights, strict=True)), tuple(inputs))


def smollm(scale: str) -> Any:
    """SmolLM2-135M's shapes with 8 of its 30 layers."""
    layers, d, heads, groups, hidden, vocabulary = {
        "small": (2, 24, 6, 2, 48, 128),
        "mid": (4, 144, 9, 3, 384, 2048),
        "full": (8, 576, 9, 3, 1536, 49152),
    }[scale]
    config = transformers.LlamaConfig(
        num_hidden_layers=layers,
        hidden_size=d,
        num_attention_heads=heads,
        num_key_value_heads=groups,
        intermediate_size=hidden,
        vocab_size=vocabulary,
        tie_word_embeddings=True,
        attn_implementation="eager",
    )
    return transformers.LlamaForCausalLM(config)


def smollm_prefill(scale: str) -> Call:
    def run(model: Any, ids: Any) -> Any:
        return model(ids, attention_mask=torch.ones_like(ids), use_cache=False).logits

    return Call(smollm(scale), run, torch.zeros(1, TOKENS[scale], dtype=torch.int64))


def smollm_decode(scale: str) -> Call:
    """One token with transformers' default cache, which grows by concatenation."""

    def run(model: Any, ids: Any, *past: Any) -> Any:
        cache = transformers.DynamicCache(config=model.config)
        for layer, key, value in zip(cache.layers, past[::2], past[1::2], strict=True):
            layer.lazy_initialization(key, value)
            layer.keys, layer.values = key, value
        mask = torch.ones(1, past[0].shape[2] + 1, dtype=torch.int64)
        logits = model(ids, attention_mask=mask, past_key_values=cache).logits
        return *(t for layer in cache.layers for t in (layer.keys, layer.values)), logits

    model = smollm(scale)
    shape = 1, model.config.num_key_value_heads, TOKENS[scale] - 1, model.config.head_dim
    past = [torch.zeros(shape) for _ in range(2 * model.config.num_hidden_layers)]
    return Call(model, run, torch.zeros(1, 1, dtype=torch.int64), *past)


def whisper_encoder(scale: str) -> Call:
    """Whisper-tiny."""
    config = transformers.WhisperConfig(attn_implementation="eager")
    if scale == "small":
        config.update({"d_model": 24, "encoder_layers": 2, "encoder_ffn_dim": 96})
        config.update({"max_source_positions": 20, "num_mel_bins": 8})
    elif scale == "mid":
        config.update({"d_model": 96, "encoder_ffn_dim": 384, "max_source_positions": 300})
    model = transformers.models.whisper.modeling_whisper.WhisperEncoder(config)
    audio = torch.zeros(1, config.num_mel_bins, 2 * config.max_source_positions)
    return Call(model, lambda model, x: model(x).last_hidden_state, audio)


def unet(scale: str) -> Call:
    side, widths = {
        "small": (16, [2, 4, 8]),
        "mid": (96, [8, 16, 32, 64, 128]),
        "full": (256, [32, 64, 128, 256, 512]),
    }[scale]

    def pair(i: int, o: int) -> Any:
        first, second = nn.Conv2d(i, o, 3, padding=1), nn.Conv2d(o, o, 3, padding=1)
        return nn.Sequential(first, nn.ReLU(), second, nn.ReLU())

    def run(model: Any, x: Any) -> Any:
        (first, *downs), ups, last = model
        x, skips = first(x), []
        for down in downs:
            skips.append(x)
            x = down(nn.functional.max_pool2d(x, 2))
        for up in ups:
            x = up(torch.cat([skips.pop(), nn.functional.interpolate(x, scale_factor=2)], 1))
        return last(x)

    downs = nn.ModuleList(pair(i, o) for i, o in zip([3, *widths[:-1]], widths, strict=True))
    ups = nn.ModuleList(pair(3 * o, o) for o in widths[-2::-1])
    model = nn.ModuleList([downs, ups, nn.Conv2d(widths[0], 2, 1)])
    return Call(model, run, torch.zeros(1, 3, side, side))


WORKLOADS: dict[str, Callable[[str], Call]] = {
    "smollm_decode": smollm_decode,
    "smollm_decode_dynamic": smollm_decode,
    "smollm_prefill": smollm_prefill,
    "unet": unet,
    "whisper_encoder": whisper_encoder,
}


def export(name: str, scale: str) -> str:
    call = WORKLOADS[name](scale)
    call.eval()
    model = WeightsAsArguments(call)
    weights = list(model.weights.values())
    shapes = None
    if name == "smollm_decode_dynamic":
        past = {2: torch.export.Dim("past", min=2, max=8191)}
        shapes = [None, *[past] * (len(call.inputs) - 1)], [None] * len(weights)
    module = fx.export_and_import(
        model,
        call.inputs,
        weights,
        dynamic_shapes=shapes,
        output_type="linalg-on-tensors",
        func_name="forward",
    )
    return str(module.operation.get_asm())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workload", choices=WORKLOADS)
    parser.set_defaults(scale="full")
    for scale, what in (("small", "tiny"), ("mid", "moderate")):
        parser.add_argument(
            f"--{scale}", dest="scale", action="store_const", const=scale, help=f"with {what} sizes"
        )
    parser.add_argument("-o", dest="output", type=Path, required=True, metavar="FILE")
    options = parser.parse_args()
    with torch.no_grad():
        options.output.write_text(export(options.workload, options.scale))


if __name__ == "__main__":
    main()
