"""Index arithmetic that gives the extents of buffers. Each is from 0 to MAX_EXTENT."""

import itertools
import operator
from collections.abc import Callable
from dataclasses import dataclass

from scope import MAX_EXTENT

INT_MAX = 2**63 - 1


def unsigned(number):
    return number % 2**64


def affine(s, operation, expressions, *operands):
    """The expressions speak of `a` and `b`."""
    names, values = ", ".join("ab"[: len(operands)]), ", ".join(map(s.index, operands))
    if s.is_affine:
        return s.value(f"affine.{operation} affine_map<({names}) -> ({expressions})>({values})")
    return s.value(f"affine.{operation} affine_map<()[{names}] -> ({expressions})>()[{values}]")


# Terms. They are drawn before they are written, so that those out of range can be dropped.


@dataclass
class Term:
    values: set  # At least all that it can be.
    write: Callable  # Gives its name.


def constant(s, *choices):
    number = s.random.choice(choices)
    return Term({number}, lambda: s.index(number))


def leaf(s):
    base, every = s.random.choice(s.sizes), set(range(MAX_EXTENT + 1))
    return s.random.choice(
        [
            Term(every, lambda: base),
            Term(set(range(13)), lambda: s.arith("divui", base, 2)),
            Term(set(range(17)), lambda: s.unknown(17)),
            Term(set(range(5)), lambda: "%small"),
            constant(s, 0, 1, 2, 7, 20),
        ]
    )


# With what the right operand may be. None stands for any term.
BINARY = [
    ("addi", operator.add, None),
    ("addi", operator.add, None),
    ("addi", operator.add, (1, 2, -1, INT_MAX - MAX_EXTENT)),
    ("addi", operator.add, (1, 4)),
    ("subi", operator.sub, None),
    ("muli", operator.mul, (2, 3, -1)),
    ("minsi", min, None),
    ("maxsi", max, None),
    ("minui", lambda a, b: min(a, b, key=unsigned), None),
    ("maxui", lambda a, b: max(a, b, key=unsigned), None),
    ("remui", lambda a, b: unsigned(a) % b, (3, 17, 25)),
    ("remsi", lambda a, b: abs(a) % b * (-1 if a < 0 else 1), (3, 17)),
    ("andi", operator.and_, (7, 15, -2)),
]
AFFINE = [
    ("min", "a, {}", min, (1, 8, 20, INT_MAX, INT_MAX, INT_MAX - 1, 2**62)),
    ("min", "a, {}", min, (2, 8, INT_MAX)),
    ("min", "a, {}", min, (INT_MAX,)),
    ("max", "a, {}", max, (0, 0, 3, -INT_MAX)),
    ("apply", "a + {}", operator.add, (1, 4, -2)),
    ("apply", "a * {}", operator.mul, (2, -1)),
    ("apply", "{} - a", lambda a, n: n - a, (8, MAX_EXTENT)),
    ("apply", "a mod {}", operator.mod, (5, 25)),
    ("apply", "a floordiv {}", operator.floordiv, (2, 3)),
    ("apply", "a ceildiv {}", lambda a, n: -(-a // n), (2, 3)),
]


def binary(s, depth):
    name, function, constants = s.random.choice(BINARY)
    a, b = term(s, depth), constant(s, *constants) if constants else term(s, depth)
    values = set(itertools.starmap(function, itertools.product(a.values, b.values)))
    return Term(values, lambda: s.arith(name, a.write(), b.write()))


def affine_term(s, depth):
    operation, expression, function, constants = s.random.choice(AFFINE)
    a, number = term(s, depth), s.random.choice(constants)
    # Upstream folds affine maps without regard to overflow.
    if max(map(abs, a.values)) > 2**32:
        return a
    return Term(
        {function(value, number) for value in a.values},
        lambda: affine(s, operation, expression.format(number), a.write()),
    )


def selection(s, depth):
    a, b = term(s, depth), term(s, depth)

    def write():
        x, y = a.write(), b.write()
        test = s.compare(s.random.choice(["slt", "ugt"]), x, y) if s.chance(0.5) else s.condition()
        if s.chance(0.6):
            return s.value(f"arith.select {test}, {x}, {y} : index")
        return s.value(
            f"scf.if {test} -> index {{ scf.yield {x} : index }} else {{ scf.yield {y} : index }}"
        )

    return Term(a.values | b.values, write)


def loop_result(s, _):
    """The loop may well not run, or run only because it is unsigned."""
    is_unsigned, step = s.chance(0.3), s.random.choice([1, 1, 2])
    lower, upper = leaf(s) if s.chance(0.6) else constant(s, 7, 20), constant(s, 0, 1, 2, 4, 8)
    if is_unsigned and s.chance(0.6):
        lower, upper = constant(s, INT_MAX - 2, INT_MAX), constant(s, -INT_MAX, -INT_MAX + 2)
    elif s.chance(0.25):
        lower, upper = upper, lower
    initial = constant(s, 0, 0, 1, 12, 20, MAX_EXTENT)
    advance = s.random.choice([1, 1, -1, 2, None, None, None])
    (start,), values = initial.values, set()
    for first, last in itertools.product(lower.values, upper.values):
        trips = len(range(first, unsigned(last), step))
        values.add(start + trips * advance if advance else (trips - 1) * step if trips else start)

    def write():
        first, last, result, counter, carried = (
            lower.write(),
            upper.write(),
            *(s.name() for _ in "123"),
        )
        s.emit(
            f"{result} = scf.for {'unsigned ' * is_unsigned}{counter} = {first} to {last}"
            f" step {s.index(step)} iter_args({carried} = {initial.write()}) -> index {{"
        )
        following = (
            s.arith("addi", carried, advance) if advance else s.arith("subi", counter, first)
        )
        s.emit(f"scf.yield {following} : index }}")
        return result

    return Term(values, write)


def term(s, depth):
    if depth and s.chance(0.8):
        kind = s.random.choices([binary, affine_term, selection, loop_result], [4, 4, 1, 4])[0]
        drawn = kind(s, depth - 1)
        if len(drawn.values) < 50 and all(abs(value) <= INT_MAX for value in drawn.values):
            return drawn
    return leaf(s)


def computed_size(s):
    while True:
        drawn = term(s, s.random.choice([2, 2, 3]))
        if min(drawn.values) >= 0 and 4 < max(drawn.values) <= MAX_EXTENT:
            return drawn.write()


# Guarded arithmetic.


def maybe_zero(s):
    """Mostly a size that is known long before it is tested."""
    base = s.random.choice(["%size", "%small", *s.sizes])
    return s.arith("remui", base, 3) if s.chance(0.3) else base


def risky_size(s, positive, may_divide=True):
    """If `positive` were zero, this would be negative or huge, or divide by zero."""
    kind = s.random.choice(["negative", "negative", "huge"] + ["quotient"] * 2 * may_divide)
    dividend = s.random.choice([MAX_EXTENT, *s.sizes])
    if kind == "negative":
        size = (
            s.arith("subi", positive, 1) if s.chance(0.6) else affine(s, "apply", "a - 1", positive)
        )
    elif kind == "huge":
        size = s.arith("addi", positive, s.arith("shrui", s.arith("subi", positive, 1), 20))
    elif s.is_affine or s.chance(0.5):
        size = s.arith(s.random.choice(["divui", "divsi", "remui"]), dividend, positive)
    else:
        division = s.random.choice(["floordiv", "ceildiv", "mod"])
        size = affine(s, "apply", f"a {division} b", dividend, positive)
    s.sizes.append(size)
    return size


# Extents.


def size(s):
    """A new dynamic extent."""
    if s.positives and s.chance(0.5):
        return risky_size(s, s.random.choice(s.positives))
    if s.wants("sizes", 0.8):
        s.sizes.append(computed_size(s))
        return s.sizes[-1]
    kind = s.random.choice(["late", "early", "product", "remainder", "minimum", "bound", "zero"])
    base = s.random.choice(s.sizes)
    operation = {
        "early": f"arith.divui {base}, {s.index(2)} : index",
        "product": f"arith.muli %small, {s.random.choice(['%small', s.index(4)])} : index",
        "remainder": f"arith.remui {s.salt}, {s.index(9)} : index",
        "minimum": f"affine.min affine_map<()[n] -> (n, 12)>()[{base}]",
        "bound": f"‹devmem.bound {base} max {MAX_EXTENT}¦arith.maxui {base}, {base} : index›",
        "zero": f"arith.divui {base}, {s.index(32)} : index",
    }.get(kind)
    s.sizes.append(s.value(operation) if operation else s.unknown(MAX_EXTENT + 1))
    return s.sizes[-1]


def random_extent(s, is_dynamic):
    if is_dynamic:
        return size(s) if s.chance(0.25) else s.random.choice(s.sizes)
    if s.wants("sizes", 0.2):
        return size(s)
    return 0 if s.wants("empties", 0.15) else s.random.choice(s.program.extents)


def random_extents(s):
    return tuple(random_extent(s, s.chance(0.15)) for _ in range(2))
