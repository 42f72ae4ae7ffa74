//===- PackerTest.cpp - Tests of the packer -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Packing/Packer.h"
#include "FirstFit.h"
#include "Instances.h"
#include "Repair.h"
#include "devmem/Packing/Verifier.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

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

/// Quadratic, and plain enough to trust.
static int64_t packGreedily(const std::vector<Buffer> &buffers) {
  std::vector<std::pair<int64_t, size_t>> order;
  for (size_t i = 0; i < buffers.size(); ++i)
    order.emplace_back(-buffers[i].size, i);
  std::sort(order.begin(), order.end());
  std::multimap<int64_t, const Buffer *> placed;
  int64_t height = 0;
  for (auto [key, index] : order) {
    const Buffer &buffer = buffers[index];
    int64_t offset = 0;
    for (auto [start, other] : placed)
      if (std::max(buffer.lower, other->lower) <
              std::min(buffer.upper, other->upper) &&
          start < offset + buffer.size && offset < start + other->size)
        offset = (start + other->size + buffer.alignment - 1) /
                 buffer.alignment * buffer.alignment;
    placed.emplace(offset, &buffer);
    height = std::max(height, offset + buffer.size);
  }
  return height;
}

TEST(Packer, IsNeverWorseThanGreedyBySize) {
  Dice dice(2);
  for (unsigned round = 0; round < 600; ++round) {
    auto buffers = makeRandom(dice, 3 + round % 60, 30, 15, 100, round % 2);
    ASSERT_LE(pack(buffers, {std::nullopt, 0}).height, packGreedily(buffers))
        << round;
  }
}

/// The durations and counts make for leaves of every width, and many levels.
TEST(FirstFit, IsExactlyGreedyBySize) {
  Dice dice(8);
  Budget budget([] { return true; });
  for (unsigned round = 0; round < 24; ++round) {
    int64_t duration = 2 << round % 12;
    auto buffers = makeRandom(dice, 700, duration,
                              duration / (1 + round % 3) + 1, 100, round / 12);
    EXPECT_EQ(greedyBySize(makeInstance(buffers), kInfinity, budget).height,
              packGreedily(buffers))
        << round;
  }
}

TEST(Packer, FillsTilings) {
  Dice dice(3);
  for (int round = 0; round < 20; ++round) {
    std::vector<Buffer> buffers = makeTiling(dice, 100, 1024);
    EXPECT_EQ(pack(buffers, {std::nullopt, 0}).height, 1024) << "from hints";
    for (Buffer &buffer : buffers)
      buffer.hint.reset();
    Plan plan = pack(buffers, {std::nullopt, 4});
    EXPECT_EQ(verify(buffers, plan.offsets, 1024), std::nullopt) << round;
  }
}

/// Buffer i lives from time i, for one of the given lengths.
static std::vector<Buffer> makeChain(int count, std::vector<int64_t> lengths,
                                     int64_t leastUnits) {
  Dice dice(count);
  std::vector<Buffer> buffers;
  for (int i = 0; i < count; ++i)
    buffers.push_back({i, i + lengths[dice.between(0, lengths.size() - 1)],
                       64 * dice.between(leastUnits, 12), 64});
  return buffers;
}

TEST(Packer, ReachesTheBoundOnLongChains) {
  for (int count : {100, 30000})
    for (const auto &buffers :
         {makeChain(count, {2}, 1), makeChain(count, {2}, 9),
          makeChain(count, {2, 2, 2, 3, 5, 9}, 1),
          makeChain(count, {1, 2, 2, 2, 3}, 1)}) {
      Plan plan = pack(buffers);
      EXPECT_EQ(verify(buffers, plan.offsets, plan.lowerBound), std::nullopt);
    }
}

TEST(Packer, RepairsLargeProblemsWithEveryConstraint) {
  Dice dice(4);
  for (unsigned features : {1u, 2u, 4u, 7u, 15u}) {
    auto buffers = makeRandom(dice, 2500, 1000, 12, 64, features);
    Plan start = pack(buffers, {std::nullopt, 0}),
         plan = pack(buffers, {std::nullopt, 3});
    ASSERT_EQ(verify(buffers, plan.offsets, plan.height), std::nullopt)
        << features;
    EXPECT_TRUE(start.isOptimal() || plan.height < start.height) << features;
  }
}

TEST(Repair, RefitsAPeakWithEveryConstraint) {
  Dice dice(9);
  Budget budget([] { return true; });
  Random random(0);
  for (unsigned features : {0u, 1u, 7u, 15u}) {
    auto buffers = makeRandom(dice, 20000, 20000, 50, 1000, features & ~Fixed);
    if (features & Fixed)
      for (int64_t time = 0; time < 20000; time += 100)
        buffers.push_back({time, time + 50, 10, 1, time % 999});
    Instance instance = makeInstance(buffers);
    std::vector<int64_t> sizes, offsets(buffers.size());
    for (const Item &item : instance.items)
      sizes.push_back(item.size);
    Layout layout =
        firstFit(instance, orderBy(instance, sizes), kInfinity, budget);
    int64_t before = layout.height;
    Repair repair(instance, random);
    for (int i = 0; i < 3; ++i)
      repair.refit(layout, budget);
    for (int32_t i = 0; i < instance.size(); ++i)
      offsets[instance.items[i].origin] = layout.offsets[i];
    EXPECT_EQ(verify(buffers, offsets, layout.height), std::nullopt)
        << features;
    EXPECT_LT(layout.height, before) << features;
  }
}

static std::vector<Buffer> makeHard() {
  Dice dice(5);
  return makeFull(dice, 10000, 200, 20, 1000);
}

/// These figures change with the method, but never with the machine, the
/// compiler or the standard library.
TEST(Packer, GivesTheSamePlanEverywhere) {
  Plan plan = pack(makeHard());
  uint64_t hash = 0;
  for (int64_t offset : plan.offsets)
    hash = hash * 1000003 + offset;
  EXPECT_EQ(std::tuple(plan.height, plan.steps, hash),
            std::tuple(11953, 50907114, 17437073015316002047u));
}

TEST(Packer, EffortBoundsTheSteps) {
  Plan none = pack(makeHard(), {std::nullopt, 0});
  Plan some = pack(makeHard(), {std::nullopt, 1});
  EXPECT_LE(some.height, none.height);
  EXPECT_EQ(some.status, Status::Feasible);
  EXPECT_NEAR(some.steps - none.steps, 384 << 15, 384 << 12);
}

TEST(Packer, KeepsTheBestLayoutWhenStoppedOrOverCapacity) {
  std::vector<Buffer> buffers = makeHard();
  Options options{lowerBound(buffers), kMaxEffort};
  std::vector<Progress> seen;
  options.onProgress = [&](const Progress &progress) {
    seen.push_back(progress);
    return seen.size() < 5;
  };
  Plan plan = pack(buffers, options);
  EXPECT_EQ(plan.status, Status::GaveUp);
  ASSERT_EQ(seen.size(), 5u);
  EXPECT_EQ(verify(buffers, plan.offsets, seen.back().height), std::nullopt);

  plan = pack(buffers, {-1, kMaxEffort});
  EXPECT_EQ(plan.status, Status::Infeasible);
  EXPECT_EQ(verify(buffers, plan.offsets, plan.height), std::nullopt);
}

TEST(Packer, HandlesEmptyBuffers) {
  EXPECT_EQ(pack({}).status, Status::Optimal);
  EXPECT_EQ(pack({}).height, 0);
  EXPECT_EQ(pack({{0, 5, 0, 64}, {0, 5, 0}}).offsets, std::vector<int64_t>(2));
  Plan plan = pack({{3, 3, 100}, {0, 9, 8}});
  EXPECT_EQ(std::pair(plan.height, plan.lowerBound),
            (std::pair<int64_t, int64_t>(100, 8)));
  EXPECT_EQ(plan.status, Status::Optimal);
}

TEST(Packer, CountsPaddingInTheProvedBound) {
  std::vector<Buffer> buffers(3000, {0, 1, 100, 64});
  buffers.push_back({0, 1, 65, 64});
  Plan plan = pack(buffers);
  EXPECT_EQ(plan.height, 3000 * 128 + 65);
  EXPECT_EQ(plan.status, Status::Optimal);

  buffers = makeChain(100, {2}, 1);
  buffers.insert(buffers.end(), 3, {50, 51, 64, 4096});
  EXPECT_EQ(pack(buffers, {std::nullopt, 0}).provedBound, 2 * 4096 + 64);
}

TEST(Packer, ProvesALongProblemOptimalFromAFewColumns) {
  std::vector<Buffer> buffers = makeChain(5000, {2}, 1);
  // The second buffer is too large to lie under the first.
  buffers.push_back({3000, 3001, 64, 64, 4096});
  buffers.push_back({3000, 3001, 8192, 64});
  Plan plan = pack(buffers);
  EXPECT_EQ(plan.height, 4096 + 64 + 8192);
  EXPECT_EQ(plan.status, Status::Optimal);
}

TEST(Packer, RefusesMalformedBuffers) {
  for (const Buffer &buffer :
       std::vector<Buffer>{{2, 1, 8},
                           {0, 1, -8},
                           {0, 1, 8, 0},
                           {0, 1, 8, 1, -1},
                           {0, 1, 8, 4, 2},
                           {0, 4, 8, 1, {}, {}, {{3, 5}}},
                           {0, 4, 8, 1, {}, {}, {{1, 3}, {2, 4}}},
                           {0, 4, 8, 1, {}, {}, {{1, 2, 0, 9}}},
                           {0, 9, 8, 1, 107}}) {
    std::vector<Buffer> buffers = {{5, 6, 8, 1, 100}, buffer};
    EXPECT_EQ(pack(buffers).status, Status::Invalid);
    EXPECT_EQ(findDefect(buffers).value().buffer, 1u);
  }
}

TEST(Packer, SurvivesExtremeValues) {
  Dice dice(6);
  for (int round = 0; round < 400; ++round) {
    auto buffers = makeRandom(dice, 2 + round % 12, 8, 4,
                              kMaxHeight >> round % 5, round % 16 & ~Fixed);
    for (Buffer &buffer : buffers) {
      if (dice.oneIn(4))
        buffer.alignment =
            (kMaxHeight >> dice.between(0, 6)) - dice.between(0, 1);
      if (dice.oneIn(8))
        buffer.lower = INT64_MIN;
      if (dice.oneIn(8))
        buffer.hint = dice.oneIn(2) ? INT64_MAX : INT64_MIN;
    }
    Plan plan = pack(buffers, {round % 3 ? INT64_MIN : INT64_MAX, 1});
    if (plan.status != Status::Overflow) {
      ASSERT_EQ(verify(buffers, plan.offsets, plan.height), std::nullopt)
          << round;
    }
  }
}

TEST(Verifier, NamesEachKindOfViolation) {
  std::vector<Buffer> buffers = {{0, 4, 8}, {3, 6, 4, 4}, {4, 5, 8, 1, 0}};
  EXPECT_EQ(verify(buffers, {0, 8, 0}, 12), std::nullopt);
  EXPECT_EQ(verify(buffers, {0, 8}, 12), "there are 2 offsets for 3 buffers");
  EXPECT_EQ(verify(buffers, {1, 8, 0}, 12),
            "buffers 0 and 1 both hold byte 8 at time 3");
  EXPECT_EQ(verify(buffers, {0, 9, 0}, 13),
            "buffer 1 is at offset 9, not a multiple of 4");
  EXPECT_EQ(verify(buffers, {0, 8, 12}, 20),
            "buffer 2 is at offset 12, but fixed at 0");
  EXPECT_EQ(verify(buffers, {0, 8, 0}, 11),
            "buffer 1 has 4 bytes at offset 8, outside the arena of 11");
  EXPECT_NE(verify(buffers, {-1, 8, 0}, 12), std::nullopt);
  EXPECT_NE(verify(buffers, {INT64_MAX, 8, 0}, INT64_MAX), std::nullopt);
}

TEST(Verifier, AgreesWithCountingEveryByte) {
  Dice dice(7);
  int numValid = 0;
  for (int round = 0; round < 3000; ++round) {
    auto buffers = makeRandom(dice, 6, 8, 6, 6, Windows);
    std::vector<int64_t> offsets;
    std::set<std::pair<int64_t, int64_t>> taken;
    bool isValid = true;
    for (const Buffer &buffer : buffers) {
      offsets.push_back(dice.between(0, 14));
      for (int64_t time = buffer.lower; time < buffer.upper; ++time) {
        Gap use{0, 0, 0, buffer.size};
        for (const Gap &gap : buffer.gaps)
          use = gap.lower <= time && time < gap.upper ? gap : use;
        for (int64_t byte = use.windowLower; byte < use.windowUpper; ++byte)
          isValid &= taken.emplace(time, offsets.back() + byte).second;
      }
    }
    ASSERT_EQ(!verify(buffers, offsets, 20), isValid) << round;
    numValid += isValid;
  }
  EXPECT_NEAR(numValid, 1500, 1200);
}

TEST(Packer, ReportsOverflow) {
  Buffer huge{0, 1, INT64_MAX};
  EXPECT_EQ(lowerBound({huge, huge}), INT64_MAX);
  EXPECT_EQ(pack({huge, huge}).status, Status::Overflow);
  EXPECT_EQ(pack({{0, 2, kMaxHeight}, {1, 3, 1}}).status, Status::Overflow);
  EXPECT_EQ(pack({{0, 2, kMaxHeight}, {2, 3, kMaxHeight}}).height, kMaxHeight);
}
