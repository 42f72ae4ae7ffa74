// RUN: devmem-opt %s --devmem-separate-views -o %t && FileCheck %s < %t
// RUN: devmem-opt %t --devmem-separate-views | diff - %t

// CHECK: llvm.func internal @__devmem_view_base

// CHECK-LABEL: func @hidden(
// CHECK-SAME:    %[[ARENA:.*]]: memref<?xi8>, %[[OFFSET:.*]]: index,
// CHECK:         %[[DESCRIPTOR:.*]] = builtin.unrealized_conversion_cast %[[ARENA]]
// CHECK:         %[[BASE:.*]] = llvm.extractvalue %[[DESCRIPTOR]][1]
// CHECK:         %[[KEY:.*]] = llvm.mlir.constant(0 : i64)
// CHECK:         %[[NEW:.*]] = llvm.call @__devmem_view_base(%[[BASE]], %[[KEY]])
// CHECK:         %[[CHANGED:.*]] = llvm.insertvalue %[[NEW]], %[[DESCRIPTOR]][1]
// CHECK:         %[[SOURCE:.*]] = builtin.unrealized_conversion_cast %[[CHANGED]]
// CHECK-NEXT:    memref.view %[[SOURCE]][%[[OFFSET]]][] {{.*}} to memref<33xf32>
// CHECK-NEXT:    memref.view %[[ARENA]]{{.*}} to memref<8x32xf32>
// CHECK-NEXT:    memref.view %[[ARENA]]{{.*}} to memref<f32>
// CHECK-NEXT:    memref.view %[[SOURCE]]{{.*}} to memref<9x32xf32>
// CHECK:         %[[OTHER:.*]] = llvm.mlir.constant(1 : i64)
// CHECK:         llvm.call @__devmem_view_base(%{{.*}}, %[[OTHER]])
// CHECK:         affine.for
// CHECK-NEXT:      memref.view {{.*}} to memref<?xf32>
func.func @hidden(%arena: memref<?xi8>, %offset: index, %n: index) {
  %wide = memref.view %arena[%offset][] : memref<?xi8> to memref<33xf32>
  %small = memref.view %arena[%offset][] : memref<?xi8> to memref<8x32xf32>
  %scalar = memref.view %arena[%offset][] : memref<?xi8> to memref<f32>
  %tall = memref.view %arena[%offset][] : memref<?xi8> to memref<9x32xf32>
  affine.for %i = 0 to 4 {
    %dynamic = memref.view %arena[%n][%n] : memref<?xi8> to memref<?xf32>
  }
  return
}

// CHECK-LABEL: func @left_alone(
// CHECK-NOT:     llvm.
// CHECK:         return
func.func @left_alone(%host: memref<?xi8>, %other: memref<?xi8, 1>, %n: index, %device: i32) {
  %only = memref.view %host[%n][%n] : memref<?xi8> to memref<?xf32>

  %a = memref.view %other[%n][%n] : memref<?xi8, 1> to memref<?xf32, 1>
  %b = memref.view %other[%n][%n] : memref<?xi8, 1> to memref<?xi32, 1>

  %remote = devmem.alloc %device scope(device) : memref<4096xi8>
  %c = memref.view %remote[%n][%n] : memref<4096xi8> to memref<?xf32>
  %d = memref.view %remote[%n][%n] : memref<4096xi8> to memref<?xi32>

  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %e = memref.view %host[%n][%n] : memref<?xi8> to memref<?xf32>
    %f = memref.view %host[%n][%n] : memref<?xi8> to memref<?xi32>
    func.call @called_by_a_kernel(%host, %n) : (memref<?xi8>, index) -> ()
    gpu.terminator
  }
  return
}

// CHECK-LABEL: func @called_by_a_kernel(
// CHECK-NOT:     llvm.
// CHECK:         return
func.func @called_by_a_kernel(%bytes: memref<?xi8>, %n: index) {
  %a = memref.view %bytes[%n][%n] : memref<?xi8> to memref<?xf32>
  %b = memref.view %bytes[%n][%n] : memref<?xi8> to memref<?xi32>
  return
}

// CHECK-LABEL: module @nested
// CHECK-NEXT:    llvm.func internal @__devmem_view_base
// CHECK:         llvm.call @__devmem_view_base
module @nested {
  func.func @f(%arena: memref<?xi8>, %n: index) {
    %a = memref.view %arena[%n][%n] : memref<?xi8> to memref<?xf32>
    %b = memref.view %arena[%n][%n] : memref<?xi8> to memref<?xi32>
    return
  }
}
