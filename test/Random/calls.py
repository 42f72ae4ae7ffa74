"""Functions, and the statements that call them."""

from dataclasses import dataclass, replace

from control import body, finish, for_loop, join, rely_on, results, typed
from handover import enter, leave, random_signature
from scope import GLOBAL, OUTSIDE, Passing, Scope, Signature, spell, spell_arguments
from statements import create_as, observe_alignment, read, select

# %alive is a size, which is zero only in the one call that is meant to end the process.
SCALARS = ["%salt", "%size", "%small", "%depth", "%alive"]


@dataclass
class Function:
    name: str
    parameters: Signature
    results: Signature
    is_concurrent: bool
    key: int = 0
    needs_positive: bool = False  # Whether its callers must keep %size from being zero.

    def type(self):
        inputs = join(["index"] * len(SCALARS), self.parameters.types())
        return f"({inputs}) -> ({join(self.results.types())})"


def begin(program, path, function):
    """Gives the scope of the function's body, and its arguments as text."""
    s = Scope(program, path)
    s.function, s.sizes, s.is_concurrent = function, ["%size", "%small"], function.is_concurrent
    if function.is_concurrent:
        s.frozen = frozenset({GLOBAL})
    names = s.bind(function.parameters)
    s.receive(function.parameters, names, {OUTSIDE})
    return s, join([f"{n}: index" for n in SCALARS], spell_arguments(function.parameters, names))


def end(s, head, terminator="func.return"):
    returned, _ = leave(s, s.function.results)
    s.emit(f"{terminator} {typed(spell(returned), s.function.results.types())}")
    s.program.text += [
        f"{head} {{",
        "  «%true = arith.constant true»",
        "  «%false = arith.constant false»",
        "  %odd = arith.constant 40503 : i32",
        *(f"  {name} = arith.constant {n} : index" for n, name in sorted(s.constants.items())),
        *s.lines,
        "}",
    ]


def define(program, path, function, visibility, write_body):
    s, arguments = begin(program, path, function)
    rely_on(s, "%size" if function.needs_positive else None)
    write_body(s)
    types = join(function.results.types())
    end(s, f"func.func {visibility} {function.name}({arguments}) -> ({types})")


def shows_more(type):
    """Whether a copy of the elements alone could be told from the original."""
    return type.span or type.alignment > 1


def function_body(s):
    """A result is copied if it is one of several buffers that the function allocates."""
    body(s, 1, 4)
    results = s.function.results
    if not any(shows_more(type) for type, _ in results.slots) or s.chance(0.3):
        return
    if s.chance(0.4):
        for_loop(s, results)
        s.buffers = s.buffers[-len(results.slots) :]
    else:
        s.buffers = [create_as(s, results.slots[0][0]) for _ in range(2)]
        select(s)
        s.buffers = s.buffers[-1:]


def new_function(s, like=None, results=None):
    passings = (Passing.NEVER,) * 5 + (Passing.ALWAYS,)
    function = Function(
        s.name(f"@p{s.program.seed}_f"),
        like.parameters if like else random_signature(s, 0, 2, passings),
        like.results if like else results or random_signature(s, 0 if s.chance(0.3) else 1, 2),
        like.is_concurrent if like else s.is_concurrent,
        s.random.getrandbits(30),
        like.needs_positive if like else bool(s.positives) and s.chance(0.6),
    )
    # What a public function returns may be copied, which must keep all that its caller can see.
    share = 0.6 if any(shows_more(type) for type, _ in function.results.slots) else 0.2
    visibility = "public" if s.chance(share) else "private"
    define(s.program, (*s.path, function.key), function, visibility, function_body)
    s.program.functions.append(function)
    return function


def scalars_for(s, function, depth):
    size = s.random.choice(s.sizes)
    if function.needs_positive:
        size = s.positives[-1] if s.positives else s.arith("maxui", size, 1)
    return [s.salt, size, "%small", depth, "%alive"]


def emit_call(s, function, callee, depth):
    operands, lent = enter(s, function.parameters, must_be_writable=True)
    names = s.bind(function.results)
    scalars = scalars_for(s, function, depth)
    s.emit(f"{results(names)}{callee}({join(scalars, spell(operands))}) : {function.type()}")
    s.receive(function.results, names, lent | {OUTSIDE, GLOBAL})
    for buffer in s.buffers[len(s.buffers) - len(names) :]:
        if buffer.type.span:
            read(s, buffer)
        if buffer.type.alignment > 1 and s.chance(0.7):
            observe_alignment(s, buffer)


def call(s):
    usable = [f for f in s.program.functions if f.is_concurrent or not s.is_concurrent]
    function = (s.chance(0.5) and s.pick(usable)) or new_function(s)
    callee = f"func.call {function.name}"
    if s.chance(0.2):
        targets = [function, new_function(s, like=function)]
        a, b = (s.value(f"func.constant {f.name} : {f.type()}") for f in targets)
        target = s.value(f"arith.select {s.condition()}, {a}, {b} : {function.type()}")
        callee = f"func.call_indirect {target}"
    emit_call(s, function, callee, "%depth")


def stack_scope(s):
    """The descriptor of an unranked value would end with it, so its results have ranks."""
    if s.is_concurrent:
        return
    signature = random_signature(s, 1, 2)
    signature.slots = [(replace(t, is_unranked=False), passing) for t, passing in signature.slots]
    names = s.bind(signature)
    # Upstream cannot lower a loop inside it.
    scope = "‹memref.alloca_scope¦scf.execute_region›"
    s.emit(f"{results(names)}{scope} -> ({join(signature.types())}) {{")
    inner = s.nested()
    if s.chance(0.6):
        unranked = [(replace(t, is_unranked=True), passing) for t, passing in signature.slots]
        function = new_function(inner, results=Signature(unranked))
        emit_call(inner, function, f"func.call {function.name}", "%depth")
    borrowed = finish(inner, signature, "‹memref.alloca_scope.return¦scf.yield›")
    s.emit("}")
    s.receive(signature, names, borrowed)


def recurse(s):
    function = s.function
    if s.is_concurrent != function.is_concurrent or not function.key:
        return
    call_self(s)


def call_self(s):
    goes_on = s.compare("ne", "%depth", 0)
    function, signature = s.function, s.function.results
    names = s.bind(signature)
    s.emit(f"{results(names)}scf.if {goes_on} -> ({join(signature.types())}) {{")
    arm = s.nested()
    depth = arm.value(f"arith.subi %depth, {s.index(1)} : index")
    emit_call(arm, function, f"func.call {function.name}", depth)
    borrowed = finish(arm, signature, "scf.yield")
    s.emit("} else {")
    borrowed |= finish(s.nested(), signature, "scf.yield")
    s.emit("}")
    s.receive(signature, names, borrowed)
