"""Usage: shapes.py SHAPE SIZE [frees]

Prints a valid program that is extreme in one direction. With `frees` it frees its own buffers.
"""

import sys

T = "memref<4xf32>"
ARGUMENTS = f"%in: {T}, %n: index, %c: i1"
TYPES = f"({T}, index, i1)"
CONSTANTS = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index"
FREES = sys.argv[3:] == ["frees"]


def copy_of(name, source):
    return f"{name} = memref.alloc() : {T}\nmemref.copy {source}, {name} : {T} to {T}"


def finish(name):
    free = f"\nmemref.dealloc {name} : {T}" if FREES else ""
    return f"memref.copy {name}, %in : {T} to {T}{free}"


def function(lines):
    return [f"func.func @f({ARGUMENTS}) {{", CONSTANTS, *lines, "return }"]


def nest(size, opening, closing="}"):
    """A buffer at each level, which lives across all the levels inside."""
    down = [f"{copy_of(f'%b{i}', '%in')}\n{opening.replace('#', str(i))}" for i in range(size)]
    up = [f"{closing.replace('#', str(i))}\n{finish(f'%b{i}')}" for i in range(size)]
    return function(down + up[::-1])


def nested_ifs(size):
    return nest(size, "%c_# = arith.cmpi ne, %n, %c0 : index\nscf.if %c_# {")


def nested_loops(size):
    return nest(size, "scf.for %i# = %c0 to %n step %c1 {")


def nested_parallel(size):
    return nest(size, "scf.forall (%i#) in (%n) {")


def nested_tasks(size):
    return nest(size, "%t# = async.execute {", "async.yield }\nasync.await %t# : !async.token")


def nested_yields(size):
    """The innermost buffer is carried out through every level."""
    lines = []
    for i in range(size):
        start = f"%a{i - 1}" if i else "%in"
        lines.append(f"%r{i} = scf.for %i{i} = %c0 to %n step %c1")
        lines.append(f"iter_args(%a{i} = {start}) -> {T} {{")
    lines.append(copy_of(f"%r{size}", f"%a{size - 1}"))
    lines += [f"scf.yield %r{i + 1} : {T} }}" for i in reversed(range(size))]
    return function([*lines, f"memref.copy %r0, %in : {T} to {T}"])


def nested_modules(size):
    return ["module {"] * size + function([copy_of("%b", "%in"), finish("%b")]) + ["}"] * size


def calls(size, callees):
    lines = []
    for i in range(size):
        lines += [f"func.func {'private' if i else ''} @f{i}({ARGUMENTS}) {{", copy_of("%b", "%in")]
        lines += [f"call @f{j}(%b, %n, %c) : {TYPES} -> ()" for j in callees(i)]
        lines += [finish("%b"), "return }"]
    return lines


def call_chain(size):
    return calls(size, lambda i: [i + 1] * (i + 1 < size))


def call_tree(size):
    """Inlined, it would have 2^size calls."""
    return calls(size, lambda i: [i + 1] * 2 * (i + 1 < size))


def call_ring(size):
    return calls(size, lambda i: [(i + 1) % size])


def result_chain(size):
    """The last function's buffer is returned through all the others."""
    lines = []
    for i in range(size):
        call = f"%b = call @g{i + 1}(%in) : ({T}) -> {T}"
        lines.append(f"func.func private @g{i}(%in: {T}) -> {T} {{")
        lines += [call if i + 1 < size else copy_of("%b", "%in"), f"return %b : {T} }}"]
    return lines + function([f"%b = call @g0(%in) : ({T}) -> {T}", finish("%b")])


def call_sequence(size):
    callee = [f"func.func private @g(%in: {T}) -> {T} {{", copy_of("%b", "%in")]
    body = [f"%b{i} = call @g(%in) : ({T}) -> {T}\n{finish(f'%b{i}')}" for i in range(size)]
    return [*callee, f"return %b : {T} }}", *function(body)]


def selects(size):
    lines = [f"%s0 = memref.cast %in : {T} to {T}"]
    for i in range(size):
        lines += [copy_of(f"%b{i}", f"%s{i}"), f"%s{i + 1} = arith.select %c, %s{i}, %b{i} : {T}"]
    return function(lines + [finish(f"%b{i}") for i in range(size)])


def views(size):
    casts = [f"%v{i + 1} = memref.cast %v{i} : {T} to {T}" for i in range(size)]
    return function([copy_of("%v0", "%in"), *casts, finish(f"%v{size}")])


def sizes(size):
    """A size at the end of a long computation."""
    lines = ["%n0 = arith.addi %n, %c1 : index"]
    lines += [f"%n{i + 1} = arith.muli %n{i}, %n{i} : index" for i in range(size)]
    lines += [f"%d = memref.alloc(%n{size}) : memref<?xf32>"]
    lines += [f"%b = memref.cast %d : memref<?xf32> to {T}"]
    return function([*lines, finish("%b")])


def diamonds(size):
    """Blocks with 2^size paths through them."""
    lines = []
    for i in range(size):
        lines += [copy_of(f"%b{i}", "%in"), f"%k{i} = arith.constant {i} : index"]
        lines += [f"%c_{i} = arith.cmpi ne, %n, %k{i} : index"]
        lines += [f"cf.cond_br %c_{i}, ^left{i}, ^right{i}"]
        lines += [f"^{arm}{i}:\n{finish(f'%b{i}')}\ncf.br ^join{i}" for arm in ("left", "right")]
        lines += [f"^join{i}:"]
    return function(lines)


def streams(size):
    """Work on many streams, which is all waited for at the end."""
    lines = []
    for i in range(size):
        lines += [f"%t{i} = gpu.wait async", f"%b{i}, %u{i} = gpu.alloc async [%t{i}] () : {T}"]
        lines += [f"%v{i} = gpu.memcpy async [%u{i}] %b{i}, %in : {T}, {T}"]
    lines += [f"gpu.wait [%v{i}]" for i in range(size)]
    return function(lines + [f"gpu.dealloc %b{i} : {T}" for i in range(size) if FREES])


print(*globals()[sys.argv[1].replace("-", "_")](int(sys.argv[2])), sep="\n")
