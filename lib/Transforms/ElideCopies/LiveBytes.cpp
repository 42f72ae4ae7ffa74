//===- LiveBytes.cpp - Whether a border raises the peak -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ElideCopies.h"

#include "devmem/Dialect/Sizes.h"

#include <numeric>

using namespace mlir;
using namespace mlir::devmem;

static constexpr double kDynamicExtent = 64;

static double estimateBytes(const Temporary &temporary) {
  memref::AllocOp alloc = temporary.alloc;
  std::optional<ElementLayout> element =
      getElementLayout(alloc.getType().getElementType(), DataLayout());
  double bytes = element ? element->size : 1;
  for (int64_t extent : alloc.getType().getShape())
    bytes *= ShapedType::isDynamic(extent) ? kDynamicExtent : extent;
  return bytes;
}

/// Whether the planner will likely put it in the place of an input that dies
/// where it is first written.
static bool succeedsAnInput(const Temporary &temporary,
                            const BlockTemporaries &temporaries) {
  const Temporary::Access &first = temporary.accesses.front();
  memref::AllocOp alloc = temporary.alloc;
  return (isa<memref::CopyOp>(first.getOp()) ||
          isElementwiseResult(*first.operand)) &&
         first.operand->get() == alloc &&
         llvm::any_of(first.getOp()->getOperands(), [&](Value operand) {
           if (operand == alloc || operand.getType() != alloc.getType())
             return false;
           std::optional<Temporary> input = temporaries.find(operand);
           return input && input->getLastPosition() == first.position;
         });
}

LiveBytes::LiveBytes(Block &block, const BlockTemporaries &temporaries)
    : bytes(temporaries.getNumPositions() + 1) {
  for (memref::AllocOp alloc : block.getOps<memref::AllocOp>()) {
    if (std::optional<Temporary> temporary = temporaries.find(alloc)) {
      double size = estimateBytes(*temporary);
      bytes[temporary->accesses.front().position +
            succeedsAnInput(*temporary, temporaries)] += size;
      bytes[temporary->getLastPosition() + 1] -= size;
    }
  }
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  peak = *llvm::max_element(bytes);
}

bool LiveBytes::tryToEmbed(const Temporary &inner, unsigned first,
                           const Temporary &padded) {
  double innerBytes = estimateBytes(inner), paddedBytes = estimateBytes(padded);
  auto getChange = [&](unsigned position) {
    bool hadPadded = padded.accesses.front().position <= position &&
                     position <= padded.getLastPosition();
    return (hadPadded ? 0 : paddedBytes) -
           (position <= inner.getLastPosition() ? innerBytes : 0);
  };
  auto span = llvm::seq_inclusive(
      first, std::max(inner.getLastPosition(), padded.getLastPosition()));
  if (llvm::any_of(span, [&](unsigned position) {
        return bytes[position] + getChange(position) > peak;
      }))
    return false;
  for (unsigned position : span)
    bytes[position] += getChange(position);
  return true;
}
