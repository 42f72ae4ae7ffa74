// A realloc keeps its free where inference cannot take over its group.

// RUN: devmem-run %s --ownership=infer --plan=false --fail-on-leak | FileCheck %s --match-full-lines
// CHECK: 1

func.func @grow(%a: memref<4xi32>) -> memref<64xi32> {
  %b = memref.realloc %a : memref<4xi32> to memref<64xi32>
  return %b : memref<64xi32>
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %a = memref.alloc() : memref<4xi32>
  memref.store %one, %a[%c0] : memref<4xi32>
  %b = call @grow(%a) : (memref<4xi32>) -> memref<64xi32>
  %x = memref.load %b[%c0] : memref<64xi32>
  memref.dealloc %b : memref<64xi32>
  return %x : i32
}
