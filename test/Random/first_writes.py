"""Loops that start with a buffer which nothing has written, and write it through their argument."""

from allocation import allocate, allocate_raw, dynamic
from control import body
from scope import Root, Type, known
from sizes import random_extents
from statements import address_of, create, overwrite, read


def open_loop(s, kind, first, counter, carried):
    """Writes the head of a loop that runs at least twice. Gives the function that closes it.

    That takes the body's scope and the next buffer, and gives the last buffer's name.
    """
    type, result = first.type, s.name()
    zero, one, trips = s.index(0), s.index(1), s.random.choice([2, 3])
    limit = s.index(trips) if s.chance(0.6) else s.arith("addi", s.unknown(2), 2)
    types, arguments = f"index, {type}", f"{counter}: index, {carried}: {type}"
    header, end = s.name("^b"), s.name("^b")
    if kind == "blocks":
        s.emit(f"cf.br {header}({zero}, {first.name} : {types})")
        s.emit(f"{header}({arguments}):")
    elif kind == "while":
        turn, buffer = s.name(), s.name()
        s.emit(
            f"{s.name()}, {result} = scf.while ({turn} = {zero}, {buffer} = {first.name})"
            f" : ({types}) -> ({types}) {{"
        )
        s.emit(f"scf.condition({s.compare('ult', turn, limit)}) {turn}, {buffer} : {types}")
        s.emit(f"}} do {{ {header}({arguments}):")
    else:
        steps = f"0 to {trips}" if kind == "affine" else f"{zero} to {limit} step {one}"
        s.emit(
            f"{result} = {kind}.for {counter} = {steps}"
            f" iter_args({carried} = {first.name}) -> ({type}) {{"
        )

    def close(inner, following):
        if kind in ("scf", "affine"):
            inner.emit(f"{kind}.yield {following} : {type} }}")
            return result
        turn = inner.arith("addi", counter, 1)
        if kind == "while":
            inner.emit(f"scf.yield {turn}, {following} : {types} }}")
            return result
        goes_on = inner.compare("ult", turn, limit)
        inner.emit(f"cf.cond_br {goes_on}, {header}({turn}, {following} : {types}), {end}")
        s.emit(f"{end}:")
        return following

    return close


def loop(s):
    """Later iterations write the same buffer, one other buffer, or a fresh one each."""
    element, extents = s.random.choice(s.program.elements), random_extents(s)
    type = Type(element, tuple(map(known, extents)))
    successor = s.random.choice(["same", "other", "other", "fresh"])
    name, root = allocate_raw(s, type, dynamic(extents))
    written = [s.describe(name, type, {root}, root, extents)]
    if successor == "other":
        written.append(allocate(s, element, extents))
    kind = s.random.choice(["scf", "scf", "affine", "while", *["blocks"] * s.allows_blocks])
    counter, carried = s.name(), s.name()
    close = open_loop(s, kind, written[0], counter, carried)

    inner = s.nested(is_region=kind != "blocks")
    inner.owned_outside = None
    inner.is_affine |= kind == "affine"
    inner.salt = inner.value(f"arith.addi {s.salt}, {counter} : index")
    # A temporary that could take the bytes of a buffer which is thought not to be live yet.
    temporary = create(inner, element, extents)
    overwrite(inner, inner.describe(carried, type, {b.owner for b in written}, None, extents))
    read(inner, temporary)
    body(inner, 0, 2)
    following = carried if successor == "same" else written[-1].name
    if successor == "fresh":
        following, fresh = allocate_raw(inner, type, dynamic(extents))
        a, b = (inner.bookkeeping(address_of(buffer, type)) for buffer in (carried, name))
        is_fresh = inner.bookkeeping(f"arith.cmpi ne, {a}, {b} : index")
        inner.owned[inner.owned.index(fresh)] = Root(carried, type, is_fresh)
    inner.free_all()
    last = close(inner, following)

    if successor == "fresh":
        s.free(s.own(last, type))
    for buffer in written:
        read(s, s.add(buffer))
