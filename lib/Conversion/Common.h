//===- Common.h - What every conversion does --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_CONVERSION_COMMON_H
#define DEVMEM_LIB_CONVERSION_COMMON_H

#include "devmem/Dialect/Devmem.h"
#include "devmem/Dialect/Location.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/DialectConversion.h"

#include <string>

namespace mlir::devmem {

/// The parts of a failed bound's message that its attributes give.
StringRef getLimitName(BoundOp op);
std::string getDetailSuffix(BoundOp op);

/// Multiplies `elementSize` by the static dimensions, saturating at 2^64 - 1.
uint64_t getStaticScale(MemRefType type, uint64_t elementSize);

/// Reports an error if no back end can lower this devmem op.
LogicalResult checkLowerable(Operation *op);

/// Whether only the CUDA conversion can lower `op`.
bool needsQueue(Operation *op);

bool hasScopeMarks(FunctionOpInterface function);
void removeScopeMarks(FunctionOpInterface function);

/// Leaves no devmem op, type or attribute in `module`, and no other op lowered.
/// `check` sees every devmem op first, so that all errors are reported and the
/// module is then unchanged.
LogicalResult convertModule(ModuleOp module, const TypeConverter &converter,
                            RewritePatternSet &&patterns,
                            function_ref<LogicalResult(Operation *)> check);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_CONVERSION_COMMON_H
