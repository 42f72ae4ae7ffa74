//===- Folds.cpp - Folds, canonical forms and interfaces ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Dialect/Devmem.h"
#include "devmem/Dialect/Sizes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::devmem;

//===----------------------------------------------------------------------===//
// Allocations
//===----------------------------------------------------------------------===//

/// Erases an allocation that is only ever freed. Upstream's patterns keep it,
/// because it writes the pool resource.
template <typename FreeOp>
static LogicalResult eraseIfOnlyFreed(Operation *op,
                                      PatternRewriter &rewriter) {
  if (!llvm::all_of(op->getUsers(), [&](Operation *user) {
        return isa<FreeOp>(user) && user->getOperand(0) != op->getResult(0);
      }))
    return failure();
  for (Operation *user : llvm::to_vector(op->getUsers()))
    rewriter.eraseOp(user);
  rewriter.eraseOp(op);
  return success();
}

LogicalResult TargetAllocMemOp::canonicalize(TargetAllocMemOp op,
                                             PatternRewriter &rewriter) {
  if (op.getMayFail())
    return failure();
  return eraseIfOnlyFreed<TargetFreeMemOp>(op, rewriter);
}

LogicalResult StorageAllocOp::canonicalize(StorageAllocOp op,
                                           PatternRewriter &rewriter) {
  return eraseIfOnlyFreed<StorageFreeOp>(op, rewriter);
}

static LogicalResult eraseDeadAlloc(AllocOp op, PatternRewriter &rewriter) {
  return eraseIfOnlyFreed<DeallocOp>(op, rewriter);
}

/// Moves constant sizes into the type, unless that would make it invalid.
template <typename OpTy>
static LogicalResult foldConstantSizes(OpTy op, PatternRewriter &rewriter) {
  MemRefType type = op.getType();
  SmallVector<int64_t> shape(type.getShape());
  SmallVector<Value> dynamicSizes;
  auto nextSize = op.getDynamicSizes().begin();
  for (int64_t &extent : shape) {
    if (ShapedType::isStatic(extent))
      continue;
    Value size = *nextSize++;
    std::optional<int64_t> constant = getConstantIntValue(size);
    if (constant && *constant >= 0)
      extent = *constant;
    else
      dynamicSizes.push_back(size);
  }
  MemRefType newType = MemRefType::Builder(type).setShape(shape);
  if (newType == type || (newType.hasStaticShape() &&
                          !getStaticByteSize(newType, DataLayout::closest(op))))
    return failure();

  auto newOp = cast<OpTy>(rewriter.clone(*op));
  rewriter.modifyOpInPlace(newOp, [&] {
    newOp.getDynamicSizesMutable().assign(dynamicSizes);
    newOp.getMemref().setType(newType);
  });
  rewriter.replaceOpWithNewOp<memref::CastOp>(op, type, newOp.getMemref());
  return success();
}

/// Replaces `memref.dim` of a new buffer with the size that it was given.
template <typename OpTy>
static LogicalResult foldDim(memref::DimOp dim, PatternRewriter &rewriter) {
  auto op = dim.getSource().getDefiningOp<OpTy>();
  std::optional<int64_t> index = dim.getConstantIndex();
  if (!op || !index || *index < 0 || *index >= op.getType().getRank() ||
      !op.getType().isDynamicDim(*index))
    return failure();
  rewriter.replaceOp(
      dim, op.getDynamicSizes()[op.getType().getDynamicDimIndex(*index)]);
  return success();
}

void AllocOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                          MLIRContext *) {
  patterns.add(eraseDeadAlloc);
  patterns.add(foldConstantSizes<AllocOp>);
  patterns.add(foldDim<AllocOp>);
}

void StorageViewOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                MLIRContext *) {
  patterns.add(foldConstantSizes<StorageViewOp>);
  patterns.add(foldDim<StorageViewOp>);
}

LogicalResult DeallocOp::fold(FoldAdaptor, SmallVectorImpl<OpFoldResult> &) {
  return memref::foldMemRefCast(*this);
}

void AllocOp::populateBoundsForShapedValueDim(Value value, int64_t dim,
                                              ValueBoundsConstraintSet &set) {
  if (getType().isDynamicDim(dim))
    set.bound(value)[dim] ==
        getDynamicSizes()[getType().getDynamicDimIndex(dim)];
}

//===----------------------------------------------------------------------===//
// Storage and streams
//===----------------------------------------------------------------------===//

OpFoldResult StorageAddressOp::fold(FoldAdaptor) {
  if (auto wrap = getStorage().getDefiningOp<StorageWrapOp>())
    return wrap.getAddress();
  return {};
}

OpFoldResult StreamFromHandleOp::fold(FoldAdaptor) {
  if (auto inverse = getHandle().getDefiningOp<StreamToHandleOp>())
    return inverse.getStream();
  return {};
}

OpFoldResult StreamToHandleOp::fold(FoldAdaptor) {
  if (auto inverse = getStream().getDefiningOp<StreamFromHandleOp>())
    return inverse.getHandle();
  return {};
}

LogicalResult StreamWaitOp::canonicalize(StreamWaitOp op,
                                         PatternRewriter &rewriter) {
  if (op.getStream() != op.getOther())
    return failure();
  rewriter.eraseOp(op);
  return success();
}

//===----------------------------------------------------------------------===//
// Checks. One that would fail is never folded.
//===----------------------------------------------------------------------===//

OpFoldResult SizeOp::fold(FoldAdaptor adaptor) {
  SmallVector<int64_t> factors = {int64_t(getScale())};
  for (Attribute factor : adaptor.getFactors()) {
    auto constant = dyn_cast_if_present<IntegerAttr>(factor);
    if (!constant)
      return {};
    factors.push_back(constant.getInt());
  }
  if (std::optional<int64_t> product = multiplySizes(factors);
      product && *product <= getMaxSize(*this))
    return IntegerAttr::get(getType(), *product);
  return {};
}

OpFoldResult BoundOp::fold(FoldAdaptor adaptor) {
  auto constant = dyn_cast_if_present<IntegerAttr>(adaptor.getInput());
  if (constant && constant.getValue().ule(getMax()))
    return constant;
  auto earlier = getInput().getDefiningOp<BoundOp>();
  if (earlier && earlier.getMax() <= getMax())
    return getInput();
  return {};
}

void BoundOp::inferResultRanges(ArrayRef<ConstantIntRanges> operands,
                                SetIntRangeFn setResultRange) {
  const ConstantIntRanges &input = operands.front();
  APInt max = llvm::APIntOps::umin(input.umax(), getMaxAttr().getValue());
  setResultRange(getResult(),
                 ConstantIntRanges::fromUnsigned(
                     llvm::APIntOps::umin(input.umin(), max), max));
}

void BoundOp::populateBoundsForIndexValue(Value value,
                                          ValueBoundsConstraintSet &set) {
  set.bound(value) >= 0;
  set.bound(value) <= int64_t(getMax());
  set.bound(value) == getInput();
}

LogicalResult RequireOp::canonicalize(RequireOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}
