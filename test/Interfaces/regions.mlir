// RUN: devmem-opt %{probe} %s --devmem-import --devmem-plan | FileCheck %s

!t = memref<1024xi8>

// The iterations share the function's arena.
// CHECK-LABEL: @sequential(
// CHECK: devmem.alloc {{.*}} : memref<2048xi8>
// CHECK-NOT: devmem.alloc
func.func @sequential() {
  %outer = memref.alloc() : !t
  "probe.op"(%outer) {effects = "w"} : (!t) -> ()
  "probe.op"() ({
    %inner = memref.alloc() : !t
    "probe.op"(%outer, %inner) {effects = "rw"} : (!t, !t) -> ()
  }) {runs = "loop"} : () -> ()
  return
}

// Each run has an arena of its own, in which its buffers still share bytes.
// CHECK-LABEL: @parallel(
// CHECK: devmem.alloc {{.*}} : memref<1024xi8>
// CHECK: "probe.op"() ({
// CHECK: devmem.alloc {{.*}} : memref<1024xi8>
// CHECK-NOT: devmem.alloc
// CHECK: devmem.dealloc
// CHECK-NEXT: })
func.func @parallel() {
  %outer = memref.alloc() : !t
  "probe.op"(%outer) {effects = "w"} : (!t) -> ()
  "probe.op"() ({
    %a = memref.alloc() : !t
    %b = memref.alloc() : !t
    "probe.op"(%outer, %a) {effects = "rw"} : (!t, !t) -> ()
    "probe.op"(%outer, %b) {effects = "rw"} : (!t, !t) -> ()
  }) : () -> ()
  return
}

// The arms share bytes, in the function's arena.
// CHECK-LABEL: @conditional(
// CHECK: devmem.alloc {{.*}} : memref<2048xi8>
// CHECK-NOT: devmem.alloc
func.func @conditional() {
  %outer = memref.alloc() : !t
  "probe.op"(%outer) {effects = "w"} : (!t) -> ()
  "probe.op"() ({
    %a = memref.alloc() : !t
    "probe.op"(%outer, %a) {effects = "rw"} : (!t, !t) -> ()
  }, {
    %b = memref.alloc() : !t
    "probe.op"(%outer, %b) {effects = "rw"} : (!t, !t) -> ()
  }) {runs = "one_of"} : () -> ()
  return
}

// %a is used, as %argument, after %b.
// CHECK-LABEL: @argument_used_last(
// CHECK: devmem.alloc {{.*}} : memref<2048xi8>
// CHECK-NOT: devmem.alloc
func.func @argument_used_last() {
  %a = memref.alloc() : !t
  "probe.op"(%a) {effects = "w"} : (!t) -> ()
  "probe.op"(%a) ({
  ^bb0(%argument: !t):
    %b = memref.alloc() : !t
    "probe.op"(%b) {effects = "w"} : (!t) -> ()
    "probe.op"(%argument) {effects = "r"} : (!t) -> ()
  }) {effects = "v", runs = "once"} : (!t) -> ()
  return
}

// An op that only passes %a to its region does not keep it.
// CHECK-LABEL: @argument_used_first(
// CHECK: devmem.alloc {{.*}} : memref<1024xi8>
// CHECK-NOT: devmem.alloc
func.func @argument_used_first() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  "probe.op"(%a) ({
  ^bb0(%argument: !t):
    "probe.op"(%argument) {effects = "w"} : (!t) -> ()
  }) {effects = "v", runs = "once"} : (!t) -> ()
  "probe.op"(%b) {effects = "w"} : (!t) -> ()
  return
}
