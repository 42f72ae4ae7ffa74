//===- Checks.mlir - Checks and failures of lowered code ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Statuses are those of DevmemStatus: 1 is an invalid argument.

llvm.func @abort()
llvm.func @dprintf(i32, !llvm.ptr, ...) -> i32
llvm.func @fflush(!llvm.ptr) -> i32
llvm.func @snprintf(!llvm.ptr, i64, !llvm.ptr, ...) -> i32

llvm.mlir.global private unnamed_addr constant @__devmem_error_format("%s: error: %s\0A\00")

// The default hook. The program's buffered output goes first, as abort drops it.
llvm.func weak @devmemOnFailure(%location: !llvm.ptr, %failure: !llvm.ptr) {
  %all = llvm.mlir.zero : !llvm.ptr
  %flushed = llvm.call @fflush(%all) : (!llvm.ptr) -> i32
  %field = llvm.getelementptr %failure[0, 7] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, i32, i32, i32, i64, i64, ptr, ptr)>
  %message = llvm.load %field : !llvm.ptr -> !llvm.ptr
  %stderr = llvm.mlir.constant(2 : i32) : i32
  %format = llvm.mlir.addressof @__devmem_error_format : !llvm.ptr
  %printed = llvm.call @dprintf(%stderr, %format, %location, %message) vararg(!llvm.func<i32 (i32, ptr, ...)>) : (i32, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  llvm.call @abort() : () -> ()
  llvm.unreachable
}

// Passes a DevmemFailure to the hook, and aborts if that returns after all.
llvm.func internal @__devmem_report(%location: !llvm.ptr, %failure: !llvm.ptr) attributes {no_inline, passthrough = ["cold", "noreturn"]} {
  llvm.call @devmemOnFailure(%location, %failure) : (!llvm.ptr, !llvm.ptr) -> ()
  llvm.call @abort() : () -> ()
  llvm.unreachable
}

// Reports a DevmemFailure of these fields. Its message is the format with the
// last four arguments, of which a %s takes an address.
llvm.func internal @__devmem_fail(%location: !llvm.ptr, %status: i32, %device: i32, %vendorError: i32, %bytes: i64, %limitValue: i64, %limitName: !llvm.ptr, %format: !llvm.ptr, %a: i64, %b: i64, %c: i64, %d: i64) attributes {no_inline, passthrough = ["cold", "noreturn"]} {
  %null = llvm.mlir.zero : !llvm.ptr
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %length = llvm.call @snprintf(%null, %zero, %format, %a, %b, %c, %d) vararg(!llvm.func<i32 (ptr, i64, ptr, ...)>) : (!llvm.ptr, i64, !llvm.ptr, i64, i64, i64, i64) -> i32
  %wide = llvm.zext %length : i32 to i64
  %longest = llvm.mlir.constant(16383 : i64) : i64
  %kept = llvm.intr.umin(%wide, %longest) : (i64, i64) -> i64
  %size = llvm.add %kept, %one : i64
  %message = llvm.alloca %size x i8 : (i64) -> !llvm.ptr
  %written = llvm.call @snprintf(%message, %size, %format, %a, %b, %c, %d) vararg(!llvm.func<i32 (ptr, i64, ptr, ...)>) : (!llvm.ptr, i64, !llvm.ptr, i64, i64, i64, i64) -> i32
  %0 = llvm.mlir.zero : !llvm.struct<(i32, i32, i32, i32, i64, i64, ptr, ptr)>
  %1 = llvm.insertvalue %status, %0[0] : !llvm.struct<(i32, i32, i32, i32, i64, i64, ptr, ptr)>
  %2 = llvm.insertvalue %device, %1[1] : !llvm.struct<(i32, i32, i32, i32, i64, i64, ptr, ptr)>
  %3 = llvm.insertvalue %vendorError, %2[2] : !llvm.struct<(i32, i32, i32, i32, i64, i64, ptr, ptr)>
  %4 = llvm.insertvalue %bytes, %3[4] : !llvm.struct<(i32, i32, i32, i32, i64, i64, ptr, ptr)>
  %5 = llvm.insertvalue %limitValue, %4[5] : !llvm.struct<(i32, i32, i32, i32, i64, i64, ptr, ptr)>
  %6 = llvm.insertvalue %limitName, %5[6] : !llvm.struct<(i32, i32, i32, i32, i64, i64, ptr, ptr)>
  %7 = llvm.insertvalue %message, %6[7] : !llvm.struct<(i32, i32, i32, i32, i64, i64, ptr, ptr)>
  %failure = llvm.alloca %one x !llvm.struct<(i32, i32, i32, i32, i64, i64, ptr, ptr)> {alignment = 8 : i64} : (i64) -> !llvm.ptr
  llvm.store %7, %failure : !llvm.struct<(i32, i32, i32, i32, i64, i64, ptr, ptr)>, !llvm.ptr
  llvm.call @__devmem_report(%location, %failure) : (!llvm.ptr, !llvm.ptr) -> ()
  llvm.unreachable
}

// Unless the condition holds, fails with an invalid argument on no device.
llvm.func internal @__devmem_check(%location: !llvm.ptr, %holds: i1, %format: !llvm.ptr, %a: i64, %b: i64, %c: i64) {
  llvm.cond_br %holds, ^done, ^fail
^fail:
  %invalid = llvm.mlir.constant(1 : i32) : i32
  %host = llvm.mlir.constant(-1 : i32) : i32
  %none = llvm.mlir.constant(0 : i32) : i32
  %zero = llvm.mlir.constant(0 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  llvm.call @__devmem_fail(%location, %invalid, %host, %none, %zero, %zero, %null, %format, %a, %b, %c, %zero) : (!llvm.ptr, i32, i32, i32, i64, i64, !llvm.ptr, !llvm.ptr, i64, i64, i64, i64) -> ()
  llvm.unreachable
^done:
  llvm.return
}

llvm.mlir.global private unnamed_addr constant @__devmem_verbatim("%s\00")

llvm.func internal @__devmem_require(%location: !llvm.ptr, %holds: i1, %message: !llvm.ptr) {
  %format = llvm.mlir.addressof @__devmem_verbatim : !llvm.ptr
  %text = llvm.ptrtoint %message : !llvm.ptr to i64
  llvm.call @__devmem_check(%location, %holds, %format, %text, %text, %text) : (!llvm.ptr, i1, !llvm.ptr, i64, i64, i64) -> ()
  llvm.return
}

llvm.mlir.global private unnamed_addr constant @__devmem_negative("size %lld is negative\00")

llvm.func internal @__devmem_check_size(%location: !llvm.ptr, %size: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %holds = llvm.icmp "sge" %size, %zero : i64
  %format = llvm.mlir.addressof @__devmem_negative : !llvm.ptr
  llvm.call @__devmem_check(%location, %holds, %format, %size, %zero, %zero) : (!llvm.ptr, i1, !llvm.ptr, i64, i64, i64) -> ()
  llvm.return
}

// Unsigned and saturating.
llvm.func internal @__devmem_multiply(%a: i64, %b: i64) -> i64 {
  %both = "llvm.intr.umul.with.overflow"(%a, %b) : (i64, i64) -> !llvm.struct<(i64, i1)>
  %product = llvm.extractvalue %both[0] : !llvm.struct<(i64, i1)>
  %overflowed = llvm.extractvalue %both[1] : !llvm.struct<(i64, i1)>
  %most = llvm.mlir.constant(-1 : i64) : i64
  %result = llvm.select %overflowed, %most, %product : i1, i64
  llvm.return %result : i64
}

llvm.mlir.global private unnamed_addr constant @__devmem_overflow("size overflows 2^63 - 1\00")

llvm.func internal @__devmem_check_product(%location: !llvm.ptr, %product: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %holds = llvm.icmp "sge" %product, %zero : i64
  %format = llvm.mlir.addressof @__devmem_overflow : !llvm.ptr
  llvm.call @__devmem_check(%location, %holds, %format, %zero, %zero, %zero) : (!llvm.ptr, i1, !llvm.ptr, i64, i64, i64) -> ()
  llvm.return
}

llvm.mlir.global private unnamed_addr constant @__devmem_exceeded("need %lld, but %s is %lld%s\00")

llvm.func internal @__devmem_check_bound(%location: !llvm.ptr, %status: i32, %need: i64, %limit: !llvm.ptr, %max: i64, %detail: !llvm.ptr) {
  %holds = llvm.icmp "sle" %need, %max : i64
  llvm.cond_br %holds, ^done, ^fail
^fail:
  %host = llvm.mlir.constant(-1 : i32) : i32
  %none = llvm.mlir.constant(0 : i32) : i32
  %format = llvm.mlir.addressof @__devmem_exceeded : !llvm.ptr
  %limitText = llvm.ptrtoint %limit : !llvm.ptr to i64
  %detailText = llvm.ptrtoint %detail : !llvm.ptr to i64
  llvm.call @__devmem_fail(%location, %status, %host, %none, %need, %max, %limit, %format, %need, %limitText, %max, %detailText) : (!llvm.ptr, i32, i32, i32, i64, i64, !llvm.ptr, !llvm.ptr, i64, i64, i64, i64) -> ()
  llvm.unreachable
^done:
  llvm.return
}

llvm.mlir.global private unnamed_addr constant @__devmem_outside("view of %lld bytes at offset %lld does not fit in storage of %lld bytes\00")
llvm.mlir.global private unnamed_addr constant @__devmem_misaligned("view at offset %lld from address %#llx is not aligned to %lld bytes\00")

llvm.func internal @__devmem_check_view(%location: !llvm.ptr, %base: i64, %capacity: i64, %offset: i64, %bytes: i64, %alignment: i64) {
  // Compared as unsigned, a negative offset is past the end.
  %starts = llvm.icmp "ule" %offset, %capacity : i64
  %room = llvm.sub %capacity, %offset : i64
  %ends = llvm.icmp "ule" %bytes, %room : i64
  %fits = llvm.and %starts, %ends : i1
  %outside = llvm.mlir.addressof @__devmem_outside : !llvm.ptr
  llvm.call @__devmem_check(%location, %fits, %outside, %bytes, %offset, %capacity) : (!llvm.ptr, i1, !llvm.ptr, i64, i64, i64) -> ()
  %zero = llvm.mlir.constant(0 : i64) : i64
  %address = llvm.add %base, %offset : i64
  %rest = llvm.urem %address, %alignment : i64
  %aligned = llvm.icmp "eq" %rest, %zero : i64
  %misaligned = llvm.mlir.addressof @__devmem_misaligned : !llvm.ptr
  llvm.call @__devmem_check(%location, %aligned, %misaligned, %offset, %base, %alignment) : (!llvm.ptr, i1, !llvm.ptr, i64, i64, i64) -> ()
  llvm.return
}

llvm.mlir.global private unnamed_addr constant @__devmem_mismatch("source and target differ in dimension %lld: %lld and %lld\00")

llvm.func internal @__devmem_check_extents(%location: !llvm.ptr, %dimension: i64, %source: i64, %target: i64) {
  %holds = llvm.icmp "eq" %source, %target : i64
  %format = llvm.mlir.addressof @__devmem_mismatch : !llvm.ptr
  llvm.call @__devmem_check(%location, %holds, %format, %dimension, %source, %target) : (!llvm.ptr, i1, !llvm.ptr, i64, i64, i64) -> ()
  llvm.return
}
