//===- DevmemOps.cpp - Syntax and generated code of the ops ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Dialect/Devmem.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::devmem;

static ParseResult parseScopeBody(OpAsmParser &parser, ScopeAttr &scope) {
  if (parser.parseLParen())
    return failure();
  SMLoc loc = parser.getCurrentLocation();
  StringRef keyword;
  (void)parser.parseOptionalKeyword(&keyword);
  std::optional<Scope> value = symbolizeScope(keyword);
  if (!value)
    return parser.emitError(
        loc, "expected a scope: device, managed, pinned or host");
  scope = ScopeAttr::get(parser.getContext(), *value);
  return parser.parseRParen();
}

/// `scope(managed)`
static ParseResult parseScope(OpAsmParser &parser, ScopeAttr &scope) {
  return failure(parser.parseKeyword("scope") || parseScopeBody(parser, scope));
}

static void printScope(OpAsmPrinter &printer, Operation *, ScopeAttr scope) {
  printer << "scope(" << stringifyScope(scope.getValue()) << ')';
}

/// `scope(managed)`, or nothing for device scope.
static ParseResult parseRawScope(OpAsmParser &parser, ScopeAttr &scope) {
  if (succeeded(parser.parseOptionalKeyword("scope")))
    return parseScopeBody(parser, scope);
  scope = ScopeAttr::get(parser.getContext(), Scope::Device);
  return success();
}

static void printRawScope(OpAsmPrinter &printer, Operation *op,
                          ScopeAttr scope) {
  if (!scope || scope.getValue() == Scope::Device)
    return;
  printer << ' ';
  printScope(printer, op, scope);
}

/// `naive` or `caching`; a native pool's type already says what it is.
static ParseResult parsePoolKind(OpAsmParser &parser, PoolKindAttr &kind) {
  StringRef keyword = "native";
  (void)parser.parseOptionalKeyword(&keyword, {"naive", "caching", "native"});
  kind = PoolKindAttr::get(parser.getContext(), *symbolizePoolKind(keyword));
  return success();
}

static void printPoolKind(OpAsmPrinter &printer, Operation *,
                          PoolKindAttr kind) {
  if (kind.getValue() != PoolKind::Native)
    printer << ' ' << stringifyPoolKind(kind.getValue());
}

/// `from %pool`, `from native %pool` or nothing.
static ParseResult
parsePoolOperand(OpAsmParser &parser, ScopeAttr scope,
                 std::optional<OpAsmParser::UnresolvedOperand> &pool,
                 Type &type) {
  if (failed(parser.parseOptionalKeyword("from")))
    return success();
  bool native = succeeded(parser.parseOptionalKeyword("native"));
  type = PoolType::get(parser.getContext(), scope.getValue(), native);
  return parser.parseOperand(pool.emplace());
}

static void printPoolOperand(OpAsmPrinter &printer, Operation *, ScopeAttr,
                             Value pool, Type type) {
  if (pool)
    printer << (cast<PoolType>(type).getNative() ? " from native " : " from ")
            << pool;
}

#define GET_OP_CLASSES
#include "devmem/Dialect/DevmemOps.cpp.inc"

void DevmemDialect::registerOperations() {
  addOperations<
#define GET_OP_LIST
#include "devmem/Dialect/DevmemOps.cpp.inc"
      >();
}
