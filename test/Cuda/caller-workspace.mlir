// A result that is marked as device memory is passed in as device memory, and not staged.

// RUN: devmem-opt %s --convert-linalg-to-parallel-loops --gpu-map-parallel-loops --convert-parallel-loops-to-gpu -o %t.mlir
// RUN: devmem-opt %t.mlir --devmem-results-to-arguments --devmem-import=memref-scope=auto | FileCheck %s
// RUN: %{cuda-run} %s | grep -x 9

// CHECK: func @square(%arg0: {{.*}}, %arg1: memref<8xf32> {devmem.scope = #devmem.scope<device>})
// CHECK-NOT: devmem.copy
// CHECK: return
func.func @square(%x: memref<8xf32> {devmem.scope = #devmem.scope<device>})
    -> (memref<8xf32> {devmem.scope = #devmem.scope<device>}) attributes {devmem.caller_workspace} {
  %result = memref.alloc() : memref<8xf32>
  linalg.mul ins(%x, %x : memref<8xf32>, memref<8xf32>) outs(%result : memref<8xf32>)
  return %result : memref<8xf32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %three = arith.constant 3.0 : f32
  %x = memref.alloc() : memref<8xf32>
  linalg.fill ins(%three : f32) outs(%x : memref<8xf32>)
  %square = call @square(%x) : (memref<8xf32>) -> memref<8xf32>
  %copy = memref.alloc() : memref<8xf32>
  linalg.copy ins(%square : memref<8xf32>) outs(%copy : memref<8xf32>)
  %nine = memref.load %copy[%c0] : memref<8xf32>
  vector.print %nine : f32
  return
}
