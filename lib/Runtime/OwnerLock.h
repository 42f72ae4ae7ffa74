//===- OwnerLock.h - A lock that is free for its owner ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_OWNERLOCK_H
#define DEVMEM_LIB_RUNTIME_OWNERLOCK_H

#include "Support.h"

#include <atomic>

namespace devmem {

/// Guards data that one thread uses all the time, and others seldom.
///
/// This is Dekker's algorithm: the owner raises `busy` and then reads `mode`; a
/// visitor sets `mode` and then reads `busy`. Each needs a fence between its
/// two steps. While visits are rare the owner omits its own, and the visitor
/// has the kernel run one on every thread of the process instead.
///
/// Visitors must exclude each other.
class OwnerLock {
public:
  /// For the owner, who must call `leave` whatever the result. The first fails
  /// while a visitor is in; the second also for a while after a visit.
  bool tryEnter() {
    return DEVMEM_LIKELY(tryEnterUnfenced()) || tryEnterFenced();
  }
  bool tryEnterUnfenced() {
    busy.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return mode.load(std::memory_order_acquire) == Unfenced;
  }
  void leave() { busy.store(false, std::memory_order_release); }

  /// For a visitor. Waits for the owner to leave.
  void beginVisit();
  void endVisit() { mode.store(Fenced, std::memory_order_release); }
  bool isVisited() const {
    return mode.load(std::memory_order_relaxed) == Visited;
  }

private:
  enum Mode : uint8_t { Unfenced, Fenced, Visited };

  bool tryEnterFenced() {
    busy.exchange(true);
    if (mode.load() == Visited)
      return false;
    if (DEVMEM_UNLIKELY(++entriesSinceVisit == entriesToDropFence) &&
        canFenceOthers.load(std::memory_order_relaxed)) {
      Mode expected = Fenced;
      mode.compare_exchange_strong(expected, Unfenced);
    }
    return true;
  }

  /// Has every other thread of the process run a fence.
  static void fenceOthers();

  /// Spreads the microseconds of a visitor's system call thinly enough.
  static constexpr uint32_t entriesToDropFence = 4096;
  static std::atomic<bool> canFenceOthers;

  std::atomic<bool> busy{false};
  std::atomic<Mode> mode{Fenced};
  uint32_t entriesSinceVisit = 0;
};

/// Threads are numbered from 1, and one that ends passes its number on. Slot 0
/// stands for a thread that has none: not yet, no longer, or all are taken.
constexpr unsigned threadSlotCount = 256;

#ifdef __GLIBC__
// Reading it is then one instruction, in a shared library too.
[[gnu::tls_model("initial-exec")]]
#endif
inline thread_local unsigned threadSlot = 0;

/// Sets `threadSlot`, if it can.
void claimThreadSlot();

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_OWNERLOCK_H
