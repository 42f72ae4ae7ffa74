// The checker follows memory that a dialect allocates and frees itself.

// RUN: devmem-opt %{probe} %s --split-input-file --devmem-memref-pipeline --verify-diagnostics \
// RUN:   | FileCheck %s

// The pipeline neither plans nor frees it.
// CHECK-LABEL: @correct(
// CHECK-NEXT: %[[A:.*]] = "probe.op"() {allocates}
// CHECK-NEXT: "probe.op"(%[[A]]) {effects = "w"}
// CHECK-NEXT: "probe.op"(%[[A]]) {effects = "f"}
// CHECK-NEXT: return
func.func @correct() {
  %a = "probe.op"() {allocates} : () -> memref<8xi8>
  "probe.op"(%a) {effects = "w"} : (memref<8xi8>) -> ()
  // expected-note @below {{this free makes ownership explicit}}
  "probe.op"(%a) {effects = "f"} : (memref<8xi8>) -> ()
  return
}

// CHECK-LABEL: @leak(
// CHECK-NEXT: "probe.op"() {allocates}
// CHECK-NEXT: return
func.func @leak() {
  // expected-warning @below {{leak: the memory is never freed}}
  %a = "probe.op"() {allocates} : () -> memref<8xi8>
  return
}

// -----

func.func @use_after_free() {
  // expected-note @below {{allocated here}}
  %a = "probe.op"() {allocates} : () -> memref<8xi8>
  // expected-note @below {{freed here}}
  "probe.op"(%a) {effects = "f"} : (memref<8xi8>) -> ()
  // expected-error @below {{use after free}}
  "probe.op"(%a) {effects = "r"} : (memref<8xi8>) -> ()
  return
}

func.func @double_free() {
  // expected-note @below {{allocated here}}
  %a = "probe.op"() {allocates} : () -> memref<8xi8>
  // expected-note @below {{freed here}}
  "probe.op"(%a) {effects = "f"} : (memref<8xi8>) -> ()
  // expected-error @below {{double free}}
  "probe.op"(%a) {effects = "f"} : (memref<8xi8>) -> ()
  return
}

func.func @freed_by_memref() {
  // expected-note @below {{allocated here}}
  %a = "probe.op"() {allocates} : () -> memref<8xi8>
  // expected-error @below {{wrong allocator: the memory needs its own dialect's free, not memref.dealloc}}
  memref.dealloc %a : memref<8xi8>
  return
}

func.func @allocated_by_memref() {
  // expected-note @below {{allocated here}}
  %a = memref.alloc() : memref<8xi8>
  // expected-error @below {{wrong allocator: the memory needs memref.dealloc, not its own dialect's free}}
  "probe.op"(%a) {effects = "f"} : (memref<8xi8>) -> ()
  return
}
