// An op with an effect on a resource other than memory may still be at work when control has
// passed it.

// RUN: devmem-opt %{probe} %s --devmem-memref-pipeline --remarks-filter=devmem -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning: --implicit-check-not=error:

!t = memref<1024xi8>

// CHECK-DAG: Function=no_resource | Buffers=2, Bytes=1024,
func.func @no_resource() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.plain"(%a) {effects = "w"} : (!t) -> ()
  "probe.plain"(%b) {effects = "w"} : (!t) -> ()
  "probe.plain"() {resource = "a"} : () -> ()
  return
}

// CHECK-DAG: Function=until_last_op | Buffers=2, Bytes=2048,
func.func @until_last_op() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.plain"(%a) {effects = "w", resource = "a"} : (!t) -> ()
  "probe.plain"() {resource = "a"} : () -> ()
  "probe.plain"(%b) {effects = "w"} : (!t) -> ()
  "probe.plain"() {resource = "a"} : () -> ()
  return
}

// CHECK-DAG: Function=after_last_op | Buffers=2, Bytes=1024,
func.func @after_last_op() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.plain"(%a) {effects = "w", resource = "a"} : (!t) -> ()
  "probe.plain"() {resource = "a"} : () -> ()
  "probe.plain"(%b) {effects = "w"} : (!t) -> ()
  "probe.plain"() {resource = "b"} : () -> ()
  return
}

func.func private @start(%buffer: !t) {
  "probe.plain"(%buffer) {effects = "w", resource = "a"} : (!t) -> ()
  return
}
func.func private @wait() {
  "probe.plain"() {resource = "a"} : () -> ()
  return
}

// CHECK-DAG: Function=through_calls | Buffers=2, Bytes=2048,
func.func @through_calls() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  call @start(%a) : (!t) -> ()
  "probe.plain"(%b) {effects = "w"} : (!t) -> ()
  call @wait() : () -> ()
  return
}

// CHECK-DAG: Function=after_calls | Buffers=2, Bytes=1024,
func.func @after_calls() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  call @start(%a) : (!t) -> ()
  call @wait() : () -> ()
  "probe.plain"(%b) {effects = "w"} : (!t) -> ()
  return
}

func.func private @started() -> !t {
  %a = memref.alloc() : !t
  "probe.plain"(%a) {effects = "w", resource = "a"} : (!t) -> ()
  return %a : !t
}

// CHECK-DAG: Function=returned | Buffers=2, Bytes=2048,
func.func @returned() {
  %a = call @started() : () -> !t
  %b = memref.alloc() : !t
  "probe.plain"(%b) {effects = "w"} : (!t) -> ()
  "probe.plain"() {resource = "a"} : () -> ()
  return
}
