//===- Linalg.cpp - The answers of structured ops -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "Interfaces/Queries.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::devmem;
using linalg::LinalgOp;

/// A library need not go over the operands as the body says.
static bool callsLibrary(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  return generic && generic.getLibraryCall();
}

/// The indexing map with its dimensions of extent 1 left out, since importers
/// index those with a loop or a constant as they please.
static SmallVector<AffineExpr> getElementMap(LinalgOp op, OpOperand &operand) {
  SmallVector<AffineExpr> indices;
  for (auto [index, extent] :
       llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                 op.getShape(&operand)))
    if (extent != 1)
      indices.push_back(index);
  return indices;
}

namespace {
struct LinalgModel : OpModel<LinalgModel> {
  /// Upstream reports no effect on an operand that the body ignores.
  BufferEffect getBufferEffect(Operation *raw, OpOperand &operand) const {
    auto op = cast<LinalgOp>(raw);
    if (!isBuffer(operand.get()))
      return defaults::getBufferEffect(op, operand);
    if (op.isDpsInput(&operand))
      return BufferEffect::Read;
    // Upstream's own test is wrong for the output of a `linalg.map`.
    bool overwrites = !callsLibrary(op) &&
                      op.getMatchingBlockArgument(&operand).use_empty() &&
                      op.getMatchingIndexingMap(&operand).isPermutation();
    return overwrites ? BufferEffect::Overwrite
                      : BufferEffect::Read | BufferEffect::Write;
  }

  bool mayShareBytes(Operation *raw, OpOperand &input,
                     OpOperand &output) const {
    auto op = cast<LinalgOp>(raw);
    return acceptsAnyStrides(op) && op.isDpsInput(&input) &&
           getBufferEffect(op, output) == BufferEffect::Overwrite &&
           op.getNumParallelLoops() == op.getNumLoops() &&
           getElementMap(op, input) == getElementMap(op, output) &&
           llvm::all_of(*op.getBlock(), [](Operation &inner) {
             return isMemoryEffectFree(&inner);
           });
  }

  bool acceptsAnyStrides(Operation *op) const {
    return cast<LinalgOp>(op).hasPureBufferSemantics() && !callsLibrary(op);
  }

  SmallVector<AffineMap> getLoopMaps(Operation *op) const {
    return acceptsAnyStrides(op) ? cast<LinalgOp>(op).getIndexingMapsArray()
                                 : SmallVector<AffineMap>();
  }

  Executor getAccessExecutor(Operation *op) const {
    return isFutureKernel(op) ? Executor::Kernel : Executor::Parallel;
  }
  WorkEnd getWorkEnd(Operation *) const { return WorkEnd::Now; }
};
} // namespace

BufferOpInterface::Concept *mlir::devmem::getLinalgModel() {
  static LinalgModel model;
  return &model;
}
