"""Prints a program that passes pairs of views of one 4x6 matrix to kernels.

Each entry function adds 1 to one view and 2 to the other, and prints the matrix.
"""

# Offset, sizes and strides.
PAIRS = {
    "halves": [(0, [4, 3], [6, 1]), (3, [4, 3], [6, 1])],
    "rows": [(0, [2, 6], [12, 1]), (6, [2, 6], [12, 1])],
    "alternate": [(1, [12], [2]), (0, [12], [2])],
    "transposed": [(0, [2, 4], [1, 6]), (8, [2, 4], [6, 1])],
    "reversed": [(23, [4, 2], [-6, -1]), (6, [4], [1])],
    "corner": [(0, [4, 3], [6, 1]), (20, [1, 4], [6, 1])],
    "wrapped": [(4, [3, 3], [6, 1]), (0, [4, 1], [6, 1])],
}

print("func.func private @printMemrefI32(memref<*xi32>)")
for name, views in PAIRS.items():
    for form in ["static", "dynamic"]:
        known = [
            f"memref<{'x'.join(map(str, sizes))}xi32, strided<{strides}, offset: {offset}>>"
            for offset, sizes, strides in views
        ]
        unknown = [
            f"memref<{'?x' * len(sizes)}i32, strided<[{', '.join('?' * len(sizes))}], offset: ?>>"
            for _, sizes, _ in views
        ]
        types = known if form == "static" else unknown
        print(f"func.func @add_{form}_{name}(%v0: {types[0]}, %v1: {types[1]}) {{")
        for i, (_, sizes, _) in enumerate(views):
            loops = "(i, j)" if len(sizes) == 2 else "(i)"
            iterators = ", ".join(['"parallel"'] * len(sizes))
            print(f"""
  linalg.generic {{indexing_maps = [affine_map<{loops} -> {loops}>],
                  iterator_types = [{iterators}]}}
      outs(%v{i} : {types[i]}) {{
  ^bb0(%old: i32):
    %step = arith.constant {i + 1} : i32
    %new = arith.addi %old, %step : i32
    linalg.yield %new : i32
  }}""")
        print(f"""  return
}}
func.func @{form}_{name}() {{
  %zero = arith.constant 0 : i32
  %a = memref.alloca() : memref<4x6xi32>
  linalg.fill ins(%zero : i32) outs(%a : memref<4x6xi32>)""")
        for i, (offset, sizes, strides) in enumerate(views):
            print(f"""
  %r{i} = memref.reinterpret_cast %a to offset: [{offset}], sizes: {sizes}, strides: {strides}
      : memref<4x6xi32> to {known[i]}
  %v{i} = memref.cast %r{i} : {known[i]} to {types[i]}""")
        print(f"""
  call @add_{form}_{name}(%v0, %v1) : ({types[0]}, {types[1]}) -> ()
  %all = memref.cast %a : memref<4x6xi32> to memref<*xi32>
  call @printMemrefI32(%all) : (memref<*xi32>) -> ()
  return
}}""")

print("func.func @main() {")
for name in list(PAIRS)[:-2]:
    print(f"  call @static_{name}() : () -> ()\n  call @dynamic_{name}() : () -> ()")
print("  return\n}")
