//===- BufferOps.td - Ops on memrefs -----------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_DIALECT_BUFFEROPS_TD
#define DEVMEM_DIALECT_BUFFEROPS_TD

include "devmem/Dialect/DevmemBase.td"
include "mlir/Interfaces/ValueBoundsOpInterface.td"

def Devmem_AllocOp : Devmem_Op<"alloc", [
    AttrSizedOperandSegments, Devmem_ChangesPools,
    DeclareOpInterfaceMethods<ValueBoundsOpInterface,
                              ["populateBoundsForShapedValueDim"]>]> {
  let summary = "Allocates a buffer";
  let description = [{
    Allocates a memref of identity layout, aligned to `alignment` and to its
    element type. The contents are undefined. The op fails if a size is negative
    or overflows, the device is missing or it has no room.

    The memory comes `from` a pool of the same device and scope, or else from
    one vendor call. The pool's type follows from the scope; a native one is
    written `from native %pool`.

    `inferred` says that the buffer has no `devmem.dealloc` yet, and that
    `--devmem-place` will insert it. The conversions refuse such an op.

    ```mlir
    %a = devmem.alloc %device scope(managed) (%n) : memref<?x4xf32>
    %b = devmem.alloc %device scope(device) from %pool stream(%stream) alignment 256 : memref<8xf32>
    %c = devmem.alloc %device scope(device) from native %native inferred : memref<8xf32>
    ```
  }];
  let arguments = (ins I32:$device, Devmem_ScopeAttr:$scope,
    Optional<Devmem_PoolType>:$pool, Optional<Devmem_StreamType>:$stream,
    Variadic<Index>:$dynamicSizes, OptionalAttr<I64Attr>:$alignment,
    UnitAttr:$inferred);
  let results = (outs Res<AnyMemRef, "", [Devmem_Allocates]>:$memref);
  let builders = [
    OpBuilder<(ins "MemRefType":$type, "Value":$device, "Scope":$scope,
      "ValueRange":$dynamicSizes,
      CArg<"std::optional<uint64_t>", "std::nullopt">:$alignment), [{
      build($_builder, $_state, type, device, scope, /*pool=*/Value(),
            /*stream=*/Value(), dynamicSizes,
            alignment ? $_builder.getI64IntegerAttr(*alignment)
                      : IntegerAttr());
    }]>
  ];
  let assemblyFormat = [{
    $device custom<Scope>($scope) `` custom<PoolOperand>(ref($scope), $pool,
    type($pool))
    (`stream` `(` $stream^ `)`)?
    (` ` `(` $dynamicSizes^ `)`)? (`alignment` $alignment^)? (`inferred`
    $inferred^)? attr-dict `:` type($memref)
  }];
  let hasVerifier = 1;
  let hasCanonicalizer = 1;
}

def Devmem_DeallocOp : Devmem_Op<"dealloc",
    [AttrSizedOperandSegments, Devmem_ChangesPools]> {
  let summary = "Frees a buffer";
  let description = [{
    Frees the `devmem.alloc` of which the memref is any alias. The device, scope
    and pool must be those of the allocation. Any later use is undefined.

    ```mlir
    devmem.dealloc %device scope(device) from %pool %buffer : memref<?x4xf32>
    ```
  }];
  let arguments = (ins I32:$device, Devmem_ScopeAttr:$scope,
    Optional<Devmem_PoolType>:$pool, Optional<Devmem_StreamType>:$stream,
    Arg<AnyRankedOrUnrankedMemRef, "", [Devmem_Frees]>:$memref);
  let builders = [
    OpBuilder<(ins "Value":$device, "Scope":$scope, "Value":$memref), [{
      build($_builder, $_state, device, scope, /*pool=*/Value(),
            /*stream=*/Value(), memref);
    }]>
  ];
  let assemblyFormat = [{
    $device custom<Scope>($scope) `` custom<PoolOperand>(ref($scope), $pool,
    type($pool))
    (`stream` `(` $stream^ `)`)?
    $memref attr-dict `:` type($memref)
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Devmem_BaseAddressOp : Devmem_Op<"base_address", [Pure]> {
  let summary = "Identifies the allocation behind a memref";
  let description = [{
    Gives the address by which the memref's allocation would be freed. It is the
    same for all views of one allocation, whatever their offsets and sizes, and
    differs between allocations that are live together. All globals count as one
    allocation, and so may all empty ones. The result is only for comparisons.

    Inferred frees use it to tell a fresh buffer from a view of another. A buffer
    that it is asked about is not planned.

    ```mlir
    %base = devmem.base_address %buffer : memref<?x4xf32>
    ```
  }];
  let arguments = (ins AnyMemRef:$memref);
  let results = (outs Index:$result);
  let assemblyFormat = "$memref attr-dict `:` type($memref)";
}

def Devmem_CopyOp : Devmem_Op<"copy"> {
  let summary = "Copies a contiguous memref";
  let description = [{
    Copies between contiguous memrefs of one shape and element type, wherever
    they live. They must not overlap. Without a stream, the copy is complete
    when the op returns. The op fails if their sizes differ.

    ```mlir
    %target = devmem.alloc %device scope(device) (%n) : memref<?x4xf32>
    devmem.copy %buffer on %device scope(host) to %target on %device scope(device)
        : memref<?x4xf32> to memref<?x4xf32>
    ```
  }];
  let arguments = (ins
    Arg<AnyMemRef, "", [MemReadAt<0, FullEffect>]>:$source, I32:$sourceDevice,
    Devmem_ScopeAttr:$sourceScope,
    Arg<AnyMemRef, "", [MemWriteAt<0, FullEffect>]>:$target, I32:$targetDevice,
    Devmem_ScopeAttr:$targetScope, Optional<Devmem_StreamType>:$stream);
  let assemblyFormat = [{
    $source `on` $sourceDevice custom<Scope>($sourceScope) `to` $target `on`
    $targetDevice custom<Scope>($targetScope)
    (`stream` `(` $stream^ `)`)?
    attr-dict `:` type($source) `to` type($target)
  }];
  let hasVerifier = 1;
}

def Devmem_FillOp : Devmem_Op<"fill", [
    TypesMatchWith<"the value has the element type", "target", "value",
                   "::llvm::cast<MemRefType>($_self).getElementType()">]> {
  let summary = "Fills a contiguous memref";
  let description = [{
    Sets every element of a contiguous memref of 8, 16 or 32-bit integers or
    floats. Without a stream, the fill is complete when the op returns.

    ```mlir
    %one = arith.constant 1.0 : f32
    devmem.fill %buffer on %device scope(device) with %one : memref<?x4xf32>
    ```
  }];
  let arguments = (ins Arg<AnyMemRef, "", [MemWriteAt<0, FullEffect>]>:$target,
    I32:$device, Devmem_ScopeAttr:$scope, AnyType:$value,
    Optional<Devmem_StreamType>:$stream);
  let assemblyFormat = [{
    $target `on` $device custom<Scope>($scope) `with` $value
    (`stream` `(` $stream^ `)`)?
    attr-dict `:` type($target)
  }];
  let hasVerifier = 1;
}

#endif // DEVMEM_DIALECT_BUFFEROPS_TD
