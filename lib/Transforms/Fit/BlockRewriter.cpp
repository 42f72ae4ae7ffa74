//===- BlockRewriter.cpp - Writes a block's steps in a new order ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BlockRewriter.h"

#include "Interfaces/Queries.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::fit;

BlockRewriter::BlockRewriter(const BlockModel &model, Changes &changes)
    : builder(&model.block->back()), changes(changes), model(model),
      instances(model.buffers.size()) {
  unsigned writes = 0;
  for (const Step &step : model.steps) {
    epochs.push_back(writes);
    writes += step.writesArgument;
  }
}

void BlockRewriter::noteRun(unsigned step) {
  changes.reliesOnDistinctArguments |=
      model.steps[step].usesArguments && epochs[step] != epoch;
  epoch += model.steps[step].writesArgument;
}

void BlockRewriter::noteLoop(ArrayRef<unsigned> steps) {
  unsigned before = epoch;
  for (unsigned step : steps)
    noteRun(step);
  changes.reliesOnDistinctArguments |= epoch != before;
}

Value BlockRewriter::getView(unsigned buffer, Value view) {
  Instance &instance = instances[buffer];
  if (Value known = instance.views.lookup(view))
    return known;
  Operation *op = view.getDefiningOp();
  IRMapping source;
  if (std::optional<BufferAlias> alias = matchView(op))
    source.map(alias->source->get(), getView(buffer, alias->source->get()));
  Operation *copy = builder.clone(*op, source);
  if (view == model.buffers[buffer].root) {
    setInferred(copy, true);
    instance.allocation = copy->getResult(0);
  }
  return instance.views[view] = copy->getResult(0);
}

Value BlockRewriter::getView(const Step::Access &access) {
  return model.buffers[access.buffer].isTemporary() &&
                 Value(access.view).getParentBlock() == model.block
             ? getView(access.buffer, access.view)
             : access.view;
}

void BlockRewriter::share(unsigned buffer, unsigned other) {
  getView(other, model.buffers[other].root);
  Value root = model.buffers[buffer].root, view = instances[other].allocation;
  instances[buffer].allocation = view;
  if (auto type = cast<MemRefType>(root.getType()); type != view.getType())
    view = memref::ReinterpretCastOp::create(builder, root.getLoc(), type, view,
                                             /*offset=*/0, type.getShape(),
                                             type.getStridesAndOffset().first);
  instances[buffer].views[root] = view;
}

void BlockRewriter::emit(unsigned number) {
  const Step &step = model.steps[number];
  noteRun(number);
  bool isTerminator = step.op == &model.block->back();
  for (const Step::Access &access : step.accesses) {
    const Buffer &buffer = model.buffers[access.buffer];
    if (!buffer.isTemporary())
      continue;
    access.operand->set(getView(access));
    // What is passed on keeps its owner.
    if (access.operand->getOwner() == &model.block->back())
      setInferred(instances[access.buffer].allocation.getDefiningOp(),
                  isInferred(buffer.root.getDefiningOp()));
  }
  if (step.isMovable()) {
    builder.clone(*step.op);
    return;
  }
  moved.insert(step.op);
  if (!isTerminator)
    step.op->moveBefore(&model.block->back());
}

void BlockRewriter::finish() {
  for (const Step &step : llvm::reverse(model.steps))
    if (!moved.contains(step.op))
      step.op->dropAllReferences();
  for (Operation *op : model.preparations)
    op->dropAllReferences();
  for (const Step &step : model.steps)
    if (!moved.contains(step.op))
      step.op->erase();
  for (Operation *op : model.preparations)
    op->erase();
}
