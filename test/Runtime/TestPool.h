//===- TestPool.h - A pool for one test -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TEST_RUNTIME_TESTPOOL_H
#define DEVMEM_TEST_RUNTIME_TESTPOOL_H

#include "Calls.h"
#include "FakeCuda.h"
#include "devmem/Runtime/Runtime.h"

#include <gmock/gmock.h>

#define EXPECT_OK(call) EXPECT_EQ(call, DEVMEM_SUCCESS) << devmemGetLastError()

/// The call must fail with `status`, and a message that contains `text`.
#define EXPECT_FAILS(call, status, text)                                       \
  do {                                                                         \
    EXPECT_EQ(call, DEVMEM_ERROR_##status);                                    \
    EXPECT_THAT(devmemGetLastError(), testing::HasSubstr(text));               \
  } while (false)

constexpr size_t kibibyte = 1024, mebibyte = 1024 * kibibyte;

struct Place {
  DevmemBackend backend = DEVMEM_BACKEND_HOST;
  int32_t device = 0;
  DevmemScope scope = DEVMEM_SCOPE_DEVICE;
  DevmemPoolKind kind = DEVMEM_POOL_CACHING;
};

/// Builds DevmemPoolProperties.
struct Properties : DevmemPoolProperties {
  Properties()
      : DevmemPoolProperties{sizeof(DevmemPoolProperties), 0, 0, 0, 0, 0} {}
  Properties &set(uint64_t DevmemPoolProperties::*field, uint64_t value) {
    this->*field = value;
    return *this;
  }
};

inline DevmemStatus createPool(Place place,
                               const DevmemPoolProperties &properties,
                               DevmemPool *&pool) {
  return devmemPoolCreate(place.backend, place.device, place.scope, place.kind,
                          &properties, &pool);
}

class TestPool {
public:
  explicit TestPool(Place place = {}, const Properties &properties = {}) {
    EXPECT_OK(createPool(place, properties, pool));
  }
  TestPool(const TestPool &) = delete;
  ~TestPool() { destroy(); }
  operator DevmemPool *() const { return pool; }

  void destroy() {
    EXPECT_OK(devmemPoolDestroy(pool));
    pool = nullptr;
  }
  char *allocate(size_t bytes, void *stream = nullptr, size_t alignment = 0) {
    void *pointer = nullptr;
    EXPECT_OK(devmemPoolAlloc(pool, bytes, alignment, stream, &pointer));
    return static_cast<char *>(pointer);
  }
  /// For a request that should fail.
  DevmemStatus tryAllocate(size_t bytes, size_t alignment = 0) {
    void *pointer = this;
    DevmemStatus status =
        devmemPoolAlloc(pool, bytes, alignment, nullptr, &pointer);
    EXPECT_EQ(pointer, this);
    return status;
  }
  void free(void *pointer, void *stream = nullptr) {
    EXPECT_OK(devmemPoolFree(pool, pointer, stream));
  }
  void trimTo(size_t bytes) { EXPECT_OK(devmemPoolTrimTo(pool, bytes)); }
  DevmemPoolStats getStats() const {
    DevmemPoolStats stats{};
    stats.structSize = sizeof stats;
    EXPECT_OK(devmemPoolGetStats(pool, &stats));
    return stats;
  }

private:
  DevmemPool *pool = nullptr;
};

/// Lets a test call the fake driver itself, on one device.
class CudaAccess {
public:
  explicit CudaAccess(int device = 0)
      : driver(*devmem::cuda::getDriver(error)),
        scope(driver, driver.getPrimaryContext(device, error)) {}
  const devmem::cuda::Driver *operator->() const { return &driver; }

private:
  std::string error;
  const devmem::cuda::Driver &driver;
  devmem::cuda::ContextScope scope;
};

#define EXPECT_CUDA(call) EXPECT_EQ(int(call), 0)

inline void expectNoCudaLeak() {
  FakeCudaUsage usage = fakeCudaGetUsage();
  EXPECT_EQ(usage.deviceBytes, 0u);
  EXPECT_EQ(usage.allocations, 0u);
  EXPECT_EQ(usage.addressRanges, 0u);
  EXPECT_EQ(usage.physicalHandles, 0u);
  EXPECT_EQ(usage.events, 0u);
}

#endif // DEVMEM_TEST_RUNTIME_TESTPOOL_H
