//===- CachingPool.cpp - A pool that keeps freed memory -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CachingPool.h"

#include "Backends.h"
#include "Failure.h"

#include <algorithm>

using namespace devmem;
using Wait = StreamLanes::Wait;

CachingPool::CachingPool(const Memory &memory, const Settings &settings)
    : Pool(DEVMEM_POOL_CACHING, memory, settings),
      largestRequest(settings.maxAllocation.isExceededBy(maxSize)
                         ? settings.maxAllocation.value
                         : maxSize) {
  if (memory.info.hasStreams || memory.info.pageBytes)
    commonHeap = &addHeap();
  if (memory.info.hasStreams)
    lanes.emplace(memory, *commonHeap);
  if (memory.info.pageBytes)
    range.emplace(*this, *commonHeap);
}

//===----------------------------------------------------------------------===//
// Heaps and threads
//===----------------------------------------------------------------------===//

Heap &CachingPool::addHeap() {
  Heap &heap = *heaps.emplace_back(std::make_unique<Heap>());
  heap.granule = memory.getGranule();
  return heap;
}

Heap &CachingPool::getOwnHeap() {
  bool perThread = !supervised && !range;
  if (perThread)
    claimThreadSlot();
  Heap *&heap = perThread && threadSlot ? ownHeaps[threadSlot] : commonHeap;
  if (!heap)
    heap = &addHeap();
  return visit(*heap);
}

Heap &CachingPool::visit(Heap &heap) {
  if (&heap != commonHeap && &heap != ownHeaps[threadSlot] &&
      !heap.lock.isVisited())
    heap.lock.beginVisit();
  heap.settle();
  return heap;
}

void CachingPool::suspend() {
  for (const auto &heap : heaps)
    if (!heap->lock.isVisited())
      heap->lock.beginVisit();
}

void CachingPool::resume() {
  for (const auto &heap : heaps)
    if (!closed && heap->lock.isVisited())
      heap->lock.endVisit();
}

/// An owner may have been on its way out of a visited heap at the fork, and the
/// child's next visit would wait for it for ever.
void CachingPool::forgetOtherThreads() {
  for (const auto &heap : heaps)
    heap->lock.leave();
}

Heap *CachingPool::findHeapOf(Address address) {
  Heap *likeliest = commonHeap && heaps.size() == 1
                        ? commonHeap
                        : segments.guessHeap(address);
  if (likeliest && visit(*likeliest).live.find(address))
    return likeliest;
  for (const auto &heap : heaps)
    if (visit(*heap).live.find(address))
      return heap.get();
  return nullptr;
}

/// The heaps' quotas add up to the peak of used bytes, which keeps that peak
/// exact without a counter that all threads write. A heap that is over its
/// quota takes from the others, and only if they have too little is there a new
/// peak.
void CachingPool::raiseQuota(Heap &heap) {
  for (const auto &other : heaps) {
    if (heap.usedBytes <= heap.quota)
      return;
    if (other.get() == &heap)
      continue;
    visit(*other);
    size_t lacking = heap.usedBytes - heap.quota,
           spare = other->quota - other->usedBytes;
    size_t moved = spare > lacking ? lacking + (spare - lacking) / 2 : spare;
    other->quota -= moved;
    heap.quota += moved;
  }
  if (heap.usedBytes > heap.quota)
    stats.peakUsedBytes +=
        heap.usedBytes - std::exchange(heap.quota, heap.usedBytes);
}

void CachingPool::updateStats() {
  stats.usedBytes = stats.allocations = stats.frees = 0;
  stats.largestFreeBytes = lanes ? lanes->getLargestSize() : 0;
  segments.returnIdleLoans([&](Heap &heap) { visit(heap); });
  for (const auto &heap : heaps) {
    stats.usedBytes += visit(*heap).usedBytes;
    stats.allocations += heap->allocations;
    stats.frees += heap->frees;
    for (const FreeIndex &index : heap->free)
      stats.largestFreeBytes =
          std::max<uint64_t>(stats.largestFreeBytes, index.getLargestSize());
  }
}

void CachingPool::restartPeak() {
  stats.peakUsedBytes = 0;
  for (const auto &heap : heaps) {
    heap->quota = visit(*heap).usedBytes;
    stats.peakUsedBytes += heap->quota;
  }
}

//===----------------------------------------------------------------------===//
// Allocating
//===----------------------------------------------------------------------===//

/// How many blocks of a bin to look at before more memory is sought.
constexpr size_t usualEffort = 32, utmostEffort = SIZE_MAX;
constexpr size_t smallChunkBytes = mebibyte;

/// A large chunk is sized for its request, with up to a sixteenth to grow into.
/// Chunks any larger would be shared by blocks of unrelated lifetimes, and
/// seldom be wholly free.
static size_t getChunkBytes(SizeClass sizeClass, size_t bytes) {
  if (sizeClass == Small)
    return std::max(bytes, smallChunkBytes);
  return alignUp(bytes, size_t(1) << (highestBit(bytes) - 4));
}

static Block *cutFree(Heap &heap, Block *source, const Request &request) {
  heap.prepare();
  return heap.cut(heap.free[source->sizeClass], source, request.bytes,
                  request.alignment);
}

static bool isMostlyIdle(const Heap &heap) {
  return heap.usedBytes <= heap.heldBytes / 2;
}

/// Waiting for a whole device is dear, but less so than a pool that only grows.
bool CachingPool::needsDeviceWait(const Request &request) const {
  constexpr size_t toleratedBytes = 16 * mebibyte;
  return lanes && !request.streamInfo.capturing &&
         lanes->getUnfencedBytes() >=
             std::max({commonHeap->usedBytes, request.bytes, toleratedBytes});
}

DevmemStatus CachingPool::take(const Request &request, Address &address) {
  Heap &heap = getOwnHeap();
  heap.prepare();
  if (range)
    range->observeUse();
  Block *block = nullptr;
  DEVMEM_TRY(reuse(heap, request, block));
  if (!block && needsDeviceWait(request)) {
    DEVMEM_TRY(lanes->collect(Wait::ForAll));
    DEVMEM_TRY(reuse(heap, request, block));
  }
  if (!block)
    borrow(heap, request, /*urgent=*/false, block);
  if (!block) {
    DevmemStatus status = grow(heap, request, block);
    DEVMEM_TRY(status == DEVMEM_ERROR_OUT_OF_MEMORY
                   ? recover(heap, request, block)
                   : status);
  }
  // A queue keeps its blocks for as long as its graph lasts.
  if (request.streamInfo.capturing && !request.holder)
    captured.insert(block);
  heap.addLive(block);
  raiseQuota(heap);
  address = block->address;
  return DEVMEM_SUCCESS;
}

DevmemStatus CachingPool::reuse(Heap &heap, const Request &request,
                                Block *&block) {
  auto takeFree = [&] {
    if (Block *source = heap.free[classify(request.bytes)].search(
            heap.getPadded(request.bytes, request.alignment), usualEffort))
      block = cutFree(heap, source, request);
    return block;
  };
  // A graph may be launched on any stream, so it is ordered after none.
  bool capturing = request.streamInfo.capturing;
  auto findLane = [&]() -> Lane * {
    if (request.holder)
      return &lanes->hold(request.holder, request.streamInfo.id);
    return lanes && request.stream && !capturing
               ? lanes->find(request.streamInfo.id)
               : nullptr;
  };
  auto gather = [&] {
    Lane *lane = findLane();
    return lane &&
           (block = lanes->gather(*lane, request.bytes, request.alignment));
  };
  if (Lane *lane = findLane();
      lane && (block = lanes->take(*lane, request.bytes, request.alignment)))
    return DEVMEM_SUCCESS;
  // Without a stream, a free and an allocation are as synchronous as the
  // vendor's own, though the wait is put off until now.
  bool waits = lanes && !request.stream && !capturing;
  if (!waits && (takeFree() || !lanes || (request.holder && gather())))
    return DEVMEM_SUCCESS;
  DEVMEM_TRY(lanes->collect(waits ? Wait::ForDefaultStream : Wait::Never));
  if (!takeFree())
    gather();
  return DEVMEM_SUCCESS;
}

/// Unless `urgent`, a busy heap is left alone, since it would soon borrow back;
/// and sizes mix only in an initial reservation, which is meant for all.
void CachingPool::borrow(Heap &heap, const Request &request, bool urgent,
                         Block *&block) {
  segments.returnIdleLoans([&](Heap &other) { visit(other); });
  SizeClass wanted = classify(request.bytes);
  size_t padded = heap.getPadded(request.bytes, request.alignment);
  bool anyLender = urgent || settings.initial.name;
  for (SizeClass sizeClass : {wanted, SizeClass(!wanted)}) {
    for (const auto &lender : heaps) {
      visit(*lender);
      bool isOwn = lender.get() == &heap;
      if (!isOwn && !anyLender && !isMostlyIdle(*lender))
        continue;
      Block *source = lender->free[sizeClass].search(
          padded, urgent ? utmostEffort : usualEffort);
      if (!source)
        continue;
      // A large block may lie among small ones as it is. That way the range's
      // addresses never come back among the large blocks as a loan.
      if (!isOwn || (sizeClass != wanted && wanted == Small))
        source = segments.addLoan(
            heap, wanted, *lender, source,
            std::min(source->size, getChunkBytes(wanted, padded)));
      block = cutFree(heap, source, request);
      return;
    }
    if (!anyLender)
      return;
  }
}

/// Releases idle chunks, all too small for the request, so that the new chunk
/// can take their place. It takes in only a few times its own size, since one
/// live block will pin all of it.
DevmemStatus CachingPool::tradeIdleChunks(Heap &heap, size_t wantedBytes,
                                          size_t &releasedBytes) {
  // The next round of the program will want a few small chunks again.
  constexpr size_t smallChunksToKeep = 2, mostGrowth = 8;
  if (stats.reservedBytes + wantedBytes <=
      stats.peakUsedBytes + negligibleWasteBytes)
    return DEVMEM_SUCCESS;
  for (const auto &other : heaps) {
    if (other.get() != &heap && !isMostlyIdle(visit(*other)))
      continue;
    for (SizeClass sizeClass : {Large, Small}) {
      std::vector<Block *> chunks = segments.listIdleChunks(*other, sizeClass);
      for (size_t i = sizeClass == Small ? smallChunksToKeep : 0;
           i < chunks.size() && releasedBytes < mostGrowth * wantedBytes; ++i) {
        releasedBytes += chunks[i]->size;
        DEVMEM_TRY(segments.releaseChunk(chunks[i]));
      }
    }
  }
  return DEVMEM_SUCCESS;
}

DevmemStatus CachingPool::grow(Heap &heap, const Request &request,
                               Block *&block) {
  SizeClass sizeClass = classify(request.bytes);
  size_t padded = heap.getPadded(request.bytes, request.alignment);
  size_t chunkBytes = getChunkBytes(sizeClass, padded), releasedBytes = 0;
  // Giving memory back may wait for the device, which a capture forbids.
  bool mayRelease = !request.streamInfo.capturing;
  if (mayRelease && sizeClass == Large)
    DEVMEM_TRY(tradeIdleChunks(heap, chunkBytes, releasedBytes));
  // Never trading down is what lets a program that repeats itself settle.
  chunkBytes = std::max(chunkBytes, releasedBytes);
  if (const Setting &limit = settings.limit;
      limit.isExceededBy(stats.reservedBytes + chunkBytes))
    chunkBytes = std::max<size_t>(
        padded, alignDown(limit.value - stats.reservedBytes, heap.granule));

  Block *source = nullptr;
  if (range && sizeClass == Large)
    DEVMEM_TRY(range->grow(padded, mayRelease, source));
  if (!source)
    DEVMEM_TRY(segments.addChunk(heap, sizeClass, chunkBytes, source));
  block = cutFree(heap, source, request);
  return DEVMEM_SUCCESS;
}

DevmemStatus CachingPool::recover(Heap &heap, const Request &request,
                                  Block *&block) {
  if (lanes)
    DEVMEM_TRY(lanes->collect(request.streamInfo.capturing ? Wait::ForEvents
                                                           : Wait::ForAll));
  borrow(heap, request, /*urgent=*/true, block);
  if (block)
    return DEVMEM_SUCCESS;

  auto releaseAll = [&] {
    return request.streamInfo.capturing ? DEVMEM_SUCCESS : release(0);
  };
  DEVMEM_TRY(releaseAll());
  if (DevmemStatus status = grow(heap, request, block);
      status != DEVMEM_ERROR_OUT_OF_MEMORY)
    return status;
  // The bare request may fit where a rounded chunk, or whole pages, did not.
  DEVMEM_TRY(releaseAll());
  Block *source;
  DEVMEM_TRY(segments.addChunk(heap, classify(request.bytes),
                               heap.getPadded(request.bytes, request.alignment),
                               source));
  block = cutFree(heap, source, request);
  return DEVMEM_SUCCESS;
}

DevmemStatus CachingPool::reserve(size_t bytes) {
  Heap &heap = getOwnHeap();
  heap.prepare();
  Block *block = nullptr;
  if (range && bytes % memory.info.pageBytes == 0)
    if (DevmemStatus status = range->grow(bytes, /*mayUnmap=*/false, block);
        status != DEVMEM_ERROR_OUT_OF_MEMORY && (status || block))
      return status;
  DEVMEM_TRY(release(0));
  return segments.addChunk(heap, Large, bytes, block);
}

//===----------------------------------------------------------------------===//
// Freeing
//===----------------------------------------------------------------------===//

bool CachingPool::addUser(Address address, uint64_t streamId) {
  BlockTable &live = visit(*commonHeap).live;
  Block *block = live.find(address);
  if (!block && !(block = live.findEnclosing(address)))
    return false;
  if (uint64_t &known = users.try_emplace(block, streamId).first->second;
      known != streamId)
    known = anyStreamId;
  return true;
}

bool CachingPool::isOverThreshold() const {
  return settings.releaseThreshold.isExceededBy(stats.reservedBytes);
}

void CachingPool::endHold(uint64_t holder, std::optional<uint64_t> streamId) {
  if (streamId)
    return lanes->park(holder, *streamId);
  lanes->settle(holder);
  if (isOverThreshold())
    releaseIdle([&](size_t) { return isOverThreshold(); });
}

DevmemStatus CachingPool::putInLane(Block *block, const StreamPoint &point) {
  Address address = block->address;
  uint64_t id = point.streamInfo.id;
  auto user = users.find(block);
  bool hasUser = user != users.end();
  if (point.stream == DEVMEM_STREAM_RECORDED && !hasUser)
    commonHeap->tryFree(address);
  else if (point.stream == DEVMEM_STREAM_RECORDED)
    lanes->addOpen(address, user->second);
  else if (hasUser && user->second != id)
    lanes->addOpen(address, anyStreamId);
  else if (point.holder)
    lanes->addHeld(address, lanes->hold(point.holder, id));
  else if (defersFences() && id == defaultStreamId)
    lanes->addOpen(address, id);
  else
    DEVMEM_TRY(lanes->add(address, point.stream, id));
  return DEVMEM_SUCCESS;
}

DevmemStatus CachingPool::give(Address address, const StreamPoint &point) {
  Heap *heap = findHeapOf(address);
  if (!heap) {
    for (const auto &other : heaps)
      if (Block *enclosing = other->live.findEnclosing(address))
        return failNotLive(enclosing->address);
    return failNotLive(0);
  }

  Block *block = heap->live.find(address);
  if ((point.streamInfo.capturing && !point.holder) || captured.count(block)) {
    heldForGraphs.push_back(block);
    captured.erase(block);
    users.erase(block);
    heap->removeLive(address);
    return DEVMEM_SUCCESS;
  }
  if (lanes)
    DEVMEM_TRY(putInLane(block, point));
  else
    heap->tryFree(address);
  users.erase(block);

  if (point.holder || !isOverThreshold())
    return DEVMEM_SUCCESS;
  // The free has happened, so it must not report what goes wrong from here on;
  // the next call that needs the same step will.
  bool waits = !point.stream || point.stream == DEVMEM_STREAM_RECORDED;
  if (!lanes || !lanes->collect(waits ? Wait::ForDefaultStream : Wait::Never))
    releaseIdle([&](size_t) { return isOverThreshold(); });
  return DEVMEM_SUCCESS;
}

DevmemStatus CachingPool::releaseIdle(const ReleasePolicy &mayRelease) {
  segments.returnIdleLoans([&](Heap &heap) { visit(heap); });
  std::vector<Block *> chunks;
  for (const auto &heap : heaps)
    for (SizeClass sizeClass : {Small, Large})
      for (Block *chunk : segments.listIdleChunks(visit(*heap), sizeClass))
        chunks.push_back(chunk);
  // Largest first, since small ones are better at meeting a figure closely.
  std::sort(chunks.begin(), chunks.end(),
            [](Block *a, Block *b) { return a->size > b->size; });
  if (range)
    DEVMEM_TRY(range->release(mayRelease));
  for (Block *chunk : chunks)
    if (mayRelease(chunk->size))
      DEVMEM_TRY(segments.releaseChunk(chunk));
  return DEVMEM_SUCCESS;
}

DevmemStatus CachingPool::release(size_t bytesToKeep) {
  if (lanes) {
    DEVMEM_TRY(lanes->collect(Wait::ForAll));
    DEVMEM_TRY(lanes->destroySpareEvents());
  }
  return releaseIdle(
      [&](size_t bytes) { return stats.reservedBytes - bytes >= bytesToKeep; });
}

DevmemStatus CachingPool::finish() {
  for (Block *block : std::exchange(heldForGraphs, {}))
    commonHeap->makeFree(block);
  return release(0);
}
