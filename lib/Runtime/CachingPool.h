//===- CachingPool.h - A pool that keeps freed memory -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_CACHINGPOOL_H
#define DEVMEM_LIB_RUNTIME_CACHINGPOOL_H

#include "GrowingRange.h"
#include "Heap.h"
#include "Pool.h"
#include "Segments.h"
#include "StreamLanes.h"

#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace devmem {

/// Each thread has a heap of its own, and uses it without the pool's mutex.
/// Everything else, such as growing or freeing another thread's block, takes
/// the mutex and visits the heaps that it needs.
///
/// A pool that is supervised or has a growing range has only the common heap,
/// which is always under the mutex.
class CachingPool final : public Pool {
public:
  CachingPool(const Memory &memory, const Settings &settings);

  /// The calling thread's heap, if it has one that needs no mutex.
  Heap *findOwnHeap() const { return ownHeaps[threadSlot]; }

  /// Whether Pool::allocate would pass this request on unchanged.
  bool isOrdinary(size_t bytes, size_t alignment) const {
    return bytes - 1 < largestRequest && alignment <= maxSize &&
           isPowerOfTwoOrZero(alignment);
  }

private:
  DevmemStatus take(const Request &request, Address &address) override;
  DevmemStatus give(Address address, const StreamPoint &point) override;
  bool addUser(Address address, uint64_t streamId) override;
  void endHold(uint64_t holder, std::optional<uint64_t> streamId) override;
  DevmemStatus reserve(size_t bytes) override;
  DevmemStatus release(size_t bytesToKeep) override;
  DevmemStatus finish() override;
  void updateStats() override;
  void restartPeak() override;
  void suspend() override;
  void resume() override;
  void forgetOtherThreads() override;

  Heap &addHeap();
  Heap &getOwnHeap();
  /// Keeps the heap's owner out until the mutex is released.
  Heap &visit(Heap &heap);
  Heap *findHeapOf(Address address);
  void raiseQuota(Heap &heap);
  DevmemStatus releaseIdle(const ReleasePolicy &mayRelease);
  DevmemStatus putInLane(Block *block, const StreamPoint &point);
  bool isOverThreshold() const;
  bool needsDeviceWait(const Request &request) const;

  // The steps of `take`, from cheap to dear. Each sets `block` if it succeeds.
  DevmemStatus reuse(Heap &heap, const Request &request, Block *&block);
  void borrow(Heap &heap, const Request &request, bool urgent, Block *&block);
  DevmemStatus grow(Heap &heap, const Request &request, Block *&block);
  DevmemStatus recover(Heap &heap, const Request &request, Block *&block);

  DevmemStatus tradeIdleChunks(Heap &heap, size_t wantedBytes,
                               size_t &releasedBytes);

  const size_t largestRequest;
  /// Each entry is read and written only by the thread in that slot.
  std::array<Heap *, threadSlotCount> ownHeaps{};

  std::vector<std::unique_ptr<Heap>> heaps;
  /// Also serves the threads that have no slot.
  Heap *commonHeap = nullptr;
  Segments segments{*this};
  std::optional<StreamLanes> lanes;
  std::optional<GrowingRange> range;
  /// Live blocks that were allocated during a stream capture.
  std::unordered_set<Block *> captured;
  /// The streams that were recorded for live blocks.
  std::unordered_map<Block *, uint64_t> users;
  /// Freed blocks that a captured graph uses again at each launch.
  std::vector<Block *> heldForGraphs;
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_CACHINGPOOL_H
