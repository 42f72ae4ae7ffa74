//===- PackerTest.cpp - Tests of the packer -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Packing/Packer.h"
#include "Instances.h"
#include "devmem/Packing/Verifier.h"

#include <gtest/gtest.h>

using namespace devmem::packing;
using namespace devmem::packing::test;

TEST(Packer, PlansAreValid) {
  Dice dice(1);
  for (unsigned round = 0; round < 800; ++round) {
    auto buffers = makeRandom(dice, 1 + round % 61, 40, 20, 50, round % 16);
    Plan plan = pack(buffers, {std::nullopt, round % 3 == 0});
    ASSERT_EQ(verify(buffers, plan.offsets, plan.height), std::nullopt)
        << round;
    ASSERT_EQ(plan.lowerBound, lowerBound(buffers));
    ASSERT_LE(plan.lowerBound, plan.provedBound);
    ASSERT_LE(plan.provedBound, plan.height);
  }
}

TEST(Packer, ReportsOverflow) {
  Buffer huge{0, 1, INT64_MAX};
  EXPECT_EQ(lowerBound({huge, huge}), INT64_MAX);
  EXPECT_EQ(pack({huge, huge}).status, Status::Overflow);
  EXPECT_EQ(pack({{0, 2, kMaxHeight}, {1, 3, 1}}).status, Status::Overflow);
  EXPECT_EQ(pack({{0, 2, kMaxHeight}, {2, 3, kMaxHeight}}).height, kMaxHeight);
}
