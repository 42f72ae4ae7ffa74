//===- NaivePool.h - A pool that keeps nothing ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_NAIVEPOOL_H
#define DEVMEM_LIB_RUNTIME_NAIVEPOOL_H

#include "Pool.h"

#include <unordered_map>
#include <vector>

namespace devmem {

/// Makes one vendor call for each allocation and each free.
class NaivePool final : public Pool {
public:
  NaivePool(const Memory &memory, const Settings &settings)
      : Pool(DEVMEM_POOL_NAIVE, memory, settings) {}

private:
  struct Allocation {
    Chunk chunk;
    size_t usedBytes;
    size_t reservedBytes;
    bool captured;
  };

  DevmemStatus take(const Request &request, Address &address) override;
  DevmemStatus give(Address address, const StreamPoint &point) override;

  DevmemStatus finish() override;
  void restartPeak() override { stats.peakUsedBytes = stats.usedBytes; }

  DevmemStatus waitFor(void *stream);
  DevmemStatus returnToVendor(const Allocation &allocation);

  std::unordered_map<Address, Allocation> live;
  /// Freed blocks that a captured graph uses again at each launch.
  std::vector<Allocation> heldForGraphs;
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_NAIVEPOOL_H
