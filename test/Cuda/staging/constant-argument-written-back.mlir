// A constant is an argument that might be written, and is not copied back.

// RUN: devmem-run %s --target=cuda | FileCheck %s
// CHECK: Unranked Memref
// CHECK-NEXT: [1, 2, 3, 4]
// CHECK-NEXT: {{^}}2

memref.global "private" constant @g : memref<4xi32> = dense<[1,2,3,4]>
func.func private @weights() -> memref<4xi32> {
  %g = memref.get_global @g : memref<4xi32>
  return %g : memref<4xi32>
}
func.func private @printMemrefI32(memref<*xi32>) attributes {llvm.emit_c_interface}
func.func @f(%a: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %o = memref.alloc() : memref<4xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %x = memref.load %a[%c1] : memref<4xi32>
    memref.store %x, %o[%c0] : memref<4xi32>
    gpu.terminator
  }
  %u = memref.cast %a : memref<4xi32> to memref<*xi32>
  call @printMemrefI32(%u) : (memref<*xi32>) -> ()
  %r = memref.load %o[%c0] : memref<4xi32>
  return %r : i32
}
func.func @main() -> i32 {
  %g = call @weights() : () -> memref<4xi32>
  %r = call @f(%g) : (memref<4xi32>) -> i32
  return %r : i32
}
