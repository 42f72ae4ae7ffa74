// Chains of ops run a slice at a time, and give the same bits.

// RUN: rm -rf %t && split-file %s %t
// RUN: %{fits} %t/rows.mlir 32 | FileCheck %s
// RUN: %{fits} %t/rows.mlir 32 -O3 | FileCheck %s
// RUN: %{fits} %t/heads.mlir 40 | FileCheck %s
// RUN: %{fits} %t/joined.mlir 32 | FileCheck %s
// RUN: %{fits} %t/counted.mlir 16 | FileCheck %s
// CHECK: ExtraWork=0.00%, Loops=1, Method=chunk

// RUN: %{fits} %t/halo.mlir 32 | FileCheck %s --check-prefix=HALO
// HALO: ExtraWork={{0\.[0-9][1-9]|0\.[1-9]0|[1-9]\.[0-9]+}}%, Loops=1, Method=chunk
// RUN: not devmem-opt %t/halo.mlir --devmem-memref-pipeline='fit=32KiB extra-work=0' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NO

// Rows of the table could be made one by one, but are summed column by column.
// RUN: not devmem-opt %t/order.mlir --devmem-memref-pipeline=fit=32KiB 2>&1 | FileCheck %s --check-prefix=NO
// NO: error: cannot fit @forward in 32768 bytes

//--- rows.mlir
// No number of chunks divides 101 rows, or 251 columns.
!x = memref<101x8xf32>
!up = memref<8x251xf32>
!h = memref<101x251xf32>
!down = memref<251x8xf32>
func.func @forward(%x: !x, %up: !up, %down: !down) -> !x {
  %zero = arith.constant 0.0 : f32
  %h = memref.alloc() : !h
  linalg.fill ins(%zero : f32) outs(%h : !h)
  linalg.matmul ins(%x, %up : !x, !up) outs(%h : !h)
  %y = memref.alloc() : !x
  linalg.fill ins(%zero : f32) outs(%y : !x)
  linalg.matmul ins(%h, %down : !h, !down) outs(%y : !x)
  return %y : !x
}

//--- heads.mlir
!tokens = memref<64x32xf32>
!split = memref<64x4x8xf32>
!heads = memref<4x64x8xf32>
!keys = memref<4x8x64xf32>
!scores = memref<4x64x64xf32>
func.func @forward(%x: !tokens, %k: !keys, %v: !heads) -> !heads {
  %zero = arith.constant 0.0 : f32
  %split = memref.expand_shape %x [[0], [1, 2]] output_shape [64, 4, 8] : !tokens into !split
  %q = memref.alloc() : !heads
  linalg.transpose ins(%split : !split) outs(%q : !heads) permutation = [1, 0, 2]
  %s = memref.alloc() : !scores
  linalg.fill ins(%zero : f32) outs(%s : !scores)
  linalg.batch_matmul ins(%q, %k : !heads, !keys) outs(%s : !scores)
  %flat = memref.collapse_shape %s [[0, 1], [2]] : !scores into memref<256x64xf32>
  linalg.square ins(%flat : memref<256x64xf32>) outs(%flat : memref<256x64xf32>)
  %y = memref.alloc() : !heads
  linalg.fill ins(%zero : f32) outs(%y : !heads)
  linalg.batch_matmul ins(%s, %v : !scores, !heads) outs(%y : !heads)
  return %y : !heads
}

//--- joined.mlir
!x = memref<64x8xf32>
!up = memref<8x256xf32>
!h = memref<64x256xf32>
!down = memref<256x8xf32>
!both = memref<64x512xf32>
!left = memref<64x256xf32, strided<[512, 1]>>
!right = memref<64x256xf32, strided<[512, 1], offset: 256>>
func.func @forward(%x: !x, %u: !up, %v: !up, %down: memref<512x8xf32>) -> !x {
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : !h
  linalg.fill ins(%zero : f32) outs(%a : !h)
  linalg.matmul ins(%x, %u : !x, !up) outs(%a : !h)
  %b = memref.alloc() : !h
  linalg.fill ins(%zero : f32) outs(%b : !h)
  linalg.matmul ins(%x, %v : !x, !up) outs(%b : !h)
  %both = memref.alloc() : !both
  %left = memref.subview %both[0, 0] [64, 256] [1, 1] : !both to !left
  %right = memref.subview %both[0, 256] [64, 256] [1, 1] : !both to !right
  memref.copy %a, %left : !h to !left
  memref.copy %b, %right : !h to !right
  %y = memref.alloc() : !x
  linalg.fill ins(%zero : f32) outs(%y : !x)
  linalg.matmul ins(%both, %down : !both, memref<512x8xf32>) outs(%y : !x)
  return %y : !x
}

//--- counted.mlir
// linalg.index counts from the start of the whole op.
!x = memref<64x8xf32>
!up = memref<8x256xf32>
!h = memref<64x256xf32>
!down = memref<256x8xf32>
#all = affine_map<(i, j) -> (i, j)>
func.func @forward(%down: !down) -> !x {
  %zero = arith.constant 0.0 : f32
  %mask = memref.alloc() : !h
  linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]} outs(%mask : !h) {
  ^bb0(%o: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %d = arith.subi %i, %j : index
    %n = arith.index_cast %d : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  %y = memref.alloc() : !x
  linalg.fill ins(%zero : f32) outs(%y : !x)
  linalg.matmul ins(%mask, %down : !h, !down) outs(%y : !x)
  return %y : !x
}

//--- halo.mlir
!x = memref<16392xf32>
!taps = memref<5xf32>
!mid = memref<16388xf32>
!late = memref<16384xf32>
func.func @forward(%x: !x, %taps: !taps) -> memref<f32> {
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : !mid
  linalg.fill ins(%zero : f32) outs(%a : !mid)
  linalg.conv_1d ins(%x, %taps : !x, !taps) outs(%a : !mid)
  %b = memref.alloc() : !late
  linalg.fill ins(%zero : f32) outs(%b : !late)
  linalg.conv_1d ins(%a, %taps : !mid, !taps) outs(%b : !late)
  %sum = memref.alloc() : memref<f32>
  linalg.fill ins(%zero : f32) outs(%sum : memref<f32>)
  linalg.dot ins(%b, %b : !late, !late) outs(%sum : memref<f32>)
  return %sum : memref<f32>
}

//--- order.mlir
!table = memref<128x128xf32>
#rows = affine_map<(i, j) -> (i, j)>
#columns = affine_map<(i, j) -> (j, i)>
#one = affine_map<(i, j) -> ()>
func.func @forward(%x: !table, %sum: memref<f32>) {
  %total = memref.alloc() : memref<f32>
  memref.copy %sum, %total : memref<f32> to memref<f32>
  %table = memref.alloc() : !table
  linalg.generic {indexing_maps = [#rows, #rows, #one], iterator_types = ["reduction", "reduction"]}
      ins(%x : !table) outs(%table, %total : !table, memref<f32>) {
  ^bb0(%v: f32, %o: f32, %s: f32):
    %t = arith.addf %s, %v : f32
    linalg.yield %t, %t : f32, f32
  }
  linalg.generic {indexing_maps = [#columns, #one], iterator_types = ["reduction", "reduction"]}
      ins(%table : !table) outs(%sum : memref<f32>) {
  ^bb0(%v: f32, %s: f32):
    %t = arith.addf %s, %v : f32
    linalg.yield %t : f32
  }
  return
}
