// RUN: %{respell} %s > %t.mlir
// RUN: devmem-opt %t.mlir --devmem-hoist-maps -o %t.once.mlir
// RUN: FileCheck %s < %t.once.mlir
// RUN: devmem-opt %t.once.mlir --devmem-hoist-maps | diff - %t.once.mlir
// RUN: mlir-translate --mlir-to-llvmir %t.once.mlir | grep '^declare.*@devmemMaps' > %t.ll
// RUN: %python %S/../Conversion/Inputs/declarations.py %t.ll %{source}/include | count 7

// Nothing is added where regions run on the host, in a device's module, or where
// the program may not link the runtime.
// RUN: sed 's/\["x86.*"\]/[]/' %t.mlir | devmem-opt --devmem-openmp-pipeline | not grep devmemMaps
// RUN: sed 's/device = false/device = true/' %t.mlir | devmem-opt --devmem-hoist-maps | not grep devmemMaps
// RUN: devmem-opt %t.mlir --devmem-openmp-pipeline=pool=none | not grep devmemMaps
// RUN: devmem-opt %t.mlir --devmem-openmp-pipeline=hoist-maps=false | not grep devmemMaps

// RUN: sed s/@unknown/@devmemMapsTouch/ %t.mlir | not devmem-opt --devmem-hoist-maps 2>&1 \
// RUN:   | FileCheck %s --check-prefix=TAKEN
// TAKEN: error: hoisting maps needs the symbol 'devmemMapsTouch', but that name is taken

module attributes {omp.is_target_device = false, omp.target_triples = ["x86_64-pc-linux-gnu"]} {
llvm.mlir.global internal @array(dense<0> : tensor<100xi32>) : !llvm.array<100 x i32>
llvm.func @unknown()

// CHECK-LABEL: llvm.func @offload
// CHECK: devmemMapsEnter
// CHECK: devmemMapsAddClause
// CHECK: devmemMapsPrepare
// CHECK-NEXT: omp.target
// CHECK: devmemMapsLeave
llvm.func @offload(%array: !llvm.ptr) {
  %map = omp.map.info var_ptr(%array : !llvm.ptr, !llvm.array<100 x i32>) map_clauses(tofrom) capture(ByRef) -> !llvm.ptr
  omp.target map_entries(%map -> %copy : !llvm.ptr) {
    omp.terminator
  }
  llvm.return
}

// One call in front of the host's loop stands for all of its stores.
// CHECK-LABEL: llvm.func @caller
// CHECK: devmemMapsHandOver
// CHECK-NEXT: llvm.call @offload
// CHECK: devmemMapsTouch
// CHECK-NEXT: llvm.br
// CHECK-NOT: devmemMaps
// CHECK: llvm.cond_br
// CHECK: devmemMapsRelease
// CHECK-NEXT: llvm.call @unknown
llvm.func @caller(%count: i32) {
  %array = llvm.mlir.addressof @array : !llvm.ptr
  %one = llvm.mlir.constant(1 : i32) : i32
  llvm.call @offload(%array) : (!llvm.ptr) -> ()
  llvm.br ^loop(%one : i32)
^loop(%i: i32):
  %element = llvm.getelementptr %array[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  llvm.store %i, %element : i32, !llvm.ptr
  %next = llvm.add %i, %one : i32
  %again = llvm.icmp "slt" %next, %count : i32
  llvm.cond_br %again, ^loop(%next : i32), ^end
^end:
  llvm.call @unknown() : () -> ()
  llvm.return
}

// CHECK-LABEL: llvm.func @no_regions
// CHECK-NOT: devmemMaps
llvm.func @no_regions(%pointer: !llvm.ptr) -> i32 {
  %value = llvm.load %pointer : !llvm.ptr -> i32
  llvm.return %value : i32
}
}
