"""Usage: random_streams.py SEED FUNCTIONS [infer]

Prints race-free programs of kernels, copies, fills and host code on every kind of memory, ordered
by tokens that fork, join and pass through loops and branches, with the output that each must give.
With `infer` they have no frees.
"""

import random
import sys
from dataclasses import dataclass, field

T = "memref<4xi32>"
TOKEN = "!gpu.async.token"
GRID = "blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1)"
PRELUDE = f"""module attributes {{gpu.container_module}} {{
gpu.module @kernels {{
  gpu.func @mix(%to: {T}, %x: {T}, %y: {T}) kernel {{
    %i = gpu.thread_id x
    %c3 = arith.constant 3 : index
    %j = arith.subi %c3, %i : index
    %a = memref.load %x[%i] : {T}
    %b = memref.load %y[%j] : {T}
    %twice = arith.addi %a, %a : i32
    %sum = arith.addi %twice, %b : i32
    memref.store %sum, %to[%i] : {T}
    gpu.return
  }}
}}
func.func private @mixed(%x: {T}, %y: {T}) -> {T} {{
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %to = memref.alloc() : {T}
  gpu.launch_func @kernels::@mix {GRID} args(%to : {T}, %x : {T}, %y : {T})
  return %to : {T}
}}"""


@dataclass(eq=False)
class Buffer:
    name: str
    kind: str
    words: list = None
    reads: set = field(default_factory=set)
    writes: set = field(default_factory=set)


@dataclass(eq=False)
class Chain:
    """A token, or with none the host; and the accesses that are over by then."""

    token: str = None
    follows: set = field(default_factory=set)


def mix(to, x, y):
    to.words = [(2 * a + b) % 2**32 for a, b in zip(x.words, y.words[::-1], strict=True)]


class Function:
    def __init__(self, rng, has_frees):
        self.rng, self.has_frees = rng, has_frees
        self.lines, self.effects, self.buffers, self.chains = [], [], [], []
        self.host, self.names, self.output = Chain(), 0, []

    def name(self):
        self.names += 1
        return f"%v{self.names}"

    def constant(self):
        name, value = self.name(), self.rng.randrange(1000)
        self.lines.append(f"{name} = arith.constant {value} : i32")
        return name, value

    def pick(self, chain, writes, on_host=False, but=None):
        over = chain.follows | self.host.follows
        ready = [
            b
            for b in self.buffers
            if b is not but
            and (b.writes | (b.reads if writes else set())) <= over
            and not (on_host and b.kind == "device")
        ]
        return self.rng.choice(ready) if ready else None

    def access(self, chain, written, *read):
        stamp = self.name()
        chain.follows.add(stamp)
        for buffer in read:
            buffer.reads.add(stamp)
        if written:
            written.writes.add(stamp)

    def gpu(self, chain, op, rest, result=None):
        results, dependency = [result] if result else [], ""
        if chain.token:
            dependency, chain.token = f"async [{chain.token}]", self.name()
            results.append(chain.token)
        self.lines.append(
            f"{', '.join(results)}{' = ' if results else ''}gpu.{op} {dependency} {rest}"
        )

    def fork(self, *chains):
        new = Chain(self.name(), set().union(*(chain.follows for chain in chains)))
        self.lines.append(f"{new.token} = gpu.wait async [{', '.join(c.token for c in chains)}]")
        return new

    def wait(self, chain):
        self.lines.append(f"gpu.wait [{chain.token}]")
        self.host.follows |= chain.follows

    def allocate(self, chain, kind):
        buffer = Buffer(self.name(), kind)
        if kind == "device":
            self.gpu(chain, "alloc", f"() : {T}", buffer.name)
        else:
            op = {
                "shared": "gpu.alloc host_shared",
                "auto": "memref.alloc",
                "stack": "memref.alloca",
            }
            self.lines.append(f"{buffer.name} = {op[kind]} () : {T}")
        self.write(chain, buffer)
        self.buffers.append(buffer)

    def free(self, chain, buffer):
        self.buffers.remove(buffer)
        if self.has_frees and buffer.kind in ("device", "shared"):
            self.gpu(chain, "dealloc", f"{buffer.name} : {T}")
        elif self.has_frees and buffer.kind == "auto":
            self.lines.append(f"memref.dealloc {buffer.name} : {T}")

    def write(self, chain, to):
        x, y = self.pick(chain, False), self.pick(chain, False, but=to)
        action = self.rng.random()
        if y and action < 0.5:
            arguments = ", ".join(f"{b.name} : {T}" for b in (to, x, y))
            self.gpu(chain, "launch_func", f"@kernels::@mix {GRID} args({arguments})")
            self.access(chain, to, x, y)
            self.effects.append(lambda: mix(to, x, y))
        elif y and action < 0.8:
            self.gpu(chain, "memcpy", f"{to.name}, {y.name} : {T}, {T}")
            self.access(chain, to, y)
            self.effects.append(lambda: setattr(to, "words", list(y.words)))
        else:
            name, value = self.constant()
            self.gpu(chain, "memset", f"{to.name}, {name} : {T}, i32")
            self.access(chain, to)
            self.effects.append(lambda: setattr(to, "words", [value] * 4))

    def show(self, buffer):
        index, word, name = self.rng.randrange(4), self.name(), buffer.name
        if buffer.kind == "device":
            self.lines.append(f"gpu.memcpy %shown, {name} : {T}, {T}")
            name = "%shown"
        self.lines.append(
            f"{word} = memref.load {name}[%c{index}] : {T}\nvector.print {word} : i32"
        )
        self.effects.append(
            lambda: self.output.append((buffer.words[index] + 2**31) % 2**32 - 2**31)
        )

    def host_code(self):
        action = self.rng.random()
        if action < 0.3 and (to := self.pick(self.host, True, on_host=True)):
            (name, value), index = self.constant(), self.rng.randrange(4)
            self.lines.append(f"memref.store {name}, {to.name}[%c{index}] : {T}")
            self.effects.append(lambda: to.words.__setitem__(index, value))
        elif action < 0.5 and (x := self.pick(self.host, False)):
            to, y = Buffer(self.name(), "auto"), self.pick(self.host, False)
            self.lines.append(
                f"{to.name} = func.call @mixed({x.name}, {y.name}) : ({T}, {T}) -> {T}"
            )
            self.effects.append(lambda: mix(to, x, y))
            self.buffers.append(to)
        elif buffer := self.pick(self.host, False):
            self.show(buffer)

    def work(self, chain, kinds):
        action = self.rng.random()
        if action < 0.3:
            self.allocate(chain, self.rng.choice(kinds))
        elif action < 0.55 and not chain.token:
            self.host_code()
        elif buffer := self.pick(chain, True):
            self.write(chain, buffer)

    def region(self, chain):
        """A loop or a branch, with the work of one chain and buffers of its own."""
        outer, known, entry = self.effects, list(self.buffers), chain.token
        is_loop, result, self.effects = self.rng.random() < 0.6, self.name(), []
        trips = self.rng.randrange(4 if is_loop else 2)
        head = (
            f"scf.for {self.name()} = %c0 to %n{trips} step %c1" if is_loop else f"scf.if %b{trips}"
        )
        if entry and is_loop:
            chain.token = self.name()
            head += f" iter_args({chain.token} = {entry})"
        self.lines.append(f"{result} = {head} -> {TOKEN} {{" if entry else head + " {")
        for _ in range(4):
            self.work(chain, ["device"] if entry else ["device", "auto", "shared"])
        for buffer in [b for b in self.buffers if b not in known]:
            self.free(chain, buffer)
        if entry:
            self.lines.append(f"scf.yield {chain.token} : {TOKEN}")
            if not is_loop:
                self.lines.append(f"}} else {{ scf.yield {entry} : {TOKEN}")
            chain.token = result
        self.lines.append("}")
        self.effects = outer + self.effects * trips

    def step(self):
        rng, action = self.rng, self.rng.random()
        chain = rng.choice([self.host, *self.chains])
        if action < 0.08:
            self.chains.append(
                self.fork(*rng.sample(self.chains, min(len(self.chains), rng.randrange(3))))
            )
        elif action < 0.2 and chain.token:
            self.wait(chain)
        elif action < 0.27:
            self.region(chain)
        elif action < 0.42:
            buffer = self.pick(chain, True)
            if buffer and (not chain.token or buffer.kind == "device"):
                self.free(chain, buffer)
        else:
            self.work(chain, ["device", "device", "device", "auto", "auto", "shared", "stack"])

    def build(self, name):
        outside = [Buffer("%argument", "argument"), Buffer("%global", "global")]
        for buffer in outside:
            buffer.words = [1, 2, 3, 4]
        self.buffers += outside
        self.chains.append(self.fork())
        for _ in range(50):
            self.step()
        for chain in self.chains:
            self.wait(chain)
        for buffer in list(self.buffers):
            self.show(buffer)
            self.free(self.host, buffer)
        for effect in self.effects:
            effect()
        self.output.append((outside[0].words[0] + 2**31) % 2**32 - 2**31)
        return "\n".join(
            [
                *(f'memref.global "private" @{name}{g} : {T} = dense<[1, 2, 3, 4]>' for g in "ag"),
                f"func.func @{name}(%argument: {T}, %n0: index) {{",
                *(f"%c{i} = arith.constant {i} : index" for i in range(5)),
                *(f"%n{i} = arith.addi %n0, %c{i} : index" for i in range(1, 4)),
                *(f"%b{i} = arith.cmpi ne, %n{i}, %c0 : index" for i in range(2)),
                f"%global = memref.get_global @{name}g : {T}\n%shown = memref.alloca() : {T}",
                *self.lines,
                f"return }}\n// expect: {' '.join(map(str, self.output))}",
            ]
        )


seed, count = map(int, sys.argv[1:3])
rng = random.Random(seed)
print(PRELUDE)
for i in range(count):
    print(Function(rng, has_frees=not sys.argv[3:]).build(f"f{i}"))
print("func.func @main() {\n%c0 = arith.constant 0 : index")
for i in range(count):
    print(f"%a{i} = memref.get_global @f{i}a : {T}\ncall @f{i}(%a{i}, %c0) : ({T}, index) -> ()")
    print(f"%x{i} = memref.load %a{i}[%c0] : {T}\nvector.print %x{i} : i32")
print("return }}")
