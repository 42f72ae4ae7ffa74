"""Writes the functions of graph.py's programs: their buffers, blocks and linalg.generic ops."""

import contextlib
import itertools
import math
import re
from dataclasses import dataclass, field

# The one dynamic extent of a program.
DYNAMIC = None
EXTENTS = (1, 2, 3, 4, 4, 6, 6, 7, 8, 8, 12, 12, 13, 16, 16, 24, 24)
MAX_ELEMENTS, MAX_ITERATIONS = 5000, 40000
ELEMENT_BYTES = {"f32": 4, "f64": 8, "i32": 4, "i16": 2, "i8": 1, "i1": 1}


def show(number):
    return "?" if number is None else str(number)


def times(a, b):
    return 0 if 0 in (a, b) else None if None in (a, b) else a * b


def join(items):
    return ", ".join(map(str, items))


@dataclass(eq=False)
class Buffer:
    """What a value and its views share. `magnitude` estimates its largest element."""

    names: list = field(default_factory=list)
    magnitude: float = 2
    is_writable: bool = True
    is_read: bool = False


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple
    element: str
    buffer: Buffer
    layout: tuple | None = None  # The strides and the offset, unless it has the identity layout.

    @property
    def rank(self):
        return len(self.shape)

    @property
    def is_static(self):
        return DYNAMIC not in self.shape

    @property
    def strides(self):
        if self.layout:
            return self.layout[0]
        return tuple(itertools.accumulate(self.shape[:0:-1], times, initial=1))[::-1][: self.rank]

    @property
    def offset(self):
        return self.layout[1] if self.layout else 0

    @property
    def is_writable(self):
        return self.buffer.is_writable and 0 not in self.strides

    @property
    def type(self):
        layout = f", strided<[{join(map(show, self.strides))}], offset: {show(self.offset)}>"
        shape = "".join(f"{show(extent)}x" for extent in self.shape)
        return f"memref<{shape}{self.element}{layout if self.layout else ''}>"

    @property
    def whole(self):
        """As an operand with the identity map."""
        return self, range(self.rank)


@dataclass
class Block:
    values: list
    statements: list = field(default_factory=list)
    owned: list = field(default_factory=list)


def typed(values):
    return f"{join(v.name for v in values)} : {join(v.type for v in values)}"


class Builder:
    """One function. A callee's arguments come from its `caller`."""

    def __init__(self, program, name, caller=None):
        self.program, self.name, self.caller = program, name, caller
        self.blocks = [Block([])]
        self.constants = {}
        # Each parameter, and what a call passes for it.
        self.arguments = []
        self.indices = []  # Of the loops around the statement, each below 3.
        self.numbers = itertools.count()

    @property
    def random(self):
        return self.program.random

    @property
    def values(self):
        return self.blocks[-1].values

    def chance(self, share):
        return self.random.random() < share

    def fresh_name(self):
        return f"%v{next(self.numbers)}"

    def emit(self, text):
        self.blocks[-1].statements.append(text)

    def define(self, text):
        self.emit(f"{(name := self.fresh_name())} = {text}")
        return name

    def constant(self, number, kind="index"):
        if number is DYNAMIC:
            return "%n"
        return self.constants.setdefault(f"{number} : {kind}", f"%c{len(self.constants)}")

    def sizes(self, shape):
        return join("%n" if extent is DYNAMIC else extent for extent in shape)

    def count(self, shape):
        return math.prod(self.program.bound if e is DYNAMIC else e for e in shape)

    def extent(self, others=(), limit=MAX_ELEMENTS):
        """One that may join `others`. A program has few, so that its values fit together."""
        fitting = [e for e in self.program.extents if self.count([*others, e]) <= limit]
        return self.random.choice(fitting or [1])

    def shape(self, rank, limit=MAX_ELEMENTS):
        shape = []
        for _ in range(rank):
            shape.append(self.extent(shape, limit))
        return tuple(shape)

    def value(self, name, shape, element, buffer=None, layout=None):
        buffer = buffer or Buffer()
        buffer.names.append(name)
        return Value(name, tuple(shape), element, buffer, layout)

    def own(self, name, shape, element="f32"):
        self.blocks[-1].owned.append(value := self.value(name, shape, element))
        return value

    def allocate(self, shape, element="f32", may_be_local=True):
        is_local = may_be_local and DYNAMIC not in shape and not self.indices and self.chance(0.01)
        value = (self.value if is_local else self.own)(self.fresh_name(), shape, element)
        extents = join(["%n"] * value.shape.count(DYNAMIC))
        aligned = " {alignment = 64 : i64}" * self.program.is_aligned
        self.emit(f"{value.name} = memref.alloc{'a' * is_local}({extents}){aligned} : {value.type}")
        return value

    def offer(self, value):
        """Lets later steps use a value that has been written."""
        self.values.append(value)
        return value

    def parameter(self, passed):
        value = self.value(
            self.fresh_name(), passed.shape, passed.element, passed.buffer, passed.layout
        )
        self.arguments.append((value, passed))
        return value

    def weight(self, shape):
        """An f32 value from outside of the function."""
        shape = tuple(shape)
        known = [v for v, _ in self.arguments if (v.shape, v.element) == (shape, "f32")]
        if known and self.chance(0.5):
            return self.random.choice(known)
        if self.caller:
            return self.parameter(self.caller.operand(shape))
        passed = self.program.provide(shape)
        if not passed.name.startswith("@") or (self.program.is_serial and self.chance(0.2)):
            return self.parameter(passed)
        name = self.define(f"memref.get_global {passed.name} : {passed.type}")
        return self.value(name, shape, "f32", passed.buffer)

    def operand(self, shape):
        fits = self.find(lambda v: v.shape == tuple(shape) and v.element == "f32")
        return fits if fits and self.chance(0.5) else self.weight(shape)

    def find(self, test=lambda _: True):
        """Prefers the latest value, which makes chains, and then any, which makes long lives."""
        fitting = [value for value in self.values if test(value)]
        if fitting:
            return fitting[-1] if self.chance(0.65) else self.random.choice(fitting)
        return None

    def pick(self, ranks=(1, 2, 3, 4), test=lambda _: True):
        """An f32 value. A new one is a static argument, which need not pass the `test`."""
        found = self.find(lambda v: v.rank in ranks and v.element == "f32" and test(v))
        if found:
            return found
        rank = self.random.choice(ranks)
        return self.weight([self.program.bound if e is DYNAMIC else e for e in self.shape(rank)])

    def match(self, extents, apart_from=None):
        """An operand for loops of these extents, which may be transposed or broadcast."""
        for _ in range(4):
            value = self.random.choice(self.values or [None])
            if not value or value.buffer is apart_from:
                continue
            free = self.random.sample(range(len(extents)), len(extents))
            if self.chance(0.7):
                free.sort()
            loops = []
            for extent in value.shape:
                loop = next((i for i in free if extents[i] == extent and i not in loops), None)
                loops.append("0" if loop is None and extent == 1 else loop)
            if None not in loops:
                return value, loops
        loops = [i for i in range(len(extents)) if self.chance(0.4)][-2:]
        value = self.weight([extents[i] for i in loops])
        return None if value.buffer is apart_from else (value, loops)

    @contextlib.contextmanager
    def block(self):
        self.blocks.append(block := Block(list(self.values)))
        yield block
        self.blocks.pop()

    def close(self, block, terminator, kept=()):
        """Gives a block's text. What is in «» frees its buffers, but for those that are `kept`."""
        statements = list(block.statements)
        last_use = {
            name: i for i, text in enumerate(statements) for name in re.findall(r"%\w+", text)
        }
        for value in block.owned:
            if all(value.buffer is not other.buffer for other in kept):
                # A callee's names are among those, and may only make the free later.
                at = max(last_use.get(name, 0) for name in value.buffer.names)
                statements[-1 if self.chance(0.2) else at] += f"«\nmemref.dealloc {typed([value])}»"
        return "\n".join([*statements, terminator]).replace("\n", "\n  ")

    def finish(self, header, prologue, results):
        """Gives the function's text."""
        end = f"return {typed(results)}" if results else "return"
        body = self.close(self.blocks[0], end, results)
        constants = [f"{name} = arith.constant {text}" for text, name in self.constants.items()]
        return "\n  ".join([f"func.func {header} {{", *constants, *prologue, body]) + "\n}\n"

    def named(self, op, inputs, output, attributes="", suffix=""):
        """`inputs` may be the text of a scalar."""
        for value in () if isinstance(inputs, str) else inputs:
            value.buffer.is_read = True
        ins = inputs if isinstance(inputs, str) else typed(inputs)
        self.emit(f"linalg.{op} {attributes}ins({ins}) outs({typed([output])}){suffix}")
        self.program.count_op(output)

    def generic(self, kinds, inputs, outputs, body):
        """`kinds` has a p or an r for each loop. An operand is a value and the results of its map:
        loops, or the text of expressions. `body` takes a Body and the elements, all as f32.
        """
        operands = [*inputs, *outputs]
        loops = join(f"d{i}" for i in range(len(kinds)))
        maps = [
            f"affine_map<({loops}) -> ({join(e if isinstance(e, str) else f'd{e}' for e in map)})>"
            for _, map in operands
        ]
        region = Body(self)
        elements = [(self.fresh_name(), value.element) for value, _ in operands]
        results = body(region, *(region.widen(*element) for element in elements))
        results = [
            region.narrow(x, value.element) for x, (value, _) in zip(results, outputs, strict=True)
        ]
        iterators = join('"parallel"' if kind == "p" else '"reduction"' for kind in kinds)
        ins = f"ins({typed([value for value, _ in inputs])}) " if inputs else ""
        lines = [
            f"linalg.generic {{indexing_maps = [{join(maps)}], iterator_types = [{iterators}]}}",
            f"  {ins}outs({typed([value for value, _ in outputs])}) {{",
            f"^bb0({join(f'{name}: {kind}' for name, kind in elements)}):",
            *region.used_lines(results),
            f"linalg.yield {join(results)} : {join(value.element for value, _ in outputs)} }}",
        ]
        self.emit("\n  ".join(lines))
        for value, _ in inputs:
            value.buffer.is_read = True
        self.program.count_op(*(value for value, _ in outputs))


class Body:
    """The scalar ops of a linalg op."""

    def __init__(self, builder):
        self.builder, self.lines, self.conversions = builder, [], set()

    def __call__(self, text):
        self.lines.append(f"{(name := self.builder.fresh_name())} = {text}")
        return name

    def used_lines(self, results):
        """An output that is converted for nothing would count as read."""
        names = re.findall(r"%\w+", " ".join([*self.lines, *results]))
        unused = {name for name in self.conversions if names.count(name) == 1}
        return [line for line in self.lines if line.partition(" ")[0] not in unused]

    def arith(self, op, a, b, kind="f32"):
        b = b if isinstance(b, str) else self.builder.constant(b, kind)
        return self(f"arith.{op} {a}, {b} : {kind}")

    def widen(self, x, element):
        if element != "f32":
            op = {"f64": "truncf", "i1": "uitofp"}.get(element, "sitofp")
            self.conversions.add(x := self(f"arith.{op} {x} : {element} to f32"))
        return x

    def narrow(self, x, element):
        if element == "f32":
            return x
        if element == "f64":
            return self(f"arith.extf {x} : f32 to f64")
        bits = self.arith("remui", self.bits(x), 2 if element == "i1" else 7, "i32")
        return bits if element == "i32" else self(f"arith.trunci {bits} : i32 to {element}")

    def bits(self, x):
        return self(f"arith.bitcast {x} : f32 to i32")

    def scramble(self, x):
        """Gives a magnitude from 0.5 to 2, so that no later sum rounds a wrong last bit away."""
        factor = self.builder.random.choice([506952113, 1103515245, 1664525])
        bits = self.arith("muli", self.bits(x), factor, "i32")
        bits = self.arith("ori", self.arith("andi", bits, -0x7F000001, "i32"), 0x3F000000, "i32")
        return self(f"arith.bitcast {bits} : i32 to f32")

    def combine(self, first, *rest):
        for x in rest:
            first = self.arith(self.builder.random.choice(["addf", "subf", "mulf"]), first, x)
        return first

    def index(self, loop):
        return self(f"linalg.index {loop} : index")

    def number(self, index):
        return self.widen(self(f"arith.index_cast {index} : index to i32"), "i32")
