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

/// Returns buffers of which exactly `height` bytes are live at each time up to
/// `duration`. Unlike a tiling, they need not fit that height.
inline std::vector<Buffer> makeFull(Dice &dice, int64_t height,
                                    int64_t duration, int64_t maxLength,
                                    int64_t maxSize) {
  std::vector<Buffer> buffers;
  for (int64_t time = 0; time < duration; ++time) {
    int64_t room = height;
    for (const Buffer &buffer : buffers)
      room -= liveBytes(buffer, time);
    for (; room; room -= buffers.back().size)
      buffers.push_back({time, time + dice.between(1, maxLength),
                         std::min(room, dice.between(1, maxSize))});
  }
  return buffers;
}

/// Cuts a square into about `count` buffers, with straight cuts and pinwheels.
/// Their hints are the layout that fills the square.
inline std::vector<Buffer> makeTiling(Dice &dice, size_t count, int64_t side) {
  auto tile = [](int64_t lower, int64_t upper, int64_t low, int64_t high) {
    return Buffer{lower, upper, high - low, 1, std::nullopt, low};
  };
  std::vector<Buffer> tiles = {tile(0, side, 0, side)};
  while (tiles.size() < count) {
    int64_t time = dice.between(0, side - 1), byte = dice.between(0, side - 1);
    auto it = std::find_if(tiles.begin(), tiles.end(), [&](const Buffer &b) {
      return liveBytes(b, time) && *b.hint <= byte && byte < *b.hint + b.size;
    });
    int64_t left = it->lower, right = it->upper;
    int64_t low = *it->hint, high = low + it->size;
    if (left < time && time < right - 1 && low < byte && byte < high - 1 &&
        dice.oneIn(3)) {
      int64_t later = dice.between(time + 1, right - 1);
      int64_t higher = dice.between(byte + 1, high - 1);
      *it = tile(time, later, byte, higher);
      tiles.insert(tiles.end(), {tile(left, later, low, byte),
                                 tile(later, right, low, higher),
                                 tile(time, right, higher, high),
                                 tile(left, time, byte, high)});
    } else if (left < time && dice.oneIn(2)) {
      it->upper = time;
      tiles.push_back(tile(time, right, low, high));
    } else if (low < byte) {
      it->size = byte - low;
      tiles.push_back(tile(left, right, byte, high));
    }
  }
  return tiles;
}

} // namespace devmem::packing::test

#endif // DEVMEM_TEST_PACKING_INSTANCES_H
