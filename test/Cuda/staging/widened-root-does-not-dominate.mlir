// A kernel casts a view of a global that is not in scope at the launch.

// RUN: devmem-opt %s --devmem-cuda-pipeline -o /dev/null 2>&1 | FileCheck %s
// CHECK: warning: this kernel casts a host buffer

!v = memref<2xi32, strided<[1], offset: ?>>
memref.global "private" @state : memref<4xi32> = dense<[7, 1, 1, 1]>
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %s = scf.execute_region -> !v no_inline {
    %g = memref.get_global @state : memref<4xi32>
    %i = memref.load %g[%c1] : memref<4xi32>
    %at = arith.index_cast %i : i32 to index
    %v = memref.subview %g[%at] [2] [1] : memref<4xi32> to !v
    scf.yield %v : !v
  }
  gpu.launch blocks(%bx,%by,%bz) in (%gx=%c1,%gy=%c1,%gz=%c1) threads(%tx,%ty,%tz) in (%sx=%c1,%sy=%c1,%sz=%c1) {
    %w = memref.reinterpret_cast %s to offset: [0], sizes: [4], strides: [1] : !v to memref<4xi32>
    %x = memref.load %w[%c0] : memref<4xi32>
    memref.store %x, %s[%c0] : !v
    gpu.terminator
  }
  %r = memref.load %s[%c0] : !v
  return %r : i32
}
