// fit works in loops and callees, on bounded dynamic sizes, and in device memory.

// RUN: rm -rf %t && split-file %s %t
// RUN: %{fits} %t/loop.mlir 32 | FileCheck %s
// RUN: %{fits} %t/callees.mlir 32 | FileCheck %s
// RUN: %{fits} %t/dynamic.mlir 32 | FileCheck %s
// RUN: env LD_LIBRARY_PATH=%{build}/test/fake-cuda %{fits} %t/callees.mlir 48 --target=cuda | FileCheck %s
// CHECK: ExtraWork=0.00%, Loops=1, Method={{.*}}chunk

// A callee that is inlined for one caller stays whole for another.
// RUN: devmem-opt %t/shared.mlir --devmem-fit=fit=300KiB | FileCheck %s --check-prefix=SHARED --implicit-check-not=@spread
// SHARED: func.func private @middle
// SHARED-NEXT: linalg.broadcast

// The last chunks of about 100 rows, under a bound of 256, are empty.
// RUN: env LD_LIBRARY_PATH=%{build}/test/fake-cuda %{fits} %t/prefix.mlir 64 --target=cuda | FileCheck %s

// RUN: sed 's/devmem.bound .*/arith.ori %%rows, %%rows : index/' %t/dynamic.mlir > %t/unbounded.mlir
// RUN: devmem-opt %t/unbounded.mlir --devmem-memref-pipeline=fit=min -o /dev/null
// RUN: not devmem-opt %t/unbounded.mlir --devmem-memref-pipeline=fit=1GiB 2>&1 | FileCheck %s --check-prefix=BOUND
// BOUND: error: cannot fit @forward: its peak has no bound
// BOUND: note: the size of this buffer, or how many of it are live, is not bounded
// BOUND: note: declare the bounds of sizes with 'devmem.bound', or use 'fit=min'

//--- loop.mlir
!x = memref<64x8xf32>
!up = memref<8x256xf32>
!h = memref<64x256xf32>
!down = memref<256x8xf32>
func.func @forward(%x: !x, %up: !up, %down: !down) -> !x {
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%in = %x) -> !x {
    %h = memref.alloc() : !h
    linalg.fill ins(%zero : f32) outs(%h : !h)
    linalg.matmul ins(%in, %up : !x, !up) outs(%h : !h)
    %y = memref.alloc() : !x
    linalg.fill ins(%zero : f32) outs(%y : !x)
    linalg.matmul ins(%h, %down : !h, !down) outs(%y : !x)
    scf.yield %y : !x
  }
  return %last : !x
}

//--- callees.mlir
!x = memref<64x8xf32>
!up = memref<8x256xf32>
!h = memref<64x256xf32>
!down = memref<256x8xf32>
func.func private @widen(%x: !x, %up: !up) -> !h {
  %zero = arith.constant 0.0 : f32
  %h = memref.alloc() : !h
  linalg.fill ins(%zero : f32) outs(%h : !h)
  linalg.matmul ins(%x, %up : !x, !up) outs(%h : !h)
  return %h : !h
}
func.func @forward(%x: !x, %up: !up, %down: !down) -> !x {
  %zero = arith.constant 0.0 : f32
  %h = call @widen(%x, %up) : (!x, !up) -> !h
  %y = memref.alloc() : !x
  linalg.fill ins(%zero : f32) outs(%y : !x)
  linalg.matmul ins(%h, %down : !h, !down) outs(%y : !x)
  return %y : !x
}

//--- dynamic.mlir
!x = memref<?x8xf32>
!up = memref<8x256xf32>
!h = memref<?x256xf32>
!down = memref<256x8xf32>
func.func @forward(%x: !x, %up: !up, %down: !down) -> !x {
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %rows = memref.dim %x, %c0 : !x
  %n = devmem.bound %rows max 256
  %h = memref.alloc(%n) : !h
  linalg.fill ins(%zero : f32) outs(%h : !h)
  linalg.matmul ins(%x, %up : !x, !up) outs(%h : !h)
  %y = memref.alloc(%n) : !x
  linalg.fill ins(%zero : f32) outs(%y : !x)
  linalg.matmul ins(%h, %down : !h, !down) outs(%y : !x)
  return %y : !x
}

//--- prefix.mlir
!x = memref<?x8xf32>
!some = memref<?x8xf32, strided<[8, 1]>>
!up = memref<8x256xf32>
!h = memref<?x256xf32>
!down = memref<256x8xf32>
func.func @forward(%all: memref<256x8xf32>, %more: memref<1xi64>, %up: !up, %down: !down) -> !x {
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c100 = arith.constant 100 : index
  %wide = memref.load %more[%c0] : memref<1xi64>
  %few = arith.index_cast %wide : i64 to index
  %rows = arith.addi %few, %c100 : index
  %n = devmem.bound %rows max 256
  %x = memref.subview %all[0, 0] [%n, 8] [1, 1] : memref<256x8xf32> to !some
  %h = memref.alloc(%n) : !h
  linalg.fill ins(%zero : f32) outs(%h : !h)
  linalg.matmul ins(%x, %up : !some, !up) outs(%h : !h)
  %y = memref.alloc(%n) : !x
  linalg.fill ins(%zero : f32) outs(%y : !x)
  linalg.matmul ins(%h, %down : !h, !down) outs(%y : !x)
  return %y : !x
}

//--- shared.mlir
!h = memref<512x512xf32>
!row = memref<512xf32>
func.func private @spread(%x: !row, %h: !h) {
  linalg.broadcast ins(%x : !row) outs(%h : !h) dimensions = [0]
  return
}
func.func private @middle(%x: !row, %h: !h) {
  call @spread(%x, %h) : (!row, !h) -> ()
  linalg.add ins(%h, %h : !h, !h) outs(%h : !h)
  return
}
func.func @other(%x: !row, %h: !h) {
  call @middle(%x, %h) : (!row, !h) -> ()
  return
}
func.func @forward(%x: !row, %sums: !row) {
  %h = memref.alloc() : !h
  call @middle(%x, %h) : (!row, !h) -> ()
  linalg.reduce { arith.addf } ins(%h : !h) outs(%sums : !row) dimensions = [1]
  return
}
