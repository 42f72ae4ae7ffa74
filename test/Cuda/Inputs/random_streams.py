"""Usage: random_streams.py SEED FUNCTIONS

Prints race-free programs of forking and joining tokens, with the output that each must give.
"""

import random
import sys

TYPE = "memref<64xi32>"


class Function:
    def __init__(self, rng):
        self.rng = rng
        self.lines = []
        self.names = 0
        self.outputs = []  # Host buffers, with the values that they must get.
        self.chains = []  # Each is a token, and the buffers that only its holder may touch.

    def name(self):
        self.names += 1
        return f"%v{self.names}"

    def then(self, chain, op, rest, result=None):
        token = self.name()
        results = f"{result}, {token}" if result else token
        self.lines.append(f"{results} = gpu.{op} async [{chain[0]}] {rest}")
        chain[0] = token

    def wait(self, tokens):
        token = self.name()
        self.lines.append(f"{token} = gpu.wait async [{', '.join(tokens)}]")
        return token

    def fresh(self, chain):
        buffer = self.name()
        self.then(chain, "alloc", f"() : {TYPE}", buffer)
        return buffer

    def fill(self, chain):
        buffer, constant, value = self.fresh(chain), self.name(), self.rng.randrange(1000)
        self.lines.append(f"{constant} = arith.constant {value} : i32")
        self.then(chain, "memset", f"{buffer}, {constant} : {TYPE}, i32")
        chain[1].append((buffer, value))

    def move(self, chain):
        source, value = chain[1].pop(self.rng.randrange(len(chain[1])))
        target = self.fresh(chain)
        if self.rng.random() < 0.3:
            carried, result = [self.name()], self.name()
            self.lines.append(
                f"{result} = scf.for %i = %c0 to %c2 step %c1"
                f" iter_args({carried[0]} = {chain[0]}) -> !gpu.async.token {{"
            )
            self.then(carried, "memcpy", f"{target}, {source} : {TYPE}, {TYPE}")
            self.lines.append(f"scf.yield {carried[0]} : !gpu.async.token }}")
            chain[0] = result
        else:
            self.then(chain, "memcpy", f"{target}, {source} : {TYPE}, {TYPE}")
        self.then(chain, "dealloc", f"{source} : {TYPE}")
        chain[1].append((target, value))

    def read(self, chain):
        buffer, value = chain[1].pop()
        host = self.name()
        self.lines.append(f"{host} = memref.alloc() : {TYPE}")
        self.then(chain, "memcpy", f"{host}, {buffer} : {TYPE}, {TYPE}")
        self.then(chain, "dealloc", f"{buffer} : {TYPE}")
        self.outputs.append((host, value))

    def step(self):
        rng = self.rng
        if not self.chains or rng.random() < 0.08:
            self.chains.append([self.wait([]), []])
        chain, other = rng.choice(self.chains), rng.choice(self.chains)
        action = rng.random()
        if action < 0.1:
            self.chains.append([self.wait([chain[0]]), chain[1][1::2]])
            del chain[1][1::2]
        elif action < 0.25 and chain is not other:
            self.chains.remove(other)
            chain[:] = self.wait([chain[0], other[0]]), chain[1] + other[1]
        elif action < 0.3:
            self.lines.append(f"gpu.wait [{chain[0]}]")
            chain[0] = self.wait([])
        else:
            rng.choice([self.fill, self.move, self.read] if chain[1] else [self.fill])(chain)

    def build(self, name):
        for _ in range(40):
            self.step()
        for chain in self.chains:
            while chain[1]:
                self.read(chain)
        self.lines.append(f"gpu.wait [{', '.join(token for token, _ in self.chains)}]")
        for host, value in self.outputs:
            word = self.name()
            self.lines.append(f"{word} = memref.load {host}[%c2] : {TYPE}")
            self.lines.append(f"vector.print {word} : i32\n// expect: {value}")
        constants = [f"%c{i} = arith.constant {i} : index" for i in range(3)]
        return "\n".join([f"func.func @{name}() {{", *constants, *self.lines, "return }"])


seed, count = map(int, sys.argv[1:])
rng = random.Random(seed)
for i in range(count):
    print(Function(rng).build(f"f{i}"))
print("func.func @main() {", *(f"call @f{i}() : () -> ()" for i in range(count)), "return }")
