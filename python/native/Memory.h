//===- Memory.h - Python's pools, storage and tensors -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Python objects hold these by value. Nothing in them needs the interpreter, so
// a DLPack consumer may drop the last reference on any thread, at any time.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_PYTHON_NATIVE_MEMORY_H
#define DEVMEM_PYTHON_NATIVE_MEMORY_H

#include "Native.h"
#include "devmem/Runtime/Tensor.h"

#include <atomic>
#include <memory>

namespace devmem::python {

/// Keeps some memory alive for all the tensors in it.
class Owner {
public:
  Owner(std::shared_ptr<const void> memory, DLDevice device)
      : memory(std::move(memory)), device(device) {}
  ~Owner();

  /// Notes that a consumer may queue work on a CUDA stream other than the
  /// default one. The memory is then freed only once the device is idle.
  void lendToStream() { wasLentToStream = true; }

private:
  std::shared_ptr<const void> memory;
  DLDevice device;
  std::atomic<bool> wasLentToStream = false;
};

/// `view` has strides, no byte offset, and arrays that last as long as `owner`
/// or `dimensions`.
struct PyTensor {
  DLTensor view;
  std::shared_ptr<const void> dimensions;
  std::shared_ptr<Owner> owner;
  bool isReadOnly = false;
};

struct PyPool {
  /// Throws if the pool was closed.
  const std::shared_ptr<DevmemPool> &get() const;

  std::shared_ptr<DevmemPool> handle;
};

struct PyStorage {
  PyTensor view(int64_t offset, const Shape &shape, DLDataType dtype) const;
  PyTensor getBytes() const;

  Storage storage;
  std::shared_ptr<Owner> owner;
};

} // namespace devmem::python

#endif // DEVMEM_PYTHON_NATIVE_MEMORY_H
