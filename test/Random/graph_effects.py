"""The steps of a graph that overwrite buffers or have other effects, which pin ops in place."""

from graph_builder import join
from graph_ops import accumulate, activate, contract, pointwise, project, width_for
from graph_views import along, fill, move, static_axes


def target(b, test=lambda _: True):
    """A value to overwrite: a temporary, an argument or a global."""
    choices = b.values if b.chance(0.7) else [parameter for parameter, _ in b.arguments]
    choices = [v for v in choices if v.is_writable and v.element == "f32" and test(v)]
    return b.random.choice(choices[-1:] if b.chance(0.4) else choices) if choices else None


def source_for(b, extents, written):
    """Threads must not read what others write."""
    found = b.match(extents, None if b.program.is_serial else written.buffer)
    return [found] if found else []


def update(b, value, inputs):
    """Reads the old value through the output, or as an input."""
    inputs = [value.whole, *inputs] if (is_input := b.chance(0.5)) else inputs

    def body(ops, *elements):
        return [ops.scramble(ops.combine(*elements[: -1 if is_input else None]))]

    b.generic("p" * value.rank, inputs, [value.whole], body)


def in_place(b):
    if value := target(b):
        update(b, value, source_for(b, value.shape, value))
        b.offer(value)


def overwrite(b):
    if not (value := target(b, lambda v: v.buffer.is_read)):
        return
    axes = static_axes(value, 2)
    part = value
    if axes and b.chance(0.5):
        axis = b.random.choice(axes)
        size = b.random.randrange(1, value.shape[axis])
        part = along(b, value, axis, b.random.randint(0, value.shape[axis] - size), size)
    source = b.operand(part.shape) if b.chance(0.4) else part
    if source.buffer is not part.buffer:
        move(b, source, part)
    elif b.chance(0.7) and (inputs := source_for(b, part.shape, part)):
        b.generic("p" * part.rank, inputs, [part.whole], lambda ops, x, _: [ops.scramble(x)])
    else:
        fill(b, part, 1.25)
    b.offer(value)


def accumulate_again(b):
    if value := target(b, lambda v: v.rank < 4 and v.buffer.magnitude < 100):
        extents = (*value.shape, b.extent(value.shape))
        terms = b.weight(extents[-1:])
        if terms.buffer is not value.buffer and terms.buffer.magnitude < 100:
            inputs = [(terms, [value.rank]), *source_for(b, extents, value)]
            inputs = [operand for operand in inputs if operand[0].buffer is not value.buffer]
            value.buffer.magnitude = accumulate(b, extents, inputs, value.whole)
            b.offer(value)


def shift(b):
    """a[i] = f(a[i - 1]) or f(a[i + 1]), in the order of the loops."""
    value = target(b, lambda v: static_axes(v, 3))
    if not value or not b.program.is_serial:
        return
    axis, distance = b.random.choice(static_axes(value, 3)), b.random.choice([1, 1, 2])
    starts = b.random.sample([0, distance], 2)
    source, part = (along(b, value, axis, start, value.shape[axis] - distance) for start in starts)
    kinds = ["r" if i == axis and b.chance(0.5) else "p" for i in range(value.rank)]
    if starts[0] and b.chance(0.5):
        source = value, [f"d{i} + {distance}" if i == axis else i for i in range(value.rank)]
    else:
        source = source.whole
    b.generic(kinds, [source], [part.whole], lambda ops, *xs: [ops.scramble(ops.combine(*xs))])
    b.offer(value)


def element(b, value):
    return f"{value.name}[{join(b.constant(b.random.randrange(e)) for e in value.shape)}]"


def load(b):
    value = b.pick(test=lambda v: v.is_static)
    return b.define(f"memref.load {element(b, value)} : {value.type}")


def store(b):
    if value := target(b, lambda v: v.is_static):
        b.emit(f"memref.store {load(b)}, {element(b, value)} : {value.type}")


def scale(b):
    """The body uses a scalar that was loaded, which other ops may have made first."""
    factor, x = load(b), b.pick()
    if b.chance(0.5):
        factor = b.define(f"arith.addf {factor}, {b.constant(0.375, 'f32')} : f32")
    result = b.allocate(x.shape)
    if b.chance(0.2):
        b.named("fill", f"{factor} : f32", result)
        return activate(b, result)

    def body(ops, x, _):
        return [ops.scramble(ops.combine(x, factor))]

    b.generic("p" * x.rank, [x.whole], [result.whole], body)
    return b.offer(result)


def report(b):
    x = load(b)
    if b.chance(0.5):
        b.emit(f"vector.print {b.define(f'arith.bitcast {x} : f32 to i32')} : i32")
    else:
        b.emit(f'cf.assert {b.define(f"arith.cmpf ord, {x}, {x} : f32")}, "it is not a number"')


def effect_in_body(b):
    """Such an op can be neither repeated, nor run in another order."""
    if not b.program.is_serial:
        return
    x, cell = b.pick(), target(b, lambda v: v.is_static)
    result = b.allocate(x.shape)

    def body(ops, x, _):
        if cell and b.chance(0.7):
            place = f"{element(b, cell)} : {cell.type}"
            new = ops.scramble(ops.combine(ops(f"memref.load {place}"), x))
            ops.lines.append(f"memref.store {new}, {place}")
        else:
            bits = ops.bits(x)
            is_rare = ops.arith("cmpi eq,", ops.arith("remui", bits, 251, "i32"), 1, "i32")
            ops.lines.append(f"scf.if {is_rare} {{ vector.print {bits} : i32 }}")
        return [ops.scramble(x)]

    b.generic("p" * x.rank, [x.whole], [result.whole], body)
    b.offer(result)


def train(b):
    """A forward pass whose activations the backward pass reads, as it updates the weights."""
    x, layers = b.pick((2,), lambda v: b.count(v.shape) <= 600), []
    if b.chance(0.5):
        x = b.weight((24, b.extent()))
    for _ in range(b.random.randint(2, 5)):
        weight = b.weight((x.shape[1], width_for(b, x)))
        inner = project(b, x, weight.shape[1], weight)
        layers.append((x, weight, inner))
        x = activate(b, inner)
    for before, weight, inner in reversed(layers):
        x = pointwise(b, [x.whole, inner.whole], x.shape, may_stay_linear=False)
        extents = (*before.shape, x.shape[1])
        step = contract(b, extents, [(before, [0, 1]), (x, [0, 2])], [1, 2])
        x = contract(b, extents, [(x, [0, 2]), (weight, [1, 2])], [0, 1])
        if weight.is_writable and b.chance(0.6):
            update(b, weight, [step.whole])
        else:
            b.program.updates.append((weight, pointwise(b, [weight.whole, step.whole], step.shape)))
    b.offer(x)


def skips(b):
    """Values that are cheap to make are kept for long."""
    chain = [b.find() or b.pick()]
    for _ in range(b.random.randint(2, 5)):
        chain.append(activate(b, chain[-1]))
    x = chain.pop()
    for earlier in reversed(chain):
        x = pointwise(b, [x.whole, earlier.whole], x.shape)


STEPS = {
    in_place: 6,
    overwrite: 4,
    accumulate_again: 3,
    shift: 2,
    store: 1.5,
    scale: 2,
    report: 1.5,
    effect_in_body: 1,
    train: 1.5,
    skips: 2,
}
