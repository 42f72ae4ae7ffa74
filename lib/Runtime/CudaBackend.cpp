//===- CudaBackend.cpp - Memory from the CUDA driver ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Memory belongs to a device's primary context, which each entry makes current
// for its own duration. Host memory needs no driver, and has a null state.
//
//===----------------------------------------------------------------------===//

#include "Backends.h"
#include "CudaDriver.h"
#include "Failure.h"
#include "Support.h"

#include <cstring>

using namespace devmem;
using namespace devmem::cuda;

namespace {
struct CudaMemory {
  const Driver &driver;
  Context context;
  int32_t device;
  DevmemScope scope;

  MemAllocationProp getAllocationProp() const {
    MemAllocationProp prop;
    prop.location.id = device;
    return prop;
  }
};

/// An event must come from the context of its stream, which may be another
/// device's. So the driver's event is made when it is first recorded.
struct LazyEvent {
  Event event = nullptr;
  Context context = nullptr;
};

/// Keeps a call such as cuMemAlloc from invalidating a stream capture, on this
/// thread or any other. No memory that a graph uses is freed while it may run.
class RelaxedCapture {
public:
  explicit RelaxedCapture(const Driver &driver)
      : driver(driver), status(driver.threadExchangeStreamCaptureMode(&mode)) {}
  ~RelaxedCapture() {
    if (status == Status::Success &&
        driver.threadExchangeStreamCaptureMode(&mode) != Status::Success)
      driver.threadExchangeStreamCaptureMode(&mode);
  }
  Status getStatus() const { return status; }

private:
  const Driver &driver;
  CaptureMode mode = CaptureMode::Relaxed;
  Status status;
};
} // namespace

static const CudaMemory &unwrap(void *state) {
  return *static_cast<CudaMemory *>(state);
}

static DevmemStatus check(const Driver &driver, const char *call,
                          Status status) {
  if (status == Status::Success)
    return DEVMEM_SUCCESS;
  std::string text = driver.describeFailure(call, status);
  if (status == Status::Deinitialized)
    return fail(DEVMEM_ERROR_BACKEND_UNAVAILABLE,
                "the process is exiting: " + text, int32_t(status));
  if (isSticky(status))
    text += "; earlier work on the device caused this, and only a new process "
            "can recover";
  return fail(status == Status::OutOfMemory ? DEVMEM_ERROR_OUT_OF_MEMORY
                                            : DEVMEM_ERROR_VENDOR,
              text, int32_t(status));
}

/// The exported name of each call, for messages.
namespace names {
#define DEVMEM_CUDA_CALL(member, symbol, parameters)                           \
  [[maybe_unused]] constexpr const char *member = #symbol;
#include "CudaDriver.def"
} // namespace names

/// Calls a member of the `driver` in scope.
#define CALL(member, ...)                                                      \
  check(driver, names::member, driver.member(__VA_ARGS__))

static DevmemStatus loadDriver(const Driver *&driver) {
  std::string error;
  driver = getDriver(error);
  return driver ? DEVMEM_SUCCESS
                : fail(DEVMEM_ERROR_BACKEND_UNAVAILABLE, error);
}

/// Runs `body(driver)` with `context` current.
template <typename Body>
static DevmemStatus runIn(Context context, Body body) {
  const Driver *loaded;
  DEVMEM_TRY(loadDriver(loaded));
  ContextScope scope(*loaded, context);
  DEVMEM_TRY(check(*loaded, names::ctxPushCurrent, scope.getStatus()));
  return body(*loaded);
}

/// The same, for calls that a capture would otherwise forbid.
template <typename Body>
static DevmemStatus runRelaxedIn(Context context, Body body) {
  return runIn(context, [&](const Driver &driver) {
    RelaxedCapture relaxed(driver);
    DEVMEM_TRY(check(driver, names::threadExchangeStreamCaptureMode,
                     relaxed.getStatus()));
    return body(driver);
  });
}

/// Once the driver has shut down, and in a forked child, there is nothing left
/// to free and no work to wait for.
static DevmemStatus unlessGone(DevmemStatus status) {
  return status == DEVMEM_ERROR_BACKEND_UNAVAILABLE ? DEVMEM_SUCCESS : status;
}

//===----------------------------------------------------------------------===//
// Devices and memory
//===----------------------------------------------------------------------===//

static DevmemStatus countDevices(void *, int32_t *count) {
  const Driver *driver;
  DEVMEM_TRY(loadDriver(driver));
  *count = driver->deviceCount;
  return DEVMEM_SUCCESS;
}

static DevmemStatus describeDevice(const CudaMemory &memory,
                                   DevmemMemoryInfo &info) {
  const Driver &driver = memory.driver;
  Device device;
  DEVMEM_TRY(CALL(deviceGet, &device, memory.device));
  int supported = 0;
  if (memory.scope == DEVMEM_SCOPE_MANAGED) {
    DEVMEM_TRY(CALL(deviceGetAttribute, &supported,
                    DeviceAttribute::ManagedMemory, device));
    return supported ? DEVMEM_SUCCESS
                     : fail(DEVMEM_ERROR_UNSUPPORTED,
                            "the device has no managed memory");
  }
  if (memory.scope != DEVMEM_SCOPE_DEVICE)
    return DEVMEM_SUCCESS;

  size_t totalBytes, pageBytes = 0;
  DEVMEM_TRY(CALL(deviceTotalMem, &totalBytes, device));
  if (driver.hasVirtualMemoryCalls())
    DEVMEM_TRY(CALL(deviceGetAttribute, &supported,
                    DeviceAttribute::VirtualMemoryManagement, device));
  MemAllocationProp prop = memory.getAllocationProp();
  if (supported)
    DEVMEM_TRY(CALL(memGetAllocationGranularity, &pageBytes, &prop,
                    Granularity::Minimum));
  info.totalBytes = totalBytes;
  info.pageBytes = pageBytes;
  return DEVMEM_SUCCESS;
}

static DevmemStatus openMemory(void *, int32_t device, DevmemScope scope,
                               DevmemMemoryInfo *info) {
  if (device == DEVMEM_HOST_DEVICE &&
      (scope == DEVMEM_SCOPE_HOST || scope == DEVMEM_SCOPE_DEVICE)) {
    info->alignment = alignof(std::max_align_t);
    return DEVMEM_SUCCESS;
  }
  const Driver *driver;
  DEVMEM_TRY(loadDriver(driver));
  if (device >= driver->deviceCount)
    return failNoSuchDevice(device, driver->deviceCount);
  // Even the host's pinned and managed memory comes from some context.
  info->device = device = device == DEVMEM_HOST_DEVICE ? 0 : device;
  std::string error;
  CudaMemory memory{*driver, driver->getPrimaryContext(device, error), device,
                    scope};
  if (!memory.context)
    return fail(DEVMEM_ERROR_VENDOR, error);
  DEVMEM_TRY(runIn(memory.context, [&](const Driver &) {
    return describeDevice(memory, *info);
  }));
  info->state = new CudaMemory(memory);
  info->alignment = 256;
  info->hasStreams = true;
  return DEVMEM_SUCCESS;
}

static DevmemStatus allocate(void *state, size_t bytes, void **pointer) {
  if (!state)
    return allocateOnHost(state, bytes, pointer);
  const CudaMemory &memory = unwrap(state);
  return runRelaxedIn(memory.context, [&](const Driver &driver) {
    if (memory.scope == DEVMEM_SCOPE_PINNED)
      return CALL(memHostAlloc, pointer, bytes,
                  memHostPortable | memHostDeviceMap);
    DevicePtr address = 0;
    DEVMEM_TRY(memory.scope == DEVMEM_SCOPE_MANAGED
                   ? CALL(memAllocManaged, &address, bytes, memAttachGlobal)
                   : CALL(memAlloc, &address, bytes));
    *pointer = toPointer(address);
    return DEVMEM_SUCCESS;
  });
}

static DevmemStatus deallocate(void *state, void *pointer, size_t bytes) {
  if (!state)
    return deallocateOnHost(state, pointer, bytes);
  const CudaMemory &memory = unwrap(state);
  return unlessGone(runRelaxedIn(memory.context, [&](const Driver &driver) {
    return memory.scope == DEVMEM_SCOPE_PINNED
               ? CALL(memFreeHost, pointer)
               : CALL(memFree, toAddress(pointer));
  }));
}

static DevmemStatus zero(void *state, void *pointer, size_t bytes,
                         void *stream) {
  if (!state || (!stream && unwrap(state).scope == DEVMEM_SCOPE_PINNED))
    return zeroOnHost(state, pointer, bytes, stream);
  return runRelaxedIn(unwrap(state).context, [&](const Driver &driver) {
    DEVMEM_TRY(
        CALL(memsetD8Async, toAddress(pointer), 0, bytes, Stream(stream)));
    return stream ? DEVMEM_SUCCESS : CALL(streamSynchronize, nullptr);
  });
}

DevmemStatus devmem::fillOnCuda(void *state, void *pointer, uint8_t value,
                                size_t bytes) {
  return runIn(unwrap(state).context, [&](const Driver &driver) {
    if (unwrap(state).scope == DEVMEM_SCOPE_PINNED) {
      DEVMEM_TRY(CALL(streamSynchronize, nullptr));
      std::memset(pointer, value, bytes);
      return DEVMEM_SUCCESS;
    }
    DEVMEM_TRY(CALL(memsetD8Async, toAddress(pointer), value, bytes, nullptr));
    return CALL(streamSynchronize, nullptr);
  });
}

DevmemStatus devmem::readFromCuda(void *state, void *to, const void *from,
                                  size_t bytes) {
  return runIn(unwrap(state).context, [&](const Driver &driver) {
    DEVMEM_TRY(CALL(streamSynchronize, nullptr));
    return CALL(memcpyAny, toAddress(to), toAddress(from), bytes);
  });
}

//===----------------------------------------------------------------------===//
// Streams and events
//===----------------------------------------------------------------------===//

static DevmemStatus describeStream(void *state, void *stream,
                                   DevmemStreamInfo *info) {
  return runIn(unwrap(state).context, [&](const Driver &driver) {
    CaptureStatus capture = CaptureStatus::None;
    Status status = driver.streamIsCapturing(Stream(stream), &capture);
    // The legacy stream answers so while a stream that it is tied to captures.
    if (status != Status::StreamCaptureImplicit)
      DEVMEM_TRY(check(driver, names::streamIsCapturing, status));
    info->capturing =
        status != Status::Success || capture != CaptureStatus::None;
    unsigned long long id = 0;
    if (!info->capturing)
      DEVMEM_TRY(CALL(streamGetId, Stream(stream), &id));
    info->id = id;
    return DEVMEM_SUCCESS;
  });
}

static DevmemStatus createEvent(void *, void **event) {
  *event = new LazyEvent;
  return DEVMEM_SUCCESS;
}

/// Runs `body(driver, event)` if the event has been recorded.
template <typename Body>
static DevmemStatus withEvent(void *event, Body body) {
  const LazyEvent &lazy = *static_cast<LazyEvent *>(event);
  if (!lazy.event)
    return DEVMEM_SUCCESS;
  return unlessGone(runRelaxedIn(lazy.context, [&](const Driver &driver) {
    return body(driver, lazy.event);
  }));
}

static DevmemStatus clearEvent(void *event) {
  DEVMEM_TRY(withEvent(event, [](const Driver &driver, Event handle) {
    return CALL(eventDestroy, handle);
  }));
  *static_cast<LazyEvent *>(event) = {};
  return DEVMEM_SUCCESS;
}

static DevmemStatus recordEvent(void *state, void *event, void *stream) {
  LazyEvent &lazy = *static_cast<LazyEvent *>(event);
  Context home = unwrap(state).context, context = home;
  auto record = [&](const Driver &driver) {
    if (lazy.context != context) {
      DEVMEM_TRY(clearEvent(event));
      DEVMEM_TRY(CALL(eventCreate, &lazy.event, eventDisableTiming));
      lazy.context = context;
    }
    return CALL(eventRecord, lazy.event, Stream(stream));
  };
  return unlessGone(runIn(home, [&](const Driver &driver) {
    if (toAddress(stream) > perThreadStreamHandle)
      DEVMEM_TRY(CALL(streamGetCtx, Stream(stream), &context));
    return context == home ? record(driver) : runIn(context, record);
  }));
}

static DevmemStatus queryEvent(void *, void *event, int32_t *finished) {
  *finished = true;
  return withEvent(event, [&](const Driver &driver, Event handle) {
    Status status = driver.eventQuery(handle);
    *finished = status != Status::NotReady;
    return *finished ? check(driver, names::eventQuery, status)
                     : DEVMEM_SUCCESS;
  });
}

static DevmemStatus waitEvent(void *, void *event) {
  return withEvent(event, [](const Driver &driver, Event handle) {
    return CALL(eventSynchronize, handle);
  });
}

static DevmemStatus destroyEvent(void *, void *event) {
  DEVMEM_TRY(clearEvent(event));
  delete static_cast<LazyEvent *>(event);
  return DEVMEM_SUCCESS;
}

//===----------------------------------------------------------------------===//
// Virtual memory
//===----------------------------------------------------------------------===//

static DevmemStatus reserveRange(void *state, size_t bytes, void **address) {
  return runRelaxedIn(unwrap(state).context, [&](const Driver &driver) {
    DevicePtr base = 0;
    DEVMEM_TRY(CALL(memAddressReserve, &base, bytes, 0, 0, 0));
    *address = toPointer(base);
    return DEVMEM_SUCCESS;
  });
}

static DevmemStatus releaseRange(void *state, void *address, size_t bytes) {
  return unlessGone(
      runRelaxedIn(unwrap(state).context, [&](const Driver &driver) {
        return CALL(memAddressFree, toAddress(address), bytes);
      }));
}

static DevmemStatus map(void *state, void *pointer, size_t bytes) {
  const CudaMemory &memory = unwrap(state);
  return runRelaxedIn(memory.context, [&](const Driver &driver) {
    DevicePtr address = toAddress(pointer);
    MemAllocationProp prop = memory.getAllocationProp();
    MemAccessDesc access{prop.location};
    MemHandle handle;
    DEVMEM_TRY(CALL(memCreate, &handle, bytes, &prop, 0));
    DevmemStatus status = CALL(memMap, address, bytes, 0, handle, 0);
    bool mapped = !status;
    if (!status)
      status = CALL(memSetAccess, address, bytes, &access, 1);
    // The mapping keeps the memory alive, so the handle need not be kept.
    if (!status)
      status = CALL(memRelease, handle);
    if (status && mapped)
      driver.memUnmap(address, bytes);
    if (status)
      driver.memRelease(handle);
    return status;
  });
}

static DevmemStatus unmap(void *state, void *address, size_t bytes) {
  return unlessGone(
      runRelaxedIn(unwrap(state).context, [&](const Driver &driver) {
        return CALL(memUnmap, toAddress(address), bytes);
      }));
}

DevmemBackendTable devmem::getCudaBackend() {
  return {sizeof(DevmemBackendTable),
          "CUDA",
          nullptr,
          countDevices,
          openMemory,
          allocate,
          deallocate,
          zero,
          describeStream,
          createEvent,
          recordEvent,
          queryEvent,
          waitEvent,
          destroyEvent,
          reserveRange,
          releaseRange,
          map,
          unmap};
}
