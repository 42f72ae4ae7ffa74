// RUN: devmem-opt %s --devmem-separate-views --split-input-file -o %t && FileCheck %s < %t
// RUN: devmem-opt %t --devmem-separate-views --split-input-file | diff - %t

// CHECK-LABEL: func @side_by_side(
// CHECK:         %[[A:.*]] = memref.view
// CHECK:         %[[B:.*]] = memref.view
// CHECK:         %[[DA:.*]] = builtin.unrealized_conversion_cast %[[A]]
// CHECK:         %[[PA:.*]] = llvm.extractvalue %[[DA]][1]
// CHECK:         %[[DB:.*]] = builtin.unrealized_conversion_cast %[[B]]
// CHECK:         %[[PB:.*]] = llvm.extractvalue %[[DB]][1]
// CHECK-NEXT:    call @__devmem_nest_0(%[[PA]], %[[PB]], %[[DA]], %[[DB]])
// CHECK-SAME:      arg_attrs = [{llvm.noalias}, {llvm.noalias}, {}, {}]
// CHECK:       func private @__devmem_nest_0(%[[P:.*]]: !llvm.ptr, %[[Q:.*]]: !llvm.ptr,
// CHECK-SAME:    llvm.linkage = #llvm.linkage<internal>, {{(llvm.)?}}passthrough = ["alwaysinline"]
// CHECK:         llvm.insertvalue %[[P]], %{{.*}}[1]
// CHECK:         llvm.insertvalue %[[Q]], %{{.*}}[1]
// CHECK:         linalg.matmul
func.func @side_by_side(%arena: memref<128xi8>) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %a = memref.view %arena[%c0][] : memref<128xi8> to memref<4x4xf32>
  %b = memref.view %arena[%c64][] : memref<128xi8> to memref<4x4xf32>
  linalg.matmul ins(%a, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%b : memref<4x4xf32>)
  return
}

// -----

// An input and an output at one offset get one pointer, and the argument no claim.
// CHECK-LABEL: func @in_place(
// CHECK-NOT:     scf.if
// CHECK:         call @__devmem_nest_0{{.*}} [{llvm.noalias}, {}, {}, {}, {}]} : (!llvm.ptr, !llvm.ptr, !llvm.struct
func.func @in_place(%x: memref<4xf32>, %offset: index) {
  %arena = memref.alloc() : memref<128xi8>
  %a = memref.view %arena[%offset][] : memref<128xi8> to memref<4xf32>
  %b = memref.view %arena[%offset][] : memref<128xi8> to memref<4xf32>
  linalg.add ins(%a, %x : memref<4xf32>, memref<4xf32>) outs(%b : memref<4xf32>)
  return
}

// -----

// The outer loop makes views, so only the inner one is a nest. Its sizes are not known.
// CHECK-LABEL: func @doubtful(
// CHECK:         affine.for
// CHECK-COUNT-2:   llvm.icmp "uge"
// CHECK:           %[[APART:.*]] = llvm.freeze
// CHECK:           scf.if %[[APART]] -> (f32)
// CHECK-NEXT:        call @__devmem_nest_0{{.*}}llvm.noalias
// CHECK:           else
// CHECK-NOT:         llvm.noalias
// CHECK:             call @__devmem_nest_0({{[^{]*}}) -> f32
// CHECK:       func private @__devmem_nest_0
// CHECK:         affine.for
// CHECK:           call @square
func.func private @square(%x: f32) -> f32 {
  %0 = arith.mulf %x, %x : f32
  return %0 : f32
}
func.func @doubtful(%arena: memref<?xi8>, %n: index, %offset: index) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  affine.for %turn = 0 to 4 {
    %a = memref.view %arena[%c0][%n] : memref<?xi8> to memref<?xf32>
    %b = memref.view %arena[%offset][%n] : memref<?xi8> to memref<?xf32>
    %sum = affine.for %i = 0 to %n iter_args(%partial = %zero) -> f32 {
      %x = affine.load %a[%i] : memref<?xf32>
      %y = func.call @square(%x) : (f32) -> f32
      affine.store %y, %b[%i] : memref<?xf32>
      %next = arith.addf %partial, %y : f32
      affine.yield %next : f32
    }
  }
  return
}

// -----

// CHECK-LABEL: func @in_a_loop(
// CHECK:       func private @__devmem_nest_0(%{{.*}}: !llvm.ptr {llvm.noalias}, %{{.*}}: !llvm.ptr {llvm.noalias},
// CHECK-SAME:    "noinline"
// CHECK:       func private @__devmem_nest_1(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr,
// CHECK-SAME:    "alwaysinline"
// CHECK:       func private @__devmem_nest_2(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr,
// CHECK-SAME:    "alwaysinline"
func.func @in_a_loop(%arena: memref<?xi8>, %offset: index) {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  affine.for %turn = 0 to 4 {
    %a = memref.view %arena[%c0][] : memref<?xi8> to memref<256xi8>
    %b = memref.view %arena[%c256][] : memref<?xi8> to memref<256xi8>
    linalg.copy ins(%a : memref<256xi8>) outs(%b : memref<256xi8>)
    %anywhere = memref.view %arena[%offset][] : memref<?xi8> to memref<256xi8>
    linalg.copy ins(%a : memref<256xi8>) outs(%anywhere : memref<256xi8>)
    %c = memref.view %arena[%c0][] : memref<?xi8> to memref<255xi8>
    %d = memref.view %arena[%c256][] : memref<?xi8> to memref<255xi8>
    linalg.copy ins(%c : memref<255xi8>) outs(%d : memref<255xi8>)
  }
  return
}

// -----

// CHECK-LABEL: func @left_alone(
// CHECK-NOT:     __devmem_nest
// CHECK:       module @nested
!row = memref<4xi32>
func.func @left_alone(%arena: memref<128xi8>, %other: memref<128xi8, 1>, %pointer: !llvm.ptr,
                      %n: index, %device: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c12 = arith.constant 12 : index
  %c16 = arith.constant 16 : index
  %a = memref.view %arena[%c0][] : memref<128xi8> to !row
  %b = memref.view %arena[%c16][] : memref<128xi8> to !row
  %overlapping = memref.view %arena[%c12][] : memref<128xi8> to !row
  %same = memref.view %arena[%c0][] : memref<128xi8> to !row
  linalg.copy ins(%a : !row) outs(%overlapping : !row)
  linalg.copy ins(%a : !row) outs(%same : !row)

  // Each of these may reach %b in another way.
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%i] : !row
    memref.store %x, %b[%i] : !row
    func.call @unknown() : () -> ()
  }
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%i] : !row
    memref.store %x, %b[%i] : !row
    llvm.store %x, %pointer : i32, !llvm.ptr
  }
  scf.for %i = %c0 to %n step %c1 {
    %wide = memref.reinterpret_cast %a to offset: [0], sizes: [8], strides: [1] : !row to memref<8xi32>
    %x = memref.load %wide[%i] : memref<8xi32>
    memref.store %x, %b[%i] : !row
  }
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%from = %a) -> !row {
    %x = memref.load %from[%i] : !row
    memref.store %x, %b[%i] : !row
    scf.yield %b : !row
  }
  // Another thread may.
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%i] : !row
    %old = memref.atomic_rmw addi %x, %b[%c0] : (i32, !row) -> i32
  }

  %c = memref.view %other[%c0][] : memref<128xi8, 1> to memref<4xi32, 1>
  %d = memref.view %other[%c16][] : memref<128xi8, 1> to memref<4xi32, 1>
  linalg.copy ins(%c : memref<4xi32, 1>) outs(%d : memref<4xi32, 1>)

  %remote = devmem.alloc %device scope(device) : memref<128xi8>
  %e = memref.view %remote[%c0][] : memref<128xi8> to !row
  %f = memref.view %remote[%c16][] : memref<128xi8> to !row
  linalg.copy ins(%e : !row) outs(%f : !row)

  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    linalg.copy ins(%a : !row) outs(%b : !row)
    func.call @called_by_a_kernel(%a, %b) : (!row, !row) -> ()
    gpu.terminator
  }
  return
}
func.func private @unknown()
func.func @called_by_a_kernel(%a: !row, %b: !row) {
  linalg.copy ins(%a : !row) outs(%b : !row)
  return
}

// A callee's arguments may be views. Its module already has the first name.
// CHECK:         call @__devmem_nest_1{{.*}}llvm.noalias
// CHECK:         func private @__devmem_nest_1
// CHECK:           linalg.copy
module @nested {
  func.func private @__devmem_nest_0(%a: !row, %b: !row) {
    linalg.copy ins(%a : !row) outs(%b : !row)
    return
  }
  func.func @caller(%a: !row) {
    call @__devmem_nest_0(%a, %a) : (!row, !row) -> ()
    return
  }
}
