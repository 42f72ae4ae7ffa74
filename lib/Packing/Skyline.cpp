//===- Skyline.cpp - Fill the valleys of a rising skyline -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Skyline.h"

#include <algorithm>
#include <tuple>

using namespace devmem::packing;

namespace {
/// A list of level segments, each known by its first column. Neighbours differ
/// in height, and a wall closes each end.
class Profile {
public:
  explicit Profile(int32_t numColumns) : segments(numColumns + 1) {
    segments[0] = {0, -1, numColumns};
    segments[numColumns] = {kWall, 0, -1};
  }

  int32_t getEnd(int32_t segment) const { return segments[segment].next; }
  int64_t getHeight(int32_t segment) const {
    return segment < 0 ? kWall : segments[segment].height;
  }

  /// Walks downhill from `segment` to one that is lower than both neighbours.
  int32_t findValley(int32_t segment) const {
    while (getHeight(segments[segment].previous) < getHeight(segment))
      segment = segments[segment].previous;
    while (getHeight(segments[segment].next) < getHeight(segment))
      segment = segments[segment].next;
    return segment;
  }

  /// Raises a valley to its lower side. Returns the segment that it joins.
  int32_t fill(int32_t valley) {
    return raise(valley, valley, getEnd(valley),
                 std::min(getHeight(segments[valley].previous),
                          getHeight(segments[valley].next)));
  }

  /// Raises the columns [first, last) of `segment`. Returns their new segment.
  int32_t raise(int32_t segment, int32_t first, int32_t last, int64_t height) {
    cut(segment, last);
    cut(segment, first);
    segments[first].height = height;
    if (getHeight(last) == height)
      joinNext(first);
    int32_t previous = segments[first].previous;
    if (getHeight(previous) != height)
      return first;
    joinNext(previous);
    return previous;
  }

private:
  static constexpr int64_t kWall = std::numeric_limits<int64_t>::max();

  void cut(int32_t segment, int32_t column) {
    int32_t next = segments[segment].next;
    if (column == segment || column == next)
      return;
    segments[column] = {segments[segment].height, segment, next};
    segments[segment].next = segments[next].previous = column;
  }

  void joinNext(int32_t segment) {
    int32_t next = segments[segments[segment].next].next;
    segments[segment].next = next;
    segments[next].previous = segment;
  }

  struct Segment {
    int64_t height;
    int32_t previous, next;
  };
  std::vector<Segment> segments;
};
} // namespace

Skyline::Skyline(const Instance &instance) : instance(instance) {
  while (numLeaves * kLeafSize < instance.size())
    numLeaves *= 2;
  slots.reserve(size_t(numLeaves) * kLeafSize);
  for (int32_t i = 0; i < instance.size(); ++i)
    slots.push_back({i, instance.items[i].first, instance.items[i].last});
  arrange(0, numLeaves * kLeafSize);
  itemInSlot.reserve(slots.size());
  for (const Entry &slot : slots)
    itemInSlot.push_back(static_cast<int32_t>(slot.key));
  slots.resize(size_t(numLeaves) * kLeafSize, kNoEntry);
  nodes.resize(size_t(numLeaves) * 2);
}

/// Halves the slots [begin, begin + width) by the coordinate that varies more.
/// Ties go by item, so that each leaf gets the same items from any nth_element.
void Skyline::arrange(int32_t begin, int32_t width) {
  int32_t middle = begin + width / 2;
  int32_t end = std::min(begin + width, instance.size());
  if (width == kLeafSize)
    return;
  if (middle >= end)
    return arrange(begin, width / 2);
  Entry least = slots[begin], most = least;
  for (int32_t i = begin; i < end; ++i) {
    least = {0, std::min(least.first, slots[i].first),
             std::min(least.last, slots[i].last)};
    most = {0, std::max(most.first, slots[i].first),
            std::max(most.last, slots[i].last)};
  }
  bool byFirst = most.first - least.first >= most.last - least.last;
  auto rank = [byFirst](const Entry &entry) {
    return int64_t(byFirst ? entry.first : entry.last) << 32 | entry.key;
  };
  std::nth_element(
      slots.begin() + begin, slots.begin() + middle, slots.begin() + end,
      [&](const Entry &a, const Entry &b) { return rank(a) < rank(b); });
  steps += 8 * int64_t(end - begin);
  arrange(begin, width / 2);
  arrange(middle, width / 2);
}

inline void Skyline::summarize(int32_t node) {
  Entry summary = kNoEntry;
  auto include = [&](const Entry &entry) {
    summary = {std::max(summary.key, entry.key),
               std::max(summary.first, entry.first),
               std::min(summary.last, entry.last)};
  };
  if (node >= numLeaves) {
    for (int32_t i = 0; i < kLeafSize; ++i)
      include(slots[(node - numLeaves) * kLeafSize + i]);
  } else {
    include(nodes[2 * size_t(node)]);
    include(nodes[2 * size_t(node) + 1]);
  }
  nodes[node] = summary;
}

int32_t Skyline::takeBest(int32_t first, int32_t last) {
  int64_t bestKey = -1;
  int32_t bestSlot = -1;
  auto mayBeBetter = [&](const Entry &entry) {
    return (entry.key > bestKey) & (entry.first >= first) &
           (entry.last <= last);
  };
  int32_t stack[40], depth = 0;
  stack[depth++] = 1;
  while (depth) {
    int32_t node = stack[--depth];
    steps += 6;
    if (!mayBeBetter(nodes[node]))
      continue;
    if (node < numLeaves) {
      int32_t left = 2 * node;
      int32_t better = left + (nodes[left + 1].key > nodes[left].key);
      stack[depth] = better ^ 1;
      depth += mayBeBetter(nodes[better ^ 1]);
      stack[depth] = better;
      depth += mayBeBetter(nodes[better]);
      continue;
    }
    int32_t begin = (node - numLeaves) * kLeafSize;
    for (int32_t slot = begin; slot < begin + kLeafSize; ++slot)
      if (mayBeBetter(slots[slot]))
        std::tie(bestKey, bestSlot) = std::pair(slots[slot].key, slot);
    steps += 2 * kLeafSize;
  }
  if (bestSlot < 0)
    return -1;
  slots[bestSlot] = kNoEntry;
  for (int32_t node = numLeaves + bestSlot / kLeafSize; node; node /= 2) {
    Entry before = nodes[node];
    summarize(node);
    steps += 6;
    if (std::memcmp(&before, &nodes[node], sizeof before) == 0)
      break;
  }
  return itemInSlot[bestSlot];
}

Layout Skyline::run(const std::vector<int32_t> &priorities, Budget &budget) {
  for (int32_t slot = 0; slot < instance.size(); ++slot) {
    int32_t i = itemInSlot[slot];
    slots[slot] = {int64_t(priorities[i]) << 32 | (INT32_MAX - i),
                   instance.items[i].first, instance.items[i].last};
  }
  for (int32_t node = 2 * numLeaves - 1; node; --node)
    summarize(node);

  budget.spend(150 * int64_t(instance.size()));
  Profile profile(instance.numColumns);
  Layout layout{std::vector<int64_t>(instance.size()), 0};
  for (int32_t segment = 0, left = instance.size(); left;) {
    segment = profile.findValley(segment);
    int32_t i = takeBest(segment, profile.getEnd(segment));
    if (i < 0) {
      segment = profile.fill(segment);
      continue;
    }
    const Item &item = instance.items[i];
    layout.offsets[i] = alignUp(profile.getHeight(segment), item.alignment);
    int64_t top = layout.offsets[i] + item.size;
    if (top > kMaxHeight)
      return {};
    layout.height = std::max(layout.height, top);
    segment = profile.raise(segment, item.first, item.last,
                            alignUp(top, instance.granule));
    --left;
  }
  budget.spend(std::exchange(steps, 0));
  return layout;
}
