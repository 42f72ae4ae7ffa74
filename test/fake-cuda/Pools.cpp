//===- Pools.cpp - Stream-ordered pools -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A pool only keeps accounts. Each allocation has addresses of its own, so
// that a use after its free is always caught.
//
//===----------------------------------------------------------------------===//

#include "Internal.h"

#include <algorithm>
#include <cstring>
#include <list>

namespace devmem::cuda {

static constexpr uint64_t growthStep = 32 << 20;

struct OpaqueMemPool {
  struct PendingFree {
    Clock freed;
    uint64_t size;
  };

  /// Bytes that work at `clock` cannot reuse.
  uint64_t getBusyBytes(const Clock &clock) {
    pendingFrees.remove_if([](auto &free) { return isCovered(free.freed); });
    uint64_t bytes = used;
    for (PendingFree &free : pendingFrees)
      bytes += isCovered(free.freed, clock) ? 0 : free.size;
    return bytes;
  }

  bool tryGrowTo(uint64_t bytes) {
    if (bytes <= reserved)
      return true;
    bytes = roundUp(bytes, growthStep);
    if (bytes > maxSize || !tryCharge(device, bytes - reserved))
      return false;
    reserved = bytes;
    reservedHigh = std::max(reservedHigh, reserved);
    return true;
  }

  void trimTo(uint64_t keep) {
    if (keep >= reserved)
      return;
    keep = std::min(reserved,
                    roundUp(std::max(keep, getBusyBytes({})), growthStep));
    refund(device, reserved - keep);
    reserved = keep;
  }

  int device = 0;
  bool isDefault = false, isDestroyed = false;
  int reusePolicies[3] = {1, 1, 1};
  uint64_t maxSize = UINT64_MAX, threshold = 0;
  uint64_t reserved = 0, reservedHigh = 0, used = 0, usedHigh = 0;
  std::list<PendingFree> pendingFrees;
};

static auto &pools = immortal<std::list<OpaqueMemPool>>();

static Status enterPools(const char *call, const std::function<void()> &body) {
  return enter(call, Needs::Context, [&] {
    require(!getSwitches().noPools, Status::NotSupported);
    body();
  });
}

static OpaqueMemPool &lookUp(MemPool handle) {
  require(std::any_of(pools.begin(), pools.end(), [&](OpaqueMemPool &pool) {
    return &pool == handle && !pool.isDestroyed;
  }));
  return *handle;
}

static MemPool getDefaultPool(int device) {
  require(isDevice(device), Status::InvalidDevice);
  for (OpaqueMemPool &pool : pools)
    if (pool.isDefault && pool.device == device)
      return &pool;
  OpaqueMemPool &pool = pools.emplace_back();
  pool.device = device;
  pool.isDefault = true;
  return &pool;
}

static void completeDestructions() {
  pools.remove_if([](OpaqueMemPool &pool) {
    if (!pool.isDestroyed || pool.getBusyBytes({}))
      return false;
    refund(pool.device, pool.reserved);
    return true;
  });
}

void applyReleaseThresholds() {
  completeDestructions();
  for (OpaqueMemPool &pool : pools)
    pool.trimTo(pool.threshold);
}

void freeToPool(Allocation &allocation) {
  if (allocation.pool)
    allocation.pool->used -= allocation.size;
  release(allocation);
  completeDestructions();
}

void countPools(FakeCudaUsage &usage) {
  for (OpaqueMemPool &pool : pools)
    usage.pools += !pool.isDefault && !pool.isDestroyed;
}

Status cuMemPoolCreate(MemPool *handle, const MemPoolProps *props) {
  return enterPools(__func__, [&] {
    require(props->allocType == allocationTypePinned && !props->handleTypes &&
            props->location.type == locationTypeDevice &&
            isDevice(props->location.id));
    bool hasMaxSize = getSwitches().version >= firstVersionWithPoolMaxSize;
    faultUnless(!props->usage && !props->win32SecurityAttributes &&
                    (hasMaxSize || !props->maxSize) &&
                    std::count(props->reserved, std::end(props->reserved), 0) ==
                        sizeof(props->reserved),
                "reserved bytes of the properties are not zero");
    OpaqueMemPool &pool = pools.emplace_back();
    pool.device = props->location.id;
    if (props->maxSize && props->maxSize < UINT64_MAX - growthStep)
      pool.maxSize = roundUp(props->maxSize, growthStep);
    *handle = &pool;
  });
}

Status cuMemPoolDestroy(MemPool pool) {
  return enterPools(__func__, [&] {
    require(!lookUp(pool).isDefault);
    pool->isDestroyed = true;
    completeDestructions();
  });
}

Status cuMemPoolTrimTo(MemPool pool, size_t keep) {
  return enterPools(__func__, [&] { lookUp(pool).trimTo(keep); });
}

/// Exactly this many bytes are read or written, so a sanitizer sees a variable
/// that is too narrow.
static std::pair<void *, size_t> getField(OpaqueMemPool &pool,
                                          MemPoolAttribute attribute) {
  auto number = static_cast<int>(attribute);
  require(number >= 1 && number <= 8);
  if (number <= 3)
    return {&pool.reusePolicies[number - 1], sizeof(int)};
  uint64_t *fields[] = {&pool.threshold, &pool.reserved, &pool.reservedHigh,
                        &pool.used, &pool.usedHigh};
  return {fields[number - 4], sizeof(uint64_t)};
}

Status cuMemPoolSetAttribute(MemPool handle, MemPoolAttribute attribute,
                             void *value) {
  return enterPools(__func__, [&] {
    requireNoCapture();
    OpaqueMemPool &pool = lookUp(handle);
    auto [field, size] = getField(pool, attribute);
    require(field != &pool.reserved && field != &pool.used);
    if (field == &pool.reservedHigh || field == &pool.usedHigh)
      require(*static_cast<uint64_t *>(value) == 0);
    std::memcpy(field, value, size);
  });
}

Status cuMemPoolGetAttribute(MemPool pool, MemPoolAttribute attribute,
                             void *value) {
  return enterPools(__func__, [&] {
    requireNoCapture();
    auto [field, size] = getField(lookUp(pool), attribute);
    std::memcpy(value, field, size);
  });
}

Status cuDeviceGetDefaultMemPool(MemPool *pool, Device device) {
  return enterPools(__func__, [&] { *pool = getDefaultPool(device); });
}

static DevicePtr allocateAsync(OpaqueMemPool &pool, size_t size,
                               Stream stream) {
  traceBytes(size);
  require(size != 0);
  require(size <= getSwitches().capacity, Status::OutOfMemory);
  checkDevice(pool.device, "the pool");
  if (isCapturing(stream))
    return captureAllocation(pool.device, size, stream);
  // As a last resort the driver may wait for other streams' frees.
  bool mayInsertWaits = pool.reusePolicies[2];
  require(pool.tryGrowTo(pool.getBusyBytes(getClock(stream)) + size) ||
              (mayInsertWaits && pool.tryGrowTo(pool.used + size)),
          Status::OutOfMemory);
  pool.used += size;
  pool.usedHigh = std::max(pool.usedHigh, pool.used);
  pool.reservedHigh = std::max(pool.reservedHigh, pool.reserved);
  Allocation &allocation = allocate(Family::Pool, pool.device, size);
  allocation.pool = &pool;
  allocation.allocated = submit(stream, {{}, [] {}});
  return allocation.address;
}

Status cuMemAllocFromPoolAsync(DevicePtr *address, size_t size, MemPool pool,
                               Stream stream) {
  return enterPools(
      __func__, [&] { *address = allocateAsync(lookUp(pool), size, stream); });
}

Status cuMemAllocAsync(DevicePtr *address, size_t size, Stream stream) {
  return enterPools(__func__, [&] {
    *address = allocateAsync(*getDefaultPool(getCurrentDevice()), size, stream);
  });
}

Status cuMemFreeAsync(DevicePtr address, Stream stream) {
  return enterPools(__func__, [&] {
    if (isCapturing(stream))
      return captureFree(address, stream);
    Allocation &allocation = getForFree(address);
    faultUnless(allocation.family == Family::Pool,
                "the memory came from another family of calls");
    // A graph keeps its addresses for its next launch.
    auto releaseIt = [address, graphOwner = allocation.graphOwner.lock()] {
      if (Allocation *freed = findAllocation(address); freed && !graphOwner)
        release(*freed);
    };
    checkUsesPrecede(allocation, getClock(stream));
    allocation.isFreed = true;
    Clock freed = submit(stream, {{}, releaseIt});
    if (MemPool pool = allocation.pool) {
      pool->used -= allocation.size;
      pool->pendingFrees.push_back({freed, allocation.size});
    }
  });
}

} // namespace devmem::cuda
