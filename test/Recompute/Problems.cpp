//===- Problems.cpp - Problems made from seeds ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problems.h"

#include <algorithm>
#include <random>

using namespace devmem::recompute;

static void addOnce(std::vector<unsigned> &list, unsigned element) {
  if (std::find(list.begin(), list.end(), element) == list.end())
    list.push_back(element);
}

namespace {
struct Builder {
  explicit Builder(uint64_t seed) : engine(seed) {}

  unsigned below(size_t bound) { return engine() % bound; }

  unsigned addValue(int64_t bytes) {
    problem.valueBytes.push_back(bytes);
    return problem.valueBytes.size() - 1;
  }

  /// Adds a task that does `intensity` iterations for each byte that it moves.
  void addTask(Task task, unsigned intensity) {
    for (const auto *values : {&task.inputs, &task.outputs})
      for (unsigned value : *values)
        task.bytesMoved += static_cast<double>(problem.valueBytes[value]);
    task.iterations = task.bytesMoved * intensity;
    problem.tasks.push_back(std::move(task));
  }

  Problem finish(std::vector<unsigned> results) {
    Task terminator;
    terminator.isRepeatable = false;
    terminator.inputs = std::move(results);
    for (unsigned i = 0; i < problem.tasks.size(); ++i)
      if (!problem.tasks[i].isRepeatable)
        terminator.predecessors.push_back(i);
    problem.tasks.push_back(std::move(terminator));
    return std::move(problem);
  }

  std::mt19937_64 engine;
  Problem problem;
};

struct RandomBuilder : Builder {
  using Builder::Builder;

  /// Mostly a value that nothing has read yet, so that few tasks are dead.
  unsigned pickInput() {
    if (unread.empty() || !below(3))
      return below(problem.valueBytes.size());
    size_t at = below(2) ? unread.size() - 1 : below(unread.size());
    unsigned value = unread[at];
    unread.erase(unread.begin() + at);
    return value;
  }

  void addOutput(Task &task) {
    size_t index = task.outputs.size();
    bool isInPlace = index < task.inputs.size() && !below(3);
    int64_t bytes = below(16) ? 8 << below(4) : 0;
    bytes += bytes / 8 * below(8);
    unsigned value =
        addValue(isInPlace ? problem.valueBytes[task.inputs[index]] : bytes);
    if (isInPlace)
      task.inPlace.push_back({task.inputs[index], value});
    task.outputs.push_back(value);
    if (below(16))
      unread.push_back(value);
  }

  void addRandomTask() {
    Task task;
    unsigned index = problem.tasks.size();
    if (!problem.valueBytes.empty() && below(8))
      for (unsigned i = 1 + below(3); i--;)
        addOnce(task.inputs, pickInput());
    task.isRepeatable = below(7);
    if (task.isRepeatable || below(2))
      addOutput(task);
    if (!below(8) && problem.valueBytes.size() < index + index / 2)
      addOutput(task);
    task.scratchBytes = below(8) ? 0 : below(64);
    if (!unrepeatable.empty() && !below(6))
      task.predecessors.push_back(unrepeatable[below(unrepeatable.size())]);
    if (!task.isRepeatable) {
      if (index && below(2))
        problem.tasks[below(index)].successors.push_back(index);
      unrepeatable.push_back(index);
    }
    addTask(std::move(task), below(3) ? 1 : below(20));
  }

  std::vector<unsigned> unread, unrepeatable;
};

struct TrainingBuilder : Builder {
  using Builder::Builder;

  struct Layer {
    unsigned input, saved;
    bool hasSkip;
    /// The tasks that read the weights.
    std::vector<unsigned> readers;
  };

  unsigned addProduct(std::vector<unsigned> inputs, int64_t bytes) {
    Task task;
    task.inputs = std::move(inputs);
    task.outputs = {addValue(bytes)};
    addTask(std::move(task), 4 + below(12));
    return problem.valueBytes.size() - 1;
  }

  unsigned addElementwise(std::vector<unsigned> inputs) {
    Task task;
    task.outputs = {addValue(problem.valueBytes[inputs[0]])};
    task.inPlace = {{inputs[0], task.outputs[0]}};
    task.inputs = std::move(inputs);
    addTask(std::move(task), 1);
    return problem.valueBytes.size() - 1;
  }

  unsigned addForward(unsigned input) {
    bool hasSkip = !below(3);
    int64_t bytes = hasSkip ? problem.valueBytes[input] : 64 * (2 + below(14));
    unsigned reader = problem.tasks.size();
    unsigned product = addProduct({input}, bytes);
    unsigned output = addElementwise({product});
    layers.push_back({input, below(2) ? product : output, hasSkip, {reader}});
    return hasSkip ? addElementwise({output, input}) : output;
  }

  /// Returns the gradient of the input, and notes that of the weights.
  unsigned addBackward(Layer &layer, unsigned gradient) {
    unsigned inner = addElementwise({gradient, layer.saved});
    gradients.push_back(addProduct({inner, layer.input}, 16 * (1 + below(16))));
    if (&layer == &layers.front())
      return inner;
    layer.readers.push_back(problem.tasks.size());
    unsigned outer = addProduct({inner}, problem.valueBytes[layer.input]);
    return layer.hasSkip ? addElementwise({outer, gradient}) : outer;
  }

  void addUpdate(const Layer &layer, unsigned gradient) {
    for (unsigned reader : layer.readers)
      problem.tasks[reader].successors.push_back(problem.tasks.size());
    Task task;
    task.inputs = {gradient};
    task.isRepeatable = false;
    addTask(std::move(task), 1);
  }

  std::vector<Layer> layers;
  std::vector<unsigned> gradients;
};
} // namespace

Problem devmem::recompute::makeRandomProblem(unsigned numTasks, uint64_t seed) {
  RandomBuilder builder(seed);
  for (unsigned i = 1; i < numTasks; ++i)
    builder.addRandomTask();
  return builder.finish(builder.unread);
}

Problem devmem::recompute::makeTrainingProblem(unsigned maxTasks,
                                               uint64_t seed) {
  TrainingBuilder builder(seed);
  unsigned value = builder.addProduct({}, 256);
  // A layer takes 6 tasks, and 2 more with a skip connection.
  for (unsigned count = 2; count + 8 <= maxTasks;) {
    value = builder.addForward(value);
    count += builder.layers.back().hasSkip ? 8 : 6;
  }
  value = builder.addElementwise({value});
  for (size_t i = builder.layers.size(); i--;)
    value = builder.addBackward(builder.layers[i], value);
  for (const TrainingBuilder::Layer &layer : builder.layers) {
    builder.addUpdate(layer, builder.gradients.back());
    builder.gradients.pop_back();
  }
  return builder.finish({});
}
