//===- Segments.h - The memory that heaps are given -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_SEGMENTS_H
#define DEVMEM_LIB_RUNTIME_SEGMENTS_H

#include "Heap.h"
#include "Pool.h"

#include <map>

namespace devmem {

/// The spans that heaps cut blocks from. Each is a chunk from the vendor, or a
/// loan: a free block of another heap or size class, which goes back when it is
/// wholly free again. Loans let one thread use another's idle memory without
/// sharing its lock.
///
/// The caller must have every heap involved to itself.
class Segments {
public:
  explicit Segments(Pool &pool) : pool(pool) {}

  /// These two give the new segment as a free block.
  DevmemStatus addChunk(Heap &heap, SizeClass sizeClass, size_t bytes,
                        Block *&block);
  Block *addLoan(Heap &heap, SizeClass sizeClass, Heap &lender, Block *source,
                 size_t bytes);

  /// Lists the wholly free chunks, smallest first.
  std::vector<Block *> listIdleChunks(Heap &heap, SizeClass sizeClass);
  DevmemStatus releaseChunk(Block *block);

  /// Calls `visit` on every heap that has lent or borrowed, then returns the
  /// loans that are wholly free.
  void returnIdleLoans(const std::function<void(Heap &)> &visit);

  /// The heap that most likely has `address`, or null.
  Heap *guessHeap(Address address) const;

private:
  struct Segment {
    Heap *heap;
    /// Splits and merges keep the lowest block's record.
    Block *first;
    Chunk chunk;
    Heap *lender = nullptr;
    Block *lent = nullptr;
  };
  /// A loan may start where its source does.
  using Map = std::multimap<Address, Segment>;

  Map::iterator find(const Block *first);
  void erase(Map::iterator entry);

  Pool &pool;
  Map segments;
  /// Oldest first, so a loan comes after the one that it was cut from.
  std::vector<Map::iterator> loans;
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_SEGMENTS_H
