// One gpu.dealloc makes the module explicit, and the other buffer still gets its free.
// RUN: env FAKE_CUDA_LEAKS=2 devmem-run %s --target=cuda --pool=none --fail-on-leak 2> %t.log | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNING < %t.log

func.func @main() {
  %k7 = arith.constant 7 : i32
  %c0 = arith.constant 0 : index
  %host = memref.alloc() : memref<4xi32>
  %freed = gpu.alloc () : memref<4xi32>
  // WARNING: leaks.mlir:[[@LINE+1]]:13: warning: leak: the memory is never freed
  %leaked = gpu.alloc () : memref<4xi32>
  gpu.memset %freed, %k7 : memref<4xi32>, i32
  gpu.memcpy %leaked, %freed : memref<4xi32>, memref<4xi32>
  gpu.dealloc %freed : memref<4xi32>
  gpu.memcpy %host, %leaked : memref<4xi32>, memref<4xi32>
  %v = memref.load %host[%c0] : memref<4xi32>
  // CHECK: 7
  vector.print %v : i32
  return
}
