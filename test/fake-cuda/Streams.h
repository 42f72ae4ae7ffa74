//===- Streams.h - What streams and graphs share ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TEST_FAKE_CUDA_STREAMS_H
#define DEVMEM_TEST_FAKE_CUDA_STREAMS_H

#include "Internal.h"

#include <algorithm>
#include <thread>

namespace devmem::cuda {

/// Gives out the handle that was destroyed last, if there is one.
template <typename Handle, typename Value>
struct Table {
  Handle add(Value value) {
    uintptr_t number = next;
    if (dead.empty()) {
      next += 16;
    } else {
      number = dead.back();
      dead.pop_back();
    }
    auto handle = reinterpret_cast<Handle>(number);
    live.emplace(handle, std::move(value));
    return handle;
  }

  Value &operator[](Handle handle) {
    auto it = live.find(handle);
    require(it != live.end(), Status::InvalidHandle);
    return it->second;
  }

  void erase(Handle handle) {
    require(live.erase(handle), Status::InvalidHandle);
    dead.push_back(reinterpret_cast<uintptr_t>(handle));
  }

  void eraseDevice(int device) {
    for (auto it = live.begin(); it != live.end();)
      it = it->second.device == device ? live.erase(it) : std::next(it);
  }

  std::map<Handle, Value> live;
  std::vector<uintptr_t> dead;
  /// Tables start apart, so that a handle of one kind is not one of another.
  uintptr_t next = reinterpret_cast<uintptr_t>(this) << 8;
};

/// A Clock within a graph. Each captured stream is a *lane*, named by the
/// stream's id; this has the index of each lane's last node in the set.
using Position = std::map<uint64_t, size_t>;

struct Node {
  const char *name;
  Task task;
  uint64_t lane;
  Position follows;
  /// Of the allocations that the task's uses lay in when it was captured.
  std::vector<uint64_t> serials;
};

struct GraphState {
  int device = 0;
  bool isCapturing = true;
  std::vector<Node> nodes;
  /// References, which each executable graph copies.
  std::vector<std::shared_ptr<void>> userObjects, memory;
};

struct Capture {
  CaptureMode mode = CaptureMode::Global;
  std::thread::id thread = std::this_thread::get_id();
  uint64_t id = 0, origin = 0;
  bool isActive = true, isInvalid = false;
  Graph graph = nullptr;
};

enum class StreamKind { Legacy, Blocking, NonBlocking };

struct StreamState {
  int device = 0;
  uint64_t id = 0;
  StreamKind kind = StreamKind::Legacy;
  Clock clock;
  std::shared_ptr<Capture> capture;
  Position position;
};

/// An id that no stream, lane or capture has had.
uint64_t makeId();

StreamState &lookUp(Stream handle);

/// Readies a stream for its next task, adding the legacy stream's order.
StreamState &use(Stream handle);
StreamState &useOutsideCapture(Stream handle);

/// Checks what the task uses, queues it after `clock`, and advances the clock.
void enqueue(const char *name, uint64_t streamId, Clock &clock, Task task);

/// Makes the stream's work known to waits for its device.
void publish(StreamState &stream);

Capture *getCapture(StreamState &stream);
Capture *getAnyCapture();

/// A capture that the legacy stream would implicitly wait for.
Capture *findBlockingCapture(int device);

[[noreturn]] void invalidate(Capture &capture, Status status);

/// Adds the task to the graph that the stream is capturing.
void record(StreamState &stream, Task task);

Table<Graph, GraphState> &getGraphs();
void resetCaptures(int device);

} // namespace devmem::cuda

#endif // DEVMEM_TEST_FAKE_CUDA_STREAMS_H
