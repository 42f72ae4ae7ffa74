//===- Limits.cpp - A function's memory limits ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Limits.h"

#include "devmem/Analysis/BufferSizes.h"
#include "devmem/Packing/Table.h"

#include <map>

using namespace mlir;
using namespace mlir::devmem;

InFlightDiagnostic Limit::emitExcess(Location loc, int64_t need,
                                     const Twine &detail) const {
  return emitError(loc) << "need " << need << ", but " << name << " is "
                        << bytes << "; " << detail;
}

static void lower(std::optional<Limit> &limit, std::optional<Limit> other) {
  if (other && (!limit || other->bytes < limit->bytes))
    limit = other;
}

static std::optional<int64_t> readBytes(Attribute value) {
  if (auto text = dyn_cast<StringAttr>(value))
    return ::devmem::packing::parseBytes(text.getValue());
  auto number = dyn_cast<IntegerAttr>(value);
  if (!number || !number.getValue().isIntN(63) ||
      (!number.getType().isUnsignedInteger() && number.getValue().isNegative()))
    return std::nullopt;
  return number.getValue().getZExtValue();
}

/// Lowers `limit` to `value`, if there is one.
static LogicalResult readLimit(Location loc, StringRef name, Attribute value,
                               std::optional<Limit> &limit) {
  if (!value)
    return success();
  std::optional<int64_t> bytes = readBytes(value);
  if (!bytes)
    return emitError(loc) << "'" << name << "' must be a number of bytes, such "
                          << "as 1048576 or \"1MiB\", but is " << value;
  lower(limit, Limit{*bytes, name});
  return success();
}

static LogicalResult
takeLimit(ModuleOp module, const Calls &calls, StringRef optionName,
          StringRef option, StringRef attributeName,
          DenseMap<Operation *, std::optional<Limit>> &limits) {
  std::optional<Limit> common;
  if (!option.empty() &&
      failed(readLimit(module.getLoc(), optionName,
                       StringAttr::get(module.getContext(), option), common)))
    return failure();
  for (Calls::Node *node : calls.getBottomUpOrder()) {
    std::optional<Limit> limit = common;
    if (failed(readLimit(node->function.getLoc(), attributeName,
                         node->function->removeAttr(attributeName), limit)))
      return failure();
    if (limit)
      limits[node->function] = limit;
  }
  return success();
}

FailureOr<Limits> Limits::take(ModuleOp module, const Calls &calls,
                               const PlanPassOptions &options) {
  Limits limits;
  if (failed(takeLimit(module, calls, "max-buffer-bytes",
                       options.maxBufferBytes, kMaxBufferBytesAttrName,
                       limits.buffer)) ||
      failed(takeLimit(module, calls, "max-workspace-bytes",
                       options.maxWorkspaceBytes, kMaxWorkspaceBytesAttrName,
                       limits.workspace)))
    return failure();

  // From the tightest limit up, so that each function is reached once.
  std::multimap<int64_t, Calls::Node *> roots;
  for (Calls::Node *node : calls.getBottomUpOrder())
    if (std::optional<Limit> limit = limits.getBufferLimit(node->function))
      roots.emplace(limit->bytes, node);
  DenseSet<Calls::Node *> seen;
  for (Calls::Node *root : llvm::make_second_range(roots)) {
    Limit limit = *limits.getBufferLimit(root->function);
    for (SmallVector<Calls::Node *> stack = {root}; !stack.empty();) {
      Calls::Node *node = stack.pop_back_val();
      if (!node->function || !seen.insert(node).second)
        continue;
      limits.buffer[node->function] = limit;
      llvm::append_range(stack, node->callees);
    }
  }
  return limits;
}

LogicalResult mlir::devmem::enforceBufferLimit(const BufferFlow &flow,
                                               const CalleeEffects &callees,
                                               Limit limit) {
  const ProgramOrder &order = flow.getOrder();
  BufferSizes sizes(flow);
  Motion motion(flow, callees);
  std::string detail =
      ("for one buffer of @" + flow.getFunction().getName()).str();

  // Of the buffers that grow alike, in one block and between the same guards,
  // only the largest needs a check.
  struct Check {
    Operation *point, *largest;
    Monomial bytes;
  };
  SmallVector<Check> checks;
  std::map<std::pair<unsigned, SmallVector<unsigned, 2>>, size_t> alike;
  bool fits = true;
  for (Operation *op : flow.getAllocations()) {
    std::optional<Monomial> bytes = sizes.getBytes(op);
    if (!bytes || !order.isReachable(op->getBlock()))
      continue;
    if (bytes->isConstant()) {
      if (bytes->coefficient > limit.bytes) {
        limit.emitExcess(op->getLoc(), bytes->coefficient, detail);
        fits = false;
      }
      continue;
    }
    // A run-time check needs the host.
    if (flow.getCalls().isDeviceCode(op))
      continue;
    Operation *first = &op->getBlock()->front();
    if (motion.isAvoidable(op, first))
      first = op->getBlock()
                  ->findAncestorOpInBlock(*motion.getLastGuard(op))
                  ->getNextNode();
    unsigned start = order.getSpan(first).first;
    auto [entry, isNew] =
        alike.try_emplace({start, bytes->symbols}, checks.size());
    // An arena may be allocated well before this buffer, and run out of memory.
    if (isNew)
      checks.push_back(
          {sizes.getReadyPosition(*bytes) < start ? first : op, op, *bytes});
    Check &check = checks[entry->second];
    if (bytes->coefficient > check.bytes.coefficient)
      check = {check.point, op, *bytes};
  }

  for (const Check &check : checks) {
    OpBuilder builder(check.point);
    IRMapping copies;
    auto factors =
        llvm::map_to_vector(check.bytes.symbols, [&](unsigned symbol) {
          return sizes.materialize(builder, symbol,
                                   order.getSpan(check.point).first, copies);
        });
    Location loc = check.largest->getLoc();
    BoundOp::create(
        builder, loc,
        SizeOp::create(builder, loc, factors, check.bytes.coefficient),
        limit.bytes, limit.name, detail);
  }
  return success(fits);
}
