//===- Futures.cpp - Buffers that an async.func returns -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Futures.h"

#include "mlir/Dialect/Async/IR/Async.h"

using namespace mlir;
using namespace mlir::devmem;

/// A summary counts what is returned, which leaves out a leading token.
static ResultRange getFutures(async::CallOp call) {
  return call.getResults().drop_front(
      isa<async::TokenType>(call.getResult(0).getType()));
}

const ResultSummary *mlir::devmem::findSummaryOfFuture(Value future,
                                                       const BufferFlow &flow) {
  auto call = future.getDefiningOp<async::CallOp>();
  auto type = dyn_cast<async::ValueType>(future.getType());
  if (!call || !type || !isa<BaseMemRefType>(type.getValueType()) ||
      !flow.getCalls().getCallee(call))
    return nullptr;
  return &flow.getSummary(call.getOperation())
              .results[cast<OpResult>(future).getResultNumber() -
                       getFutures(call).front().getResultNumber()];
}

Value mlir::devmem::getSourceFuture(Value buffer) {
  if (auto await = buffer.getDefiningOp<async::AwaitOp>())
    return await.getOperand();
  auto argument = dyn_cast<BlockArgument>(buffer);
  auto task =
      dyn_cast<async::ExecuteOp>(buffer.getParentBlock()->getParentOp());
  return argument && task ? task.getBodyOperands()[argument.getArgNumber()]
                          : Value();
}

/// What the future's one use gives, if that is an await beside it.
static Value getAwaited(Value future) {
  auto await = future.hasOneUse()
                   ? dyn_cast<async::AwaitOp>(*future.user_begin())
                   : nullptr;
  return await && await->getBlock() == future.getParentBlock()
             ? await.getResult()
             : Value();
}

std::optional<AwaitedResult>
mlir::devmem::findAwaitedResult(Value buffer, const BufferFlow &flow) {
  Value future = getSourceFuture(buffer);
  const ResultSummary *summary =
      future ? findSummaryOfFuture(future, flow) : nullptr;
  if (!summary || !getAwaited(future))
    return std::nullopt;
  auto call = future.getDefiningOp<async::CallOp>();
  AwaitedResult result{call, summary, {}};
  for (unsigned sibling : summary->siblings)
    if (!result.siblings.emplace_back(getAwaited(getFutures(call)[sibling])))
      return std::nullopt;
  return result;
}

std::optional<SmallVector<std::pair<Operation *, Value>>>
mlir::devmem::findReaders(Value future) {
  Operation *op = future.getDefiningOp();
  if (!op || !isa_and_present<async::AsyncDialect>(op->getDialect()) ||
      !isa<async::ValueType>(future.getType()) ||
      BufferOpInterface(op).getWorkEnd() == WorkEnd::Unknown)
    return std::nullopt;
  SmallVector<std::pair<Operation *, Value>> readers;
  for (OpOperand &use : future.getUses()) {
    Operation *user = use.getOwner();
    if (auto await = dyn_cast<async::AwaitOp>(user))
      readers.emplace_back(user, await.getResult());
    else if (auto task = dyn_cast<async::ExecuteOp>(user))
      readers.emplace_back(
          user, task.getBody()->getArgument(use.getOperandNumber() -
                                            task.getDependencies().size()));
    else if (!isa<async::AddToGroupOp>(user))
      return std::nullopt;
  }
  return readers;
}
