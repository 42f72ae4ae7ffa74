"""Loop nests without calls, whose result shows whether LLVM was misled about an overlap."""

from carving import create_bytes
from producers import drop_or_keep, produce, small_extent
from scope import ELEMENT_BYTES, Type
from statements import create, from_i32, read, some_buffer, to_i32
from views import reinterpret, subview, transpose


def accumulate(s, source, target):
    """LLVM keeps the sum in a register, or the factor, if it is told that the two are apart."""
    zero, one = s.index(0), s.index(1)
    indices = s.name(), s.name()
    for index, extent in zip(indices, source.extents, strict=True):
        s.emit(f"scf.for {index} = {zero} to {s.index(extent)} step {one} {{")
    each = f"{source.name}[{', '.join(indices)}] : {source.type}"
    corner = ", ".join(s.index(s.random.choice([0, n - 1, n // 2])) for n in target.extents)
    places = [(each, source), (f"{target.name}[{corner}] : {target.type}", target)]
    a, b = (s.value(to_i32(s.value(f"memref.load {at}"), m.type.element)) for at, m in places)
    total = s.value(f"arith.addi {a}, {s.value(f'arith.muli {b}, %odd : i32')} : i32")
    at, written = places[0] if s.is_writable(source) and s.chance(0.4) else places[1]
    s.emit(f"memref.store {s.value(from_i32(total, written.type.element))}, {at}")
    s.emit("}}")
    read(s, written)


def some_target(s):
    target = s.pick(s.visible(lambda b: b.is_nonempty() and s.is_writable(b)))
    return target or create(s, extents=(2, 3))


def between_neighbours(s):
    """Two buffers that are at hand, and often have an allocation in common."""
    target = some_target(s)
    related = s.pick(s.visible(lambda b: b != target and b.roots & target.roots))
    accumulate(s, related if related and s.chance(0.8) else some_buffer(s), target)


def through_select(s):
    """Only the run shows whether the two overlap."""
    target = some_target(s)
    part = s.random.choice([subview, transpose, lambda _, buffer: buffer])(s, target)
    type = Type(target.type.element, (None, None)).erased()
    first, second = s.cast(part, type), s.cast(create(s, type.element), type)
    name = s.value(f"arith.select {s.condition()}, {first.name}, {second}")
    accumulate(s, s.describe(name, type, first.roots | second.roots), target)


def within_bytes(s):
    """Views of one buffer, which overlap or not by their offsets."""
    if not s.program.shifts:
        whole = create(s, extents=(4, 6))
        return accumulate(s, whole, reinterpret(s, whole, (3, 2), span=0))
    whole, element = create_bytes(s), s.random.choice(s.program.elements)
    rows, row_bytes = whole.extents
    flat = f"memref<{rows * row_bytes}xi8>"
    line = s.value(f"memref.collapse_shape {whole.name} [[0, 1]] : {whole.type} into {flat}")

    def view(count, columns):
        type = Type(element, (count, columns))
        shift = s.index(s.random.randint(0, rows - count) * row_bytes)
        return s.view(whole, f"memref.view {line}[{shift}][] : {flat} to {type}", type, type.shape)

    accumulate(s, view(rows * 3 // 4, row_bytes // ELEMENT_BYTES[element]), view(1, 2))


def between_temporaries(s):
    """Their slots are apart in the nest, and have other buffers before and after it."""
    element = s.random.choice(s.program.elements)
    source = produce(s, element, (small_extent(s, 8), small_extent(s, 8)))
    target = produce(s, element, (small_extent(s, 4, 0), small_extent(s, 4, 0)))
    accumulate(s, source, target)
    for buffer in (source, target):
        drop_or_keep(s, buffer)
