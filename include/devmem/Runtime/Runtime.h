//===- Runtime.h - C API of the devmem runtime --------------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Memory pools on the host, on OpenMP devices and on CUDA devices. Lowered
// programs call these functions, and so may any C or C++ code.
//
// Every function is thread-safe. One that fails leaves its outputs unwritten
// and describes the failure in devmemGetLastFailure.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_RUNTIME_RUNTIME_H
#define DEVMEM_RUNTIME_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

// Users of the static library define DEVMEM_STATIC; its CMake target does.
#if defined(_WIN32) && defined(DEVMEM_STATIC)
#define DEVMEM_API
#elif defined(_WIN32) && defined(DEVMEM_BUILDING_RUNTIME)
#define DEVMEM_API __declspec(dllexport)
#elif defined(_WIN32)
#define DEVMEM_API __declspec(dllimport)
#else
#define DEVMEM_API __attribute__((visibility("default")))
#endif

// In C an enum may hold any int; C++ needs to be told so.
#ifdef __cplusplus
#define DEVMEM_ENUM_BASE : int32_t
extern "C" {
#else
#define DEVMEM_ENUM_BASE
#endif

typedef enum DevmemStatus DEVMEM_ENUM_BASE {
  DEVMEM_SUCCESS = 0,
  DEVMEM_ERROR_INVALID_ARGUMENT = 1,
  /// The device is full, or a limit forbids the request.
  DEVMEM_ERROR_OUT_OF_MEMORY = 2,
  DEVMEM_ERROR_NO_SUCH_DEVICE = 3,
  /// The vendor's library is missing or unusable in this process.
  DEVMEM_ERROR_BACKEND_UNAVAILABLE = 4,
  /// A vendor call failed; DevmemFailure::vendorError has its code.
  DEVMEM_ERROR_VENDOR = 5,
  /// The back end cannot do this, or cannot do it now (in stream capture).
  DEVMEM_ERROR_UNSUPPORTED = 6
} DevmemStatus;

/// Back ends that a program registers get the values after these.
typedef enum DevmemBackend DEVMEM_ENUM_BASE {
  DEVMEM_BACKEND_HOST = 0,
  DEVMEM_BACKEND_OPENMP = 1,
  DEVMEM_BACKEND_CUDA = 2
} DevmemBackend;

/// Where memory lives and who may touch it.
typedef enum DevmemScope DEVMEM_ENUM_BASE {
  DEVMEM_SCOPE_DEVICE = 0,
  DEVMEM_SCOPE_MANAGED = 1,
  DEVMEM_SCOPE_PINNED = 2,
  DEVMEM_SCOPE_HOST = 3
} DevmemScope;

typedef enum DevmemPoolKind DEVMEM_ENUM_BASE {
  /// One vendor call for each allocation and each free.
  DEVMEM_POOL_NAIVE = 0,
  /// Keeps freed memory, and splits and merges it to serve later requests.
  DEVMEM_POOL_CACHING = 1
} DevmemPoolKind;

/// Names one field of DevmemPoolStats.
typedef enum DevmemStat DEVMEM_ENUM_BASE {
  DEVMEM_STAT_USED = 0,
  DEVMEM_STAT_RESERVED = 1,
  DEVMEM_STAT_PEAK_USED = 2,
  DEVMEM_STAT_PEAK_RESERVED = 3,
  DEVMEM_STAT_LARGEST_FREE = 4,
  DEVMEM_STAT_ALLOCATIONS = 5,
  DEVMEM_STAT_FREES = 6,
  DEVMEM_STAT_VENDOR_ALLOCATIONS = 7,
  DEVMEM_STAT_VENDOR_FREES = 8
} DevmemStat;

/// The device number of the host, in every back end.
#define DEVMEM_HOST_DEVICE (-1)

typedef struct DevmemPool DevmemPool;

/// A zero field takes the value of its environment variable, or else its
/// default.
typedef struct DevmemPoolProperties {
  /// sizeof(DevmemPoolProperties), set by the caller.
  uint64_t structSize;
  /// The most that the pool may reserve. DEVMEM_POOL_LIMIT; default: no limit.
  uint64_t limitBytes;
  /// The largest single request. DEVMEM_POOL_MAX_ALLOCATION; default: any.
  uint64_t maxAllocationBytes;
  /// What a caching pool reserves when it is created. DEVMEM_POOL_INITIAL;
  /// default: nothing.
  uint64_t initialBytes;
  /// While more than this is reserved, a free returns idle memory to the
  /// vendor. DEVMEM_POOL_RELEASE_THRESHOLD; default: keep all.
  uint64_t releaseThresholdBytes;
  /// If 1, every allocation reads as zero, reused ones too.
  /// DEVMEM_POOL_ZERO_FILL; default: contents are undefined.
  uint64_t zeroFill;
} DevmemPoolProperties;

typedef struct DevmemPoolStats {
  /// sizeof(DevmemPoolStats), set by the caller. No more than this is written.
  uint64_t structSize;
  /// Bytes in live allocations, each rounded up to the default alignment.
  uint64_t usedBytes;
  /// Bytes held from the vendor, in use or not.
  uint64_t reservedBytes;
  uint64_t peakReservedBytes;
  uint64_t peakUsedBytes;
  /// The largest block of reserved memory that is not in use.
  uint64_t largestFreeBytes;
  /// Successful calls, not counting those for 0 bytes or NULL.
  uint64_t allocations;
  uint64_t frees;
  /// How often memory was taken from the vendor, and given back.
  uint64_t vendorAllocations;
  uint64_t vendorFrees;
} DevmemPoolStats;

typedef struct DevmemPoolInfo {
  DevmemBackend backend;
  /// -1 if the memory is the host's, whichever number was asked for.
  int32_t device;
  DevmemScope scope;
  DevmemPoolKind kind;
} DevmemPoolInfo;

typedef struct DevmemFailure {
  /// A DevmemStatus.
  int32_t status;
  int32_t device;
  /// The vendor's own error code, or 0.
  int32_t vendorError;
  int32_t reserved;
  /// The size of the request, or 0.
  uint64_t bytes;
  uint64_t limitValue;
  /// The limit in force, or NULL if there is none.
  const char *limitName;
  /// The complete text. Never NULL.
  const char *message;
} DevmemFailure;

/// Counts a back end's devices, not including the host.
DEVMEM_API DevmemStatus devmemGetDeviceCount(DevmemBackend backend,
                                             int32_t *count);

/// Gives the process's pool for these four values, creating it on first use;
/// later calls take no lock. It lasts until the process ends.
///
/// Device -1 is the host, and host scope ignores the device. On OpenMP with no
/// devices, device 0 is the host too.
DEVMEM_API DevmemStatus devmemPoolGetDefault(DevmemBackend backend,
                                             int32_t device, DevmemScope scope,
                                             DevmemPoolKind kind,
                                             DevmemPool **pool);

/// As devmemPoolGetDefault, but gives NULL rather than create the pool.
DEVMEM_API DevmemStatus devmemPoolFindDefault(DevmemBackend backend,
                                              int32_t device, DevmemScope scope,
                                              DevmemPoolKind kind,
                                              DevmemPool **pool);

/// Creates a pool of the caller's own. `properties` may be NULL.
DEVMEM_API DevmemStatus devmemPoolCreate(DevmemBackend backend, int32_t device,
                                         DevmemScope scope, DevmemPoolKind kind,
                                         const DevmemPoolProperties *properties,
                                         DevmemPool **pool);

/// Releases the pool's idle memory. Live allocations stay valid and may still
/// be passed to devmemPoolFree with this pool, which ends with the last of
/// them. NULL is accepted; a default pool is an invalid argument.
DEVMEM_API DevmemStatus devmemPoolDestroy(DevmemPool *pool);

/// Allocates memory for work that is ordered after this point of `stream`, or
/// for any work if `stream` is NULL. `alignment` is a power of two, or 0; the
/// least is 64 on the host and 256 on a device. Size 0 gives NULL.
DEVMEM_API DevmemStatus devmemPoolAlloc(DevmemPool *pool, size_t bytes,
                                        size_t alignment, void *stream,
                                        void **pointer);

/// Frees memory once `stream` reaches this point, which must be ordered after
/// the allocation and all its uses. A NULL `stream` is the back end's default
/// stream. Freeing NULL succeeds. Any other pointer that is not a live
/// allocation of this pool is an invalid argument. A free that fails changes
/// nothing.
DEVMEM_API DevmemStatus devmemPoolFree(DevmemPool *pool, void *pointer,
                                       void *stream);

/// For devmemPoolRecordStream: any stream may use the memory.
#define DEVMEM_STREAM_ANY ((void *)-1)
/// For devmemPoolFree: only the streams that were recorded may be using it.
#define DEVMEM_STREAM_RECORDED ((void *)-2)

/// Notes that work on `stream` may use the live allocation around `pointer`
/// until it is freed. That free then makes no driver call, so the stream may be
/// gone or capturing by then. A NULL `pool` is searched for. Fails as
/// unsupported except in a caching pool of CUDA memory.
DEVMEM_API DevmemStatus devmemPoolRecordStream(DevmemPool *pool,
                                               const void *pointer,
                                               void *stream);

/// Returns idle memory to the vendor, but keeps at least `bytesToKeep` reserved
/// if that much was. Waits for frees that are pending on streams.
DEVMEM_API DevmemStatus devmemPoolTrimTo(DevmemPool *pool, size_t bytesToKeep);

/// Trims every pool of the process to 0.
DEVMEM_API DevmemStatus devmemTrimAll(void);

DEVMEM_API DevmemStatus devmemPoolGetInfo(DevmemPool *pool,
                                          DevmemPoolInfo *info);

DEVMEM_API DevmemStatus devmemPoolGetStats(DevmemPool *pool,
                                           DevmemPoolStats *stats);

DEVMEM_API DevmemStatus devmemPoolGetStat(DevmemPool *pool, DevmemStat which,
                                          uint64_t *value);

/// Lowers both peaks to the present used and reserved bytes.
DEVMEM_API DevmemStatus devmemPoolResetPeaks(DevmemPool *pool);

/// Describes the calling thread's last failure. Never NULL; valid until the
/// thread's next failure. Its status is 0 if there has been none.
DEVMEM_API const DevmemFailure *devmemGetLastFailure(void);

/// The message of devmemGetLastFailure.
DEVMEM_API const char *devmemGetLastError(void);

/// Names a libomptarget to load when a device is first needed, in place of
/// a libgomp that the process has loaded for its threads. `path` is copied.
/// NULL asks for that of devmem's own LLVM, unless one has been named. A
/// libomptarget that is already loaded, or DEVMEM_OPENMP_LIBRARY, still wins.
DEVMEM_API DevmemStatus devmemPreferOpenMPLibrary(const char *path);

/// Gives the address of a symbol of the OpenMP library that pools use, or NULL
/// if that lacks it. Loads the library if need be, and starts no device.
DEVMEM_API DevmemStatus devmemFindOpenMPSymbol(const char *name,
                                               void **address);

/// For lowered code alone, which has a weak definition of its own. It keeps one
/// thread from starting OpenMP's devices while another uses the host's number.
DEVMEM_API extern int32_t devmemOpenMPLock;

/// Lowered code calls this when an op fails, with the op's source location. It
/// must not return. The runtime neither defines nor calls it: each lowered
/// module carries a weak definition that prints and aborts, and a program may
/// define its own.
void devmemOnFailure(const char *location, const DevmemFailure *failure);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // DEVMEM_RUNTIME_RUNTIME_H
