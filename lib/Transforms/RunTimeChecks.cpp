//===- RunTimeChecks.cpp - Leave new ops' faults to run time --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RunTimeChecks.h"

#include "devmem/Dialect/Devmem.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::devmem;

static SmallVector<Operation *> findRefusedOps(ModuleOp module) {
  ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) {});
  SmallVector<Operation *> refused;
  module.walk([&](Operation *op) {
    if (isa<AllocOp, BoundOp, DeallocOp, DefaultPoolOp, SizeOp>(op) &&
        failed(checkConstantOperands(op)))
      refused.push_back(op);
  });
  return refused;
}

RunTimeChecksScope::RunTimeChecksScope(ModuleOp module)
    : module(module), wasValid(findRefusedOps(module).empty()) {}

RunTimeChecksScope::~RunTimeChecksScope() {
  if (!wasValid)
    return;
  for (Operation *op : findRefusedOps(module)) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    for (OpOperand &operand : op->getOpOperands())
      if (Value value = operand.get(); matchPattern(value, m_Constant()))
        operand.set(arith::OrIOp::create(builder, value, value));
  }
}
