// RUN: devmem-opt %s --devmem-memref-pipeline --remarks-filter=devmem -o %t 2> %t.log
// RUN: FileCheck %s < %t.log
// RUN: devmem-opt %s --devmem-memref-pipeline -o %t 2>&1 | not grep remark:
// RUN: devmem-opt %s --devmem-memref-pipeline --remarks-filter=devmem --remark-format=yaml --remarks-output-file=%t.yaml -o %t
// RUN: FileCheck %s --check-prefix=YAML < %t.yaml

// YAML: --- !Missed
// YAML: Suggestion:

!buf = memref<16xf32>
func.func private @use(!buf)

func.func @planned() {
  // CHECK-DAG: remarks.mlir:[[@LINE+1]]:8: remark: [Passed] Arena {{.*}}Buffers=2, Bytes=64
  %a = memref.alloc() : !buf
  call @use(%a) : (!buf) -> ()
  %b = memref.alloc() : !buf
  call @use(%b) : (!buf) -> ()
  return
}

func.func @returned() -> !buf {
  // CHECK-DAG: remarks.mlir:[[@LINE+1]]:8: remark: [Missed] {{.*}}it is returned to a caller{{.*}}Suggestion=
  %a = memref.alloc() : !buf
  return %a : !buf
}

func.func @stored(%cell: memref<!buf>) {
  // CHECK-DAG: remarks.mlir:[[@LINE+1]]:8: remark: [Missed] {{.*}}it escapes{{.*}}Suggestion=
  %a = memref.alloc() : !buf
  memref.store %a, %cell[] : memref<!buf>
  return
}

func.func @layout(%v: f32, %i: index) {
  // CHECK-DAG: remarks.mlir:[[@LINE+1]]:8: remark: [Missed] {{.*}}its layout{{.*}}--normalize-memrefs
  %a = memref.alloc() : memref<16xf32, affine_map<(i) -> (i floordiv 4, i mod 4)>>
  memref.store %v, %a[%i] : memref<16xf32, affine_map<(i) -> (i floordiv 4, i mod 4)>>
  return
}

func.func @growing(%n: index, %first: memref<?xf32>) {
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c1 to %n step %c1 iter_args(%old = %first) -> memref<?xf32> {
    // CHECK-DAG: remarks.mlir:[[@LINE+1]]:12: remark: [Missed] {{.*}}it outlives the loop iteration{{.*}}Suggestion=
    %new = memref.alloc(%i) : memref<?xf32>
    %v = memref.load %old[%c1] : memref<?xf32>
    linalg.fill ins(%v : f32) outs(%new : memref<?xf32>)
    scf.yield %new : memref<?xf32>
  }
  return
}

func.func @in_a_kernel(%n: index, %v: f32) {
  gpu.launch blocks(%x, %y, %z) in (%gx = %n, %gy = %n, %gz = %n) threads(%i, %j, %k) in (%bx = %n, %by = %n, %bz = %n) {
    // CHECK-DAG: remarks.mlir:[[@LINE+1]]:10: remark: [Missed] {{.*}}device{{.*}}Suggestion=
    %a = memref.alloc() : !buf
    memref.store %v, %a[%i] : !buf
    gpu.terminator
  }
  return
}
