//===- CAPITest.cpp - The packer, from C ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Packing/CAPI.h"

#include <gmock/gmock.h>

using testing::HasSubstr;

TEST(PackingCAPI, KeepsAlignmentsAndFixedOffsets) {
  DevmemPackBuffer buffers[] = {{0, 2, 10, 0, 1, 5}, {1, 3, 10, 8, 0, -1}};
  DevmemPackResult result = DEVMEM_PACK_RESULT_INIT;
  ASSERT_EQ(devmemPack(buffers, 2, nullptr, &result), DEVMEM_PACK_SUCCESS);
  EXPECT_EQ(buffers[0].offset, 5);
  EXPECT_EQ(buffers[1].offset, 16);
  EXPECT_EQ(result.height, 26);
  EXPECT_EQ(result.lowerBound, 20);
}

TEST(PackingCAPI, GivesALayoutAboveTheCapacity) {
  DevmemPackBuffer buffers[] = {{0, 2, 10, 0, 0, -1}, {1, 3, 10, 0, 0, -1}};
  DevmemPackOptions options = DEVMEM_PACK_OPTIONS_INIT;
  options.capacity = 19;
  EXPECT_EQ(devmemPack(buffers, 2, &options, nullptr), DEVMEM_PACK_INFEASIBLE);
  EXPECT_EQ(buffers[0].offset + buffers[1].offset, 10);
}

TEST(PackingCAPI, RefusesBadInput) {
  DevmemPackBuffer buffers[] = {{0, 2, 10, 0, 0, -7}, {1, 3, -1, 0, 0, -7}};
  DevmemPackResult result = DEVMEM_PACK_RESULT_INIT;
  EXPECT_EQ(devmemPack(buffers, 2, nullptr, &result), DEVMEM_PACK_INVALID);
  EXPECT_STREQ(result.message, "buffer 1: its size is negative");
  EXPECT_EQ(buffers[0].offset, -7);
  DevmemPackOptions unset = {};
  EXPECT_EQ(devmemPack(buffers, 1, &unset, &result), DEVMEM_PACK_INVALID);
  EXPECT_THAT(result.message, HasSubstr("structSize"));
  EXPECT_EQ(devmemPack(nullptr, 1, nullptr, &result), DEVMEM_PACK_INVALID);
  EXPECT_EQ(devmemPack(nullptr, 0, nullptr, &result), DEVMEM_PACK_SUCCESS);
}
