//===- Futures.h - Buffers that an async.func returns -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_ANALYSIS_FUTURES_H
#define DEVMEM_LIB_ANALYSIS_FUTURES_H

#include "devmem/Analysis/BufferFlow.h"

namespace mlir::devmem {

/// What the callee says of the buffer in `future`. Null unless that is a result
/// of an `async.call` to a function with a body, and holds a buffer.
const ResultSummary *findSummaryOfFuture(Value future, const BufferFlow &flow);

/// The future that `buffer` is taken out of, by an await or a task. May be
/// null.
Value getSourceFuture(Value buffer);

/// Each use that takes the value out of `future`, with what it gets. None
/// unless `future` is a task's result, and all who read it are in sight.
std::optional<SmallVector<std::pair<Operation *, Value>>>
findReaders(Value future);

/// A buffer that is as good as a plain call's result: each future that may hold
/// it has one use, an await in the block of the call.
struct AwaitedResult {
  CallOpInterface call;
  const ResultSummary *summary;
  /// What the awaits of the summary's siblings give.
  SmallVector<Value, 2> siblings;
};

std::optional<AwaitedResult> findAwaitedResult(Value buffer,
                                               const BufferFlow &flow);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_ANALYSIS_FUTURES_H
