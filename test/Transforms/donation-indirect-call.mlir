// What an indirect call returns may be the argument that it was given.
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 5
// CHECK-NEXT: 2

!m = memref<i32>
func.func private @twice(%x: !m {devmem.donated_to = 0 : i64}) -> !m {
  %t = memref.alloc() : !m
  linalg.add ins(%x, %x : !m, !m) outs(%t : !m)
  return %t : !m
}
func.func private @apply(%f: (!m) -> !m, %x: !m {devmem.donated_to = 0 : i64}, %y: !m {devmem.donated_to = 1 : i64}) -> (!m, !m) {
  %r = func.call_indirect %f(%x) : (!m) -> !m
  return %y, %r : !m, !m
}
func.func @main() {
  %one = arith.constant 1 : i32
  %five = arith.constant 5 : i32
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  memref.store %one, %a[] : !m
  memref.store %five, %b[] : !m
  %f = func.constant @twice : (!m) -> !m
  %r:2 = call @apply(%f, %a, %b) : ((!m) -> !m, !m, !m) -> (!m, !m)
  %u = memref.load %r#0[] : !m
  %v = memref.load %r#1[] : !m
  vector.print %u : i32
  vector.print %v : i32
  return
}
