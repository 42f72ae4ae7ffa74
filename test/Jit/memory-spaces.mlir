// Buffers in a memory space that stay with malloc are freed.

// RUN: devmem-run %s --target=memref --fail-on-leak | FileCheck %s
// RUN: devmem-run %s --target=memref --plan=false --fail-on-leak | FileCheck %s
// RUN: devmem-run %s --target=stock --fail-on-leak | FileCheck %s
// RUN: devmem-run %s --fail-on-leak | FileCheck %s

func.func @make(%n: index, %value: i32) -> memref<?xi32, 3> {
  %result = memref.alloc(%n) : memref<?xi32, 3>
  linalg.fill ins(%value : i32) outs(%result : memref<?xi32, 3>)
  return %result : memref<?xi32, 3>
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %seven = arith.constant 7 : i32
  %made = call @make(%c4, %seven) : (index, i32) -> memref<?xi32, 3>
  %copy = memref.alloc(%c4) : memref<?xi32, 1>
  memref.copy %made, %copy : memref<?xi32, 3> to memref<?xi32, 1>
  // CHECK: 7
  %value = memref.load %copy[%c1] : memref<?xi32, 1>
  vector.print %value : i32
  %unranked = memref.cast %made : memref<?xi32, 3> to memref<*xi32, 3>
  memref.dealloc %unranked : memref<*xi32, 3>
  memref.dealloc %copy : memref<?xi32, 1>
  return
}
