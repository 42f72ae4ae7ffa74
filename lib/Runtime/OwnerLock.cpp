//===- OwnerLock.cpp - A lock that is free for its owner ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OwnerLock.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <thread>

#if defined(_WIN32)
#include <windows.h>
#elif defined(__linux__)
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

using namespace devmem;

#if defined(_WIN32)
static bool enableFencingOthers() { return true; }
void OwnerLock::fenceOthers() { FlushProcessWriteBuffers(); }
#elif defined(__linux__)
static bool enableFencingOthers() {
  return !syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0,
                  0);
}

/// A thread that is switched out has run a fence, so it serves as well to run
/// on each processor in turn. EINVAL means one that the process cannot use.
static bool runOnEachProcessor() {
  cpu_set_t original, one;
  if (sched_getaffinity(0, sizeof original, &original))
    return false;
  for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
    CPU_ZERO(&one);
    CPU_SET(processor, &one);
    if (sched_setaffinity(0, sizeof one, &one) && errno != EINVAL)
      return false;
  }
  return !sched_setaffinity(0, sizeof original, &original);
}

void OwnerLock::fenceOthers() {
  if (!syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0))
    return;
  // A sandbox has forbidden the call since. Owners keep their fence from now
  // on.
  canFenceOthers = false;
  if (runOnEachProcessor())
    return;
  std::fputs("devmem: a sandbox has forbidden both membarrier and "
             "sched_setaffinity, so threads cannot share a pool\n",
             stderr);
  std::abort();
}
#else
static bool enableFencingOthers() { return false; }
void OwnerLock::fenceOthers() {}
#endif

// Registering is quick while the process has one thread, as is likeliest now.
std::atomic<bool> OwnerLock::canFenceOthers{enableFencingOthers()};

void OwnerLock::beginVisit() {
  if (mode.exchange(Visited) == Unfenced)
    fenceOthers();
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
