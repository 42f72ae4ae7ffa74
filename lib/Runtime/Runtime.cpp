//===- Runtime.cpp - C API of the devmem runtime --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Runtime/Runtime.h"

#include "CachingPool.h"
#include "Failure.h"
#include "OpenMPLibrary.h"
#include "Registry.h"
#include "Tickets.h"

#include <algorithm>
#include <atomic>
#include <cstring>

using namespace devmem;

static Pool &unwrap(DevmemPool *pool) { return *static_cast<Pool *>(pool); }

DevmemStatus devmemRegisterBackend(const DevmemBackendTable *table,
                                   DevmemBackend *backend) {
  const char *action = "register a back end";
  if (!table || !backend)
    return refuse(action, "an argument is NULL");
  return guard([&] {
    DevmemStatus status = Registry::get().addBackend(*table, *backend);
    return status ? publish(status, action, DEVMEM_HOST_DEVICE, 0) : status;
  });
}

DevmemStatus devmemBackendFail(DevmemStatus status, int32_t vendorError,
                               const char *message) {
  guard([&] { return fail(status, message ? message : "", vendorError); });
  return status;
}

DevmemStatus devmemGetDeviceCount(DevmemBackend backend, int32_t *count) {
  const char *action = "count devices";
  if (!count)
    return refuse(action, "the result pointer is NULL");
  return guard([&] {
    int32_t counted = 0;
    if (DevmemStatus status = Registry::get().countDevices(backend, counted))
      return publish(status, action, DEVMEM_HOST_DEVICE, 0);
    *count = counted;
    return DEVMEM_SUCCESS;
  });
}

DevmemStatus devmemPreferOpenMPLibrary(const char *path) {
  return guard([&] {
    preferOpenMPLibrary(path);
    return DEVMEM_SUCCESS;
  });
}

DevmemStatus devmemFindOpenMPSymbol(const char *name, void **address) {
  const char *action = "find an OpenMP symbol";
  if (!name || !address)
    return refuse(action, "the name or the result pointer is NULL");
  return guard([&] {
    DevmemStatus status = findOpenMPSymbol(name, *address);
    return status ? publish(status, action, DEVMEM_HOST_DEVICE, 0) : status;
  });
}

static DevmemStatus publishNoPool(DevmemStatus status, const PoolKey &key) {
  return publish(status, "create a pool of " + Registry::get().describe(key),
                 key.device, 0);
}

/// Where the default pool for a key is remembered; null if there is no room.
static std::atomic<DevmemPool *> *findDefaultSlot(const PoolKey &key) {
  constexpr uint32_t devices = 64, scopes = 4, kinds = 2;
  static std::atomic<DevmemPool *> slots[Registry::maxBackends][devices][scopes]
                                        [kinds];
  uint32_t device =
      key.scope == DEVMEM_SCOPE_HOST ? 0 : uint32_t(key.device) + 1;
  if (uint32_t(key.backend) >= Registry::maxBackends || device >= devices ||
      uint32_t(key.scope) >= scopes || uint32_t(key.kind) >= kinds)
    return nullptr;
  return &slots[key.backend][device][key.scope][key.kind];
}

[[gnu::noinline]] static DevmemStatus
getDefaultSlowly(DevmemBackend backend, int32_t device, DevmemScope scope,
                 DevmemPoolKind kind, DevmemPool **pool) {
  if (!pool)
    return refuse("get a default pool", "the result pointer is NULL");
  return guard([&] {
    PoolKey key{backend, device, scope, kind};
    Pool *found;
    if (DevmemStatus status = Registry::get().getDefaultPool(key, found))
      return publishNoPool(status, key);
    if (auto *slot = findDefaultSlot(key))
      slot->store(found, std::memory_order_release);
    *pool = found;
    return DEVMEM_SUCCESS;
  });
}

DevmemStatus devmemPoolGetDefault(DevmemBackend backend, int32_t device,
                                  DevmemScope scope, DevmemPoolKind kind,
                                  DevmemPool **pool) {
  auto *slot = findDefaultSlot({backend, device, scope, kind});
  DevmemPool *known = slot ? slot->load(std::memory_order_acquire) : nullptr;
  if (DEVMEM_UNLIKELY(!known || !pool))
    return getDefaultSlowly(backend, device, scope, kind, pool);
  *pool = known;
  return DEVMEM_SUCCESS;
}

DevmemStatus devmemPoolFindDefault(DevmemBackend backend, int32_t device,
                                   DevmemScope scope, DevmemPoolKind kind,
                                   DevmemPool **pool) {
  const char *action = "find a default pool";
  if (!pool)
    return refuse(action, "the result pointer is NULL");
  return guard([&] {
    Pool *found;
    if (DevmemStatus status = Registry::get().findDefaultPool(
            {backend, device, scope, kind}, found))
      return publish(status, action, device, 0);
    *pool = found;
    return DEVMEM_SUCCESS;
  });
}

DevmemStatus devmemPoolCreate(DevmemBackend backend, int32_t device,
                              DevmemScope scope, DevmemPoolKind kind,
                              const DevmemPoolProperties *properties,
                              DevmemPool **pool) {
  if (!pool)
    return refuse("create a pool", "the result pointer is NULL");
  return guard([&] {
    PoolKey key{backend, device, scope, kind};
    Pool *made;
    if (DevmemStatus status = Registry::get().createPool(key, properties, made))
      return publishNoPool(status, key);
    *pool = made;
    return DEVMEM_SUCCESS;
  });
}

DevmemStatus devmemPoolDestroy(DevmemPool *pool) {
  if (!pool)
    return DEVMEM_SUCCESS;
  return guard([&] {
    DevmemStatus status = Registry::get().destroyPool(pool);
    return status ? publish(status, "destroy a pool", DEVMEM_HOST_DEVICE, 0)
                  : status;
  });
}

[[gnu::noinline]] static DevmemStatus
allocateSlowly(DevmemPool *pool, size_t bytes, size_t alignment, void *stream,
               void **pointer) {
  if (!pool || !pointer)
    return refuse("allocate", "the pool or the result pointer is NULL");
  return guard([&] {
    const Memory &memory = unwrap(pool).memory;
    if (DevmemStatus status =
            unwrap(pool).allocate(bytes, alignment, stream, *pointer))
      return publish(
          status, "allocate " + formatBytes(bytes) + " of " + memory.describe(),
          memory.info.device, bytes);
    return DEVMEM_SUCCESS;
  });
}

static Heap *findOwnHeap(DevmemPool *pool) {
  return pool && pool->kind == DEVMEM_POOL_CACHING
             ? static_cast<CachingPool *>(pool)->findOwnHeap()
             : nullptr;
}

// An allocation or a free tries three paths in turn: the heap's newest block,
// the rest of the heap, the pool. Each is a function that jumps to the next, so
// that the first needs no stack frame.

[[gnu::noinline]] static DevmemStatus
allocateInHeap(DevmemPool *pool, size_t bytes, size_t alignment, void *stream,
               void **pointer, Heap &heap) {
  bool done = heap.lock.tryEnter() &&
              static_cast<CachingPool *>(pool)->isOrdinary(bytes, alignment) &&
              heap.tryAllocate(bytes, alignment, *pointer);
  heap.lock.leave();
  return DEVMEM_LIKELY(done)
             ? DEVMEM_SUCCESS
             : allocateSlowly(pool, bytes, alignment, stream, pointer);
}

DevmemStatus devmemPoolAlloc(DevmemPool *pool, size_t bytes, size_t alignment,
                             void *stream, void **pointer) {
  Heap *heap = findOwnHeap(pool);
  if (DEVMEM_UNLIKELY(!heap || !pointer))
    return allocateSlowly(pool, bytes, alignment, stream, pointer);
  if (!heap->lock.tryEnterUnfenced() ||
      !heap->tryReuseNewest(bytes, alignment, *pointer))
    return allocateInHeap(pool, bytes, alignment, stream, pointer, *heap);
  heap->lock.leave();
  return DEVMEM_SUCCESS;
}

[[gnu::noinline]] static DevmemStatus freeSlowly(DevmemPool *pool,
                                                 void *pointer, void *stream) {
  if (!pointer)
    return DEVMEM_SUCCESS;
  if (!pool)
    return refuse("free", "the pool is NULL");
  return guard([&] {
    const Memory &memory = unwrap(pool).memory;
    bool ended = false;
    DevmemStatus status = unwrap(pool).deallocate(pointer, stream, ended);
    if (ended)
      Registry::get().erasePool(&unwrap(pool));
    if (status)
      publish(status,
              "free " + formatAddress(pointer) + " to a pool of " +
                  memory.describe(),
              memory.info.device, 0);
    return status;
  });
}

[[gnu::noinline]] static DevmemStatus
freeInHeap(DevmemPool *pool, void *pointer, void *stream, Heap &heap) {
  bool done = heap.lock.tryEnter() && heap.tryFree(toAddress(pointer));
  heap.lock.leave();
  return DEVMEM_LIKELY(done) ? DEVMEM_SUCCESS
                             : freeSlowly(pool, pointer, stream);
}

DevmemStatus devmemPoolFree(DevmemPool *pool, void *pointer, void *stream) {
  Heap *heap = findOwnHeap(pool);
  if (DEVMEM_UNLIKELY(!heap || !pointer))
    return freeSlowly(pool, pointer, stream);
  if (!heap->lock.tryEnterUnfenced() ||
      !heap->tryFreeNewest(toAddress(pointer)))
    return freeInHeap(pool, pointer, stream, *heap);
  heap->lock.leave();
  return DEVMEM_SUCCESS;
}

DevmemStatus devmemPoolRecordStream(DevmemPool *pool, const void *pointer,
                                    void *stream) {
  return guard([&] {
    bool found = false;
    DevmemStatus status =
        pool ? unwrap(pool).recordStream(pointer, stream, found)
             : Registry::get().recordStream(pointer, stream, found);
    if (!status && !found)
      status = fail(DEVMEM_ERROR_UNSUPPORTED,
                    "it is not in a caching pool of CUDA memory");
    return status ? publish(status,
                            "record a stream for " + formatAddress(pointer),
                            DEVMEM_HOST_DEVICE, 0)
                  : status;
  });
}

DevmemStatus devmemPoolTrimTo(DevmemPool *pool, size_t bytesToKeep) {
  if (!pool)
    return refuse("trim", "the pool is NULL");
  return guard([&] {
    const Memory &memory = unwrap(pool).memory;
    if (unwrap(pool).isOnCuda())
      Tickets::get().waitForAll();
    if (DevmemStatus status = unwrap(pool).trimTo(bytesToKeep))
      return publish(status, "trim a pool of " + memory.describe(),
                     memory.info.device, 0);
    return DEVMEM_SUCCESS;
  });
}

DevmemStatus devmemTrimAll(void) {
  return guard([] {
    Tickets::get().waitForAll();
    DevmemStatus status = Registry::get().trimAll();
    return status ? publish(status, "trim every pool", DEVMEM_HOST_DEVICE, 0)
                  : status;
  });
}

DevmemStatus devmemPoolGetInfo(DevmemPool *pool, DevmemPoolInfo *info) {
  if (!pool || !info)
    return refuse("describe a pool", "the pool or the result pointer is NULL");
  const Memory &memory = unwrap(pool).memory;
  *info = {memory.backend, memory.info.device, memory.scope, pool->kind};
  return DEVMEM_SUCCESS;
}

/// What asynchronous calls have finished with does not count as used.
static DevmemPoolStats getStats(Pool &pool) {
  if (pool.isOnCuda())
    guard([] {
      Tickets::get().poll();
      return DEVMEM_SUCCESS;
    });
  return pool.getStats();
}

DevmemStatus devmemPoolGetStats(DevmemPool *pool, DevmemPoolStats *stats) {
  const char *action = "get statistics";
  if (!pool || !stats)
    return refuse(action, "the pool or the result pointer is NULL");
  if (!stats->structSize || stats->structSize % sizeof(uint64_t))
    return refuse(action, "set structSize to sizeof(DevmemPoolStats)");
  DevmemPoolStats now = getStats(unwrap(pool));
  now.structSize = stats->structSize;
  std::memcpy(stats, &now, std::min<uint64_t>(now.structSize, sizeof now));
  return DEVMEM_SUCCESS;
}

DevmemStatus devmemPoolGetStat(DevmemPool *pool, DevmemStat which,
                               uint64_t *value) {
  using Stats = DevmemPoolStats;
  static constexpr uint64_t Stats::*fields[] = {&Stats::usedBytes,
                                                &Stats::reservedBytes,
                                                &Stats::peakUsedBytes,
                                                &Stats::peakReservedBytes,
                                                &Stats::largestFreeBytes,
                                                &Stats::allocations,
                                                &Stats::frees,
                                                &Stats::vendorAllocations,
                                                &Stats::vendorFrees};
  const char *action = "get a statistic";
  if (!pool || !value)
    return refuse(action, "the pool or the result pointer is NULL");
  if (size_t(which) >= std::size(fields))
    return refuse(action, "it is not a DevmemStat");
  *value = getStats(unwrap(pool)).*fields[which];
  return DEVMEM_SUCCESS;
}

DevmemStatus devmemPoolResetPeaks(DevmemPool *pool) {
  if (!pool)
    return refuse("reset peaks", "the pool is NULL");
  unwrap(pool).resetPeaks();
  return DEVMEM_SUCCESS;
}

const DevmemFailure *devmemGetLastFailure(void) { return &lastFailure(); }

const char *devmemGetLastError(void) { return lastFailure().message; }
