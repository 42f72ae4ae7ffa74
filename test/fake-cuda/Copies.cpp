//===- Copies.cpp - Copies and fills --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Internal.h"

#include <cstring>
#include <optional>

namespace devmem::cuda {
namespace {
enum class Side { Any, Host, Device };

struct Operand {
  Operand(DevicePtr address, Side side = Side::Device, Context peer = nullptr)
      : address(address), side(side), peer(peer) {}
  Operand(const void *pointer)
      : Operand(reinterpret_cast<DevicePtr>(pointer), Side::Host) {}

  bool isPageable() const { return !isDriverAddress(address); }

  /// Null for host memory, pinned or not.
  const Allocation *getDeviceMemory() const {
    const Allocation *owner = findAllocation(address);
    return owner && owner->family != Family::Pinned &&
                   owner->family != Family::Registered
               ? owner
               : nullptr;
  }

  /// Checks the operand, and adds it to what the task uses.
  void addTo(Task &task, size_t size) const {
    faultUnless(address, "null pointer");
    const Allocation *owner = getDeviceMemory();
    faultUnless(side != Side::Host || !owner || !owner->backing,
                "wrong direction: device memory where host memory belongs");
    faultUnless(side != Side::Device || !isPageable(),
                "wrong direction: host memory where device memory belongs");
    if (peer)
      faultUnless(owner && getContext(owner->device) == peer,
                  "a peer's memory is not of the context that was named");
    else if (owner && (owner->family == Family::Pool ||
                       owner->family == Family::Mapping))
      checkDevice(owner->device, "memory of a pool or a mapping");
    if (!isPageable())
      task.uses.push_back({address, size});
  }

  DevicePtr address;
  Side side;
  /// The context that a peer copy names.
  Context peer;
};
} // namespace

/// Absent for the calls without `Async`, which use the legacy stream.
using OptionalStream = std::optional<Stream>;

static std::vector<char> read(Range range) {
  std::vector<char> data;
  forEachSpan(range, [&](char *bytes, size_t size) {
    noteAccess(bytes, size, /*isWrite=*/false);
    data.insert(data.end(), bytes, bytes + size);
  });
  return data;
}

static void write(DevicePtr address, const std::vector<char> &data) {
  const char *next = data.data();
  forEachSpan({address, data.size()}, [&](char *bytes, size_t size) {
    noteAccess(bytes, size, /*isWrite=*/true);
    std::memcpy(bytes, next, size);
    next += size;
  });
}

static Status copy(const char *call, Operand to, Operand from, size_t size,
                   OptionalStream stream = {}) {
  return enter(call, Needs::Context, [&] {
    const Allocation *target = to.getDeviceMemory();
    const Allocation *source = from.getDeviceMemory();
    traceBytes(size);
    trace(std::string(source ? "device" : "host") + "-to-" +
          (target ? "device" : "host"));
    if (!size)
      return;
    Task task;
    to.addTo(task, size);
    from.addTo(task, size);
    faultUnless(to.address - from.address >= size &&
                    from.address - to.address >= size,
                "source and destination overlap");
    // A copy between devices may be in the context of either.
    if (source && (!target || target->device != getCurrentDevice()))
      checkDevice(source->device, "the memory");
    else if (target)
      checkDevice(target->device, "the memory");

    bool isStaged = !stream && target && from.isPageable();
    if (isStaged) {
      const auto *bytes = reinterpret_cast<const char *>(from.address);
      task.run = [to, data = std::vector(bytes, bytes + size)] {
        write(to.address, data);
      };
    } else {
      task.run = [=] { write(to.address, read({from.address, size})); };
    }
    task.onQueued = [toDevice = target && !source ? size : 0,
                     toHost = source && !target ? size : 0](const Clock &) {
      ++getCounts().copies;
      getCounts().bytesToDevice += toDevice;
      getCounts().bytesToHost += toHost;
    };
    Clock clock = submit(stream.value_or(nullptr), std::move(task));
    getCounts().hostWaits += !stream;
    if (!stream && !isStaged && !(target && source))
      finish(clock);
  });
}

template <typename Element>
static Status fill(const char *call, DevicePtr address, Element value,
                   size_t count, OptionalStream stream = {}) {
  return enter(call, Needs::Context, [&] {
    traceBytes(count * sizeof(Element));
    if (!count)
      return;
    faultUnless(address % sizeof(Element) == 0, "misaligned fill");
    faultUnless(count <= SIZE_MAX / sizeof(Element), "access out of bounds");
    size_t total = count * sizeof(Element);
    Task task;
    Operand to(address);
    to.addTo(task, total);
    const Allocation *target = to.getDeviceMemory();
    if (target)
      checkDevice(target->device, "the memory");
    task.run = [=] {
      forEachSpan({address, total}, [&](char *bytes, size_t size) {
        noteAccess(bytes, size, /*isWrite=*/true);
        std::fill_n(reinterpret_cast<Element *>(bytes), size / sizeof(Element),
                    value);
      });
    };
    task.onQueued = [](const Clock &) { ++getCounts().fills; };
    Clock clock = submit(stream.value_or(nullptr), std::move(task));
    if (!stream && !target)
      finish(clock);
  });
}

Status cuMemcpy(DevicePtr to, DevicePtr from, size_t size) {
  return copy(__func__, {to, Side::Any}, {from, Side::Any}, size);
}

Status cuMemcpyAsync(DevicePtr to, DevicePtr from, size_t size, Stream stream) {
  return copy(__func__, {to, Side::Any}, {from, Side::Any}, size, stream);
}

Status cuMemcpyPeerAsync(DevicePtr to, Context toContext, DevicePtr from,
                         Context fromContext, size_t size, Stream stream) {
  return copy(__func__, {to, Side::Device, toContext},
              {from, Side::Device, fromContext}, size, stream);
}

#define DEFINE_COPY(name, To, From)                                            \
  Status name(To to, From from, size_t size) {                                 \
    return copy(__func__, to, from, size);                                     \
  }
DEFINE_COPY(cuMemcpyHtoD_v2, DevicePtr, const void *)
DEFINE_COPY(cuMemcpyDtoH_v2, void *, DevicePtr)
DEFINE_COPY(cuMemcpyDtoD_v2, DevicePtr, DevicePtr)

Status cuMemcpyDtoHAsync_v2(void *to, DevicePtr from, size_t size,
                            Stream stream) {
  return copy(__func__, to, from, size, stream);
}

#define DEFINE_FILL(name, Element)                                             \
  Status name##_v2(DevicePtr to, Element value, size_t count) {                \
    return fill(__func__, to, value, count);                                   \
  }                                                                            \
  Status name##Async(DevicePtr to, Element value, size_t count,                \
                     Stream stream) {                                          \
    return fill(__func__, to, value, count, stream);                           \
  }
DEFINE_FILL(cuMemsetD8, uint8_t)
DEFINE_FILL(cuMemsetD16, uint16_t)
DEFINE_FILL(cuMemsetD32, uint32_t)

} // namespace devmem::cuda
