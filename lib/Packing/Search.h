//===- Search.h - Exact search for a given capacity -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// If a layout exists, so does one in which no item can move down. The search
// picks a column in a valley of the floors, and an item that could lie on that
// floor: either it does, or it rests on a neighbour that is not yet placed. It
// solves ranges of columns that no item links one by one, jumps back over
// decisions that had no part in a failure, and restarts with new priorities.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PACKING_SEARCH_H
#define DEVMEM_LIB_PACKING_SEARCH_H

#include "Budget.h"
#include "SearchState.h"

namespace devmem::packing {

class Search {
public:
  enum class Result { Found, Refuted, Unknown };

  /// Memory grows with the square of the size, so larger instances are searched
  /// piecemeal.
  static bool canHandle(const Instance &instance);

  Search(const Instance &instance, Random &random);

  /// Looks for a layout within `capacity` until the step `deadline`.
  Result run(int64_t capacity, int64_t deadline, Budget &budget);
  /// After a run that found one.
  Layout getLayout() const;

private:
  struct Range {
    int32_t first, last;
  };

  struct Frame {
    enum Kind {
      /// `range` waits for an independent range to be solved.
      Deferred,
      /// `item` is placed; lifting it is still to be tried.
      Placed,
      /// `item` is placed, and there is no point in lifting it.
      Forced,
      /// `item` is lifted. The frame's row of `refutations` says why.
      Lifted,
    } kind;
    Range range;
    int32_t item;
    /// Around the direct effects of the decision.
    SearchState::Mark begin, end;
    /// Whether all of `range` had one floor before the decision.
    bool isLevel;
  };

  void drawStrategy();
  Range rewind();
  Result descend(Range range, int64_t maxFailures, int64_t deadline,
                 Budget &budget);
  /// Narrows `range` to one linked group of unplaced items, deferring others.
  /// Returns false if there is none.
  bool narrow(Range &range);
  int32_t chooseColumn(Range range);
  void countCandidates(Range valley);
  bool decide(Range range);
  /// Undoes decisions up to one that has an alternative, and takes that.
  /// Returns false if there is none.
  bool backjump(Range &range);

  const Instance &instance;
  Random &random;
  SearchState state;
  /// For each column, the first item that starts there or later.
  std::vector<int32_t> firstItem;
  /// An item whose size is a multiple of this lifts others without padding.
  int64_t period;
  /// The state rounds windows down to the item's offset, so may miss layouts.
  bool isExact = true;

  std::vector<int32_t> priorities;
  int32_t columnRule = 0;
  /// Scales slack to 10 bits of the capacity.
  int64_t slackUnit = 1;

  std::vector<Frame> frames;
  BitMatrix refutations;
  /// How the number of candidates changes from each column to the next.
  std::vector<int32_t> candidateChanges;
  int64_t numFailures = 0;
  int64_t steps = 0;
};

} // namespace devmem::packing

#endif // DEVMEM_LIB_PACKING_SEARCH_H
