//===- Positions.h - The op at each position --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PLANNING_POSITIONS_H
#define DEVMEM_LIB_PLANNING_POSITIONS_H

#include "devmem/Analysis/BufferFlow.h"

namespace mlir::devmem {

/// All positions of a function.
inline Span getWholeSpan(const BufferFlow &flow) {
  return {0, flow.getOrder().getEnd(&flow.getFunction().front(),
                                    /*position=*/~0u)};
}

/// Names positions in messages, by the ops that a user would look for.
class OpsByPosition {
public:
  explicit OpsByPosition(const BufferFlow &flow)
      : ops(getWholeSpan(flow).last + 1, flow.getFunction()) {
    const ProgramOrder &order = flow.getOrder();
    flow.getFunction()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op == flow.getFunction() || !order.contains(op))
        return;
      // A region's end, and an op of a scalar body, stand for the op around.
      if (op->getParentOp() != flow.getFunction() &&
          (op->hasTrait<OpTrait::IsTerminator>() ||
           llvm::none_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>)))
        if (op->getNumRegions() == 0 && !isa<CallOpInterface>(op))
          return;
      Span span = order.getSpan(op);
      std::fill(ops.begin() + span.first, ops.begin() + span.last + 1, op);
    });
  }

  Operation *operator[](unsigned position) const {
    return ops[std::min<size_t>(position, ops.size() - 1)];
  }

private:
  std::vector<Operation *> ops;
};

} // namespace mlir::devmem

#endif // DEVMEM_LIB_PLANNING_POSITIONS_H
