//===- Symbols.cpp - Names and globals in C -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Writer.h"

#include "Conversion/Freestanding.h"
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
    "(U?INT.*|SIZE|PTRDIFF|SIG_ATOMIC|WCHAR|WINT)_(MIN|MAX|C)|__.*__|"
    "(_[A-Z]|__builtin_|devmem_|DEVMEM_).*)$";
/// What a compiler may call of its own accord.
static constexpr StringLiteral kImplicitCalls[] = {"memcmp", "memcpy",
                                                   "memmove", "memset"};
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

LogicalResult c::verifyLibraryNames(const Writer &writer, ModuleOp module) {
  for (SymbolOpInterface symbol : module.getOps<SymbolOpInterface>()) {
    StringRef name = symbol.getName();
    if (!writer.usesLibrary(name) && !llvm::is_contained(kImplicitCalls, name))
      continue;
    bool isExternal = isDefinedElsewhere(symbol);
    if (isExternal && isa<func::FuncOp>(*symbol)
            ? writer.hasDefined(name)
            : isExternal || !symbol.isPrivate())
      return refuse(symbol) << "the C needs the name '" << name
                            << "' for a function of the library";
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

static bool areFinite(DenseElementsAttr elements) {
  return !elements.getElementType().isFloat() ||
         llvm::all_of(elements.getValues<APFloat>(),
                      [](const APFloat &value) { return value.isFinite(); });
}

static std::string formatInteger(APInt value, Type type) {
  value = value.zextOrTrunc(getWidth(type));
  if (type.isUnsignedInteger() || type.isInteger(1))
    return std::to_string(value.getZExtValue()) + "u";
  // The least has no constant, as its magnitude does not fit.
  return value.isMinSignedValue()
             ? std::to_string(value.getSExtValue() + 1) + " - 1"
             : std::to_string(value.getSExtValue());
}

/// As the initializer of an array of `element`.
static std::string formatElements(DenseElementsAttr elements, Type element) {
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
      text += formatInteger(elements.getValues<APInt>()[index], element);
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
  if (!writer.getScalarType(type.getElementType()) ||
      !type.getLayout().isIdentity())
    return refuse(global) << "it has the type " << type;
  if (failed(verifyPlacement(global)))
    return failure();
  Type element = writer.getOutsideElementType(type);
  if (global->hasAttr(kAddressAttrName))
    return success();
  Attribute initializer;
  if (!global.isExternal() && !global.isUninitialized()) {
    DenseElementsAttr elements = getElements(*global.getInitialValue());
    if (!elements)
      return refuse(global) << "its elements are not in the module, or are "
                               "not dense";
    // C has no constant for these, but does have one for their bits.
    if (!areFinite(elements)) {
      if (!global.isPrivate())
        return refuse(global)
               << "only a private global may hold an infinity or a NaN";
      element = writer.getIntegerType(getWidth(element), /*isSigned=*/false);
      elements = elements.bitcast(element);
    }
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
