//===- AccessChecks.cpp - Checks in front of ops that use memory ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "AccessChecks.h"

#include "../Utils.h"
#include "devmem/Dialect/Sizes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::devmem;

namespace {
class AccessChecker {
public:
  AccessChecker(SanitizerCalls &b, Value memref, const DataLayout &layout)
      : b(b), memref(memref), address(b.getAddress(memref)) {
    auto type = dyn_cast<MemRefType>(memref.getType());
    if (type && type.isStrided())
      element = getElementLayout(type.getElementType(), layout);
  }

  void checkLive() {
    Value zero = b.getIndex(0);
    b.check("Access", {address, zero, zero});
  }

  void checkElement(ValueRange indices) {
    for (auto [dimension, index] : llvm::enumerate(indices))
      b.check("Index", {address, b.getIndex(dimension), index,
                        b.createOrFold<memref::DimOp>(memref, dimension)});
    if (!element)
      return checkLive();
    auto [offset, strides] = getLayout();
    for (auto [index, stride] : llvm::zip(indices, strides))
      offset = add(offset, multiply(index, stride));
    checkRange(offset, add(offset, b.getIndex(1)));
  }

  void checkWhole() {
    if (!element)
      return checkLive();
    auto [first, strides] = getLayout();
    Value zero = b.getIndex(0), one = b.getIndex(1);
    Value end = add(first, one), least = one;
    for (auto [dimension, stride] : llvm::enumerate(strides)) {
      Value size = b.createOrFold<memref::DimOp>(memref, dimension);
      Value span = multiply(b.createOrFold<arith::SubIOp>(size, one), stride);
      first = add(first, b.createOrFold<arith::MinSIOp>(span, zero));
      end = add(end, b.createOrFold<arith::MaxSIOp>(span, zero));
      least = b.createOrFold<arith::MinUIOp>(least, size);
    }
    // `least` is 0 if the memref is empty, and else 1.
    checkRange(multiply(first, least), multiply(end, least));
  }

private:
  Value add(Value x, Value y) { return b.createOrFold<arith::AddIOp>(x, y); }
  Value multiply(Value x, Value y) {
    return b.createOrFold<arith::MulIOp>(x, y);
  }

  /// The offset and the strides, in elements.
  std::pair<Value, SmallVector<Value>> getLayout() {
    auto metadata = memref::ExtractStridedMetadataOp::create(b, memref);
    std::pair<Value, SmallVector<Value>> layout = {
        getValueOrCreateConstantIndexOp(b, b.getLoc(),
                                        metadata.getConstifiedMixedOffset()),
        getValueOrCreateConstantIndexOp(b, b.getLoc(),
                                        metadata.getConstifiedMixedStrides())};
    return layout;
  }

  void checkRange(Value first, Value end) {
    Value size = b.getIndex(element->size);
    b.check("Access", {address, multiply(first, size), multiply(end, size)});
  }

  SanitizerCalls &b;
  Value memref, address;
  std::optional<ElementLayout> element;
};
} // namespace

/// The memrefs that `op` reads or writes.
static SetVector<Value> findUsedMemRefs(Operation *op) {
  SetVector<Value> used;
  if (isa<gpu::LaunchOp>(op)) {
    getUsedValuesDefinedAbove(op->getRegions(), used);
  } else if (isa<gpu::LaunchFuncOp, linalg::LinalgOp>(op)) {
    used.insert_range(op->getOperands());
  } else if (llvm::is_contained({"affine", "devmem", "gpu", "memref", "vector"},
                                op->getName().getDialectNamespace()) &&
             !isa<memref::PrefetchOp>(op)) {
    // Not every op of other dialects allows a call in front of it.
    for (Value operand : op->getOperands())
      if (isBuffer(operand) && (hasEffect<MemoryEffects::Read>(op, operand) ||
                                hasEffect<MemoryEffects::Write>(op, operand)))
        used.insert(operand);
  }
  used.remove_if([](Value value) {
    return !isBuffer(value) || hasForeignMemorySpace(value.getType());
  });
  return used;
}

/// The indices of an op that uses one element.
static std::optional<SmallVector<Value>> getIndices(SanitizerCalls &b,
                                                    Operation *op) {
  using Result = std::optional<SmallVector<Value>>;
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp,
            memref::GenericAtomicRMWOp>(
          [](auto access) { return SmallVector<Value>(access.getIndices()); })
      .Case<affine::AffineLoadOp, affine::AffineStoreOp>(
          [&](auto access) -> Result {
            return affine::expandAffineMap(b, b.getLoc(), access.getAffineMap(),
                                           access.getMapOperands());
          })
      .Default([](Operation *) { return Result(); });
}

void mlir::devmem::insertAccessChecks(SanitizerCalls &calls, Operation *op,
                                      const DataLayout &layout) {
  for (Value memref : findUsedMemRefs(op)) {
    calls.moveTo(op);
    if (isa<vector::MaskOp>(op->getParentOp()))
      calls.setInsertionPoint(op->getParentOp());
    AccessChecker checker(calls, memref, layout);
    if (std::optional<SmallVector<Value>> indices = getIndices(calls, op))
      checker.checkElement(*indices);
    else if (isa<linalg::LinalgOp, memref::CopyOp, CopyOp, FillOp>(op))
      checker.checkWhole();
    else
      checker.checkLive();
  }
}
