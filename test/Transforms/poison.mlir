// A loop may start with poison that it never touches. LLVM exploits a comparison with it.
// RUN: devmem-run %s -O3 --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s -O3 --fail-on-leak --plan=false | FileCheck %s --match-full-lines
// RUN: devmem-opt %s --devmem-memref-pipeline | not grep ub.poison

!buf = memref<4xi32>

// CHECK:      1
// CHECK-NEXT: 2
// CHECK-NEXT: 4
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i32
  %none = ub.poison : !buf
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %none) -> !buf {
    %new = memref.alloc() : !buf
    memref.store %one, %new[%c0] : !buf
    %later = arith.cmpi ne, %i, %c0 : index
    scf.if %later {
      %v = memref.load %old[%c0] : !buf
      %w = arith.addi %v, %v : i32
      memref.store %w, %new[%c0] : !buf
    }
    %x = memref.load %new[%c0] : !buf
    vector.print %x : i32
    scf.yield %new : !buf
  }
  return
}

!strided = memref<?x3xf32, strided<[?, 2], offset: ?>, 1>
func.func private @take(%a: !strided, %b: memref<*xf32>, %c: memref<f32>) {
  return
}
func.func private @other_types() {
  %a = ub.poison : !strided
  %b = ub.poison : memref<*xf32>
  %c = ub.poison : memref<f32>
  call @take(%a, %b, %c) : (!strided, memref<*xf32>, memref<f32>) -> ()
  return
}

// A coroutine has no stack on which to put what stands for the poison.
async.func @in_a_coroutine(%n: index) -> !async.token {
  %c1 = arith.constant 1 : index
  %none = ub.poison : !buf
  %last = scf.for %i = %c1 to %n step %c1 iter_args(%old = %none) -> !buf {
    %new = memref.alloc() : !buf
    %later = arith.cmpi ne, %i, %c1 : index
    scf.if %later {
      memref.copy %old, %new : !buf to !buf
    }
    scf.yield %new : !buf
  }
  return
}
