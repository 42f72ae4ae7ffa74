//===- GrowingRange.cpp - One address range, mapped on demand -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GrowingRange.h"

#include <algorithm>

using namespace devmem;

DevmemStatus GrowingRange::reserveAddresses() {
  const Memory &memory = pool.memory;
  uint64_t most = std::min<uint64_t>(memory.info.totalBytes, maxSize / 2);
  if (pool.settings.limit.isExceededBy(most))
    most = pool.settings.limit.value;
  // Addresses cost nothing, and holes need room.
  size_t bytes = 2 * alignUp(most, memory.info.pageBytes);
  holes.reserve(1);
  void *address;
  DEVMEM_TRY(memory.table.reserveRange(memory.info.state, bytes, &address));
  base = toAddress(address);
  size = bytes;
  holes.push_back(heap.addSegment(base, size, Large));
  holes.back()->state = Block::Hole;
  return DEVMEM_SUCCESS;
}

GrowingRange::Gap GrowingRange::findCheapestGap(size_t bytes) const {
  Gap best;
  for (Block *hole : holes) {
    size_t below = hole->below->getSizeIfFree(),
           above = hole->above->getSizeIfFree();
    if (below + hole->size + above < bytes)
      continue;
    size_t missing = bytes - std::min(std::max(below, above), bytes - 1);
    Gap gap{hole,
            std::min(alignUp(missing, pool.memory.info.pageBytes), hole->size),
            above > below};
    if (!best.hole || std::pair(gap.bytes, hole->address) <
                          std::pair(best.bytes, best.hole->address))
      best = gap;
  }
  return best;
}

/// Keeps the reservation within a sixteenth of the peak use, at a bounded cost:
/// few allocations pay for a trade. A program that repeats itself could trade
/// the same pages in every round, so each trade also raises the goal a little.
DevmemStatus GrowingRange::tradeIdlePages(const Gap &gap, size_t requestBytes) {
  constexpr uint64_t allocationsPerTrade = 16, tradedBytesPerByteOfWaste = 1024;
  uint64_t peak = std::max<uint64_t>(pool.getPeakUsedBytes(),
                                     heap.usedBytes + requestBytes);
  uint64_t goal = peak + std::max<uint64_t>(peak / 16, negligibleWasteBytes) +
                  tradedBytes / tradedBytesPerByteOfWaste;
  uint64_t tradedAtMost = tradedBytes + gap.bytes;
  auto wantsMore = [&] {
    return pool.getReservedBytes() + gap.bytes > goal &&
           tradedBytes < tradedAtMost &&
           trades < heap.allocations / allocationsPerTrade;
  };
  auto mayRelease = [&](size_t bytes) {
    if (!wantsMore())
      return false;
    ++trades;
    tradedBytes += bytes;
    return true;
  };
  if (wantsMore())
    for (Block *block : heap.free[Large].list(pool.memory.info.pageBytes))
      if (block != gap.hole->below && block != gap.hole->above)
        DEVMEM_TRY(unmapWithin(block, mayRelease));
  return DEVMEM_SUCCESS;
}

DevmemStatus GrowingRange::fill(Gap gap, Block *&block) {
  // A mapping goes back only whole, so growth comes in pieces: pages, unless
  // that would take too many calls.
  constexpr size_t maxPieces = 32;
  const Memory &memory = pool.memory;
  size_t pieceBytes = alignUp(gap.bytes / maxPieces, memory.info.pageBytes);
  while (gap.bytes) {
    heap.prepare();
    size_t bytes = std::min(pieceBytes, gap.bytes);
    Address address =
        gap.atTop ? gap.hole->getEnd() - bytes : gap.hole->address;
    std::map<Address, size_t> mapping{{address, bytes}};
    DEVMEM_TRY(memory.table.map(memory.info.state, toPointer(address), bytes));
    mappings.merge(mapping);
    pool.noteReserved(bytes);
    gap.bytes -= bytes;

    auto entry = std::find(holes.begin(), holes.end(), gap.hole);
    Block *piece = gap.hole;
    if (bytes == gap.hole->size)
      holes.erase(entry);
    else if (gap.atTop)
      piece = heap.split(gap.hole, gap.hole->size - bytes);
    else
      *entry = gap.hole = heap.split(piece, bytes);
    block = heap.makeFree(piece);
  }
  return DEVMEM_SUCCESS;
}

DevmemStatus GrowingRange::grow(size_t bytes, bool mayUnmap, Block *&block) {
  block = nullptr;
  if (bytes > pool.memory.info.totalBytes)
    return DEVMEM_SUCCESS;
  if (!size)
    DEVMEM_TRY(reserveAddresses());
  Gap gap = findCheapestGap(bytes);
  if (!gap.hole)
    return DEVMEM_SUCCESS;
  if (mayUnmap && !worksInRounds)
    DEVMEM_TRY(tradeIdlePages(gap, bytes));
  DEVMEM_TRY(pool.checkLimit(gap.bytes));
  return fill(gap, block);
}

DevmemStatus GrowingRange::unmapWithin(Block *block,
                                       const ReleasePolicy &mayRelease) {
  const Memory &memory = pool.memory;
  // From the top down, so that what is left of `block` stays in one piece.
  for (auto end = mappings.lower_bound(block->getEnd());
       block && end != mappings.begin();) {
    auto [address, bytes] = *std::prev(end);
    if (address < block->address)
      break;
    if (address + bytes > block->getEnd() || !mayRelease(bytes)) {
      --end;
      continue;
    }
    heap.prepare();
    holes.reserve(holes.size() + 1);
    DEVMEM_TRY(
        memory.table.unmap(memory.info.state, toPointer(address), bytes));
    mappings.erase(std::prev(end));
    pool.noteReleased(bytes);

    FreeIndex &index = heap.free[Large];
    index.remove(block);
    if (address + bytes < block->getEnd())
      index.insert(heap.split(block, address + bytes - block->address));
    Block *hole = address > block->address
                      ? heap.split(block, address - block->address)
                      : std::exchange(block, nullptr);
    addHole(hole);
    if (block)
      index.insert(block);
  }
  return DEVMEM_SUCCESS;
}

void GrowingRange::addHole(Block *hole) {
  hole->state = Block::Hole;
  if (hole->above->state == Block::Hole) {
    holes.erase(std::find(holes.begin(), holes.end(), hole->above));
    heap.absorbAbove(hole);
  }
  if (hole->below->state == Block::Hole)
    heap.absorbAbove(hole->below);
  else
    holes.push_back(hole);
}

DevmemStatus GrowingRange::release(const ReleasePolicy &mayRelease) {
  if (!size)
    return DEVMEM_SUCCESS;
  const Memory &memory = pool.memory;
  for (Block *block : heap.free[Large].list(memory.info.pageBytes))
    DEVMEM_TRY(unmapWithin(block, mayRelease));
  if (!mappings.empty())
    return DEVMEM_SUCCESS;
  DEVMEM_TRY(
      memory.table.releaseRange(memory.info.state, toPointer(base), size));
  heap.removeSegment(holes.back());
  holes.clear();
  base = size = tradedBytes = 0;
  worksInRounds = false;
  return DEVMEM_SUCCESS;
}
