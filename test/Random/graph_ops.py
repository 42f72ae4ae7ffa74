"""The steps of a graph that compute new buffers."""

import math

from graph_builder import DYNAMIC, ELEMENT_BYTES, MAX_ELEMENTS, MAX_ITERATIONS, join
from graph_views import along, fill, padded, replaced, static_axes

# Above this a value is scrambled, long before anything could overflow.
MAX_MAGNITUDE = 1000


def pointwise(b, inputs, shape, element="f32", may_stay_linear=True):
    result = b.allocate(shape, element)
    magnitude = math.prod(1 + value.buffer.magnitude for value, _ in inputs)
    is_linear = may_stay_linear and element == "f32" and magnitude < 100 and b.chance(0.4)
    result.buffer.magnitude = magnitude if is_linear else 2
    indexed = [i for i in range(len(shape)) if b.chance(0.08)]
    # The loops need not be in the order of the result's axes.
    order = list(range(len(shape)))
    if b.chance(0.1):
        b.random.shuffle(order)

    def body(ops, *elements):
        x = ops.combine(*elements[:-1])
        for loop in indexed:
            x = ops.arith("addf", x, ops.number(ops.index(loop)))
        return [ops.arith("addf", x, 0.375) if is_linear else ops.scramble(x)]

    inputs = [(v, [e if isinstance(e, str) else order[e] for e in map]) for v, map in inputs]
    b.generic("p" * len(shape), inputs, [(result, order)], body)
    return b.offer(result)


def activate(b, x):
    return pointwise(b, [x.whole], x.shape, may_stay_linear=False)


def settle(b, value, magnitude):
    value.buffer.magnitude = magnitude
    return activate(b, value) if magnitude > MAX_MAGNITUDE else b.offer(value)


def elementwise(b, element="f32"):
    first = b.find() or b.pick()
    others = [b.match(first.shape) for _ in range(b.random.choice([0, 1, 1, 2]))]
    pointwise(b, [first.whole, *others], first.shape, element)


def convert(b):
    elementwise(b, b.random.choice(list(ELEMENT_BYTES)))


def named_elementwise(b):
    x = b.pick()
    y, result = b.operand(x.shape), b.allocate(x.shape)
    op = b.random.choice(["add", "mul", "map"])
    b.named(op, [x, y], result, "{ arith.addf } " * (op == "map"))
    sizes = x.buffer.magnitude, y.buffer.magnitude
    settle(b, result, math.prod(sizes) if op == "mul" else sum(sizes))


def outer_product(b):
    """Makes a large value of small ones."""
    shape = b.shape(b.random.choice([2, 3, 3, 4]))
    pointwise(b, [b.match(shape), b.match(shape), (b.weight(shape[:1]), [0])], shape)


def accumulator(b, shape):
    """Starts as a fill does, or as a bias."""
    if b.chance(0.85):
        return fill(b, b.allocate(shape), b.random.choice([0.0, 0.0, 0.375]))
    result = pointwise(b, [b.match(shape)], shape)
    b.values.pop()
    return result


def accumulate(b, extents, inputs, output, kinds=None):
    """Puts the loops in any order. Those that `output` lacks are reductions, or are `kinds`."""
    order = list(range(len(extents)))
    if b.chance(0.5):
        b.random.shuffle(order)
    iterators = [""] * len(extents)
    for loop, place in enumerate(order):
        iterators[place] = "p" if loop in output[1] else kinds or "r"
    how = b.random.choices(["add", "scramble", "maximum", "last"], [10, 3, 1, bool(kinds) * 5])[0]

    def body(ops, *elements):
        x, old = elements[0], elements[-1]
        for other in elements[1:-1]:
            x = ops.arith("mulf", x, other)
        if how == "last":
            return [x]
        x = ops.arith("maximumf" if how == "maximum" else "addf", old, x)
        return [ops.scramble(x) if how == "scramble" else x]

    *inputs, output = [
        (value, [e if isinstance(e, str) else order[e] for e in map])
        for value, map in (*inputs, output)
    ]
    b.generic(iterators, inputs, [output], body)
    terms = b.count(extents) / b.count(output[0].shape)
    product = math.prod(value.buffer.magnitude for value, _ in inputs)
    return output[0].buffer.magnitude + product * math.sqrt(terms)


def contract(b, extents, inputs, kept, kinds=None):
    result = accumulator(b, [extents[i] for i in kept])
    return settle(b, result, accumulate(b, extents, inputs, (result, kept), kinds))


def some_axes(b, rank):
    """Not all of them, and mostly in order."""
    kept = b.random.sample(range(rank), max(0, rank - b.random.choice([1, 1, 1, 2, 3])))
    return sorted(kept) if b.chance(0.8) else kept


def reduce(b, kinds=None):
    x = b.find(lambda v: v.rank) or b.pick()
    kept = some_axes(b, x.rank)
    if kinds or x.element != "f32" or b.chance(0.8):
        others = [b.match(x.shape)] if b.chance(0.4) else []
        return contract(b, x.shape, [x.whole, *others], kept, kinds)
    result = accumulator(b, [x.shape[i] for i in sorted(kept)])
    axes = [i for i in range(x.rank) if i not in kept]
    b.named("reduce", [x], result, "{ arith.addf } ", f" dimensions = {axes}")
    return settle(b, result, x.buffer.magnitude * 8)


def drop_parallel_loop(b):
    """Lowered to loops, it still runs in order."""
    reduce(b, "p" if b.program.is_serial else None)


def project(b, x, width, weight=None):
    """Multiplies the last axis of `x` by a matrix, or by a batch of them."""
    is_batch = x.rank == 3 and (weight.rank == 3 if weight else b.chance(0.5))
    weight = weight or b.operand([*x.shape[:1] * is_batch, x.shape[-1], width])
    if (x.rank == 2 or is_batch) and b.chance(0.8):
        result = accumulator(b, (*x.shape[:-1], width))
        b.named("batch_matmul" if is_batch else "matmul", [x, weight], result)
        return settle(b, result, x.buffer.magnitude * weight.buffer.magnitude * 3)
    loops = [*[0] * is_batch, x.rank - 1, x.rank]
    kept = [*range(x.rank - 1), x.rank]
    return contract(b, (*x.shape, width), [x.whole, (weight, loops)], kept)


def width_for(b, x):
    limit = min(MAX_ELEMENTS, MAX_ITERATIONS // b.count(x.shape[-1:]))
    return b.extent(x.shape[:-1], limit)


def product(b):
    x = b.pick((2, 2, 3, 4))
    project(b, x, width_for(b, x))


def contraction(b):
    x = b.pick()
    extents = (*x.shape, b.extent(x.shape, MAX_ITERATIONS))
    shared = [i for i in range(x.rank) if b.chance(0.5)][:2]
    loops = b.random.sample([*shared, x.rank], len(shared) + 1)
    kept = [*some_axes(b, x.rank), x.rank]
    while b.count([extents[i] for i in kept]) > MAX_ELEMENTS and len(kept) > 1:
        kept.pop(0)
    contract(b, extents, [x.whole, (b.operand([extents[i] for i in loops]), loops)], kept)


def two_outputs(b):
    x = b.pick((2, 3, 4))
    every = list(range(x.rank))
    maps = [
        b.random.choice([every, b.random.sample(every, x.rank), some_axes(b, x.rank)])
        for _ in range(2)
    ]
    if b.chance(0.3):
        maps[1] = maps[0]
    outputs = []
    for map in maps:
        shape = [x.shape[i] for i in map]
        element = "f32" if b.chance(0.8) else b.random.choice(list(ELEMENT_BYTES))
        result = b.allocate(shape, element)
        outputs.append((result if len(map) == x.rank else fill(b, result), map))
    feeds = b.chance(0.6)

    def body(ops, x, *olds):
        results = []
        for old, map in zip(olds, maps, strict=True):
            y = ops.combine(x, *results * feeds)
            results.append(ops.scramble(y if len(map) == len(every) else ops.combine(old, y)))
        return results

    kinds = ["p" if all(i in map for map in maps) else "r" for i in every]
    b.generic(kinds, [x.whole], outputs, body)
    for result, _ in outputs:
        b.offer(result)


def mask(b, shape=None):
    """Is made from nothing."""
    shape = shape or (b.find(lambda v: v.rank) or b.pick()).shape[-b.random.randint(2, 3) :]
    result = b.allocate(shape, b.random.choice(["i1", "i8", "f32", "f32"]))

    def body(ops, _):
        first, last = ops.index(0), ops.index(len(shape) - 1)
        x = ops.number(ops.arith("addi", ops.arith("muli", first, 29, "index"), last, "index"))
        x = ops.arith("mulf", ops.arith("addf", x, 1.0), 0.013)
        return [ops.scramble(x)]

    b.generic("p" * len(shape), [], [result.whole], body)
    return b.offer(result)


def gather(b):
    """The body loads from a table, which is no operand."""
    table = b.find(lambda v: v.rank) or b.pick()
    ways, shape = [], list(table.shape)
    for axis, extent in enumerate(table.shape):
        way = b.random.choice(["own", "own", "own", "shifted", "halved", "data", "fixed", "other"])
        if extent is DYNAMIC or (way == "halved" and 2 * b.count(shape) > MAX_ELEMENTS):
            way = "own"
        if way == "halved":
            shape[axis] *= 2
        elif way in ("data", "fixed"):
            shape[axis] = b.extent(replaced(shape, axis))
        ways.append(way)
    inputs = [b.match(shape)] if "data" in ways or b.chance(0.3) else []
    if tuple(shape) == table.shape and b.chance(0.3):
        inputs.append(table.whole)
    result, is_checked = b.allocate(shape), b.program.is_serial and b.chance(0.2)

    def body(ops, *elements):
        def subscript(axis, way):
            extent = table.shape[axis]
            if way == "fixed":
                return b.constant(b.random.randrange(extent))
            if way == "data":
                index = ops(f"arith.index_castui {ops.bits(elements[0])} : i32 to index")
            else:
                index = ops.index(b.random.randrange(table.rank) if way == "other" else axis)
            if way == "shifted":
                index = ops.arith("addi", index, b.random.choice([1, extent - 1]), "index")
            if way == "halved":
                return ops.arith("divui", index, 2, "index")
            return index if way == "own" else ops.arith("remui", index, extent, "index")

        indices = [subscript(axis, way) for axis, way in enumerate(ways)]
        if is_checked:
            inside = ops.arith("cmpi ult,", indices[0], table.shape[0], "index")
            ops.lines.append(f'cf.assert {inside}, "the index is outside of the table"')
        x = ops.widen(
            ops(f"memref.load {table.name}[{join(indices)}] : {table.type}"), table.element
        )
        return [ops.scramble(ops.combine(x, *elements[:-1]))]

    b.generic("p" * table.rank, inputs, [result.whole], body)
    table.buffer.is_read = True
    b.offer(result)


# The spatial axes, and the shape of the filter with k as a side, c as channels and f as features.
WINDOWS = {
    "conv_1d_nwc_wcf": ((1,), "kcf"),
    "conv_1d_ncw_fcw": ((2,), "fck"),
    "pooling_nwc_sum": ((1,), "k"),
    "conv_2d_nhwc_hwcf": ((1, 2), "kkcf"),
    "depthwise_conv_2d_nhwc_hwc": ((1, 2), "kkc"),
    "pooling_nhwc_sum": ((1, 2), "kk"),
    "pooling_nhwc_max": ((1, 2), "kk"),
    "conv_2d_nchw_fchw": ((2, 3), "fckk"),
    "depthwise_conv_2d_nchw_chw": ((2, 3), "ckk"),
    "pooling_nchw_sum": ((2, 3), "kk"),
}


def slide(b, x, op):
    axes, filter = WINDOWS[op]
    if b.chance(0.4):
        x = padded(b, x, axes)
    channel = next(i for i in range(1, x.rank) if i not in axes)
    shape, sides, strides, dilations = list(x.shape), [], [], []
    for axis in axes:
        dilations.append(b.random.choice([1, 1, 1, 2]))
        sides.append(min(b.random.choice([1, 2, 3, 3]), (shape[axis] - 1) // dilations[-1] + 1))
        strides.append(b.random.choice([1, 1, 1, 2, 2, 3]))
        shape[axis] = (shape[axis] - (sides[-1] - 1) * dilations[-1] - 1) // strides[-1] + 1
    if "f" in filter:
        limit = min(MAX_ELEMENTS, MAX_ITERATIONS // b.count([*sides, shape[channel]]))
        shape[channel] = b.extent(replaced(shape, channel), limit)
    extents = {"c": x.shape[channel], "f": shape[channel]}
    weight = b.operand([sides.pop(0) if kind == "k" else extents[kind] for kind in filter])
    result, kind = accumulator(b, shape), f"tensor<{len(axes)}xi64>"
    attributes = (
        f"{{strides = dense<{strides}> : {kind}, dilations = dense<{dilations}> : {kind}}} "
    )
    was_read = weight.buffer.is_read
    b.named(op, [x, weight], result, attributes)
    if op.startswith("pooling"):
        weight.buffer.is_read = was_read
    return settle(b, result, x.buffer.magnitude * weight.buffer.magnitude * 4)


def convolutions(b):
    axes = WINDOWS[b.random.choice(list(WINDOWS))][0]
    rank = len(axes) + 2
    x = b.find(
        lambda v: (v.rank, v.element) == (rank, "f32") and set(axes) <= set(static_axes(v, 6))
    )
    if not x:
        shape = [
            b.extent(limit=4) if i not in axes else b.random.randint(7, 18) for i in range(rank)
        ]
        x = b.weight([b.random.choice([1, 1, 2]), *shape[1:]])
    for _ in range(b.random.randint(1, 4)):
        x = slide(b, x, b.random.choice([op for op in WINDOWS if WINDOWS[op][0] == axes]))
        if b.chance(0.5):
            x = activate(b, x)


def recurrence(b):
    """Each row of a scratch buffer is made from the row before, and is summed."""
    rows, columns = b.random.randint(4, 40), b.random.choice([3, 16, 24])
    x, state = b.operand((rows, columns)), accumulator(b, (rows + 1, columns))
    sums = accumulator(b, (rows,))

    def body(ops, new, earlier, _, total):
        step = ops.scramble(ops.arith("addf", new, earlier))
        return [step, ops.arith("addf", total, step)]

    b.generic(
        "rr",
        [x.whole, along(b, state, 0, 0, rows).whole],
        [(state, ["d0 + 1", 1]), (sums, [0])],
        body,
    )
    settle(b, sums, 2 * columns)


def normalized(b, x):
    rows = list(range(x.rank - 1))
    return pointwise(b, [x.whole, (contract(b, x.shape, [x.whole], rows), rows)], x.shape)


def normalize(b):
    normalized(b, b.pick((2, 3, 4)))


def feed_forward(b):
    """Widens a value, and narrows it again."""
    x = b.pick((2, 3), lambda v: b.count(v.shape) <= MAX_ELEMENTS // 4)
    hidden = activate(b, project(b, x, 24 if b.count(x.shape) < 1000 else width_for(b, x)))
    pointwise(b, [project(b, hidden, x.shape[-1]).whole, x.whole], x.shape)


def attention(b):
    """The layers share a mask."""
    tokens = b.extent()
    heads = b.extent([tokens, tokens], 2000)
    x = b.operand((heads, tokens, b.random.choice([2, 3, 4])))
    hidden = mask(b, (tokens, tokens))
    for _ in range(b.random.randint(1, 3)):
        extents = (*x.shape[:2], tokens, x.shape[2])
        scores = contract(b, extents, [(x, [0, 1, 3]), (activate(b, x), [0, 2, 3])], [0, 1, 2])
        scores = pointwise(b, [scores.whole, (hidden, [1, 2])], scores.shape)
        x = project(b, normalized(b, scores), x.shape[2], x)


STEPS = {
    elementwise: 12,
    named_elementwise: 3,
    convert: 3,
    outer_product: 4,
    reduce: 6,
    drop_parallel_loop: 1.5,
    product: 6,
    contraction: 3,
    two_outputs: 3,
    mask: 2,
    gather: 4,
    convolutions: 2.5,
    recurrence: 0.3,
    normalize: 2,
    feed_forward: 2,
    attention: 0.7,
}
