//===- Packer.cpp - Give each buffer an offset in one arena ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Packing/Packer.h"

#include "FirstFit.h"
#include "Skyline.h"

#include <algorithm>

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

static Layout packPart(const Instance &instance, int64_t goal,
                       const Options &options, Budget &budget) {
  Layout best;
  Skyline skyline(instance);
  Random random(options.seed);
  std::vector<int32_t> priorities;
  int numRounds = 4 + (options.effort && instance.size() < 2000 ? 100 : 0);
  for (int round = 0; round < numRounds && best.height > goal; ++round) {
    if (round < 4)
      priorities = makePriorities(instance, 1 << 2 * round);
    Layout layout = skyline.run(priorities, {}, budget);
    if (layout.height == kInfinity)
      break;
    if (!instance.isPlain())
      layout = firstFit(instance, orderBy(instance, layout.offsets), kInfinity,
                        budget);
    for (size_t i = 0; i < layout.offsets.size(); ++i)
      if (layout.offsets[i] + instance.items[i].size > goal)
        priorities[i] += random.below(2 * kOctave);
    if (layout.height < best.height)
      best = std::move(layout);
  }
  if (best.height <= goal)
    return best;
  Layout greedy = greedyBySize(instance, best.height, budget);
  return greedy.height < best.height ? greedy : best;
}

Plan devmem::packing::pack(const std::vector<Buffer> &buffers,
                           const Options &options) {
  Plan plan;
  plan.lowerBound = lowerBound(buffers);
  if (std::optional<Defect> defect = findDefect(buffers)) {
    plan.status = defect->isOverflow ? Status::Overflow : Status::Invalid;
    return plan;
  }
  Instance instance = makeInstance(buffers);
  plan.provedBound = computeBound(instance);
  for (const Buffer &buffer : buffers) {
    plan.offsets.push_back(buffer.fixedOffset.value_or(0));
    plan.provedBound =
        std::max(plan.provedBound, plan.offsets.back() + buffer.size);
  }
  int64_t goal = std::max(plan.provedBound, options.capacity.value_or(0));
  Budget budget([] { return true; });
  for (const Part &part : split(instance, plan.offsets)) {
    Layout layout = packPart(part.instance, goal - part.base, options, budget);
    if (layout.height > kMaxHeight - part.base)
      return {{}, 0, plan.lowerBound, Status::Overflow};
    for (int32_t i = 0; i < part.instance.size(); ++i)
      plan.offsets[part.instance.items[i].origin] =
          part.base + layout.offsets[i];
  }
  for (size_t i = 0; i < buffers.size(); ++i)
    plan.height = std::max(plan.height, plan.offsets[i] + buffers[i].size);
  plan.steps = budget.getSteps();
  if (options.capacity && plan.height > *options.capacity)
    plan.status = plan.provedBound > *options.capacity ? Status::Infeasible
                                                       : Status::GaveUp;
  else
    plan.status = plan.isOptimal() ? Status::Optimal : Status::Feasible;
  return plan;
}
