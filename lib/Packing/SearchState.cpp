//===- SearchState.cpp - A partial layout, with undo ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SearchState.h"

using namespace devmem::packing;

/// A reserve is a fraction with this many bits.
static constexpr int kReserveBits = 14;

static int64_t scale(int64_t bytes, int64_t reserve) {
  return (bytes >> kReserveBits) * reserve +
         ((bytes & ((1 << kReserveBits) - 1)) * reserve >> kReserveBits);
}

SearchState::SearchState(const Instance &instance)
    : instance(instance), members(instance.numColumns, instance.size()),
      neighbours(instance.size(), instance.size()),
      pieceNeighbours(instance.pieces.size(), instance.size()),
      sets(NumSets, instance.size()), thickness(instance.size(), kInfinity),
      offsets(instance.size()), lifted(instance.size()),
      columns(instance.numColumns) {
  for (int32_t i = 0; i < instance.size(); ++i)
    instance.forEachPiece(instance.items[i], [&](const Piece &piece) {
      thickness[i] = std::min(thickness[i], piece.high);
      for (int32_t column = piece.first; column < piece.last; ++column)
        members[column].insert(i);
    });
  auto collect = [&](BitSet set, const Piece &piece) {
    for (int32_t column = piece.first; column < piece.last; ++column)
      set.insertAll(members[column]);
    steps += (4 + sets.getNumWords() / 2) * int64_t(piece.last - piece.first);
  };
  for (int32_t i = 0; i < instance.size(); ++i) {
    const Item &item = instance.items[i];
    instance.forEachPiece(
        item, [&](const Piece &piece) { collect(neighbours[i], piece); });
    neighbours[i].erase(i);
    if (item.isFixed && !item.hasGaps())
      sets[Obstacles].insert(i);
    for (int32_t p = item.firstPiece; p < item.lastPiece; ++p)
      collect(pieceNeighbours[p], instance.pieces[p]);
  }
}

bool SearchState::reset(int64_t newCapacity) {
  capacity = newCapacity;
  itemTrail.clear();
  for (Column &column : columns)
    column = {-1,           capacity - capacity % instance.granule, 0, 0, 0,
              column.weight};
  for (int32_t i = 0; i < instance.size(); ++i) {
    const Item &item = instance.items[i];
    offsets[i] = skipObstacles(i, item.floor);
    lifted[i] = false;
    sets[Unplaced].insert(i);
    count(i, 1);
    if (offsets[i] > capacity - item.size)
      return false;
  }
  bool fits = updateFloors(0, instance.numColumns, 0);
  floorTrail.clear();
  return fits;
}

void SearchState::ration(int32_t percent) {
  int32_t least = 1 << kReserveBits;
  for (Column &column : columns) {
    if (column.floor == kInfinity)
      continue;
    int64_t bytes = std::max<int64_t>(capacity - column.maxFloor, 1);
    int64_t slack = std::min(column.maxFloor - column.floor, bytes);
    int shift = bytes >> 40 ? 24 : 0;
    column.reserve = static_cast<int32_t>((slack >> shift << kReserveBits) /
                                          (bytes >> shift) * percent / 100);
    least = std::min(least, column.reserve);
  }
  // Columns with much slack hold the holes that tight ones cannot.
  for (Column &column : columns)
    column.reserve = std::min(column.reserve, least + least / 2);
  reserveMattered = false;
  steps += 10 * int64_t(instance.numColumns);
}

void SearchState::count(int32_t i, int32_t sign) {
  const Item &item = instance.items[i];
  int64_t granule = instance.granule;
  instance.forEachPiece(item, [&](const Piece &piece) {
    int64_t padded = alignUp(piece.high, granule);

    for (int32_t column = piece.first; column < piece.last; ++column)
      columns[column].maxFloor -= sign * padded;
    // One such piece may lie on top, and so gain its column a granule.
    if (padded == piece.high || piece.high % granule > capacity % granule)
      return;
    for (int32_t column = piece.first; column < piece.last; ++column) {
      int32_t &numShort = columns[column].numShort;
      if (numShort == (sign < 0))
        columns[column].maxFloor += sign * granule;
      numShort += sign;
    }
  });
  for (int32_t column = item.first + 1; column < item.last; ++column)
    columns[column].numCrossing += sign;
  steps += 10 + 2 * (item.last - item.first);
}

/// Returns the least offset from `offset` on where the item hits no obstacle.
inline int64_t SearchState::skipObstacles(int32_t i, int64_t offset) {
  const Item &item = instance.items[i];
  if (!instance.hasFixedItems || item.isFixed || item.hasGaps())
    return offset;
  for (int64_t before = -1; offset != before;) {
    before = offset;
    steps +=
        4 + 3 * neighbours[i].forEachCommon(sets[Obstacles], [&](int32_t j) {
          const Item &obstacle = instance.items[j];
          int64_t top = obstacle.floor + obstacle.size;
          if (offset < top && offset + item.size > obstacle.floor)
            offset = alignUp(top, item.alignment);
          return true;
        });
  }
  return offset;
}

inline bool SearchState::raise(int32_t i, int64_t offset, bool isLifted) {
  const Item &item = instance.items[i];
  itemTrail.push_back({i, lifted[i] != 0, false, offsets[i]});
  offsets[i] = skipObstacles(i, offset);
  lifted[i] = isLifted;
  if (offsets[i] <= (item.isFixed ? item.floor : capacity - item.size))
    return true;
  getConflict().clear();
  getConflict().insert(i);
  return false;
}

/// No unplaced item in the columns is below `knownFloor`.
bool SearchState::updateFloors(int32_t first, int32_t last,
                               int64_t knownFloor) {
  BitSet unplaced = sets[Unplaced];
  steps += 2 * (last - first);
  for (int32_t c = first; c < last; ++c) {
    Column &column = columns[c];
    int64_t least = std::max(column.floor, knownFloor);
    if (column.floor == kInfinity ||
        (column.floor == least && offsets[column.witness] == least))
      continue;
    floorTrail.push_back({c, column.witness, column.floor});
    int64_t floor = kInfinity;
    int32_t witness = c ? columns[c - 1].witness : 0;
    if (offsets[witness] == least && unplaced.contains(witness) &&
        members[c].contains(witness))
      floor = least;
    else
      steps += sets.getNumWords() +
               2 * members[c].forEachCommon(unplaced, [&](int32_t i) {
                 witness = offsets[i] < floor ? i : witness;
                 floor = std::min(floor, offsets[i]);
                 return floor != least;
               });
    steps += 8;
    column.floor = floor;
    column.witness = witness;
    if (floor == kInfinity)
      continue;
    int64_t unplacedBytes = std::max<int64_t>(capacity - column.maxFloor, 0);
    if (floor > column.maxFloor - scale(unplacedBytes, column.reserve)) {
      reserveMattered |= floor <= column.maxFloor;
      column.weight = std::min(column.weight + kUnitWeight, 1 << 24);
      getConflict().clear();
      getConflict().insertCommon(members[c], unplaced);
      return false;
    }
  }
  return true;
}

bool SearchState::place(int32_t i) {
  const Item &item = instance.items[i];
  itemTrail.push_back({i, lifted[i] != 0, true, offsets[i]});
  sets[Unplaced].erase(i);
  count(i, -1);

  int32_t first = item.first, last = item.last, index = item.firstPiece;
  bool fits = true;
  instance.forEachPiece(item, [&](const Piece &piece) {
    int64_t top = alignUp(offsets[i] + piece.high, instance.granule);
    auto cover = [&](int32_t j) {
      if (offsets[j] >= top && !lifted[j])
        return true;
      const Item &other = instance.items[j];
      first = std::min(first, other.first);
      last = std::max(last, other.last);
      steps += 6;
      return fits =
                 raise(j, std::max(offsets[j], alignUp(top, other.alignment)),
                       /*isLifted=*/false);
    };
    BitSet covered = item.hasGaps() ? pieceNeighbours[index++] : neighbours[i];
    if (fits)
      steps += 2 * covered.forEachCommon(sets[Unplaced], cover);
  });
  // The item may have been the witness of its own columns.
  instance.forEachPiece(item, [&](const Piece &piece) {
    fits =
        fits && updateFloors(piece.first, piece.last, offsets[i] + piece.high);
  });
  if (item.hasGaps())
    return fits && updateFloors(first, last, 0);
  return fits && updateFloors(first, item.first, 0) &&
         updateFloors(item.last, last, 0);
}

bool SearchState::isTwin(int32_t a, int32_t b) const {
  const Item &x = instance.items[a], &y = instance.items[b];
  return x.size == y.size && x.alignment == y.alignment &&
         offsets[a] == offsets[b] && !lifted[a] && !lifted[b] && !x.isFixed &&
         !y.isFixed && !x.hasGaps() && !y.hasGaps();
}

/// Visits the item's unplaced twins, and the item itself last.
template <typename Visit>
void SearchState::forEachTwin(int32_t i, Visit visit) {
  // The order of items puts those with the same columns side by side.
  for (int32_t step : {-1, 1})
    for (int32_t j = i + step; j >= 0 && j < instance.size(); j += step) {
      if (instance.items[j].first != instance.items[i].first ||
          instance.items[j].last != instance.items[i].last)
        break;
      steps += 3;
      if (isTwin(i, j) && !isPlaced(j))
        visit(j);
    }
  visit(i);
}

/// Returns the lowest top on which an item can rest, and leaves the items that
/// this depends on in the set Supports.
int64_t SearchState::findLowestSupport(int32_t i) {
  BitSet supports = sets[Supports];
  supports.assign(neighbours[i]);
  if (!lifted[i])
    forEachTwin(i, [&](int32_t twin) { supports.erase(twin); });
  passedThrough.assign(1, i);
  for (int64_t bound = 0;;) {
    int64_t top = kInfinity;
    int32_t lowest = -1;
    steps += 10 + 2 * supports.forEachCommon(sets[Unplaced], [&](int32_t j) {
      lowest = offsets[j] + thickness[j] < top ? j : lowest;
      top = std::min(top, offsets[j] + thickness[j]);
      return true;
    });
    if (!lifted[i] || lowest < 0 || !lifted[lowest] || top < bound) {
      for (int32_t j : passedThrough)
        supports.insert(j);
      return std::max(bound, top);
    }
    // Lifted items cannot all rest on each other. Without looking past them,
    // two small ones would take turns to climb the whole capacity.
    bound = top;
    passedThrough.push_back(lowest);
    supports.insertAll(neighbours[lowest]);
    for (int32_t j : passedThrough)
      supports.erase(j);
  }
}

bool SearchState::lift(int32_t i) {
  const Item &item = instance.items[i];
  int64_t offset = alignUp(findLowestSupport(i), item.alignment);
  bool fits = true;
  forEachTwin(
      i, [&](int32_t twin) { fits = raise(twin, offset, /*isLifted=*/true); });
  return fits && updateFloors(item.first, item.last, 0);
}

void SearchState::explainLift(int32_t i) {
  forEachTwin(i, [&](int32_t twin) { getConflict().insert(twin); });
  if (!lifted[i])
    return;
  findLowestSupport(i);
  getConflict().insertCommon(sets[Supports], sets[Unplaced]);
}

bool SearchState::conflictInvolves(Mark begin, Mark end) {
  BitSet conflict = getConflict();
  return std::any_of(
      itemTrail.begin() + begin.items, itemTrail.begin() + end.items,
      [&](const ItemChange &change) { return conflict.contains(change.item); });
}

void SearchState::undo(Mark mark) {
  steps += 2 * static_cast<int64_t>(itemTrail.size() - mark.items +
                                    floorTrail.size() - mark.floors);
  for (; itemTrail.size() > mark.items; itemTrail.pop_back()) {
    const ItemChange &change = itemTrail.back();
    offsets[change.item] = change.offset;
    lifted[change.item] = change.wasLifted;
    if (change.isPlacement) {
      sets[Unplaced].insert(change.item);
      count(change.item, 1);
    }
  }
  for (; floorTrail.size() > mark.floors; floorTrail.pop_back()) {
    const FloorChange &change = floorTrail.back();
    columns[change.column].floor = change.floor;
    columns[change.column].witness = change.witness;
  }
}

void SearchState::halveWeights() {
  for (Column &column : columns)
    column.weight = (column.weight + kUnitWeight) / 2;
}
