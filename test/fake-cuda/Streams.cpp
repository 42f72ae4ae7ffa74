//===- Streams.cpp - Streams, events and capture --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Internal.h"

#include <algorithm>
#include <thread>

namespace devmem::cuda {
namespace {
/// Replayed in the order of capture, whichever stream each task was on.
struct Capture {
  ~Capture() {
    for (auto &cleanUp : cleanUps)
      cleanUp();
  }

  CaptureMode mode = CaptureMode::Global;
  std::thread::id thread = std::this_thread::get_id();
  uint64_t origin = 0;
  bool isActive = true, isInvalid = false;
  std::vector<Task> tasks;
  std::vector<std::function<void()>> cleanUps;
};

enum class StreamKind { Legacy, Blocking, NonBlocking };

struct StreamState {
  int device = 0;
  uint64_t id = 0;
  StreamKind kind = StreamKind::Legacy;
  Clock clock;
  std::shared_ptr<Capture> capture;
};

struct EventState {
  int device = 0;
  Clock clock;
  std::weak_ptr<Capture> capture;
  bool isCaptured = false;
};

struct DeviceState {
  StreamState legacy;
  std::map<uint64_t, StreamState> perThread;
  /// Destroyed streams' work included.
  Clock allWork, blockingWork;
};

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
} // namespace

static uint64_t lastId = 0;
static auto &devices = immortal<std::map<int, DeviceState>>();
static auto &streams = immortal<Table<Stream, StreamState>>();
static auto &events = immortal<Table<Event, EventState>>();
static auto &graphs = immortal<Table<Graph, std::shared_ptr<Capture>>>();
static auto &execs = immortal<Table<GraphExec, std::shared_ptr<Capture>>>();
static auto &activeCaptures = immortal<std::vector<std::shared_ptr<Capture>>>();
static thread_local CaptureMode threadMode = CaptureMode::Global;
static thread_local uint64_t threadKey = 0;

static StreamState &lookUp(Stream handle) {
  auto number = reinterpret_cast<uintptr_t>(handle);
  if (number > perThreadStreamHandle)
    return streams[handle];
  bool isPerThread = number == perThreadStreamHandle;
  if (!threadKey)
    threadKey = ++lastId;
  DeviceState &device = devices[getCurrentDevice()];
  StreamState &stream =
      isPerThread ? device.perThread[threadKey] : device.legacy;
  if (!stream.id)
    stream = {getCurrentDevice(),
              ++lastId,
              isPerThread ? StreamKind::Blocking : StreamKind::Legacy,
              {},
              {}};
  return stream;
}

static Capture *getCapture(StreamState &stream) {
  if (stream.capture && !stream.capture->isActive)
    stream.capture.reset();
  return stream.capture.get();
}

[[noreturn]] static void invalidate(Capture &capture, Status status) {
  capture.isInvalid = true;
  throw status;
}

/// A capture that the legacy stream would implicitly wait for.
static Capture *findBlockingCapture(int device) {
  if (activeCaptures.empty())
    return nullptr;
  for (auto &[handle, stream] : streams.live)
    if (stream.device == device && stream.kind == StreamKind::Blocking &&
        getCapture(stream))
      return getCapture(stream);
  for (auto &[key, stream] : devices[device].perThread)
    if (getCapture(stream))
      return getCapture(stream);
  return nullptr;
}

/// Readies a stream for its next task, adding the legacy stream's order.
static StreamState &use(Stream handle) {
  StreamState &stream = lookUp(handle);
  checkDevice(stream.device, "the stream");
  DeviceState &device = devices[stream.device];
  if (Capture *capture = getCapture(stream)) {
    require(!capture->isInvalid, Status::StreamCaptureInvalidated);
  } else if (stream.kind == StreamKind::Legacy) {
    if (Capture *other = findBlockingCapture(stream.device))
      invalidate(*other, Status::StreamCaptureImplicit);
    merge(stream.clock, device.blockingWork);
  } else if (stream.kind == StreamKind::Blocking) {
    merge(stream.clock, device.legacy.clock);
  }
  return stream;
}

static StreamState &useOutsideCapture(Stream handle) {
  StreamState &stream = use(handle);
  if (Capture *capture = getCapture(stream))
    invalidate(*capture, Status::StreamCaptureUnsupported);
  return stream;
}

static void publish(StreamState &stream) {
  DeviceState &device = devices[stream.device];
  merge(device.allWork, stream.clock);
  if (stream.kind == StreamKind::Blocking)
    merge(device.blockingWork, stream.clock);
}

Clock submit(Stream handle, Task task) {
  StreamState &stream = use(handle);
  std::vector<Allocation *> used;
  for (Range range : task.uses)
    forEachPart(range, [&](Allocation &part, Range) {
      faultUnless(!part.isFreed, "use of freed memory");
      used.push_back(&part);
    });
  if (Capture *capture = getCapture(stream)) {
    capture->tasks.push_back(std::move(task));
    return {};
  }
  queue(getCurrentCall(), stream.id, stream.clock, std::move(task.run));
  for (Allocation *allocation : used) {
    faultUnless(isCovered(allocation->allocated, stream.clock),
                "a use is not ordered after the asynchronous allocation");
    merge(allocation->uses, {{stream.id, stream.clock[stream.id]}});
  }
  publish(stream);
  return stream.clock;
}

Clock getClock(Stream stream) { return use(stream).clock; }
bool isCapturing(Stream stream) { return getCapture(use(stream)); }

void atEndOfGraph(Stream stream, std::function<void()> cleanUp) {
  getCapture(use(stream))->cleanUps.push_back(std::move(cleanUp));
}

static void hostWait(const Clock &clock) {
  finish(clock);
  applyReleaseThresholds();
}

void synchronize(Stream stream) { hostWait(useOutsideCapture(stream).clock); }

void requireNoCapture() {
  if (threadMode == CaptureMode::Relaxed)
    return;
  for (auto &capture : activeCaptures) {
    bool isBarred = capture->thread == std::this_thread::get_id()
                        ? capture->mode != CaptureMode::Relaxed
                        : capture->mode == CaptureMode::Global &&
                              threadMode == CaptureMode::Global;
    if (isBarred)
      invalidate(*capture, Status::StreamCaptureUnsupported);
  }
}

void resetStreams(int device) {
  finish(devices[device].allWork);
  streams.eraseDevice(device);
  events.eraseDevice(device);
  devices.erase(device);
}

void countStreams(FakeCudaUsage &usage) {
  usage.streams = streams.live.size();
  usage.events = events.live.size();
}

Status cuCtxSynchronize() {
  return enter(__func__, Needs::Context, [&] {
    // No capture mode allows waiting for a stream that is capturing.
    if (!activeCaptures.empty())
      invalidate(*activeCaptures.front(), Status::StreamCaptureUnsupported);
    hostWait(devices[getCurrentDevice()].allWork);
  });
}

Status cuStreamCreate(Stream *stream, unsigned flags) {
  return enter(__func__, Needs::Context, [&] {
    require(flags <= streamNonBlocking);
    StreamKind kind = flags ? StreamKind::NonBlocking : StreamKind::Blocking;
    *stream = streams.add({getCurrentDevice(), ++lastId, kind, {}, {}});
  });
}

Status cuStreamDestroy_v2(Stream stream) {
  return enter(__func__, Needs::Context, [&] {
    checkDevice(streams[stream].device, "the stream");
    streams.erase(stream);
  });
}

Status cuStreamSynchronize(Stream stream) {
  return enter(__func__, Needs::Context, [&] {
    requireNoCapture();
    synchronize(stream);
  });
}

Status cuStreamQuery(Stream stream) {
  return enter(__func__, Needs::Context, [&] {
    require(isCovered(useOutsideCapture(stream).clock), Status::NotReady);
  });
}

Status cuStreamGetId(Stream stream, unsigned long long *id) {
  return enter(__func__, Needs::Context, [&] { *id = lookUp(stream).id; });
}

Status cuStreamGetCtx(Stream stream, Context *context) {
  bool isSpecial = reinterpret_cast<uintptr_t>(stream) <= perThreadStreamHandle;
  return enter(__func__, isSpecial ? Needs::Context : Needs::Init,
               [&] { *context = getContext(lookUp(stream).device); });
}

Status cuStreamWaitEvent(Stream handle, Event eventHandle, unsigned flags) {
  return enter(__func__, Needs::Context, [&] {
    require(flags == 0);
    EventState &event = events[eventHandle];
    StreamState &stream = use(handle);
    std::shared_ptr<Capture> source = event.capture.lock();
    if (Capture *capture = getCapture(stream)) {
      if (source.get() != capture)
        invalidate(*capture, Status::StreamCaptureIsolation);
    } else if (event.isCaptured) {
      require(source && source->isActive, Status::CapturedEvent);
      if (stream.kind == StreamKind::Legacy)
        invalidate(*source, Status::StreamCaptureImplicit);
      stream.capture = source;
    } else {
      merge(stream.clock, event.clock);
      publish(stream);
    }
  });
}

Status cuEventCreate(Event *event, unsigned flags) {
  return enter(__func__, Needs::Context, [&] {
    require(flags < 8);
    *event = events.add({getCurrentDevice(), {}, {}});
  });
}

Status cuEventRecord(Event eventHandle, Stream handle) {
  return enter(__func__, Needs::Context, [&] {
    EventState &event = events[eventHandle];
    require(event.device == lookUp(handle).device, Status::InvalidHandle);
    StreamState &stream = use(handle);
    event = {event.device, stream.clock, stream.capture, !!stream.capture};
  });
}

static const Clock &getRecordedWork(Event handle) {
  EventState &event = events[handle];
  if (std::shared_ptr<Capture> capture = event.capture.lock())
    capture->isInvalid |= capture->isActive;
  require(!event.isCaptured, Status::CapturedEvent);
  requireNoCapture();
  return event.clock;
}

Status cuEventQuery(Event event) {
  return enter(__func__, Needs::Context, [&] {
    require(isCovered(getRecordedWork(event)), Status::NotReady);
  });
}

Status cuEventSynchronize(Event event) {
  return enter(__func__, Needs::Context,
               [&] { hostWait(getRecordedWork(event)); });
}

Status cuEventDestroy_v2(Event event) {
  return enter(__func__, Needs::Context, [&] { events.erase(event); });
}

Status cuStreamIsCapturing(Stream handle, CaptureStatus *status) {
  return enter(__func__, Needs::Context, [&] {
    StreamState &stream = lookUp(handle);
    require(stream.kind != StreamKind::Legacy ||
                !findBlockingCapture(stream.device),
            Status::StreamCaptureImplicit);
    Capture *capture = getCapture(stream);
    *status = !capture             ? CaptureStatus::None
              : capture->isInvalid ? CaptureStatus::Invalidated
                                   : CaptureStatus::Active;
  });
}

Status cuStreamGetCaptureInfo_v2(Stream, CaptureStatus *, uint64_t *, Graph *,
                                 const GraphNode **, size_t *) {
  return Status::NotSupported;
}
Status cuUserObjectCreate(UserObject *, void *, HostFunction, unsigned,
                          unsigned) {
  return Status::NotSupported;
}
Status cuUserObjectRelease(UserObject, unsigned) {
  return Status::NotSupported;
}
Status cuGraphRetainUserObject(Graph, UserObject, unsigned, unsigned) {
  return Status::NotSupported;
}

Status cuStreamBeginCapture_v2(Stream handle, CaptureMode mode) {
  return enter(__func__, Needs::Context, [&] {
    StreamState &stream = use(handle);
    require(stream.kind != StreamKind::Legacy,
            Status::StreamCaptureUnsupported);
    require(!stream.capture, Status::IllegalState);
    stream.capture = activeCaptures.emplace_back(std::make_shared<Capture>());
    stream.capture->mode = mode;
    stream.capture->origin = stream.id;
  });
}

Status cuStreamEndCapture(Stream handle, Graph *graph) {
  return enter(__func__, Needs::Context, [&] {
    StreamState &stream = lookUp(handle);
    require(getCapture(stream) && stream.capture->origin == stream.id,
            Status::IllegalState);
    std::shared_ptr<Capture> capture = std::move(stream.capture);
    capture->isActive = false;
    activeCaptures.erase(
        std::find(activeCaptures.begin(), activeCaptures.end(), capture));
    require(!capture->isInvalid, Status::StreamCaptureInvalidated);
    *graph = graphs.add(capture);
  });
}

Status cuThreadExchangeStreamCaptureMode(CaptureMode *mode) {
  return enter(__func__, Needs::Init, [&] { std::swap(*mode, threadMode); });
}

Status cuGraphInstantiateWithFlags(GraphExec *exec, Graph graph,
                                   unsigned long long) {
  return enter(__func__, Needs::Context,
               [&] { *exec = execs.add(graphs[graph]); });
}

Status cuGraphLaunch(GraphExec exec, Stream stream) {
  return enter(__func__, Needs::Context, [&] {
    for (const Task &task : execs[exec]->tasks)
      submit(stream, task);
    // The graph's own memory lasts until the launch has run.
    submit(stream, {{}, [graph = execs[exec]] {}});
  });
}

Status cuGraphExecDestroy(GraphExec exec) {
  return enter(__func__, Needs::Context, [&] { execs.erase(exec); });
}

Status cuGraphDestroy(Graph graph) {
  return enter(__func__, Needs::Context, [&] { graphs.erase(graph); });
}

} // namespace devmem::cuda
