"""Loops that start with a buffer which nothing has written, and write it through their argument."""

from allocation import allocate, allocate_raw, dynamic
from control import body, initializers, join, results, start_block, successor, typed
from scope import Passing, Root, Signature, Type, known, spell
from sizes import random_extents
from statements import create, overwrite, read


def open_loop(s, kind, signature, initial, counter):
    """Writes the head of a loop that runs at least twice.

    Gives its arguments, as `bind` does, and the function that writes its end.
    """
    zero, trips = s.index(0), s.random.choice([2, 3])
    limit = s.index(trips) if s.chance(0.6) else s.arith("addi", s.unknown(2), 2)
    names, arguments = s.bind(signature), s.bind(signature)
    types, header, end = ["index", *signature.types()], s.name("^b"), s.name("^b")
    if kind == "blocks":
        s.emit(f"cf.br {successor(header, signature, initial, zero)}")
        arguments = start_block(s, header, signature, counter)
    elif kind == "while":
        turn = s.name()
        s.emit(
            f"{s.name()}, {results(names)}scf.while"
            f" ({turn} = {zero}, {join(initializers(arguments, initial))})"
            f" : ({join(types)}) -> ({join(types)}) {{"
        )
        goes_on = s.compare("ult", turn, limit)
        s.emit(f"scf.condition({goes_on}) {typed([turn, *spell(arguments)], types)} }} do {{")
        arguments = start_block(s, header, signature, counter)
    else:
        steps = f"0 to {trips}" if kind == "affine" else f"{zero} to {limit} step {s.index(1)}"
        s.emit(
            f"{results(names)}{kind}.for {counter} = {steps}"
            f" iter_args({join(initializers(arguments, initial))}) -> ({join(types[1:])}) {{"
        )

    def close(inner, passed):
        """Gives the names of what the last iteration passes on."""
        if kind in ("scf", "affine"):
            inner.emit(f"{kind}.yield {typed(spell(passed), types[1:])} }}")
            return names
        turn = inner.arith("addi", counter, 1)
        if kind == "while":
            inner.emit(f"scf.yield {typed([turn, *spell(passed)], types)} }}")
            return names
        again = successor(header, signature, passed, turn)
        inner.emit(f"cf.cond_br {inner.compare('ult', turn, limit)}, {again}, {end}")
        s.emit(f"{end}:")
        return passed

    return arguments, close


def loop(s):
    """Later iterations write the same buffer, one other buffer, or a fresh one each."""
    element, extents = s.random.choice(s.program.elements), random_extents(s)
    type = Type(element, tuple(map(known, extents)))
    following = s.random.choice(["same", "other", "other", "fresh"])
    name, root = allocate_raw(s, type, dynamic(extents))
    written = [s.describe(name, type, {root}, root, extents)]
    if following == "other":
        written.append(allocate(s, element, extents))
    kind = s.random.choice(["scf", "scf", "affine", "while", *["blocks"] * s.allows_blocks])
    is_fresh, counter = following == "fresh", s.name()
    signature = Signature([(type, Passing.FLAGGED if is_fresh else Passing.NEVER)])
    initial = [(name, "%false" if is_fresh else None)]
    [(carried, flag)], close = open_loop(s, kind, signature, initial, counter)

    inner = s.nested(is_region=kind != "blocks")
    inner.owned_outside = None
    inner.is_affine |= kind == "affine"
    inner.salt = inner.value(f"arith.addi {s.salt}, {counter} : index")
    # A temporary that could take the bytes of a buffer which is thought not to be live yet.
    temporary = create(inner, element, extents)
    overwrite(inner, inner.describe(carried, type, {b.owner for b in written}, None, extents))
    read(inner, temporary)
    body(inner, 0, 2)
    passed = (carried if following == "same" else written[-1].name, None)
    if is_fresh:
        name, fresh = allocate_raw(inner, type, dynamic(extents))
        inner.owned[inner.owned.index(fresh)] = Root(carried, type, flag)
        passed = (name, "%true")
    inner.free_all()
    [(last, flag)] = close(inner, [passed])

    if is_fresh:
        s.free(s.own(last, type, flag))
    for buffer in written:
        read(s, s.add(buffer))
