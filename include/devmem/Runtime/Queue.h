//===- Queue.h - A thread's queued work on a CUDA device ----------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Lowered code puts its kernels, copies and allocations on one stream, the
// thread's *queue*, and waits only where the host needs a result. From the
// first such work until that wait, the device's primary context is current, and
// the default caching pool serves that stream without a driver call.
//
// The stream is the default one, unless a caller names another by bracketing
// its call with devmemQueueBegin and devmemQueueEnd.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_RUNTIME_QUEUE_H
#define DEVMEM_RUNTIME_QUEUE_H

#include "devmem/Runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

//===----------------------------------------------------------------------===//
// For callers of lowered code
//===----------------------------------------------------------------------===//

/// Work that is already on the stream may be writing the call's arguments.
#define DEVMEM_QUEUE_FOLLOWS_WORK 1u
/// The call may return before its work ends, and may be captured in a graph.
#define DEVMEM_QUEUE_ASYNCHRONOUS 2u

/// Names the work of one asynchronous call. 0 is nothing to wait for: work that
/// has ended, or was captured.
typedef uint64_t DevmemTicket;

typedef void (*DevmemReleaseCallback)(void *userData);

/// Has this thread's next calls use `stream`, where NULL is the default stream
/// of `device`. Brackets may nest.
DEVMEM_API DevmemStatus devmemQueueBegin(int32_t device, void *stream,
                                         uint32_t flags);

/// Ends the bracket, even if it fails. `release` is called once, when the work
/// has ended or, if that was captured, when the last graph that has it is
/// gone. That is noticed by a later devmemQueueEnd, by a wait for the ticket,
/// or by a CUDA pool that is full, trimmed or asked for statistics, on
/// whichever thread does so. `release` and `ticket` may be NULL.
DEVMEM_API DevmemStatus devmemQueueEnd(DevmemReleaseCallback release,
                                       void *userData, DevmemTicket *ticket);

/// Makes the host wait for the work.
DEVMEM_API DevmemStatus devmemTicketWait(DevmemTicket ticket);

/// Orders the work that is next queued on `stream` after the ticket's.
DEVMEM_API DevmemStatus devmemTicketPrecede(DevmemTicket ticket, void *stream);

//===----------------------------------------------------------------------===//
// For lowered code
//===----------------------------------------------------------------------===//

/// Gives the stream for the next piece of work on `device`.
DEVMEM_API DevmemStatus devmemQueueGetStream(int32_t device, void **stream);

/// These queue their work on the stream that was given last. `pattern` has
/// `width` bytes: 1, 2 or 4.
DEVMEM_API DevmemStatus devmemQueueCopy(void *target, const void *source,
                                        size_t bytes);
DEVMEM_API DevmemStatus devmemQueueFill(void *target, uint32_t pattern,
                                        size_t width, size_t count);

/// Waits for the queued work, and restores the thread's context. From then on
/// the call is synchronous.
DEVMEM_API DevmemStatus devmemQueueWait(void);

/// At a function's return: the same, unless the call is asynchronous.
DEVMEM_API DevmemStatus devmemQueueLeave(void);

/// Before a failure is reported: waits as far as it can, and gives back the
/// constants that the call has acquired. Leaves the last failure as it is.
DEVMEM_API void devmemQueueAbandon(void);

/// Gives pinned memory in which a kernel may store the address of a message.
/// The thread's next devmemQueueWait then fails with that. NULL in an
/// asynchronous call, which need not wait, and if there is no such memory.
DEVMEM_API const char **devmemQueueGetAlarm(void);

/// Whether the queue has made the context of `device` current.
DEVMEM_API int32_t devmemQueueHoldsContext(int32_t device);

/// Gives the copy, in the memory of `pool`, of constant bytes that belong to
/// the module at `owner`. It is uploaded once, and may be given up under memory
/// pressure while no call holds it. With `isKept` it is never released.
DEVMEM_API DevmemStatus devmemConstantAcquire(const void *owner,
                                              DevmemPool *pool,
                                              const void *source, size_t bytes,
                                              size_t alignment, int32_t isKept,
                                              void **copy);

/// The work that this thread has queued so far is the copy's last use.
DEVMEM_API void devmemConstantRelease(const void *copy);

/// Frees the copies of a module that is being unloaded.
DEVMEM_API void devmemConstantFreeAll(const void *owner);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // DEVMEM_RUNTIME_QUEUE_H
