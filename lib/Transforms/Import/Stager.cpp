//===- Stager.cpp - Builds copies of a buffer -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Stager.h"

#include "devmem/Dialect/Devmem.h"
#include "devmem/Dialect/Sizes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::devmem;

bool Stager::canStage(Value buffer) const {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  if (!type)
    return false;
  auto space =
      dyn_cast_if_present<gpu::AddressSpaceAttr>(type.getMemorySpace());
  return type.isStrided() &&
         (!space || space.getValue() == gpu::AddressSpace::Global) &&
         getElementLayout(type.getElementType(), layout);
}

void Stager::copyIn(Staged &staged, Allocate allocate) {
  auto allocateLike = [&](MemRefType type, ValueRange sizes) -> Value {
    return allocate ? allocate(type, sizes)
                    : memref::AllocOp::create(*this, type, sizes);
  };
  Value first = staged.originals.front();
  auto type = cast<MemRefType>(first.getType());
  if (staged.originals.size() == 1 && type.getLayout().isIdentity()) {
    SmallVector<Value> sizes;
    for (int64_t i : llvm::seq(type.getRank()))
      if (type.isDynamicDim(i))
        sizes.push_back(createOrFold<memref::DimOp>(first, i));
    staged.outer = first;
    staged.inner = staged.allocation = allocateLike(type, sizes);
    staged.standIns = {staged.allocation};
  } else {
    copyStrided(staged, allocateLike);
  }
  copy(staged.inner, staged.outer);
}

void Stager::copyOut(const Staged &staged) {
  if (staged.isWritten)
    copy(staged.outer, staged.inner);
}

void Stager::requireDisjoint(const Staged &a, const Staged &b) {
  if (!a.isWritten && !b.isWritten)
    return;
  Range x = getBytes(a), y = getBytes(b);
  Value isDisjoint = createOrFold<arith::CmpIOp>(
      arith::CmpIPredicate::uge, createOrFold<arith::MaxUIOp>(x.begin, y.begin),
      createOrFold<arith::MinUIOp>(x.end, y.end));
  RequireOp::create(*this, isDisjoint,
                    a.name + " and " + (a.name == b.name ? "another" : b.name) +
                        " overlap and one is written, so they cannot be "
                        "copied to the device; pass device or managed memory "
                        "that is marked with devmem.scope");
}

Value Stager::index(int64_t value) {
  return arith::ConstantIndexOp::create(*this, value);
}

Value Stager::toValue(OpFoldResult value) {
  return getValueOrCreateConstantIndexOp(*this, getLoc(), value);
}

Value Stager::add(Value a, Value b) {
  return createOrFold<arith::AddIOp>(a, b);
}

Value Stager::multiply(Value a, Value b) {
  return createOrFold<arith::MulIOp>(a, b);
}

void Stager::copy(Value target, Value source) {
  gpu::MemcpyOp::create(*this, /*asyncToken=*/Type(), ValueRange(), target,
                        source);
}

Stager::Range Stager::getElements(Value buffer) {
  auto metadata = memref::ExtractStridedMetadataOp::create(*this, buffer);
  Value offset = toValue(metadata.getConstifiedMixedOffset());
  Range range{offset, add(offset, index(1))};
  Value isEmpty = arith::ConstantIntOp::create(*this, 0, 1);
  for (auto [size, stride] : llvm::zip(metadata.getConstifiedMixedSizes(),
                                       metadata.getConstifiedMixedStrides())) {
    Value reach = multiply(add(toValue(size), index(-1)), toValue(stride));
    range = {add(range.begin, createOrFold<arith::MinSIOp>(reach, index(0))),
             add(range.end, createOrFold<arith::MaxSIOp>(reach, index(0)))};
    isEmpty = createOrFold<arith::OrIOp>(
        isEmpty, createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq,
                                             toValue(size), index(0)));
  }
  return {createOrFold<arith::SelectOp>(isEmpty, index(0), range.begin),
          createOrFold<arith::SelectOp>(isEmpty, index(0), range.end)};
}

Stager::Range Stager::getElements(const Staged &staged) {
  Range all = getElements(staged.originals.front());
  for (Value buffer : llvm::drop_begin(staged.originals)) {
    Range one = getElements(buffer);
    all = {createOrFold<arith::MinSIOp>(all.begin, one.begin),
           createOrFold<arith::MaxSIOp>(all.end, one.end)};
  }
  return all;
}

Stager::Range Stager::getBytes(const Staged &staged) {
  Value first = staged.originals.front();
  if (auto known = bytes.find(first); known != bytes.end())
    return known->second;
  Value size =
      index(getElementLayout(getElementTypeOrSelf(first), layout)->size);
  Value base = memref::ExtractAlignedPointerAsIndexOp::create(*this, first);
  Range elements = getElements(staged);
  return bytes[first] = {add(base, multiply(elements.begin, size)),
                         add(base, multiply(elements.end, size))};
}

void Stager::copyStrided(Staged &staged, Allocate allocate) {
  Value first = staged.originals.front();
  auto type = cast<MemRefType>(first.getType());
  auto getFlatType = [&](int64_t size, MemRefLayoutAttrInterface layout) {
    return MemRefType::get({size}, type.getElementType(), layout,
                           type.getMemorySpace());
  };
  Range range = getElements(staged);
  RequireOp::create(*this,
                    createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sge,
                                                range.begin, index(0)),
                    staged.name + " reaches below its base pointer, so it "
                                  "cannot be copied to the device");
  std::optional<int64_t> size = getConstantIntValue(range.end);
  staged.allocation =
      allocate(getFlatType(size.value_or(ShapedType::kDynamic), {}),
               size ? ValueRange() : ValueRange(range.end));

  Value count = createOrFold<arith::SubIOp>(range.end, range.begin);
  MemRefType flatType = getFlatType(
      ShapedType::kDynamic,
      StridedLayoutAttr::get(getContext(), ShapedType::kDynamic, {1}));
  auto flatten = [&](Value buffer) -> Value {
    return memref::ReinterpretCastOp::create(
        *this, flatType, buffer, range.begin, ArrayRef<OpFoldResult>{count},
        ArrayRef<OpFoldResult>{getIndexAttr(1)});
  };
  staged.outer = flatten(first);
  staged.inner = flatten(staged.allocation);
  for (Value original : staged.originals) {
    auto metadata = memref::ExtractStridedMetadataOp::create(*this, original);
    auto wanted = cast<MemRefType>(original.getType());
    auto [strides, offset] = wanted.getStridesAndOffset();
    staged.standIns.push_back(memref::ReinterpretCastOp::create(
        *this, wanted, staged.allocation,
        mix(offset, metadata.getOffset()).front(),
        mix(wanted.getShape(), metadata.getSizes()),
        mix(strides, metadata.getStrides())));
  }
}

SmallVector<OpFoldResult> Stager::mix(ArrayRef<int64_t> known,
                                      ValueRange values) {
  SmallVector<OpFoldResult> mixed;
  for (auto [constant, value] : llvm::zip(known, values))
    mixed.push_back(ShapedType::isDynamic(constant) ? OpFoldResult(value)
                                                    : getIndexAttr(constant));
  return mixed;
}
