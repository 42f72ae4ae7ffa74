"""Passes buffers out of a block or into a loop or call, with the duty to free them."""

from dataclasses import replace

from scope import Passing, Signature, Type
from statements import address_of, create_as, get_global


def random_signature(s, least, most, passings=(*Passing, Passing.FLAGGED, Passing.ALWAYS)):
    slots = []
    for _ in range(s.random.randint(least, most)):
        if slots and s.chance(0.6):
            slots.append(slots[-1])
            continue
        like = s.pick(s.visible())
        shape = (s.random.choice(s.program.extents), s.random.choice(s.program.extents))
        type = like.type if like else Type(s.random.choice(s.program.elements), shape)
        if type.layout or s.chance(0.15):
            type = type.erased()
        slots.append((type, s.random.choice(passings)))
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


def _choose(s, signature):
    chosen, taken = [], set()
    for type, passing in signature.slots:
        candidates = [
            buffer
            for buffer in s.visible()
            if buffer.type.casts_to(type)
            and _can_leave(s, buffer, passing, signature, taken)
            and (passing is not Passing.ALWAYS or s.is_writable(buffer))
        ]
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
    for type, passing in signature.slots:
        gives = passing is Passing.ALWAYS or (passing is Passing.FLAGGED and s.chance(0.4))
        candidates = [
            b
            for b in s.visible()
            if b.type.casts_to(type)
            and (s.is_writable(b) or not must_be_writable)
            and (not gives or (s.can_give(b.owner) and b.roots == {b.owner} and not b.roots & lent))
        ]
        buffer = s.cast(s.pick(candidates) or create_as(s, type), type)
        if gives:
            s.disown(buffer.owner)
        else:
            lent |= buffer.roots
        flag = ("%true" if gives else "%false") if passing is Passing.FLAGGED else None
        names.append((buffer.name, flag))
    return names, lent
