//===- Flags.cpp - The conditions that i1 values stand for ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Checker.h"

#include "mlir/Analysis/DataFlow/ConstantPropagationAnalysis.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::check;
using Predicate = arith::CmpIPredicate;

std::optional<int64_t> Checker::getConstant(OpFoldResult value) const {
  auto attribute = dyn_cast_if_present<Attribute>(value);
  if (auto ssa = dyn_cast_if_present<Value>(value);
      ssa && !matchPattern(ssa, m_Constant(&attribute)) && module.solver) {
    const auto *lattice =
        module.solver->lookupState<dataflow::Lattice<dataflow::ConstantValue>>(
            ssa);
    if (lattice && !lattice->getValue().isUninitialized())
      attribute = lattice->getValue().getConstantValue();
  }
  auto integer = dyn_cast_if_present<IntegerAttr>(attribute);
  if (!integer)
    return std::nullopt;
  if (integer.getType().isUnsignedInteger())
    return integer.getValue().tryZExtValue();
  return integer.getValue().trySExtValue();
}

Condition Checker::getFlag(Value value) {
  if (std::optional<int64_t> constant = getConstant(value))
    return Condition::constant(*constant);
  auto [entry, isNew] = flags.try_emplace(value);
  if (isNew)
    entry->second = heap.conditions.createChoice();
  return entry->second;
}

void Checker::setFlag(Value value, Condition condition) {
  // Nothing is learnt from the form of a trusted flag, and upstream's
  // deallocation writes large ones.
  bool isOpaque = condition.isTrusted() || condition.isLarge();
  flags[value] = isOpaque ? heap.conditions.createTrusted() : condition;
}

/// Equal comparisons, and opposite ones, share a choice.
Condition Checker::compare(Predicate predicate, OpFoldResult lhs,
                           OpFoldResult rhs) {
  switch (predicate) {
  case Predicate::ne:
  case Predicate::sge:
  case Predicate::uge:
  case Predicate::sle:
  case Predicate::ule:
    return !compare(arith::invertPredicate(predicate), lhs, rhs);
  case Predicate::sgt:
    return compare(Predicate::slt, rhs, lhs);
  case Predicate::ugt:
    return compare(Predicate::ult, rhs, lhs);
  default:
    break;
  }
  std::optional<int64_t> left = getConstantOrDim(lhs),
                         right = getConstantOrDim(rhs);
  if (left && right)
    return Condition::constant(arith::applyCmpPredicate(
        predicate, APInt(64, *left, true), APInt(64, *right, true)));
  if (lhs == rhs)
    return Condition::constant(predicate == Predicate::eq);
  auto [entry, isNew] = comparisons.try_emplace(getKey(predicate, lhs, rhs));
  if (isNew)
    entry->second = heap.conditions.createChoice();
  return entry->second;
}

Checker::Comparison Checker::getKey(Predicate predicate, OpFoldResult lhs,
                                    OpFoldResult rhs) {
  auto identify = [&](OpFoldResult value) {
    if (std::optional<int64_t> constant = getConstantOrDim(value))
      value = Builder(function.getContext()).getIndexAttr(*constant);
    return value.getOpaqueValue();
  };
  void *first = identify(lhs), *second = identify(rhs);
  if (predicate == Predicate::eq && std::less<>()(second, first))
    std::swap(first, second);
  return {unsigned(predicate), first, second};
}

Condition Checker::evaluate(IntegerSet set, ValueRange operands) {
  SmallVector<Attribute> constants, results;
  for (Value operand : operands) {
    std::optional<int64_t> constant = getConstantOrDim(operand);
    if (!constant)
      return heap.conditions.createChoice();
    constants.push_back(Builder(set.getContext()).getIndexAttr(*constant));
  }
  auto map = AffineMap::get(set.getNumDims(), set.getNumSymbols(),
                            set.getConstraints(), set.getContext());
  if (failed(map.constantFold(constants, results)))
    return heap.conditions.createChoice();
  for (auto [result, isEquality] : llvm::zip(results, set.getEqFlags()))
    if (int64_t value = cast<IntegerAttr>(result).getInt();
        value < 0 || (isEquality && value > 0))
      return {};
  return Condition::always();
}

bool Checker::isAddress(Value value) {
  if (isa<LLVM::LLVMPointerType>(value.getType()))
    return true;
  return heap.isFollowed(value) &&
         llvm::any_of(heap.resolve(value), [](const Target &target) {
           const Object &object = *target.object;
           return target.extent.isAddress || !object.frees.empty() ||
                  object.supplier.family != Family::Unknown;
         });
}

void Checker::evaluateFlag(Operation *op) {
  Value result = op->getResult(0);
  auto flag = [&](unsigned index) { return getFlag(op->getOperand(index)); };
  Arithmetic::Kind kind = BufferOpInterface(op).getArithmetic().kind;
  if (kind == Arithmetic::And)
    return setFlag(result, flag(0) & flag(1));
  if (kind == Arithmetic::Or)
    return setFlag(result, flag(0) | flag(1));
  if (kind == Arithmetic::Xor)
    return setFlag(result, flag(0) ^ flag(1));
  if (auto select = dyn_cast<SelectLikeOpInterface>(op))
    return setFlag(result, Condition::select(getFlag(select.getCondition()),
                                             getFlag(select.getTrueValue()),
                                             getFlag(select.getFalseValue())));

  // A flag that is kept in memory may record who owns a buffer.
  bool isComparison = kind == Arithmetic::Compare;
  if (llvm::any_of(op->getOperands(), [&](Value operand) {
        return isComparison ? isAddress(operand)
                            : isa<BaseMemRefType, LLVM::LLVMPointerType>(
                                  operand.getType());
      })) {
    flags[result] = heap.conditions.createTrusted();
    return;
  }
  auto comparison = dyn_cast<arith::CmpIOp>(op);
  if (!comparison)
    return;
  Predicate predicate = comparison.getPredicate();
  if (comparison.getLhs().getType().isInteger(1) &&
      (predicate == Predicate::eq || predicate == Predicate::ne))
    return setFlag(result, flag(0) ^ flag(1) ^
                               Condition::constant(predicate == Predicate::eq));
  setFlag(result, compare(predicate, comparison.getLhs(), comparison.getRhs()));
}
