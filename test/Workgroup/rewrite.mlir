// What an arena looks like in each kind of kernel.

// RUN: devmem-opt %s --split-input-file --devmem-memref-pipeline --remarks-filter=devmem -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK --implicit-check-not=remark:
// RUN: FileCheck %s --implicit-check-not=memref.alloc --implicit-check-not=memref.dealloc < %t
// RUN: devmem-opt %t --split-input-file --devmem-plan | diff %t -

// Without a plan, an allocation still needs a place.
// RUN: devmem-opt %s --split-input-file --devmem-memref-pipeline=plan=false | grep 'memref.global.*memref<65536xi8'
// RUN: devmem-opt %s --split-input-file --devmem-cuda-pipeline=plan-workgroup=false | not grep memref.view

// CHECK: memref.global "private" @devmem_workgroup : memref<32768xi8, 3> = uninitialized {alignment = 128 : i64}
// CHECK-LABEL: func @launch
// CHECK: gpu.launch
// CHECK-NOT: workgroup(
// CHECK-SAME: private(
// CHECK: %[[GLOBAL:.*]] = memref.get_global @devmem_workgroup
// CHECK: %[[ARENA:.*]] = memref.memory_space_cast %[[GLOBAL]]
// CHECK-COUNT-2: memref.view %[[ARENA]][%c0{{[_0-9]*}}]
!s = memref<8192xf32, #gpu.address_space<workgroup>>
func.func @launch(%v: f32, %n: index) {
  // REMARK: remark: [Passed] Arena {{.*}}Function=launch {{.*}}Buffers=2, Bytes=32768, LowerBound=32768, Memory=workgroup
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
      threads(%t, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n)
      workgroup(%a: !s) private(%own: memref<1xf32, 5>) {
    %b = memref.alloc() : !s
    memref.store %v, %a[%t] : !s
    gpu.barrier
    memref.store %v, %b[%t] : !s
    memref.dealloc %b : !s
    gpu.terminator
  }
  return
}

// -----

gpu.module @kernels {
  // What is not planned keeps its place and its attributes.
  // CHECK-LABEL: func @mixed
  // CHECK-SAME: workgroup(%{{.*}} : memref<4xf32, strided<[2]>, 3> {llvm.align = 8 : i64},
  // CHECK-SAME: %[[ARENA:.*]] : memref<515xi8, 3> {llvm.align = 512 : i64}) private(
  // CHECK-DAG: memref.view %[[ARENA]][%c512][] {{.*}} to memref<3xi8, 3>
  // CHECK-DAG: %[[NAMED:.*]] = memref.memory_space_cast %[[ARENA]]
  // CHECK-DAG: memref.view %[[NAMED]][%c0{{[_0-9]*}}][] {{.*}} to memref<64xi64, #gpu.address_space<workgroup>>
  // REMARK: remark: [Missed] NotPlanned {{.*}}it has a layout
  // REMARK: remark: [Passed] Arena {{.*}}Buffers=3, Bytes=515, LowerBound=515
  gpu.func @mixed(%v: f32, %byte: i8, %word: i64, %i: index)
      workgroup(%bytes: memref<3xi8, 3>, %strided: memref<4xf32, strided<[2]>, 3> {llvm.align = 8},
                %aligned: memref<4xf32, 3> {llvm.align = 512})
      private(%own: memref<1xf32, 5>) kernel {
    %words = memref.alloc() : memref<64xi64, #gpu.address_space<workgroup>>
    memref.store %byte, %bytes[%i] : memref<3xi8, 3>
    memref.store %v, %strided[%i] : memref<4xf32, strided<[2]>, 3>
    memref.store %v, %aligned[%i] : memref<4xf32, 3>
    gpu.barrier
    memref.store %byte, %bytes[%i] : memref<3xi8, 3>
    memref.store %word, %words[%i] : memref<64xi64, #gpu.address_space<workgroup>>
    gpu.return
  }

  // CHECK-LABEL: func @nothing_to_gain
  // CHECK-SAME: workgroup(%{{.*}} : memref<4xf32, 3>, %{{.*}} : memref<4xf32, 3>) kernel
  // CHECK-NOT: memref.view
  gpu.func @nothing_to_gain(%v: f32, %i: index) workgroup(%a: memref<4xf32, 3>, %b: memref<4xf32, 3>) kernel {
    %t = gpu.thread_id x
    %few = arith.cmpi ult, %t, %i : index
    scf.if %few {
      memref.store %v, %a[%t] : memref<4xf32, 3>
      // REMARK: rewrite.mlir{{.*}}: remark: [Missed] NotShared {{.*}}scf.if at {{.*}}some threads may not reach this barrier
      // REMARK: remark: [Passed] Arena {{.*}}Buffers=2, Bytes=32,
      gpu.barrier
      memref.store %v, %b[%t] : memref<4xf32, 3>
    }
    gpu.return
  }

  // CHECK-LABEL: func @no_kernel
  // CHECK-NOT: memref.view
  // REMARK: remark: [Missed] NotPlanned {{.*}}its function is no kernel
  gpu.func @no_kernel(%v: f32, %i: index) workgroup(%a: memref<4xf32, 3>) {
    memref.store %v, %a[%i] : memref<4xf32, 3>
    gpu.return
  }

  // CHECK-LABEL: func @spirv
  // CHECK-NOT: memref.view
  // REMARK: remark: [Missed] NotPlanned {{.*}}its kernel is for SPIR-V
  gpu.func @spirv(%v: f32, %i: index) workgroup(%a: memref<4xf32, 3>) kernel
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 1, 1]>} {
    memref.store %v, %a[%i] : memref<4xf32, 3>
    gpu.return
  }
}
