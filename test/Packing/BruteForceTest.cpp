//===- BruteForceTest.cpp - Compare with trying every layout --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Instances.h"
#include "Search.h"
#include "devmem/Packing/Packer.h"
#include "devmem/Packing/Verifier.h"

#include <gtest/gtest.h>

#include <cstdlib>

using namespace devmem::packing;
using namespace devmem::packing::test;

namespace {
/// Tries every offset for every buffer, on a grid of one bit for each byte.
class BruteForce {
public:
  explicit BruteForce(std::vector<Buffer> problem)
      : buffers(std::move(problem)) {
    std::sort(buffers.begin(), buffers.end(), [](auto &a, auto &b) {
      return std::pair(a.fixedOffset.has_value(), a.size) >
             std::pair(b.fixedOffset.has_value(), b.size);
    });
    for (const Buffer &buffer : buffers)
      shapes.push_back(getShape(buffer));
  }

  int64_t findLeastHeight() {
    int64_t height = lowerBound(buffers);
    while (!fits(0, {}, height))
      ++height;
    return height;
  }

private:
  /// Bit b of a word stands for byte b at one time.
  struct Grid {
    uint64_t bytes[12];
  };

  static Grid getShape(const Buffer &buffer) {
    Grid shape = {};
    for (int64_t time = buffer.lower; time < buffer.upper; ++time)
      shape.bytes[time] = (1u << buffer.size) - 1;
    for (const Gap &gap : buffer.gaps)
      for (int64_t time = gap.lower; time < gap.upper; ++time)
        shape.bytes[time] = (1u << gap.windowUpper) - (1u << gap.windowLower);
    return shape;
  }

  bool fits(size_t index, const Grid &grid, int64_t height) {
    if (index == buffers.size())
      return true;
    const Buffer &buffer = buffers[index];
    const uint64_t *shape = shapes[index].bytes;
    int64_t last =
        std::min(height - buffer.size, buffer.fixedOffset.value_or(height));
    for (int64_t offset = buffer.fixedOffset.value_or(0); offset <= last;
         offset += buffer.alignment) {
      Grid next = grid;
      uint64_t clash = 0;
      for (int64_t time = buffer.lower; time < buffer.upper; ++time) {
        clash |= next.bytes[time] & shape[time] << offset;
        next.bytes[time] |= shape[time] << offset;
      }
      if (!clash && fits(index + 1, next, height))
        return true;
      if (!clash && (!buffer.size || buffer.lower == buffer.upper))
        break;
    }
    return false;
  }

  std::vector<Buffer> buffers;
  std::vector<Grid> shapes;
};

class BruteForceTest : public testing::TestWithParam<unsigned> {};
} // namespace

/// DEVMEM_TEST_SCALE multiplies the number of problems, for a longer hunt.
static int scaled(int count) {
  const char *scale = std::getenv("DEVMEM_TEST_SCALE");
  return count * (scale ? std::atoi(scale) : 1);
}

/// The packer's heuristics solve most small problems before the search starts,
/// so this holds the search alone to the truth.
static void expectSearchToAgree(const std::vector<Buffer> &buffers,
                                int64_t least) {
  Instance instance = makeInstance(buffers);
  if (instance.items.empty())
    return;
  Random random(least);
  Budget budget([] { return true; });
  Search search(instance, random);
  ASSERT_EQ(search.run(least, kMaxHeight, budget), Search::Result::Found);
  std::vector<int64_t> offsets;
  for (const Buffer &buffer : buffers)
    offsets.push_back(buffer.fixedOffset.value_or(0));
  for (int32_t i = 0; i < instance.size(); ++i)
    offsets[instance.items[i].origin] = search.getLayout().offsets[i];
  ASSERT_EQ(verify(buffers, offsets, least), std::nullopt);
}

TEST_P(BruteForceTest, HeightsAndProofsAreRight) {
  unsigned features = GetParam();
  Dice dice(features);
  int numAboveBound = 0;
  for (int round = 0; round < scaled(250); ++round) {
    SCOPED_TRACE(round);
    auto buffers = makeRandom(dice, 2 + round % 6, 4, 4, 4, features);
    int64_t least = BruteForce(buffers).findLeastHeight();
    numAboveBound += least > lowerBound(buffers);

    Plan plan = pack(buffers);
    ASSERT_EQ(verify(buffers, plan.offsets, plan.height), std::nullopt);
    ASSERT_LE(plan.provedBound, least);
    Plan tooSmall = pack(buffers, {least - 1});
    ASSERT_FALSE(tooSmall.fits());
    ASSERT_EQ(verify(buffers, tooSmall.offsets, tooSmall.height), std::nullopt);
    Plan enough = pack(buffers, {least});
    ASSERT_NE(enough.status, Status::Infeasible);
    // With windows that start above a buffer's offset, the search is not exact.
    if (features & Windows)
      continue;
    ASSERT_EQ(plan.height, least);
    ASSERT_EQ(plan.status, Status::Optimal);
    ASSERT_EQ(tooSmall.status, Status::Infeasible);
    ASSERT_TRUE(enough.fits());
    expectSearchToAgree(buffers, least);
  }
  if (features) {
    EXPECT_GT(numAboveBound, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Features, BruteForceTest,
                         testing::Values(0, Aligned, Fixed, Gaps,
                                         Aligned | Fixed, Aligned | Gaps,
                                         Aligned | Fixed | Gaps, Windows,
                                         Aligned | Fixed | Windows));

/// Problems with every column full often need more than the bound.
TEST(BruteForceTest, FullColumnsCanNeedMoreThanTheBound) {
  Dice dice(1);
  int numAboveBound = 0;
  for (int round = 0; round < scaled(5000); ++round) {
    int64_t height = dice.between(4, 7);
    std::vector<Buffer> buffers = makeFull(dice, height, 10, 3, 4);
    Plan plan = pack(buffers, {std::nullopt, 8});
    ASSERT_EQ(verify(buffers, plan.offsets, plan.height), std::nullopt);
    ASSERT_EQ(plan.status, Status::Optimal) << round;
    expectSearchToAgree(buffers, plan.height);
    if (plan.height > height) {
      ++numAboveBound;
      ASSERT_EQ(plan.height, BruteForce(buffers).findLeastHeight()) << round;
    }
  }
  EXPECT_GT(numAboveBound, 3);
}

/// Too large for brute force, but a layout is known, so a refutation would be a
/// bug in the conflicts that let the search skip decisions.
TEST(BruteForceTest, SearchNeverRefutesAKnownLayout) {
  Dice dice(2);
  for (int round = 0; round < scaled(300); ++round) {
    SCOPED_TRACE(round);
    std::vector<Buffer> buffers;
    for (Buffer buffer : makeTiling(dice, 15 + round % 30, 24)) {
      int64_t offset = *std::exchange(buffer.hint, std::nullopt);
      if (round & 1 && offset % 2 == 0 && dice.oneIn(2))
        buffer.alignment = offset % 3 ? 2 : 6;
      if (round & 2 && dice.oneIn(12))
        buffer.fixedOffset = offset;
      if (round & 4 && dice.oneIn(8))
        addGaps(buffer, dice, Gaps);
      if (!dice.oneIn(15))
        buffers.push_back(buffer);
    }
    expectSearchToAgree(buffers, 24);
  }
}
