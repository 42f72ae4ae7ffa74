//===- Extents.cpp - The extents of buffers, as bounds and values ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Extents.h"

#include "Analysis/MemoryProfile.h"
#include "devmem/Interfaces/BufferOpInterface.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::devmem;

/// Of the views that an extent is followed through.
static constexpr unsigned kMaxDepth = 16;

SmallVector<int64_t> fit::getBounds(Value memref, Operation *op,
                                    BufferSizes &sizes) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  if (!type)
    return {};
  SmallVector<int64_t> bounds(type.getShape());
  bool isDeclared = false;
  for (auto [dimension, bound] : llvm::enumerate(bounds))
    if (ShapedType::isDynamic(bound))
      bound =
          sizes
              .getUpperBound(sizes.getExtent(memref, dimension), op, isDeclared)
              .value_or(ShapedType::kDynamic);
  return bounds;
}

SmallVector<int64_t> fit::orTypical(ArrayRef<int64_t> extents) {
  return llvm::map_to_vector(extents, [](int64_t extent) {
    return ShapedType::isDynamic(extent) ? kTypicalExtent : extent;
  });
}

SmallVector<int64_t> fit::getLoopBounds(Operation *op, ArrayRef<AffineMap> maps,
                                        BufferSizes &sizes) {
  SmallVector<int64_t> loops(maps.front().getNumDims(), ShapedType::kDynamic);
  for (auto [operand, map] : llvm::zip(op->getOperands(), maps))
    for (auto [bound, index] :
         llvm::zip(getBounds(operand, op, sizes), map.getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(index);
          loop && ShapedType::isStatic(bound)) {
        int64_t &least = loops[loop.getPosition()];
        least = ShapedType::isDynamic(least) ? bound : std::min(least, bound);
      }
  return loops;
}

/// Appends factors whose product is the extent. Those with a dimension are of
/// memrefs that tell nothing more.
static void findFactors(Value memref, unsigned dimension, unsigned depth,
                        DimFactors &factors) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  if (type && !type.isDynamicDim(dimension)) {
    factors.push_back(
        {Builder(type.getContext()).getIndexAttr(type.getDimSize(dimension))});
    return;
  }
  Operation *op = memref.getDefiningOp();
  DimFactors own;
  if (op && type && depth < kMaxDepth)
    own = BufferOpInterface(op).getDimFactors(memref, dimension);
  if (own.empty())
    factors.push_back({memref, dimension});
  for (const DimFactor &factor : own)
    if (factor.dimension)
      findFactors(cast<Value>(factor.value), *factor.dimension, depth + 1,
                  factors);
    else
      factors.push_back(factor);
}

bool fit::isExtentKnown(Value memref, unsigned dimension) {
  DimFactors factors;
  findFactors(memref, dimension, /*depth=*/0, factors);
  return llvm::all_of(factors, [](const DimFactor &factor) {
    return !factor.dimension || isa<BlockArgument>(cast<Value>(factor.value));
  });
}

OpFoldResult fit::createExtent(OpBuilder &builder, Location loc, Value memref,
                               unsigned dimension) {
  DimFactors factors;
  findFactors(memref, dimension, /*depth=*/0, factors);
  OpFoldResult product;
  for (auto [value, of] : factors) {
    if (of)
      value = memref::DimOp::create(builder, loc, cast<Value>(value), *of)
                  .getResult();
    if (!product || isOneInteger(product))
      product = value;
    else if (!isOneInteger(value))
      product = builder.createOrFold<arith::MulIOp>(
          loc, getValueOrCreateConstantIndexOp(builder, loc, product),
          getValueOrCreateConstantIndexOp(builder, loc, value));
  }
  return product;
}
