// memref.distinct_objects claims separate allocations, which LLVM relies on.

// RUN: devmem-run %s -O3 --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s -O3 --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 2

func.func @work(%i: index, %j: index) attributes {no_inline} {
  %f1 = arith.constant 1.0 : f32
  %f2 = arith.constant 2.0 : f32
  %f5 = arith.constant 5.0 : f32
  %a = memref.alloc() : memref<16xf32>
  %b = memref.alloc() : memref<16xf32>
  %x, %y = memref.distinct_objects %a, %b : memref<16xf32>, memref<16xf32>
  memref.store %f1, %x[%i] : memref<16xf32>
  memref.store %f5, %y[%i] : memref<16xf32>
  memref.store %f2, %x[%j] : memref<16xf32>
  %p1 = memref.load %x[%i] : memref<16xf32>
  vector.print %p1 : f32
  return
}
func.func private @getpid() -> i32
func.func private @abs(i32) -> i32
func.func @main() {
  %k16 = arith.constant 16 : i32
  %p = call @getpid() : () -> i32
  %q = call @getpid() : () -> i32
  %p1 = arith.remui %p, %k16 : i32
  %q1 = arith.remui %q, %k16 : i32
  %i = arith.index_cast %p1 : i32 to index
  %j = arith.index_cast %q1 : i32 to index
  call @work(%i, %j) : (index, index) -> ()
  return
}
