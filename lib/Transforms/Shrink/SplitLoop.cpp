//===- SplitLoop.cpp - Splits a linalg op's parallel loop -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SplitLoop.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::devmem;

bool mlir::devmem::canSplitLoop(OpOperand &operand, unsigned dimension) {
  auto op = dyn_cast<linalg::LinalgOp>(operand.getOwner());
  auto loop = op ? dyn_cast<AffineDimExpr>(
                       op.getMatchingIndexingMap(&operand).getResult(dimension))
                 : nullptr;
  if (!loop || op.hasIndexSemantics() ||
      op.getIteratorTypesArray()[loop.getPosition()] !=
          utils::IteratorType::parallel)
    return false;
  int64_t extent = op.getShape(&operand)[dimension];
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &other) {
    unsigned uses = 0;
    for (auto [index, size] :
         llvm::zip(op.getMatchingIndexingMap(&other).getResults(),
                   op.getShape(&other)))
      if (index.isFunctionOfDim(loop.getPosition()) &&
          (index != loop || size != extent || uses++))
        return false;
    auto type = dyn_cast<MemRefType>(other.get().getType());
    return !uses || (type && type.isStrided());
  });
}

/// `buffer`, with `extents` in the place of `dimension`.
static Value expand(OpBuilder &builder, Location loc, Value buffer,
                    unsigned dimension, ArrayRef<int64_t> extents) {
  SmallVector<OpFoldResult> sizes;
  SmallVector<ReassociationIndices> groups;
  for (auto [index, size] :
       llvm::enumerate(memref::getMixedSizes(builder, loc, buffer))) {
    int64_t first = sizes.size();
    if (index == dimension)
      sizes.append(getAsIndexOpFoldResult(builder.getContext(), extents));
    else
      sizes.push_back(size);
    groups.push_back(
        llvm::to_vector<2>(llvm::seq<int64_t>(first, sizes.size())));
  }
  return memref::ExpandShapeOp::create(
      builder, loc, decomposeMixedValues(sizes).first, buffer, groups, sizes);
}

Operation *mlir::devmem::splitLoop(OpOperand &operand, unsigned dimension,
                                   ArrayRef<int64_t> extents, Value view) {
  auto op = cast<linalg::LinalgOp>(operand.getOwner());
  OpBuilder builder(op);
  AffineExpr split = op.getMatchingIndexingMap(&operand).getResult(dimension);
  unsigned loop = cast<AffineDimExpr>(split).getPosition(),
           added = extents.size() - 1;
  SmallVector<Value> operands;
  SmallVector<AffineMap> maps;
  for (OpOperand &other : op->getOpOperands()) {
    AffineMap map =
        op.getMatchingIndexingMap(&other).shiftDims(added, loop + 1);
    Value value = other.get();
    if (std::optional<unsigned> at = map.getResultPosition(split)) {
      for (unsigned inner = 1; inner <= added; ++inner)
        map = map.insertResult(builder.getAffineDimExpr(loop + inner),
                               *at + inner);
      value = &other == &operand
                  ? view
                  : expand(builder, op.getLoc(), value, *at, extents);
    }
    operands.push_back(value);
    maps.push_back(map);
  }
  SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
  iterators.insert(iterators.begin() + loop, added,
                   utils::IteratorType::parallel);
  ValueRange all = operands;
  auto generic = linalg::GenericOp::create(
      builder, op.getLoc(), all.take_front(op.getNumDpsInputs()),
      all.drop_front(op.getNumDpsInputs()), maps, iterators);
  IRMapping copies;
  op->getRegion(0).cloneInto(&generic.getRegion(), copies);
  // Named ops cache their maps in a discardable attribute.
  generic->setDiscardableAttrs(llvm::to_vector(op->getDiscardableAttrs()));
  generic->removeAttr(linalg::LinalgDialect::kMemoizedIndexingMapsAttrName);
  return generic;
}
