"""Prints the peak and the iterations of a training step under PyTorch's activation_memory_budget.

The models are those of examples/workloads_jax.py. PyTorch traces and partitions them on fake
tensors, and nothing runs. The first line is for a step that repeats nothing; one for each budget
follows. As for devmem, ops are not fused, an elementwise op may overwrite an input that dies, and
arguments do not count. The weights are updated in place.
"""

import math
import operator
import sys
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from torch._functorch import config, partitioners
from torch._functorch.aot_autograd import aot_function
from torch._inductor.decomposition import select_decomp_table
from torch._subclasses import FakeTensorMode
from torch.nn import functional
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import flop_registry

# A model, its weights, its input and the labels.
Step = tuple[Callable[[Any, Any], Any], Any, Any, Any]


def weight(*shape: int) -> Any:
    return torch.empty(shape, requires_grad=True)


def integers(*shape: int) -> Any:
    return torch.empty(shape, dtype=torch.int64)


def normalize(x: Any, gain: Any, bias: Any, axes: Any) -> Any:
    x = x - x.mean(axes, keepdim=True)
    return x * torch.rsqrt((x * x).mean(axes, keepdim=True) + 1e-5) * gain + bias


def mlp_train() -> Step:
    def model(params: Any, x: Any) -> Any:
        for matrix, bias in params[0]:
            x = torch.relu(x @ matrix + bias)
        return x @ params[1]

    params = [(weight(1024, 1024), weight(1024)) for _ in range(8)], weight(1024, 10)
    return model, params, torch.empty(1024, 1024), integers(1024)


def gpt_train() -> Step:
    layers, d, heads, length, batch, vocabulary = 6, 256, 4, 256, 4, 8192

    def model(params: Any, ids: Any) -> Any:
        table, positions, blocks, gain, bias, head = params
        x = functional.embedding(ids, table) + positions
        for g1, b1, wqkv, wo, g2, b2, up, down in blocks:
            qkv = (normalize(x, g1, b1, -1) @ wqkv).reshape(batch, length, 3 * heads, -1)
            q, k, v = qkv.transpose(1, 2).chunk(3, 1)
            scores = q @ k.transpose(2, 3) * (d // heads) ** -0.5
            visible = torch.ones(length, length, dtype=torch.bool).tril()
            mixed = torch.softmax(torch.where(visible, scores, -1e9), -1) @ v
            x = x + mixed.transpose(1, 2).reshape(x.shape) @ wo
            x = x + functional.gelu(normalize(x, g2, b2, -1) @ up, approximate="tanh") @ down
        return normalize(x, gain, bias, -1) @ head

    shapes = [(d,), (d,), (d, 3 * d), (d, d), (d,), (d,), (d, 4 * d), (4 * d, d)]
    blocks = [[weight(*shape) for shape in shapes] for _ in range(layers)]
    last = weight(d), weight(d), weight(d, vocabulary)
    params = weight(vocabulary, d), weight(length, d), blocks, *last
    return model, params, integers(batch, length), integers(batch, length)


def resnet_train() -> Step:
    def unit(p: Any, x: Any, stride: int = 1) -> Any:
        y = functional.conv2d(x, p[0], stride=stride, padding=p[0].shape[-1] // 2)
        return normalize(y, p[1], p[2], (0, 2, 3))

    def model(params: Any, x: Any) -> Any:
        x = torch.relu(unit(params[0], x))
        for p in params[1]:
            stride = len(p) - 1
            y = unit(p[1], torch.relu(unit(p[0], x, stride)))
            x = torch.relu(y + (unit(p[2], x, 2) if stride == 2 else x))
        return x.mean((2, 3)) @ params[2]

    def conv(k: int, i: int, o: int) -> Any:
        return weight(o, i, k, k), weight(o, 1, 1), weight(o, 1, 1)

    widths = [16] * 4 + [32] * 3 + [64] * 3
    blocks = [
        [conv(3, i, o), conv(3, o, o)] + [conv(1, i, o)] * (i != o) for i, o in pairwise(widths)
    ]
    params = conv(3, 3, 16), blocks, weight(64, 10)
    return model, params, torch.empty(64, 3, 32, 32), integers(64)


STEPS = {"mlp_train": mlp_train, "gpt_train": gpt_train, "resnet_train": resnet_train}


def trace(name: str, partition: Callable[..., Any]) -> list[Any]:
    """Gives the forward graph and the backward graph."""
    graphs: list[Any] = []

    def keep(*arguments: Any, **options: Any) -> Any:
        graphs.extend(modules := partition(*arguments, **options))
        return modules

    with FakeTensorMode():
        model, params, x, labels = STEPS[name]()

        def loss(params: Any, x: Any, labels: Any) -> Any:
            return functional.cross_entropy(model(params, x).flatten(0, -2), labels.flatten())

        table = select_decomp_table()
        aot_function(loss, lambda m, _: m, partition_fn=keep, decompositions=table)(
            params, x, labels
        )
    return [module.graph for module in graphs]


def tensors(node: Any) -> list[Any]:
    return [x for x in tree_leaves(node.meta.get("val")) if isinstance(x, torch.Tensor)]


def is_view(node: Any) -> bool:
    return node.target is operator.getitem or getattr(node.target, "is_view", False)


def count_iterations(node: Any) -> int:
    if node.op != "call_function" or is_view(node):
        return 0
    if formula := flop_registry.get(getattr(node.target, "overloadpacket", None)):
        arguments = torch.fx.map_arg(node.args, lambda x: x.meta["val"])
        return int(formula(*arguments, out_val=node.meta["val"])) // 2
    operands = [x for other in (node, *node.all_input_nodes) for x in tensors(other)]
    return max(int(x.numel()) for x in operands)


def find_peak(forward: Any, backward: Any) -> int:
    """Each buffer is freed after its last use, also one that was saved for the backward pass."""
    nodes = [*forward.nodes, *backward.nodes]
    saved = {node.name: node for node in forward.nodes}
    loss = forward.output_node().args[0][0]
    # The buffers that a node's value lies in, each as its node and a position among its results.
    buffers: dict[Any, list[tuple[Any, int]]] = {}
    ends: dict[tuple[Any, int], float] = {}
    for time, node in enumerate(nodes):
        if node.op == "placeholder":
            buffers[node] = buffers.get(saved.get(node.name), [])
        elif node.target is operator.getitem and not is_view(source := node.args[0]):
            position = sum(x is not None for x in source.meta["val"][: node.args[1]])
            buffers[node] = buffers[source][position:][: len(tensors(node))]
        elif is_view(node):
            buffers[node] = buffers[node.args[0]]
        elif node is not forward.output_node():
            buffers[node] = [(node, i) for i in range(len(tensors(node)))]
            for other in (node, *node.all_input_nodes):
                ends.update(dict.fromkeys(buffers[other], time))
    ends.update(dict.fromkeys(buffers[loss], math.inf))

    def size(buffer: tuple[Any, int]) -> int:
        return int(tensors(buffer[0])[buffer[1]].nbytes)

    live: set[tuple[Any, int]] = set()
    peak = 0
    for time, node in enumerate(nodes):
        made = [buffer for buffer in buffers.get(node, []) if buffer[0] is node]
        dying = {buffer for buffer in live if ends[buffer] == time}
        is_pointwise = torch.Tag.pointwise in getattr(node.target, "tags", ())
        is_in_place = is_pointwise and size(made[0]) in map(size, dying)
        peak = max(peak, sum(map(size, live)) + sum(map(size, made)) * (not is_in_place))
        live = {buffer for buffer in (*live, *made) if ends[buffer] > time}
    return peak


def measure(name: str, partition: Callable[..., Any]) -> None:
    graphs = trace(name, partition)
    iterations = sum(count_iterations(node) for graph in graphs for node in graph.nodes)
    print(find_peak(*graphs), iterations, flush=True)


def main() -> None:
    name, *budgets = sys.argv[1:]
    measure(name, partitioners.default_partition)
    for budget in budgets:
        with config.patch(activation_memory_budget=float(budget)):
            measure(name, partitioners.min_cut_rematerialization_partition)


if __name__ == "__main__":
    main()
