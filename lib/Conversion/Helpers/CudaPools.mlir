//===- CudaPools.mlir - Calls to the CUDA driver's pools ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// These build on Cuda.mlir, and follow its conventions.

llvm.func @cuCtxSynchronize() -> i32
llvm.func @cuDeviceGetDefaultMemPool(!llvm.ptr, i32) -> i32
llvm.func @cuMemAllocFromPoolAsync(!llvm.ptr, i64, !llvm.ptr, !llvm.ptr) -> i32
llvm.func @cuMemFreeAsync(!llvm.ptr, !llvm.ptr) -> i32
llvm.func @cuMemPoolCreate(!llvm.ptr, !llvm.ptr) -> i32
llvm.func @cuMemPoolDestroy(!llvm.ptr) -> i32
llvm.func @cuMemPoolGetAttribute(!llvm.ptr, i32, !llvm.ptr) -> i32
llvm.func @cuMemPoolSetAttribute(!llvm.ptr, i32, !llvm.ptr) -> i32
llvm.func @cuMemPoolTrimTo(!llvm.ptr, i64) -> i32
llvm.func @cuThreadExchangeStreamCaptureMode(!llvm.ptr) -> i32

llvm.mlir.global private unnamed_addr constant @__devmem_cuCtxSynchronize("cuCtxSynchronize\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuDeviceGetDefaultMemPool("cuDeviceGetDefaultMemPool\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemAllocFromPoolAsync("cuMemAllocFromPoolAsync\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemFreeAsync("cuMemFreeAsync\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemPoolCreate("cuMemPoolCreate\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemPoolDestroy("cuMemPoolDestroy\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemPoolGetAttribute("cuMemPoolGetAttribute\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemPoolSetAttribute("cuMemPoolSetAttribute\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemPoolTrimTo("cuMemPoolTrimTo\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuThreadExchangeStreamCaptureMode("cuThreadExchangeStreamCaptureMode\00")

llvm.func internal @__devmem_cuda_pool_create(%location: !llvm.ptr, %device: i64) -> !llvm.ptr {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %strict = llvm.mlir.constant(0 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %out = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  // A CUmemPoolProps of type pinned (1) at a location of type device (1). Its
  // maxSize stays 0: the driver rounds that up, and before 12.2 lacks it.
  %properties = llvm.alloca %one x !llvm.array<22 x i32> {alignment = 8 : i64} : (i64) -> !llvm.ptr
  %first = llvm.mlir.constant(1 : i32) : i32
  %ordinal = llvm.trunc %device : i64 to i32
  %0 = llvm.mlir.zero : !llvm.array<22 x i32>
  %1 = llvm.insertvalue %first, %0[0] : !llvm.array<22 x i32>
  %2 = llvm.insertvalue %first, %1[2] : !llvm.array<22 x i32>
  %3 = llvm.insertvalue %ordinal, %2[3] : !llvm.array<22 x i32>
  llvm.store %3, %properties : !llvm.array<22 x i32>, !llvm.ptr
  %entered = llvm.call @__devmem_cuda_enter(%location, %strict, %device, %null, %zero) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  %status = llvm.call @cuMemPoolCreate(%out, %properties) : (!llvm.ptr, !llvm.ptr) -> i32
  %call = llvm.mlir.addressof @__devmem_cuMemPoolCreate : !llvm.ptr
  %left = llvm.call @__devmem_cuda_leave(%location, %strict, %call, %status, %device, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  %pool = llvm.load %out : !llvm.ptr -> !llvm.ptr
  llvm.return %pool : !llvm.ptr
}

llvm.mlir.global internal @__devmem_cuda_default_pools() : !llvm.array<256 x ptr> {
  %none = llvm.mlir.zero : !llvm.array<256 x ptr>
  llvm.return %none : !llvm.array<256 x ptr>
}

// The first call has the pool keep its idle memory. Setting that is barred in a
// stream capture, except in relaxed mode (2).
llvm.func internal @__devmem_cuda_pool_default(%location: !llvm.ptr, %device: i64) -> !llvm.ptr {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %strict = llvm.mlir.constant(0 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %out = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  %mode = llvm.alloca %one x i32 : (i64) -> !llvm.ptr
  %threshold = llvm.alloca %one x i64 {alignment = 8 : i64} : (i64) -> !llvm.ptr
  %slots = llvm.mlir.constant(256 : i64) : i64
  %isInRange = llvm.icmp "ult" %device, %slots : i64
  %pools = llvm.mlir.addressof @__devmem_cuda_default_pools : !llvm.ptr
  %slot = llvm.getelementptr %pools[%device] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.ptr
  llvm.cond_br %isInRange, ^lookUp, ^ask
^lookUp:
  %known = llvm.load %slot atomic acquire {alignment = 8 : i64} : !llvm.ptr -> !llvm.ptr
  %isKnown = llvm.icmp "ne" %known, %null : !llvm.ptr
  llvm.cond_br %isKnown, ^done(%known : !llvm.ptr), ^ask
^ask:
  %ordinal = llvm.trunc %device : i64 to i32
  %entered = llvm.call @__devmem_cuda_enter(%location, %strict, %device, %null, %zero) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  %asked = llvm.call @cuDeviceGetDefaultMemPool(%out, %ordinal) : (!llvm.ptr, i32) -> i32
  %askCall = llvm.mlir.addressof @__devmem_cuDeviceGetDefaultMemPool : !llvm.ptr
  %exists = llvm.icmp "eq" %asked, %strict : i32
  llvm.cond_br %exists, ^relax, ^leave(%askCall, %asked : !llvm.ptr, i32)
^relax:
  %relaxed = llvm.mlir.constant(2 : i32) : i32
  llvm.store %relaxed, %mode : i32, !llvm.ptr
  %exchanged = llvm.call @cuThreadExchangeStreamCaptureMode(%mode) : (!llvm.ptr) -> i32
  %exchangeCall = llvm.mlir.addressof @__devmem_cuThreadExchangeStreamCaptureMode : !llvm.ptr
  %isRelaxed = llvm.icmp "eq" %exchanged, %strict : i32
  llvm.cond_br %isRelaxed, ^set, ^leave(%exchangeCall, %exchanged : !llvm.ptr, i32)
^set:
  %given = llvm.load %out : !llvm.ptr -> !llvm.ptr
  %all = llvm.mlir.constant(-1 : i64) : i64
  llvm.store %all, %threshold : i64, !llvm.ptr
  %releaseThreshold = llvm.mlir.constant(4 : i32) : i32
  %wasSet = llvm.call @cuMemPoolSetAttribute(%given, %releaseThreshold, %threshold) : (!llvm.ptr, i32, !llvm.ptr) -> i32
  %setCall = llvm.mlir.addressof @__devmem_cuMemPoolSetAttribute : !llvm.ptr
  %restored = llvm.call @cuThreadExchangeStreamCaptureMode(%mode) : (!llvm.ptr) -> i32
  %isSet = llvm.icmp "eq" %wasSet, %strict : i32
  %lastCall = llvm.select %isSet, %exchangeCall, %setCall : i1, !llvm.ptr
  %lastStatus = llvm.select %isSet, %restored, %wasSet : i1, i32
  llvm.br ^leave(%lastCall, %lastStatus : !llvm.ptr, i32)
^leave(%call: !llvm.ptr, %status: i32):
  %left = llvm.call @__devmem_cuda_leave(%location, %strict, %call, %status, %device, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  %pool = llvm.load %out : !llvm.ptr -> !llvm.ptr
  llvm.cond_br %isInRange, ^publish, ^done(%pool : !llvm.ptr)
^publish:
  llvm.store %pool, %slot atomic release {alignment = 8 : i64} : !llvm.ptr, !llvm.ptr
  llvm.br ^done(%pool : !llvm.ptr)
^done(%result: !llvm.ptr):
  llvm.return %result : !llvm.ptr
}

llvm.func internal @__devmem_cuda_pool_destroy(%location: !llvm.ptr, %pool: !llvm.ptr, %device: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %releases = llvm.mlir.constant(1 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %entered = llvm.call @__devmem_cuda_enter(%location, %releases, %device, %null, %zero) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  llvm.cond_br %entered, ^destroy, ^done
^destroy:
  %status = llvm.call @cuMemPoolDestroy(%pool) : (!llvm.ptr) -> i32
  %call = llvm.mlir.addressof @__devmem_cuMemPoolDestroy : !llvm.ptr
  %left = llvm.call @__devmem_cuda_leave(%location, %releases, %call, %status, %device, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  llvm.br ^done
^done:
  llvm.return
}

// These two are for the attributes that have 64 bits.
llvm.func internal @__devmem_cuda_pool_get(%location: !llvm.ptr, %pool: !llvm.ptr, %device: i64, %attribute: i32) -> i64 {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %strict = llvm.mlir.constant(0 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %out = llvm.alloca %one x i64 {alignment = 8 : i64} : (i64) -> !llvm.ptr
  %entered = llvm.call @__devmem_cuda_enter(%location, %strict, %device, %null, %zero) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  %status = llvm.call @cuMemPoolGetAttribute(%pool, %attribute, %out) : (!llvm.ptr, i32, !llvm.ptr) -> i32
  %call = llvm.mlir.addressof @__devmem_cuMemPoolGetAttribute : !llvm.ptr
  %left = llvm.call @__devmem_cuda_leave(%location, %strict, %call, %status, %device, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  %value = llvm.load %out : !llvm.ptr -> i64
  llvm.return %value : i64
}

llvm.func internal @__devmem_cuda_pool_set(%location: !llvm.ptr, %pool: !llvm.ptr, %device: i64, %attribute: i32, %value: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %strict = llvm.mlir.constant(0 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %in = llvm.alloca %one x i64 {alignment = 8 : i64} : (i64) -> !llvm.ptr
  llvm.store %value, %in : i64, !llvm.ptr
  %entered = llvm.call @__devmem_cuda_enter(%location, %strict, %device, %null, %zero) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  %status = llvm.call @cuMemPoolSetAttribute(%pool, %attribute, %in) : (!llvm.ptr, i32, !llvm.ptr) -> i32
  %call = llvm.mlir.addressof @__devmem_cuMemPoolSetAttribute : !llvm.ptr
  %left = llvm.call @__devmem_cuda_leave(%location, %strict, %call, %status, %device, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  llvm.return
}

// The driver spares frees that the host has not seen finish.
llvm.func internal @__devmem_cuda_pool_trim(%location: !llvm.ptr, %pool: !llvm.ptr, %device: i64, %keep: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %strict = llvm.mlir.constant(0 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %entered = llvm.call @__devmem_cuda_enter(%location, %strict, %device, %null, %zero) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  %waited = llvm.call @cuCtxSynchronize() : () -> i32
  %waitCall = llvm.mlir.addressof @__devmem_cuCtxSynchronize : !llvm.ptr
  %isIdle = llvm.icmp "eq" %waited, %strict : i32
  llvm.cond_br %isIdle, ^trim, ^leave(%waitCall, %waited : !llvm.ptr, i32)
^trim:
  %trimmed = llvm.call @cuMemPoolTrimTo(%pool, %keep) : (!llvm.ptr, i64) -> i32
  %trimCall = llvm.mlir.addressof @__devmem_cuMemPoolTrimTo : !llvm.ptr
  llvm.br ^leave(%trimCall, %trimmed : !llvm.ptr, i32)
^leave(%call: !llvm.ptr, %status: i32):
  %left = llvm.call @__devmem_cuda_leave(%location, %strict, %call, %status, %device, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  llvm.return
}

llvm.mlir.global private unnamed_addr constant @__devmem_cuda_over_limit("out of memory: cannot allocate %llu bytes from a native pool with %llu in use; %s is %llu\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuda_pool_limit("the pool's limit\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuda_pool_max("the pool's max_allocation\00")

// A %limit or %max of 0 is none.
llvm.func internal @__devmem_cuda_pool_check(%location: !llvm.ptr, %pool: !llvm.ptr, %device: i64, %bytes: i64, %limit: i64, %max: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %either = llvm.or %limit, %max : i64
  %isUnlimited = llvm.icmp "eq" %either, %zero : i64
  llvm.cond_br %isUnlimited, ^done, ^checkSize
^checkSize:
  %usedNow = llvm.mlir.constant(7 : i32) : i32
  %used = llvm.call @__devmem_cuda_pool_get(%location, %pool, %device, %usedNow) : (!llvm.ptr, !llvm.ptr, i64, i32) -> i64
  %hasMax = llvm.icmp "ne" %max, %zero : i64
  %isAboveMax = llvm.icmp "ugt" %bytes, %max : i64
  %isTooLarge = llvm.and %hasMax, %isAboveMax : i1
  %maxName = llvm.mlir.addressof @__devmem_cuda_pool_max : !llvm.ptr
  llvm.cond_br %isTooLarge, ^fail(%maxName, %max : !llvm.ptr, i64), ^checkTotal
^checkTotal:
  %total = llvm.intr.uadd.sat(%used, %bytes) : (i64, i64) -> i64
  %hasLimit = llvm.icmp "ne" %limit, %zero : i64
  %isAboveLimit = llvm.icmp "ugt" %total, %limit : i64
  %isFull = llvm.and %hasLimit, %isAboveLimit : i1
  %limitName = llvm.mlir.addressof @__devmem_cuda_pool_limit : !llvm.ptr
  llvm.cond_br %isFull, ^fail(%limitName, %limit : !llvm.ptr, i64), ^done
^fail(%name: !llvm.ptr, %value: i64):
  %outOfMemory = llvm.mlir.constant(2 : i32) : i32
  %none = llvm.mlir.constant(0 : i32) : i32
  %number = llvm.trunc %device : i64 to i32
  %format = llvm.mlir.addressof @__devmem_cuda_over_limit : !llvm.ptr
  %nameAddress = llvm.ptrtoint %name : !llvm.ptr to i64
  llvm.call @__devmem_fail(%location, %outOfMemory, %number, %none, %bytes, %value, %name, %format, %bytes, %used, %nameAddress, %value) : (!llvm.ptr, i32, i32, i32, i64, i64, !llvm.ptr, !llvm.ptr, i64, i64, i64, i64) -> ()
  llvm.unreachable
^done:
  llvm.return
}

// Unless %isAsync, the memory is ready for every stream when this returns.
llvm.func internal @__devmem_cuda_pool_alloc(%location: !llvm.ptr, %pool: !llvm.ptr, %device: i64, %bytes: i64, %zeroFill: i1, %stream: !llvm.ptr, %isAsync: i1) -> (!llvm.ptr {llvm.noalias}) attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %success = llvm.mlir.constant(0 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %out = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  %isEmpty = llvm.icmp "eq" %bytes, %zero : i64
  llvm.cond_br %isEmpty, ^empty, ^allocate
^empty:
  llvm.return %null : !llvm.ptr
^allocate:
  %entered = llvm.call @__devmem_cuda_enter(%location, %success, %device, %stream, %bytes) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  %allocated = llvm.call @cuMemAllocFromPoolAsync(%out, %bytes, %pool, %stream) : (!llvm.ptr, i64, !llvm.ptr, !llvm.ptr) -> i32
  %allocateCall = llvm.mlir.addressof @__devmem_cuMemAllocFromPoolAsync : !llvm.ptr
  %isGiven = llvm.icmp "eq" %allocated, %success : i32
  %clears = llvm.and %isGiven, %zeroFill : i1
  llvm.cond_br %clears, ^clear, ^finish(%allocateCall, %allocated : !llvm.ptr, i32)
^clear:
  %dirty = llvm.load %out : !llvm.ptr -> !llvm.ptr
  %cleared = llvm.call @cuMemsetD8Async(%dirty, %success, %bytes, %stream) : (!llvm.ptr, i32, i64, !llvm.ptr) -> i32
  %clearCall = llvm.mlir.addressof @__devmem_cuMemsetD8Async : !llvm.ptr
  llvm.br ^finish(%clearCall, %cleared : !llvm.ptr, i32)
^finish(%call: !llvm.ptr, %status: i32):
  llvm.call @__devmem_cuda_finish(%location, %call, %status, %device, %bytes, %stream, %isAsync) : (!llvm.ptr, !llvm.ptr, i32, i64, i64, !llvm.ptr, i1) -> ()
  %address = llvm.load %out : !llvm.ptr -> !llvm.ptr
  llvm.return %address : !llvm.ptr
}

llvm.func internal @__devmem_cuda_pool_free(%location: !llvm.ptr, %device: i64, %address: !llvm.ptr, %stream: !llvm.ptr) attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %releases = llvm.mlir.constant(1 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %isNull = llvm.icmp "eq" %address, %null : !llvm.ptr
  llvm.cond_br %isNull, ^done, ^enter
^enter:
  %entered = llvm.call @__devmem_cuda_enter(%location, %releases, %device, %stream, %zero) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  llvm.cond_br %entered, ^free, ^done
^free:
  %status = llvm.call @cuMemFreeAsync(%address, %stream) : (!llvm.ptr, !llvm.ptr) -> i32
  %call = llvm.mlir.addressof @__devmem_cuMemFreeAsync : !llvm.ptr
  %left = llvm.call @__devmem_cuda_leave(%location, %releases, %call, %status, %device, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  llvm.br ^done
^done:
  llvm.return
}
