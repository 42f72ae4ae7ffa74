//===- Budget.h - Effort, counted in steps ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PACKING_BUDGET_H
#define DEVMEM_LIB_PACKING_BUDGET_H

#include <cstdint>
#include <functional>
#include <utility>

namespace devmem::packing {

/// The steps that successful work on an item may take on top of the effort.
inline constexpr int64_t kStepsToEarnPerItem = 20'000;

/// Counts work in steps of about a nanosecond, never in time, so that a search
/// stops at the same place on every machine.
class Budget {
public:
  /// `keepGoing` is asked now and then.
  explicit Budget(std::function<bool()> keepGoing)
      : keepGoing(std::move(keepGoing)) {}

  void spend(int64_t count) {
    steps += count;
    if (steps < nextPoll || interrupted)
      return;
    nextPoll = steps + kStepsPerPoll;
    interrupted = !keepGoing();
  }

  int64_t getSteps() const { return steps; }
  bool isInterrupted() const { return interrupted; }
  /// Whether work that may go on until step `deadline` must stop.
  bool isPast(int64_t deadline) const {
    return steps >= deadline || interrupted;
  }

private:
  static constexpr int64_t kStepsPerPoll = 1 << 20;

  std::function<bool()> keepGoing;
  int64_t steps = 0;
  int64_t nextPoll = kStepsPerPoll;
  bool interrupted = false;
};

} // namespace devmem::packing

#endif // DEVMEM_LIB_PACKING_BUDGET_H
