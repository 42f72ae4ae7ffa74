"""Writes the @main that runs graphs. It keeps their arguments on the stack, so that all that the
allocator counts in a call of @measured is the graph's.
"""

import math
import re
from dataclasses import replace

from graph_builder import DYNAMIC, Builder, Value, join, typed

# The state is a linear congruential generator, and then a hash of the bits that it is given.
HELPER = """
func.func private @{name}(%values: memref<?x{element}>) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %prime = arith.constant 6364136223846793005 : i64
  %half = arith.constant 32 : i64
  %state = memref.get_global @state : memref<i64>
  %count = memref.dim %values, %c0 : memref<?x{element}>
  scf.for %i = %c0 to %count step %c1 {{
    %old = memref.load %state[] : memref<i64>
    %scaled = arith.muli %old, %prime : i64
    %high = arith.shrui %scaled, %half : i64
    {body}
    memref.store %new, %state[] : memref<i64>
  }}
  return
}}
"""
RANDOMIZE = """%new = arith.addi %scaled, %prime : i64
    %bits = arith.trunci %high : i64 to i32
    %number = arith.sitofp %bits : i32 to f32
    %unit = arith.constant 7.0e-10 : f32
    %x = arith.mulf %number, %unit : f32
    memref.store %x, %values[%i] : memref<?xf32>"""
HASH = """%x = memref.load %values[%i] : memref<?x{element}>
    %bits = arith.bitcast %x : {element} to i{width}
    %wide = arith.{widen} %bits : i{width} to i64
    %mixed = arith.xori %scaled, %high : i64
    %new = arith.addi %mixed, %wide : i64"""
# Ends the output of a call, after its hash.
SEPARATOR = -123456789012


def write_helper(name):
    if name == "randomize":
        return HELPER.format(name=name, element="f32", body=RANDOMIZE)
    element = name.removeprefix("hash_")
    widen = "bitcast" if element == "f64" else "extui"
    body = HASH.format(element=element, width=element[1:], widen=widen)
    return HELPER.format(name=name, element=element, body=body)


class Caller:
    """If the graph `is_placed`, the pipeline has run without this caller, and leaves it."""

    def __init__(self, graph, is_placed):
        self.graph, self.brings_workspace = graph, is_placed and graph.has_workspace
        self.b = Builder(graph, f"{graph.name}_caller")

    def visit(self, helper, value):
        b, flat = self.b, f"memref<?x{value.element}>"
        count = b.constant(math.prod(extent for extent in value.shape if extent is not DYNAMIC))
        for _ in range(value.shape.count(DYNAMIC)):
            count = b.define(f"arith.muli {count}, %n : index")
        layout = f"offset: [0], sizes: [{count}], strides: [1]"
        name = b.define(
            f"memref.reinterpret_cast {value.name} to {layout} : {value.type} to {flat}"
        )
        b.emit(f"func.call @{helper}({name}) : ({flat}) -> ()")

    def make(self, op, like):
        extents = join(["%n"] * like.shape.count(DYNAMIC))
        return replace(like, name=self.b.define(f"memref.{op.format(extents)} : {like.type}"))

    def on_stack(self, like):
        return self.make("alloca({}) {{alignment = 64}}", like)

    def make_inputs(self, donated):
        """Gives each buffer that the graph is provided with, and those to seed and to hash.

        Most lie in one block, since a call for each would take longer to compile than the graph.
        """
        b, made, whole, offsets, end = self.b, {}, [], {}, 0
        for value in self.graph.provided:
            if value.name.startswith("@"):
                made[value] = self.make(f"get_global {value.name}", value)
                whole += [made[value]] * value.buffer.is_writable
            elif value in donated:
                made[value] = self.on_stack(value)
                whole.append(made[value])
            else:
                offsets[value] = end
                end += -(-b.count(value.shape) // 16) * 16
        block = self.on_stack(Value("", (4 * end + 4,), "i8", None))
        offsets[floats := Value("", (end + 1,), "f32", None)] = 0
        for value, offset in offsets.items():
            view = f"view {block.name}[{b.constant(4 * offset)}][{{}}] : {block.type} to"
            extents = join(["%n"] * value.shape.count(DYNAMIC))
            made[value] = replace(
                value, name=b.define(f"memref.{view.format(extents)} {value.type}")
            )
        return made, [*whole, made[floats]]

    def call(self, arguments):
        """Gives the results, and the buffers to free."""
        graph, b = self.graph, self.b
        results = [replace(value, name=b.fresh_name()) for value in graph.results]
        fresh = [i for i in range(len(results)) if i not in graph.donated.values()]
        returned, owned = results, [results[i] for i in fresh]
        if self.brings_workspace:
            returned = [value for value in results if value not in owned]
            for i in fresh:
                results[i] = self.on_stack(results[i])
                arguments.append(results[i])
            extents = sum(value.shape.count(DYNAMIC) for value in arguments)
            b.emit(
                f"%need:2 = func.call {graph.name}_workspace_size"
                f"(%n, %trips, %flag{', %n' * extents})"
                f" : (index, index, i1{', index' * extents}) -> (index, index)"
            )
            workspace = Value("", (DYNAMIC,), "i8", None)
            owned = [self.make("alloc(%need#0) {{alignment = 64}}", workspace)]
            arguments += owned
        b.emit(
            f"{join(value.name for value in returned)}{' = ' * bool(returned)}"
            f"func.call {graph.name}({join(['%n, %trips, %flag', *(v.name for v in arguments)])})"
            f" : ({join(['index, index, i1', *(v.type for v in arguments)])})"
            f" -> ({join(value.type for value in returned)})"
        )
        return results, owned

    def write(self):
        graph, b = self.graph, self.b
        donated = [passed for value, passed in graph.arguments if value.name in graph.donated]
        made, whole = self.make_inputs(donated)
        for value in whole:
            self.visit("randomize", value)
        results, owned = self.call([made[passed] for _, passed in graph.arguments])
        # Stock MLIR leaves a donated argument as it was.
        for value in results + [v for v in whole if v not in map(made.get, donated)]:
            self.visit(f"hash_{value.element}", value)
        for value in owned:
            b.emit(f"«memref.dealloc {typed([value])}»")
        return b.finish(f"private {b.name}(%n: index, %trips: index, %flag: i1)", [], [])


def write_main(graphs, is_placed=False):
    cases, runs = [], []
    for graph in graphs:
        for size, trips, flag in graph.calls:
            number = len(cases)
            cases.append(f"""  case {number} {{
    %size = arith.constant {size} : index  %trips = arith.constant {trips} : index
    %flag = arith.constant {flag} : i1  %seed = arith.constant {graph.seed} : i64
    memref.store %seed, %state[] : memref<i64>
    func.call {graph.name}_caller(%size, %trips, %flag) : (index, index, i1) -> ()
    scf.yield
  }}
""")
            runs.append(f"""  %call{number} = arith.constant {number} : index
  call @measured(%call{number}) : (index) -> ()
""")
    text = "".join(Caller(graph, is_placed).write() for graph in graphs)
    text += "".join(map(write_helper, sorted(set(re.findall(r"@(randomize|hash_\w+)", text)))))
    return f"""{text}memref.global "private" @state : memref<i64> = dense<0>
func.func @measured(%call: index) {{
  %state = memref.get_global @state : memref<i64>
  scf.index_switch %call
{"".join(cases)}  default {{ }}
  %hash = memref.load %state[] : memref<i64>
  vector.print %hash : i64
  %separator = arith.constant {SEPARATOR} : i64
  vector.print %separator : i64
  return
}}
func.func @main() {{
{"".join(runs)}‹¦  %success = arith.constant 0 : i32  call @exit(%success) : (i32) -> ()›
  return
}}
‹¦func.func private @exit(i32)›
"""
