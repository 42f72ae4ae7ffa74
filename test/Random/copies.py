"""Values that are computed in a temporary, and then copied to where they belong."""

from allocation import allocate
from calls import Function, define, emit_call
from control import body
from handover import random_signature
from producers import drop_or_keep, fill, produce, small_extent
from scope import OUTSIDE, Passing, Signature, known
from statements import IDENTITY, TRANSPOSED, compute, find_input, read, some_buffer, write
from views import slice_of


def plus(s, a, b):
    return a + b if None not in (known(a), known(b)) else s.arith("addi", a, b)


def copy(s, source, target):
    if s.chance(0.8):
        s.emit(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}")
    else:
        s.emit(f"linalg.copy ins({source}) outs({target})")


def concatenate(s):
    element, order = s.random.choice(s.program.elements), s.random.choice([1, -1])
    lengths = [small_extent(s, 6, 0.1) for _ in range(s.random.randint(1, 3))]
    width, border = small_extent(s, 8), s.random.choice([0, 0, 0, 1, 2])
    starts = [border]
    for length in lengths:
        starts.append(plus(s, starts[-1], length))
    shapes = [(length, width)[::order] for length in lengths]
    # The parts come before the whole, or each just before its copy.
    early = [produce(s, element, shape) for shape in shapes] if s.chance(0.6) else []
    whole = allocate(s, element, (plus(s, starts[-1], border), plus(s, width, 2 * border))[::order])
    if border or s.chance(0.1):
        fill(s, whole)
    parts = []
    for position, shape in enumerate(shapes):
        part = early[position] if early else produce(s, element, shape)
        parts.append(part)
        if s.chance(0.15):
            part = next(other for other in parts if other.extents == shape)
        copy(s, part, slice_of(s, whole, (starts[position], border)[::order], shape, (1, 1)))
    s.add(whole)
    if s.chance(0.2):
        compute(s, [], whole, updates=True)
    for part in parts:
        drop_or_keep(s, part)
    read(s, whole)


def write_back(s, target=None):
    """The target's old value may be an input, or be used just before the copy."""
    target = target or some_buffer(s, s.is_writable)
    element, extents = target.type.element, target.extents
    if s.chance(0.5):
        temporary = produce(s, element, extents)
    else:
        transposes = extents[0] == extents[1] and s.chance(0.4)
        inputs = [(target, TRANSPOSED if transposes else IDENTITY)]
        inputs += find_input(s, extents, None) if s.chance(0.6) else []
        compute(s, inputs, temporary := allocate(s, element, extents))
    if s.chance(0.3):
        s.random.choice([lambda s: read(s, target), read, write])(s)
    copy(s, temporary, target)
    if s.chance(0.2):
        compute(s, [], s.random.choice([target, temporary]), updates=True)
    drop_or_keep(s, temporary)
    read(s, target)


def write_back_to_argument(s):
    write_back(s, s.pick(s.visible(lambda b: OUTSIDE in b.roots)))
    body(s, 0, 2)


def write_back_in_callee(s):
    """The caller may pass one buffer for several arguments."""
    parameters = random_signature(s, 1, 3, (Passing.NEVER,))
    name, key = s.name(f"@p{s.program.seed}_f"), s.random.getrandbits(30)
    function = Function(name, parameters, Signature([]), s.is_concurrent, key)
    visibility = s.random.choice(["public", "private"])
    define(s.program, (*s.path, key), function, visibility, write_back_to_argument)
    s.program.functions.append(function)
    emit_call(s, function, f"func.call {name}", "%depth")
