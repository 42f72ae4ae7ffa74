//===- CAPI.h - The packer, from C -------------------------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_PACKING_CAPI_H
#define DEVMEM_PACKING_CAPI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// A buffer that is live at the times in [lower, upper).
typedef struct DevmemPackBuffer {
  int64_t lower;
  int64_t upper;
  int64_t size;
  /// The offset is a multiple of this. 0 stands for 1.
  int64_t alignment;
  /// Whether `offset` is given, and must stay.
  int64_t isFixed;
  /// Where the packer has put it.
  int64_t offset;
} DevmemPackBuffer;

typedef struct DevmemPackOptions {
  /// sizeof(DevmemPackOptions).
  size_t structSize;
  /// Stop at the first layout that is no higher. If negative, minimise.
  int64_t capacity;
  /// From 0 to 16. Each level allows four times the steps of the one before.
  uint32_t effort;
  uint64_t seed;
} DevmemPackOptions;

#define DEVMEM_PACK_OPTIONS_INIT {sizeof(DevmemPackOptions), -1, 2, 0}

typedef struct DevmemPackResult {
  /// sizeof(DevmemPackResult), which the caller sets.
  size_t structSize;
  /// The size of the arena.
  int64_t height;
  /// The most bytes that are live at once.
  int64_t lowerBound;
  /// No layout is lower. If this is the height, the layout is optimal.
  int64_t provedBound;
  /// What is wrong, for DEVMEM_PACK_INVALID.
  char message[256];
} DevmemPackResult;

#define DEVMEM_PACK_RESULT_INIT {sizeof(DevmemPackResult), 0, 0, 0, {0}}

typedef enum DevmemPackStatus {
  DEVMEM_PACK_SUCCESS = 0,
  /// The capacity is proved too small. The offsets are valid, but go past it.
  DEVMEM_PACK_INFEASIBLE = 1,
  /// An argument or a buffer is malformed. No offset has been written.
  DEVMEM_PACK_INVALID = 2,
  /// The effort ran out. The offsets are valid, but go past the capacity.
  DEVMEM_PACK_GAVE_UP = 3,
} DevmemPackStatus;

/// Sets each buffer's offset, so that those that are live at the same time
/// share no byte. `options` and `result` may be NULL. Any thread may call it.
DevmemPackStatus devmemPack(DevmemPackBuffer *buffers, size_t count,
                            const DevmemPackOptions *options,
                            DevmemPackResult *result);

#ifdef __cplusplus
}
#endif

#endif // DEVMEM_PACKING_CAPI_H
