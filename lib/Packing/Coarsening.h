//===- Coarsening.h - Search with items glued together ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PACKING_COARSENING_H
#define DEVMEM_LIB_PACKING_COARSENING_H

#include "Budget.h"
#include "Instance.h"

namespace devmem::packing {

/// Stacks items that have the same columns, and lines up items of one size
/// where one ends as the other starts, over and over; then searches for a
/// layout of what is left, within `target`. Gluing keeps every column's load,
/// and spares the search the many orders of pieces that are as good as one.
///
/// It can also rule out all layouts, so a failure proves nothing, and a later
/// call should leave out some `percentSkipped` of the chances to glue.
Layout searchCoarsened(const Instance &instance, int64_t target,
                       int32_t percentSkipped, int64_t deadline, Random &random,
                       Budget &budget);

} // namespace devmem::packing

#endif // DEVMEM_LIB_PACKING_COARSENING_H
