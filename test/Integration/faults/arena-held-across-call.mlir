// Each level of a recursion has a large temporary that is dead before the next call.

// RUN: env DEVMEM_POOL_LIMIT=16MiB devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// CHECK: 2000

func.func private @f(%n: index) -> i32 {
  %c1 = arith.constant 1 : index
  %k0 = arith.constant 0 : i32
  %k1 = arith.constant 1 : i32
  %a = memref.alloc() : memref<25000xi32>
  linalg.fill ins(%k1 : i32) outs(%a : memref<25000xi32>)
  %v = memref.load %a[%n] : memref<25000xi32>
  %g = arith.cmpi ugt, %n, %c1 : index
  %r = scf.if %g -> i32 {
    %m = arith.subi %n, %c1 : index
    %x = func.call @f(%m) : (index) -> i32
    scf.yield %x : i32
  } else { scf.yield %k0 : i32 }
  %b = memref.alloc() : memref<4xi32>
  linalg.fill ins(%v : i32) outs(%b : memref<4xi32>)
  %w = memref.load %b[%c1] : memref<4xi32>
  %s = arith.addi %r, %w : i32
  return %s : i32
}
func.func @main() {
  %n = arith.constant 2000 : index
  %r = call @f(%n) : (index) -> i32
  vector.print %r : i32
  return
}
