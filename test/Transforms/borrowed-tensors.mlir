// RUN: clang -shared -fPIC %S/Inputs/library.c -o %t.so
// RUN: devmem-run %s --shared-libs=%t.so --fail-on-leak 2>&1 | FileCheck %s --implicit-check-not=warning

func.func private @table() -> (tensor<4xi32> {devmem.borrowed}) attributes {llvm.emit_c_interface}

func.func @main() {
  %c2 = arith.constant 2 : index
  %table = call @table() : () -> tensor<4xi32>
  %v = tensor.extract %table[%c2] : tensor<4xi32>
  // CHECK: {{^5$}}
  vector.print %v : i32
  return
}
