//===- LiveBytes.cpp - Bytes as a function of position --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LiveBytes.h"

using namespace mlir;
using namespace mlir::devmem;

static Span getHalf(Span range, unsigned which) {
  unsigned middle = range.first + (range.last - range.first) / 2;
  return which ? Span{middle + 1, range.last} : Span{range.first, middle};
}

static bool overlap(Span a, Span b) {
  return std::max(a.first, b.first) <= std::min(a.last, b.last);
}

void LiveBytes::add(Span span, double bytes) {
  for (; covered.last < span.last; covered.last = 2 * covered.last + 1) {
    nodes.push_back({0, nodes[root].peak, {root, 0}});
    root = nodes.size() - 1;
  }
  root = add(root, covered, span, bytes);
}

unsigned LiveBytes::add(unsigned node, Span range, Span span, double bytes) {
  if (!overlap(range, span))
    return node;
  if (!node) {
    node = nodes.size();
    nodes.emplace_back();
  }
  if (span.contains(range))
    nodes[node].own += bytes;
  else
    for (unsigned which : {0, 1})
      nodes[node].halves[which] =
          add(nodes[node].halves[which], getHalf(range, which), span, bytes);
  auto [lower, upper] = nodes[node].halves;
  nodes[node].peak =
      nodes[node].own + std::max(nodes[lower].peak, nodes[upper].peak);
  return node;
}

LiveBytes::Peak LiveBytes::getPeak(Span span) const {
  return overlap(covered, span) ? getPeak(root, covered, span)
                                : Peak{0, span.first};
}

LiveBytes::Peak LiveBytes::getPeak(unsigned node, Span range, Span span) const {
  if (!node || range.first == range.last)
    return {nodes[node].own, std::max(range.first, span.first)};
  const unsigned *halves = nodes[node].halves;
  std::optional<Peak> peak;
  for (unsigned which : {0, 1}) {
    bool mayHoldPeak =
        span.contains(range)
            ? which == (nodes[halves[1]].peak > nodes[halves[0]].peak)
            : overlap(getHalf(range, which), span);
    if (!mayHoldPeak)
      continue;
    Peak own = getPeak(halves[which], getHalf(range, which), span);
    if (!peak || own.bytes > peak->bytes)
      peak = own;
  }
  return {nodes[node].own + peak->bytes, peak->position};
}
