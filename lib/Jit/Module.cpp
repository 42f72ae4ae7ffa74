//===- Module.cpp - From source text to checked functions -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Jit/Module.h"
#include "devmem/Analysis/CallConventions.h"

#include "Signatures.h"
#include "devmem/Dialect/Devmem.h"
#include "devmem/Jit/Lowering.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::devmem;

namespace {
/// One source on its way down. Its context ends with it.
class Compilation {
public:
  Compilation(const JitOptions &options, raw_ostream &diagnostics)
      : options(options), handler(*sources, &context, diagnostics) {
    DialectRegistry registry;
    registerJit(registry);
    context.appendDialectRegistry(registry);
    context.printOpOnDiagnostic(false);
  }

  /// Parses and bufferizes.
  LogicalResult load(std::unique_ptr<llvm::MemoryBuffer> source);
  /// Calls `beforeConversion` while the module still has devmem's marks.
  LogicalResult manageMemory(std::function<void()> beforeConversion = [] {});

  /// Where arguments of `device` scope must be.
  DLDevice getDevice();

  const JitOptions &options;
  const JitTarget *target = nullptr;
  std::shared_ptr<llvm::SourceMgr> sources =
      std::make_shared<llvm::SourceMgr>();
  MLIRContext context;
  SourceMgrDiagnosticHandler handler;
  OwningOpRef<ModuleOp> module;
};

struct BeforeConversion : PassInstrumentation {
  explicit BeforeConversion(std::function<void()> callback)
      : callback(std::move(callback)) {}

  void runBeforePass(Pass *pass, Operation *) override {
    if (pass->getArgument().starts_with("convert-devmem-to-"))
      callback();
  }

  std::function<void()> callback;
};
} // namespace

static void markArrays(func::FuncOp function, ScopeAttr scope) {
  StringRef writable = bufferization::BufferizationDialect::kWritableAttrName;
  StringRef scopeName = DevmemDialect::getScopeAttrName();
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (isa<TensorType>(type) && !function.getArgAttr(index, writable) &&
        !getDonatedResult(function, index))
      function.setArgAttr(index, writable,
                          BoolAttr::get(function.getContext(), false));
    if (scope && isa<TensorType, BaseMemRefType>(type) &&
        !function.getArgAttr(index, scopeName))
      function.setArgAttr(index, scopeName, scope);
  }
  for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
    if (scope && isa<TensorType, BaseMemRefType>(type) &&
        !function.getResultAttr(index, scopeName) && !getDonor(function, index))
      function.setResultAttr(index, scopeName, scope);
}

LogicalResult Compilation::load(std::unique_ptr<llvm::MemoryBuffer> source) {
  addSource(*sources, std::move(source));
  Location nowhere = UnknownLoc::get(&context);
  if (!(target = JitTarget::lookup(options.target)))
    return emitError(nowhere) << "unknown target '" << options.target
                              << "'; choose from " << JitTarget::getAllNames();
  context.loadDialect<DevmemDialect, bufferization::BufferizationDialect>();
  ScopeAttr scope;
  if (std::optional<Scope> known = symbolizeScope(options.argumentScope))
    scope = ScopeAttr::get(&context, *known);
  else if (!options.argumentScope.empty())
    return emitError(nowhere) << "unknown scope '" << options.argumentScope
                              << "'; choose from device, managed, pinned, host";

  if (!(module = parseSourceFile<ModuleOp>(sources, &context)))
    return failure();
  nameArguments(*module, *sources);
  // The scope waits until tensors have become memrefs.
  for (func::FuncOp function : getPublicFunctions(*module))
    markArrays(function, ScopeAttr());
  if (failed(JitLowering(*target).bufferize(*module)))
    return failure();
  for (func::FuncOp function : getPublicFunctions(*module))
    markArrays(function, scope);
  return success();
}

LogicalResult
Compilation::manageMemory(std::function<void()> beforeConversion) {
  SmallVector<std::string> all;
  for (const auto &[name, value] : options.pipelineOptions) {
    std::string option = formatPipelineOption(name, value);
    // MLIR tells only stderr which of a pipeline's options it refused.
    std::string pipeline = "devmem-" + options.target + "-pipeline";
    if (PassPipelineInfo::lookup(pipeline) &&
        failed(parsePassPipeline(
            "builtin.module(" + pipeline + "{" + option + "})", llvm::nulls())))
      return emitError(UnknownLoc::get(&context))
             << pipeline << " has no option '" << name
             << "' that takes the value '" << value << "'";
    all.push_back(option);
  }
  auto configure = [&](PassManager &manager) {
    manager.addInstrumentation(
        std::make_unique<BeforeConversion>(beforeConversion));
    return success();
  };
  return JitLowering(*target, configure)
      .manageMemory(*module, llvm::join(all, " "));
}

DLDevice Compilation::getDevice() {
  int32_t id = 0;
  for (const auto &[name, value] : options.pipelineOptions)
    if (name == "device")
      (void)StringRef(value).getAsInteger(10, id);
  DLDevice device = {target->getDeviceType(), id};
  if (device.device_type == kDLExtDev && id == -1)
    device.device_type = kDLCPU;
  // A program that names devices itself may use any.
  module->walk([&](Operation *op) {
    if (isa_and_present<DevmemDialect>(op->getDialect()) ||
        isa<gpu::SetDefaultDeviceOp>(op))
      device = {target->getDeviceType(), -1};
  });
  return device;
}

LogicalResult JitModule::lower(std::unique_ptr<llvm::MemoryBuffer> source,
                               const JitOptions &options, JitStage stage,
                               raw_ostream &output, raw_ostream &diagnostics) {
  Compilation c(options, diagnostics);
  if (failed(c.load(std::move(source))) ||
      (stage >= JitStage::Pipeline && failed(c.manageMemory())) ||
      (stage >= JitStage::LLVM &&
       failed(JitLowering(*c.target).lowerToLLVM(*c.module,
                                                 /*forExecutable=*/false))))
    return failure();
  c.module->print(output);
  return success();
}

static std::string getCInterfaceName(StringRef function) {
  return ("_mlir_ciface_" + function).str();
}

std::unique_ptr<JitModule>
JitModule::compile(std::unique_ptr<llvm::MemoryBuffer> source,
                   const JitOptions &options, raw_ostream &diagnostics) {
  Compilation c(options, diagnostics);
  if (failed(c.load(std::move(source))))
    return nullptr;
  ExecutableOptions executableOptions;
  executableOptions.optLevel = options.optLevel;
  executableOptions.sharedLibraries = options.sharedLibraries;
  executableOptions.keepsMemory = mayKeepMemory(*c.module);
  DLDevice device = c.getDevice();
  std::vector<PublicFunction> functions = describeFunctions(*c.module, device);
  if (failed(c.manageMemory(
          [&] { updateFunctions(functions, *c.module, device); })))
    return nullptr;

  SymbolTable symbols(*c.module);
  for (const PublicFunction &description : functions) {
    if (!description.problem.empty())
      continue;
    StringRef name = description.signature.name;
    symbols.lookup(name)->setAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName(),
                                  UnitAttr::get(&c.context));
    executableOptions.entries.push_back(name.str());
    executableOptions.entries.push_back(getCInterfaceName(name));
  }
  if (failed(JitLowering(*c.target).lowerToLLVM(*c.module,
                                                /*forExecutable=*/true)))
    return nullptr;
  std::shared_ptr<const Executable> executable =
      Executable::create(*c.module, *c.target, executableOptions);
  if (!executable)
    return nullptr;

  auto result = std::make_unique<JitModule>();
  result->executable = executable;
  for (PublicFunction &description : functions) {
    Entry &entry = result->entries.emplace_back();
    entry.name = description.signature.name;
    entry.problem = description.problem;
    if (!entry.problem.empty())
      continue;
    description.signature.usesCuda = device.device_type == kDLCUDA;
    entry.function.emplace(std::move(description.signature),
                           executable->getEntryPoint(entry.name),
                           executable->getTraits(), executable);
    entry.address = executable->getAddress(getCInterfaceName(entry.name));
  }
  return result;
}
