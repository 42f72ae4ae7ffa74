// The checks of an allocation work inside a branch inside a task.

// RUN: devmem-run --target=memref --fail-on-leak %s | grep -x 4
// RUN: sed 's/dense<4>/dense<-4>/' %s | not --crash devmem-run --target=memref 2>&1 | FileCheck %s
// CHECK: error: a size is negative

memref.global "private" @length : memref<index> = dense<4>

func.func @main() {
  %token = async.execute {
    %c0 = arith.constant 0 : index
    %length = memref.get_global @length : memref<index>
    %n = memref.load %length[] : memref<index>
    %is_needed = arith.cmpi ne, %n, %c0 : index
    scf.if %is_needed {
      %a = memref.alloc(%n) : memref<?xindex>
      memref.store %n, %a[%c0] : memref<?xindex>
      %x = memref.load %a[%c0] : memref<?xindex>
      vector.print %x : index
    }
    async.yield
  }
  async.await %token : !async.token
  return
}
