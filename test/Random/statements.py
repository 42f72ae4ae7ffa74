"""Statements that allocate, view, write and read buffers."""

from dataclasses import replace

from scope import ELEMENT_BYTES, GLOBAL, OUTSIDE, Type, known

IDENTITY = "affine_map<(i, j) -> (i, j)>"
TRANSPOSED = "affine_map<(i, j) -> (j, i)>"
PARALLEL = 'iterator_types = ["parallel", "parallel"]'


def to_i32(value, element):
    operation = {"i8": "extsi", "i16": "extsi", "i64": "trunci"}.get(element, "bitcast")
    return f"arith.{operation} {value} : {element} to i32"


def from_i32(value, element):
    operation = {"i8": "trunci", "i16": "trunci", "i64": "extsi"}.get(element, "bitcast")
    return f"arith.{operation} {value} : i32 to {element}"


def scalar(s, element):
    number = s.random.randrange(1, 100)
    return s.value(f"arith.constant {number}{'.0' if element == 'f32' else ''} : {element}")


def record(s, value, element):
    s.emit(f"func.call @record({s.value(to_i32(value, element))}) : (i32) -> ()")


def call_helper(s, name, buffer):
    erased = s.cast(buffer, buffer.type.erased())
    site = s.index(s.random.randrange(100))
    s.emit(
        f"func.call @{name}_{buffer.type.element}({erased.name}, {s.salt}, {site})"
        f" : ({erased.type}, index, index) -> ()"
    )


# Sizes and allocations.


def size(s):
    """A new dynamic extent, from 0 to 24."""
    kind = s.random.choice(["late", "early", "product", "remainder", "minimum", "bound", "zero"])
    base = s.random.choice(s.sizes)
    operation = {
        "early": f"arith.divui {base}, {s.index(2)} : index",
        "product": f"arith.muli %small, {s.random.choice(['%small', s.index(4)])} : index",
        "remainder": f"arith.remui {s.salt}, {s.index(9)} : index",
        "minimum": f"affine.min affine_map<()[n] -> (n, 12)>()[{base}]",
        "bound": f"devmem.bound {base} max 24",
        "zero": f"arith.divui {base}, {s.index(32)} : index",
    }.get(kind)
    s.sizes.append(s.value(operation) if operation else s.unknown(25))
    return s.sizes[-1]


def random_extent(s, is_dynamic):
    if not is_dynamic:
        return s.random.choice(s.program.extents)
    return size(s) if s.chance(0.25) else s.random.choice(s.sizes)


def random_extents(s):
    return tuple(random_extent(s, s.chance(0.15)) for _ in range(2))


def allocate_raw(s, type, sizes):
    alignment = s.random.choice([None, None, 16, 64, 64, 128, 4096 if s.chance(0.3) else 32])
    attribute = f" {{alignment = {alignment}}}" if alignment else ""
    name = s.value(f"memref.alloc({', '.join(sizes)}){attribute} : {type}")
    if alignment and s.chance(0.05):
        address = s.value(f"memref.extract_aligned_pointer_as_index {name} : {type} -> index")
        low = s.value(f"arith.remui {address}, {s.index(alignment)} : index")
        record(s, s.value(f"arith.index_cast {low} : index to i32"), "i32")
    return name, s.own(name, type)


def allocate(s, element, extents):
    """A buffer that its caller must write."""
    type = Type(element, tuple(map(known, extents)))
    sizes = [extent for extent in extents if known(extent) is None]
    if s.chance(0.12):
        return allocate_as_bytes(s, type, extents, sizes)
    name, root = allocate_raw(s, type, sizes)
    return s.describe(name, type, {root}, root, extents)


def allocate_as_bytes(s, type, extents, sizes):
    shift = s.random.choice([0, 8, 64, 200]) if s.program.shifts else 0
    rows, columns = (known(extent) or 24 for extent in extents)
    count = shift + rows * columns * ELEMENT_BYTES[type.element]
    # Large buffers are planned by rules of their own.
    bytes_type = f"memref<{count + (3 << 19 if s.chance(0.15) else 0)}xi8>"
    name, root = allocate_raw(s, bytes_type, [])
    view = f"memref.view {name}[{s.index(shift)}][{', '.join(sizes)}] : {bytes_type} to {type}"
    return s.describe(s.value(view), type, {root}, root, extents)


def create(s, element=None, extents=None):
    element = element or s.random.choice(s.program.elements)
    buffer = allocate(s, element, extents or random_extents(s))
    overwrite(s, buffer)
    return s.add(buffer)


def create_as(s, type):
    extents = (random_extent(s, s.chance(0.6)) if n is None else n for n in type.shape)
    return create(s, type.element, tuple(extents))


def create_partly(s):
    """Only a part is ever written, and so only that is read."""
    part = subview(s, allocate(s, s.random.choice(s.program.elements), random_extents(s)))
    overwrite(s, part)
    s.add(part)


def create_late(s):
    """Other buffers come and go between the allocation and its first use."""
    buffer = allocate(s, s.random.choice(s.program.elements), random_extents(s))
    elementwise(s)
    overwrite(s, buffer)
    s.add(buffer)


def create_on_stack(s):
    if s.depth == 0:
        extents = (s.random.choice(s.program.extents), s.random.choice(s.program.extents))
        type = Type(s.random.choice(s.program.elements), extents)
        buffer = s.describe(s.value(f"memref.alloca() : {type}"), type, {s.own()})
        overwrite(s, buffer)
        s.add(buffer)


def get_global(s, type=None):
    element = type.element if type else s.random.choice(s.program.elements)
    shape = type.shape if type else (None, None)
    type = Type(element, tuple(n or s.random.choice(s.program.extents) for n in shape))
    if type not in s.program.globals:
        s.program.globals.append(type)
    name = f"@p{s.program.seed}_global{s.program.globals.index(type)}"
    return s.add(s.describe(s.value(f"memref.get_global {name} : {type}"), type, {OUTSIDE, GLOBAL}))


def some_buffer(s, wanted=lambda buffer: True):
    candidates = s.visible(wanted)
    return s.pick(candidates[-2:] if s.chance(0.4) else candidates) or create(s)


def free(s):
    buffer = s.pick(s.visible(lambda b: s.can_give(b.owner)))
    if buffer:
        if s.chance(0.6):
            read(s, buffer)
        s.free(buffer.owner)


# Views.


def slice_of(s, buffer, offsets, extents, steps):
    def times(a, b):
        return 0 if a == 0 else None if None in (a, b) else a * b

    *strides, offset = buffer.type.strides()
    for start, stride in zip(offsets, strides, strict=True):
        # Upstream takes 0 times an unknown stride to be 0.
        skipped = times(known(start), stride)
        offset = None if None in (offset, skipped) else offset + skipped
    layout = (*map(times, steps, strides), offset)
    type = Type(buffer.type.element, tuple(map(known, extents)), layout)
    ranges = " ".join(f"[{a}, {b}]" for a, b in (offsets, extents, steps))
    operation = f"memref.subview {buffer.name}{ranges} : {buffer.type} to {type}"
    return s.view(buffer, operation, type, tuple(extents))


def halves(s, buffer):
    rows, columns = buffer.extents
    if known(rows):
        top, bottom = rows // 2, rows - rows // 2
    else:
        top = s.value(f"arith.divui {rows}, {s.index(2)} : index")
        bottom = s.value(f"arith.subi {rows}, {top} : index")
    return [
        slice_of(s, buffer, (start, 0), (count, columns), (1, 1))
        for start, count in ((0, top), (top, bottom))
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
    return slice_of(s, buffer, *zip(*ranges, strict=True))


def transpose(s, buffer):
    rows, columns, offset = buffer.type.strides()
    type = Type(buffer.type.element, buffer.type.shape[::-1], (columns, rows, offset))
    operation = f"memref.transpose {buffer.name} (i, j) -> (j, i) : {buffer.type} to {type}"
    return s.view(buffer, operation, type, buffer.extents[::-1])


def reshape(s, buffer):
    """The same elements in the same order, with the extents swapped."""
    old, extents = buffer.type, buffer.extents[::-1]
    if old.layout:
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


def make_view(s):
    s.add(s.random.choice([subview, subview, transpose, reshape, recast])(s, some_buffer(s)))


def select(s):
    first = some_buffer(s)
    type = first.type.erased() if first.type.layout or s.chance(0.2) else first.type
    others = s.visible(lambda b: b != first and b.type.casts_to(type))
    first, second = s.cast(first, type), s.cast(s.pick(others) or create_as(s, type), type)
    condition = s.condition()
    name = s.value(f"arith.select {condition}, {first.name}, {second}")
    owners = [first.owner, second.owner]
    are_ours = all(s.can_give(b.owner) and b.roots == {b.owner} for b in (first, second))
    if not are_ours or first.owner is second.owner or s.chance(0.5):
        s.add(s.describe(name, type, first.roots | second.roots))
        return
    # The one that is not chosen is freed, and the result owns the other.
    owners[0] = replace(owners[0], flag=s.bookkeeping(f"arith.xori {condition}, %true : i1"))
    owners[1] = replace(owners[1], flag=condition)
    for buffer, loser in zip((first, second), owners, strict=True):
        s.disown(buffer.owner)
        s.owned.append(loser)
        s.free(loser)
    owner = s.own(name, type, None, False)
    s.add(s.describe(name, type, {owner}, owner))


# Writes and reads.


def compute(s, inputs, output, output_map=IDENTITY, updates=False):
    """An elementwise op on (buffer, map) pairs."""
    operands = [*inputs, (output, output_map)]
    arguments = [(s.name(), buffer.type.element) for buffer, _ in operands]
    ins = ""
    if inputs:
        names, types = zip(*((b.name, str(b.type)) for b, _ in inputs), strict=True)
        ins = f" ins({', '.join(names)} : {', '.join(types)})"
    maps = ", ".join(map for _, map in operands)
    s.emit(f"linalg.generic {{indexing_maps = [{maps}], {PARALLEL}}}{ins} outs({output}) {{")
    s.emit(f"^bb0({', '.join(f'{name}: {element}' for name, element in arguments)}):")
    total = s.value(f"arith.index_cast {s.value('linalg.index 1 : index')} : index to i32")
    for name, element in arguments if updates else arguments[:-1]:
        term = s.value(f"arith.muli {s.value(to_i32(name, element))}, %odd : i32")
        total = s.value(f"arith.subi {term}, {total} : i32")
    element = output.type.element
    s.emit(f"linalg.yield {s.value(from_i32(total, element))} : {element} }}")


def find_input(s, extents, output):
    """A buffer that can be read in loops of these extents, with its map."""

    def maps_of(buffer):
        choices = [
            [loop for loop, n in zip("ij", extents, strict=True) if n == extent]
            + ["0"] * (known(extent) == 1 or (known(extent) is not None and extent not in extents))
            for extent in buffer.extents
        ]
        return [(a, b) for a in choices[0] for b in choices[1] if a != b]

    buffer = s.pick(s.visible(lambda b: maps_of(b) and not (output and b.roots & output.roots)))
    if not buffer:
        return []
    indices = maps_of(buffer)
    if ("i", "j") in indices and s.chance(0.6):
        return [(buffer, IDENTITY)]
    return [(buffer, "affine_map<(i, j) -> ({}, {})>".format(*s.random.choice(indices)))]


def elementwise(s):
    source = some_buffer(s)
    inputs = [(source, IDENTITY)] + (find_input(s, source.extents, None) if s.chance(0.6) else [])
    element = source.type.element if s.chance(0.6) else s.random.choice(s.program.elements)
    transposes = s.chance(0.2)
    output = allocate(s, element, source.extents[:: -1 if transposes else 1])
    compute(s, inputs, output, TRANSPOSED if transposes else IDENTITY)
    s.add(output)
    if s.can_give(source.owner) and s.chance(0.5):
        s.free(source.owner)


def overwrite(s, buffer):
    kind = s.random.choice(["helper"] * 4 + ["fill", "fill", "copy", "copy", "compute", "halves"])
    element = buffer.type.element
    sources = s.visible(
        lambda b: (
            (b.extents, b.type.element) == (buffer.extents, element) and not b.roots & buffer.roots
        )
    )
    if kind == "copy" and sources:
        source = s.pick(sources)
        s.emit(f"memref.copy {source.name}, {buffer.name} : {source.type} to {buffer.type}")
    elif kind == "fill":
        s.emit(f"linalg.fill ins({scalar(s, element)} : {element}) outs({buffer})")
    elif kind == "compute":
        compute(s, find_input(s, buffer.extents, buffer), buffer)
    else:
        for part in halves(s, buffer) if kind == "halves" else [buffer]:
            call_helper(s, "write", part)


def duplicate(s):
    source = some_buffer(s)
    target = allocate(s, source.type.element, source.extents)
    s.emit(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}")
    s.add(target)


def element_of(s, buffer):
    indices = (s.random.choice([n - 1, s.random.randrange(n)]) for n in buffer.extents)
    return f"{buffer.name}[{', '.join(map(s.index, indices))}] : {buffer.type}"


def write(s):
    buffer = some_buffer(s, s.is_writable)
    kind = s.random.choice(["whole", "whole", "part", "element", "update"])
    if kind == "element" and buffer.is_nonempty():
        s.emit(f"memref.store {scalar(s, buffer.type.element)}, {element_of(s, buffer)}")
    elif kind == "update":
        compute(s, find_input(s, buffer.extents, buffer), buffer, updates=True)
    else:
        overwrite(s, subview(s, buffer) if kind == "part" else buffer)


def read(s, buffer=None):
    buffer = buffer or some_buffer(s)
    element = buffer.type.element
    if buffer.pointer:
        record(s, s.value(f"llvm.load {buffer.pointer} : !llvm.ptr -> {element}"), element)
    elif buffer.is_nonempty() and s.chance(0.25):
        record(s, s.value(f"memref.load {element_of(s, buffer)}"), element)
    else:
        call_helper(s, "read", buffer)


# Addresses.


def address_of(name, type):
    return f"memref.extract_aligned_pointer_as_index {name} : {type} -> index"


def use_address(s):
    buffer = s.pick([b for b in s.buffers if b.pointer])
    if buffer and s.is_writable(buffer) and s.chance(0.3):
        element = buffer.type.element
        s.emit(f"llvm.store {scalar(s, element)}, {buffer.pointer} : {element}, !llvm.ptr")
    elif buffer and s.chance(0.6):
        read(s, buffer)
    elif buffer := s.pick(s.visible(lambda b: b.is_nonempty() and not b.type.layout)):
        address = s.value(address_of(buffer.name, buffer.type))
        integer = s.value(f"arith.index_cast {address} : index to i64")
        pointer = s.value(f"llvm.inttoptr {integer} : i64 to !llvm.ptr")
        s.buffers.remove(buffer)
        s.add(replace(buffer, pointer=pointer))


def compare_addresses(s):
    """Two empty buffers may both be null."""
    buffers = some_buffer(s), some_buffer(s)
    if not s.program.shifts and any(buffer.is_nonempty() for buffer in buffers):
        a, b = (s.value(address_of(b.name, b.type)) for b in buffers)
        equal = s.value(f"arith.cmpi eq, {a}, {b} : index")
        record(s, s.value(f"arith.extui {equal} : i1 to i32"), "i32")


WEIGHTS = {
    create: 10,
    create_partly: 2,
    create_late: 2,
    create_on_stack: 1,
    get_global: 1,
    free: 5,
    make_view: 8,
    select: 5,
    elementwise: 10,
    duplicate: 4,
    write: 10,
    read: 8,
    use_address: 3,
    compare_addresses: 1,
}
