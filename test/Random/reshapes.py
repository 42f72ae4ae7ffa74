"""Broadcasts, transposes and results that are seen through a reshape."""

from functools import reduce

from allocation import allocate, allocate_raw, dynamic
from calls import Function, define, emit_call
from control import body
from handover import random_signature
from producers import drop_or_keep, multiply, produce, small_extent
from scope import Passing, Signature, Type, known
from statements import create, elementwise, read
from views import reshape

SPLIT_ROWS, SPLIT_COLUMNS = [[0, 1], [2]], [[0], [1, 2]]


def merged(s, extents, groups):
    def times(a, b):
        return a * b if known(a) and known(b) else s.arith("muli", a, b)

    return tuple(reduce(times, (extents[d] for d in group)) for group in groups)


def type_of(element, extents):
    return Type(element, tuple(map(known, extents)))


def allocate_any_rank(s, element, extents):
    type = type_of(element, extents)
    name, root = allocate_raw(s, type, dynamic(extents))
    return s.describe(name, type, {root}, root, extents)


def expand(s, buffer, extents, groups):
    type, shape = type_of(buffer.type.element, extents), ", ".join(map(str, extents))
    operation = f"memref.expand_shape {buffer.name} {groups} output_shape [{shape}]"
    return s.view(buffer, f"{operation} : {buffer.type} into {type}", type, extents)


def collapse(s, buffer, groups):
    extents = merged(s, buffer.extents, groups)
    type = type_of(buffer.type.element, extents)
    operation = f"memref.collapse_shape {buffer.name} {groups} : {buffer.type} into {type}"
    return s.view(buffer, operation, type, extents)


def source_of_rank_3(s, element, extents):
    groups = s.random.choice([SPLIT_ROWS, SPLIT_COLUMNS])
    make = s.random.choice([create, produce])
    return expand(s, make(s, element, merged(s, extents, groups)), extents, groups)


def rearranged(s, element, extents, groups):
    """A broadcast or a transpose into three `extents`, as a buffer of rank 2."""
    if s.chance(0.5):
        added = s.random.randrange(3)
        source = create(s, element, extents[:added] + extents[added + 1 :])
        name, attribute = "broadcast", f"dimensions = [{added}]"
    else:
        order = s.random.sample(range(3), 3)
        source = source_of_rank_3(s, element, tuple(extents[order.index(d)] for d in range(3)))
        name, attribute = "transpose", f"permutation = {order}"
    if s.chance(0.5):
        result = allocate(s, element, merged(s, extents, groups))
        target = expand(s, result, extents, groups)
    else:
        result, target = None, allocate_any_rank(s, element, extents)
    s.emit(f"linalg.{name} ins({source}) outs({target}) {attribute}")
    return result or collapse(s, target, groups)


def rearrange(s):
    # Upstream crashes on an expansion into two dynamic extents.
    extents = tuple(s.random.sample([small_extent(s, 4, d) for d in (0.3, 0, 0)], 3))
    groups = s.random.choice([SPLIT_ROWS, SPLIT_COLUMNS])
    result = s.add(rearranged(s, s.random.choice(s.program.elements), extents, groups))
    if s.chance(0.7):
        if s.chance(0.7):
            s.buffers.remove(result)
        elementwise(s, result)
        result = s.buffers[-1]
    read(s, result)


def batched_product(s):
    """One operand is repeated by a broadcast, which is collapsed into the batch dimension."""
    element = s.random.choice(s.program.elements)
    copies, groups = small_extent(s, 3), s.random.choice([1, 1, 2])
    rows, depth, columns = (s.random.randint(1, 4) for _ in range(3))
    order = s.random.choice([1, -1])
    matrix, other = [(rows, depth), (depth, columns)][::order]
    added = s.random.randrange(2)
    outer = (groups, copies) if added else (copies, groups)
    if groups == 1 and s.chance(0.6):
        source, dimensions = create(s, element, matrix), [0, 1]
    else:
        source, dimensions = source_of_rank_3(s, element, (groups, *matrix)), [added]
    repeated = allocate_any_rank(s, element, (*outer, *matrix))
    s.emit(f"linalg.broadcast ins({source}) outs({repeated}) dimensions = {dimensions}")
    repeated = collapse(s, repeated, [[0, 1], [2], [3]])
    batch = repeated.extents[0]
    other = (batch, *other)
    other = expand(s, create(s, element, merged(s, other, SPLIT_ROWS)), other, SPLIT_ROWS)
    output = allocate_any_rank(s, element, (batch, rows, columns))
    multiply(s, *[repeated, other][::order], output)
    drop_or_keep(s, collapse(s, repeated, SPLIT_ROWS))
    read(s, s.add(collapse(s, output, SPLIT_ROWS)))


def fresh_result(s, type):
    rows, columns = (n or small_extent(s, 8, 1) for n in type.shape)
    kind = s.random.choice(["plain", "swapped", "split"])
    if kind == "swapped":
        return reshape(s, produce(s, type.element, (columns, rows)))
    if kind == "split":
        return rearranged(s, type.element, (rows, 2, columns // 2), SPLIT_COLUMNS)
    return produce(s, type.element, (rows, columns))


def return_fresh_results(s):
    """Temporaries come and go between the results."""
    results = []
    for type, _ in s.function.results.slots:
        body(s, 0, 1)
        results.append(fresh_result(s, type))
    if s.chance(0.5):
        body(s, 1, 1)
    s.buffers = results


def call_for_results(s):
    slots = []
    for _ in range(s.random.randint(2, 4)):
        shape = (s.random.choice([None, 1, 3, 8, 16]), s.random.choice([2, 4, 6, 16]))
        slots.append((Type(s.random.choice(s.program.elements), shape), Passing.ALWAYS))
    parameters = random_signature(s, 0, 2, (Passing.NEVER,))
    name, key = s.name(f"@p{s.program.seed}_f"), s.random.getrandbits(30)
    function = Function(name, parameters, Signature(slots), s.is_concurrent, key)
    define(s.program, (*s.path, key), function, "public", return_fresh_results)
    s.program.functions.append(function)
    emit_call(s, function, f"func.call {name}", "%depth")
    for result in s.buffers[-len(slots) :]:
        read(s, result)
