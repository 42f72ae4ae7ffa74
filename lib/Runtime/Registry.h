//===- Registry.h - The process's back ends and pools -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_REGISTRY_H
#define DEVMEM_LIB_RUNTIME_REGISTRY_H

#include "Pool.h"

#include <deque>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

namespace devmem {

/// Names a pool's memory and kind as the caller did.
struct PoolKey {
  DevmemBackend backend;
  int32_t device;
  DevmemScope scope;
  DevmemPoolKind kind;
};

/// Owns every back end, opened memory and pool. It is never destroyed, so that
/// destructors of globals can still free.
///
/// Locks are taken in this order: `openMutex`, `poolsMutex`, a pool's.
class Registry {
public:
  static constexpr int32_t maxBackends = 16;

  static Registry &get();

  DevmemStatus addBackend(const DevmemBackendTable &table,
                          DevmemBackend &backend);
  DevmemStatus countDevices(DevmemBackend backend, int32_t &count);
  std::string describe(const PoolKey &key);

  DevmemStatus getMemory(const PoolKey &key, const Memory *&memory);
  DevmemStatus getDefaultPool(const PoolKey &key, Pool *&pool);
  /// Gives null, and starts no back end, if the pool does not exist.
  DevmemStatus findDefaultPool(const PoolKey &key, Pool *&pool);
  DevmemStatus createPool(const PoolKey &key,
                          const DevmemPoolProperties *properties, Pool *&pool);
  DevmemStatus destroyPool(DevmemPool *handle);
  /// Deletes a pool that has ended.
  void erasePool(Pool *pool);

  /// As Pool::recordStream, in whichever pool has `pointer`.
  DevmemStatus recordStream(const void *pointer, void *stream, bool &found);

  /// Releases the idle memory of the other pools on `pool`'s device.
  void releaseCompetitors(const Pool &pool);
  DevmemStatus trimAll();

private:
  struct Backend {
    DevmemBackendTable table;
    std::string name;
  };

  Registry();
  DevmemStatus checkBackend(DevmemBackend backend) const;
  /// Also gives `key` the device that its scope implies.
  DevmemStatus checkKey(PoolKey &key) const;
  DevmemStatus open(PoolKey key, const Memory *&memory);
  DevmemStatus makePool(const Memory &memory, DevmemPoolKind kind,
                        const DevmemPoolProperties *properties, Pool *&pool);
  void beforeFork();
  void afterFork(bool inChild);

  std::mutex openMutex;
  std::deque<Backend> backends;
  std::deque<Memory> memories;
  std::map<std::tuple<DevmemBackend, int32_t, DevmemScope>, const Memory *>
      opened;
  std::map<std::pair<const Memory *, DevmemPoolKind>, Pool *> defaultPools;

  std::mutex poolsMutex;
  std::vector<std::unique_ptr<Pool>> pools;
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_REGISTRY_H
