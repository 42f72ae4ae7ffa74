//===- RulesTest.cpp - Each rule of the fake driver fires -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fixture.h"

#include <dlfcn.h>
#include <thread>

/// Checks a condition in a new process, in which the driver has not started.
#define EXPECT_IN_NEW_PROCESS(...)                                             \
  GTEST_FLAG_SET(death_test_style, "threadsafe");                              \
  EXPECT_EXIT(std::exit(!(__VA_ARGS__)), ExitedWithCode(0), "")

TEST(FakeLibrary, ExportsOnlyTheNamesThatDevmemMayUse) {
  EXPECT_NE(dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"), nullptr);
  for (const char *name : {"cuMemAlloc", "cuMemFree", "cuMemAllocAsync_ptsz",
                           "cuCtxCreate_v2", "cuGetProcAddress"})
    EXPECT_EQ(dlsym(RTLD_DEFAULT, name), nullptr) << name;
}

TEST(FakeLibrary, RefusesCallsBeforeInit) {
  int value;
  EXPECT_IN_NEW_PROCESS(cuDeviceGetCount(&value) == Status::NotInitialized &&
                        cuDriverGetVersion(&value) == Status::Success &&
                        cuInit(1) == Status::InvalidValue);
}

TEST(FakeLibrary, RefusesCallsFromEarlierExitHandlers) {
  auto handler = [] { std::_Exit(cuInit(0) != Status::Deinitialized); };
  EXPECT_IN_NEW_PROCESS(std::atexit(handler), cuInit(0), false);
}

TEST(FakeLibrary, ListsLeaksAndUnbalancedStacksAtExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto leak = [](auto makeCurrent) {
    Context context;
    DevicePtr memory;
    fakeCudaSet("LEAKS", 2);
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    makeCurrent(context);
    cuMemAlloc_v2(&memory, 1);
    std::exit(0);
  };
  EXPECT_DEATH(leak(cuCtxSetCurrent), "leaked 1 allocations");
  EXPECT_DEATH(leak(cuCtxPushCurrent_v2), "unbalanced context stack");
}

TEST_F(FakeDriver, RefusesAForkedChild) {
  GTEST_FLAG_SET(death_test_style, "fast");
  EXPECT_EXIT(std::exit(static_cast<int>(cuInit(0))), ExitedWithCode(3), "");
}

TEST_F(FakeDriver, KeepsAContextStackForEachThread) {
  DevicePtr other;
  std::thread([&] { EXPECT_STATUS(cuMemAlloc_v2(&other, 1), 201); }).join();
  fakeCudaSet("LENIENT", 1);
  std::thread([&] { OK(cuMemAlloc_v2(&other, 1)); }).join();
  EXPECT_DEATH((cuCtxPopCurrent_v2(nullptr), cuCtxPopCurrent_v2(nullptr)),
               "unbalanced");

  OK(cuCtxSetCurrent(contexts[1]));
  EXPECT_DEATH(cuMemFree_v2(memory), "belongs to device 0");
  EXPECT_DEATH(cuMemsetD8_v2(memory, 0, 1), "belongs to device 0");
  EXPECT_DEATH(cuStreamSynchronize(first), "belongs to device 0");
  EXPECT_STATUS(cuEventRecord(event, makeStream()), 400);
}

TEST_F(FakeDriver, LastReleaseTakesAllMemory) {
  OK(cuDevicePrimaryCtxRelease_v2(0));
  EXPECT_STATUS(cuCtxSynchronize(), 709);
  OK(cuDevicePrimaryCtxRetain(&contexts[0], 0));
  EXPECT_DEATH(readWord(memory), "not allocated");
}

TEST_F(FakeDriver, OnlyPinnedAndManagedMemoryIsReadable) {
  auto read = [](auto address) { return *(volatile uint8_t *)address; };
  EXPECT_DEATH(read(memory), "");
  DevicePtr managed;
  void *pinned;
  OK(cuMemAllocManaged(&managed, 8, memAttachGlobal));
  OK(cuMemHostAlloc(&pinned, 8, memHostPortable));
  EXPECT_EQ(read(managed), fakeCudaPoison);
  EXPECT_EQ(read(pinned), fakeCudaPoison);
  OK(cuMemFree_v2(managed));
  EXPECT_DEATH(read(managed), "");
}

TEST_F(FakeDriver, PromisesNoMoreThanTheDriver) {
  EXPECT_EQ(memory % 512, 256u);
  EXPECT_EQ(readWord(memory + 1020), 0x01010101u * fakeCudaPoison);
  DevicePtr untouched = 7;
  EXPECT_STATUS(cuMemAlloc_v2(&untouched, 0), 1);
  EXPECT_STATUS(cuMemAllocManaged(&untouched, 8, 0), 1);
  EXPECT_STATUS(cuMemAlloc_v2(&untouched, SIZE_MAX), 2);
  EXPECT_EQ(untouched, 7u);
}

TEST_F(FakeDriver, FaultsOnBadFrees) {
  EXPECT_DEATH(cuMemFree_v2(0), "null");
  EXPECT_DEATH(cuMemFree_v2(memory + 8), "interior");
  EXPECT_DEATH(cuMemFreeHost(reinterpret_cast<void *>(memory)), "family");
  EXPECT_DEATH(cuMemFreeAsync(memory, first), "family");
  OK(cuMemFree_v2(memory));
  EXPECT_DEATH(cuMemFree_v2(memory), "freed before");
}

TEST_F(FakeDriver, FaultsOnBadCopiesAndFills) {
  char host[8] = {};
  EXPECT_DEATH(cuMemcpyHtoD_v2(memory + 1020, host, 8), "out of bounds");
  EXPECT_DEATH(cuMemsetD32_v2(memory, 0, 257), "out of bounds");
  EXPECT_DEATH(cuMemsetD16_v2(memory + 1, 0, 1), "misaligned");
  EXPECT_DEATH(cuMemcpyDtoD_v2(memory, memory + 4, 8), "overlap");
  EXPECT_DEATH(cuMemcpyDtoD_v2(memory, DevicePtr(host), 8), "wrong direction");
  EXPECT_DEATH(cuMemcpyDtoH_v2((void *)memory, memory + 8, 8), "direction");
}

TEST_F(FakeDriver, OnlyAPeerCopyReachesAnotherDevicesPool) {
  DevicePtr pooled, remote;
  OK(cuMemAllocFromPoolAsync(&pooled, 4, makePool(), first));
  OK(cuStreamSynchronize(first));
  OK(cuCtxSetCurrent(contexts[1]));
  OK(cuMemAlloc_v2(&remote, 4));
  EXPECT_DEATH(cuMemcpyAsync(remote, pooled, 4, nullptr),
               "belongs to device 0");
  EXPECT_DEATH(
      cuMemcpyPeerAsync(remote, contexts[0], pooled, contexts[1], 4, nullptr),
      "not of the context");
  OK(cuMemcpyPeerAsync(remote, contexts[1], pooled, contexts[0], 4, nullptr));
  OK(cuCtxSynchronize());
}

TEST_F(FakeDriver, PoolsGrowInStepsAndHonourTheThreshold) {
  MemPool pool = makePool(/*maxSize=*/33 * mebi);
  DevicePtr a, b;
  OK(cuMemAllocFromPoolAsync(&a, 1, pool, first));
  EXPECT_EQ(getReserved(pool), 32 * mebi);
  OK(cuMemAllocFromPoolAsync(&b, 60 * mebi, pool, first));
  EXPECT_STATUS(cuMemAllocFromPoolAsync(&b, 5 * mebi, pool, first), 2);
  EXPECT_DEATH(cuMemsetD8Async(a, 0, 1, second), "not ordered after the async");
  EXPECT_DEATH(cuMemFreeAsync(a, second), "not ordered");

  OK(cuMemFreeAsync(b, first));
  EXPECT_DEATH(cuMemsetD8Async(b, 0, 1, first), "freed");
  OK(cuMemPoolTrimTo(pool, 0));
  EXPECT_EQ(getReserved(pool), 64 * mebi);
  OK(cuStreamSynchronize(first));
  EXPECT_EQ(getReserved(pool), 32 * mebi);

  uint64_t threshold = UINT64_MAX;
  OK(cuMemPoolSetAttribute(pool, MemPoolAttribute::ReleaseThreshold,
                           &threshold));
  EXPECT_STATUS(
      cuMemPoolSetAttribute(pool, MemPoolAttribute::UsedHigh, &threshold), 1);
  OK(cuMemFreeAsync(a, first));
  OK(cuStreamSynchronize(first));
  EXPECT_EQ(getReserved(pool), 32 * mebi);
  OK(cuMemPoolDestroy(pool));
}

TEST_F(FakeDriver, PoolsCheckPropertiesAndDeferDestruction) {
  MemPool pool;
  MemPoolProps props;
  props.reserved[53] = 1;
  EXPECT_DEATH(cuMemPoolCreate(&pool, &props), "reserved bytes");
  fakeCudaSet("VERSION", 12000);
  EXPECT_DEATH(makePool(/*maxSize=*/mebi), "reserved bytes");

  pool = makePool();
  int narrow[2] = {0, 7};
  OK(cuMemPoolGetAttribute(pool, MemPoolAttribute::ReuseAllowOpportunistic,
                           narrow));
  EXPECT_THAT(narrow, testing::ElementsAre(1, 7));

  uint64_t before = fakeCudaGetUsage().deviceBytes;
  DevicePtr live;
  OK(cuMemAllocFromPoolAsync(&live, 1, pool, first));
  OK(cuMemPoolDestroy(pool));
  EXPECT_EQ(fakeCudaGetUsage().deviceBytes, before + 32 * mebi);
  OK(cuMemFreeAsync(live, first));
  OK(cuStreamSynchronize(first));
  EXPECT_EQ(fakeCudaGetUsage().deviceBytes, before);
}

TEST_F(FakeDriver, HasACapacityAndInjectsFailures) {
  DevicePtr other;
  OK(cuMemAlloc_v2(&other, size_t(15) << 30));
  EXPECT_EQ(readWord(other + (size_t(14) << 30)) % 256, fakeCudaPoison);
  fakeCudaSet("CAPACITY", size_t(15) << 30);
  EXPECT_STATUS(cuMemAlloc_v2(&other, 1), 2);
  fakeCudaReset();

  fakeCudaFailCall("cuMemAlloc_v2", 2, 2);
  OK(cuMemAlloc_v2(&other, 1));
  EXPECT_EQ(fakeCudaGetFailedCall(), nullptr);
  EXPECT_STATUS(cuMemAlloc_v2(&other, 1), 2);
  EXPECT_STREQ(fakeCudaGetFailedCall(), "cuMemAlloc_v2");
  OK(cuMemAlloc_v2(&other, 1));
  EXPECT_EQ(fakeCudaGetCallCount("cuMemAlloc_v2"), 3u);

  fakeCudaFailCall(nullptr, 1, 700);
  EXPECT_STATUS(cuCtxSynchronize(), 700);
  EXPECT_STATUS(cuMemFree_v2(other), 700);
}

TEST_F(FakeDriver, EnforcesTheOrderOfVirtualMemoryCalls) {
  constexpr size_t page = 2 * mebi;
  MemAllocationProp prop;
  MemAccessDesc access;
  MemHandle handle;
  DevicePtr base;
  uint64_t before = fakeCudaGetUsage().deviceBytes;
  EXPECT_STATUS(cuMemCreate(&handle, mebi, &prop, 0), 1);
  OK(cuMemAddressReserve(&base, 4 * page, 0, 0, 0));
  OK(cuMemCreate(&handle, 2 * page, &prop, 0));
  EXPECT_STATUS(cuMemMap(base + mebi, 2 * page, 0, handle, 0), 1);
  EXPECT_DEATH(cuMemMap(base + 3 * page, 2 * page, 0, handle, 0), "within");
  OK(cuMemMap(base, 2 * page, 0, handle, 0));
  EXPECT_DEATH(cuMemMap(base + page, 2 * page, 0, handle, 0), "already");
  EXPECT_DEATH(readWord(base), "before cuMemSetAccess");
  OK(cuMemSetAccess(base, 2 * page, &access, 1));
  OK(cuMemRelease(handle));
  OK(cuMemsetD32_v2(base + page, 9, 1));
  EXPECT_DEATH(cuMemUnmap(base, 2 * page), "not ordered");
  EXPECT_EQ(readWord(base + page), 9u);
  EXPECT_DEATH(cuMemUnmap(base, page), "whole mappings");
  EXPECT_DEATH(cuMemAddressFree(base, 4 * page), "still mapped");
  EXPECT_EQ(fakeCudaGetUsage().deviceBytes, before + 2 * page);
  OK(cuMemUnmap(base, 2 * page));
  EXPECT_EQ(fakeCudaGetUsage().deviceBytes, before);
  EXPECT_DEATH(cuMemAddressFree(base, page), "not those of a reservation");
  OK(cuMemAddressFree(base, 4 * page));
}

TEST_F(FakeDriver, SwitchesTakeFeaturesAway) {
  int value = 1;
  DevicePtr other;
  fakeCudaSet("NO_POOLS", 1);
  fakeCudaSet("NO_VMM", 1);
  OK(cuDeviceGetAttribute(&value, DeviceAttribute::MemoryPools, 0));
  EXPECT_EQ(value, 0);
  EXPECT_STATUS(cuMemAllocAsync(&other, 1, first), 801);
  EXPECT_STATUS(cuMemAddressReserve(&other, 2 * mebi, 0, 0, 0), 801);
}

TEST_F(FakeDriver, SwitchesChooseTheDevices) {
  int count, major, minor;
  Device device;
  fakeCudaSet("DEVICES", 1);
  fakeCudaSet("CHIP", 86);
  OK(cuDeviceGetCount(&count));
  OK(cuDeviceGetAttribute(&major, DeviceAttribute::ComputeCapabilityMajor, 0));
  OK(cuDeviceGetAttribute(&minor, DeviceAttribute::ComputeCapabilityMinor, 0));
  EXPECT_EQ(std::tuple(count, major, minor), std::tuple(1, 8, 6));
  EXPECT_STATUS(cuDeviceGet(&device, 1), 101);
  EXPECT_DEATH(fakeCudaSet("DEVICES", 3), "1 or 2");
}

TEST_F(FakeDriver, ResetTakesAllButTheRetains) {
  Function kernel = load(makePtx(increment));
  OK(launch(kernel, memory, 1, first));
  OK(cuStreamBeginCapture_v2(second, CaptureMode::Global));
  OK(cuDevicePrimaryCtxReset_v2(0));
  EXPECT_STATUS(cuCtxSynchronize(), 709);
  OK(cuDevicePrimaryCtxRetain(&contexts[0], 0));
  OK(cuDevicePrimaryCtxRelease_v2(0));
  OK(cuCtxSynchronize());
  EXPECT_STATUS(cuStreamQuery(first), 400);
  EXPECT_STATUS(launch(kernel, 0, 1, nullptr), 400);
  EXPECT_DEATH(readWord(memory), "not allocated");
}

TEST_F(FakeDriver, RefusesOverlappingRegistrations) {
  static char host[64];
  OK(cuMemHostRegister_v2(host + 16, 16, 0));
  EXPECT_STATUS(cuMemHostRegister_v2(host, 17, 0), 712);
  EXPECT_STATUS(cuMemHostRegister_v2(host, 64, 0), 712);
  EXPECT_STATUS(cuMemHostRegister_v2(host + 31, 8, 0), 712);
  OK(cuMemHostRegister_v2(host, 16, 0));
  OK(cuMemHostRegister_v2(host + 32, 16, 0));
}

TEST_F(FakeDriver, TracesAndCountsWork) {
  Function kernel = load(makePtx(increment));
  DevicePtr managed;
  void *pinned;
  OK(cuMemHostAlloc(&pinned, 16, 0));
  uint64_t before = fakeCudaGetUsage().deviceBytes;
  fakeCudaReset();
  fakeCudaSet("TRACE", 1);
  testing::internal::CaptureStderr();
  OK(cuMemAllocManaged(&managed, 64, memAttachGlobal));
  OK(cuMemsetD32Async(memory, 0, 3, first));
  OK(cuMemcpyAsync(managed, DevicePtr(pinned), 16, first));
  OK(cuMemcpyAsync(memory, managed, 8, first));
  OK(launch(kernel, memory, 1, first));
  OK(cuStreamSynchronize(first));
  readWord(memory);
  OK(cuMemFree_v2(managed));
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "cuMemAllocManaged -> 0 bytes=64\n"
            "cuMemsetD32Async -> 0 bytes=12\n"
            "cuMemcpyAsync -> 0 bytes=16 host-to-device\n"
            "cuMemcpyAsync -> 0 bytes=8 device-to-device\n"
            "cuLaunchKernel -> 0 test\n"
            "cuStreamSynchronize -> 0\n"
            "cuMemcpyDtoH_v2 -> 0 bytes=4 device-to-host\n"
            "cuMemFree_v2 -> 0\n");
  EXPECT_THAT(fakeCudaGetCounts(),
              testing::FieldsAre(8u, 1u, 1u, 3u, 16u, 4u, 2u, 0u, before + 64));
  fakeCudaReset();
  EXPECT_THAT(fakeCudaGetCounts(),
              testing::FieldsAre(0u, 0u, 0u, 0u, 0u, 0u, 0u, 0u, 0u));
}
