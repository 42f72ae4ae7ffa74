"""The state of a random program while it is written: what is in scope, and who owns it.

Text between « and » exists only in the form of the program that has explicit frees. Of
‹this¦that›, devmem gets this, and the oracle gets that.
"""

import copy
import random
from dataclasses import dataclass, field, replace
from enum import Enum

ELEMENT_BYTES = {"i8": 1, "i16": 2, "i32": 4, "f32": 4, "i64": 8}
ANY_LAYOUT = (None, None, None)
MAX_EXTENT = 24
OPTIONAL = " // Optional."  # Marks the frees that the mixed form leaves out.


def _text(number):
    return "?" if number is None else str(number)


def known(extent):
    """An extent is a number or the name of an index value."""
    return extent if isinstance(extent, int) else None


@dataclass(frozen=True)
class Type:
    """A memref, and what the program knows beyond its type. None stands for `?`.

    Other ranks than 2 stay inside the statement that makes them, and have no layout.
    """

    element: str
    shape: tuple
    layout: tuple | None = None  # Two strides and an offset.
    span: int = 0  # So many elements from the aligned pointer on exist, and have been written.
    alignment: int = 1  # Of the aligned pointer.
    is_unranked: bool = False  # Only on its way between blocks or functions.

    def __str__(self):
        if self.is_unranked:
            return f"memref<*x{self.element}>"
        layout = ""
        if self.layout:
            layout = ", strided<[{}, {}], offset: {}>".format(*map(_text, self.layout))
        return f"memref<{'x'.join(map(_text, self.shape))}x{self.element}{layout}>"

    def strides(self):
        return self.layout or (self.shape[1] or None, 1, 0)

    def erased(self):
        return Type(self.element, (None, None), ANY_LAYOUT, self.span, self.alignment)

    def casts_to(self, other):
        return (
            self.element == other.element
            and all(b in (None, a) for a, b in zip(self.shape, other.shape, strict=True))
            and other.layout in (self.layout, ANY_LAYOUT)
            and other.span <= self.span
            and other.alignment <= self.alignment
        )


@dataclass(eq=False)
class Root:
    """An allocation, and the duty to free it."""

    handle: str | None = None  # None if it is not ours to free.
    type: object = None
    flag: str | None = None  # An i1 that says whether it is ours; None if it always is.
    is_base: bool = True  # Whether the handle is sure not to be a view.


OUTSIDE = Root()  # Arguments and globals, which may all be one another.
GLOBAL = Root()


@dataclass(frozen=True)
class Buffer:
    """A memref value, all of whose elements have been written."""

    name: str
    type: Type
    extents: tuple
    roots: frozenset  # All that it may point into.
    owner: Root | None  # The root of whose handle it is a view, if there is one.
    key: int
    pointer: str | None = None  # An !llvm.ptr through which alone it is still used.

    def __str__(self):
        return f"{self.name} : {self.type}"

    def is_nonempty(self):
        return all(known(extent) for extent in self.extents)


class Passing(Enum):
    """Whether ownership goes along with a buffer."""

    NEVER = 0
    ALWAYS = 1
    FLAGGED = 2
    SIBLING = 3  # It lies in the allocation that the slot before it always passes.


@dataclass
class Signature:
    """The buffers that pass between blocks or functions."""

    slots: list  # Of (Type, Passing).
    may_repeat: bool = False  # Whether two of them may be one allocation.

    def types(self):
        return [f"{t}«, i1»" if p is Passing.FLAGGED else str(t) for t, p in self.slots]


@dataclass
class Program:
    seed: int
    omitted: frozenset
    extents: list
    elements: list
    # A view that moves its pointer cannot be told from its address, so a program either has
    # such views or compares addresses.
    shifts: bool
    fuel: int
    features: frozenset
    weights: dict  # Of each kind of statement that has no others inside it,
    nesting_weights: dict  # and of all kinds.
    fuelled: set  # The statements that may nest. Leaving out others must not change them.
    may_stop: bool = False
    has_large_threads: bool = False  # If so, its peak depends on how the threads take turns.
    has_large_extents: bool = False  # If so, no plan can tell which of its buffers are large.
    passes_large_buffers: bool = False  # If so, inference may hold them longer than its frees do.
    statements: list = field(default_factory=list)
    functions: list = field(default_factory=list)
    globals: list = field(default_factory=list)
    text: list = field(default_factory=list)
    count: int = 0


class Scope:
    """A block being written. Blocks that it dominates may continue it."""

    def __init__(self, program, path):
        self.program = program
        self.lines, self.constants = [], {}
        self.buffers, self.sizes, self.owned = [], [], []
        self.positives = ()  # Sizes that a guard keeps from being zero here.
        self.predecessors = {}  # Some sizes less one, computed where they may still be zero.
        self.frozen = frozenset()  # Roots that another thread may be reading.
        self.salt = "%salt"  # An index that differs between iterations and calls.
        self.depth = 0
        self.function = None
        self.allows_blocks = True
        self.is_concurrent = False
        self.is_affine = False  # Whether some sizes may be affine dimensions, and so no symbols.
        self.owned_outside = []  # What a return must also settle; None where there can be none.
        self.reseed(path)

    def reseed(self, path):
        self.path = path
        self.random = random.Random(hash(path))

    def nested(self, is_region=True):
        inner = copy.copy(self)
        inner.buffers, inner.sizes, inner.owned = list(self.buffers), list(self.sizes), []
        inner.depth += 1
        inner.allows_blocks = not is_region
        can_return = not is_region and self.owned_outside is not None
        inner.owned_outside = self.owned_outside + self.owned if can_return else None
        inner.reseed((*self.path, self.random.getrandbits(30)))
        return inner

    # Choices.

    def chance(self, probability):
        return self.random.random() < probability

    def wants(self, feature, probability):
        return feature in self.program.features and self.chance(probability)

    def pick(self, candidates):
        """Mostly picks the same one if others are left out, which helps the reducer."""
        salt = self.random.getrandbits(30)
        return min(candidates, key=lambda c: hash((salt, c.key)), default=None)

    def visible(self, wanted=lambda buffer: True):
        return [buffer for buffer in self.buffers if not buffer.pointer and wanted(buffer)]

    def is_writable(self, buffer):
        return not buffer.roots & self.frozen

    def all_roots(self):
        return frozenset({OUTSIDE, GLOBAL}).union(*(buffer.roots for buffer in self.buffers))

    # Text.

    def name(self, prefix="%v"):
        self.program.count += 1
        return f"{prefix}{self.program.count}"

    def emit(self, line):
        self.lines.append("  " * self.depth + "  " + line)

    def value(self, operation):
        name = self.name()
        self.emit(f"{name} = {operation}")
        return name

    def bookkeeping(self, operation):
        name = self.name()
        self.emit(f"«{name} = {operation}»")
        return name

    def index(self, extent):
        if not isinstance(extent, int):
            return extent
        return self.constants.setdefault(extent, f"%c{extent}")

    def compare(self, predicate, a, b):
        return self.value(f"arith.cmpi {predicate}, {self.index(a)}, {self.index(b)} : index")

    def arith(self, operation, a, b):
        return self.value(f"arith.{operation} {self.index(a)}, {self.index(b)} : index")

    def unknown(self, limit):
        """An index below `limit` that no analysis can know."""
        site = self.index(self.random.randrange(100))
        return self.value(
            f"func.call @choose({self.salt}, {site}, {self.index(limit)})"
            " : (index, index, index) -> index"
        )

    def condition(self):
        return self.compare("eq", self.unknown(2), 0)

    # Buffers.

    def describe(self, name, type, roots, owner=None, extents=None):
        extents = extents or tuple(
            self.value(f"memref.dim {name}, {self.index(d)} : {type}") if size is None else size
            for d, size in enumerate(type.shape)
        )
        return Buffer(name, type, extents, frozenset(roots), owner, self.random.getrandbits(30))

    def view(self, source, operation, type, extents):
        return self.describe(self.value(operation), type, source.roots, source.owner, extents)

    def cast(self, buffer, type):
        if str(buffer.type) == str(type):
            return replace(buffer, type=type)
        return replace(buffer, name=self.value(f"memref.cast {buffer} to {type}"), type=type)

    def add(self, buffer):
        self.buffers.append(buffer)
        return buffer

    # Ownership.

    def own(self, *arguments):
        self.owned.append(Root(*arguments))
        return self.owned[-1]

    def can_give(self, root):
        return root in self.owned and root.handle and root not in self.frozen

    def disown(self, root):
        self.owned.remove(root)
        self.buffers = [buffer for buffer in self.buffers if root not in buffer.roots]

    def free(self, root):
        self.disown(root)
        if not root.handle:
            return
        handle, type = root.handle, root.type
        if not root.is_base:
            base, name = f"memref<{type.element}>", self.name()
            self.emit(
                f"«{name}:6 = memref.extract_strided_metadata {handle} : {type}"
                f" -> {base}, index, index, index, index, index»"
            )
            handle, type = f"{name}#0", base
        free = f"memref.dealloc {handle} : {type}"
        mark = OPTIONAL if hash((self.path, len(self.owned))) % 3 == 0 else ""
        self.emit(f"«scf.if {root.flag} {{ {free} }}{mark}»" if root.flag else f"«{free}{mark}»")

    def free_all(self):
        for root in self.random.sample(self.owned, len(self.owned)):
            self.free(root)

    def bind(self, signature):
        """Names for the values of a signature, to `receive` once they are defined."""
        return [
            (self.name(), self.name() if passing is Passing.FLAGGED else None)
            for _, passing in signature.slots
        ]

    def receive(self, signature, names, borrowed):
        """`borrowed` has the roots that a buffer may point into if it is not owned."""
        slots, owners = [], []
        for (type, passing), (name, flag) in zip(signature.slots, names, strict=True):
            if type.is_unranked:
                unranked, type = type, replace(type, is_unranked=False)
                name = self.value(f"memref.cast {name} : {unranked} to {type}")
            slots.append((name, type, passing))
            if passing is Passing.NEVER:
                owners.append(None)
            elif passing is Passing.SIBLING:
                owners.append(owners[-1])
            else:
                owners.append(self.own(name, type, flag, not (type.layout or self.program.shifts)))
        for (name, type, passing), owner in zip(slots, owners, strict=True):
            is_owned = passing in (Passing.ALWAYS, Passing.SIBLING)
            roots = {owner} if is_owned else {owner, *borrowed}
            if signature.may_repeat and passing is Passing.FLAGGED:
                roots, owner = roots | set(owners), None
            self.add(self.describe(name, type, roots - {None}, owner))


def spell(names, form="{name}", flag_form="{flag}", **columns):
    """The result of `bind` as operands or arguments. Each of `columns` has a value per name."""
    spelled = []
    for position, (name, flag) in enumerate(names):
        row = {key: column[position] for key, column in columns.items()}
        text = form.format(name=name, **row)
        spelled.append(text + (f"«, {flag_form.format(flag=flag, **row)}»" if flag else ""))
    return spelled


def spell_arguments(signature, names):
    return spell(names, "{name}: {type}", "{flag}: i1", type=[t for t, _ in signature.slots])
