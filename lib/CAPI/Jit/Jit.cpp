//===- Jit.cpp - C API of the JIT -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/CAPI/Jit.h"

#include "devmem/Jit/Module.h"
#include "llvm/Support/CBindingWrapping.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir::devmem;
using namespace ::devmem::jit;

struct DevmemJitOptions : JitOptions {};

static thread_local std::string lastMessage;

using ConstModule = const JitModule;
using ConstEntry = const JitModule::Entry;
DEFINE_SIMPLE_CONVERSION_FUNCTIONS(ConstModule, const DevmemJitModule *)
DEFINE_SIMPLE_CONVERSION_FUNCTIONS(ConstEntry, const DevmemJitFunction *)

static DevmemJitStatus fail(DevmemJitStatus status, std::string message) {
  lastMessage = std::move(message);
  return status;
}

const char *devmemJitGetLastMessage() { return lastMessage.c_str(); }

//===----------------------------------------------------------------------===//
// Options
//===----------------------------------------------------------------------===//

DevmemJitOptions *devmemJitOptionsCreate() { return new DevmemJitOptions; }

void devmemJitOptionsDestroy(DevmemJitOptions *options) { delete options; }

void devmemJitOptionsSetTarget(DevmemJitOptions *options, const char *target) {
  options->target = target;
}

void devmemJitOptionsSetOptLevel(DevmemJitOptions *options, unsigned level) {
  options->optLevel = level;
}

void devmemJitOptionsSetArgumentScope(DevmemJitOptions *options,
                                      const char *scope) {
  options->argumentScope = scope;
}

void devmemJitOptionsSetChip(DevmemJitOptions *options, const char *chip) {
  options->chip = chip;
}

void devmemJitOptionsSetAsynchronous(DevmemJitOptions *options,
                                     int32_t isAsynchronous) {
  options->isAsynchronous = isAsynchronous;
}

void devmemJitOptionsAddPipelineOption(DevmemJitOptions *options,
                                       const char *name, const char *value) {
  options->pipelineOptions.emplace_back(name, value);
}

void devmemJitOptionsAddSharedLibrary(DevmemJitOptions *options,
                                      const char *path) {
  options->sharedLibraries.emplace_back(path);
}

//===----------------------------------------------------------------------===//
// Modules
//===----------------------------------------------------------------------===//

/// Runs `step` on a source, with its diagnostics going to the last message.
template <typename Step>
static DevmemJitStatus withSource(const char *source, size_t length,
                                  const char *name,
                                  const DevmemJitOptions *options, Step step) {
  // The parser needs a null at the end, which the caller's bytes may lack.
  auto file = llvm::MemoryBuffer::getMemBufferCopy({source, length}, name);
  if (!file)
    return fail(DEVMEM_JIT_ERROR_OUT_OF_MEMORY, "no memory for the source");
  lastMessage.clear();
  llvm::raw_string_ostream diagnostics(lastMessage);
  return step(std::move(file), options ? *options : DevmemJitOptions(),
              diagnostics)
             ? DEVMEM_JIT_SUCCESS
             : DEVMEM_JIT_ERROR_COMPILE;
}

DevmemJitStatus devmemJitCompile(const char *source, size_t length,
                                 const char *name,
                                 const DevmemJitOptions *options,
                                 DevmemJitModule **module) {
  auto step = [&](auto file, const JitOptions &options, auto &diagnostics) {
    auto compiled = JitModule::compile(std::move(file), options, diagnostics);
    if (!compiled)
      return false;
    *module = reinterpret_cast<DevmemJitModule *>(compiled.release());
    return true;
  };
  return withSource(source, length, name, options, step);
}

DevmemJitStatus devmemJitLower(const char *source, size_t length,
                               const char *name,
                               const DevmemJitOptions *options,
                               DevmemJitStage stage,
                               DevmemJitTextCallback callback, void *userData) {
  auto step = [&](auto file, const JitOptions &options, auto &diagnostics) {
    std::string text;
    llvm::raw_string_ostream output(text);
    if (failed(JitModule::lower(std::move(file), options,
                                static_cast<JitStage>(stage), output,
                                diagnostics)))
      return false;
    callback(text.data(), text.size(), userData);
    return true;
  };
  return withSource(source, length, name, options, step);
}

void devmemJitModuleDestroy(DevmemJitModule *module) { delete unwrap(module); }

size_t devmemJitModuleGetNumFunctions(const DevmemJitModule *module) {
  return unwrap(module)->getEntries().size();
}

const DevmemJitFunction *
devmemJitModuleGetFunction(const DevmemJitModule *module, size_t index) {
  return wrap(&unwrap(module)->getEntries()[index]);
}

const DevmemJitFunction *devmemJitModuleLookup(const DevmemJitModule *module,
                                               const char *name) {
  for (const JitModule::Entry &entry : unwrap(module)->getEntries())
    if (entry.name == name)
      return wrap(&entry);
  return nullptr;
}

DevmemJitStatus devmemJitModuleWriteObjects(const DevmemJitModule *module,
                                            const char *directory,
                                            DevmemJitTextCallback callback,
                                            void *userData) {
  auto glue = emitTvmFfiObject(*unwrap(module));
  if (!glue)
    return fail(DEVMEM_JIT_ERROR_RUNTIME, toString(glue.takeError()));
  const Executable &executable = unwrap(module)->getExecutable();
  std::vector<std::string> paths;
  for (auto [name, object] : {std::pair("/code.o", &executable.getObject()),
                              {"/export.o", glue->get()}}) {
    paths.push_back(directory + std::string(name));
    auto write = [bytes = object->getBuffer()](llvm::raw_ostream &stream) {
      stream << bytes;
      return llvm::Error::success();
    };
    if (llvm::Error error = llvm::writeToOutput(paths.back(), write))
      return fail(DEVMEM_JIT_ERROR_RUNTIME, toString(std::move(error)));
  }
  llvm::append_range(paths, executable.getLibraries());
  for (const std::string &path : paths)
    callback(path.data(), path.size(), userData);
  return DEVMEM_JIT_SUCCESS;
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

DevmemJitFunctionInfo
devmemJitFunctionGetInfo(const DevmemJitFunction *function) {
  const JitModule::Entry &entry = *unwrap(function);
  if (!entry.function)
    return {entry.name.c_str(), entry.problem.c_str(), nullptr, 0, 0};
  return {entry.name.c_str(), nullptr, entry.address,
          entry.function->getNumArguments(),
          entry.function->getSignature().results.size()};
}

static DevmemJitParameter describe(const Parameter &p) {
  return {p.name.c_str(), p.type.c_str(), p.getValueKind(), p.isWritten};
}

DevmemJitParameter
devmemJitFunctionGetArgument(const DevmemJitFunction *function, size_t index) {
  return describe(unwrap(function)->function->getArgument(index));
}

DevmemJitParameter devmemJitFunctionGetResult(const DevmemJitFunction *function,
                                              size_t index) {
  return describe(unwrap(function)->function->getSignature().results[index]);
}

static DevmemJitStatus getStatus(ErrorKind kind) {
  switch (kind) {
  case ErrorKind::Type:
    return DEVMEM_JIT_ERROR_TYPE;
  case ErrorKind::Value:
    return DEVMEM_JIT_ERROR_VALUE;
  case ErrorKind::OutOfMemory:
    return DEVMEM_JIT_ERROR_OUT_OF_MEMORY;
  case ErrorKind::Runtime:
    break;
  }
  return DEVMEM_JIT_ERROR_RUNTIME;
}

DevmemJitStatus devmemJitCall(const DevmemJitFunction *function,
                              const DevmemValue *arguments, size_t numArguments,
                              DevmemValue *results, void *stream) {
  return devmemJitCallAndRelease(function, arguments, numArguments, results,
                                 stream, /*release=*/nullptr,
                                 /*userData=*/nullptr, /*ticket=*/nullptr);
}

DevmemJitStatus devmemJitCallAndRelease(const DevmemJitFunction *function,
                                        const DevmemValue *arguments,
                                        size_t numArguments,
                                        DevmemValue *results, void *stream,
                                        DevmemReleaseCallback release,
                                        void *userData, DevmemTicket *ticket) {
  const JitModule::Entry &entry = *unwrap(function);
  Function::Completion completion{release, userData};
  std::optional<CallError> error;
  if (!entry.function)
    error = {ErrorKind::Type,
             entry.name + "() cannot be called: " + entry.problem};
  else if (entry.isAsynchronous)
    error = entry.function->enqueue(arguments, numArguments, results, stream,
                                    completion);
  else
    error = entry.function->call(arguments, numArguments, results, stream);
  if (completion.release)
    completion.release(userData);
  if (ticket)
    *ticket = completion.ticket;
  return error ? fail(getStatus(error->kind), std::move(error->message))
               : DEVMEM_JIT_SUCCESS;
}
