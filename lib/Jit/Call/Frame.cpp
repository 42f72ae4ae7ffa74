//===- Frame.cpp - One call of compiled code ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Jit/Frame.h"

#include "devmem/Runtime/Queue.h"
#include "devmem/Runtime/Sanitizer.h"

#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <vector>

using namespace devmem::jit;

namespace {
/// The allocations of modules that use threads, where one thread may free what
/// another allocated.
struct SharedRecords {
  struct Record {
    Allocation allocation;
    /// Null if no frame was running on the thread, or that frame has ended.
    const Frame *frame;
  };

  static SharedRecords &get() {
    // Never destroyed: worker threads may outlast static destructors.
    static auto *instance = new SharedRecords;
    return *instance;
  }

  void add(const Allocation &allocation, const Frame *frame) {
    std::lock_guard lock(mutex);
    records.insert_or_assign(allocation.pointer, Record{allocation, frame});
  }

  std::optional<Allocation> take(void *pointer) {
    std::lock_guard lock(mutex);
    auto node = records.extract(pointer);
    return node ? std::optional(node.mapped().allocation) : std::nullopt;
  }

  std::vector<Allocation> takeAll(const Frame *frame) {
    std::lock_guard lock(mutex);
    std::vector<Allocation> taken;
    for (auto it = records.begin(); it != records.end();) {
      if (it->second.frame != frame) {
        ++it;
        continue;
      }
      taken.push_back(it->second.allocation);
      it = records.erase(it);
    }
    return taken;
  }

  std::mutex mutex;
  std::unordered_map<void *, Record> records;
  std::condition_variable taskEnded;
};
} // namespace

static thread_local Frame *currentFrame = nullptr;
/// The frame of the task that this thread is running.
static thread_local Frame *taskFrame = nullptr;

Frame *Frame::getCurrent() { return currentFrame; }

Frame::~Frame() {
  if (traits.usesThreads)
    SharedRecords::get().takeAll(this);
}

std::optional<CallError> Frame::run(EntryPoint entry, Slot *slots) {
  Frame *outer = currentFrame;
  currentFrame = this;
  if (sigsetjmp(landing, /*savemask=*/0) == 0) {
    entry(slots);
  } else {
    devmemQueueAbandon();
    if (traits.waitForDevices)
      traits.waitForDevices();
    devmemSanitizerReset();
    if (!traits.keepsMemory)
      releaseAll();
  }
  currentFrame = outer;
  if (exit.first)
    exit.first(exit.second);
  if (traits.usesThreads) {
    SharedRecords &shared = SharedRecords::get();
    std::unique_lock lock(shared.mutex);
    shared.taskEnded.wait(lock, [&] { return numRunningTasks == 0; });
  }
  return std::move(error);
}

void Frame::releaseAll() {
  std::vector<Allocation> held(inlineAllocations,
                               inlineAllocations + inlineCount);
  if (otherAllocations)
    for (const auto &entry : *otherAllocations)
      held.push_back(entry.second);
  if (traits.usesThreads)
    held = SharedRecords::get().takeAll(this);
  inlineCount = 0;
  otherAllocations.reset();

  // Memory first: it may have come from a pool among the handles.
  for (bool handles : {false, true})
    for (const Allocation &allocation : held)
      if ((allocation.allocator == Allocator::Handle) == handles)
        allocation.release(allocation);
}

std::optional<Allocation> Frame::take(void *pointer) {
  if (traits.usesThreads)
    return SharedRecords::get().take(pointer);
  for (unsigned i = inlineCount; i--;) {
    if (inlineAllocations[i].pointer != pointer)
      continue;
    Allocation found = inlineAllocations[i];
    inlineAllocations[i] = inlineAllocations[--inlineCount];
    return found;
  }
  if (otherAllocations)
    if (auto node = otherAllocations->extract(pointer))
      return node.mapped();
  return std::nullopt;
}

void Frame::record(const Allocation &allocation) {
  Frame *frame = currentFrame;
  if (!frame || frame->traits.usesThreads)
    return SharedRecords::get().add(allocation, frame);
  if (frame->inlineCount < inlineCapacity) {
    frame->inlineAllocations[frame->inlineCount++] = allocation;
    return;
  }
  if (!frame->otherAllocations)
    frame->otherAllocations.emplace();
  frame->otherAllocations->insert_or_assign(allocation.pointer, allocation);
}

std::optional<Allocation> Frame::forget(void *pointer) {
  if (Frame *frame = currentFrame)
    return frame->take(pointer);
  return SharedRecords::get().take(pointer);
}

void Frame::enterConcurrency() {
  if (Frame *frame = currentFrame)
    ++frame->concurrency;
}

void Frame::leaveConcurrency() {
  if (Frame *frame = currentFrame)
    --frame->concurrency;
}

void Frame::spawn(void (*execute)(void *, Work), void *argument, Work work) {
  struct Task {
    Frame *frame;
    void *argument;
    Work work;
  };
  Frame *frame = currentFrame ? currentFrame : taskFrame;
  if (!frame)
    return execute(argument, work);
  {
    std::lock_guard lock(SharedRecords::get().mutex);
    ++frame->numRunningTasks;
  }
  execute(new Task{frame, argument, work}, [](void *pointer) {
    std::unique_ptr<Task> task(static_cast<Task *>(pointer));
    taskFrame = task->frame;
    task->work(task->argument);
    taskFrame = nullptr;
    SharedRecords &shared = SharedRecords::get();
    std::lock_guard lock(shared.mutex);
    if (--task->frame->numRunningTasks == 0)
      shared.taskEnded.notify_all();
  });
}

void Frame::fail(ErrorKind kind, const char *location, const char *message) {
  Frame *frame = currentFrame;
  if (!frame || frame->concurrency) {
    std::fflush(stdout);
    std::fprintf(stderr, "%s: error: %s\n", location, message);
    std::abort();
  }
  frame->error = CallError{kind, std::string(location) + ": error: " + message};
  siglongjmp(frame->landing, 1);
}
