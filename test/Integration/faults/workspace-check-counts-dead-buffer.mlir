// A dynamic buffer that is freed before the static peak does not count there.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 2

func.func @scratch(%i: index) -> index {
  %s = memref.alloc() : memref<1000xindex>
  memref.store %i, %s[%i] : memref<1000xindex>
  %v = memref.load %s[%i] : memref<1000xindex>
  return %v : index
}
func.func @f(%n: index) -> index attributes {devmem.max_workspace_bytes = 9000} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc(%n) : memref<?xindex>
  linalg.fill ins(%c1 : index) outs(%a : memref<?xindex>)
  %m = memref.load %a[%c0] : memref<?xindex>
  %b = memref.alloc(%m) : memref<?xindex>
  memref.store %m, %b[%c0] : memref<?xindex>
  %x = memref.load %a[%c1] : memref<?xindex>
  %y = call @scratch(%x) : (index) -> index
  %z = memref.load %b[%c0] : memref<?xindex>
  %r = arith.addi %y, %z : index
  return %r : index
}
func.func @main() -> i64 {
  %n = arith.constant 1000 : index
  %r = call @f(%n) : (index) -> index
  %i = arith.index_cast %r : index to i64
  return %i : i64
}
