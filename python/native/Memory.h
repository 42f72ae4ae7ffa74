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
#include <map>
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

  /// Notes an asynchronous call that `orderAfterCalls` has been asked about.
  void noteCall(DevmemTicket ticket, void *stream, bool writes);
  /// These throw. They make the host, or a stream, wait for the asynchronous
  /// calls that write the memory and, if it is to be written, that read it.
  void waitForCalls(bool writes);
  void orderAfterCalls(void *stream, bool writes);

private:
  std::shared_ptr<const void> memory;
  DLDevice device;
  /// Whether no pool knows the streams, so that the device must be waited for.
  std::atomic<bool> mayBeInUse = false;
  /// The last call that wrote, and each stream's last that has read since. The
  /// GIL guards them.
  DevmemTicket lastWrite = 0;
  std::map<void *, DevmemTicket> lastReads;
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
