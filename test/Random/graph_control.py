"""The steps of a graph that put other steps in a loop, a branch or a callee."""

from graph_builder import Builder, join, typed
from graph_ops import pointwise


def digest(b, values):
    """Folds each value that nothing has read into a number, so that a wrong one shows."""
    total = None
    for value in values:
        if not value.buffer.is_read:
            if not total:
                total = b.allocate((), may_be_local=False)
                b.named("fill", f"{b.constant(0.0, 'f32')} : f32", total)
            b.generic(
                "r" * value.rank,
                [value.whole],
                [(total, [])],
                lambda ops, x, old: [ops.scramble(ops.arith("addf", old, ops.scramble(x)))],
            )
    return total


def run_nested(b, shape=None):
    """Gives a buffer of the block that depends on all that its steps have made."""
    known = len(b.values)
    b.program.run_steps(b, b.random.randint(1, 6))
    last = b.find() or b.pick()
    shape = last.shape if shape is None else shape
    inputs = [last.whole if last.shape == shape else b.match(shape)]
    inputs[0][0].buffer.is_read = True
    if total := digest(b, b.values[known:]):
        inputs.append(total.whole)
    while (result := pointwise(b, inputs, shape, may_stay_linear=False)) not in b.blocks[-1].owned:
        inputs = [result.whole]  # It is on the stack.
    return result


def keep(b, result, outer):
    """Adds a block's result to a buffer from outside."""

    def body(ops, x, old):
        return [ops.scramble(ops.arith("addf", x, old))]

    b.generic("p" * outer.rank, [result.whole], [outer.whole], body)


def owned_copy(b):
    """No other step sees it, so it may be given away."""
    x = b.pick()
    result = b.allocate(x.shape, may_be_local=False)
    b.generic("p" * x.rank, [x.whole], [result.whole], lambda ops, x, _: [ops.scramble(x)])
    return result


def loop(b):
    start, carries = owned_copy(b), b.chance(0.5)
    if b.chance(0.25):
        trips, b.program.has_unknown_trips = "%trips", True
    else:
        trips = b.constant(b.random.choice([0, 1, 2, 2, 3, 3]))
    index = b.fresh_name()
    header = f"scf.for {index} = {b.constant(0)} to {trips} step {b.constant(1)}"
    b.indices.append(index)
    with b.block() as block:
        state = b.own(b.fresh_name(), start.shape) if carries else start
        # The carried buffer is freed after its last use, so it needs one.
        b.offer(pointwise(b, [state.whole], state.shape) if b.chance(0.3) else state)
        result = run_nested(b, start.shape)
        keep(b, *((state, result) if carries else (result, state)))
        end = f"scf.yield {typed([result])}" if carries else "scf.yield"
        body = b.close(block, end, [result] * carries)
    b.indices.pop()
    if not carries:
        b.emit(f"{header} {{\n  {body}\n}}")
        return b.offer(start)
    b.blocks[-1].owned.remove(start)
    header += f" iter_args({state.name} = {start.name}) -> ({start.type})"
    return b.offer(b.own(b.define(f"{header} {{\n  {body}\n}}"), start.shape))


def branch(b):
    outer = None if b.chance(0.5) else owned_copy(b)
    shape, arms = outer and outer.shape, []
    for _ in range(b.random.randint(1, 2) if outer else 2):
        with b.block() as block:
            result = run_nested(b, shape)
            shape = result.shape
            if outer:
                keep(b, result, outer)
            end = "scf.yield" if outer else f"scf.yield {typed([result])}"
            arms.append(f"{{\n  {b.close(block, end, [] if outer else [result])}\n}}")
    if outer:
        b.emit(f"scf.if %flag {' else '.join(arms)}")
        return b.offer(outer)
    return b.offer(b.own(b.define(f"scf.if %flag -> ({result.type}) {' else '.join(arms)}"), shape))


def call(b):
    """The callee may get one buffer twice, and may be called twice."""
    callee = Builder(b.program, b.program.symbol("callee"), b)
    first = b.find() or b.pick()
    for passed in [first, b.random.choice([first, b.pick()])][: b.random.randint(1, 2)]:
        callee.offer(callee.parameter(passed))
    result = run_nested(callee)
    parameters = [f"{value.name}: {value.type}" for value, _ in callee.arguments]
    signature = f"({join(['%n: index, %trips: index, %flag: i1', *parameters])}) -> {result.type}"
    b.program.lines.append(callee.finish(f"private {callee.name}{signature}", [], [result]))
    passed = [value for _, value in callee.arguments]
    names, types = join(v.name for v in passed), join(v.type for v in passed)
    for _ in range(b.random.choice([1, 1, 2])):
        text = f"func.call {callee.name}(%n, %trips, %flag, {names})"
        name = b.define(f"{text} : (index, index, i1, {types}) -> {result.type}")
        b.offer(b.own(name, result.shape))


STEPS = {loop: 3, branch: 2, call: 3}
