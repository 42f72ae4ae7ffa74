// RUN: devmem-opt %{probe} %s --devmem-split-lifetimes | FileCheck %s --check-prefix=SPLIT
// RUN: devmem-opt %{probe} %s --devmem-elide-copies | FileCheck %s --check-prefix=ELIDE

!t = memref<8x8xi32>

// SPLIT-LABEL: @overwritten(
// SPLIT: %[[FIRST:.*]] = memref.alloc
// SPLIT: "probe.op"(%[[FIRST]], %arg0)
// SPLIT: %[[SECOND:.*]] = memref.alloc
// SPLIT: "probe.op"(%[[SECOND]])
// SPLIT: "probe.op"(%[[SECOND]], %arg0)
func.func @overwritten(%out: !t) {
  %a = memref.alloc() : !t
  "probe.op"(%a) {effects = "o"} : (!t) -> ()
  "probe.op"(%a, %out) {effects = "rw"} : (!t, !t) -> ()
  "probe.op"(%a) {effects = "o"} : (!t) -> ()
  "probe.op"(%a, %out) {effects = "rw"} : (!t, !t) -> ()
  return
}

// SPLIT-LABEL: @partly_written(
// SPLIT: memref.alloc
// SPLIT-NOT: memref.alloc
// SPLIT: return
func.func @partly_written(%out: !t) {
  %a = memref.alloc() : !t
  "probe.op"(%a) {effects = "o"} : (!t) -> ()
  "probe.op"(%a, %out) {effects = "rw"} : (!t, !t) -> ()
  "probe.op"(%a) {effects = "w"} : (!t) -> ()
  "probe.op"(%a, %out) {effects = "rw"} : (!t, !t) -> ()
  return
}

// ELIDE-LABEL: @any_strides(
// ELIDE-NOT: linalg.transpose
// ELIDE: %[[VIEW:.*]] = memref.reinterpret_cast {{.*}} strides: [1, 8]
// ELIDE-NOT: linalg.transpose
// ELIDE: "probe.op"(%[[VIEW]], %{{.*}})
func.func @any_strides() -> !t {
  %in = memref.alloc() : !t
  %a = memref.alloc() : !t
  %out = memref.alloc() : !t
  "probe.op"(%in) {effects = "o", any_strides} : (!t) -> ()
  linalg.transpose ins(%in : !t) outs(%a : !t) permutation = [1, 0]
  "probe.op"(%a, %out) {effects = "ro", any_strides} : (!t, !t) -> ()
  return %out : !t
}

// ELIDE-LABEL: @fixed_strides(
// ELIDE: linalg.transpose {{.*}} outs(%[[COPY:[a-z_0-9]*]] :
// ELIDE: "probe.op"(%[[COPY]], %{{.*}})
func.func @fixed_strides() -> !t {
  %in = memref.alloc() : !t
  %a = memref.alloc() : !t
  %out = memref.alloc() : !t
  "probe.op"(%in) {effects = "o", any_strides} : (!t) -> ()
  linalg.transpose ins(%in : !t) outs(%a : !t) permutation = [1, 0]
  "probe.op"(%a, %out) {effects = "ro"} : (!t, !t) -> ()
  return %out : !t
}
