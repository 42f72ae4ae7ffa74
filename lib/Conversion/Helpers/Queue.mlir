//===- Queue.mlir - Calls to the runtime's queue --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A test holds these to Queue.h.

llvm.func @devmemConstantAcquire(!llvm.ptr, !llvm.ptr, !llvm.ptr, i64, i64, i32, !llvm.ptr) -> i32
llvm.func @devmemConstantFreeAll(!llvm.ptr)
llvm.func @devmemConstantRelease(!llvm.ptr)
llvm.func @devmemQueueAbandon()
llvm.func @devmemQueueCopy(!llvm.ptr, !llvm.ptr, i64) -> i32
llvm.func @devmemQueueFill(!llvm.ptr, i32, i64, i64) -> i32
llvm.func @devmemQueueGetStream(i32, !llvm.ptr) -> i32
llvm.func @devmemQueueLeave() -> i32
llvm.func @devmemQueueWait() -> i32

llvm.func internal @__devmem_queue_stream(%location: !llvm.ptr, %device: i32) -> !llvm.ptr attributes {no_inline} {
  %one = llvm.mlir.constant(1 : i64) : i64
  %out = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  %status = llvm.call @devmemQueueGetStream(%device, %out) : (i32, !llvm.ptr) -> i32
  llvm.call @__devmem_check_status(%location, %status) : (!llvm.ptr, i32) -> ()
  %stream = llvm.load %out : !llvm.ptr -> !llvm.ptr
  llvm.return %stream : !llvm.ptr
}

// Its address tells this module's constants from those of others.
llvm.mlir.global internal @__devmem_constants(0 : i8) : i8

llvm.func internal @__devmem_constant_acquire(%location: !llvm.ptr, %pool: !llvm.ptr, %source: !llvm.ptr, %bytes: i64, %alignment: i64, %isKept: i32) -> !llvm.ptr attributes {no_inline} {
  %one = llvm.mlir.constant(1 : i64) : i64
  %out = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  %owner = llvm.mlir.addressof @__devmem_constants : !llvm.ptr
  %status = llvm.call @devmemConstantAcquire(%owner, %pool, %source, %bytes, %alignment, %isKept, %out) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, i64, i64, i32, !llvm.ptr) -> i32
  llvm.call @__devmem_check_status(%location, %status) : (!llvm.ptr, i32) -> ()
  %copy = llvm.load %out : !llvm.ptr -> !llvm.ptr
  llvm.return %copy : !llvm.ptr
}

llvm.func internal @__devmem_constants_free() {
  %owner = llvm.mlir.addressof @__devmem_constants : !llvm.ptr
  llvm.call @devmemConstantFreeAll(%owner) : (!llvm.ptr) -> ()
  llvm.return
}
