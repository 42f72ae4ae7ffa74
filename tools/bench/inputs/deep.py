"""Writes a bufferized transformer of any depth, as inference or as a training step.

A front end and upstream's bufferization would take minutes for these, and are not what is measured.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

# Tokens as queries and as keys, the width, heads, a head's width and the hidden width.
EXTENTS = {"q": 128, "k": 128, "d": 64, "h": 4, "e": 16, "f": 256}


@dataclass(frozen=True)
class Array:
    name: str
    axes: str

    @property
    def type(self) -> str:
        return f"memref<{''.join(f'{EXTENTS[axis]}x' for axis in self.axes)}f32>"


class Model:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.ops = 0
        self.numbers = itertools.count()
        self.weights: list[Array] = []
        # Each result and operand, with what gives the operand's gradient from the result's.
        self.tape: list[tuple[str, Array, Callable[[Array], Array]]] = []

    def compute(self, axes: str, body: str, *inputs: Array, adds: bool = False) -> Array:
        """`body` makes %r of %x0 and so on. If it `adds`, axes that the result lacks are summed."""
        result = Array(f"%v{next(self.numbers)}", axes)
        self.lines.append(f"{result.name} = memref.alloc() : {result.type}")
        if adds:
            self.lines.append(f"linalg.fill ins(%zero : f32) outs({result.name} : {result.type})")
            body += " %s = arith.addf %old, %r : f32"
        loops = list(dict.fromkeys(axes + "".join(x.axes for x in inputs)))
        maps = [
            f"affine_map<({', '.join(loops)}) -> ({', '.join(x.axes)})>" for x in (*inputs, result)
        ]
        kinds = ['"parallel"' if loop in axes else '"reduction"' for loop in loops]
        self.lines.append(
            f"linalg.generic {{indexing_maps = [{', '.join(maps)}],"
            f" iterator_types = [{', '.join(kinds)}]}}"
            f" ins({', '.join(x.name for x in inputs)} : {', '.join(x.type for x in inputs)})"
            f" outs({result.name} : {result.type}) {{"
            f" ^bb0({''.join(f'%x{i}: f32, ' for i in range(len(inputs)))}%old: f32):"
            f" {body} linalg.yield {'%s' if adds else '%r'} : f32 }}"
        )
        self.ops += 1 + adds
        return result

    def contract(self, axes: str, a: Array, b: Array) -> Array:
        adds = bool(set(a.axes + b.axes) - set(axes))
        return self.compute(axes, "%r = arith.mulf %x0, %x1 : f32", a, b, adds=adds)

    def product(self, axes: str, a: Array, b: Array) -> Array:
        result = self.contract(axes, a, b)
        self.tape.append((result.name, a, lambda g: self.contract(a.axes, g, b)))
        self.tape.append((result.name, b, lambda g: self.contract(b.axes, g, a)))
        return result

    def add(self, a: Array, b: Array) -> Array:
        result = self.compute(a.axes, "%r = arith.addf %x0, %x1 : f32", a, b)
        self.tape += [(result.name, x, lambda g: g) for x in (a, b)]
        return result

    def total(self, axes: str, x: Array) -> Array:
        same = "%r = arith.mulf %x0, %one : f32"
        result = self.compute(axes, same, x, adds=True)
        self.tape.append((result.name, x, lambda g: self.compute(x.axes, same, g)))
        return result

    def apply(self, x: Array, body: str, slope: str) -> Array:
        """`slope` makes the derivative %d of the result %x1."""
        result = self.compute(x.axes, body, x)
        chain = f"{slope} %r = arith.mulf %x0, %d : f32"
        self.tape.append(
            (result.name, x, lambda g: self.compute(x.axes, chain, g, Array(result.name, x.axes)))
        )
        return result

    def project(self, axes: str, x: Array, weight_axes: str) -> Array:
        self.weights.append(Array(f"%arg{len(self.weights)}", weight_axes))
        return self.product(axes, x, self.weights[-1])

    def normalize(self, x: Array) -> Array:
        cube = "%t = arith.mulf %x1, %x1 : f32 %u = arith.mulf %t, %x1 : f32"
        slope = f"{cube} %d = arith.mulf %u, %minus_half : f32"
        scale = self.apply(self.product("q", x, x), "%r = math.rsqrt %x0 : f32", slope)
        return self.product("qd", x, scale)

    def layer(self, x: Array) -> Array:
        normal = self.normalize(x)
        as_keys = Array(normal.name, "kd")
        queries = self.project("hqe", normal, "dhe")
        keys, values = (self.project("hke", as_keys, "dhe") for _ in range(2))
        scores = self.product("hqk", queries, keys)
        powers = self.apply(scores, "%r = math.exp %x0 : f32", "%d = arith.mulf %x1, %one : f32")
        slope = "%t = arith.mulf %x1, %x1 : f32 %d = arith.negf %t : f32"
        inverse = self.apply(self.total("hq", powers), "%r = arith.divf %one, %x0 : f32", slope)
        mixed = self.product("qhe", self.product("hqk", powers, inverse), values)
        x = self.add(x, self.project("qd", mixed, "hed"))
        slope = "%t = arith.mulf %x1, %x1 : f32 %d = arith.subf %one, %t : f32"
        hidden = self.project("qf", self.normalize(x), "df")
        hidden = self.apply(hidden, "%r = math.tanh %x0 : f32", slope)
        return self.add(x, self.project("qd", hidden, "fd"))

    def descend(self, loss: Array) -> list[Array]:
        """Gives the new weights."""
        gradients = {loss.name: self.compute("", "%r = arith.addf %one, %zero : f32", loss)}
        for result, operand, pull in reversed(self.tape):
            gradient = pull(gradients[result])
            if operand.name in gradients:
                earlier = Array(gradients[operand.name].name, gradient.axes)
                body = "%r = arith.addf %x0, %x1 : f32"
                gradient = self.compute(gradient.axes, body, earlier, gradient)
            gradients[operand.name] = gradient
        step = "%t = arith.mulf %x1, %minus_half : f32 %r = arith.addf %x0, %t : f32"
        return [self.compute(w.axes, step, w, gradients[w.name]) for w in self.weights]


def build(layers: int, trains: bool) -> tuple[Model, str]:
    model = Model()
    x = start = Array("%x", "qd")
    for _ in range(layers):
        x = model.layer(x)
    results = [x]
    if trains:
        loss = model.product("", x, x)
        results = [*model.descend(loss), loss]
    arguments = [
        f"{w.name}: {w.type}" + f" {{devmem.donated_to = {i} : i64}}" * trains
        for i, w in enumerate(model.weights)
    ]
    types = ", ".join(result.type for result in results)
    lines = [
        f"func.func @forward({', '.join(arguments)}, %x: {start.type}) -> ({types}) {{",
        "%zero = arith.constant 0.0 : f32",
        "%one = arith.constant 1.0 : f32",
        "%minus_half = arith.constant -0.5 : f32",
        *model.lines,
        f"return {', '.join(result.name for result in results)} : {types}",
    ]
    return model, "\n  ".join(lines) + "\n}\n"


def write_transformer(ops: int, trains: bool) -> str:
    """Has as many layers as give at least `ops` linalg ops. Training donates the weights."""
    one, two = (build(layers, trains)[0].ops for layers in (1, 2))
    return build(1 - (one - ops) // (two - one), trains)[1]
