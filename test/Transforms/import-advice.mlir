// Each remark names the real obstacle, and advises nothing that would break the program.
// RUN: devmem-opt %s --devmem-import --remarks-filter-missed=devmem -o /dev/null 2>&1 | grep remark: | FileCheck %s

!buf = memref<4xi32>

func.func private @indirect() -> !buf {
  // CHECK-DAG: advice.mlir:[[@LINE+1]]:8: {{.*}}func.constant at {{.*}}may be called indirectly{{.*}}only with func.call
  %a = memref.alloc() : !buf
  return %a : !buf
}
func.func @takes_address() {
  %f = func.constant @indirect : () -> !buf
  return
}

func.func private @called_from_c() -> !buf attributes {llvm.emit_c_interface} {
  // CHECK-DAG: advice.mlir:[[@LINE+1]]:8: {{.*}}Suggestion="have callers pass the result in as an argument"
  %a = memref.alloc() : !buf
  return %a : !buf
}

func.func @stored(%list: memref<!buf>) {
  // CHECK-DAG: advice.mlir:[[@LINE+1]]:8: {{.*}}it escapes{{.*}}instead of storing it
  %a = memref.alloc() : !buf
  %token = async.execute {
    memref.store %a, %list[] : memref<!buf>
    async.yield
  }
  async.await %token : !async.token
  return
}

func.func @backwards() {
  // CHECK-DAG: advice.mlir:[[@LINE+1]]:8: {{.*}}Reason="its layout has a negative stride{{[^"]*"($|, RemarkId=[0-9]+$)}}
  %a = memref.alloc() : memref<4xi32, strided<[-1], offset: 3>>
  return
}

func.func private @external() -> (!buf {devmem.owned})
func.func private @either(%c: i1) -> !buf {
  // CHECK-DAG: advice.mlir:[[@LINE+1]]:8: {{.*}}Reason="it shares a function's result with memory from elsewhere"{{$|, RemarkId=[0-9]+$}}
  %a = memref.alloc() : !buf
  %b = call @external() : () -> !buf
  %m = arith.select %c, %a, %b : !buf
  return %m : !buf
}
