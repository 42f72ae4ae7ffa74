"""Calls of the functions in library.c."""

import re
from dataclasses import replace

from scope import GLOBAL, OUTSIDE, Type
from sizes import random_extents
from statements import some_buffer

TABLE = (4, 8)
SIGNATURES = {
    "read": "({any}) -> i32",
    "write": "({any}, index)",
    "same": "({any}) -> {any}",
    "rest": "({any}) -> {any}",
    "fresh": "(index, index) -> {plain}",
    "either": "({any}, i1) -> {any}",
    "table": "() -> ({table} {{devmem.borrowed}})",
    "lend": "({any}) -> ({any} {{devmem.borrowed}})",
}
# devmem warns once of each of these whose result it frees.
UNMARKED = re.compile(r"warning: .*lib_(?:same|rest|fresh|either)_|\A.*\nfunc.func private @lib_")


def signature(name, element):
    plain = Type(element, (None, None))
    return SIGNATURES[name].format(any=plain.erased(), plain=plain, table=Type(element, TABLE))


def declarations(text):
    return "".join(
        f"func.func private @lib_{name}_{element}{signature(name, element)}"
        " attributes {llvm.emit_c_interface}\n"
        for name, element in sorted(set(re.findall(r"@lib_([a-z]+)_([if]\d+)", text)))
    )


def call(name, element, *operands):
    type = signature(name, element).replace(" {devmem.borrowed}", "")
    results = "" if "->" in type else " -> ()"
    return f"func.call @lib_{name}_{element}({', '.join(operands)}) : {type}{results}"


def some_argument(s):
    buffer = some_buffer(s)
    return s.cast(buffer, buffer.type.erased())


def lend_argument(s):
    buffer = some_argument(s)
    if s.is_writable(buffer) and s.chance(0.5):
        s.emit(call("write", buffer.type.element, buffer.name, s.salt))
    else:
        total = s.value(call("read", buffer.type.element, buffer.name))
        s.emit(f"func.call @record({total}) : (i32) -> ()")


def get_argument_back(s):
    buffer, name = some_argument(s), s.random.choice(["same", "rest"])
    s.add(s.view(buffer, call(name, buffer.type.element, buffer.name), buffer.type, None))


def get_fresh(s):
    element, extents = s.random.choice(s.program.elements), random_extents(s)
    type = Type(element, (None, None))
    name = s.value(call("fresh", element, *map(s.index, extents)))
    root = s.own(name, type)
    s.add(s.describe(name, type, {root}, root))


def get_fresh_or_argument(s):
    buffer, is_fresh = some_argument(s), s.condition()
    type = replace(buffer.type, span=0, alignment=1)
    name = s.value(call("either", type.element, buffer.name, is_fresh))
    root = s.own(name, type, is_fresh, False)
    s.add(s.describe(name, type, {root, *buffer.roots}, root))


def borrow(s):
    if s.chance(0.4):
        # A root without a handle keeps it in this block, so that no free gets hold of it.
        buffer = some_argument(s)
        name = s.value(call("lend", buffer.type.element, buffer.name))
        return s.add(s.describe(name, buffer.type, {*buffer.roots, s.own()}))
    type = Type(s.random.choice(s.program.elements), TABLE)
    s.add(s.describe(s.value(call("table", type.element)), type, {OUTSIDE, GLOBAL}))
