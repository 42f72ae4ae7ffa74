// A tensor is a value: a caller that donates one still has it. Stock MLIR knows no donation.
// RUN: devmem-run %s --fail-on-leak 2>&1 | FileCheck %s --match-full-lines --implicit-check-not=warning
// RUN: devmem-run %s --target=stock | FileCheck %s --match-full-lines
// RUN: devmem-opt %s --devmem-donate --convert-elementwise-to-linalg \
// RUN:   --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map" \
// RUN:   --canonicalize --cse --canonicalize -o %t.mlir
// RUN: devmem-run %t.mlir --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-opt %t.mlir --devmem-donate | FileCheck %s --check-prefix=IR

!t = tensor<2xi32>

func.func private @print(%t: !t) {
  %c1 = arith.constant 1 : index
  %v = tensor.extract %t[%c1] : !t
  vector.print %v : i32
  return
}

func.func @add(%x: !t {tf.aliasing_output = 0 : i32}, %y: !t) -> !t {
  %empty = tensor.empty() : !t
  %sum = linalg.add ins(%x, %y : !t, !t) outs(%empty : !t) -> !t
  return %sum : !t
}

// What is not needed again is not copied.
// IR-LABEL: func @steps(
// IR-NOT: {{copy|alloc}}
// IR: return %arg0
func.func @steps(%x: !t {devmem.donated_to = 0 : i64}, %y: !t, %n: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%now = %x) -> !t {
    %next = func.call @add(%now, %y) : (!t, !t) -> !t
    scf.yield %next : !t
  }
  return %last : !t
}

func.func @main() {
  %c3 = arith.constant 3 : index
  %nine = arith.constant 9 : i32
  %constant = arith.constant dense<[1, 2]> : !t
  %a = call @add(%constant, %constant) : (!t, !t) -> !t
  %b = call @steps(%a, %constant, %c3) : (!t, !t, index) -> !t
  // CHECK: 4
  // CHECK-NEXT: 10
  call @print(%a) : (!t) -> ()
  call @print(%b) : (!t) -> ()

  // The fill must not take the place of the result.
  %c = call @add(%a, %b) : (!t, !t) -> !t
  %filled = linalg.fill ins(%nine : i32) outs(%a : !t) -> !t
  // CHECK-NEXT: 9
  // CHECK-NEXT: 14
  call @print(%filled) : (!t) -> ()
  call @print(%c) : (!t) -> ()
  return
}
