//===- Cuda.mlir - Calls to the CUDA driver -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Every helper makes a context current with `enter`, and restores the thread's
// own with `leave` before it reports a failure, since the hook may jump away.
//
// %call and %status name the driver call that was made last and give its result.
// %tolerance says which failures are not reported: 0 none; 1 those of a forked
// child (3) and of an ending process (4), which have nothing to release; 2 all.

llvm.func @aligned_alloc(i64, i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)

// A test holds these to CudaDriver.def.
llvm.func @cuCtxGetCurrent(!llvm.ptr) -> i32
llvm.func @cuCtxPopCurrent_v2(!llvm.ptr) -> i32
llvm.func @cuCtxPushCurrent_v2(!llvm.ptr) -> i32
llvm.func @cuDeviceGet(!llvm.ptr, i32) -> i32
llvm.func @cuDeviceGetCount(!llvm.ptr) -> i32
llvm.func @cuDevicePrimaryCtxRetain(!llvm.ptr, i32) -> i32
llvm.func @cuEventCreate(!llvm.ptr, i32) -> i32
llvm.func @cuEventDestroy_v2(!llvm.ptr) -> i32
llvm.func @cuEventRecord(!llvm.ptr, !llvm.ptr) -> i32
llvm.func @cuGetErrorName(i32, !llvm.ptr) -> i32
llvm.func @cuInit(i32) -> i32
llvm.func @cuMemAlloc_v2(!llvm.ptr, i64) -> i32
llvm.func @cuMemAllocManaged(!llvm.ptr, i64, i32) -> i32
llvm.func @cuMemFree_v2(!llvm.ptr) -> i32
llvm.func @cuMemFreeHost(!llvm.ptr) -> i32
llvm.func @cuMemGetInfo_v2(!llvm.ptr, !llvm.ptr) -> i32
llvm.func @cuMemHostAlloc(!llvm.ptr, i64, i32) -> i32
llvm.func @cuMemcpyAsync(!llvm.ptr, !llvm.ptr, i64, !llvm.ptr) -> i32
llvm.func @cuMemcpyPeerAsync(!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, i64, !llvm.ptr) -> i32
llvm.func @cuMemsetD16Async(!llvm.ptr, i32, i64, !llvm.ptr) -> i32
llvm.func @cuMemsetD32Async(!llvm.ptr, i32, i64, !llvm.ptr) -> i32
llvm.func @cuMemsetD8Async(!llvm.ptr, i32, i64, !llvm.ptr) -> i32
llvm.func @cuStreamCreate(!llvm.ptr, i32) -> i32
llvm.func @cuStreamDestroy_v2(!llvm.ptr) -> i32
llvm.func @cuStreamGetCtx(!llvm.ptr, !llvm.ptr) -> i32
llvm.func @cuStreamSynchronize(!llvm.ptr) -> i32
llvm.func @cuStreamWaitEvent(!llvm.ptr, !llvm.ptr, i32) -> i32

llvm.mlir.global private unnamed_addr constant @__devmem_cuCtxPopCurrent_v2("cuCtxPopCurrent_v2\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuCtxPushCurrent_v2("cuCtxPushCurrent_v2\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuDeviceGet("cuDeviceGet\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuDeviceGetCount("cuDeviceGetCount\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuDevicePrimaryCtxRetain("cuDevicePrimaryCtxRetain\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuEventCreate("cuEventCreate\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuEventDestroy_v2("cuEventDestroy_v2\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuEventRecord("cuEventRecord\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuInit("cuInit\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemAllocManaged("cuMemAllocManaged\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemAlloc_v2("cuMemAlloc_v2\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemFreeHost("cuMemFreeHost\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemFree_v2("cuMemFree_v2\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemHostAlloc("cuMemHostAlloc\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemcpyAsync("cuMemcpyAsync\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemcpyPeerAsync("cuMemcpyPeerAsync\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemsetD16Async("cuMemsetD16Async\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemsetD32Async("cuMemsetD32Async\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuMemsetD8Async("cuMemsetD8Async\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuStreamCreate("cuStreamCreate\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuStreamDestroy_v2("cuStreamDestroy_v2\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuStreamGetCtx("cuStreamGetCtx\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuStreamSynchronize("cuStreamSynchronize\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuStreamWaitEvent("cuStreamWaitEvent\00")

//===----------------------------------------------------------------------===//
// Failures
//===----------------------------------------------------------------------===//

llvm.mlir.global private unnamed_addr constant @__devmem_cuda_nothing("\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuda_unnamed("status\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuda_full("out of memory: \00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuda_forked("CUDA cannot be used in a process that was forked after CUDA started: \00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuda_stub("no CUDA driver: libcuda.so.1 is the toolkit's link stub: \00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuda_none("no CUDA device: \00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuda_missing("no such CUDA device: \00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuda_failed("%s%s failed with %s (%d)\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuda_for_bytes("%s for %llu bytes on device %lld%s\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuda_on_device("%s on device %lld\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuda_limit("; %s is %llu\00")
llvm.mlir.global private unnamed_addr constant @__devmem_cuda_capacity("the device's memory\00")

// %limitName may be null.
llvm.func internal @__devmem_cuda_fail(%location: !llvm.ptr, %call: !llvm.ptr, %status: i32, %device: i64, %bytes: i64, %limitName: !llvm.ptr, %limit: i64) attributes {no_inline, passthrough = ["cold", "noreturn"]} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %size = llvm.mlir.constant(256 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %nameSlot = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  %head = llvm.alloca %size x i8 : (i64) -> !llvm.ptr
  %tail = llvm.alloca %size x i8 : (i64) -> !llvm.ptr
  // These are values of DevmemStatus.
  %outOfMemory = llvm.mlir.constant(2 : i32) : i32
  %noSuchDevice = llvm.mlir.constant(3 : i32) : i32
  %unavailable = llvm.mlir.constant(4 : i32) : i32
  %vendor = llvm.mlir.constant(5 : i32) : i32
  %nothing = llvm.mlir.addressof @__devmem_cuda_nothing : !llvm.ptr
  %full = llvm.mlir.addressof @__devmem_cuda_full : !llvm.ptr
  %forked = llvm.mlir.addressof @__devmem_cuda_forked : !llvm.ptr
  %stub = llvm.mlir.addressof @__devmem_cuda_stub : !llvm.ptr
  %none = llvm.mlir.addressof @__devmem_cuda_none : !llvm.ptr
  %missing = llvm.mlir.addressof @__devmem_cuda_missing : !llvm.ptr
  llvm.switch %status : i32, ^describe(%nothing, %vendor : !llvm.ptr, i32) [
    2: ^describe(%full, %outOfMemory : !llvm.ptr, i32),
    3: ^describe(%forked, %unavailable : !llvm.ptr, i32),
    34: ^describe(%stub, %unavailable : !llvm.ptr, i32),
    100: ^describe(%none, %unavailable : !llvm.ptr, i32),
    101: ^describe(%missing, %noSuchDevice : !llvm.ptr, i32)
  ]
^describe(%cause: !llvm.ptr, %kind: i32):
  // The stub, and a driver that is shutting down, name no status.
  llvm.store %null, %nameSlot : !llvm.ptr, !llvm.ptr
  %ignored = llvm.call @cuGetErrorName(%status, %nameSlot) : (i32, !llvm.ptr) -> i32
  %given = llvm.load %nameSlot : !llvm.ptr -> !llvm.ptr
  %isNamed = llvm.icmp "ne" %given, %null : !llvm.ptr
  %unnamed = llvm.mlir.addressof @__devmem_cuda_unnamed : !llvm.ptr
  %name = llvm.select %isNamed, %given, %unnamed : i1, !llvm.ptr
  %failed = llvm.mlir.addressof @__devmem_cuda_failed : !llvm.ptr
  %headLength = llvm.call @snprintf(%head, %size, %failed, %cause, %call, %name, %status) vararg(!llvm.func<i32 (ptr, i64, ptr, ...)>) : (!llvm.ptr, i64, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, i32) -> i32
  %hasLimit = llvm.icmp "ne" %limitName, %null : !llvm.ptr
  %limitText = llvm.mlir.addressof @__devmem_cuda_limit : !llvm.ptr
  %tailFormat = llvm.select %hasLimit, %limitText, %nothing : i1, !llvm.ptr
  %tailLength = llvm.call @snprintf(%tail, %size, %tailFormat, %limitName, %limit) vararg(!llvm.func<i32 (ptr, i64, ptr, ...)>) : (!llvm.ptr, i64, !llvm.ptr, !llvm.ptr, i64) -> i32
  %hasBytes = llvm.icmp "ne" %bytes, %zero : i64
  %hasDevice = llvm.icmp "sge" %device, %zero : i64
  %isMissing = llvm.icmp "eq" %kind, %noSuchDevice : i32
  %namesDevice = llvm.or %hasDevice, %isMissing : i1
  %forBytes = llvm.mlir.addressof @__devmem_cuda_for_bytes : !llvm.ptr
  %onDevice = llvm.mlir.addressof @__devmem_cuda_on_device : !llvm.ptr
  %verbatim = llvm.mlir.addressof @__devmem_verbatim : !llvm.ptr
  %short = llvm.select %namesDevice, %onDevice, %verbatim : i1, !llvm.ptr
  %format = llvm.select %hasBytes, %forBytes, %short : i1, !llvm.ptr
  %second = llvm.select %hasBytes, %bytes, %device : i1, i64
  %headAddress = llvm.ptrtoint %head : !llvm.ptr to i64
  %tailAddress = llvm.ptrtoint %tail : !llvm.ptr to i64
  %number = llvm.trunc %device : i64 to i32
  llvm.call @__devmem_fail(%location, %kind, %number, %status, %bytes, %limit, %limitName, %format, %headAddress, %second, %device, %tailAddress) : (!llvm.ptr, i32, i32, i32, i64, i64, !llvm.ptr, !llvm.ptr, i64, i64, i64, i64) -> ()
  llvm.unreachable
}

// Gives whether the call succeeded.
llvm.func internal @__devmem_cuda_check(%location: !llvm.ptr, %tolerance: i32, %call: !llvm.ptr, %status: i32, %device: i64, %bytes: i64, %limitName: !llvm.ptr, %limit: i64) -> i1 {
  %success = llvm.mlir.constant(0 : i32) : i32
  %releases = llvm.mlir.constant(1 : i32) : i32
  %all = llvm.mlir.constant(2 : i32) : i32
  %succeeded = llvm.icmp "eq" %status, %success : i32
  llvm.switch %status : i32, ^judge(%all : i32) [
    0: ^done,
    3: ^judge(%releases : i32),
    4: ^judge(%releases : i32)
  ]
^judge(%least: i32):
  %isTolerated = llvm.icmp "sge" %tolerance, %least : i32
  llvm.cond_br %isTolerated, ^done, ^fail
^fail:
  llvm.call @__devmem_cuda_fail(%location, %call, %status, %device, %bytes, %limitName, %limit) : (!llvm.ptr, !llvm.ptr, i32, i64, i64, !llvm.ptr, i64) -> ()
  llvm.unreachable
^done:
  llvm.return %succeeded : i1
}

//===----------------------------------------------------------------------===//
// Contexts
//===----------------------------------------------------------------------===//

// Primary contexts, retained for good: the last release would free all memory.
llvm.mlir.global internal @__devmem_cuda_contexts() : !llvm.array<256 x ptr> {
  %none = llvm.mlir.zero : !llvm.array<256 x ptr>
  llvm.return %none : !llvm.array<256 x ptr>
}

// Pushes the context of %stream if that was created, and otherwise the primary
// context of %device. For device -1 that is the current context, or device 0's.
// Gives whether it did.
llvm.func internal @__devmem_cuda_enter(%location: !llvm.ptr, %tolerance: i32, %device: i64, %stream: !llvm.ptr, %bytes: i64) -> i1 attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %success = llvm.mlir.constant(0 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %out = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  %handleOut = llvm.alloca %one x i32 : (i64) -> !llvm.ptr
  llvm.store %null, %out : !llvm.ptr, !llvm.ptr
  %handle = llvm.ptrtoint %stream : !llvm.ptr to i64
  %perThread = llvm.mlir.constant(2 : i64) : i64
  %isCreated = llvm.icmp "ugt" %handle, %perThread : i64
  llvm.cond_br %isCreated, ^ofStream, ^ofDevice
^ofStream:
  %asked = llvm.call @cuStreamGetCtx(%stream, %out) : (!llvm.ptr, !llvm.ptr) -> i32
  %askCall = llvm.mlir.addressof @__devmem_cuStreamGetCtx : !llvm.ptr
  %isKnown = llvm.icmp "eq" %asked, %success : i32
  llvm.cond_br %isKnown, ^push, ^done(%askCall, %asked : !llvm.ptr, i32)
^ofDevice:
  %host = llvm.mlir.constant(-1 : i64) : i64
  %isAny = llvm.icmp "eq" %device, %host : i64
  llvm.cond_br %isAny, ^current, ^primary(%device : i64)
^current:
  // Before cuInit this fails, and there is no current context.
  %ignored = llvm.call @cuCtxGetCurrent(%out) : (!llvm.ptr) -> i32
  %current = llvm.load %out : !llvm.ptr -> !llvm.ptr
  %hasCurrent = llvm.icmp "ne" %current, %null : !llvm.ptr
  llvm.cond_br %hasCurrent, ^push, ^primary(%zero : i64)
^primary(%ordinal: i64):
  %slots = llvm.mlir.constant(256 : i64) : i64
  %isInRange = llvm.icmp "ult" %ordinal, %slots : i64
  %getCall = llvm.mlir.addressof @__devmem_cuDeviceGet : !llvm.ptr
  %invalidDevice = llvm.mlir.constant(101 : i32) : i32
  llvm.cond_br %isInRange, ^lookUp, ^done(%getCall, %invalidDevice : !llvm.ptr, i32)
^lookUp:
  %contexts = llvm.mlir.addressof @__devmem_cuda_contexts : !llvm.ptr
  %slot = llvm.getelementptr %contexts[%ordinal] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.ptr
  %known = llvm.load %slot atomic acquire {alignment = 8 : i64} : !llvm.ptr -> !llvm.ptr
  llvm.store %known, %out : !llvm.ptr, !llvm.ptr
  %isRetained = llvm.icmp "ne" %known, %null : !llvm.ptr
  llvm.cond_br %isRetained, ^push, ^start
^start:
  %started = llvm.call @cuInit(%success) : (i32) -> i32
  %startCall = llvm.mlir.addressof @__devmem_cuInit : !llvm.ptr
  %isStarted = llvm.icmp "eq" %started, %success : i32
  llvm.cond_br %isStarted, ^get, ^done(%startCall, %started : !llvm.ptr, i32)
^get:
  %narrow = llvm.trunc %ordinal : i64 to i32
  %got = llvm.call @cuDeviceGet(%handleOut, %narrow) : (!llvm.ptr, i32) -> i32
  %exists = llvm.icmp "eq" %got, %success : i32
  llvm.cond_br %exists, ^retain, ^done(%getCall, %got : !llvm.ptr, i32)
^retain:
  %deviceHandle = llvm.load %handleOut : !llvm.ptr -> i32
  %retained = llvm.call @cuDevicePrimaryCtxRetain(%out, %deviceHandle) : (!llvm.ptr, i32) -> i32
  %retainCall = llvm.mlir.addressof @__devmem_cuDevicePrimaryCtxRetain : !llvm.ptr
  %isOurs = llvm.icmp "eq" %retained, %success : i32
  llvm.cond_br %isOurs, ^publish, ^done(%retainCall, %retained : !llvm.ptr, i32)
^publish:
  %primary = llvm.load %out : !llvm.ptr -> !llvm.ptr
  llvm.store %primary, %slot atomic release {alignment = 8 : i64} : !llvm.ptr, !llvm.ptr
  llvm.br ^push
^push:
  %context = llvm.load %out : !llvm.ptr -> !llvm.ptr
  %pushed = llvm.call @cuCtxPushCurrent_v2(%context) : (!llvm.ptr) -> i32
  %pushCall = llvm.mlir.addressof @__devmem_cuCtxPushCurrent_v2 : !llvm.ptr
  llvm.br ^done(%pushCall, %pushed : !llvm.ptr, i32)
^done(%call: !llvm.ptr, %status: i32):
  %entered = llvm.call @__devmem_cuda_check(%location, %tolerance, %call, %status, %device, %bytes, %null, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64, !llvm.ptr, i64) -> i1
  llvm.return %entered : i1
}

// Pops the context, and gives whether the call succeeded.
llvm.func internal @__devmem_cuda_leave(%location: !llvm.ptr, %tolerance: i32, %call: !llvm.ptr, %status: i32, %device: i64, %bytes: i64) -> i1 attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %out = llvm.alloca %one x i64 {alignment = 8 : i64} : (i64) -> !llvm.ptr
  %totalOut = llvm.alloca %one x i64 {alignment = 8 : i64} : (i64) -> !llvm.ptr
  llvm.switch %status : i32, ^pop(%null, %zero : !llvm.ptr, i64) [
    2: ^measure
  ]
^measure:
  llvm.store %zero, %totalOut : i64, !llvm.ptr
  %ignored = llvm.call @cuMemGetInfo_v2(%out, %totalOut) : (!llvm.ptr, !llvm.ptr) -> i32
  %total = llvm.load %totalOut : !llvm.ptr -> i64
  %isKnown = llvm.icmp "ne" %total, %zero : i64
  %capacity = llvm.mlir.addressof @__devmem_cuda_capacity : !llvm.ptr
  %capacityName = llvm.select %isKnown, %capacity, %null : i1, !llvm.ptr
  llvm.br ^pop(%capacityName, %total : !llvm.ptr, i64)
^pop(%limitName: !llvm.ptr, %limit: i64):
  %popped = llvm.call @cuCtxPopCurrent_v2(%out) : (!llvm.ptr) -> i32
  %succeeded = llvm.call @__devmem_cuda_check(%location, %tolerance, %call, %status, %device, %bytes, %limitName, %limit) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64, !llvm.ptr, i64) -> i1
  %popCall = llvm.mlir.addressof @__devmem_cuCtxPopCurrent_v2 : !llvm.ptr
  %restored = llvm.call @__devmem_cuda_check(%location, %tolerance, %popCall, %popped, %device, %bytes, %null, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64, !llvm.ptr, i64) -> i1
  llvm.return %succeeded : i1
}

// As `leave`, for a call that queued work. Unless %isAsync it waits for that:
// the driver's own synchronous calls may return early.
llvm.func internal @__devmem_cuda_finish(%location: !llvm.ptr, %call: !llvm.ptr, %status: i32, %device: i64, %bytes: i64, %stream: !llvm.ptr, %isAsync: i1) {
  %success = llvm.mlir.constant(0 : i32) : i32
  %hasFailed = llvm.icmp "ne" %status, %success : i32
  %isOver = llvm.or %hasFailed, %isAsync : i1
  llvm.cond_br %isOver, ^leave(%call, %status : !llvm.ptr, i32), ^wait
^wait:
  %waited = llvm.call @cuStreamSynchronize(%stream) : (!llvm.ptr) -> i32
  %waitCall = llvm.mlir.addressof @__devmem_cuStreamSynchronize : !llvm.ptr
  llvm.br ^leave(%waitCall, %waited : !llvm.ptr, i32)
^leave(%lastCall: !llvm.ptr, %lastStatus: i32):
  %left = llvm.call @__devmem_cuda_leave(%location, %success, %lastCall, %lastStatus, %device, %bytes) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  llvm.return
}

llvm.func internal @__devmem_cuda_count(%location: !llvm.ptr) -> i32 {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %host = llvm.mlir.constant(-1 : i64) : i64
  %none = llvm.mlir.constant(0 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %out = llvm.alloca %one x i32 : (i64) -> !llvm.ptr
  %started = llvm.call @cuInit(%none) : (i32) -> i32
  %startCall = llvm.mlir.addressof @__devmem_cuInit : !llvm.ptr
  llvm.switch %started : i32, ^check(%startCall, %started : !llvm.ptr, i32) [
    0: ^count,
    100: ^noDevice
  ]
^count:
  %counted = llvm.call @cuDeviceGetCount(%out) : (!llvm.ptr) -> i32
  %countCall = llvm.mlir.addressof @__devmem_cuDeviceGetCount : !llvm.ptr
  llvm.br ^check(%countCall, %counted : !llvm.ptr, i32)
^check(%call: !llvm.ptr, %status: i32):
  %succeeded = llvm.call @__devmem_cuda_check(%location, %none, %call, %status, %host, %zero, %null, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64, !llvm.ptr, i64) -> i1
  %count = llvm.load %out : !llvm.ptr -> i32
  llvm.return %count : i32
^noDevice:
  llvm.return %none : i32
}

//===----------------------------------------------------------------------===//
// Streams
//===----------------------------------------------------------------------===//

llvm.func internal @__devmem_cuda_stream_create(%location: !llvm.ptr, %device: i64) -> !llvm.ptr {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %strict = llvm.mlir.constant(0 : i32) : i32
  %nonBlocking = llvm.mlir.constant(1 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %out = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  %entered = llvm.call @__devmem_cuda_enter(%location, %strict, %device, %null, %zero) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  %status = llvm.call @cuStreamCreate(%out, %nonBlocking) : (!llvm.ptr, i32) -> i32
  %call = llvm.mlir.addressof @__devmem_cuStreamCreate : !llvm.ptr
  %left = llvm.call @__devmem_cuda_leave(%location, %strict, %call, %status, %device, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  %stream = llvm.load %out : !llvm.ptr -> !llvm.ptr
  llvm.return %stream : !llvm.ptr
}

llvm.func internal @__devmem_cuda_stream_destroy(%location: !llvm.ptr, %stream: !llvm.ptr) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %any = llvm.mlir.constant(-1 : i64) : i64
  %releases = llvm.mlir.constant(1 : i32) : i32
  %entered = llvm.call @__devmem_cuda_enter(%location, %releases, %any, %stream, %zero) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  llvm.cond_br %entered, ^destroy, ^done
^destroy:
  %status = llvm.call @cuStreamDestroy_v2(%stream) : (!llvm.ptr) -> i32
  %call = llvm.mlir.addressof @__devmem_cuStreamDestroy_v2 : !llvm.ptr
  %left = llvm.call @__devmem_cuda_leave(%location, %releases, %call, %status, %any, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  llvm.br ^done
^done:
  llvm.return
}

llvm.func internal @__devmem_cuda_synchronize(%location: !llvm.ptr, %tolerance: i32, %device: i64, %stream: !llvm.ptr) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %entered = llvm.call @__devmem_cuda_enter(%location, %tolerance, %device, %stream, %zero) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  llvm.cond_br %entered, ^wait, ^done
^wait:
  %status = llvm.call @cuStreamSynchronize(%stream) : (!llvm.ptr) -> i32
  %call = llvm.mlir.addressof @__devmem_cuStreamSynchronize : !llvm.ptr
  %left = llvm.call @__devmem_cuda_leave(%location, %tolerance, %call, %status, %device, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  llvm.br ^done
^done:
  llvm.return
}

// An event must be of the context of the stream that records it, but a stream of
// any context may wait for it. It can be destroyed while the wait is pending.
llvm.func internal @__devmem_cuda_stream_wait(%location: !llvm.ptr, %stream: !llvm.ptr, %other: !llvm.ptr) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %any = llvm.mlir.constant(-1 : i64) : i64
  %none = llvm.mlir.constant(0 : i32) : i32
  %untimed = llvm.mlir.constant(2 : i32) : i32
  %out = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  %enteredOther = llvm.call @__devmem_cuda_enter(%location, %none, %any, %other, %zero) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  %created = llvm.call @cuEventCreate(%out, %untimed) : (!llvm.ptr, i32) -> i32
  %createCall = llvm.mlir.addressof @__devmem_cuEventCreate : !llvm.ptr
  %exists = llvm.icmp "eq" %created, %none : i32
  llvm.cond_br %exists, ^record, ^recorded(%createCall, %created : !llvm.ptr, i32)
^record:
  %new = llvm.load %out : !llvm.ptr -> !llvm.ptr
  %noted = llvm.call @cuEventRecord(%new, %other) : (!llvm.ptr, !llvm.ptr) -> i32
  %recordCall = llvm.mlir.addressof @__devmem_cuEventRecord : !llvm.ptr
  llvm.br ^recorded(%recordCall, %noted : !llvm.ptr, i32)
^recorded(%call: !llvm.ptr, %status: i32):
  %leftOther = llvm.call @__devmem_cuda_leave(%location, %none, %call, %status, %any, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  %event = llvm.load %out : !llvm.ptr -> !llvm.ptr
  %entered = llvm.call @__devmem_cuda_enter(%location, %none, %any, %stream, %zero) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  %waited = llvm.call @cuStreamWaitEvent(%stream, %event, %none) : (!llvm.ptr, !llvm.ptr, i32) -> i32
  %waitCall = llvm.mlir.addressof @__devmem_cuStreamWaitEvent : !llvm.ptr
  %destroyed = llvm.call @cuEventDestroy_v2(%event) : (!llvm.ptr) -> i32
  %destroyCall = llvm.mlir.addressof @__devmem_cuEventDestroy_v2 : !llvm.ptr
  %waits = llvm.icmp "eq" %waited, %none : i32
  %lastCall = llvm.select %waits, %destroyCall, %waitCall : i1, !llvm.ptr
  %lastStatus = llvm.select %waits, %destroyed, %waited : i1, i32
  %left = llvm.call @__devmem_cuda_leave(%location, %none, %lastCall, %lastStatus, %any, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  llvm.return
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

llvm.mlir.global private unnamed_addr constant @__devmem_cuda_host_full("out of memory: cannot allocate %llu bytes on the host\00")

// Aligned as device memory is.
llvm.func internal @__devmem_cuda_alloc_host(%location: !llvm.ptr, %tolerance: i32, %bytes: i64) -> (!llvm.ptr {llvm.noalias}) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %none = llvm.mlir.constant(0 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %isEmpty = llvm.icmp "eq" %bytes, %zero : i64
  llvm.cond_br %isEmpty, ^done(%null : !llvm.ptr), ^allocate
^allocate:
  %alignment = llvm.mlir.constant(256 : i64) : i64
  %slack = llvm.mlir.constant(255 : i64) : i64
  %mask = llvm.mlir.constant(-256 : i64) : i64
  %padded = llvm.add %bytes, %slack : i64
  %rounded = llvm.and %padded, %mask : i64
  %address = llvm.call @aligned_alloc(%alignment, %rounded) : (i64, i64) -> !llvm.ptr
  %isGiven = llvm.icmp "ne" %address, %null : !llvm.ptr
  %mayFail = llvm.icmp "ne" %tolerance, %none : i32
  %holds = llvm.or %isGiven, %mayFail : i1
  llvm.cond_br %holds, ^done(%address : !llvm.ptr), ^fail
^fail:
  %outOfMemory = llvm.mlir.constant(2 : i32) : i32
  %host = llvm.mlir.constant(-1 : i32) : i32
  %format = llvm.mlir.addressof @__devmem_cuda_host_full : !llvm.ptr
  llvm.call @__devmem_fail(%location, %outOfMemory, %host, %none, %bytes, %zero, %null, %format, %bytes, %zero, %zero, %zero) : (!llvm.ptr, i32, i32, i32, i64, i64, !llvm.ptr, !llvm.ptr, i64, i64, i64, i64) -> ()
  llvm.unreachable
^done(%result: !llvm.ptr):
  llvm.return %result : !llvm.ptr
}

// %scope is 0 for device, 1 for managed and 2 for pinned memory.
llvm.func internal @__devmem_cuda_alloc(%location: !llvm.ptr, %tolerance: i32, %device: i64, %scope: i32, %bytes: i64) -> (!llvm.ptr {llvm.noalias}) attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %host = llvm.mlir.constant(-1 : i64) : i64
  %success = llvm.mlir.constant(0 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %out = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  llvm.store %null, %out : !llvm.ptr, !llvm.ptr
  %isHost = llvm.icmp "eq" %device, %host : i64
  llvm.cond_br %isHost, ^host, ^enter
^host:
  %onHost = llvm.call @__devmem_cuda_alloc_host(%location, %tolerance, %bytes) : (!llvm.ptr, i32, i64) -> !llvm.ptr
  llvm.return %onHost : !llvm.ptr
^enter:
  %entered = llvm.call @__devmem_cuda_enter(%location, %tolerance, %device, %null, %bytes) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  llvm.cond_br %entered, ^entered, ^failed
^entered:
  %deviceCall = llvm.mlir.addressof @__devmem_cuMemAlloc_v2 : !llvm.ptr
  %isEmpty = llvm.icmp "eq" %bytes, %zero : i64
  llvm.cond_br %isEmpty, ^leave(%deviceCall, %success : !llvm.ptr, i32), ^choose
^choose:
  // Managed memory is attached globally, and pinned memory is portable.
  %flags = llvm.mlir.constant(1 : i32) : i32
  llvm.switch %scope : i32, ^device [
    1: ^managed,
    2: ^pinned
  ]
^device:
  %deviceStatus = llvm.call @cuMemAlloc_v2(%out, %bytes) : (!llvm.ptr, i64) -> i32
  llvm.br ^leave(%deviceCall, %deviceStatus : !llvm.ptr, i32)
^managed:
  %managedStatus = llvm.call @cuMemAllocManaged(%out, %bytes, %flags) : (!llvm.ptr, i64, i32) -> i32
  %managedCall = llvm.mlir.addressof @__devmem_cuMemAllocManaged : !llvm.ptr
  llvm.br ^leave(%managedCall, %managedStatus : !llvm.ptr, i32)
^pinned:
  %pinnedStatus = llvm.call @cuMemHostAlloc(%out, %bytes, %flags) : (!llvm.ptr, i64, i32) -> i32
  %pinnedCall = llvm.mlir.addressof @__devmem_cuMemHostAlloc : !llvm.ptr
  llvm.br ^leave(%pinnedCall, %pinnedStatus : !llvm.ptr, i32)
^leave(%call: !llvm.ptr, %status: i32):
  %succeeded = llvm.call @__devmem_cuda_leave(%location, %tolerance, %call, %status, %device, %bytes) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  llvm.cond_br %succeeded, ^done, ^failed
^done:
  %address = llvm.load %out : !llvm.ptr -> !llvm.ptr
  llvm.return %address : !llvm.ptr
^failed:
  llvm.return %null : !llvm.ptr
}

// The driver's free need not wait for queued work, so this waits for %stream.
llvm.func internal @__devmem_cuda_free(%location: !llvm.ptr, %device: i64, %isPinned: i1, %address: !llvm.ptr, %stream: !llvm.ptr, %isAsync: i1) attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %host = llvm.mlir.constant(-1 : i64) : i64
  %releases = llvm.mlir.constant(1 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %isNull = llvm.icmp "eq" %address, %null : !llvm.ptr
  llvm.cond_br %isNull, ^done, ^order
^order:
  llvm.cond_br %isAsync, ^wait, ^free
^wait:
  llvm.call @__devmem_cuda_synchronize(%location, %releases, %device, %stream) : (!llvm.ptr, i32, i64, !llvm.ptr) -> ()
  llvm.br ^free
^free:
  %isHost = llvm.icmp "eq" %device, %host : i64
  llvm.cond_br %isHost, ^host, ^enter
^host:
  llvm.call @free(%address) : (!llvm.ptr) -> ()
  llvm.br ^done
^enter:
  %entered = llvm.call @__devmem_cuda_enter(%location, %releases, %device, %null, %zero) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  llvm.cond_br %entered, ^choose, ^done
^choose:
  llvm.cond_br %isPinned, ^pinned, ^device
^pinned:
  %pinnedStatus = llvm.call @cuMemFreeHost(%address) : (!llvm.ptr) -> i32
  %pinnedCall = llvm.mlir.addressof @__devmem_cuMemFreeHost : !llvm.ptr
  llvm.br ^leave(%pinnedCall, %pinnedStatus : !llvm.ptr, i32)
^device:
  %deviceStatus = llvm.call @cuMemFree_v2(%address) : (!llvm.ptr) -> i32
  %deviceCall = llvm.mlir.addressof @__devmem_cuMemFree_v2 : !llvm.ptr
  llvm.br ^leave(%deviceCall, %deviceStatus : !llvm.ptr, i32)
^leave(%call: !llvm.ptr, %status: i32):
  %left = llvm.call @__devmem_cuda_leave(%location, %releases, %call, %status, %device, %zero) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  llvm.br ^done
^done:
  llvm.return
}

llvm.func internal @__devmem_cuda_primary_context(%location: !llvm.ptr, %device: i64, %bytes: i64) -> !llvm.ptr {
  %success = llvm.mlir.constant(0 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %entered = llvm.call @__devmem_cuda_enter(%location, %success, %device, %null, %bytes) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  %left = llvm.call @__devmem_cuda_leave(%location, %success, %null, %success, %device, %bytes) : (!llvm.ptr, i32, !llvm.ptr, i32, i64, i64) -> i1
  %contexts = llvm.mlir.addressof @__devmem_cuda_contexts : !llvm.ptr
  %slot = llvm.getelementptr %contexts[%device] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.ptr
  %context = llvm.load %slot atomic acquire {alignment = 8 : i64} : !llvm.ptr -> !llvm.ptr
  llvm.return %context : !llvm.ptr
}

// The driver tells the direction from the addresses. Memory is %...Private if it
// has device scope: a pool maps that on its own device only, so the copy runs
// there, and between two such devices only a peer copy reaches both.
llvm.func internal @__devmem_cuda_copy(%location: !llvm.ptr, %target: !llvm.ptr, %targetDevice: i64, %isTargetPrivate: i1, %source: !llvm.ptr, %sourceDevice: i64, %isSourcePrivate: i1, %bytes: i64, %stream: !llvm.ptr, %isAsync: i1) attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %host = llvm.mlir.constant(-1 : i64) : i64
  %success = llvm.mlir.constant(0 : i32) : i32
  %no = llvm.mlir.constant(false) : i1
  %null = llvm.mlir.zero : !llvm.ptr
  %call = llvm.mlir.addressof @__devmem_cuMemcpyAsync : !llvm.ptr
  %isToHost = llvm.icmp "eq" %targetDevice, %host : i64
  %only = llvm.select %isToHost, %sourceDevice, %targetDevice : i1, i64
  %isFromHost = llvm.icmp "eq" %sourceDevice, %host : i64
  %isSame = llvm.icmp "eq" %sourceDevice, %only : i64
  %hasOneDevice = llvm.or %isFromHost, %isSame : i1
  llvm.cond_br %hasOneDevice, ^choose(%only, %no, %null, %null : i64, i1, !llvm.ptr, !llvm.ptr), ^twoDevices
^twoDevices:
  %to = llvm.call @__devmem_cuda_primary_context(%location, %targetDevice, %bytes) : (!llvm.ptr, i64, i64) -> !llvm.ptr
  %from = llvm.call @__devmem_cuda_primary_context(%location, %sourceDevice, %bytes) : (!llvm.ptr, i64, i64) -> !llvm.ptr
  %arePrivate = llvm.and %isTargetPrivate, %isSourcePrivate : i1
  %onlySourceIsPrivate = llvm.icmp "ugt" %isSourcePrivate, %isTargetPrivate : i1
  %preferred = llvm.select %onlySourceIsPrivate, %sourceDevice, %targetDevice : i1, i64
  llvm.br ^choose(%preferred, %arePrivate, %to, %from : i64, i1, !llvm.ptr, !llvm.ptr)
^choose(%device: i64, %isPeerCopy: i1, %targetContext: !llvm.ptr, %sourceContext: !llvm.ptr):
  %hasDevice = llvm.icmp "ne" %device, %host : i64
  %needsDriver = llvm.or %hasDevice, %isAsync : i1
  llvm.cond_br %needsDriver, ^enter, ^host
^host:
  "llvm.intr.memcpy"(%target, %source, %bytes) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  llvm.return
^enter:
  %entered = llvm.call @__devmem_cuda_enter(%location, %success, %device, %stream, %bytes) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  %isEmpty = llvm.icmp "eq" %bytes, %zero : i64
  llvm.cond_br %isEmpty, ^finish(%call, %success : !llvm.ptr, i32), ^route
^route:
  llvm.cond_br %isPeerCopy, ^peerCopy, ^copy
^peerCopy:
  %sent = llvm.call @cuMemcpyPeerAsync(%target, %targetContext, %source, %sourceContext, %bytes, %stream) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, i64, !llvm.ptr) -> i32
  %peerCall = llvm.mlir.addressof @__devmem_cuMemcpyPeerAsync : !llvm.ptr
  llvm.br ^finish(%peerCall, %sent : !llvm.ptr, i32)
^copy:
  %copied = llvm.call @cuMemcpyAsync(%target, %source, %bytes, %stream) : (!llvm.ptr, !llvm.ptr, i64, !llvm.ptr) -> i32
  llvm.br ^finish(%call, %copied : !llvm.ptr, i32)
^finish(%lastCall: !llvm.ptr, %status: i32):
  llvm.call @__devmem_cuda_finish(%location, %lastCall, %status, %device, %bytes, %stream, %isAsync) : (!llvm.ptr, !llvm.ptr, i32, i64, i64, !llvm.ptr, i1) -> ()
  llvm.return
}

// Writes one element, and then doubles what has been written.
llvm.func internal @__devmem_cuda_fill_host(%target: !llvm.ptr, %pattern: i32, %width: i64, %bytes: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %seed = llvm.alloca %one x i32 : (i64) -> !llvm.ptr
  llvm.store %pattern, %seed : i32, !llvm.ptr
  llvm.br ^next(%zero, %seed, %width : i64, !llvm.ptr, i64)
^next(%filled: i64, %source: !llvm.ptr, %available: i64):
  %isFull = llvm.icmp "eq" %filled, %bytes : i64
  llvm.cond_br %isFull, ^done, ^copy
^copy:
  %left = llvm.sub %bytes, %filled : i64
  %length = llvm.intr.umin(%available, %left) : (i64, i64) -> i64
  %end = llvm.getelementptr %target[%filled] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  "llvm.intr.memcpy"(%end, %source, %length) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %total = llvm.add %filled, %length : i64
  llvm.br ^next(%total, %target, %total : i64, !llvm.ptr, i64)
^done:
  llvm.return
}

// %pattern is zero-extended from %width bytes.
llvm.func internal @__devmem_cuda_fill(%location: !llvm.ptr, %target: !llvm.ptr, %device: i64, %pattern: i32, %width: i64, %count: i64, %stream: !llvm.ptr, %isAsync: i1) attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %host = llvm.mlir.constant(-1 : i64) : i64
  %success = llvm.mlir.constant(0 : i32) : i32
  %bytes = llvm.mul %count, %width : i64
  %isHost = llvm.icmp "eq" %device, %host : i64
  llvm.cond_br %isHost, ^order, ^enter
^order:
  // The driver cannot fill pageable memory.
  llvm.cond_br %isAsync, ^wait, ^host
^wait:
  llvm.call @__devmem_cuda_synchronize(%location, %success, %device, %stream) : (!llvm.ptr, i32, i64, !llvm.ptr) -> ()
  llvm.br ^host
^host:
  llvm.call @__devmem_cuda_fill_host(%target, %pattern, %width, %bytes) : (!llvm.ptr, i32, i64, i64) -> ()
  llvm.return
^enter:
  %entered = llvm.call @__devmem_cuda_enter(%location, %success, %device, %stream, %bytes) : (!llvm.ptr, i32, i64, !llvm.ptr, i64) -> i1
  %byteCall = llvm.mlir.addressof @__devmem_cuMemsetD8Async : !llvm.ptr
  %isEmpty = llvm.icmp "eq" %count, %zero : i64
  llvm.cond_br %isEmpty, ^finish(%byteCall, %success : !llvm.ptr, i32), ^choose
^choose:
  llvm.switch %width : i64, ^bytes [
    2: ^halves,
    4: ^words
  ]
^bytes:
  %byteStatus = llvm.call @cuMemsetD8Async(%target, %pattern, %count, %stream) : (!llvm.ptr, i32, i64, !llvm.ptr) -> i32
  llvm.br ^finish(%byteCall, %byteStatus : !llvm.ptr, i32)
^halves:
  %halfStatus = llvm.call @cuMemsetD16Async(%target, %pattern, %count, %stream) : (!llvm.ptr, i32, i64, !llvm.ptr) -> i32
  %halfCall = llvm.mlir.addressof @__devmem_cuMemsetD16Async : !llvm.ptr
  llvm.br ^finish(%halfCall, %halfStatus : !llvm.ptr, i32)
^words:
  %wordStatus = llvm.call @cuMemsetD32Async(%target, %pattern, %count, %stream) : (!llvm.ptr, i32, i64, !llvm.ptr) -> i32
  %wordCall = llvm.mlir.addressof @__devmem_cuMemsetD32Async : !llvm.ptr
  llvm.br ^finish(%wordCall, %wordStatus : !llvm.ptr, i32)
^finish(%call: !llvm.ptr, %status: i32):
  llvm.call @__devmem_cuda_finish(%location, %call, %status, %device, %bytes, %stream, %isAsync) : (!llvm.ptr, !llvm.ptr, i32, i64, i64, !llvm.ptr, i1) -> ()
  llvm.return
}
