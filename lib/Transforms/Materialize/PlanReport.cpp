//===- PlanReport.cpp - Tell the user what was planned --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PlanReport.h"

#include "Transforms/Utils.h"
#include "devmem/Dialect/Sizes.h"
#include "mlir/IR/Remarks.h"

using namespace mlir;
using namespace mlir::devmem;
namespace packing = ::devmem::packing;

static StringRef getFunctionName(Operation *op) {
  return op->getParentOfType<FunctionOpInterface>().getName();
}

/// The name that the front end gave a buffer, or else its type.
static std::string getBufferName(Operation *allocation) {
  if (auto named = allocation->getLoc()->findInstanceOf<NameLoc>())
    return named.getName().str();
  std::string name;
  llvm::raw_string_ostream(name) << allocation->getResult(0).getType();
  return name;
}

void PlanReport::addArena(const PackedArena &packed, const MemoryPlan &plan,
                          Operation *result) {
  const Arena &arena = packed.arena;
  const Layout &layout = packed.layout;
  Operation *example = arena.getExample();
  if (auto note = remark::passed(
          example->getLoc(),
          remark::RemarkOpts::name(result ? "ReusedResult" : "Arena")
              .category("devmem")
              .function(getFunctionName(example)))) {
    size_t count = 0;
    for (const Slot *slot : arena.slots)
      count += slot->buffers.size();
    note << remark::metric("Buffers", count)
         << remark::metric("Bytes", layout.plan.height)
         << remark::metric("LowerBound", layout.plan.lowerBound);
    if (!arena.isStatic())
      note << remark::metric("SampleExtent", layout.sampleExtent);
    note << remark::metric("Memory", arena.getMemory().str());
  }
  if (arena.whySeparate && !result)
    remarkMissed(example, "SeparateArena", *arena.whySeparate);
  if (!isWanted())
    return;

  packing::ArenaReport &entry = report.arenas.emplace_back();
  entry.name = getFunctionName(example);
  entry.location = formatLocation(example->getLoc());
  entry.memory = arena.getMemory().str();
  entry.height = layout.plan.height;
  entry.lowerBound = layout.plan.lowerBound;
  entry.optimal = arena.isStatic() && layout.plan.isOptimal();
  if (!arena.isStatic())
    entry.note = llvm::formatv("Sizes are dynamic, and shown with every "
                               "run-time extent at {0}.",
                               layout.sampleExtent);
  if (result) {
    entry.optimal = false;
    entry.note = "These lie in the result from " +
                 formatLocation(result->getLoc()) + ", before it is written.";
  }
  if (plan.excess && plan.excess->memory == arena.getMemory().exported() &&
      !result)
    entry.note += llvm::formatv(
        "{0}The function needs {1} bytes of this memory, but {2} is {3}.",
        entry.note.empty() ? "" : " ", plan.excess->need, plan.limit->name,
        plan.limit->bytes);
  entry.buffers = layout.buffers;
  entry.offsets = layout.plan.offsets;
  for (const Slot *slot : arena.slots) {
    Operation *first = slot->buffers.front().allocation;
    std::string name = getBufferName(first);
    if (slot->buffers.size() > 1)
      name += llvm::formatv(" and {0} in its place", slot->buffers.size() - 1);
    entry.labels.push_back({std::move(name), formatLocation(first->getLoc())});
  }
}

void PlanReport::add(const MemoryPlan &plan) {
  for (const PackedArena &packed : plan.arenas)
    addArena(packed, plan);
  for (const ReusedResult &result : plan.reused)
    addArena(result.packed, plan, result.allocation);
  for (auto [allocation, obstacle] : plan.unplanned) {
    remarkMissed(allocation, "NotPlanned", obstacle);
    addNotImported(allocation, obstacle);
  }
}

void PlanReport::addNotImported(Operation *allocation,
                                const Obstacle &obstacle) {
  if (!isWanted())
    return;
  report.unplanned.push_back(
      {getFunctionName(allocation).str(), getBufferName(allocation),
       formatLocation(allocation->getLoc()),
       getStaticByteSize(cast<MemRefType>(allocation->getResult(0).getType()),
                         DataLayout::closest(allocation)),
       obstacle.reason.str()});
}

LogicalResult PlanReport::verifyFileName(Location loc) const {
  if (isWanted() && !packing::getReportFormat(fileName))
    return emitError(loc)
           << "option 'report' must name a .json, .csv or .html file, but is '"
           << fileName << "'";
  return success();
}

LogicalResult PlanReport::write(Location loc) const {
  if (!isWanted())
    return success();
  std::optional<std::string> error = packing::writeReportFile(report, fileName);
  return error ? LogicalResult(emitError(loc, *error)) : success();
}
