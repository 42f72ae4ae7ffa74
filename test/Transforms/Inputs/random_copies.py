"""Prints seeded random functions that copy, transpose, broadcast, pad and overwrite buffers."""

import random
import sys

N = 10  # A border of 1 around this is thin enough.


class Function:
    def __init__(self, seed, dynamic):
        self.random = random.Random(seed)
        self.batch = "?" if dynamic else "2"
        self.lines = []
        self.count = 0
        # Both arguments may be one buffer.
        self.buffers = {N: ["%a", "%b"], N + 2: []}

    def type(self, n):
        return f"memref<{self.batch}x{n}x{n}xi32>"

    def value(self, text):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def alloc(self, n):
        return self.value(f"memref.alloc({'%n' * (self.batch == '?')}) : {self.type(n)}")

    def pick(self, n):
        return self.random.choice(self.buffers[n][-self.random.choice([1, 1, 2, 3, 99]) :])

    def target(self, n, avoid=()):
        """Mostly a new buffer. One that is read out of step must be avoided."""
        old = self.pick(n)
        if self.random.random() < 0.3 and old not in avoid and not is_argument(old, *avoid):
            return old
        self.buffers[n].append(self.alloc(n))
        return self.buffers[n][-1]

    def generic(self, inputs, output, body, kind="parallel"):
        """Operands are (name, type, indices)."""
        maps = ", ".join(f"affine_map<(b, i, j) -> ({o[2]})>" for o in [*inputs, output])
        names, types = (", ".join(o[k] for o in inputs) for k in (0, 1))
        arguments = ", ".join([*(f"%x{k}: i32" for k in range(len(inputs))), "%old: i32"])
        self.lines.append(
            f'linalg.generic {{indexing_maps = [{maps}], iterator_types = ["{kind}", "{kind}", '
            f'"{kind}"]}} ins({names} : {types}) outs({output[0]} : {output[1]}) {{\n'
            f"^bb0({arguments}):\n{body}\n}}"
        )

    def size(self):
        return self.random.choice([n for n in (N, N, N + 2) if self.buffers[n]])

    def indices(self):
        return self.random.choice(["b, i, j", "b, i, j", "b, j, i"])

    def compute(self):
        n = self.size()
        inputs = [(self.pick(n), self.type(n), self.indices()) for _ in range(2)]
        output = self.target(n, [name for name, _, at in inputs if at != "b, i, j"])
        body = "%p = arith.muli %x0, %k : i32\n%q = arith.addi %p, %x1 : i32\nlinalg.yield %q : i32"
        self.generic(inputs, (output, self.type(n), "b, i, j"), body)

    def rearrange(self):
        n = self.size()
        source = self.pick(n)
        output = self.target(n, [source])
        at = self.random.choice(["b, i, j", "b, j, i", "row", "copy"])
        source_type = self.type(n)
        if at == "copy":
            self.lines.append(f"memref.copy {source}, {output} : {source_type} to {source_type}")
            return
        if at == "row":
            at, source_type = "j", f"memref<{n}xi32, strided<[1], offset: {3 * n}>>"
            source = self.value(
                f"memref.subview {source}[0, 3, 0] [1, 1, {n}] [1, 1, 1] : "
                f"{self.type(n)} to {source_type}"
            )
        output = (output, self.type(n), "b, i, j" if at == "j" else self.indices())
        self.generic([(source, source_type, at)], output, "linalg.yield %x0 : i32")

    def pad(self):
        wide = N + 2
        padded = self.alloc(wide)
        self.lines.append(f"linalg.fill ins(%k : i32) outs({padded} : {self.type(wide)})")
        if self.random.random() < 0.3:
            self.compute()
        inside_type = (
            f"memref<{self.batch}x{N}x{N}xi32, "
            f"strided<[{wide * wide}, {wide}, 1], offset: {wide + 1}>>"
        )
        inside = self.value(
            f"memref.subview {padded}[0, 1, 1] [{self.batch.replace('?', '%n')}, {N}, {N}] "
            f"[1, 1, 1] : {self.type(wide)} to {inside_type}"
        )
        self.lines.append(f"memref.copy {self.pick(N)}, {inside} : {self.type(N)} to {inside_type}")
        self.buffers[wide].append(padded)

    def overwrite(self):
        n = self.size()
        buffer, buffer_type = self.pick(n), self.type(n)
        if self.random.random() < 0.5:
            part_type = f"memref<{n}xi32, strided<[1], offset: {3 * n}>>"
            buffer = self.value(
                f"memref.subview {buffer}[0, 3, 0] [1, 1, {n}] [1, 1, 1] : "
                f"{buffer_type} to {part_type}"
            )
            buffer_type = part_type
        number = self.value(f"arith.constant {self.random.randrange(999)} : i32")
        self.lines.append(f"linalg.fill ins({number} : i32) outs({buffer} : {buffer_type})")

    def observe(self):
        n = self.size()
        body = (
            "%p = arith.muli %old, %k : i32\n%q = arith.addi %p, %x0 : i32\nlinalg.yield %q : i32"
        )
        source = (self.pick(n), self.type(n), self.indices())
        self.generic([source], ("%hash", "memref<i32>", ""), body, "reduction")

    def text(self, name):
        steps = [self.compute, self.rearrange, self.pad, self.overwrite, self.observe]
        for step in self.random.choices(steps, [4, 3, 2, 1, 3], k=10) + [self.observe] * 2:
            step()
        body = "\n".join(self.lines)
        return f"""func.func @{name}(%a: {self.type(N)}, %b: {self.type(N)}, %out: memref<i32>) {{
%k = arith.constant 31 : i32
%c0 = arith.constant 0 : index
%n = memref.dim %a, %c0 : {self.type(N)}
%hash = memref.alloc() : memref<i32>
linalg.fill ins(%k : i32) outs(%hash : memref<i32>)
{body}
memref.copy %hash, %out : memref<i32> to memref<i32>
return
}}"""


def is_argument(buffer, *others):
    """Whether `buffer` is an argument, and one of the others too."""
    return buffer in ("%a", "%b") and any(other in ("%a", "%b") for other in others)


STATIC = f"memref<2x{N}x{N}xi32>"
print(f"""func.func @count(%m: {STATIC}, %step: index) {{
  affine.for %b = 0 to 2 {{ affine.for %i = 0 to {N} {{ affine.for %j = 0 to {N} {{
    %at = affine.apply affine_map<(b, i, j) -> (101 * b + 11 * i + j)>(%b, %i, %j)
    %wide = arith.muli %at, %step : index
    %v = arith.index_cast %wide : index to i32
    memref.store %v, %m[%b, %i, %j] : {STATIC}
  }} }} }}
  return
}}""")
calls = []
for seed in range(int(sys.argv[1]), int(sys.argv[2])):
    function = Function(seed, dynamic=seed % 3 == 0)
    print(function.text(f"f{seed}"))
    suffix, of = "_dynamic" * (seed % 3 == 0), function.type(N)
    calls.append(f"""call @count(%a, %c1) : ({STATIC}, index) -> ()
call @count(%b, %c7) : ({STATIC}, index) -> ()
call @f{seed}(%a{suffix}, %{"ab"[seed % 2]}{suffix}, %out) : ({of}, {of}, memref<i32>) -> ()
%hash{seed} = memref.load %out[] : memref<i32>
vector.print %hash{seed} : i32
""")
print(f"""func.func @main() {{
%c1 = arith.constant 1 : index
%c7 = arith.constant 7 : index
%out = memref.alloca() : memref<i32>
%a = memref.alloca() : {STATIC}
%b = memref.alloca() : {STATIC}
%a_dynamic = memref.cast %a : {STATIC} to memref<?x{N}x{N}xi32>
%b_dynamic = memref.cast %b : {STATIC} to memref<?x{N}x{N}xi32>
{"".join(calls)}return
}}""")
