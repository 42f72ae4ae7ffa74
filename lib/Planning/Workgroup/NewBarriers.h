//===- NewBarriers.h - Where a barrier would save memory --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PLANNING_WORKGROUP_NEWBARRIERS_H
#define DEVMEM_LIB_PLANNING_WORKGROUP_NEWBARRIERS_H

#include "Lifetimes.h"

namespace mlir::devmem {

/// The nodes at which one buffer's life begins while another is held only for
/// lack of a barrier. None is in a loop that can go round without one.
BarrierGraph::NodeSet findBarrierSites(const BarrierGraph &graph,
                                       ArrayRef<WorkgroupLifetime> lifetimes,
                                       const BarrierGraph::NodeSet &barriers);

/// Takes away from `sites` while `suffices` holds for those that are left.
void pruneBarrierSites(BarrierGraph::NodeSet &sites,
                       function_ref<bool()> suffices);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_PLANNING_WORKGROUP_NEWBARRIERS_H
