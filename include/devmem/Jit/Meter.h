//===- Meter.h - Measures compiled code's use of memory ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_JIT_METER_H
#define DEVMEM_JIT_METER_H

#include "devmem/Jit/Hooks.h"

#include <mutex>
#include <unordered_map>
#include <vector>

namespace devmem::jit {

struct Usage {
  uint64_t calls = 0;
  /// The most bytes held at once, beyond those held at the start.
  int64_t peakBytes = 0;
  /// The bytes held at the end, less those held at the start.
  int64_t netBytes = 0;
};

/// The use of memory during some span of time.
struct Measurement {
  /// All that the code itself asked for, of whichever allocator.
  Usage requests;
  Usage malloc;
  /// The code's own vendor calls, and those that its pools report.
  Usage vendor;
  Usage pool;
};

/// Observes all compiled code of the process while it exists.
class Meter final : public Observer {
public:
  Meter() { setObserver(this); }
  Meter(const Meter &) = delete;
  Meter &operator=(const Meter &) = delete;
  ~Meter() override { setObserver(nullptr); }

  /// No compiled code may be running when these three are called.
  const Measurement &getTotal() const { return total; }
  /// One for each call of the observed function; calls that overlap are one.
  const std::vector<Measurement> &getCalls() const { return calls; }
  size_t getNumLiveBlocks() const { return blocks.size(); }

  void allocated(Allocator allocator, void *pointer, size_t bytes) override;
  void freeing(void *pointer) override;
  void poolChanged(DevmemPool *pool, bool isAlive) override;
  void poolDestroying(DevmemPool *pool) override;
  void enterFunction() override;
  void leaveFunction() override;

private:
  struct Block {
    Usage Measurement::*usage;
    int64_t bytes;
  };
  struct PoolState {
    uint64_t vendorAllocations = 0;
    uint64_t reservedBytes = 0;
  };

  void add(Usage Measurement::*usage, uint64_t numCalls, int64_t bytes);

  std::mutex mutex;
  Measurement total;
  std::vector<Measurement> calls;
  unsigned numRunningCalls = 0;
  std::unordered_map<void *, Block> blocks;
  /// Pools that were not destroyed.
  std::unordered_map<DevmemPool *, PoolState> pools;
};

} // namespace devmem::jit

#endif // DEVMEM_JIT_METER_H
