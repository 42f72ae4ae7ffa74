// A donated tensor may also be passed where only its shape is read.
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 2

!t = tensor<?xi32>
func.func @f(%x: !t {tf.aliasing_output = 0 : i32}, %like: !t) -> !t {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %like, %c0 : !t
  %e = tensor.empty(%n) : !t
  %r = linalg.add ins(%x, %x : !t, !t) outs(%e : !t) -> !t
  return %r : !t
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1 : i32
  %a = tensor.splat %one[%c4] : !t
  %r = call @f(%a, %a) : (!t, !t) -> !t
  %v = tensor.extract %r[%c0] : !t
  return %v : i32
}
