//===- Threads.h - What ops mean to a workgroup's threads -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_INTERFACES_THREADS_H
#define DEVMEM_LIB_INTERFACES_THREADS_H

#include "devmem/Interfaces/BufferOpInterface.h"

namespace mlir::devmem {

/// The number of workgroup memory in LLVM's GPU back ends.
inline constexpr int64_t kWorkgroupSpace = 3;

/// Whether `type` is a memref in workgroup memory, if it is in a kernel.
bool isInWorkgroupMemory(Type type);

/// Whether `op` is a `gpu.launch` or a `gpu.func`.
bool hasAttributions(Operation *op);
/// The innermost such op around `op`, or null.
Operation *findKernel(Operation *op);
/// The arguments of its body that are buffers of a workgroup.
ArrayRef<BlockArgument> getWorkgroupAttributions(Operation *kernel);
/// Whether `op` is a `memref.alloc` of workgroup memory in a kernel.
bool isWorkgroupAllocation(Operation *op);
/// The buffer of workgroup memory that the lowering of `op` adds, or null.
MemRefType getImplicitWorkgroupBuffer(Operation *op);
/// Whether `kernel` is marked for SPIR-V, which has no `memref.view`.
bool isBoundForSpirv(Operation *kernel);

/// What the results of an op, and its choice of a region or a successor, depend
/// on besides its operands.
enum class Dependence : uint8_t {
  /// Nothing that differs within a workgroup, or while it runs.
  None,
  /// Which thread runs it.
  Thread,
  /// The contents of memory that all threads see.
  Memory,
  Unknown,
};
Dependence getDependence(Operation *op);

/// Whether no thread passes `op` before all of its workgroup have reached it,
/// and are done with their accesses to workgroup memory.
bool isWorkgroupBarrier(Operation *op);

/// Whether `op`, regions aside, may wait for some other threads or end this
/// one. A barrier for the whole workgroup does neither.
bool mayCoordinateThreads(Operation *op);

/// The steps of a thread's asynchronous copies into workgroup memory.
enum class CopyStep : uint8_t {
  None,
  Start,
  /// Makes a group of the copies that have started.
  Commit,
  /// Waits for all groups.
  Wait,
  /// Waits for all but the newest groups.
  PartialWait,
};
CopyStep getCopyStep(Operation *op);

/// The operands that decide which elements the owner of `buffer` writes there,
/// `buffer` among them. None if that is not known.
std::optional<SmallVector<Value>> getWriteAddress(OpOperand &buffer);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_INTERFACES_THREADS_H
