// RUN: env MALLOC_PERTURB_=165 devmem-run %s --target=memref --fail-on-leak | FileCheck %s
// RUN: devmem-run %s --target=openmp --plan=false --fail-on-leak | FileCheck %s

// Each buffer lives in one exit block, and only that block returns it.
func.func private @exits(%early: i1) -> memref<i32> {
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  cf.cond_br %early, ^first, ^second
^first:
  %a = memref.alloc() : memref<i32>
  memref.store %c1, %a[] : memref<i32>
  return %a : memref<i32>
^second:
  %b = memref.alloc() : memref<i32>
  memref.store %c2, %b[] : memref<i32>
  return %b : memref<i32>
}

// The last iteration's buffer is read through its address, after the next one
// is allocated.
func.func private @carried_address(%first: memref<i32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %first) -> memref<i32> {
    %address = memref.extract_aligned_pointer_as_index %old : memref<i32> -> index
    %integer = arith.index_cast %address : index to i64
    %pointer = llvm.inttoptr %integer : i64 to !llvm.ptr
    %new = memref.alloc() : memref<i32>
    %number = arith.index_cast %i : index to i32
    memref.store %number, %new[] : memref<i32>
    %value = llvm.load %pointer : !llvm.ptr -> i32
    vector.print %value : i32
    scf.yield %new : memref<i32>
  }
  return
}

// The last that is heard of the buffer is an argument that nothing uses.
func.func @unused_argument() {
  scf.execute_region {
    %a = memref.alloc() : memref<i32>
    scf.execute_region {
      cf.br ^next(%a : memref<i32>)
    ^next(%unused: memref<i32>):
      scf.yield
    }
    scf.yield
  }
  return
}

func.func @main() {
  %false = arith.constant false
  %m = call @exits(%false) : (i1) -> memref<i32>
  // CHECK:      2
  // CHECK-NEXT: 0
  // CHECK-NEXT: 1
  call @carried_address(%m) : (memref<i32>) -> ()
  return
}
