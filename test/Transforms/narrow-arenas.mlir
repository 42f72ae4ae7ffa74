// With a 32-bit index, an arena's size is checked exactly: what fits is not refused, and what does
// not fit does not wrap. Canonicalization computes the size for each caller's constant.
// RUN: devmem-opt %s --devmem-import --devmem-plan --inline --canonicalize | FileCheck %s

module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>} {
func.func private @use(memref<?xf32>, memref<?xf32>)
func.func private @two(%n: index) {
  %a = memref.alloc(%n) : memref<?xf32>
  %b = memref.alloc(%n) : memref<?xf32>
  call @use(%a, %b) : (memref<?xf32>, memref<?xf32>) -> ()
  return
}

// CHECK-LABEL: @fits
// CHECK-NOT: devmem.size
// CHECK: devmem.alloc {{.*}} : memref<2000000000xi8>
func.func @fits() {
  %n = arith.constant 250000000 : index
  call @two(%n) : (index) -> ()
  return
}

// Each buffer fits, but not their sum, so a check is left that fails.
// CHECK-LABEL: @too_large
// CHECK: devmem.size %c1200000000 scale 2
func.func @too_large() {
  %n = arith.constant 300000000 : index
  call @two(%n) : (index) -> ()
  return
}
}
