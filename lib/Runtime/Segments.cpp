//===- Segments.cpp - The memory that heaps are given ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Segments.h"

#include <algorithm>

using namespace devmem;

/// Allocates a map's node ahead of a step that must not be followed by a throw.
template <typename Map>
static typename Map::node_type makeNode() {
  Map map{typename Map::value_type{}};
  return map.extract(map.begin());
}

DevmemStatus Segments::addChunk(Heap &heap, SizeClass sizeClass, size_t bytes,
                                Block *&block) {
  DEVMEM_TRY(pool.checkLimit(bytes));
  heap.prepare();
  auto node = makeNode<Map>();
  Chunk chunk;
  DEVMEM_TRY(pool.memory.allocate(bytes, chunk));
  pool.noteReserved(bytes);
  block = heap.makeFree(heap.addSegment(chunk.aligned, bytes, sizeClass));
  heap.heldBytes += bytes;
  node.key() = block->address;
  node.mapped() = {&heap, block, chunk};
  segments.insert(std::move(node));
  return DEVMEM_SUCCESS;
}

Block *Segments::addLoan(Heap &heap, SizeClass sizeClass, Heap &lender,
                         Block *source, size_t bytes) {
  heap.prepare();
  lender.prepare();
  auto node = makeNode<Map>();
  loans.reserve(loans.size() + 1);
  Block *lent =
      lender.cut(lender.free[source->sizeClass], source, bytes, lender.granule);
  Block *block =
      heap.makeFree(heap.addSegment(lent->address, bytes, sizeClass));
  lender.heldBytes -= bytes;
  heap.heldBytes += bytes;
  node.key() = block->address;
  node.mapped() = {&heap, block, {}, &lender, lent};
  loans.push_back(segments.insert(std::move(node)));
  return block;
}

Segments::Map::iterator Segments::find(const Block *first) {
  for (auto [entry, end] = segments.equal_range(first->address); entry != end;
       ++entry)
    if (entry->second.first == first)
      return entry;
  return segments.end();
}

void Segments::erase(Map::iterator entry) {
  Heap &heap = *entry->second.heap;
  Block *block = entry->second.first;
  heap.heldBytes -= block->size;
  heap.free[block->sizeClass].remove(block);
  heap.removeSegment(block);
  segments.erase(entry);
}

std::vector<Block *> Segments::listIdleChunks(Heap &heap, SizeClass sizeClass) {
  std::vector<Block *> blocks = heap.free[sizeClass].listLastResorts();
  auto isNotChunk = [&](const Block *block) {
    auto entry = block->isWholeSegment() ? find(block) : segments.end();
    return entry == segments.end() || entry->second.lender;
  };
  blocks.erase(std::remove_if(blocks.begin(), blocks.end(), isNotChunk),
               blocks.end());
  return blocks;
}

DevmemStatus Segments::releaseChunk(Block *block) {
  auto entry = find(block);
  DEVMEM_TRY(pool.memory.deallocate(entry->second.chunk));
  pool.noteReleased(block->size);
  erase(entry);
  return DEVMEM_SUCCESS;
}

void Segments::returnIdleLoans(const std::function<void(Heap &)> &visit) {
  for (size_t i = loans.size(); i--;) {
    Segment loan = loans[i]->second;
    visit(*loan.heap);
    if (loan.first->state != Block::Free || !loan.first->isWholeSegment())
      continue;
    visit(*loan.lender);
    erase(loans[i]);
    loans.erase(loans.begin() + i);
    loan.lender->heldBytes += loan.lent->size;
    loan.lender->makeFree(loan.lent);
  }
}

Heap *Segments::guessHeap(Address address) const {
  auto after = segments.upper_bound(address);
  return after == segments.begin() ? nullptr : std::prev(after)->second.heap;
}
