//===- KeptArrays.cpp - Which side has an array's values ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "KeptArrays.h"

using namespace devmem;

/// libomptarget's map types. An implicit map may overlap one that is present.
static constexpr int64_t mapTo = 0x1, mapFrom = 0x2, mapImplicit = 0x200;

static constexpr uint32_t directionFlags = DEVMEM_MAPS_TO | DEVMEM_MAPS_FROM;

KeptArrays::Array *KeptArrays::findArray(Range range) {
  for (Array &array : arrays)
    if (array.range.contains(range))
      return &array;
  return nullptr;
}

bool KeptArrays::isPresent(Range range) const {
  return library->isPresent(toPointer(range.begin), device);
}

void KeptArrays::transfer(OpenMPLibrary::MapData call, Range range,
                          int64_t type) const {
  void *pointer = toPointer(range.begin);
  auto bytes = static_cast<int64_t>(range.size());
  call(/*location=*/nullptr, device, 1, &pointer, &pointer, &bytes, &type,
       /*names=*/nullptr, /*mappers=*/nullptr);
}

void KeptArrays::copyBack(Array &array, Range range) {
  array.staleOnHost.remove(
      range, [&](Range part) { transfer(library->updateData, part, mapFrom); });
}

template <typename Predicate>
void KeptArrays::releaseIf(Predicate isReleased) {
  for (auto array = arrays.begin(); array != arrays.end();) {
    if (!isReleased(*array)) {
      ++array;
      continue;
    }
    copyBack(*array, array->range);
    transfer(library->endData, array->range, 0);
    array = arrays.erase(array);
  }
}

void KeptArrays::releaseAll() {
  releaseIf([](const Array &) { return true; });
  unwritten.clear();
  peak = 0;
}

/// A copy has a fixed cost, so after this many parts the rest comes at once.
static size_t getMostParts(Range array) {
  return std::min<size_t>(array.size() / 256, 16);
}

void KeptArrays::touch(Range range, uint32_t access) {
  if (access & DEVMEM_MAPS_NEW) {
    constexpr size_t mostRanges = 256;
    if (range.size() > DEVMEM_MAPS_SCALAR_BYTES &&
        unwritten.countRanges() < mostRanges)
      unwritten.add(range);
    return;
  }
  bool changes = access & (DEVMEM_MAPS_WRITE | DEVMEM_MAPS_FREE);
  if (changes) {
    unwritten.remove(range);
    // Scattered writes would split it without end.
    if (unwritten.countRanges() > 512)
      unwritten.clear();
  }
  for (Array &array : arrays) {
    Range part = array.range.intersect(range);
    if (part.empty())
      continue;
    if (access & DEVMEM_MAPS_WHOLE)
      array.staleOnHost.remove(part);
    if (++array.partialTouches > getMostParts(array.range))
      part = array.range;
    copyBack(array, part);
    if (changes)
      array.staleOnDevice.add(part);
  }
  if (access & DEVMEM_MAPS_FREE)
    releaseIf([&](const Array &array) { return array.range.overlaps(range); });
}

Range KeptArrays::findQuiet(Range range, uint32_t access) const {
  Range quiet = {0, ~Address(0)};
  auto avoid = [&](Range busy) {
    if (busy.end <= range.begin)
      quiet.begin = std::max(quiet.begin, busy.end);
    else
      quiet.end = std::min(quiet.end, busy.begin);
  };
  bool writes = access & DEVMEM_MAPS_WRITE;
  for (const Array &array : arrays) {
    std::for_each(array.staleOnHost.begin(), array.staleOnHost.end(), avoid);
    if (writes && array.staleOnDevice.countBytes() < array.range.size())
      avoid(array.range);
  }
  if (writes)
    std::for_each(unwritten.begin(), unwritten.end(), avoid);
  return quiet.contains(range) ? quiet : Range();
}

/// Returns whether arrays can be kept there.
bool KeptArrays::selectDevice(int wanted) {
  if (!library && getOpenMPLibrary(library) != DEVMEM_SUCCESS)
    return false;
  // The team's other threads would take a kept array for a current one.
  if (!library->canMapData || library->isInParallel())
    return false;
  if (wanted == DEVMEM_MAPS_DEFAULT_DEVICE)
    wanted = library->getDefaultDevice();
  if (wanted < 0 || wanted >= library->getNumDevices())
    return false;
  if (wanted != device) {
    releaseAll();
    entered.clear();
    device = wanted;
  }
  return true;
}

/// Where clauses overlap, their order decides what is copied. Only those that
/// say the same of the same bytes stay plain, and they become one.
static void mergeOverlaps(std::vector<MapClause> &clauses) {
  for (size_t i = 0; i < clauses.size(); ++i) {
    for (size_t j = clauses.size() - 1; j > i; --j) {
      MapClause &first = clauses[i], &second = clauses[j];
      if (!first.range.overlaps(second.range))
        continue;
      if (first.range == second.range &&
          !((first.flags ^ second.flags) &
            (directionFlags | DEVMEM_MAPS_PLAIN | DEVMEM_MAPS_PARTIAL))) {
        first.flags |= second.flags;
        clauses.erase(clauses.begin() + static_cast<ptrdiff_t>(j));
      } else {
        first.flags &= ~DEVMEM_MAPS_PLAIN;
        second.flags &= ~DEVMEM_MAPS_PLAIN;
      }
    }
  }
}

/// Leaves the clauses that take room of their own, or lie in a kept array.
void KeptArrays::dropPresentClauses(std::vector<MapClause> &clauses) {
  for (const MapClause &clause : clauses)
    releaseIf([&](const Array &array) {
      return array.range.overlaps(clause.range) &&
             !(clause.has(DEVMEM_MAPS_PLAIN) &&
               array.range.contains(clause.range));
    });
  auto isProgramsOwn = [&](const MapClause &clause) {
    bool isOwn = !findArray(clause.range) && isPresent(clause.range);
    if (isOwn || !clause.has(DEVMEM_MAPS_PLAIN))
      unwritten.remove(clause.range);
    return isOwn;
  };
  clauses.erase(std::remove_if(clauses.begin(), clauses.end(), isProgramsOwn),
                clauses.end());
}

/// Releases arrays until they and the clauses take at most `room` bytes. A loop
/// needs the one that it used last no sooner than the others, so that goes
/// first.
void KeptArrays::makeRoom(const std::vector<MapClause> &clauses, size_t room) {
  auto fits = [&] {
    RangeSet held;
    for (const Array &array : arrays)
      held.add(array.range);
    for (const MapClause &clause : clauses)
      held.add(clause.range);
    return held.countBytes() <= room;
  };
  auto isIdle = [&](const Array &array) {
    return std::none_of(clauses.begin(), clauses.end(),
                        [&](const MapClause &clause) {
                          return array.range.overlaps(clause.range);
                        });
  };
  auto isLarger = [&](const Array &array) {
    return std::none_of(
        clauses.begin(), clauses.end(),
        [&](const MapClause &clause) { return array.range == clause.range; });
  };
  while (!fits()) {
    auto victim = std::find_if(arrays.rbegin(), arrays.rend(), isIdle);
    if (victim == arrays.rend())
      victim = std::find_if(arrays.rbegin(), arrays.rend(), isLarger);
    if (victim == arrays.rend())
      return;
    Range range = victim->range;
    releaseIf([&](const Array &array) { return array.range == range; });
  }
}

/// Does for a region what its clause will no longer do. Returns false if the
/// clause is left to do it itself.
bool KeptArrays::keep(const MapClause &clause) {
  Range range = clause.range;
  bool writes = clause.has(DEVMEM_MAPS_WRITE);
  bool returnsWrites = writes && clause.has(DEVMEM_MAPS_FROM);
  RangeSet needed;
  if (clause.has(DEVMEM_MAPS_TO) &&
      (clause.has(DEVMEM_MAPS_READ) || returnsWrites)) {
    needed.add(range);
    for (Range undefined : unwritten)
      needed.remove(undefined);
    if (!clause.has(DEVMEM_MAPS_READ))
      for (Range dead : clause.overwritten)
        needed.remove(dead);
  }

  if (Array *array = findArray(range)) {
    auto position = arrays.begin() + (array - arrays.data());
    std::rotate(position, position + 1, arrays.end());
  } else {
    // In one step, so that no other thread finds it present but not yet there.
    bool isCopied = needed.countBytes() == range.size();
    transfer(library->beginData, range, mapImplicit | (isCopied ? mapTo : 0));
    // Memory is shared, or the program has mapped a part in the middle.
    if (!isPresent(range)) {
      transfer(library->endData, range, mapImplicit);
      unwritten.remove(range);
      return false;
    }
    arrays.push_back({range});
    if (!isCopied)
      arrays.back().staleOnDevice.add(range);
  }

  Array &array = arrays.back();
  array.partialTouches = 0;
  for (Range wanted : needed)
    array.staleOnDevice.remove(wanted, [&](Range part) {
      transfer(library->updateData, part, mapTo);
    });
  if (returnsWrites) {
    array.staleOnDevice.remove(range);
    array.staleOnHost.add(range);
    unwritten.remove(range);
  } else if (writes) {
    // The region's writes are to be lost, and not the value with them.
    copyBack(array, range);
    array.staleOnDevice.add(range);
  }
  return true;
}

void KeptArrays::prepare(DevmemMapsConstruct construct, int wanted,
                         size_t capacity, std::vector<MapClause> &clauses) {
  if (!selectDevice(wanted))
    return releaseAll();
  entered.erase(std::remove_if(entered.begin(), entered.end(),
                               [&](Range range) { return !isPresent(range); }),
                entered.end());
  for (MapClause &clause : clauses)
    if (construct != DEVMEM_MAPS_REGION ||
        clause.range.size() <= DEVMEM_MAPS_SCALAR_BYTES)
      clause.flags &= ~DEVMEM_MAPS_PLAIN;
  mergeOverlaps(clauses);
  dropPresentClauses(clauses);
  if (construct == DEVMEM_MAPS_OTHER_DATA)
    return;

  RangeSet mapped;
  for (Range range : entered)
    mapped.add(range);
  size_t limit = std::max(peak, capacity);
  makeRoom(clauses, limit - std::min(limit, mapped.countBytes()));
  for (const MapClause &clause : clauses) {
    if (clause.has(DEVMEM_MAPS_PARTIAL) ||
        (clause.has(DEVMEM_MAPS_PLAIN) && !keep(clause)))
      continue;
    mapped.add(clause.range);
    if (construct == DEVMEM_MAPS_ENTER_DATA)
      entered.push_back(clause.range);
  }
  peak = std::max(peak, mapped.countBytes());
}
