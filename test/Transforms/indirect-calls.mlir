// RUN: devmem-run %s --target=memref --fail-on-leak | FileCheck %s

// What an indirect call returns is what its callee returned, and not a copy,
// whether or not that callee is public.

memref.global "private" @global : memref<i32> = dense<0>

func.func private @argument(%m: memref<i32>) -> (memref<i32>, memref<i32>) {
  %g = memref.get_global @global : memref<i32>
  return %m, %g : memref<i32>, memref<i32>
}

func.func @twice(%m: memref<i32>) -> (memref<i32>, memref<i32>) {
  %a = memref.alloc() : memref<i32>
  return %a, %a : memref<i32>, memref<i32>
}

func.func private @try(%f: (memref<i32>) -> (memref<i32>, memref<i32>)) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %m = memref.alloc() : memref<i32>
  %g = memref.get_global @global : memref<i32>
  memref.store %c0, %m[] : memref<i32>
  memref.store %c0, %g[] : memref<i32>
  %a, %b = func.call_indirect %f(%m) : (memref<i32>) -> (memref<i32>, memref<i32>)
  memref.store %c1, %a[] : memref<i32>
  memref.store %c2, %b[] : memref<i32>
  %0 = memref.load %m[] : memref<i32>
  %1 = memref.load %g[] : memref<i32>
  %2 = memref.load %a[] : memref<i32>
  %all = vector.from_elements %0, %1, %2 : vector<3xi32>
  vector.print %all : vector<3xi32>
  return
}

func.func @main() {
  // CHECK: ( 1, 2, 1 )
  %f = func.constant @argument : (memref<i32>) -> (memref<i32>, memref<i32>)
  call @try(%f) : ((memref<i32>) -> (memref<i32>, memref<i32>)) -> ()
  // CHECK: ( 0, 0, 2 )
  %g = func.constant @twice : (memref<i32>) -> (memref<i32>, memref<i32>)
  call @try(%g) : ((memref<i32>) -> (memref<i32>, memref<i32>)) -> ()
  return
}

// Once a function value leaves the module, any caller may be outside it, and
// each result is a buffer of its own.
// RUN: sed 's|^// OPEN: ||' %s | devmem-run --target=memref --fail-on-leak \
// RUN:   | FileCheck %s --check-prefix=COPIES
// COPIES-COUNT-2: ( 0, 0, 1 )
// OPEN: !callee = (memref<i32>) -> (memref<i32>, memref<i32>)
// OPEN: func.func @leaves() -> !callee {
// OPEN:   %f = func.constant @twice : !callee
// OPEN:   return %f : !callee
// OPEN: }
