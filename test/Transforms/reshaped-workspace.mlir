// A result that is a reshaped allocation is computed in the caller's buffer.
// RUN: devmem-opt %s --devmem-memref-pipeline=caller-workspace=true | FileCheck %s --check-prefix=IR
// RUN: devmem-run %s --pipeline-options=caller-workspace=true --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --pipeline-options=caller-workspace=true --sanitize | FileCheck %s --match-full-lines

// IR-LABEL: func @expanded(
// IR-NOT: {{memref.copy|memref.view}}
// IR-LABEL: func @expanded_workspace_size(
func.func @expanded(%x: memref<2x3xi32>) -> memref<1x2x3xi32> {
  %y = memref.alloc() : memref<2x3xi32>
  linalg.mul ins(%x, %x : memref<2x3xi32>, memref<2x3xi32>) outs(%y : memref<2x3xi32>)
  %r = memref.expand_shape %y [[0, 1], [2]] output_shape [1, 2, 3] : memref<2x3xi32> into memref<1x2x3xi32>
  return %r : memref<1x2x3xi32>
}

// IR-LABEL: func @dynamic(
// IR-NOT: {{memref.copy|memref.view}}
// IR-LABEL: func @dynamic_workspace_size(
func.func @dynamic(%x: memref<?x?xi32>) -> memref<1x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %x, %c0 : memref<?x?xi32>
  %n = memref.dim %x, %c1 : memref<?x?xi32>
  %y = memref.alloc(%m, %n) : memref<?x?xi32>
  linalg.add ins(%x, %x : memref<?x?xi32>, memref<?x?xi32>) outs(%y : memref<?x?xi32>)
  %flat = memref.collapse_shape %y [[0, 1]] : memref<?x?xi32> into memref<?xi32>
  %all = arith.muli %m, %n : index
  %r = memref.expand_shape %flat [[0, 1]] output_shape [1, %all] : memref<?xi32> into memref<1x?xi32>
  return %r : memref<1x?xi32>
}

// The caller's buffer has no room for the rest.
// IR-LABEL: func @part(
// IR: memref.copy
// IR-LABEL: func @part_workspace_size(
func.func @part(%x: memref<2x3xi32>) -> memref<3xi32> {
  %y = memref.alloc() : memref<2x3xi32>
  linalg.add ins(%x, %x : memref<2x3xi32>, memref<2x3xi32>) outs(%y : memref<2x3xi32>)
  %r = memref.reinterpret_cast %y to offset: [0], sizes: [3], strides: [1] : memref<2x3xi32> to memref<3xi32>
  return %r : memref<3xi32>
}

memref.global "private" constant @x : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>

func.func @main() -> (i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %x = memref.get_global @x : memref<2x3xi32>
  %any = memref.cast %x : memref<2x3xi32> to memref<?x?xi32>
  %a = call @expanded(%x) : (memref<2x3xi32>) -> memref<1x2x3xi32>
  %b = call @dynamic(%any) : (memref<?x?xi32>) -> memref<1x?xi32>
  %c = call @part(%x) : (memref<2x3xi32>) -> memref<3xi32>
  // CHECK: 16
  %0 = memref.load %a[%c0, %c1, %c0] : memref<1x2x3xi32>
  // CHECK-NEXT: 10
  %1 = memref.load %b[%c0, %c4] : memref<1x?xi32>
  // CHECK-NEXT: 4
  %2 = memref.load %c[%c1] : memref<3xi32>
  return %0, %1, %2 : i32, i32, i32
}
