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
#include "devmem/Runtime/Queue.h"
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

  /// Notes that a consumer may queue work on the memory at `data`, on a CUDA
  /// stream or on DEVMEM_STREAM_ANY.
  void lendToStream(const void *data, void *stream);

  /// The last asynchronous call that may have written the memory.
  std::atomic<DevmemTicket> lastWrite = 0;
  /// These throw. They make the host, or a stream, wait for that call.
  void waitForWrite();
  void orderAfterWrite(void *stream);

private:
  std::shared_ptr<const void> memory;
  DLDevice device;
  /// Whether no pool knows the streams, so that the device must be waited for.
  std::atomic<bool> mayBeInUse = false;
};

/// `view` has strides, no byte offset, and arrays that last as long as `owner`
/// or `dimensions`.
struct PyTensor {
  DLTensor view;
  std::shared_ptr<const void> dimensions;
  std::shared_ptr<Owner> owner;
  bool isReadOnly = false;
};

/// Writes an array that the host can read into a row-major tensor of its shape.
void upload(const DLTensor &source, const PyTensor &target);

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
