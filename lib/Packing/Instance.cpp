//===- Instance.cpp - The problem as the solvers see it -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Instance.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <set>
#include <tuple>

using namespace devmem::packing;

void InstanceBuilder::addPiece(int64_t lower, int64_t upper, int64_t low,
                               int64_t high) {
  starts.emplace_back(lower, static_cast<int32_t>(pieces.size()));
  ends.emplace_back(upper, static_cast<int32_t>(pieces.size()));
  pieces.push_back({0, 0, low, high});
}

void InstanceBuilder::addItem(int32_t origin, int64_t size, int64_t alignment,
                              int64_t floor, bool isFixed) {
  int32_t begin = instance.items.empty() ? 0 : instance.items.back().lastPiece;
  auto end = static_cast<int32_t>(pieces.size());
  if (begin == end)
    return;
  instance.items.push_back(
      {0, 0, size, alignment, floor, origin, begin, end, isFixed});
  instance.hasFixedItems |= isFixed;
}

/// A column closes whenever an end follows a start.
void InstanceBuilder::assignColumns() {
  if (!std::is_sorted(starts.begin(), starts.end()))
    std::sort(starts.begin(), starts.end());
  std::sort(ends.begin(), ends.end(),
            [](const Event &a, const Event &b) { return a.first < b.first; });
  auto start = starts.begin();
  for (auto [time, piece] : ends) {
    bool isOpen = false;
    for (; start != starts.end() && start->first < time; ++start) {
      pieces[start->second].first = instance.numColumns;
      isOpen = true;
    }
    instance.numColumns += isOpen;
    pieces[piece].last = instance.numColumns;
  }
}

/// An offset that cannot be lowered is 0 or the top of a piece, aligned. So a
/// granule is what divides all alignments, or what divides all sizes and is, to
/// each alignment, a divisor or a multiple.
static int64_t findGranule(const Instance &instance) {
  int64_t ofAlignments = 0, ofSizes = 0;
  for (const Item &item : instance.items) {
    ofAlignments = std::gcd(ofAlignments, item.alignment);
    ofSizes = std::gcd(ofSizes, item.floor);
    instance.forEachPiece(item, [&](const Piece &piece) {
      ofSizes = std::gcd(ofSizes, std::gcd(piece.low, piece.high));
    });
  }
  for (const Item &item : instance.items)
    if (ofSizes % item.alignment != 0 && item.alignment % ofSizes != 0)
      return ofAlignments;
  return std::max({ofAlignments, ofSizes, int64_t(1)});
}

Instance InstanceBuilder::build() && {
  assignColumns();
  for (Item &item : instance.items) {
    auto begin = pieces.begin() + item.firstPiece;
    auto end = pieces.begin() + item.lastPiece;
    item.first = begin->first;
    item.last = (end - 1)->last;
    item.firstPiece = static_cast<int32_t>(instance.pieces.size());
    if (end - begin > 1 || begin->high - begin->low != item.size)
      instance.pieces.insert(instance.pieces.end(), begin, end);
    item.lastPiece = static_cast<int32_t>(instance.pieces.size());
  }
  instance.granule = findGranule(instance);
  for (Item &item : instance.items)
    item.alignment = std::max(item.alignment, instance.granule);
  std::sort(instance.items.begin(), instance.items.end(),
            [](const Item &a, const Item &b) {
              return std::tie(a.first, b.last, a.origin) <
                     std::tie(b.first, a.last, b.origin);
            });
  return std::move(instance);
}

Instance devmem::packing::makeInstance(const std::vector<Buffer> &buffers) {
  InstanceBuilder builder;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Buffer &buffer = buffers[i];
    forEachUse(buffer, [&](auto... use) { builder.addPiece(use...); });
    builder.addItem(static_cast<int32_t>(i), buffer.size, buffer.alignment,
                    buffer.fixedOffset.value_or(0),
                    buffer.fixedOffset.has_value());
  }
  return std::move(builder).build();
}

int64_t devmem::packing::computeHeight(const Instance &instance,
                                       const std::vector<int64_t> &offsets) {
  int64_t height = 0;
  for (int32_t i = 0; i < instance.size(); ++i)
    height = std::max(height, offsets[i] + instance.items[i].size);
  return height;
}

std::vector<int64_t> devmem::packing::computeLoads(const Instance &instance,
                                                   int64_t granule) {
  std::vector<int64_t> loads(instance.numColumns + 1);
  for (const Item &item : instance.items)
    instance.forEachPiece(item, [&](const Piece &piece) {
      // A piece that starts inside a granule may share it with the one below.
      int64_t bytes = granule == 1 ? piece.high - piece.low
                                   : alignUp(piece.high, granule) -
                                         alignUp(piece.low, granule);
      loads[piece.first] += bytes;
      loads[piece.last] -= bytes;
    });
  std::partial_sum(loads.begin(), loads.end(), loads.begin());
  loads.pop_back();
  return loads;
}

int32_t devmem::packing::findFullestColumn(const Instance &instance) {
  std::vector<int64_t> loads = computeLoads(instance, 1);
  return static_cast<int32_t>(std::max_element(loads.begin(), loads.end()) -
                              loads.begin());
}

/// The top piece of a column needs no padding, so the bound is the greatest
/// padded load, less the most padding of a piece in that column.
static int64_t computePaddedBound(const Instance &instance) {
  if (instance.granule > kMaxHeight / (instance.size() + 1))
    return 0; // The padding could overflow.
  std::vector<std::tuple<int32_t, int64_t, int32_t>> padded;
  for (const Item &item : instance.items)
    instance.forEachPiece(item, [&](const Piece &piece) {
      if (int64_t padding = alignUp(piece.high, instance.granule) - piece.high)
        padded.emplace_back(piece.first, padding, piece.last);
    });
  std::sort(padded.begin(), padded.end());

  std::vector<int64_t> loads = computeLoads(instance, instance.granule);
  std::priority_queue<std::pair<int64_t, int32_t>> live;
  auto next = padded.begin();
  int64_t bound = 0;
  for (int32_t column = 0; column < instance.numColumns; ++column) {
    for (; next != padded.end() && std::get<0>(*next) == column; ++next)
      live.emplace(std::get<1>(*next), std::get<2>(*next));
    while (!live.empty() && live.top().second <= column)
      live.pop();
    bound =
        std::max(bound, loads[column] - (live.empty() ? 0 : live.top().first));
  }
  return bound;
}

int64_t devmem::packing::computeBound(const Instance &instance) {
  int64_t bound = 0;
  for (int64_t load : computeLoads(instance, 1))
    bound = std::max(bound, load);
  for (const Item &item : instance.items)
    bound = std::max(bound, item.floor + item.size);
  bound = std::max(bound, computePaddedBound(instance));

  // The items with a larger alignment need larger padding among themselves.
  constexpr size_t kMaxAlignments = 4;
  std::set<int64_t> alignments;
  for (const Item &item : instance.items)
    if (item.alignment > instance.granule &&
        alignments.insert(item.alignment).second &&
        alignments.size() > kMaxAlignments)
      alignments.erase(alignments.begin());
  for (int64_t alignment : alignments) {
    Instance aligned{{}, instance.pieces, instance.numColumns, alignment};
    for (const Item &item : instance.items)
      if (item.alignment % alignment == 0)
        aligned.items.push_back(item);
    bound = std::max(bound, computePaddedBound(aligned));
  }
  return bound;
}

int64_t devmem::packing::findCommonAlignment(const Instance &instance) {
  int64_t common = 1;
  for (const Item &item : instance.items) {
    if (common % item.alignment == 0)
      continue;
    int64_t factor = item.alignment / std::gcd(common, item.alignment);
    if (common > kMaxHeight / factor)
      return kInfinity;
    common *= factor;
  }
  return common;
}

/// Returns, for each item, the column after the last that it reaches through a
/// chain of overlaps with later items.
static std::vector<int32_t> computeReach(const Instance &instance) {
  std::vector<int32_t> reach(instance.size()), groups;
  for (int32_t i = instance.size() - 1; i >= 0; --i) {
    reach[i] = instance.items[i].last;
    while (!groups.empty() && instance.items[groups.back()].first < reach[i]) {
      reach[i] = std::max(reach[i], reach[groups.back()]);
      groups.pop_back();
    }
    groups.push_back(i);
  }
  return reach;
}

/// Appends `item` of `from` to `to`, whose column 0 is `from`'s `start`.
static void copyItem(Item item, const Instance &from, int32_t start,
                     Instance &to) {
  auto firstPiece = static_cast<int32_t>(to.pieces.size());
  for (int32_t i = item.firstPiece; i < item.lastPiece; ++i) {
    const Piece &piece = from.pieces[i];
    to.pieces.push_back(
        {piece.first - start, piece.last - start, piece.low, piece.high});
  }
  item.firstPiece = firstPiece;
  item.lastPiece = static_cast<int32_t>(to.pieces.size());
  item.first -= start;
  item.last -= start;
  to.hasFixedItems |= item.isFixed;
  to.items.push_back(item);
}

std::vector<Part> devmem::packing::split(const Instance &instance,
                                         std::vector<int64_t> &offsets) {
  // Moving an item to the bottom lifts others by its size, which must keep them
  // aligned.
  int64_t period =
      instance.isPlain() ? findCommonAlignment(instance) : kInfinity;
  std::vector<int32_t> reach = computeReach(instance);
  std::vector<Part> parts;
  // The last column and the top of each item that lies under the next.
  std::vector<std::pair<int32_t, int64_t>> bottom{{instance.numColumns, 0}};
  for (int32_t i = 0; i < instance.size();) {
    const Item &item = instance.items[i];
    while (bottom.back().first <= item.first)
      bottom.pop_back();
    int64_t base = bottom.back().second;
    int32_t end = reach[i];
    if (item.last == end && item.size % period == 0) {
      offsets[item.origin] = base;
      bottom.emplace_back(end, base + item.size);
      ++i;
      continue;
    }
    Part &part = parts.emplace_back();
    part.base = base;
    part.instance.granule = instance.granule;
    part.instance.numColumns = end - item.first;
    for (; i < instance.size() && instance.items[i].first < end; ++i)
      copyItem(instance.items[i], instance, item.first, part.instance);
  }
  return parts;
}
