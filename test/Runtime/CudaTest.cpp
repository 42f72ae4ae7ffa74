//===- CudaTest.cpp - Pools on the fake CUDA driver -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The fake runs no work until something waits for it, and aborts on a race.
//
//===----------------------------------------------------------------------===//

#include "TestPool.h"

#include <set>

using namespace devmem::cuda;
using testing::Each;
using testing::HasSubstr;

namespace {
class TestStream {
public:
  explicit TestStream(int device = 0) : device(device) {
    EXPECT_CUDA(CudaAccess(device)->streamCreate(&stream, streamNonBlocking));
  }
  ~TestStream() { EXPECT_CUDA(CudaAccess(device)->streamDestroy(stream)); }
  operator Stream() const { return stream; }

  void fill(void *pointer, uint8_t value, size_t bytes = 256) {
    EXPECT_CUDA(CudaAccess(device)->memsetD8Async(uintptr_t(pointer), value,
                                                  bytes, stream));
  }
  void wait() { EXPECT_CUDA(CudaAccess(device)->streamSynchronize(stream)); }

private:
  int device;
  Stream stream = nullptr;
};

void waitForDevice() { EXPECT_CUDA(CudaAccess()->ctxSynchronize()); }

std::vector<uint8_t> read(void *pointer) {
  waitForDevice();
  std::vector<uint8_t> data(256);
  CudaAccess cuda;
  EXPECT_CUDA(cuMemcpyDtoH_v2(data.data(), uintptr_t(pointer), data.size()));
  return data;
}

class Cuda : public testing::Test {
protected:
  void TearDown() override {
    fakeCudaReset();
    waitForDevice();
    expectNoCudaLeak();
  }
  Place place{DEVMEM_BACKEND_CUDA};
};

class CudaKinds : public Cuda,
                  public testing::WithParamInterface<DevmemPoolKind> {
protected:
  CudaKinds() { place.kind = GetParam(); }
};
INSTANTIATE_TEST_SUITE_P(, CudaKinds,
                         testing::Values(DEVMEM_POOL_NAIVE,
                                         DEVMEM_POOL_CACHING));

TEST_F(Cuda, SameStreamReusesAtOnceAndOthersOnlyLater) {
  TestPool pool(place);
  TestStream a, b;
  char *first = pool.allocate(4 * mebibyte, a);
  a.fill(first, 1);
  pool.free(first, a);
  EXPECT_EQ(pool.allocate(4 * mebibyte, a), first);
  pool.free(first, a);
  char *second = pool.allocate(4 * mebibyte, b);
  EXPECT_NE(second, first);
  EXPECT_GT(fakeCudaGetUsage().pendingWork, 0u)
      << "the host must not have waited";
  a.wait();
  EXPECT_EQ(pool.allocate(4 * mebibyte, b), first);
  pool.free(first, b);
  pool.free(second, b);
}

TEST_P(CudaKinds, FreeWithoutAStreamFollowsTheDefaultStream) {
  TestPool pool(place);
  TestStream stream;
  char *block = pool.allocate(256);
  {
    CudaAccess cuda;
    EXPECT_CUDA(cuMemsetD8_v2(uintptr_t(block), 1, 256));
  }
  pool.free(block);
  block = pool.allocate(256);
  stream.fill(block, 2);
  EXPECT_THAT(read(block), Each(2));
  pool.free(block);
}

TEST_P(CudaKinds, StalledWriteCannotReachALaterOwner) {
  for (bool recycleHandle : {false, true}) {
    TestPool pool(place);
    auto a = std::make_unique<TestStream>();
    TestStream b;
    char *stalled = pool.allocate(256, *a), *neighbour = pool.allocate(256, b);
    a->fill(stalled, 1);
    pool.free(stalled, *a);
    pool.free(neighbour, b);
    b.wait();
    Stream handle = *a;
    if (recycleHandle)
      a.reset();
    TestStream c;
    EXPECT_EQ(Stream(c) == handle, recycleHandle);
    char *first = pool.allocate(512, c), *second = pool.allocate(256, c);
    c.fill(first, 3);
    c.fill(second, 3);
    c.wait();
    for (char *block : {first, second}) {
      EXPECT_THAT(read(block), Each(3));
      pool.free(block);
    }
  }
}

TEST_F(Cuda, FullDeviceWaitsForAnotherStreamsFree) {
  fakeCudaSet("CAPACITY", 64 * mebibyte);
  TestPool pool(place);
  TestStream a, b;
  char *block = pool.allocate(64 * mebibyte, a);
  a.fill(block, 1);
  pool.free(block, a);
  block = pool.allocate(64 * mebibyte, b);
  b.fill(block, 2);
  EXPECT_THAT(read(block), Each(2));
  pool.free(block);
}

TEST_P(CudaKinds, IdlePoolGivesWayToAnother) {
  fakeCudaSet("CAPACITY", 100 * mebibyte);
  TestPool idle({DEVMEM_BACKEND_CUDA}), elsewhere({DEVMEM_BACKEND_CUDA, 1}),
      pool(place);
  idle.free(idle.allocate(60 * mebibyte));
  elsewhere.free(elsewhere.allocate(60 * mebibyte));
  char *block = pool.allocate(70 * mebibyte);
  EXPECT_EQ(idle.getStats().reservedBytes, 0u);
  EXPECT_EQ(elsewhere.getStats().reservedBytes, 60 * mebibyte);

  EXPECT_FAILS(pool.tryAllocate(40 * mebibyte), OUT_OF_MEMORY,
               "CUDA_ERROR_OUT_OF_MEMORY");
  EXPECT_THAT(devmemGetLastError(), HasSubstr("used 73400320 bytes"));
  EXPECT_EQ(devmemGetLastFailure()->vendorError, 2);
  EXPECT_STREQ(devmemGetLastFailure()->limitName, "device memory");
  pool.free(pool.allocate(20 * mebibyte));
  pool.free(block);
}

TEST_F(Cuda, AlwaysBusyStreamStillReturnsBlocks) {
  TestPool pool(place);
  TestStream producer, consumer;
  Event previous;
  CudaAccess cuda;
  EXPECT_CUDA(cuda->eventCreate(&previous, eventDisableTiming));
  for (int i = 0; i < 100; ++i) {
    char *block = pool.allocate(2 * mebibyte, producer);
    consumer.fill(block, 1);
    pool.free(block, consumer);
    // The consumer stays one block behind.
    EXPECT_CUDA(cuda->eventSynchronize(previous));
    EXPECT_CUDA(cuda->eventRecord(previous, consumer));
  }
  EXPECT_LE(pool.getStats().reservedBytes, 16 * mebibyte);
  EXPECT_CUDA(cuda->eventDestroy(previous));
}

TEST_P(CudaKinds, FreesOnAnotherDevicesStream) {
  place.scope = DEVMEM_SCOPE_PINNED;
  TestPool pool(place);
  for (int device : {1, 0, 1}) {
    TestStream stream(device);
    char *block = pool.allocate(256, stream);
    stream.fill(block, 1);
    pool.free(block, stream);
    pool.trimTo(0);
  }
}

TEST_P(CudaKinds, CapturedBlocksAreNeverLentAgain) {
  TestPool pool(place);
  TestStream stream;
  CudaAccess cuda;
  char *before = pool.allocate(256);
  EXPECT_CUDA(cuStreamBeginCapture_v2(stream, CaptureMode::Global));
  char *temporary = pool.allocate(4 * mebibyte, stream),
       *result = pool.allocate(256, stream);
  for (char *block : {before, temporary, result})
    stream.fill(block, 1);
  pool.free(before, stream);
  pool.free(temporary, stream);
  // Use that has nothing to do with the capture must not invalidate it.
  pool.free(pool.allocate(16 * mebibyte));
  Graph graph;
  GraphExec executable;
  EXPECT_CUDA(cuStreamEndCapture(stream, &graph));
  EXPECT_CUDA(cuGraphInstantiateWithFlags(&executable, graph, 0));
  pool.free(result);
  pool.trimTo(0);
  EXPECT_EQ(pool.getStats().usedBytes, 0u);

  std::vector<char *> later;
  for (size_t bytes : {size_t(256), size_t(256), 4 * mebibyte}) {
    later.push_back(pool.allocate(bytes, stream));
    stream.fill(later.back(), 2);
  }
  EXPECT_CUDA(cuGraphLaunch(executable, stream));
  for (char *block : later) {
    EXPECT_THAT(read(block), Each(2));
    pool.free(block);
  }
  EXPECT_CUDA(cuGraphExecDestroy(executable));
  EXPECT_CUDA(cuGraphDestroy(graph));
}

/// Repeats `call` if it fails, once the injected failure has been reported.
template <typename Call>
void withstand(Call call) {
  if (!call())
    return;
  ASSERT_NE(fakeCudaGetFailedCall(), nullptr) << devmemGetLastError();
  EXPECT_THAT(devmemGetLastError(), HasSubstr(fakeCudaGetFailedCall()));
  EXPECT_NE(devmemGetLastFailure()->vendorError, 0);
  EXPECT_OK(call());
}

void useEverything(Place place, Stream stream) {
  DevmemPool *pool = nullptr;
  Properties properties;
  // The fake is slow to poison memory that the host can read.
  bool isPaged = place.scope == DEVMEM_SCOPE_DEVICE;
  size_t initialBytes = isPaged ? 2 * mebibyte : 4 * kibibyte;
  properties.initialBytes = initialBytes;
  properties.limitBytes = 8 * initialBytes;
  properties.zeroFill = !isPaged;
  withstand([&] { return createPool(place, properties, pool); });
  for (Stream on : {stream, Stream()}) {
    void *small, *large;
    withstand([&] { return devmemPoolAlloc(pool, 256, 0, on, &small); });
    withstand([&] {
      return devmemPoolAlloc(pool, initialBytes + 256, 0, on, &large);
    });
    withstand([&] { return devmemPoolFree(pool, small, on); });
    withstand([&] { return devmemPoolTrimTo(pool, 0); });
    withstand([&] { return devmemPoolFree(pool, large, on); });
  }
  // The pool is gone even if this reports a failure.
  if (devmemPoolDestroy(pool)) {
    EXPECT_THAT(devmemGetLastError(), HasSubstr(fakeCudaGetFailedCall()));
  }
}

TEST_P(CudaKinds, EachDriverCallMayFail) {
  TestStream stream;
  std::set<std::string> failed;
  for (DevmemScope scope :
       {DEVMEM_SCOPE_DEVICE, DEVMEM_SCOPE_MANAGED, DEVMEM_SCOPE_PINNED}) {
    place.scope = scope;
    useEverything(place, stream);
    for (Status status : {Status::Unknown, Status::OutOfMemory})
      for (uint64_t nth = 1; !HasFailure(); ++nth) {
        fakeCudaFailCall(nullptr, nth, int32_t(status));
        useEverything(place, stream);
        const char *call = fakeCudaGetFailedCall();
        if (!call)
          break;
        SCOPED_TRACE(call + std::string(", call ") + std::to_string(nth));
        failed.insert(call);
        expectNoCudaLeak();
      }
    fakeCudaReset();
  }
  EXPECT_THAT(failed, testing::IsSupersetOf(
                          {"cuMemAllocManaged", "cuMemFree_v2", "cuMemFreeHost",
                           "cuEventRecord", "cuEventDestroy_v2"}));
}

TEST_F(Cuda, LargeBlocksShareARangeWhereTheDeviceAllows) {
  TestPool pool(place);
  char *first = pool.allocate(6 * mebibyte),
       *second = pool.allocate(6 * mebibyte);
  bool hasRange = !std::getenv("FAKE_CUDA_NO_VMM");
  EXPECT_EQ(fakeCudaGetUsage().addressRanges, hasRange);
  pool.free(first);
  pool.free(second);
  char *joined = pool.allocate(12 * mebibyte);
  if (hasRange) {
    EXPECT_EQ(joined, first);
  }
  EXPECT_EQ(pool.getStats().reservedBytes, 12 * mebibyte);
  pool.free(joined);
}

TEST_F(Cuda, StickyErrorIsNotRetried) {
  TestPool pool(place);
  fakeCudaReset();
  fakeCudaFailCall("cuMemAlloc_v2", 1, 700);
  EXPECT_FAILS(pool.tryAllocate(256), VENDOR, "only a new process can recover");
  EXPECT_EQ(fakeCudaGetCallCount("cuMemAlloc_v2"), 1u);
  fakeCudaReset();
}

using CudaDeathTest = CudaKinds;
INSTANTIATE_TEST_SUITE_P(, CudaDeathTest,
                         testing::Values(DEVMEM_POOL_NAIVE,
                                         DEVMEM_POOL_CACHING));

/// Runs in a process whose driver is gone, and exits with 0 if all is well.
[[noreturn]] void useWithoutDriver(TestPool &pool, char *block) {
  EXPECT_EQ(pool.tryAllocate(256), DEVMEM_ERROR_BACKEND_UNAVAILABLE);
  std::fputs(devmemGetLastError(), stderr);
  pool.free(block);
  pool.trimTo(0);
  pool.destroy();
  std::exit(testing::Test::HasFailure());
}

TEST_P(CudaDeathTest, ForkedChildGetsAnErrorAndExitsCleanly) {
  TestPool pool(place);
  pool.free(pool.allocate(256));
  char *block = pool.allocate(4 * mebibyte);
  EXPECT_EXIT(useWithoutDriver(pool, block), testing::ExitedWithCode(0),
              "forked after CUDA started");
  pool.free(block);
}

TEST_P(CudaDeathTest, FreesSucceedAfterTheDriverShutDown) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  TestPool pool(place);
  pool.free(pool.allocate(256));
  char *block = pool.allocate(4 * mebibyte);
  EXPECT_EXIT((fakeCudaBeginExit(), useWithoutDriver(pool, block)),
              testing::ExitedWithCode(0), "the process is exiting");
  pool.free(block);
}
} // namespace
