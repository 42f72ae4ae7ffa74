// A constant that a kernel reads keeps its address on the host.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

memref.global "private" constant @default : memref<4xi32> = dense<7>
func.func private @f(%given: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %g = memref.get_global @default : memref<4xi32>
  %out = memref.alloc() : memref<4xi32>
  gpu.launch blocks(%bx,%by,%bz) in (%gx=%c1,%gy=%c1,%gz=%c1) threads(%tx,%ty,%tz) in (%sx=%c1,%sy=%c1,%sz=%c1) {
    %x = memref.load %g[%c0] : memref<4xi32>
    memref.store %x, %out[%c0] : memref<4xi32>
    gpu.terminator
  }
  %p = memref.extract_aligned_pointer_as_index %g : memref<4xi32> -> index
  %q = memref.extract_aligned_pointer_as_index %given : memref<4xi32> -> index
  %same = arith.cmpi eq, %p, %q : index
  %x = memref.load %out[%c0] : memref<4xi32>
  %r = arith.select %same, %x, %one : i32
  return %r : i32
}
func.func @main() -> i32 {
  %g = memref.get_global @default : memref<4xi32>
  %r = call @f(%g) : (memref<4xi32>) -> i32
  return %r : i32
}
