//===- Reweighting.h - Skyline passes that learn from the last --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PACKING_REWEIGHTING_H
#define DEVMEM_LIB_PACKING_REWEIGHTING_H

#include "Skyline.h"

namespace devmem::packing {

/// A series of skyline passes. Items that go early leave no holes beneath them,
/// so an item's priority grows with its size and with the weight of its
/// columns. A column starts the heavier the fuller it is, and gains weight
/// whenever a pass ends too high there.
class Reweighting {
public:
  Reweighting(const Instance &instance, Random &random);

  /// Runs a pass, and blames the items that end above `threshold`. The layout
  /// honours every constraint.
  Layout runPass(int64_t threshold, Budget &budget);

private:
  void restart();
  std::vector<int32_t> computePriorities() const;
  void blame(const Layout &layout, int64_t threshold);

  const Instance &instance;
  Random &random;
  Skyline skyline;
  std::vector<int64_t> loads;

  /// Logarithms, as are the priorities that they add up to.
  std::vector<int32_t> columnWeights, itemBonuses;
  /// How much size counts against length, in 64ths.
  int32_t sizeWeight = 0;
  bool blamesItems = false;

  int32_t numRestarts = 0;
  /// Since the last restart.
  int64_t bestHeight = kInfinity;
  int32_t passesLeft = 0;
};

} // namespace devmem::packing

#endif // DEVMEM_LIB_PACKING_REWEIGHTING_H
