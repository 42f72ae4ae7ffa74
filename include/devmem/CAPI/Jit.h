//===- Jit.h - C API of the JIT -----------------------------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Compiles MLIR text or bytecode for this process, and calls its public
// functions with DLPack tensors and scalars. Link with libdevmem_jit. No MLIR
// type appears here, so the caller may have an MLIR of its own.
//
// Every function is thread-safe, but an options object must not be changed
// while it is in use.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_CAPI_JIT_H
#define DEVMEM_CAPI_JIT_H

#include "devmem/Jit/Value.h"
#include "devmem/Runtime/Queue.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum DevmemJitStatus DEVMEM_ENUM_BASE {
  DEVMEM_JIT_SUCCESS = 0,
  /// The source or an option is wrong, or a needed library is missing.
  DEVMEM_JIT_ERROR_COMPILE = 1,
  /// The number, the kind or the element type of arguments is wrong.
  DEVMEM_JIT_ERROR_TYPE = 2,
  /// An argument is wrong in another way, or a check in the code failed.
  DEVMEM_JIT_ERROR_VALUE = 3,
  DEVMEM_JIT_ERROR_OUT_OF_MEMORY = 4,
  /// A device, its library or the file system failed.
  DEVMEM_JIT_ERROR_RUNTIME = 5
} DevmemJitStatus;

typedef enum DevmemJitStage DEVMEM_ENUM_BASE {
  DEVMEM_JIT_STAGE_BUFFERIZED = 0,
  /// After the target's memory pipeline.
  DEVMEM_JIT_STAGE_PIPELINE = 1,
  /// In the LLVM dialect.
  DEVMEM_JIT_STAGE_LLVM = 2
} DevmemJitStage;

typedef struct DevmemJitOptions DevmemJitOptions;
typedef struct DevmemJitModule DevmemJitModule;
/// Belongs to its module, as do all strings that are read from either.
typedef struct DevmemJitFunction DevmemJitFunction;

typedef struct DevmemJitFunctionInfo {
  const char *name;
  /// Why it cannot be called, or NULL. If it cannot, the rest is zero.
  const char *problem;
  /// The function with the calling convention of `llvm.emit_c_interface`.
  /// Called this way it checks no argument, and a failure aborts.
  void *address;
  /// Not counting `!devmem.stream` arguments, which get the call's stream.
  size_t numArguments;
  size_t numResults;
} DevmemJitFunctionInfo;

typedef struct DevmemJitParameter {
  /// May be empty.
  const char *name;
  /// As MLIR prints it.
  const char *type;
  /// A DevmemValueKind.
  int32_t kind;
  /// 1 if the function may write to this argument's memory.
  int32_t isWritten;
} DevmemJitParameter;

/// Gets a text, which is not terminated by a null, in one piece or several.
typedef void (*DevmemJitTextCallback)(const char *text, size_t length,
                                      void *userData);

/// The message of this thread's last error, or after a compilation that
/// succeeded, its warnings. Never NULL; valid until the thread's next call.
DEVMEM_API const char *devmemJitGetLastMessage(void);

/// The defaults are the target "openmp" and optimization level 2.
DEVMEM_API DevmemJitOptions *devmemJitOptionsCreate(void);
DEVMEM_API void devmemJitOptionsDestroy(DevmemJitOptions *options);
DEVMEM_API void devmemJitOptionsSetTarget(DevmemJitOptions *options,
                                          const char *target);
DEVMEM_API void devmemJitOptionsSetOptLevel(DevmemJitOptions *options,
                                            unsigned level);
/// Gives the arrays of public functions this `devmem.scope`, such as "device",
/// unless they have one.
DEVMEM_API void devmemJitOptionsSetArgumentScope(DevmemJitOptions *options,
                                                 const char *scope);
/// Compiles CUDA kernels for this chip, such as "sm_80", and not the device's.
DEVMEM_API void devmemJitOptionsSetChip(DevmemJitOptions *options,
                                        const char *chip);
/// If nonzero, a CUDA call queues its work and returns. The warnings of the
/// compilation name the functions that will wait all the same.
DEVMEM_API void devmemJitOptionsSetAsynchronous(DevmemJitOptions *options,
                                                int32_t isAsynchronous);
/// Passes an option, such as "pool" and "naive", to the target's pipeline.
DEVMEM_API void devmemJitOptionsAddPipelineOption(DevmemJitOptions *options,
                                                  const char *name,
                                                  const char *value);
/// Adds a library that defines external functions of the module.
DEVMEM_API void devmemJitOptionsAddSharedLibrary(DevmemJitOptions *options,
                                                 const char *path);

/// Compiles the `length` bytes at `source`, which diagnostics call `name`.
/// `options` may be NULL.
DEVMEM_API DevmemJitStatus devmemJitCompile(const char *source, size_t length,
                                            const char *name,
                                            const DevmemJitOptions *options,
                                            DevmemJitModule **module);

/// Stops after `stage` instead, and gives the IR to `callback`.
DEVMEM_API DevmemJitStatus devmemJitLower(const char *source, size_t length,
                                          const char *name,
                                          const DevmemJitOptions *options,
                                          DevmemJitStage stage,
                                          DevmemJitTextCallback callback,
                                          void *userData);

/// No call may be running. Results stay valid. NULL is accepted.
DEVMEM_API void devmemJitModuleDestroy(DevmemJitModule *module);

/// The public functions, in the order of the source.
DEVMEM_API size_t devmemJitModuleGetNumFunctions(const DevmemJitModule *module);
DEVMEM_API const DevmemJitFunction *
devmemJitModuleGetFunction(const DevmemJitModule *module, size_t index);
/// NULL if there is no such public function.
DEVMEM_API const DevmemJitFunction *
devmemJitModuleLookup(const DevmemJitModule *module, const char *name);

/// Writes two object files into the folder `directory`, and gives `callback`
/// their paths and those of the libraries that they need, one a call. Linked
/// with devmem's TVM FFI adapter, they make a library that TVM FFI can load.
DEVMEM_API DevmemJitStatus devmemJitModuleWriteObjects(
    const DevmemJitModule *module, const char *directory,
    DevmemJitTextCallback callback, void *userData);

DEVMEM_API DevmemJitFunctionInfo
devmemJitFunctionGetInfo(const DevmemJitFunction *function);
DEVMEM_API DevmemJitParameter
devmemJitFunctionGetArgument(const DevmemJitFunction *function, size_t index);
DEVMEM_API DevmemJitParameter
devmemJitFunctionGetResult(const DevmemJitFunction *function, size_t index);

/// Checks the arguments, calls the function, and writes its `numResults`
/// results. On CUDA the call follows the work queued on `stream`, where NULL is
/// the default stream. Unless the module is asynchronous, its own work is
/// complete when it returns. A call that fails releases what it allocated, and
/// writes no result.
DEVMEM_API DevmemJitStatus devmemJitCall(const DevmemJitFunction *function,
                                         const DevmemValue *arguments,
                                         size_t numArguments,
                                         DevmemValue *results, void *stream);

/// The same, and calls `release` once when the arguments' memory is no longer
/// needed, as devmemQueueEnd describes; after an error, or a call that waited,
/// before it returns. `ticket` names the work. Both may be NULL.
DEVMEM_API DevmemJitStatus devmemJitCallAndRelease(
    const DevmemJitFunction *function, const DevmemValue *arguments,
    size_t numArguments, DevmemValue *results, void *stream,
    DevmemReleaseCallback release, void *userData, DevmemTicket *ticket);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // DEVMEM_CAPI_JIT_H
