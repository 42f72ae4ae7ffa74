//===- Tickets.h - Work that outlasts its call ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_TICKETS_H
#define DEVMEM_LIB_RUNTIME_TICKETS_H

#include "Constants.h"
#include "CudaCalls.h"
#include "devmem/Runtime/Queue.h"

#include <atomic>
#include <unordered_set>
#include <vector>

namespace devmem {

/// What queued work keeps from being reused.
struct Holdings {
  /// Tells this work from all other, and is its ticket.
  uint64_t id = 0;
  /// The pool in which it has a lane, if any.
  Pool *pool = nullptr;
  std::unordered_set<Constants::Pin> constants = {};

  /// Once the work has ended.
  void letGo();
};

/// The work of asynchronous calls, each with an event or a graph that tells
/// when it has ended. Thread-safe, and never destroyed. No lock is held while a
/// callback runs.
class Tickets {
public:
  struct Work {
    cuda::OpenDevice device;
    void *stream;
    DevmemStreamInfo streamInfo;
    Holdings holdings;
    DevmemReleaseCallback release;
    void *userData;
  };

  static Tickets &get();

  /// Takes over the work that is now on its stream, whose context is current.
  DevmemStatus add(Work &work);

  /// Lists the tickets whose work has ended. `current` is the thread's context,
  /// if the caller knows that.
  std::vector<DevmemTicket> findEnded(cuda::Context current = nullptr);
  /// Lets go of what they hold.
  void end(const std::vector<DevmemTicket> &ids);
  void poll() { end(findEnded()); }
  /// Returns whether there were any. Graphs are not waited for.
  bool waitForAll();
  DevmemStatus wait(DevmemTicket id);
  DevmemStatus precede(DevmemTicket id, void *stream);
  /// Orders a stream, whose context is current, after the work of destroyed
  /// streams that had its handle.
  DevmemStatus inheritHandle(void *stream, const DevmemStreamInfo &info);

private:
  struct Ticket;
  using TicketRef = std::shared_ptr<Ticket>;

  TicketRef find(DevmemTicket id);
  std::vector<TicketRef> list();
  DevmemStatus record(Ticket &ticket);
  static DevmemStatus order(const Ticket &ticket, void *stream, bool capturing);

  std::mutex mutex;
  std::map<DevmemTicket, TicketRef> tickets;
  std::atomic<bool> isEmpty = true;
  std::vector<std::pair<cuda::Context, cuda::Event>> spareEvents;
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_TICKETS_H
