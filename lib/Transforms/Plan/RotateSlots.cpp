//===- RotateSlots.cpp - Plan buffers across iterations -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RotateSlots.h"

#include "../Utils.h"
#include "Slots.h"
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
  /// With whether each is shifted.
  SmallVector<std::pair<Value, bool>> survivors;
};
} // namespace

static bool isInBranch(Operation *op, Operation *within) {
  for (; op != within && op; op = op->getParentOp())
    if (getExecution(op) == Execution::Conditional)
      return true;
  return false;
}

static std::optional<Rotation>
findRotation(AllocOp alloc, const BufferFlow &flow, BufferSizes &sizes) {
  const ProgramOrder &order = flow.getOrder();
  const ProgramOrder::Loop *loop = getCarryingLoop(alloc, flow);
  if (!loop || !alloc.getInferred() || alloc.getPool() || alloc.getStream() ||
      hasAny(flow.getFacts(alloc).fate, Fate::Hidden | Fate::Freed) ||
      !order.isReachable(alloc->getBlock()))
    return std::nullopt;

  Rotation rotation{
      alloc, loop->op ? loop->op : &loop->region->front().back(), {}};
  auto isKnownEarly = [&](Value operand) {
    return matchPattern(operand, m_Constant()) ||
           order.getDefinition(operand) <
               order.getSpan(rotation.beforeLoop).first;
  };
  std::optional<Monomial> bytes = sizes.getBytes(alloc);
  if (!bytes || !sizes.isHarmless(*bytes) ||
      !llvm::all_of(alloc->getOperands(), isKnownEarly))
    return std::nullopt;
  // A large buffer on what may be a rare path is better left to the pool.
  if (bytes->coefficient > kLargeBytes && loop->op &&
      isInBranch(alloc, loop->op))
    return std::nullopt;

  for (Value survivor : flow.findSurvivors(alloc))
    rotation.survivors.emplace_back(survivor, flow.isShifted(survivor));
  if (rotation.survivors.size() >= kMaxSlots)
    return std::nullopt;
  return rotation;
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
    for (auto [survivor, isShifted] : rotation.survivors) {
      Value test = createAliasTest(builder, loc, slot, survivor, isShifted);
      isTaken =
          isTaken ? arith::OrIOp::create(builder, loc, isTaken, test) : test;
    }
    chosen = arith::SelectOp::create(builder, loc, isTaken, chosen, slot);
  }
  alloc.replaceAllUsesWith(chosen);
  alloc.erase();
}

bool mlir::devmem::rotateSlots(const BufferFlow &flow) {
  std::optional<BufferSizes> sizes;
  SmallVector<Rotation> rotations;
  for (Operation *op : flow.getAllocations()) {
    auto alloc = dyn_cast<AllocOp>(op);
    if (!alloc || !getCarryingLoop(alloc, flow))
      continue;
    if (!sizes)
      sizes.emplace(flow);
    if (std::optional<Rotation> rotation = findRotation(alloc, flow, *sizes))
      rotations.push_back(std::move(*rotation));
  }
  llvm::for_each(rotations, rotate);
  return !rotations.empty();
}
