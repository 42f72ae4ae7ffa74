//===- FirstFit.cpp - Place items one by one in the holes -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FirstFit.h"

#include <algorithm>
#include <tuple>

using namespace devmem::packing;

namespace {
struct Range {
  int64_t low, high;
};
/// In rising order. In a node of the tree, no two touch.
using Ranges = std::vector<Range>;

/// The bytes in use, as a segment tree over the columns. Ranges that touch are
/// merged, so a solid stack of any number of items costs a query one step. A
/// leaf has many columns, as scanning a short list beats descending further.
class Occupancy {
public:
  explicit Occupancy(const Instance &instance);

  int64_t findLowestOffset(const Item &item);
  void add(const Item &item, int64_t offset);
  int64_t takeSteps() { return std::exchange(steps, 0); }

private:
  struct Node {
    /// Of the pieces that are stored here, and so cover all the node's columns.
    Ranges everywhere;
    /// Of those, and the pieces stored below.
    Ranges somewhere;
  };
  /// The pieces, at their offsets, that cover only a part of a leaf.
  using Fringe = std::vector<Piece>;
  /// The ranges that remain to be avoided by the bytes `piece` of an item.
  struct Cursor {
    const Range *next, *end;
    Range piece;
  };

  /// Calls `visit(node, isCovered)` for the fewest nodes that make up the
  /// piece's columns, and for their ancestors, which it covers only in part.
  template <typename Visit>
  void forEachNode(const Piece &piece, Visit visit);
  template <typename Visit>
  void forEachFringe(const Piece &piece, Visit visit);
  void insert(Ranges &ranges, Range range);
  void addCursors(const Piece &piece, size_t &numUsed);

  const Instance &instance;
  int leafBits;
  /// A node of level k has 2^(leafBits + k) columns. Only leaves are longer
  /// than the longest item.
  std::vector<std::vector<Node>> levels;
  /// One for each leaf, in rising order of offset.
  std::vector<Fringe> fringes;
  std::vector<Cursor> cursors;
  /// What the cursors into fringes point to.
  std::vector<Ranges> scratch;
  int64_t steps = 0;
};
} // namespace

/// Leaves are as wide as they can be while their fringes stay short.
static int chooseLeafBits(const Instance &instance) {
  constexpr int kMaxBits = 6, kMaxFringe = 512;
  std::vector<int32_t> numEnds(instance.numColumns + 1);
  for (const Item &item : instance.items)
    instance.forEachPiece(item, [&](const Piece &piece) {
      ++numEnds[piece.first];
      ++numEnds[piece.last];
    });
  for (int bits = 0; bits < kMaxBits; ++bits)
    for (size_t c = 0, half = 1 << bits; c < numEnds.size(); c += 2 * half) {
      numEnds[c] += c + half < numEnds.size() ? numEnds[c + half] : 0;
      if (numEnds[c] > kMaxFringe)
        return bits;
    }
  return kMaxBits;
}

Occupancy::Occupancy(const Instance &instance)
    : instance(instance), leafBits(chooseLeafBits(instance)),
      fringes((instance.numColumns >> leafBits) + 1) {
  int32_t longest = 1 << leafBits;
  for (const Item &item : instance.items)
    longest = std::max(longest, item.last - item.first);
  for (int level = leafBits; longest >> level; ++level)
    levels.emplace_back((instance.numColumns >> level) + 1);
  steps = 20 * int64_t(instance.numColumns);
}

template <typename Visit>
void Occupancy::forEachNode(const Piece &piece, Visit visit) {
  int level = leafBits;
  int32_t begin = (piece.first + (1 << level) - 1) >> level;
  int32_t end = piece.last >> level;
  for (std::vector<Node> &nodes : levels) {
    int32_t left = piece.first >> level, right = piece.last >> level;
    bool cutsLeft = left << level != piece.first;
    if (cutsLeft)
      visit(nodes[left], false);
    if (right << level != piece.last && !(cutsLeft && left == right))
      visit(nodes[right], false);
    if (begin < end && begin % 2)
      visit(nodes[begin++], true);
    if (begin < end && end % 2)
      visit(nodes[--end], true);
    begin = (begin + 1) / 2;
    end /= 2;
    ++level;
  }
}

template <typename Visit>
void Occupancy::forEachFringe(const Piece &piece, Visit visit) {
  int32_t left = piece.first >> leafBits, right = piece.last >> leafBits;
  bool cutsLeft = left << leafBits != piece.first;
  if (cutsLeft)
    visit(fringes[left]);
  if (right << leafBits != piece.last && !(cutsLeft && left == right))
    visit(fringes[right]);
}

void Occupancy::insert(Ranges &ranges, Range range) {
  auto begin = std::partition_point(
      ranges.begin(), ranges.end(),
      [&](const Range &other) { return other.high < range.low; });
  auto end = begin;
  for (; end != ranges.end() && end->low <= range.high; ++end)
    range = {std::min(range.low, end->low), std::max(range.high, end->high)};
  steps += 40 + (ranges.end() - end) / 4;
  if (begin == end) {
    ranges.insert(begin, range);
    return;
  }
  *begin = range;
  ranges.erase(begin + 1, end);
}

void Occupancy::add(const Item &item, int64_t offset) {
  instance.forEachPiece(item, [&](const Piece &piece) {
    Range range{offset + piece.low, offset + piece.high};
    // No item can use the padding, and without it the ranges would not merge.
    if (instance.pieces.empty())
      range.high = alignUp(range.high, instance.granule);
    forEachNode(piece, [&](Node &node, bool isCovered) {
      insert(node.somewhere, range);
      if (isCovered && piece.last - piece.first > 1)
        insert(node.everywhere, range);
    });
    forEachFringe(piece, [&](Fringe &fringe) {
      auto next = std::partition_point(
          fringe.begin(), fringe.end(),
          [&](const Piece &other) { return other.low < range.low; });
      steps += 40 + (fringe.end() - next) / 2;
      fringe.insert(next, {piece.first, piece.last, range.low, range.high});
    });
  });
}

void Occupancy::addCursors(const Piece &piece, size_t &numUsed) {
  auto addCursor = [&](const Range *next, size_t count) {
    if (count)
      cursors.push_back({next, next + count, {piece.low, piece.high}});
  };
  forEachNode(piece, [&](const Node &node, bool isCovered) {
    const Ranges &ranges = isCovered ? node.somewhere : node.everywhere;
    addCursor(ranges.data(), ranges.size());
  });
  forEachFringe(piece, [&](const Fringe &fringe) {
    Ranges &ranges = numUsed++ < scratch.size() ? scratch[numUsed - 1]
                                                : scratch.emplace_back();
    ranges.resize(std::max(ranges.size(), fringe.size()));
    size_t count = 0;
    for (const Piece &other : fringe) {
      ranges[count] = {other.low, other.high};
      count += (other.first < piece.last) & (piece.first < other.last);
    }
    steps += 2 * static_cast<int64_t>(fringe.size());
    addCursor(ranges.data(), count);
  });
}

int64_t Occupancy::findLowestOffset(const Item &item) {
  cursors.clear();
  size_t numUsed = 0;
  instance.forEachPiece(
      item, [&](const Piece &piece) { addCursors(piece, numUsed); });
  int64_t offset = item.floor;
  for (int64_t before = -1; offset != before && offset <= kMaxHeight;) {
    before = offset;
    for (auto &[next, end, piece] : cursors)
      for (; next != end && offset <= kMaxHeight &&
             next->low < offset + piece.high;
           ++next, steps += 3)
        if (next->high > offset + piece.low)
          offset = alignUp(next->high - piece.low, item.alignment);
    steps += 3 * static_cast<int64_t>(cursors.size());
  }
  return offset;
}

Layout devmem::packing::firstFit(const Instance &instance,
                                 const std::vector<int32_t> &order,
                                 int64_t limit, Budget &budget) {
  bool mayStop = limit != kInfinity;
  limit = std::min(limit, kMaxHeight + 1);
  Occupancy occupancy(instance);
  Layout layout{std::vector<int64_t>(instance.size()), 0};
  for (bool fixed : {true, false})
    for (int32_t i : order) {
      if (fixed && !instance.hasFixedItems)
        break;
      const Item &item = instance.items[i];
      if (item.isFixed != fixed)
        continue;
      int64_t offset = fixed ? item.floor : occupancy.findLowestOffset(item);
      budget.spend(occupancy.takeSteps());
      if (offset >= limit - item.size || (mayStop && budget.isInterrupted()))
        return {};
      occupancy.add(item, offset);
      layout.offsets[i] = offset;
      layout.height = std::max(layout.height, offset + item.size);
    }
  return layout;
}

std::vector<int32_t>
devmem::packing::orderBy(const Instance &instance,
                         const std::vector<int64_t> &keys) {
  std::vector<std::tuple<int64_t, int32_t, int32_t>> sorted;
  sorted.reserve(keys.size());
  for (int32_t i = 0; i < instance.size(); ++i)
    sorted.emplace_back(keys[i], instance.items[i].origin, i);
  std::sort(sorted.begin(), sorted.end());
  std::vector<int32_t> order;
  order.reserve(keys.size());
  for (const auto &entry : sorted)
    order.push_back(std::get<2>(entry));
  return order;
}

/// Returns the items of `order` whose offsets decide those of the items in
/// the columns [first, last): these, the earlier items that overlap them, and
/// so on.
static std::vector<int32_t> findInfluences(const Instance &instance,
                                           const std::vector<int32_t> &order,
                                           int32_t first, int32_t last) {
  std::vector<int32_t> influences;
  for (auto it = order.rbegin(); it != order.rend(); ++it) {
    const Item &item = instance.items[*it];
    if (item.first >= last || item.last <= first)
      continue;
    influences.push_back(*it);
    first = std::min(first, item.first);
    last = std::max(last, item.last);
  }
  std::reverse(influences.begin(), influences.end());
  return influences;
}

Layout devmem::packing::greedyBySize(const Instance &instance, int64_t limit,
                                     Budget &budget) {
  std::vector<int64_t> keys;
  keys.reserve(instance.items.size());
  for (const Item &item : instance.items)
    keys.push_back(-item.size);
  std::vector<int32_t> order = orderBy(instance, keys);

  // On a long instance, the larger items near the peak mostly show a loss.
  if (instance.size() > 10000 && !instance.hasFixedItems) {
    int32_t peak = findFullestColumn(instance);
    std::vector<int32_t> influences = findInfluences(
        instance, {order.begin(), order.begin() + order.size() * 2 / 3},
        peak - 1024, peak + 1024);
    if (influences.size() < order.size() / 2 &&
        !firstFit(instance, influences, limit, budget).exists())
      return {};
  }
  return firstFit(instance, order, limit, budget);
}

Layout devmem::packing::fitFromBothEnds(const Instance &instance,
                                        int64_t capacity, Budget &budget) {
  constexpr size_t kMaxLive = 64;
  Layout layout{std::vector<int64_t>(instance.size()), 0};
  // In order of offset.
  std::vector<int32_t> live;
  for (int32_t i = 0; i < instance.size(); ++i) {
    const Item &item = instance.items[i];
    auto isOver = [&](int32_t j) {
      return instance.items[j].last <= item.first;
    };
    live.erase(std::remove_if(live.begin(), live.end(), isOver), live.end());
    budget.spend(20 + 4 * static_cast<int64_t>(live.size()));
    if (live.size() == kMaxLive || item.isFixed || item.size > capacity)
      return {};

    int64_t offset = 0;
    auto next = live.begin();
    for (; next != live.end() && offset + item.size > layout.offsets[*next];
         ++next)
      offset = alignUp(layout.offsets[*next] + instance.items[*next].size,
                       item.alignment);
    if (offset > capacity - item.size)
      return {};
    if (offset && next == live.end())
      offset = (capacity - item.size) / item.alignment * item.alignment;
    live.insert(next, i);
    layout.offsets[i] = offset;
    layout.height = std::max(layout.height, offset + item.size);
  }
  return layout;
}
