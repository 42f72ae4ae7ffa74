//===- StreamLanes.h - Blocks freed behind unfinished work ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A block that is freed on a stream waits in that stream's lane. The same
// stream may take it again at once; all others only after an event that was
// recorded behind the free has finished. No stream is ever made to wait for
// another, and none is touched after the call that named it, since it may be
// gone.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_STREAMLANES_H
#define DEVMEM_LIB_RUNTIME_STREAMLANES_H

#include "Heap.h"
#include "Memory.h"

#include <deque>
#include <map>

namespace devmem {

struct Lane {
  /// One event for each fence from `firstFence` on. Frees record the last one
  /// again, unless it is sealed.
  std::deque<void *> events;
  uint32_t firstFence = 0;
  bool sealed = false;
  bool isDefaultStream = false;
  FreeIndex pending[2];
};

class StreamLanes {
public:
  StreamLanes(const Memory &memory, Heap &heap) : memory(memory), heap(heap) {}

  /// Frees the live block at `address` behind the work now on `stream`. On
  /// failure it stays live.
  DevmemStatus add(Address address, void *stream, uint64_t streamId);

  /// Takes a block that was freed on this stream, or gives null.
  Block *take(uint64_t streamId, size_t bytes, size_t alignment);
  /// The same, but joins the stream's blocks with free neighbours if need be.
  /// Takes time linear in the number of the stream's blocks.
  Block *gather(uint64_t streamId, size_t bytes, size_t alignment);

  enum class Wait { Never, ForDefaultStream, ForAll };
  /// Hands the blocks whose work has finished to the heap.
  DevmemStatus collect(Wait wait);

  size_t getLargestSize() const;

  DevmemStatus destroySpareEvents();

private:
  DevmemStatus recordFence(Lane &lane, void *stream);
  DevmemStatus collectLane(Lane &lane, bool wait);

  const Memory &memory;
  Heap &heap;
  std::map<uint64_t, Lane> lanes;
  /// Programs that make a stream for each launch would else rebuild these.
  std::map<uint64_t, Lane>::node_type spareLane;
  std::vector<void *> spareEvents;
  size_t lanesBeforeCollecting = 8;
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_STREAMLANES_H
