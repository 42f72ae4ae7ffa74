//===- SizeRules.cpp - Sizes on which a function's arguments must agree ---===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `memref<?xf32>` admits any length, but a linalg op or a copy of unequal
// lengths would run past the end of an array.
//
//===----------------------------------------------------------------------===//

#include "Signatures.h"
#include "devmem/Dialect/Devmem.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <set>

using namespace mlir;
using namespace mlir::devmem;
using ::devmem::jit::SizeRule;

/// The argument and value of a SizeRule::Size.
using Size = std::pair<int64_t, int64_t>;

/// Traces a dimension of `memref` back to a constant or an argument.
static std::optional<Size> findSize(Value memref, int64_t dimension) {
  while (true) {
    auto type = dyn_cast<MemRefType>(memref.getType());
    if (!type || dimension < 0 || dimension >= type.getRank())
      return std::nullopt;
    if (!type.isDynamicDim(dimension))
      return Size(-1, type.getDimSize(dimension));
    if (auto argument = dyn_cast<BlockArgument>(memref)) {
      TypeRange earlier = TypeRange(argument.getOwner()->getArgumentTypes())
                              .take_front(argument.getArgNumber());
      return Size(
          llvm::count_if(earlier, std::not_fn(llvm::IsaPred<StreamType>)),
          dimension);
    }
    Operation *op = memref.getDefiningOp();
    if (isa<memref::CastOp, memref::AssumeAlignmentOp>(op)) {
      memref = op->getOperand(0);
      continue;
    }
    auto alloc = dyn_cast<memref::AllocOp>(op);
    auto dim = alloc
                   ? alloc.getDynamicSizes()[type.getDynamicDimIndex(dimension)]
                         .getDefiningOp<memref::DimOp>()
                   : nullptr;
    if (!dim)
      return std::nullopt;
    memref = dim.getSource();
    dimension = dim.getConstantIndex().value_or(-1);
  }
}

/// Each operand's dimensions, as expressions of the op's loops.
static SmallVector<AffineMap> getIndexingMaps(Operation &op) {
  if (auto linalg = dyn_cast<linalg::LinalgOp>(op))
    return linalg.getIndexingMapsArray();
  if (auto copy = dyn_cast<memref::CopyOp>(op))
    if (auto type = dyn_cast<MemRefType>(copy.getSource().getType()))
      return SmallVector<AffineMap>(2, AffineMap::getMultiDimIdentityMap(
                                           type.getRank(), op.getContext()));
  return {};
}

std::vector<SizeRule> mlir::devmem::findSizeRules(func::FuncOp function) {
  std::set<std::pair<Size, Size>> pairs;
  // Only the entry block is sure to run.
  for (Operation &op : function.front()) {
    llvm::SmallDenseMap<AffineExpr, Size> loops;
    for (auto [operand, map] :
         llvm::zip(op.getOperands(), getIndexingMaps(op))) {
      for (auto [dimension, loop] : llvm::enumerate(map.getResults())) {
        std::optional<Size> size = findSize(operand, dimension);
        if (!size || !isa<AffineDimExpr>(loop))
          continue;
        Size first = loops.try_emplace(loop, *size).first->second;
        if (first != *size && std::max(first, *size).first >= 0)
          pairs.emplace(std::max(first, *size), std::min(first, *size));
      }
    }
  }
  std::vector<SizeRule> rules;
  for (auto [size, other] : pairs)
    rules.push_back({{size.first, size.second}, {other.first, other.second}});
  return rules;
}
