// Which dynamic sizes get a static slot. Each function keeps a neighbour live, which a slot that
// is too small would overwrite.
// RUN: devmem-opt %s --devmem-import --devmem-plan=across-calls=false | FileCheck %s
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --check-prefix=OUT --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref -O3 | FileCheck %s --check-prefix=OUT --match-full-lines

!row = memref<?xi8>
func.func private @fill_both(%a: !row, %b: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k1 = arith.constant 1 : i8
  %k2 = arith.constant 2 : i8
  linalg.fill ins(%k1 : i8) outs(%a : !row)
  linalg.fill ins(%k2 : i8) outs(%b : !row)
  %n = memref.dim %a, %c0 : !row
  %ones = scf.for %i = %c0 to %n step %c1 iter_args(%count = %c0) -> index {
    %x = memref.load %a[%i] : !row
    %y = memref.load %b[%i] : !row
    %difference = arith.subi %y, %x : i8
    %one = arith.index_cast %difference : i8 to index
    %sum = arith.addi %count, %one : index
    scf.yield %sum : index
  }
  vector.print %ones : index
  return
}

// CHECK-LABEL: @arithmetic
// CHECK: devmem.alloc {{.*}} : memref<512xi8>
func.func @arithmetic(%x: index, %c: i1) {
  %c3 = arith.constant 3 : index
  %c64 = arith.constant 64 : index
  %c256 = arith.constant 256 : index
  %rest = arith.remui %x, %c64 : index
  %thrice = arith.muli %rest, %c3 : index
  %n = scf.if %c -> index {
    scf.yield %thrice : index
  } else {
    scf.yield %c256 : index
  }
  %a = memref.alloc(%n) : !row
  %b = memref.alloc(%n) : !row
  call @fill_both(%a, %b) : (!row, !row) -> ()
  return
}

// The result is what the loop starts with, or a counter below 64.
// CHECK-LABEL: @loop_result
// CHECK: devmem.alloc {{.*}} : memref<640xi8>
func.func @loop_result(%from: index) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c300 = arith.constant 300 : index
  %n = scf.for %i = %from to %c64 step %c1 iter_args(%last = %c300) -> index {
    scf.yield %i : index
  }
  %a = memref.alloc(%n) : !row
  %b = memref.alloc(%n) : !row
  call @fill_both(%a, %b) : (!row, !row) -> ()
  return
}

// Read as signed, the upper bound would be negative.
// CHECK-LABEL: @unsigned_counter
// CHECK: devmem.alloc {{.*}} : memref<512xi8>
func.func @unsigned_counter() {
  %from = arith.constant 200 : i8
  %to = arith.constant 201 : i8
  %step = arith.constant 1 : i8
  scf.for unsigned %i = %from to %to step %step : i8 {
    %n = arith.index_castui %i : i8 to index
    %a = memref.alloc(%n) : !row
    %b = memref.alloc(%n) : !row
    func.call @fill_both(%a, %b) : (!row, !row) -> ()
  }
  return
}

// The minimum is at most 8, but may be so low that the difference wraps.
// CHECK-LABEL: @wraps
// CHECK: devmem.alloc {{.*}} : memref<?xi8>
func.func @wraps(%x: index) {
  %c8 = arith.constant 8 : index
  %huge = arith.constant 9223372036854775807 : index
  %low = arith.minsi %x, %c8 : index
  %n = arith.subi %low, %huge : index
  %a = memref.alloc(%n) : !row
  %b = memref.alloc(%n) : !row
  call @fill_both(%a, %b) : (!row, !row) -> ()
  return
}

func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  %c63 = arith.constant 63 : index
  %c100 = arith.constant 100 : index
  %low = arith.constant -9223372036854775309 : index
  // OUT:      189
  // OUT-NEXT: 256
  call @arithmetic(%c63, %true) : (index, i1) -> ()
  call @arithmetic(%c63, %false) : (index, i1) -> ()
  // OUT-NEXT: 63
  // OUT-NEXT: 300
  call @loop_result(%c63) : (index) -> ()
  call @loop_result(%c100) : (index) -> ()
  // OUT-NEXT: 200
  call @unsigned_counter() : () -> ()
  // OUT-NEXT: 500
  call @wraps(%low) : (index) -> ()
  return
}
