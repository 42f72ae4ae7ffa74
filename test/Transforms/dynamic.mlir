// RUN: devmem-opt %s --devmem-import --devmem-plan | FileCheck %s
// RUN: devmem-opt %s --devmem-import --devmem-plan=dynamic-shapes=false | FileCheck %s --check-prefix=OFF
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --check-prefix=OUT --match-full-lines
// RUN: not devmem-run %s --entry=above_bound 2>&1 | FileCheck %s --check-prefix=ABOVE
// RUN: not devmem-run %s --entry=negative 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// RUN: not devmem-run %s --entry=overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW

!row = memref<?xi32>
!square = memref<?x?xi32>
func.func private @fill_and_show(%m: !row, %v: i32) {
  linalg.fill ins(%v : i32) outs(%m : !row)
  call @show(%m) : (!row) -> ()
  return
}
func.func private @show(%m: !row) {
  %c0 = arith.constant 0 : index
  %v = memref.load %m[%c0] : !row
  vector.print %v : i32
  return
}

// CHECK-LABEL: @known_at_entry
// CHECK: devmem.alloc {{.*}} : memref<?xi8>
// CHECK-NOT: devmem.alloc
// OFF-LABEL: @known_at_entry
// OFF-COUNT-3: devmem.alloc
func.func @known_at_entry(%n: index) {
  %c2 = arith.constant 2 : index
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  // NEGATIVE: dynamic.mlir:[[@LINE+1]]:8: error: size -1 is negative
  %a = memref.alloc(%n) : !row
  linalg.fill ins(%k1 : i32) outs(%a : !row)
  %v = memref.load %a[%c2] : !row
  // OVERFLOW: dynamic.mlir:[[@LINE+1]]:8: error: {{.*}}overflow
  %b = memref.alloc(%n, %n) : !square
  memref.store %v, %b[%c2, %c2] : !square
  %padded = arith.addi %n, %c2 : index
  %c = memref.alloc(%padded) : !row
  call @fill_and_show(%c, %k2) : (!row, i32) -> ()
  call @show(%a) : (!row) -> ()
  return
}

// CHECK-LABEL: @declared_bound
// CHECK: devmem.alloc {{.*}} : memref<512xi8>
// CHECK-NOT: devmem.alloc
func.func @declared_bound(%n: index) {
  %k3 = arith.constant 3 : i32
  // ABOVE: dynamic.mlir:[[@LINE+1]]:14: error: {{.*}}129{{.*}}128
  %checked = devmem.bound %n max 128
  %a = memref.alloc(%n) : !row
  call @fill_and_show(%a, %k3) : (!row, i32) -> ()
  %b = memref.alloc(%checked) : !row
  call @fill_and_show(%b, %k3) : (!row, i32) -> ()
  return
}

// CHECK-LABEL: @proved_bound
// CHECK: devmem.alloc {{.*}} : memref<128xi8>
// CHECK: scf.for
// CHECK-NOT: devmem.alloc
func.func @proved_bound(%n: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %k4 = arith.constant 4 : i32
  scf.for %i = %c0 to %n step %c32 {
    %tile = affine.min affine_map<(i)[n] -> (32, n - i)>(%i)[%n]
    %a = memref.alloc(%tile) : !row
    func.call @fill_and_show(%a, %k4) : (!row, i32) -> ()
  }
  return
}

// CHECK-LABEL: @lower_bound_only
// CHECK: devmem.alloc {{.*}} : memref<?xi8>
func.func @lower_bound_only(%n: index) {
  %k5 = arith.constant 5 : i32
  %size = affine.max affine_map<()[n] -> (32, n)>()[%n]
  %a = memref.alloc(%size) : !row
  call @fill_and_show(%a, %k5) : (!row, i32) -> ()
  %b = memref.alloc(%size) : !row
  call @fill_and_show(%b, %k5) : (!row, i32) -> ()
  return
}

// The size is valid only where the program has checked it.
// CHECK-LABEL: @guarded
// CHECK-NOT: devmem.alloc
// CHECK: scf.if
// CHECK: devmem.alloc
func.func @guarded(%n: index) {
  %c0 = arith.constant 0 : index
  %k6 = arith.constant 6 : i32
  %valid = arith.cmpi sgt, %n, %c0 : index
  scf.if %valid {
    %a = memref.alloc(%n) : !row
    func.call @fill_and_show(%a, %k6) : (!row, i32) -> ()
  }
  return
}

// CHECK-LABEL: @known_late
// CHECK: devmem.alloc
// CHECK: memref.load
// CHECK: devmem.alloc {{.*}} : memref<?xi8>
// CHECK-NOT: devmem.alloc
func.func @known_late(%n: index) {
  %k7 = arith.constant 7 : i32
  %cell = memref.alloc() : memref<index>
  memref.store %n, %cell[] : memref<index>
  %size = memref.load %cell[] : memref<index>
  %a = memref.alloc(%size) : !row
  call @fill_and_show(%a, %k7) : (!row, i32) -> ()
  %b = memref.alloc(%size) : !row
  call @fill_and_show(%b, %k7) : (!row, i32) -> ()
  return
}

func.func @main() {
  %c40 = arith.constant 40 : index
  %c128 = arith.constant 128 : index
  %minus1 = arith.constant -1 : index
  // OUT:      2
  // OUT-NEXT: 1
  call @known_at_entry(%c40) : (index) -> ()
  // OUT-COUNT-2: 3
  call @declared_bound(%c128) : (index) -> ()
  // OUT-COUNT-2: 4
  call @proved_bound(%c40) : (index) -> ()
  // OUT-COUNT-2: 5
  call @lower_bound_only(%c128) : (index) -> ()
  call @guarded(%minus1) : (index) -> ()
  // OUT-COUNT-2: 7
  call @known_late(%c40) : (index) -> ()
  return
}
func.func @above_bound() {
  %n = arith.constant 129 : index
  call @declared_bound(%n) : (index) -> ()
  return
}
func.func @negative() {
  %n = arith.constant -1 : index
  call @known_at_entry(%n) : (index) -> ()
  return
}
func.func @overflow() {
  %n = arith.constant 4294967296 : index
  call @known_at_entry(%n) : (index) -> ()
  return
}
