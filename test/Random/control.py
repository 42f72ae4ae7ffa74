"""Statements that branch, loop, call and run concurrently."""

from dataclasses import dataclass

import statements
from handover import enter, leave, random_signature
from scope import GLOBAL, OUTSIDE, Passing, Scope, Signature, spell, spell_arguments

MAX_DEPTH = 3
SCALARS = ["%salt", "%size", "%small", "%depth"]


def join(*lists):
    return ", ".join(item for items in lists for item in items)


def typed(values, types):
    return f"{join(values)} : {join(types)}" if values else ""


def results(names):
    return f"{join(spell(names))} = " if names else ""


def body(s, least=1, most=3):
    """Each statement has a seed of its own, so that the reducer can leave any out."""
    path, program = s.path, s.program
    resume = s.random.getrandbits(30)
    for number in range(s.random.randint(least, most)):
        s.reseed((*path, resume, number))
        nests = s.depth < MAX_DEPTH and program.fuel > 0
        weights = ALL_WEIGHTS if nests else statements.WEIGHTS
        program.fuel -= 1
        if s.path not in program.omitted:
            program.statements.append(s.path)
            s.random.choices(list(weights), list(weights.values()))[0](s)
    # What is still there must have survived all that came after it.
    for number in range(2):
        s.reseed((*path, resume, -2 - number))
        buffer = s.pick(s.buffers)
        if buffer and s.path not in program.omitted and s.chance(0.7):
            program.statements.append(s.path)
            statements.read(s, buffer)
    s.reseed((*path, resume))


def finish(s, signature, terminator):
    """Writes the rest of a region. Returns the outer roots that it may yield."""
    body(s)
    names, borrowed = leave(s, signature)
    s.emit(f"{terminator} {typed(spell(names), signature.types())}")
    return borrowed


def successor(label, signature, names, counter=None):
    values, types = spell(names), signature.types()
    if counter:
        values, types = [counter, *values], ["index", *types]
    return f"{label}({typed(values, types)})" if values else label


def start_block(s, label, signature, counter=None):
    names = s.bind(signature)
    arguments = join([f"{counter}: index"] if counter else [], spell_arguments(signature, names))
    s.emit(f"{label}({arguments}):" if arguments else f"{label}:")
    return names


# Branches.


def branch(s):
    signature = random_signature(s, 0, 2)
    names, types = s.bind(signature), f"-> ({join(signature.types())})"
    kind = s.random.choice(["if", "if", "if", "switch", "once"])
    if kind == "if":
        heads = [f"{results(names)}scf.if {s.condition()} {types} {{", "} else {"]
    elif kind == "switch":
        types = f"-> {join(signature.types())}" if names else ""
        switch = f"{results(names)}scf.index_switch {s.unknown(3)} {types}"
        heads = [f"{switch} case 0 {{", "} case 1 {", "} default {"]
    else:
        heads = [f"{results(names)}scf.execute_region {types} {{"]
    borrowed = frozenset()
    for head in heads:
        s.emit(head)
        arm = s.nested()
        arm.allows_blocks = kind == "once" and not s.is_concurrent
        borrowed |= finish(arm, signature, "scf.yield")
    s.emit("}")
    s.receive(signature, names, borrowed)


def branch_of_blocks(s):
    if not s.allows_blocks:
        return branch(s)
    signature = random_signature(s, 0, 2)
    *arms, end = (s.name("^b") for _ in range(4 if s.chance(0.2) else 3))
    s.emit(f"cf.cond_br {s.condition()}, {arms[0]}, {arms[1]}")
    borrowed = frozenset()
    for label in arms:  # A third is unreachable.
        s.emit(f"{label}:")
        arm = s.nested(is_region=False)
        body(arm)
        names, roots = leave(arm, signature)
        borrowed |= roots
        arm.emit(f"cf.br {successor(end, signature, names)}")
    s.receive(signature, start_block(s, end, signature), borrowed)


def return_early(s):
    if not s.allows_blocks or s.owned_outside is None:
        return
    exit, rest = s.name("^b"), s.name("^b")
    s.emit(f"cf.cond_br {s.condition()}, {exit}, {rest}")
    s.emit(f"{exit}:")
    last = s.nested(is_region=False)
    last.owned, last.owned_outside = last.owned_outside, []
    finish(last, s.function.results, "func.return")
    s.emit(f"{rest}:")


# Loops.


def trip_count(s):
    return s.index(s.random.choice([1, 2, 3, 5 - s.depth])) if s.chance(0.6) else s.unknown(5)


def iteration(s, signature, names, counter, is_region=True):
    inner = s.nested(is_region)
    inner.salt = inner.value(f"arith.addi {s.salt}, {counter} : index")
    inner.sizes.append(inner.value(f"arith.addi %small, {counter} : index"))
    inner.receive(signature, names, s.all_roots())
    return inner


def initializers(names, initial):
    values, flags = zip(*initial, strict=True) if initial else ((), ())
    return spell(names, "{name} = {value}", "{flag} = {set}", value=values, set=flags)


def for_loop(s):
    signature = random_signature(s, 0, 3)
    initial, lent = enter(s, signature)
    names, arguments, counter = s.bind(signature), s.bind(signature), s.name()
    carried = f"iter_args({join(initializers(arguments, initial))}) -> ({join(signature.types())})"
    bounds = f"{s.index(0)} to {trip_count(s)} step {s.index(1)}"
    s.emit(f"{results(names)}scf.for {counter} = {bounds} {carried if names else ''} {{")
    borrowed = finish(iteration(s, signature, arguments, counter), signature, "scf.yield")
    s.emit("}")
    s.receive(signature, names, lent | borrowed)


def step(s, counter, limit):
    following = s.value(f"arith.addi {counter}, {s.index(1)} : index")
    return following, s.value(f"arith.cmpi ult, {counter}, {limit} : index")


def while_loop(s):
    before = random_signature(s, 1, 2)
    after = before if s.chance(0.6) else random_signature(s, 1, 2)
    initial, _ = enter(s, before)
    names, arguments, counter, limit = s.bind(after), s.bind(before), s.name(), trip_count(s)
    before_types, after_types = (["index", *signature.types()] for signature in (before, after))
    s.emit(
        f"{s.name()}, {results(names)}scf.while"
        f" ({join([f'{counter} = {s.index(0)}'], initializers(arguments, initial))})"
        f" : ({join(before_types)}) -> ({join(after_types)}) {{"
    )
    test = iteration(s, before, arguments, counter)
    body(test, 0, 2)
    passed, _ = leave(test, after)
    following, goes_on = step(test, counter, limit)
    test.emit(f"scf.condition({goes_on}) {typed([following, *spell(passed)], after_types)}")
    s.emit("} do {")
    counter = s.name()
    rest = iteration(s, after, start_block(s, s.name("^b"), after, counter), counter)
    body(rest)
    passed, _ = leave(rest, before)
    rest.emit(f"scf.yield {typed([counter, *spell(passed)], before_types)}")
    s.emit("}")
    s.receive(after, names, s.all_roots())


def loop_of_blocks(s):
    """What the header defines is used in the body and after the loop."""
    if not s.allows_blocks:
        return for_loop(s)
    signature = random_signature(s, 0, 2)
    header, rest, end, counter = s.name("^b"), s.name("^b"), s.name("^b"), s.name()
    initial, limit = enter(s, signature)[0], trip_count(s)
    s.emit(f"cf.br {successor(header, signature, initial, s.index(0))}")
    test = iteration(s, signature, start_block(s, header, signature, counter), counter, False)
    body(test, 0, 2)
    following, goes_on = step(test, counter, limit)
    s.emit(f"cf.cond_br {goes_on}, {rest}, {end}")
    s.emit(f"{rest}:")
    s.buffers, s.sizes, s.owned = list(test.buffers), list(test.sizes), s.owned + test.owned
    body(test)
    s.emit(f"cf.br {successor(header, signature, leave(test, signature)[0], following)}")
    s.emit(f"{end}:")


def tangle_of_blocks(s):
    """A cycle that has two entries and two exits."""
    if not s.allows_blocks:
        return while_loop(s)
    signature = random_signature(s, 0, 2)
    *labels, end = (s.name("^b") for _ in range(3))
    initial, limit = enter(s, signature)[0], trip_count(s)
    entries = [successor(label, signature, initial, s.index(0)) for label in labels]
    s.emit(f"cf.cond_br {s.condition()}, {join(entries)}")
    for label, other in zip(labels, labels[::-1], strict=True):
        counter = s.name()
        block = iteration(s, signature, start_block(s, label, signature, counter), counter, False)
        body(block, 1, 2)
        names, _ = leave(block, signature)
        following, goes_on = step(block, counter, limit)
        again = successor(other, signature, names, following)
        s.emit(f"cf.cond_br {goes_on}, {again}, {successor(end, signature, names)}")
    s.receive(signature, start_block(s, end, signature), s.all_roots())


# Concurrency.


def concurrent(s):
    inner = s.nested()
    inner.frozen, inner.is_concurrent = s.all_roots(), True
    return inner


def parallel(s):
    if s.is_concurrent:
        return
    counter, count = s.name(), trip_count(s)
    if s.chance(0.5):
        s.emit(f"scf.forall ({counter}) in ({count}) {{")
    else:
        s.emit(f"scf.parallel ({counter}) = ({s.index(0)}) to ({count}) step ({s.index(1)}) {{")
    inner = concurrent(s)
    inner.salt = inner.value(f"arith.addi {s.salt}, {counter} : index")
    body(inner, 1, 4)
    inner.free_all()
    s.emit("}")


def asynchronous(s):
    """A task reads one buffer and writes another, while its block goes on."""
    if s.is_concurrent:
        return
    source = statements.some_buffer(s)
    target = statements.allocate(s, source.type.element, source.extents)
    token = s.value("async.execute {")
    task = concurrent(s)
    task.buffers = [source]
    # Upstream lowers a task wrongly if it begins with a branch that has operands.
    task.emit("func.call @record(%odd) : (i32) -> ()")
    body(task, 0, 2)
    statements.overwrite(task, target)
    task.free_all()
    task.emit("async.yield }")
    saved = s.frozen, s.allows_blocks, s.is_concurrent, s.depth
    s.frozen |= source.roots | target.roots | {OUTSIDE, GLOBAL}
    s.allows_blocks, s.is_concurrent, s.depth = False, True, s.depth + 1
    body(s)
    s.frozen, s.allows_blocks, s.is_concurrent, s.depth = saved
    s.emit(f"async.await {token} : !async.token")
    s.add(target)


# Calls.


@dataclass
class Function:
    name: str
    parameters: Signature
    results: Signature
    is_concurrent: bool
    key: int = 0

    def type(self):
        inputs = join(["index"] * len(SCALARS), self.parameters.types())
        return f"({inputs}) -> ({join(self.results.types())})"


def define(program, path, function, visibility, least, most):
    s = Scope(program, path)
    s.function, s.sizes, s.is_concurrent = function, ["%size", "%small"], function.is_concurrent
    if function.is_concurrent:
        s.frozen = frozenset({GLOBAL})
    names = s.bind(function.parameters)
    s.receive(function.parameters, names, {OUTSIDE})
    body(s, least, most)
    returned, _ = leave(s, function.results)
    s.emit(f"func.return {typed(spell(returned), function.results.types())}")
    arguments = join([f"{n}: index" for n in SCALARS], spell_arguments(function.parameters, names))
    program.text += [
        f"func.func {visibility} {function.name}({arguments})"
        f" -> ({join(function.results.types())}) {{",
        "  «%true = arith.constant true»",
        "  «%false = arith.constant false»",
        "  %odd = arith.constant 40503 : i32",
        *(f"  {name} = arith.constant {n} : index" for n, name in sorted(s.constants.items())),
        *s.lines,
        "}",
    ]


def new_function(s, like=None):
    passings = (Passing.NEVER,) * 5 + (Passing.ALWAYS,)
    function = Function(
        s.name(f"@p{s.program.seed}_f"),
        like.parameters if like else random_signature(s, 0, 2, passings),
        like.results if like else random_signature(s, 0 if s.chance(0.3) else 1, 2),
        like.is_concurrent if like else s.is_concurrent,
        s.random.getrandbits(30),
    )
    visibility = "public" if s.chance(0.2) else "private"
    define(s.program, (*s.path, function.key), function, visibility, 1, 4)
    s.program.functions.append(function)
    return function


def emit_call(s, function, callee, depth):
    operands, lent = enter(s, function.parameters, must_be_writable=True)
    names = s.bind(function.results)
    scalars = [s.salt, s.random.choice(s.sizes), "%small", depth]
    s.emit(f"{results(names)}{callee}({join(scalars, spell(operands))}) : {function.type()}")
    s.receive(function.results, names, lent | {OUTSIDE, GLOBAL})


def call(s):
    usable = [f for f in s.program.functions if f.is_concurrent or not s.is_concurrent]
    function = (s.chance(0.5) and s.pick(usable)) or new_function(s)
    callee = f"func.call {function.name}"
    if s.chance(0.2):
        targets = [function, new_function(s, like=function)]
        a, b = (s.value(f"func.constant {f.name} : {f.type()}") for f in targets)
        target = s.value(f"arith.select {s.condition()}, {a}, {b} : {function.type()}")
        callee = f"func.call_indirect {target}"
    emit_call(s, function, callee, "%depth")


def recurse(s):
    function = s.function
    if s.is_concurrent != function.is_concurrent or not function.key:
        return
    goes_on = s.value(f"arith.cmpi ne, %depth, {s.index(0)} : index")
    signature = function.results
    names = s.bind(signature)
    s.emit(f"{results(names)}scf.if {goes_on} -> ({join(signature.types())}) {{")
    arm = s.nested()
    depth = arm.value(f"arith.subi %depth, {s.index(1)} : index")
    emit_call(arm, function, f"func.call {function.name}", depth)
    borrowed = finish(arm, signature, "scf.yield")
    s.emit("} else {")
    borrowed |= finish(s.nested(), signature, "scf.yield")
    s.emit("}")
    s.receive(signature, names, borrowed)


ALL_WEIGHTS = statements.WEIGHTS | {
    branch: 7,
    branch_of_blocks: 3,
    return_early: 2,
    for_loop: 7,
    while_loop: 2,
    loop_of_blocks: 3,
    tangle_of_blocks: 1,
    parallel: 2,
    asynchronous: 1,
    call: 10,
    recurse: 4,
}
