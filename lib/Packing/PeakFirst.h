//===- PeakFirst.h - Solve the peak exactly, then the rest ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PACKING_PEAKFIRST_H
#define DEVMEM_LIB_PACKING_PEAKFIRST_H

#include "Budget.h"
#include "Instance.h"

namespace devmem::packing {

/// Searches for a layout, within `target`, of just the items that touch `width`
/// columns around the fullest one, and fits all others around them greedily.
///
/// Repair cannot move the long-lived items at a peak; here they all move. A
/// training graph has thousands, but those that span the window cost nothing.
/// Returns no layout unless it is lower than `limit`.
Layout solvePeakFirst(const Instance &instance, int32_t width, int64_t target,
                      int64_t limit, Random &random, Budget &budget);

/// Returns true if the columns [first, last) alone are proved to need more than
/// `target`.
bool refuteLocally(const Instance &instance, int32_t first, int32_t last,
                   int64_t target, Random &random, Budget &budget);

} // namespace devmem::packing

#endif // DEVMEM_LIB_PACKING_PEAKFIRST_H
