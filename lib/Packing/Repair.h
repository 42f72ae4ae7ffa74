//===- Repair.h - Exact search around the peaks of a layout -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PACKING_REPAIR_H
#define DEVMEM_LIB_PACKING_REPAIR_H

#include "Budget.h"
#include "Instance.h"

namespace devmem::packing {

/// Lowers a layout of any size. Around each item that ends too high, it takes a
/// window of columns, frees the highest items inside, and searches for new
/// offsets while all else stays put. Windows grow until one has a solution.
class Repair {
public:
  Repair(const Instance &instance, Random &random);

  struct Outcome {
    /// If not, the layout is still valid and no higher.
    bool fits;
    int64_t earnedSteps;
  };

  /// Lowers `layout` to `target`. With `mayEarn`, the windows that succeed do
  /// not count towards `deadline`, up to a limit for each item. That gives a
  /// long instance with many easy peaks the linear time it needs.
  Outcome run(Layout &layout, int64_t target, int64_t deadline, Budget &budget,
              bool mayEarn = false);

  /// Takes out the thousands of items around the highest one, which are too
  /// many to search, and puts them back by first fit if that makes them lower.
  void refit(Layout &layout, Budget &budget);

private:
  struct Window {
    int32_t first, last;
    /// The items that move, and those that are in their way.
    std::vector<int32_t> free, frozen;
    /// The lowest offset of a free item.
    int64_t bottom;
  };

  void collect(int32_t node, int32_t begin, int32_t width, Window &window);
  Window selectWindow(const Layout &layout, int32_t culprit, int32_t radius,
                      int32_t numFree);
  Instance makeSubproblem(const Layout &layout, const Window &window,
                          int64_t target);
  bool repairItem(Layout &layout, int32_t culprit, int64_t target,
                  int64_t deadline, Budget &budget);

  const Instance &instance;
  Random &random;
  /// A binary heap over the items, of the greatest last column.
  std::vector<int32_t> lastColumns;
  int32_t numLeaves = 1;
  int64_t stepsToEarn;
  int64_t steps = 0;
};

} // namespace devmem::packing

#endif // DEVMEM_LIB_PACKING_REPAIR_H
