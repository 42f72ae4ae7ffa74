// The planner leaves bounds on the functions that are marked devmem.peaks, and fit judges by them.

// RUN: devmem-opt %s --devmem-import --devmem-plan --mlir-print-local-scope | FileCheck %s
// RUN: devmem-opt %s --devmem-import --devmem-plan=across-calls=false | FileCheck %s --check-prefix=OWN

// The allocator's count is the bound of @results, with all of its padding.
// RUN: devmem-run %s --target=memref --stats 2>&1 | FileCheck %s --check-prefix=STATS
// STATS: peak-bytes=12416

!small = memref<1024xf32>
!large = memref<2048xf32>
!any = memref<?xf32>

// CHECK:      func.func @results(
// CHECK-SAME: bytes = 12288 : i64, largest = [{at = loc("result"), bytes = 8192 : i64}, {at = loc("input"), bytes = 4096 : i64}]
// CHECK-SAME: memory = "host", op = "linalg.broadcast", padding = 128 : i64}]
func.func @results(%x: f32) -> memref<2x1024xf32> attributes {devmem.peaks} {
  %a = memref.alloc() : !small loc("input")
  linalg.fill ins(%x : f32) outs(%a : !small)
  %b = memref.alloc() {alignment = 64} : memref<2x1024xf32> loc("result")
  linalg.broadcast ins(%a : !small) outs(%b : memref<2x1024xf32>) dimensions = [0]
  return %b : memref<2x1024xf32>
}

// CHECK-NOT: devmem.peaks
// CHECK:     func.func @main() {
func.func @main() {
  %x = arith.constant 1.0 : f32
  %b = call @results(%x) : (f32) -> memref<2x1024xf32>
  return
}

// A function counts what it hands up, and its caller names the callee's op.
// CHECK:      func.func private @helper(%{{.*}}: f32, %{{.*}}: memref<1024xf32>, %{{.*}}: memref<2048xf32>)
// CHECK-SAME: bytes = 12288 : i64, largest
// OWN:        func.func private @helper(%{{[^,]*}}: f32) -> {{.*}} bytes = 12288 : i64, largest
func.func private @helper(%x: f32) -> !small attributes {devmem.peaks} {
  %a = memref.alloc() : !large
  linalg.fill ins(%x : f32) outs(%a : !large)
  %half = memref.subview %a[0] [1024] [2] : !large to memref<1024xf32, strided<[2]>>
  %b = memref.alloc() : !small
  linalg.exp ins(%half : memref<1024xf32, strided<[2]>>) outs(%b : !small)
  return %b : !small
}
// CHECK: func.func @calls({{.*}} bytes = 12288 : i64, largest {{.*}} op = "linalg.exp"
// OWN:   func.func @calls({{.*}} bytes = 12288 : i64, largest {{.*}} op = "linalg.exp"
func.func @calls(%x: f32, %y: !small) attributes {devmem.peaks} {
  %b = call @helper(%x) : (f32) -> !small
  linalg.sqrt ins(%b : !small) outs(%y : !small)
  return
}

// A result keeps all of the buffer that it views. The stack counts too.
func.func @view(%x: f32) -> memref<1xf32, strided<[1]>> {
  %a = memref.alloc() : !large
  linalg.fill ins(%x : f32) outs(%a : !large)
  %one = memref.subview %a[0] [1] [1] : !large to memref<1xf32, strided<[1]>>
  return %one : memref<1xf32, strided<[1]>>
}
// CHECK: func.func @keeps_view({{.*}} bytes = 12288 : i64, largest
func.func @keeps_view(%x: f32, %i: index) -> f32 attributes {devmem.peaks} {
  %one = call @view(%x) : (f32) -> memref<1xf32, strided<[1]>>
  %stack = memref.alloca() : !small
  linalg.fill ins(%x : f32) outs(%stack : !small)
  %v = memref.load %one[%i] : memref<1xf32, strided<[1]>>
  return %v : f32
}

// The bound that a caller declares holds for the sizes in its callee.
func.func @use(%a: !any, %b: !any) {
  memref.copy %a, %b : !any to !any
  return
}
func.func private @longer(%x: !any) {
  %c0 = arith.constant 0 : index
  %c24 = arith.constant 24 : index
  %n = memref.dim %x, %c0 : !any
  %more = arith.addi %n, %c24 : index
  %a = memref.alloc(%n) : !any
  %b = memref.alloc(%more) : !any
  call @use(%a, %b) : (!any, !any) -> ()
  return
}
// CHECK: func.func @declared({{.*}} bytes = 8128 : i64, largest {{.*}} padding = 64 : i64}]
// OWN:   func.func @declared({{.*}} bytes = 8128 : i64, largest {{.*}} padding = 64 : i64}]
func.func @declared(%x: !any) attributes {devmem.peaks} {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : !any
  %bounded = devmem.bound %n max 1000
  call @longer(%x) : (!any) -> ()
  return
}

// One caller without a bound is enough for there to be none.
func.func private @shared(%n: index) {
  %a = memref.alloc(%n) : !any loc("any size")
  call @use(%a, %a) : (!any, !any) -> ()
  return
}
// CHECK: func.func @undeclared({{.*}} unbounded = loc("any size")
func.func @undeclared(%n: index) attributes {devmem.peaks} {
  %c8 = arith.constant 8 : index
  call @shared(%c8) : (index) -> ()
  call @shared(%n) : (index) -> ()
  return
}

// CHECK: func.func @recursive({{.*}} unbounded = loc("each level")
func.func @recursive(%again: i1, %x: f32) attributes {devmem.peaks} {
  %a = memref.alloc() : !small loc("each level")
  linalg.fill ins(%x : f32) outs(%a : !small)
  scf.if %again {
    func.call @recursive(%again, %x) : (i1, f32) -> ()
  }
  linalg.exp ins(%a : !small) outs(%a : !small)
  return
}

// CHECK: func.func @threads({{.*}} unbounded = loc("each thread")
func.func @threads(%n: index, %x: f32) attributes {devmem.peaks} {
  scf.forall (%i) in (%n) {
    %a = memref.alloc() : !small loc("each thread")
    linalg.fill ins(%x : f32) outs(%a : !small)
  }
  return
}

// CHECK: func.func @workspace({{.*}} bytes = 4096 : i64, largest {{.*}} padding = 0 : i64}]
func.func @workspace(%x: f32, %y: !small) attributes {devmem.peaks, devmem.caller_workspace} {
  %a = memref.alloc() : !small
  linalg.fill ins(%x : f32) outs(%a : !small)
  linalg.exp ins(%a : !small) outs(%y : !small)
  return
}

// CHECK: func.func @nothing() attributes {devmem.peaks = []}
func.func @nothing() attributes {devmem.peaks = [1, {bytes = "many"}]} {
  return
}
