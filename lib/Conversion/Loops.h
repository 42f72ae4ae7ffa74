//===- Loops.h - Ops that some targets need as plain loops ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_CONVERSION_LOOPS_H
#define DEVMEM_LIB_CONVERSION_LOOPS_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::devmem {

/// Whether upstream makes one `memcpy` of it.
bool isContiguous(memref::CopyOp copy);

/// Upstream copies between strided memrefs in a library that needs all of MLIR
/// and calls memcpy for each element. Loops are faster and need nothing. The
/// `arith` and `scf` dialects must be loaded.
void expandStridedCopies(ModuleOp module);

/// As scf::parallelForToNestedFors, which takes no reductions.
void serialize(scf::ParallelOp loop);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_CONVERSION_LOOPS_H
