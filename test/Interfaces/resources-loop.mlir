// Without a free, nothing says that one iteration's work is over before the next one starts.

// RUN: devmem-opt %{probe} %s --devmem-memref-pipeline --verify-diagnostics | FileCheck %s

!t = memref<1024xi8>

// CHECK: affine.for
// CHECK-NEXT: %[[A:.*]] = memref.alloc() : memref<1024xi8>
// CHECK-NEXT: "probe.plain"(%[[A]])
// CHECK-NOT: dealloc
func.func @f() {
  affine.for %i = 0 to 4 {
    // expected-warning @below {{never freed, because an op with an effect on another resource}}
    %a = memref.alloc() : !t
    // expected-note @below {{from here on}}
    "probe.plain"(%a) {effects = "w", resource = "a"} : (!t) -> ()
  }
  "probe.plain"() {resource = "a"} : () -> ()
  return
}
