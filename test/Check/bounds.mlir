// RUN: devmem-opt %s --devmem-check --verify-diagnostics -o /dev/null

!pool = !devmem.pool<host>
!storage = !devmem.storage<host>

func.func private @make(%pool: !pool) -> !storage {
  %c64 = arith.constant 64 : index
  // expected-note @below {{allocated here}}
  %s = devmem.storage.alloc %pool, %c64 : !pool -> !storage
  return %s : !storage
}

func.func @storage(%pool: !pool) {
  %c2 = arith.constant 2 : index
  %c32 = arith.constant 32 : index
  %c36 = arith.constant 36 : index
  %s = call @make(%pool) : (!pool) -> !storage
  %fits = devmem.storage.view %s[%c32] : !storage -> memref<8xf32>
  // expected-error @below {{view out of bounds: 32 bytes at offset 36 do not fit in 64}}
  %past = devmem.storage.view %s[%c36] : !storage -> memref<8xf32>
  %t = call @make(%pool) : (!pool) -> !storage
  %halves = devmem.storage.view %t[%c2] : !storage -> memref<8xf16>
  // expected-error @below {{misaligned view: offset 2 is not a multiple of the element's alignment, 4}}
  %words = devmem.storage.view %t[%c2] : !storage -> memref<8xf32>
  return
}

func.func @views() {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %a = memref.alloc() : memref<20xi8> // expected-note {{allocated here}}
  %fits = memref.view %a[%c4][] : memref<20xi8> to memref<4xf32>
  // expected-error @below {{view out of bounds: 16 bytes at offset 8 do not fit in 20}}
  %past = memref.view %a[%c8][] : memref<20xi8> to memref<4xf32>
  %b = memref.alloc() : memref<20xi8> // expected-note {{allocated here}}
  // expected-error @below {{misaligned view: offset 1 is not a multiple of the element's alignment, 4}}
  %odd = memref.view %b[%c1][] : memref<20xi8> to memref<4xf32>
  return
}

func.func @subviews() {
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %a = memref.alloc() : memref<8xf32> // expected-note {{allocated here}}
  %fits = memref.subview %a[%c4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: ?>>
  // expected-error @below {{view out of bounds: it takes indices 5 to 8 of dimension 0, of size 8}}
  %past = memref.subview %a[%c5] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: ?>>
  return
}

func.func @reinterpreted() {
  %a = memref.alloc() : memref<8xf32> // expected-note {{allocated here}}
  %fits = memref.reinterpret_cast %a to offset: [0], sizes: [2, 4], strides: [4, 1]
      : memref<8xf32> to memref<2x4xf32>
  // expected-error @below {{view out of bounds: 36 bytes do not fit in 32}}
  %past = memref.reinterpret_cast %a to offset: [0], sizes: [3, 3], strides: [3, 1]
      : memref<8xf32> to memref<3x3xf32>
  %empty = memref.alloc() : memref<0xf32>
  %base = memref.reinterpret_cast %empty to offset: [0], sizes: [], strides: []
      : memref<0xf32> to memref<f32>
  return
}

func.func @indices(%n: index, %x: f32) {
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  %a = memref.alloc() : memref<8xf32> // expected-note {{allocated here}}
  memref.store %x, %a[%c7] : memref<8xf32>
  // expected-error @below {{access out of bounds: index 8 is outside dimension 0, of size 8}}
  memref.store %x, %a[%c8] : memref<8xf32>
  %b = memref.alloc(%n) : memref<?xf32> // expected-note {{allocated here}}
  %last = arith.subi %n, %c1 : index
  memref.store %x, %b[%last] : memref<?xf32>
  // expected-error @below {{access out of bounds: the index passes the end of dimension 0}}
  memref.store %x, %b[%n] : memref<?xf32>
  return
}

func.func @loops(%n: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc(%n) : memref<?xf32> // expected-note {{allocated here}}
  %b = memref.alloc(%n) : memref<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    %next = arith.addi %i, %c1 : index
    // expected-warning @below {{possible access out of bounds: the index passes the end of dimension 0}}
    memref.store %x, %a[%next] : memref<?xf32>
    %inside = arith.cmpi ult, %next, %n : index
    scf.if %inside {
      memref.store %x, %b[%next] : memref<?xf32>
    }
  }
  return
}

func.func @guarded_by_the_size(%a: memref<4xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c7 = arith.constant 7 : index
  %any = memref.cast %a : memref<4xf32> to memref<?xf32>
  %size = memref.dim %any, %c0 : memref<?xf32>
  %inside = arith.cmpi ult, %c7, %size : index
  scf.if %inside {
    memref.store %x, %any[%c7] : memref<?xf32>
  }
  return
}

func.func @never_runs(%x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc(%c0) : memref<?xf32>
  %n = memref.dim %a, %c0 : memref<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    memref.store %x, %a[%c0] : memref<?xf32>
  }
  affine.for %i = 0 to %n {
    memref.store %x, %a[%c0] : memref<?xf32>
  }
  scf.forall (%i) in (%n) {
    memref.store %x, %a[%c0] : memref<?xf32>
  }
  affine.if affine_set<()[n] : (n - 1 >= 0)>()[%n] {
    memref.store %x, %a[%c0] : memref<?xf32>
  }
  return
}

func.func @raw(%d: i32, %from: i64) {
  %c8 = arith.constant 8 : index
  %c9 = arith.constant 9 : index
  %p = devmem.target_allocmem %d : i32, i64 // expected-note {{allocated here}}
  devmem.target_memcpy %from on %d to %p on %d, %c8
  // expected-error @below {{copy out of bounds: 9 bytes do not fit in 8}}
  devmem.target_memcpy %from on %d to %p on %d, %c9
  return
}
