//===- JitLibrary.h - The JIT's C API, loaded on first use ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The package imports, and its pools and packer work, where LLVM is missing.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_PYTHON_NATIVE_JITLIBRARY_H
#define DEVMEM_PYTHON_NATIVE_JITLIBRARY_H

#include "Native.h"
#include "devmem/CAPI/Jit.h"

#include <memory>

#define DEVMEM_FOR_EACH_JIT_FUNCTION(X)                                        \
  X(devmemJitCallAndRelease)                                                   \
  X(devmemJitCompile)                                                          \
  X(devmemJitFunctionGetArgument)                                              \
  X(devmemJitFunctionGetInfo)                                                  \
  X(devmemJitFunctionGetResult)                                                \
  X(devmemJitGetLastMessage)                                                   \
  X(devmemJitLower)                                                            \
  X(devmemJitModuleDestroy)                                                    \
  X(devmemJitModuleGetFunction)                                                \
  X(devmemJitModuleGetNumFunctions)                                            \
  X(devmemJitModuleWriteObjects)                                               \
  X(devmemJitOptionsAddPipelineOption)                                         \
  X(devmemJitOptionsAddSharedLibrary)                                          \
  X(devmemJitOptionsCreate)                                                    \
  X(devmemJitOptionsDestroy)                                                   \
  X(devmemJitOptionsSetArgumentScope)                                          \
  X(devmemJitOptionsSetAsynchronous)                                           \
  X(devmemJitOptionsSetChip)                                                   \
  X(devmemJitOptionsSetOptLevel)                                               \
  X(devmemJitOptionsSetTarget)

namespace devmem::python {

struct JitLibrary {
#define DEVMEM_DECLARE(NAME) decltype(&::NAME) NAME = nullptr;
  DEVMEM_FOR_EACH_JIT_FUNCTION(DEVMEM_DECLARE)
#undef DEVMEM_DECLARE

  /// Raises the exception that stands for `status`, unless that is success.
  void check(DevmemJitStatus status) const;
};

/// Filled by `load_jit`, before any module exists.
extern JitLibrary jitLibrary;

/// The Python object of `function`, which keeps `module` alive.
nb::object wrapFunction(std::shared_ptr<DevmemJitModule> module,
                        const DevmemJitFunction *function, bool isAsynchronous);

} // namespace devmem::python

#endif // DEVMEM_PYTHON_NATIVE_JITLIBRARY_H
