//===- OpenMP.mlir - Calls to an OpenMP runtime ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// An i64 device is devmem's, where -1 is the host; an i32 one is OpenMP's.
// Statuses: 2 is out of memory, 3 no such device, 5 a vendor's error and 6
// unsupported.

llvm.func @omp_get_num_devices() -> i32
llvm.func @omp_target_alloc(i64, i32) -> (!llvm.ptr {llvm.noalias})
llvm.func @omp_target_free(!llvm.ptr, i32)
llvm.func @omp_target_memcpy(!llvm.ptr, !llvm.ptr, i64, i64, i64, i32, i32) -> i32
llvm.func @sched_yield() -> i32

// Only LLVM's runtime has these; weak references let one object run on GCC's too.
llvm.func extern_weak @__tgt_init_all_rtls()
llvm.func extern_weak @__tgt_rtl_init()
llvm.func extern_weak @llvm_omp_target_alloc_host(i64, i32) -> (!llvm.ptr {llvm.noalias})
llvm.func extern_weak @llvm_omp_target_alloc_shared(i64, i32) -> (!llvm.ptr {llvm.noalias})
llvm.func extern_weak @llvm_omp_target_free_host(!llvm.ptr, i32)
llvm.func extern_weak @llvm_omp_target_free_shared(!llvm.ptr, i32)

llvm.func internal @__devmem_call_if_present(%function: !llvm.ptr) {
  %null = llvm.mlir.zero : !llvm.ptr
  %present = llvm.icmp "ne" %function, %null : !llvm.ptr
  llvm.cond_br %present, ^call, ^done
^call:
  llvm.call %function() : !llvm.ptr, () -> ()
  llvm.br ^done
^done:
  llvm.return
}

// OpenMP numbers the host after its devices, so starting them gives the host's
// number to a device. A call on the host shares this lock, and a start holds it
// alone. The sign bit is set during a start, and the other bits count the calls.
// All modules share it, and the devmem runtime: see OpenMPLock.h there.
llvm.mlir.global weak @devmemOpenMPLock(0 : i32) {alignment = 4 : i64} : i32

// What this module has started: 0 nothing, 1 the runtime, 2 its devices too.
llvm.mlir.global internal @__devmem_omp_state(0 : i32) : i32

// In a program with no offload image nothing has started libomptarget, and any
// call crashes. Devices are added only if there are none, since an image's own
// must keep their numbers. The devmem runtime takes the same steps.
llvm.func internal @__devmem_omp_start(%wanted: i32) attributes {no_inline, passthrough = ["cold"]} {
  %lock = llvm.mlir.addressof @devmemOpenMPLock : !llvm.ptr
  %state = llvm.mlir.addressof @__devmem_omp_state : !llvm.ptr
  %zero = llvm.mlir.constant(0 : i32) : i32
  %devices = llvm.mlir.constant(2 : i32) : i32
  %sign = llvm.mlir.constant(0x80000000 : i32) : i32
  llvm.br ^claim
^claim:
  %before = llvm.atomicrmw _or %lock, %sign seq_cst : !llvm.ptr, i32
  %taken = llvm.icmp "slt" %before, %zero : i32
  llvm.cond_br %taken, ^waitForStart, ^drain
^waitForStart:
  %0 = llvm.call @sched_yield() : () -> i32
  llvm.br ^claim
^drain:
  %calls = llvm.load %lock atomic seq_cst {alignment = 4 : i64} : !llvm.ptr -> i32
  %alone = llvm.icmp "eq" %calls, %sign : i32
  llvm.cond_br %alone, ^locked, ^waitForCalls
^waitForCalls:
  %1 = llvm.call @sched_yield() : () -> i32
  llvm.br ^drain
^locked:
  %started = llvm.load %state atomic acquire {alignment = 4 : i64} : !llvm.ptr -> i32
  %first = llvm.icmp "eq" %started, %zero : i32
  llvm.cond_br %first, ^runtime, ^count
^runtime:
  %init = llvm.mlir.addressof @__tgt_rtl_init : !llvm.ptr
  llvm.call @__devmem_call_if_present(%init) : (!llvm.ptr) -> ()
  llvm.br ^count
^count:
  %count = llvm.call @omp_get_num_devices() : () -> i32
  %none = llvm.icmp "eq" %count, %zero : i32
  %needed = llvm.icmp "eq" %wanted, %devices : i32
  %adds = llvm.and %none, %needed : i1
  llvm.cond_br %adds, ^add, ^publish
^add:
  %initAll = llvm.mlir.addressof @__tgt_init_all_rtls : !llvm.ptr
  llvm.call @__devmem_call_if_present(%initAll) : (!llvm.ptr) -> ()
  llvm.br ^publish
^publish:
  %2 = llvm.atomicrmw max %state, %wanted release : !llvm.ptr, i32
  %3 = llvm.atomicrmw _xor %lock, %sign seq_cst : !llvm.ptr, i32
  llvm.return
}

llvm.func internal @__devmem_omp_require(%wanted: i32) {
  %state = llvm.mlir.addressof @__devmem_omp_state : !llvm.ptr
  %started = llvm.load %state atomic acquire {alignment = 4 : i64} : !llvm.ptr -> i32
  %ready = llvm.icmp "sge" %started, %wanted : i32
  llvm.cond_br %ready, ^done, ^start
^start:
  llvm.call @__devmem_omp_start(%wanted) : (i32) -> ()
  llvm.br ^done
^done:
  llvm.return
}

// Starts the devices. Their count is also the host's number. It is not kept,
// since a library that is loaded later may add devices.
llvm.func internal @__devmem_omp_count() -> i32 {
  %devices = llvm.mlir.constant(2 : i32) : i32
  llvm.call @__devmem_omp_require(%devices) : (i32) -> ()
  %count = llvm.call @omp_get_num_devices() : () -> i32
  llvm.return %count : i32
}

llvm.func internal @__devmem_omp_is_host(%device: i64) -> i1 {
  %minusOne = llvm.mlir.constant(-1 : i64) : i64
  %isHost = llvm.icmp "eq" %device, %minusOne : i64
  llvm.return %isHost : i1
}

llvm.func internal @__devmem_omp_exists(%device: i64) -> i1 {
  %isHost = llvm.call @__devmem_omp_is_host(%device) : (i64) -> i1
  llvm.cond_br %isHost, ^done(%isHost : i1), ^count
^count:
  %count = llvm.call @__devmem_omp_count() : () -> i32
  %last = llvm.sext %count : i32 to i64
  %exists = llvm.icmp "ule" %device, %last : i64
  llvm.br ^done(%exists : i1)
^done(%result: i1):
  llvm.return %result : i1
}

llvm.mlir.global private unnamed_addr constant @__devmem_omp_missing("device %lld does not exist: OpenMP has %lld devices, and -1 is the host\00")

// Starts the devices, and gives OpenMP's number for one or for the host.
// libomptarget aborts on a missing device, and on -1.
llvm.func internal @__devmem_omp_number(%location: !llvm.ptr, %device: i64) -> i32 attributes {no_inline} {
  %count = llvm.call @__devmem_omp_count() : () -> i32
  %host = llvm.sext %count : i32 to i64
  %isHost = llvm.call @__devmem_omp_is_host(%device) : (i64) -> i1
  %wide = llvm.select %isHost, %host, %device : i1, i64
  %number = llvm.trunc %wide : i64 to i32
  %exists = llvm.icmp "ule" %wide, %host : i64
  llvm.cond_br %exists, ^done, ^fail
^fail:
  %status = llvm.mlir.constant(3 : i32) : i32
  %none = llvm.mlir.constant(0 : i32) : i32
  %zero = llvm.mlir.constant(0 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %format = llvm.mlir.addressof @__devmem_omp_missing : !llvm.ptr
  llvm.call @__devmem_fail(%location, %status, %number, %none, %zero, %zero, %null, %format, %device, %host, %zero, %zero) : (!llvm.ptr, i32, i32, i32, i64, i64, !llvm.ptr, !llvm.ptr, i64, i64, i64, i64) -> ()
  llvm.unreachable
^done:
  llvm.return %number : i32
}

// As __devmem_omp_number, but -1 starts no device. The number is valid until
// __devmem_omp_release, which must come before any failure.
llvm.func internal @__devmem_omp_device(%location: !llvm.ptr, %device: i64) -> i32 attributes {no_inline} {
  %lock = llvm.mlir.addressof @devmemOpenMPLock : !llvm.ptr
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %isHost = llvm.call @__devmem_omp_is_host(%device) : (i64) -> i1
  llvm.cond_br %isHost, ^host, ^device
^device:
  %number = llvm.call @__devmem_omp_number(%location, %device) : (!llvm.ptr, i64) -> i32
  llvm.return %number : i32
^host:
  llvm.call @__devmem_omp_require(%one) : (i32) -> ()
  llvm.br ^claim
^claim:
  %before = llvm.atomicrmw add %lock, %one seq_cst : !llvm.ptr, i32
  %taken = llvm.icmp "slt" %before, %zero : i32
  llvm.cond_br %taken, ^retreat, ^locked
^retreat:
  %0 = llvm.atomicrmw sub %lock, %one seq_cst : !llvm.ptr, i32
  llvm.br ^wait
^wait:
  %1 = llvm.call @sched_yield() : () -> i32
  %now = llvm.load %lock atomic seq_cst {alignment = 4 : i64} : !llvm.ptr -> i32
  %starting = llvm.icmp "slt" %now, %zero : i32
  llvm.cond_br %starting, ^wait, ^claim
^locked:
  %count = llvm.call @omp_get_num_devices() : () -> i32
  llvm.return %count : i32
}

llvm.func internal @__devmem_omp_release(%device: i64) {
  %isHost = llvm.call @__devmem_omp_is_host(%device) : (i64) -> i1
  llvm.cond_br %isHost, ^unlock, ^done
^unlock:
  %lock = llvm.mlir.addressof @devmemOpenMPLock : !llvm.ptr
  %one = llvm.mlir.constant(1 : i32) : i32
  %0 = llvm.atomicrmw sub %lock, %one seq_cst : !llvm.ptr, i32
  llvm.br ^done
^done:
  llvm.return
}

llvm.func internal @__devmem_omp_check_device(%location: !llvm.ptr, %device: i64) {
  %isHost = llvm.call @__devmem_omp_is_host(%device) : (i64) -> i1
  llvm.cond_br %isHost, ^done, ^check
^check:
  %number = llvm.call @__devmem_omp_number(%location, %device) : (!llvm.ptr, i64) -> i32
  llvm.br ^done
^done:
  llvm.return
}

llvm.mlir.global private unnamed_addr constant @__devmem_omp_unsupported("this OpenMP runtime has no managed or pinned memory for device %lld\00")

// Gives the routine for managed or pinned memory. On the host any memory is both.
llvm.func internal @__devmem_omp_choose(%location: !llvm.ptr, %device: i32, %standard: !llvm.ptr, %extension: !llvm.ptr) -> !llvm.ptr {
  %host = llvm.call @omp_get_num_devices() : () -> i32
  %isHost = llvm.icmp "eq" %device, %host : i32
  %chosen = llvm.select %isHost, %standard, %extension : i1, !llvm.ptr
  %null = llvm.mlir.zero : !llvm.ptr
  %present = llvm.icmp "ne" %chosen, %null : !llvm.ptr
  llvm.cond_br %present, ^done, ^fail
^fail:
  %status = llvm.mlir.constant(6 : i32) : i32
  %none = llvm.mlir.constant(0 : i32) : i32
  %zero = llvm.mlir.constant(0 : i64) : i64
  %format = llvm.mlir.addressof @__devmem_omp_unsupported : !llvm.ptr
  %wide = llvm.sext %device : i32 to i64
  llvm.call @__devmem_fail(%location, %status, %device, %none, %zero, %zero, %null, %format, %wide, %zero, %zero, %zero) : (!llvm.ptr, i32, i32, i32, i64, i64, !llvm.ptr, !llvm.ptr, i64, i64, i64, i64) -> ()
  llvm.unreachable
^done:
  llvm.return %chosen : !llvm.ptr
}

llvm.mlir.global private unnamed_addr constant @__devmem_omp_full("out of memory: OpenMP cannot allocate %llu bytes on device %lld\00")

llvm.func internal @__devmem_omp_check_allocation(%location: !llvm.ptr, %address: !llvm.ptr, %bytes: i64, %device: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %given = llvm.icmp "ne" %address, %null : !llvm.ptr
  %empty = llvm.icmp "eq" %bytes, %zero : i64
  %holds = llvm.or %given, %empty : i1
  llvm.cond_br %holds, ^done, ^fail
^fail:
  %status = llvm.mlir.constant(2 : i32) : i32
  %none = llvm.mlir.constant(0 : i32) : i32
  %number = llvm.trunc %device : i64 to i32
  %format = llvm.mlir.addressof @__devmem_omp_full : !llvm.ptr
  llvm.call @__devmem_fail(%location, %status, %number, %none, %bytes, %zero, %null, %format, %bytes, %device, %zero, %zero) : (!llvm.ptr, i32, i32, i32, i64, i64, !llvm.ptr, !llvm.ptr, i64, i64, i64, i64) -> ()
  llvm.unreachable
^done:
  llvm.return
}

// GCC's runtime answers size 0 with a block of malloc's, where devmem gives null.
llvm.func internal @__devmem_omp_free_empty(%empty: i1, %address: !llvm.ptr, %device: i32) {
  llvm.cond_br %empty, ^free, ^done
^free:
  llvm.call @omp_target_free(%address, %device) : (!llvm.ptr, i32) -> ()
  llvm.br ^done
^done:
  llvm.return
}

llvm.mlir.global private unnamed_addr constant @__devmem_omp_not_copied("omp_target_memcpy returned %lld for %lld bytes from device %lld to device %lld\00")

llvm.func internal @__devmem_omp_check_copy(%location: !llvm.ptr, %error: i32, %bytes: i64, %to: i32, %from: i32) {
  %success = llvm.mlir.constant(0 : i32) : i32
  %holds = llvm.icmp "eq" %error, %success : i32
  llvm.cond_br %holds, ^done, ^fail
^fail:
  %status = llvm.mlir.constant(5 : i32) : i32
  %zero = llvm.mlir.constant(0 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %format = llvm.mlir.addressof @__devmem_omp_not_copied : !llvm.ptr
  %wideError = llvm.sext %error : i32 to i64
  %wideFrom = llvm.sext %from : i32 to i64
  %wideTo = llvm.sext %to : i32 to i64
  llvm.call @__devmem_fail(%location, %status, %to, %error, %bytes, %zero, %null, %format, %wideError, %bytes, %wideFrom, %wideTo) : (!llvm.ptr, i32, i32, i32, i64, i64, !llvm.ptr, !llvm.ptr, i64, i64, i64, i64) -> ()
  llvm.unreachable
^done:
  llvm.return
}

llvm.mlir.global private unnamed_addr constant @__devmem_omp_null("cannot copy or fill %lld bytes at address 0\00")

llvm.func internal @__devmem_omp_check_address(%location: !llvm.ptr, %address: !llvm.ptr, %bytes: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %given = llvm.icmp "ne" %address, %null : !llvm.ptr
  %empty = llvm.icmp "eq" %bytes, %zero : i64
  %holds = llvm.or %given, %empty : i1
  %format = llvm.mlir.addressof @__devmem_omp_null : !llvm.ptr
  llvm.call @__devmem_check(%location, %holds, %format, %bytes, %zero, %zero) : (!llvm.ptr, i1, !llvm.ptr, i64, i64, i64) -> ()
  llvm.return
}

// A copy or a fill that stays on the host needs no OpenMP runtime.
llvm.func internal @__devmem_omp_copy_on_host(%location: !llvm.ptr, %target: !llvm.ptr, %source: !llvm.ptr, %bytes: i64) {
  llvm.call @__devmem_omp_check_address(%location, %source, %bytes) : (!llvm.ptr, !llvm.ptr, i64) -> ()
  llvm.call @__devmem_omp_check_address(%location, %target, %bytes) : (!llvm.ptr, !llvm.ptr, i64) -> ()
  "llvm.intr.memcpy"(%target, %source, %bytes) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  llvm.return
}

llvm.func internal @__devmem_omp_copy(%location: !llvm.ptr, %target: !llvm.ptr, %source: !llvm.ptr, %bytes: i64, %targetDevice: i64, %sourceDevice: i64) attributes {no_inline} {
  %both = llvm.and %targetDevice, %sourceDevice : i64
  %isHost = llvm.call @__devmem_omp_is_host(%both) : (i64) -> i1
  llvm.cond_br %isHost, ^host, ^device
^host:
  llvm.call @__devmem_omp_copy_on_host(%location, %target, %source, %bytes) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, i64) -> ()
  llvm.return
^device:
  %zero = llvm.mlir.constant(0 : i64) : i64
  %from = llvm.call @__devmem_omp_number(%location, %sourceDevice) : (!llvm.ptr, i64) -> i32
  %to = llvm.call @__devmem_omp_number(%location, %targetDevice) : (!llvm.ptr, i64) -> i32
  %error = llvm.call @omp_target_memcpy(%target, %source, %bytes, %zero, %zero, %to, %from) : (!llvm.ptr, !llvm.ptr, i64, i64, i64, i32, i32) -> i32
  llvm.call @__devmem_omp_check_copy(%location, %error, %bytes, %to, %from) : (!llvm.ptr, i32, i64, i32, i32) -> ()
  llvm.return
}

// `pattern` repeats in four bytes, of which the last word may take only some.
llvm.func internal @__devmem_omp_fill_on_host(%location: !llvm.ptr, %target: !llvm.ptr, %pattern: i32, %bytes: i64) {
  llvm.call @__devmem_omp_check_address(%location, %target, %bytes) : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %zero = llvm.mlir.constant(0 : i64) : i64
  %word = llvm.mlir.constant(4 : i64) : i64
  %seed = llvm.alloca %word x i8 {alignment = 4 : i64} : (i64) -> !llvm.ptr
  llvm.store %pattern, %seed : i32, !llvm.ptr
  %seedBytes = llvm.intr.umin(%bytes, %word) : (i64, i64) -> i64
  llvm.br ^copy(%zero, %seed, %seedBytes : i64, !llvm.ptr, i64)
^copy(%filled: i64, %source: !llvm.ptr, %length: i64):
  %rest = llvm.getelementptr %target[%filled] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  "llvm.intr.memcpy"(%rest, %source, %length) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %total = llvm.add %filled, %length : i64
  %left = llvm.sub %bytes, %total : i64
  %step = llvm.intr.umin(%total, %left) : (i64, i64) -> i64
  %finished = llvm.icmp "eq" %left, %zero : i64
  llvm.cond_br %finished, ^done, ^copy(%total, %target, %step : i64, !llvm.ptr, i64)
^done:
  llvm.return
}

// omp_target_memset takes only a byte, and only OpenMP 6 has it. So this copies
// one page of the pattern to the device, and doubles it there.
llvm.func internal @__devmem_omp_fill(%location: !llvm.ptr, %target: !llvm.ptr, %pattern: i32, %bytes: i64, %targetDevice: i64) attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %pageBytes = llvm.mlir.constant(4096 : i64) : i64
  %page = llvm.alloca %pageBytes x i8 {alignment = 16 : i64} : (i64) -> !llvm.ptr
  %isHost = llvm.call @__devmem_omp_is_host(%targetDevice) : (i64) -> i1
  llvm.cond_br %isHost, ^host, ^device
^host:
  llvm.call @__devmem_omp_fill_on_host(%location, %target, %pattern, %bytes) : (!llvm.ptr, !llvm.ptr, i32, i64) -> ()
  llvm.br ^done
^device:
  %device = llvm.call @__devmem_omp_number(%location, %targetDevice) : (!llvm.ptr, i64) -> i32
  %host = llvm.call @omp_get_num_devices() : () -> i32
  %seedBytes = llvm.intr.umin(%bytes, %pageBytes) : (i64, i64) -> i64
  llvm.call @__devmem_omp_fill_on_host(%location, %page, %pattern, %seedBytes) : (!llvm.ptr, !llvm.ptr, i32, i64) -> ()
  llvm.br ^copy(%zero, %page, %seedBytes, %host : i64, !llvm.ptr, i64, i32)
^copy(%filled: i64, %source: !llvm.ptr, %length: i64, %from: i32):
  %error = llvm.call @omp_target_memcpy(%target, %source, %length, %filled, %zero, %device, %from) : (!llvm.ptr, !llvm.ptr, i64, i64, i64, i32, i32) -> i32
  llvm.call @__devmem_omp_check_copy(%location, %error, %length, %device, %from) : (!llvm.ptr, i32, i64, i32, i32) -> ()
  %total = llvm.add %filled, %length : i64
  %left = llvm.sub %bytes, %total : i64
  %step = llvm.intr.umin(%total, %left) : (i64, i64) -> i64
  %finished = llvm.icmp "eq" %left, %zero : i64
  llvm.cond_br %finished, ^done, ^copy(%total, %target, %step, %device : i64, !llvm.ptr, i64, i32)
^done:
  llvm.return
}
