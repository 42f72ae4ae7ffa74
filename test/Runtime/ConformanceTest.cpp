//===- ConformanceTest.cpp - What every pool must do ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TestPool.h"

#include <cstring>
#include <future>
#include <thread>

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using Fields = DevmemPoolProperties;

namespace {
class Conformance : public testing::TestWithParam<Place> {
protected:
  void SetUp() override {
    int32_t count = 0;
    EXPECT_OK(devmemGetDeviceCount(place.backend, &count));
    if (place.device > 0 && place.device >= count)
      GTEST_SKIP() << "this OpenMP runtime has no second device";
  }
  void TearDown() override { expectNoCudaLeak(); }

  // The devices of libomptarget's host plugin have ordinary memory.
  bool isOnCuda() const {
    return place.backend == DEVMEM_BACKEND_CUDA &&
           place.scope != DEVMEM_SCOPE_HOST;
  }
  void fill(char *pointer, uint8_t value, size_t bytes) const {
    if (!isOnCuda())
      return (void)std::memset(pointer, value, bytes);
    CudaAccess cuda(place.device);
    EXPECT_CUDA(devmem::cuda::cuMemsetD8_v2(uintptr_t(pointer), value, bytes));
  }
  std::vector<uint8_t> read(const char *pointer, size_t bytes) const {
    std::vector<uint8_t> data(bytes);
    if (!isOnCuda())
      std::memcpy(data.data(), pointer, bytes);
    else
      EXPECT_CUDA(
          CudaAccess(place.device)
              ->memcpyAny(uintptr_t(data.data()), uintptr_t(pointer), bytes));
    return data;
  }

  const Place place = GetParam();
};

/// Adds what only a caching pool must do.
class Caching : public Conformance {};

TEST_P(Conformance, BlocksAreAlignedAndKeepTheirContents) {
  TestPool pool(place);
  std::vector<std::pair<char *, size_t>> blocks;
  for (size_t alignment : {0, 1, 64, 512, 4096, 1 << 21})
    for (size_t bytes : {1, 257, 5000, 300000}) {
      blocks.emplace_back(pool.allocate(bytes, nullptr, alignment), bytes);
      EXPECT_EQ(uintptr_t(blocks.back().first) %
                    std::max<size_t>(alignment, isOnCuda() ? 256 : 64),
                0u);
      fill(blocks.back().first, uint8_t(blocks.size()), bytes);
    }
  uint8_t value = 0;
  for (auto [pointer, bytes] : blocks) {
    EXPECT_TRUE(read(pointer, bytes) == std::vector<uint8_t>(bytes, ++value));
    pool.free(pointer);
  }
}

TEST_P(Conformance, NothingCostsNothing) {
  TestPool pool(place);
  EXPECT_EQ(pool.allocate(0), nullptr);
  pool.free(nullptr);
  EXPECT_EQ(pool.getStats().reservedBytes, 0u);
  EXPECT_EQ(pool.getStats().allocations + pool.getStats().frees, 0u);
}

TEST_P(Conformance, CountsBytesAndCalls) {
  TestPool pool(place);
  char *kept = pool.allocate(1024);
  pool.free(pool.allocate(4095));
  DevmemPoolStats stats = pool.getStats();
  EXPECT_EQ(stats.usedBytes, 1024u);
  EXPECT_EQ(stats.peakUsedBytes, 5120u);
  EXPECT_EQ(stats.allocations, 2u);
  EXPECT_EQ(stats.frees, 1u);
  bool naive = place.kind == DEVMEM_POOL_NAIVE;
  EXPECT_EQ(stats.reservedBytes, naive ? 1024 : mebibyte);
  EXPECT_EQ(stats.peakReservedBytes, naive ? 5120 : mebibyte);
  EXPECT_EQ(stats.vendorAllocations, naive ? 2u : 1u);
  EXPECT_EQ(stats.vendorFrees, naive ? 1u : 0u);

  int which = 0;
  for (uint64_t expected :
       {stats.usedBytes, stats.reservedBytes, stats.peakUsedBytes,
        stats.peakReservedBytes, stats.largestFreeBytes, stats.allocations,
        stats.frees, stats.vendorAllocations, stats.vendorFrees}) {
    uint64_t value;
    EXPECT_OK(devmemPoolGetStat(pool, DevmemStat(which++), &value));
    EXPECT_EQ(value, expected);
  }
  pool.trimTo(0);
  EXPECT_EQ(pool.getStats().largestFreeBytes, naive ? 0 : mebibyte - 1024);
  EXPECT_OK(devmemPoolResetPeaks(pool));
  EXPECT_EQ(pool.getStats().peakUsedBytes, 1024u);
  EXPECT_EQ(pool.getStats().peakReservedBytes, stats.reservedBytes);
  pool.free(kept);
}

TEST_P(Conformance, WrongFreesChangeNothing) {
  TestPool pool(place), other(place);
  char *live = pool.allocate(1024), *foreign = other.allocate(1024),
       *freed = pool.allocate(1024);
  pool.free(freed);
  EXPECT_FAILS(devmemPoolFree(pool, freed, nullptr), INVALID_ARGUMENT,
               "already been freed");
  EXPECT_FAILS(devmemPoolFree(pool, foreign, nullptr), INVALID_ARGUMENT,
               "not from this pool");
  EXPECT_FAILS(devmemPoolFree(pool, live + 256, nullptr), INVALID_ARGUMENT,
               "points into the allocation");
  EXPECT_EQ(pool.getStats().usedBytes, 1024u);
  char *first = pool.allocate(1024), *second = pool.allocate(1024);
  EXPECT_NE(first, second);
  for (char *pointer : {live, first, second})
    pool.free(pointer);
  other.free(foreign);
}

TEST_P(Conformance, LiveBlocksOutlastDestroy) {
  DevmemPool *pool;
  void *first, *second;
  EXPECT_OK(createPool(place, Properties(), pool));
  EXPECT_OK(devmemPoolAlloc(pool, 100, 0, nullptr, &first));
  EXPECT_OK(devmemPoolAlloc(pool, mebibyte, 0, nullptr, &second));
  fill(static_cast<char *>(first), 7, 100);
  EXPECT_OK(devmemPoolDestroy(pool));
  EXPECT_FAILS(devmemPoolDestroy(pool), INVALID_ARGUMENT,
               "already been destroyed");
  EXPECT_OK(devmemPoolFree(pool, second, nullptr));
  EXPECT_FAILS(devmemPoolAlloc(pool, mebibyte, 0, nullptr, &second),
               INVALID_ARGUMENT, "has been destroyed");
  EXPECT_THAT(read(static_cast<char *>(first), 100), Each(7));
  EXPECT_OK(devmemPoolFree(pool, first, nullptr));
  EXPECT_FAILS(devmemPoolDestroy(pool), INVALID_ARGUMENT,
               "already been destroyed");
}

TEST_P(Conformance, LimitIsExactAndNamed) {
  TestPool pool(place, Properties().set(&Fields::limitBytes, 4096));
  char *first = pool.allocate(3072);
  EXPECT_FAILS(pool.tryAllocate(2048), OUT_OF_MEMORY,
               "cannot allocate 2048 bytes");
  const DevmemFailure &failure = *devmemGetLastFailure();
  EXPECT_THAT(failure.message,
              AllOf(HasSubstr("used 3072 bytes"), HasSubstr("reserved "),
                    HasSubstr("largest free "),
                    HasSubstr("limit = 4096 bytes")));
  EXPECT_EQ(failure.bytes, 2048u);
  EXPECT_STREQ(failure.limitName, "limit");
  EXPECT_EQ(failure.limitValue, 4096u);
  pool.free(pool.allocate(1024));
  pool.free(first);
}

TEST_P(Conformance, RefusesRequestsThatAreTooLarge) {
  TestPool pool(place, Properties().set(&Fields::maxAllocationBytes, 1000));
  pool.free(pool.allocate(1000));
  EXPECT_FAILS(pool.tryAllocate(1001), OUT_OF_MEMORY,
               "max_allocation = 1000 bytes");
  TestPool unlimited(place);
  unlimited.free(unlimited.allocate(1));
  for (size_t bytes : {SIZE_MAX, SIZE_MAX - 255, SIZE_MAX / 2})
    EXPECT_FAILS(unlimited.tryAllocate(bytes), OUT_OF_MEMORY,
                 "no memory is this large");
  for (size_t alignment : {size_t(48), size_t(1) << 63})
    EXPECT_FAILS(unlimited.tryAllocate(1, alignment), INVALID_ARGUMENT,
                 "power of two");
}

TEST_P(Conformance, ZeroFillClearsReusedMemory) {
  TestPool pool(place, Properties().set(&Fields::zeroFill, 1));
  for (int round = 0; round < 2; ++round) {
    char *block = pool.allocate(1001);
    EXPECT_THAT(read(block, 1001), Each(0));
    fill(block, 0xff, 1001);
    pool.free(block);
  }
}

TEST_P(Conformance, WholeLimitFitsAfterAQuarterWasReserved) {
  for (size_t limit : {16 * mebibyte, 5 * mebibyte, 4 * kibibyte}) {
    TestPool pool(place, Properties()
                             .set(&Fields::limitBytes, limit)
                             .set(&Fields::initialBytes, limit / 4));
    pool.free(pool.allocate(256));
    pool.free(pool.allocate(limit));
    EXPECT_EQ(pool.getStats().peakReservedBytes, limit);
  }
}

TEST_P(Conformance, SmallBlockDoesNotPinAHugeOne) {
  TestPool pool(place, Properties().set(&Fields::limitBytes, 64 * mebibyte));
  pool.free(pool.allocate(50 * mebibyte));
  char *small = pool.allocate(100);
  pool.free(pool.allocate(54 * mebibyte));
  pool.free(small);
}

TEST_P(Caching, GrowingSizesStayBounded) {
  TestPool pool(place);
  constexpr size_t step = 16 * kibibyte, largest = 2000 * step;
  for (size_t bytes = step; bytes <= largest; bytes += step)
    pool.free(pool.allocate(bytes));
  EXPECT_LE(pool.getStats().peakReservedBytes,
            largest + largest / 8 + 6 * mebibyte);
  pool.trimTo(0);
  EXPECT_EQ(pool.getStats().reservedBytes, 0u);
}

TEST_P(Conformance, ThreadsFreeEachOthersBlocks) {
  TestPool pool(place);
  std::vector<char *> blocks[2];
  auto onTwoThreads = [](auto work) {
    std::thread other(work, 1);
    work(0);
    other.join();
  };
  onTwoThreads([&](int thread) {
    for (size_t i = 1; i <= 200; ++i)
      blocks[thread].push_back(pool.allocate(i * 256));
  });
  onTwoThreads([&](int thread) {
    for (char *block : blocks[1 - thread])
      pool.free(block);
  });
  EXPECT_EQ(pool.getStats().usedBytes, 0u);
  EXPECT_EQ(pool.getStats().peakUsedBytes, 200 * 201 * 256u);
}

TEST_P(Caching, SplitsAndMerges) {
  TestPool pool(place);
  pool.free(pool.allocate(8 * mebibyte));
  uint64_t calls = pool.getStats().vendorAllocations;
  char *parts[8];
  for (char *&part : parts)
    part = pool.allocate(mebibyte);
  for (int part : {1, 3, 2, 7, 0, 5, 4, 6})
    pool.free(parts[part]);
  pool.free(pool.allocate(8 * mebibyte));
  EXPECT_EQ(pool.getStats().vendorAllocations, calls);
}

TEST_P(Caching, RepeatedRoundsSettle) {
  TestPool pool(place);
  uint64_t calls = 0;
  for (int round = 0; round < 6; ++round) {
    char *window[5] = {};
    for (size_t i = 0; i < 100; ++i) {
      pool.free(window[i * i % 5]);
      window[i * i % 5] = pool.allocate((i * 7919 % 100 + 1) << (i % 3 * 8));
    }
    for (char *block : window)
      pool.free(block);
    if (round == 1)
      calls = pool.getStats().vendorAllocations;
  }
  EXPECT_EQ(pool.getStats().vendorAllocations, calls);
}

TEST_P(Caching, TrimKeepsWhatWasAskedAndWhatIsLive) {
  TestPool pool(place);
  char *blocks[5];
  for (char *&block : blocks)
    block = pool.allocate(4 * mebibyte);
  fill(blocks[2], 9, 100);
  for (int idle : {0, 1, 3, 4})
    pool.free(blocks[idle]);
  pool.trimTo(100 * mebibyte);
  EXPECT_EQ(pool.getStats().reservedBytes, 20 * mebibyte);
  pool.trimTo(11 * mebibyte);
  EXPECT_EQ(pool.getStats().reservedBytes, 12 * mebibyte);
  pool.trimTo(0);
  EXPECT_EQ(pool.getStats().reservedBytes, 4 * mebibyte);
  EXPECT_THAT(read(blocks[2], 100), Each(9));
  pool.free(blocks[2]);
}

TEST_P(Caching, OtherThreadsIdleMemoryIsUsedAndTrimmed) {
  TestPool pool(place);
  std::promise<void> filled, checked;
  std::thread other([&] {
    for (int i = 0; i < (isOnCuda() ? 1 : 5000); ++i)
      pool.free(pool.allocate(8 * mebibyte));
    filled.set_value();
    checked.get_future().wait();
  });
  filled.get_future().wait();
  pool.free(pool.allocate(6 * mebibyte));
  EXPECT_EQ(pool.getStats().peakReservedBytes, 8 * mebibyte);
  pool.trimTo(0);
  EXPECT_EQ(pool.getStats().reservedBytes, 0u);
  checked.set_value();
  other.join();
}

TEST_P(Caching, InitialReservationServesAllSizesAndThreads) {
  TestPool pool(place, Properties().set(&Fields::initialBytes, 8 * mebibyte));
  DevmemPoolStats before = pool.getStats();
  EXPECT_EQ(before.reservedBytes, 8 * mebibyte);
  char *small = pool.allocate(100);
  std::thread([&] { pool.free(pool.allocate(5 * mebibyte)); }).join();
  pool.free(small);
  pool.free(pool.allocate(8 * mebibyte));
  EXPECT_EQ(pool.getStats().vendorAllocations, before.vendorAllocations);
}

TEST_P(Caching, FreeReleasesDownToTheThreshold) {
  TestPool pool(place,
                Properties().set(&Fields::releaseThresholdBytes, 8 * mebibyte));
  char *blocks[5];
  for (char *&block : blocks)
    block = pool.allocate(4 * mebibyte);
  for (char *block : blocks)
    pool.free(block);
  EXPECT_EQ(pool.getStats().reservedBytes, 8 * mebibyte);
}

std::vector<Place> listPlaces(std::vector<DevmemPoolKind> kinds) {
  std::vector<Place> places;
  for (DevmemPoolKind kind : kinds) {
    places.push_back({DEVMEM_BACKEND_HOST, 0, DEVMEM_SCOPE_HOST, kind});
    for (DevmemBackend backend : {DEVMEM_BACKEND_OPENMP, DEVMEM_BACKEND_CUDA}) {
      places.push_back({backend, 0, DEVMEM_SCOPE_DEVICE, kind});
      for (DevmemScope scope :
           {DEVMEM_SCOPE_DEVICE, DEVMEM_SCOPE_MANAGED, DEVMEM_SCOPE_PINNED})
        places.push_back({backend, 1, scope, kind});
      places.push_back({backend, 0, DEVMEM_SCOPE_HOST, kind});
    }
  }
  return places;
}

std::string getName(const testing::TestParamInfo<Place> &info) {
  const char *backends[] = {"Host", "OpenMP", "Cuda"},
             *scopes[] = {"Device", "Managed", "Pinned", "Host"},
             *kinds[] = {"Naive", "Caching"};
  const Place &place = info.param;
  return backends[place.backend] + std::to_string(place.device) +
         scopes[place.scope] + kinds[place.kind];
}

INSTANTIATE_TEST_SUITE_P(, Conformance,
                         testing::ValuesIn(listPlaces({DEVMEM_POOL_NAIVE,
                                                       DEVMEM_POOL_CACHING})),
                         getName);
INSTANTIATE_TEST_SUITE_P(, Caching,
                         testing::ValuesIn(listPlaces({DEVMEM_POOL_CACHING})),
                         getName);
} // namespace
