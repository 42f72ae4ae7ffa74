#!/usr/bin/env python3
"""Export training steps and a decoder from JAX, as linalg on tensors.

    pip install jax iree-base-compiler
    examples/workloads_jax.py gpt_train -o gpt_train.mlir

@forward takes the state that the step updates and then its other inputs. It returns the new
state, and last the loss or the logits. With --small a model keeps its structure, and runs in
seconds. With --mid it does so once it is optimized.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax._src.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo

Function = Callable[..., Any]
# A step, and the shapes of its arguments. The first is the state.
Workload = tuple[Function, tuple[Any, ...]]
Wrapper = Callable[[Function], Function]


def f32(*shape: int) -> Any:
    return jax.ShapeDtypeStruct(shape, jnp.float32)


def i32(*shape: int) -> Any:
    return jax.ShapeDtypeStruct(shape, jnp.int32)


def unwrapped(function: Function) -> Function:
    return function


def cross_entropy(logits: Any, labels: Any) -> Any:
    hit = labels[..., None] == jnp.arange(logits.shape[-1])
    return -jnp.where(hit, jax.nn.log_softmax(logits), 0).sum(-1).mean()


def sgd(model: Function, *shapes: Any) -> Workload:
    def forward(params: Any, x: Any, y: Any) -> Any:
        loss, grads = jax.value_and_grad(lambda p: cross_entropy(model(p, x), y))(params)
        return jax.tree.map(lambda p, g: p - 0.01 * g, params, grads), loss

    return forward, shapes


def normalize(x: Any, gain: Any, bias: Any, axes: Any) -> Any:
    x = x - x.mean(axes, keepdims=True)
    return x * lax.rsqrt((x * x).mean(axes, keepdims=True) + 1e-5) * gain + bias


def mlp_train(scale: str, wrap: Wrapper = unwrapped) -> Workload:
    sizes = {"small": (8, 16, 8), "mid": (256, 192, 8), "full": (1024, 1024, 8)}
    batch, width, layers = sizes[scale]
    layer = wrap(lambda p, x: jnp.maximum(x @ p[0] + p[1], 0))

    def model(params: Any, x: Any) -> Any:
        for p in params[0]:
            x = layer(p, x)
        return x @ params[1]

    params = [(f32(width, width), f32(width))] * layers, f32(width, 10)
    return sgd(model, params, f32(batch, width), i32(batch))


def gpt_train(scale: str, wrap: Wrapper = unwrapped, scan: bool = False) -> Workload:
    layers, d, heads, length, batch, vocabulary = {
        "small": (2, 16, 2, 8, 2, 64),
        "mid": (4, 64, 4, 128, 2, 1024),
        "full": (6, 256, 4, 256, 4, 8192),
    }[scale]

    @wrap
    def block(p: Any, x: Any) -> Any:
        g1, b1, wqkv, wo, g2, b2, up, down = p
        qkv = (normalize(x, g1, b1, -1) @ wqkv).reshape(batch, length, 3 * heads, -1)
        q, k, v = jnp.split(qkv.transpose(0, 2, 1, 3), 3, 1)
        scores = jnp.einsum("bhqd,bhkd->bhqk", q, k) * (d // heads) ** -0.5
        weights = jax.nn.softmax(jnp.where(jnp.tri(length, dtype=bool), scores, -1e9))
        mixed = jnp.einsum("bhqk,bhkd->bhqd", weights, v)
        x = x + mixed.transpose(0, 2, 1, 3).reshape(x.shape) @ wo
        return x + jax.nn.gelu(normalize(x, g2, b2, -1) @ up) @ down

    # The usual gradient is a scatter, which StableHLO cannot lower to linalg.
    embed = jax.custom_vjp(lambda table, ids: table.at[ids].get(mode="promise_in_bounds"))
    embed.defvjp(
        lambda table, ids: (embed(table, ids), ids),
        lambda ids, g: (jnp.einsum("bsv,bsd->vd", jax.nn.one_hot(ids, vocabulary), g), None),
    )

    def model(params: Any, ids: Any) -> Any:
        table, positions, blocks, gain, bias, head = params
        x = embed(table, ids) + positions
        if scan:
            x = lax.scan(lambda x, p: (block(p, x), None), x, blocks)[0]
        else:
            for p in blocks:
                x = block(p, x)
        return normalize(x, gain, bias, -1) @ head

    shapes = [(d,), (d,), (d, 3 * d), (d, d), (d,), (d,), (d, 4 * d), (4 * d, d)]
    blocks = [f32(layers, *s) for s in shapes] if scan else [[f32(*s) for s in shapes]] * layers
    params = f32(vocabulary, d), f32(length, d), blocks, f32(d), f32(d), f32(d, vocabulary)
    return sgd(model, params, i32(batch, length), i32(batch, length))


def resnet_train(scale: str, wrap: Wrapper = unwrapped) -> Workload:
    """ResNet-20 for CIFAR, with batch statistics."""
    batch, side, c = {"small": (2, 8, 2), "mid": (8, 32, 8), "full": (64, 32, 16)}[scale]

    def unit(p: Any, x: Any, stride: int = 1) -> Any:
        layout = ("NHWC", "HWIO", "NHWC")
        y = lax.conv_general_dilated(x, p[0], (stride, stride), "SAME", dimension_numbers=layout)
        return normalize(y, p[1], p[2], (0, 1, 2))

    @wrap
    def block(p: Any, x: Any) -> Any:
        stride = len(p) - 1  # A block with a projection halves the image.
        y = unit(p[1], jnp.maximum(unit(p[0], x, stride), 0))
        return jnp.maximum(y + (unit(p[2], x, 2) if stride == 2 else x), 0)

    def model(params: Any, x: Any) -> Any:
        x = jnp.maximum(unit(params[0], x), 0)
        for p in params[1]:
            x = block(p, x)
        return x.mean((1, 2)) @ params[2]

    def conv(k: int, i: int, o: int) -> Any:
        return f32(k, k, i, o), f32(o), f32(o)

    widths = [c, c, 2 * c] if scale == "small" else [c] * 4 + [2 * c] * 3 + [4 * c] * 3
    blocks = [
        [conv(3, i, o), conv(3, o, o)] + [conv(1, i, o)] * (i != o) for i, o in pairwise(widths)
    ]
    params = conv(3, 3, c), blocks, f32(widths[-1], 10)
    return sgd(model, params, f32(batch, side, side, 3), i32(batch))


def llama_decode(scale: str) -> Workload:
    """One token, with SmolLM2-135M's shapes and 8 of its 30 layers. The cache is static."""
    layers, d, heads, groups, hidden, vocabulary, length = {
        "small": (2, 24, 6, 2, 48, 128, 16),
        "mid": (4, 144, 9, 3, 384, 2048, 256),
        "full": (8, 576, 9, 3, 1536, 49152, 2048),
    }[scale]
    size = d // heads

    def rms(x: Any, gain: Any) -> Any:
        return x * lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-5) * gain

    def split(x: Any) -> Any:
        return x.reshape(1, -1, size).transpose(1, 0, 2)

    def forward(caches: Any, params: Any, ids: Any, at: Any) -> Any:
        table, blocks, gain = params
        x, where = table.at[ids].get(mode="promise_in_bounds"), at + jnp.arange(1)
        angles = where[:, None] * jnp.exp(jnp.arange(size // 2) * (-23.0 / size))
        cos, sin = jnp.cos(angles), jnp.sin(angles)

        def rotate(x: Any) -> Any:
            a, b = jnp.split(x, 2, -1)
            return jnp.concatenate([a * cos - b * sin, b * cos + a * sin], -1)

        for n, (g1, wq, wk, wv, wo, g2, gate, up, down) in enumerate(blocks):
            h = rms(x, g1)
            q, k, v = rotate(split(h @ wq)), rotate(split(h @ wk)), split(h @ wv)
            k = caches[2 * n] = lax.dynamic_update_slice(caches[2 * n], k, (0, at, 0))
            v = caches[2 * n + 1] = lax.dynamic_update_slice(caches[2 * n + 1], v, (0, at, 0))
            scores = jnp.einsum("grqd,gkd->grqk", q.reshape(groups, -1, 1, size), k)
            visible = jnp.arange(length) <= where[:, None]
            weights = jax.nn.softmax(jnp.where(visible, scores * size**-0.5, -1e9))
            mixed = jnp.einsum("grqk,gkd->grqd", weights, v).reshape(heads, 1, size)
            x = x + mixed.transpose(1, 0, 2).reshape(1, d) @ wo
            h = rms(x, g2)
            x = x + (jax.nn.silu(h @ gate) * (h @ up)) @ down
        return caches, jnp.einsum("sd,vd->sv", rms(x, gain), table)

    kv = groups * size
    shapes = [(d,), (d, d), (d, kv), (d, kv), (d, d), (d,), (d, hidden), (d, hidden), (hidden, d)]
    params = f32(vocabulary, d), [[f32(*s) for s in shapes]] * layers, f32(d)
    return forward, ([f32(groups, length, size)] * (2 * layers), params, i32(1), i32())


WORKLOADS: dict[str, Callable[[str], Workload]] = {
    "mlp_train": mlp_train,
    "mlp_train_remat": partial(mlp_train, wrap=jax.checkpoint),
    "gpt_train": gpt_train,
    "gpt_train_remat": partial(gpt_train, wrap=jax.checkpoint),
    "gpt_train_scan": partial(gpt_train, scan=True),
    "resnet_train": resnet_train,
    "resnet_train_remat": partial(resnet_train, wrap=jax.checkpoint),
    "llama_decode": llama_decode,
}


def drop_barrier(op: Any) -> Any:
    if op.name == "stablehlo.optimization_barrier":
        for result, operand in zip(op.results, op.operands, strict=True):
            result.replace_all_uses_with(operand)
        op.erase()
    return ir.WalkResult.ADVANCE


def to_linalg(program: str) -> str:
    """Converts the StableHLO of a lowered JAX function. Loops need IREE's `iree-opt`."""
    stablehlo.register_stablehlo_passes()
    with make_ir_context():
        module = ir.Module.parse(program)
        module.operation.walk(drop_barrier)
        for name in list(module.operation.attributes):
            del module.operation.attributes[name]
        passes = "builtin.module(func.func(stablehlo-legalize-to-linalg),canonicalize)"
        passmanager.PassManager.parse(passes).run(module.operation)
        del module.body.operations[0].attributes["res_attrs"]
        text = str(module).replace("public @main(", "@forward(")
    if "stablehlo.while" not in text:
        return text
    tool = str(Path(sys.executable).with_name("iree-opt"))
    flag = "--pass-pipeline=builtin.module(func.func(iree-stablehlo-legalize-control-flow))"
    return subprocess.check_output([tool, flag], input=text, text=True)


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
    step, shapes = WORKLOADS[options.workload](options.scale)
    options.output.write_text(to_linalg(jax.jit(step).lower(*shapes).as_text()))


if __name__ == "__main__":
    main()
