//===- ResultMemory.cpp - The memory behind a result ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ResultMemory.h"

#include "Layouts.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::devmem;

bool ResultMemory::join(const ResultMemory &other) {
  auto fields = [this] {
    return std::tuple(alignment, isPartial, changesSpace, span);
  };
  auto old = fields();
  alignment = std::max(alignment, other.alignment);
  isPartial |= other.isPartial;
  changesSpace |= other.changesSpace;
  if (other.span)
    span = !span || span == other.span ? other.span : ShapedType::kDynamic;
  return old != fields();
}

static uint64_t getStatedAlignment(Operation *op,
                                   SymbolTableCollection &symbols) {
  if (auto get = dyn_cast<memref::GetGlobalOp>(op))
    return symbols
        .lookupNearestSymbolFrom<memref::GlobalOp>(op, get.getNameAttr())
        .getAlignment()
        .value_or(0);
  auto stated = op->getAttrOfType<IntegerAttr>("alignment");
  return stated && isa<memref::AllocOp, memref::AllocaOp,
                       memref::AssumeAlignmentOp, AllocOp>(op)
             ? stated.getValue().getLimitedValue()
             : 0;
}

/// What the op that defines `value` adds to the memory of its sources.
static ResultMemory describe(Value value, const BufferFlow &flow,
                             SymbolTableCollection &symbols) {
  ResultMemory memory;
  Operation *op = value.getDefiningOp();
  if (!op)
    return memory;
  memory.alignment = getStatedAlignment(op, symbols);
  if (isAllocation(op)) {
    auto type = cast<MemRefType>(value.getType());
    MemRefType backing = getBackingType(type);
    memory.isPartial = backing != type;
    memory.span = backing && backing.hasStaticShape() ? backing.getNumElements()
                                                      : ShapedType::kDynamic;
  } else if (auto call = dyn_cast<CallOpInterface>(op)) {
    if (!flow.getCalls().getCallee(call)) {
      memory.isPartial = true;
      memory.span = ShapedType::kDynamic;
    }
  } else if (isa<memref::MemorySpaceCastOp>(op)) {
    memory.changesSpace = true;
  } else if (!op->getNumRegions() && flow.getOrigin(value) == Origin::None) {
    memory.isPartial =
        !isa<arith::SelectOp, memref::AssumeAlignmentOp, memref::CastOp,
             memref::CollapseShapeOp, memref::DistinctObjectsOp,
             memref::ExpandShapeOp>(op);
    if (memory.isPartial && flow.isShifted(value))
      memory.span = ShapedType::kDynamic;
  }
  return memory;
}

ResultMemories::ResultMemories(const ModuleBuffers &buffers) {
  struct Node {
    ResultMemory memory;
    SmallVector<unsigned, 1> targets;
  };
  // A value, or a function's result.
  std::deque<Node> nodes;
  DenseMap<std::pair<const void *, unsigned>, unsigned> ids;
  auto getId = [&](const void *owner, unsigned index = ~0u) {
    auto [entry, isNew] = ids.try_emplace({owner, index}, nodes.size());
    if (isNew)
      nodes.emplace_back();
    return entry->second;
  };
  auto addEdge = [&](unsigned from, unsigned to) {
    nodes[from].targets.push_back(to);
  };

  const Calls &calls = buffers.getCalls();
  SymbolTableCollection symbols;
  for (const Calls::Node *node : calls.getBottomUpOrder()) {
    const BufferFlow &flow = buffers.getFlow(node);
    for (Value value : flow.getValues()) {
      if (!hasAny(flow.getFacts(value).fate, Fate::Returned))
        continue;
      unsigned id = getId(value.getImpl());
      nodes[id].memory = describe(value, flow, symbols);
      for (Value source : flow.getSources(value))
        addEdge(getId(source.getImpl()), id);
      if (auto call = value.getDefiningOp<CallOpInterface>())
        if (const Calls::Node *callee = calls.getCallee(call))
          addEdge(getId(callee, cast<OpResult>(value).getResultNumber()), id);
    }
    for (Operation *exit : flow.getReturns())
      for (OpOperand &result : exit->getOpOperands()) {
        unsigned id = getId(result.get().getImpl());
        addEdge(id, getId(node, result.getOperandNumber()));
      }
  }

  auto changed =
      llvm::to_vector(llvm::reverse(llvm::seq<unsigned>(nodes.size())));
  while (!changed.empty()) {
    const Node &source = nodes[changed.pop_back_val()];
    for (unsigned id : source.targets)
      if (nodes[id].memory.join(source.memory))
        changed.push_back(id);
  }
  for (const Calls::Node *node : calls.getBottomUpOrder()) {
    FunctionOpInterface function = node->function;
    for (unsigned index : llvm::seq(function.getNumResults()))
      results[{function, index}] = nodes[getId(node, index)].memory;
  }
}
