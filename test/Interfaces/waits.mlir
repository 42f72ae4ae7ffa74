// Two buffers share bytes only if a wait ends the work on the first before the second is used.

// RUN: devmem-opt %{probe} %s --devmem-memref-pipeline --remarks-filter=devmem -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning: --implicit-check-not=error:

!t = memref<1024xi8>
!token = !probe.token
!queue = !probe.queue

// CHECK-DAG: Function=token_awaited | Buffers=2, Bytes=1024,
func.func @token_awaited() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %t = "probe.op"(%a) {effects = "w", starts} : (!t) -> !token
  "probe.op"(%t) {effects = "s", waits} : (!token) -> ()
  "probe.op"(%b) {effects = "w"} : (!t) -> ()
  return
}

// CHECK-DAG: Function=token_in_flight | Buffers=2, Bytes=2048,
func.func @token_in_flight() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %t = "probe.op"(%a) {effects = "w", starts} : (!t) -> !token
  "probe.op"(%b) {effects = "w"} : (!t) -> ()
  "probe.op"(%t) {effects = "s", waits} : (!token) -> ()
  return
}

// CHECK-DAG: Function=other_token | Buffers=2, Bytes=2048,
func.func @other_token(%other: !token) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %t = "probe.op"(%a) {effects = "w", starts} : (!t) -> !token
  "probe.op"(%other) {effects = "s", waits} : (!token) -> ()
  "probe.op"(%b) {effects = "w"} : (!t) -> ()
  "probe.op"(%t) {effects = "s", waits} : (!token) -> ()
  return
}

// A wait for work that starts after the token is a wait for the token.
// CHECK-DAG: Function=token_chain | Buffers=2, Bytes=1024,
func.func @token_chain() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %t = "probe.op"(%a) {effects = "w", starts} : (!t) -> !token
  %u = "probe.op"(%t) {effects = "a", starts} : (!token) -> !token
  "probe.op"(%u) {effects = "s", waits} : (!token) -> ()
  "probe.op"(%b) {effects = "w"} : (!t) -> ()
  return
}

// CHECK-DAG: Function=token_not_chained | Buffers=2, Bytes=2048,
func.func @token_not_chained() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %t = "probe.op"(%a) {effects = "w", starts} : (!t) -> !token
  %u = "probe.op"(%t) {effects = "-", starts} : (!token) -> !token
  "probe.op"(%u) {effects = "s", waits} : (!token) -> ()
  "probe.op"(%b) {effects = "w"} : (!t) -> ()
  "probe.op"(%t) {effects = "s", waits} : (!token) -> ()
  return
}

// One wait ends all earlier work of its queue.
// CHECK-DAG: Function=queue_awaited | Buffers=3, Bytes=2048,
func.func @queue_awaited(%q: !queue) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %c = memref.alloc() : !t
  "probe.op"(%q, %a) {effects = "sw", starts} : (!queue, !t) -> ()
  "probe.op"(%q, %b) {effects = "sw", starts} : (!queue, !t) -> ()
  "probe.op"(%q) {effects = "s", waits} : (!queue) -> ()
  "probe.op"(%c) {effects = "w"} : (!t) -> ()
  return
}

// CHECK-DAG: Function=other_queue | Buffers=2, Bytes=2048,
func.func @other_queue(%q: !queue, %r: !queue) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.op"(%q, %a) {effects = "sw", starts} : (!queue, !t) -> ()
  "probe.op"(%r) {effects = "s", waits} : (!queue) -> ()
  "probe.op"(%b) {effects = "w"} : (!t) -> ()
  "probe.op"(%q) {effects = "s", waits} : (!queue) -> ()
  return
}

// CHECK-DAG: Function=queue_awaited_before | Buffers=2, Bytes=2048,
func.func @queue_awaited_before(%q: !queue) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.op"(%q) {effects = "s", waits} : (!queue) -> ()
  "probe.op"(%q, %a) {effects = "sw", starts} : (!queue, !t) -> ()
  "probe.op"(%b) {effects = "w"} : (!t) -> ()
  "probe.op"(%q) {effects = "s", waits} : (!queue) -> ()
  return
}

// CHECK-DAG: Function=no_signal_awaited | Buffers=3, Bytes=2048,
func.func @no_signal_awaited() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %c = memref.alloc() : !t
  "probe.op"(%a) {effects = "w", starts} : (!t) -> ()
  "probe.op"(%b) {effects = "w", starts} : (!t) -> ()
  "probe.op"() {waits} : () -> ()
  "probe.op"(%c) {effects = "w"} : (!t) -> ()
  return
}

// CHECK-DAG: Function=no_signal_in_flight | Buffers=2, Bytes=2048,
func.func @no_signal_in_flight() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.op"(%a) {effects = "w", starts} : (!t) -> ()
  "probe.op"(%b) {effects = "w"} : (!t) -> ()
  "probe.op"() {waits} : () -> ()
  return
}

// Neither kind of wait ends the other kind of work.
// CHECK-DAG: Function=no_signal_and_queue | Buffers=2, Bytes=2048,
func.func @no_signal_and_queue(%q: !queue) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.op"(%a) {effects = "w", starts} : (!t) -> ()
  "probe.op"(%q) {effects = "s", waits} : (!queue) -> ()
  "probe.op"(%b) {effects = "w"} : (!t) -> ()
  "probe.op"() {waits} : () -> ()
  return
}

// CHECK-DAG: Function=queue_and_no_signal | Buffers=2, Bytes=2048,
func.func @queue_and_no_signal(%q: !queue) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.op"(%q, %a) {effects = "sw", starts} : (!queue, !t) -> ()
  "probe.op"() {waits} : () -> ()
  "probe.op"(%b) {effects = "w"} : (!t) -> ()
  "probe.op"(%q) {effects = "s", waits} : (!queue) -> ()
  return
}

// CHECK-DAG: Function=wait_in_one_arm | Buffers=2, Bytes=2048,
func.func @wait_in_one_arm(%q: !queue, %flag: i1) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.op"(%q, %a) {effects = "sw", starts} : (!queue, !t) -> ()
  scf.if %flag {
    "probe.op"(%q) {effects = "s", waits} : (!queue) -> ()
  }
  "probe.op"(%b) {effects = "w"} : (!t) -> ()
  "probe.op"(%q) {effects = "s", waits} : (!queue) -> ()
  return
}

// CHECK-DAG: Function=custom_ended | Buffers=2, Bytes=1024,
func.func @custom_ended() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.op"(%a) {effects = "w", until_end} : (!t) -> ()
  "probe.op"() {end} : () -> ()
  "probe.op"(%b) {effects = "w"} : (!t) -> ()
  return
}

// CHECK-DAG: Function=custom_in_flight | Buffers=2, Bytes=2048,
func.func @custom_in_flight() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.op"(%a) {effects = "w", until_end} : (!t) -> ()
  "probe.op"(%b) {effects = "w"} : (!t) -> ()
  "probe.op"() {end} : () -> ()
  return
}

// A plugin knows devmem's streams.
// CHECK-DAG: Function=on_stream | Buffers=2, Bytes=2048,
func.func @on_stream(%stream: !devmem.stream) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.op"(%a, %stream) {effects = "w"} : (!t, !devmem.stream) -> ()
  "probe.op"(%b) {effects = "w"} : (!t) -> ()
  devmem.stream.synchronize %stream
  return
}
