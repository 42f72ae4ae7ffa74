// RUN: devmem-opt %s --devmem-memref-pipeline | FileCheck %s --check-prefix=OFF
// RUN: devmem-opt %s --devmem-memref-pipeline=reorder=true | FileCheck %s
// RUN: devmem-run %s --fail-on-leak --pipeline-options=reorder=true \
// RUN:   | FileCheck %s --check-prefix=OUT --match-full-lines

!wide = memref<1024xi32>

// Two independent chains, written breadth first.
// OFF-LABEL: @independent
// OFF: memref.alloc() {{.*}} : memref<8192xi8>
// CHECK-LABEL: @independent
// CHECK: memref.alloc() {{.*}} : memref<4096xi8>
func.func @independent(%in: memref<i32>, %out: memref<i32>) {
  %a = memref.alloc() : !wide
  %b = memref.alloc() : !wide
  linalg.broadcast ins(%in : memref<i32>) outs(%a : !wide) dimensions = [0]
  %k2 = arith.constant 2 : i32
  %v = memref.load %in[] : memref<i32>
  %w = arith.muli %v, %k2 : i32
  linalg.fill ins(%w : i32) outs(%b : !wide)
  linalg.dot ins(%a, %a : !wide, !wide) outs(%out : memref<i32>)
  linalg.dot ins(%b, %b : !wide, !wide) outs(%out : memref<i32>)
  return
}

// The arguments may be one buffer, so both reads of %in precede both writes.
// CHECK-LABEL: @arguments_may_alias
// CHECK: memref.alloc() {{.*}} : memref<8192xi8>
func.func @arguments_may_alias(%in: memref<i32>, %out: memref<i32>) {
  %a = memref.alloc() : !wide
  %b = memref.alloc() : !wide
  linalg.broadcast ins(%in : memref<i32>) outs(%a : !wide) dimensions = [0]
  linalg.broadcast ins(%in : memref<i32>) outs(%b : !wide) dimensions = [0]
  linalg.dot ins(%a, %a : !wide, !wide) outs(%out : memref<i32>)
  linalg.dot ins(%b, %b : !wide, !wide) outs(%out : memref<i32>)
  return
}

// The result is larger than both chains, but is not in the arena.
// OFF-LABEL: @large_result
// OFF: memref.alloc() {{.*}} : memref<8192xi8>
// CHECK-LABEL: @large_result
// CHECK: memref.alloc() {{.*}} : memref<4096xi8>
func.func @large_result(%k: i32, %sum: memref<i32>) -> memref<4096xi32> {
  %a = memref.alloc() : !wide
  %b = memref.alloc() : !wide
  linalg.fill ins(%k : i32) outs(%a : !wide)
  linalg.fill ins(%k : i32) outs(%b : !wide)
  linalg.add ins(%a, %a : !wide, !wide) outs(%a : !wide)
  linalg.add ins(%b, %b : !wide, !wide) outs(%b : !wide)
  linalg.dot ins(%a, %a : !wide, !wide) outs(%sum : memref<i32>)
  linalg.dot ins(%b, %b : !wide, !wide) outs(%sum : memref<i32>)
  %result = memref.alloc() : memref<4096xi32>
  linalg.broadcast ins(%sum : memref<i32>) outs(%result : memref<4096xi32>) dimensions = [0]
  return %result : memref<4096xi32>
}

// The fill waits for nothing, but stays late: until then the chains lie in the result.
// CHECK-LABEL: @late_fill
// CHECK: memref.alloc() {{.*}} : memref<16384xi8>
// CHECK-NOT: memref.alloc()
// CHECK: return
func.func @late_fill(%k: i32, %sum: memref<i32>) -> memref<4096xi32> {
  %a = memref.alloc() : !wide
  %b = memref.alloc() : !wide
  linalg.fill ins(%k : i32) outs(%a : !wide)
  linalg.fill ins(%k : i32) outs(%b : !wide)
  linalg.add ins(%a, %a : !wide, !wide) outs(%a : !wide)
  linalg.add ins(%b, %b : !wide, !wide) outs(%b : !wide)
  linalg.dot ins(%a, %a : !wide, !wide) outs(%sum : memref<i32>)
  linalg.dot ins(%b, %b : !wide, !wide) outs(%sum : memref<i32>)
  %result = memref.alloc() {alignment = 64} : memref<4096xi32>
  linalg.fill ins(%k : i32) outs(%result : memref<4096xi32>)
  %c9 = arith.constant 9 : index
  %total = memref.load %sum[] : memref<i32>
  memref.store %total, %result[%c9] : memref<4096xi32>
  return %result : memref<4096xi32>
}

// Another thread may wait for an atomic or a barrier, to read what this one has written.
// CHECK-LABEL: @atomic
// CHECK: memref.alloc() {{.*}} : memref<8256xi8>
func.func @atomic(%k: i32, %in: memref<i32>, %out: memref<i32>) {
  %a = memref.alloc() : !wide
  %b = memref.alloc() : !wide
  %flag = memref.alloc() : memref<i32>
  memref.store %k, %flag[] : memref<i32>
  linalg.broadcast ins(%in : memref<i32>) outs(%a : !wide) dimensions = [0]
  linalg.broadcast ins(%flag : memref<i32>) outs(%b : !wide) dimensions = [0]
  %old = memref.atomic_rmw addi %k, %flag[] : (i32, memref<i32>) -> i32
  linalg.dot ins(%a, %a : !wide, !wide) outs(%out : memref<i32>)
  linalg.dot ins(%b, %b : !wide, !wide) outs(%out : memref<i32>)
  return
}

// CHECK-LABEL: @implicit_barrier
// CHECK: memref.alloc() {{.*}} : memref<8192xi8>
func.func @implicit_barrier(%k: i32, %in: memref<i32>, %out: memref<i32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : !wide
  %b = memref.alloc() : !wide
  %own = memref.alloca() : memref<i32>
  memref.store %k, %own[] : memref<i32>
  linalg.broadcast ins(%in : memref<i32>) outs(%a : !wide) dimensions = [0]
  linalg.broadcast ins(%own : memref<i32>) outs(%b : !wide) dimensions = [0]
  omp.wsloop {
    omp.loop_nest (%i) : index = (%c0) to (%c1) step (%c1) {
      omp.yield
    }
  }
  linalg.dot ins(%a, %a : !wide, !wide) outs(%out : memref<i32>)
  linalg.dot ins(%b, %b : !wide, !wide) outs(%out : memref<i32>)
  return
}

// OUT:      5121
// OUT-NEXT: 2049
// OUT-NEXT: 10241
// OUT-NEXT: 18433
func.func @main() {
  %k1 = arith.constant 1 : i32
  %x = memref.alloca() : memref<i32>
  memref.store %k1, %x[] : memref<i32>
  call @independent(%x, %x) : (memref<i32>, memref<i32>) -> ()
  %v = memref.load %x[] : memref<i32>
  vector.print %v : i32
  memref.store %k1, %x[] : memref<i32>
  call @arguments_may_alias(%x, %x) : (memref<i32>, memref<i32>) -> ()
  %w = memref.load %x[] : memref<i32>
  vector.print %w : i32
  %result = call @large_result(%k1, %x) : (i32, memref<i32>) -> memref<4096xi32>
  %c9 = arith.constant 9 : index
  %r = memref.load %result[%c9] : memref<4096xi32>
  vector.print %r : i32
  %late = call @late_fill(%k1, %x) : (i32, memref<i32>) -> memref<4096xi32>
  %l = memref.load %late[%c9] : memref<4096xi32>
  vector.print %l : i32
  return
}
