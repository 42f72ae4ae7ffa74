//===- Emitter.h - Builds calls to helpers and vendors ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op's lowering has no control flow, since it may sit in a region of one
// block. Whatever branches is a helper function, written in the LLVM dialect in
// Helpers/*.mlir and copied into the module when something first refers to it.
// External functions are declared in the same files.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_CONVERSION_EMITTER_H
#define DEVMEM_LIB_CONVERSION_EMITTER_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Transforms/DialectConversion.h"

#include <mutex>

namespace mlir::devmem {

/// The symbols of some files of Helpers/, parsed at the first look-up. Threads
/// may share it, since they only clone what it gives.
class HelperLibrary {
public:
  explicit HelperLibrary(std::string text) : text(std::move(text)) {}

  /// The symbol must exist.
  Operation &lookup(StringAttr name);

private:
  std::string text;
  std::once_flag isParsed;
  OwningOpRef<ModuleOp> module;
  std::optional<SymbolTable> symbols;
};

/// Builds the LLVM dialect code of one devmem op.
class Emitter : public ImplicitLocOpBuilder {
public:
  Emitter(Operation *op, ConversionPatternRewriter &rewriter,
          HelperLibrary &library);

  /// Calls a function of the library.
  Value call(Type result, StringRef callee, ValueRange arguments);
  void call(StringRef callee, ValueRange arguments);
  /// Calls one of the runtime's, and reports its failure.
  void callChecked(StringRef callee, ValueRange arguments = {});
  /// Puts a symbol of the library into the module.
  void import(StringRef symbol) { findOrImport(symbol); }
  /// Calls a function by its address. A null `result` means void.
  Value callIndirect(Type result, Value callee, ValueRange arguments);
  /// Gives the address of a function or a global of the library.
  Value getAddress(StringRef symbol);

  /// Gives the lowered form of one of the op's operands; null stays null.
  Value getLowered(Value operand);
  /// Gives the op's source location as a C string.
  Value getLocationText();
  /// Gives a C string.
  Value getText(StringRef text);
  Value getI32(int32_t value);
  Value getI64(int64_t value);
  Value getNull();
  Type getPointerType();

  /// Fails if an error was reported, because a symbol's name is taken.
  LogicalResult getStatus() const { return status; }

private:
  Operation *findOrImport(StringRef symbol);
  void importReferences(Operation *helper);
  Value takeAddress(Operation *symbol);
  Operation *createCall(Operation *callee, Type functionType,
                        ValueRange arguments);

  Operation *op;
  ModuleOp module;
  ConversionPatternRewriter &rewriter;
  HelperLibrary &library;
  Value locationText;
  LogicalResult status = success();
};

} // namespace mlir::devmem

#endif // DEVMEM_LIB_CONVERSION_EMITTER_H
