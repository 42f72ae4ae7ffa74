//===- Skyline.h - Fill the valleys of a rising skyline ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PACKING_SKYLINE_H
#define DEVMEM_LIB_PACKING_SKYLINE_H

#include "Budget.h"
#include "Instance.h"

namespace devmem::packing {

/// Builds layouts from the bottom up. A valley of the skyline takes the item of
/// highest priority that lies inside it; if there is none, the valley is filled
/// to the height of its lower side. A pass takes about O(n log n).
///
/// Every item counts as a free rectangle: gaps and fixed offsets are ignored.
class Skyline {
public:
  explicit Skyline(const Instance &instance);

  /// `priorities` are at least 0. Returns no layout if it would pass
  /// kMaxHeight.
  Layout run(const std::vector<int32_t> &priorities, Budget &budget);

private:
  /// An unplaced item, or a summary of several: the greatest key, the latest
  /// first column and the earliest last one.
  struct Entry {
    /// The priority, then the item's complement; negative if there is no item.
    int64_t key;
    int32_t first, last;
  };
  static constexpr Entry kNoEntry = {-1, -1, INT32_MAX};
  static constexpr int32_t kLeafSize = 8;

  void arrange(int32_t begin, int32_t width);
  void summarize(int32_t node);
  /// Removes and returns the best item inside [first, last), or -1.
  int32_t takeBest(int32_t first, int32_t last);

  const Instance &instance;
  /// A k-d tree over the items' first and last columns. `slots` has the items
  /// in the order of the leaves, and `nodes` is a binary heap of summaries.
  std::vector<int32_t> itemInSlot;
  std::vector<Entry> slots, nodes;
  int32_t numLeaves = 1;
  int64_t steps = 0;
};

} // namespace devmem::packing

#endif // DEVMEM_LIB_PACKING_SKYLINE_H
