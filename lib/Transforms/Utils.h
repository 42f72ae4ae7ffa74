//===- Utils.h - Helpers that several passes share --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_UTILS_H
#define DEVMEM_LIB_TRANSFORMS_UTILS_H

#include "Analysis/ReleasePoints.h"
#include "Interfaces/Queries.h"
#include "devmem/Analysis/FreeGroups.h"
#include "devmem/Dialect/Location.h"
#include "devmem/Interfaces/Memory.h"
#include "mlir/IR/Builders.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::devmem {

/// Marks a module that is lowered only to be measured. No remark speaks of it.
void markTrial(ModuleOp module);
bool isInTrial(Operation *op);

/// Says, as a remark named `name`, why `op` was left as it is.
void remarkMissed(Operation *op, StringRef name, const Obstacle &obstacle);
/// The same for whatever is at `loc` in `function`.
void remarkMissed(Location loc, FunctionOpInterface function, StringRef name,
                  const Obstacle &obstacle);

/// Refuses regions that are nested so deeply that the analyses, which recurse
/// into them, might overflow the stack.
LogicalResult verifyNesting(Operation *root);

/// What all of devmem's transforms do first. `Base` is a pass's generated
/// class.
template <typename Base>
struct MemoryPass : Base {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registerBufferOpInterfaceModels(registry);
  }
  void runOnOperation() final {
    if (failed(verifyNesting(this->getOperation())) ||
        failed(runOnModule(this->getOperation())))
      this->signalPassFailure();
  }
  virtual LogicalResult runOnModule(ModuleOp module) = 0;
};

/// As text that `parsePassPipeline` reads back.
std::string printPasses(OpPassManager &passes);

/// Refuses an `alignment` option that is neither 0 nor a usable power of two.
LogicalResult verifyAlignmentOption(Operation *op, uint64_t alignment);

/// Whether `op`, which may be null, is a `memref.alloc` or a `devmem.alloc`.
inline bool isPlainAllocation(Operation *op) {
  return llvm::is_contained({Provider::MemRef, Provider::Devmem},
                            getAllocatingProvider(op));
}

/// Whether the inference of frees can take over from the group's own.
bool canInferFrees(const FreeGroup &group);
/// Erases the group's frees, with the guards that only served them, and marks
/// its allocations as inferred.
void replaceFreesByInference(const FreeGroup &group);

/// Whether ops that load or store its elements can be given `buffer` in the
/// place of `memref.copy`, which takes any address.
bool isAlignedForElements(Value buffer);

/// `value`, or a copy at the insertion point if it is a constant.
Value copyIfConstant(OpBuilder &builder, Value value);
Value createIndex(OpBuilder &builder, Location loc, int64_t value);
Value createAddress(OpBuilder &builder, Location loc, Value buffer);

/// Moves the insertion point to `point`, which may split its edge.
void setInsertionPoint(OpBuilder &builder, const CodePoint &point);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_UTILS_H
