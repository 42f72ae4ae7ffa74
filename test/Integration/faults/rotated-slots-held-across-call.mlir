// A loop's slots are not held while a call before it allocates.

// RUN: env DEVMEM_POOL_LIMIT=20MiB devmem-run %s --pool=naive | FileCheck %s --match-full-lines
// CHECK: 4

!B = memref<1048576xi64>
func.func @big(%v: i64) -> i64 {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : memref<2097152xi64>
  memref.store %v, %a[%c0] : memref<2097152xi64>
  %r = memref.load %a[%c0] : memref<2097152xi64>
  return %r : i64
}
memref.global "private" @g : !B = uninitialized
func.func @main() -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i64
  %g = memref.get_global @g : !B
  cf.br ^setup
^setup:
  %s = call @big(%one) : (i64) -> i64
  memref.store %s, %g[%c0] : !B
  cf.br ^loop(%c0, %g : index, !B)
^loop(%i: index, %old: !B):
  %a = memref.alloc() : !B
  %u = memref.load %old[%c0] : !B
  %w = arith.addi %u, %one : i64
  memref.store %w, %a[%c0] : !B
  %j = arith.addi %i, %c1 : index
  %more = arith.cmpi slt, %j, %c3 : index
  cf.cond_br %more, ^loop(%j, %a : index, !B), ^end
^end:
  return %w : i64
}
