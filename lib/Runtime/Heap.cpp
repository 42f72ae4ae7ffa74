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

Block *Heap::split(Block *block, size_t size) {
  Block *rest = std::exchange(spare, spare->next);
  rest->address = block->address + size;
  rest->size = block->size - size;
  rest->below = block;
  rest->above = block->above;
  rest->lane = block->lane;
  rest->fence = block->fence;
  rest->state = block->state;
  rest->sizeClass = block->sizeClass;
  block->above->below = rest;
  block->above = rest;
  block->size = size;
  return rest;
}

void Heap::absorbAbove(Block *block) {
  Block *above = block->above;
  block->size += above->size;
  block->above = above->above;
  block->above->below = block;
  recycle(above);
}

Block *Heap::makeFree(Block *block) {
  FreeIndex &index = free[block->sizeClass];
  if (block->above->state == Block::Free) {
    index.remove(block->above);
    absorbAbove(block);
  }
  if (block->below->state == Block::Free) {
    block = block->below;
    index.remove(block);
    absorbAbove(block);
  }
  block->state = Block::Free;
  index.insert(block);
  return block;
}

Block *Heap::cut(FreeIndex &index, Block *block, size_t bytes,
                 size_t alignment) {
  index.remove(block);
  if (size_t padding = -block->address & (alignment - 1);
      DEVMEM_UNLIKELY(padding)) {
    Block *aligned = split(block, padding);
    index.insert(std::exchange(block, aligned));
  }
  if (block->size > bytes)
    index.insert(split(block, bytes));
  block->state = Block::Taken;
  return block;
}

[[gnu::flatten]] bool Heap::tryAllocate(size_t bytes, size_t alignment,
                                        void *&pointer) {
  if (tryReuseNewest(bytes, alignment, pointer))
    return true;
  settle();
  size_t size = alignUp(bytes, granule),
         leastAlignment = std::max(alignment, granule);
  if (DEVMEM_UNLIKELY(usedBytes + size > quota || !spare || !spare->next ||
                      allocations - frees >= live.getCapacity()))
    return false;
  FreeIndex &index = free[classify(size)];
  Block *block = index.find(getPadded(size, leastAlignment));
  if (DEVMEM_UNLIKELY(!block))
    return false;
  newest = cut(index, block, size, leastAlignment);
  newestBytes = bytes;
  newestAlignment = alignment;
  usedBytes += size;
  ++allocations;
  pointer = toPointer(newest->address);
  return true;
}

[[gnu::flatten]] bool Heap::tryFree(Address address) {
  if (tryFreeNewest(address))
    return true;
  Block *block = removeLive(address);
  if (DEVMEM_UNLIKELY(!block))
    return false;
  makeFree(block);
  return true;
}
