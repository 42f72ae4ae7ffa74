//===- Tensor.h - C++ API: storage and tensors ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_RUNTIME_TENSOR_H
#define DEVMEM_RUNTIME_TENSOR_H

#include "devmem/Runtime/Runtime.h"

#include <dlpack/dlpack.h>

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace devmem {

class Error : public std::runtime_error {
public:
  explicit Error(const std::string &message,
                 DevmemStatus status = DEVMEM_ERROR_INVALID_ARGUMENT)
      : std::runtime_error(message), status(status) {}
  DevmemStatus getStatus() const { return status; }

private:
  DevmemStatus status;
};

/// Throws the failure of a call of the C API.
inline void check(DevmemStatus status) {
  if (status != DEVMEM_SUCCESS)
    throw Error(devmemGetLastError(), status);
}

inline DevmemPoolInfo describe(DevmemPool *pool) {
  DevmemPoolInfo info;
  check(devmemPoolGetInfo(pool, &info));
  return info;
}

using Shape = std::vector<int64_t>;

/// The largest power of two that divides the size of an element.
inline size_t getAlignment(DLDataType type) {
  size_t bits = size_t(type.bits) * type.lanes;
  return std::max<size_t>((bits & (0 - bits)) / 8, 1);
}

/// Elements of less than a byte are packed.
inline size_t getByteSize(const Shape &shape, DLDataType type) {
  uint64_t bits = uint64_t(type.bits) * type.lanes;
  if (!bits)
    throw Error("the element type has no bits or no lanes");
  constexpr uint64_t mostBits = std::min<uint64_t>(INT64_MAX, SIZE_MAX);
  bool isEmpty = false;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] < 0)
      throw Error("dimension " + std::to_string(i) + " of the shape is " +
                  std::to_string(shape[i]));
    isEmpty |= shape[i] == 0;
    // Even an empty tensor has strides.
    uint64_t extent = std::max<int64_t>(shape[i], 1);
    if (extent > mostBits / bits)
      throw Error("the size of the shape overflows at dimension " +
                  std::to_string(i));
    bits *= extent;
  }
  return isEmpty ? 0 : size_t((bits + 7) / 8);
}

/// Whether the elements are in row-major order with no gaps.
inline bool isContiguous(const DLTensor &tensor) {
  if (!tensor.strides ||
      std::count(tensor.shape, tensor.shape + tensor.ndim, 0))
    return true;
  uint64_t expected = 1;
  for (int i = tensor.ndim; i--; expected *= tensor.shape[i])
    if (tensor.shape[i] != 1 && uint64_t(tensor.strides[i]) != expected)
      return false;
  return true;
}

/// Whether the first element's address is a multiple of `alignment`.
inline bool isAligned(const DLTensor &tensor, size_t alignment) {
  return alignment &&
         (reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset) %
                 alignment ==
             0;
}

/// DLPack has no type for a device of OpenMP or of a user's back end, so
/// those are kDLExtDev.
inline DLDevice toDLDevice(const DevmemPoolInfo &info) {
  if (info.device == DEVMEM_HOST_DEVICE)
    return {kDLCPU, 0};
  if (info.backend != DEVMEM_BACKEND_CUDA)
    return {kDLExtDev, info.device};
  if (info.scope == DEVMEM_SCOPE_DEVICE)
    return {kDLCUDA, info.device};
  return {info.scope == DEVMEM_SCOPE_PINNED ? kDLCUDAHost : kDLCUDAManaged, 0};
}

/// An allocation that its user must free.
struct Buffer {
  void *data = nullptr;
  size_t size = 0;
  DevmemPool *pool = nullptr;
  DLDevice device{kDLCPU, 0};

  static Buffer allocate(DevmemPool *pool, size_t bytes, size_t alignment = 0,
                         void *stream = nullptr) {
    Buffer buffer{nullptr, bytes, pool, toDLDevice(describe(pool))};
    check(devmemPoolAlloc(pool, bytes, alignment, stream, &buffer.data));
    return buffer;
  }
};

class Tensor;

/// Shared ownership of a buffer. The last copy or view frees it, so it may
/// outlive devmemPoolDestroy.
class Storage {
public:
  /// Takes over `buffer`, which will be freed on `stream`.
  explicit Storage(const Buffer &buffer, void *stream = nullptr) try
      : owner(std::make_shared<Owner>(buffer, stream)) {
  } catch (const std::bad_alloc &) {
    devmemPoolFree(buffer.pool, buffer.data, stream);
  }

  const Buffer &getBuffer() const { return owner->buffer; }

  /// A row-major tensor that starts `offset` bytes in. Throws unless it lies
  /// within the buffer, aligned for its elements and to `alignment`.
  Tensor view(int64_t offset, const Shape &shape, DLDataType type,
              size_t alignment = 1) const;

private:
  struct Owner {
    Owner(const Buffer &buffer, void *stream)
        : buffer(buffer), stream(stream) {}
    Owner(const Owner &) = delete;
    ~Owner() { devmemPoolFree(buffer.pool, buffer.data, stream); }

    Buffer buffer;
    void *stream;
  };
  std::shared_ptr<const Owner> owner;
};

/// A DLTensor that keeps its storage alive. Copies share both. `byte_offset` is
/// always 0, because some consumers ignore it.
class Tensor {
public:
  const DLTensor &operator*() const { return view->tensor; }
  const DLTensor *operator->() const { return &view->tensor; }
  const Storage &getStorage() const { return view->storage; }

  bool isContiguous() const { return devmem::isContiguous(**this); }
  bool isAligned(size_t alignment) const {
    return devmem::isAligned(**this, alignment);
  }

  /// The consumer must call the deleter, from any thread.
  DLManagedTensor *toDLPack() const {
    struct Exported {
      Tensor tensor;
      DLManagedTensor managed;
    };
    auto *exported = new Exported{*this, {}};
    exported->managed = {**this, exported, [](DLManagedTensor *self) {
                           delete static_cast<Exported *>(self->manager_ctx);
                         }};
    return &exported->managed;
  }

private:
  friend class Storage;
  struct View {
    Storage storage;
    Shape shape, strides;
    DLTensor tensor;
  };

  Tensor(const Storage &storage, void *data, const Shape &shape,
         DLDataType type) {
    auto made = std::make_shared<View>(
        View{storage, shape, Shape(shape.size(), 1), {}});
    for (size_t i = shape.size(); i > 1; --i)
      made->strides[i - 2] =
          made->strides[i - 1] * std::max<int64_t>(shape[i - 1], 1);
    made->tensor = {data, storage.getBuffer().device, int(shape.size()),
                    type, made->shape.data(),         made->strides.data(),
                    0};
    view = std::move(made);
  }

  std::shared_ptr<const View> view;
};

inline Tensor Storage::view(int64_t offset, const Shape &shape, DLDataType type,
                            size_t alignment) const {
  const Buffer &buffer = getBuffer();
  size_t bytes = getByteSize(shape, type);
  auto refuse = [&](const std::string &reason) {
    return Error("a view of " + std::to_string(bytes) + " bytes at offset " +
                 std::to_string(offset) + " " + reason);
  };
  if (offset < 0 || uint64_t(offset) > buffer.size ||
      bytes > buffer.size - offset)
    throw refuse("does not lie within a storage of " +
                 std::to_string(buffer.size) + " bytes");
  uintptr_t address = reinterpret_cast<uintptr_t>(buffer.data) + offset;
  for (size_t needed : {getAlignment(type), alignment})
    if (needed && address % needed)
      throw refuse("is not aligned to " + std::to_string(needed) + " bytes");
  return Tensor(*this, bytes ? reinterpret_cast<void *>(address) : nullptr,
                shape, type);
}

} // namespace devmem

#endif // DEVMEM_RUNTIME_TENSOR_H
