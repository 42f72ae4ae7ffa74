// A size is a remainder whose divisor a guard has checked.

// RUN: devmem-run %s --pipeline-options=caller-workspace=true | FileCheck %s --match-full-lines
// CHECK: 1

func.func @work(%n: i64, %d: i64) {
  %c0 = arith.constant 0 : index
  %z = arith.constant 0 : i64
  %f1 = arith.constant 1.0 : f32
  %k0 = arith.constant 0 : i32
  %bad = arith.cmpi eq, %d, %z : i64
  vector.print %f1 : f32
  scf.if %bad {
    func.call @exit(%k0) : (i32) -> ()
  }
  %q = llvm.urem %n, %d : i64
  %m = arith.index_cast %q : i64 to index
  %a = memref.alloc(%m) : memref<?xf32>
  linalg.fill ins(%f1 : f32) outs(%a : memref<?xf32>)
  %p2 = memref.load %a[%c0] : memref<?xf32>
  vector.print %p2 : f32
  return
}
func.func private @exit(i32)
func.func private @opaque(%x: i64) -> i64 {
  return %x : i64
}
func.func @main() {
  %c0 = arith.constant 0 : i64
  %c8 = arith.constant 8 : i64
  %d = func.call @opaque(%c0) : (i64) -> i64
  call @work(%c8, %d) : (i64, i64) -> ()
  return
}
