//===- LiveBytes.h - Bytes as a function of position ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_ANALYSIS_LIVEBYTES_H
#define DEVMEM_LIB_ANALYSIS_LIVEBYTES_H

#include "devmem/Analysis/ProgramOrder.h"

namespace mlir::devmem {

/// The sum of the bytes that are live at each position of a function. A change
/// or a question takes logarithmic time. Sums never overflow, and are exact up
/// to 2^53.
class LiveBytes {
public:
  struct Peak {
    double bytes;
    /// The first at which there are as many.
    unsigned position;
  };

  /// Negative `bytes` take an earlier addition back.
  void add(Span span, double bytes);
  Peak getPeak(Span span = {0, ~0u}) const;

private:
  /// A segment tree, with nodes only where something was added.
  struct Node {
    /// What is live in all of its range, and the most that is live in it.
    double own = 0, peak = 0;
    unsigned halves[2] = {0, 0};
  };

  unsigned add(unsigned node, Span range, Span span, double bytes);
  Peak getPeak(unsigned node, Span range, Span span) const;

  /// The first is the empty tree.
  SmallVector<Node, 1> nodes = {{}};
  unsigned root = 0;
  Span covered = {0, 0};
};

} // namespace mlir::devmem

#endif // DEVMEM_LIB_ANALYSIS_LIVEBYTES_H
