//===- NaivePool.cpp - A pool that keeps nothing --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "NaivePool.h"

#include <algorithm>

using namespace devmem;

DevmemStatus NaivePool::take(const Request &request, Address &address) {
  size_t bytes = request.bytes + request.alignment - memory.getGranule();

  DEVMEM_TRY(checkLimit(bytes));
  Allocation allocation{
      {}, request.bytes, bytes, request.streamInfo.capturing != 0};
  DEVMEM_TRY(memory.allocate(bytes, allocation.chunk));
  address = alignUp(allocation.chunk.aligned, request.alignment);
  try {
    live.emplace(address, allocation);
  } catch (...) {
    memory.deallocate(allocation.chunk);
    throw;
  }
  noteReserved(bytes);
  ++stats.allocations;
  stats.usedBytes += request.bytes;
  stats.peakUsedBytes = std::max(stats.peakUsedBytes, stats.usedBytes);
  return DEVMEM_SUCCESS;
}

DevmemStatus NaivePool::give(Address address, const StreamPoint &point) {
  auto found = live.find(address);
  if (found == live.end()) {
    for (const auto &[start, allocation] : live)
      if (address - start < allocation.usedBytes)
        return failNotLive(start);
    return failNotLive(0);
  }
  Allocation allocation = found->second;
  if (allocation.captured || point.streamInfo.capturing) {
    heldForGraphs.push_back(allocation);
  } else {
    if (memory.info.hasStreams)
      DEVMEM_TRY(waitFor(point.stream));
    DEVMEM_TRY(returnToVendor(allocation));
  }
  live.erase(found);
  ++stats.frees;
  stats.usedBytes -= allocation.usedBytes;
  return DEVMEM_SUCCESS;
}

DevmemStatus NaivePool::waitFor(void *stream) {
  const DevmemBackendTable &table = memory.table;
  void *state = memory.info.state, *event;
  DEVMEM_TRY(table.createEvent(state, &event));
  DevmemStatus status = table.recordEvent(state, event, stream);
  if (!status)
    status = table.waitEvent(state, event);
  DevmemStatus destroyed = table.destroyEvent(state, event);
  // Nothing remembers the event, so this is its only second chance.
  if (destroyed)
    table.destroyEvent(state, event);
  return status ? status : destroyed;
}

DevmemStatus NaivePool::returnToVendor(const Allocation &allocation) {
  DEVMEM_TRY(memory.deallocate(allocation.chunk));
  noteReleased(allocation.reservedBytes);
  return DEVMEM_SUCCESS;
}

DevmemStatus NaivePool::finish() {
  for (; !heldForGraphs.empty(); heldForGraphs.pop_back())
    DEVMEM_TRY(returnToVendor(heldForGraphs.back()));
  return DEVMEM_SUCCESS;
}
