//===- Staging.cpp - Copies of host memory for kernels --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A public function's arguments and constant globals are copied once for each
// call, and its fresh results once on the way out. Whatever else a kernel is
// given that must stay on the host is copied around each launch.
//
//===----------------------------------------------------------------------===//

#include "GpuImport.h"

#include "Demands.h"
#include "Import.h"
#include "ResultMemory.h"
#include "Stager.h"
#include "devmem/Analysis/StreamOrder.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::devmem;

namespace {
/// What one launch is given, of the memory that must be staged.
struct LaunchInputs {
  /// By root if they have its aligned pointer and element type, or else by
  /// value.
  llvm::MapVector<Value, Staged> groups;
  SmallVector<OpOperand *> operands;
  /// What it is given as it is, and may be the same memory.
  SmallVector<Staged, 0> others;
};

/// One round of staging, with the analyses that it reads. It decides all for a
/// function before it changes that.
struct Round {
  Round(ModuleOp module, int32_t device)
      : buffers(module), device(device),
        kernels(buffers, device,
                [](const FreeGroup &group) {
                  return findImportObstacle(group).has_value();
                }),
        demands(findDemands(buffers)) {
    module.walk([&](Operation *op) {
      if (auto global = dyn_cast<memref::GlobalOp>(op))
        hasMutableGlobal |= !global.getConstant();
      loadsBuffers |= isa<memref::LoadOp, affine::AffineLoadOp>(op) &&
                      isBuffer(op->getResult(0));
    });
    findConcurrentFunctions();
  }

  auto getHostFunctions() const {
    return llvm::make_filter_range(
        buffers.getCalls().getBottomUpOrder(),
        [](const Calls::Node *node) { return !node->isDeviceCode; });
  }

  void findConcurrentFunctions();
  llvm::SetVector<memref::GlobalOp> findMutableGlobals(const Calls::Node &node);
  bool isConstantGlobal(Value value);
  bool mayBeWidened(OpOperand &operand);
  void addUnstagedAliases(Operation *launch, LaunchInputs &inputs);
  void stageResults(const Calls::Node &node, const ResultMemories &memories);
  void stageAtEntry(const Calls::Node &node);
  LogicalResult stageLaunches(const Calls::Node &node, bool &changed);

  ModuleBuffers buffers;
  int32_t device;
  KernelFlow kernels;
  DenseMap<Value, Demand> demands;
  SymbolTableCollection symbols;
  /// Other ways than an argument in which a function may reach that memory.
  bool hasMutableGlobal = false, loadsBuffers = false;
  /// The functions that the module may run on several threads at once.
  llvm::SetVector<const Calls::Node *> concurrent;
};
} // namespace

static bool isCalledByModule(const Calls::Node &node) {
  return !node.callSites.empty() || node.isAddressTaken;
}

static bool isInConcurrentRegion(Operation *op) {
  while ((op = op->getParentOp()) && !isa<FunctionOpInterface>(op))
    if (getExecution(op) == Execution::Concurrent)
      return true;
  return false;
}

void Round::findConcurrentFunctions() {
  const Calls &calls = buffers.getCalls();
  auto addIfConcurrent = [&](const Calls::Node *node) {
    if (llvm::any_of(node->callSites, isInConcurrentRegion))
      concurrent.insert(node);
  };
  addIfConcurrent(&calls.getIndirectCallee());
  llvm::for_each(calls.getBottomUpOrder(), addIfConcurrent);
  for (size_t next = 0; next < concurrent.size(); ++next)
    concurrent.insert_range(concurrent[next]->callees);
}

/// Those that the function or its callees name.
llvm::SetVector<memref::GlobalOp>
Round::findMutableGlobals(const Calls::Node &node) {
  llvm::SetVector<memref::GlobalOp> globals;
  llvm::SetVector<const Calls::Node *> reached;
  reached.insert(&node);
  for (size_t next = 0; next < reached.size(); ++next) {
    reached.insert_range(reached[next]->callees);
    if (FunctionOpInterface function = reached[next]->function)
      function.walk([&](memref::GetGlobalOp get) {
        if (!isConstantGlobal(get))
          globals.insert(symbols.lookupNearestSymbolFrom<memref::GlobalOp>(
              get, get.getNameAttr()));
      });
  }
  return globals;
}

/// Whether a launch may reach outside the elements of its operand.
bool Round::mayBeWidened(OpOperand &operand) {
  auto launch = dyn_cast<gpu::LaunchFuncOp>(operand.getOwner());
  if (!launch)
    return demands.lookup(operand.get()).mayWiden;
  auto kernel = symbols.lookupNearestSymbolFrom<gpu::GPUFuncOp>(
      launch, launch.getKernel());
  unsigned index = operand.getOperandNumber() -
                   launch.getKernelOperands().getBeginOperandIndex();
  return kernel && !kernel.isExternal() &&
         demands.lookup(kernel.getArgument(index)).mayWiden;
}

/// A value that is only sometimes foreign may also be one that is not staged.
void Round::addUnstagedAliases(Operation *launch, LaunchInputs &inputs) {
  auto isMixed = [&](OpOperand *operand) {
    KernelFlow::Sources sources = kernels.getSources(operand->get());
    return sources.isKernelBuffer || sources.isDeviceBuffer;
  };
  if (llvm::none_of(inputs.operands, isMixed))
    return;
  llvm::SetVector<Value> given(llvm::from_range, launch->getOperands());
  getUsedValuesDefinedAbove(launch->getRegions(), given);
  Stager stager(launch);
  for (Value value : given)
    if (stager.canStage(value) && !kernels.getSources(value).isForeign)
      inputs.others.push_back({{value},
                               kernels.getUses(value).isWritten,
                               "a buffer of the kernel"});
}

bool Round::isConstantGlobal(Value value) {
  auto get = value.getDefiningOp<memref::GetGlobalOp>();
  auto global = get ? symbols.lookupNearestSymbolFrom<memref::GlobalOp>(
                          get, get.getNameAttr())
                    : nullptr;
  return global && global.getConstant();
}

void Round::stageResults(const Calls::Node &node,
                         const ResultMemories &memories) {
  if (node.isInternal)
    return;
  const CallSummary &summary = buffers.getSummary(node.function);
  for (Operation *exit : buffers.getFlow(node.function).getReturns()) {
    Stager stager(exit);
    for (auto [operand, result] :
         llvm::zip(exit->getOpOperands(), summary.results)) {
      if (result.allocator.kind != Allocator::MemRef ||
          result.mayBeBorrowed() || hasAny(result.fate, Fate::Hidden) ||
          !stager.canStage(operand.get()))
        continue;
      Scope scope =
          getMarkedResultScope(node.function, operand.getOperandNumber())
              .value_or(Scope::Host);
      if (scope == Scope::Host &&
          !kernels.getSources(operand.get()).isKernelBuffer)
        continue;
      // The module's own callers may reach around a view. If it is not known
      // how far, the buffer stays on the host and each launch gets a copy.
      ResultMemory memory =
          memories.get(node.function, operand.getOperandNumber());
      bool showsRest = memory.isPartial && isCalledByModule(node);
      bool hasSpan = memory.span && ShapedType::isStatic(*memory.span);
      if (scope == Scope::Host && showsRest && !hasSpan)
        continue;
      Staged staged{
          {operand.get()}, /*isWritten=*/false, "a result", memory.alignment};
      if (showsRest && hasSpan)
        staged.originals.push_back(viewFromBase(
            stager, operand.get(), stager.getIndexAttr(*memory.span)));
      auto allocateMarked = [&](MemRefType type, ValueRange sizes) -> Value {
        Value on = arith::ConstantIntOp::create(stager, device, 32);
        auto alloc = AllocOp::create(stager, type, on, scope, sizes);
        if (memory.alignment)
          alloc.setAlignment(memory.alignment);
        return alloc;
      };
      if (scope == Scope::Host)
        stager.copyIn(staged);
      else
        stager.copyIn(staged, allocateMarked);
      setInferred(staged.allocation.getDefiningOp(), result.isInferred);
      if (!result.isInferred)
        memref::DeallocOp::create(stager, operand.get());
      operand.set(staged.standIns.front());
    }
  }
}

void Round::stageAtEntry(const Calls::Node &node) {
  FunctionOpInterface function = node.function;
  const BufferFlow &flow = buffers.getFlow(function);
  Stager stager(&function.front().front());
  stager.setLoc(function.getLoc());
  // A caller's stream may still be writing an argument when the call begins.
  bool hasOuterStream =
      llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<StreamType>) ||
      function->walk([](StreamFromHandleOp) { return WalkResult::interrupt(); })
          .wasInterrupted();
  auto wantsStaging = [&](Value value) {
    KernelFlow::Uses uses = kernels.getUses(value);
    return (uses.byKernel || uses.needsDevice || uses.needsPinned) &&
           kernels.getSources(value).isForeign && stager.canStage(value) &&
           !hasAny(flow.getFacts(value).fate,
                   Fate::Hidden | Fate::Freed | Fate::Returned);
  };

  // The function might see that an argument is a copy: in the bytes around a
  // view that the module passed, in a global or a stored buffer that it passed,
  // or through an argument whose overlap cannot be checked. Each launch then
  // gets its own copy.
  bool hasUncheckedArgument =
      llvm::any_of(function.getArgumentTypes(), [](Type type) {
        auto memref = dyn_cast<BaseMemRefType>(type);
        return memref && (!memref.hasRank() ||
                          isa<BaseMemRefType>(memref.getElementType()));
      });
  auto isBetterAtLaunches = [&](Value argument) {
    KernelFlow::Uses uses = kernels.getUses(argument);
    bool mayBeSeen =
        demands.lookup(argument).mayWiden || hasMutableGlobal || loadsBuffers;
    return !uses.needsDevice && !uses.needsPinned &&
           (hasUncheckedArgument || (mayBeSeen && isCalledByModule(node)));
  };

  SmallVector<Staged> staged, others;
  for (BlockArgument argument : function.getArguments()) {
    if (node.isInternal || hasOuterStream || !stager.canStage(argument))
      continue;
    bool isStaged =
        !getMarkedArgumentScope(function, argument.getArgNumber()) &&
        wantsStaging(argument) && !isBetterAtLaunches(argument);
    (isStaged ? staged : others)
        .push_back({{argument},
                    kernels.getUses(argument).isWritten,
                    "argument " + std::to_string(argument.getArgNumber())});
  }
  size_t numArguments = staged.size();
  // An argument that must be on the device cannot wait for a launch.
  if (numArguments && hasMutableGlobal && isCalledByModule(node))
    for (memref::GlobalOp global : findMutableGlobals(node))
      if (global->getParentOp() == function->getParentOp() &&
          global.getType().isStrided() &&
          !hasForeignMemorySpace(global.getType()))
        others.push_back({{memref::GetGlobalOp::create(stager, global.getType(),
                                                       global.getName())},
                          /*isWritten=*/true,
                          ("the global @" + global.getName()).str()});
  for (Value value : flow.getValues()) {
    if (flow.getOrigin(value) != Origin::Global || !wantsStaging(value) ||
        !isConstantGlobal(value) ||
        buffers.getCalls().isDeviceCode(value.getDefiningOp()))
      continue;
    staged.push_back({{value}, /*isWritten=*/false, "a global"});
  }

  // The uses are listed before the copies and checks add their own.
  SmallVector<SmallVector<OpOperand *>> uses;
  for (const Staged &one : staged)
    uses.emplace_back(llvm::make_pointer_range(one.originals[0].getUses()));
  for (size_t i = 0; i < numArguments; ++i)
    for (const Staged &other : llvm::concat<const Staged>(
             ArrayRef(staged).take_front(i), ArrayRef(others)))
      stager.requireDisjoint(other, staged[i]);
  for (auto [one, itsUses] : llvm::zip(staged, uses)) {
    one.alignment = demands.lookup(one.originals[0]).alignment;
    if (Operation *global = one.originals[0].getDefiningOp())
      one.originals[0] = stager.clone(*global)->getResult(0);
    stager.copyIn(one);
    setInferred(one.allocation.getDefiningOp(), true);
    for (OpOperand *use : itsUses)
      use->set(one.standIns.front());
  }
  for (Operation *exit : flow.getReturns()) {
    stager.setInsertionPoint(exit);
    for (const Staged &one : staged)
      stager.copyOut(one);
  }
}

static LogicalResult checkLaunch(Operation *launch, const LaunchInputs &inputs,
                                 const Stager &stager) {
  bool isConcurrent = isInConcurrentRegion(launch);
  for (const auto &[key, staged] : inputs.groups) {
    StringRef reason;
    if (hasForeignTokens(launch))
      reason = "the launch's tokens cannot be followed";
    else if (!llvm::all_of(staged.originals,
                           [&](Value value) { return stager.canStage(value); }))
      reason = "it has no rank, no strides, no element size or a kernel's "
               "memory space";
    else if (!mayHaveSSADominance(*launch->getParentRegion()))
      reason = "the launch is in a region that has no order";
    else if (isConcurrent && staged.isWritten)
      reason = "other threads may be writing it too";
    else
      continue;
    InFlightDiagnostic error =
        launch->emitError("this kernel is given host memory that cannot be "
                          "copied to the device, because ")
        << reason
        << "; allocate it with gpu.alloc, or mark it with devmem.scope";
    error.attachNote(key.getLoc()) << "the memory comes from here";
    return error;
  }
  return success();
}

static void stageLaunch(Operation *launch, LaunchInputs &inputs,
                        Stager &stager) {
  Value stream = getStream(launch);
  if (stream)
    StreamSynchronizeOp::create(stager, stream);
  DenseMap<Value, Value> standIns;
  for (auto *it = inputs.groups.begin(); it != inputs.groups.end(); ++it) {
    for (auto &earlier : llvm::make_range(inputs.groups.begin(), it))
      stager.requireDisjoint(earlier.second, it->second);
    for (const Staged &other : inputs.others)
      stager.requireDisjoint(other, it->second);
    stager.copyIn(it->second);
    for (auto [original, standIn] :
         llvm::zip(it->second.originals, it->second.standIns))
      standIns[original] = standIn;
  }
  for (OpOperand *operand : inputs.operands)
    operand->set(standIns.at(operand->get()));

  stager.setInsertionPointAfter(launch);
  if (stream)
    StreamSynchronizeOp::create(stager, stream);
  for (const auto &[key, staged] : inputs.groups) {
    stager.copyOut(staged);
    memref::DeallocOp::create(stager, staged.allocation);
  }
}

LogicalResult Round::stageLaunches(const Calls::Node &node, bool &changed) {
  const BufferFlow &flow = buffers.getFlow(node.function);
  llvm::MapVector<Operation *, LaunchInputs> launches;
  DominanceInfo dominance(node.function);
  for (Value value : flow.getValues()) {
    if (!kernels.getSources(value).isForeign)
      continue;
    Value root = flow.getUniqueRoot(value);
    bool isAlike = root && !flow.isShifted(value) &&
                   getElementTypeOrSelf(root) == getElementTypeOrSelf(value);
    Value key = isAlike ? root : value;
    for (OpOperand &operand : value.getUses()) {
      Operation *launch = getLaunch(operand);
      if (!launch || launch->getDiscardableAttr(kPlacedAttrName) ||
          launch->isAncestor(value.getParentBlock()->getParentOp()))
        continue;
      LaunchInputs &inputs = launches[launch];
      inputs.operands.push_back(&operand);
      Staged &staged = inputs.groups[key];
      staged.name = "a buffer of the kernel";
      staged.alignment =
          std::max(staged.alignment, demands.lookup(value).alignment);
      if (!llvm::is_contained(staged.originals, value))
        staged.originals.push_back(value);
      if (isAlike && mayBeWidened(operand) && Stager(launch).canStage(root) &&
          !llvm::is_contained(staged.originals, root) &&
          dominance.properlyDominates(root, launch))
        staged.originals.push_back(root);
      staged.isWritten |= !(root && isConstantGlobal(root)) &&
                          kernels.isWrittenBy(operand, flow);
    }
  }
  for (auto &[launch, inputs] : launches) {
    addUnstagedAliases(launch, inputs);
    auto mayRace = [&](const auto &group) {
      return group.second.isWritten &&
             flow.getOrigin(group.first) != Origin::Stack;
    };
    if (concurrent.contains(&node) && llvm::any_of(inputs.groups, mayRace))
      launch->emitWarning(
          "several threads may run this kernel, and each copies "
          "its host buffers back whole, so they must not share "
          "one; allocate a shared one with gpu.alloc");
  }
  for (auto &[launch, inputs] : launches) {
    Stager stager(launch);
    if (failed(checkLaunch(launch, inputs, stager)))
      return failure();
    stageLaunch(launch, inputs, stager);
    changed = true;
  }
  return success();
}

void mlir::devmem::stageResults(ModuleOp module, int32_t device) {
  Round round(module, device);
  ResultMemories memories(round.buffers);
  for (const Calls::Node *node : round.getHostFunctions())
    round.stageResults(*node, memories);
}

LogicalResult mlir::devmem::stageInputs(ModuleOp module, int32_t device) {
  Round first(module, device);
  for (const Calls::Node *node : first.getHostFunctions())
    first.stageAtEntry(*node);
  // A check for overlap takes addresses, which may tie more buffers to the
  // host.
  for (bool changed = true; std::exchange(changed, false);) {
    Round round(module, device);
    for (const Calls::Node *node : round.getHostFunctions())
      if (failed(round.stageLaunches(*node, changed)))
        return failure();
  }
  return success();
}
