//===- KeptArrays.h - Which side has an array's values ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_KEPTARRAYS_H
#define DEVMEM_LIB_RUNTIME_KEPTARRAYS_H

#include "OpenMPLibrary.h"
#include "Ranges.h"
#include "devmem/Runtime/Maps.h"

namespace devmem {

struct MapClause {
  Range range;
  uint32_t flags;
  /// Bytes that the region is certain to write.
  RangeSet overwritten = {};

  bool has(uint32_t flag) const { return flags & flag; }
};

/// The arrays of which a thread holds a reference in one device's data
/// environment, where the program itself holds none.
///
/// A byte's *value* is what the host would have if nothing were kept. At least
/// one side has it. Bytes go to the device only for a clause with `to`, and
/// come back at most once for each clause with `from`, so no more of them move
/// than the clauses would have moved.
class KeptArrays {
public:
  /// `access` has DEVMEM_MAPS_ flags.
  void touch(Range range, uint32_t access);
  void prepare(DevmemMapsConstruct construct, int device, size_t capacity,
               std::vector<MapClause> &clauses);
  void releaseAll();
  /// The largest range around `range` in which a touch changes nothing. May be
  /// empty.
  Range findQuiet(Range range, uint32_t access) const;

private:
  struct Array {
    Range range;
    RangeSet staleOnHost = {}, staleOnDevice = {};
    /// How often the host has touched a part since the last region.
    size_t partialTouches = 0;
  };

  Array *findArray(Range range);
  bool isPresent(Range range) const;
  void transfer(OpenMPLibrary::MapData call, Range range, int64_t type) const;
  void copyBack(Array &array, Range range);
  template <typename Predicate>
  void releaseIf(Predicate isReleased);

  bool selectDevice(int wanted);
  void dropPresentClauses(std::vector<MapClause> &clauses);
  void makeRoom(const std::vector<MapClause> &clauses, size_t room);
  bool keep(const MapClause &clause);

  const OpenMPLibrary *library = nullptr;
  int device = 0;
  /// The last one to be used is last.
  std::vector<Array> arrays;
  /// Memory that nothing has written since it was allocated.
  RangeSet unwritten;
  /// What the program's own data constructs have mapped.
  std::vector<Range> entered;
  /// The most bytes that the program's constructs have mapped at once, since
  /// unknown code last had the chance to map others.
  size_t peak = 0;
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_KEPTARRAYS_H
