//===- Heap.cpp - Splitting and merging blocks ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Heap.h"

using namespace devmem;

void Heap::prepare() {
  if (allocations - frees >= live.getCapacity())
    live.grow();
  constexpr size_t wanted = 8, slabSize = 64;
  size_t count = 0;
  for (Block *block = spare; block && count < wanted; block = block->next)
    ++count;
  if (count == wanted)
    return;
  Block *slab = slabs.emplace_back(std::make_unique<Block[]>(slabSize)).get();
  for (size_t i = slabSize; i--;)
    recycle(&slab[i]);
}

Block *Heap::addSegment(Address address, size_t size, SizeClass sizeClass) {
  Block *block = std::exchange(spare, spare->next);
  *block = {address, size, &edge, &edge};
  block->sizeClass = sizeClass;
  return block;
}
