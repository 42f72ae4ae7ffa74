"""The steps of a graph that view or move its data."""

from graph_builder import DYNAMIC, MAX_ELEMENTS, join, show, times


def view(b, op, source, shape, layout, word="to"):
    value = b.value(b.fresh_name(), shape, source.element, source.buffer, layout)
    b.emit(f"{value.name} = memref.{op} : {source.type} {word} {value.type}")
    return value


def subview(b, source, offsets, sizes, steps=None, dropped=None):
    """An offset may be the name of an index."""
    steps, offset = steps or [1] * source.rank, source.offset
    for start, stride in zip(offsets, source.strides, strict=True):
        term = times(None if isinstance(start, str) else start, stride)
        offset = None if None in (offset, term) else offset + term
    kept = [i for i in range(source.rank) if i != dropped]
    strides = tuple(times(source.strides[i], steps[i]) for i in kept)
    op = f"subview {source.name}[{join(offsets)}] [{b.sizes(sizes)}] [{join(steps)}]"
    return view(b, op, source, [sizes[i] for i in kept], (strides, offset))


def along(b, source, axis, start, size):
    offsets = [start if i == axis else 0 for i in range(source.rank)]
    return subview(b, source, offsets, replaced(source.shape, axis, size))


def replaced(items, at, *new, count=1):
    return (*items[:at], *new, *items[at + count :])


def static_axes(value, least=1):
    return [i for i, e in enumerate(value.shape) if e is not DYNAMIC and e >= least]


def fill(b, value, number=0.0):
    if value.element == "f32":
        b.named("fill", f"{b.constant(number, 'f32')} : f32", value)
    else:
        start = b.constant(number, "f32")
        b.generic("p" * value.rank, [], [value.whole], lambda *_: [start])
    return value


def move(b, source, target):
    """They must not overlap."""
    target.buffer.magnitude = max(target.buffer.magnitude, source.buffer.magnitude)
    if b.chance(0.3):
        b.named("copy", [source], target)
    else:
        b.emit(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}")
        source.buffer.is_read = True
        b.program.count_op(target)
    return target


def copy(b):
    source = b.find() or b.pick()
    b.offer(move(b, source, b.allocate(source.shape, source.element)))


def take_slice(b):
    source = b.find(static_axes) or b.pick()
    offsets, sizes, steps = [0] * source.rank, list(source.shape), [1] * source.rank
    axes, dropped = static_axes(source), None
    for axis in b.random.sample(axes, min(len(axes), b.random.choice([1, 1, 2]))):
        extent = source.shape[axis]
        steps[axis] = b.random.choice([1, 1, 2, 3])
        most = (extent - 1) // steps[axis] + 1
        sizes[axis] = b.random.choice([most, max(1, most // 2), b.random.randint(1, most)])
        if source.rank > 2 and source.is_static and 1 not in sizes and b.chance(0.3):
            sizes[axis], dropped = 1, axis
        room = extent - (sizes[axis] - 1) * steps[axis]
        offsets[axis] = b.random.randrange(room)
        if b.indices and room >= 3 and b.chance(0.6):
            offsets[axis] = b.random.choice(b.indices)
    b.offer(subview(b, source, offsets, sizes, steps, dropped))


def groups(rank, axis):
    """Of a reshape, in which `axis` of the lower `rank` stands for two."""
    return str([[i, i + 1] if i == axis else [i + (i > axis)] for i in range(rank)])


def expand(b):
    source = b.pick((1, 2, 3), lambda v: static_axes(v, 2) and (v.is_static or not v.layout))
    axis = b.random.choice(static_axes(source, 2) or [0])
    extent = source.shape[axis]
    factors = [f for f in range(2, extent) if extent % f == 0]
    inner = b.random.choice(factors if factors and b.chance(0.85) else [1, extent])
    shape = replaced(source.shape, axis, extent // inner, inner)
    stride = source.strides[axis]
    layout = source.layout and (
        replaced(source.strides, axis, times(stride, inner), stride),
        source.offset,
    )
    op = f"expand_shape {source.name} {groups(source.rank, axis)} output_shape [{b.sizes(shape)}]"
    b.offer(view(b, op, source, shape, layout, "into"))


def collapse(b):
    def axes(v):
        pairs = [i for i in static_axes(v) if i + 1 in static_axes(v)]
        if not v.layout:
            return pairs
        if not v.is_static or 1 in v.shape or None in v.strides:
            return []
        return [i for i in pairs if v.strides[i] == v.strides[i + 1] * v.shape[i + 1]]

    if source := b.find(axes):
        axis = b.random.choice(axes(source))
        shape = replaced(source.shape, axis, source.shape[axis] * source.shape[axis + 1], count=2)
        layout = source.layout and (replaced(source.strides, axis), source.offset)
        op = f"collapse_shape {source.name} {groups(len(shape), axis)}"
        b.offer(view(b, op, source, shape, layout, "into"))


def transpose(b):
    source = b.pick((2, 3, 4))
    order = b.random.sample(range(source.rank), source.rank)
    shape = [source.shape[i] for i in order]
    if b.chance(0.25):
        before, after = (join(f"d{i}" for i in axes) for axes in (range(source.rank), order))
        layout = tuple(source.strides[i] for i in order), source.offset
        return b.offer(
            view(b, f"transpose {source.name} ({before}) -> ({after})", source, shape, layout)
        )
    result = b.allocate(shape)
    result.buffer.magnitude = source.buffer.magnitude
    b.named("transpose", [source], result, suffix=f" permutation = {order}")
    return b.offer(result)


def broadcast(b):
    source = b.pick((1, 2, 3), lambda v: b.count(v.shape) <= MAX_ELEMENTS // 4)
    axis = b.random.randint(0, source.rank)
    shape = replaced(source.shape, axis, b.extent(source.shape), count=0)
    if not source.layout and source.is_static and b.chance(0.4):
        strides = replaced(source.strides, axis, 0, count=0)
        sizes = f"sizes: [{b.sizes(shape)}], strides: [{join(map(show, strides))}]"
        op = f"reinterpret_cast {source.name} to offset: [0], {sizes}"
        return b.offer(view(b, op, source, shape, (strides, 0)))
    result = b.allocate(shape)
    result.buffer.magnitude = source.buffer.magnitude
    b.named("broadcast", [source], result, suffix=f" dimensions = [{axis}]")
    return b.offer(result)


def concatenate(b):
    first = b.pick(test=lambda v: static_axes(v) and b.count(v.shape) <= MAX_ELEMENTS // 2)
    axis = b.random.choice(static_axes(first))

    def fits(v):
        is_like = v.rank == first.rank and replaced(v.shape, axis) == replaced(first.shape, axis)
        return is_like and v.element == "f32" and axis in static_axes(v)

    others = [v for v in b.values if fits(v)] or [first]
    parts = [first, *b.random.choices(others, k=b.random.choice([1, 1, 2]))]
    b.random.shuffle(parts)
    result = b.allocate(replaced(first.shape, axis, sum(part.shape[axis] for part in parts)))
    start = 0
    for part in parts:
        move(b, part, along(b, result, axis, start, part.shape[axis]))
        start += part.shape[axis]
    b.offer(result)


def padded(b, source, axes):
    before = [b.random.choice([1, 1, 0, 2]) * (i in axes) for i in range(source.rank)]
    shape = [
        extent + before[i] + b.random.choice([1, 1, 0, 2]) if i in axes else extent
        for i, extent in enumerate(source.shape)
    ]
    result = fill(b, b.allocate(shape), b.random.choice([0.0, 0.0, 0.75]))
    move(b, source, subview(b, result, before, source.shape))
    return b.offer(result)


def pad(b):
    source = b.pick(test=lambda v: b.count(v.shape) <= MAX_ELEMENTS // 2)
    padded(b, source, [axis for axis in static_axes(source) if b.chance(0.6)][:2])


def cast(b):
    """Hides the strides and the offset of a value."""
    source = b.pick()
    layout = (None,) * source.rank, None
    b.offer(view(b, f"cast {source.name}", source, source.shape, layout))


STEPS = {
    copy: 2,
    take_slice: 4,
    expand: 4,
    collapse: 4,
    transpose: 3,
    broadcast: 4,
    concatenate: 3,
    pad: 2,
    cast: 0.3,
}
