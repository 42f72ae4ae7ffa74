//===- Streams.cpp - Streams, events and capture --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Streams.h"

namespace devmem::cuda {
namespace {
struct EventState {
  int device = 0;
  Clock clock;
  std::weak_ptr<Capture> capture;
  bool isCaptured = false;
  Position position;
};

struct DeviceState {
  StreamState legacy;
  std::map<uint64_t, StreamState> perThread;
  /// Destroyed streams' work included.
  Clock allWork, blockingWork;
};

} // namespace

static uint64_t lastId = 0;
static auto &devices = immortal<std::map<int, DeviceState>>();
static auto &streams = immortal<Table<Stream, StreamState>>();
static auto &events = immortal<Table<Event, EventState>>();
static thread_local uint64_t threadKey = 0;

uint64_t makeId() { return ++lastId; }

StreamState &lookUp(Stream handle) {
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
              {},
              {}};
  return stream;
}

Capture *findBlockingCapture(int device) {
  if (!getAnyCapture())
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

StreamState &use(Stream handle) {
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

StreamState &useOutsideCapture(Stream handle) {
  StreamState &stream = use(handle);
  if (Capture *capture = getCapture(stream))
    invalidate(*capture, Status::StreamCaptureUnsupported);
  return stream;
}

void publish(StreamState &stream) {
  DeviceState &device = devices[stream.device];
  merge(device.allWork, stream.clock);
  if (stream.kind == StreamKind::Blocking)
    merge(device.blockingWork, stream.clock);
}

void enqueue(const char *name, uint64_t streamId, Clock &clock, Task task) {
  queue(name, streamId, clock, std::move(task.run));
  for (Range range : task.uses)
    forEachPart(range, [&](Allocation &part, Range) {
      faultUnless(!part.isFreed, "use of freed memory");
      faultUnless(isCovered(part.allocated, clock),
                  "a use is not ordered after the asynchronous allocation");
      merge(part.uses, {{streamId, clock[streamId]}});
    });
  if (task.onQueued)
    task.onQueued(clock);
}

Clock submit(Stream handle, Task task) {
  StreamState &stream = use(handle);
  if (getCapture(stream)) {
    record(stream, std::move(task));
    return {};
  }
  enqueue(getCurrentCall(), stream.id, stream.clock, std::move(task));
  publish(stream);
  return stream.clock;
}

Clock getClock(Stream stream) { return use(stream).clock; }
bool isCapturing(Stream stream) { return getCapture(use(stream)); }

static void hostWait(const Clock &clock) {
  ++getCounts().hostWaits;
  finish(clock);
  applyReleaseThresholds();
}

void synchronize(Stream stream) { hostWait(useOutsideCapture(stream).clock); }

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
    if (Capture *capture = getAnyCapture())
      invalidate(*capture, Status::StreamCaptureUnsupported);
    hostWait(devices[getCurrentDevice()].allWork);
  });
}

Status cuStreamCreate(Stream *stream, unsigned flags) {
  return enter(__func__, Needs::Context, [&] {
    require(flags <= streamNonBlocking);
    StreamKind kind = flags ? StreamKind::NonBlocking : StreamKind::Blocking;
    *stream = streams.add({getCurrentDevice(), ++lastId, kind, {}, {}, {}});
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
  return enter(__func__, Needs::Context, [&] {
    if (Capture *capture = getCapture(lookUp(stream)))
      invalidate(*capture, Status::StreamCaptureUnsupported);
    *id = lookUp(stream).id;
  });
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
      for (auto [lane, node] : event.position)
        stream.position[lane] = std::max(stream.position[lane], node);
    } else if (event.isCaptured) {
      require(source && source->isActive, Status::CapturedEvent);
      if (stream.kind == StreamKind::Legacy)
        invalidate(*source, Status::StreamCaptureImplicit);
      stream.capture = source;
      stream.position = event.position;
      // Even a fork that does no work must be joined.
      record(stream, {{}, [] {}});
    } else {
      merge(stream.clock, event.clock);
      publish(stream);
    }
  });
}

Status cuEventCreate(Event *event, unsigned flags) {
  return enter(__func__, Needs::Context, [&] {
    require(flags < 8);
    *event = events.add({getCurrentDevice(), {}, {}, false, {}});
  });
}

Status cuEventRecord(Event eventHandle, Stream handle) {
  return enter(__func__, Needs::Context, [&] {
    EventState &event = events[eventHandle];
    require(event.device == lookUp(handle).device, Status::InvalidHandle);
    StreamState &stream = use(handle);
    event = {event.device, stream.clock, stream.capture, !!stream.capture,
             stream.position};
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

} // namespace devmem::cuda
