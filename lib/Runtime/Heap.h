//===- Heap.h - Splitting and merging blocks --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_HEAP_H
#define DEVMEM_LIB_RUNTIME_HEAP_H

#include "Block.h"
#include "OwnerLock.h"

#include <memory>

namespace devmem {

/// The blocks that one thread allocates from. It knows nothing of vendors:
/// segments of memory are put in and taken out from outside.
///
/// Only `prepare` allocates host memory, so nothing else here can throw.
class Heap {
public:
  Heap() { edge.state = Block::Edge; }
  Heap(const Heap &) = delete;

  // The four ways to allocate and free without help. They fail if they cannot.

  /// Gives the newest block again, if it is free and was for the same request.
  bool tryReuseNewest(size_t bytes, size_t alignment, void *&pointer) {
    if (bytes != newestBytes || alignment != newestAlignment || !isNewestFree ||
        usedBytes + newest->size > quota)
      return false;
    isNewestFree = false;
    usedBytes += newest->size;
    ++allocations;
    pointer = toPointer(newest->address);
    return true;
  }

  /// `address` must not be 0.
  bool tryFreeNewest(Address address) {
    if (address != newest->address || isNewestFree)
      return false;
    isNewestFree = true;
    usedBytes -= newest->size;
    ++frees;
    return true;
  }

  /// The request must be valid, but need not be rounded.
  bool tryAllocate(size_t bytes, size_t alignment, void *&pointer);
  bool tryFree(Address address);

  void addLive(Block *block) {
    live.insert(block);
    usedBytes += block->size;
    ++allocations;
  }

  Block *removeLive(Address address) {
    Block *&link = live.find(address);
    Block *block = link;
    if (DEVMEM_LIKELY(block)) {
      link = block->next;
      usedBytes -= block->size;
      ++frees;
    }
    return block;
  }

  /// Makes room for one more live block, and for a few splits.
  void prepare();

  /// Files the newest block with the live or the free ones. Whatever looks at
  /// those must call this first.
  void settle() {
    Block *block = std::exchange(newest, &edge);
    if (std::exchange(isNewestFree, false))
      makeFree(block);
    else if (block != &edge)
      live.insert(block);
  }

  /// Gives a taken block that spans a new segment.
  Block *addSegment(Address address, size_t size, SizeClass sizeClass);
  /// `block` spans its segment, and is in no index.
  void removeSegment(Block *block) { recycle(block); }

  /// Merges `block`, which is in no index, with its free neighbours, and
  /// indexes the result.
  Block *makeFree(Block *block);

  /// Takes `bytes` at `alignment` out of `block`. It is in `index`, and what is
  /// left of it stays there.
  Block *cut(FreeIndex &index, Block *block, size_t bytes, size_t alignment);

  /// Ends `block` after `size` bytes, and gives the rest, in the same state.
  /// `block` must be in no index.
  Block *split(Block *block, size_t size);
  /// Extends `block` over its upper neighbour. Neither may be in an index.
  void absorbAbove(Block *block);

  /// The least size of a block that holds `bytes` at `alignment` wherever it
  /// is.
  size_t getPadded(size_t bytes, size_t alignment) const {
    return bytes + alignment - granule;
  }

  OwnerLock lock;
  size_t granule = 0;
  size_t usedBytes = 0;
  /// This heap's share of the pool's peak: below it, no new peak can be set.
  size_t quota = 0;
  uint64_t allocations = 0, frees = 0;
  /// The size of this heap's segments, less what it has lent.
  size_t heldBytes = 0;
  BlockTable live;

private:
  void recycle(Block *block) {
    block->next = spare;
    spare = block;
  }

  /// The block that was allocated last, or `edge`. It is in no table or index,
  /// so that a temporary can be freed and allocated again for next to nothing.
  Block *newest = &edge;
  size_t newestBytes = 0, newestAlignment = 0;
  bool isNewestFree = false;
  Block *spare = nullptr;
  std::vector<std::unique_ptr<Block[]>> slabs;
  Block edge;

public:
  FreeIndex free[2];
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_HEAP_H
