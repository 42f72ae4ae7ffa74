//===- Graphs.cpp - Graphs, and what they keep alive ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Streams.h"

#include <cstring>

namespace devmem::cuda {
namespace {
/// Shared by an executable graph's handle and its pending launches.
struct Instance {
  GraphState graph;
  bool freesOnLaunch = false;
  /// The stream id that stands in for each lane.
  std::map<uint64_t, uint64_t> streamIds;
  /// The driver orders the launches of one executable graph.
  Clock lastLaunch;
};

struct ExecState {
  int device;
  std::shared_ptr<Instance> instance;
};

struct UserObjectState {
  std::weak_ptr<void> object;
  /// One for each reference that the user owns.
  std::vector<std::shared_ptr<void>> references;
};

/// Keeps an allocation's addresses for as long as a graph may make it again.
struct GraphMemory {
  /// Null after a reset of the context.
  Allocation *get() const {
    Allocation *allocation = findAllocation(address);
    return allocation && allocation->serial == serial ? allocation : nullptr;
  }

  /// Memory that a launch made and nothing freed outlives the graph.
  ~GraphMemory() {
    if (Allocation *allocation = get(); allocation && allocation->isFreed)
      release(*allocation);
  }

  DevicePtr address = 0;
  uint64_t serial = 0;
};
} // namespace

static auto &execs = immortal<Table<GraphExec, ExecState>>();
static auto &userObjects = immortal<Table<UserObject, UserObjectState>>();

Table<Graph, GraphState> &getGraphs() {
  static auto &graphs = immortal<Table<Graph, GraphState>>();
  return graphs;
}

void resetGraphs(int device) {
  resetCaptures(device);
  execs.eraseDevice(device);
  getGraphs().eraseDevice(device);
}

//===----------------------------------------------------------------------===//
// Allocations
//===----------------------------------------------------------------------===//

DevicePtr captureAllocation(int device, size_t size, Stream stream) {
  require(tryCharge(device, size), Status::OutOfMemory);
  Allocation &allocation = allocate(Family::Pool, device, size);
  auto memory = std::make_shared<GraphMemory>();
  memory->address = allocation.address;
  memory->serial = allocation.serial;
  allocation.isCharged = allocation.isFreed = true;
  allocation.graphOwner = memory;
  addMemoryToGraph(stream, memory);

  Task task;
  task.onQueued = [memory](const Clock &clock) {
    memory->get()->isFreed = false;
    memory->get()->allocated = clock;
  };
  // Nothing that the last launch wrote may be relied on.
  task.run = [range = Range{allocation.address, size}] {
    forEachSpan(range, [](char *bytes, size_t size) {
      noteAccess(bytes, size, /*isWrite=*/true);
      std::memset(bytes, fakeCudaPoison, size);
    });
  };
  submit(stream, std::move(task));
  return allocation.address;
}

void captureFree(DevicePtr address, Stream stream) {
  Allocation *allocation = findAllocation(address);
  if (!allocation || allocation->address != address)
    getForFree(address); // Faults, with the reason.
  std::shared_ptr<void> owner = allocation->graphOwner.lock();
  require(owner != nullptr);
  Task task{{}, [] {}};
  task.onQueued = [address, owner](const Clock &clock) {
    Allocation &freed = getForFree(address);
    checkUsesPrecede(freed, clock);
    freed.isFreed = true;
  };
  submit(stream, std::move(task));
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

static GraphState &getFinishedGraph(Graph handle) {
  GraphState &graph = getGraphs()[handle];
  require(!graph.isCapturing, Status::IllegalState);
  return graph;
}

Status cuGraphInstantiateWithFlags(GraphExec *exec, Graph handle,
                                   unsigned long long flags) {
  return enter(__func__, Needs::Context, [&] {
    require(flags <= graphAutoFreeOnLaunch);
    GraphState &graph = getFinishedGraph(handle);
    // Two instances would share the addresses of their allocations.
    for (auto &[other, state] : execs.live)
      require(graph.memory.empty() ||
                  state.instance->graph.memory != graph.memory,
              Status::NotSupported);
    auto instance = std::make_shared<Instance>();
    instance->graph = graph;
    instance->freesOnLaunch = flags;
    for (const Node &node : graph.nodes)
      instance->streamIds.emplace(node.lane, makeId());
    *exec = execs.add({graph.device, instance});
  });
}

static void checkStillLive(const Node &node) {
  for (size_t i = 0; i < node.serials.size(); ++i) {
    Allocation *owner = findAllocation(node.task.uses[i].address);
    if (!owner || owner->serial != node.serials[i])
      fault(std::string("the graph's ") + node.name +
            " uses memory that was freed");
  }
}

/// Queues each lane as a stream of its own, so that lanes can race.
static void replay(Instance &instance, Clock &clock) {
  const Clock start = clock;
  std::vector<uint64_t> times;
  for (const Node &node : instance.graph.nodes) {
    checkStillLive(node);
    Clock follows = start;
    for (auto [lane, index] : node.follows)
      follows[instance.streamIds[lane]] = times[index];
    uint64_t id = instance.streamIds[node.lane];
    enqueue(node.name, id, follows, node.task);
    times.push_back(clock[id] = follows[id]);
  }
}

Status cuGraphLaunch(GraphExec exec, Stream handle) {
  return enter(__func__, Needs::Context, [&] {
    std::shared_ptr<Instance> instance = execs[exec].instance;
    checkDevice(instance->graph.device, "the graph");
    StreamState &stream = useOutsideCapture(handle);
    for (const std::shared_ptr<void> &memory : instance->graph.memory)
      require(instance->freesOnLaunch ||
              static_cast<GraphMemory *>(memory.get())->get()->isFreed);
    merge(stream.clock, instance->lastLaunch);
    replay(*instance, stream.clock);
    // The launch holds the graph's references until it has run.
    instance->lastLaunch = submit(handle, {{}, [instance] {}});
  });
}

Status cuGraphExecDestroy(GraphExec exec) {
  return enter(__func__, Needs::Context, [&] { execs.erase(exec); });
}

Status cuGraphDestroy(Graph graph) {
  return enter(__func__, Needs::Context, [&] {
    getFinishedGraph(graph);
    getGraphs().erase(graph);
  });
}

//===----------------------------------------------------------------------===//
// User objects
//===----------------------------------------------------------------------===//

Status cuUserObjectCreate(UserObject *result, void *data, HostFunction destroy,
                          unsigned references, unsigned flags) {
  return enter(__func__, Needs::Context, [&] {
    require(destroy && references && references <= INT32_MAX &&
            flags == userObjectNoDestructorSync);
    UserObject handle = *result = userObjects.add({});
    std::shared_ptr<void> object(handle, [=](void *) {
      // The handle is not recycled, so that a late release is recognised.
      userObjects.live.erase(handle);
      callAfterwards(destroy, data);
    });
    userObjects[handle] = {object, {references, object}};
  });
}

/// Returns a reference, so that the object outlives the change to its state.
static std::shared_ptr<void> takeReferences(UserObject handle, unsigned count) {
  faultUnless(userObjects.live.count(handle), "the user object is destroyed");
  UserObjectState &state = userObjects[handle];
  faultUnless(count <= state.references.size(),
              "the caller does not own that many references");
  std::shared_ptr<void> object = state.object.lock();
  state.references.resize(state.references.size() - count);
  return object;
}

Status cuUserObjectRelease(UserObject object, unsigned count) {
  return enter(__func__, Needs::Context, [&] {
    require(count != 0);
    takeReferences(object, count);
  });
}

Status cuGraphRetainUserObject(Graph graph, UserObject object, unsigned count,
                               unsigned flags) {
  return enter(__func__, Needs::Context, [&] {
    require(count && flags <= graphUserObjectMove);
    auto &references = getGraphs()[graph].userObjects;
    references.push_back(takeReferences(object, flags ? count : 0));
  });
}

} // namespace devmem::cuda
