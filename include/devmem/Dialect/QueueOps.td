//===- QueueOps.td - A thread's queued work ----------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_DIALECT_QUEUEOPS_TD
#define DEVMEM_DIALECT_QUEUEOPS_TD

include "devmem/Dialect/StreamOps.td"

def Devmem_QueueStreamOp : Devmem_Op<"queue.stream", [Devmem_Barrier]> {
  let summary = "Gives the stream for the next piece of queued work";
  let description = [{
    Gives the stream of the thread's queue on a CUDA device: the caller's, or else
    the default one. It is valid until the next `devmem.queue.wait` or
    `devmem.queue.leave`. `--devmem-queue-work` inserts these three ops.

    ```mlir
    %stream = devmem.queue.stream %device
    ```
  }];
  let arguments = (ins I32:$device);
  let results = (outs Devmem_StreamType:$stream);
  let assemblyFormat = "$device attr-dict";
}

def Devmem_QueueWaitOp : Devmem_Op<"queue.wait", [Devmem_Barrier]> {
  let summary = "Makes the host wait for the thread's queue";
  let description = [{
    Returns when the queued work is complete. With none, it makes no driver call.

    ```mlir
    devmem.queue.wait
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Devmem_QueueLeaveOp : Devmem_Op<"queue.leave", [Devmem_Barrier]> {
  let summary = "Ends a function's use of the thread's queue";
  let description = [{
    Waits for the queue, unless the caller has asked for an asynchronous call.

    ```mlir
    devmem.queue.leave
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Devmem_DenseMemRef : ConfinedType<AnyStaticShapeMemRef,
  [CPred<"::llvm::cast<::mlir::MemRefType>($_self).getLayout().isIdentity()">],
  "memref of static shape and identity layout", "::mlir::MemRefType">;

def Devmem_AcquireConstantOp : Devmem_Op<"constant.acquire",
    [Devmem_Barrier, AllTypesMatch<["source", "copy"]>]> {
  let summary = "Gives the copy of a constant that stays on a device";
  let description = [{
    Gives a copy of a constant global in the memory of a default CUDA pool. Only
    the first op that asks for it uploads it. The copy must not be written, and is
    valid until `devmem.constant.release` or, if it is `kept`, until the module
    is unloaded.

    ```mlir
    %copy = devmem.constant.acquire %weights from %pool : memref<8xf32>, !devmem.pool<device>
    ```
  }];
  let arguments = (ins Devmem_DenseMemRef:$source, Devmem_PoolType:$pool,
    OptionalAttr<I64Attr>:$alignment, UnitAttr:$kept);
  let results = (outs Devmem_DenseMemRef:$copy);
  let assemblyFormat = [{
    $source `from` $pool (`alignment` $alignment^)? (`kept` $kept^)? attr-dict
    `:` type($source) `,` qualified(type($pool))
  }];
}

def Devmem_ReleaseConstantOp : Devmem_Op<"constant.release", [Devmem_Barrier]> {
  let summary = "Ends the use of a constant's copy";
  let description = [{
    Once the thread's queue has got this far, the copy is idle. A pool that is
    full gives up idle copies.

    ```mlir
    devmem.constant.release %copy : memref<8xf32>
    ```
  }];
  let arguments = (ins Devmem_DenseMemRef:$copy);
  let assemblyFormat = "$copy attr-dict `:` type($copy)";
}

#endif // DEVMEM_DIALECT_QUEUEOPS_TD
