//===- Digits.cpp - Strides through reshapes ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Digits.h"

#include "Interfaces/Queries.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::devmem;

int64_t mlir::devmem::getStride(Digit digit, ArrayRef<int64_t> strides) {
  if (digit.along == Digit::kBroadcast)
    return 0;
  return ShapedType::isDynamic(strides[digit.along])
             ? ShapedType::kDynamic
             : llvm::checkedMul(strides[digit.along], digit.step)
                   .value_or(ShapedType::kDynamic);
}

/// Joins the neighbours that are evenly spaced as a whole.
static Digits merge(const Digits &digits, ArrayRef<int64_t> strides) {
  Digits merged;
  for (Digit digit : digits) {
    int64_t stride = getStride(digit, strides);
    std::optional<int64_t> extent;
    if (!merged.empty() && merged.back().extent > 0 && digit.extent > 0 &&
        ShapedType::isStatic(stride) &&
        llvm::checkedMul(stride, digit.extent) ==
            getStride(merged.back(), strides))
      extent = llvm::checkedMul(merged.back().extent, digit.extent);
    if (extent)
      merged.back() = {*extent, digit.along, digit.step};
    else
      merged.push_back(digit);
  }
  return merged;
}

std::optional<SmallVector<Digits>>
mlir::devmem::groupDigits(Digits digits, ArrayRef<int64_t> shape,
                          ArrayRef<int64_t> strides) {
  digits = merge(digits, strides);
  SmallVector<Digits> groups(shape.size());
  for (auto [whole, group] : llvm::reverse(llvm::zip(shape, groups))) {
    for (int64_t rest = whole; rest != 1;) {
      if (digits.empty())
        return std::nullopt;
      Digit &next = digits.back();
      if (next.extent == whole && rest == whole) {
        group.push_back(digits.pop_back_val());
        break;
      }
      int64_t taken = std::min(rest, next.extent);
      if (taken <= 0 || std::max(rest, next.extent) % taken)
        return std::nullopt;
      group.insert(group.begin(), {taken, next.along, next.step});
      rest /= taken;
      next.step *= taken;
      if ((next.extent /= taken) == 1)
        digits.pop_back();
    }
  }
  return digits.empty() ? std::optional(groups) : std::nullopt;
}

Value mlir::devmem::getUnshaped(Value view) {
  auto getExtents = [](Value value) {
    return llvm::filter_to_vector(cast<MemRefType>(value.getType()).getShape(),
                                  [](int64_t extent) { return extent != 1; });
  };
  for (std::optional<BufferAlias> alias;
       (alias = findAlias(view)) && alias->kind == AliasKind::Reshaped;) {
    Value source = alias->source->get();
    if (!isa<MemRefType>(view.getType()) || !isa<MemRefType>(source.getType()))
      break;
    // Two dynamic extents can change, and still look the same.
    SmallVector<int64_t> from = getExtents(source), to = getExtents(view);
    if (from != to && std::max(llvm::count(from, ShapedType::kDynamic),
                               llvm::count(to, ShapedType::kDynamic)) > 1)
      break;
    view = source;
  }
  return view;
}
