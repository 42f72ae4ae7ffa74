//===- Function.h - Checked calls of compiled code --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_JIT_FUNCTION_H
#define DEVMEM_JIT_FUNCTION_H

#include "devmem/Jit/Frame.h"
#include "devmem/Jit/Signature.h"
#include "devmem/Runtime/Queue.h"

#include <memory>

namespace devmem::jit {

/// A compiled function that takes and returns DLPack tensors and scalars. Any
/// number of threads may call it at once.
class Function {
public:
  /// `code` keeps the function loaded while a result views one of its globals.
  Function(Signature signature, EntryPoint entry, ModuleTraits traits,
           std::shared_ptr<const void> code);

  const Signature &getSignature() const { return signature; }

  /// The arguments that a caller gives: all but streams, which get `stream`.
  size_t getNumArguments() const { return given.size(); }
  const Parameter &getArgument(size_t index) const {
    return signature.arguments[given[index]];
  }

  /// Checks the arguments and calls the function, after the work that is queued
  /// on the CUDA stream `stream`. Its kernels run on that stream, and are
  /// complete when it returns. An error leaves `results` unwritten.
  std::optional<CallError> call(const DevmemValue *arguments, size_t count,
                                DevmemValue *results, void *stream) const;

  /// What keeps the arguments of a call alive, and what names its work.
  struct Completion {
    /// Is called once, also after an error. May be null.
    DevmemReleaseCallback release = nullptr;
    void *userData = nullptr;
    DevmemTicket ticket = 0;
  };

  /// As `call`, but returns once the work is queued, if the function and its
  /// arrays allow that. The results and the code last until the work has ended.
  std::optional<CallError> enqueue(const DevmemValue *arguments, size_t count,
                                   DevmemValue *results, void *stream,
                                   Completion &completion) const;

  /// Whether the function takes or gives an array that is the host's, which a
  /// caller may use as soon as it has returned.
  bool hasHostArrays() const { return hostArrays; }

private:
  std::optional<CallError> run(const DevmemValue *arguments, size_t count,
                               DevmemValue *results, void *stream,
                               Completion *completion) const;
  std::optional<std::string> followEarlierWork(const DevmemValue *arguments,
                                               void *stream) const;
  /// Such as "argument 2 ('weights')".
  std::string describeArgument(size_t index) const;
  std::optional<CallError> writeArguments(const DevmemValue *arguments,
                                          void *stream, Slot *slots) const;
  std::optional<CallError> checkSizes(const DevmemValue *arguments) const;
  std::optional<CallError> checkDonations(const DevmemValue *arguments) const;
  void readResults(Frame &frame, const Slot *slots,
                   const DevmemValue *arguments, DevmemValue *results) const;

  Signature signature;
  EntryPoint entry;
  ModuleTraits traits;
  std::shared_ptr<const void> code;
  std::vector<size_t> given;
  size_t numArgumentSlots = 0;
  size_t numSlots = 0;
  bool hasDonations = false;
  bool hostArrays = false;
};

/// The CUDA device that the arguments are on, if any. Managed and pinned memory
/// do not say which device uses them, and count as on device 0.
std::optional<int> findCudaDevice(const DevmemValue *arguments, size_t count);

} // namespace devmem::jit

#endif // DEVMEM_JIT_FUNCTION_H
