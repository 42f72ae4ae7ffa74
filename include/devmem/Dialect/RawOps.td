//===- RawOps.td - One op, one vendor call -----------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_DIALECT_RAWOPS_TD
#define DEVMEM_DIALECT_RAWOPS_TD

include "devmem/Dialect/DevmemBase.td"

def Devmem_TargetAllocMemOp : Devmem_Op<"target_allocmem",
    [AttrSizedOperandSegments, Devmem_ChangesPools]> {
  let summary = "Allocates memory with one vendor call";
  let description = [{
    Allocates the size of the type times every count, and gives the address,
    which has only the vendor's alignment. The contents are undefined. Size 0
    gives address 0. Release the memory with `devmem.target_freemem`.

    The op fails if a count is negative, the size passes 2^63 - 1, the device is
    missing or it has no room. With `may_fail` it gives 0 in these cases.

    ```mlir
    %p = devmem.target_allocmem %device : i32, i64
    %q = devmem.target_allocmem %device : i32, vector<4xf32>, %rows, %cols : index, index
    %r = devmem.target_allocmem %device scope(pinned) stream(%stream) may_fail : i32, i8, %bytes : index
    ```
  }];
  let arguments = (ins AnyInteger:$device, TypeAttr:$elementType,
    Variadic<AnyTypeOf<[AnyInteger, Index]>>:$counts,
    Optional<Devmem_StreamType>:$stream, Devmem_RawScopeAttr:$scope,
    UnitAttr:$mayFail);
  let results = (outs Res<I64, "", [Devmem_Allocates]>:$address);
  let assemblyFormat = [{
    $device `` custom<RawScope>($scope)
    (`stream` `(` $stream^ `)`)?
    (`may_fail` $mayFail^)? `:` type($device) `,` $elementType (`,` $counts^ `:`
    type($counts))? attr-dict
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Devmem_TargetFreeMemOp : Devmem_Op<"target_freemem",
    [Devmem_ChangesPools]> {
  let summary = "Frees memory with one vendor call";
  let description = [{
    Frees an address that `devmem.target_allocmem` gave for the same device and
    scope. Freeing address 0 does nothing. Freeing an address from any other
    source is undefined behaviour.

    ```mlir
    devmem.target_freemem %device, %address : i32, i64
    devmem.target_freemem %device, %src scope(pinned) stream(%stream) : i32, i64
    ```
  }];
  let arguments = (ins AnyInteger:$device, Arg<I64, "", [Devmem_Frees]>:$address,
    Optional<Devmem_StreamType>:$stream, Devmem_RawScopeAttr:$scope);
  let assemblyFormat = [{
    $device `,` $address `` custom<RawScope>($scope)
    (`stream` `(` $stream^ `)`)?
    attr-dict `:` type($device) `,` type($address)
  }];
}

// The effects name no value, since alias analyses cannot follow integers.
def Devmem_TargetMemcpyOp : Devmem_Op<"target_memcpy",
    [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Copies bytes between addresses";
  let description = [{
    Copies between the host and a device, or within or between devices. The two
    ranges must not overlap. Without a stream, the copy is complete when the op
    returns. A negative size fails.

    ```mlir
    devmem.target_memcpy %src on %device scope(host) to %dst on %device, %bytes
    ```
  }];
  let arguments = (ins I64:$source, I32:$sourceDevice, I64:$target,
    I32:$targetDevice, Index:$bytes, Optional<Devmem_StreamType>:$stream,
    Devmem_RawScopeAttr:$sourceScope, Devmem_RawScopeAttr:$targetScope);
  let assemblyFormat = [{
    $source `on` $sourceDevice `` custom<RawScope>($sourceScope) `to` $target
    `on` $targetDevice `` custom<RawScope>($targetScope) `,` $bytes
    (`stream` `(` $stream^ `)`)?
    attr-dict
  }];
}

def Devmem_TargetMemsetOp : Devmem_Op<"target_memset",
    [MemoryEffects<[MemWrite]>]> {
  let summary = "Fills memory with a pattern";
  let description = [{
    Writes `count` copies of an 8, 16 or 32-bit pattern to an address that is
    aligned for it. Without a stream, the fill is complete when the op returns.
    A negative or overflowing count fails.

    ```mlir
    %pattern = arith.constant 0x7fc00000 : i32
    devmem.target_memset %dst on %device with %pattern, %n : i32
    ```
  }];
  let arguments = (ins I64:$target, I32:$device,
    SignlessIntOfWidths<[8, 16, 32]>:$pattern, Index:$count,
    Optional<Devmem_StreamType>:$stream, Devmem_RawScopeAttr:$scope);
  let assemblyFormat = [{
    $target `on` $device `` custom<RawScope>($scope) `with` $pattern `,` $count
    (`stream` `(` $stream^ `)`)?
    attr-dict `:` type($pattern)
  }];
}

def Devmem_DeviceCountOp : Devmem_Op<"device_count", [NoMemoryEffect]> {
  let summary = "Counts the devices";
  let description = [{
    Gives the number of the back end's devices, not including the host.

    ```mlir
    %count = devmem.device_count
    ```
  }];
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def Devmem_HostDeviceOp : Devmem_Op<"host_device", [NoMemoryEffect]> {
  let summary = "Gives the vendor's number for the host";
  let description = [{
    Gives OpenMP's initial device, or -1 where the vendor does not number the
    host. Devmem ops accept both this and -1; `omp` ops may accept only this.

    ```mlir
    %host = devmem.host_device
    ```
  }];
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

#endif // DEVMEM_DIALECT_RAWOPS_TD
