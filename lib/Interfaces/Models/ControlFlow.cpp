//===- ControlFlow.cpp - The answers of cf ops ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace mlir::devmem;

namespace {
struct ControlFlowModel : OpModel<ControlFlowModel> {
  Selector getBranchSelector(Operation *op) const {
    if (isa<cf::CondBranchOp>(op))
      return {op->getOperands().take_front()};
    auto switchOp = dyn_cast<cf::SwitchOp>(op);
    if (!switchOp || !switchOp.getCaseValues())
      return {};
    return {op->getOperands().take_front(),
            {},
            llvm::to_vector(switchOp.getCaseValues()->getValues<Attribute>())};
  }

  Value getAssertedFlag(Operation *op) const {
    return isa<cf::AssertOp>(op) ? op->getOperand(0) : Value();
  }
};
} // namespace

void mlir::devmem::addControlFlowModels(DialectRegistry &registry) {
  addModels<cf::ControlFlowDialect, ControlFlowModel>(registry);
}
