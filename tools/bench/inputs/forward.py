"""Rewrites the text of an exported program, whose entry is @forward, as mlir-opt prints it."""

import re

# The rest of @main. Its state is a linear congruential generator, and then the hash.
MAIN = """
  func.func @main() -> (i64, f32) {{
    %prime = arith.constant 6364136223846793005 : i64
    %shift = arith.constant 32 : i64
    %seven = arith.constant 7 : i32
    %unit = arith.constant 2.0e-10 : f32
    %extent = arith.constant {extent} : index
    %zero = arith.constant 0.0 : f32
    %state = memref.alloca() : memref<i64>
    %sum = memref.alloca() : memref<f32>
    memref.store %prime, %state[] : memref<i64>
    memref.store %zero, %sum[] : memref<f32>
    {body}
    %hash = memref.load %state[] : memref<i64>
    %added = memref.load %sum[] : memref<f32>
    return %hash, %added : i64, f32
  }}"""

DIGEST = """%bits = arith.bitcast %x : f32 to i32
      %wide = arith.extui %bits : i32 to i64
      %next = arith.xori %scaled, %wide : i64
      %total = arith.addf %t, %x : f32
      linalg.yield %x, %next, %total : f32, i64, f32"""


class Forward:
    def __init__(self, text: str) -> None:
        header = re.search(r"func\.func @forward\((.*?)\)( -> .*?)?( attributes .*)? \{\n", text)
        if not header:
            raise ValueError("the program has no function @forward")
        self.before, self.rest = text[: header.start()], text[header.end() :]
        self.text, self.header = text, header
        self.inputs: list[str] = re.findall(r"(?:memref|tensor)<[^>]*>", header[1])
        self.outputs: list[str] = re.findall(r"(?:memref|tensor)<[^>]*>", header[2] or "")
        # Each result but the last is the new value of the argument in its position.
        self.state = self.outputs[:-1]

    def declare(self, name: str, outputs: list[str], donated: int = 0) -> str:
        arguments = ", ".join(
            f"%arg{i}: {kind}" + f" {{devmem.donated_to = {i} : i64}}" * (i < donated)
            for i, kind in enumerate(self.inputs)
        )
        return f"func.func {name}({arguments}) -> ({', '.join(outputs)}) {{\n"

    def donate(self) -> str:
        """Donates the state, as JAX's donate_argnums=0 does."""
        return self.before + self.declare("@forward", self.outputs, len(self.state)) + self.rest

    def mark(self, attributes: str) -> str:
        """Gives the function these attributes in the place of its own."""
        signature = f"func.func @forward({self.header[1]}){self.header[2] or ''}"
        return f"{self.before}{signature} attributes {{{attributes}}} {{\n{self.rest}"

    def update_in_place(self) -> str:
        """What stands for donation in stock MLIR: copies the state back, and returns none of it."""

        def copy_back(match: re.Match[str]) -> str:
            *values, last = match[1].split(", ")
            copies = "".join(
                f"    memref.copy {value}, %arg{i} : {kind} to {kind}\n"
                for i, (value, kind) in enumerate(zip(values, self.state, strict=True))
                if value != f"%arg{i}"
            )
            return f"{copies}    return {last} : {self.outputs[-1]}"

        body = re.sub(r"^    return (.*) : .*", copy_back, self.rest, count=1, flags=re.M)
        return self.before + self.declare("@forward", self.outputs[-1:]) + body

    def repeat(self, steps: int) -> str:
        """Makes @forward a private @step, which a new @forward runs in a loop."""
        count, state = len(self.state), ", ".join(self.state)

        def each(pattern: str, start: int = 0, end: int = count) -> str:
            return ", ".join(pattern.format(i) for i in range(start, end))

        loop = f"""\
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %steps = arith.constant {steps} : index
    %last:{count} = scf.for %i = %c0 to %steps step %c1
        iter_args({each("%w{0} = %arg{0}")}) -> ({state}) {{
      %next:{count + 1} = func.call @step({each("%w{}")}, {each("%arg{}", count, len(self.inputs))})
          : ({", ".join(self.inputs)}) -> ({", ".join(self.outputs)})
      scf.yield {each("%next#{}")} : {state}
    }}
    return {each("%last#{}")} : {state}
  }}
"""
        step = self.declare("private @step", self.outputs) + self.rest
        return self.before + self.declare("@forward", self.state) + loop + step

    def add_main(self, extent: int) -> str:
        """Adds a @main that calls @forward on seeded buffers, with `extent` for each dynamic size.

        It returns a hash of the bits of the results, and their sum.
        """
        names = [f"%a{i}" for i in range(len(self.inputs))]
        lines = [fill(name, kind) for name, kind in zip(names, self.inputs, strict=True)]
        lines.append(
            f"%r:{len(self.outputs)} = call @forward({', '.join(names)})"
            f" : ({', '.join(self.inputs)}) -> ({', '.join(self.outputs)})"
        )
        lines += [visit(f"%r#{i}", kind, DIGEST) for i, kind in enumerate(self.outputs)]
        end = self.text.index("\n}\n")
        main = MAIN.format(extent=extent, body="\n    ".join(lines))
        return self.text[:end] + main + self.text[end:]


def split_type(memref: str) -> tuple[int, str]:
    """Gives the rank and the element type."""
    *shape, element = memref.removeprefix("memref<").removesuffix(">").split("x")
    return len(shape), element


def visit(buffer: str, memref: str, body: str) -> str:
    """Runs `body` on each element in order, with the state and the sum."""
    rank, element = split_type(memref)
    dimensions = ", ".join(f"d{i}" for i in range(rank))
    maps = ", ".join(f"affine_map<({dimensions}) -> ({to})>" for to in (dimensions, "", ""))
    loops = ", ".join(['"reduction"'] * rank)
    return f"""linalg.generic {{indexing_maps = [{maps}], iterator_types = [{loops}]}}
      outs({buffer}, %state, %sum : {memref}, memref<i64>, memref<f32>) {{
    ^bb0(%x: {element}, %s: i64, %t: f32):
      %scaled = arith.muli %s, %prime : i64
      {body}
    }}"""


def fill(buffer: str, memref: str) -> str:
    rank, element = split_type(memref)
    if element == "f32":
        # A vector may be a variance.
        convert = "uitofp" if rank == 1 else "sitofp"
        value = f"%y = arith.{convert} %random : i32 to f32\n%z = arith.mulf %y, %unit : f32"
    else:
        value = f"""%v = arith.remui %random, %seven : i32
      %y = arith.index_cast %v : i32 to index
      %z = arith.index_cast %y : index to {element}"""
    body = f"""%next = arith.addi %scaled, %prime : i64
      %high = arith.shrui %next, %shift : i64
      %random = arith.trunci %high : i64 to i32
      {value}
      linalg.yield %z, %next, %t : {element}, i64, f32"""
    extents = ", ".join(["%extent"] * memref.count("?"))
    return f"{buffer} = memref.alloc({extents}) : {memref}\n    {visit(buffer, memref, body)}"
