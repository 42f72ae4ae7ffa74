//===- Module.h - From source text to checked functions ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_JIT_MODULE_H
#define DEVMEM_JIT_MODULE_H

#include "devmem/Jit/Executable.h"
#include "devmem/Jit/Function.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace mlir::devmem {

/// The stages of compilation after which the IR can be printed.
enum class JitStage { Bufferized, Pipeline, LLVM };

struct JitOptions {
  std::string target = "openmp";
  /// Names and values, such as {"pool", "naive"}.
  std::vector<std::pair<std::string, std::string>> pipelineOptions;
  unsigned optLevel = 2;
  std::vector<std::string> sharedLibraries;
  /// If not empty, the `devmem.scope` of public functions' arrays that have
  /// none.
  std::string argumentScope;
  /// The GPU to compile for, such as "sm_80". By default, the device's own.
  std::string chip = {};
  /// Whether CUDA calls queue their work and return.
  bool isAsynchronous = false;
};

/// A compiled module whose public functions can be called with DLPack tensors.
/// Their tensor arguments are values: unless marked `bufferization.writable`,
/// they are never written.
class JitModule {
public:
  struct Entry {
    std::string name;
    /// Absent if the signature does not allow it, for the reason in `problem`.
    std::optional<::devmem::jit::Function> function;
    std::string problem;
    /// The function with the calling convention of `llvm.emit_c_interface`.
    void *address = nullptr;
    /// Whether it was compiled to be called with `Function::enqueue`.
    bool isAsynchronous = false;
  };

  /// `source` is MLIR text or bytecode. All diagnostics, warnings too, go to
  /// `diagnostics`. Returns null on failure.
  static std::unique_ptr<JitModule>
  compile(std::unique_ptr<llvm::MemoryBuffer> source, const JitOptions &options,
          raw_ostream &diagnostics);

  /// Prints the IR as it is after `stage`.
  static LogicalResult lower(std::unique_ptr<llvm::MemoryBuffer> source,
                             const JitOptions &options, JitStage stage,
                             raw_ostream &output, raw_ostream &diagnostics);

  ArrayRef<Entry> getEntries() const { return entries; }
  const Executable &getExecutable() const { return *executable; }

private:
  std::shared_ptr<const Executable> executable;
  std::vector<Entry> entries;
};

/// An object file that, linked with that of the module's executable and with
/// devmem's TVM FFI adapter, makes a library that TVM FFI can load.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
emitTvmFfiObject(const JitModule &module);

} // namespace mlir::devmem

#endif // DEVMEM_JIT_MODULE_H
