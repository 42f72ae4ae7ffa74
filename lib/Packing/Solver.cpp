//===- Solver.cpp - All methods in turn, for one part ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Solver.h"

#include "Coarsening.h"
#include "FirstFit.h"
#include "PeakFirst.h"

#include <numeric>

using namespace devmem::packing;

/// Up to this many items, work on all of them fits into a round many times.
static constexpr int32_t kMediumSize = 8192;
/// Above this many items, a pass over all of them takes a good part of a
/// second.
static constexpr int32_t kHugeSize = 200'000;
static constexpr int64_t kRefitStepsPerItem = 600;

Solver::Solver(const Instance &instance, Random &random)
    : instance(instance), random(random), passes(instance, random),
      heightUnit(instance.granule),
      share(8'000 * std::min<int64_t>(instance.size(), 500)) {
  for (int64_t load : computeLoads(instance, 1))
    meanLoad += load / instance.numColumns;
  for (const Item &item : instance.items)
    heightUnit = std::gcd(heightUnit, item.size);
  for (const Piece &piece : instance.pieces)
    heightUnit = std::gcd(heightUnit, std::gcd(piece.low, piece.high));
}

void Solver::offer(Layout layout) {
  if (layout.height < best.height)
    best = std::move(layout);
}

void Solver::raiseBoundAbove(int64_t height) {
  bound = std::max(bound, alignUp(height + 1, heightUnit));
}

void Solver::runPass(int64_t goal, Budget &budget) {
  int64_t threshold = best.exists() ? goal + (best.height - goal) / 2 : goal;
  offer(passes.runPass(threshold, budget));
}

void Solver::start(int64_t goal, const std::vector<int64_t> &hints,
                   Budget &budget) {
  if (!hints.empty())
    offer(firstFit(instance, orderBy(instance, hints), kInfinity, budget));
  if (!isDone(goal))
    offer(fitFromBothEnds(instance, goal, budget));
  int numPasses = instance.size() > kHugeSize ? 1 : 3;
  auto mayGoOn = [&] {
    return !isDone(goal) && !(best.exists() && budget.isInterrupted());
  };
  for (int pass = 0; pass < numPasses && mayGoOn(); ++pass)
    runPass(goal, budget);
  // Greedy is slow on all of a huge instance, unless it loses near the peak.
  if (instance.size() > kHugeSize && best.exists()) {
    Repair peaks(instance, random);
    int64_t deadline = budget.getSteps() + kRefitStepsPerItem * instance.size();
    while (mayGoOn() && !budget.isPast(deadline))
      peaks.refit(best, budget);
  }
  if (mayGoOn())
    offer(greedyBySize(instance, best.height, budget));
}

bool Solver::searchFor(int64_t target, int64_t deadline, Budget &budget) {
  Search::Result result = search->run(target, deadline, budget);
  if (result == Search::Result::Found)
    offer(search->getLayout());
  else if (result == Search::Result::Refuted)
    raiseBoundAbove(target);
  return result != Search::Result::Unknown;
}

/// Repair changes the top of a layout. Turning it over and letting the items
/// fall brings the bottom within reach, and never raises a plain layout.
void Solver::flip(Budget &budget) {
  std::vector<int64_t> depths(instance.size());
  for (int32_t i = 0; i < instance.size(); ++i)
    depths[i] = best.height - best.offsets[i] - instance.items[i].size;
  Layout flipped =
      firstFit(instance, orderBy(instance, depths), best.height + 1, budget);
  if (flipped.exists())
    best = std::move(flipped);
}

/// Tries one method, drawn at random. Returns whether it met `target` or proved
/// that none can.
bool Solver::attempt(int64_t target, int64_t deadline, Budget &budget) {
  int64_t limit = std::min(deadline, budget.getSteps() + share / 2);
  // Only a search of the whole proves bounds, and one proof makes more likely.
  if (search && (bound || !random.below(8)) && searchFor(target, limit, budget))
    return true;
  if (search && random.below(2))
    offer(searchCoarsened(instance, target, random.below(8), limit, random,
                          budget));
  if (best.height <= target || repair->run(best, target, deadline, budget).fits)
    return true;
  if (refuteNearTop(best.height - 1, budget) || refuteNearTop(target, budget))
    return true;
  if (instance.size() <= kMediumSize)
    flip(budget);
  return false;
}

/// Where repair fails, a few columns may be to blame, and they are far easier
/// to refute than the whole.
bool Solver::refuteNearTop(int64_t target, Budget &budget) {
  int32_t radius = 1 << random.below(5), top = 0;
  if (instance.numColumns < 8 * radius)
    return false;
  while (best.offsets[top] + instance.items[top].size <= target)
    ++top;
  const Item &item = instance.items[top];
  int32_t column = item.first + random.below(item.last - item.first);
  if (!refuteLocally(instance, column - radius, column + radius, target, random,
                     budget))
    return false;
  raiseBoundAbove(target);
  return true;
}

/// The goal may be out of reach, so this aims between it and the best layout.
void Solver::descend(int64_t goal, int64_t deadline, Budget &budget) {
  while (!budget.isPast(deadline) && best.height > std::max(goal, bound)) {
    int64_t gap = best.height - std::max(goal, bound);
    int64_t target = best.height - std::max<int64_t>(gap >> caution, 1);
    caution = attempt(target, deadline, budget) ? std::max(caution - 1, 1)
                                                : caution % 7 + 1;
  }
}

void Solver::improve(int64_t goal, bool isCapacity, int64_t &deadline,
                     Budget &budget) {
  if (!repair) {
    repair.emplace(instance, random);
    if (Search::canHandle(instance))
      search.emplace(instance, random);
  }
  auto allow = [&](int64_t steps) {
    return std::min(deadline, budget.getSteps() + steps);
  };
  // Where nearly every column is full, a layout is perfect or else poor.
  bool isKeen = isCapacity || meanLoad > goal - goal / 64;
  auto mayGoOn = [&] { return !isDone(goal) && !budget.isPast(deadline); };

  if (instance.size() <= kMediumSize)
    offer(searchCoarsened(instance, goal, numRounds ? random.below(12) : 0,
                          allow(share / 2), random, budget));
  if (mayGoOn() && search)
    searchFor(goal, allow(share * (isKeen ? 8 : 1)), budget);
  if (mayGoOn())
    deadline +=
        repair->run(best, goal, allow(2 * share), budget, /*mayEarn=*/true)
            .earnedSteps;
  if (mayGoOn() && instance.numColumns > 256 && instance.size() <= kHugeSize)
    offer(solvePeakFirst(instance, 32 << numRounds % 6, goal, best.height,
                         random, budget));
  for (int64_t limit = allow(search ? share / 4 : 4 * share);
       mayGoOn() && !budget.isPast(limit);) {
    if (instance.size() > kHugeSize)
      repair->refit(best, budget);
    else
      runPass(goal, budget);
  }
  descend(goal, allow(share * (search && !isKeen ? 6 : 1)), budget);

  ++numRounds;
  share = std::min(share + share / 2, int64_t(1) << 40);
}
