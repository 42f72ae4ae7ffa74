//===- Guards.cpp - Recoverable failures for upstream ops -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Guards.h"

#include "Kernels.h"
#include "devmem/Dialect/Location.h"
#include "devmem/Dialect/Sizes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::devmem;

namespace {
class GuardBuilder {
public:
  explicit GuardBuilder(ModuleOp module)
      : module(module), b(module.getLoc(), module.getContext()),
        layout(module) {}

  void guard(cf::AssertOp op);
  void guard(memref::AllocOp op);
  void guard(gpu::LaunchOp op);

private:
  /// Calls `hook(location, argument)` here unless `ok` holds.
  void require(Value ok, StringRef hook, function_ref<Value()> getArgument);
  Value getString(StringRef text);
  /// Calls a function of the runtime that takes no argument.
  Value callRuntime(StringRef name, Type result);
  Value getConstant(int64_t value) {
    return arith::ConstantIntOp::create(b, b.getI64Type(), value);
  }
  Value toI64(Value index) {
    return arith::IndexCastOp::create(b, b.getI64Type(), index);
  }

  ModuleOp module;
  ImplicitLocOpBuilder b;
  DataLayout layout;
  /// Where the op at hand is said to be.
  std::string location;
  llvm::Regex isLocation{":[0-9]+:[0-9]+$"};
  llvm::StringMap<LLVM::GlobalOp> strings;
  llvm::StringMap<LLVM::LLVMFuncOp> hooks;
};
} // namespace

Value GuardBuilder::getString(StringRef text) {
  LLVM::GlobalOp &global = strings[text];
  if (!global) {
    auto top = OpBuilder::atBlockBegin(module.getBody());
    std::string bytes = text.str() + '\0';
    global = LLVM::GlobalOp::create(
        top, b.getLoc(), LLVM::LLVMArrayType::get(b.getI8Type(), bytes.size()),
        /*isConstant=*/true, LLVM::Linkage::Private,
        "devmem.guard." + std::to_string(strings.size()),
        b.getStringAttr(bytes));
  }
  return LLVM::AddressOfOp::create(b, global);
}

Value GuardBuilder::callRuntime(StringRef name, Type result) {
  auto callee = module.lookupSymbol<LLVM::LLVMFuncOp>(name);
  if (!callee) {
    auto top = OpBuilder::atBlockBegin(module.getBody());
    callee = LLVM::LLVMFuncOp::create(top, module.getLoc(), name,
                                      LLVM::LLVMFunctionType::get(result, {}));
  }
  return LLVM::CallOp::create(b, callee, ValueRange()).getResult();
}

void GuardBuilder::require(Value ok, StringRef hook,
                           function_ref<Value()> getArgument) {
  Block *before = b.getInsertionBlock();
  Block *after = before->splitBlock(b.getInsertionPoint());
  Block *failed = b.createBlock(after);
  Value arguments[] = {getString(location), getArgument()};
  LLVM::LLVMFuncOp &callee = hooks[hook];
  if (!callee) {
    auto top = OpBuilder::atBlockBegin(module.getBody());
    callee = LLVM::LLVMFuncOp::create(
        top, module.getLoc(), hook,
        LLVM::LLVMFunctionType::get(
            LLVM::LLVMVoidType::get(b.getContext()),
            {arguments[0].getType(), arguments[1].getType()}));
    callee.setPassthroughAttr(b.getStrArrayAttr({"noreturn", "cold"}));
  }
  LLVM::CallOp::create(b, callee, arguments);
  // Not `unreachable`: the regions of some ops must end in their own way.
  cf::BranchOp::create(b, after);
  b.setInsertionPointToEnd(before);
  cf::CondBranchOp::create(b, ok, after, failed);
  b.setInsertionPointToStart(after);
}

void GuardBuilder::guard(cf::AssertOp op) {
  b.setLoc(op.getLoc());
  b.setInsertionPoint(op);
  location = formatLocation(op.getLoc());
  // The memref conversion writes a location into its messages.
  StringRef message = op.getMsg();
  if (auto [before, after] = message.split(": error: ");
      !after.empty() && (before == location || isLocation.match(before))) {
    location = before;
    message = after;
  }
  require(op.getArg(), "devmemHookAssertion",
          [&] { return getString(message); });
  op.erase();
}

void GuardBuilder::guard(memref::AllocOp op) {
  MemRefType type = op.getType();
  std::optional<ElementLayout> element =
      getElementLayout(type.getElementType(), layout);
  if (!element)
    return;
  b.setLoc(op.getLoc());
  b.setInsertionPoint(op);
  location = formatLocation(op.getLoc());
  Value zero = getConstant(0);
  Value bytes = getConstant(element->size);
  auto compare = [&](arith::CmpIPredicate predicate, Value value) {
    return b.createOrFold<arith::CmpIOp>(predicate, value, zero);
  };
  // Saturated, so that a later zero undoes an overflow.
  Value signs = zero;
  auto dynamicSize = op.getDynamicSizes().begin();
  for (int64_t size : type.getShape()) {
    Value factor =
        ShapedType::isDynamic(size) ? toI64(*dynamicSize++) : getConstant(size);
    SmallVector<Value, 2> product;
    b.createOrFold<arith::MulUIExtendedOp>(product, bytes, factor);
    bytes = b.createOrFold<arith::SelectOp>(
        compare(arith::CmpIPredicate::eq, product[1]), product[0],
        getConstant(-1));
    signs = b.createOrFold<arith::OrIOp>(signs, factor);
  }
  Value fits = compare(arith::CmpIPredicate::sge,
                       b.createOrFold<arith::OrIOp>(signs, bytes));
  if (!matchPattern(fits, m_One()))
    require(fits, "devmemHookAssertion", [&] {
      return getString("the size of the buffer is negative or overflows");
    });

  b.setInsertionPointAfter(op);
  Value address = toI64(memref::ExtractAlignedPointerAsIndexOp::create(b, op));
  Value allocated =
      b.createOrFold<arith::OrIOp>(compare(arith::CmpIPredicate::ne, address),
                                   compare(arith::CmpIPredicate::eq, bytes));
  require(allocated, "devmemHookNullMalloc", [&] { return bytes; });
}

/// A kernel's own assertion would end all use of CUDA in the process. So a
/// thread that fails one raises the queue's alarm, and stops.
void GuardBuilder::guard(gpu::LaunchOp op) {
  SmallVector<cf::AssertOp> assertions(op.getBody().getOps<cf::AssertOp>());
  if (assertions.empty())
    return;
  b.setLoc(op.getLoc());
  b.setInsertionPoint(op);
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  Value alarm = callRuntime("devmemQueueGetAlarm", pointer);
  Value hasAlarm = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, alarm,
                                        LLVM::ZeroOp::create(b, pointer));
  for (cf::AssertOp assertion : assertions) {
    b.setInsertionPoint(op);
    // Outlining would move a constant, and so its string, to the device.
    Value message =
        LLVM::PtrToIntOp::create(b, b.getI64Type(),
                                 getString(formatLocation(assertion.getLoc()) +
                                           ": " + assertion.getMsg().str()));
    Block *before = assertion->getBlock();
    Block *check = before->splitBlock(assertion);
    Block *raise = b.createBlock(check);
    LLVM::StoreOp::create(b, message, alarm);
    gpu::TerminatorOp::create(b);
    b.setInsertionPointToEnd(before);
    // True is the greater.
    cf::CondBranchOp::create(b,
                             arith::CmpIOp::create(b, arith::CmpIPredicate::ugt,
                                                   hasAlarm,
                                                   assertion.getArg()),
                             raise, check);
  }
  // A launch on the queue is checked at the next wait.
  if (op.getAsyncToken())
    return;
  b.setInsertionPointAfter(op);
  location = formatLocation(op.getLoc());
  Value status = callRuntime("devmemQueueWait", b.getI32Type());
  require(arith::CmpIOp::create(b, arith::CmpIPredicate::eq, status,
                                arith::ConstantIntOp::create(b, 0, 32)),
          "devmemHookAssertion",
          [&] { return callRuntime("devmemGetLastError", pointer); });
}

void mlir::devmem::insertGuards(ModuleOp module) {
  module.getContext()
      ->loadDialect<arith::ArithDialect, cf::ControlFlowDialect,
                    LLVM::LLVMDialect>();
  SmallVector<Operation *> ops;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->hasAttr(kMappedAttrName) &&
        !op->getParentOp()->hasTrait<OpTrait::SingleBlock>())
      ops.push_back(op);
    if (op != module &&
        isa<ModuleOp, gpu::GPUModuleOp, gpu::LaunchOp, omp::TargetOp>(op))
      return WalkResult::skip();
    if (isa<cf::AssertOp, memref::AllocOp>(op) &&
        !op->getParentOp()->hasTrait<OpTrait::SingleBlock>())
      ops.push_back(op);
    return WalkResult::advance();
  });
  // Backwards, so that each split moves only the ops up to the last one.
  GuardBuilder builder(module);
  for (Operation *op : llvm::reverse(ops)) {
    if (auto alloc = dyn_cast<memref::AllocOp>(op))
      builder.guard(alloc);
    else if (auto launch = dyn_cast<gpu::LaunchOp>(op))
      builder.guard(launch);
    else
      builder.guard(cast<cf::AssertOp>(op));
  }
}
