//===- PoolOps.td - Pools and their storage ----------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_DIALECT_POOLOPS_TD
#define DEVMEM_DIALECT_POOLOPS_TD

include "devmem/Dialect/DevmemBase.td"
include "mlir/Interfaces/ViewLikeInterface.td"

def Devmem_CreatePoolOp : Devmem_Op<"pool.create",
    [AttrSizedOperandSegments, Devmem_ChangesPools]> {
  let summary = "Creates a pool";
  let description = [{
    Creates a `naive` pool, which calls the vendor for each request, a `caching`
    one, which keeps and reuses freed memory, or a native one. Pools are
    thread-safe. Release it with `devmem.pool.destroy`.

    | Property | Meaning |
    |---|---|
    | `limit` | The most bytes that the pool may reserve |
    | `max_allocation` | The largest single request |
    | `initial` | Bytes to reserve now |
    | `release_threshold` | While more is reserved, frees return idle memory |
    | `zero_fill` | Every allocation reads as zero |

    A negative size fails. For the first three, 0 is the same as leaving it out.

    ```mlir
    %pool = devmem.pool.create %device caching limit %bytes zero_fill : !devmem.pool<device>
    %native = devmem.pool.create %device release_threshold %bytes : !devmem.pool<device, native>
    ```
  }];
  let arguments = (ins I32:$device, Devmem_PoolKind:$kind,
    Optional<Index>:$limit, Optional<Index>:$maxAllocation,
    Optional<Index>:$initial, Optional<Index>:$releaseThreshold,
    UnitAttr:$zeroFill);
  let results = (outs Res<Devmem_PoolType, "", [Devmem_Allocates]>:$pool);
  let assemblyFormat = [{
    $device `` custom<PoolKind>($kind)
    oilist(`limit` $limit | `max_allocation` $maxAllocation | `initial` $initial
           | `release_threshold` $releaseThreshold | `zero_fill` $zeroFill)
    attr-dict `:` qualified(type($pool))
  }];
  let hasVerifier = 1;
}

def Devmem_DefaultPoolOp : Devmem_Op<"pool.default", [NoMemoryEffect]> {
  let summary = "Gives the process's shared pool";
  let description = [{
    Gives the one pool of this device, kind and scope, which lasts until the
    process ends and must not be destroyed. A missing device fails.

    ```mlir
    %pool = devmem.pool.default %device caching : !devmem.pool<device>
    %native = devmem.pool.default %device : !devmem.pool<device, native>
    ```
  }];
  let arguments = (ins I32:$device, Devmem_PoolKind:$kind);
  let results = (outs Devmem_PoolType:$pool);
  let builders = [
    OpBuilder<(ins "Value":$device, "Scope":$scope, "PoolKind":$kind), [{
      build($_builder, $_state,
            PoolType::get($_builder.getContext(), scope,
                          kind == PoolKind::Native),
            device, kind);
    }]>
  ];
  let assemblyFormat = [{
    $device `` custom<PoolKind>($kind) attr-dict `:` qualified(type($pool))
  }];
  let hasVerifier = 1;
}

def Devmem_DestroyPoolOp : Devmem_Op<"pool.destroy", [Devmem_ChangesPools]> {
  let summary = "Destroys a pool";
  let description = [{
    Releases a created pool and its idle memory. Live allocations stay valid,
    and freeing them is the only further use of the pool that is defined.

    ```mlir
    devmem.pool.destroy %pool : !devmem.pool<device>
    ```
  }];
  let arguments = (ins Arg<Devmem_PoolType, "", [Devmem_Frees]>:$pool);
  let assemblyFormat = "$pool attr-dict `:` qualified(type($pool))";
}

def Devmem_TrimPoolOp : Devmem_Op<"pool.trim_to", [Devmem_ChangesPools]> {
  let summary = "Returns a pool's idle memory to the vendor";
  let description = [{
    Releases idle memory, but keeps at least the given bytes reserved if that
    much was. It never touches live memory. A negative size fails.

    ```mlir
    devmem.pool.trim_to %pool, %bytes : !devmem.pool<device>
    ```
  }];
  let arguments = (ins Devmem_PoolType:$pool, Index:$bytesToKeep);
  let assemblyFormat = [{
    $pool `,` $bytesToKeep attr-dict `:` qualified(type($pool))
  }];
}

def Devmem_PoolStatOp : Devmem_Op<"pool.stat",
    [MemoryEffects<[MemRead<Devmem_PoolResource>]>]> {
  let summary = "Reads a statistic of a pool";
  let description = [{
    `used`, `reserved`, `peak_used`, `peak_reserved` and `largest_free` are
    bytes. `allocations`, `frees`, `vendor_allocations` and `vendor_frees` are
    counts. They describe the optimised program, which may allocate less.

    ```mlir
    %used = devmem.pool.stat %pool, used : !devmem.pool<device>
    ```
  }];
  let arguments = (ins Devmem_PoolType:$pool, Devmem_PoolStat:$stat);
  let results = (outs Index:$result);
  let assemblyFormat = "$pool `,` $stat attr-dict `:` qualified(type($pool))";
}

def Devmem_ResetPeaksOp : Devmem_Op<"pool.reset_peaks",
    [Devmem_ChangesPools]> {
  let summary = "Resets a pool's peak statistics";
  let description = [{
    Lowers `peak_used` and `peak_reserved` to the present values.

    ```mlir
    devmem.pool.reset_peaks %pool : !devmem.pool<device>
    ```
  }];
  let arguments = (ins Devmem_PoolType:$pool);
  let assemblyFormat = "$pool attr-dict `:` qualified(type($pool))";
}

def Devmem_StorageAllocOp : Devmem_Op<"storage.alloc", [Devmem_ChangesPools]> {
  let summary = "Allocates storage from a pool";
  let description = [{
    Allocates bytes of the pool's scope, aligned to `alignment` and to at least
    64. The op fails if the size is negative or the pool has no room. Release
    the storage with `devmem.storage.free`.

    ```mlir
    %storage = devmem.storage.alloc %pool, %bytes alignment 256
        : !devmem.pool<device> -> !devmem.storage<device>
    ```
  }];
  let arguments = (ins Devmem_PoolType:$pool, Index:$bytes,
    Optional<Devmem_StreamType>:$stream, OptionalAttr<I64Attr>:$alignment);
  let results = (outs Res<Devmem_StorageType, "", [Devmem_Allocates]>:$storage);
  let assemblyFormat = [{
    $pool `,` $bytes
    (`stream` `(` $stream^ `)`)?
    (`alignment` $alignment^)? attr-dict `:` qualified(type($pool)) `->`
    qualified(type($storage))
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Devmem_StorageFreeOp : Devmem_Op<"storage.free", [Devmem_ChangesPools]> {
  let summary = "Returns storage to its pool";
  let description = [{
    Frees storage that came from this pool. Any later use of it, or of a view of
    it, is undefined. Freeing wrapped storage does nothing.

    ```mlir
    devmem.storage.free %pool, %storage stream(%stream)
        : !devmem.pool<device>, !devmem.storage<device>
    ```
  }];
  let arguments = (ins Devmem_PoolType:$pool,
    Arg<Devmem_StorageType, "", [Devmem_Frees]>:$storage,
    Optional<Devmem_StreamType>:$stream);
  let assemblyFormat = [{
    $pool `,` $storage
    (`stream` `(` $stream^ `)`)?
    attr-dict `:` qualified(type($pool)) `,` qualified(type($storage))
  }];
  let hasVerifier = 1;
}

def Devmem_StorageViewOp : Devmem_Op<"storage.view",
    [NoMemoryEffect, ViewLikeOpInterface]> {
  let summary = "Views part of a storage as a memref";
  let description = [{
    Gives a memref of identity layout that begins at a byte offset. It owns
    nothing, and views may overlap. The op fails unless the view lies within the
    storage and its address is aligned for the element type.

    ```mlir
    %view = devmem.storage.view %storage[%offset] (%n)
        : !devmem.storage<device> -> memref<?x4xf32>
    ```
  }];
  let arguments = (ins Devmem_StorageType:$storage, Index:$offset,
    Variadic<Index>:$dynamicSizes);
  let results = (outs AnyMemRef:$memref);
  let assemblyFormat = [{
    $storage `[` $offset `]` (` ` `(` $dynamicSizes^ `)`)? attr-dict
    `:` qualified(type($storage)) `->` type($memref)
  }];
  let extraClassDeclaration = [{
    Value getViewSource() { return getStorage(); }
  }];
  let hasVerifier = 1;
  let hasCanonicalizer = 1;
}

def Devmem_StorageWrapOp : Devmem_Op<"storage.wrap", [NoMemoryEffect]> {
  let summary = "Borrows memory as storage";
  let description = [{
    Gives storage for memory that something else owns, and must keep alive while
    the storage is in use. A negative size fails.

    ```mlir
    %storage = devmem.storage.wrap %address, %bytes : !devmem.storage<device>
    ```
  }];
  let arguments = (ins I64:$address, Index:$bytes);
  let results = (outs Devmem_StorageType:$storage);
  let assemblyFormat = [{
    $address `,` $bytes attr-dict `:` qualified(type($storage))
  }];
}

def Devmem_StorageAddressOp : Devmem_Op<"storage.address", [Pure]> {
  let summary = "Gives the address of a storage";
  let description = [{
    Gives the address of the first byte, for raw ops and foreign code.

    ```mlir
    %address = devmem.storage.address %storage : !devmem.storage<device>
    ```
  }];
  let arguments = (ins Devmem_StorageType:$storage);
  let results = (outs I64:$address);
  let assemblyFormat = "$storage attr-dict `:` qualified(type($storage))";
  let hasFolder = 1;
}

#endif // DEVMEM_DIALECT_POOLOPS_TD
