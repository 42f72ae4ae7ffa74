// A callee that claims to touch no argument is handed its result as one.

// RUN: devmem-run %s -O3 | FileCheck %s --match-full-lines
// CHECK: 13

func.func private @f(%v: i32) -> memref<8xi32> attributes {passthrough = ["noinline"], memory_effects = #llvm.memory_effects<other = readwrite, argMem = none, inaccessibleMem = readwrite, errnoMem = readwrite, targetMem0 = none, targetMem1 = none>} {
  %b = memref.alloc() : memref<8xi32>
  linalg.fill ins(%v : i32) outs(%b : memref<8xi32>)
  return %b : memref<8xi32>
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %n = arith.constant 4 : i32
  %k = arith.constant 9 : i32
  %t = memref.alloc() : memref<8xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<8xi32>)
  %u = memref.load %t[%c0] : memref<8xi32>
  %r = call @f(%n) : (i32) -> memref<8xi32>
  %v = memref.load %r[%c0] : memref<8xi32>
  %s = arith.addi %u, %v : i32
  return %s : i32
}
