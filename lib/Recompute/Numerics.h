//===- Numerics.h - Arithmetic that is the same everywhere ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RECOMPUTE_NUMERICS_H
#define DEVMEM_LIB_RECOMPUTE_NUMERICS_H

#include <algorithm>
#include <cstdint>
#include <cstring>

// The C library's `exp` and `log`, and the distributions of <random>, differ
// between machines. These use only operations that IEEE 754 defines exactly.

namespace devmem::recompute {

constexpr double lnOf2 = 0.6931471805599453;

/// 2 to the power of `x`, which is clamped to +-1000.
inline double powerOf2(double x) {
  x = std::clamp(x, -1000.0, 1000.0);
  int64_t biased = static_cast<int64_t>(x + 1023.5);
  double r = (x - static_cast<double>(biased - 1023)) * lnOf2, r2 = r * r;
  // A Pade approximant, so that the powers of x and -x are reciprocals.
  double even = 1680 + r2 * (180 + r2), odd = r * (840 + 20 * r2);
  double whole;
  biased <<= 52;
  std::memcpy(&whole, &biased, sizeof(whole));
  return whole * ((even + odd) / (even - odd));
}

/// The logarithm to base 2 of a positive number, to within 1e-9.
inline double logOf(double x) {
  constexpr uint64_t rootOfHalf = 0x3fe6a09e667f3bcd;
  constexpr uint64_t one = 0x3ff0000000000000;
  uint64_t bits;
  std::memcpy(&bits, &x, sizeof(bits));
  uint64_t biased = (bits + (one - rootOfHalf)) >> 52;
  bits = bits - (biased << 52) + one;
  std::memcpy(&x, &bits, sizeof(x));
  double s = (x - 1) / (x + 1), t = s * s;
  double series =
      1 + t * (1. / 3 + t * (1. / 5 + t * (1. / 7 + t * (1. / 9 + t / 11))));
  return static_cast<double>(biased) - 1023 + 2 / lnOf2 * s * series;
}

/// Goes from `from` to `to` by equal factors, as `share` goes from 0 to 1.
inline double interpolate(double from, double to, double share) {
  return from * powerOf2(share * logOf(to / from));
}

/// The SplitMix64 generator.
class Random {
public:
  explicit Random(uint64_t seed) : state(seed) {}

  unsigned below(uint64_t bound) { return (next() >> 32) * bound >> 32; }
  /// Above 0, and at most 1.
  double share() { return static_cast<double>((next() >> 11) + 1) * 0x1p-53; }
  bool chance(double probability) { return share() <= probability; }
  template <typename Range>
  auto pick(const Range &range) {
    return range[below(range.size())];
  }

private:
  uint64_t next() {
    uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }

  uint64_t state;
};

} // namespace devmem::recompute

#endif // DEVMEM_LIB_RECOMPUTE_NUMERICS_H
