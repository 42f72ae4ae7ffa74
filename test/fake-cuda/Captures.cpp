//===- Captures.cpp - Recording streams into graphs -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Streams.h"

namespace devmem::cuda {

static auto &activeCaptures = immortal<std::vector<std::shared_ptr<Capture>>>();
static thread_local CaptureMode threadMode = CaptureMode::Global;

Capture *getCapture(StreamState &stream) {
  if (stream.capture && !stream.capture->isActive)
    stream.capture.reset();
  return stream.capture.get();
}

Capture *getAnyCapture() {
  return activeCaptures.empty() ? nullptr : activeCaptures.front().get();
}

void invalidate(Capture &capture, Status status) {
  capture.isInvalid = true;
  throw status;
}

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

void requireNoCaptureInAnyMode() {
  for (auto &capture : activeCaptures)
    if (capture->thread == std::this_thread::get_id())
      invalidate(*capture, Status::StreamCaptureUnsupported);
  requireNoCapture();
}

void record(StreamState &stream, Task task) {
  std::vector<uint64_t> serials;
  for (Range range : task.uses) {
    // Only a replay can tell whether a graph's allocation is live.
    forEachPart(range, [](Allocation &part, Range) {
      faultUnless(!part.isFreed || !part.graphOwner.expired(),
                  "use of freed memory");
    });
    serials.push_back(findAllocation(range.address)->serial);
  }
  std::vector<Node> &nodes = getGraphs()[stream.capture->graph].nodes;
  nodes.push_back({getCurrentCall(), std::move(task), stream.id,
                   stream.position, std::move(serials)});
  stream.position[stream.id] = nodes.size() - 1;
}

void addMemoryToGraph(Stream stream, std::shared_ptr<void> owner) {
  getGraphs()[use(stream).capture->graph].memory.push_back(std::move(owner));
}

static void deactivate(const std::shared_ptr<Capture> &capture) {
  capture->isActive = false;
  activeCaptures.erase(
      std::find(activeCaptures.begin(), activeCaptures.end(), capture));
}

void resetCaptures(int device) {
  for (const auto &capture : std::vector(activeCaptures))
    if (getGraphs()[capture->graph].device == device)
      deactivate(capture);
}

static CaptureStatus getStatus(StreamState &stream) {
  require(stream.kind != StreamKind::Legacy ||
              !findBlockingCapture(stream.device),
          Status::StreamCaptureImplicit);
  Capture *capture = getCapture(stream);
  return !capture             ? CaptureStatus::None
         : capture->isInvalid ? CaptureStatus::Invalidated
                              : CaptureStatus::Active;
}

Status cuStreamIsCapturing(Stream stream, CaptureStatus *status) {
  return enter(__func__, Needs::Context,
               [&] { *status = getStatus(lookUp(stream)); });
}

Status cuStreamGetCaptureInfo_v2(Stream handle, CaptureStatus *status,
                                 uint64_t *id, Graph *graph,
                                 const GraphNode **dependencies,
                                 size_t *numDependencies) {
  return enter(__func__, Needs::Context, [&] {
    require(status);
    StreamState &stream = lookUp(handle);
    *status = getStatus(stream);
    if (*status != CaptureStatus::Active)
      return;
    if (id)
      *id = stream.capture->id;
    if (graph)
      *graph = stream.capture->graph;
    // No call here takes a node, so none is given out.
    if (dependencies)
      *dependencies = nullptr;
    if (numDependencies)
      *numDependencies = 0;
  });
}

Status cuStreamBeginCapture_v2(Stream handle, CaptureMode mode) {
  return enter(__func__, Needs::Context, [&] {
    StreamState &stream = use(handle);
    require(stream.kind != StreamKind::Legacy,
            Status::StreamCaptureUnsupported);
    require(!stream.capture, Status::IllegalState);
    stream.position.clear();
    stream.capture = activeCaptures.emplace_back(std::make_shared<Capture>());
    stream.capture->mode = mode;
    stream.capture->id = makeId();
    stream.capture->origin = stream.id;
    stream.capture->graph = getGraphs().add({});
    getGraphs()[stream.capture->graph].device = stream.device;
  });
}

Status cuStreamEndCapture(Stream handle, Graph *result) {
  return enter(__func__, Needs::Context, [&] {
    StreamState &stream = lookUp(handle);
    require(getCapture(stream) && stream.capture->origin == stream.id,
            Status::IllegalState);
    std::shared_ptr<Capture> capture = std::move(stream.capture);
    deactivate(capture);
    GraphState &graph = getGraphs()[capture->graph];
    graph.isCapturing = false;
    Position ends;
    for (size_t i = 0; i < graph.nodes.size(); ++i)
      ends[graph.nodes[i].lane] = i;
    if (capture->isInvalid || ends != stream.position) {
      getGraphs().erase(capture->graph);
      throw capture->isInvalid ? Status::StreamCaptureInvalidated
                               : Status::StreamCaptureUnjoined;
    }
    *result = capture->graph;
  });
}

Status cuThreadExchangeStreamCaptureMode(CaptureMode *mode) {
  return enter(__func__, Needs::Init, [&] { std::swap(*mode, threadMode); });
}

} // namespace devmem::cuda
