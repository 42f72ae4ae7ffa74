//===- Allocator.h - Allocations, frees, and who makes them -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_ANALYSIS_ALLOCATOR_H
#define DEVMEM_ANALYSIS_ALLOCATOR_H

#include "devmem/Dialect/Devmem.h"

namespace mlir::devmem {

/// Marks a `memref.alloc`, `gpu.alloc` or call to an unknown function whose
/// buffers `--devmem-place` must free, as `inferred` does on `devmem.alloc`.
inline constexpr StringLiteral kInferredAttrName = "devmem.inferred";

bool isInferred(Operation *op);
void setInferred(Operation *op, bool inferred);

/// Whether `op` is a `memref.alloc`, `gpu.alloc` or `devmem.alloc`, whose first
/// result is the buffer.
bool isAllocation(Operation *op);
/// The buffer that `op` frees, if it is the counterpart of one of those.
Value getFreedBuffer(Operation *op);

/// What a function must know to free a buffer that another one allocated.
struct Allocator {
  enum Kind {
    None,
    MemRef,
    Gpu,
    Devmem,
    /// Several allocators, or one that depends on run-time values.
    Mixed,
  };
  Kind kind = None;
  /// For `Devmem` only.
  Scope scope = Scope::Host;
  int32_t device = -1;

  /// The allocator behind an allocation or a free.
  static Allocator of(Operation *op);
  void join(const Allocator &other);
  bool operator==(const Allocator &other) const {
    return kind == other.kind && scope == other.scope && device == other.device;
  }
};

} // namespace mlir::devmem

#endif // DEVMEM_ANALYSIS_ALLOCATOR_H
