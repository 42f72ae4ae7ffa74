//===- Runtime.mlir - Calls to the devmem runtime -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Every entry point that lowered code uses. A test holds these to Runtime.h.

llvm.func @devmemGetLastFailure() -> !llvm.ptr
llvm.func @devmemPoolAlloc(!llvm.ptr, i64, i64, !llvm.ptr, !llvm.ptr) -> i32
llvm.func @devmemPoolCreate(i32, i32, i32, i32, !llvm.ptr, !llvm.ptr) -> i32
llvm.func @devmemPoolDestroy(!llvm.ptr) -> i32
llvm.func @devmemPoolFree(!llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
llvm.func @devmemPoolGetDefault(i32, i32, i32, i32, !llvm.ptr) -> i32
llvm.func @devmemPoolGetStat(!llvm.ptr, i32, !llvm.ptr) -> i32
llvm.func @devmemPoolResetPeaks(!llvm.ptr) -> i32
llvm.func @devmemPoolTrimTo(!llvm.ptr, i64) -> i32

llvm.func internal @__devmem_check_status(%location: !llvm.ptr, %status: i32) {
  %success = llvm.mlir.constant(0 : i32) : i32
  %holds = llvm.icmp "eq" %status, %success : i32
  llvm.cond_br %holds, ^done, ^fail
^fail:
  %failure = llvm.call @devmemGetLastFailure() : () -> !llvm.ptr
  llvm.call @__devmem_report(%location, %failure) : (!llvm.ptr, !llvm.ptr) -> ()
  llvm.unreachable
^done:
  llvm.return
}

// The rest wrap calls with an output parameter, whose llvm.alloca would grow the
// stack in a loop if it were at the op.

llvm.func internal @__devmem_pool_default(%location: !llvm.ptr, %backend: i32, %device: i32, %scope: i32, %kind: i32) -> !llvm.ptr {
  %one = llvm.mlir.constant(1 : i64) : i64
  %out = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  %status = llvm.call @devmemPoolGetDefault(%backend, %device, %scope, %kind, %out) : (i32, i32, i32, i32, !llvm.ptr) -> i32
  llvm.call @__devmem_check_status(%location, %status) : (!llvm.ptr, i32) -> ()
  %pool = llvm.load %out : !llvm.ptr -> !llvm.ptr
  llvm.return %pool : !llvm.ptr
}

// The array is a DevmemPoolProperties, which begins with its size.
llvm.func internal @__devmem_pool_create(%location: !llvm.ptr, %backend: i32, %device: i32, %scope: i32, %kind: i32, %limit: i64, %maxAllocation: i64, %initial: i64, %releaseThreshold: i64, %zeroFill: i64) -> !llvm.ptr {
  %one = llvm.mlir.constant(1 : i64) : i64
  %size = llvm.mlir.constant(48 : i64) : i64
  %0 = llvm.mlir.poison : !llvm.array<6 x i64>
  %1 = llvm.insertvalue %size, %0[0] : !llvm.array<6 x i64>
  %2 = llvm.insertvalue %limit, %1[1] : !llvm.array<6 x i64>
  %3 = llvm.insertvalue %maxAllocation, %2[2] : !llvm.array<6 x i64>
  %4 = llvm.insertvalue %initial, %3[3] : !llvm.array<6 x i64>
  %5 = llvm.insertvalue %releaseThreshold, %4[4] : !llvm.array<6 x i64>
  %6 = llvm.insertvalue %zeroFill, %5[5] : !llvm.array<6 x i64>
  %properties = llvm.alloca %one x !llvm.array<6 x i64> {alignment = 8 : i64} : (i64) -> !llvm.ptr
  llvm.store %6, %properties : !llvm.array<6 x i64>, !llvm.ptr
  %out = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  %status = llvm.call @devmemPoolCreate(%backend, %device, %scope, %kind, %properties, %out) : (i32, i32, i32, i32, !llvm.ptr, !llvm.ptr) -> i32
  llvm.call @__devmem_check_status(%location, %status) : (!llvm.ptr, i32) -> ()
  %pool = llvm.load %out : !llvm.ptr -> !llvm.ptr
  llvm.return %pool : !llvm.ptr
}

// Inlining would lose the result's noalias.
llvm.func internal @__devmem_pool_alloc(%location: !llvm.ptr, %pool: !llvm.ptr, %bytes: i64, %alignment: i64, %stream: !llvm.ptr) -> (!llvm.ptr {llvm.noalias}) attributes {no_inline} {
  %one = llvm.mlir.constant(1 : i64) : i64
  %out = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  %status = llvm.call @devmemPoolAlloc(%pool, %bytes, %alignment, %stream, %out) : (!llvm.ptr, i64, i64, !llvm.ptr, !llvm.ptr) -> i32
  llvm.call @__devmem_check_status(%location, %status) : (!llvm.ptr, i32) -> ()
  %address = llvm.load %out : !llvm.ptr -> !llvm.ptr
  llvm.return %address : !llvm.ptr
}

llvm.func internal @__devmem_pool_stat(%location: !llvm.ptr, %pool: !llvm.ptr, %which: i32) -> i64 {
  %one = llvm.mlir.constant(1 : i64) : i64
  %out = llvm.alloca %one x i64 {alignment = 8 : i64} : (i64) -> !llvm.ptr
  %status = llvm.call @devmemPoolGetStat(%pool, %which, %out) : (!llvm.ptr, i32, !llvm.ptr) -> i32
  llvm.call @__devmem_check_status(%location, %status) : (!llvm.ptr, i32) -> ()
  %value = llvm.load %out : !llvm.ptr -> i64
  llvm.return %value : i64
}
