//===- Slots.cpp - Find the buffers that can be planned -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MemoryPlan.h"

#include "devmem/Dialect/Sizes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::devmem;

/// Far enough from overflow that slots can be padded and added up.
static constexpr int64_t kMaxSlotBytes = int64_t(1) << 48;

Footprint::Footprint(ArrayRef<const Slot *> slots) {
  for (const Slot *slot : slots)
    add(*slot, slot->live);
}

void Footprint::add(const Slot &slot, Span span) {
  int64_t count = slot.bytes.coefficient;
  (*this)[slot.bytes.symbols].add(span, slot.bytes.isConstant()
                                            ? toPackingBuffer(slot, count).size
                                            : count);
}

double Footprint::getPeak(const Unit &unit, Span span) const {
  auto found = find(unit);
  return found == end() ? 0 : found->second.getPeak(span).bytes;
}

bool PlanContext::isCandidate(Operation *allocation) const {
  auto plain = dyn_cast<memref::AllocOp>(allocation);
  return isa<AllocOp>(allocation) ||
         (options.isForecast && plain &&
          plain.getType().getLayout().isIdentity() &&
          !hasAny(flow.getFacts(plain).fate, Fate::Returned) &&
          !flow.getCalls().isLeftAlone(plain));
}

static std::variant<Monomial, Obstacle> findSize(Operation *alloc,
                                                 PlanContext &context) {
  std::optional<Monomial> bytes = context.sizes.getBytes(alloc);
  if (!bytes || bytes->coefficient > kMaxSlotBytes)
    return Obstacle{"it is larger than any memory", "check its shape"};
  if (bytes->isConstant())
    return *bytes;
  if (!context.options.dynamicShapes)
    return Obstacle{"its size is dynamic", "set dynamic-shapes=true"};
  bool isDeclared;
  std::optional<int64_t> bound =
      context.sizes.getUpperBound(*bytes, alloc, isDeclared);
  // The size may be far below a proved bound. A large one is worth that only
  // where it saves an allocation in each iteration, or for the caller.
  const ProgramOrder::Loop *loop = context.order.getLoop(alloc->getBlock());
  bool savesMuch =
      context.servesAllPaths() ||
      (loop && context.sizes.getReadyPosition(*bytes) >= loop->extent.first);
  int64_t mostProved = savesMuch ? kMaxProvedBytes : kSpeculativeBytes;
  if (bound && *bound <= (isDeclared ? kMaxSlotBytes : mostProved))
    return Monomial{*bound, {}};
  return *bytes;
}

static std::variant<Slot, Obstacle> findSlot(Operation *alloc,
                                             PlanContext &context) {
  if (!context.options.arenas)
    return Obstacle{"planning is off", "set plan=true"};
  if (auto own = dyn_cast<AllocOp>(alloc); own && own.getPool())
    return Obstacle{"it names its own pool", "leave the pool to devmem"};
  auto lifetime = findLifetime(alloc, context.flow,
                               isInferred(alloc) || context.options.isForecast);
  if (auto *obstacle = std::get_if<Obstacle>(&lifetime))
    return *obstacle;
  if (hasAny(context.flow.getFacts(alloc->getResult(0)).fate, Fate::Distinct))
    return Obstacle{"the program takes it for an allocation of its own",
                    "leave it out of memref.distinct_objects and "
                    "devmem.base_address, if the program can do without"};
  auto bytes = findSize(alloc, context);
  if (auto *obstacle = std::get_if<Obstacle>(&bytes))
    return *obstacle;

  Slot slot;
  slot.buffers.push_back({alloc, std::get<Lifetime>(lifetime)});
  slot.memory = Memory::of(alloc);
  slot.bytes = std::get<Monomial>(bytes);
  slot.alignment = std::max<int64_t>(
      getAlignment(alloc, context.options.alignment),
      getElementLayout(getElementTypeOrSelf(alloc->getResult(0)),
                       context.sizes.getDataLayout())
          ->alignment);
  slot.live = slot.buffers.front().lifetime.live;
  slot.reach = slot.buffers.front().lifetime.reach;
  slot.block = alloc->getBlock();
  slot.need = alloc;
  return slot;
}

void mlir::devmem::findSlots(PlanContext &context, MemoryPlan &plan) {
  for (Operation *op : context.flow.getAllocations()) {
    if (!context.isCandidate(op))
      continue;
    std::variant<Slot, Obstacle> found = findSlot(op, context);
    if (auto *slot = std::get_if<Slot>(&found))
      plan.slots.push_back(std::move(*slot));
    else
      plan.unplanned.push_back({op, std::get<Obstacle>(found)});
  }
}
