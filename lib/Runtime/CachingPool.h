//===- CachingPool.h - A pool that keeps freed memory -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_CACHINGPOOL_H
#define DEVMEM_LIB_RUNTIME_CACHINGPOOL_H

#include "Pool.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <vector>

namespace devmem {

/// Reuses a freed chunk for a request of the same size.
class CachingPool final : public Pool {
public:
  CachingPool(const Memory &memory, const Settings &settings)
      : Pool(DEVMEM_POOL_CACHING, memory, settings) {}

private:
  struct Allocation {
    Chunk chunk;
    size_t usedBytes;
    size_t reservedBytes;
  };

  DevmemStatus take(const Request &request, Address &address) override {
    size_t bytes = request.bytes + request.alignment - memory.getGranule();
    auto node = idle.extract(bytes);
    if (!node) {
      Chunk chunk;
      if (checkLimit(bytes) || memory.allocate(bytes, chunk)) {
        DEVMEM_TRY(release(0));
        DEVMEM_TRY(checkLimit(bytes));
        DEVMEM_TRY(memory.allocate(bytes, chunk));
      }
      noteReserved(bytes);
      node = idle.extract(idle.emplace(bytes, Allocation{chunk, 0, bytes}));
    }
    node.key() = address =
        alignUp(node.mapped().chunk.aligned, request.alignment);
    node.mapped().usedBytes = request.bytes;
    live.insert(std::move(node));
    ++stats.allocations;
    stats.usedBytes += request.bytes;
    stats.peakUsedBytes = std::max(stats.peakUsedBytes, stats.usedBytes);
    return DEVMEM_SUCCESS;
  }

  DevmemStatus give(Address address, void *,
                    const DevmemStreamInfo &) override {
    auto node = live.extract(address);
    if (!node)
      return failNotLive(0);
    ++stats.frees;
    stats.usedBytes -= node.mapped().usedBytes;
    node.key() = node.mapped().reservedBytes;
    idle.insert(std::move(node));
    return DEVMEM_SUCCESS;
  }

  DevmemStatus release(size_t bytesToKeep) override {
    while (!idle.empty() &&
           stats.reservedBytes - idle.begin()->first >= bytesToKeep) {
      DEVMEM_TRY(memory.deallocate(idle.begin()->second.chunk));
      noteReleased(idle.begin()->first);
      idle.erase(idle.begin());
    }
    return DEVMEM_SUCCESS;
  }

  DevmemStatus finish() override { return release(0); }
  void updateStats() override {
    stats.largestFreeBytes = idle.empty() ? 0 : idle.rbegin()->first;
  }
  void restartPeak() override { stats.peakUsedBytes = stats.usedBytes; }

  std::multimap<Address, Allocation> live, idle;
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_CACHINGPOOL_H
