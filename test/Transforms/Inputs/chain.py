"""Usage: chain.py COUNT [mixed]

Prints a function with a chain of temporaries, all freed at its end: 1 MiB each, or of mixed
sizes, alignments and lifetimes.
"""

import random
import sys

count, mixed = int(sys.argv[1]), len(sys.argv) > 2
choose = random.Random(1).random
types = [f"memref<{1 + int(choose() * 5000) if mixed else 1 << 20}xi8>" for _ in range(count)]
print("func.func @chain(%c0: index) {")
for i, kind in enumerate(types):
    alignment = (64, 64, 256, 1024)[int(choose() * 4)] if mixed else 64
    source = max(0, i - 1 - (int(choose() ** 3 * 40) if mixed else 0))
    print(f"  %b{i} = memref.alloc() {{alignment = {alignment}}} : {kind}")
    if mixed:
        print(f"  %v{i} = memref.load %b{source}[%c0] : {types[source]}")
        print(f"  memref.store %v{i}, %b{i}[%c0] : {kind}")
    else:
        print(f"  func.call @step(%b{source}, %b{i}) : ({kind}, {kind}) -> ()")
for i, kind in enumerate(types):
    print(f"  memref.dealloc %b{i} : {kind}")
print("  return\n}")
print(f"func.func private @step({types[0]}, {types[0]})")
