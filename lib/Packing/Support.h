//===- Support.h - Arithmetic that is the same everywhere -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PACKING_SUPPORT_H
#define DEVMEM_LIB_PACKING_SUPPORT_H

#include "devmem/Packing/Problem.h"

#include <cstring>
#include <limits>

namespace devmem::packing {

/// Above any offset in a layout. Adding one size to it does not overflow.
inline constexpr int64_t kInfinity = 2 * kMaxHeight;

/// Both arguments are at least 0.
inline int64_t saturatingAdd(int64_t a, int64_t b) {
  constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
  return a > kMax - b ? kMax : a + b;
}

/// `value` is at least 0.
inline int64_t alignUp(int64_t value, int64_t alignment) {
  if ((alignment & (alignment - 1)) == 0)
    return (value + alignment - 1) & -alignment;
  return (value + alignment - 1) / alignment * alignment;
}

/// What logarithm() gives for 2.
inline constexpr int32_t kOctave = 1 << 14;

/// Returns log2 of a positive value in fixed point, linear between powers of
/// two. The last digit of std::log differs between C libraries; the bits of a
/// double do not.
inline int32_t logarithm(int64_t value) {
  static_assert(std::numeric_limits<double>::is_iec559);
  auto real = static_cast<double>(value);
  int64_t bits;
  std::memcpy(&bits, &real, sizeof bits);
  return static_cast<int32_t>(bits >> (52 - 14)) - 1023 * kOctave;
}

/// The inverse of logarithm(), for results from 1 to 2^48.
inline int64_t exponential(int32_t log) {
  return (int64_t(kOctave + log % kOctave) << log / kOctave) / kOctave;
}

/// SplitMix64. The standard distributions differ between C++ libraries.
class Random {
public:
  explicit Random(uint64_t seed) : state(seed) {}

  /// Returns a number in [0, bound), or 0 if `bound` is 0.
  int32_t below(int32_t bound) {
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return static_cast<int32_t>((bits >> 32) * uint64_t(bound) >> 32);
  }

private:
  uint64_t state;
};

/// Calls `visit(lower, upper, low, high)` for each stretch of time in which a
/// buffer needs its bytes [low, high), in order, and for no empty one.
template <typename Visit>
void forEachUse(const Buffer &buffer, Visit visit) {
  auto use = [&](int64_t lower, int64_t upper, int64_t low, int64_t high) {
    if (lower < upper && low < high)
      visit(lower, upper, low, high);
  };
  int64_t time = buffer.lower;
  for (const Gap &gap : buffer.gaps) {
    use(time, gap.lower, 0, buffer.size);
    use(gap.lower, gap.upper, gap.windowLower, gap.windowUpper);
    time = gap.upper;
  }
  use(time, buffer.upper, 0, buffer.size);
}

} // namespace devmem::packing

#endif // DEVMEM_LIB_PACKING_SUPPORT_H
