//===- PeakFirst.cpp - Solve the peak exactly, then the rest --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PeakFirst.h"

#include "FirstFit.h"
#include "Search.h"

using namespace devmem::packing;

static constexpr int64_t kStepsPerItem = 20000;

/// Clips `items` to the columns [first, last). An origin indexes `items`.
static Instance clip(const Instance &instance,
                     const std::vector<int32_t> &items, int32_t first,
                     int32_t last) {
  InstanceBuilder builder;
  for (size_t i = 0; i < items.size(); ++i) {
    const Item &item = instance.items[items[i]];
    instance.forEachPiece(item, [&](const Piece &piece) {
      if (piece.first < last && first < piece.last)
        builder.addPiece(std::max(piece.first, first),
                         std::min(piece.last, last), piece.low, piece.high);
    });
    builder.addItem(static_cast<int32_t>(i), item.size, item.alignment,
                    item.floor, item.isFixed);
  }
  return std::move(builder).build();
}

/// Returns the items that touch the columns [first, last), longest first, which
/// is the order in which split() then stacks those that span them.
static std::vector<int32_t> findCore(const Instance &instance, int32_t first,
                                     int32_t last, Budget &budget) {
  const std::vector<Item> &items = instance.items;
  std::vector<int32_t> core;
  for (int32_t i = 0; i < instance.size() && items[i].first < last; ++i)
    if (items[i].last > first)
      core.push_back(i);
  std::sort(core.begin(), core.end(), [&](int32_t a, int32_t b) {
    return std::pair(items[a].first - items[a].last, a) <
           std::pair(items[b].first - items[b].last, b);
  });
  budget.spend(10 * int64_t(instance.size()) +
               300 * static_cast<int64_t>(core.size()));
  return core;
}

/// Sets `offsets`, by origin, if it finds a layout.
static Search::Result solve(const Instance &instance, int64_t target,
                            std::vector<int64_t> &offsets, Random &random,
                            Budget &budget) {
  for (const auto &[part, base] : split(instance, offsets)) {
    if (!Search::canHandle(part))
      return Search::Result::Unknown;
    Search search(part, random);
    int64_t deadline = budget.getSteps() + kStepsPerItem * part.size();
    Search::Result result = search.run(target - base, deadline, budget);
    if (result != Search::Result::Found)
      return result;
    Layout layout = search.getLayout();
    for (int32_t i = 0; i < part.size(); ++i)
      offsets[part.items[i].origin] = base + layout.offsets[i];
  }
  return Search::Result::Found;
}

bool devmem::packing::refuteLocally(const Instance &instance, int32_t first,
                                    int32_t last, int64_t target,
                                    Random &random, Budget &budget) {
  std::vector<int32_t> core = findCore(instance, first, last, budget);
  std::vector<int64_t> offsets(core.size());
  return solve(clip(instance, core, first, last), target, offsets, random,
               budget) == Search::Result::Refuted;
}

Layout devmem::packing::solvePeakFirst(const Instance &instance, int32_t width,
                                       int64_t target, int64_t limit,
                                       Random &random, Budget &budget) {
  const std::vector<Item> &items = instance.items;
  int32_t first =
      findFullestColumn(instance) - width / 4 - random.below(width / 2);
  int32_t last = first + width;
  std::vector<int32_t> core = findCore(instance, first, last, budget);
  std::vector<int64_t> offsets(core.size(), kInfinity);
  if (solve(clip(instance, core, first, last), target, offsets, random,
            budget) != Search::Result::Found)
    return {};
  // First fit in order of offset rebuilds the core's layout, or a lower one.
  std::vector<int64_t> keys;
  keys.reserve(items.size());
  for (const Item &item : items)
    keys.push_back(kInfinity - item.size);
  for (size_t i = 0; i < core.size(); ++i)
    keys[core[i]] = std::min(keys[core[i]], offsets[i]);
  return firstFit(instance, orderBy(instance, keys), limit, budget);
}
