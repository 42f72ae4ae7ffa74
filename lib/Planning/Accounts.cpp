//===- Accounts.cpp - What counts against each limit ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Accounts.h"

#include "Positions.h"
#include "devmem/Dialect/Sizes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::devmem;
namespace packing = ::devmem::packing;

/// 64 times the steps of search.
static constexpr unsigned kExtraEffort = 3;

using Holding = Workspace::Holding;

void Account::emitExcess(FunctionOpInterface function,
                         bool fitsIfReordered) const {
  InFlightDiagnostic error = limit.emitExcess(
      function.getLoc(), excess->need, describeWorkspace(memory, function));
  for (auto [bytes, loc] : excess->largest)
    error.attachNote(loc) << bytes << " bytes from here are live at the peak";
  if (excess->mayFitIfTighter)
    error.attachNote() << "a tighter plan may exist; raise 'effort'";
  if (fitsIfReordered)
    error.attachNote() << "the ops fit in another order; set 'reorder=true'";
  if (!declaration) {
    error.attachNote() << "this limit only checks; 'fit=SIZE' repeats and "
                          "chunks work to meet a budget, which counts results "
                          "too";
    return;
  }
  error.attachNote() << "'fit=min' repeats and chunks work to meet a capacity";
  if (memory.isHost() && isa_and_present<IntegerAttr>(memory.space))
    error.attachNote() << "'spill=true' moves buffers to space 0, and "
                          "--remarks-filter=devmem says why any cannot move";
}

static std::optional<Excess> tighten(Workspace::Holdings &holdings, Limit limit,
                                     unsigned effort) {
  DenseSet<const Holding *> retried;
  while (true) {
    LiveBytes::Peak peak = sumStatic(holdings).getPeak();
    int64_t need = toBytes(peak.bytes);
    if (need <= limit.bytes)
      return std::nullopt;

    SmallVector<const Holding *> held;
    Holding *loose = nullptr;
    int64_t waste = 0;
    for (Holding &holding : holdings) {
      if (!holding.isStatic || !holding.span.contains(peak.position))
        continue;
      held.push_back(&holding);
      const packing::Plan *plan =
          holding.arena ? &holding.arena->layout.plan : nullptr;
      int64_t own = plan ? plan->height - plan->provedBound : 0;
      waste += own;
      if (own && !retried.contains(&holding))
        loose = &holding;
    }
    bool mayFit = need - waste <= limit.bytes;
    if (!loose || !mayFit)
      return Excess{need, findLargest(held), mayFit};

    retried.insert(loose);
    Layout &layout = loose->arena->layout;
    packing::Options options;
    options.capacity = std::max(layout.plan.provedBound,
                                layout.plan.height - (need - limit.bytes));
    options.effort = std::max(
        effort, std::min(effort + kExtraEffort, packing::kMaxEffort - 1));
    FailureOr<Layout> tighter = layOut(loose->arena->arena, options);
    if (succeeded(tighter) && tighter->plan.height < layout.plan.height)
      layout = std::move(*tighter);
    loose->bytes = layout.plan.height;
  }
}

static void addCapacities(const Workspace &workspace, PlanContext &context,
                          std::vector<Account> &accounts) {
  Operation *function = context.flow.getFunction();
  if (context.options.isForecast || getDeclaredMemories(function).empty())
    return;
  llvm::MapVector<Memory, Workspace::Holdings> all = workspace.memories;
  for (const auto &[memory, holding] :
       llvm::concat<const std::pair<Memory, Holding>>(workspace.results,
                                                      workspace.others))
    all[memory.exported()].push_back(holding);
  DenseMap<Memory, double> globalBytes;
  for (Operation *global : context.globals) {
    MemRefType type = cast<memref::GlobalOp>(global).getType();
    Memory memory{Scope::Host, -1, {}, type.getMemorySpace()};
    double bytes =
        getStaticByteSize(type, context.sizes.getDataLayout()).value_or(0);
    all[memory].push_back({getWholeSpan(context.flow), bytes, true, global});
    globalBytes[memory] += bytes;
  }
  for (auto &[memory, holdings] : all) {
    std::optional<DeclaredMemory> declared =
        findDeclaredMemory(function, memory);
    if (!declared || !declared->capacity)
      continue;
    sortByAllocation(holdings);
    accounts.push_back({memory, Limit{*declared->capacity, "capacity"},
                        std::move(holdings), declared->index,
                        toBytes(globalBytes.lookup(memory))});
  }
}

static void updateArenaSizes(Workspace::Holdings &holdings) {
  for (Holding &holding : holdings)
    if (holding.arena)
      holding.bytes = holding.arena->layout.plan.height;
}

std::vector<Account> mlir::devmem::settleAccounts(Workspace &workspace,
                                                  PlanContext &context,
                                                  std::optional<Limit> limit) {
  std::vector<Account> accounts;
  if (limit)
    for (const auto &[memory, holdings] : workspace.memories)
      accounts.push_back({memory, *limit, holdings});
  addCapacities(workspace, context, accounts);
  for (Account &account : accounts) {
    updateArenaSizes(account.holdings);
    account.excess =
        tighten(account.holdings, account.limit, context.options.effort);
  }
  for (Account &account : accounts)
    updateArenaSizes(account.holdings);
  for (auto &holdings : llvm::make_second_range(workspace.memories))
    updateArenaSizes(holdings);
  return accounts;
}
