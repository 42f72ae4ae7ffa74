//===- Pool.h - What all kinds of pool share --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_POOL_H
#define DEVMEM_LIB_RUNTIME_POOL_H

#include "Memory.h"
#include "Settings.h"

#include <functional>
#include <mutex>
#include <optional>

namespace devmem {
class Pool;
} // namespace devmem

/// The C API's handle. Every one is a devmem::Pool.
struct DevmemPool {
  const DevmemPoolKind kind;
};

namespace devmem {

/// Where an allocation or a free stands among a device's work.
struct StreamPoint {
  void *stream = nullptr;
  /// All zero where the memory has no streams.
  DevmemStreamInfo streamInfo{};
  /// Names the thread's queue if that is at work on this stream, or else is 0.
  uint64_t holder = 0;
};

struct Request : StreamPoint {
  /// Multiples of the granule, and not 0.
  size_t bytes = 0;
  size_t alignment = 0;
};

/// Is asked before each piece of idle memory, of this size, is released.
using ReleasePolicy = std::function<bool(size_t bytes)>;

/// Checks arguments, applies the settings and recovers from a lack of memory.
/// A subclass finds the blocks; its hooks are called with the mutex held.
class Pool : public DevmemPool {
public:
  Pool(DevmemPoolKind kind, const Memory &memory, const Settings &settings);
  Pool(const Pool &) = delete;
  virtual ~Pool() = default;

  /// Makes the initial reservation.
  DevmemStatus start();
  DevmemStatus allocate(size_t bytes, size_t alignment, void *stream,
                        void *&pointer);
  /// Sets `ended` if this was the last allocation of a closed pool, which the
  /// caller must then delete.
  DevmemStatus deallocate(void *pointer, void *stream, bool &ended);
  /// Sets `found` if `pointer` lies in a live allocation.
  DevmemStatus recordStream(const void *pointer, void *stream, bool &found);
  /// The work of a queue has ended or, given `streamId`, is left on that
  /// stream.
  void letGo(uint64_t holder, std::optional<uint64_t> streamId = std::nullopt);
  DevmemStatus trimTo(size_t bytesToKeep);
  DevmemPoolStats getStats();
  void resetPeaks();
  /// Refuses further allocations. `ended` is as for `deallocate`.
  DevmemStatus close(bool &ended);

  /// Keeps all other threads out while the process forks.
  void beforeFork();
  void afterFork(bool inChild);

  // For the parts of a pool, with the mutex held.
  /// Fails, naming the limit, unless `bytes` more may be reserved.
  DevmemStatus checkLimit(size_t bytes) const;
  void noteReserved(size_t bytes);
  void noteReleased(size_t bytes);
  uint64_t getReservedBytes() const { return stats.reservedBytes; }
  uint64_t getPeakUsedBytes() const { return stats.peakUsedBytes; }

  const Memory &memory;
  const Settings settings;
  /// Set before any other thread sees the pool, which then is never destroyed.
  bool isDefault = false;

  bool isOnCuda() const {
    return memory.backend == DEVMEM_BACKEND_CUDA && memory.info.hasStreams;
  }
  /// Whether it can free without a driver call.
  bool defersFences() const {
    return isOnCuda() && kind == DEVMEM_POOL_CACHING;
  }

protected:
  virtual DevmemStatus take(const Request &request, Address &address) = 0;
  /// If this fails, the allocation stays live.
  virtual DevmemStatus give(Address address, const StreamPoint &point) = 0;
  /// These two are called only if the pool `defersFences`.
  virtual bool addUser(Address address, uint64_t streamId) { return false; }
  virtual void endHold(uint64_t holder, std::optional<uint64_t> streamId) {}
  virtual DevmemStatus reserve(size_t bytes) { return DEVMEM_SUCCESS; }
  virtual DevmemStatus release(size_t bytesToKeep) { return DEVMEM_SUCCESS; }
  /// Releases all that is left, once no allocation is live. It may be repeated.
  virtual DevmemStatus finish() = 0;
  /// Brings `stats` up to date, and has the next peak start from `peakUsed`.
  virtual void updateStats() {}
  virtual void restartPeak() {}
  /// Stops and restarts whatever runs without the mutex. `resume` is called
  /// whenever the mutex is released.
  virtual void suspend() {}
  virtual void resume() {}
  /// In a forked child, while suspended.
  virtual void forgetOtherThreads() {}

  /// Explains a pointer that is not a live allocation. `enclosing` is the start
  /// of the one that it lies in, or 0.
  static DevmemStatus failNotLive(Address enclosing);

  DevmemPoolStats stats{};
  bool closed = false;
  /// Whether every call must come through this class, for its settings' sake.
  const bool supervised;

private:
  class Lock;

  DevmemStatus locate(void *stream, bool mayWait, StreamPoint &point);
  DevmemStatus checkRequest(size_t bytes, size_t alignment) const;
  template <typename Attempt>
  DevmemStatus retryIfFull(bool mayRelease, bool mayReclaim, Attempt attempt);
  DevmemStatus explainOutOfMemory();
  DevmemStatus finishIfEmpty(bool &ended);

  std::mutex mutex;
  /// Identifies the pool in the trace; 0 if none is being recorded.
  const uint64_t traceId;
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_POOL_H
