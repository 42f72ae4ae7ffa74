//===- Selection.cpp - Choosing what a scratchpad holds -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Selection.h"

#include "Analysis/LiveBytes.h"

#include <random>
#include <set>

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::tiers;

/// A step tries one item.
static constexpr uint64_t kStepsPerItem = 4000, kMaxSteps = 2'000'000;

namespace {
/// The live bytes of a changing choice of items.
class Occupancy {
public:
  Occupancy(const Demand &demand, int64_t capacity)
      : demand(demand), capacity(capacity), functions(demand.numFunctions),
        holdsOf(demand.traffic.size()), holders(demand.holds.size()),
        chosen(demand.traffic.size()) {
    for (const Demand::Call &call : demand.calls)
      functions[call.callee].calls.push_back(&call);
    for (auto [index, hold] : llvm::enumerate(demand.holds)) {
      for (unsigned item : hold.items)
        holdsOf[item].push_back(index);
      if (hold.items.empty())
        add(hold.function, hold.span, hold.bytes);
    }
  }

  bool fits() const { return numOverfull == 0; }
  bool has(unsigned item) const { return chosen[item]; }
  double getTraffic() const { return traffic; }
  auto getHolds(unsigned item) const {
    auto getHold = [this](unsigned index) -> const Demand::Hold & {
      return demand.holds[index];
    };
    return llvm::map_range(holdsOf[item], getHold);
  }

  void flip(unsigned item) {
    chosen.flip(item);
    int sign = has(item) ? 1 : -1;
    traffic += sign * demand.traffic[item];
    for (unsigned index : holdsOf[item]) {
      const Demand::Hold &hold = demand.holds[index];
      holders[index] += sign;
      if (holders[index] == int(has(item)))
        add(hold.function, hold.span, sign * hold.bytes);
    }
  }

  bool tryAdd(unsigned item) {
    for (unsigned index : holdsOf[item]) {
      const Demand::Hold &hold = demand.holds[index];
      if (!holders[index] && getLevel(hold) + hold.bytes > capacity)
        return false;
    }
    flip(item);
    if (!fits())
      flip(item);
    return has(item);
  }

  /// Whether the item is held where its function is fullest, or too full.
  bool isInTheWay(unsigned item) const {
    return llvm::any_of(getHolds(item), [&](const Demand::Hold &hold) {
      return getLevel(hold) >=
             std::min(functions[hold.function].peak, capacity + 1);
    });
  }

  Selection getSelection() const {
    double peak = 0;
    for (const Function &function : functions)
      peak = std::max(peak, function.peak);
    return {chosen, traffic, peak};
  }

private:
  struct Function {
    LiveBytes live;
    double peak = 0;
    SmallVector<const Demand::Call *, 1> calls;
  };

  double getLevel(const Demand::Hold &hold) const {
    return functions[hold.function].live.getPeak(hold.span).bytes;
  }

  void add(unsigned number, Span span, double bytes) {
    functions[number].live.add(span, bytes);
    // Callees first, so that each function is updated once.
    std::set<unsigned> callers;
    while (true) {
      Function &function = functions[number];
      double old = std::exchange(function.peak, function.live.getPeak().bytes);
      numOverfull += int(function.peak > capacity) - int(old > capacity);
      if (function.peak != old)
        for (const Demand::Call *call : function.calls) {
          functions[call->caller].live.add(call->span, function.peak - old);
          callers.insert(call->caller);
        }
      if (callers.empty())
        return;
      number = callers.extract(callers.begin()).value();
    }
  }

  const Demand &demand;
  double capacity;
  std::vector<Function> functions;
  std::vector<SmallVector<unsigned, 3>> holdsOf;
  /// For each hold, how many of its items are chosen.
  std::vector<int> holders;
  BitVector chosen;
  double traffic = 0;
  int numOverfull = 0;
};

/// Where an item is held, roughly.
struct Reach {
  /// None if it is held in several.
  std::optional<unsigned> function;
  Span span;

  void join(const Reach &other) {
    if (span.empty() || function == other.function)
      function = other.function;
    else
      function.reset();
    span.join(other.span);
  }
  bool mayMeet(const Reach &other) const {
    return !function || function != other.function ||
           (span.first <= other.span.last && other.span.first <= span.last);
  }
};

/// Starts from the best of some greedy choices. Then it forces one item in at a
/// time, drops those in its way, and fills the room that they leave.
class Search {
public:
  Search(const Demand &demand, int64_t capacity)
      : state(demand, capacity), best(state.getSelection()) {
    for (auto [item, traffic] : llvm::enumerate(demand.traffic)) {
      Reach &reach = reaches.emplace_back();
      double bytes = 1, area = 1;
      for (const Demand::Hold &hold : state.getHolds(item)) {
        reach.join({hold.function, hold.span});
        bytes = std::max<double>(bytes, hold.bytes);
        double own =
            double(hold.bytes) * (hold.span.last - hold.span.first + 1);
        area += own;
      }
      merits[0].push_back(traffic / area);
      merits[1].push_back(traffic / bytes);
      merits[2].push_back(traffic);
      if (state.fits() && state.tryAdd(item)) {
        possible.push_back(item);
        state.flip(item);
      }
    }
  }

  Selection run() {
    tryOrder(possible);
    for (const std::vector<double> &merit : merits)
      tryOrder(sortByMerit(possible, merit, /*noise=*/0));
    if (best.items.count() == possible.size())
      return best;
    for (unsigned item : best.items.set_bits())
      state.flip(item);
    // At first it accepts losing a part of what an average item saves.
    double slack = best.traffic / (4 * best.items.count());
    uint64_t budget = std::min(kStepsPerItem * possible.size(), kMaxSteps);
    while (++steps < budget)
      if (unsigned item = possible[random() % possible.size()];
          !state.has(item))
        force(item, slack * (budget - steps) / budget);
    return best;
  }

private:
  void keepIfBest() {
    if (state.getTraffic() > best.traffic)
      best = state.getSelection();
  }

  void tryOrder(ArrayRef<unsigned> order) {
    SmallVector<unsigned> added;
    fill(order, added);
    keepIfBest();
    for (unsigned item : added)
      state.flip(item);
  }

  void fill(ArrayRef<unsigned> order, SmallVectorImpl<unsigned> &flipped) {
    for (unsigned item : order)
      if (state.tryAdd(item))
        flipped.push_back(item);
  }

  /// The best first. Each merit is raised by up to the share `noise`.
  std::vector<unsigned> sortByMerit(ArrayRef<unsigned> items,
                                    ArrayRef<double> merit, unsigned noise) {
    constexpr unsigned kOne = 1024;
    std::vector<std::pair<double, unsigned>> keyed;
    for (unsigned item : items)
      keyed.emplace_back(-merit[item] * (kOne + noise * (random() % kOne)),
                         item);
    llvm::sort(keyed);
    auto sorted = llvm::make_second_range(keyed);
    return {sorted.begin(), sorted.end()};
  }

  std::vector<unsigned> findNear(const Reach &reach, bool areChosen) {
    SmallVector<unsigned> items;
    for (unsigned item : possible)
      if (state.has(item) == areChosen && reach.mayMeet(reaches[item]))
        items.push_back(item);
    // A look at an item costs far less than a try.
    steps += items.size() + possible.size() / 64;
    ArrayRef<double> merit = merits[random() % merits.size()];
    return sortByMerit(items, merit, /*noise=*/1 + random() % 3);
  }

  void force(unsigned item, double slack) {
    double before = state.getTraffic();
    std::vector<unsigned> rivals = findNear(reaches[item], /*areChosen=*/true);
    SmallVector<unsigned> flipped = {item};
    state.flip(item);
    Reach freed;
    for (size_t done = 0; !state.fits() && done < flipped.size();) {
      done = flipped.size();
      for (unsigned rival : llvm::reverse(rivals))
        if (!state.fits() && state.has(rival) && state.isInTheWay(rival)) {
          state.flip(rival);
          flipped.push_back(rival);
          freed.join(reaches[rival]);
        }
    }
    if (state.fits() && !freed.span.empty())
      fill(findNear(freed, /*areChosen=*/false), flipped);
    if (state.fits() && state.getTraffic() + slack >= before)
      return keepIfBest();
    for (unsigned changed : flipped)
      state.flip(changed);
  }

  Occupancy state;
  Selection best;
  /// The items that fit alone.
  std::vector<unsigned> possible;
  std::vector<Reach> reaches;
  /// Traffic for each byte and position, for each byte, and in all.
  std::array<std::vector<double>, 3> merits;
  std::mt19937 random{1};
  uint64_t steps = 0;
};
} // namespace

Selection tiers::select(const Demand &demand, int64_t capacity) {
  return Search(demand, capacity).run();
}
