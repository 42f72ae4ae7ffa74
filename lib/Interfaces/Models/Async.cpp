//===- Async.cpp - The answers of async ops -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "mlir/Dialect/Async/IR/Async.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::async;

namespace {
struct AsyncModel : OpModel<AsyncModel> {
  /// The type of a future names the space of its buffer.
  bool acceptsAnySpace(Operation *, OpOperand &) const { return false; }

  WorkEnd getWorkEnd(Operation *op) const {
    if (isa<ExecuteOp>(op))
      return WorkEnd::AtWait;
    // Any op may complete the futures that the runtime ops make.
    WorkEnd end = defaults::getWorkEnd(op);
    return end == WorkEnd::AtWait && !isa<CallOp>(op) ? WorkEnd::Unknown : end;
  }

  SmallVector<Value, 1> getWorkSignals(Operation *op) const {
    if (auto add = dyn_cast<AddToGroupOp>(op))
      return {add.getGroup()};
    if (waitsForWork(op))
      return {op->getOperand(0)};
    return defaults::getWorkSignals(op);
  }

  bool waitsForWork(Operation *op) const {
    return isa<AwaitOp, AwaitAllOp>(op);
  }
  bool startsAfter(Operation *op, OpOperand &) const {
    return isa<AddToGroupOp, ExecuteOp>(op);
  }
};

struct AsyncRegions : RegionModel<AsyncRegions> {
  bool alwaysRunsRegion(Operation *op, Region &) const {
    return isa<ExecuteOp>(op);
  }
};
} // namespace

void mlir::devmem::addAsyncModels(DialectRegistry &registry) {
  addModels<AsyncDialect, AsyncModel, AsyncRegions>(registry);
}
