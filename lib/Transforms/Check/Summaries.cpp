//===- Summaries.cpp - Both sides of a call -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Checker.h"

#include "devmem/Analysis/KernelFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::check;

void Checker::enterFunction() {
  bool isDeviceCode = module.calls.getNode(function).isDeviceCode;
  side = isDeviceCode ? Side::Anywhere : Side::Host;
  // A kernel's entry block has further arguments, for its own memory.
  for (BlockArgument argument :
       function.getArguments().take_front(function.getNumArguments())) {
    Type type = argument.getType();
    if (isFuture(type))
      clocks[argument] = {};
    Object *object = nullptr;
    if (Heap::isHandle(type) || type.isSignlessInteger(64) ||
        isa<LLVM::LLVMPointerType>(type)) {
      object = &heap.create(argument);
      object->keepsUses = true;
      object->scope = getMarkedArgumentScope(function, argument.getArgNumber());
      if (auto storage = dyn_cast<StorageType>(type))
        object->scope = storage.getScope();
    }
    arguments.push_back(object);
  }
}

Occurrence Checker::classify(Condition when, Condition exit, Operation *op) {
  if (when.isNever())
    return {};
  if (!exit.isNever() && exit.implies(when))
    return {Occurrence::Always, 0, op};
  heap.conditions.spend(arguments.size() / 16);
  for (unsigned index = 0; index < arguments.size(); ++index) {
    auto flag = flags.find(function.getArgument(index));
    if (flag == flags.end() || (when & exit).isNever())
      continue;
    if ((when & exit) == (exit & flag->second))
      return {Occurrence::IfSet, index, op};
    if ((when & exit) == (exit & !flag->second))
      return {Occurrence::IfClear, index, op};
  }
  return {Occurrence::Sometimes, 0, op};
}

Summary::Argument Checker::summarize(const Object &argument, Condition exit) {
  Summary::Argument summary;
  for (auto [occurrence, use] : llvm::zip(summary.uses, argument.uses))
    occurrence = classify(use.when, exit, use.op);
  if (!argument.frees.empty()) {
    const Free *last = argument.frees.back();
    summary.free = classify(argument.freed, exit, last->op);
    summary.freedTo = last->supplier.exported();
    for (const Free *free : argument.frees)
      if (!(free->supplier.exported() == summary.freedTo))
        summary.freedTo = {};
  }
  for (const Work *work : argument.work)
    if (work->borrowedStream && !exit.isNever() &&
        exit.implies(work->unfinished))
      summary.busyOn =
          llvm::find(arguments, work->borrowedStream) - arguments.begin();
  summary.isWritten = argument.isWritten;
  summary.mayBeKept = !argument.released.implies(argument.freed);
  summary.mayBeMapped = argument.mayBeMapped;
  // The callee's own finding is enough.
  if (argument.reported != Severity::None)
    summary.uses = {};
  return summary;
}

Summary::Result Checker::summarize(unsigned result, ArrayRef<Edge> returns) {
  Summary::Result summary;
  Object *first = nullptr;
  bool isOneObject = true, isFresh = true, isLent = true;
  for (const Edge &edge : returns) {
    if (result >= edge.values.size() || !heap.isFollowed(edge.values[result]))
      return {};
    Condition covered;
    for (const Target &target : heap.resolve(edge.values[result])) {
      Object &object = *target.object;
      Condition when = edge.when & target.when;
      if (when.isNever())
        continue;
      covered |= when;
      summary.extent.join(target.extent);
      isLent &= target.extent.lender != nullptr;
      if (!first) {
        first = &object;
        summary.fresh = object;
      }
      isOneObject &= &object == first;
      isFresh &= object.op && (object.released & when).isNever() &&
                 object.supplier.family != Family::Stack &&
                 object.supplier.exported() == first->supplier.exported() &&
                 object.scope == first->scope && !object.mayBeMapped;
      summary.fresh->isOwned &= object.isOwned;
      if (object.bytes != first->bytes)
        summary.fresh->bytes = std::nullopt;
    }
    if (covered != edge.when)
      return {};
  }
  if (!first)
    return {};
  summary.fresh->supplier = first->supplier.exported();
  if (!isLent)
    summary.extent.lender = nullptr;
  if (!isFresh)
    summary.fresh = std::nullopt;
  // The arguments' objects are the first to be made.
  if (isOneObject && first->id < arguments.size())
    if (auto argument = dyn_cast<BlockArgument>(first->value);
        argument && argument.getArgNumber() < arguments.size() &&
        arguments[argument.getArgNumber()] == first)
      summary.argument = argument.getArgNumber();
  return summary;
}

void Checker::leaveFunction(ArrayRef<Edge> exits) {
  Edges returns;
  Condition exit;
  for (const Edge &edge : exits) {
    if (edge.when.isNever() || !edge.op)
      continue;
    heap.path = edge.when;
    if (!edge.op->hasTrait<OpTrait::ReturnLike>() &&
        !isa<gpu::ReturnOp>(edge.op))
      continue;
    exit |= edge.when;
    returns.push_back(edge);
    for (Value value : edge.values)
      if (heap.isFollowed(value))
        heap.checkReturn(edge.op, value);
  }

  Summary summary;
  summary.mayWait = heap.order.hasWaited();
  for (unsigned index = 0; index < function.getNumResults(); ++index) {
    Summary::Result &result =
        summary.results.emplace_back(summarize(index, returns));
    if (result.fresh && isBorrowedResult(function, index))
      result.fresh->isOwned = false;
  }
  // An object that two results share is neither's alone.
  DenseMap<Object *, unsigned> resultOf;
  for (const Edge &edge : returns) {
    for (auto [index, value, result] :
         llvm::zip(llvm::seq<unsigned>(edge.values.size()), edge.values,
                   summary.results)) {
      if (result.argument || !heap.isFollowed(value))
        continue;
      for (const Target &target : heap.resolve(value)) {
        heap.release(*target.object, edge.when & target.when);
        unsigned other =
            resultOf.try_emplace(target.object, index).first->second;
        if (other != index)
          result.fresh = summary.results[other].fresh = std::nullopt;
      }
    }
  }
  for (Object *argument : arguments)
    summary.arguments.push_back(argument ? summarize(*argument, exit)
                                         : Summary::Argument());
  module.summaries[function] = std::move(summary);
  heap.reportLeaks(exit);
}

Condition Checker::instantiate(const Occurrence &occurrence,
                               ValueRange operands, bool isTrusted) {
  switch (occurrence.kind) {
  case Occurrence::Never:
    return {};
  case Occurrence::Always:
    return Condition::always();
  case Occurrence::IfSet:
    return getFlag(operands[occurrence.flag]);
  case Occurrence::IfClear:
    return !getFlag(operands[occurrence.flag]);
  case Occurrence::Sometimes:
    break;
  }
  return isTrusted ? heap.conditions.createTrusted()
                   : heap.conditions.createChoice();
}

void Checker::applyUses(Operation *call, ValueRange operands,
                        const Summary &summary) {
  for (auto [operand, about] : llvm::zip(operands, summary.arguments)) {
    if (!heap.isFollowed(operand))
      continue;
    if (about.mayBeMapped)
      heap.markMapped(operand);
    llvm::SaveAndRestore outerQueue(heap.queue);
    if (about.busyOn)
      enqueue(call, operands[*about.busyOn]);
    for (auto [inner, use] : llvm::zip(kSides, about.uses)) {
      if (use.kind == Occurrence::Never)
        continue;
      // A function that a kernel calls runs wherever its caller does.
      Side actual = inner == Side::Host || !isHostSide(side) ? side : inner;
      // The callee may have queued the use behind the work that it follows.
      bool isWrite = about.isWritten && (isHostSide(inner) || about.busyOn);
      heap.access(call, operand,
                  {actual, isWrite, /*isWhole=*/false,
                   instantiate(use, operands, /*isTrusted=*/false), use.op});
    }
  }
}

void Checker::visitCall(CallOpInterface call) {
  Calls::Node *callee = module.calls.getCallee(call);
  auto known = module.summaries.find(callee ? callee->function : nullptr);
  ValueRange operands = call.getArgOperands();
  if (!callee || known == module.summaries.end() ||
      known->second.arguments.size() != operands.size())
    return visitUnknownCall(call, !callee && !Calls::isIndirect(call));

  const Summary &summary = known->second;
  if (summary.mayWait)
    heap.order.waitForAll(heap.path);
  // What the callee does behind a stream or a future may follow earlier work.
  for (Value operand : operands)
    if (isFuture(operand.getType()) || isa<StreamType>(operand.getType()))
      waitFor(operand);
  applyUses(call, operands, summary);
  for (auto [operand, about] : llvm::zip(operands, summary.arguments)) {
    if (about.free.kind != Occurrence::Never)
      heap.free(call, operand, about.freedTo,
                instantiate(about.free, operands, /*isTrusted=*/true),
                about.free.op);
    if (about.mayBeKept && heap.isFollowed(operand))
      for (const Target &target : heap.resolve(operand))
        heap.release(*target.object, heap.path & target.when);
  }
  for (auto [result, about] : llvm::zip(call->getResults(), summary.results)) {
    if (about.argument && heap.isFollowed(operands[*about.argument])) {
      heap.alias(result, operands[*about.argument], about.extent);
    } else if (about.fresh) {
      Object &object = heap.create(result, *about.fresh);
      heap.bind(result, Target{&object, Condition::always(), about.extent});
    } else if (about.extent.lender) {
      heap.alias(result, result, about.extent);
    }
  }
  trustFlagsOf(call);
}

void Checker::markBorrowedResults(CallOpInterface call) {
  for (OpResult result : call->getResults()) {
    if (!isa<BaseMemRefType>(result.getType()) ||
        module.calls.getResultOwnership(call, result.getResultNumber()) !=
            ResultOwnership::Borrowed)
      continue;
    FunctionOpInterface callee = module.calls.resolveCallee(call);
    if (std::optional<unsigned> donor =
            callee ? getDonor(callee, result.getResultNumber())
                   : std::nullopt) {
      heap.alias(result, call.getArgOperands()[*donor], Extent());
      continue;
    }
    Extent lent;
    lent.lender = callee ? callee.getOperation() : call.getOperation();
    heap.alias(result, result, lent);
  }
}

/// A function without a body borrows its memrefs, but may return one. Of one
/// that is recursive or called indirectly, nothing is known.
void Checker::visitUnknownCall(CallOpInterface call, bool isExternal) {
  heap.order.waitForAll(heap.path);
  bool mayReturnOperand = llvm::any_of(call->getResultTypes(), [](Type type) {
    return Heap::isHandle(type) || isa<LLVM::LLVMPointerType>(type);
  });
  for (Value operand : call->getOperands()) {
    if (!heap.isFollowed(operand))
      continue;
    if (isExternal && Heap::isHandle(operand.getType()))
      heap.access(call, operand, {});
    heap.markMapped(operand);
    if (!isExternal || mayReturnOperand ||
        !isa<BaseMemRefType>(operand.getType()))
      heap.escape(operand);
  }
  trustFlagsOf(call);
  if (!isExternal || !mayReturnOperand)
    return;
  auto declaration = dyn_cast_if_present<FunctionOpInterface>(
      call.resolveCallableInTable(&module.symbols));
  for (OpResult result : call->getResults())
    if (declaration && isa<BaseMemRefType>(result.getType()) &&
        result.getResultNumber() < declaration.getNumResults())
      heap.create(result).scope =
          getMarkedResultScope(declaration, result.getResultNumber());
}

/// A flag from a call that handles memory may say who owns it.
void Checker::trustFlagsOf(Operation *call) {
  auto isFollowed = [&](Value value) { return heap.isFollowed(value); };
  if (llvm::none_of(call->getResults(), isFollowed) &&
      llvm::none_of(call->getOperands(), isFollowed))
    return;
  for (Value result : call->getResults())
    if (result.getType().isInteger(1))
      flags[result] = heap.conditions.createTrusted();
}

void Checker::visitLaunch(Operation *op) {
  auto launch = cast<gpu::LaunchFuncOp>(op);
  auto known = module.summaries.find(
      module.symbols.lookupNearestSymbolFrom(op, launch.getKernel()));
  bool isKnown =
      known != module.summaries.end() &&
      known->second.arguments.size() == launch.getNumKernelOperands();
  for (auto [index, operand] : llvm::enumerate(launch.getKernelOperands())) {
    if (!heap.isFollowed(operand))
      continue;
    if (!isa<BaseMemRefType>(operand.getType())) {
      heap.escape(operand);
      continue;
    }
    // A kernel's guard on its thread's number does not spare the buffer.
    Access access{Side::Kernel};
    if (isKnown) {
      const Summary::Argument &about = known->second.arguments[index];
      access.isWrite = about.isWritten;
      for (const Occurrence &use : about.uses)
        access.inner = access.inner ? access.inner : use.op;
      if (!access.inner)
        continue;
    }
    heap.access(op, operand, access);
  }
}
