// Callees that return a fresh buffer, their argument, a global, or any of them.
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --plan=false --pool=none | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --pipeline-options=across-calls=false \
// RUN:   | FileCheck %s --match-full-lines
// RUN: devmem-opt %s --devmem-import --devmem-plan | FileCheck %s --check-prefix=IR

!buf = memref<16xi32>
func.func private @show(%m: !buf) {
  %c15 = arith.constant 15 : index
  %v = memref.load %m[%c15] : !buf
  vector.print %v : i32
  return
}
memref.global "private" constant @sevens : !buf = dense<7>

// IR-LABEL: func private @fresh(%arg0: i32, %arg1: memref<16xi32>, %arg2: memref<16xi32>) {
// IR-NOT: alloc
// IR: return
func.func private @fresh(%v: i32) -> !buf {
  %scratch = memref.alloc() : !buf
  linalg.fill ins(%v : i32) outs(%scratch : !buf)
  %result = memref.alloc() : !buf
  linalg.add ins(%scratch, %scratch : !buf, !buf) outs(%result : !buf)
  return %result : !buf
}
func.func private @either(%given: !buf, %which: index, %v: i32) -> !buf {
  %result = scf.index_switch %which -> !buf
  case 0 {
    scf.yield %given : !buf
  }
  case 1 {
    %global = memref.get_global @sevens : !buf
    scf.yield %global : !buf
  }
  default {
    %new = func.call @fresh(%v) : (i32) -> !buf
    scf.yield %new : !buf
  }
  return %result : !buf
}
func.func private @twice(%v: i32) -> (!buf, !buf) {
  %new = call @fresh(%v) : (i32) -> !buf
  return %new, %new : !buf, !buf
}

// Outside callers own the result, so they get a copy. The module's own do not.
// IR-LABEL: func private @identity_body(
// IR-LABEL: func @identity(
// IR: memref.alloc
// IR: memref.copy
func.func @identity(%given: !buf) -> !buf {
  return %given : !buf
}

// IR-LABEL: func private @recursive(%arg0: i32) -> memref<16xi32>
// IR: devmem.alloc
func.func private @recursive(%n: i32) -> !buf {
  %k0 = arith.constant 0 : i32
  %k1 = arith.constant 1 : i32
  %mine = memref.alloc() : !buf
  linalg.fill ins(%n : i32) outs(%mine : !buf)
  %more = arith.cmpi sgt, %n, %k0 : i32
  scf.if %more {
    %next = arith.subi %n, %k1 : i32
    %theirs = func.call @recursive(%next) : (i32) -> !buf
    linalg.add ins(%mine, %theirs : !buf, !buf) outs(%mine : !buf)
  }
  return %mine : !buf
}

// IR-LABEL: func @main
// IR: devmem.alloc
// IR-NOT: devmem.alloc
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %k1 = arith.constant 1 : i32
  %k3 = arith.constant 3 : i32
  %k4 = arith.constant 4 : i32
  %a = call @fresh(%k1) : (i32) -> !buf
  // CHECK:      2
  // CHECK-NEXT: 8
  // CHECK-NEXT: 7
  // CHECK-NEXT: 8
  // CHECK-NEXT: 6
  // CHECK-NEXT: 8
  scf.for %which = %c0 to %c3 step %c1 {
    %b = func.call @either(%a, %which, %k3) : (!buf, index, i32) -> !buf
    %later = func.call @fresh(%k4) : (i32) -> !buf
    func.call @show(%b) : (!buf) -> ()
    func.call @show(%later) : (!buf) -> ()
  }
  // CHECK-NEXT: 3
  %first, %second = call @twice(%k1) : (i32) -> (!buf, !buf)
  linalg.fill ins(%k3 : i32) outs(%first : !buf)
  call @show(%second) : (!buf) -> ()
  // CHECK-NEXT: 4
  %same = call @identity(%a) : (!buf) -> !buf
  linalg.fill ins(%k4 : i32) outs(%a : !buf)
  call @show(%same) : (!buf) -> ()
  // CHECK-NEXT: 10
  %sum = call @recursive(%k4) : (i32) -> !buf
  call @show(%sum) : (!buf) -> ()
  return
}

// Attributes stay with the results that remain.
func.func private @with_attributes() -> (!buf, i8 {llvm.signext}) {
  %a = memref.alloc() : !buf
  %k = arith.constant -3 : i8
  return %a, %k : !buf, i8
}
// IR-LABEL: func @calls_with_attributes
// IR: call @with_attributes({{.*}}) {res_attrs = [{llvm.signext}]}
func.func @calls_with_attributes() {
  %a, %k = call @with_attributes() {res_attrs = [{}, {llvm.signext}]} : () -> (!buf, i8)
  return
}
