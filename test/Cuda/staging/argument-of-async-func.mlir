// An async.func awaits the task that writes its argument.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

func.func private @usleep(i32) -> i32
async.func private @f(%a: memref<4xi32>, %t: !async.token) -> !async.value<i32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  async.await %t : !async.token
  %o = memref.alloc() : memref<4xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %x = memref.load %a[%c0] : memref<4xi32>
    memref.store %x, %o[%c0] : memref<4xi32>
    gpu.terminator
  }
  %r = memref.load %o[%c0] : memref<4xi32>
  return %r : i32
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  %a = memref.alloc() : memref<4xi32>
  memref.store %z, %a[%c0] : memref<4xi32>
  %t = async.execute {
    %us = arith.constant 200000 : i32
    %e = func.call @usleep(%us) : (i32) -> i32
    memref.store %v, %a[%c0] : memref<4xi32>
    async.yield
  }
  %q = async.call @f(%a, %t) : (memref<4xi32>, !async.token) -> !async.value<i32>
  %r = async.await %q : !async.value<i32>
  async.await %t : !async.token
  return %r : i32
}

