//===- Refills.h - Buffers that each iteration fills anew -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PLANNING_WORKGROUP_REFILLS_H
#define DEVMEM_LIB_PLANNING_WORKGROUP_REFILLS_H

#include "Buffers.h"

namespace mlir::devmem {

/// For a buffer that is used in a loop, an op in front of which its contents
/// are dead, provided that all threads come to that op together. May be null.
///
/// No one thread overwrites a tile, so this asks something else: that in each
/// iteration the threads write the same elements as in every other, before any
/// of them reads. An element is then either new, or was never written at all.
Operation *findRefill(const WorkgroupBuffer &buffer,
                      const WorkgroupKernel &kernel);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_PLANNING_WORKGROUP_REFILLS_H
