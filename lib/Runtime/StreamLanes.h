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
// A free may also record no event, which leaves the lane *open*. The next event
// on that stream closes it. Failing that, only a wait for the whole device
// does.
//
// A thread's queue *holds* a lane of its own, which needs no events: the queue
// says when its work has ended.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_STREAMLANES_H
#define DEVMEM_LIB_RUNTIME_STREAMLANES_H

#include "Heap.h"
#include "Memory.h"

#include <deque>
#include <map>
#include <optional>

namespace devmem {

struct Lane {
  /// One event for each fence from `firstFence` on. Frees record the last one
  /// again, unless it is sealed.
  std::deque<void *> events;
  uint32_t firstFence = 0;
  bool sealed = false;
  /// Whether blocks wait for the fence after those of `events`.
  bool isOpen = false;
  bool isDefaultStream = false;
  /// Of a held lane whose call has returned: the stream that has its work.
  std::optional<uint64_t> parkedOn;
  FreeIndex pending[2];

  uint32_t getLastFence() const {
    return firstFence + uint32_t(events.size()) - !isOpen;
  }
};

class StreamLanes {
public:
  StreamLanes(const Memory &memory, Heap &heap) : memory(memory), heap(heap) {}

  /// Frees the live block at `address` behind the work now on `stream`. On
  /// failure it stays live.
  DevmemStatus add(Address address, void *stream, uint64_t streamId);

  /// The same without an event.
  void addOpen(Address address, uint64_t streamId);
  /// Frees a live block into a lane that is held.
  void addHeld(Address address, Lane &lane);

  /// Null if nothing was freed on this stream.
  Lane *find(uint64_t streamId);
  /// The lane of `holder`, with all that was freed on its stream before.
  Lane &hold(uint64_t holder, uint64_t streamId);
  /// Lets later holders on the stream take over the lane.
  void park(uint64_t holder, uint64_t streamId);
  /// The holder's work has ended.
  void settle(uint64_t holder);

  /// Takes a block of the lane, or gives null.
  Block *take(Lane &lane, size_t bytes, size_t alignment);
  /// The same, but joins the lane's blocks with free neighbours if need be.
  /// Takes time linear in the number of the lane's blocks.
  Block *gather(Lane &lane, size_t bytes, size_t alignment);

  enum class Wait { Never, ForDefaultStream, ForEvents, ForAll };
  /// Hands the blocks whose work has finished to the heap.
  DevmemStatus collect(Wait wait);

  size_t getLargestSize() const;
  /// The bytes that only a wait for the whole device would free.
  size_t getUnfencedBytes() const;

  DevmemStatus destroySpareEvents();

private:
  using Lanes = std::map<uint64_t, Lane>;

  Lane &getLane(Lanes &from, uint64_t key);
  void retire(Lanes &from, Lanes::iterator entry);
  void insert(Block *block, Lane &lane);
  void moveBlocks(Lane &from, Lane &to);
  DevmemStatus recordFence(Lane &lane, void *stream);
  DevmemStatus closeDefaultLane();
  DevmemStatus collectLane(Lane &lane, bool wait);
  void freeBlocks(Lane &lane, uint32_t fences);

  const Memory &memory;
  Heap &heap;
  /// By stream, and by holder.
  Lanes lanes, held;
  /// Each call, or each launch with a stream of its own, would else build one.
  std::vector<Lanes::node_type> spareLanes;
  std::vector<void *> spareEvents;
  size_t lanesBeforeCollecting = 8;
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_STREAMLANES_H
