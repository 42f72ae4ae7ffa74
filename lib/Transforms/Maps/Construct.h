//===- Construct.h - What an OpenMP construct maps --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_MAPS_CONSTRUCT_H
#define DEVMEM_LIB_TRANSFORMS_MAPS_CONSTRUCT_H

#include "Effects.h"

#include "mlir/Dialect/OpenMP/OpenMPDialect.h"

namespace mlir::devmem::maps {

/// An `omp.map.info` that takes room on the device.
struct Clause {
  omp::MapInfoOp map;
  /// DEVMEM_MAPS_ flags.
  uint32_t flags = 0;
  /// Whether it maps an array that is worth keeping.
  bool isArray = false;
  /// Why such an array is not plain. May be empty.
  StringRef whyNotPlain = {};
};

/// A target region or a data construct.
struct Construct {
  Operation *op;
  DevmemMapsConstruct kind = DEVMEM_MAPS_OTHER_DATA;
  /// Null without such a clause.
  Value device = {}, condition = {};
  SmallVector<Clause> clauses = {};
  /// What the host does to start it. With an obstacle, it is left as it is.
  Effects start = {};
};

bool isConstruct(Operation *op);

/// With `sharesDevice`, a region of another task may be running meanwhile.
Construct describeConstruct(Operation *op, Program &program, bool sharesDevice);

/// Whether the module names devices to offload to, and is the host's.
bool offloadsRegions(ModuleOp module);

/// Why --devmem-lower-memref-maps leaves the clause of a memref. May be empty.
StringRef findWhyNotLowered(omp::MapInfoOp map);
/// Whether a clause's type and bounds say which bytes it maps. Otherwise that
/// of a memref maps all of it.
bool namesOwnBytes(omp::MapInfoOp map);

Type getMappedType(omp::MapInfoOp map);
void setMappedType(omp::MapInfoOp map, Type type);

/// The type of what the bounds of `map` count, or else of all that it maps.
Type getMappedElementType(omp::MapInfoOp map);

/// The name of the clause's variable. May be empty.
StringRef getVariableName(omp::MapInfoOp map);

} // namespace mlir::devmem::maps

#endif // DEVMEM_LIB_TRANSFORMS_MAPS_CONSTRUCT_H
