//===- StreamLanes.cpp - Blocks freed behind unfinished work --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StreamLanes.h"

#include <algorithm>

using namespace devmem;

DevmemStatus StreamLanes::recordFence(Lane &lane, void *stream) {
  const DevmemBackendTable &table = memory.table;
  if (!lane.events.empty() && !lane.sealed)
    return table.recordEvent(memory.info.state, lane.events.back(), stream);
  if (spareEvents.empty()) {
    spareEvents.reserve(1);
    void *event;
    DEVMEM_TRY(table.createEvent(memory.info.state, &event));
    spareEvents.push_back(event);
  }
  DEVMEM_TRY(table.recordEvent(memory.info.state, spareEvents.back(), stream));
  lane.events.push_back(spareEvents.back());
  spareEvents.pop_back();
  lane.sealed = false;
  return DEVMEM_SUCCESS;
}

DevmemStatus StreamLanes::add(Address address, void *stream,
                              uint64_t streamId) {
  if (lanes.size() >= lanesBeforeCollecting) {
    DEVMEM_TRY(collect(Wait::Never));
    lanesBeforeCollecting = std::max<size_t>(8, 2 * lanes.size());
  }
  if (spareLane && !lanes.count(streamId)) {
    spareLane.key() = streamId;
    lanes.insert(std::move(spareLane));
  }
  Lane &lane = lanes[streamId];
  DEVMEM_TRY(recordFence(lane, stream));
  lane.isDefaultStream |= !stream;

  // Merging across fences would make the older block wait for the newer one,
  // and on a stream that is always busy, for ever.
  uint32_t fence = lane.firstFence + uint32_t(lane.events.size()) - 1;
  auto waitsAlike = [&](const Block *other) {
    return other->state == Block::Pending && other->lane == &lane &&
           other->fence == fence;
  };
  Block *block = heap.removeLive(address);
  FreeIndex &index = lane.pending[block->sizeClass];
  if (waitsAlike(block->above)) {
    index.remove(block->above);
    heap.absorbAbove(block);
  }
  if (waitsAlike(block->below)) {
    block = block->below;
    index.remove(block);
    heap.absorbAbove(block);
  }
  block->state = Block::Pending;
  block->lane = &lane;
  block->fence = fence;
  index.insert(block);
  return DEVMEM_SUCCESS;
}

Block *StreamLanes::take(uint64_t streamId, size_t bytes, size_t alignment) {
  auto found = lanes.find(streamId);
  if (found == lanes.end())
    return nullptr;
  FreeIndex &index = found->second.pending[classify(bytes)];
  Block *block = index.find(heap.getPadded(bytes, alignment));
  return block ? heap.cut(index, block, bytes, alignment) : nullptr;
}

Block *StreamLanes::gather(uint64_t streamId, size_t bytes, size_t alignment) {
  auto found = lanes.find(streamId);
  if (found == lanes.end())
    return nullptr;
  Lane &lane = found->second;
  SizeClass sizeClass = classify(bytes);
  FreeIndex &index = lane.pending[sizeClass];
  auto isUsable = [&](const Block *block) {
    return block->state == Block::Free ||
           (block->state == Block::Pending && block->lane == &lane);
  };
  auto unindex = [&](Block *block) {
    (block->state == Block::Free ? heap.free[sizeClass] : index).remove(block);
  };

  size_t padded = heap.getPadded(bytes, alignment);
  for (Block *block : index.list()) {
    // Each run of usable blocks is measured once, from its start.
    Block *first = block->below->state == Block::Free ? block->below : block;
    if (isUsable(first->below))
      continue;
    size_t size = 0;
    for (Block *part = first; isUsable(part) && size < padded;
         part = part->above)
      size += part->size;
    if (size < padded)
      continue;
    unindex(first);
    while (first->size < padded) {
      unindex(first->above);
      heap.absorbAbove(first);
    }
    first->state = Block::Pending;
    first->lane = &lane;
    first->fence = lane.firstFence + uint32_t(lane.events.size()) - 1;
    index.insert(first);
    return heap.cut(index, first, bytes, alignment);
  }
  return nullptr;
}

DevmemStatus StreamLanes::collectLane(Lane &lane, bool wait) {
  const DevmemBackendTable &table = memory.table;
  if (wait && !lane.events.empty())
    DEVMEM_TRY(table.waitEvent(memory.info.state, lane.events.back()));
  uint32_t finishedFences = 0;
  for (void *event : lane.events) {
    int32_t finished = wait;
    if (!wait)
      DEVMEM_TRY(table.queryEvent(memory.info.state, event, &finished));
    if (!finished)
      break;
    ++finishedFences;
  }
  // An event that every free records again might never be seen finished.
  constexpr size_t maxEvents = 4;
  lane.sealed = lane.events.size() - finishedFences < maxEvents;
  if (!finishedFences)
    return DEVMEM_SUCCESS;

  for (FreeIndex &index : lane.pending)
    for (Block *block : index.list())
      if (block->fence - lane.firstFence < finishedFences) {
        index.remove(block);
        heap.makeFree(block);
      }
  auto end = lane.events.begin() + finishedFences;
  spareEvents.insert(spareEvents.end(), lane.events.begin(), end);
  lane.events.erase(lane.events.begin(), end);
  lane.firstFence += finishedFences;
  return DEVMEM_SUCCESS;
}

DevmemStatus StreamLanes::collect(Wait wait) {
  for (auto next = lanes.begin(); next != lanes.end();) {
    auto entry = next++;
    Lane &lane = entry->second;
    DEVMEM_TRY(collectLane(
        lane, wait == Wait::ForAll ||
                  (wait == Wait::ForDefaultStream && lane.isDefaultStream)));
    if (lane.events.empty()) {
      lane.isDefaultStream = false;
      spareLane = lanes.extract(entry);
    }
  }
  return DEVMEM_SUCCESS;
}

size_t StreamLanes::getLargestSize() const {
  size_t largest = 0;
  for (const auto &[id, lane] : lanes)
    for (const FreeIndex &index : lane.pending)
      largest = std::max(largest, index.getLargestSize());
  return largest;
}

DevmemStatus StreamLanes::destroySpareEvents() {
  for (; !spareEvents.empty(); spareEvents.pop_back())
    DEVMEM_TRY(
        memory.table.destroyEvent(memory.info.state, spareEvents.back()));
  return DEVMEM_SUCCESS;
}
