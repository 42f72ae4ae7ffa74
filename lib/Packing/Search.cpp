//===- Search.cpp - Exact search for a given capacity ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Search.h"

using namespace devmem::packing;

bool Search::canHandle(const Instance &instance) {
  // Rounded down, windows can add up to more than any layout's height.
  int64_t total = 0;
  for (const Piece &piece : instance.pieces)
    if (piece.low)
      total = saturatingAdd(total, alignUp(piece.high, instance.granule));
  return instance.size() <= 2048 && instance.pieces.size() <= 16384 &&
         total <= kMaxHeight;
}

Search::Search(const Instance &instance, Random &random)
    : instance(instance), random(random), state(instance),
      firstItem(instance.numColumns + 1, instance.size()),
      period(instance.isPlain() ? findCommonAlignment(instance) : kInfinity),
      priorities(instance.size()), refutations(0, instance.size()),
      candidateChanges(instance.numColumns + 1) {
  for (int32_t i = 0, column = 0; i < instance.size(); ++i)
    for (; column <= instance.items[i].first; ++column)
      firstItem[column] = i;
  for (const Piece &piece : instance.pieces)
    isExact &= piece.low == 0;
}

/// Returns the term of 1, 1, 2, 1, 1, 2, 4, ... at `index`, counting from 1.
static int64_t luby(int64_t index) {
  for (int64_t length = 1;; length = 2 * length + 1) {
    if (index == length)
      return (length + 1) / 2;
    if (index < length)
      return luby(index - length / 2);
  }
}

Search::Result Search::run(int64_t capacity, int64_t deadline, Budget &budget) {
  Result result = state.reset(capacity) ? Result::Unknown : Result::Refuted;
  budget.spend(state.takeSteps());
  slackUnit = capacity / 1024 + 1;
  frames.clear();
  int64_t failuresPerRestart = 50 + 2 * instance.size();
  bool mayRation = true;
  for (int64_t restart = 1;
       result == Result::Unknown && !budget.isPast(deadline); ++restart) {
    Range range = rewind();
    state.halveWeights();
    if (frames.empty())
      state.ration(mayRation && random.below(8) ? 40 + random.below(60) : 0);
    drawStrategy();
    result = descend(range, numFailures + failuresPerRestart * luby(restart),
                     deadline, budget);
    mayRation = result != Result::Refuted;
    if (result == Result::Refuted && state.hasRationingMattered())
      result = Result::Unknown;
  }
  return result == Result::Refuted && !isExact ? Result::Unknown : result;
}

Layout Search::getLayout() const {
  return {state.getOffsets(), computeHeight(instance, state.getOffsets())};
}

/// A level floor across a whole range is rarely an accident, so a restart often
/// keeps what lies beneath one.
Search::Range Search::rewind() {
  if (random.below(16))
    for (size_t i = frames.size(); i-- > 1;) {
      Frame frame = frames[i];
      if (!frame.isLevel || !random.below(8))
        continue;
      state.undo(frame.begin);
      frames.resize(i);
      return frame.range;
    }
  state.undo({});
  frames.clear();
  return {0, instance.numColumns};
}

void Search::drawStrategy() {
  // How much size counts against length, in 64ths. Long-lived first wins most
  // often, but each of these is the only one to solve some problems quickly.
  static constexpr int32_t kSizeWeights[] = {1, 1, 1, 8, 20, 20, 20, 64};
  int32_t sizeWeight = kSizeWeights[random.below(8)];
  int32_t noise = random.below(kOctave);
  for (int32_t i = 0; i < instance.size(); ++i) {
    const Item &item = instance.items[i];
    priorities[i] = logarithm(item.last - item.first) +
                    logarithm(item.size) * sizeWeight / 64 +
                    random.below(noise);
    if (item.isFixed)
      priorities[i] = INT32_MAX;
  }
  columnRule = random.below(3);
  steps += 10 * int64_t(instance.size());
}

Search::Result Search::descend(Range range, int64_t maxFailures,
                               int64_t deadline, Budget &budget) {
  while (numFailures < maxFailures && !budget.isPast(deadline)) {
    budget.spend(std::exchange(steps, 0) + state.takeSteps());
    if (narrow(range)) {
      if (!decide(range) && !backjump(range))
        return Result::Refuted;
      continue;
    }
    // The range is solved, and no other can give cause to change it.
    while (!frames.empty() && frames.back().kind != Frame::Deferred)
      frames.pop_back();
    if (frames.empty())
      return Result::Found;
    range = frames.back().range;
    frames.pop_back();
  }
  return Result::Unknown;
}

bool Search::narrow(Range &range) {
  // The group with the most failures goes first: it may well fail again.
  Range best{0, 0};
  int32_t bestWeight = 0, numGroups = 0;
  for (int32_t first = range.first, last; first < range.last; first = last) {
    int32_t weight = state.getColumn(first).weight;
    for (last = first + 1;
         last < range.last && state.getColumn(last).numCrossing; ++last)
      weight = std::max(weight, state.getColumn(last).weight);
    if (last == first + 1 && state.getColumn(first).floor == kInfinity)
      continue;
    Range group{first, last};
    if (weight > bestWeight) {
      bestWeight = weight;
      std::swap(group, best);
    }
    if (numGroups++)
      frames.push_back({Frame::Deferred, group, -1, {}, {}, false});
  }
  steps += 20 + range.last - range.first;
  range = best;
  return numGroups;
}

void Search::countCandidates(Range valley) {
  int64_t floor = state.getColumn(valley.first).floor;
  std::fill(candidateChanges.begin() + valley.first,
            candidateChanges.begin() + valley.last, 0);
  for (int32_t i = firstItem[valley.first]; i < firstItem[valley.last]; ++i)
    if (state.getOffset(i) == floor && !state.isLifted(i) &&
        !state.isPlaced(i)) {
      ++candidateChanges[instance.items[i].first];
      --candidateChanges[std::min(instance.items[i].last, valley.last)];
    }
  steps += 2 * (firstItem[valley.last] - firstItem[valley.first]) +
           6 * (valley.last - valley.first);
}

/// Prefers a column with few candidates, little slack and many past failures.
int32_t Search::chooseColumn(Range range) {
  auto floorAt = [&](int32_t column) { return state.getColumn(column).floor; };
  // An item with gaps can reach into another valley, which must not be lower.
  int64_t maxFloor = kInfinity;
  if (columnRule == 2 || !instance.pieces.empty())
    for (int32_t column = range.first; column < range.last; ++column)
      maxFloor = std::min(maxFloor, floorAt(column));

  int32_t best = -1;
  int64_t bestCost = 1, bestWeight = 0;
  for (int32_t first = range.first, last; first < range.last; first = last) {
    int64_t floor = floorAt(first);
    for (last = first + 1; last < range.last && floorAt(last) == floor;)
      ++last;
    if (floor > maxFloor ||
        (first > range.first && floorAt(first - 1) < floor) ||
        (last < range.last && floorAt(last) < floor))
      continue;
    countCandidates({first, last});
    for (int32_t c = first, numCandidates = 0; c < last; ++c) {
      numCandidates += candidateChanges[c];
      const SearchState::Column &column = state.getColumn(c);
      int64_t slack = (column.maxFloor - floor + slackUnit - 1) / slackUnit;
      int64_t cost = columnRule == 0
                         ? 50 * numCandidates + (slack ? 50 + slack : 0)
                         : (slack + 2) * (numCandidates + 1);
      if (cost * bestWeight < bestCost * column.weight) {
        best = c;
        bestCost = cost;
        bestWeight = column.weight;
      }
    }
  }
  steps += 2 * (range.last - range.first);
  return best;
}

bool Search::decide(Range range) {
  int32_t column = chooseColumn(range), best = -1;
  int64_t floor = state.getColumn(column).floor;
  Frame::Kind kind = Frame::Lifted;
  state.forEachUnplaced(column, [&](int32_t i) {
    if (state.getOffset(i) != floor)
      return true;
    const Item &item = instance.items[i];
    // An item that spans the range can swap places with all that is below it.
    if (item.first == range.first && item.last == range.last &&
        item.size % period == 0) {
      best = i;
      kind = Frame::Forced;
      return false;
    }
    if (state.isLifted(i)) {
      if (kind == Frame::Lifted)
        best = i;
    } else if (kind == Frame::Lifted || priorities[i] > priorities[best]) {
      best = i;
      kind = Frame::Placed;
    }
    return true;
  });
  bool isLevel = true;
  for (int32_t c = range.first; c < range.last && isLevel; ++c)
    isLevel = state.getColumn(c).floor == floor;
  refutations.ensureRow(frames.size());
  if (kind == Frame::Lifted)
    refutations[frames.size()].clear();
  SearchState::Mark begin = state.getMark();
  bool fits = kind == Frame::Lifted ? state.lift(best) : state.place(best);
  frames.push_back({kind, range, best, begin, state.getMark(), isLevel});
  steps += 60;
  return fits;
}

bool Search::backjump(Range &range) {
  ++numFailures;
  BitSet conflict = state.getConflict();
  while (!frames.empty()) {
    Frame &frame = frames.back();
    steps += 20;
    if (frame.kind == Frame::Deferred ||
        !state.conflictInvolves(frame.begin, frame.end)) {
      frames.pop_back();
      continue;
    }
    state.undo(frame.begin);
    conflict.insert(frame.item);
    BitSet refutation = refutations[frames.size() - 1];
    if (frame.kind == Frame::Placed) {
      refutation.assign(conflict);
      frame.kind = Frame::Lifted;
      bool fits = state.lift(frame.item);
      frame.end = state.getMark();
      range = frame.range;
      if (fits)
        return true;
      ++numFailures;
      continue;
    }
    if (frame.kind == Frame::Lifted) {
      conflict.insertAll(refutation);
      state.explainLift(frame.item);
    }
    frames.pop_back();
  }
  return false;
}
