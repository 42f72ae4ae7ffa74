//===- QueueApi.cpp - C API of queues, tickets and constants --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Queue.h"

using namespace devmem;
using namespace devmem::cuda;

/// Runs the body of an entry point, and publishes its failure.
template <typename Body>
static DevmemStatus run(const char *action, Body body, size_t bytes = 0) {
  return guard([&] {
    DevmemStatus status = body();
    Queue *queue = Queue::find();
    // A kernel's failed assertion says it all.
    bool isPlain = status == DEVMEM_ERROR_INVALID_ARGUMENT;
    return status
               ? publish(status, isPlain ? "" : action,
                         queue ? queue->getDevice() : DEVMEM_HOST_DEVICE, bytes)
               : status;
  });
}

/// Runs `body(driver, stream)` on the active queue.
template <typename Body>
static DevmemStatus enqueue(const char *action, size_t bytes, Body body) {
  const Queue *queue = Queue::find();
  if (!queue || !queue->getDriver())
    return refuse(action, "devmemQueueGetStream must come first");
  return run(
      action,
      [&] {
        return bytes ? body(*queue->getDriver(), Stream(queue->getStream()))
                     : DEVMEM_SUCCESS;
      },
      bytes);
}

DevmemStatus devmemQueueBegin(int32_t device, void *stream, uint32_t flags) {
  return run("begin a call", [&] {
    Queue &queue = Queue::get();
    if (queue.getDriver())
      DEVMEM_TRY(queue.wait());
    queue.begin(device, stream, flags);
    return DEVMEM_SUCCESS;
  });
}

DevmemStatus devmemQueueEnd(DevmemReleaseCallback release, void *userData,
                            DevmemTicket *ticket) {
  Queue *queue = Queue::find();
  if (!queue || !queue->isInCall())
    return refuse("end a call", "devmemQueueBegin must come first");
  DevmemTicket unused;
  return run("end a call", [&] {
    return queue->end(release, userData, ticket ? *ticket : unused);
  });
}

DevmemStatus devmemTicketWait(DevmemTicket ticket) {
  return run("wait for a call", [&] { return Tickets::get().wait(ticket); });
}

DevmemStatus devmemTicketPrecede(DevmemTicket ticket, void *stream) {
  return run("order a stream after a call",
             [&] { return Tickets::get().precede(ticket, stream); });
}

DevmemStatus devmemQueueGetStream(int32_t device, void **stream) {
  return run("queue work", [&] {
    Queue &queue = Queue::get();
    DEVMEM_TRY(queue.activate(device));
    *stream = queue.getStream();
    return DEVMEM_SUCCESS;
  });
}

DevmemStatus devmemQueueCopy(void *target, const void *source, size_t bytes) {
  return enqueue("copy", bytes, [&](const Driver &driver, Stream stream) {
    return DEVMEM_DRIVER_CALL(memcpyAnyAsync, toAddress(target),
                              toAddress(source), bytes, stream);
  });
}

DevmemStatus devmemQueueFill(void *target, uint32_t pattern, size_t width,
                             size_t count) {
  DevicePtr to = toAddress(target);
  return enqueue(
      "fill", width * count, [&](const Driver &driver, Stream stream) {
        if (width == 4)
          return DEVMEM_DRIVER_CALL(memsetD32Async, to, pattern, count, stream);
        if (width == 2)
          return DEVMEM_DRIVER_CALL(memsetD16Async, to, pattern, count, stream);
        return DEVMEM_DRIVER_CALL(memsetD8Async, to, pattern, count, stream);
      });
}

DevmemStatus devmemQueueWait(void) {
  Queue *queue = Queue::find();
  return queue ? run("wait for the device", [&] { return queue->wait(); })
               : DEVMEM_SUCCESS;
}

DevmemStatus devmemQueueLeave(void) {
  Queue *queue = Queue::find();
  return queue ? run("wait for the device", [&] { return queue->leave(); })
               : DEVMEM_SUCCESS;
}

void devmemQueueAbandon(void) {
  if (Queue *queue = Queue::find())
    guard([&] {
      queue->abandon();
      return DEVMEM_SUCCESS;
    });
}

const char **devmemQueueGetAlarm(void) {
  const char **alarm = nullptr;
  guard([&] {
    alarm = Queue::get().getAlarm();
    return DEVMEM_SUCCESS;
  });
  return alarm;
}

int32_t devmemQueueHoldsContext(int32_t device) {
  const Queue *queue = Queue::find();
  return queue && queue->isActiveOn(device);
}

DevmemStatus devmemConstantAcquire(const void *owner, DevmemPool *handle,
                                   const void *source, size_t bytes,
                                   size_t alignment, int32_t isKept,
                                   void **copy) {
  const char *action = "upload a constant";
  auto *pool = static_cast<Pool *>(handle);
  if (!pool || !pool->isDefault || !pool->isOnCuda())
    return refuse(action, "the pool must be a default pool of CUDA memory");
  auto acquire = [&] {
    *copy = nullptr;
    if (!bytes)
      return DEVMEM_SUCCESS;
    // A forked child may have inherited a lock from a thread that it lacks.
    const Driver *driver;
    DEVMEM_TRY(loadDriver(driver));
    Constants::Pin pin;
    DEVMEM_TRY(
        Constants::get().acquire(owner, *pool, source, bytes, alignment, pin));
    *copy = pin->copy;
    if (!isKept)
      Queue::get().noteAcquired(std::move(pin));
    return DEVMEM_SUCCESS;
  };
  return run(action, acquire, bytes);
}

void devmemConstantRelease(const void *copy) {
  if (Queue *queue = Queue::find())
    guard([&] {
      queue->release(copy);
      return DEVMEM_SUCCESS;
    });
}

void devmemConstantFreeAll(const void *owner) {
  guard([&] {
    Constants::get().freeAll(owner);
    return DEVMEM_SUCCESS;
  });
}
