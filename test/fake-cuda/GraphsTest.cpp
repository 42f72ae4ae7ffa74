//===- GraphsTest.cpp - Captures, graphs and user objects -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fixture.h"

namespace {
class FakeGraphs : public FakeDriver {
protected:
  void begin() { OK(cuStreamBeginCapture_v2(first, CaptureMode::Global)); }

  void end(unsigned flags = 0) {
    OK(cuStreamEndCapture(first, &graph));
    OK(cuGraphInstantiateWithFlags(&exec, graph, flags));
  }

  void replay() {
    OK(cuGraphLaunch(exec, first));
    OK(cuStreamSynchronize(first));
  }

  UserObject makeCounter(unsigned references) {
    UserObject object = nullptr;
    OK(cuUserObjectCreate(
        &object, &destructions,
        [](void *count) { ++*static_cast<int *>(count); }, references,
        userObjectNoDestructorSync));
    return object;
  }

  Graph graph = nullptr;
  GraphExec exec = nullptr;
  int destructions = 0;
};
} // namespace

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

TEST_F(FakeGraphs, CaptureBarsAttributesIdsAndLoads) {
  MemPool pool = makePool();
  uint64_t value = 0;
  unsigned long long id;
  auto attribute = MemPoolAttribute::ReleaseThreshold;
  std::pair<std::function<Status()>, int> callsAndRelaxedStatuses[] = {
      {[&] { return cuMemPoolSetAttribute(pool, attribute, &value); }, 0},
      {[&] { return cuMemPoolGetAttribute(pool, attribute, &value); }, 0},
      {[&] { return cuStreamGetId(first, &id); }, 900},
      {[&] { return cuModuleLoadData(&module, ptxHeader); }, 900}};
  for (auto &[call, relaxedStatus] : callsAndRelaxedStatuses) {
    begin();
    OK(cuStreamGetId(second, &id));
    EXPECT_STATUS(call(), 900);
    EXPECT_STATUS(cuStreamEndCapture(first, &graph), 901);
    begin();
    CaptureMode mode = CaptureMode::Relaxed;
    OK(cuThreadExchangeStreamCaptureMode(&mode));
    EXPECT_STATUS(call(), relaxedStatus);
    OK(cuThreadExchangeStreamCaptureMode(&mode));
    EXPECT_STATUS(cuStreamEndCapture(first, &graph), relaxedStatus ? 901 : 0);
  }
  OK(cuMemPoolDestroy(pool));
}

TEST_F(FakeGraphs, ReplaysFixedAddressesOnAnyStream) {
  Function kernel = load(makePtx(increment));
  OK(cuMemsetD32Async(memory, 0, 1, first));
  begin();
  OK(launch(kernel, memory, 1, first));
  end();
  OK(cuGraphDestroy(graph));
  fakeCudaReset();
  OK(cuGraphLaunch(exec, first));
  OK(cuGraphLaunch(exec, second));
  EXPECT_DEATH(cuMemFree_v2(memory), "not ordered");
  OK(cuStreamSynchronize(second));
  EXPECT_EQ(readWord(memory), 2u);
  EXPECT_EQ(fakeCudaGetCounts().launches, 2u);
  EXPECT_DEATH((cuModuleUnload(module), replay()), "was unloaded");
  EXPECT_DEATH(
      (cuMemsetD8Async(memory, 0, 1, second), replay(), cuCtxSynchronize()),
      "race");
  OK(cuMemFree_v2(memory));
  EXPECT_DEATH(replay(), "was freed");
}

TEST_F(FakeGraphs, ReadsHostMemoryAtEachReplay) {
  uint32_t word = 0;
  begin();
  OK(cuMemcpyAsync(memory, DevicePtr(&word), 4, first));
  end();
  for (word = 1; word < 3; ++word) {
    replay();
    EXPECT_EQ(readWord(memory), word);
  }
}

TEST_F(FakeGraphs, KeepsForksAndJoins) {
  auto capture = [&](size_t forkOffset) {
    begin();
    OK(cuMemsetD32Async(memory, 1, 2, first));
    order(first, second);
    OK(cuMemsetD32Async(memory, 2, 1, first));
    OK(cuMemsetD32Async(memory + forkOffset, 3, 1, second));
    order(second, first);
    OK(cuMemcpyAsync(memory + 8, memory, 8, first));
    end();
  };
  capture(4);
  OK(cuGraphLaunch(exec, first));
  replay();
  EXPECT_EQ(readWord(memory + 12), 3u);
  capture(0);
  EXPECT_DEATH(replay(), "race");

  begin();
  order(first, second);
  OK(cuMemsetD32Async(memory, 1, 1, second));
  EXPECT_STATUS(cuStreamEndCapture(first, &graph), 904);
  OK(cuStreamSynchronize(second));
}

TEST_F(FakeGraphs, AllocatesAtEachReplay) {
  uint64_t before = fakeCudaGetUsage().deviceBytes;
  DevicePtr temporary;
  begin();
  OK(cuMemAllocAsync(&temporary, 4, first));
  OK(cuMemcpyAsync(memory, temporary, 4, first));
  OK(cuMemsetD32Async(temporary, 7, 1, first));
  OK(cuMemFreeAsync(temporary, first));
  end();
  OK(cuGraphLaunch(exec, first));
  replay();
  EXPECT_EQ(readWord(memory), 0x01010101u * fakeCudaPoison);
  EXPECT_DEATH(readWord(temporary), "freed");
  GraphExec other;
  EXPECT_STATUS(cuGraphInstantiateWithFlags(&other, graph, 0), 801);
  OK(cuGraphExecDestroy(exec));
  OK(cuGraphDestroy(graph));
  EXPECT_EQ(fakeCudaGetUsage().deviceBytes, before);
}

TEST_F(FakeGraphs, AllocationsMayOutliveALaunch) {
  DevicePtr result;
  begin();
  OK(cuMemAllocAsync(&result, 4, first));
  OK(cuMemsetD32Async(result, 7, 1, first));
  end();
  replay();
  EXPECT_STATUS(cuGraphLaunch(exec, first), 1);
  OK(cuMemFreeAsync(result, first));
  replay();
  OK(cuGraphExecDestroy(exec));
  OK(cuGraphInstantiateWithFlags(&exec, graph, graphAutoFreeOnLaunch));
  replay();
  OK(cuGraphExecDestroy(exec));
  OK(cuGraphDestroy(graph));
  EXPECT_EQ(readWord(result), 7u);
  OK(cuMemFree_v2(result));
}

TEST_F(FakeGraphs, UserObjectsLastUntilTheLastReference) {
  CaptureStatus status;
  Graph capturing = nullptr;
  begin();
  OK(cuStreamGetCaptureInfo_v2(first, &status, nullptr, &capturing, nullptr,
                               nullptr));
  EXPECT_EQ(status, CaptureStatus::Active);
  EXPECT_STATUS(cuGraphDestroy(capturing), 401);
  UserObject object = makeCounter(2);
  OK(cuGraphRetainUserObject(capturing, object, 1, graphUserObjectMove));
  OK(cuUserObjectRelease(object, 1));
  EXPECT_DEATH(cuUserObjectRelease(object, 1), "does not own");
  end();
  EXPECT_EQ(graph, capturing);
  OK(cuGraphDestroy(graph));
  OK(cuGraphLaunch(exec, first));
  OK(cuGraphExecDestroy(exec));
  EXPECT_EQ(destructions, 0);
  OK(cuStreamSynchronize(first));
  EXPECT_EQ(destructions, 1);
  EXPECT_DEATH(cuUserObjectRelease(object, 1), "is destroyed");
}

TEST_F(FakeGraphs, AFailedCaptureDropsItsUserObjects) {
  CaptureStatus status;
  begin();
  OK(cuStreamGetCaptureInfo_v2(first, &status, nullptr, &graph, nullptr,
                               nullptr));
  OK(cuGraphRetainUserObject(graph, makeCounter(1), 1, graphUserObjectMove));
  EXPECT_STATUS(cuCtxSynchronize(), 900);
  EXPECT_STATUS(cuStreamEndCapture(first, &graph), 901);
  EXPECT_EQ(destructions, 1);
}

TEST_F(FakeGraphs, ADestructorMustNotCallTheDriver) {
  UserObject object;
  auto destroy = [](void *) { cuCtxSynchronize(); };
  EXPECT_STATUS(cuUserObjectCreate(&object, nullptr, destroy, 1, 0), 1);
  OK(cuUserObjectCreate(&object, nullptr, destroy, 1,
                        userObjectNoDestructorSync));
  EXPECT_DEATH(cuUserObjectRelease(object, 1), "destructor calls the driver");
}
