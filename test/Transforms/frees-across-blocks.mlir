// A buffer that several blocks use is freed after its last use, on every path. The limit has
// room for two buffers.
// RUN: env DEVMEM_POOL_LIMIT=9MiB devmem-run %s --pool=naive --fail-on-leak | FileCheck %s --match-full-lines
// RUN: env DEVMEM_POOL_LIMIT=9MiB devmem-run %s --pool=naive --fail-on-leak --plan=false | FileCheck %s --match-full-lines
// RUN: env MALLOC_PERTURB_=165 devmem-run %s --target=memref --fail-on-leak | FileCheck %s --match-full-lines

!row = memref<?xi32>
func.func private @show(%m: !row) {
  %c7 = arith.constant 7 : index
  %v = memref.load %m[%c7] : !row
  vector.print %v : i32
  return
}
func.func @two_at_once(%n: index) {
  %zero = arith.constant 0 : i32
  %a = memref.alloc(%n) : !row
  %b = memref.alloc(%n) : !row
  linalg.fill ins(%zero : i32) outs(%a : !row)
  linalg.add ins(%a, %a : !row, !row) outs(%b : !row)
  linalg.add ins(%a, %b : !row, !row) outs(%b : !row)
  return
}

// On one edge to ^join, the buffer dies with no block of its own to be freed in.
func.func @critical_edge(%n: index, %skip: i1, %use: i1, %v: i32) {
  cf.cond_br %skip, ^join, ^allocate
^allocate:
  %a = memref.alloc(%n) : !row
  linalg.fill ins(%v : i32) outs(%a : !row)
  cf.cond_br %use, ^read, ^join
^read:
  call @show(%a) : (!row) -> ()
  call @two_at_once(%n) : (index) -> ()
  cf.br ^join
^join:
  call @two_at_once(%n) : (index) -> ()
  return
}

func.func @merged(%n: index, %which: i1, %v: i32, %w: i32) {
  cf.cond_br %which, ^left, ^right
^left:
  %a = memref.alloc(%n) : !row
  linalg.fill ins(%v : i32) outs(%a : !row)
  cf.br ^join(%a : !row)
^right:
  %b = memref.alloc(%n) : !row
  linalg.fill ins(%w : i32) outs(%b : !row)
  cf.br ^join(%b : !row)
^join(%m: !row):
  call @show(%m) : (!row) -> ()
  cf.br ^exit
^exit:
  call @two_at_once(%n) : (index) -> ()
  return
}

// The buffer is dead before its iteration ends.
func.func @in_a_cycle(%n: index, %count: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  cf.br ^head(%zero : i32)
^head(%i: i32):
  %more = arith.cmpi slt, %i, %count : i32
  cf.cond_br %more, ^allocate, ^exit
^allocate:
  %a = memref.alloc(%n) : !row
  linalg.fill ins(%i : i32) outs(%a : !row)
  cf.br ^read
^read:
  call @show(%a) : (!row) -> ()
  cf.br ^latch
^latch:
  call @two_at_once(%n) : (index) -> ()
  %next = arith.addi %i, %one : i32
  cf.br ^head(%next : i32)
^exit:
  return
}

func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  %n = arith.constant 1000000 : index
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  // CHECK:      2
  call @critical_edge(%n, %true, %true, %k3) : (index, i1, i1, i32) -> ()
  call @critical_edge(%n, %false, %false, %k3) : (index, i1, i1, i32) -> ()
  call @critical_edge(%n, %false, %true, %k2) : (index, i1, i1, i32) -> ()
  // CHECK-NEXT: 2
  // CHECK-NEXT: 3
  call @merged(%n, %true, %k2, %k3) : (index, i1, i32, i32) -> ()
  call @merged(%n, %false, %k2, %k3) : (index, i1, i32, i32) -> ()
  // CHECK-NEXT: 0
  // CHECK-NEXT: 1
  call @in_a_cycle(%n, %k2) : (index, i32) -> ()
  return
}
