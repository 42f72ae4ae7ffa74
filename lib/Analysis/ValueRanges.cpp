//===- ValueRanges.cpp - The values that an integer may have --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ValueRanges.h"

#include "devmem/Analysis/ProgramOrder.h"
#include "devmem/Dialect/Devmem.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::devmem;

using llvm::ConstantRange;

/// How many values are looked at. Any other may be anything.
static constexpr unsigned kMaxSteps = 128;

static ConstantRange getConstant(int64_t number, unsigned width) {
  return APInt(64, number, /*isSigned=*/true).sextOrTrunc(width);
}

static ConstantRange getClosed(const APInt &least, const APInt &greatest) {
  return ConstantRange::getNonEmpty(least, greatest + 1);
}

/// From 0 to `greatest`, or to the greatest signed number that there is.
static ConstantRange getUpTo(uint64_t greatest, unsigned width) {
  return getClosed(
      APInt::getZero(width),
      APInt(width, std::min<uint64_t>(greatest, llvm::maxIntN(width))));
}

unsigned ValueRanges::getWidth(Value value) const {
  return layout.getTypeSizeInBits(value.getType());
}

ConstantRange ValueRanges::get(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  unsigned width = getWidth(value);
  std::optional<ConstantRange> range;
  if (APInt bits; matchPattern(value, m_ConstantInt(&bits)))
    range = bits.sextOrTrunc(width);
  else if (++steps <= kMaxSteps)
    range = isa<OpResult>(value) ? getOfResult(cast<OpResult>(value))
                                 : getOfCounter(cast<BlockArgument>(value));
  // An empty range comes from an undefined op, which proves nothing.
  if (!range || range->isEmptySet())
    range = ConstantRange::getFull(width);
  return known.try_emplace(value, *range).first->second;
}

ConstantRange ValueRanges::get(OpFoldResult value, unsigned width) {
  if (auto dynamic = dyn_cast<Value>(value))
    return get(dynamic);
  return getConstant(*getConstantIntValue(value), width);
}

ConstantRange ValueRanges::get(AffineExpr expression, AffineMap map,
                               ValueRange operands, unsigned width) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return getConstant(constant.getValue(), width);
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return get(operands[dimension.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return get(operands[map.getNumDims() + symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expression);
  ConstantRange lhs = get(binary.getLHS(), map, operands, width);
  ConstantRange rhs = get(binary.getRHS(), map, operands, width);
  AffineExprKind kind = expression.getKind();
  if (kind == AffineExprKind::Add)
    return lhs.add(rhs);
  if (kind == AffineExprKind::Mul)
    return lhs.multiply(rhs);
  if (kind == AffineExprKind::Mod && rhs.isAllPositive())
    return ConstantRange(APInt::getZero(width), rhs.getSignedMax());

  const APInt *divisor = rhs.getSingleElement();
  bool roundsUp = kind == AffineExprKind::CeilDiv;
  // The lowering of `ceildiv` negates its dividend.
  if (!divisor || !divisor->isStrictlyPositive() ||
      (roundsUp && lhs.getSignedMin().isMinSignedValue()))
    return ConstantRange::getFull(width);
  auto divide = [&](const APInt &dividend) {
    return llvm::APIntOps::RoundingSDiv(dividend, *divisor,
                                        roundsUp ? APInt::Rounding::UP
                                                 : APInt::Rounding::DOWN);
  };
  return getClosed(divide(lhs.getSignedMin()), divide(lhs.getSignedMax()));
}

ConstantRange ValueRanges::getExtreme(AffineMap map, ValueRange operands,
                                      bool isLeast, unsigned width) {
  std::optional<ConstantRange> extreme;
  for (AffineExpr result : map.getResults()) {
    ConstantRange range = get(result, map, operands, width);
    extreme = !extreme  ? range
              : isLeast ? extreme->smin(range)
                        : extreme->smax(range);
  }
  return extreme.value_or(ConstantRange::getFull(width));
}

using RangeFn = ConstantRange (ConstantRange::*)(const ConstantRange &) const;

static RangeFn getRangeFn(Operation *op) {
  return TypeSwitch<Operation *, RangeFn>(op)
      .Case([](arith::AddIOp) { return &ConstantRange::add; })
      .Case([](arith::SubIOp) { return &ConstantRange::sub; })
      .Case([](arith::MulIOp) { return &ConstantRange::multiply; })
      .Case([](arith::DivSIOp) { return &ConstantRange::sdiv; })
      .Case([](arith::DivUIOp) { return &ConstantRange::udiv; })
      .Case([](arith::RemSIOp) { return &ConstantRange::srem; })
      .Case([](arith::RemUIOp) { return &ConstantRange::urem; })
      .Case([](arith::MinSIOp) { return &ConstantRange::smin; })
      .Case([](arith::MinUIOp) { return &ConstantRange::umin; })
      .Case([](arith::MaxSIOp) { return &ConstantRange::smax; })
      .Case([](arith::MaxUIOp) { return &ConstantRange::umax; })
      .Case([](arith::AndIOp) { return &ConstantRange::binaryAnd; })
      .Default(nullptr);
}

std::optional<ConstantRange> ValueRanges::getOfResult(OpResult result) {
  Operation *op = result.getOwner();
  unsigned width = getWidth(result);
  if (RangeFn apply = getRangeFn(op)) {
    ConstantRange lhs = get(op->getOperand(0));
    return (lhs.*apply)(get(op->getOperand(1)));
  }
  using Result = std::optional<ConstantRange>;
  return TypeSwitch<Operation *, Result>(op)
      .Case<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(
          [&](auto cast) { return get(op->getOperand(0)).sextOrTrunc(width); })
      .Case<arith::IndexCastUIOp, arith::ExtUIOp>(
          [&](auto cast) { return get(op->getOperand(0)).zextOrTrunc(width); })
      .Case([&](arith::SelectOp select) {
        ConstantRange first = get(select.getTrueValue());
        return first.unionWith(get(select.getFalseValue()),
                               ConstantRange::Signed);
      })
      .Case<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(
          [&](auto affineOp) {
            return getExtreme(affineOp.getMap(), op->getOperands(),
                              isa<affine::AffineMinOp>(op), width);
          })
      .Case([&](BoundOp bound) {
        return getUpTo(bound.getMax(), width)
            .intersectWith(get(bound.getInput()), ConstantRange::Signed);
      })
      .Case([&](memref::DimOp) { return getExtent(result, *this); })
      .Case([&](linalg::IndexOp index) -> Result {
        int64_t extent = cast<linalg::LinalgOp>(op->getParentOp())
                             .getStaticLoopRanges()[index.getDim()];
        return extent > 0 ? Result(getUpTo(extent - 1, width)) : std::nullopt;
      })
      .Default([&](Operation *) { return getOfRegionResult(result); });
}

/// What a branch yields, or else what a loop starts with or yields.
std::optional<ConstantRange> ValueRanges::getOfRegionResult(OpResult result) {
  Operation *op = result.getOwner();
  unsigned number = result.getResultNumber();
  ConstantRange range = ConstantRange::getEmpty(getWidth(result));
  if (isa<scf::ForOp, affine::AffineForOp>(op))
    range = get(cast<LoopLikeOpInterface>(op).getInits()[number]);
  else if (getExecution(op) != Execution::Conditional)
    return std::nullopt;
  for (Region &region : op->getRegions())
    range = range.unionWith(get(region.front().back().getOperand(number)),
                            ConstantRange::Signed);
  return range;
}

std::optional<ConstantRange> ValueRanges::getOfCounter(BlockArgument counter) {
  Operation *op = counter.getOwner()->getParentOp();
  unsigned width = getWidth(counter), number = counter.getArgNumber();
  std::optional<ConstantRange> lower, upper, step;
  if (auto loop = dyn_cast<affine::AffineForOp>(op); loop && number == 0) {
    lower = getExtreme(loop.getLowerBoundMap(), loop.getLowerBoundOperands(),
                       /*isLeast=*/false, width);
    upper = getExtreme(loop.getUpperBoundMap(), loop.getUpperBoundOperands(),
                       /*isLeast=*/true, width);
    step = getConstant(loop.getStepAsInt(), width);
  } else if (isa<scf::ForOp, scf::ParallelOp, scf::ForallOp>(op)) {
    auto loop = cast<LoopLikeOpInterface>(op);
    if (number >= loop.getLoopInductionVars()->size())
      return std::nullopt;
    lower = get((*loop.getLoopLowerBounds())[number], width);
    upper = get((*loop.getLoopUpperBounds())[number], width);
    step = get((*loop.getLoopSteps())[number], width);
  } else {
    return std::nullopt;
  }

  auto loop = dyn_cast<scf::ForOp>(op);
  bool isUnsigned = loop && loop.getUnsignedCmp();
  APInt end = isUnsigned ? upper->getUnsignedMax() : upper->getSignedMax();
  if (isUnsigned)
    return ConstantRange::getNonEmpty(APInt::getZero(width), end);
  // A step past the greatest number comes back in below the lower bound.
  bool mayWrap = !step->isAllPositive();
  if (!mayWrap)
    (void)end.sadd_ov(step->getSignedMax() - 1, mayWrap);
  APInt begin =
      mayWrap ? APInt::getSignedMinValue(width) : lower->getSignedMin();
  return begin.slt(end) ? std::optional(ConstantRange(begin, end))
                        : std::nullopt;
}
