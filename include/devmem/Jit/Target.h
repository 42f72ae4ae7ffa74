//===- Target.h - What differs between the JIT's targets --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_JIT_TARGET_H
#define DEVMEM_JIT_TARGET_H

#include "devmem/Jit/Hooks.h"
#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace mlir::devmem {

/// A way to give a program its memory. Pipelines are given as text, in the
/// syntax of `--pass-pipeline` without the outer `builtin.module(...)`.
///
/// To add a target, derive from this in a file of its own and list it in
/// `getAll`.
class JitTarget {
public:
  virtual ~JitTarget() = default;

  virtual StringRef getName() const = 0;

  /// The passes that take over the memory of the bufferized `module`. `options`
  /// are the user's, such as "pool=naive plan=false". Reports its own errors.
  virtual FailureOr<std::string> getMemoryPipeline(ModuleOp module,
                                                   StringRef options) const = 0;

  /// The passes that compile device code. They run once the host's structured
  /// control flow is lowered, and may take the host code to LLVM as well.
  virtual std::string getDevicePipeline(ModuleOp module) const { return {}; }

  /// Runs those passes. A target that does more, or has a choice of `chip`,
  /// overrides this instead. `chip` may be empty.
  using RunPipeline = function_ref<LogicalResult(StringRef pipeline)>;
  virtual LogicalResult compileDeviceCode(ModuleOp module, StringRef chip,
                                          RunPipeline run) const {
    return run(getDevicePipeline(module));
  }

  /// Where memory of `device` scope is, as DLPack names it.
  virtual DLDeviceType getDeviceType() const { return kDLCPU; }

  /// Hooks besides the common ones, such as for the vendor's allocator.
  virtual std::vector<::devmem::jit::Hook> getHooks() const { return {}; }

  /// What a failed call must do before it releases its memory, if anything.
  virtual ::devmem::jit::WaitForDevices getWaitForDevices() const {
    return nullptr;
  }

  /// What it means to the user that no library defines `symbol`, if known.
  virtual StringRef explainMissing(StringRef symbol) const { return {}; }

  /// The libraries that may define `symbol`, in order of preference. Each is
  /// opened when first needed; one that cannot be opened is passed over.
  virtual std::vector<std::string> getLibrariesFor(StringRef symbol) const {
    return {};
  }

  static ArrayRef<const JitTarget *> getAll();

  /// Null if there is no such target.
  static const JitTarget *lookup(StringRef name);

  /// The names of all targets, for messages.
  static std::string getAllNames();
};

} // namespace mlir::devmem

#endif // DEVMEM_JIT_TARGET_H
