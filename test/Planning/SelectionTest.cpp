//===- SelectionTest.cpp - Scratchpad choices, by brute force -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Tiers/Selection.h"

#include <gtest/gtest.h>

#include <random>

using namespace mlir::devmem;
using namespace mlir::devmem::tiers;

static constexpr unsigned kItems = 11, kPositions = 12;

/// Holds that items share, holds of no item, and a function that is called
/// twice.
static Demand makeDemand(std::mt19937 &random) {
  auto pick = [&](unsigned bound) { return unsigned(random() % bound); };
  Demand demand;
  demand.numFunctions = 3;
  demand.calls = {{1, 0, {3, 3}}, {2, 0, {2, 2}}, {2, 1, {7, 7}}};
  for (unsigned item = 0; item < kItems; ++item) {
    unsigned first = pick(kPositions), function = std::min(pick(6), 2u);
    Span span = {first, first + pick(kPositions - first)};
    demand.holds.push_back({function, span, 1 + pick(40), {item}});
    if (item && pick(4) == 0)
      demand.holds.push_back(
          {function, {first, first}, 1 + pick(20), {item - 1, item}});
    demand.traffic.push_back(1 + pick(100));
  }
  demand.holds.push_back({pick(3), {4, 8}, pick(10), {}});
  return demand;
}

static int64_t findPeak(const Demand &demand, unsigned chosen) {
  std::vector<int64_t> peaks(demand.numFunctions);
  auto isChosen = [&](unsigned item) { return chosen >> item & 1; };
  for (unsigned function = 0; function < demand.numFunctions; ++function)
    for (unsigned position = 0; position < kPositions; ++position) {
      int64_t live = 0;
      for (const Demand::Hold &hold : demand.holds)
        if (hold.function == function && hold.span.contains(position) &&
            (hold.items.empty() || llvm::any_of(hold.items, isChosen)))
          live += hold.bytes;
      for (const Demand::Call &call : demand.calls)
        if (call.caller == function && call.span.contains(position))
          live += peaks[call.callee];
      peaks[function] = std::max(peaks[function], live);
    }
  return peaks.back();
}

static double sumTraffic(const Demand &demand, unsigned chosen) {
  double sum = 0;
  for (unsigned item = 0; item < kItems; ++item)
    sum += chosen >> item & 1 ? demand.traffic[item] : 0;
  return sum;
}

TEST(Selection, IsTheBestOfAllSubsets) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Demand demand = makeDemand(random);
    int64_t capacity = 20 + int64_t(random() % 80);
    double most = 0;
    for (unsigned chosen = 0; chosen < 1u << kItems; ++chosen)
      if (sumTraffic(demand, chosen) > most &&
          findPeak(demand, chosen) <= capacity)
        most = sumTraffic(demand, chosen);

    Selection selection = select(demand, capacity);
    unsigned chosen = 0;
    for (unsigned item : selection.items.set_bits())
      chosen |= 1u << item;
    EXPECT_EQ(selection.peakBytes, findPeak(demand, chosen));
    EXPECT_LE(selection.peakBytes, capacity);
    EXPECT_EQ(selection.traffic, sumTraffic(demand, chosen));
    EXPECT_EQ(selection.traffic, most);
  }
}
