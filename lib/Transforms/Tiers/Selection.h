//===- Selection.h - Choosing what a scratchpad holds -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_TIERS_SELECTION_H
#define DEVMEM_LIB_TRANSFORMS_TIERS_SELECTION_H

#include "devmem/Analysis/ProgramOrder.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::devmem::tiers {

/// What would be in a scratchpad, if all *items* were.
struct Demand {
  /// Bytes that are held if any of `items` is chosen, or always if there is
  /// none. It has several where an op works in place.
  struct Hold {
    unsigned function;
    Span span;
    int64_t bytes;
    SmallVector<unsigned, 2> items;
  };
  /// Holds the callee's peak. Callees have the lower numbers.
  struct Call {
    unsigned caller, callee;
    Span span;
  };

  unsigned numFunctions = 0;
  std::vector<Hold> holds;
  std::vector<Call> calls;
  /// What choosing each item saves.
  std::vector<double> traffic;
};

struct Selection {
  BitVector items;
  double traffic = 0;
  /// The most that are live, without gaps between buffers.
  double peakBytes = 0;
};

/// Items that save much traffic, and whose live bytes stay within `capacity`.
/// They never save less than taking each in turn if it fits. The search is
/// counted in steps.
Selection select(const Demand &demand, int64_t capacity);

} // namespace mlir::devmem::tiers

#endif // DEVMEM_LIB_TRANSFORMS_TIERS_SELECTION_H
