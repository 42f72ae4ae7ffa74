//===- Packer.cpp - Give each buffer an offset in one arena ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Packing/Packer.h"

#include "Solver.h"

#include <algorithm>
#include <memory>
#include <queue>

using namespace devmem::packing;

const char *devmem::packing::toString(Status status) {
  switch (status) {
  case Status::Optimal:
    return "optimal";
  case Status::Feasible:
    return "feasible";
  case Status::Infeasible:
    return "infeasible";
  case Status::GaveUp:
    return "gave up";
  case Status::Overflow:
    return "overflow";
  case Status::Invalid:
    break;
  }
  return "invalid";
}

/// Small problems get fewer steps, since a compiler meets many of them.
static int64_t getAllowedSteps(unsigned effort, size_t numBuffers) {
  if (effort >= kMaxEffort)
    return kMaxHeight;
  auto size = static_cast<int64_t>(std::min<size_t>(numBuffers, 384));
  return effort ? size << (13 + 2 * effort) : 0;
}

namespace {
/// Splits a problem into parts, and works on whichever is highest.
class Packer {
public:
  Packer(const std::vector<Buffer> &buffers, const Options &options, Plan &plan)
      : buffers(buffers), options(options), plan(plan), random(options.seed),
        budget([this] { return reportProgress(); }) {}

  /// Sets the plan's offsets, bound and steps. Returns false on overflow.
  bool run();

private:
  /// A part at or below this height needs no more work.
  int64_t getGoal() const {
    return std::clamp(options.capacity.value_or(0), plan.provedBound,
                      kMaxHeight);
  }
  bool isInfeasible() const {
    return options.capacity && plan.provedBound > *options.capacity;
  }
  int64_t getHeight(size_t part) const {
    return parts[part].base + solvers[part]->getLayout().height;
  }

  void divide();
  std::vector<int64_t> getHints(const Instance &instance) const;
  bool startParts();
  void improveParts();
  /// Finishes the current part, or makes it wait.
  void setAside();
  void finishPart(size_t part);
  bool reportProgress();

  const std::vector<Buffer> &buffers;
  const Options &options;
  Plan &plan;
  Random random;
  Budget budget;

  std::vector<Part> parts;
  /// Null once a part is finished.
  std::vector<std::unique_ptr<Solver>> solvers;
  /// The height and index of each unfinished part but the current one.
  std::priority_queue<std::pair<int64_t, size_t>> waiting;
  size_t current = 0;
};
} // namespace

void Packer::divide() {
  Instance instance = makeInstance(buffers);
  plan.provedBound = computeBound(instance);
  plan.offsets.reserve(buffers.size());
  for (const Buffer &buffer : buffers) {
    plan.offsets.push_back(buffer.fixedOffset.value_or(0));
    plan.provedBound =
        std::max(plan.provedBound, plan.offsets.back() + buffer.size);
  }
  parts = split(instance, plan.offsets);
}

/// Items without a hint go last. Returns nothing if that is all of them.
std::vector<int64_t> Packer::getHints(const Instance &instance) const {
  std::vector<int64_t> hints;
  for (int32_t i = 0; i < instance.size(); ++i)
    if (std::optional<int64_t> hint = buffers[instance.items[i].origin].hint) {
      hints.resize(instance.size(), kInfinity);
      hints[i] = *hint;
    }
  return hints;
}

bool Packer::startParts() {
  for (const Part &part : parts) {
    current = solvers.size();
    solvers.push_back(std::make_unique<Solver>(part.instance, random));
    solvers.back()->start(getGoal() - part.base, getHints(part.instance),
                          budget);
    if (getHeight(current) > kMaxHeight)
      return false;
    setAside();
  }
  return true;
}

void Packer::improveParts() {
  auto getDeadline = [&](unsigned effort) {
    return budget.getSteps() + getAllowedSteps(effort, buffers.size());
  };
  int64_t deadline = getDeadline(options.effort);
  while (!waiting.empty() && waiting.top().first > getGoal()) {
    // All that is left then is to say roughly how much would be enough.
    if (isInfeasible())
      deadline = std::min(deadline, getDeadline(kDefaultEffort));
    if (budget.isPast(deadline))
      break;
    current = waiting.top().second;
    waiting.pop();
    const auto &[instance, base] = parts[current];
    int64_t stepsLeft = deadline - budget.getSteps();
    solvers[current]->improve(getGoal() - base,
                              options.capacity && !isInfeasible(), deadline,
                              budget);
    plan.provedBound =
        std::max(plan.provedBound, base + solvers[current]->getBound());
    // A problem of many easy parts gets the linear time that it needs.
    if (getHeight(current) <= getGoal())
      deadline = std::clamp(budget.getSteps() + stepsLeft, deadline,
                            deadline + kStepsToEarnPerItem * instance.size());
    setAside();
  }
  for (; !waiting.empty(); waiting.pop())
    finishPart(waiting.top().second);
}

void Packer::setAside() {
  if (getHeight(current) > getGoal())
    waiting.emplace(getHeight(current), current);
  else
    finishPart(current);
}

void Packer::finishPart(size_t part) {
  const auto &[instance, base] = parts[part];
  const Layout &layout = solvers[part]->getLayout();
  for (int32_t i = 0; i < instance.size(); ++i)
    plan.offsets[instance.items[i].origin] = base + layout.offsets[i];
  solvers[part].reset();
}

bool Packer::reportProgress() {
  if (!options.onProgress || !solvers[current]->getLayout().exists())
    return true;
  int64_t height = std::max({getHeight(current), getGoal(),
                             waiting.empty() ? 0 : waiting.top().first});
  return options.onProgress({height, plan.provedBound, budget.getSteps()});
}

bool Packer::run() {
  divide();
  if (plan.provedBound > kMaxHeight || !startParts())
    return false;
  improveParts();
  plan.steps = budget.getSteps();
  return true;
}

Plan devmem::packing::pack(const std::vector<Buffer> &buffers,
                           const Options &options) {
  Plan plan;
  plan.lowerBound = lowerBound(buffers);
  if (std::optional<Defect> defect = findDefect(buffers))
    return {{},
            0,
            plan.lowerBound,
            defect->isOverflow ? Status::Overflow : Status::Invalid};
  if (!Packer(buffers, options, plan).run())
    return {{}, 0, plan.lowerBound, Status::Overflow};

  for (size_t i = 0; i < buffers.size(); ++i)
    plan.height = std::max(plan.height, plan.offsets[i] + buffers[i].size);
  if (options.capacity && plan.height > *options.capacity)
    plan.status = plan.provedBound > *options.capacity ? Status::Infeasible
                                                       : Status::GaveUp;
  else
    plan.status = plan.isOptimal() ? Status::Optimal : Status::Feasible;
  return plan;
}
