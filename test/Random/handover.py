"""Passes buffers out of a block or into a loop or call, with the duty to free them."""

from dataclasses import replace
from itertools import pairwise

from carving import carve_as, view_as
from scope import Passing, Signature, Type
from statements import address_of, create_as, get_global

PASSINGS = (Passing.NEVER, Passing.ALWAYS, Passing.FLAGGED, Passing.FLAGGED, Passing.ALWAYS)


def random_signature(s, least, most, passings=PASSINGS):
    slots = []
    for _ in range(s.random.randint(least, most)):
        if slots and s.chance(0.6) and slots[-1][1] is not Passing.SIBLING:
            slots.append(slots[-1])
            continue
        like = s.pick(s.visible())
        shape = (s.random.choice(s.program.extents), s.random.choice(s.program.extents))
        type = like.type if like else Type(s.random.choice(s.program.elements), shape)
        if type.layout or s.chance(0.15):
            type = type.erased()
        if (type.span or type.alignment > 1) and s.chance(0.3):
            type = replace(type, span=0, alignment=1)
        elif s.wants("layouts", 0.3):
            type = replace(type, span=max(type.span, 48))
        elif s.wants("alignments", 0.3):
            type = replace(type, alignment=max(type.alignment, 1024))
        # The descriptor of an unranked value is on the stack, which a coroutine does not keep.
        if not s.is_concurrent and s.wants("unranked", 0.4):
            type = replace(type, is_unranked=True)
        slots.append((type, s.random.choice(passings)))
        if slots[-1][1] is Passing.ALWAYS and s.wants("bytes", 0.6):
            slots.append((Type(s.random.choice(s.program.elements), shape), Passing.SIBLING))
    return Signature(slots, may_repeat=not s.program.shifts and s.chance(0.5))


def _is_sole_owner(s, buffer):
    return s.can_give(buffer.owner) and buffer.roots.intersection(s.owned) == {buffer.owner}


def _can_leave(s, buffer, passing, signature, taken):
    """Whether `buffer` can leave its block in a slot. Other slots point into `taken`."""
    local = buffer.roots.intersection(s.owned)
    if passing is Passing.NEVER:
        return not local
    if passing is Passing.ALWAYS:
        is_unshared = buffer.roots == {buffer.owner} and not local & taken
        return is_unshared and _is_sole_owner(s, buffer) and not buffer.owner.flag
    if local & taken and not signature.may_repeat:
        return False
    if s.program.shifts:
        return not local or _is_sole_owner(s, buffer)
    return all(root.handle for root in local)


def _with_siblings(signature):
    """The slots that are no siblings, each with the type of its sibling if it has one."""
    pairs = pairwise([*signature.slots, (None, None)])
    return [
        (type, passing, sibling if next_passing is Passing.SIBLING else None)
        for (type, passing), (sibling, next_passing) in pairs
        if passing is not Passing.SIBLING
    ]


def _pick_pair(s, candidates, type, sibling):
    """One of `candidates` and another view of its allocation, or else two new ones."""
    first = s.pick(candidates)
    second = first and s.pick(
        s.visible(lambda b: b != first and b.roots == first.roots and b.type.casts_to(sibling))
    )
    first, second = (first, second) if second else carve_as(s, [type, sibling])
    return [s.cast(first, type), s.cast(second, sibling)]


def _choose(s, signature):
    chosen, taken = [], set()
    for type, passing, sibling in _with_siblings(signature):
        if s.wants("bytes", 0.5):
            view_as(s, type)
        candidates = [
            buffer
            for buffer in s.visible()
            if buffer.type.casts_to(type)
            and _can_leave(s, buffer, passing, signature, taken)
            and (passing is not Passing.ALWAYS or s.is_writable(buffer))
        ]
        if sibling:
            chosen += _pick_pair(s, candidates, type, sibling)
            taken |= chosen[-1].roots
            continue
        buffer = s.pick(candidates)
        if passing is Passing.NEVER:
            buffer = buffer or get_global(s, type)
        elif not buffer or s.chance(0.25):
            buffer = create_as(s, type)
        taken |= buffer.roots
        chosen.append(s.cast(buffer, type))
    return chosen


def _take_by_address(s, buffer, flags):
    """A flag that takes over from whichever root `buffer` turns out to be. Updates `flags`."""
    owns = "%false"
    for root, flag in flags.items():
        if root in buffer.roots:
            address = s.bookkeeping(address_of(buffer.name, buffer.type))
            other = s.bookkeeping(address_of(root.handle, root.type))
            same = s.bookkeeping(f"arith.cmpi eq, {address}, {other} : index")
            takes = s.bookkeeping(f"arith.andi {same}, {flag or '%true'} : i1")
            owns = s.bookkeeping(f"arith.ori {owns}, {takes} : i1")
            flags[root] = s.bookkeeping(f"arith.xori {takes}, {flag or '%true'} : i1")
    return owns


def leave(s, signature):
    """Ends the block. Returns names as `bind` does, and the outer roots they may point into."""
    chosen = _choose(s, signature)
    borrowed = frozenset().union(*(buffer.roots for buffer in chosen)).difference(s.owned)
    flags = {}
    for position, buffer in enumerate(chosen):
        others = [b for b in chosen[:position] + chosen[position + 1 :] if b.roots & buffer.roots]
        is_always = signature.slots[position][1] is Passing.ALWAYS
        if _is_sole_owner(s, buffer) and (is_always or s.program.shifts or not others):
            flags[position] = buffer.owner.flag or "%true"
            s.disown(buffer.owner)
    remaining = {root: root.flag for root in s.owned}
    for position, buffer in enumerate(chosen):
        if position not in flags:
            flags[position] = _take_by_address(s, buffer, remaining)
    s.owned = [replace(root, flag=flag) for root, flag in remaining.items()]
    s.free_all()
    names = [
        (buffer.name, flags[position] if passing is Passing.FLAGGED else None)
        for position, (buffer, (_, passing)) in enumerate(zip(chosen, signature.slots, strict=True))
    ]
    return names, borrowed


def enter(s, signature, must_be_writable=False):
    """Like `leave`, for the operands of a loop or call. The block goes on."""
    names, lent = [], frozenset()
    for type, passing, sibling in _with_siblings(signature):
        gives = passing is Passing.ALWAYS or (passing is Passing.FLAGGED and s.chance(0.4))
        candidates = [
            b
            for b in s.visible()
            if b.type.casts_to(type)
            and (s.is_writable(b) or not must_be_writable)
            and (not gives or (s.can_give(b.owner) and b.roots == {b.owner} and not b.roots & lent))
        ]
        if sibling:
            pair = _pick_pair(s, candidates, type, sibling)
            s.disown(pair[0].owner)
            names += [(buffer.name, None) for buffer in pair]
            continue
        buffer = s.cast(s.pick(candidates) or create_as(s, type), type)
        if gives:
            s.disown(buffer.owner)
        else:
            lent |= buffer.roots
        flag = ("%true" if gives else "%false") if passing is Passing.FLAGGED else None
        names.append((buffer.name, flag))
    return names, lent
