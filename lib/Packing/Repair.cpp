//===- Repair.cpp - Exact search around the peaks of a layout -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Repair.h"

#include "FirstFit.h"
#include "Search.h"

#include <algorithm>
#include <numeric>

using namespace devmem::packing;

/// The sizes of windows, in free items.
static constexpr int32_t kMinFree = 24, kMaxFree = 768;
/// What the search of a window may take.
static constexpr int64_t kStepsPerWindowItem = 10'000;
/// Items fit badly at the edges of a window, so those must be far from a peak.
static constexpr int32_t kRefitRadius = 4096;

Repair::Repair(const Instance &instance, Random &random)
    : instance(instance), random(random),
      stepsToEarn(kStepsToEarnPerItem * instance.size()) {
  while (numLeaves < instance.size())
    numLeaves *= 2;
  lastColumns.resize(2 * size_t(numLeaves));
  for (int32_t i = 0; i < instance.size(); ++i)
    lastColumns[numLeaves + i] = instance.items[i].last;
  for (size_t node = numLeaves - 1; node; --node)
    lastColumns[node] =
        std::max(lastColumns[2 * node], lastColumns[2 * node + 1]);
}

/// Adds to `window.frozen` the items under `node` that reach into the window.
void Repair::collect(int32_t node, int32_t begin, int32_t width,
                     Window &window) {
  steps += 4;
  if (lastColumns[node] <= window.first ||
      instance.items[begin].first >= window.last)
    return;
  if (width == 1)
    return window.frozen.push_back(begin);
  collect(2 * node, begin, width / 2, window);
  collect(2 * node + 1, begin + width / 2, width / 2, window);
}

/// The window holds the culprit and the `radius` items on each side of it.
Repair::Window Repair::selectWindow(const Layout &layout, int32_t culprit,
                                    int32_t radius, int32_t numFree) {
  const std::vector<Item> &items = instance.items;
  Window window{items[std::max(culprit - radius, 0)].first,
                instance.numColumns,
                {},
                {},
                0};
  auto end =
      std::partition_point(items.begin(), items.end(), [&](const Item &item) {
        return item.first < items[culprit].last;
      });
  if (items.end() - end > radius)
    window.last = end[radius].first;
  collect(1, 0, numLeaves, window);

  std::vector<int32_t> inside = std::exchange(window.frozen, {});
  auto rank = [&](int32_t i) {
    return std::pair(
        i == culprit ? kInfinity : layout.offsets[i] + items[i].size, i);
  };
  std::sort(inside.begin(), inside.end(),
            [&](int32_t a, int32_t b) { return rank(a) > rank(b); });
  steps += 100 * static_cast<int64_t>(inside.size());
  for (int32_t i : inside) {
    bool isFree = static_cast<int32_t>(window.free.size()) < numFree &&
                  items[i].first >= window.first &&
                  items[i].last <= window.last && !items[i].isFixed;
    (isFree ? window.free : window.frozen).push_back(i);
    if (isFree)
      window.bottom = rank(i).first;
  }
  return window;
}

/// Frozen items that end below all free ones only raise the floors. The others
/// become fixed items, whose origin is negative.
Instance Repair::makeSubproblem(const Layout &layout, const Window &window,
                                int64_t target) {
  InstanceBuilder builder;
  std::vector<int64_t> ground(window.last - window.first);
  std::vector<Piece> obstacles;
  for (int32_t i : window.frozen) {
    const Item &item = instance.items[i];
    instance.forEachPiece(item, [&](const Piece &piece) {
      int32_t first = std::max(piece.first, window.first);
      int32_t last = std::min(piece.last, window.last);
      int64_t low = layout.offsets[i] + piece.low;
      int64_t high = std::min(layout.offsets[i] + piece.high, target);
      if (first >= last || low >= high)
        return;
      if (high > window.bottom) {
        // A stack of long-lived items is one obstacle.
        if (!obstacles.empty() && obstacles.back().first == first &&
            obstacles.back().last == last && obstacles.back().low == high)
          obstacles.back().low = low;
        else
          obstacles.push_back({first, last, low, high});
        return;
      }
      for (int32_t c = first - window.first; c < last - window.first; ++c)
        ground[c] = std::max(ground[c], high);
      steps += last - first;
    });
  }
  int32_t origin = 0;
  for (auto [first, last, low, high] : obstacles) {
    builder.addPiece(first, last, 0, high - low);
    builder.addItem(--origin, high - low, std::gcd(instance.granule, low), low,
                    /*isFixed=*/true);
  }
  for (int32_t i : window.free) {
    const Item &item = instance.items[i];
    int64_t floor = 0;
    instance.forEachPiece(item, [&](const Piece &piece) {
      builder.addPiece(piece.first, piece.last, piece.low, piece.high);
      for (int32_t c = piece.first; c < piece.last; ++c)
        floor = std::max(floor, ground[c - window.first] - piece.low);
      steps += 300 + piece.last - piece.first;
    });
    builder.addItem(i, item.size, item.alignment,
                    alignUp(floor, item.alignment), /*isFixed=*/false);
  }
  return std::move(builder).build();
}

static void copyOffsets(const Instance &subproblem, const Layout &found,
                        Layout &layout) {
  for (int32_t i = 0; i < subproblem.size(); ++i)
    if (!subproblem.items[i].isFixed)
      layout.offsets[subproblem.items[i].origin] = found.offsets[i];
}

bool Repair::repairItem(Layout &layout, int32_t culprit, int64_t target,
                        int64_t deadline, Budget &budget) {
  int32_t maxScale = std::clamp(instance.size(), kMinFree, kMaxFree);
  for (int32_t scale = kMinFree; scale <= maxScale && !budget.isPast(deadline);
       scale *= 2) {
    int32_t numFree = scale + random.below(scale / 2);
    int32_t radius = scale / 2 << (scale == kMinFree ? 0 : random.below(5));
    Window window = selectWindow(layout, culprit, radius, numFree);
    Instance subproblem = makeSubproblem(layout, window, target);
    budget.spend(std::exchange(steps, 0));
    if (!Search::canHandle(subproblem))
      continue;
    Search search(subproblem, random);
    int64_t limit = budget.getSteps() + kStepsPerWindowItem * subproblem.size();
    if (search.run(target, std::min(deadline, limit), budget) !=
        Search::Result::Found)
      continue;
    copyOffsets(subproblem, search.getLayout(), layout);
    return true;
  }
  return false;
}

/// Large items go first, and the more so the fuller their fullest column is.
static std::vector<int32_t> drawOrder(const Instance &instance, Random &random,
                                      Budget &budget) {
  std::vector<int64_t> loads = computeLoads(instance, 1), keys;
  int32_t octavesForDoubleLoad = 8 + random.below(16);
  for (const Item &item : instance.items) {
    int64_t load = *std::max_element(loads.begin() + item.first,
                                     loads.begin() + item.last);
    keys.push_back(-logarithm(item.size) -
                   octavesForDoubleLoad * logarithm(load));
    budget.spend(200 + item.last - item.first);
  }
  return orderBy(instance, keys);
}

void Repair::refit(Layout &layout, Budget &budget) {
  int32_t top = 0;
  while (layout.offsets[top] + instance.items[top].size < layout.height)
    ++top;
  Window window = selectWindow(
      layout, top, kRefitRadius + random.below(kRefitRadius), 4 * kRefitRadius);
  budget.spend(std::exchange(steps, 0) + 4 * int64_t(instance.size()));
  if (window.frozen.size() > window.free.size())
    return;
  Instance subproblem = makeSubproblem(layout, window, layout.height - 1);
  budget.spend(std::exchange(steps, 0));
  Layout found = firstFit(subproblem, drawOrder(subproblem, random, budget),
                          layout.height, budget);
  if (!found.exists())
    return;
  copyOffsets(subproblem, found, layout);
  layout.height = computeHeight(instance, layout.offsets);
}

Repair::Outcome Repair::run(Layout &layout, int64_t target, int64_t deadline,
                            Budget &budget, bool mayEarn) {
  int64_t earned = 0;
  for (int32_t i = 0; i < instance.size(); ++i) {
    if (layout.offsets[i] + instance.items[i].size <= target)
      continue;
    int64_t start = budget.getSteps();
    if (!repairItem(layout, i, target, deadline + earned, budget))
      break;
    if (mayEarn)
      earned = std::min(earned + budget.getSteps() - start, stepsToEarn);
  }
  stepsToEarn -= earned;
  budget.spend(4 * int64_t(instance.size()));
  layout.height = computeHeight(instance, layout.offsets);
  return {layout.height <= target, earned};
}
