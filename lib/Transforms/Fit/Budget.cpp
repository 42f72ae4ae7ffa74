//===- Budget.cpp - What the user asks of fit -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Budget.h"

#include "Planning/Limits.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::fit;

static std::optional<double> readPercent(Attribute value) {
  double percent = -1;
  if (auto text = dyn_cast<StringAttr>(value)) {
    StringRef digits = text.getValue().trim();
    digits.consume_back("%");
    if (digits.rtrim().getAsDouble(percent))
      return std::nullopt;
  } else if (auto real = dyn_cast<FloatAttr>(value)) {
    percent = real.getValueAsDouble();
  } else if (std::optional<int64_t> whole = readBytes(value)) {
    percent = *whole;
  }
  return percent >= 0 ? std::optional(percent / 100) : std::nullopt;
}

namespace {
/// What an option or an attribute has said so far.
struct Request {
  bool isWanted = false;
  Budget budget;

  LogicalResult readFit(Location loc, StringRef name, Attribute value) {
    if (!value)
      return success();
    isWanted = true;
    auto text = dyn_cast<StringAttr>(value);
    budget.bytes = readBytes(value);
    if (budget.bytes ||
        (text && text.getValue().trim().equals_insensitive("min")))
      return success();
    return emitError(loc) << "'" << name << "' must be \"min\" or a number of "
                          << "bytes, such as 1048576 or \"1MiB\", but is "
                          << value;
  }

  LogicalResult readExtraWork(Location loc, StringRef name, Attribute value) {
    if (!value || (budget.extraWork = readPercent(value)))
      return success();
    return emitError(loc) << "'" << name << "' must be a percentage of 0 or "
                          << "more, such as 10, but is " << value;
  }
};
} // namespace

FailureOr<Budgets> fit::readBudgets(ModuleOp module, const Calls &calls,
                                    StringRef fit, StringRef extraWork) {
  auto unlessEmpty = [&](StringRef text) {
    return text.empty() ? nullptr : StringAttr::get(module.getContext(), text);
  };
  Request common;
  if (failed(common.readFit(module.getLoc(), "fit", unlessEmpty(fit))) ||
      failed(common.readExtraWork(module.getLoc(), "extra-work",
                                  unlessEmpty(extraWork))))
    return failure();
  Budgets budgets;
  for (const Calls::Node *node : calls.getBottomUpOrder()) {
    Operation *function = node->function;
    Request own = common;
    own.isWanted &= !node->isInternal || node->callSites.empty();
    if (failed(own.readFit(function->getLoc(), kFitAttrName,
                           function->getAttr(kFitAttrName))) ||
        failed(own.readExtraWork(function->getLoc(), kExtraWorkAttrName,
                                 function->getAttr(kExtraWorkAttrName))))
      return failure();
    if (own.isWanted && !node->isDeviceCode)
      budgets[function] = own.budget;
  }
  return budgets;
}

bool fit::hasBudgetAttributes(ModuleOp module) {
  auto check = [](FunctionOpInterface function) {
    return function->hasAttr(kFitAttrName) ||
                   function->hasAttr(kExtraWorkAttrName)
               ? WalkResult::interrupt()
               : WalkResult::skip();
  };
  return module.walk<WalkOrder::PreOrder>(check).wasInterrupted();
}
