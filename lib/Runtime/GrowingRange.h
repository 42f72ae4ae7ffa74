//===- GrowingRange.h - One address range, mapped on demand -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Where the back end has virtual memory, large blocks all lie in one range.
// They merge across mappings, and idle pages go back from anywhere, so that a
// live block pins only the mappings that it touches.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_GROWINGRANGE_H
#define DEVMEM_LIB_RUNTIME_GROWINGRANGE_H

#include "Heap.h"
#include "Pool.h"

#include <map>

namespace devmem {

class GrowingRange {
public:
  GrowingRange(Pool &pool, Heap &heap) : pool(pool), heap(heap) {}

  /// Maps pages until a free block holds `bytes`, and gives that block; or null
  /// if no hole is wide enough. If `mayUnmap`, idle pages elsewhere may be
  /// traded for the new ones.
  DevmemStatus grow(size_t bytes, bool mayUnmap, Block *&block);

  /// To be called before each allocation.
  void observeUse() {
    worksInRounds |= size && heap.usedBytes < pool.getPeakUsedBytes() / 2 &&
                     pool.getPeakUsedBytes() > negligibleWasteBytes;
  }

  /// Unmaps idle pages while `mayRelease` agrees to their size.
  DevmemStatus release(const ReleasePolicy &mayRelease);

private:
  /// `bytes` of `hole`, at its upper end if `atTop`.
  struct Gap {
    Block *hole = nullptr;
    size_t bytes = 0;
    bool atTop = false;
  };

  DevmemStatus reserveAddresses();
  Gap findCheapestGap(size_t bytes) const;
  DevmemStatus tradeIdlePages(const Gap &gap, size_t requestBytes);
  DevmemStatus fill(Gap gap, Block *&block);
  DevmemStatus unmapWithin(Block *block, const ReleasePolicy &mayRelease);
  void addHole(Block *hole);

  Pool &pool;
  Heap &heap;
  Address base = 0;
  size_t size = 0;
  std::map<Address, size_t> mappings;
  std::vector<Block *> holes;
  /// Such a program lays out each round as the first, unless pages are traded.
  bool worksInRounds = false;
  uint64_t trades = 0, tradedBytes = 0;
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_GROWINGRANGE_H
