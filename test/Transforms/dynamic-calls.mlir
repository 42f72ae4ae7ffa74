// RUN: devmem-opt %s --devmem-import --devmem-plan | FileCheck %s --check-prefix=IR
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines

!row = memref<?xi32>
func.func private @seven_times(%x: !row) -> !row {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : !row
  %a = memref.alloc(%n) : !row
  %b = memref.alloc(%n) : !row
  %result = memref.alloc(%n) : !row
  linalg.add ins(%x, %x : !row, !row) outs(%a : !row)
  linalg.add ins(%a, %a : !row, !row) outs(%b : !row)
  linalg.add ins(%a, %b : !row, !row) outs(%b : !row)
  linalg.add ins(%x, %b : !row, !row) outs(%result : !row)
  return %result : !row
}

// The size of each call's arena follows from the result of the call before.
// IR-LABEL: func @layers
// IR: devmem.alloc
// IR-NOT: devmem.alloc
// IR: return
func.func @layers(%x: !row) {
  %c2 = arith.constant 2 : index
  %a = call @seven_times(%x) : (!row) -> !row
  %b = call @seven_times(%a) : (!row) -> !row
  %c = call @seven_times(%b) : (!row) -> !row
  %v = memref.load %c[%c2] : !row
  // CHECK: 343
  vector.print %v : i32
  return
}

func.func @main() {
  %n = arith.constant 100 : index
  %one = arith.constant 1 : i32
  %x = memref.alloc(%n) : !row
  linalg.fill ins(%one : i32) outs(%x : !row)
  call @layers(%x) : (!row) -> ()
  return
}
