//===- Verifier.cpp - Check a layout --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Packing/Verifier.h"

#include <algorithm>
#include <map>

using namespace devmem::packing;
using std::to_string;

namespace {
/// The arena's bytes [low, high), held by a buffer during [lower, upper).
struct Claim {
  int64_t lower, upper, low, high;
  size_t buffer;
};
} // namespace

static std::optional<std::string> verifyOne(const Buffer &buffer,
                                            int64_t offset, int64_t height) {
  if (buffer.upper < buffer.lower || buffer.size < 0 || buffer.alignment < 1)
    return "has an invalid lifetime, size or alignment";
  int64_t time = buffer.lower;
  for (const Gap &gap : buffer.gaps) {
    if (gap.lower < time || gap.upper < gap.lower || gap.upper > buffer.upper ||
        gap.windowLower < 0 || gap.windowUpper < gap.windowLower ||
        gap.windowUpper > buffer.size)
      return "has an invalid gap";
    time = gap.upper;
  }
  if (offset < 0 || offset > height || buffer.size > height - offset)
    return "has " + to_string(buffer.size) + " bytes at offset " +
           to_string(offset) + ", outside the arena of " + to_string(height);
  if (offset % buffer.alignment != 0)
    return "is at offset " + to_string(offset) + ", not a multiple of " +
           to_string(buffer.alignment);
  if (buffer.fixedOffset && offset != *buffer.fixedOffset)
    return "is at offset " + to_string(offset) + ", but fixed at " +
           to_string(*buffer.fixedOffset);
  return std::nullopt;
}

static void addClaims(const Buffer &buffer, size_t index, int64_t offset,
                      std::vector<Claim> &claims) {
  auto add = [&](int64_t lower, int64_t upper, int64_t low, int64_t high) {
    if (lower < upper && low < high)
      claims.push_back({lower, upper, offset + low, offset + high, index});
  };
  int64_t time = buffer.lower;
  for (const Gap &gap : buffer.gaps) {
    add(time, gap.lower, 0, buffer.size);
    add(gap.lower, gap.upper, gap.windowLower, gap.windowUpper);
    time = gap.upper;
  }
  add(time, buffer.upper, 0, buffer.size);
}

/// Visits the claims in order of time, keeping the latest claim on each part of
/// the arena. One that has expired is dropped when a new one touches it.
static std::optional<std::string> findOverlap(std::vector<Claim> &claims) {
  std::sort(claims.begin(), claims.end(), [](const Claim &a, const Claim &b) {
    return std::pair(a.lower, a.buffer) < std::pair(b.lower, b.buffer);
  });
  std::map<int64_t, const Claim *> latestByHigh;
  for (const Claim &claim : claims) {
    auto it = latestByHigh.upper_bound(claim.low);
    while (it != latestByHigh.end() && it->second->low < claim.high) {
      const Claim &old = *it->second;
      if (old.upper > claim.lower)
        return "buffers " + to_string(old.buffer) + " and " +
               to_string(claim.buffer) + " both hold byte " +
               to_string(std::max(old.low, claim.low)) + " at time " +
               to_string(claim.lower);
      it = latestByHigh.erase(it);
    }
    latestByHigh.emplace_hint(it, claim.high, &claim);
  }
  return std::nullopt;
}

std::optional<std::string>
devmem::packing::verify(const std::vector<Buffer> &buffers,
                        const std::vector<int64_t> &offsets, int64_t height) {
  if (offsets.size() != buffers.size())
    return "there are " + to_string(offsets.size()) + " offsets for " +
           to_string(buffers.size()) + " buffers";
  if (height < 0)
    return "the height is negative";
  std::vector<Claim> claims;
  claims.reserve(buffers.size());
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (auto violation = verifyOne(buffers[i], offsets[i], height))
      return "buffer " + to_string(i) + " " + *violation;
    addClaims(buffers[i], i, offsets[i], claims);
  }
  return findOverlap(claims);
}
