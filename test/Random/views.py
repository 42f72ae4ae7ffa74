"""Views of a buffer."""

from dataclasses import replace

from allocation import allocate_raw
from scope import ELEMENT_BYTES, MAX_EXTENT, Type, known


def slice_of(s, buffer, offsets, extents, steps):
    def times(a, b):
        return 0 if a == 0 else None if None in (a, b) else a * b

    *strides, offset = buffer.type.strides()
    for start, stride in zip(offsets, strides, strict=True):
        # Upstream takes 0 times an unknown stride to be 0.
        skipped = times(known(start), stride)
        offset = None if None in (offset, skipped) else offset + skipped
    layout = (*map(times, steps, strides), offset)
    type = replace(buffer.type, shape=tuple(map(known, extents)), layout=layout)
    ranges = " ".join(f"[{a}, {b}]" for a, b in (offsets, extents, steps))
    operation = f"memref.subview {buffer.name}{ranges} : {buffer.type} to {type}"
    return s.view(buffer, operation, type, tuple(extents))


def halves(s, buffer):
    rows, columns = buffer.extents
    if 0 in buffer.extents:
        return [buffer]
    # Upstream folds a view of what turns out to be empty into one that it rejects, unless the
    # offsets are unknown.
    may_fold = s.program.features & {"affine", "empties", "guards", "sizes"}
    zero = s.arith("shrui", s.salt, 40) if may_fold and None in map(known, buffer.extents) else 0
    if known(rows):
        starts, counts = (0, rows // 2), (rows // 2, rows - rows // 2)
    else:
        top = s.arith("divui", rows, 2)
        starts = (zero, s.arith("addi", top, zero) if zero else top)
        counts = (top, s.arith("subi", rows, top))
    return [
        slice_of(s, buffer, (start, 0 if known(columns) else zero), (count, columns), (1, 1))
        for start, count in zip(starts, counts, strict=True)
        if count
    ]


def subview(s, buffer):
    if not buffer.is_nonempty():
        return s.random.choice(halves(s, buffer))
    ranges = []
    for extent in buffer.extents:
        count = s.random.choice([n for n in (1, extent, *s.program.extents) if n <= extent])
        step = 2 if 2 * count <= extent and s.chance(0.3) else 1
        ranges.append((s.random.randint(0, extent - count * step), count, step))
    if s.wants("empties", 0.3):
        ranges[0] = (s.random.randrange(buffer.extents[0]), s.arith("subi", 1, 1), 1)
    return slice_of(s, buffer, *zip(*ranges, strict=True))


def transpose(s, buffer):
    rows, columns, offset = buffer.type.strides()
    type = replace(buffer.type, shape=buffer.type.shape[::-1], layout=(columns, rows, offset))
    operation = f"memref.transpose {buffer.name} (i, j) -> (j, i) : {buffer.type} to {type}"
    return s.view(buffer, operation, type, buffer.extents[::-1])


def reshape(s, buffer):
    """The same elements in the same order, with the extents swapped."""
    old, extents = buffer.type, buffer.extents[::-1]
    if old.layout or 0 in extents:
        return transpose(s, buffer)
    type = Type(old.element, old.shape[::-1])
    rows, columns = (n or s.index(e) for n, e in zip(type.shape, extents, strict=True))
    kind = s.random.choice(["expand", "expand", "reinterpret", "reshape"])
    # Upstream crashes on an expansion into two dynamic extents, and fails to lower some
    # `memref.reshape` ops that have any.
    if old.shape.count(None) > {"expand": 1, "reshape": 0}.get(kind, 2):
        kind = "reinterpret"
    if kind == "expand":
        flat = f"memref<{'?' if None in old.shape else rows * columns}x{old.element}>"
        line = s.value(f"memref.collapse_shape {buffer.name} [[0, 1]] : {old} into {flat}")
        operation = (
            f"memref.expand_shape {line} [[0, 1]] output_shape [{rows}, {columns}]"
            f" : {flat} into {type}"
        )
    elif kind == "reinterpret":
        operation = (
            f"memref.reinterpret_cast {buffer.name} to offset: [0], sizes: [{rows}, {columns}],"
            f" strides: [{columns}, 1] : {old} to {type}"
        )
    else:
        table = "memref<2xindex>"
        shape, _ = allocate_raw(s, table, [])
        for position, extent in enumerate(extents):
            s.emit(f"memref.store {s.index(extent)}, {shape}[{s.index(position)}] : {table}")
        operation = f"memref.reshape {buffer.name}({shape}) : ({old}, {table}) -> {type}"
    return s.view(buffer, operation, type, extents)


def recast(s, buffer):
    if s.chance(0.6):
        return s.cast(buffer, replace(buffer.type, shape=(None, None)))
    unranked = f"memref<*x{buffer.type.element}>"
    name = s.value(f"memref.cast {buffer} to {unranked}")
    operation = f"memref.cast {name} : {unranked} to {buffer.type}"
    return s.view(buffer, operation, buffer.type, buffer.extents)


def reinterpret(s, buffer, extents, span):
    """The first elements from the aligned pointer on."""
    type = replace(buffer.type, shape=tuple(map(known, extents)), layout=None, span=span)
    rows, columns = extents
    operation = (
        f"memref.reinterpret_cast {buffer.name} to offset: [0], sizes: [{rows}, {columns}],"
        f" strides: [{columns or s.index(0)}, 1] : {buffer.type} to {type}"
    )
    return s.view(buffer, operation, type, extents)


def shape_of(count):
    """A shape with as many of `count` elements as whole rows can hold."""
    columns = min(count, MAX_EXTENT)
    return min(count // columns, MAX_EXTENT), columns


def widen(s, buffer):
    """Also what lies around the elements of `buffer`, and between them."""
    return reinterpret(s, buffer, shape_of(buffer.type.span), buffer.type.span)


def holds_bytes(buffer):
    type = buffer.type
    return type.element == "i8" and type.alignment >= 8 and not (type.layout or None in type.shape)


def view_bytes(s, buffer, like):
    """Some of the bytes of `buffer` as the type `like`, if there is room."""
    room = buffer.type.shape[0] * buffer.type.shape[1]
    rows, columns = (s.random.choice([0, 1, 2]) if n is None else n for n in like.shape)
    spare = room - max(rows * columns, like.span) * ELEMENT_BYTES[like.element]
    if spare < 0 or not room or like.alignment > 8:
        return None
    flat = f"memref<{room}xi8>"
    line = s.value(f"memref.collapse_shape {buffer.name} [[0, 1]] : {buffer.type} into {flat}")
    shift = s.random.choice([spare, s.random.randint(0, spare)]) // 8 * 8
    type = Type(like.element, (rows, columns), span=like.span, alignment=like.alignment)
    operation = f"memref.view {line}[{s.index(shift)}][] : {flat} to {type}"
    return s.view(buffer, operation, type, type.shape)
