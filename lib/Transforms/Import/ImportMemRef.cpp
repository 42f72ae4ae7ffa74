//===- ImportMemRef.cpp - Import memref.alloc and its frees ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Utils.h"
#include "Import.h"
#include "devmem/Dialect/Sizes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::devmem;

MemRefType mlir::devmem::getBackingType(MemRefType type) {
  if (type.getLayout().isIdentity())
    return type;
  SmallVector<int64_t> strides;
  int64_t offset;
  // The mark of a dynamic value is negative too.
  auto isNegative = [](int64_t value) { return value < 0; };
  if (!type.hasStaticShape() ||
      failed(type.getStridesAndOffset(strides, offset)) || offset < 0 ||
      llvm::any_of(strides, isNegative))
    return {};
  std::optional<int64_t> span = llvm::checkedAdd<int64_t>(offset, 1);
  for (auto [size, stride] : llvm::zip(type.getShape(), strides))
    if (span && size > 0)
      span = llvm::checkedMulAdd(size - 1, stride, *span);
  if (!span)
    return {};
  return MemRefType::get({*span}, type.getElementType(),
                         MemRefLayoutAttrInterface(), type.getMemorySpace());
}

Value mlir::devmem::createViewOfBacking(OpBuilder &builder, Location loc,
                                        Value backing, MemRefType type) {
  if (backing.getType() == type)
    return backing;
  if (memref::CastOp::areCastCompatible(backing.getType(), type))
    return memref::CastOp::create(builder, loc, type, backing);
  auto [strides, offset] = type.getStridesAndOffset();
  return memref::ReinterpretCastOp::create(builder, loc, type, backing, offset,
                                           type.getShape(), strides);
}

std::optional<Obstacle>
mlir::devmem::findImportObstacle(const FreeGroup &group) {
  if (group.pinned)
    return group.pinned;
  for (Operation *op :
       llvm::concat<Operation *const>(group.allocations, group.frees))
    if (!isa<memref::AllocOp, memref::DeallocOp>(op))
      return Obstacle{"it shares a free with another kind of allocation",
                      "give it a free of its own", op};
  for (Operation *op : group.allocations) {
    MemRefType type = cast<memref::AllocOp>(op).getType();
    if (!getBackingType(type))
      return Obstacle{"its layout is neither the identity nor static strides",
                      "run --normalize-memrefs first", op};
    if (!type.getElementType().isIntOrIndexOrFloat() &&
        !getElementLayout(type.getElementType(), DataLayout::closest(op)))
      return Obstacle{"its element type has no known size",
                      "give the type a data layout", op};
    if (auto space =
            dyn_cast_if_present<gpu::AddressSpaceAttr>(type.getMemorySpace()))
      if (space.getValue() != gpu::AddressSpace::Global)
        return Obstacle{"its memory space belongs to a kernel",
                        "use the default or the global address space", op};
  }
  return std::nullopt;
}

/// The affine dialect takes an extent of a nested `memref.alloc` as a symbol,
/// but not one of the op that replaces it.
static void forwardExtents(memref::AllocOp alloc) {
  MemRefType type = alloc.getType();
  for (SmallVector<Operation *> pending = {alloc}; !pending.empty();) {
    for (Operation *user :
         llvm::make_early_inc_range(pending.pop_back_val()->getUsers())) {
      if (isa<memref::CastOp>(user))
        pending.push_back(user);
      auto dim = dyn_cast<memref::DimOp>(user);
      int64_t index = dim ? dim.getConstantIndex().value_or(-1) : -1;
      if (index < 0 || index >= type.getRank())
        continue;
      OpBuilder builder(dim);
      dim.replaceAllUsesWith(
          type.isDynamicDim(index)
              ? alloc.getDynamicSizes()[type.getDynamicDimIndex(index)]
              : createIndex(builder, dim.getLoc(), type.getDimSize(index)));
      dim.erase();
    }
  }
}

namespace {
/// One constant for each device in each function.
class DeviceConstants {
public:
  Value get(Operation *user, int32_t device) {
    Operation *scope = user->getParentWithTrait<OpTrait::IsIsolatedFromAbove>();
    Region *region = user->getParentRegion();
    while (region->getParentOp() != scope)
      region = region->getParentRegion();
    Value &constant = constants[{region, device}];
    if (!constant) {
      OpBuilder builder(region);
      constant =
          arith::ConstantIntOp::create(builder, scope->getLoc(), device, 32);
    }
    return constant;
  }

private:
  DenseMap<std::pair<Region *, int32_t>, Value> constants;
};
} // namespace

void mlir::devmem::importMemRefs(
    ArrayRef<FreeGroup> groups, int32_t device,
    function_ref<Scope(const FreeGroup &)> getScope) {
  // All is decided first, since an obstacle may name an op of another group.
  SmallVector<std::pair<const FreeGroup *, Scope>> imported;
  for (const FreeGroup &group : groups) {
    if (std::optional<Obstacle> obstacle = findImportObstacle(group)) {
      for (Operation *op : group.allocations)
        if (isa<memref::AllocOp>(op))
          remarkMissed(op, "NotImported", *obstacle);
    } else if (!group.allocations.empty()) {
      imported.emplace_back(&group, getScope(group));
    }
  }

  DeviceConstants devices;
  for (auto [group, scope] : imported) {
    int32_t ordinal = scope == Scope::Host ? -1 : device;
    for (Operation *op : group->allocations) {
      auto original = cast<memref::AllocOp>(op);
      if (!op->getParentOp()->hasTrait<OpTrait::AffineScope>())
        forwardExtents(original);
      OpBuilder builder(op);
      auto alloc = AllocOp::create(
          builder, op->getLoc(), getBackingType(original.getType()),
          devices.get(op, ordinal), scope, original.getDynamicSizes(),
          original.getAlignment());
      alloc.setInferred(isInferred(op));
      original.replaceAllUsesWith(createViewOfBacking(
          builder, op->getLoc(), alloc, original.getType()));
      op->erase();
    }
    for (Operation *op : group->frees) {
      OpBuilder builder(op);
      DeallocOp::create(builder, op->getLoc(), devices.get(op, ordinal), scope,
                        getFreedBuffer(op));
      op->erase();
    }
  }
}
