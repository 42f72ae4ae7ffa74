// Device memory that a public function returns is not copied.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

!hi = memref<2xi32, strided<[1], offset: 2>>
func.func @make() -> memref<4xi32> {
  %d = gpu.alloc() : memref<4xi32>
  return %d : memref<4xi32>
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %seven = arith.constant 7 : i32
  %c2 = arith.constant 2 : index
  %d = call @make() : () -> memref<4xi32>
  %hi = memref.subview %d[2] [2] [1] : memref<4xi32> to !hi
  %t0 = gpu.wait async
  %t1 = gpu.memset async [%t0] %hi, %seven : !hi, i32
  %u0 = gpu.wait async
  %u1 = gpu.launch async [%u0] blocks(%bx,%by,%bz) in (%gx=%c1,%gy=%c1,%gz=%c1) threads(%tx,%ty,%tz) in (%sx=%c1,%sy=%c1,%sz=%c1) {
    memref.store %one, %d[%c0] : memref<4xi32>
    gpu.terminator
  }
  gpu.wait [%t1, %u1]
  %h = memref.alloca() : memref<4xi32>
  gpu.memcpy %h, %d : memref<4xi32>, memref<4xi32>
  gpu.dealloc %d : memref<4xi32>
  %r = memref.load %h[%c2] : memref<4xi32>
  return %r : i32
}
