"""Prints a program with a private function that has as many results as the argument says."""

import sys

TYPE = "memref<16xi32>"
numbers = range(int(sys.argv[1]))
types = ", ".join(TYPE for _ in numbers)
print(f"func.func private @many() -> ({types}) {{")
for n in numbers:
    print(f"  %v{n} = arith.constant {n} : i32")
    print(f"  %m{n} = memref.alloc() : {TYPE}")
    print(f"  linalg.fill ins(%v{n} : i32) outs(%m{n} : {TYPE})")
print(f"  return {', '.join(f'%m{n}' for n in numbers)} : {types}\n}}")
print("func.func @case_caller(%i: index) {")
print(f"  %m:{len(numbers)} = call @many() : () -> ({types})")
for n in numbers:
    print(f"  %v{n} = memref.load %m#{n}[%i] : {TYPE}\n  vector.print %v{n} : i32")
print("  return\n}")
print("func.func @main() {\n  %i = arith.constant 15 : index")
print("  call @case_caller(%i) : (index) -> ()\n  return\n}")
