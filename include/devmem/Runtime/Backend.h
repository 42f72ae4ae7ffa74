//===- Backend.h - Back ends that users plug in -------------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A back end is a table of C functions that obtain memory from a vendor. The
// host, OpenMP and CUDA back ends are such tables too.
//
// Entries may be called from any thread, at the same time. They must not call
// a pool. One that fails returns the result of devmemBackendFail; only
// DEVMEM_ERROR_OUT_OF_MEMORY makes a pool release idle memory and try again.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_RUNTIME_BACKEND_H
#define DEVMEM_RUNTIME_BACKEND_H

#include "devmem/Runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/// One scope of memory on one device. It arrives zeroed, except that `device`
/// is the one asked for.
typedef struct DevmemMemoryInfo {
  /// Passed to the other entries. It must last until the process ends.
  void *state;
  /// Set this to -1 if the device asked for is really the host.
  int32_t device;
  /// Nonzero if this memory is used on streams. Needs all the stream entries.
  int32_t hasStreams;
  /// The alignment that `allocate` promises.
  uint64_t alignment;
  /// If nonzero, the unit in which this memory can be mapped: a power of two,
  /// at least 256. Needs all the virtual memory entries, and `totalBytes`.
  uint64_t pageBytes;
  /// How much of this memory there is, or 0 if that is unknown.
  uint64_t totalBytes;
} DevmemMemoryInfo;

typedef struct DevmemStreamInfo {
  /// Differs between any two streams, even after one of them is destroyed.
  uint64_t id;
  /// Nonzero if work on the stream is being recorded for later replay.
  int32_t capturing;
  int32_t reserved;
} DevmemStreamInfo;

typedef struct DevmemBackendTable {
  /// sizeof(DevmemBackendTable). Entries beyond it count as NULL.
  uint64_t structSize;
  /// For messages.
  const char *name;
  /// Passed to `countDevices` and `open`.
  void *context;

  // Required.
  DevmemStatus (*countDevices)(void *context, int32_t *count);
  /// Called once for each device and scope that a pool is made for, unless it
  /// fails. `device` is -1 or more, and -1 for host scope.
  DevmemStatus (*open)(void *context, int32_t device, DevmemScope scope,
                       DevmemMemoryInfo *info);
  /// `bytes` is never 0.
  DevmemStatus (*allocate)(void *state, size_t bytes, void **pointer);
  DevmemStatus (*deallocate)(void *state, void *pointer, size_t bytes);

  /// Optional: clears memory in the order of `stream`, or before returning if
  /// that is NULL.
  DevmemStatus (*zero)(void *state, void *pointer, size_t bytes, void *stream);

  // Optional: streams. A NULL stream is the default stream.
  DevmemStatus (*describeStream)(void *state, void *stream,
                                 DevmemStreamInfo *info);
  DevmemStatus (*createEvent)(void *state, void **event);
  DevmemStatus (*recordEvent)(void *state, void *event, void *stream);
  DevmemStatus (*queryEvent)(void *state, void *event, int32_t *finished);
  DevmemStatus (*waitEvent)(void *state, void *event);
  DevmemStatus (*destroyEvent)(void *state, void *event);

  // Optional: virtual memory. Addresses and sizes are multiples of `pageBytes`.
  // `unmap` and `releaseRange` each undo exactly one earlier call.
  DevmemStatus (*reserveRange)(void *state, size_t bytes, void **address);
  DevmemStatus (*releaseRange)(void *state, void *address, size_t bytes);
  DevmemStatus (*map)(void *state, void *address, size_t bytes);
  DevmemStatus (*unmap)(void *state, void *address, size_t bytes);
} DevmemBackendTable;

/// Copies `table` and its name, and gives the value that selects it. A process
/// has room for 13 such back ends.
DEVMEM_API DevmemStatus devmemRegisterBackend(const DevmemBackendTable *table,
                                              DevmemBackend *backend);

/// Says why an entry failed, and returns `status`. `message` is copied.
DEVMEM_API DevmemStatus devmemBackendFail(DevmemStatus status,
                                          int32_t vendorError,
                                          const char *message);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // DEVMEM_RUNTIME_BACKEND_H
