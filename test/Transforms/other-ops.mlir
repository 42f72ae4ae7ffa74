// Ops and types that the random programs do not have.
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --plan=false | FileCheck %s --match-full-lines

!buf = memref<8xi32>
!any = memref<*xi32>
func.func private @show(%m: !buf) {
  %c0 = arith.constant 0 : index
  %v = vector.load %m[%c0] : !buf, vector<2xi32>
  %sum = vector.reduction <add>, %v : vector<2xi32> into i32
  vector.print %sum : i32
  return
}

// The extent of a nested allocation must stay a valid symbol.
// CHECK:      4
// CHECK-NEXT: 4
func.func @affine(%n: index) {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 2 {
    %a = memref.alloc(%n) : memref<?xindex>
    %length = memref.dim %a, %c0 : memref<?xindex>
    affine.for %j = 0 to %length {
      affine.store %j, %a[%j] : memref<?xindex>
    }
    affine.prefetch %a[0], read, locality<3>, data : memref<?xindex>
    %v = affine.load %a[symbol(%length) - 1] : memref<?xindex>
    vector.print %v : index
  }
  return
}

// A loop with two entries, which adds up Fibonacci numbers.
// CHECK-NEXT: 110
// CHECK-NEXT: 42
// CHECK-NEXT: 178
// CHECK-NEXT: 68
func.func @irreducible(%entry: i32, %x: !buf) {
  %k0 = arith.constant 0 : i32
  %k1 = arith.constant 1 : i32
  %k4 = arith.constant 4 : i32
  cf.switch %entry : i32, [default: ^a(%x, %x, %k0 : !buf, !buf, i32), 1: ^b(%x, %x, %k0 : !buf, !buf, i32)]
^a(%p: !buf, %q: !buf, %i: i32):
  %n = memref.alloc() : !buf
  linalg.add ins(%p, %q : !buf, !buf) outs(%n : !buf)
  %next = arith.addi %i, %k1 : i32
  cf.br ^b(%n, %p, %next : !buf, !buf, i32)
^b(%r: !buf, %s: !buf, %j: i32):
  %m = memref.alloc() : !buf
  linalg.add ins(%r, %s : !buf, !buf) outs(%m : !buf)
  %done = arith.cmpi sge, %j, %k4 : i32
  cf.cond_br %done, ^end, ^a(%m, %r, %j : !buf, !buf, i32)
^end:
  call @show(%m) : (!buf) -> ()
  call @show(%s) : (!buf) -> ()
  return
}

func.func private @double_unless_one(%i: index, %x: !any) -> !any {
  %result = scf.index_switch %i -> !any
  case 1 {
    scf.yield %x : !any
  }
  default {
    %ranked = memref.cast %x : !any to !buf
    %a = memref.alloc() : memref<8xi32, 1>
    %b = memref.memory_space_cast %a : memref<8xi32, 1> to !buf
    linalg.add ins(%ranked, %ranked : !buf, !buf) outs(%b : !buf)
    %any = memref.cast %b : !buf to !any
    scf.yield %any : !any
  }
  return %result : !any
}

// CHECK-NEXT: 8
func.func @unranked(%x: !buf) {
  %any = memref.cast %x : !buf to !any
  %last:2 = affine.for %i = 0 to 4 iter_args(%p = %any, %q = %any) -> (!any, !any) {
    %new = func.call @double_unless_one(%i, %p) : (index, !any) -> !any
    affine.yield %new, %p : !any, !any
  }
  %ranked = memref.cast %last#1 : !any to !buf
  call @show(%ranked) : (!buf) -> ()
  return
}

// CHECK-NEXT: 4
func.func @reshaped(%n: index, %x: !buf) {
  %c0 = arith.constant 0 : index
  %shape = memref.alloc() : memref<1xindex>
  memref.store %n, %shape[%c0] : memref<1xindex>
  %a = memref.alloc() : !buf
  linalg.add ins(%x, %x : !buf, !buf) outs(%a : !buf)
  %flat = memref.reshape %a(%shape) : (!buf, memref<1xindex>) -> memref<?xi32>
  %b = memref.alloc(%n) : memref<?xi32>
  linalg.add ins(%flat, %flat : memref<?xi32>, memref<?xi32>) outs(%b : memref<?xi32>)
  %v = memref.load %b[%c0] : memref<?xi32>
  vector.print %v : i32
  return
}

func.func @main() {
  %c5 = arith.constant 5 : index
  %c8 = arith.constant 8 : index
  %k0 = arith.constant 0 : i32
  %k1 = arith.constant 1 : i32
  %ones = memref.alloc() : !buf
  linalg.fill ins(%k1 : i32) outs(%ones : !buf)
  call @affine(%c5) : (index) -> ()
  call @irreducible(%k0, %ones) : (i32, !buf) -> ()
  call @irreducible(%k1, %ones) : (i32, !buf) -> ()
  call @unranked(%ones) : (!buf) -> ()
  call @reshaped(%c8, %ones) : (index, !buf) -> ()
  return
}
