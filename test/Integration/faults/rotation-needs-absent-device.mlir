// A loop that never runs carries a buffer on a device that does not exist.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 7

func.func private @touch(%a: memref<4xf32>, %b: memref<4xf32>) { return }
func.func @f(%k: index, %dev: i32, %x: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %k step %c1 iter_args(%old = %x) -> memref<4xf32> {
    %a = devmem.alloc %dev scope(device) inferred : memref<4xf32>
    func.call @touch(%old, %a) : (memref<4xf32>, memref<4xf32>) -> ()
    scf.yield %a : memref<4xf32>
  }
  return
}
func.func @main() -> i32 {
  %dev = arith.constant 7 : i32
  %c0 = arith.constant 0 : index
  %x = memref.alloca() : memref<4xf32>
  call @f(%c0, %dev, %x) : (index, i32, memref<4xf32>) -> ()
  return %dev : i32
}
