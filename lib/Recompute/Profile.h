//===- Profile.h - The peak of a changing sequence --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RECOMPUTE_PROFILE_H
#define DEVMEM_LIB_RECOMPUTE_PROFILE_H

#include <algorithm>
#include <vector>

namespace devmem::recompute {

/// What consecutive runs do to memory, relative to the bytes held before them.
/// The *weight* of a number of bytes is 2^(bytes / softness).
struct Span {
  /// The change in the bytes held, and the most that a run has.
  double change = 0, peak = 0;
  /// The weight of `change`, and the sum of the weights of what each run has.
  double factor = 1, weight = 0;

  Span then(const Span &next) const {
    return {change + next.change, std::max(peak, change + next.peak),
            factor * next.factor, weight + factor * next.weight};
  }
};

/// A tree over a row of spans. Changing one takes logarithmic time.
class Profile {
public:
  /// Makes a row of `size` spans, which is a power of 2.
  template <typename GetSpan>
  void reset(unsigned size, GetSpan getSpan) {
    leaves = size;
    nodes.resize(2 * leaves);
    for (unsigned i = 0; i < leaves; ++i)
      nodes[leaves + i] = getSpan(i);
    for (unsigned i = leaves; --i;)
      nodes[i] = nodes[2 * i].then(nodes[2 * i + 1]);
    saved.resize(2 * leaves);
    commit();
  }

  /// Reads the spans at `indices` again, which are distinct and ascending. At
  /// most one update may wait for `commit` or `revert`.
  template <typename GetSpan>
  void update(const std::vector<unsigned> &indices, GetSpan getSpan) {
    Saved *free = saved.data();
    for (size_t i = 0; i < indices.size(); ++i) {
      unsigned node = leaves + indices[i];
      // The next index's path takes over where the two meet.
      unsigned next = i + 1 < indices.size() ? leaves + indices[i + 1] : 0;
      Span span = getSpan(indices[i]);
      while (true) {
        *free++ = {nodes[node], node};
        nodes[node] = span;
        if (node / 2 == (next /= 2))
          break;
        span =
            node & 1 ? nodes[node - 1].then(span) : span.then(nodes[node + 1]);
        node /= 2;
      }
    }
    numSaved = free - saved.data();
  }

  void commit() { numSaved = 0; }
  void revert() {
    for (size_t i = 0; i < numSaved; ++i)
      nodes[saved[i].node] = saved[i].span;
    commit();
  }

  const Span &getTotal() const { return nodes[1]; }

private:
  struct Saved {
    Span span;
    unsigned node;
  };

  unsigned leaves = 0;
  std::vector<Span> nodes;
  std::vector<Saved> saved;
  size_t numSaved = 0;
};

} // namespace devmem::recompute

#endif // DEVMEM_LIB_RECOMPUTE_PROFILE_H
