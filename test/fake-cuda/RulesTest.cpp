//===- RulesTest.cpp - Each rule of the fake driver fires -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Calls.h"
#include "FakeCuda.h"

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <thread>

using namespace devmem::cuda;
using testing::ExitedWithCode;
using testing::HasSubstr;

#define EXPECT_STATUS(call, code) EXPECT_EQ(static_cast<int>(call), code)
#define OK(call) EXPECT_STATUS(call, 0)

namespace {
constexpr size_t mebi = 1 << 20;

constexpr const char *kernels = R"(.version 8.0
.visible .entry increment(.param .u64 .ptr .align 1 data)
{
  .reg .b64 %rd<4>;
  ld.param.b64 %rd1, [data];
  mov.u32 %r1, %tid.x;
  mad.wide.u32 %rd2, %r1, 4, %rd1;
  ld.global.b32 %r2, [%rd2];
  add.s32 %r3, %r2, 1; // A comment.
  st.global.b32 [%rd2], %r3;
  ret;
}
.visible .entry barrier(.param .u64 .ptr .align 1 data)
{
  bar.sync 0;
}
)";

/// Every test has fresh contexts, and device 0's is current.
class FakeDriver : public testing::Test {
protected:
  void SetUp() override {
    // The default style only forks, and the driver refuses a forked child.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    OK(cuInit(0));
    for (int device : {0, 1})
      OK(cuDevicePrimaryCtxRetain(&contexts[device], device));
    OK(cuCtxPushCurrent_v2(contexts[0]));
    first = makeStream();
    second = makeStream();
    OK(cuEventCreate(&event, eventDisableTiming));
    OK(cuMemAlloc_v2(&memory, 1024));
  }

  void TearDown() override {
    fakeCudaReset();
    OK(cuCtxPopCurrent_v2(nullptr));
    for (int device : {0, 1})
      OK(cuDevicePrimaryCtxRelease_v2(device));
  }

  static Stream makeStream(unsigned flags = streamNonBlocking) {
    Stream stream = nullptr;
    OK(cuStreamCreate(&stream, flags));
    return stream;
  }

  static MemPool makePool(size_t maxSize = 0) {
    MemPoolProps props;
    props.maxSize = maxSize;
    MemPool pool = nullptr;
    OK(cuMemPoolCreate(&pool, &props));
    return pool;
  }

  static uint64_t getReserved(MemPool pool) {
    uint64_t bytes = 1;
    OK(cuMemPoolGetAttribute(pool, MemPoolAttribute::ReservedCurrent, &bytes));
    return bytes;
  }

  static uint32_t readWord(DevicePtr address) {
    uint32_t word = 0;
    OK(cuMemcpyDtoH_v2(&word, address, sizeof(word)));
    return word;
  }

  static void launch(const char *name, DevicePtr argument, unsigned threads,
                     Stream stream) {
    Module module;
    Function function;
    void *params[] = {&argument};
    OK(cuModuleLoadData(&module, kernels));
    OK(cuModuleGetFunction(&function, module, name));
    OK(cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, stream, params,
                      nullptr));
    OK(cuModuleUnload(module));
  }

  void order(Stream before, Stream after) {
    OK(cuEventRecord(event, before));
    OK(cuStreamWaitEvent(after, event, 0));
  }

  Context contexts[2] = {};
  Stream first = nullptr, second = nullptr;
  Event event = nullptr;
  DevicePtr memory = 0;
};
} // namespace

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

TEST_F(FakeDriver, RunsWorkOnlyWhenAWaitForcesIt) {
  uint32_t result = 0;
  OK(cuMemsetD32Async(memory, 5, 1, first));
  OK(cuMemcpyDtoHAsync_v2(&result, memory, 4, first));
  OK(cuEventRecord(event, first));
  OK(cuStreamSynchronize(second));
  EXPECT_STATUS(cuStreamQuery(first), 600);
  EXPECT_STATUS(cuEventQuery(event), 600);
  EXPECT_EQ(result, 0u);
  OK(cuEventSynchronize(event));
  OK(cuStreamQuery(first));
  EXPECT_EQ(result, 5u);
}

TEST_F(FakeDriver, ThreeSynchronousCallsReturnEarly) {
  uint32_t staged = 6;
  OK(cuMemsetD8_v2(memory, 0, 8));
  OK(cuMemcpyHtoD_v2(memory, &staged, 4));
  OK(cuMemcpyDtoD_v2(memory + 4, memory, 4));
  staged = 0;
  EXPECT_EQ(fakeCudaGetUsage().pendingWork, 3u);
  EXPECT_DEATH(cuMemFree_v2(memory), "not ordered after every use");
  EXPECT_DEATH((cuMemsetD8Async(memory, 1, 1, first), cuCtxSynchronize()),
               "race");
  EXPECT_EQ(readWord(memory + 4), 6u);
}

TEST_F(FakeDriver, ReportsOnlyUnorderedConflicts) {
  uint32_t words[2];
  OK(cuMemsetD8Async(memory, 1, 8, first));
  OK(cuMemsetD8Async(memory + 8, 2, 8, second));
  EXPECT_DEATH((cuMemsetD8Async(memory + 7, 3, 1, second),
                cuStreamSynchronize(first), cuStreamSynchronize(second)),
               "race");
  order(first, second);
  OK(cuMemcpyDtoHAsync_v2(&words[0], memory, 4, first));
  OK(cuMemcpyDtoHAsync_v2(&words[1], memory, 4, second));
  EXPECT_DEATH((cuMemsetD8Async(memory, 3, 1, second), cuCtxSynchronize()),
               "race");
  OK(cuStreamSynchronize(first));
  OK(cuMemsetD8Async(memory, 3, 1, second));
  OK(cuCtxSynchronize());
  EXPECT_THAT(words, testing::Each(0x01010101u));
}

TEST_F(FakeDriver, SeparateAllocationsNeverConflict) {
  for (Stream stream : {first, second}) {
    DevicePtr temporary;
    OK(cuMemAllocAsync(&temporary, 8, stream));
    OK(cuMemsetD8Async(temporary, 1, 8, stream));
    OK(cuMemFreeAsync(temporary, stream));
  }
  OK(cuCtxSynchronize());
}

TEST_F(FakeDriver, LegacyStreamOrdersBlockingStreams) {
  OK(cuMemsetD32_v2(memory, 1, 1));
  OK(cuMemsetD32Async(memory, 2, 1, makeStream(0)));
  EXPECT_EQ(readWord(memory), 2u);
}

TEST_F(FakeDriver, RecyclesStreamHandles) {
  unsigned long long oldId, newId;
  OK(cuStreamGetId(first, &oldId));
  OK(cuMemsetD8Async(memory, 1, 1, first));
  OK(cuStreamDestroy_v2(first));
  EXPECT_STATUS(cuStreamQuery(first), 400);
  EXPECT_EQ(makeStream(), first);
  OK(cuStreamGetId(first, &newId));
  EXPECT_NE(newId, oldId);
  OK(cuStreamSynchronize(first));
  EXPECT_EQ(fakeCudaGetUsage().pendingWork, 1u);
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

TEST_F(FakeDriver, CaptureBarsSynchronousCalls) {
  DevicePtr other;
  Graph graph;
  std::function<Status()> barred[] = {
      [&] { return cuMemAlloc_v2(&other, 1); },
      [&] { return cuMemFree_v2(memory); },
      [&] { return cuStreamSynchronize(first); }, cuCtxSynchronize};
  for (auto &call : barred) {
    OK(cuStreamBeginCapture_v2(first, CaptureMode::Global));
    EXPECT_STATUS(call(), 900);
    EXPECT_STATUS(cuMemsetD8Async(memory, 0, 1, first), 901);
    EXPECT_STATUS(cuStreamEndCapture(first, &graph), 901);
  }
  OK(cuStreamBeginCapture_v2(first, CaptureMode::Global));
  OK(cuMemsetD8Async(memory, 0, 1, first));
  OK(cuEventRecord(event, first));
  EXPECT_STATUS(cuEventQuery(event), 907);
  EXPECT_STATUS(cuStreamEndCapture(first, &graph), 901);
}

TEST_F(FakeDriver, GraphsReplayFixedAddresses) {
  Graph graph;
  GraphExec exec;
  OK(cuMemsetD32Async(memory, 0, 1, first));
  OK(cuStreamBeginCapture_v2(first, CaptureMode::Global));
  launch("increment", memory, 1, first);
  OK(cuStreamEndCapture(first, &graph));
  OK(cuGraphInstantiateWithFlags(&exec, graph, 0));
  OK(cuGraphLaunch(exec, first));
  OK(cuGraphLaunch(exec, first));
  OK(cuStreamSynchronize(first));
  EXPECT_EQ(readWord(memory), 2u);
  OK(cuMemFree_v2(memory));
  EXPECT_DEATH(cuGraphLaunch(exec, first), "was freed");
  OK(cuGraphExecDestroy(exec));
  OK(cuGraphDestroy(graph));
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

TEST_F(FakeDriver, ChecksWhatKernelsTouch) {
  uint32_t host = 0;
  EXPECT_DEATH(launch("barrier", DevicePtr(&host), 1, first), "pageable");
  EXPECT_DEATH((launch("increment", memory, 257, first), cuCtxSynchronize()),
               "not allocated");
  OK(cuMemsetD32Async(memory, 1, 256, first));
  EXPECT_DEATH((launch("increment", memory, 1, second), cuCtxSynchronize()),
               "race");
  launch("increment", memory, 256, first);
  EXPECT_DEATH(cuMemFree_v2(memory), "not ordered");
  OK(cuStreamSynchronize(first));
  EXPECT_EQ(readWord(memory + 1020), 2u);

  testing::internal::CaptureStderr();
  launch("barrier", memory, 1, first);
  OK(cuStreamSynchronize(first));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("is not run"));
  OK(cuMemFree_v2(memory));
  EXPECT_DEATH(launch("barrier", memory, 1, first), "freed memory");
}
