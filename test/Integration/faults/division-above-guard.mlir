// A size with a division stays below the exit that guards it.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// RUN: devmem-run %s --target=memref | FileCheck %s --match-full-lines
// CHECK: 1

func.func private @opaque(%x: index) -> index {
  return %x : index
}
func.func @work(%n: index, %d: index) {
  %c0 = arith.constant 0 : index
  %f1 = arith.constant 1.0 : f32
  %k0 = arith.constant 0 : i32
  %t = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%f1 : f32) outs(%t : memref<?xf32>)
  %p1 = memref.load %t[%c0] : memref<?xf32>
  vector.print %p1 : f32
  %bad = arith.cmpi eq, %d, %c0 : index
  scf.if %bad {
    func.call @exit(%k0) : (i32) -> ()
  }
  %m = affine.apply affine_map<()[s0, s1] -> (s0 floordiv s1)>()[%n, %d]
  %a = memref.alloc(%m) : memref<?xf32>
  linalg.fill ins(%f1 : f32) outs(%a : memref<?xf32>)
  %p2 = memref.load %a[%c0] : memref<?xf32>
  vector.print %p2 : f32
  return
}
func.func private @exit(i32)
func.func @main() {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %d = func.call @opaque(%c0) : (index) -> index
  call @work(%c8, %d) : (index, index) -> ()
  return
}
