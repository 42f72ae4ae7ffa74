// A program on release 1's analyses and passes. It registers only upstream's
// dialects, prints what it learns of a module, and then the planned module.

#include "devmem/Analysis/Allocator.h"
#include "devmem/Analysis/Completion.h"
#include "devmem/Analysis/Lifetime.h"
#include "devmem/Analysis/ModuleBuffers.h"
#include "devmem/Analysis/ProgramOrder.h"
#include "devmem/Conversion/Passes.h"
#include "devmem/Transforms/Passes.h"

#include "mlir/InitAllDialects.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::devmem;

static StringRef getTag(Operation *op) {
  auto tag = op ? op->getAttrOfType<StringAttr>("tag") : StringAttr();
  return tag ? tag.getValue() : op ? "untagged" : "nothing";
}

static StringRef describe(Execution execution) {
  return execution == Execution::Once          ? "once"
         : execution == Execution::Conditional ? "conditionally"
         : execution == Execution::Loop        ? "in a loop"
                                               : "concurrently";
}

static void describeLifetime(Operation *allocation, const BufferFlow &flow) {
  std::variant<Lifetime, Obstacle> found = findLifetime(allocation, flow);
  auto *lifetime = std::get_if<Lifetime>(&found);
  if (!lifetime) {
    llvm::outs() << ", is hindered by "
                 << getTag(std::get<Obstacle>(found).cause);
    return;
  }
  llvm::outs() << ", is freed by " << getTag(lifetime->free) << ", is live at";
  allocation->getBlock()->walk([&](Operation *op) {
    if (op->hasAttr("probe") &&
        lifetime->live.contains(flow.getOrder().getSpan(op).first))
      llvm::outs() << ' ' << getTag(op);
  });
}

static void describeTaggedOps(ModuleOp module) {
  ModuleBuffers buffers(module);
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!op->hasAttr("tag"))
      return;
    llvm::outs() << getTag(op) << ':';
    if (isAllocation(op)) {
      llvm::outs() << " allocates";
      describeLifetime(
          op, buffers.getFlow(op->getParentOfType<FunctionOpInterface>()));
    }
    if (Value buffer = getFreedBuffer(op))
      llvm::outs() << " frees " << getTag(buffer.getDefiningOp());
    if (op->getNumRegions())
      llvm::outs() << " runs " << describe(getExecution(op));
    if (isAsynchronous(op))
      llvm::outs() << " until " << getTag(findWait(op));
    llvm::outs() << '\n';
  });
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerAllDialects(registry);
  MLIRContext context(registry);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(argv[1], &context);
  if (!module)
    return 1;
  describeTaggedOps(*module);

  PassManager pm(&context);
  pm.addPass(createCheckPass());
  pm.addPass(createSplitLifetimesPass());
  pm.addPass(createElideCopiesPass());
  pm.addPass(createResultsToArgumentsPass());
  pm.addPass(createImportPass());
  pm.addPass(createPlanPass());
  PlacePassOptions place;
  place.pool = PoolChoice::None;
  pm.addPass(createPlacePass(place));
  pm.addPass(createConvertDevmemToMemRef());
  if (failed(pm.run(*module)))
    return 1;
  module->print(llvm::outs());
}
