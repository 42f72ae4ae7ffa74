//===- Mgpu.h - The mgpu* functions, on CUDA ----------------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// libdevmem_mgpu defines the functions that MLIR's lowering of the gpu dialect
// calls, for installs that lack libmlir_cuda_runtime. It differs from that:
//
//  - Memory comes from devmem's default caching pools, in stream order.
//  - A failure goes to a handler that does not return.
//  - A module is loaded at its first launch on each device, so the driver does
//    not start before `main`.
//
// Each call uses the primary context of the thread's default device.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_RUNTIME_MGPU_H
#define DEVMEM_RUNTIME_MGPU_H

#include "devmem/Runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/// Gets the name of the failed function, and must not return.
typedef void (*DevmemMgpuFailureHandler)(const char *function,
                                         const DevmemFailure *failure);

/// NULL restores the default, which prints the failure and aborts.
void devmemMgpuSetFailureHandler(DevmemMgpuFailureHandler handler);

/// Takes the place of that handler on this thread, unless it is NULL.
void devmemMgpuSetThreadFailureHandler(DevmemMgpuFailureHandler handler);

/// Loads a module on the default device. A launch would do it, but must not in
/// a stream capture.
void devmemMgpuModuleLoadNow(void *module);

void mgpuSetDefaultDevice(int32_t device);
int32_t devmemMgpuGetDefaultDevice(void);

/// The image must last until the module is unloaded.
void *mgpuModuleLoad(const void *image, size_t bytes);
void *mgpuModuleLoadJIT(const void *ptx, int32_t optLevel);
void mgpuModuleUnload(void *module);
void *mgpuModuleGetFunction(void *module, const char *name);

void mgpuLaunchKernel(void *function, intptr_t gridX, intptr_t gridY,
                      intptr_t gridZ, intptr_t blockX, intptr_t blockY,
                      intptr_t blockZ, int32_t sharedBytes, void *stream,
                      void **params, void **extra, size_t paramCount);
void mgpuLaunchClusterKernel(void *function, intptr_t clusterX,
                             intptr_t clusterY, intptr_t clusterZ,
                             intptr_t gridX, intptr_t gridY, intptr_t gridZ,
                             intptr_t blockX, intptr_t blockY, intptr_t blockZ,
                             int32_t sharedBytes, void *stream, void **params,
                             void **extra);

void *mgpuStreamCreate(void);
void mgpuStreamDestroy(void *stream);
void mgpuStreamSynchronize(void *stream);
void mgpuStreamWaitEvent(void *stream, void *event);

void *mgpuEventCreate(void);
void mgpuEventDestroy(void *event);
void mgpuEventSynchronize(void *event);
void mgpuEventRecord(void *event, void *stream);

void *mgpuMemAlloc(uint64_t bytes, void *stream, uint8_t isHostShared);
void mgpuMemFree(void *pointer, void *stream);
void mgpuMemcpy(void *target, void *source, size_t bytes, void *stream);
void mgpuMemset16(void *target, uint16_t value, size_t count, void *stream);
void mgpuMemset32(void *target, uint32_t value, size_t count, void *stream);

/// `descriptor` is that of a contiguous memref of this rank.
void mgpuMemHostRegisterMemRef(int64_t rank, void *descriptor,
                               int64_t elementBytes);
void mgpuMemHostUnregisterMemRef(int64_t rank, void *descriptor,
                                 int64_t elementBytes);

#pragma GCC visibility pop
#ifdef __cplusplus
} // extern "C"
#endif

#endif // DEVMEM_RUNTIME_MGPU_H
