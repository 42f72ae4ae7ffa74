//===- SCF.cpp - The answers of scf ops -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::scf;

namespace {
struct SCFModel : OpModel<SCFModel> {
  Selector getBranchSelector(Operation *op) const {
    if (isa<IfOp>(op))
      return {op->getOperands()};
    auto switchOp = dyn_cast<IndexSwitchOp>(op);
    if (!switchOp)
      return {};
    auto toAttribute = [&](int64_t value) -> Attribute {
      return Builder(op).getIndexAttr(value);
    };
    return {op->getOperands(),
            {},
            llvm::map_to_vector(switchOp.getCases(), toAttribute)};
  }
};

struct SCFRegions : RegionModel<SCFRegions> {
  Execution getRegionExecution(Operation *op) const {
    if (isa<ExecuteRegionOp>(op))
      return Execution::Once;
    if (isa<IfOp, IndexSwitchOp>(op))
      return Execution::Conditional;
    return isa<ForOp, WhileOp>(op) ? Execution::Loop : Execution::Concurrent;
  }

  Executor getRegionExecutor(Operation *op) const {
    if (!isa<ParallelOp, ForallOp>(op))
      return Executor::Here;
    // A loop with a mapping is a kernel that is yet to be outlined.
    return op->hasAttr("mapping") ? Executor::Unknown : Executor::Parallel;
  }

  bool alwaysRunsRegion(Operation *op, Region &region) const {
    return isa<WhileOp>(op) ? region.getRegionNumber() == 0
                            : defaults::alwaysRunsRegion(op);
  }

  SmallVector<LoopCounter, 1> getLoopCounters(Operation *op) const {
    if (!isa<ForOp, ParallelOp, ForallOp>(op))
      return {};
    auto loop = cast<LoopLikeOpInterface>(op);
    bool isUnsigned = isa<ForOp>(op) && cast<ForOp>(op).getUnsignedCmp();
    auto variables = loop.getLoopInductionVars();
    auto lower = loop.getLoopLowerBounds(), upper = loop.getLoopUpperBounds(),
         steps = loop.getLoopSteps();
    SmallVector<LoopCounter, 1> counters;
    for (auto [variable, from, to, step] :
         llvm::zip(*variables, *lower, *upper, *steps))
      counters.push_back({variable, {from}, {to}, step, isUnsigned});
    return counters;
  }
};
} // namespace

void mlir::devmem::addSCFModels(DialectRegistry &registry) {
  addModels<SCFDialect, SCFModel, SCFRegions>(registry);
}
