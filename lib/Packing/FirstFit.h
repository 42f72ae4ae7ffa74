//===- FirstFit.h - Place items one by one in the holes ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PACKING_FIRSTFIT_H
#define DEVMEM_LIB_PACKING_FIRSTFIT_H

#include "Budget.h"
#include "Instance.h"

namespace devmem::packing {

/// Places the fixed items, then the others in the given order, each at the
/// lowest offset where it fits. Returns no layout as soon as the height reaches
/// `limit` or, if that is finite, the user interrupts. Honours every
/// constraint.
Layout firstFit(const Instance &instance, const std::vector<int32_t> &order,
                int64_t limit, Budget &budget);

/// Returns the items in rising order of `keys`; of equals, by origin.
std::vector<int32_t> orderBy(const Instance &instance,
                             const std::vector<int64_t> &keys);

/// First fit with the largest item first: the method of most compilers.
Layout greedyBySize(const Instance &instance, int64_t limit, Budget &budget);

/// First fit in order of time, except that an item that would be the highest
/// goes flush with the capacity. This solves any plain chain, however long.
/// Returns no layout if an item does not fit.
Layout fitFromBothEnds(const Instance &instance, int64_t capacity,
                       Budget &budget);

} // namespace devmem::packing

#endif // DEVMEM_LIB_PACKING_FIRSTFIT_H
