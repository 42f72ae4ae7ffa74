//===- StreamOrder.cpp - What streams and waits order ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Analysis/StreamOrder.h"

#include "devmem/Analysis/Allocator.h"
#include "devmem/Analysis/ProgramOrder.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::devmem;

Value mlir::devmem::getStream(Operation *op) {
  Value found;
  for (Value operand : op->getOperands()) {
    if (isa<gpu::AsyncTokenType>(operand.getType())) {
      auto cast = operand.getDefiningOp<UnrealizedConversionCastOp>();
      auto async = dyn_cast<gpu::AsyncOpInterface>(op);
      if (!cast || cast.getInputs().size() != 1 || !async ||
          !async.getAsyncToken())
        return {};
      operand = cast.getInputs().front();
    }
    if (!isa<StreamType>(operand.getType()))
      continue;
    if (found)
      return {};
    found = operand;
  }
  return found;
}

/// Adds the streams on which `op` may touch memory; null stands for the host.
static void addAccesses(Operation *op,
                        llvm::SmallSetVector<Value, 2> &streams) {
  if (isAllocation(op) || getFreedBuffer(op) ||
      isa<StreamCreateOp, StreamDestroyOp, StreamSynchronizeOp, StreamWaitOp>(
          op))
    return;
  if (op->getNumRegions() && getExecution(op) != Execution::Concurrent) {
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        addAccesses(&inner, streams);
  } else if (llvm::is_contained({Executor::Kernel, Executor::Transfer},
                                BufferOpInterface(op).getAccessExecutor())) {
    streams.insert(getStream(op));
  } else if (!isMemoryEffectFree(op)) {
    // A callee that is given a stream need not confine itself to it.
    streams.insert(Value());
  }
}

ArrayRef<StreamOrder::Step> StreamOrder::getSteps(Block *block) const {
  auto [it, isNew] = steps.try_emplace(block);
  std::vector<Step> &list = it->second;
  if (!isNew)
    return list;
  for (Operation &op : *block) {
    if (isa<StreamWaitOp, StreamSynchronizeOp>(op)) {
      list.push_back({isa<StreamWaitOp>(op) ? Step::Wait : Step::Synchronize,
                      op.getOperands(), &op});
      continue;
    }
    llvm::SmallSetVector<Value, 2> streams;
    addAccesses(&op, streams);
    if (streams.empty())
      continue;
    if (!list.empty() && list.back().kind == Step::Access &&
        llvm::equal(list.back().streams, streams))
      list.back().last = &op;
    else
      list.push_back({Step::Access, streams.takeVector(), &op});
  }
  return list;
}

StreamOrder::Completion StreamOrder::findCompletion(Operation *op,
                                                    Value stream) const {
  llvm::SmallDenseSet<Value> behindWork = {stream};
  auto isBehind = [&](Value other) { return behindWork.contains(other); };
  Operation *lastConcurrent = nullptr;
  while (true) {
    ArrayRef<Step> all = getSteps(op->getBlock());
    const Step *next = llvm::partition_point(
        all, [&](const Step &step) { return !op->isBeforeInBlock(step.last); });
    for (const Step &step : llvm::make_range(next, all.end())) {
      if (step.kind == Step::Synchronize && isBehind(step.streams[0]))
        return {step.last, lastConcurrent};
      if (step.kind == Step::Wait && isBehind(step.streams[1]))
        behindWork.insert(step.streams[0]);
      if (step.kind == Step::Access && !llvm::all_of(step.streams, isBehind))
        lastConcurrent = step.last;
    }
    // Only the end of an op's one block leads straight to the op's successor.
    Operation *parent = op->getParentOp();
    if (!op->getParentRegion()->hasOneBlock() ||
        isa<FunctionOpInterface>(parent) ||
        getExecution(parent) == Execution::Concurrent)
      return {};
    op = parent;
  }
}
