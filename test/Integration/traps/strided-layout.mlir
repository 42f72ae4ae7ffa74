// RUN: %S/../Inputs/check.sh %s

// A strided buffer spans offset + sum((size - 1) * stride) + 1 elements, more than it holds,
// and memref.view cannot produce its type. Upstream lowers such an alloc only once normalized.
// expect: 1
// expect: 2
// expect: 3
// expect: 4
!padded = memref<4x4xi32, strided<[64, 1]>>
!shifted = memref<4x4xi32, strided<[1, 4], offset: 100>>
!dense = memref<256xi32>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %k4 = arith.constant 4 : i32
  %before = memref.alloc() : !dense
  %padded = memref.alloc() : !padded
  %shifted = memref.alloc() : !shifted
  %after = memref.alloc() : !dense
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      affine.store %k1, %padded[%i, %j] : !padded
      affine.store %k2, %shifted[%i, %j] : !shifted
    }
  }
  linalg.fill ins(%k3 : i32) outs(%before : !dense)
  linalg.fill ins(%k4 : i32) outs(%after : !dense)
  %p = memref.load %padded[%c3, %c3] : !padded
  %s = memref.load %shifted[%c3, %c3] : !shifted
  %b = memref.load %before[%c0] : !dense
  %a = memref.load %after[%c0] : !dense
  vector.print %p : i32
  vector.print %s : i32
  vector.print %b : i32
  vector.print %a : i32
  memref.dealloc %before : !dense
  memref.dealloc %padded : !padded
  memref.dealloc %shifted : !shifted
  memref.dealloc %after : !dense
  return
}
