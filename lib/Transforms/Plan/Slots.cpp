//===- Slots.cpp - Find the buffers that can be planned -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Slots.h"

#include "../CallerWorkspace.h"
#include "../Utils.h"
#include "devmem/Dialect/Sizes.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::devmem;

/// A bound that nobody declared may be far above the truth.
static constexpr int64_t kMaxProvedBytes = 64 << 20;
/// Far enough from overflow that slots can be padded and added up.
static constexpr int64_t kMaxSlotBytes = int64_t(1) << 48;

FunctionPlan::FunctionPlan(const BufferFlow &flow, const CalleeEffects &callees,
                           const PlanPassOptions &options)
    : flow(flow), order(flow.getOrder()), options(options),
      takesWorkspace(flow.getFunction()->hasAttr(kCallerWorkspaceAttrName)),
      sizes(flow), motion(flow, callees) {}

void FunctionPlan::reject(const Slot &slot, const Obstacle &obstacle) {
  for (const PlannedBuffer &buffer : slot.buffers)
    unplanned.push_back({buffer.alloc, obstacle});
}

static MemoryKind getMemoryKind(AllocOp alloc) {
  std::optional<int64_t> device = alloc.getScope() == Scope::Host
                                      ? -1
                                      : getConstantIntValue(alloc.getDevice());
  return {unsigned(alloc.getScope()), alloc.getType().getMemorySpace(),
          device.value_or(0), device ? Value() : alloc.getDevice()};
}

std::string mlir::devmem::describeMemory(AllocOp alloc) {
  return describeMemory(alloc.getScope(),
                        getConstantIntValue(alloc.getDevice()));
}

std::string mlir::devmem::describeMemory(Scope scope,
                                         std::optional<int64_t> device) {
  std::string text = stringifyScope(scope).str();
  if (scope != Scope::Host)
    text += (scope == Scope::Device ? " " : ", device ") +
            (device ? std::to_string(*device) : "chosen at run time");
  return text;
}

static std::variant<Monomial, Obstacle> findSize(AllocOp alloc,
                                                 FunctionPlan &plan) {
  std::optional<Monomial> bytes = plan.sizes.getBytes(alloc);
  if (!bytes || bytes->coefficient > kMaxSlotBytes)
    return Obstacle{"it is larger than any memory", "check its shape"};
  if (bytes->isConstant())
    return *bytes;
  if (!plan.options.dynamicShapes)
    return Obstacle{"its size is dynamic", "set dynamic-shapes=true"};
  bool isDeclared;
  std::optional<int64_t> bound =
      plan.sizes.getUpperBound(*bytes, alloc, isDeclared);
  if (bound && *bound <= (isDeclared ? kMaxSlotBytes : kMaxProvedBytes))
    return Monomial{*bound, {}};
  return *bytes;
}

static std::variant<Slot, Obstacle> findSlot(AllocOp alloc,
                                             FunctionPlan &plan) {
  if (!plan.options.arenas)
    return Obstacle{"planning is off", "set plan=true"};
  if (alloc.getPool())
    return Obstacle{"it names its own pool", "leave the pool to devmem"};
  auto lifetime = findLifetime(alloc, plan.flow);
  if (auto *obstacle = std::get_if<Obstacle>(&lifetime))
    return *obstacle;
  if (hasAny(plan.flow.getFacts(alloc).fate, Fate::Distinct))
    return Obstacle{"the program takes it for an allocation of its own",
                    "leave it out of memref.distinct_objects and "
                    "devmem.base_address, if the program can do without"};
  auto bytes = findSize(alloc, plan);
  if (auto *obstacle = std::get_if<Obstacle>(&bytes))
    return *obstacle;

  Slot slot;
  slot.buffers.push_back({alloc, std::get<Lifetime>(lifetime)});
  slot.memory = getMemoryKind(alloc);
  slot.bytes = std::get<Monomial>(bytes);
  slot.alignment =
      std::max<int64_t>(getAlignment(alloc, plan.options.alignment),
                        getElementLayout(alloc.getType().getElementType(),
                                         plan.sizes.getDataLayout())
                            ->alignment);
  slot.live = slot.buffers.front().lifetime.live;
  slot.reach = slot.buffers.front().lifetime.reach;
  slot.block = alloc->getBlock();
  slot.need = alloc;
  return slot;
}

void mlir::devmem::findSlots(FunctionPlan &plan) {
  for (Operation *op : plan.flow.getAllocations()) {
    auto alloc = dyn_cast<AllocOp>(op);
    if (!alloc)
      continue;
    std::variant<Slot, Obstacle> found = findSlot(alloc, plan);
    if (auto *slot = std::get_if<Slot>(&found))
      plan.slots.push_back(std::move(*slot));
    else
      plan.unplanned.push_back({op, std::get<Obstacle>(found)});
  }
}
