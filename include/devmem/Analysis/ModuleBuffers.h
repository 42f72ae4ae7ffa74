//===- ModuleBuffers.h - Buffer flow across a whole module ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_ANALYSIS_MODULEBUFFERS_H
#define DEVMEM_ANALYSIS_MODULEBUFFERS_H

#include "devmem/Analysis/BufferFlow.h"
#include "mlir/Pass/AnalysisManager.h"

#include <memory>

namespace mlir::devmem {

class AccessIndex;
class MemoryProfile;

/// The `BufferFlow` of every function, each built on the summaries of its
/// callees. A function without a body borrows its arguments for the call, and
/// returns one of them or, unless it only lends that result, memory from
/// `malloc`.
class ModuleBuffers {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ModuleBuffers)

  explicit ModuleBuffers(Operation *module);

  Calls &getCalls() { return calls; }
  const Calls &getCalls() const { return calls; }
  const BufferFlow &getFlow(Operation *function) const {
    return *functions.at(function).flow;
  }
  const BufferFlow &getFlow(const Calls::Node *node) const {
    return getFlow(node->function);
  }
  const CallSummary &getSummary(Operation *function) const {
    return functions.at(function).summary;
  }

  /// For devmem's own passes. These are built on demand, and last as the flow
  /// does.
  AccessIndex &getAccesses(Operation *function);
  MemoryProfile &getProfile(Operation *function);

  /// Analyses `function` again, after a change to it or to its callees. That
  /// ends the life of its earlier flow.
  const BufferFlow &refresh(FunctionOpInterface function);

private:
  struct Function {
    std::unique_ptr<BufferFlow> flow;
    CallSummary summary;
    std::shared_ptr<AccessIndex> accesses;
    std::shared_ptr<MemoryProfile> profile;
  };

  CallSummary summarizeCall(CallOpInterface call) const;
  CallSummary summarizeCallees(CallOpInterface call) const;
  /// Returns whether indirect callers must be analysed again.
  bool addIndirectCallee(FunctionOpInterface function);

  Calls calls;
  DenseMap<Operation *, Function> functions;
  /// The worst that any function whose address is taken does.
  Fate indirectArgumentFate = Fate::None;
  ResultSummary indirectResult;
  /// Used instead if all indirect calls are in sight: what the functions of one
  /// symbol table and type may do. Otherwise, only those without a body.
  DenseMap<std::pair<Operation *, Type>, CallSummary> indirectSummaries;
};

} // namespace mlir::devmem

#endif // DEVMEM_ANALYSIS_MODULEBUFFERS_H
