//===- Devmem.cpp - The answers of devmem's own ops -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "devmem/Dialect/Devmem.h"

using namespace mlir;
using namespace mlir::devmem;

namespace {
struct DevmemModel : OpModel<DevmemModel> {
  BufferEffect getBufferEffect(Operation *op, OpOperand &operand) const {
    if (isa<BaseAddressOp>(op))
      return BufferEffect::Identify;
    if (isa<CopyOp, FillOp>(op) && isBuffer(operand.get()))
      return onWholeBuffer(op, operand);
    if (auto copy = dyn_cast<TargetMemcpyOp>(op);
        copy && &operand == &copy.getSourceMutable())
      return BufferEffect::Read;
    bool isTarget = TypeSwitch<Operation *, bool>(op)
                        .Case<TargetMemcpyOp, TargetMemsetOp>([&](auto raw) {
                          return &operand == &raw.getTargetMutable();
                        })
                        .Default(false);
    return isTarget ? BufferEffect::Write
                    : defaults::getBufferEffect(op, operand);
  }

  BufferAliases getBufferAliases(Operation *op) const {
    if (isa<BaseAddressOp, StorageAddressOp>(op))
      return aliasFirst(op, AliasKind::Address);
    if (isa<StorageViewOp>(op))
      return aliasFirst(op, AliasKind::Shifted);
    if (isa<StreamFromHandleOp>(op))
      return aliasFirst(op, AliasKind::Same);
    return {};
  }

  bool acceptsAnySpace(Operation *op, OpOperand &) const {
    return isa<DeallocOp>(op);
  }

  Executor getAccessExecutor(Operation *op) const {
    return isa<CopyOp, FillOp, TargetMemcpyOp, TargetMemsetOp>(op)
               ? Executor::Transfer
               : Executor::Unknown;
  }

  Provider getMemoryProvider(Operation *op) const {
    if (isa<AllocOp, DeallocOp>(op))
      return Provider::Devmem;
    return isa<TargetAllocMemOp, TargetFreeMemOp>(op) ? Provider::Raw
                                                      : Provider::None;
  }

  OpOperand *getFreedOperand(Operation *op) const {
    if (auto free = dyn_cast<TargetFreeMemOp>(op))
      return &free.getAddressMutable();
    auto free = dyn_cast<DeallocOp>(op);
    return free ? &free.getMemrefMutable() : nullptr;
  }

  DimFactors getDimFactors(Operation *op, Value result,
                           unsigned dimension) const {
    auto alloc = dyn_cast<AllocOp>(op);
    return alloc ? getDynamicSize(result, dimension, alloc.getDynamicSizes())
                 : DimFactors();
  }

  Value getAssertedFlag(Operation *op) const {
    return isa<RequireOp>(op) ? op->getOperand(0) : Value();
  }

  bool mayEndProgram(Operation *op) const {
    // A budget's check comes before the allocation that it is about anyway.
    auto bound = dyn_cast<BoundOp>(op);
    return bound ? !bound.getLimit() : defaults::mayEndProgram(op);
  }
};
} // namespace

void mlir::devmem::addDevmemModels(DialectRegistry &registry) {
  addModels<DevmemDialect, DevmemModel>(registry);
}
