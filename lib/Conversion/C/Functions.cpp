//===- Functions.cpp - Functions and calls in C ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each function's body is a static C function of the parts of its values. The
// outside sees other types: a public function is a wrapper around its body, and
// a call of an external one converts in place.
//
//===----------------------------------------------------------------------===//

#include "Writer.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::devmem::c;
namespace c = mlir::devmem::c;

namespace {
/// The C types of all parts. A single result is returned; several go through
/// pointers, which follow the arguments.
struct Signature {
  SmallVector<Type> arguments, results;

  FunctionType getType(Builder &builder) const {
    if (results.size() < 2)
      return builder.getFunctionType(arguments, results);
    SmallVector<Type> all = arguments;
    for (Type result : results)
      all.push_back(emitc::PointerType::get(result));
    return builder.getFunctionType(all, {});
  }
};
} // namespace

static SmallVector<Type> getOutsideTypes(Writer &writer, TypeRange types) {
  Type size = writer.getType<emitc::SizeTType>();
  SmallVector<Type> all;
  for (Type type : types) {
    auto memref = dyn_cast<MemRefType>(type);
    if (!memref) {
      all.push_back(type.isIndex() ? size : type);
      continue;
    }
    all.push_back(
        emitc::PointerType::get(writer.getOutsideElementType(memref)));
    all.append(writer.getPartTypes(type).size() - 1 - writer.hasHeap(), size);
  }
  return all;
}

static Signature getInside(Writer &writer, func::FuncOp function) {
  return {writer.getPartTypes(function.getArgumentTypes()),
          writer.getPartTypes(function.getResultTypes())};
}

static Signature getOutside(Writer &writer, func::FuncOp function) {
  return {getOutsideTypes(writer, function.getArgumentTypes()),
          getOutsideTypes(writer, function.getResultTypes())};
}

/// Converts the parts of values of `types`, to the outside's or from those.
static Parts cross(Writer &writer, TypeRange types, ValueRange parts,
                   bool isOutward) {
  Parts crossed;
  for (Type type : types) {
    SmallVector<Type> inside = writer.getPartTypes(type);
    SmallVector<Type> outside = getOutsideTypes(writer, type);
    // The outside does not see the pointer to free.
    size_t hidden = inside.size() - outside.size();
    if (isOutward)
      parts = parts.drop_front(hidden);
    else if (hidden)
      crossed.push_back(writer.convert(parts.front(), inside.front()));
    for (auto [in, out] :
         llvm::zip(llvm::drop_begin(inside, hidden), outside)) {
      Value part = parts.front();
      parts = parts.drop_front();
      // An index keeps its sign where the widths differ.
      if (isa<emitc::SizeTType>(out))
        part = writer.convert(
            part, isOutward ? Type(writer.getIntegerType(getWidth(in)))
                            : writer.getType<emitc::PtrDiffTType>());
      crossed.push_back(writer.convert(part, isOutward ? out : in));
    }
  }
  return crossed;
}

static Parts createCall(Writer &writer, StringRef name, Parts operands,
                        TypeRange results) {
  if (results.size() < 2)
    return emitc::CallOp::create(writer, name, results, operands).getResults();
  Parts variables = writer.declare(results);
  for (auto [type, variable] : llvm::zip(results, variables))
    operands.push_back(emitc::AddressOfOp::create(
        writer, emitc::PointerType::get(type), variable));
  emitc::CallOp::create(writer, name, TypeRange(), operands);
  return writer.read(variables);
}

static void createReturn(Writer &writer, emitc::FuncOp function,
                         ValueRange parts) {
  if (parts.size() > 1)
    for (auto [pointer, part] :
         llvm::zip(function.getArguments().take_back(parts.size()), parts))
      writer.assign(emitc::SubscriptOp::create(
                        writer,
                        cast<TypedValue<emitc::PointerType>>(Value(pointer)),
                        writer.index(0))
                        .getResult(),
                    part);
  emitc::ReturnOp::create(writer, parts.size() == 1 ? parts.front() : Value());
}

static emitc::FuncOp createFunction(Writer &writer, StringRef name,
                                    const Signature &signature,
                                    StringRef specifier = "") {
  auto function =
      emitc::FuncOp::create(writer, name, signature.getType(writer));
  if (!specifier.empty()) {
    function.setSpecifiersAttr(writer.getStrArrayAttr(specifier));
    function.setPrivate();
  }
  return function;
}

LogicalResult c::declareFunction(Writer &writer, func::FuncOp function) {
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes())) {
    auto memref = dyn_cast<MemRefType>(type);
    bool isSeen = function.isExternal() || !function.isPrivate();
    if (writer.getPartTypes(type).empty() ||
        (isSeen && memref && isa<MemRefType>(memref.getElementType())))
      return refuse(function) << "its signature has the type " << type;
  }
  const std::string &name = writer.names[function.getSymNameAttr()];
  if (!function.isExternal()) {
    emitc::DeclareFuncOp::create(writer, name);
    return success();
  }
  if (writer.hasHeap() &&
      llvm::any_of(function.getResultTypes(), llvm::IsaPred<MemRefType>))
    return refuse(function)
           << "a pointer does not tell which allocation an external function's "
              "result lies in; have it fill an argument";
  createFunction(writer, name, getOutside(writer, function), "extern");
  return success();
}

static void defineWrapper(Writer &writer, func::FuncOp function) {
  Signature outside = getOutside(writer, function);
  // C wants an int of it, which need not be an int32_t.
  bool isMain = function.getName() == "main" && outside.arguments.empty() &&
                (outside.results.empty() ||
                 outside.results == ArrayRef<Type>(writer.getI32Type()));
  if (function.getName() == "main" && !isMain)
    emitWarning(function.getLoc(), "a hosted C compiler refuses a 'main' of "
                                   "this type; rename the function");
  Type status = writer.getType<emitc::OpaqueType>("int");
  emitc::FuncOp wrapper = createFunction(
      writer, function.getName(), isMain ? Signature{{}, {status}} : outside);
  OpBuilder::InsertionGuard guard(writer);
  writer.setInsertionPointToStart(wrapper.addEntryBlock());
  Parts results = createCall(writer, writer.names[function.getSymNameAttr()],
                             cross(writer, function.getArgumentTypes(),
                                   wrapper.getArguments(), /*isOutward=*/false),
                             getInside(writer, function).results);
  results =
      cross(writer, function.getResultTypes(), results, /*isOutward=*/true);
  if (isMain)
    results = {results.empty() ? writer.literal(status, "0")
                               : writer.convert(results.front(), status)};
  createReturn(writer, wrapper, results);
}

LogicalResult c::defineFunction(Writer &writer, func::FuncOp function) {
  emitc::FuncOp body =
      createFunction(writer, writer.names[function.getSymNameAttr()],
                     getInside(writer, function), "static");
  {
    OpBuilder::InsertionGuard guard(writer);
    writer.setInsertionPointToStart(body.addEntryBlock());
    writer.set(function.getArguments(), body.getArguments());
    FailureOr<Operation *> exit = writeRegion(writer, function.getBody());
    if (failed(exit))
      return failure();
    if (!isa<func::ReturnOp>(*exit))
      return refuse(*exit) << "there is no C for '" << (*exit)->getName()
                           << "'";
    createReturn(writer, body, writer.get((*exit)->getOperands()));
  }
  writer.setLoc(function.getLoc());
  if (!function.isPrivate())
    defineWrapper(writer, function);
  writer.dropUnused();
  return success();
}

static LogicalResult writeCall(Writer &writer, func::CallOp op) {
  auto callee = writer.symbols.lookup<func::FuncOp>(op.getCallee());
  const std::string &name = writer.names[callee.getSymNameAttr()];
  Parts operands = writer.get(op.getOperands());
  if (!callee.isExternal()) {
    writer.set(op.getResults(), createCall(writer, name, operands,
                                           getInside(writer, callee).results));
    return success();
  }
  Parts results = createCall(
      writer, name,
      cross(writer, op.getOperandTypes(), operands, /*isOutward=*/true),
      getOutside(writer, callee).results);
  writer.set(op.getResults(), cross(writer, op.getResultTypes(), results,
                                    /*isOutward=*/false));
  return success();
}

/// Calls the functions that upstream's lowering to LLVM does.
static LogicalResult writePrint(Writer &writer, vector::PrintOp op) {
  auto print = [&](StringRef kind, StringRef type, ValueRange operands = {}) {
    std::string name = "print" + kind.str();
    // The module's own declaration may differ in a sign.
    bool isDeclared = writer.names.lookup(writer.getStringAttr(name)) == name;
    writer.useLibrary(
        name, isDeclared ? "" : "void " + name + "(" + type.str() + ");");
    writer.call(name, operands);
  };
  if (Value source = op.getSource()) {
    Type type = source.getType();
    Value value = writer.getScalar(source);
    if (type.isFloat())
      print(type.isF32() ? "F32" : "F64", spell(type), value);
    else if (type.isIndex() || type.isUnsignedInteger())
      print("U64", "uint64_t", value);
    else
      print("I64", "int64_t",
            writer.convert(value, writer.getIntegerType(getWidth(type))));
  }
  if (std::optional<StringRef> text = op.getStringLiteral()) {
    print("String", "const char *",
          writer.literal(writer.getPointerType(), quote(*text)));
    return success();
  }
  using Punctuation = vector::PrintPunctuation;
  for (auto [punctuation, kind] : {std::pair(Punctuation::NewLine, "Newline"),
                                   std::pair(Punctuation::Comma, "Comma"),
                                   std::pair(Punctuation::Open, "Open"),
                                   std::pair(Punctuation::Close, "Close")})
    if (op.getPunctuation() == punctuation)
      print(kind, "void");
  return success();
}

Outcome c::writeCallOp(Writer &writer, Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return writeCall(writer, call);
  if (auto print = dyn_cast<vector::PrintOp>(op))
    return writePrint(writer, print);
  return std::nullopt;
}
