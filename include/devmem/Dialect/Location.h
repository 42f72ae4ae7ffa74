//===- Location.h - Locations as text ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_DIALECT_LOCATION_H
#define DEVMEM_DIALECT_LOCATION_H

#include "mlir/IR/Location.h"

#include <string>

namespace mlir::devmem {

/// Gives `file:line:column`, or what comes closest, for reports and run-time
/// messages.
std::string formatLocation(Location loc);

} // namespace mlir::devmem

#endif // DEVMEM_DIALECT_LOCATION_H
