// RUN: devmem-opt %s --devmem-import --devmem-plan | FileCheck %s
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --check-prefix=OUT --match-full-lines

// An extent is never negative, so %n is the extent of %in, and %b can be %a.
// CHECK-LABEL: @sign_of_an_extent
// CHECK: %[[ARENA:.*]] = devmem.alloc
// CHECK: memref.view %[[ARENA]][%[[AT:.*]]][
// CHECK-NOT: devmem.alloc
// CHECK: memref.view %[[ARENA]][%[[AT]]][
// OUT: 12
func.func @sign_of_an_extent(%in: memref<?xi32>, %other: i64) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %extent = memref.dim %in, %c0 : memref<?xi32>
  %a = memref.alloc(%extent) : memref<?xi32>
  linalg.add ins(%in, %in : memref<?xi32>, memref<?xi32>) outs(%a : memref<?xi32>)
  %wide = arith.index_cast %extent : index to i64
  %infer = arith.cmpi slt, %wide, %zero : i64
  %inferred = arith.divsi %wide, %other : i64
  %chosen = arith.select %infer, %inferred, %wide : i64
  %n = arith.index_cast %chosen : i64 to index
  %b = memref.alloc(%n) : memref<?xi32>
  linalg.add ins(%a, %a : memref<?xi32>, memref<?xi32>) outs(%b : memref<?xi32>)
  %v = memref.load %b[%c0] : memref<?xi32>
  vector.print %v : i32
  return
}

// Any other number may be negative, and then the buffers are larger.
// CHECK-LABEL: @sign_of_a_number
// OUT-NEXT: 1
// OUT-NEXT: 2
func.func @sign_of_a_number(%small: index, %number: index, %large: i64) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %same = arith.index_cast %small : index to i64
  %wide = arith.index_cast %number : index to i64
  %infer = arith.cmpi slt, %wide, %zero : i64
  %chosen = arith.select %infer, %large, %same : i64
  %n = arith.index_cast %chosen : i64 to index
  %a = memref.alloc(%n) : memref<?xi32>
  %b = memref.alloc(%n) : memref<?xi32>
  linalg.fill ins(%one : i32) outs(%a : memref<?xi32>)
  linalg.fill ins(%two : i32) outs(%b : memref<?xi32>)
  %c99 = arith.constant 99 : index
  %x = memref.load %a[%c99] : memref<?xi32>
  %y = memref.load %b[%c99] : memref<?xi32>
  vector.print %x : i32
  vector.print %y : i32
  return
}

// The size is known before it is loaded.
// CHECK-LABEL: @entry_of_a_shape
// CHECK: devmem.alloc
// CHECK-NOT: devmem.alloc
// OUT-NEXT: 3
func.func @entry_of_a_shape(%small: index, %large: i64) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %shape = memref.alloc() : memref<1xi64>
  %wide = arith.index_cast %small : index to i64
  memref.store %wide, %shape[%c0] : memref<1xi64>
  %stored = memref.load %shape[%c0] : memref<1xi64>
  %n = arith.index_cast %stored : i64 to index
  %a = memref.alloc(%n) : memref<?xi32>
  %b = memref.alloc(%n) : memref<?xi32>
  linalg.fill ins(%one : i32) outs(%a : memref<?xi32>)
  linalg.fill ins(%two : i32) outs(%b : memref<?xi32>)
  linalg.add ins(%a, %b : memref<?xi32>, memref<?xi32>) outs(%b : memref<?xi32>)
  %at = arith.constant 0 : index
  %v = memref.load %b[%at] : memref<?xi32>
  vector.print %v : i32
  return
}

// Here it is not.
// CHECK-LABEL: @entry_set_twice
// CHECK: memref.load
// CHECK: devmem.alloc
// OUT-NEXT: 3
func.func @entry_set_twice(%small: index, %large: i64) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %shape = memref.alloc() : memref<1xi64>
  %wide = arith.index_cast %small : index to i64
  memref.store %wide, %shape[%c0] : memref<1xi64>
  linalg.fill ins(%large : i64) outs(%shape : memref<1xi64>)
  %stored = memref.load %shape[%c0] : memref<1xi64>
  %n = arith.index_cast %stored : i64 to index
  %a = memref.alloc(%n) : memref<?xi32>
  %b = memref.alloc(%n) : memref<?xi32>
  linalg.fill ins(%one : i32) outs(%a : memref<?xi32>)
  linalg.fill ins(%two : i32) outs(%b : memref<?xi32>)
  linalg.add ins(%a, %b : memref<?xi32>, memref<?xi32>) outs(%b : memref<?xi32>)
  %at = arith.constant 99 : index
  %v = memref.load %b[%at] : memref<?xi32>
  vector.print %v : i32
  return
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %minus = arith.constant -1 : index
  %three = arith.constant 3 : i32
  %many = arith.constant 200 : i64
  %fixed = memref.alloca() : memref<4xi32>
  linalg.fill ins(%three : i32) outs(%fixed : memref<4xi32>)
  %in = memref.cast %fixed : memref<4xi32> to memref<?xi32>
  call @sign_of_an_extent(%in, %many) : (memref<?xi32>, i64) -> ()
  call @sign_of_a_number(%c1, %minus, %many) : (index, index, i64) -> ()
  call @entry_of_a_shape(%c1, %many) : (index, i64) -> ()
  call @entry_set_twice(%c1, %many) : (index, i64) -> ()
  return
}
