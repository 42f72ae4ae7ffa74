//===- Symbols.cpp - Names and globals in C -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Writer.h"

#include "Dialect/MemoryDeclarations.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::c;

/// What C, the three headers and devmem's definitions take.
static constexpr StringLiteral kReserved =
    "^(asm|auto|bool|break|case|char|const|continue|default|do|double|else|"
    "enum|extern|false|float|for|goto|if|inline|int|long|register|restrict|"
    "return|short|signed|sizeof|static|struct|switch|true|typedef|typeof|union|"
    "unsigned|void|volatile|while|NULL|offsetof|(size|ptrdiff|wchar|u?int.*)_t|"
    "(_[A-Z]|devmem_|DEVMEM_).*)$";
/// What mlir-translate calls variables, which would hide a symbol.
static constexpr StringLiteral kVariable = "^[i-z][0-9_]*[0-9]$";

static constexpr StringLiteral kPlacement = R"c(
#if !defined(DEVMEM_$NAME) && defined(__GNUC__)
#define DEVMEM_$NAME(value) __attribute__(($name(value)))
#elif !defined(DEVMEM_$NAME)
#error "define DEVMEM_$NAME(value) as this compiler writes that in front of a variable"
#endif
)c";

static bool isIdentifierPart(char letter) {
  return llvm::isAlnum(letter) || letter == '_';
}

static bool isDefinedElsewhere(SymbolOpInterface symbol) {
  auto global = dyn_cast<memref::GlobalOp>(*symbol);
  return global ? global.isExternal() : symbol.isDeclaration();
}

LogicalResult c::nameSymbols(Writer &writer, ModuleOp module) {
  llvm::Regex reserved(kReserved), variable(kVariable);
  llvm::StringSet<> taken;
  SmallVector<SymbolOpInterface> locals;
  for (SymbolOpInterface symbol : module.getOps<SymbolOpInterface>()) {
    StringRef name = symbol.getName();
    bool isExternal = isDefinedElsewhere(symbol);
    bool hasBody = isa<func::FuncOp>(*symbol) && !isExternal;
    taken.insert(name);
    if (!isa<func::FuncOp, memref::GlobalOp>(*symbol))
      continue;
    if (hasBody || (symbol.isPrivate() && !isExternal))
      locals.push_back(symbol);
    if (symbol.isPrivate() && !isExternal)
      continue;
    if (name.empty() || llvm::isDigit(name.front()) ||
        !llvm::all_of(name, isIdentifierPart) || reserved.match(name) ||
        (!hasBody && variable.match(name)))
      return refuse(symbol)
             << "the name '" << name << "' is no identifier, or is reserved";
    writer.names[symbol.getNameAttr()] = name;
  }
  for (SymbolOpInterface symbol : locals) {
    std::string stem = "local_" + symbol.getName().str();
    std::replace_if(stem.begin(), stem.end(), std::not_fn(isIdentifierPart),
                    '_');
    std::string name = stem;
    for (size_t number = taken.size(); !taken.insert(name).second; ++number)
      name = stem + "_" + std::to_string(number);
    writer.names[symbol.getNameAttr()] = name;
  }
  return success();
}

Value c::getAddress(Writer &writer, memref::GlobalOp global) {
  std::string place = writer.names[global.getSymNameAttr()];
  if (auto address = global->getAttrOfType<IntegerAttr>(kAddressAttrName))
    place =
        "0x" + llvm::toString(address.getValue(), 16, /*Signed=*/false) + "u";
  return writer.literal(writer.getPointerType(),
                        "((unsigned char *)" + place + ")");
}

/// Null if the elements have been left out of the file.
static DenseElementsAttr getElements(Attribute value) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (!resource)
    return dyn_cast<DenseElementsAttr>(value);
  const AsmResourceBlob *blob = resource.getRawHandle().getBlob();
  ShapedType type = resource.getType();
  if (!blob || type.getElementType().isIndex() ||
      int64_t(blob->getData().size()) !=
          type.getNumElements() *
              llvm::divideCeil(type.getElementTypeBitWidth(), 8))
    return nullptr;
  if (!type.getElementType().isInteger(1))
    return DenseElementsAttr::getFromRawBuffer(type, blob->getData());
  SmallVector<bool> flags(blob->getData().begin(), blob->getData().end());
  return DenseElementsAttr::get(type, ArrayRef(flags));
}

/// Gives an initializer. Floats for which C has no constant make `element` an
/// integer with their bits.
static std::string formatElements(DenseElementsAttr elements, Type &element) {
  if (element.isFloat() &&
      !llvm::all_of(elements.getValues<APFloat>(),
                    [](const APFloat &value) { return value.isFinite(); })) {
    element = IntegerType::get(element.getContext(), getWidth(element),
                               IntegerType::Unsigned);
    elements = elements.bitcast(element);
  }
  // C fills in the rest with zeros.
  if (elements.empty() ||
      (elements.isSplat() && llvm::all_of(elements.getRawData(),
                                          [](char byte) { return byte == 0; })))
    return "{0}";
  constexpr int64_t kPerLine = 8;
  std::string text = "{";
  for (int64_t index : llvm::seq(elements.getNumElements())) {
    text += index % kPerLine ? " " : "\n  ";
    if (element.isFloat())
      text += formatFloat(elements.getValues<APFloat>()[index]);
    else
      text += std::to_string(elements.getValues<APInt>()[index]
                                 .zextOrTrunc(getWidth(element))
                                 .getZExtValue()) +
              "u";
    text += ',';
  }
  return text + "\n}";
}

static void writePlacement(Writer &writer, StringRef name, const Twine &value) {
  std::string macro = "DEVMEM_" + name.upper();
  writer.define(macro, substitute(kPlacement, {{"$NAME", name.upper()},
                                               {"$name", name.str()}}));
  emitc::VerbatimOp::create(writer, (macro + "(" + value + ")").str());
}

LogicalResult c::writeGlobal(Writer &writer, memref::GlobalOp global) {
  MemRefType type = global.getType();
  Type element = writer.getScalarType(type.getElementType());
  if (!element || !type.getLayout().isIdentity())
    return refuse(global) << "it has the type " << type;
  if (global->hasAttr(kAddressAttrName))
    return success();
  Attribute initializer;
  if (!global.isExternal() && !global.isUninitialized()) {
    DenseElementsAttr elements = getElements(*global.getInitialValue());
    if (!elements)
      return refuse(global) << "its elements are not in the module, or are "
                               "not dense";
    initializer =
        writer.getAttr<emitc::OpaqueAttr>(formatElements(elements, element));
  }
  if (std::optional<uint64_t> alignment = global.getAlignment();
      alignment && !global.isExternal())
    writePlacement(writer, "aligned", Twine(*alignment));
  if (auto section = global->getAttrOfType<StringAttr>(kSectionAttrName))
    writePlacement(writer, "section", quote(section));
  emitc::GlobalOp::create(
      writer, writer.names[global.getSymNameAttr()],
      emitc::ArrayType::get({std::max<int64_t>(type.getNumElements(), 1)},
                            element),
      initializer, /*extern_specifier=*/global.isExternal(),
      /*static_specifier=*/global.isPrivate() && !global.isExternal(),
      /*const_specifier=*/global.getConstant());
  return success();
}
