//===- Regenerate.cpp - Makes masks where they are read -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Regenerate.h"

#include "Recompute/Solver.h"
#include "llvm/ADT/STLExtras.h"

#include <optional>

using namespace ::devmem::recompute;

/// How many times larger than its sources a generated value is.
static constexpr int64_t kLeastGrowth = 3;
static constexpr unsigned kMaxChain = 8;
/// A reader within so many runs of the one before shares its copy.
static constexpr size_t kNearRuns = 16;

namespace {
class Regenerator {
public:
  Regenerator(const Problem &problem, double allowance)
      : problem(problem), allowance(allowance),
        makers(problem.valueBytes.size()), chains(problem.tasks.size()),
        lastUses(problem.tasks.size()) {
    for (auto [number, task] : llvm::enumerate(problem.tasks)) {
      for (unsigned value : task.outputs)
        makers[value] = number;
      chains[number] = findChain(task);
    }
  }

  Schedule run() {
    for (unsigned task : getPlainSchedule(problem))
      if (!chains[task])
        addRun(task);
    return std::move(schedule);
  }

private:
  /// A task, and the generators that lead to it.
  struct Chain {
    unsigned tasks = 1;
    double iterations = 0;
    int64_t sourceBytes = 0;
  };

  std::optional<Chain> findChain(const Task &task) const {
    // A contraction has more iterations than it moves bytes.
    if (!task.isRepeatable || !task.successors.empty() ||
        task.iterations > task.bytesMoved)
      return std::nullopt;
    int64_t bytes = 0;
    for (unsigned value : task.outputs)
      bytes += problem.valueBytes[value];
    Chain chain{1, task.iterations};
    for (unsigned value : task.inputs) {
      if (!isWorthMaking(value, bytes)) {
        chain.sourceBytes += problem.valueBytes[value];
        continue;
      }
      const Chain &input = *chains[makers[value]];
      chain.tasks += input.tasks;
      chain.iterations += input.iterations;
      chain.sourceBytes += input.sourceBytes;
    }
    if (chain.tasks > kMaxChain || chain.sourceBytes * kLeastGrowth >= bytes)
      return std::nullopt;
    return chain;
  }

  /// Whether `value` is generated, and matters beside so many `bytes`.
  bool isWorthMaking(unsigned value, int64_t bytes) const {
    constexpr int64_t kNegligible = 64;
    return chains[makers[value]] &&
           problem.valueBytes[value] * kNegligible > bytes;
  }

  void addRun(unsigned number) {
    const Task &task = problem.tasks[number];
    int64_t bytes = 0;
    for (unsigned value : task.outputs)
      bytes += problem.valueBytes[value];
    for (unsigned value : task.inputs) {
      unsigned maker = makers[value];
      if (!chains[maker])
        continue;
      std::optional<size_t> &lastUse = lastUses[maker];
      bool isRepeated = lastUse && schedule.size() - *lastUse > kNearRuns &&
                        isWorthMaking(value, bytes) &&
                        chains[maker]->iterations <= allowance;
      if (isRepeated)
        allowance -= problem.tasks[maker].iterations;
      if (isRepeated || !lastUse)
        addRun(maker);
      lastUse = schedule.size();
    }
    schedule.push_back(number);
  }

  const Problem &problem;
  double allowance;
  std::vector<unsigned> makers;
  /// Those of the tasks that are generators.
  std::vector<std::optional<Chain>> chains;
  std::vector<std::optional<size_t>> lastUses;
  Schedule schedule;
};
} // namespace

Schedule mlir::devmem::fit::regenerate(const Problem &problem,
                                       double extraIterations) {
  return Regenerator(problem, extraIterations).run();
}
