//===- Scheduler.cpp - Order tasks for a low peak of memory ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// List scheduling: a ready task that leaves no more memory live than it finds
// runs at once, and otherwise a priority decides. Two priorities are tried: the
// given order, and a depth-first one that finishes the hungriest input first,
// as Sethi and Ullman do for registers.
//
//===----------------------------------------------------------------------===//

#include "Scheduler.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>
#include <set>

using namespace mlir;
using namespace mlir::devmem;

namespace {
/// Follows which buffers are live as tasks run.
class Simulation {
public:
  explicit Simulation(const TaskGraph &graph)
      : graph(graph), tasksLeft(graph.buffers.size()),
        isLive(graph.buffers.size()) {
    for (const TaskGraph::Task &task : graph.tasks)
      for (unsigned buffer : task.buffers)
        ++tasksLeft[buffer];
    for (auto [index, buffer] : llvm::enumerate(graph.buffers))
      isLive[index] = buffer.isLiveIn;
  }

  /// The bytes that would begin and end their lives if `task` ran now.
  std::pair<int64_t, int64_t> getChange(unsigned task) const {
    int64_t born = 0, dead = 0;
    for (unsigned index : graph.tasks[task].buffers) {
      const TaskGraph::Buffer &buffer = graph.buffers[index];
      born += isLive[index] ? 0 : buffer.bytes;
      dead += tasksLeft[index] == 1 && !buffer.isLiveOut ? buffer.bytes : 0;
    }
    return {born, dead};
  }

  void run(unsigned task) {
    for (unsigned buffer : graph.tasks[task].buffers) {
      isLive[buffer] = true;
      --tasksLeft[buffer];
    }
  }

  unsigned getTasksLeft(unsigned buffer) const { return tasksLeft[buffer]; }

private:
  const TaskGraph &graph;
  std::vector<unsigned> tasksLeft;
  std::vector<bool> isLive;
};
} // namespace

/// Each task's predecessors, those first that need the most beyond what they
/// leave behind.
static std::vector<SmallVector<unsigned, 4>>
sortInputsByHunger(const TaskGraph &graph) {
  // Shared inputs are counted once for each path, which can be many times.
  constexpr int64_t kMaxNeed = int64_t(1) << 61;
  size_t count = graph.tasks.size();
  std::vector<int64_t> need(count), left(count);
  std::vector<SmallVector<unsigned, 4>> inputs(count);
  Simulation simulation(graph);
  for (auto [index, task] : llvm::enumerate(graph.tasks)) {
    inputs[index] = task.predecessors;
    llvm::sort(inputs[index], [&](unsigned a, unsigned b) {
      return std::pair(left[a] - need[a], a) < std::pair(left[b] - need[b], b);
    });
    int64_t held = 0, most = 0;
    for (unsigned input : inputs[index]) {
      most = std::max(most, held + need[input]);
      held += left[input];
    }
    most = std::max(most, held + simulation.getChange(index).first);
    need[index] = std::min(most, kMaxNeed);
    simulation.run(index);
    for (unsigned buffer : task.buffers)
      if (simulation.getTasksLeft(buffer) || graph.buffers[buffer].isLiveOut)
        left[index] += graph.buffers[buffer].bytes;
  }
  return inputs;
}

std::vector<unsigned>
mlir::devmem::orderOnDemand(ArrayRef<SmallVector<unsigned, 4>> inputs,
                            ArrayRef<unsigned> wanted) {
  std::vector<unsigned> order, inputsSeen(inputs.size()), path;
  std::vector<bool> isSeen(inputs.size());
  auto visit = [&](unsigned task) {
    if (!isSeen[task])
      path.push_back(task);
    isSeen[task] = true;
  };
  for (unsigned root : wanted) {
    for (visit(root); !path.empty();) {
      unsigned task = path.back();
      if (inputsSeen[task] < inputs[task].size()) {
        visit(inputs[task][inputsSeen[task]++]);
      } else {
        order.push_back(task);
        path.pop_back();
      }
    }
  }
  return order;
}

/// Each task's place in the depth-first order.
static std::vector<unsigned> rankDepthFirst(const TaskGraph &graph) {
  std::vector<bool> isInput(graph.tasks.size());
  for (const TaskGraph::Task &task : graph.tasks)
    for (unsigned input : task.predecessors)
      isInput[input] = true;
  std::vector<unsigned> sinks, rank(graph.tasks.size());
  for (unsigned task = 0; task < graph.tasks.size(); ++task)
    if (!isInput[task])
      sinks.push_back(task);
  std::vector<unsigned> order = orderOnDemand(sortInputsByHunger(graph), sinks);
  for (auto [place, task] : llvm::enumerate(order))
    rank[task] = place;
  return rank;
}

static std::vector<unsigned> schedule(const TaskGraph &graph,
                                      ArrayRef<unsigned> rank) {
  size_t count = graph.tasks.size();
  std::vector<SmallVector<unsigned, 4>> successors(count);
  std::vector<SmallVector<unsigned, 4>> users(graph.buffers.size());
  std::vector<unsigned> waitingFor(count), order;
  for (auto [index, task] : llvm::enumerate(graph.tasks)) {
    waitingFor[index] = task.predecessors.size();
    for (unsigned predecessor : task.predecessors)
      successors[predecessor].push_back(index);
    for (unsigned buffer : task.buffers)
      users[buffer].push_back(index);
  }

  Simulation simulation(graph);
  // Whether the task adds to the live bytes, its rank, and the task.
  std::set<std::tuple<bool, unsigned, unsigned>> ready;
  auto offer = [&](unsigned task) {
    auto [born, dead] = simulation.getChange(task);
    ready.emplace(born > dead, rank[task], task);
  };
  for (unsigned task = 0; task < count; ++task)
    if (waitingFor[task] == 0)
      offer(task);
  while (!ready.empty()) {
    unsigned task = std::get<2>(ready.extract(ready.begin()).value());
    simulation.run(task);
    order.push_back(task);
    for (unsigned buffer : graph.tasks[task].buffers)
      if (simulation.getTasksLeft(buffer) == 1)
        for (unsigned last : users[buffer])
          if (ready.erase({true, rank[last], last}))
            offer(last);
    for (unsigned successor : successors[task])
      if (--waitingFor[successor] == 0)
        offer(successor);
  }
  return order;
}

std::array<std::vector<unsigned>, 2>
mlir::devmem::proposeOrders(const TaskGraph &graph) {
  std::vector<unsigned> given(graph.tasks.size());
  std::iota(given.begin(), given.end(), 0);
  return {schedule(graph, given), schedule(graph, rankDepthFirst(graph))};
}
