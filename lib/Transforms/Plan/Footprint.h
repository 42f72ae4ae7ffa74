//===- Footprint.h - The bytes that some slots take over time ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_PLAN_FOOTPRINT_H
#define DEVMEM_LIB_TRANSFORMS_PLAN_FOOTPRINT_H

#include "Slots.h"

#include <map>

namespace mlir::devmem {

/// Sizes can be compared only if they are multiples of the same symbols. Those
/// are their *unit*, which is empty for static sizes.
using Unit = SmallVector<unsigned, 2>;

/// How many of its unit a slot takes. Sums of these must not overflow, and need
/// not be exact.
double getWeight(const Slot &slot);

/// The sum of some slots' weights at each position, for each unit.
class Footprint {
public:
  struct Step {
    Span span;
    double weight;
  };

  /// Each slot counts during `getSpan(slot)`.
  Footprint(ArrayRef<const Slot *> slots,
            function_ref<Span(const Slot &)> getSpan);
  /// Each counts while it is live.
  explicit Footprint(ArrayRef<const Slot *> slots);

  /// The steps of each unit are in order, and cover all positions.
  const std::map<Unit, SmallVector<Step>> &getSteps() const { return steps; }
  double getPeak(const Unit &unit) const;

private:
  std::map<Unit, SmallVector<Step>> steps;
  std::map<Unit, double> peaks;
};

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_PLAN_FOOTPRINT_H
