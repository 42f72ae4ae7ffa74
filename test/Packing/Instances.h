//===- Instances.h - Seeded problems for the tests --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TEST_PACKING_INSTANCES_H
#define DEVMEM_TEST_PACKING_INSTANCES_H

#include "devmem/Packing/Problem.h"

#include <algorithm>
#include <random>

namespace devmem::packing::test {

/// Draws the same numbers with every standard library.
class Dice {
public:
  explicit Dice(uint64_t seed) : engine(seed) {}
  /// Both ends are included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine() % uint64_t(high - low + 1));
  }
  bool oneIn(int64_t count) { return between(1, count) == 1; }

private:
  std::mt19937_64 engine;
};

enum Feature : unsigned {
  Aligned = 1,
  Fixed = 2,
  Gaps = 4,
  /// Gaps that keep any of the buffer's bytes, rather than none or the first.
  Windows = 8,
};

inline void addGaps(Buffer &buffer, Dice &dice, unsigned features) {
  for (int64_t time = buffer.lower; time < buffer.upper && dice.oneIn(2);) {
    Gap gap;
    gap.lower = dice.between(time, buffer.upper - 1);
    time = gap.upper = dice.between(gap.lower + 1, buffer.upper);
    if (dice.oneIn(2))
      gap.windowUpper = dice.between(0, buffer.size);
    if (features & Windows)
      gap.windowLower = dice.between(0, gap.windowUpper);
    buffer.gaps.push_back(gap);
  }
}

/// Returns well-formed buffers with sizes up to `maxSize`, that start at the
/// times up to `duration` and live up to `maxLength`.
inline std::vector<Buffer> makeRandom(Dice &dice, int count, int64_t duration,
                                      int64_t maxLength, int64_t maxSize,
                                      unsigned features = 0) {
  std::vector<Buffer> buffers;
  int64_t common = features & Aligned ? dice.between(1, 3) : 1;
  for (int i = 0; i < count; ++i) {
    Buffer &buffer = buffers.emplace_back();
    buffer.lower = dice.between(0, duration);
    buffer.upper = buffer.lower + dice.between(!dice.oneIn(20), maxLength);
    buffer.size = dice.between(!dice.oneIn(20), maxSize);
    buffer.alignment = common;
    if (features & Aligned && dice.oneIn(3))
      buffer.alignment *= dice.between(1, 4);
    if (features & (Gaps | Windows))
      addGaps(buffer, dice, features);
    if (features & Fixed && dice.oneIn(5)) {
      buffer.fixedOffset =
          dice.between(0, 2 * maxSize) / buffer.alignment * buffer.alignment;
      if (findDefect(buffers))
        buffer.fixedOffset.reset();
    }
  }
  return buffers;
}

} // namespace devmem::packing::test

#endif // DEVMEM_TEST_PACKING_INSTANCES_H
