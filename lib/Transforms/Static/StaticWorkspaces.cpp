//===- StaticWorkspaces.cpp - Workspaces of a constant size ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/MemoryDeclarations.h"
#include "StaticBuffers.h"
#include "Transforms/Utils.h"
#include "devmem/Packing/Files.h"
#include "devmem/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::devmem {
#define GEN_PASS_DEF_STATICWORKSPACESPASS
#include "devmem/Transforms/Passes.h.inc"
} // namespace mlir::devmem

using namespace mlir;
using namespace mlir::devmem;

static constexpr StringLiteral kOption = "static-workspace";

namespace {
struct WorkspaceArgument {
  const Calls::Node *node;
  BlockArgument argument;
  /// What follows the name of the default's size function, such as "_1".
  std::string suffix;
  /// None unless they are constants.
  std::optional<int64_t> bytes, alignment;
};
} // namespace

/// What the name of its size function ends with, unless it is the default.
static std::string getSuffix(MemRefType type) {
  auto number = dyn_cast_if_present<IntegerAttr>(type.getMemorySpace());
  return "_" + (number ? llvm::toString(number.getValue(), 10, /*Signed=*/false)
                       : kDeviceSpaceName.str());
}

/// The workspaces are the last arguments, and the default is the first of them.
static SmallVector<WorkspaceArgument, 1>
findWorkspaces(const Calls::Node &node, SymbolTableCollection &symbols) {
  auto function = dyn_cast<func::FuncOp>(*node.function);
  if (!function || node.isAddressTaken)
    return {};
  auto findSizeFunction = [&](StringRef suffix) {
    return symbols.getSymbolTable(function->getParentOp())
        .lookup<func::FuncOp>(
            (function.getName() + "_workspace_size" + suffix).str());
  };
  SmallVector<WorkspaceArgument, 1> found;
  llvm::StringSet<> taken;
  for (BlockArgument argument : llvm::reverse(function.getArguments())) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type || type.getShape() != ArrayRef(ShapedType::kDynamic) ||
        !type.getElementType().isInteger(8) || taken.contains(""))
      break;
    std::string suffix = getSuffix(type);
    if (!findSizeFunction(suffix) || taken.contains(suffix))
      suffix.clear();
    func::FuncOp size = findSizeFunction(suffix);
    if (!size || size.getNumResults() != 2 || !size.getBody().hasOneBlock())
      break;
    taken.insert(suffix);
    Operation *exit = size.front().getTerminator();
    found.insert(found.begin(), {&node, argument, suffix,
                                 getConstantIntValue(exit->getOperand(0)),
                                 getConstantIntValue(exit->getOperand(1))});
  }
  return found;
}

static LogicalResult verifyConstant(const WorkspaceArgument &workspace,
                                    const ModuleBuffers &buffers) {
  if (workspace.bytes && workspace.alignment)
    return success();
  FunctionOpInterface function = workspace.node->function;
  InFlightDiagnostic error =
      emitError(findUnboundedBuffer(workspace.argument, buffers).getLoc())
      << "the workspace of '" << function.getName()
      << "' cannot be static, because of this buffer: " << kUnbounded.reason;
  error.attachNote() << kUnbounded.advice;
  return error;
}

/// Refuses each op that allocates in a function with a workspace, or in one
/// that it calls.
static LogicalResult verifyNoAllocator(ArrayRef<WorkspaceArgument> workspaces,
                                       const ModuleBuffers &buffers) {
  llvm::SetVector<const Calls::Node *> reached;
  for (const WorkspaceArgument &workspace : workspaces)
    reached.insert(workspace.node);
  LogicalResult result = success();
  for (size_t next = 0; next < reached.size(); ++next) {
    const Calls::Node *node = reached[next];
    reached.insert_range(node->callees);
    if (!node->function)
      continue;
    const BufferFlow &flow = buffers.getFlow(node);
    node->function->walk([&](Operation *op) {
      Value freed = getFreedBuffer(op);
      // The allocation gets the error, where that is in sight.
      if (freed && isPlainAllocation(freed.getDefiningOp()))
        return;
      if (flow.getOrder().contains(op) && usesAllocator(op, flow) &&
          !buffers.getCalls().isDeviceCode(op))
        result = refuseAllocator(
            op,
            {"it is not in a workspace",
             "--remarks-filter=devmem says why; arena=global may take it"},
            kOption);
    });
  }
  return result;
}

/// Erases the test that `workspace` is long enough, which its type now says.
static void eraseLengthCheck(Value workspace) {
  for (Operation *dim : llvm::make_early_inc_range(workspace.getUsers())) {
    if (!isa<memref::DimOp>(dim) || !dim->hasOneUse())
      continue;
    Operation *test = *dim->user_begin();
    if (!isa<arith::CmpIOp>(test) || !test->hasOneUse() ||
        !isa<RequireOp>(*test->user_begin()))
      continue;
    test->user_begin()->erase();
    test->erase();
    dim->erase();
  }
}

static void makeStatic(const WorkspaceArgument &workspace) {
  auto function = cast<func::FuncOp>(*workspace.node->function);
  BlockArgument argument = workspace.argument;
  auto dynamic = cast<MemRefType>(argument.getType());
  MemRefType type = dynamic.clone({*workspace.bytes});
  eraseLengthCheck(argument);
  argument.setType(type);
  OpBuilder builder(function.getBody());
  auto old =
      memref::CastOp::create(builder, function.getLoc(), dynamic, argument);
  argument.replaceAllUsesExcept(old, old);
  function.setType(builder.getFunctionType(function.front().getArgumentTypes(),
                                           function.getResultTypes()));
  for (CallOpInterface call : workspace.node->callSites) {
    OpOperand &passed = call.getArgOperandsMutable()[argument.getArgNumber()];
    builder.setInsertionPoint(call);
    passed.set(
        memref::CastOp::create(builder, call.getLoc(), type, passed.get()));
  }
}

/// Writes macros for C, or symbols for a linker script.
static LogicalResult writeSizes(ArrayRef<WorkspaceArgument> workspaces,
                                const std::string &fileName, Location loc) {
  bool isHeader = StringRef(fileName).ends_with(".h");
  std::string text =
      "/* The workspaces that devmem has planned, in bytes. */\n";
  llvm::raw_string_ostream out(text);
  llvm::StringSet<> names;
  for (const WorkspaceArgument &workspace : workspaces) {
    FunctionOpInterface function = workspace.node->function;
    auto write = [&](StringRef what, int64_t value) {
      std::string name =
          (function.getName() + "_workspace_" + what + workspace.suffix).str();
      if (isHeader)
        out << "#define " << (name = StringRef(name).upper()) << ' ' << value
            << '\n';
      else
        out << name << " = " << value << ";\n";
      return names.insert(name).second && !llvm::isDigit(name.front()) &&
             llvm::all_of(name,
                          [](char c) { return llvm::isAlnum(c) || c == '_'; });
    };
    if (!write("bytes", *workspace.bytes) ||
        !write("alignment", *workspace.alignment))
      return emitError(function.getLoc())
             << "'" << function.getName()
             << "' does not make an identifier of its own in '" << fileName
             << "'; rename the function";
  }
  std::optional<std::string> error =
      ::devmem::packing::writeFile(fileName, text);
  return error ? LogicalResult(emitError(loc, *error)) : success();
}

namespace {
struct StaticWorkspacesPass
    : MemoryPass<
          mlir::devmem::impl::StaticWorkspacesPassBase<StaticWorkspacesPass>> {
  using MemoryPass::MemoryPass;

  LogicalResult runOnModule(ModuleOp module) override {
    StringRef fileName = sizes;
    if (!fileName.empty() && !fileName.ends_with(".h") &&
        !fileName.ends_with(".ld"))
      return emitError(module.getLoc())
             << "the sizes of workspaces go to a .h or .ld file, not to '"
             << fileName << "'";
    ModuleBuffers buffers(module);
    SymbolTableCollection symbols;
    SmallVector<WorkspaceArgument> workspaces;
    for (const Calls::Node *node : buffers.getCalls().getBottomUpOrder())
      workspaces.append(findWorkspaces(*node, symbols));
    bool areConstant = true;
    for (const WorkspaceArgument &workspace : workspaces)
      areConstant &= succeeded(verifyConstant(workspace, buffers));
    if (!areConstant || failed(verifyNoAllocator(workspaces, buffers)) ||
        (!fileName.empty() &&
         failed(writeSizes(workspaces, sizes, module.getLoc()))))
      return failure();
    llvm::for_each(workspaces, makeStatic);
    return success();
  }
};
} // namespace
