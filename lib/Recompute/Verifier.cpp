//===- Verifier.cpp - Checks a schedule, and measures it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verifier.h"

#include <algorithm>
#include <limits>
#include <optional>

using namespace devmem::recompute;

using Fault = std::optional<std::string>;

static std::string nameTask(size_t task) {
  return "task " + std::to_string(task);
}

static Fault checkCounts(const Problem &problem, const Schedule &schedule) {
  std::vector<size_t> counts(problem.tasks.size());
  for (unsigned task : schedule) {
    if (task >= counts.size())
      return "there is no " + nameTask(task);
    ++counts[task];
  }
  for (size_t task = 0; task < counts.size(); ++task)
    if (!problem.tasks[task].isRepeatable && counts[task] != 1)
      return nameTask(task) + " must run once, but runs " +
             std::to_string(counts[task]) + " times";
  return std::nullopt;
}

static Fault checkOrder(const Problem &problem, const Schedule &schedule) {
  std::vector<bool> hasRun(problem.tasks.size());
  std::vector<bool> isMade(problem.valueBytes.size());
  for (unsigned index : schedule) {
    const Task &task = problem.tasks[index];
    for (unsigned input : task.inputs)
      if (!isMade[input])
        return nameTask(index) + " reads value " + std::to_string(input) +
               " before it is made";
    for (unsigned other : task.predecessors)
      if (!hasRun[other])
        return nameTask(index) + " runs before its predecessor, " +
               nameTask(other);
    for (unsigned other : task.successors)
      if (hasRun[other])
        return nameTask(index) + " runs after its successor, " +
               nameTask(other);
    hasRun[index] = true;
    for (unsigned output : task.outputs)
      isMade[output] = true;
  }
  return std::nullopt;
}

/// Walks backwards, so that the first read that it sees of a copy is the last.
static int64_t findPeak(const Problem &problem, const Schedule &schedule) {
  constexpr uint64_t most = std::numeric_limits<int64_t>::max();
  std::vector<bool> isHeld(problem.valueBytes.size());
  std::vector<bool> isOverlaid(problem.valueBytes.size());
  uint64_t held = 0, peak = 0;
  for (auto run = schedule.rbegin(); run != schedule.rend(); ++run) {
    const Task &task = problem.tasks[*run];
    uint64_t during = std::min(most, held + task.scratchBytes);
    for (auto [input, output] : task.inPlace)
      isOverlaid[input] = true;
    for (unsigned output : task.outputs) {
      if (isHeld[output])
        held -= problem.valueBytes[output];
      else
        during = std::min(most, during + problem.valueBytes[output]);
      isHeld[output] = false;
    }
    for (unsigned input : task.inputs) {
      if (!isHeld[input]) {
        held += problem.valueBytes[input];
        if (!isOverlaid[input])
          during = std::min(most, during + problem.valueBytes[input]);
      }
      isHeld[input] = true;
      isOverlaid[input] = false;
    }
    peak = std::max(peak, during);
    if (peak == most)
      break;
  }
  return peak;
}

std::variant<Cost, std::string>
devmem::recompute::verify(const Problem &problem, const Schedule &schedule) {
  if (Fault fault = checkCounts(problem, schedule))
    return *fault;
  if (Fault fault = checkOrder(problem, schedule))
    return *fault;
  Cost cost;
  cost.peakBytes = findPeak(problem, schedule);
  for (unsigned task : schedule) {
    cost.iterations += problem.tasks[task].iterations;
    cost.bytesMoved += problem.tasks[task].bytesMoved;
  }
  return cost;
}
