"""Statements that create, view, write and read buffers."""

from dataclasses import replace

from allocation import allocate, allocate_with_gaps
from scope import GLOBAL, MAX_EXTENT, OUTSIDE, Type, known
from sizes import computed_size, random_extent, random_extents
from views import halves, recast, reinterpret, reshape, shape_of, subview, transpose, widen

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


# Creation.


def create(s, element=None, extents=None, alignment=1):
    element = element or s.random.choice(s.program.elements)
    buffer = allocate(s, element, extents or random_extents(s), alignment)
    overwrite(s, buffer)
    return s.add(buffer)


def extents_for(s, type):
    return tuple(random_extent(s, s.chance(0.6)) if n is None else n for n in type.shape)


def create_as(s, type):
    extents = extents_for(s, type)
    if type.span:
        return create_inside(s, type.element, extents, type.span, type.alignment)
    return create(s, type.element, extents, type.alignment)


def shape_around(extents, span):
    rows, columns = (MAX_EXTENT if known(extent) is None else extent for extent in extents)
    count = max(span, rows * columns)
    return shape_of(count if count <= MAX_EXTENT else count + MAX_EXTENT - 1)


def create_inside(s, element, extents, span, alignment=1):
    """The start of a buffer of at least `span` elements."""
    whole = allocate(s, element, shape_around(extents, span), alignment)
    overwrite(s, whole)
    return s.add(reinterpret(s, whole, extents, span=whole.extents[0] * whole.extents[1]))


def create_with_surroundings(s):
    element = s.random.choice(s.program.elements)
    if s.chance(0.5):
        return create_inside(s, element, random_extents(s), s.random.choice([6, 24, 48]))
    buffer = allocate_with_gaps(s, element)
    if buffer.type.span:
        overwrite(s, widen(s, buffer))
        if s.chance(0.5):
            elementwise(s)
    overwrite(s, buffer)
    s.add(buffer)


def create_computed(s):
    """With long rows, so that a slot that is too short reaches into the next."""
    s.sizes.append(computed_size(s))
    first = create(s, extents=(s.sizes[-1], MAX_EXTENT))
    s.random.choice([create, elementwise])(s)
    if first in s.buffers:
        read(s, first)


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


def get_global(s, like=None):
    like = like or Type(s.random.choice(s.program.elements), (None, None))
    extents = tuple(s.random.choice(s.program.extents) if n is None else n for n in like.shape)
    shape = shape_around(extents, like.span) if like.span else extents
    type = Type(like.element, shape, alignment=like.alignment)
    if type not in s.program.globals:
        s.program.globals.append(type)
    name = f"@p{s.program.seed}_global{s.program.globals.index(type)}"
    buffer = s.describe(s.value(f"memref.get_global {name} : {type}"), type, {OUTSIDE, GLOBAL})
    return s.add(reinterpret(s, buffer, extents, span=like.span) if like.span else buffer)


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


def make_view(s):
    s.add(s.random.choice([subview, subview, transpose, reshape, recast])(s, some_buffer(s)))


def look_around(s):
    if buffer := s.pick(s.visible(lambda b: b.type.span)):
        read(s, s.add(widen(s, buffer)))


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


def compute(s, inputs, output, output_map=IDENTITY, updates=False, iterators=PARALLEL):
    """A structured op on (buffer, map) pairs."""
    operands = [*inputs, (output, output_map)]
    arguments = [(s.name(), buffer.type.element) for buffer, _ in operands]
    ins = ""
    if inputs:
        names, types = zip(*((b.name, str(b.type)) for b, _ in inputs), strict=True)
        ins = f" ins({', '.join(names)} : {', '.join(types)})"
    maps = ", ".join(map for _, map in operands)
    s.emit(f"linalg.generic {{indexing_maps = [{maps}], {iterators}}}{ins} outs({output}) {{")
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
            + ["0"] * (known(extent) == 1 or (bool(known(extent)) and extent not in extents))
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


def elementwise(s, source=None):
    source = source or some_buffer(s)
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
    if not buffer.pointer and buffer.type.span and s.chance(0.5):
        call_helper(s, "read", widen(s, buffer))
    if not buffer.pointer and buffer.type.alignment > 1 and s.wants("alignments", 0.1):
        observe_alignment(s, buffer)


def claim_distinct(s):
    first = some_buffer(s, lambda b: b.is_nonempty() and s.is_writable(b))
    second = some_buffer(s, lambda b: b.is_nonempty() and not b.roots & first.roots)
    if not (first.is_nonempty() and second.is_nonempty()):
        return
    names = s.name(), s.name()
    s.emit(
        f"{', '.join(names)} = memref.distinct_objects {first.name}, {second.name}"
        f" : {first.type}, {second.type}"
    )
    first, second = (
        s.add(s.describe(name, b.type, b.roots, b.owner, b.extents))
        for name, b in zip(names, (first, second), strict=True)
    )
    # Whether two of these are the same place is known only at run time.
    places = [
        (
            buffer,
            f"{buffer.name}[{s.index(0)}, {s.unknown(min(buffer.extents[1], 2))}] : {buffer.type}",
        )
        for buffer in (first, second, first)
    ]
    for buffer, place in s.random.sample(places, 3):
        if s.is_writable(buffer):
            s.emit(f"memref.store {scalar(s, buffer.type.element)}, {place}")
    values = [(s.value(f"memref.load {place}"), buffer.type.element) for buffer, place in places]
    for value, element in values:
        record(s, value, element)


# Addresses.


def address_of(name, type):
    return f"memref.extract_aligned_pointer_as_index {name} : {type} -> index"


def observe_alignment(s, buffer):
    address = s.value(address_of(buffer.name, buffer.type))
    low = s.arith("remui", address, buffer.type.alignment)
    record(s, s.value(f"arith.index_cast {low} : index to i32"), "i32")


def assume_alignment(s):
    if buffer := s.pick(s.visible(lambda b: b.type.alignment > 1 and not b.type.layout)):
        operation = f"memref.assume_alignment {buffer.name}, {buffer.type.alignment}"
        s.add(s.view(buffer, f"{operation} : {buffer.type}", buffer.type, buffer.extents))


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
