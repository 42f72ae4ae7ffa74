//===- Ranges.h - Sets of addresses -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_RANGES_H
#define DEVMEM_LIB_RUNTIME_RANGES_H

#include "Support.h"

#include <algorithm>
#include <vector>

namespace devmem {

/// The end is excluded.
struct Range {
  Address begin = 0, end = 0;

  size_t size() const { return end - begin; }
  bool empty() const { return begin >= end; }
  bool contains(Range other) const {
    return begin <= other.begin && other.end <= end;
  }
  Range intersect(Range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool overlaps(Range other) const { return !intersect(other).empty(); }
  bool operator==(Range other) const {
    return begin == other.begin && end == other.end;
  }
};

/// For few ranges. They are in order, and none touches the next.
class RangeSet {
public:
  auto begin() const { return ranges.begin(); }
  auto end() const { return ranges.end(); }
  size_t countRanges() const { return ranges.size(); }
  size_t countBytes() const {
    size_t bytes = 0;
    for (Range range : ranges)
      bytes += range.size();
    return bytes;
  }

  void clear() { ranges.clear(); }

  void add(Range added) {
    auto first = findFirstEndingAt(added.begin), last = first;
    for (; last != ranges.end() && last->begin <= added.end; ++last)
      added = {std::min(added.begin, last->begin),
               std::max(added.end, last->end)};
    ranges.insert(ranges.erase(first, last), added);
  }

  /// Calls `onRemoved` with each part of `removed` that the set had.
  template <typename Callback>
  void remove(Range removed, Callback onRemoved) {
    auto next = findFirstEndingAt(removed.begin + 1);
    while (next != ranges.end() && next->overlaps(removed)) {
      Range old = *next;
      onRemoved(old.intersect(removed));
      next = ranges.erase(next);
      for (Range rest :
           {Range{old.begin, removed.begin}, Range{removed.end, old.end}})
        if (!rest.empty())
          next = ranges.insert(next, rest) + 1;
    }
  }
  void remove(Range removed) {
    remove(removed, [](Range) {});
  }

private:
  std::vector<Range>::iterator findFirstEndingAt(Address least) {
    return std::partition_point(ranges.begin(), ranges.end(),
                                [&](Range range) { return range.end < least; });
  }

  std::vector<Range> ranges;
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_RANGES_H
