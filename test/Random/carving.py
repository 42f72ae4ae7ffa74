"""Byte buffers with several typed views. These move the aligned pointer."""

from allocation import allocate_as_bytes
from scope import MAX_EXTENT, Type, known
from statements import create, extents_for, overwrite
from views import holds_bytes, view_bytes, widen


def carve_as(s, types):
    """New buffers that cast to `types`, and share one allocation."""
    parts = []
    for like in types:
        extents = extents_for(s, like)
        shape = tuple(map(known, extents))
        parts.append((Type(like.element, shape, None, like.span, like.alignment), extents))
    # The owner need not come first.
    order = s.random.choice([1, -1])
    shift = s.random.choice([0, 0, 8, 64])
    buffers = allocate_as_bytes(s, parts[::order], shift, is_dynamic=s.chance(0.4))[::order]
    for buffer in buffers:
        if buffer.type.span:
            overwrite(s, widen(s, buffer))
        overwrite(s, buffer)
    return [s.add(buffer) for buffer in buffers]


def random_type(s):
    shape = tuple(s.random.choice([None, *s.program.extents * 2]) for _ in range(2))
    return Type(s.random.choice(s.program.elements), shape)


def carve(s):
    carve_as(s, [random_type(s) for _ in range(s.random.randint(2, 3))])


def create_bytes(s):
    return create(s, "i8", (s.random.choice([2, 8, 16, MAX_EXTENT]), 16), alignment=8)


def view_as(s, type):
    """Adds a view of a byte buffer that is at hand, if it has room for one."""
    buffer = s.pick(s.visible(holds_bytes))
    if view := buffer and view_bytes(s, buffer, type):
        s.add(view)


def view_some_bytes(s):
    if not s.visible(holds_bytes):
        create_bytes(s)
    view_as(s, random_type(s))
