//===- Queue.h - A thread's queued work on a CUDA device --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_QUEUE_H
#define DEVMEM_LIB_RUNTIME_QUEUE_H

#include "Tickets.h"

namespace devmem {

/// The state behind devmem/Runtime/Queue.h. A queue is *active* from its first
/// piece of work until the host has waited for that, or a ticket has taken it.
class Queue {
public:
  ~Queue();

  /// The calling thread's.
  static Queue &get();
  /// Null if the thread has never used one.
  static Queue *find();

  /// Describes the stream of `point` without a driver call, if the thread's
  /// queue knows it.
  static bool locate(Pool &pool, StreamPoint &point);
  /// Waits, so that what the thread's work holds is free again, and returns
  /// whether there was such work. The queue stays active.
  static bool flush();

  void begin(int32_t device, void *stream, uint32_t flags);
  DevmemStatus end(DevmemReleaseCallback release, void *userData,
                   DevmemTicket &ticket);

  DevmemStatus activate(int32_t device);
  DevmemStatus wait();
  DevmemStatus leave();
  void abandon();

  const char **getAlarm();

  bool isActiveOn(int32_t other) const { return isActive && device == other; }
  bool isInCall() const { return calls.size() > 1; }
  int32_t getDevice() const { return device; }
  void *getStream() const { return stream; }
  /// Null unless the queue is active.
  const cuda::Driver *getDriver() const {
    return isActive ? opened.driver : nullptr;
  }

  void noteAcquired(Constants::Pin pin) { acquired.push_back(std::move(pin)); }
  void release(const void *copy);

private:
  /// What a caller has asked for. The first stands for no caller.
  struct Call {
    int32_t device = 0;
    void *stream = nullptr;
    bool followsWork = false, isAsynchronous = false;
    /// How many constants had been acquired before it.
    size_t numAcquired = 0;
    /// Whether it has used `stream`, which `streamInfo` then describes.
    bool knowsStream = false;
  };

  DevmemStatus chooseStream(Call &call);
  DevmemStatus synchronize();
  DevmemStatus checkAlarm();
  DevmemStatus deactivate(DevmemStatus status);

  std::vector<Call> calls = {Call()};
  std::vector<Constants::Pin> acquired;

  /// In pinned memory, once a kernel has needed it.
  const char **alarm = nullptr;
  cuda::Context alarmContext = nullptr;

  bool isActive = false;
  int32_t device = 0;
  cuda::OpenDevice opened;
  void *stream = nullptr;
  DevmemStreamInfo streamInfo{};
  Holdings holdings;
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_QUEUE_H
