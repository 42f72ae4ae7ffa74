//===- Control.cpp - Loops, branches and assertions in C ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Writer.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::devmem::c;
namespace c = mlir::devmem::c;

void c::defineFailure(Writer &writer) {
  writer.define("DEVMEM_FAIL", R"c(
#if !defined(DEVMEM_FAIL) && defined(__GNUC__)
#define DEVMEM_FAIL(message) __builtin_trap()
#elif !defined(DEVMEM_FAIL)
#define DEVMEM_FAIL(message) for (;;) {}
#endif
)c");
}

/// Writes `region`, and assigns what it yields to `variables`.
static LogicalResult writeAndAssign(Writer &writer, Region &region,
                                    ValueRange variables) {
  FailureOr<Operation *> exit = writeRegion(writer, region);
  if (failed(exit))
    return failure();
  writer.assign(variables, writer.get((*exit)->getOperands()));
  return success();
}

/// The same in a new block of `target`, which is a region of an `emitc.if`.
static LogicalResult writeArm(Writer &writer, Region &region, Region &target,
                              ValueRange variables) {
  OpBuilder::InsertionGuard guard(writer);
  writer.createBlock(&target);
  writer.setInsertionPoint(emitc::YieldOp::create(writer));
  return writeAndAssign(writer, region, variables);
}

static emitc::IfOp createEmptyIf(Writer &writer, Value condition) {
  return emitc::IfOp::create(writer, condition, /*addThenBlock=*/false,
                             /*addElseBlock=*/false);
}

static Parts declareFor(Writer &writer, ValueRange values) {
  return writer.declare(writer.getPartTypes(values.getTypes()));
}

static LogicalResult write(Writer &writer, scf::IfOp op) {
  Parts results = declareFor(writer, op.getResults());
  emitc::IfOp branch =
      createEmptyIf(writer, writer.getScalar(op.getCondition()));
  for (auto [from, to] : llvm::zip(op->getRegions(), branch->getRegions()))
    if (!from.empty() && failed(writeArm(writer, from, to, results)))
      return failure();
  writer.set(op.getResults(), writer.read(results));
  return success();
}

static LogicalResult write(Writer &writer, scf::IndexSwitchOp op) {
  Parts results = declareFor(writer, op.getResults());
  Value selector = writer.getScalar(op.getArg());
  // The cases are signed.
  selector = writer.convert(
      selector, writer.getIntegerType(getWidth(selector.getType())));
  auto branch = emitc::SwitchOp::create(writer, selector, op.getCasesAttr(),
                                        op.getNumCases());
  for (auto [from, to] : llvm::zip(op->getRegions(), branch->getRegions()))
    if (failed(writeArm(writer, from, to, results)))
      return failure();
  writer.set(op.getResults(), writer.read(results));
  return success();
}

/// Opens a C loop for `op`, and gives its counter. C's own never wraps.
static Value openLoop(Writer &writer, scf::ForOp op) {
  Value lower = writer.getScalar(op.getLowerBound());
  Value upper = writer.getScalar(op.getUpperBound());
  Value step = writer.getScalar(op.getStep());
  Type type = lower.getType();
  auto open = [&](Value first, Value end, Value increment) {
    auto loop = emitc::ForOp::create(writer, first, end, increment);
    writer.setInsertionPointToStart(loop.getBody());
    return loop.getInductionVar();
  };
  auto isSmall = [&](Value value) {
    return writer.getInteger(value).value_or(UINT64_MAX) <=
           uint64_t(llvm::maxIntN(getWidth(type)));
  };
  if (isSmall(lower) && isSmall(upper) && isSmall(step))
    return open(lower, upper, step);

  auto apply = [&](StringRef row, Value a, Value b) {
    return applyScalar(writer, row, {a, b}, type);
  };
  Value end = apply(op.getUnsignedCmp() ? "maxui" : "maxsi", lower, upper);
  if (writer.getInteger(lower) == 0u && writer.getInteger(step) == 1u)
    return open(lower, end, step);
  Value trips = apply("ceildivui", apply("subi", end, lower), step);
  Value trip = open(writer.integer(type, 0), trips, writer.integer(type, 1));
  return apply("addi", lower, apply("muli", trip, step));
}

static LogicalResult write(Writer &writer, scf::ForOp op) {
  Parts carried = declareFor(writer, op.getResults());
  writer.assign(carried, writer.get(op.getInitArgs()));
  {
    OpBuilder::InsertionGuard guard(writer);
    writer.set(op.getInductionVar(), openLoop(writer, op));
    writer.set(op.getRegionIterArgs(), writer.read(carried));
    if (failed(writeAndAssign(writer, op.getRegion(), carried)))
      return failure();
  }
  writer.set(op.getResults(), writer.read(carried));
  return success();
}

/// Has `loop` go on while `variable` is true.
static void setCondition(Writer &writer, emitc::DoOp loop, Value variable) {
  writer.createBlock(&loop.getConditionRegion());
  auto test = emitc::ExpressionOp::create(writer, writer.getI1Type(), variable);
  emitc::YieldOp::create(writer, test.getResult());
  Block &body = test.createBody();
  writer.setInsertionPointToStart(&body);
  emitc::YieldOp::create(writer, writer.read(body.getArgument(0)).front());
}

static LogicalResult write(Writer &writer, scf::WhileOp op) {
  Parts carried = declareFor(writer, op.getInits());
  Parts results = declareFor(writer, op.getResults());
  Value goesOn = writer.declare(writer.getI1Type()).front();
  writer.assign(carried, writer.get(op.getInits()));
  {
    auto loop = emitc::DoOp::create(writer);
    OpBuilder::InsertionGuard guard(writer);
    setCondition(writer, loop, goesOn);
    writer.createBlock(&loop.getBodyRegion());
    writer.set(op.getBeforeArguments(), writer.read(carried));
    if (failed(writeRegion(writer, op.getBefore())))
      return failure();
    Parts passed = writer.get(op.getConditionOp().getArgs());
    Value condition = writer.getScalar(op.getConditionOp().getCondition());
    writer.assign(results, passed);
    writer.assign(goesOn, condition);
    writer.set(op.getAfterArguments(), passed);
    if (failed(writeArm(writer, op.getAfter(),
                        createEmptyIf(writer, condition).getThenRegion(),
                        carried)))
      return failure();
  }
  writer.set(op.getResults(), writer.read(results));
  return success();
}

static LogicalResult write(Writer &writer, cf::AssertOp op) {
  defineFailure(writer);
  Value fails = writer.pure<emitc::LogicalNotOp>(writer.getI1Type(),
                                                 writer.getScalar(op.getArg()));
  auto branch = emitc::IfOp::create(writer, fails);
  OpBuilder::InsertionGuard guard(writer);
  writer.setInsertionPointToStart(branch.getBody());
  writer.call("DEVMEM_FAIL",
              writer.literal(writer.getPointerType(), quote(op.getMsg())));
  return success();
}

static LogicalResult writeInline(Writer &writer, Operation *op) {
  FailureOr<Operation *> exit = writeRegion(writer, op->getRegion(0));
  if (failed(exit))
    return failure();
  writer.set(op->getResults(), writer.get((*exit)->getOperands()));
  return success();
}

Outcome c::writeControlOp(Writer &writer, Operation *op) {
  return TypeSwitch<Operation *, Outcome>(op)
      .Case<cf::AssertOp, scf::ForOp, scf::IfOp, scf::IndexSwitchOp,
            scf::WhileOp>([&](auto known) { return ::write(writer, known); })
      .Case<memref::AllocaScopeOp, scf::ExecuteRegionOp>(
          [&](Operation *) { return writeInline(writer, op); })
      .Default([](Operation *) { return std::nullopt; });
}
