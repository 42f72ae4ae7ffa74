// A program that fits is not changed.
// RUN: devmem-opt < %s --devmem-openmp-pipeline > %t.plain
// RUN: devmem-opt < %s --devmem-openmp-pipeline=fit=1MiB | diff - %t.plain

// An attribute takes the place of the option for its function, and is removed.
// RUN: sed 's|{ // MARK|attributes {devmem.fit = "1MiB"} {|' %s \
// RUN:   | devmem-opt --devmem-openmp-pipeline=fit=min | diff - %t.plain
// RUN: devmem-opt < %s --devmem-openmp-pipeline=fit=20KiB > %t.fitted
// RUN: not diff %t.plain %t.fitted > /dev/null
// RUN: sed 's|{ // MARK|attributes {devmem.fit = 20480} {|' %s | devmem-opt --devmem-openmp-pipeline | diff - %t.fitted

// The pipeline means the same once it has been printed and parsed.
// RUN: devmem-opt < %s --devmem-openmp-pipeline=fit=20KiB --dump-pass-pipeline -o /dev/null 2>&1 \
// RUN:   | sed 1d | tr -d '\n' > %t.pipeline
// RUN: sh -c 'devmem-opt < %s --pass-pipeline="$(cat %t.pipeline)"' | diff - %t.fitted

// RUN: not devmem-opt %s --devmem-cuda-pipeline=fit=small 2>&1 | FileCheck %s --check-prefix=SIZE
// RUN: not devmem-opt %s --devmem-memref-pipeline='fit=min extra-work=-1' 2>&1 | FileCheck %s --check-prefix=WORK
// RUN: sed 's|{ // MARK|attributes {devmem.fit} {|' %s | not devmem-opt --devmem-fit 2>&1 | FileCheck %s --check-prefix=MARK
// RUN: not devmem-opt %s --devmem-fit='fit=min lowering=nothing' 2>&1 | FileCheck %s --check-prefix=LOWERING
// SIZE: error: 'fit' must be "min" or a number of bytes, such as 1048576 or "1MiB", but is "small"
// WORK: error: 'extra-work' must be a percentage of 0 or more, such as 10, but is "-1"
// MARK: error: 'devmem.fit' must be "min" or a number of bytes
// LOWERING: error: option 'lowering' is no pipeline

// The size that a refusal names succeeds.
// RUN: not devmem-opt %s --devmem-memref-pipeline=fit=1KiB 2> %t.errors
// RUN: FileCheck %s --check-prefix=MISS < %t.errors
// RUN: grep -o "fit=[0-9]*" %t.errors | xargs -I{} devmem-opt %s --devmem-memref-pipeline={} -o /dev/null
// MISS: error: cannot fit @forward in 1024 bytes: the least peak that was reached is [[#LEAST:]] bytes (host)
// MISS: note: the peak is at this 'linalg.
// MISS: note: 2048 bytes from here are live at the peak
// MISS: note: the results take 2048 bytes, which do not count if they are donated arguments, or with 'caller-workspace'
// MISS: note: 'fit=[[#LEAST]]' succeeds

!x = memref<64x8xf32>
!up = memref<8x256xf32>
!h = memref<64x256xf32>
!down = memref<256x8xf32>
func.func @forward(%x: !x, %up: !up, %down: !down) -> !x { // MARK
  %zero = arith.constant 0.0 : f32
  %h = memref.alloc() : !h
  linalg.fill ins(%zero : f32) outs(%h : !h)
  linalg.matmul ins(%x, %up : !x, !up) outs(%h : !h)
  %y = memref.alloc() : !x
  linalg.fill ins(%zero : f32) outs(%y : !x)
  linalg.matmul ins(%h, %down : !h, !down) outs(%y : !x)
  return %y : !x
}
