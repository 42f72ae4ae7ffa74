//===- Overwrites.h - What a region is certain to write ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_MAPS_OVERWRITES_H
#define DEVMEM_LIB_TRANSFORMS_MAPS_OVERWRITES_H

#include "MapCalls.h"

namespace mlir::devmem::maps {

/// Has the host work out bytes that the construct's region is certain to
/// write. Those of an array that it does not read need not go to the device.
SmallVector<Extent> emitOverwritten(const Construct &construct, MapCalls &calls,
                                    Program &program);

} // namespace mlir::devmem::maps

#endif // DEVMEM_LIB_TRANSFORMS_MAPS_OVERWRITES_H
