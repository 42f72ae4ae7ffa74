//===- Npu.h - A dialect that tells devmem what it does ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NPU_H
#define NPU_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "devmem/Interfaces/BufferOpInterface.h"

namespace npu {
/// The type of what `npu.row` makes of `matrix`.
mlir::MemRefType getRowType(mlir::Type matrix);

/// Registers `--npu-lower`.
void registerLoweringPass();

/// Tells devmem about `mpi.isend` and `mpi.wait`.
void registerMpiModels(mlir::DialectRegistry &registry);
} // namespace npu

#include "NpuDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "NpuTypes.h.inc"

#define GET_OP_CLASSES
#include "NpuOps.h.inc"

#endif // NPU_H
