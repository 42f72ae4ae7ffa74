"""Allocations. Each gives a buffer that its caller must write."""

from scope import ELEMENT_BYTES, MAX_EXTENT, Type, known
from sizes import random_extent

# Large buffers are planned by rules of their own.
LARGE = 3 << 19


def allocate_raw(s, type, sizes, least_alignment=1):
    alignment = s.random.choice([None, None, 16, 64, 64, 128, 4096 if s.chance(0.3) else 32])
    if least_alignment > 1:
        alignment = max(alignment or 1, least_alignment)
    attribute = f" {{alignment = {alignment}}}" if alignment else ""
    name = s.value(f"memref.alloc({', '.join(sizes)}){attribute} : {type}")
    if alignment and s.chance(0.05):
        address = s.value(f"memref.extract_aligned_pointer_as_index {name} : {type} -> index")
        low = s.value(f"arith.index_cast {s.arith('remui', address, alignment)} : index to i32")
        s.emit(f"func.call @record({low}) : (i32) -> ()")
    return name, s.own(name, type)


def dynamic(extents):
    return [extent for extent in extents if known(extent) is None]


def most_bytes(element, extents):
    rows, columns = (MAX_EXTENT if known(extent) is None else extent for extent in extents)
    return rows * columns * ELEMENT_BYTES[element]


def allocate(s, element, extents, alignment=1):
    if s.wants("alignments", 0.5):
        alignment = max(alignment, s.random.choice([16, 256, 1024, 4096]))
    type = Type(element, tuple(map(known, extents)), alignment=alignment)
    if s.chance(0.12):
        shift = s.random.choice([0, 8, 64, 200]) if s.program.shifts else 0
        padding = LARGE if s.chance(0.15) else 0
        s.program.passes_large_buffers |= bool(padding)
        s.program.has_large_threads |= bool(padding) and s.is_concurrent
        return allocate_as_bytes(s, [(type, extents)], shift, padding)[0]
    name, root = allocate_raw(s, type, dynamic(extents), alignment)
    return s.describe(name, type, {root}, root, extents)


def allocate_as_bytes(s, parts, shift=0, padding=0, is_dynamic=False):
    """Views side by side in one allocation, one for each pair of a type and extents."""
    offsets = []
    for type, extents in parts:
        offsets.append(shift + -shift % max(type.alignment, 8))
        shift = offsets[-1] + max(
            most_bytes(type.element, extents), type.span * ELEMENT_BYTES[type.element]
        )
    count = shift + padding
    s.program.has_large_extents |= bool(padding) and is_dynamic
    sizes = [s.arith("addi", s.random.choice(s.sizes), count)] if is_dynamic else []
    bytes_type = f"memref<{'?' if is_dynamic else count}xi8>"
    name, root = allocate_raw(s, bytes_type, sizes, max(type.alignment for type, _ in parts))
    views = []
    for (type, extents), offset in zip(parts, offsets, strict=True):
        operands = f"{name}[{s.index(offset)}][{', '.join(dynamic(extents))}]"
        view = s.value(f"memref.view {operands} : {bytes_type} to {type}")
        views.append(s.describe(view, type, {root}, root, extents))
    return views


def allocate_with_gaps(s, element):
    """An allocation with a strided layout. Its caller must also write its span."""
    rows, columns = random_extent(s, s.chance(0.15)), s.random.choice([1, 2, 3, 4, 8])
    step, offset = s.random.choice([1, 2]), s.random.choice([0, 0, 3])
    pitch = columns * step + s.random.choice([0, 1, 5])
    count = offset + ((known(rows) or MAX_EXTENT) - 1) * pitch + (columns - 1) * step + 1
    span = count if count <= MAX_EXTENT else count - count % MAX_EXTENT
    type = Type(element, (known(rows), columns), (pitch, step, offset), span if known(rows) else 0)
    # Upstream cannot lower this.
    flat, backing = f"memref<{count}x{element}>", s.name()
    s.emit(f"‹¦{backing} = memref.alloc() : {flat}›")
    name = s.value(
        f"‹memref.alloc({', '.join(dynamic([rows]))}) : {type}¦memref.reinterpret_cast {backing}"
        f" to offset: [{offset}], sizes: [{rows}, {columns}], strides: [{pitch}, {step}]"
        f" : {flat} to {type}›"
    )
    root = s.own(name, type)
    return s.describe(name, type, {root}, root, (rows, columns))
