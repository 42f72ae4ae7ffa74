//===- SearchState.h - A partial layout, with undo --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Items are placed from the bottom up, so what remains to be known about an
// unplaced item is the least offset it can have, and whether it is *lifted*:
// known to have some unplaced neighbour below it.
//
// A failure comes with a conflict: a set of unplaced items that have no layout
// even by themselves. A conflict relies on an item being lifted only if it also
// holds all the item's unplaced neighbours. So it stays true when a decision
// that changed none of its members is undone.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PACKING_SEARCHSTATE_H
#define DEVMEM_LIB_PACKING_SEARCHSTATE_H

#include "BitSet.h"
#include "Instance.h"

#include <utility>

namespace devmem::packing {

class SearchState {
public:
  struct Column {
    /// The least offset of an unplaced item here, or kInfinity.
    int64_t floor;
    /// How high the floor may be if the unplaced items are to fit above it.
    int64_t maxFloor;
    /// An item that was at the floor when last looked at.
    int32_t witness;
    /// The unplaced items that are both here and in the column before.
    int32_t numCrossing;
    /// The unplaced pieces that fit in the capacity's last, partial granule.
    int32_t numShort;
    /// Grows with the failures here.
    int32_t weight = kUnitWeight;
    /// The share of the unplaced bytes to keep free as well; see ration().
    int32_t reserve = 0;
  };
  static constexpr int32_t kUnitWeight = 16;

  /// A point to undo to.
  struct Mark {
    size_t items = 0, floors = 0;
  };

  explicit SearchState(const Instance &instance);

  /// Takes all items out. This, place() and lift() return false on a conflict.
  bool reset(int64_t capacity);
  /// Places an item at its least offset, which no neighbour is below.
  bool place(int32_t item);
  /// Records that an item is not at its least offset, and so rests on an
  /// unplaced neighbour. The same then goes for its identical twins.
  bool lift(int32_t item);

  /// Makes each column keep `percent` of its slack for later, and release it in
  /// step with the bytes placed. Otherwise the first items waste all slack, and
  /// the failure shows only at the top. No item may be placed yet.
  void ration(int32_t percent);
  /// Whether a conflict since then was due to rationing, and so proves nothing.
  bool hasRationingMattered() const { return reserveMattered; }

  Mark getMark() const { return {itemTrail.size(), floorTrail.size()}; }
  void undo(Mark mark);

  /// Whether the conflict has an item that changed between the two marks.
  bool conflictInvolves(Mark begin, Mark end);
  /// Adds what a lift of `item` relied on, once that lift has been undone.
  void explainLift(int32_t item);
  BitSet getConflict() { return sets[Conflict]; }

  int64_t getOffset(int32_t item) const { return offsets[item]; }
  const std::vector<int64_t> &getOffsets() const { return offsets; }
  bool isLifted(int32_t item) const { return lifted[item]; }
  const Column &getColumn(int32_t column) const { return columns[column]; }
  template <typename Visit>
  void forEachUnplaced(int32_t column, Visit visit) {
    steps += 2 * members[column].forEachCommon(sets[Unplaced], visit);
  }
  bool isPlaced(int32_t item) { return !sets[Unplaced].contains(item); }

  void halveWeights();
  int64_t takeSteps() { return std::exchange(steps, 0); }

private:
  /// Obstacles are the fixed items without gaps. Every conflict includes them.
  enum Set { Unplaced, Obstacles, Conflict, Supports, NumSets };

  struct ItemChange {
    int32_t item;
    bool wasLifted, isPlacement;
    int64_t offset;
  };
  struct FloorChange {
    int32_t column, witness;
    int64_t floor;
  };

  /// Adds `sign` times an item to the columns' totals of unplaced items.
  void count(int32_t item, int32_t sign);
  int64_t skipObstacles(int32_t item, int64_t offset);
  bool raise(int32_t item, int64_t offset, bool isLifted);
  bool updateFloors(int32_t first, int32_t last, int64_t knownFloor);
  bool isTwin(int32_t a, int32_t b) const;
  template <typename Visit>
  void forEachTwin(int32_t item, Visit visit);
  int64_t findLowestSupport(int32_t item);

  const Instance &instance;
  /// The items in each column; those that share a column with each item; and
  /// those that share one with each piece of an item with gaps.
  BitMatrix members, neighbours, pieceNeighbours, sets;
  /// The least that each item lifts a neighbour that rests on it.
  std::vector<int64_t> thickness;

  int64_t capacity = 0;
  bool reserveMattered = false;
  /// The offset of a placed item, or the least of an unplaced one.
  std::vector<int64_t> offsets;
  std::vector<uint8_t> lifted;
  std::vector<Column> columns;
  std::vector<ItemChange> itemTrail;
  std::vector<FloorChange> floorTrail;
  std::vector<int32_t> passedThrough;
  int64_t steps = 0;
};

} // namespace devmem::packing

#endif // DEVMEM_LIB_PACKING_SEARCHSTATE_H
