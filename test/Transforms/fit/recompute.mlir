// A buffer is made again instead of kept, unless that would change what the program does.

// RUN: rm -rf %t && split-file %s %t
// RUN: %{fits} %t/again.mlir 70 | FileCheck %s --check-prefix=AGAIN
// RUN: %{fits} %t/again.mlir 70 --target=memref -O2 | FileCheck %s --check-prefix=AGAIN
// AGAIN: Loops=0, Method={{.*}}recompute{{.*}} Repeats=1

// RUN: not devmem-opt %t/again.mlir --devmem-memref-pipeline='fit=70KiB extra-work=1' 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=NO,WORK
// RUN: sed 's|// CHANGE ||' %t/again.mlir | not devmem-opt --devmem-memref-pipeline=fit=70KiB 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NO
// RUN: sed 's|// PRINT ||' %t/again.mlir | not devmem-opt --devmem-memref-pipeline=fit=70KiB 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NO
// NO:   error: cannot fit @forward in 71680 bytes: the least peak that was reached is 131{{[0-9]+}} bytes (host)
// WORK: note: 'fit=131{{[0-9]+}}' succeeds, and a larger 'extra-work' may reach less

//--- again.mlir
!big = memref<16384xf32>
#all = affine_map<(i) -> (i)>
#back = affine_map<(i) -> (16383 - i)>
#one = affine_map<(i) -> ()>

// Reads %m from both ends, so that no chunk of it would do.
func.func private @fold(%m: !big, %sum: memref<f32>) {
  linalg.generic {indexing_maps = [#all, #back, #one], iterator_types = ["reduction"]}
      ins(%m, %m : !big, !big) outs(%sum : memref<f32>) {
  ^bb0(%a: f32, %b: f32, %s: f32):
    %p = arith.mulf %a, %b : f32
    %t = arith.addf %s, %p : f32
    linalg.yield %t : f32
  }
  return
}

func.func @forward(%x: !big) -> memref<f32> {
  %zero = arith.constant 0.0 : f32
  %sum = memref.alloc() : memref<f32>
  linalg.fill ins(%zero : f32) outs(%sum : memref<f32>)
  %a = memref.alloc() : !big
  linalg.map ins(%x : !big) outs(%a : !big) (%v: f32, %o: f32) {
    // PRINT vector.print %v : f32
    %w = arith.addf %v, %v : f32
    linalg.yield %w : f32
  }
  call @fold(%a, %sum) : (!big, memref<f32>) -> ()
  %s = memref.load %sum[] : memref<f32>
  // CHANGE linalg.fill ins(%s : f32) outs(%x : !big)
  %b = memref.alloc() : !big
  linalg.map ins(%x : !big) outs(%b : !big) (%v: f32, %o: f32) {
    %w = arith.addf %v, %s : f32
    linalg.yield %w : f32
  }
  call @fold(%b, %sum) : (!big, memref<f32>) -> ()
  call @fold(%a, %sum) : (!big, memref<f32>) -> ()
  return %sum : memref<f32>
}
