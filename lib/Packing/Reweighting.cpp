//===- Reweighting.cpp - Skyline passes that learn from the last ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Reweighting.h"

#include "FirstFit.h"

#include <algorithm>

using namespace devmem::packing;

/// The passes without a gain after which the weights start afresh.
static constexpr int32_t kPatience = 5;
static constexpr int32_t kMaxWeight = 30 * kOctave;

Reweighting::Reweighting(const Instance &instance, Random &random)
    : instance(instance), random(random), skyline(instance),
      loads(computeLoads(instance, 1)), columnWeights(instance.numColumns) {}

void Reweighting::restart() {
  // A column weighs (slack + peak / sharpness) ^ -power.
  struct Recipe {
    int32_t power, sharpness, sizeWeight;
  };
  static constexpr Recipe kOpening[] = {{2, 512, 1}, {2, 8, 16}, {0, 1, 64}};
  static constexpr int32_t kSizeWeights[] = {1, 1, 4, 16, 64, 256};
  bool isOpening = numRestarts < 3;
  Recipe recipe = isOpening ? kOpening[numRestarts]
                            : Recipe{random.below(4), 4 << random.below(7),
                                     kSizeWeights[random.below(6)]};
  ++numRestarts;
  sizeWeight = recipe.sizeWeight;
  blamesItems = !isOpening && random.below(2);

  int64_t peak = *std::max_element(loads.begin(), loads.end());
  int64_t margin = peak / recipe.sharpness + 1;
  for (int32_t c = 0; c < instance.numColumns; ++c)
    columnWeights[c] = recipe.power * (logarithm(peak + margin) -
                                       logarithm(peak - loads[c] + margin));
  itemBonuses.assign(instance.size(), 0);
  bestHeight = kInfinity;
  passesLeft = 1;
}

std::vector<int32_t> Reweighting::computePriorities() const {
  std::vector<int64_t> weightBefore(instance.numColumns + 1);
  for (int32_t c = 0; c < instance.numColumns; ++c)
    weightBefore[c + 1] =
        weightBefore[c] + exponential(std::min(columnWeights[c], kMaxWeight));
  std::vector<int32_t> priorities(instance.size());
  for (int32_t i = 0; i < instance.size(); ++i) {
    const Item &item = instance.items[i];
    priorities[i] =
        logarithm(weightBefore[item.last] - weightBefore[item.first]) +
        logarithm(item.size) * sizeWeight / 64 + itemBonuses[i];
  }
  return priorities;
}

void Reweighting::blame(const Layout &layout, int64_t threshold) {
  for (int32_t i = 0, done = 0; i < instance.size(); ++i) {
    const Item &item = instance.items[i];
    if (layout.offsets[i] + item.size <= threshold)
      continue;
    if (blamesItems) {
      itemBonuses[i] += random.below(2 * kOctave);
      continue;
    }
    for (done = std::max(done, item.first); done < item.last; ++done)
      columnWeights[done] += kOctave * 5 / 8;
  }
}

Layout Reweighting::runPass(int64_t threshold, Budget &budget) {
  if (passesLeft == 0)
    restart();
  --passesLeft;
  Layout layout = skyline.run(computePriorities(), budget);
  if (layout.exists() && !instance.isPlain())
    layout = firstFit(instance, orderBy(instance, layout.offsets), kInfinity,
                      budget);
  if (!layout.exists())
    return layout;
  // The opening tries each recipe once before it persists with any.
  if (layout.height < bestHeight && numRestarts > 3) {
    bestHeight = layout.height;
    passesLeft = kPatience;
  }
  blame(layout, threshold);
  return layout;
}
