"""Large temporaries, which show in the peak if they are made too early or kept too long.

Only a corner of each is touched, and no other statement gets hold of them.
"""

from allocation import LARGE, allocate_as_bytes
from calls import Function, call_self, define, emit_call
from control import MAX_DEPTH, body, next_block, return_early
from handover import random_signature
from scope import Passing, Signature, Type
from statements import call_helper, compute, find_input, overwrite

MANY = 16_000
RECURSION_DEPTH = 24
UNAFFORDABLE = 1 << 46


def allocate_large(s, padding, is_dynamic=False):
    type = Type(s.random.choice(s.program.elements), (2, s.program.extents[0]))
    return allocate_as_bytes(s, [(type, type.shape)], padding=padding, is_dynamic=is_dynamic)[0]


def retire(s, buffer):
    call_helper(s, "read", buffer)
    s.free(buffer.owner)


def temporary(s, padding=LARGE):
    if not s.is_concurrent:
        buffer = allocate_large(s, padding, s.chance(0.2))
        overwrite(s, buffer)
        retire(s, buffer)


def chain(s):
    """Each buffer is made in one block, and is last used in the next."""
    if s.is_concurrent or s.depth:
        return
    is_dynamic, last = s.chance(0.7), None
    for _ in range(s.random.randint(2, 7)):
        buffer = allocate_large(s, LARGE, is_dynamic)
        if last and s.chance(0.3):
            compute(s, find_input(s, buffer.extents, buffer), buffer)
        else:
            call_helper(s, "write", buffer)
        if last:
            retire(s, last)
        last = buffer
        (return_early if s.chance(0.15) else next_block)(s)
    retire(s, last)


def dormant(s):
    """A branch or a loop that does not run."""
    never = s.arith("shrui", s.random.choice(s.sizes), 8)
    kind = s.random.choice(["if", "for", "for", "while"])
    if kind == "if":
        s.emit(f"scf.if {s.compare('ne', never, 0)} {{")
    elif kind == "for":
        first = s.index(s.random.choice([0, 2]))
        s.emit(f"scf.for {s.name()} = {first} to {never} step {s.index(1)} {{")
    else:
        s.emit(f"scf.while : () -> () {{ scf.condition({s.compare('ne', never, 0)}) }} do {{")
    inner = s.nested()
    temporary(inner, s.random.choice([8 * LARGE, UNAFFORDABLE]))
    body(inner, 0, 1)
    inner.free_all()
    s.emit("scf.yield }")


def long_loop(s):
    """The stack overflows if each iteration takes some of it."""
    if s.is_concurrent or s.depth or s.function.key:
        return
    s.emit(f"scf.if {s.compare('eq', '%depth', 0)} {{")
    s.emit("func.call @lib_limit_stack() : () -> ()")
    counter, inner = s.name(), s.nested()
    if s.chance(0.6):
        s.emit(f"affine.parallel ({counter}) = (0) to ({MANY}) {{")
    else:
        s.emit(f"affine.for {counter} = 0 to {MANY} {{")
    inner.salt = inner.arith("addi", s.salt, counter)
    type = Type(s.random.choice(s.program.elements), (None, 2))
    name = inner.value(f"scf.if {inner.condition()} -> {type} {{")
    for ending in ("} else {", "}"):
        buffer = inner.value(f"memref.alloc({inner.unknown(3)}) : {type}")
        inner.emit(f"scf.yield {buffer} : {type} {ending}")
    root = inner.own(name, type)
    buffer = inner.describe(name, type, {root}, root)
    call_helper(inner, "write", buffer)
    retire(inner, buffer)
    s.emit("} }")


def descend(s):
    """A deep recursion, whose temporary is dead across the call."""
    if s.is_concurrent or s.depth or s.function.key:
        return
    parameters = random_signature(s, 0, 1, (Passing.NEVER,))
    results = random_signature(s, 0, 1) if s.chance(0.5) else Signature([])
    name, key = s.name(f"@p{s.program.seed}_f"), s.random.getrandbits(30)
    function = Function(name, parameters, results, False, key)

    def write_body(s):
        s.depth = MAX_DEPTH  # No other calls.
        steps = [call_self, lambda s: temporary(s, s.random.choice([LARGE // 4, LARGE]))]
        for step in s.random.sample(steps, 2):
            body(s, 0, 1)
            step(s)
        body(s, 1, 1)

    define(s.program, (*s.path, key), function, "private", write_body)
    emit_call(s, function, f"func.call {name}", s.index(RECURSION_DEPTH))
