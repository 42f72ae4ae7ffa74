//===- StreamOps.td - Ordering of device work --------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_DIALECT_STREAMOPS_TD
#define DEVMEM_DIALECT_STREAMOPS_TD

include "devmem/Dialect/DevmemBase.td"

// Queued work may touch any memory, so no access moves across such an op.
defvar Devmem_Barrier = MemoryEffects<[MemRead, MemWrite]>;

def Devmem_StreamCreateOp : Devmem_Op<"stream.create"> {
  let summary = "Creates a stream";
  let description = [{
    Creates a stream on a device. Its work is not ordered with that of any other
    stream. Release it with `devmem.stream.destroy`.

    ```mlir
    %stream = devmem.stream.create %device
    ```
  }];
  let arguments = (ins I32:$device);
  let results = (outs Res<Devmem_StreamType, "", [Devmem_Allocates]>:$stream);
  let assemblyFormat = "$device attr-dict";
}

def Devmem_StreamDestroyOp : Devmem_Op<"stream.destroy"> {
  let summary = "Destroys a stream";
  let description = [{
    Releases a stream without waiting for it. Its queued work still runs.

    ```mlir
    devmem.stream.destroy %stream
    ```
  }];
  let arguments = (ins Arg<Devmem_StreamType, "", [Devmem_Frees]>:$stream);
  let assemblyFormat = "$stream attr-dict";
}

def Devmem_StreamSynchronizeOp : Devmem_Op<"stream.synchronize",
    [Devmem_Barrier]> {
  let summary = "Makes the host wait for a stream";
  let description = [{
    Returns when all the work queued on the stream so far is complete.

    ```mlir
    devmem.stream.synchronize %stream
    ```
  }];
  let arguments = (ins Devmem_StreamType:$stream);
  let assemblyFormat = "$stream attr-dict";
}

def Devmem_StreamWaitOp : Devmem_Op<"stream.wait", [Devmem_Barrier]> {
  let summary = "Makes one stream wait for another";
  let description = [{
    Orders later work on the first stream after the work queued on the second so
    far. The host does not wait.

    ```mlir
    devmem.stream.wait %stream for %other
    ```
  }];
  let arguments = (ins Devmem_StreamType:$stream, Devmem_StreamType:$other);
  let assemblyFormat = "$stream `for` $other attr-dict";
  let hasCanonicalizeMethod = 1;
}

def Devmem_StreamFromHandleOp : Devmem_Op<"stream.from_handle", [Pure]> {
  let summary = "Borrows a vendor's stream";
  let description = [{
    Gives the stream of a vendor's handle, such as a `CUstream`. Ownership does
    not change. Handle 0 is the default stream.

    ```mlir
    %stream = devmem.stream.from_handle %handle
    ```
  }];
  let arguments = (ins I64:$handle);
  let results = (outs Devmem_StreamType:$stream);
  let assemblyFormat = "$handle attr-dict";
  let hasFolder = 1;
}

def Devmem_StreamToHandleOp : Devmem_Op<"stream.to_handle", [Pure]> {
  let summary = "Gives a stream's vendor handle";
  let description = [{
    Gives the vendor's handle of a stream. Ownership does not change. Where
    streams are synchronous, a created stream's handle is 0.

    ```mlir
    %handle = devmem.stream.to_handle %stream
    ```
  }];
  let arguments = (ins Devmem_StreamType:$stream);
  let results = (outs I64:$handle);
  let assemblyFormat = "$stream attr-dict";
  let hasFolder = 1;
}

#endif // DEVMEM_DIALECT_STREAMOPS_TD
