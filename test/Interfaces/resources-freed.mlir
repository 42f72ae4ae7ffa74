// An explicit free ends the work of an op with an effect on a resource other than memory.

// RUN: devmem-opt %{probe} %s --devmem-memref-pipeline --remarks-filter=devmem -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning: --implicit-check-not=error:

!t = memref<1024xi8>

// CHECK-DAG: Function=freed_after_wait | Buffers=2, Bytes=2048,
func.func @freed_after_wait(%in: !t, %out0: !t, %out1: !t) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.plain"(%in, %a) {effects = "rw"} : (!t, !t) -> ()
  "probe.plain"(%a, %out0) {effects = "rw", resource = "a"} : (!t, !t) -> ()
  "probe.plain"(%in, %b) {effects = "rw"} : (!t, !t) -> ()
  "probe.plain"(%b, %out1) {effects = "rw", resource = "a"} : (!t, !t) -> ()
  "probe.plain"() {resource = "a"} : () -> ()
  memref.dealloc %a : !t
  memref.dealloc %b : !t
  return
}

// CHECK-DAG: Function=freed_between | Buffers=2, Bytes=1024,
func.func @freed_between() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.plain"(%a) {effects = "w", resource = "a"} : (!t) -> ()
  "probe.plain"() {resource = "a"} : () -> ()
  memref.dealloc %a : !t
  "probe.plain"(%b) {effects = "w", resource = "a"} : (!t) -> ()
  "probe.plain"() {resource = "a"} : () -> ()
  memref.dealloc %b : !t
  return
}

// The free counts, even where it is later than the last op on the resource.
// CHECK-DAG: Function=freed_late | Buffers=2, Bytes=2048,
func.func @freed_late() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.plain"(%a) {effects = "w", resource = "a"} : (!t) -> ()
  "probe.plain"(%b) {effects = "w"} : (!t) -> ()
  memref.dealloc %b : !t
  memref.dealloc %a : !t
  return
}

// CHECK-DAG: Function=freed_in_loop | Buffers=1, Bytes=1024,
func.func @freed_in_loop() {
  affine.for %i = 0 to 4 {
    %a = memref.alloc() : !t
    "probe.plain"(%a) {effects = "w", resource = "a"} : (!t) -> ()
    "probe.plain"() {resource = "a"} : () -> ()
    memref.dealloc %a : !t
  }
  return
}

func.func private @start(%buffer: !t) {
  "probe.plain"(%buffer) {effects = "w", resource = "a"} : (!t) -> ()
  return
}

// CHECK-DAG: Function=through_call | Buffers=2, Bytes=2048,
func.func @through_call() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  call @start(%a) : (!t) -> ()
  "probe.plain"(%b) {effects = "w"} : (!t) -> ()
  memref.dealloc %b : !t
  memref.dealloc %a : !t
  return
}
