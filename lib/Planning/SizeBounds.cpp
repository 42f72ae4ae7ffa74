//===- SizeBounds.cpp - The most that an allocation takes -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SizeBounds.h"

#include "Analysis/MemoryProfile.h"
#include "devmem/Dialect/Sizes.h"

#include <cmath>

using namespace mlir;
using namespace mlir::devmem;

/// The largest unit to which a pool or a vendor's helper rounds sizes.
static constexpr double kGranule = 256;
/// Keeps products finite. No memory is as large.
static constexpr double kHugeBytes = 0x1p62;

void SizeBound::join(const SizeBound &other) {
  bytes = std::max(bytes, other.bytes);
  padded = std::max(padded, other.padded);
  unbounded = unbounded ? unbounded : other.unbounded;
}

static double roundUp(double bytes, double unit) {
  return std::ceil(bytes / unit) * unit;
}

/// Upstream's lowering adds the whole alignment. Pools round the size, and add
/// what the alignment has beyond their unit.
static double padForAnyBackEnd(double bytes, double alignment) {
  return std::max(bytes + alignment,
                  roundUp(bytes, kGranule) + std::fdim(alignment, kGranule));
}

/// The most that `size` is at `op`. Notes in `bound` if nothing limits it.
static double evaluate(const Monomial &size, Operation *op,
                       PlanContext &context, SizeBound &bound) {
  double product = size.coefficient;
  for (unsigned symbol : size.symbols) {
    bool isDeclared;
    std::optional<int64_t> most =
        context.sizes.getUpperBound({1, {symbol}}, op, isDeclared);
    if (!most && !bound.unbounded)
      bound.unbounded = op->getLoc();
    product = std::min(product * most.value_or(kTypicalExtent), kHugeBytes);
  }
  return product;
}

SizeBound mlir::devmem::boundBuffer(Value buffer, PlanContext &context) {
  Operation *op = buffer.getDefiningOp();
  auto type = cast<MemRefType>(buffer.getType());
  ElementLayout element =
      getElementLayout(type.getElementType(), context.sizes.getDataLayout())
          .value_or(ElementLayout{1, 1});
  SizeBound bound;
  bound.bytes = element.size;
  for (unsigned dimension : llvm::seq<unsigned>(type.getRank()))
    bound.bytes = std::min(
        bound.bytes * evaluate(context.sizes.getExtent(buffer, dimension), op,
                               context, bound),
        kHugeBytes);

  bound.padded = bound.bytes;
  if (context.flow.getOrigin(buffer) == Origin::Stack)
    return bound;
  if (isa<AllocOp>(op))
    bound.padded = padForAnyBackEnd(
        bound.bytes,
        std::max<double>(getAlignment(op, context.options.alignment),
                         element.alignment));
  else if (auto alignment = op->getAttrOfType<IntegerAttr>("alignment"))
    bound.padded += alignment.getValue().getLimitedValue();
  else if (!type.getElementType().isSignlessIntOrIndexOrFloat())
    bound.padded += element.size;
  return bound;
}

SizeBound mlir::devmem::boundArena(const PackedArena &packed,
                                   PlanContext &context) {
  const Arena &arena = packed.arena;
  const Layout &layout = packed.layout;
  if (arena.isTrivial())
    return boundBuffer(arena.getExample()->getResult(0), context);

  SizeBound bound;
  SmallVector<double> terms = {1};
  for (const Monomial &term : llvm::drop_begin(layout.terms)) {
    double most = 1;
    for (const Slot *slot : arena.slots)
      if (slot->bytes.symbols == term.symbols)
        most = std::max(most, evaluate(term, slot->buffers.front().allocation,
                                       context, bound));
    terms.push_back(roundUp(most, layout.termAlignment));
  }
  for (const Sum &sum : layout.bytes) {
    double bytes = 0;
    for (auto [count, term] : llvm::zip(sum, terms))
      bytes += count * term;
    bound.bytes = std::max(bound.bytes, std::min(bytes, kHugeBytes));
  }
  bound.padded = padForAnyBackEnd(bound.bytes, arena.getAlignment());
  return bound;
}
