//===- StreamLanes.cpp - Blocks freed behind unfinished work --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StreamLanes.h"

#include "Backends.h"

#include <algorithm>

using namespace devmem;

Lane &StreamLanes::getLane(Lanes &from, uint64_t key) {
  if (!spareLanes.empty() && !from.count(key)) {
    spareLanes.back().key() = key;
    from.insert(std::move(spareLanes.back()));
    spareLanes.pop_back();
  }
  return from[key];
}

/// The lane has no blocks.
void StreamLanes::retire(Lanes &from, Lanes::iterator entry) {
  constexpr size_t maxSpareLanes = 4;
  Lane &lane = entry->second;
  spareEvents.insert(spareEvents.end(), lane.events.begin(), lane.events.end());
  lane.events.clear();
  lane.isOpen = lane.isDefaultStream = false;
  lane.parkedOn.reset();
  if (Lanes::node_type node = from.extract(entry);
      spareLanes.size() < maxSpareLanes)
    spareLanes.push_back(std::move(node));
}

DevmemStatus StreamLanes::recordFence(Lane &lane, void *stream) {
  const DevmemBackendTable &table = memory.table;
  if (!lane.events.empty() && !lane.sealed && !lane.isOpen)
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
  lane.sealed = lane.isOpen = false;
  return DEVMEM_SUCCESS;
}

DevmemStatus StreamLanes::add(Address address, void *stream,
                              uint64_t streamId) {
  if (lanes.size() >= lanesBeforeCollecting) {
    DEVMEM_TRY(collect(Wait::Never));
    lanesBeforeCollecting = std::max<size_t>(8, 2 * lanes.size());
  }
  Lane &lane = getLane(lanes, streamId);
  DEVMEM_TRY(recordFence(lane, stream));
  lane.isDefaultStream |= !stream;
  insert(heap.removeLive(address), lane);
  return DEVMEM_SUCCESS;
}

void StreamLanes::addOpen(Address address, uint64_t streamId) {
  Lane &lane = getLane(lanes, streamId);
  // An event that would be recorded again need not be kept.
  if (!lane.isOpen && !lane.events.empty() && !lane.sealed) {
    spareEvents.push_back(lane.events.back());
    lane.events.pop_back();
  }
  lane.isOpen = true;
  lane.isDefaultStream = streamId == defaultStreamId;
  insert(heap.removeLive(address), lane);
}

void StreamLanes::addHeld(Address address, Lane &lane) {
  insert(heap.removeLive(address), lane);
}

void StreamLanes::insert(Block *block, Lane &lane) {
  // Merging across fences would make the older block wait for the newer one,
  // and on a stream that is always busy, for ever.
  uint32_t fence = lane.getLastFence();
  auto waitsAlike = [&](const Block *other) {
    return other->state == Block::Pending && other->lane == &lane &&
           other->fence == fence;
  };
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
}

void StreamLanes::moveBlocks(Lane &from, Lane &to) {
  for (FreeIndex &index : from.pending)
    for (Block *block : index.list()) {
      index.remove(block);
      insert(block, to);
    }
}

Lane *StreamLanes::find(uint64_t streamId) {
  auto found = lanes.find(streamId);
  return found == lanes.end() ? nullptr : &found->second;
}

Lane &StreamLanes::hold(uint64_t holder, uint64_t streamId) {
  bool isNew = !held.count(holder);
  Lane &lane = getLane(held, holder);
  lane.isOpen = true;
  // A graph may be launched on any stream, so it is ordered after none.
  if (streamId == anyStreamId)
    return lane;
  if (auto freed = lanes.find(streamId); freed != lanes.end()) {
    moveBlocks(freed->second, lane);
    retire(lanes, freed);
  }
  for (auto next = held.begin(); isNew && next != held.end();)
    if (auto entry = next++; entry->second.parkedOn == streamId) {
      moveBlocks(entry->second, lane);
      retire(held, entry);
    }
  return lane;
}

void StreamLanes::park(uint64_t holder, uint64_t streamId) {
  if (auto found = held.find(holder); found != held.end())
    found->second.parkedOn = streamId;
}

void StreamLanes::settle(uint64_t holder) {
  if (auto found = held.find(holder); found != held.end()) {
    freeBlocks(found->second, /*fences=*/1);
    retire(held, found);
  }
}

Block *StreamLanes::take(Lane &lane, size_t bytes, size_t alignment) {
  FreeIndex &index = lane.pending[classify(bytes)];
  Block *block = index.find(heap.getPadded(bytes, alignment));
  return block ? heap.cut(index, block, bytes, alignment) : nullptr;
}

Block *StreamLanes::gather(Lane &lane, size_t bytes, size_t alignment) {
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
    first->fence = lane.getLastFence();
    index.insert(first);
    return heap.cut(index, first, bytes, alignment);
  }
  return nullptr;
}

/// Hands to the heap the blocks behind the lane's first `fences`.
void StreamLanes::freeBlocks(Lane &lane, uint32_t fences) {
  for (FreeIndex &index : lane.pending)
    for (Block *block : index.list())
      if (block->fence - lane.firstFence < fences) {
        index.remove(block);
        heap.makeFree(block);
      }
}

/// The default stream is still there, so its event can be recorded late.
DevmemStatus StreamLanes::closeDefaultLane() {
  Lane *lane = find(defaultStreamId);
  if (!lane || !lane->isOpen)
    return DEVMEM_SUCCESS;
  DevmemStreamInfo info{};
  DevmemStatus status =
      memory.table.describeStream(memory.info.state, nullptr, &info);
  if (status && status != DEVMEM_ERROR_BACKEND_UNAVAILABLE)
    return status;
  return info.capturing ? DEVMEM_SUCCESS : recordFence(*lane, nullptr);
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

  freeBlocks(lane, finishedFences);
  auto end = lane.events.begin() + finishedFences;
  spareEvents.insert(spareEvents.end(), lane.events.begin(), end);
  lane.events.erase(lane.events.begin(), end);
  lane.firstFence += finishedFences;
  return DEVMEM_SUCCESS;
}

DevmemStatus StreamLanes::collect(Wait wait) {
  DEVMEM_TRY(closeDefaultLane());
  bool isIdle = wait == Wait::ForAll && getUnfencedBytes();
  if (isIdle)
    DEVMEM_TRY(waitForCudaUsers(memory.info.state));
  for (auto next = lanes.begin(); next != lanes.end();) {
    auto entry = next++;
    Lane &lane = entry->second;
    DEVMEM_TRY(collectLane(
        lane, wait >= Wait::ForEvents ||
                  (wait == Wait::ForDefaultStream && lane.isDefaultStream)));
    if (isIdle && std::exchange(lane.isOpen, false))
      freeBlocks(lane, /*fences=*/1);
    if (lane.events.empty() && !lane.isOpen)
      retire(lanes, entry);
  }
  return DEVMEM_SUCCESS;
}

size_t StreamLanes::getLargestSize() const {
  size_t largest = 0;
  for (const Lanes *all : {&lanes, &held})
    for (const auto &[key, lane] : *all)
      for (const FreeIndex &index : lane.pending)
        largest = std::max(largest, index.getLargestSize());
  return largest;
}

size_t StreamLanes::getUnfencedBytes() const {
  size_t bytes = 0;
  for (const auto &[id, lane] : lanes)
    if (lane.isOpen && !lane.isDefaultStream)
      for (const FreeIndex &index : lane.pending)
        for (const Block *block : index.list())
          bytes += block->fence == lane.getLastFence() ? block->size : 0;
  return bytes;
}

DevmemStatus StreamLanes::destroySpareEvents() {
  for (; !spareEvents.empty(); spareEvents.pop_back())
    DEVMEM_TRY(
        memory.table.destroyEvent(memory.info.state, spareEvents.back()));
  return DEVMEM_SUCCESS;
}
