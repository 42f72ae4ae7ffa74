// RUN: %{respell} %s > %t.mlir
// DEFINE: %{options} =
// DEFINE: %{build-it} = devmem-opt %t.mlir --devmem-openmp-pipeline="%{options}" \
// DEFINE:   --mlir-print-debuginfo --remarks-filter=devmem -o %t.placed.mlir 2> %t.remarks && \
// DEFINE:   %{offload} %t.placed.mlir %t %{link}

// RUN: %{build-it}
// RUN: %{traffic} %t | FileCheck %s --check-prefixes=CHECK,FEW
// RUN: env OMP_DEFAULT_DEVICE=1 %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY < %t.remarks
// RUN: FileCheck %s --check-prefix=IR < %t.placed.mlir

// REDEFINE: %{options} = memref-scope=host hoist-maps=false
// RUN: %{build-it}
// RUN: %{traffic} %t | FileCheck %s --check-prefixes=CHECK,MANY

// IR-COUNT-5: map_clauses({{.*}}is_device_ptr
// IR-NOT: is_device_ptr
// WHY: NotOnDevice {{.*}} Function=lost_writes {{.*}} those writes must be lost

module attributes {omp.is_target_device = false, omp.target_triples = ["x86_64-pc-linux-gnu"]} {

// to += from
func.func private @add(%from: memref<?xi32>, %to: memref<?xi32>) {
  %0 = omp.map.info var_ptr(%from : memref<?xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<?xi32>
  %1 = omp.map.info var_ptr(%to : memref<?xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<?xi32>
  omp.target map_entries(%0 -> %a, %1 -> %b : memref<?xi32>, memref<?xi32>) {
    linalg.add ins(%a, %b : memref<?xi32>, memref<?xi32>) outs(%b : memref<?xi32>)
    omp.terminator
  }
  return
}

func.func private @print(%buffer: memref<?xi32>) {
  %c9 = arith.constant 9 : index
  %value = memref.load %buffer[%c9] : memref<?xi32>
  vector.print %value : i32
  return
}

// The host reads and writes between the regions of a loop, and the buffers swap.
func.func @loop(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %one = arith.constant 1 : i32
  %x = memref.alloc(%n) : memref<?xi32>
  %y = memref.alloc(%n) : memref<?xi32>
  linalg.fill ins(%one : i32) outs(%x : memref<?xi32>)
  linalg.fill ins(%one : i32) outs(%y : memref<?xi32>)
  %last:2 = scf.for %i = %c0 to %c9 step %c1 iter_args(%a = %x, %b = %y) -> (memref<?xi32>, memref<?xi32>) {
    func.call @add(%a, %b) : (memref<?xi32>, memref<?xi32>) -> ()
    %c4 = arith.constant 4 : index
    %now = arith.cmpi eq, %i, %c4 : index
    scf.if %now {
      func.call @print(%b) : (memref<?xi32>) -> ()
      memref.store %one, %b[%c9] : memref<?xi32>
    }
    scf.yield %b, %a : memref<?xi32>, memref<?xi32>
  }
  // CHECK: {{^}}13{{$}}
  // CHECK-NEXT: {{^}}29{{$}}
  call @print(%last#0) : (memref<?xi32>) -> ()
  return
}

func.func private @double(%buffer: memref<64xi32, strided<[1], offset: 32>>) {
  %0 = omp.map.info var_ptr(%buffer : memref<64xi32, strided<[1], offset: 32>>, i32) map_clauses(tofrom) capture(ByRef) -> memref<64xi32, strided<[1], offset: 32>>
  omp.target map_entries(%0 -> %a : memref<64xi32, strided<[1], offset: 32>>) {
    linalg.add ins(%a, %a : memref<64xi32, strided<[1], offset: 32>>, memref<64xi32, strided<[1], offset: 32>>)
        outs(%a : memref<64xi32, strided<[1], offset: 32>>)
    omp.terminator
  }
  return
}

// Only regions touch %t, one of them through a view in a callee.
func.func @through_a_view() {
  %t = memref.alloc() : memref<100xi32>
  %sum = memref.alloca() : memref<i32>
  %0 = omp.map.info var_ptr(%t : memref<100xi32>, i32) map_clauses(from) capture(ByRef) -> memref<100xi32>
  omp.target map_entries(%0 -> %a : memref<100xi32>) {
    %three = arith.constant 3 : i32
    linalg.fill ins(%three : i32) outs(%a : memref<100xi32>)
    omp.terminator
  }
  %part = memref.subview %t[32][64][1] : memref<100xi32> to memref<64xi32, strided<[1], offset: 32>>
  call @double(%part) : (memref<64xi32, strided<[1], offset: 32>>) -> ()
  %1 = omp.map.info var_ptr(%t : memref<100xi32>, i32) map_clauses(to) capture(ByRef) -> memref<100xi32>
  %2 = omp.map.info var_ptr(%sum : memref<i32>, i32) map_clauses(from) capture(ByRef) -> memref<i32>
  omp.target map_entries(%1 -> %a, %2 -> %b : memref<100xi32>, memref<i32>) {
    %zero = arith.constant 0 : i32
    memref.store %zero, %b[] : memref<i32>
    linalg.reduce { arith.addi } ins(%a : memref<100xi32>) outs(%b : memref<i32>) dimensions = [0]
    omp.terminator
  }
  %value = memref.load %sum[] : memref<i32>
  // CHECK-NEXT: {{^}}492{{$}}
  vector.print %value : i32
  return
}

// The clauses name the buffer by its address, as stock MLIR needs them to.
func.func @by_address() {
  %t = memref.alloc() : memref<100xi32>
  %one = llvm.mlir.constant(1 : i64) : i64
  %result = llvm.alloca %one x i32 : (i64) -> !llvm.ptr
  %index = memref.extract_aligned_pointer_as_index %t : memref<100xi32> -> index
  %address = arith.index_cast %index : index to i64
  %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
  %0 = omp.map.info var_ptr(%pointer : !llvm.ptr, !llvm.array<100 x i32>) map_clauses(from) capture(ByRef) -> !llvm.ptr
  omp.target map_entries(%0 -> %a : !llvm.ptr) {
    %seven = llvm.mlir.constant(7 : i32) : i32
    llvm.store %seven, %a : i32, !llvm.ptr
    omp.terminator
  }
  %1 = omp.map.info var_ptr(%pointer : !llvm.ptr, !llvm.array<100 x i32>) map_clauses(to) capture(ByRef) -> !llvm.ptr
  %2 = omp.map.info var_ptr(%result : !llvm.ptr, i32) map_clauses(from) capture(ByRef) -> !llvm.ptr
  omp.target map_entries(%1 -> %a, %2 -> %b : !llvm.ptr, !llvm.ptr) {
    %first = llvm.load %a : !llvm.ptr -> i32
    llvm.store %first, %b : i32, !llvm.ptr
    omp.terminator
  }
  %value = llvm.load %result : !llvm.ptr -> i32
  // CHECK-NEXT: {{^}}7{{$}}
  vector.print %value : i32
  return
}

func.func @lost_writes() {
  %t = memref.alloc() : memref<10xi32>
  %copy = memref.alloc() : memref<10xi32>
  %0 = omp.map.info var_ptr(%t : memref<10xi32>, i32) map_clauses(from) capture(ByRef) -> memref<10xi32>
  omp.target map_entries(%0 -> %a : memref<10xi32>) {
    %five = arith.constant 5 : i32
    linalg.fill ins(%five : i32) outs(%a : memref<10xi32>)
    omp.terminator
  }
  %1 = omp.map.info var_ptr(%t : memref<10xi32>, i32) map_clauses(to) capture(ByRef) -> memref<10xi32>
  omp.target map_entries(%1 -> %a : memref<10xi32>) {
    %six = arith.constant 6 : i32
    linalg.fill ins(%six : i32) outs(%a : memref<10xi32>)
    omp.terminator
  }
  %2 = omp.map.info var_ptr(%copy : memref<10xi32>, i32) map_clauses(from) capture(ByRef) -> memref<10xi32>
  omp.target map_entries(%1 -> %a, %2 -> %b : memref<10xi32>, memref<10xi32>) {
    linalg.copy ins(%a : memref<10xi32>) outs(%b : memref<10xi32>)
    omp.terminator
  }
  %any = memref.cast %copy : memref<10xi32> to memref<?xi32>
  // CHECK-NEXT: {{^}}5{{$}}
  call @print(%any) : (memref<?xi32>) -> ()
  return
}

func.func @main() -> i32 {
  %n = arith.constant 1000 : index
  call @loop(%n) : (index) -> ()
  call @through_a_view() : () -> ()
  call @by_address() : () -> ()
  call @lost_writes() : () -> ()
  %zero = arith.constant 0 : i32
  return %zero : i32
}
}

// The loop's two buffers go out once. One comes back and goes out again where the host
// touches it, and one comes back at the end. Otherwise each of nine calls moves both, both ways.
// FEW-NEXT: moved=20128,
// MANY-NEXT: moved=146{{...}},

// The programs crash in their first region with Debian's 23, as those of flang do.
// UNSUPPORTED: mlir-23
