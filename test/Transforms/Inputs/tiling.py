"""Prints a function whose buffers tile 16,384 bytes exactly, which heuristics do not find."""

import random

rng = random.Random(3)
pieces = [(0, 64, 256)]
while len(pieces) < 60:
    lower, upper, size = pieces.pop(rng.randrange(len(pieces)))
    if upper - lower > 1 and rng.random() < 0.5:
        cut = rng.randrange(lower + 1, upper)
        pieces += [(lower, cut, size), (cut, upper, size)]
    elif size > 1:
        cut = rng.randrange(1, size)
        pieces += [(lower, upper, cut), (lower, upper, size - cut)]
    else:
        pieces.append((lower, upper, size))

print("func.func @tiling(%i: index, %v: i8) {")
for time in range(65):
    for index, (_, upper, size) in enumerate(pieces):
        if upper == time:
            print(f"  memref.store %v, %b{index}[%i] : memref<{64 * size}xi8>")
    for index, (lower, _, size) in enumerate(pieces):
        if lower == time:
            print(f"  %b{index} = memref.alloc() : memref<{64 * size}xi8>")
            print(f"  memref.store %v, %b{index}[%i] : memref<{64 * size}xi8>")
print("  return\n}")
