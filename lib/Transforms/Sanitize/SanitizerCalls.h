//===- SanitizerCalls.h - Calls to the runtime's sanitizer ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_SANITIZE_SANITIZERCALLS_H
#define DEVMEM_LIB_TRANSFORMS_SANITIZE_SANITIZERCALLS_H

#include "devmem/Analysis/Allocator.h"
#include "devmem/Dialect/Devmem.h"
#include "devmem/Transforms/Options.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::devmem {

/// Builds calls to the functions of Runtime/Sanitizer.h, with the declarations
/// and strings that they need. Index arguments are passed as `i64`.
class SanitizerCalls : public ImplicitLocOpBuilder {
public:
  SanitizerCalls(ModuleOp module, BackendChoice target)
      : ImplicitLocOpBuilder(module.getLoc(), module.getContext()),
        target(target) {}

  /// Builds in front of `op`, and in its name.
  void moveTo(Operation *op) {
    setInsertionPoint(op);
    setLoc(op->getLoc());
  }

  /// Calls devmemSanitizerNAME with the hook, the location and `arguments`.
  void check(StringRef name, ValueRange arguments);
  /// Calls devmemSanitizerNAME with just `arguments`. `result` may be null.
  Value call(Type result, StringRef name, ValueRange arguments);

  /// The address of a memref or a storage.
  Value getAddress(Value buffer);
  Value getIndex(int64_t value);
  Value getI32(int32_t value);
  /// A back end, a device and a scope. A null `device` stands for `malloc`.
  SmallVector<Value, 3> getPlace(Value device, Scope scope);

  BackendChoice getTarget() const { return target; }
  /// Fails if an error was reported, because a symbol's name is taken.
  LogicalResult getStatus() const { return status; }

private:
  ModuleOp getModule() const;
  LLVM::LLVMFuncOp declare(const Twine &name, Type result, TypeRange arguments);
  Value getHook();
  Value getLocationText();

  BackendChoice target;
  SymbolTableCollection symbols;
  DenseMap<std::pair<Operation *, Location>, LLVM::GlobalOp> texts;
  unsigned nextText = 0;
  LogicalResult status = success();
};

/// Whether `op` frees memory of a kind that the sanitizer guards.
inline bool isGuardedFree(Operation *op) {
  return isa<StorageFreeOp>(op) ||
         (getFreedBuffer(op) && Allocator::of(op).kind != Allocator::Gpu);
}

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_SANITIZE_SANITIZERCALLS_H
