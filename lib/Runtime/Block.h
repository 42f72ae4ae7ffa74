//===- Block.h - Blocks, and two ways to find them --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The host cannot touch device memory, so a block's links live in a host record
// rather than in the block.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_BLOCK_H
#define DEVMEM_LIB_RUNTIME_BLOCK_H

#include "Support.h"

#include <algorithm>
#include <array>
#include <vector>

namespace devmem {

struct Lane;

/// Small blocks are kept apart from large ones, so that a small one that lives
/// long cannot pin a large span.
enum SizeClass : uint8_t { Small, Large };
constexpr size_t largestSmallBytes = 256 * kibibyte;
inline SizeClass classify(size_t bytes) {
  return SizeClass(bytes > largestSmallBytes);
}

/// Idle memory up to this much is not worth vendor calls to avoid.
constexpr size_t negligibleWasteBytes = 4 * mebibyte;

struct alignas(64) Block {
  enum State : uint8_t {
    /// Allocated, lent, or held for a captured graph.
    Taken,
    Free,
    /// Freed behind work on a stream that may not have finished.
    Pending,
    /// Addresses of the growing range with no memory behind them.
    Hole,
    /// Stands beyond both ends of every segment.
    Edge,
  };

  Address address = 0;
  size_t size = 0;
  /// The neighbours by address.
  Block *below = nullptr, *above = nullptr;
  /// The list that the block is on, and in a FreeIndex, what points at it.
  Block *next = nullptr, **link = nullptr;
  /// If pending: the stream, and which of its fences the block waits for.
  Lane *lane = nullptr;
  uint32_t fence = 0;
  uint16_t bin = 0;
  State state = Taken;
  SizeClass sizeClass = Small;

  Address getEnd() const { return address + size; }
  size_t getSizeIfFree() const { return state == Free ? size : 0; }
  bool isWholeSegment() const {
    return below->state == Edge && above->state == Edge;
  }
  /// Such a block is worth more uncut: it can be released, or extended. Using
  /// it last also makes a program's second round lay out as its first did.
  bool isLastResort() const {
    return (above->state == Hole) |
           ((above->state == Edge) & (below->state == Edge));
  }
};

/// Finds a block of a given size in constant time. As in TLSF, each power of
/// two is cut into 32 bins, and a bitmap says which bins hold a block. Blocks
/// of last resort have a second tier of such bins.
class FreeIndex {
public:
  FreeIndex() { heads.fill(&none); }
  FreeIndex(const FreeIndex &) = delete;

  void insert(Block *block) {
    unsigned bin = getBin(block->size) + block->isLastResort() * binsPerTier;
    Block *head = heads[bin];
    block->bin = uint16_t(bin);
    block->next = head;
    block->link = &heads[bin];
    head->link = &block->next;
    heads[bin] = block;
    occupied[bin / 64] |= uint64_t(1) << bin % 64;
    occupiedWords |= uint64_t(1) << bin / 64;
  }

  void remove(Block *block) {
    unsigned bin = block->bin;
    *block->link = block->next;
    block->next->link = block->link;
    occupied[bin / 64] ^= uint64_t(heads[bin] == &none) << bin % 64;
    occupiedWords ^= uint64_t(!occupied[bin / 64]) << bin / 64;
  }

  /// Gives one of the smallest blocks of at least `size`, or null. Of the bin
  /// that `size` itself falls in, it sees only the first block.
  Block *find(size_t size) const {
    unsigned bin = getBin(size);
    Block *block = findFrom(bin + (heads[bin]->size < size));
    if (DEVMEM_LIKELY(block && block->bin < binsPerTier))
      return block;
    bin += binsPerTier;
    return findFrom(bin + (heads[bin]->size < size));
  }

  /// As `find`, but also looks at up to `effort` other blocks of that bin.
  Block *search(size_t size, size_t effort) const {
    if (Block *block = find(size))
      return block;
    for (unsigned bin : {getBin(size), getBin(size) + binsPerTier}) {
      size_t left = effort;
      for (Block *block = heads[bin]; block != &none && left--;
           block = block->next)
        if (block->size >= size)
          return block;
    }
    return nullptr;
  }

  /// Lists blocks by tier, and then about by size.
  std::vector<Block *> list(size_t leastSize = 0) const {
    return listFrom(getBin(leastSize));
  }
  std::vector<Block *> listLastResorts() const { return listFrom(binsPerTier); }

  size_t getLargestSize() const {
    size_t largest = 0;
    constexpr uint64_t firstTier = (uint64_t(1) << wordsPerTier) - 1;
    for (uint64_t words :
         {occupiedWords & firstTier, occupiedWords & ~firstTier}) {
      if (!words)
        continue;
      unsigned word = highestBit(words);
      for (Block *block = heads[word * 64 + highestBit(occupied[word])];
           block != &none; block = block->next)
        largest = std::max(largest, block->size);
    }
    return largest;
  }

private:
  static constexpr unsigned unitLog2 = 6, splitLog2 = 5;
  /// Covers the largest size at the largest alignment, with bins to spare.
  static constexpr unsigned wordsPerTier =
      ((maxSizeLog2 + 4 - unitLog2 - splitLog2) << splitLog2) / 64 + 1;
  static constexpr unsigned binsPerTier = 64 * wordsPerTier;
  static_assert(2 * wordsPerTier <= 64, "one word must sum up the bitmap");

  static unsigned getBin(size_t size) {
    size_t units = size >> unitLog2;
    unsigned shift = highestBit(units | 1 << splitLog2) - splitLog2;
    return (shift << splitLog2) + unsigned(units >> shift);
  }

  Block *findFrom(unsigned bin) const {
    size_t word = bin / 64;
    uint64_t bits = occupied[word] & ~uint64_t(0) << bin % 64;
    if (!bits) {
      uint64_t words = occupiedWords & ~uint64_t(1) << word;
      if (!words)
        return nullptr;
      word = lowestBit(words);
      bits = occupied[word];
    }
    return heads[word * 64 + lowestBit(bits)];
  }

  std::vector<Block *> listFrom(unsigned bin) const {
    std::vector<Block *> blocks;
    for (Block *block = findFrom(bin); block;
         block = block->next != &none ? block->next : findFrom(block->bin + 1))
      blocks.push_back(block);
    return blocks;
  }

  /// Ends every list, which spares `insert` and `remove` all branches.
  Block none;
  uint64_t occupiedWords = 0;
  std::array<uint64_t, 2 * wordsPerTier> occupied{};
  std::array<Block *, 2 * binsPerTier> heads;
};

/// Finds a live block by its address: a hash table, chained through the blocks.
class BlockTable {
public:
  void insert(Block *block) {
    Block *&head = getBucket(block->address);
    block->next = head;
    head = block;
  }

  /// Gives what points at the block at `address`; it points at null if there is
  /// none.
  Block *&find(Address address) {
    Block **link = &getBucket(address);
    while (*link && (*link)->address != address)
      link = &(*link)->next;
    return *link;
  }

  /// Takes linear time.
  Block *findEnclosing(Address address) const {
    for (Block *block : buckets)
      for (; block; block = block->next)
        if (address - block->address < block->size)
          return block;
    return nullptr;
  }

  /// A sparse table keeps the loop in `find` predictable.
  size_t getCapacity() const { return buckets.size() / 8; }

  void grow() {
    std::vector<Block *> old(buckets.size() * 2);
    old.swap(buckets);
    --shift;
    for (Block *block : old)
      while (block)
        insert(std::exchange(block, block->next));
  }

private:
  Block *&getBucket(Address address) {
    return buckets[uint64_t(address) * 0x9e3779b97f4a7c15 >> shift];
  }

  unsigned shift = 64 - 8;
  std::vector<Block *> buckets = std::vector<Block *>(256);
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_BLOCK_H
