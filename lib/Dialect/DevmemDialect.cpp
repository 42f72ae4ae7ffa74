//===- DevmemDialect.cpp - Dialect, types and attributes ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Dialect/Devmem.h"

#include "MemoryDeclarations.h"
#include "mlir/IR/BuiltinOps.h"

#include "devmem/Dialect/ResultMarks.h"
#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::devmem;

#include "devmem/Dialect/DevmemDialect.cpp.inc"
#include "devmem/Dialect/DevmemEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "devmem/Dialect/DevmemAttrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "devmem/Dialect/DevmemTypes.cpp.inc"

namespace {

struct DevmemInliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

struct DevmemBytecode : BytecodeDialectInterface {
  DevmemBytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  /// Raise this when an op's encoding changes, and upgrade the older ones.
  static constexpr uint64_t kVersion = 1;

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(kVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version != kVersion) {
      reader.emitError() << "this bytecode has version " << version
                         << " of the devmem dialect, but only version "
                         << kVersion << " can be read";
      return nullptr;
    }
    return std::make_unique<DialectVersion>();
  }
};

} // namespace

void DevmemDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "devmem/Dialect/DevmemAttrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "devmem/Dialect/DevmemTypes.cpp.inc"
      >();
  registerOperations();
  addInterfaces<DevmemBytecode, DevmemInliner>();
}

Operation *DevmemDialect::materializeConstant(OpBuilder &builder,
                                              Attribute value, Type type,
                                              Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

static bool isResultMark(NamedAttribute attribute) {
  return attribute.getName() == kBorrowedAttrName ||
         attribute.getName() == kOwnedAttrName;
}

/// Verifies a dialect attribute on a function's argument or result.
static LogicalResult verifyMark(Operation *op, NamedAttribute attribute,
                                Type type) {
  StringRef name = attribute.getName();
  if (isResultMark(attribute) || name == kDistinctAttrName) {
    if (!isa<UnitAttr>(attribute.getValue()))
      return op->emitError() << "'" << name << "' takes no value, but has "
                             << attribute.getValue();
  } else if (name != DevmemDialect::getScopeAttrName()) {
    return op->emitError() << "unknown attribute " << attribute.getName();
  } else if (!isa<ScopeAttr>(attribute.getValue())) {
    return op->emitError() << "'" << name
                           << "' must be a #devmem.scope<...>, but is "
                           << attribute.getValue();
  }
  // Bufferization and lowering carry the mark along, to pointers and sizes too.
  if (!isa<BaseMemRefType, TensorType>(type) &&
      !isa_and_present<LLVM::LLVMDialect>(op->getDialect()))
    return op->emitError() << "'" << name
                           << "' marks a memref or a tensor, not " << type;
  return success();
}

static LogicalResult refuseResultMark(Operation *op, NamedAttribute attribute) {
  return op->emitError() << "'" << attribute.getName().getValue()
                         << "' belongs on a function's result";
}

static LogicalResult refuseDonation(Operation *op) {
  return op->emitError() << "'" << kDonatedToAttrName
                         << "' belongs on a function's argument";
}

LogicalResult
DevmemDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned index,
                                        NamedAttribute attribute) {
  if (isResultMark(attribute))
    return refuseResultMark(op, attribute);
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (attribute.getName() == kDonatedToAttrName)
    return function ? verifyDonation(function, index) : refuseDonation(op);
  return function
             ? verifyMark(op, attribute, function.getArgumentTypes()[index])
             : success();
}

LogicalResult DevmemDialect::verifyRegionResultAttribute(
    Operation *op, unsigned, unsigned index, NamedAttribute attribute) {
  if (attribute.getName() == kDonatedToAttrName)
    return refuseDonation(op);
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function)
    return success();
  if (attribute.getName() == kBorrowedAttrName &&
      function.getResultAttr(index, kOwnedAttrName))
    return op->emitError() << "result " << index << " cannot be both '"
                           << kBorrowedAttrName << "' and '" << kOwnedAttrName
                           << "'";
  return verifyMark(op, attribute, function.getResultTypes()[index]);
}

LogicalResult
DevmemDialect::verifyOperationAttribute(Operation *op,
                                        NamedAttribute attribute) {
  if (isResultMark(attribute))
    return refuseResultMark(op, attribute);
  if (attribute.getName() == kDonatedToAttrName)
    return refuseDonation(op);
  if (attribute.getName() == getScopeAttrName())
    return op->emitError() << "'" << getScopeAttrName()
                           << "' belongs on a function's argument or result";
  if (attribute.getName() != kMemoriesAttrName)
    return success();
  auto emitError = [&] {
    return mlir::emitError(op->getLoc())
           << "in '" << kMemoriesAttrName << "': ";
  };
  if (!isa<ModuleOp>(op))
    return emitError() << "it belongs on a module";
  return readMemories(attribute.getValue(), emitError);
}

Type PoolType::parse(AsmParser &parser) {
  if (parser.parseLess())
    return {};
  FailureOr<Scope> scope = FieldParser<Scope>::parse(parser);
  if (failed(scope))
    return {};
  bool native = succeeded(parser.parseOptionalComma());
  if ((native && parser.parseKeyword("native")) || parser.parseGreater())
    return {};
  return get(parser.getContext(), *scope, native);
}

void PoolType::print(AsmPrinter &printer) const {
  printer << '<' << stringifyScope(getScope())
          << (getNative() ? ", native>" : ">");
}
