//===- Scalars.cpp - Arithmetic in C --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Writer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::devmem::c;
namespace c = mlir::devmem::c;

namespace {
/// The C of an `arith` or `math` op, in terms of its operands a, b and c. It is
/// defined for all of them, since MLIR's poison is harmless until it is used.
struct Row {
  StringLiteral name, result;
  /// Statements that come first.
  StringLiteral steps = "";
};
} // namespace

// $a and $b have at least 32 bits, as $W, so that C does not make them signed;
// $sa and $sb are signed; $ia and $ib are a float's bits. An operand has type
// $T, $B bits and the least normal value $M. $R is the result's type, $RU and
// $RS are that with at least 32 bits, and $H is half their range.
static constexpr StringLiteral kHighHalf =
    "uint64_t x = (uint32_t)a, y = (uint32_t)b, low = x * y;\n"
    "  uint64_t X = (uint64_t)a >> 32, Y = (uint64_t)b >> 32;\n"
    "  uint64_t mid = X * y + (low >> 32);\n"
    "  uint64_t high = $B < 64 ? low >> $B % 64\n"
    "      : X * Y + (mid >> 32) + (((uint32_t)mid + x * Y) >> 32);";
static constexpr Row kRows[] = {
    {"addi", "$a + $b"},
    {"subi", "$a - $b"},
    {"muli", "$a * $b"},
    {"andi", "$a & $b"},
    {"ori", "$a | $b"},
    {"xori", "$a ^ $b"},
    {"addui_extended", "$a + $b"},
    {"addui_extended_1", "$b > (~($W)0 >> (8 * sizeof($W) - $B)) - $a"},
    {"mului_extended", "$a * $b"},
    {"mului_extended_1", "high", kHighHalf},
    {"mulsi_extended", "$a * $b"},
    {"mulsi_extended_1", "high - ($sa < 0 ? $b : 0) - ($sb < 0 ? $a : 0)",
     kHighHalf},
    {"divui", "b ? $a / $b : 0"},
    {"remui", "b ? $a % $b : 0"},
    {"ceildivui", "a && b ? ($a - 1) / $b + 1 : 0"},
    {"divsi", "!b || $sb == -1 ? 0 - $a : ($W)($sa / $sb)"},
    {"remsi", "!b || $sb == -1 ? 0 : $sa % $sb"},
    {"floordivsi", "!b || $sb == -1 ? 0 - $a : ($W)($sa / $sb) - "
                   "($sa % $sb && ($sa < 0) != ($sb < 0))"},
    {"ceildivsi", "!b || $sb == -1 ? 0 - $a : ($W)($sa / $sb) + "
                  "($sa % $sb && ($sa < 0) == ($sb < 0))"},
    {"shli", "$b < $B ? $a << $b : 0"},
    {"shrui", "$b < $B ? $a >> $b : 0"},
    {"shrsi", "$b >= $B ? 0 : $sa < 0 ? ~(~($W)$sa >> $b) : $a >> $b"},
    {"maxui", "a > b ? a : b"},
    {"minui", "a < b ? a : b"},
    {"maxsi", "$sa > $sb ? a : b"},
    {"minsi", "$sa < $sb ? a : b"},
    {"absi", "$sa < 0 ? 0 - $a : $a"},
    {"ctlz", "n", "unsigned n = $B;\n  for ($W x = a; x; x >>= 1) --n;"},
    {"cttz", "n", "unsigned n = 0;\n  while (n < $B && !($a >> n & 1)) ++n;"},
    {"ctpop", "n", "unsigned n = 0;\n  for ($W x = a; x; x &= x - 1) ++n;"},
    {"extui", "a"},
    {"extsi", "$sa"},
    {"trunci", "a"},
    {"index_castui", "a"},
    {"index_cast", "$sa"},
    {"uitofp", "a"},
    {"sitofp", "$sa"},
    {"fptoui", "a > -1 && a < 2 * $H ? ($RU)a : 0"},
    {"fptosi", "a > -$H && a < $H ? ($RU)($RS)a : ($RU)$H"},
    {"extf", "a"},
    {"truncf", "a"},
    {"bitcast", "both.to", "union { $T from; $R to; } both = {a};"},
    {"negf", "-a"},
    {"absf", "$ia >> ($B - 1) ? -a : a"},
    {"copysign", "($ia ^ $ib) >> ($B - 1) ? -a : a"},
    {"maximumf", "a != a || a > b || (a == b && $ia < $ib) ? a : b"},
    {"minimumf", "a != a || a < b || (a == b && $ia > $ib) ? a : b"},
    {"maxnumf", "b != b || a > b ? a : b"},
    {"minnumf", "b != b || a < b ? a : b"},
    {"clampf", "a < b ? b : a > c ? c : a"},
    {"isnan", "a != a"},
    {"isinf", "a == a && a - a != 0"},
    {"isfinite", "a - a == 0"},
    {"isnormal", "a - a == 0 && (a >= $M || a <= -$M)"},
    {"sincos", "DEVMEM_MATH(sin$f)(a)"},
    {"sincos_1", "DEVMEM_MATH(cos$f)(a)"},
    {"rsqrt", "1 / DEVMEM_MATH(sqrt$f)(a)"},
    {"roundeven", "DEVMEM_MATH(rint$f)(a)"},
    {"powf", "DEVMEM_MATH(pow$f)(a, b)"},
    {"remf", "DEVMEM_MATH(fmod$f)(a, b)"},
    {"atan2", "DEVMEM_MATH(atan2$f)(a, b)"},
    {"fma", "DEVMEM_MATH(fma$f)(a, b, c)"},
    {"cmpi_eq", "a == b"},
    {"cmpi_ne", "a != b"},
    {"cmpi_ult", "a < b"},
    {"cmpi_ule", "a <= b"},
    {"cmpi_ugt", "a > b"},
    {"cmpi_uge", "a >= b"},
    {"cmpi_slt", "$sa < $sb"},
    {"cmpi_sle", "$sa <= $sb"},
    {"cmpi_sgt", "$sa > $sb"},
    {"cmpi_sge", "$sa >= $sb"},
    {"cmpf_false", "0"},
    {"cmpf_oeq", "a == b"},
    {"cmpf_one", "a < b || a > b"},
    {"cmpf_olt", "a < b"},
    {"cmpf_ole", "a <= b"},
    {"cmpf_ogt", "a > b"},
    {"cmpf_oge", "a >= b"},
    {"cmpf_ord", "a == a && b == b"},
    {"cmpf_ueq", "!(a < b || a > b)"},
    {"cmpf_une", "a != b"},
    {"cmpf_ult", "!(a >= b)"},
    {"cmpf_ule", "!(a > b)"},
    {"cmpf_ugt", "!(a <= b)"},
    {"cmpf_uge", "!(a < b)"},
    {"cmpf_uno", "a != a || b != b"},
    {"cmpf_true", "1"},
};

/// Those of one operand that C's library has by the same name.
static constexpr StringLiteral kLibraryFunctions[] = {
    "acos",  "acosh", "asin", "asinh", "atan",  "atanh", "cbrt",
    "ceil",  "cos",   "cosh", "erf",   "erfc",  "exp",   "exp2",
    "expm1", "floor", "log",  "log10", "log1p", "log2",  "round",
    "sin",   "sinh",  "sqrt", "tan",   "tanh",  "trunc"};
static constexpr Row kLibraryRow = {"", "DEVMEM_MATH($N$f)(a)"};

/// A builtin is an instruction where the target has one.
static constexpr StringLiteral kMathMacro = R"c(
#ifdef __GNUC__
#define DEVMEM_MATH(name) __builtin_##name
#else
#include <math.h>
#define DEVMEM_MATH(name) name
#endif
)c";

static const Row *findRow(StringRef name) {
  const Row *row =
      llvm::find_if(kRows, [&](const Row &row) { return row.name == name; });
  if (row != std::end(kRows))
    return row;
  return llvm::is_contained(kLibraryFunctions, name) ? &kLibraryRow : nullptr;
}

static std::string spellWide(Type type, bool isSigned) {
  return (isSigned ? "int" : "uint") +
         std::to_string(std::max(getWidth(type), 32u)) + "_t";
}

static std::string fillIn(StringRef text, StringRef name, Type operand,
                          Type result) {
  unsigned width = getWidth(operand);
  std::string wide = spellWide(operand, /*isSigned=*/false);
  std::string widen = width < 32 ? "(uint32_t)" : "";
  std::string sign =
      width == 1 ? "-(int32_t)" : "(int" + std::to_string(width) + "_t)";
  std::string bits = "((union { " + spell(operand) + " f; " + wide + " u; }){";
  return substitute(text,
                    {{"$a", widen + "a"},
                     {"$b", widen + "b"},
                     {"$sa", sign + "a"},
                     {"$sb", sign + "b"},
                     {"$ia", bits + "a}).u"},
                     {"$ib", bits + "b}).u"},
                     {"$f", operand.isF32() ? "f" : ""},
                     {"$B", std::to_string(width)},
                     {"$H", getWidth(result) == 64 ? "0x1p63f" : "0x1p31f"},
                     {"$M", operand.isF32() ? "0x1p-126f" : "0x1p-1022"},
                     {"$N", name.str()},
                     {"$RU", spellWide(result, /*isSigned=*/false)},
                     {"$RS", spellWide(result, /*isSigned=*/true)},
                     {"$R", spell(result)},
                     {"$T", spell(operand)},
                     {"$W", wide}});
}

Value c::applyScalar(Writer &writer, StringRef name, ValueRange operands,
                     Type result) {
  const Row &row = *findRow(name);
  Type type = operands.front().getType();
  std::string function = "devmem_" + name.str() + "_" + abbreviate(type);
  if (result != type)
    function += "_" + abbreviate(result);
  std::string text = "static inline $R " + function + "(";
  for (size_t index : llvm::seq(operands.size()))
    text += (index ? ", $T " : "$T ") + std::string(1, char('a' + index));
  text += ") {\n  " + row.steps.str() + (row.steps.empty() ? "" : "\n  ");
  // A conversion to bool would look at all bits.
  text += result.isInteger(1) ? "return (" + row.result.str() + ") & 1;\n}"
                              : "return ($R)(" + row.result.str() + ");\n}";
  text = fillIn(text, name, type, result);
  if (StringRef rest = StringRef(text).split("DEVMEM_MATH(").second;
      !rest.empty()) {
    writer.define("DEVMEM_MATH", kMathMacro);
    writer.useLibrary(rest.split(')').first);
  }
  writer.define(function, text);
  return writer.call(function, operands, result);
}

std::string c::formatFloat(const APFloat &value) {
  char text[64];
  value.convertToHexString(text, /*hexDigits=*/0, /*upperCase=*/false,
                           APFloat::rmNearestTiesToEven);
  return std::string(text) +
         (&value.getSemantics() == &APFloat::IEEEsingle() ? "f" : "");
}

static Value writeConstant(Writer &writer, TypedAttr attribute) {
  Type type = writer.getScalarType(attribute.getType());
  if (auto number = dyn_cast<IntegerAttr>(attribute))
    return writer.integer(type, number.getValue().getZExtValue());
  APFloat value = cast<FloatAttr>(attribute).getValue();
  if (value.isFinite())
    return writer.literal(type, value.isNegative()
                                    ? "(" + formatFloat(value) + ")"
                                    : formatFloat(value));
  return applyScalar(
      writer, "bitcast",
      writer.integer(writer.getIntegerType(getWidth(type), false),
                     value.bitcastToAPInt().getZExtValue()),
      type);
}

/// The ops that one of C's operators does, which read better than calls.
static Value writeOperator(Writer &writer, Operation *op) {
  Type type = writer.getScalarType(op->getResultTypes().front());
  if (op->getNumOperands() != 2 || getWidth(type) < 32)
    return nullptr;
  Value a = writer.getScalar(op->getOperand(0));
  Value b = writer.getScalar(op->getOperand(1));
  return TypeSwitch<Operation *, Value>(op)
      .Case<arith::AddIOp, arith::AddFOp>(
          [&](Operation *) { return writer.add(a, b); })
      .Case<arith::SubIOp, arith::SubFOp>(
          [&](Operation *) { return writer.pure<emitc::SubOp>(type, a, b); })
      .Case<arith::MulIOp, arith::MulFOp>(
          [&](Operation *) { return writer.multiply(a, b); })
      .Case(
          [&](arith::DivFOp) { return writer.pure<emitc::DivOp>(type, a, b); })
      .Default(Value());
}

static std::string getRowName(OpResult result) {
  Operation *op = result.getOwner();
  std::string name = op->getName().stripDialect().str();
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return name + "_" + stringifyEnum(compare.getPredicate()).str();
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return name + "_" + stringifyEnum(compare.getPredicate()).str();
  return result.getResultNumber() ? name + "_1" : name;
}

Outcome c::writeScalarOp(Writer &writer, Operation *op) {
  Parts parts;
  if (isa<ub::PoisonOp>(op)) {
    parts =
        writer.read(writer.declare(writer.getPartTypes(op->getResultTypes())));
  } else if (auto select = dyn_cast<arith::SelectOp>(op)) {
    for (auto [a, b] : llvm::zip(writer.get(select.getTrueValue()),
                                 writer.get(select.getFalseValue())))
      parts.push_back(writer.pure<emitc::ConditionalOp>(
          a.getType(), writer.getScalar(select.getCondition()), a, b));
  } else if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
                 op->getDialect()) ||
             op->getNumResults() == 0 ||
             !writer.getScalarType(op->getResultTypes().front())) {
    return std::nullopt;
  } else if (op->hasAttr("roundingmode")) {
    return refuse(op) << "it has a rounding mode";
  } else if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    parts = {writeConstant(writer, constant.getValue())};
  } else if (Value result = writeOperator(writer, op)) {
    parts = {result};
  } else {
    for (OpResult result : op->getResults()) {
      std::string row = getRowName(result);
      if (!findRow(row))
        return std::nullopt;
      parts.push_back(applyScalar(writer, row, writer.get(op->getOperands()),
                                  writer.getScalarType(result.getType())));
    }
  }
  writer.set(op->getResults(), parts);
  return success();
}
