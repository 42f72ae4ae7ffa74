// RUN: devmem-opt %s --devmem-elide-copies | FileCheck %s
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --check-prefix=OUT --match-full-lines
// RUN: devmem-opt %s --devmem-memref-pipeline=elide-copies=false | FileCheck %s --check-prefix=OFF
// OFF-NOT: memref.reinterpret_cast

!mat = memref<2x2xi32>
!row = memref<4xi32>
!padded = memref<6xi32>
!inside = memref<4xi32, strided<[1], offset: 1>>

memref.global "private" @numbers : !mat = dense<[[1, 2], [3, 4]]>

func.func private @show(%m: !mat) {
  %c0 = arith.constant 0 : index
  %flat = memref.collapse_shape %m [[0, 1]] : !mat into !row
  %v = vector.load %flat[%c0] : !row, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}
func.func private @show_padded(%p: !padded) {
  %c0 = arith.constant 0 : index
  %v = vector.load %p[%c0] : !padded, vector<6xi32>
  vector.print %v : vector<6xi32>
  return
}

// CHECK-LABEL: @transposed(
// CHECK-NOT: linalg.transpose
// CHECK: %[[T:.*]] = memref.reinterpret_cast %arg0 {{.*}} strides: [1, 2]
// CHECK: linalg.matmul ins(%arg0, %[[T]] :
// OUT: ( 5, 11, 11, 25 )
func.func @transposed(%m: !mat, %r: !row, %k: i32) {
  %t = memref.alloc() : !mat
  linalg.transpose ins(%m : !mat) outs(%t : !mat) permutation = [1, 0]
  %out = memref.alloc() : !mat
  linalg.fill ins(%k : i32) outs(%out : !mat)
  linalg.matmul ins(%m, %t : !mat, !mat) outs(%out : !mat)
  call @show(%out) : (!mat) -> ()
  return
}

// The innermost loop runs along the rows of the left operand.
// CHECK-LABEL: @transposed_for_speed(
// CHECK: linalg.transpose
// OUT-NEXT: ( 10, 14, 14, 20 )
func.func @transposed_for_speed(%m: !mat, %r: !row, %k: i32) {
  %t = memref.alloc() : !mat
  linalg.transpose ins(%m : !mat) outs(%t : !mat) permutation = [1, 0]
  %out = memref.alloc() : !mat
  linalg.fill ins(%k : i32) outs(%out : !mat)
  linalg.matmul ins(%t, %m : !mat, !mat) outs(%out : !mat)
  call @show(%out) : (!mat) -> ()
  return
}

// No strides describe this order.
// CHECK-LABEL: @flattened(
// CHECK: linalg.transpose
// OUT-NEXT: ( 2, 5, 5, 8 )
func.func @flattened(%m: !mat, %r: !row, %k: i32) {
  %t = memref.alloc() : !mat
  linalg.transpose ins(%m : !mat) outs(%t : !mat) permutation = [1, 0]
  %out = memref.alloc() : !mat
  %flat = memref.collapse_shape %t [[0, 1]] : !mat into !row
  %sum = memref.collapse_shape %out [[0, 1]] : !mat into !row
  linalg.add ins(%flat, %r : !row, !row) outs(%sum : !row)
  call @show(%out) : (!mat) -> ()
  return
}

// CHECK-LABEL: @broadcast_then_overwritten(
// CHECK-NOT: linalg.broadcast
// CHECK: %[[B:.*]] = memref.reinterpret_cast {{.*}} offset: [2], sizes: [2, 2], strides: [0, 1]
// CHECK: linalg.add ins(%arg0, %[[B]] :
// OUT-NEXT: ( 4, 6, 6, 8 )
func.func @broadcast_then_overwritten(%m: !mat, %r: !row, %k: i32) {
  %bias = memref.subview %r[2] [2] [1] : !row to memref<2xi32, strided<[1], offset: 2>>
  %b = memref.alloc() : !mat
  linalg.broadcast ins(%bias : memref<2xi32, strided<[1], offset: 2>>) outs(%b : !mat) dimensions = [0]
  linalg.add ins(%m, %b : !mat, !mat) outs(%b : !mat)
  %out = memref.alloc() : !mat
  memref.copy %b, %out : !mat to !mat
  call @show(%out) : (!mat) -> ()
  return
}

// CHECK-LABEL: @accumulated_into(
// CHECK: linalg.transpose
// OUT-NEXT: ( 8, 13, 17, 26 )
func.func @accumulated_into(%m: !mat, %r: !row, %k: i32) {
  %t = memref.alloc() : !mat
  linalg.transpose ins(%m : !mat) outs(%t : !mat) permutation = [1, 0]
  linalg.matmul ins(%m, %m : !mat, !mat) outs(%t : !mat)
  %out = memref.alloc() : !mat
  memref.copy %t, %out : !mat to !mat
  call @show(%out) : (!mat) -> ()
  return
}

// The reader writes the source.
// CHECK-LABEL: @source_changes(
// CHECK: linalg.transpose
// OUT-NEXT: ( 4, 10, 10, 16 )
func.func @source_changes(%m: !mat, %r: !row, %k: i32) {
  %s = memref.alloc() : !mat
  linalg.add ins(%m, %m : !mat, !mat) outs(%s : !mat)
  %t = memref.alloc() : !mat
  linalg.transpose ins(%s : !mat) outs(%t : !mat) permutation = [1, 0]
  linalg.add ins(%s, %t : !mat, !mat) outs(%s : !mat)
  %out = memref.alloc() : !mat
  memref.copy %s, %out : !mat to !mat
  call @show(%out) : (!mat) -> ()
  return
}

// CHECK-LABEL: @padded(
// CHECK-NEXT: %[[P:.*]] = memref.alloc() : memref<6xi32>
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: %[[IN:.*]] = memref.subview %[[P]]
// CHECK-NEXT: linalg.add {{.*}} outs(%[[IN]] :
// CHECK-NEXT: linalg.mul ins(%[[IN]], %[[IN]] : {{.*}} outs(%[[IN]] :
// CHECK-NOT: memref.copy
// OUT-NEXT: ( 0, 8, 32, 72, 128, 0 )
func.func @padded(%m: !mat, %r: !row, %k: i32) {
  %a = memref.alloc() : !row
  linalg.add ins(%r, %r : !row, !row) outs(%a : !row)
  %b = memref.alloc() : !row
  linalg.mul ins(%a, %a : !row, !row) outs(%b : !row)
  %p = memref.alloc() : !padded
  linalg.fill ins(%k : i32) outs(%p : !padded)
  %in = memref.subview %p[1] [4] [1] : !padded to !inside
  memref.copy %b, %in : !row to !inside
  %out = memref.alloc() : !padded
  linalg.add ins(%p, %p : !padded, !padded) outs(%out : !padded)
  call @show_padded(%out) : (!padded) -> ()
  return
}

// CHECK-LABEL: @inside_changes(
// CHECK: memref.copy
// OUT-NEXT: ( 0, 4, 8, 12, 16, 0 )
func.func @inside_changes(%m: !mat, %r: !row, %k: i32) {
  %a = memref.alloc() : !row
  linalg.add ins(%r, %r : !row, !row) outs(%a : !row)
  %p = memref.alloc() : !padded
  linalg.fill ins(%k : i32) outs(%p : !padded)
  %in = memref.subview %p[1] [4] [1] : !padded to !inside
  memref.copy %a, %in : !row to !inside
  linalg.mul ins(%a, %a : !row, !row) outs(%a : !row)
  %out = memref.alloc() : !padded
  linalg.add ins(%p, %p : !padded, !padded) outs(%out : !padded)
  call @show_padded(%out) : (!padded) -> ()
  return
}

// CHECK-LABEL: @padding_changes(
// CHECK: memref.copy
// OUT-NEXT: ( 3, 6, 9, 12 )
func.func @padding_changes(%m: !mat, %r: !row, %k: i32) {
  %a = memref.alloc() : !row
  linalg.add ins(%r, %r : !row, !row) outs(%a : !row)
  %p = memref.alloc() : !padded
  linalg.fill ins(%k : i32) outs(%p : !padded)
  %in = memref.subview %p[1] [4] [1] : !padded to !inside
  memref.copy %a, %in : !row to !inside
  linalg.add ins(%p, %p : !padded, !padded) outs(%p : !padded)
  %out = memref.alloc() : !mat
  %sum = memref.collapse_shape %out [[0, 1]] : !mat into !row
  linalg.add ins(%a, %r : !row, !row) outs(%sum : !row)
  call @show(%out) : (!mat) -> ()
  return
}

// CHECK-LABEL: @border_known_late(
// CHECK: memref.copy
// OUT-NEXT: ( 2, 4, 8, 12, 16, 2 )
func.func @border_known_late(%m: !mat, %r: !row, %k: i32) {
  %a = memref.alloc() : !row
  linalg.add ins(%r, %r : !row, !row) outs(%a : !row)
  %p = memref.alloc() : !padded
  %c0 = arith.constant 0 : index
  %late = memref.load %r[%c0] : !row
  linalg.fill ins(%late : i32) outs(%p : !padded)
  %in = memref.subview %p[1] [4] [1] : !padded to !inside
  memref.copy %a, %in : !row to !inside
  %out = memref.alloc() : !padded
  linalg.add ins(%p, %p : !padded, !padded) outs(%out : !padded)
  call @show_padded(%out) : (!padded) -> ()
  return
}

// %r is the memory of %m.
// CHECK-LABEL: @argument_changes(
// CHECK: linalg.transpose
// OUT-NEXT: ( 1, 3, 2, 4 )
func.func @argument_changes(%m: !mat, %r: !row, %k: i32) {
  %t = memref.alloc() : !mat
  linalg.transpose ins(%m : !mat) outs(%t : !mat) permutation = [1, 0]
  linalg.fill ins(%k : i32) outs(%r : !row)
  %out = memref.alloc() : !mat
  linalg.add ins(%m, %t : !mat, !mat) outs(%out : !mat)
  call @show(%out) : (!mat) -> ()
  return
}

// CHECK-LABEL: @main
func.func @main() {
  %zero = arith.constant 0 : i32
  %m = memref.get_global @numbers : !mat
  %r = memref.collapse_shape %m [[0, 1]] : !mat into !row
  call @transposed(%m, %r, %zero) : (!mat, !row, i32) -> ()
  call @transposed_for_speed(%m, %r, %zero) : (!mat, !row, i32) -> ()
  call @flattened(%m, %r, %zero) : (!mat, !row, i32) -> ()
  call @broadcast_then_overwritten(%m, %r, %zero) : (!mat, !row, i32) -> ()
  call @accumulated_into(%m, %r, %zero) : (!mat, !row, i32) -> ()
  call @source_changes(%m, %r, %zero) : (!mat, !row, i32) -> ()
  call @padded(%m, %r, %zero) : (!mat, !row, i32) -> ()
  call @inside_changes(%m, %r, %zero) : (!mat, !row, i32) -> ()
  call @padding_changes(%m, %r, %zero) : (!mat, !row, i32) -> ()
  call @border_known_late(%m, %r, %zero) : (!mat, !row, i32) -> ()
  call @argument_changes(%m, %r, %zero) : (!mat, !row, i32) -> ()
  return
}
