// Upstream passes learn what they need from the ops' effects and interfaces.
// RUN: devmem-opt %s --cse | FileCheck %s --check-prefix=CSE
// RUN: devmem-opt %s --loop-invariant-code-motion | FileCheck %s --check-prefix=LICM
// RUN: devmem-opt %s --inline | FileCheck %s --check-prefix=INLINE
// RUN: devmem-opt %s --int-range-optimizations | FileCheck %s --check-prefix=RANGE
// RUN: devmem-opt %s --pass-pipeline='builtin.module(func.func(affine-simplify-min-max))' | FileCheck %s --check-prefix=BOUNDS

// CSE-LABEL: @statistics
// CSE-NEXT: devmem.pool.default
// CSE-NEXT: %[[BEFORE:.*]] = devmem.pool.stat
// CSE-NEXT: devmem.alloc
// CSE-NEXT: %[[AFTER:.*]] = devmem.pool.stat
// CSE-NEXT: return %[[BEFORE]], %[[BEFORE]], %[[AFTER]]
func.func @statistics(%d: i32) -> (index, index, index) {
  %pool = devmem.pool.default %d caching : !devmem.pool<device>
  %same = devmem.pool.default %d caching : !devmem.pool<device>
  %0 = devmem.pool.stat %pool, used : !devmem.pool<device>
  %1 = devmem.pool.stat %same, used : !devmem.pool<device>
  %b = devmem.alloc %d scope(device) from %pool : memref<f32>
  %2 = devmem.pool.stat %pool, used : !devmem.pool<device>
  return %0, %1, %2 : index, index, index
}

// CSE-LABEL: @barrier
// CSE-COUNT-2: memref.load
func.func @barrier(%b: memref<f32>, %stream: !devmem.stream) -> (f32, f32) {
  %0 = memref.load %b[] : memref<f32>
  devmem.stream.synchronize %stream
  %1 = memref.load %b[] : memref<f32>
  return %0, %1 : f32, f32
}

// The loop may not run, so what can fail stays in it.
// LICM-LABEL: @speculation
// LICM:      devmem.storage.address
// LICM-NEXT: scf.for
// LICM-NEXT: devmem.pool.default
// LICM-NEXT: devmem.storage.view
// LICM-NEXT: devmem.size
// LICM-NEXT: devmem.bound
func.func @speculation(%d: i32, %s: !devmem.storage<device>, %n: index) {
  scf.for %i = %n to %n step %n {
    %0 = devmem.pool.default %d caching : !devmem.pool<device>
    %1 = devmem.storage.view %s[%n] : !devmem.storage<device> -> memref<f32>
    %2 = devmem.size %n scale 4
    %3 = devmem.bound %n max 4
    %4 = devmem.storage.address %s : !devmem.storage<device>
  }
  return
}

// INLINE-LABEL: @caller
// INLINE-NEXT: devmem.stream.synchronize
func.func @caller(%stream: !devmem.stream) {
  func.call @callee(%stream) : (!devmem.stream) -> ()
  return
}
func.func private @callee(%stream: !devmem.stream) {
  devmem.stream.synchronize %stream
  return
}

// RANGE-LABEL: @range
// RANGE: devmem.bound
// RANGE: %[[UNKNOWN:.*]] = arith.cmpi slt
// RANGE: return %true, %[[UNKNOWN]]
func.func @range(%n: index) -> (i1, i1) {
  %c128 = arith.constant 128 : index
  %m = devmem.bound %n max 128
  %always = arith.cmpi sle, %m, %c128 : index
  %maybe = arith.cmpi slt, %m, %c128 : index
  return %always, %maybe : i1, i1
}

// BOUNDS-LABEL: @bounds
// BOUNDS: %[[MAYBE:.*]] = affine.min
// BOUNDS-NOT: affine.min
// BOUNDS: return %[[MAYBE]]
func.func @bounds(%d: i32, %n: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %m = devmem.bound %n max 128
  %b = devmem.alloc %d scope(device) (%m) : memref<?xf32>
  %dim = memref.dim %b, %c0 : memref<?xf32>
  %maybe = affine.min affine_map<()[s0] -> (s0, 100)>()[%dim]
  %always = affine.min affine_map<()[s0] -> (s0, 200)>()[%dim]
  return %maybe, %always : index, index
}
