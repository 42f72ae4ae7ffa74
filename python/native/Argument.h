//===- Argument.h - A Python object as an argument --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_PYTHON_NATIVE_ARGUMENT_H
#define DEVMEM_PYTHON_NATIVE_ARGUMENT_H

#include "Memory.h"
#include "devmem/Jit/Value.h"

#include <optional>

namespace devmem::python {

/// Lends an object to one call. Is destroyed with the GIL held. An error is a
/// Python exception that says what is wrong, but not with which argument.
class Argument {
public:
  Argument() = default;
  Argument(const Argument &) = delete;
  Argument &operator=(const Argument &) = delete;
  ~Argument();

  /// Takes an array without a copy. `stream` is the call's CUDA stream; if it
  /// is unset and the array's framework has a current one, it becomes that.
  DevmemValue setArray(nb::handle object, std::optional<void *> &stream);

  /// Takes a number, or for a pointer a pool, an address or None.
  DevmemValue setScalar(nb::handle object, DevmemValueKind kind);

  /// Keeps an array's memory alive beyond the call.
  std::shared_ptr<Owner> share(DLDevice device);
  /// Null unless the array is one of devmem's own.
  Owner *findOwner() const { return own; }
  /// What else the call's work needs, such as a pool. May be null.
  const std::shared_ptr<const void> &getHeld() const { return held; }

private:
  bool readNumPy(nb::handle object, DevmemValue &value);
  bool readExchangeAPI(nb::handle object, DevmemValue &value,
                       std::optional<void *> &stream);
  void readCapsule(nb::handle object, DevmemValue &value,
                   std::optional<void *> &stream);
  void adopt(DLManagedTensorVersioned *managed, DevmemValue &value);

  /// A copy of a NumPy array's header, which another thread could change.
  static constexpr int maxNumPyRank = 8;
  DLTensor tensor;
  int64_t dimensions[2 * maxNumPyRank];

  nb::handle source;
  /// What a DLPack producer gave, and how to give it back.
  void *managed = nullptr;
  void (*release)(void *managed) = nullptr;
  std::shared_ptr<const void> held;
  std::shared_ptr<Owner> owner;
  Owner *own = nullptr;
};

} // namespace devmem::python

#endif // DEVMEM_PYTHON_NATIVE_ARGUMENT_H
