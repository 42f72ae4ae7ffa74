//===- Demands.h - What a buffer's users expect of its memory ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_RESIDENCY_DEMANDS_H
#define DEVMEM_LIB_TRANSFORMS_RESIDENCY_DEMANDS_H

#include "devmem/Analysis/ModuleBuffers.h"

namespace mlir::devmem {

/// What the users of a memref and of its aliases, in callees too, expect
/// besides its elements. A copy that stands in for it must give the same.
struct Demand {
  /// The most that any assumes, or 0.
  uint64_t alignment = 0;
  /// Whether a `memref.reinterpret_cast` may reach outside its elements.
  bool mayWiden = false;
  /// Whether its address is compared with another.
  bool showsAddress = false;
};

/// Gives the demand on each memref of the module that has one.
DenseMap<Value, Demand> findDemands(const ModuleBuffers &buffers);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_RESIDENCY_DEMANDS_H
