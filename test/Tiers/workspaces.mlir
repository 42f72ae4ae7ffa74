// Each space that has a capacity gets a workspace argument of its own, after the default one.

// RUN: devmem-opt %s --devmem-memref-pipeline='caller-workspace=true capacity=1:1KiB,2:1KiB' \
// RUN:   2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: devmem-run %s --fail-on-leak --pipeline-options='caller-workspace=true capacity=1:1KiB,2:1KiB' \
// RUN:   | FileCheck %s --check-prefix=RESULT
// CHECK: func.func @f(%{{.*}}: index, %{{.*}}: memref<?xi8>, %{{.*}}: memref<?xi8, 1>, %{{.*}}: memref<?xi8, 2>) -> i32
// CHECK-NOT: memref.alloc
// CHECK-DAG: func.func @f_workspace_size(%{{[a-z0-9]+}}: index) -> (index, index)
// CHECK-DAG: func.func @f_workspace_size_1(%{{[a-z0-9]+}}: index) -> (index, index)
// CHECK-DAG: func.func @f_workspace_size_2(%{{[a-z0-9]+}}: index) -> (index, index)
// RESULT: 12

// Each can have a static type, and a size that a header gives.
// RUN: sed 's/alloc(%%n)/alloc()/; s/?xi32/100xi32/' %s > %t.mlir
// RUN: devmem-opt %t.mlir --devmem-memref-pipeline='capacity=1:1KiB static-workspace=true workspace-sizes=%t.h' \
// RUN:   | grep 'func.func @f(.*memref<400xi8>, .*memref<64xi8, 1>)'
// RUN: grep -x '#define F_WORKSPACE_BYTES_1 64' %t.h

// Without a capacity there is one, as ever.
// RUN: devmem-opt %s --devmem-memref-pipeline=caller-workspace=true 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ONE --implicit-check-not=workspace_size_
// ONE: func.func @f(%{{[a-z0-9]+}}: index, %{{[a-z0-9]+}}: memref<?xi8{{(, 1)?}}>) -> i32

func.func @f(%n: index) -> i32 {
  %c3 = arith.constant 3 : index
  %five = arith.constant 5 : i32
  %seven = arith.constant 7 : i32
  %fast = memref.alloc() : memref<16xi32, 1>
  %slow = memref.alloc(%n) : memref<?xi32>
  linalg.fill ins(%five : i32) outs(%fast : memref<16xi32, 1>)
  linalg.fill ins(%seven : i32) outs(%slow : memref<?xi32>)
  %a = memref.load %fast[%c3] : memref<16xi32, 1>
  %b = memref.load %slow[%c3] : memref<?xi32>
  %sum = arith.addi %a, %b : i32
  return %sum : i32
}

func.func @main() -> i32 {
  %n = arith.constant 100 : index
  %v = call @f(%n) : (index) -> i32
  return %v : i32
}
