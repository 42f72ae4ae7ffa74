// What becomes of attributes and scopes when allocations turn into arguments.

// RUN: devmem-opt %s --devmem-results-to-arguments --devmem-import --devmem-plan=report=%t.json | FileCheck %s
// RUN: FileCheck %s --check-prefix=REPORT < %t.json
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --check-prefix=OUT --match-full-lines

// REPORT: Sizes are dynamic, and shown with every run-time extent at 64.

// CHECK: func @make(%arg0: i32, %arg1: memref<4xi32> {devmem.scope = #devmem.scope<host>}, %arg2: memref<?xi8>)
func.func @make(%v: i32) -> memref<4xi32> attributes {devmem.caller_workspace} {
  %host = arith.constant -1 : i32
  %result = devmem.alloc %host scope(host) : memref<4xi32>
  linalg.fill ins(%v : i32) outs(%result : memref<4xi32>)
  return %result : memref<4xi32>
}

// Every size is that of the argument, so the caller can compute the arena's.
// CHECK-LABEL: func private @last
// CHECK-NOT: devmem.alloc
// CHECK: return
func.func private @last(%rows: memref<?x4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %flat = memref.collapse_shape %rows [[0, 1]] : memref<?x4xi32> into memref<?xi32>
  %n = memref.dim %flat, %c0 : memref<?xi32>
  %a = memref.alloc(%n) : memref<?xi32>
  linalg.add ins(%flat, %flat : memref<?xi32>, memref<?xi32>) outs(%a : memref<?xi32>)
  %v = memref.load %a[%c3] : memref<?xi32>
  return %v : i32
}

// CHECK-LABEL: func @main
// CHECK: call @last({{.*}}) {arg_attrs = [{test.mark}, {}]}
// OUT: 6
func.func @main() {
  %three = arith.constant 3 : i32
  %made = call @make(%three) : (i32) -> memref<4xi32>
  %row = memref.expand_shape %made [[0, 1]] output_shape [1, 4] : memref<4xi32> into memref<1x4xi32>
  %rows = memref.cast %row : memref<1x4xi32> to memref<?x4xi32>
  %v = call @last(%rows) {arg_attrs = [{test.mark}]} : (memref<?x4xi32>) -> i32
  vector.print %v : i32
  return
}
