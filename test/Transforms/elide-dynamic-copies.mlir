// A transpose of run-time strides, read through a reshape that adds an extent of 1.

// RUN: devmem-opt %s --devmem-elide-copies | FileCheck %s
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --check-prefix=OUT --match-full-lines
// RUN: devmem-run %s --fail-on-leak --plan=false | FileCheck %s --check-prefix=OUT --match-full-lines

!any = memref<2x3xi32, strided<[?, ?], offset: ?>>
memref.global "private" constant @table : memref<2x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8]]>

// CHECK-LABEL: @doubled_transpose
// CHECK-NOT: linalg.transpose
// CHECK: memref.extract_strided_metadata
// CHECK-NOT: linalg.transpose
func.func @doubled_transpose(%x: !any, %out: memref<3x1x2xi32>) {
  %t = memref.alloc() : memref<3x2xi32>
  linalg.transpose ins(%x : !any) outs(%t : memref<3x2xi32>) permutation = [1, 0]
  %e = memref.expand_shape %t [[0, 1], [2]] output_shape [3, 1, 2] : memref<3x2xi32> into memref<3x1x2xi32>
  %sum = memref.alloc() : memref<3x1x2xi32>
  linalg.add ins(%e, %e : memref<3x1x2xi32>, memref<3x1x2xi32>) outs(%sum : memref<3x1x2xi32>)
  memref.copy %sum, %out : memref<3x1x2xi32> to memref<3x1x2xi32>
  return
}

// OUT: ( 4, 12, 6, 14, 8, 16 )
func.func @main() {
  %c0 = arith.constant 0 : index
  %table = memref.get_global @table : memref<2x4xi32>
  %part = memref.subview %table[0, 1] [2, 3] [1, 1] : memref<2x4xi32> to memref<2x3xi32, strided<[4, 1], offset: 1>>
  %x = memref.cast %part : memref<2x3xi32, strided<[4, 1], offset: 1>> to !any
  %out = memref.alloc() : memref<3x1x2xi32>
  call @doubled_transpose(%x, %out) : (!any, memref<3x1x2xi32>) -> ()
  %flat = memref.collapse_shape %out [[0, 1, 2]] : memref<3x1x2xi32> into memref<6xi32>
  %all = vector.load %flat[%c0] : memref<6xi32>, vector<6xi32>
  vector.print %all : vector<6xi32>
  return
}
