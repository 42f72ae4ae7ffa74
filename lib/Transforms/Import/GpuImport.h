//===- GpuImport.h - Import of the gpu dialect ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The steps that `--devmem-import` takes for the gpu dialect, in their order.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_IMPORT_GPUIMPORT_H
#define DEVMEM_LIB_TRANSFORMS_IMPORT_GPUIMPORT_H

#include "devmem/Analysis/KernelFlow.h"
#include "devmem/Transforms/Options.h"

namespace mlir::devmem {

/// Whether `op` is a gpu op that may take tokens, or a future kernel.
bool isGpuWork(Operation *op);

/// The device of the gpu ops: the one that `gpu.set_default_device` names, or
/// else `fallback`.
FailureOr<int32_t> selectGpuDevice(ModuleOp module, int32_t fallback);

/// Turns chains of tokens into streams, and `gpu.wait` into stream ops. Every
/// other asynchronous gpu op is left with its stream, cast to a token, as its
/// one dependency, and with a token result that nothing uses.
LogicalResult importGpuTokens(ModuleOp module, int32_t device);

/// Replaces a launch without tokens by one on `stream`.
void moveLaunchToStream(Operation *launch, Value stream);

/// Whether `op` is a gpu op that is ordered by tokens that are not streams.
bool hasForeignTokens(Operation *op);

/// Makes public functions return host copies of the buffers that kernels touch,
/// and marked results in their scope. With `mustOwn` that includes results
/// which may not be the function's own.
void stageResults(ModuleOp module, int32_t device, bool mustOwn);

/// Gives kernels copies of the host memory whose allocator cannot be changed.
/// Those of constants are marked as resident, given a naive or caching pool.
LogicalResult stageInputs(ModuleOp module, int32_t device,
                          PoolChoice constantPool);

/// Whether the group allocates with `gpu.alloc` alone.
bool isGpuGroup(const FreeGroup &group);

/// Rewrites the allocations and frees of such groups.
void importGpuAllocations(ArrayRef<FreeGroup> groups, int32_t device,
                          BackendChoice target);

/// Turns `gpu.memcpy` and `gpu.memset` into devmem ops, and tells devmem's own
/// copies and fills which of their operands have left the host.
LogicalResult importTransfers(ModuleOp module, int32_t device);

/// Makes the remaining gpu ops run on `device`. The default device belongs to a
/// thread, so each function and each concurrent region must set its own.
void setGpuDevice(ModuleOp module, int32_t device);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_IMPORT_GPUIMPORT_H
