// A loop starts with poison, which the kernel skips.

// RUN: devmem-opt %s --devmem-import=memref-scope=auto | FileCheck %s --implicit-check-not=devmem.copy
// CHECK: devmem.alloc {{.*}} scope(managed)

!t = memref<4000000xi32>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i32
  %none = ub.poison : !t
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%prev = %none) -> !t {
    %new = memref.alloc() : !t
    %first = arith.cmpi eq, %i, %c0 : index
    gpu.launch blocks(%bx,%by,%bz) in (%gx=%c1,%gy=%c1,%gz=%c1) threads(%tx,%ty,%tz) in (%sx=%c1,%sy=%c1,%sz=%c1) {
      scf.if %first {
        memref.store %one, %new[%c0] : !t
      } else {
        %p = memref.load %prev[%c0] : !t
        %q = arith.addi %p, %one : i32
        memref.store %q, %new[%c0] : !t
      }
      gpu.terminator
    }
    scf.yield %new : !t
  }
  %x = memref.load %r[%c0] : !t
  vector.print %x : i32
  return
}
