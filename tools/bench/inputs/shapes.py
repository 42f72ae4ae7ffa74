#!/usr/bin/env python3
"""Usage: shapes.py SHAPE N

Prints a program that is large in one way: N is its number of buffers, calls, blocks or levels.
"""

import sys
from collections.abc import Callable, Iterable

STATIC, DYNAMIC = "memref<64xf32>", "memref<?xf32>"
SHAPES: dict[str, Callable[[int], str]] = {}


def shape(build: Callable[[int], str]) -> Callable[[int], str]:
    SHAPES[build.__name__] = build
    return build


def lines(*parts: str | Iterable[str]) -> str:
    return "\n".join(part if isinstance(part, str) else "\n".join(part) for part in parts)


def listed(pattern: str, n: int) -> str:
    return ", ".join(pattern.format(i) for i in range(n))


def previous(name: str, i: int, first: str = "%x") -> str:
    return f"{name}{i - 1}" if i else first


def add(a: str, b: str, out: str, type: str = STATIC) -> str:
    return f"linalg.add ins({a}, {b} : {type}, {type}) outs({out} : {type})"


def alloc(name: str, type: str = STATIC, size: str = "") -> str:
    return f"{name} = memref.alloc({size}) : {type}"


def fresh(name: str, source: str, type: str = STATIC, size: str = "") -> str:
    return lines(alloc(name, type, size), add(source, "%x", name, type))


def fresh_late(i: int, source: str) -> str:
    """A buffer whose size is loaded just before it."""
    load = f"%n{i} = memref.load %z[] : memref<index>"
    return lines(load, fresh(f"%a{i}", source, DYNAMIC, f"%n{i}"))


def consume(name: str, type: str = STATIC) -> str:
    return add(name, "%y", "%y", type)


def touch(source: str, source_type: str, target: str, target_type: str, label: str) -> str:
    return lines(
        f"%{label} = memref.load {source}[%c0] : {source_type}",
        f"memref.store %{label}, {target}[%c0] : {target_type}",
    )


def function(header: str, *body: str | Iterable[str]) -> str:
    constants = (f"%c{i} = arith.constant {i} : index" for i in range(2))
    return lines(f"func.func {header} {{", constants, *body, "}")


def entry(*body: str | Iterable[str], type: str = STATIC) -> str:
    header = f"@f(%x: {type}, %y: {type}, %z: memref<index>, %c: i1, %n: index)"
    return function(header, *body, "return")


def call(result: str, callee: str, argument: str, type: str = STATIC) -> str:
    return f"{result} = func.call {callee}({argument}) : ({type}) -> {type}"


def call_with_flag(result: str, callee: str, argument: str) -> str:
    return f"{result} = func.call {callee}({argument}, %c) : ({STATIC}, i1) -> {STATIC}"


def choose(result: str, body: str, new: str, old: str, type: str = STATIC) -> str:
    return lines(
        f"{result} = scf.if %c -> {type} {{",
        body,
        f"scf.yield {new} : {type} }} else {{ scf.yield {old} : {type} }}",
    )


def carry(result: str, counter: str, argument: str, first: str, type: str = STATIC) -> str:
    loop = f"scf.for {counter} = %c0 to %n step %c1"
    return f"{result} = {loop} iter_args({argument} = {first}) -> {type} {{"


def leave(name: str, type: str = STATIC) -> str:
    return f"scf.yield {name} : {type} }}"


def offset_size(i: int) -> str:
    return lines(f"%k{i} = arith.constant {i + 1} : index", f"%n{i} = arith.addi %n, %k{i} : index")


# Calls.


@shape
def functions(n: int) -> str:
    body = lines(fresh("%a", "%x"), fresh("%b", "%a"), f"return %b : {STATIC}")
    callees = (function(f"private @g{i}(%x: {STATIC}) -> {STATIC}", body) for i in range(n))
    calls = (call(f"%v{i}", f"@g{i}", previous("%v", i)) for i in range(n))
    return lines(callees, entry(calls, consume(f"%v{n - 1}")))


@shape
def publics(n: int) -> str:
    body = lines(
        fresh("%a", "%x"), f"%b = arith.select %c, %a, %x : {STATIC}", f"return %b : {STATIC}"
    )
    callees = (function(f"@g{i}(%x: {STATIC}, %c: i1) -> {STATIC}", body) for i in range(n))
    calls = (lines(call_with_flag(f"%v{i}", f"@g{i}", "%x"), consume(f"%v{i}")) for i in range(n))
    return lines(callees, entry(calls))


def call_chain(n: int, type: str) -> str:
    size = "%n" if type == DYNAMIC else ""
    callees = (
        function(
            f"private @g{i}(%x: {type}) -> {type}",
            f"%n = memref.dim %x, %c0 : {type}",
            fresh("%a", "%x", type, size),
            call("%r", f"@g{i - 1}", "%a", type) if i else "",
            alloc("%b", type, size),
            add("%a", "%r" if i else "%x", "%b", type),
            f"return %b : {type}",
        )
        for i in range(n)
    )
    last = call("%v", f"@g{n - 1}", "%x", type)
    return lines(callees, entry(last, consume("%v", type), type=type))


@shape
def callchain(n: int) -> str:
    return call_chain(n, STATIC)


@shape
def dyncallchain(n: int) -> str:
    return call_chain(n, DYNAMIC)


@shape
def ring(n: int) -> str:
    callees = (
        function(
            f"private @g{i}(%x: {STATIC}, %c: i1) -> {STATIC}",
            fresh("%a", "%x"),
            choose("%r", call_with_flag("%q", f"@g{(i + 1) % n}", "%a"), "%q", "%x"),
            f"return %r : {STATIC}",
        )
        for i in range(n)
    )
    return lines(callees, entry(call_with_flag("%v", "@g0", "%x"), consume("%v")))


@shape
def diamond(n: int) -> str:
    callees = (
        function(
            f"private @g{i}(%x: {DYNAMIC}) -> {DYNAMIC}",
            f"%d = memref.dim %x, %c0 : {DYNAMIC}",
            "%n = arith.addi %d, %c1 : index",
            alloc("%a", DYNAMIC, "%n"),
            call("%r", f"@g{i - 1}", "%a", DYNAMIC) if i else "",
            call("%q", f"@g{i - 1}", "%r", DYNAMIC) if i else "",
            alloc("%b", DYNAMIC, "%d"),
            add("%a", "%q" if i else "%x", "%b", DYNAMIC),
            f"return %b : {DYNAMIC}",
        )
        for i in range(n)
    )
    last = call("%v", f"@g{n - 1}", "%x", DYNAMIC)
    return lines(callees, entry(last, consume("%v", DYNAMIC), type=DYNAMIC))


@shape
def globalchain(n: int) -> str:
    weights = (f'memref.global "private" @w{i} : {STATIC} = uninitialized' for i in range(n))
    callees = (
        function(
            f"private @g{i}(%c: i1) -> {STATIC}",
            f"%w = memref.get_global @w{i} : {STATIC}",
            f"%r = call @g{i - 1}(%c) : (i1) -> {STATIC}" if i else alloc("%r"),
            f"%s = arith.select %c, %w, %r : {STATIC}",
            f"return %s : {STATIC}",
        )
        for i in range(n)
    )
    last = f"%v = call @g{n - 1}(%c) : (i1) -> {STATIC}"
    return lines(weights, callees, entry(last, consume("%v")))


@shape
def extern(n: int) -> str:
    signature = f"({listed(STATIC, n)}) -> ({listed(STATIC, n)})"
    return lines(
        f"func.func private @external{signature}",
        entry(
            (fresh(f"%a{i}", "%x") for i in range(n)),
            f"%r:{n} = call @external({listed('%a{}', n)}) : {signature}",
            (consume(f"%r#{i}") for i in range(n)),
        ),
    )


@shape
def externchain(n: int) -> str:
    calls = (call(f"%v{i}", "@external", previous("%v", i)) for i in range(n))
    declaration = f"func.func private @external({STATIC}) -> {STATIC}"
    return lines(declaration, entry(calls, consume(f"%v{n - 1}")))


@shape
def results(n: int) -> str:
    return function(
        f"@f(%x: {STATIC}) -> ({listed(STATIC, n)})",
        (fresh(f"%a{i}", "%x") for i in range(n)),
        f"return {listed('%a{}', n)} : {listed(STATIC, n)}",
    )


# Nests.


@shape
def nestfor(n: int) -> str:
    levels = (
        lines(fresh(f"%a{i}", previous("%a", i)), f"scf.for %i{i} = %c0 to %n step %c1 {{")
        for i in range(n)
    )
    return entry(levels, consume(f"%a{n - 1}"), "}" * n)


@shape
def nestif(n: int) -> str:
    levels = (
        lines(f"%r{i} = scf.if %c -> {STATIC} {{", fresh(f"%a{i}", "%x"), leave(f"%a{i}"), "else {")
        for i in range(n)
    )
    exits = (leave(f"%r{i}") for i in range(n - 1, 0, -1))
    return entry(levels, leave("%x"), exits, consume("%r0"))


@shape
def nestcarry(n: int) -> str:
    levels = (
        lines(carry(f"%r{i}", f"%i{i}", f"%p{i}", previous("%a", i)), fresh(f"%a{i}", f"%p{i}"))
        for i in range(n)
    )
    exits = (leave(f"%r{i}") for i in range(n - 1, 0, -1))
    return entry(levels, leave(f"%a{n - 1}"), exits, consume("%r0"))


# Chains in one block.


@shape
def views(n: int) -> str:
    layout = f"offset: [0], sizes: [64], strides: [1] : {STATIC} to {STATIC}"
    casts = (
        lines(f"%v{i + 1} = memref.reinterpret_cast %v{i} to {layout}", consume(f"%v{i + 1}"))
        for i in range(n)
    )
    return entry(fresh("%v0", "%x"), casts)


@shape
def selects(n: int) -> str:
    steps = (
        lines(
            fresh(f"%a{i}", previous("%s", i)),
            f"%s{i} = arith.select %c, %a{i}, {previous('%s', i)} : {STATIC}",
        )
        for i in range(n)
    )
    return entry(steps, consume(f"%s{n - 1}"))


def branches(n: int, type: str, first: str) -> Iterable[str]:
    for i in range(n):
        old = previous("%s", i, first)
        body = fresh_late(i, old) if type == DYNAMIC else fresh(f"%a{i}", old)
        yield choose(f"%s{i}", body, f"%a{i}", old, type)


def branches_in_loop(n: int, type: str) -> str:
    loop = carry("%r", "%i", "%p", "%x", type)
    body = branches(n, type, "%p")
    return entry(loop, body, leave(f"%s{n - 1}", type), consume("%r", type), type=type)


@shape
def ifchain(n: int) -> str:
    return entry(branches(n, STATIC, "%x"), consume(f"%s{n - 1}"))


@shape
def lateifchain(n: int) -> str:
    return entry(branches(n, DYNAMIC, "%x"), consume(f"%s{n - 1}", DYNAMIC), type=DYNAMIC)


@shape
def ifinloop(n: int) -> str:
    return branches_in_loop(n, STATIC)


@shape
def lateifinloop(n: int) -> str:
    return branches_in_loop(n, DYNAMIC)


@shape
def loopchain(n: int) -> str:
    loops = (
        lines(carry(f"%s{i}", "%i", "%p", previous("%s", i)), fresh("%a", "%p"), leave("%a"))
        for i in range(n)
    )
    return entry(loops, consume(f"%s{n - 1}"))


@shape
def iterargs(n: int) -> str:
    arguments = f"iter_args({listed('%p{} = %x', n)}) -> ({listed(STATIC, n)})"
    return entry(
        f"%r:{n} = scf.for %i = %c0 to %n step %c1 {arguments} {{",
        (fresh(f"%a{i}", f"%p{i}") for i in range(n)),
        leave(listed("%a{}", n), listed(STATIC, n)),
        (consume(f"%r#{i}") for i in range(n)),
    )


def training_step(n: int, sizes: int) -> str:
    """Each buffer of the forward pass is read in the backward pass. `sizes` are dynamic."""

    def type(i: int) -> str:
        return DYNAMIC if sizes else f"memref<{64 * (1 + i * 7 % 13)}xf32>"

    def new(name: str, i: int) -> str:
        return alloc(f"{name}{i}", type(i), f"%n{i % sizes}" if sizes else "")

    body = [offset_size(i) for i in range(sizes)]
    for i in range(n):
        source_type = type(i - 1) if i else STATIC
        body += [new("%a", i), touch(previous("%a", i), source_type, f"%a{i}", type(i), f"f{i}")]
    for i in reversed(range(n)):
        body += [new("%g", i), touch(f"%a{i}", type(i), f"%g{i}", type(i), f"b{i}")]
        if i < n - 1:
            body.append(touch(f"%g{i + 1}", type(i + 1), f"%g{i}", type(i), f"d{i}"))
    return entry(body, touch("%g0", type(0), "%y", STATIC, "last"))


@shape
def training(n: int) -> str:
    return training_step(n, sizes=0)


@shape
def dyntraining(n: int) -> str:
    return training_step(n, sizes=4)


@shape
def dyntrainingall(n: int) -> str:
    return training_step(n, sizes=n)


@shape
def dynsizes(n: int) -> str:
    steps = (
        lines(
            offset_size(i),
            alloc(f"%a{i}", DYNAMIC, f"%n{i}"),
            touch(previous("%a", i), DYNAMIC, f"%a{i}", DYNAMIC, f"l{i}"),
        )
        for i in range(n)
    )
    return entry(steps, type=DYNAMIC)


@shape
def latechain(n: int) -> str:
    steps = (fresh_late(i, previous("%a", i)) for i in range(n))
    return entry(steps, consume(f"%a{n - 1}", DYNAMIC), type=DYNAMIC)


@shape
def copies(n: int) -> str:
    steps = (
        lines(
            alloc(f"%a{i}"),
            f"memref.copy {previous('%a', i)}, %a{i} : {STATIC} to {STATIC}",
            add(f"%a{i}", "%y", f"%a{i}"),
        )
        for i in range(n)
    )
    return entry(steps, consume(f"%a{n - 1}"))


@shape
def reuse(n: int) -> str:
    return entry(alloc("%a"), [add("%x", "%y", "%a"), add("%a", "%x", "%y")] * n)


@shape
def frees(n: int) -> str:
    free = "{{ memref.dealloc %a{0} : " + STATIC + " }}"
    return entry(
        (fresh(f"%a{i}", previous("%a", i)) for i in range(n)),
        (f"scf.if %c {free} else {free}".format(i) for i in range(n)),
    )


# Tasks.


@shape
def asyncchain(n: int) -> str:
    tasks = (
        lines(
            alloc(f"%a{i}"),
            f"%t{i} = async.execute {f'[%t{i - 1}]' if i else ''} {{",
            add(previous("%a", i), "%x", f"%a{i}"),
            "async.yield }",
        )
        for i in range(n)
    )
    return entry(tasks, f"async.await %t{n - 1} : !async.token")


@shape
def omptasks(n: int) -> str:
    tasks = (
        lines(alloc(f"%a{i}"), "omp.task {", add("%x", "%x", f"%a{i}"), "omp.terminator }")
        for i in range(n)
    )
    return entry(tasks, "omp.taskwait")


# Control-flow graphs.


def blocks(n: int, merges: bool, repeats: bool) -> str:
    """Each block passes on its buffer or, where it `merges`, perhaps the one that it got."""
    body = [f"cf.br ^b0(%x : {STATIC})"]
    for i in range(n):
        new, old = (f"^b{i + 1}(%{name}{i} : {STATIC})" for name in "ap")
        branch = f"cf.cond_br %c, {new}, {old}" if merges else f"cf.br {new}"
        body += [f"^b{i}(%p{i}: {STATIC}):", fresh(f"%a{i}", f"%p{i}"), branch]
    again = f"cf.cond_br %c, ^b0(%r : {STATIC}), ^exit ^exit:" if repeats else ""
    return entry(body, f"^b{n}(%r: {STATIC}):", again, consume("%r"))


@shape
def cfblocks(n: int) -> str:
    return blocks(n, merges=True, repeats=False)


@shape
def cfloop(n: int) -> str:
    return blocks(n, merges=False, repeats=True)


@shape
def cfloopmerge(n: int) -> str:
    return blocks(n, merges=True, repeats=True)


def exits(n: int, step: Callable[[int], str], exit: Callable[[int], str]) -> str:
    pairs = (
        lines(f"^b{i}:", step(i), f"cf.cond_br %c, ^e{i}, ^b{i + 1}", f"^e{i}:", exit(i))
        for i in range(n)
    )
    return lines("cf.br ^b0", pairs, f"^b{n}:")


def early_exits(n: int, step: Callable[[int], str], type: str) -> str:
    return entry(exits(n, step, lambda i: lines(consume(f"%a{i}", type), "return")), type=type)


@shape
def cfexits(n: int) -> str:
    return early_exits(n, lambda i: fresh_late(i, "%x"), DYNAMIC)


@shape
def cfexitsstatic(n: int) -> str:
    return early_exits(n, lambda i: fresh(f"%a{i}", previous("%a", i)), STATIC)


@shape
def cfexitsdyn(n: int) -> str:
    return early_exits(n, lambda i: fresh(f"%a{i}", previous("%a", i), DYNAMIC, "%n"), DYNAMIC)


@shape
def cfreturns(n: int) -> str:
    def give(i: int) -> str:
        return f"return %a{i} : {STATIC}"

    body = exits(n, lambda i: fresh(f"%a{i}", previous("%a", i)), give)
    return function(f"@f(%x: {STATIC}, %c: i1) -> {STATIC}", body, give(n - 1))


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in SHAPES:
        sys.exit(f"{__doc__}\nThe shapes are: {', '.join(SHAPES)}")
    print(SHAPES[sys.argv[1]](int(sys.argv[2])))
