//===- OwnerLock.cpp - A lock that is free for its owner ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OwnerLock.h"

#include <chrono>
#include <thread>

#if defined(_WIN32)
#include <windows.h>
#elif defined(__linux__)
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

using namespace devmem;

#if defined(_WIN32)
static bool enableFencingOthers() { return true; }
static bool fenceOthers() {
  FlushProcessWriteBuffers();
  return true;
}
#elif defined(__linux__)
static bool enableFencingOthers() {
  return !syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0,
                  0);
}
static bool fenceOthers() {
  return !syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
}
#else
static bool enableFencingOthers() { return false; }
static bool fenceOthers() { return false; }
#endif

// Registering is quick while the process has one thread, as is likeliest now.
std::atomic<bool> OwnerLock::canFenceOthers{enableFencingOthers()};

void OwnerLock::beginVisit() {
  if (mode.exchange(Visited) == Unfenced && !fenceOthers()) {
    // A sandbox has forbidden the call since. Owners keep their fence from now
    // on, and this one's store gets far longer than it needs to become visible.
    canFenceOthers = false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  while (busy.load())
    std::this_thread::yield();
  entriesSinceVisit = 0;
}

static std::atomic<bool> slotTaken[threadSlotCount];

namespace {
struct SlotOwner {
  SlotOwner() {
    for (unsigned slot = 1; slot < threadSlotCount && !threadSlot; ++slot)
      if (!slotTaken[slot].exchange(true))
        threadSlot = slot;
  }
  ~SlotOwner() { slotTaken[std::exchange(threadSlot, 0)] = false; }
};
} // namespace

void devmem::claimThreadSlot() {
  thread_local bool tried = false;
  if (!std::exchange(tried, true)) {
    thread_local SlotOwner owner;
  }
}
