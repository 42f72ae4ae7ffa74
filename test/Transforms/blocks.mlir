// A buffer that is allocated in one block, and used and freed in others, with a
// back edge and an unreachable block.
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-opt %s --devmem-import --devmem-plan | FileCheck %s --check-prefix=IR

!buf = memref<16xi32>
func.func private @show(%m: !buf) {
  %c15 = arith.constant 15 : index
  %v = memref.load %m[%c15] : !buf
  vector.print %v : i32
  return
}

// IR-LABEL: @blocks
// IR: devmem.alloc {{.*}} : memref<128xi8>
// IR-COUNT-2: devmem.dealloc {{.*}} : memref<128xi8>
func.func @blocks(%early: i1) {
  %k0 = arith.constant 0 : i32
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  %k9 = arith.constant 9 : i32
  %a = memref.alloc() : !buf
  linalg.fill ins(%k9 : i32) outs(%a : !buf)
  cf.cond_br %early, ^early, ^head(%k0 : i32)
^early:
  memref.dealloc %a : !buf
  return
^done:
  memref.dealloc %a : !buf
  return
^body:
  %scratch = memref.alloc() : !buf
  linalg.fill ins(%i : i32) outs(%scratch : !buf)
  call @show(%scratch) : (!buf) -> ()
  memref.dealloc %scratch : !buf
  %next = arith.addi %i, %k1 : i32
  cf.br ^head(%next : i32)
^head(%i: i32):
  call @show(%a) : (!buf) -> ()
  %more = arith.cmpi slt, %i, %k2 : i32
  cf.cond_br %more, ^body, ^done
^unreachable:
  %never = memref.alloc() : !buf
  call @show(%a) : (!buf) -> ()
  memref.dealloc %never : !buf
  cf.br ^head(%k0 : i32)
}

// CHECK:      9
// CHECK-NEXT: 0
// CHECK-NEXT: 9
// CHECK-NEXT: 1
// CHECK-NEXT: 9
func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  call @blocks(%true) : (i1) -> ()
  call @blocks(%false) : (i1) -> ()
  return
}
