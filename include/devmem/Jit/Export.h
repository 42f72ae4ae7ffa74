//===- Export.h - Between an exported module and its adapter ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_JIT_EXPORT_H
#define DEVMEM_JIT_EXPORT_H

#include "devmem/Jit/Frame.h"

namespace devmem::jit {

/// An exported library holds one of these for each function `f`. It defines
/// `__tvm_ffi_f(self, arguments, count, result)` as a call of the adapter's
/// `devmemTvmFfiCall(&description, arguments, count, result)`.
struct ExportedFunction {
  /// From Signature::serialize.
  const char *signature;
  EntryPoint entry;
  /// The module's constructors and destructors, the same for all functions.
  EntryPoint init;
  EntryPoint fini;
  /// For the adapter. Null at first.
  void *cache;
  /// As in ModuleTraits.
  bool usesThreads;
  bool keepsMemory;
};

} // namespace devmem::jit

#endif // DEVMEM_JIT_EXPORT_H
