#!/usr/bin/env python3
"""Export a real PyTorch model through torch-mlir, as a program for devmem-run.

    pip install torch torchvision torch-mlir transformers
    examples/export_torch.py resnet18 -o resnet18.mlir
    devmem-run resnet18.mlir -O2 --stats-function=forward

@forward is the model. @main calls it on seeded inputs, prints the largest difference from
PyTorch's output as a share of that output's largest magnitude, and fails above a tolerance.
It also prints a hash of the result's bits, to compare two runs.
Pretrained weights come from the Hugging Face hub.
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch_mlir import fx

TOLERANCE = 1e-4
ELEMENT_TYPES = {torch.float32: "f32", torch.int64: "i64"}


@dataclass
class Model:
    module: torch.nn.Module
    inputs: list[torch.Tensor]  # @main calls the model once with each.
    max_length: int | None = None  # If set, dimension 1 of the input is dynamic.

    def dynamic_shapes(self) -> Any:
        if not self.max_length:
            return None
        return ({1: torch.export.Dim("length", min=2, max=self.max_length)},)


class Output(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """Makes a transformers model return one tensor."""

    def __init__(self, model: torch.nn.Module, field: str) -> None:
        super().__init__()
        self.model, self.field = model, field

    def forward(self, x: torch.Tensor) -> Any:
        # With no mask, transformers looks for packed sequences with a cumulative sum, which
        # torch-mlir lowers to a dialect of its own.
        return getattr(self.model(x, attention_mask=torch.ones_like(x)), self.field)


class TransposedLinear(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """A linear layer whose weight is stored as the product needs it."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = torch.nn.Parameter(layer.weight.T.contiguous()), layer.bias

    def forward(self, x: torch.Tensor) -> Any:
        y = x.flatten(0, -2) @ self.weight
        return (y if self.bias is None else y + self.bias).unflatten(0, x.shape[:-1])


def transpose_weights(module: torch.nn.Module) -> None:
    for name, child in module.named_children():
        if isinstance(child, torch.nn.Linear):
            setattr(module, name, TransposedLinear(child))
        else:
            transpose_weights(child)


def image() -> torch.Tensor:
    return torch.randn(1, 3, 224, 224)


def tokens(length: int) -> torch.Tensor:
    return torch.randint(1000, 30000, (1, length))


def resnet18() -> Model:
    import torchvision
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    model = torchvision.models.resnet18()
    model.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    return Model(model, [image()])


def mobilenet_v2() -> Model:
    """With random weights, and batch statistics that keep the activations from dying out."""
    import torchvision

    model = torchvision.models.mobilenet_v2(
        norm_layer=lambda channels: torch.nn.BatchNorm2d(channels, momentum=1.0)
    )
    model(torch.cat([image(), image()]))
    return Model(model, [image()])


def gpt2(*lengths: int) -> Model:
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(
        "openai-community/gpt2", attn_implementation="eager", use_cache=False
    )
    max_length = model.config.n_positions if len(lengths) > 1 else None
    return Model(Output(model, "logits"), [tokens(n) for n in lengths], max_length)


def bert() -> Model:
    from transformers import AutoModel

    model = AutoModel.from_pretrained(
        "sentence-transformers/all-MiniLM-L6-v2", attn_implementation="eager"
    )
    return Model(Output(model, "last_hidden_state"), [tokens(128)])


MODELS: dict[str, Callable[[], Model]] = {
    "resnet18": resnet18,
    "mobilenet_v2": mobilenet_v2,
    "gpt2": lambda: gpt2(32),
    "gpt2_dynamic": lambda: gpt2(8, 32, 3),
    "bert": bert,
}


def to_linalg(model: Model) -> Any:
    for layer in model.module.modules():  # torch-mlir finds only persistent buffers.
        for name, buffer in list(layer.named_buffers(recurse=False)):
            layer.register_buffer(name, buffer, persistent=True)
    return fx.export_and_import(
        model.module,
        model.inputs[0],
        dynamic_shapes=model.dynamic_shapes(),
        output_type="linalg-on-tensors",
        func_name="forward",
    )


def constant(name: str, value: torch.Tensor, as_type: str) -> str:
    own_type = f"tensor<{''.join(f'{n}x' for n in value.shape)}{ELEMENT_TYPES[value.dtype]}>"
    data = value.contiguous().numpy().tobytes().hex()
    return f"""    {name}_data = arith.constant dense<"0x{data}"> : {own_type}
    {name} = tensor.cast {name}_data : {own_type} to {as_type}
"""


CHECK = """  func.func private @check(%actual: $T, %expected: $T, %scale: f32) {
    %zero = arith.constant dense<0.0> : tensor<f32>
    %worst = linalg.generic {indexing_maps = [$MAP, $MAP, affine_map<($DIMS) -> ()>],
                             iterator_types = [$KINDS]}
        ins(%actual, %expected : $T, $T) outs(%zero : tensor<f32>) {
    ^bb0(%a: f32, %b: f32, %most: f32):
      %difference = arith.subf %a, %b : f32
      %distance = math.absf %difference : f32
      %larger = arith.maximumf %distance, %most : f32
      linalg.yield %larger : f32
    } -> tensor<f32>
    %absolute = tensor.extract %worst[] : tensor<f32>
    %error = arith.divf %absolute, %scale : f32
    vector.print %error : f32
    %seed = arith.constant dense<0> : tensor<i64>
    %prime = arith.constant 1099511628211 : i64
    %hashed = linalg.generic {indexing_maps = [$MAP, affine_map<($DIMS) -> ()>],
                              iterator_types = [$KINDS]}
        ins(%actual : $T) outs(%seed : tensor<i64>) {
    ^bb0(%a: f32, %old: i64):
      %bits = arith.bitcast %a : f32 to i32
      %wide = arith.extui %bits : i32 to i64
      %mixed = arith.xori %old, %wide : i64
      %new = arith.muli %mixed, %prime : i64
      linalg.yield %new : i64
    } -> tensor<i64>
    %hash = tensor.extract %hashed[] : tensor<i64>
    vector.print %hash : i64
    %tolerance = arith.constant $TOLERANCE : f32
    %close = arith.cmpf ole, %error, %tolerance : f32
    cf.assert %close, "the output differs from PyTorch's"
    return
  }
"""


def checking_main(model: Model, input_type: str, output_type: str) -> str:
    body = ""
    for i, x in enumerate(model.inputs):
        expected = model.module(x)
        body += constant(f"%x{i}", x, input_type) + constant(f"%want{i}", expected, output_type)
        body += f"""    %scale{i} = arith.constant {expected.abs().max():.6e} : f32
    %y{i} = call @forward(%x{i}) : ({input_type}) -> {output_type}
    call @check(%y{i}, %want{i}, %scale{i}) : ({output_type}, {output_type}, f32) -> ()
"""
    dims = ", ".join(f"d{i}" for i in range(expected.ndim))
    check = (
        CHECK.replace("$TOLERANCE", f"{TOLERANCE:.1e}")
        .replace("$T", output_type)
        .replace("$MAP", f"affine_map<({dims}) -> ({dims})>")
        .replace("$DIMS", dims)
        .replace("$KINDS", ", ".join(['"reduction"'] * expected.ndim))
    )
    return f"{check}  func.func @main() {{\n{body}    return\n  }}\n"


def add_main(text: str, model: Model) -> str:
    signature = re.search(r"func\.func @forward\(%arg0: (tensor<.*?>)\) -> (tensor<.*?>)", text)
    if not signature:
        raise ValueError("the exported @forward does not take one tensor and return one")
    end = text.index("\n}\n") + 1
    return text[:end] + checking_main(model, *signature.groups()) + text[end:]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("name", choices=MODELS)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument(
        "--elided",
        type=Path,
        metavar="FILE",
        help="also write @forward alone, without its weights: enough to plan, not to run",
    )
    parser.add_argument(
        "--transpose-weights",
        action="store_true",
        help="transpose the weights of linear layers now, and not in each call",
    )
    args = parser.parse_args()

    torch.manual_seed(0)
    with torch.no_grad():
        model = MODELS[args.name]()
        model.module.eval()
        if args.transpose_weights:
            transpose_weights(model.module)
        module = to_linalg(model)
        if args.elided:
            limits = {"large_elements_limit": 64, "large_resource_limit": 64}
            args.elided.write_text(module.operation.get_asm(**limits))
        args.output.write_text(add_main(module.operation.get_asm(), model))


if __name__ == "__main__":
    main()
