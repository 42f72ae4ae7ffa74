"""Fresh buffers that linalg ops compute, as a front end's lowering makes them."""

from allocation import allocate
from statements import IDENTITY, compute, create, find_input, read, scalar


def small_extent(s, most, dynamic_share=0.2):
    """From 1 to `most`."""
    if s.chance(dynamic_share):
        return s.arith("minui", s.arith("maxui", s.random.choice(s.sizes), 1), most)
    return s.random.randint(1, most)


def operand(s, element, extents):
    """A buffer that is at hand, or a new one."""
    found = s.pick(s.visible(lambda b: (b.type.element, b.extents) == (element, extents)))
    return found if found and s.chance(0.6) else create(s, element, extents)


def fill(s, buffer):
    element = buffer.type.element
    s.emit(f"linalg.fill ins({scalar(s, element)} : {element}) outs({buffer})")


def multiply(s, left, right, output):
    """Of rank 2, or with a batch dimension. The bits of a NaN would depend on the optimizer."""
    fill(s, output)
    batch = ["b"] * (len(output.extents) - 2)
    if output.type.element != "f32" and s.chance(0.7):
        ins = f"{left.name}, {right.name} : {left.type}, {right.type}"
        s.emit(f"linalg.{'batch_' * len(batch)}matmul ins({ins}) outs({output})")
        return
    loops = ", ".join([*batch, *"ijk"])
    maps = [f"affine_map<({loops}) -> ({', '.join([*batch, *at])})>" for at in ("ik", "kj", "ij")]
    kinds = ", ".join(['"parallel"'] * len(output.extents) + ['"reduction"'])
    inputs = [(left, maps[0]), (right, maps[1])]
    compute(s, inputs, output, maps[2], updates=True, iterators=f"iterator_types = [{kinds}]")


def produce(s, element, extents):
    """The buffer is not in scope yet, so nothing else uses it."""
    rows, columns = extents
    kind = s.random.choice(["elementwise"] * 4 + ["product", "product", "transpose", "fill"])
    if kind == "product":
        depth = small_extent(s, 5)
        left, right = operand(s, element, (rows, depth)), operand(s, element, (depth, columns))
        multiply(s, left, right, output := allocate(s, element, extents))
    elif kind == "transpose":
        source, output = operand(s, element, (columns, rows)), allocate(s, element, extents)
        s.emit(f"linalg.transpose ins({source}) outs({output}) permutation = [1, 0]")
    elif kind == "fill":
        fill(s, output := allocate(s, element, extents))
    else:
        inputs = [(operand(s, element, extents), IDENTITY)]
        inputs += find_input(s, extents, None) if s.chance(0.5) else []
        compute(s, inputs, output := allocate(s, element, extents))
    return output


def drop_or_keep(s, buffer, share=0.25):
    """A temporary mostly ends with its one use, but some are used again."""
    if s.chance(share):
        read(s, s.add(buffer))
    elif s.chance(0.5):
        s.free(buffer.owner)
