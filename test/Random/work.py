"""Counts a function's work from its text, by running nothing but its arithmetic on indices.

It shares nothing with the counts that `fit` makes. The text is what mlir-opt prints with FLAGS.
"""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

FLAGS = ["--linalg-generalize-named-ops", "--mlir-print-local-scope"]
NAME = r"%[\w#.$-]*[\w]"
MEMREF = r"memref<((?:[\d?]+x)*)(\w+)(?:, strided<\[(.*?)\])?"
ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    **dict.fromkeys(("divsi", "divui", "floordivsi"), operator.floordiv),
    **dict.fromkeys(("remsi", "remui"), operator.mod),
    **dict.fromkeys(("ceildivsi", "ceildivui"), lambda a, b: -(-a // b)),
    **dict.fromkeys(("minsi", "minui"), min),
    **dict.fromkeys(("maxsi", "maxui"), max),
}
COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


class Unknown(Exception):
    """The work depends on something that is not followed."""


@dataclass
class Work:
    """`bytes` has each element that an op reads or writes once for each operand."""

    iterations: int = 0
    bytes: int = 0


@dataclass
class Op:
    results: list[str]
    name: str
    text: str
    regions: list[list["Op"]] = field(default_factory=list)


def parse(module: str) -> dict[str, Op]:
    """Gives the functions. The text of an op includes the line that ends its regions."""
    top: list[Op] = []
    stack = [top]
    for line in map(str.strip, module.splitlines()):
        if line.startswith("}") and len(stack) > 1:
            stack.pop()
            stack[-1][-1].text += line
        elif match := re.match(r"(?:(%[^=]*) = )?([\w.]+)(.*)", line):
            results = re.findall(NAME, match[1] or "")
            if count := re.search(r":(\d+)", match[1] or ""):
                results = [f"{results[0]}#{i}" for i in range(int(count[1]))]
            stack[-1].append(Op(results, match[2], match[3]))
        elif line.startswith("(") and line.endswith("{") and stack[-1]:
            pass  # The region of a linalg.map or linalg.reduce.
        else:
            continue
        if line.endswith("{"):
            stack[-1][-1].regions.append([])
            stack.append(stack[-1][-1].regions[-1])
    functions = [op for op in top[0].regions[0] if op.name == "func.func"]
    return {re.findall(r"@[\w.$]+", op.text)[0]: op for op in functions}


def evaluate_affine(text: str, operands: list[int]) -> list[int]:
    match = re.search(r"affine_map<(.*?) -> \((.*)\)>", text)
    assert match
    names = dict(zip(re.findall(r"\w+", match[1]), operands, strict=True))
    code = match[2].replace("floordiv", "//").replace("mod", "%")
    if "ceildiv" in code:
        raise Unknown(text)
    return list(eval(f"[{code}]", {}, names))


class Counter:
    """An index is a number, a memref is its shape, and anything else is None.

    Both arms of a branch count if its condition is not known.
    """

    def __init__(self, module: str) -> None:
        self.functions = parse(module)
        self.work = Work()

    def count(self, function: str, extent: int | None = None) -> Work:
        """`extent` is the first argument if that is an index, and each dynamic extent of one."""
        self.work = Work()
        header = self.functions[function].text.partition(" -> ")[0]
        arguments: list[Any] = []
        for kind in re.findall(rf"{NAME}: ([^,) ]+)", header):
            if match := re.match(MEMREF, kind):
                arguments.append([extent if e == "?" else int(e) for e in match[1].split("x")[:-1]])
            else:
                arguments.append(extent if kind == "index" and not arguments else None)
        self.call(function, arguments)
        return self.work

    def call(self, function: str, arguments: list[Any]) -> list[Any]:
        op = self.functions[function]
        if not op.regions:
            return []
        names = re.findall(rf"({NAME}): ", op.text)
        return self.run(op.regions[0], dict(zip(names, arguments, strict=True)))

    def run(self, block: list[Op], values: dict[str, Any]) -> list[Any]:
        for op in block:
            operands = [values.get(name) for name in re.findall(NAME, op.text)]
            if op.name in ("scf.yield", "return", "func.return"):
                return operands
            if op.name.startswith("cf.") and op.name != "cf.assert":
                raise Unknown(op.name)
            results = self.execute(op, operands, values)
            values.update(zip(op.results, results + [None] * len(op.results), strict=False))
        return []

    def execute(self, op: Op, operands: list[Any], values: dict[str, Any]) -> list[Any]:
        dialect, _, name = op.name.rpartition(".")
        if dialect == "linalg" or op.name in ("memref.copy", "bufferization.clone"):
            self.add_work(op, operands * (2 if name == "clone" else 1))
            return operands[:1]
        if name == "call":
            return self.call(re.findall(r"@[\w.$]+", op.text)[0], operands)
        if op.name == "scf.for":
            return self.run_loop(op, operands, values)
        if op.name == "scf.if":
            taken = op.regions if operands[0] is None else op.regions[not operands[0] :][:1]
            results = [self.run(region, values) for region in taken]
            if len(results) < 2:
                return results[0] if results else []
            return [a if a == b else None for a, b in zip(*results, strict=True)]
        if op.regions:
            raise Unknown(op.name)
        if dialect == "memref":
            return [self.shape_of(op, operands, values)]
        if name == "constant":
            word = op.text.split()[0]
            return [
                int(word) if re.fullmatch(r"-?\d+", word) else {"true": 1, "false": 0}.get(word)
            ]
        if name == "select" and operands[0] is None:
            return [operands[1] if operands[1] == operands[2] else None]
        if name == "select":
            return [operands[1 if operands[0] else 2]]
        if None in operands:
            return []
        if dialect == "affine":
            return [(max if name == "max" else min)(evaluate_affine(op.text, operands))]
        if name == "cmpi":
            return [int(COMPARISONS[op.text.partition(",")[0][-2:]](*operands))]
        if name.startswith("index_cast"):
            return operands
        return [ARITHMETIC[name](*operands)] if name in ARITHMETIC else []

    def run_loop(self, op: Op, operands: list[Any], values: dict[str, Any]) -> list[Any]:
        index, _, _, _, *carried = re.findall(NAME, op.text)
        if None in operands[1:4]:
            raise Unknown("the bounds of a loop")
        state = operands[5::2]
        for values[index] in range(*operands[1:4]):
            values.update(zip(carried[::2], state, strict=True))
            state = self.run(op.regions[0], values)
        return state

    def shape_of(self, op: Op, operands: list[Any], values: dict[str, Any]) -> Any:
        name = op.name.removeprefix("memref.")
        if name == "dim":
            return operands[0] and operands[0][operands[1]]
        types = re.findall(MEMREF, op.text)
        if not op.results or name == "load" or name.startswith("extract"):
            return None
        shape = [None if e == "?" else int(e) for e in types[-1][0].split("x")[:-1]]
        if None not in shape:
            return shape
        lists = re.findall(r"\[([^][]*)\]", op.text.partition(" : memref")[0])
        if name in ("alloc", "alloca", "view"):
            dynamic = operands[2 * (name == "view") :]
        elif name in ("subview", "reinterpret_cast", "expand_shape"):
            sizes = lists[-1 if name == "expand_shape" else 1]
            dynamic = [values.get(size) for size in re.findall(NAME, sizes)]
        elif not operands or not operands[0] or None in operands[0]:
            return shape
        elif name == "collapse_shape":
            return [math.prod(operands[0][int(i)] for i in group.split(",")) for group in lists]
        elif name == "transpose":
            return [operands[0][int(i)] for i in re.findall(r"d(\d+)", op.text.split("->")[1])]
        else:
            return operands[0]
        return [dynamic.pop(0) if extent is None else extent for extent in shape]

    def add_work(self, op: Op, shapes: list[Any]) -> None:
        # A scalar operand has no shape.
        shapes = [shape if isinstance(shape, list) else None for shape in shapes]
        memrefs = [shape for shape in shapes if shape is not None]
        types = re.findall(MEMREF, op.text)
        if len(memrefs) != len(types) or any(None in shape for shape in memrefs):
            raise Unknown(f"the shapes of {op.name}{op.text}")
        for shape, (_, element, strides) in zip(memrefs, types, strict=True):
            steps = strides.split(", ") if strides else ["1"] * len(shape)
            distinct = math.prod(e for e, step in zip(shape, steps, strict=True) if step != "0")
            self.work.bytes += distinct * -(-int(re.sub(r"\D", "", element) or 64) // 8)
        if op.name != "linalg.generic":
            self.work.iterations += max(map(math.prod, memrefs))
            return
        # MLIR 23 may repeat the maps in a later attribute.
        own = op.text.partition("iterator_types")[0]
        maps = re.findall(r"affine_map<\((.*?)\) -> \((.*?)\)>", own)
        extents: dict[str, int] = {}
        for (_, results), shape in zip(maps, shapes, strict=True):
            for result, extent in zip(results.split(", "), shape or [], strict=False):
                extents.setdefault(result, extent)
        self.work.iterations += math.prod(extents[loop] for loop in re.findall(r"\w+", maps[0][0]))
