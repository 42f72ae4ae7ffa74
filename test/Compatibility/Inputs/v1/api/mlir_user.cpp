// A user of those headers of release 1 that need MLIR. It is compiled, and
// never run.

#include "devmem/Analysis/Allocator.h"
#include "devmem/Analysis/BufferFlow.h"
#include "devmem/Analysis/BufferSizes.h"
#include "devmem/Analysis/CallSummary.h"
#include "devmem/Analysis/Calls.h"
#include "devmem/Analysis/Completion.h"
#include "devmem/Analysis/FreeGroups.h"
#include "devmem/Analysis/KernelFlow.h"
#include "devmem/Analysis/Lifetime.h"
#include "devmem/Analysis/ModuleBuffers.h"
#include "devmem/Analysis/ProgramOrder.h"
#include "devmem/Analysis/StreamOrder.h"
#include "devmem/Conversion/Passes.h"
#include "devmem/Dialect/Devmem.h"
#include "devmem/Dialect/Location.h"
#include "devmem/Dialect/Sizes.h"
#include "devmem/InitAll.h"
#include "devmem/Jit/Executable.h"
#include "devmem/Jit/Lowering.h"
#include "devmem/Jit/Module.h"
#include "devmem/Jit/Target.h"
#include "devmem/Pipelines/Pipelines.h"
#include "devmem/Transforms/Options.h"
#include "devmem/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace mlir::devmem;

Type useDialect(OpBuilder &builder, Location loc, MemRefType type, Value device,
                const DataLayout &layout) {
  MLIRContext *context = builder.getContext();
  context->loadDialect<DevmemDialect>();
  AllocOp alloc = AllocOp::create(builder, loc, type, device, Scope::Managed,
                                  ValueRange(), kStorageAlignment);
  DeallocOp::create(builder, loc, alloc.getDevice(), alloc.getScope(),
                    alloc.getMemref());
  bool isPlain = !alloc.getPool() && !alloc.getStream() &&
                 !alloc.getInferred() && alloc.getDynamicSizes().empty() &&
                 alloc.getAlignment() <= kMaxAlignment;
  Operation *op = alloc;
  bool isOurs =
      isa<AllocOp, BoundOp, CopyOp, CreatePoolOp, DeallocOp, DefaultPoolOp,
          DestroyPoolOp, DeviceCountOp, FillOp, HostDeviceOp, PoolStatOp,
          RequireOp, ResetPeaksOp, SizeOp, StorageAddressOp, StorageAllocOp,
          StorageFreeOp, StorageViewOp, StorageWrapOp, StreamCreateOp,
          StreamDestroyOp, StreamFromHandleOp, StreamSynchronizeOp,
          StreamToHandleOp, StreamWaitOp, TargetAllocMemOp, TargetFreeMemOp,
          TargetMemcpyOp, TargetMemsetOp, TrimPoolOp>(op);
  LogicalResult isValid = checkConstantOperands(op);
  op->setAttr(DevmemDialect::getScopeAttrName(),
              ScopeAttr::get(context, Scope::Host));
  op->setAttr(kPlacedAttrName, PoolKindAttr::get(context, PoolKind::Caching));
  StringRef name = stringifyPoolStat(PoolStat::PeakUsed);
  SideEffects::Resource *resources[] = {PoolResource::get(),
                                        FailureResource::get()};
  std::string place = formatLocation(loc);
  ElementLayout element =
      getElementLayout(type, layout).value_or(getVerifiedLayout(op, type));
  std::optional<int64_t> bytes =
      multiplySizes({element.size, element.alignment});
  bytes = getStaticByteSize(type, layout);
  bytes = getSaturatedConstant(device);
  PoolType pool = PoolType::get(context, Scope::Device, /*native=*/true);
  return pool.getNative() ? Type(StorageType::get(context, pool.getScope()))
                          : StreamType::get(context);
}

bool useCalls(ModuleOp module, FunctionOpInterface function,
              CallOpInterface call) {
  Calls calls(module);
  ArrayRef<Calls::Node *> order = calls.getBottomUpOrder();
  Calls::Node &node = calls.getNode(function);
  const Calls::Node &indirect = calls.getIndirectCallee();
  Calls::Node *neighbours[] = {calls.getCallee(call), node.callees[0],
                               node.callers[0]};
  call = node.callSites[0];
  Operation *constant = node.constants[0];
  return isCalledFromOutside(node.function) || Calls::isIndirect(call) ||
         calls.seesAllIndirectCalls() || calls.isDeviceCode(call) ||
         node.isAddressTaken || node.isNamedElsewhere || node.isInternal ||
         node.isRecursive || node.isDeviceCode;
}

bool useSummaries(ModuleBuffers &buffers, FunctionOpInterface function,
                  Operation *op) {
  const BufferFlow &flow = buffers.refresh(function);
  CallSummary summary = buffers.getSummary(function);
  const ResultSummary &result = summary.results[0];
  Allocator allocator = Allocator::of(op);
  allocator.join(result.allocator);
  setInferred(op, isInferred(op) || op->hasAttr(kInferredAttrName));
  return summary == flow.summarize() &&
         hasAny(summary.arguments[0] | result.fate, Fate::Hidden) &&
         allocator == Allocator{Allocator::Devmem, Scope::Device, 0} &&
         result.mayBeFresh() && result.mayBeBorrowed() && result.isInferred &&
         result.mayBeUnknown && result.isShifted &&
         result.arguments == result.siblings && result.globals.empty();
}

void useFlow(const ModuleBuffers &buffers, const Calls::Node *node,
             OpOperand &operand) {
  BufferFlow own(node->function, buffers.getCalls(),
                 [](CallOpInterface) { return CallSummary(); });
  const BufferFlow &flow = buffers.getFlow(node);
  FunctionOpInterface function = flow.getFunction();
  const Calls &calls = flow.getCalls();
  ArrayRef<Operation *> lists[] = {flow.getAllocations(), flow.getFrees(),
                                   flow.getReturns()};
  BufferUse use = flow.getUse(operand);
  bool isUsed = use.access.contains(use.last) && use.mayWrite &&
                use.fate == Fate::Escapes;
  for (Value value : flow.getValues()) {
    const BufferFacts &facts = flow.getFacts(value);
    bool isPlain = isBuffer(value) && !flow.isShifted(value) &&
                   flow.getOrigin(value) == Origin::Allocation &&
                   facts.reach.contains(facts.accesses) &&
                   facts.fate == Fate::Freed;
    const CallSummary &call = flow.getSummary(facts.hiddenBy);
    const ResultSummary &result = flow.getSummary(value);
    SmallVector<Value> values = flow.findRoots(use.aliases);
    values = flow.findSurvivors(flow.getUniqueRoot(value));
    for (Value source : flow.getSources(value))
      Operation *free = flow.getCertainFree(source);
    const ProgramOrder::Loop *loop = getCarryingLoop(value, flow);
    Span reach = getInferredReach(value, flow);
    Obstacle obstacle = explainHiddenUse(facts);
    StringRef texts[] = {obstacle.reason, obstacle.advice};
    StreamOrder::Completion completion = flow.getStreamOrder().findCompletion(
        obstacle.cause, getStream(obstacle.cause));
    Operation *ends[] = {completion.wait, completion.lastConcurrent};
  }
}

void useOrder(Operation *op, Block *block, Value value) {
  ProgramOrder order(op);
  Span span = order.getSpan(op);
  span.join(order.getSpan(block));
  span.join(order.getUseSpan(value, order.getFirstUser(value, block)));
  block = order.getCoveringBlock(block, span);
  const ProgramOrder::Loop *loop = order.getLoop(block)->parent;
  bool isInside = order.isReachable(block) && !span.empty() &&
                  loop->iteration == loop->extent &&
                  loop->op == loop->region->getParentOp();
  unsigned end = order.getEnd(block, order.getDefinition(value));
  for (Operation *point : order.getPointsAfter(block, span.first + span.last))
    Execution execution = getExecution(point);
}

Value useSizes(const BufferFlow &flow, Operation *op, OpBuilder &builder) {
  BufferSizes sizes(flow);
  const DataLayout &layout = sizes.getDataLayout();
  Monomial bytes =
      sizes.getBytes(op).value_or(sizes.getExtent(op->getResult(0), 0));
  bool isDeclared = isSizeArithmetic(op) && bytes.isConstant() &&
                    sizes.isHarmless(bytes) && bytes == Monomial{4, {0}};
  std::optional<int64_t> bound = sizes.getUpperBound(bytes, op, isDeclared);
  IRMapping copies;
  return sizes.materialize(builder, bytes.symbols[0],
                           sizes.getReadyPosition(bytes), copies);
}

bool useKernels(const ModuleBuffers &buffers, const BufferFlow &flow,
                OpOperand &operand) {
  KernelFlow kernels(buffers, 0, [](const FreeGroup &group) {
    return group.isSimple && !group.pinned && group.fate == Fate::None &&
           group.allocations.size() == group.frees.size();
  });
  std::vector<FreeGroup> groups = findFreeGroups(buffers);
  std::optional<Scope> scope = kernels.chooseScope(groups[0]);
  scope = getMarkedArgumentScope(flow.getFunction(), 0);
  scope = getMarkedResultScope(flow.getFunction(), 0);
  Operation *launch = getLaunch(operand);
  KernelFlow::Uses uses = kernels.getUses(operand.get());
  KernelFlow::Sources sources = kernels.getSources(operand.get());
  return kernels.isWrittenBy(operand, flow) && uses.join(uses) &&
         uses.byKernel && uses.byHost && uses.isWritten && uses.needsDevice &&
         uses.needsPinned && uses.isRegistered && sources.join(sources) &&
         sources.isForeign && sources.isKernelBuffer &&
         sources.isDeviceBuffer && sources.isUnknown &&
         sources.place.kind == Allocator::Gpu;
}

void usePasses(OpPassManager &pm, DialectRegistry &registry) {
  registerDevmemDialects(registry);
  registerConvertDevmemToLLVMInterface(registry);
  registerDevmemPasses();
  registerDevmemPipelines();
  registerPlanPass();
  registerConvertDevmemToCuda();
  llvm::cl::ValuesClass values[] = {
      getWarningsValues(), getOwnershipValues(), getMemRefScopeValues(),
      getPoolChoiceValues(), getBackendChoiceValues()};

  // In braces, options go by their order.
  pm.addPass(createCheckPass(
      {Warnings::Error, Ownership::Explicit, MemRefScope::Auto}));
  pm.addPass(createSplitLifetimesPass());
  pm.addPass(createElideCopiesPass());
  pm.addPass(createReorderPass());
  pm.addPass(createResultsToArgumentsPass({true, Ownership::Auto}));
  pm.addPass(
      createImportPass({Ownership::Infer, 0, MemRefScope::Device, true}));
  pm.addPass(createSanitizePass({64, BackendChoice::Cuda}));
  pm.addPass(createPlanPass({64, true, "1MiB", "1GiB", kDefaultEffort, true,
                             true, true, true, true, "plan.json"}));
  pm.addPass(createPlacePass({64, PoolChoice::Naive}));
  pm.addPass(createQuarantinePass({BackendChoice::OpenMP}));
  pm.addPass(createSeparateViewsPass());
  pm.addPass(createConvertDevmemToCuda());
  pm.addPass(createConvertDevmemToMemRef());
  pm.addPass(createConvertDevmemToOpenMP());

  PipelineOptions options;
  options.pool = PoolChoice::Native;
  options.warnings = Warnings::Off;
  options.ownership = Ownership::Infer;
  options.memrefScope = MemRefScope::Pinned;
  options.device = 1;
  options.alignment = 256;
  options.effort = kDefaultEffort;
  options.maxBufferBytes = "1MiB";
  options.maxWorkspaceBytes = "1GiB";
  options.report = "plan.json";
  for (auto *flag :
       {&options.plan, &options.check, &options.acrossCalls,
        &options.acrossIterations, &options.copyResults, &options.dynamicShapes,
        &options.inPlace, &options.reuseResults, &options.separateViews,
        &options.splitLifetimes, &options.elideCopies, &options.reorder,
        &options.callerWorkspace, &options.sanitize})
    *flag = true;
  buildOpenMPPipeline(pm, options);
  buildCudaPipeline(pm, options);
  buildMemRefPipeline(pm, options);
}

struct Target final : JitTarget {
  StringRef getName() const override;
  FailureOr<std::string> getMemoryPipeline(ModuleOp, StringRef) const override;
  std::string getDevicePipeline(ModuleOp) const override;
  DLDeviceType getDeviceType() const override;
  std::vector<::devmem::jit::Hook> getHooks() const override;
  ::devmem::jit::WaitForDevices getWaitForDevices() const override;
  StringRef explainMissing(StringRef) const override;
  std::vector<std::string> getLibrariesFor(StringRef) const override;
};

std::unique_ptr<llvm::MemoryBuffer> readSource();

void useLowering(ModuleOp module, DialectRegistry &registry,
                 llvm::SourceMgr &sources) {
  registerJit(registry);
  addSource(sources, readSource());
  Target target;
  const JitTarget *known[] = {JitTarget::getAll()[0],
                              JitTarget::lookup(JitTarget::getAllNames())};
  JitLowering lowering(target, [](PassManager &) { return success(); });
  LogicalResult steps[] = {
      lowering.bufferize(module),
      lowering.manageMemory(module, formatPipelineOption("pool", "none")),
      lowering.lowerToLLVM(module, /*forExecutable=*/true)};
  std::unique_ptr<Executable> executable = Executable::create(
      module, target,
      ExecutableOptions{
          2, {"main"}, {"library.so"}, "main", mayKeepMemory(module)});
  ::devmem::jit::Frame(executable->getTraits(), nullptr)
      .run(executable->getEntryPoint("main"), nullptr);
  void *address = executable->getAddress("main");
  const llvm::MemoryBuffer &object = executable->getObject();
  ArrayRef<std::string> libraries = executable->getLibraries();
  for (const Executable::Constant &constant : executable->getConstants())
    llvm::outs() << constant.symbol << constant.bytes->getBuffer()
                 << constant.alignment;
}

LogicalResult useModules(raw_ostream &output) {
  JitOptions options{"cuda", {{"pool", "none"}}, 3, {"library.so"}, "device"};
  std::unique_ptr<JitModule> module =
      JitModule::compile(readSource(), options, output);
  const Executable &executable = module->getExecutable();
  for (const JitModule::Entry &entry : module->getEntries())
    output << entry.name << entry.problem << entry.address
           << entry.function->getNumArguments();
  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> object =
      emitTvmFfiObject(*module);
  return JitModule::lower(readSource(), options, JitStage::Pipeline, output,
                          output);
}
