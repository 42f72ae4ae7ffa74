// Where upstream's lowerings, or the checks around them, need care.

// RUN: env OMP_NUM_THREADS=1 devmem-run %s --target=stock | FileCheck %s
// RUN: env OMP_NUM_THREADS=1 devmem-run %s --target=memref | FileCheck %s
// RUN: env OMP_NUM_THREADS=1 devmem-run %s -O3 | FileCheck %s

memref.global constant @wide : memref<3xi96> = dense<[1, 2, 3]>

func.func private @explicit_bzero(i64, i64)

func.func @empty(%rows: index, %columns: index) -> memref<?x?xi32> {
  %buffer = memref.alloc(%rows, %columns) : memref<?x?xi32>
  return %buffer : memref<?x?xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index

  // A reduction takes no more stack each time.
  // CHECK: 2000001
  %times = arith.constant 1000000 : index
  %one = arith.constant 1 : i64
  %total = scf.for %step = %c0 to %times step %c1 iter_args(%before = %one) -> i64 {
    %after = scf.parallel (%i) = (%c0) to (%c2) step (%c1) init (%before) -> i64 {
      scf.reduce(%one : i64) {
      ^bb0(%a: i64, %b: i64):
        %sum = arith.addi %a, %b : i64
        scf.reduce.return %sum : i64
      }
    }
    scf.yield %after : i64
  }
  vector.print %total : i64

  // An empty buffer fits, however long its other side.
  // CHECK-NEXT: 4611686018427387904
  %huge = arith.constant 0x4000000000000000 : index
  %empty = call @empty(%huge, %c0) : (index, index) -> memref<?x?xi32>
  %rows = memref.dim %empty, %c0 : memref<?x?xi32>
  vector.print %rows : index

  // Upstream reads this element at the wrong offset.
  // CHECK-NEXT: 3
  %global = memref.get_global @wide : memref<3xi96>
  %last = memref.load %global[%c2] : memref<3xi96>
  %narrow = arith.trunci %last : i96 to i32
  vector.print %narrow : i32

  // An i128 need not be aligned as the host would align it.
  // CHECK-NEXT: 5
  %c8 = arith.constant 8 : index
  %five = arith.constant 5 : i32
  %size = arith.constant 40 : i64
  %bytes = memref.alloc() {alignment = 16} : memref<40xi8>
  %index = memref.extract_aligned_pointer_as_index %bytes : memref<40xi8> -> index
  %address = arith.index_cast %index : index to i64
  %pair = memref.view %bytes[%c8][] : memref<40xi8> to memref<2xi128>
  call @explicit_bzero(%address, %size) : (i64, i64) -> ()
  %first = memref.load %pair[%c0] : memref<2xi128>
  memref.store %first, %pair[%c1] : memref<2xi128>
  call @explicit_bzero(%address, %size) : (i64, i64) -> ()
  vector.print %five : i32
  return
}
