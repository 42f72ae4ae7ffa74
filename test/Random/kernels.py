"""Makes random kernels that use workgroup memory, and have no race.

A kernel is first made without care. A simulation of its threads then finds the
accesses that race, or that read what was never written, and those are removed.
So every barrier that is left may be one that nothing needs, or the only one
between two buffers.
"""

import collections
import random
from dataclasses import dataclass, field

THREADS, BLOCKS, MAX_TRIPS, MAX_DEPTH = 4, 2, 3, 3
# The value of each kernel's argument %n.
ARGUMENT = 2
# What all threads agree on, and what only looks as if they might not.
UNIFORM_TESTS = ("argument", "not argument", "block", "loaded", "first", "later", "all threads")
DIVERGENT_TESTS = ("low threads", "odd threads", "loaded by thread")
BRANCHES = ("if", "if", "switch", "cf", "cf")
LOOPS = ("for", "for", "for", "affine", "while", "cf")


@dataclass(eq=False)
class Buffer:
    name: str
    size: int
    bits: int
    # "attribution", "static", "argument" or "bounded". The last three are allocations.
    kind: str
    # Whether it is turned into a pointer at once, and only touched through that.
    is_hidden: bool = False


@dataclass(eq=False)
class Access:
    """Touches element `thread * scale + shift + step * iteration`. A fill touches all."""

    kind: str
    buffer: Buffer
    scale: int = 1
    shift: int = 0
    step: int = 0
    route: str = "direct"
    # For the route "select": the test, and the buffer if that fails.
    test: str | None = None
    other: Buffer | None = None


@dataclass(eq=False)
class Simple:
    """A "barrier", "commit", "wait", "partial wait", "exit", "allocate" or "free"."""

    kind: str
    buffer: Buffer | None = None
    test: str | None = None


@dataclass(eq=False)
class Branch:
    test: str
    form: str
    bodies: list


@dataclass(eq=False)
class Loop:
    """`trips` is a number, "argument", "none" or "thread"."""

    trips: int | str
    form: str
    bodies: list


@dataclass
class Kernel:
    seed: int
    is_launch: bool
    buffers: list = field(default_factory=list)
    body: list = field(default_factory=list)


class Builder:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.kernel = Kernel(seed, self.chance(0.4))
        self.uses_copies = self.chance(0.25)
        self.kernel.body = self.make_block([], depth=0, is_uniform=True)

    def chance(self, probability):
        return self.random.random() < probability

    def make_block(self, visible, depth, is_uniform):
        body, own = [], []
        for _ in range(self.random.randint(*((7, 12) if depth == 0 else (1, 6)))):
            roll = self.random.random()
            if not visible or (roll < 0.22 and len(self.kernel.buffers) < 7):
                body += self.make_buffer(visible, own, is_uniform)
            elif roll < 0.42 and is_uniform:
                body.append(Simple("barrier"))
            elif 0.42 <= roll < 0.66 - 0.07 * depth and depth < MAX_DEPTH:
                body.append(self.make_nest(visible, depth + 1, is_uniform))
            elif 0.9 < roll < 0.96 and is_uniform and depth < 2:
                body += self.make_carrying_loop() if self.chance(0.6) else self.make_bypass()
            elif roll > 0.97 and depth == 0:
                body.append(Simple("exit", test=self.random.choice(("block", "low threads"))))
            elif self.uses_copies and self.chance(0.25):
                body.append(Simple(self.random.choice(("commit", "wait", "partial wait"))))
            else:
                body.append(self.make_access(visible))
        visible[:] = [buffer for buffer in visible if buffer not in own]
        return body + [Simple("free", buffer) for buffer in own if self.chance(0.5)]

    def declare(self, size, kind="attribution"):
        bits = self.random.choice((8, 16, 32, 32, 32, 64))
        buffer = Buffer(f"b{len(self.kernel.buffers)}", size, bits, kind, self.chance(0.04))
        self.kernel.buffers.append(buffer)
        return buffer

    def make_life(self):
        buffer = self.declare(12)
        return [Access("fill", buffer), Simple("barrier"), Access("load", buffer, shift=1)]

    def make_carrying_loop(self):
        """A buffer passes values to the next iteration, or nearly does, while another lives."""
        buffer, barrier = self.declare(12), Simple("barrier")

        def when(test, access):
            return Branch(test, "if", [[access], []])

        store, load = Access("store", buffer), Access("load", buffer)
        other_store = Access("store", buffer, shift=self.random.choice((0, THREADS)))
        uses = self.random.choice(
            (
                [store, barrier, load],
                [when("first", store), barrier, load],
                [Branch("first", "if", [[store], [other_store]]), barrier, load],
                [Access("store", buffer, step=THREADS), barrier, load],
                [store, barrier, when("later", Access("load", buffer, shift=THREADS))]
                + [barrier, Access("store", buffer, shift=THREADS)],
            )
        )
        body = [*uses, barrier, *self.make_life(), *[barrier] * self.chance(0.8)]
        return [Loop(self.random.choice((2, 3, "argument")), self.random.choice(LOOPS), [body])]

    def make_bypass(self):
        """The only barrier between two buffers may be skipped."""
        pick, body = self.random.choice, [Simple("barrier")]
        middle = pick(
            (
                Branch(pick(UNIFORM_TESTS), pick(BRANCHES), [body, []]),
                Loop(pick((1, "argument", "none")), pick(LOOPS), [body]),
            )
        )
        return [*self.make_life(), middle, *self.make_life()]

    def make_buffer(self, visible, own, is_uniform):
        kinds = ["attribution"] * 8 + ["static"] * 3 + ["argument", "bounded"]
        buffer = self.declare(self.random.choice((4, 4, 6, 8, 8, 12)), self.random.choice(kinds))
        visible.append(buffer)
        body = []
        if buffer.kind != "attribution":
            own.append(buffer)
            body.append(Simple("allocate", buffer))
        if self.uses_copies and buffer.bits == 32 and self.chance(0.6):
            body.append(Access("copy", buffer))
            body += [Simple(step) for step in ("commit", "wait") if self.chance(0.7)]
        elif self.chance(0.85):
            step = self.random.choice((0, 0, 1))
            body.append(Access(self.random.choice(("fill", "fill", "store")), buffer, step=step))
        if is_uniform and self.chance(0.7):
            body.append(Simple("barrier"))
        return body + [self.make_access([buffer]) for _ in range(self.random.randint(0, 2))]

    def make_access(self, visible):
        pick = self.random.choice
        buffer = pick(visible if self.chance(0.15) else visible[-pick((1, 1, 2)) :])
        kind = pick(["load"] * 7 + ["store", "store", "update", "atomic", "fill"])
        if kind == "atomic" and buffer.bits < 32:
            kind = "load"
        access = Access(kind, buffer)
        if self.chance(0.7):
            access.scale, access.shift = pick((0, 1, 1, 3)), self.random.randrange(buffer.size)
            access.step = pick((0, 0, 1, buffer.size - 1))
        access.route = pick(["direct"] * 12 + ["subview", "call", "select", "yield"])
        if access.route in ("select", "yield"):
            access.test = pick(UNIFORM_TESTS + DIVERGENT_TESTS)
            access.other = pick(
                [b for b in visible if (b.size, b.bits) == (buffer.size, buffer.bits)]
            )
        return access

    def make_nest(self, visible, depth, is_uniform):
        pick = self.random.choice
        if self.chance(0.5):
            test = pick(UNIFORM_TESTS + DIVERGENT_TESTS)
            is_uniform &= test in UNIFORM_TESTS
            bodies = [self.make_block(visible, depth, is_uniform), []]
            if self.chance(0.6):
                bodies[1] = self.make_block(visible, depth, is_uniform)
            return Branch(test, pick(BRANCHES), bodies)
        trips = pick((0, 1, 2, 3, 3, "argument", "argument", "none", "thread"))
        body = self.make_block(visible, depth, is_uniform and trips != "thread")
        return Loop(trips, pick(LOOPS), [body])


def holds(test, block, thread, iteration):
    return {
        "argument": True,
        "not argument": False,
        "block": block == 0,
        "loaded": block == 1,
        "first": iteration == 0,
        "later": iteration != 0,
        "all threads": True,
        "low threads": thread < 2,
        "odd threads": thread % 2 == 1,
        "loaded by thread": thread % 3 == 1,
    }[test]


class Thread:
    """Notes its accesses as (phase, element, kind, statement)."""

    def __init__(self, block, index):
        self.block, self.index = block, index
        self.phase, self.events, self.instances = 0, [], {}
        # Each is [element, statement, the number of commits since].
        self.copies = []

    def run(self, body, iterations=(0,)):
        """Returns whether the thread goes on."""
        for statement in body:
            if isinstance(statement, Access):
                self.access(statement, iterations[-1])
            elif isinstance(statement, Branch):
                is_taken = holds(statement.test, self.block, self.index, iterations[-1])
                self.run(statement.bodies[not is_taken], iterations)
            elif isinstance(statement, Loop):
                trips = {"argument": ARGUMENT, "none": 0, "thread": self.index % MAX_TRIPS}
                for iteration in range(trips.get(statement.trips, statement.trips)):
                    self.run(statement.bodies[0], (*iterations, iteration))
            elif statement.kind == "exit" and holds(statement.test, self.block, self.index, 0):
                break
            else:
                self.step(statement, iterations)
        return self

    def note(self, element, kind, statement):
        self.events.append((self.phase, element, kind, statement))

    def step(self, statement, iterations):
        if statement.kind == "allocate":
            self.instances[statement.buffer] = iterations
        elif statement.kind == "barrier":
            self.phase += 1
            for element, copy, _ in self.copies:
                self.note(element, "copy", copy)
        elif statement.kind == "commit":
            for copy in self.copies:
                copy[2] += 1
        elif statement.kind in ("wait", "partial wait"):
            newest = statement.kind == "partial wait"
            for element, copy, age in self.copies:
                if age > newest:
                    self.note(element, "store", copy)
            self.copies = [copy for copy in self.copies if copy[2] <= newest]

    def access(self, access, iteration):
        buffer = access.buffer
        if access.other and not holds(access.test, self.block, self.index, iteration):
            buffer = access.other
        indices = [(self.index * access.scale + access.shift + access.step * iteration)]
        if access.kind in ("fill", "copy"):
            indices = range(self.index, buffer.size, THREADS)
        for index in indices:
            element = (buffer, self.instances.get(buffer), index % buffer.size)
            is_busy = any(copy[0] == element for copy in self.copies)
            self.note(element, "wrong" if is_busy else access.kind, access)
            if access.kind == "copy":
                self.copies.append([element, access, 0])


def find_faults(kernel, block):
    events = collections.defaultdict(list)
    for index in range(THREADS):
        thread = Thread(block, index).run(kernel.body)
        for phase, *event in thread.events:
            events[phase].append((index, *event))
    faults, written = set(), set()
    for phase in sorted(events):
        earlier = collections.defaultdict(list)
        for thread, element, kind, statement in events[phase]:
            races = any(
                other != thread and (kind != other_kind or kind not in ("load", "atomic"))
                for other, other_kind in earlier[element]
            )
            is_blank = kind in ("load", "update", "atomic") and element not in written
            if races or is_blank or kind == "wrong":
                faults.add(statement)
                continue
            earlier[element].append((thread, kind))
            if kind in ("store", "fill"):
                written.add(element)
    return faults


def remove(body, faults):
    body[:] = [statement for statement in body if statement not in faults]
    for statement in body:
        for inner in getattr(statement, "bodies", ()):
            remove(inner, faults)


def generate(seed):
    kernel = Builder(seed).kernel
    while faults := set().union(*(find_faults(kernel, block) for block in range(BLOCKS))):
        remove(kernel.body, faults)
    return kernel
