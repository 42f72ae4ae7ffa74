//===- Meter.cpp - Measures compiled code's use of memory -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Jit/Meter.h"

#include <algorithm>

using namespace devmem::jit;

void Meter::add(Usage Measurement::*usage, uint64_t numCalls, int64_t bytes) {
  auto update = [&](Usage &usage) {
    usage.calls += numCalls;
    usage.netBytes += bytes;
    usage.peakBytes = std::max(usage.peakBytes, usage.netBytes);
  };
  update(total.*usage);
  if (numRunningCalls)
    update(calls.back().*usage);
}

void Meter::allocated(Allocator allocator, void *pointer, size_t bytes) {
  Block block{allocator == Allocator::Malloc ? &Measurement::malloc
              : allocator == Allocator::Pool ? &Measurement::pool
                                             : &Measurement::vendor,
              static_cast<int64_t>(bytes)};
  std::lock_guard lock(mutex);
  blocks.insert_or_assign(pointer, block);
  add(block.usage, 1, block.bytes);
  add(&Measurement::requests, 1, block.bytes);
}

void Meter::freeing(void *pointer) {
  std::lock_guard lock(mutex);
  if (auto node = blocks.extract(pointer)) {
    add(node.mapped().usage, 0, -node.mapped().bytes);
    add(&Measurement::requests, 0, -node.mapped().bytes);
  }
}

void Meter::poolChanged(DevmemPool *pool, bool isAlive) {
  std::lock_guard lock(mutex);
  auto poll = [&](DevmemPool *pool, PoolState &last) {
    DevmemPoolStats stats = {};
    stats.structSize = sizeof(stats);
    if (devmemPoolGetStats(pool, &stats) != DEVMEM_SUCCESS)
      return;
    add(&Measurement::vendor, stats.vendorAllocations - last.vendorAllocations,
        static_cast<int64_t>(stats.reservedBytes - last.reservedBytes));
    last = {stats.vendorAllocations, stats.reservedBytes};
  };
  // A pool that runs out of memory first trims the others.
  for (auto &[other, state] : pools)
    if (other != pool)
      poll(other, state);
  if (isAlive || pools.count(pool))
    poll(pool, pools[pool]);
}

void Meter::poolDestroying(DevmemPool *pool) {
  std::lock_guard lock(mutex);
  if (auto node = pools.extract(pool))
    add(&Measurement::vendor, 0,
        -static_cast<int64_t>(node.mapped().reservedBytes));
}

void Meter::enterFunction() {
  std::lock_guard lock(mutex);
  if (numRunningCalls++ == 0)
    calls.emplace_back();
}

void Meter::leaveFunction() {
  std::lock_guard lock(mutex);
  --numRunningCalls;
}
