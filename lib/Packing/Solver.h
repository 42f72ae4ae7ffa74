//===- Solver.h - All methods in turn, for one part -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PACKING_SOLVER_H
#define DEVMEM_LIB_PACKING_SOLVER_H

#include "Repair.h"
#include "Reweighting.h"
#include "Search.h"

namespace devmem::packing {

/// Keeps the best layout and the best bound of an instance, and improves both
/// in rounds of growing length.
class Solver {
public:
  Solver(const Instance &instance, Random &random);

  /// Runs the heuristics, stopping at a layout no higher than `goal`. `hints`
  /// is empty, or has an offset for each item.
  void start(int64_t goal, const std::vector<int64_t> &hints, Budget &budget);

  /// Spends one round on reaching `goal`, which is either a capacity that the
  /// user expects to be met, or a bound. Repair can earn a later `deadline`.
  void improve(int64_t goal, bool isCapacity, int64_t &deadline,
               Budget &budget);

  const Layout &getLayout() const { return best; }
  /// No layout is lower. Only what the search has proved counts.
  int64_t getBound() const { return bound; }

private:
  bool isDone(int64_t goal) const {
    return best.height <= goal || bound > goal;
  }
  void offer(Layout layout);
  void raiseBoundAbove(int64_t height);
  void runPass(int64_t goal, Budget &budget);
  bool searchFor(int64_t target, int64_t deadline, Budget &budget);
  bool refuteNearTop(int64_t target, Budget &budget);
  void flip(Budget &budget);
  bool attempt(int64_t target, int64_t deadline, Budget &budget);
  void descend(int64_t goal, int64_t deadline, Budget &budget);

  const Instance &instance;
  Random &random;
  Reweighting passes;
  std::optional<Search> search;
  std::optional<Repair> repair;

  Layout best;
  int64_t bound = 0;
  /// Divides the height of any layout in which no item can move down.
  int64_t heightUnit;
  int64_t meanLoad = 0;
  /// The steps that each method gets in the next round.
  int64_t share;
  /// The next descent aims to close 2^-caution of the gap to the goal.
  int32_t caution = 1;
  int32_t numRounds = 0;
};

} // namespace devmem::packing

#endif // DEVMEM_LIB_PACKING_SOLVER_H
