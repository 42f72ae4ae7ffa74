"""Statements that run in parallel, and tasks."""

import statements
from allocation import allocate
from calls import SCALARS, Function, begin, end, scalars_for
from control import body, join, trip_count, typed
from handover import enter, leave, random_signature
from scope import GLOBAL, OUTSIDE, Passing, Signature, spell

TOKEN = "!async.token"
TEAM = "omp.parallel num_threads({} : i32) {{"


def concurrent(s):
    inner = s.nested()
    inner.frozen, inner.is_concurrent = s.all_roots(), True
    return inner


def parallel_body(s, counter, is_affine=False):
    inner = concurrent(s)
    inner.is_affine |= is_affine
    inner.salt = inner.arith("addi", s.salt, counter)
    if "affine" in s.program.features:
        inner.sizes += [counter, inner.arith("addi", counter, 1)] * 2
    body(inner, 1, 4)
    inner.free_all()
    return inner


def parallel(s):
    if s.is_concurrent:
        return
    counter, count = s.name(), trip_count(s)
    if s.chance(0.5):
        s.emit(f"scf.forall ({counter}) in ({count}) {{")
    else:
        s.emit(f"scf.parallel ({counter}) = ({s.index(0)}) to ({count}) step ({s.index(1)}) {{")
    parallel_body(s, counter)
    s.emit("}")


def affine_parallel(s):
    if not s.is_concurrent:
        counter = s.name()
        s.emit(f"affine.parallel ({counter}) = (0) to ({s.random.choice([1, 2, 4])}) {{")
        parallel_body(s, counter, is_affine=True)
        s.emit("}")


def reduction(s):
    if s.is_concurrent:
        return
    counter, a, b = s.name(), s.name(), s.name()
    bounds = f"({s.index(0)}) to ({trip_count(s)}) step ({s.index(1)})"
    zero = s.value("arith.constant 0 : i32")
    total = s.value(f"scf.parallel ({counter}) = {bounds} init({zero}) -> i32 {{")
    term = s.value(f"arith.index_cast {parallel_body(s, counter).salt} : index to i32")
    s.emit(f"scf.reduce({term} : i32) {{ ^bb0({a}: i32, {b}: i32):")
    both = s.value(f"arith.{s.random.choice(['addi', 'xori', 'maxui'])} {a}, {b} : i32")
    s.emit(f"scf.reduce.return {both} : i32 }} }}")
    statements.record(s, total, "i32")


def generic(s):
    """Statements in the body of a linalg op."""
    if s.is_concurrent:
        return
    element = s.random.choice(s.program.elements)
    output = allocate(s, element, (s.random.choice([1, 2]), s.random.choice([1, 3])))
    maps = f"indexing_maps = [affine_map<(i, j) -> ()>, {statements.IDENTITY}]"
    operands = f"ins({statements.scalar(s, element)} : {element}) outs({output})"
    s.emit(f"linalg.generic {{{maps}, {statements.PARALLEL}}} {operands} {{")
    s.emit(f"^bb0({s.name()}: {element}, {s.name()}: {element}):")
    inner = parallel_body(s, s.value(f"linalg.index {s.random.choice([0, 1, 1])} : index"))
    word = s.value(f"arith.index_cast {inner.salt} : index to i32")
    s.emit(f"linalg.yield {s.value(statements.from_i32(word, element))} : {element} }}")
    s.add(output)


# Tasks. Each reads one buffer and writes another, while its block goes on.


def prepare_task(s):
    source = statements.some_buffer(s)
    return source, allocate(s, source.type.element, source.extents)


def task_body(s, source, target):
    task = concurrent(s)
    task.buffers = [source]
    # Upstream lowers a task wrongly if it begins with a branch that has operands.
    task.emit("func.call @record(%odd) : (i32) -> ()")
    body(task, 0, 2)
    statements.overwrite(task, target)
    return task


def meanwhile(s, roots):
    saved = s.frozen, s.allows_blocks, s.is_concurrent, s.depth
    s.frozen |= roots | {OUTSIDE, GLOBAL}
    s.allows_blocks, s.is_concurrent, s.depth = False, True, s.depth + 1
    body(s)
    s.frozen, s.allows_blocks, s.is_concurrent, s.depth = saved


def future_signature(s):
    if not s.wants("async", 0.6):
        return Signature([])
    return random_signature(concurrent(s), 1, 2, (Passing.ALWAYS, Passing.ALWAYS, Passing.NEVER))


def future_types(signature):
    return [f"!async.value<{type}>" for type in signature.types()]


def await_all(s, token, futures, signature, borrowed):
    s.emit(f"async.await {token} : {TOKEN}")
    pairs = zip(futures, future_types(signature), strict=True)
    names = [(s.value(f"async.await {future} : {type}"), None) for future, type in pairs]
    s.receive(signature, names, borrowed)


def asynchronous(s):
    if s.is_concurrent:
        return
    source, target = prepare_task(s)
    signature = future_signature(s)
    token, futures = s.name(), [s.name() for _ in signature.slots]
    types = f" -> ({join(future_types(signature))})" if futures else ""
    s.emit(f"{join([token], futures)} = async.execute{types} {{")
    task = task_body(s, source, target)
    names, borrowed = leave(task, signature)
    task.emit(f"async.yield {typed(spell(names), signature.types())} }}")
    meanwhile(s, source.roots | target.roots)
    await_all(s, token, futures, signature, borrowed)
    s.add(target)


def define_coroutine(outer, function, types):
    """It only reads its arguments, and waits for a token on the way."""
    s, arguments = begin(outer.program, (*outer.path, outer.random.getrandbits(30)), function)
    s.frozen, s.allows_blocks, s.depth = frozenset({OUTSIDE, GLOBAL}), False, 1
    s.emit("func.call @record(%odd) : (i32) -> ()")
    body(s, 1, 2)
    s.emit(f"async.await %start : {TOKEN}")
    body(s, 0, 2)
    head = f"async.func private {function.name}({arguments}, %start: {TOKEN}) -> ({types})"
    end(s, head, "async.return")


def call_coroutine(s):
    if s.is_concurrent:
        return
    parameters = random_signature(concurrent(s), 0, 2, (Passing.NEVER,))
    signature = future_signature(s) if s.chance(0.5) else Signature([])
    function = Function(s.name(f"@p{s.program.seed}_f"), parameters, signature, True)
    types = join([TOKEN], future_types(signature))
    define_coroutine(s, function, types)
    operands, lent = enter(s, parameters)
    start = s.value("async.execute { async.yield }")
    token, futures = s.name(), [s.name() for _ in signature.slots]
    operands = join(scalars_for(s, function, "%depth"), spell(operands), [start])
    inputs = join(["index"] * len(SCALARS), parameters.types(), [TOKEN])
    s.emit(
        f"{join([token], futures)} = async.call {function.name}({operands})"
        f" : ({inputs}) -> ({types})"
    )
    meanwhile(s, lent)
    await_all(s, token, futures, signature, lent | {OUTSIDE, GLOBAL})


# OpenMP.


def omp_task(s, source, target):
    s.emit("omp.task {")
    task_body(s, source, target).free_all()
    s.emit("omp.terminator }")


def team(s):
    s.emit(TEAM.format(s.value("arith.constant 2 : i32")))
    return concurrent(s)


def barrier(s):
    """Every thread of the team must come here."""
    kind = s.random.choice(["barrier", "single", "loop"])
    if kind == "barrier":
        return s.emit("omp.barrier")
    if kind == "single":
        s.emit("omp.single {")
    else:
        bounds = f"({s.index(0)}) to ({s.index(2)}) step ({s.index(1)})"
        s.emit(f"omp.wsloop {{ omp.loop_nest ({s.name()}) : index = {bounds} {{")
    # Upstream erases such an op if its body has no effect, and the barrier with it.
    s.emit("func.call @record(%odd) : (i32) -> ()")
    inner = concurrent(s)
    inner.frozen |= s.frozen
    body(inner, 0, 1)
    inner.free_all()
    s.emit("omp.terminator }" if kind == "single" else "omp.yield } }")


def task_of_each_thread(s):
    if s.is_concurrent:
        return
    thread = team(s)
    source, target = prepare_task(thread)
    if thread.chance(0.15):
        thread.emit("omp.taskgroup {")
        omp_task(thread, source, target)
        thread.emit("omp.terminator }")
    else:
        omp_task(thread, source, target)
        meanwhile(thread, source.roots | target.roots)
        thread.emit("omp.taskwait") if thread.chance(0.3) else barrier(thread)
    statements.read(thread, thread.add(target))
    body(thread, 0, 1)
    thread.free_all()
    s.emit("omp.terminator }")


def task_of_one_thread(s):
    """The task ends with `omp.single`, or without its barrier with the team."""
    if s.is_concurrent:
        return
    source, target = prepare_task(s)
    thread, waits = team(s), s.chance(0.5)
    thread.emit("omp.single {" if waits else "omp.single nowait {")
    omp_task(thread, source, target)
    thread.emit("omp.terminator }")
    if waits:
        statements.read(thread, target)
    body(thread, 0, 2)
    thread.free_all()
    s.emit("omp.terminator }")
    s.add(target)
