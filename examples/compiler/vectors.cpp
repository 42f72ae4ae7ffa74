//===- vectors.cpp - A small compiler that is built on devmem -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Usage: vectors PROGRAM [PIPELINE-OPTIONS]
//
// A program is an expression on vectors of 1000 integers, in postfix form. `i`
// is 0, 1, 2 and so on, a number is repeated, and `+` and `*` are elementwise.
// The compiler gives each value a buffer, and leaves the rest to devmem.
//
//===----------------------------------------------------------------------===//

#include "devmem/Dialect/Devmem.h"
#include "devmem/Jit/Executable.h"
#include "devmem/Jit/Lowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
namespace dm = mlir::devmem;

namespace {
/// Emits `@main`, which returns the sum of the program's elements and the
/// number of allocations that it took.
class Emitter {
public:
  explicit Emitter(ModuleOp module)
      : b(ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody())) {
    auto main = func::FuncOp::create(
        b, "main", b.getFunctionType({}, {b.getI64Type(), b.getIndexType()}));
    b.setInsertionPointToStart(main.addEntryBlock());
    host = arith::ConstantIntOp::create(b, -1, 32);
    zero = arith::ConstantIndexOp::create(b, 0);
    one = arith::ConstantIndexOp::create(b, 1);
    length = arith::ConstantIndexOp::create(b, kLength);
  }

  LogicalResult emit(StringRef program) {
    SmallVector<StringRef> words;
    llvm::SplitString(program, words);
    for (StringRef word : words)
      if (failed(emitWord(word)))
        return failure();
    if (stack.size() != 1)
      return b.emitError("the program must leave one value");
    Value sum = emitSum(stack.back());
    Value pool = dm::DefaultPoolOp::create(b, host, dm::Scope::Host,
                                           dm::PoolKind::Caching);
    Value count = dm::PoolStatOp::create(b, pool, dm::PoolStat::Allocations);
    func::ReturnOp::create(b, {sum, count});
    return success();
  }

private:
  LogicalResult emitWord(StringRef word) {
    if (word == "i") {
      push([&](Value i) {
        return arith::IndexCastOp::create(b, b.getI64Type(), i);
      });
    } else if (int64_t number; llvm::to_integer(word, number, 10)) {
      push([&](Value) { return arith::ConstantIntOp::create(b, number, 64); });
    } else if ((word == "+" || word == "*") && stack.size() >= 2) {
      Value right = stack.pop_back_val(), left = stack.pop_back_val();
      push([&](Value i) -> Value {
        Value x = memref::LoadOp::create(b, left, i);
        Value y = memref::LoadOp::create(b, right, i);
        if (word == "+")
          return arith::AddIOp::create(b, x, y);
        return arith::MulIOp::create(b, x, y);
      });
    } else {
      return b.emitError("unexpected '") << word << "'";
    }
    return success();
  }

  /// Pushes a new vector. Nothing frees it: the pipeline infers that.
  void push(function_ref<Value(Value index)> getElement) {
    Value buffer =
        dm::AllocOp::create(b, MemRefType::get({kLength}, b.getI64Type()), host,
                            dm::Scope::Host, /*dynamicSizes=*/ValueRange());
    auto loop = scf::ForOp::create(b, zero, length, one);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.getBody());
    Value i = loop.getInductionVar();
    memref::StoreOp::create(b, getElement(i), buffer, i);
    stack.push_back(buffer);
  }

  Value emitSum(Value buffer) {
    Value start = arith::ConstantIntOp::create(b, 0, 64);
    auto loop = scf::ForOp::create(b, zero, length, one, start);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.getBody());
    Value x = memref::LoadOp::create(b, buffer, loop.getInductionVar());
    Value sum = arith::AddIOp::create(b, loop.getRegionIterArg(0), x);
    scf::YieldOp::create(b, sum);
    return loop.getResult(0);
  }

  static constexpr int64_t kLength = 1000;
  ImplicitLocOpBuilder b;
  Value host, zero, one, length;
  SmallVector<Value> stack;
};
} // namespace

static LogicalResult run(StringRef program, StringRef pipelineOptions) {
  DialectRegistry registry;
  dm::registerJit(registry);
  MLIRContext context(registry);
  context.loadDialect<dm::DevmemDialect, func::FuncDialect, scf::SCFDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&context));
  if (failed(Emitter(*module).emit(program)))
    return failure();

  // A compiler with a back end of its own calls buildOpenMPPipeline instead.
  const dm::JitTarget &target = *dm::JitTarget::lookup("openmp");
  dm::JitLowering lowering(target);
  if (failed(lowering.manageMemory(*module, pipelineOptions)) ||
      failed(lowering.lowerToLLVM(*module, /*forExecutable=*/true)))
    return failure();
  dm::ExecutableOptions options;
  options.entries = {"main"};
  auto executable = dm::Executable::create(*module, target, options);
  if (!executable)
    return failure();

  ::devmem::jit::Slot results[2];
  ::devmem::jit::Frame frame(executable->getTraits(), /*stream=*/nullptr);
  if (auto error = frame.run(executable->getEntryPoint("main"), results))
    return emitError(module->getLoc(), error->message);
  llvm::outs() << "sum " << results[0].integer << ", allocations "
               << results[1].integer << '\n';
  return success();
}

int main(int argc, char **argv) {
  if (argc < 2 || argc > 3) {
    llvm::errs() << "usage: vectors PROGRAM [PIPELINE-OPTIONS]\n";
    return 2;
  }
  return failed(run(argv[1], argc > 2 ? argv[2] : ""));
}
