//===- Instrumentation.h - Fits an LLVM module to run in a frame -*- C++
//-*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_JIT_INSTRUMENTATION_H
#define DEVMEM_LIB_JIT_INSTRUMENTATION_H

#include "devmem/Jit/Hooks.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace mlir::devmem {

/// The only symbols that a compiled module exports: for each entry its entry
/// point and the function itself, and entry points that run the module's
/// constructors and destructors.
inline constexpr llvm::StringLiteral entryPrefix = "devmem.entry.";
inline constexpr llvm::StringLiteral functionPrefix = "devmem.function.";
inline constexpr llvm::StringLiteral initSymbol = "devmem.init";
inline constexpr llvm::StringLiteral finiSymbol = "devmem.fini";

/// Whether all scalars in the signature of `function` fit slots.
bool canHaveEntryPoint(const llvm::Function &function);

/// Defines the exported symbols, and hides and renames all other definitions.
/// So a function may be called `tanh` or `read` without hiding libc's.
void defineExports(llvm::Module &module,
                   llvm::ArrayRef<llvm::Function *> entries);

/// Tells the observer of each call of `function`.
void observeCalls(llvm::Function &function);

/// Tells the frame when other threads work for it. Returns whether any may.
bool markConcurrency(llvm::Module &module);

/// Redirects calls to the hooks that replace them. This comes after
/// optimization, which knows `malloc` and `free` by their names.
void redirectToHooks(llvm::Module &module,
                     llvm::ArrayRef<::devmem::jit::Hook> hooks);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_JIT_INSTRUMENTATION_H
