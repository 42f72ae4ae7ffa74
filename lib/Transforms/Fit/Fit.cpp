//===- Fit.cpp - Makes the peak of each call fit a budget -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fit.h"

#include "Prepare.h"
#include "Search.h"
#include "Transforms/Groups.h"
#include "Transforms/Import/Import.h"
#include "Transforms/Utils.h"
#include "Verdict.h"
#include "devmem/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Threading.h"

namespace mlir::devmem {
#define GEN_PASS_DEF_FITPASS
#include "devmem/Transforms/Passes.h.inc"
} // namespace mlir::devmem

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::fit;

namespace {
/// Fits the functions of one group, callees first, in a copy of the module that
/// has no other.
class GroupFitter {
public:
  GroupFitter(const SearchContext &context) : context(context) {}

  /// The version to keep. None if an error was reported.
  std::optional<Version> run() {
    Version version = attempt(/*isLeast=*/false, /*isUtmost=*/false);
    if (!findMiss(version))
      return version;
    // This is what `fit=min` does, so any size that it reaches succeeds.
    Version least = attempt(/*isLeast=*/true, /*isUtmost=*/false);
    if (!findMiss(least))
      return least;
    Version utmost = attempt(/*isLeast=*/true, /*isUtmost=*/true);
    if (!findMiss(utmost)) {
      Version enough = attempt(/*isLeast=*/false, /*isUtmost=*/true);
      return findMiss(enough) ? std::move(utmost) : std::move(enough);
    }
    for (Version *each : {&version, &least, &utmost})
      if (!findMiss(*each, /*countsPadding=*/false))
        return std::move(*each);
    FunctionId id = *findMiss(utmost, /*countsPadding=*/false);
    bool isLeastLower = least.outcomes.at(id).getPaddedBytes() <=
                        utmost.outcomes.at(id).getPaddedBytes();
    context.progress.clear();
    emitMiss(isLeastLower ? least : utmost, id, context.budgets.lookup(id));
    return std::nullopt;
  }

private:
  bool isOver(const Version &version, FunctionId id,
              bool countsPadding = true) const {
    std::optional<int64_t> bytes = context.budgets.lookup(id).bytes;
    const Outcome &outcome = version.outcomes.at(id);
    return bytes && (countsPadding ? outcome.getPaddedBytes()
                                   : outcome.peak.bytes) > *bytes;
  }

  std::optional<FunctionId> findMiss(const Version &version,
                                     bool countsPadding = true) const {
    for (FunctionId id : llvm::make_first_range(context.budgets))
      if (isOver(version, id, countsPadding))
        return id;
    return std::nullopt;
  }

  /// The functions that are over their budgets at first, and their callees.
  DenseSet<FunctionId> findInvolved() const {
    ModuleOp module = context.original.module.get();
    Calls calls(module);
    DenseSet<FunctionId> involved;
    for (FunctionId id : llvm::make_first_range(context.budgets))
      if (isOver(context.original, id))
        for (Operation *callee : findCallees(findFunction(module, id), calls))
          involved.insert(getId(callee));
    return involved;
  }

  /// With `isLeast`, as low as it gets instead of down to each size. With
  /// `isUtmost`, however slow the program gets.
  Version attempt(bool isLeast, bool isUtmost) const {
    Version version = context.original.clone();
    version.outcomes = context.original.outcomes;
    DenseSet<FunctionId> involved =
        isLeast ? findInvolved() : DenseSet<FunctionId>();
    for (auto [id, budget] : context.budgets) {
      if (budget.bytes && !isOver(version, id) && !involved.contains(id))
        continue;
      SearchGoal goal{budget.bytes, budget.getExtraWork(),
                      isUtmost && budget.bytes};
      if (isLeast) {
        goal.bytes.reset();
        if (!isUtmost)
          goal.extraWork = budget.extraWork.value_or(kDefaultExtraWork);
      }
      version = search(version, id, goal, context);
    }
    return version;
  }

  const SearchContext &context;
};

struct FitPass : MemoryPass<mlir::devmem::impl::FitPassBase<FitPass>> {
  using MemoryPass::MemoryPass;

  FitPass(const FitPassOptions &options, OpPassManager passes)
      : MemoryPass(options), given(std::move(passes)) {
    // For reproducers, and whoever else prints a pipeline to parse it again.
    lowering = printPasses(*given);
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    MemoryPass::getDependentDialects(registry);
    if (FailureOr<OpPassManager> passes = getLowering(llvm::nulls());
        succeeded(passes))
      passes->getDependentDialects(registry);
  }

  LogicalResult runOnModule(ModuleOp module) override {
    if (fit.empty() && extraWork.empty() && !hasBudgetAttributes(module)) {
      markAllAnalysesPreserved();
      return success();
    }
    std::string error;
    llvm::raw_string_ostream errors(error);
    FailureOr<OpPassManager> passes = getLowering(errors);
    if (failed(passes))
      return emitError(module.getLoc())
             << "option 'lowering' is no pipeline: " << StringRef(error).trim();
    Calls calls(module);
    FailureOr<Budgets> budgets = readBudgets(module, calls, fit, extraWork);
    if (failed(budgets))
      return failure();
    for (auto [id, node] : llvm::enumerate(calls.getBottomUpOrder()))
      setId(node->function, id);
    LogicalResult result =
        fitGroups(findGroups(module, calls), *budgets,
                  [&](ModuleOp trial) { return lowerQuietly(*passes, trial); });
    module.walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
      removeId(function);
      if (succeeded(result)) {
        function->removeAttr(kFitAttrName);
        function->removeAttr(kExtraWorkAttrName);
      }
      return WalkResult::skip();
    });
    return result;
  }

private:
  FailureOr<OpPassManager> getLowering(raw_ostream &errors) const {
    if (given)
      return *given;
    OpPassManager passes(ModuleOp::getOperationName());
    if (failed(parsePassPipeline(lowering, passes, errors)))
      return failure();
    return passes;
  }

  LogicalResult lowerQuietly(OpPassManager &passes, ModuleOp trial) {
    ScopedDiagnosticHandler silence(
        &getContext(), [thread = llvm::get_threadid()](Diagnostic &) {
          return success(llvm::get_threadid() == thread);
        });
    LogicalResult result = runPipeline(passes, trial);
    // The next trial may get the address of this one.
    getAnalysisManager().clear();
    return result;
  }

  LogicalResult fitGroups(ArrayRef<Group> groups, const Budgets &budgets,
                          LowerFn lower) {
    ModuleOp module = getOperation();
    InferredFamilies families(module, Ownership::Auto);
    DenseSet<Operation *> originals(
        llvm::from_range, llvm::make_pointer_range(*module.getBody()));
    Progress progress;
    std::vector<std::pair<const Group *, Version>> results;
    for (const Group &group : groups) {
      llvm::MapVector<FunctionId, Budget> own;
      for (Operation *function : group)
        if (auto found = budgets.find(function); found != budgets.end())
          own.insert({getId(function), found->second});
      if (own.empty())
        continue;
      DenseSet<Operation *> members(llvm::from_range, group);
      Version original({module, module, [&](Operation *op) {
                          return members.contains(op) ||
                                 (originals.contains(op) && getId(op) < 0);
                        }});
      families.pin(original.module.get());
      // The passes that follow will say what is wrong.
      if (failed(judge(original, lower)))
        continue;
      for (auto [id, budget] : own)
        if (LocationAttr buffer = original.outcomes.at(id).peak.unbounded;
            buffer && budget.bytes) {
          emitUnbounded(findFunction(module, id), buffer);
          return failure();
        }
      SearchContext context{lower, progress, original, own, curve};
      std::optional<Version> version = GroupFitter(context).run();
      if (!version)
        return failure();
      results.emplace_back(&group, std::move(*version));
    }
    progress.clear();
    for (auto &[group, version] : results) {
      commit(*group, version);
      if (!version.changed.empty())
        families.pin(module);
    }
    return success();
  }

  void commit(const Group &group, const Version &version) {
    ModuleCopy finished = version.finish();
    for (FunctionOpInterface function : group) {
      FunctionId id = getId(function);
      FunctionOpInterface fitted = findFunction(finished.get(), id);
      if (!fitted) {
        function->erase();
        continue;
      }
      if (version.changed.contains(id)) {
        function.getFunctionBody().takeBody(fitted.getFunctionBody());
        function->setAttrs(fitted->getAttrDictionary());
      }
      auto summary = version.summaries.find(id);
      if (summary == version.summaries.end())
        continue;
      emitSuccess(function, version.outcomes.at(id), summary->second);
      if (curve)
        attachSummary(function, summary->second);
    }
  }

  /// In the place of `lowering`, whose passes need not be registered.
  std::optional<OpPassManager> given;
};
} // namespace

std::unique_ptr<Pass> mlir::devmem::createFitPass(const FitPassOptions &options,
                                                  OpPassManager lowering) {
  return std::make_unique<FitPass>(options, std::move(lowering));
}
