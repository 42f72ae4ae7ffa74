// A view of a donated tensor may be passed where only its shape is read.
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// CHECK: 8
// CHECK-NEXT: 5

!t = tensor<8xi32>
!d = tensor<?xi32>

func.func private @f(%x: !t {devmem.donated_to = 0 : i64}, %y: !d) -> (!t, index) {
  %c0 = arith.constant 0 : index
  %five = arith.constant 5 : i32
  %r = tensor.insert %five into %x[%c0] : !t
  %n = tensor.dim %y, %c0 : !d
  return %r, %n : !t, index
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %e = tensor.empty() : !t
  %a = linalg.fill ins(%one : i32) outs(%e : !t) -> !t
  %s = tensor.cast %a : !t to !d
  %r, %n = call @f(%a, %s) : (!t, !d) -> (!t, index)
  %v = tensor.extract %r[%c0] : !t
  vector.print %n : index
  vector.print %v : i32
  return
}
