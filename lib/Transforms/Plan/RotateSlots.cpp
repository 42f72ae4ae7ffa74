//===- RotateSlots.cpp - Plan buffers across iterations -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RotateSlots.h"

#include "../Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::devmem;

/// With more, most slots would be idle most of the time.
static constexpr size_t kMaxSlots = 8;

namespace {
struct Rotation {
  AllocOp alloc;
  /// The slots are allocated in front of this op.
  Operation *beforeLoop;
  SmallVector<Value> survivors;
};
} // namespace

static std::optional<Rotation> findRotation(AllocOp alloc, FunctionPlan &plan) {
  const BufferFlow &flow = plan.flow;
  const ProgramOrder &order = flow.getOrder();
  const ProgramOrder::Loop *loop = getCarryingLoop(alloc, flow);
  if (!loop || !alloc.getInferred() || alloc.getPool() || alloc.getStream() ||
      !order.isReachable(alloc->getBlock()))
    return std::nullopt;
  // The slots may share an arena, so only their aligned pointers tell them
  // apart.
  const BufferFacts &facts = flow.getFacts(alloc);
  if (facts.hasShiftedAlias ||
      hasAny(facts.fate, Fate::Hidden | Fate::Freed | Fate::Distinct))
    return std::nullopt;

  Rotation rotation{
      alloc, loop->op ? loop->op : &loop->region->front().back(), {}};
  auto isKnownEarly = [&](Value operand) {
    return matchPattern(operand, m_Constant()) ||
           order.getDefinition(operand) <
               order.getSpan(rotation.beforeLoop).first;
  };
  std::optional<Monomial> bytes = plan.sizes.getBytes(alloc);
  if (!bytes || !llvm::all_of(alloc->getOperands(), isKnownEarly))
    return std::nullopt;
  rotation.survivors = flow.findSurvivors(alloc);
  if (rotation.survivors.size() >= kMaxSlots)
    return std::nullopt;

  bool isSmall = bytes->isConstant() &&
                 bytes->coefficient <=
                     kSpeculativeBytes / int64_t(rotation.survivors.size() + 1);
  bool canMove = isSmall ||
                 (plan.takesWorkspace && plan.sizes.isHarmless(*bytes)) ||
                 !plan.motion.isAvoidable(alloc, rotation.beforeLoop);
  return canMove ? std::optional(rotation) : std::nullopt;
}

static void rotate(Rotation &rotation) {
  AllocOp alloc = rotation.alloc;
  Location loc = alloc.getLoc();
  OpBuilder builder(rotation.beforeLoop);
  IRMapping operands;
  for (Value operand : alloc->getOperands())
    operands.map(operand, copyIfConstant(builder, operand));
  SmallVector<Value> slots;
  for (size_t slot = 0; slot <= rotation.survivors.size(); ++slot)
    slots.push_back(builder.clone(*alloc, operands)->getResult(0));

  builder.setInsertionPoint(alloc);
  Value chosen = slots.pop_back_val();
  for (Value slot : slots) {
    Value isTaken;
    Value address = createAddress(builder, loc, slot);
    for (Value survivor : rotation.survivors) {
      Value test =
          arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::eq, address,
                                createAddress(builder, loc, survivor));
      isTaken =
          isTaken ? arith::OrIOp::create(builder, loc, isTaken, test) : test;
    }
    chosen = arith::SelectOp::create(builder, loc, isTaken, chosen, slot);
  }
  alloc.replaceAllUsesWith(chosen);
  alloc.erase();
}

bool mlir::devmem::rotateSlots(FunctionPlan &plan) {
  SmallVector<Rotation> rotations;
  for (Operation *op : plan.flow.getAllocations())
    if (auto alloc = dyn_cast<AllocOp>(op))
      if (std::optional<Rotation> rotation = findRotation(alloc, plan))
        rotations.push_back(std::move(*rotation));
  llvm::for_each(rotations, rotate);
  return !rotations.empty();
}
