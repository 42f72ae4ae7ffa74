//===- ComputeInsidePadding.cpp - Pad without a copy ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ElideCopies.h"

#include "Fills.h"
#include "Interfaces/Queries.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::devmem;

/// Whether the border, which is now live for as long as the inside, is at most
/// half as large as that. Dynamic extents must be the same in both.
static bool hasThinBorder(memref::AllocOp inner, memref::AllocOp padded) {
  MemRefType small = inner.getType(), large = padded.getType();
  if (small.getRank() != large.getRank() ||
      !llvm::equal(inner.getDynamicSizes(), padded.getDynamicSizes()))
    return false;
  double ratio = 1;
  for (auto [a, b] : llvm::zip(small.getShape(), large.getShape())) {
    if (a != b && (a <= 0 || b <= 0))
      return false;
    ratio *= a == b ? 1 : double(b) / double(a);
  }
  return ratio <= 1.5;
}

/// Whether all but `exempt`, of the ops that use `buffer`, could use a strided
/// view in its place.
static bool canBeStrided(const Temporary &buffer,
                         ArrayRef<Operation *> exempt) {
  return llvm::all_of(buffer.alloc->getUsers(), [&](Operation *user) {
    return takesAnyStrides(user) || llvm::is_contained(exempt, user);
  });
}

/// The op that first writes `buffer`, if that is a copy.
static Operation *getFirstCopy(const Temporary &buffer) {
  const Temporary::Access &first = buffer.accesses.front();
  return first.isWrite() && isa<memref::CopyOp>(first.getOp()) ? first.getOp()
                                                               : nullptr;
}

/// A temporary that ends where `buffer` begins, and that can be turned into
/// `buffer` in place.
static std::optional<Temporary> findPredecessor(Temporary &buffer,
                                                AccessIndex &index) {
  const Temporary::Access &first = buffer.accesses.front();
  OpOperand *output = first.operand;
  Operation *op = output->getOwner();
  if (first.effect != BufferEffect::Overwrite || buffer.accesses.size() < 2 ||
      buffer.accesses[1].getOp() == op)
    return std::nullopt;

  auto isInStep = [&](const Temporary::Access &access) {
    return access.position < first.position ||
           (access.getOp() == op && !access.isWrite() &&
            BufferOpInterface(op).mayShareBytes(*access.operand, *output));
  };
  for (Value operand : op->getOperands()) {
    std::optional<Temporary> input =
        findTemporary(operand, op->getBlock(), index);
    if (input && input->alloc != buffer.alloc &&
        input->alloc.getType() == buffer.alloc.getType() &&
        llvm::equal(input->alloc.getDynamicSizes(),
                    buffer.alloc.getDynamicSizes()) &&
        llvm::all_of(input->accesses, isInStep) && input->views.empty() &&
        canBeStrided(*input, {op, getFirstCopy(*input)}))
      return input;
  }
  return std::nullopt;
}

/// `last` and the temporaries that it is computed from in place, latest first.
/// Empty if a strided copy would be left.
static SmallVector<Temporary, 2> findChain(Temporary last, AccessIndex &index) {
  SmallVector<Temporary, 2> chain = {std::move(last)};
  while (std::optional<Temporary> earlier =
             findPredecessor(chain.back(), index))
    chain.push_back(std::move(*earlier));
  while (!chain.empty() && getFirstCopy(chain.back()))
    chain.pop_back();
  return chain;
}

/// The op that fills `padded`, if nothing else uses that before `copy`.
static Operation *findFill(const Temporary &padded, memref::CopyOp copy) {
  if (padded.accesses.size() < 2 || padded.accesses[1].getOp() != copy)
    return nullptr;
  OpOperand &output = *padded.accesses.front().operand;
  Operation *op = output.getOwner();
  bool isFill = output.get().getDefiningOp() == padded.alloc &&
                isFillLike(op) && isOverwritten(output);
  return isFill ? op : nullptr;
}

/// Whether `ops`, which use only each other and earlier values, can be moved in
/// front of `next`.
static bool canMoveUp(ArrayRef<Operation *> ops, Operation *next,
                      AccessIndex &index) {
  llvm::SetVector<Value> used;
  for (Operation *op : ops) {
    used.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), used);
  }
  return llvm::all_of(used, [&](Value value) {
    Operation *definer = value.getDefiningOp();
    return !definer || llvm::is_contained(ops, definer) ||
           definer->getBlock() != next->getBlock() ||
           index.getPosition(definer) < index.getPosition(next);
  });
}

bool mlir::devmem::computeInsidePadding(memref::CopyOp copy, AccessIndex &index,
                                        MemoryProfile &profile,
                                        ArrayRef<unsigned> guards) {
  auto inside = copy.getTarget().getDefiningOp<memref::SubViewOp>();
  if (!inside || !inside.hasUnitStride())
    return false;
  std::optional<Temporary> inner =
      findTemporary(copy.getSource(), copy->getBlock(), index);
  std::optional<Temporary> padded =
      findTemporary(inside, copy->getBlock(), index);
  if (!inner || !padded ||
      inside.getSource().getDefiningOp() != padded->alloc ||
      inner->alloc == padded->alloc || !inner->views.empty() ||
      inner->alloc.getType().getShape() != inside.getType().getShape() ||
      inner->alloc.getType().getMemorySpace() !=
          inside.getType().getMemorySpace() ||
      !hasThinBorder(inner->alloc, padded->alloc) ||
      !canBeStrided(*inner, {copy, getFirstCopy(*inner)}))
    return false;

  // After the copy, neither may see what is written to the other.
  unsigned position = index.getPosition(copy);
  Operation *fill = findFill(*padded, copy);
  if (!fill || inner->isWritten(position, padded->getLastPosition()) ||
      padded->isWritten(position, inner->getLastPosition()))
    return false;

  SmallVector<Temporary, 2> chain = findChain(std::move(*inner), index);
  if (chain.empty())
    return false;
  Operation *first = chain.back().accesses.front().getOp();
  // What is early enough stays: ops before `first` may use it.
  SmallVector<Operation *> moved;
  for (Operation *op : {padded->alloc.getOperation(), fill, &*inside})
    if (index.getPosition(op) >= index.getPosition(first))
      moved.push_back(op);
  // The padded buffer would be allocated and filled where the program may yet
  // end.
  unsigned begin = index.getPosition(first);
  if (anyWithin(guards, {begin, index.getPosition(fill)}) || first == copy ||
      !canMoveUp(moved, first, index))
    return false;
  SmallVector<std::pair<Value, Span>> lifetimes;
  Span live = profile.get(padded->alloc).live;
  live.join({begin, begin});
  for (Temporary &buffer : chain) {
    live.join(profile.get(buffer.alloc).live);
    lifetimes.emplace_back(buffer.alloc, Span());
  }
  lifetimes.emplace_back(padded->alloc, live);
  if (!profile.tryChange(lifetimes))
    return false;

  for (Operation *op : moved)
    index.moveBefore(op, first);
  index.erase(copy);
  for (Temporary &buffer : chain) {
    if (Operation *needless = getFirstCopy(buffer))
      index.erase(needless);
    buffer.alloc.replaceAllUsesWith(inside.getResult());
    index.erase(buffer.alloc);
  }
  return true;
}
