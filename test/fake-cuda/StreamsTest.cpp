//===- StreamsTest.cpp - The order of queued work -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fixture.h"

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
