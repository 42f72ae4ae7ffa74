//===- Refills.h - Buffers that each iteration fills anew -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PLANNING_WORKGROUP_REFILLS_H
#define DEVMEM_LIB_PLANNING_WORKGROUP_REFILLS_H

#include "Buffers.h"

namespace mlir::devmem {

struct Refill {
  /// The buffer's contents are dead in front of this op, provided that all
  /// threads come to it together. May be null.
  Operation *start = nullptr;
  /// Otherwise the op that spoils the proof, if only a loop uses the buffer.
  Operation *spoiler = nullptr;
};

/// No one thread overwrites a tile, so this asks something else: that in each
/// iteration the threads write the same elements as in every other, before any
/// of them reads. An element is then either new, or was never written at all.
/// That each thread fills before it reads is enough, unless it can wait for
/// another's read.
Refill findRefill(const WorkgroupBuffer &buffer, const WorkgroupKernel &kernel);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_PLANNING_WORKGROUP_REFILLS_H
