"""Statements that branch and loop."""

import statements
from handover import enter, leave, random_signature
from scope import spell, spell_arguments
from sizes import maybe_zero, random_extent, risky_size

MAX_DEPTH = 3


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
        if program.fuel > 0 and not program.omitted:
            program.fuelled.add(s.path)
        nests = s.depth < MAX_DEPTH and s.path in program.fuelled
        weights = program.nesting_weights if nests else program.weights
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


# Guards.


def guard(s):
    """Maybe a size, which the caller keeps from being zero on one path."""
    if not s.wants("guards", 0.6):
        return None
    guarded = maybe_zero(s)
    if s.chance(0.4):
        s.predecessors = s.predecessors | {guarded: s.arith("subi", guarded, 1)}
    return guarded


def condition(s, guarded):
    return (
        s.compare(s.random.choice(["ne", "sgt", "ugt"]), guarded, 0) if guarded else s.condition()
    )


def rely_on(s, guarded):
    """From here on `guarded` is not zero."""
    if not guarded:
        return
    s.positives = (*s.positives, guarded)
    if s.chance(0.7):
        create_with_extent(s, s.predecessors.get(guarded) or risky_size(s, guarded))


def create_with_extent(s, extent):
    extents = [extent, random_extent(s, s.chance(0.15))]
    buffer = statements.create(s, extents=tuple(s.random.sample(extents, 2)))
    if s.chance(0.4):
        next_block(s)
        statements.elementwise(s, buffer)
        if s.can_give(buffer.owner) and s.chance(0.5):
            s.free(buffer.owner)


def stop(s):
    """Ends the process if %alive is zero."""
    if s.is_concurrent:
        return
    s.program.may_stop = True
    kind = s.random.choice(["assert", "assert", "exit", "callee", "block"])
    lives = condition(s, "%alive")
    if kind == "assert":
        s.emit(f'cf.assert {lives}, "guard {s.random.randrange(1000)}"')
    elif kind == "callee":
        s.emit(f"func.call @require({lives}) : (i1) -> ()")
        # LLVM may schedule a division ahead of a call in its basic block.
        return create_with_extent(s, risky_size(s, "%alive", may_divide=False))
    elif kind == "block" and s.allows_blocks:
        exit, rest = s.name("^b"), s.name("^b")
        s.emit(f"cf.cond_br {lives}, {rest}, {exit}")
        s.emit(f"{exit}:")
        call_exit(s)
        s.emit(s.random.choice(["llvm.unreachable", f"cf.br {rest}"]))
        s.emit(f"{rest}:")
    else:
        s.emit(f"scf.if {lives} {{ }} else {{")
        call_exit(s)
        s.emit("}")
    rely_on(s, "%alive")


def call_exit(s):
    s.emit(f"func.call @exit({s.value('func.call @status() : () -> i32')}) : (i32) -> ()")


# Branches.


def branch(s):
    signature = random_signature(s, 0, 2)
    names, types = s.bind(signature), f"-> ({join(signature.types())})"
    kind = s.random.choice(["if", "if", "if", "switch", "once"])
    guarded = guard(s) if kind == "if" else None
    if kind == "if":
        heads = [f"{results(names)}scf.if {condition(s, guarded)} {types} {{", "} else {"]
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
        rely_on(arm, guarded if head is heads[0] else None)
        borrowed |= finish(arm, signature, "scf.yield")
    s.emit("}")
    s.receive(signature, names, borrowed)


def next_block(s):
    if s.allows_blocks:
        label = s.name("^b")
        s.emit(f"cf.br {label}")
        s.emit(f"{label}:")


def branch_of_blocks(s):
    if not s.allows_blocks:
        return branch(s)
    signature = random_signature(s, 0, 2)
    *arms, end = (s.name("^b") for _ in range(4 if s.chance(0.2) else 3))
    guarded = guard(s)
    if s.wants("blocks", 0.4):
        flag = s.value(f"arith.index_cast {guarded or s.unknown(3)} : index to i32")
        s.emit(f"cf.switch {flag} : i32, [default: {arms[0]}, 0: {arms[1]}, 2: {arms[-1]}]")
    else:  # A third arm is unreachable.
        s.emit(f"cf.cond_br {condition(s, guarded)}, {arms[0]}, {arms[1]}")
    borrowed = frozenset()
    for label in arms:
        s.emit(f"{label}:")
        arm = s.nested(is_region=False)
        rely_on(arm, guarded if label == arms[0] else None)
        body(arm)
        names, roots = leave(arm, signature)
        borrowed |= roots
        arm.emit(f"cf.br {successor(end, signature, names)}")
    s.receive(signature, start_block(s, end, signature), borrowed)


def return_early(s):
    if not s.allows_blocks or s.owned_outside is None:
        return
    exit, rest = s.name("^b"), s.name("^b")
    guarded = guard(s)
    leaves = s.compare("eq", guarded, 0) if guarded else s.condition()
    s.emit(f"cf.cond_br {leaves}, {exit}, {rest}")
    s.emit(f"{exit}:")
    last = s.nested(is_region=False)
    last.owned, last.owned_outside = last.owned_outside, []
    finish(last, s.function.results, "func.return")
    s.emit(f"{rest}:")
    rely_on(s, guarded)


# Loops.


def trip_count(s, guarded=None):
    if guarded:
        return guarded if guarded == "%small" else s.arith("minui", guarded, 2)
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


def for_loop(s, signature=None):
    signature = signature or random_signature(s, 0, 3)
    initial, lent = enter(s, signature)
    names, arguments, counter = s.bind(signature), s.bind(signature), s.name()
    carried = f"iter_args({join(initializers(arguments, initial))}) -> ({join(signature.types())})"
    dialect = "affine" if s.wants("affine", 0.6) else "scf"
    if dialect == "affine":
        guarded, head = counter, f"{counter} = 1 to {s.random.choice([0, 1, 2, 3, 4])}"
    else:
        guarded = guard(s)
        first = s.random.choice([1, 3]) if s.wants("sizes", 0.2) else 0
        head = "unsigned " if s.wants("sizes", 0.3) else ""
        head += f"{counter} = {s.index(first)} to {trip_count(s, guarded)} step {s.index(1)}"
    s.emit(f"{results(names)}{dialect}.for {head} {carried if names else ''} {{")
    inner = iteration(s, signature, arguments, counter)
    if dialect == "affine":
        inner.is_affine = True
        inner.sizes += [counter] * 3
    rely_on(inner, guarded)
    borrowed = finish(inner, signature, f"{dialect}.yield")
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
    guarded = guard(s)
    initial, limit = enter(s, signature)[0], trip_count(s, guarded)
    s.emit(f"cf.br {successor(header, signature, initial, s.index(0))}")
    test = iteration(s, signature, start_block(s, header, signature, counter), counter, False)
    body(test, 0, 2)
    following, goes_on = step(test, counter, limit)
    s.emit(f"cf.cond_br {goes_on}, {rest}, {end}")
    s.emit(f"{rest}:")
    s.buffers, s.sizes, s.owned = list(test.buffers), list(test.sizes), s.owned + test.owned
    rely_on(test, guarded)
    body(test)
    s.emit(f"cf.br {successor(header, signature, leave(test, signature)[0], following)}")
    s.emit(f"{end}:")


def tangle_of_blocks(s):
    """A cycle that has two entries and two exits, or a block that branches to itself."""
    if not s.allows_blocks:
        return while_loop(s)
    signature = random_signature(s, 0, 2)
    *labels, end = (s.name("^b") for _ in range(s.random.choice([2, 3])))
    initial, limit = enter(s, signature)[0], trip_count(s)
    entries = [successor(label, signature, initial, s.index(0)) for label in labels]
    s.emit(f"cf.cond_br {s.condition()}, {entries[0]}, {entries[-1]}")
    for label, other in zip(labels, labels[::-1], strict=True):
        counter = s.name()
        block = iteration(s, signature, start_block(s, label, signature, counter), counter, False)
        body(block, 1, 2)
        names, _ = leave(block, signature)
        following, goes_on = step(block, counter, limit)
        again = successor(other, signature, names, following)
        s.emit(f"cf.cond_br {goes_on}, {again}, {successor(end, signature, names)}")
    s.receive(signature, start_block(s, end, signature), s.all_roots())


WEIGHTS = {
    branch: 7,
    branch_of_blocks: 3,
    return_early: 2,
    for_loop: 7,
    while_loop: 2,
    loop_of_blocks: 3,
    tangle_of_blocks: 2,
}
