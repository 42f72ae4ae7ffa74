//===- GPU.cpp - The answers of gpu ops -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::gpu;

namespace {
struct GPUModel : OpModel<GPUModel> {
  BufferEffect getBufferEffect(Operation *op, OpOperand &operand) const {
    if (isa<LaunchFuncOp>(op) && isBuffer(operand.get()))
      return BufferEffect::Read | BufferEffect::Write;
    // The matrix that it gives is a value, and no reference.
    if (isa<SubgroupMmaLoadMatrixOp>(op) && isBuffer(operand.get()))
      return BufferEffect::Read;
    if (isa<HostRegisterOp, HostUnregisterOp>(op))
      return BufferEffect::Map | BufferEffect::Keep;
    return isa<MemcpyOp, MemsetOp>(op) && isBuffer(operand.get())
               ? onWholeBuffer(op, operand)
               : defaults::getBufferEffect(op, operand);
  }

  Executor getAccessExecutor(Operation *op) const {
    if (isa<MemcpyOp, MemsetOp>(op))
      return Executor::Transfer;
    return isa<LaunchOp, LaunchFuncOp>(op) ? Executor::Kernel
                                           : Executor::Unknown;
  }

  Provider getMemoryProvider(Operation *op) const {
    return isa<gpu::AllocOp, gpu::DeallocOp>(op) ? Provider::Gpu
                                                 : Provider::None;
  }

  OpOperand *getFreedOperand(Operation *op) const {
    auto free = dyn_cast<gpu::DeallocOp>(op);
    return free ? &free.getMemrefMutable() : nullptr;
  }

  DimFactors getDimFactors(Operation *op, Value result,
                           unsigned dimension) const {
    auto alloc = dyn_cast<gpu::AllocOp>(op);
    return alloc ? getDynamicSize(result, dimension, alloc.getDynamicSizes())
                 : DimFactors();
  }

  WorkEnd getWorkEnd(Operation *op) const {
    WorkEnd end = defaults::getWorkEnd(op);
    auto launch = dyn_cast<LaunchFuncOp>(op);
    return end == WorkEnd::Now && launch && launch.getAsyncObject()
               ? WorkEnd::Unknown
               : end;
  }

  SmallVector<Value, 1> getWorkSignals(Operation *op) const {
    return waitsForWork(op) ? SmallVector<Value, 1>(op->getOperands())
                            : defaults::getWorkSignals(op);
  }
  bool waitsForWork(Operation *op) const {
    return isa<WaitOp>(op) && op->getNumResults() == 0;
  }
  bool startsAfter(Operation *op, OpOperand &) const {
    return isa<AsyncOpInterface>(op);
  }

  bool needsDeviceThread(Operation *op) const {
    return isa<AllReduceOp, BarrierOp, BlockDimOp, BlockIdOp, ClusterBlockIdOp,
               ClusterDimBlocksOp, ClusterDimOp, ClusterIdOp,
               DynamicSharedMemoryOp, GlobalIdOp, GridDimOp, LaneIdOp,
               NumSubgroupsOp, RotateOp, ShuffleOp, SubgroupBroadcastOp,
               SubgroupIdOp, SubgroupMmaComputeOp, SubgroupMmaConstantMatrixOp,
               SubgroupMmaElementwiseOp, SubgroupMmaExtractThreadLocalOp,
               SubgroupMmaInsertThreadLocalOp, SubgroupMmaLoadMatrixOp,
               SubgroupMmaStoreMatrixOp, SubgroupReduceOp, SubgroupSizeOp,
               ThreadIdOp, WarpExecuteOnLane0Op>(op);
  }
};

struct GPURegions : RegionModel<GPURegions> {
  Executor getRegionExecutor(Operation *op) const {
    return isa<LaunchOp, GPUFuncOp, GPUModuleOp>(op) ? Executor::Kernel
                                                     : Executor::Here;
  }
  bool alwaysRunsRegion(Operation *op, Region &) const {
    return isa<LaunchOp>(op);
  }
  bool mayRunRegionsLater(Operation *op) const {
    return !isa<LaunchOp>(op) && defaults::mayRunRegionsLater(op);
  }
};
} // namespace

void mlir::devmem::addGPUModels(DialectRegistry &registry) {
  addModels<GPUDialect, GPUModel, GPURegions>(registry);
}
