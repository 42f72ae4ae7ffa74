//===- PtxReals.cpp - Floating point, and conversions ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PtxInstruction.h"

#include <algorithm>
#include <cfenv>
#include <cmath>

namespace devmem::cuda::ptx {

using U = uint64_t;

//===----------------------------------------------------------------------===//
// Formats
//===----------------------------------------------------------------------===//

namespace {
/// Sets the host's rounding mode. The work within must be behind an indirect
/// call or a volatile variable, or the compiler may move it out.
class RoundingScope {
public:
  explicit RoundingScope(char rounding) : isSet(rounding != 'n') {
    if (isSet)
      std::fesetround(rounding == 'z'   ? FE_TOWARDZERO
                      : rounding == 'm' ? FE_DOWNWARD
                                        : FE_UPWARD);
  }
  ~RoundingScope() {
    if (isSet)
      std::fesetround(FE_TONEAREST);
  }

private:
  bool isSet;
};
} // namespace

static constexpr Type f16{'f', 16}, bf16{'h', 16};

static int getFractionBits(Type type) {
  return type.kind == 'h'  ? 7
         : type.bits == 16 ? 10
         : type.bits == 32 ? 23
                           : 52;
}

static double roundToInteger(double value, char rounding) {
  return rounding == 'n'   ? std::rint(value)
         : rounding == 'z' ? std::trunc(value)
         : rounding == 'm' ? std::floor(value)
                           : std::ceil(value);
}

static double decode(U bits, Type type) {
  if (type.bits == 64)
    return bitCast<double>(bits);
  if (type.bits == 32 || type.kind == 'h')
    return bitCast<float>(bits << (32 - type.bits));
  // With the fields in a float's places, only the exponent's bias is wrong.
  bool isFinite = (bits & 0x7c00) != 0x7c00;
  U single = (bits & 0x8000) << 16 | (bits & 0x7fff) << 13;
  return isFinite ? bitCast<float>(single) * 0x1p112
                  : bitCast<float>(single | 0x7f800000);
}

static U encodeHalf(double value, Type type, char rounding) {
  if (std::isnan(value))
    return 0x7fff;
  int fractionBits = getFractionBits(type);
  int minExponent = type.kind == 'h' ? -126 : -14;
  U sign = std::signbit(value) ? 0x8000 : 0;
  U infinity = 0x7fff >> fractionBits << fractionBits;
  if (std::isinf(value))
    return sign | infinity;
  int exponent =
      value == 0 ? minExponent : std::max(std::ilogb(value), minExponent);
  double significand =
      roundToInteger(std::ldexp(value, fractionBits - exponent), rounding);
  // The leading bit, and any carry out of it, add to the exponent's field.
  U magnitude =
      (U(exponent - minExponent) << fractionBits) + U(std::fabs(significand));
  bool staysFinite = rounding == 'z' || rounding == (sign ? 'p' : 'm');
  return sign | std::min(magnitude, infinity - staysFinite);
}

static U encode(double value, Type type, char rounding = 'n') {
  if (type.bits == 64)
    return bitCast<U>(value);
  if (type.bits == 16)
    return encodeHalf(value, type, rounding);
  RoundingScope scope(rounding);
  volatile double source = value;
  volatile auto result = float(source);
  return bitCast<U>(float(result));
}

static bool isSubnormal(U bits, Type type) {
  U magnitude = extend(bits, {'u', uint8_t(type.bits - 1)});
  return magnitude && !(magnitude >> getFractionBits(type));
}

static U flush(const Instruction &op, U bits, Type type) {
  return op.flushes && isSubnormal(bits, type) ? bits & U(1) << (type.bits - 1)
                                               : bits;
}

/// Applies .sat and .relu to one lane of a result.
static U clampResult(const Instruction &op, U bits) {
  if (op.saturates || op.isRelu) {
    double value = decode(bits, op.type);
    if (value <= 0 || (op.saturates && std::isnan(value)))
      return 0;
    if (op.saturates && value > 1)
      return encode(1, op.type);
  }
  return extend(bits, op.type);
}

static void takeModifiers(Mnemonic &mnemonic, Instruction &op) {
  for (std::string_view mode :
       {"rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"}) {
    if (!mnemonic.take(mode))
      continue;
    op.rounding = mode[1];
    op.roundsToInteger = mode.size() == 3;
  }
  op.flushes = mnemonic.take("ftz");
  op.saturates = mnemonic.take("sat");
  op.isRelu = mnemonic.take("relu");
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

namespace {
template <typename T>
struct Native {
  static T get(U bits) { return bitCast<T>(bits); }
  static U put(T value) { return bitCast<U>(value); }
  static constexpr U sign = U(1) << (sizeof(T) * 8 - 1);
};

/// Computed as doubles, which have bits enough to round twice without harm.
template <const Type &Format>
struct Half {
  static double get(U bits) { return decode(bits, Format); }
  static U put(double value) { return encodeHalf(value, Format, 'n'); }
  static constexpr U sign = 0x8000;
};

template <typename F>
struct Reals {
  static U add(U a, U b, U) { return F::put(F::get(a) + F::get(b)); }
  static U sub(U a, U b, U) { return F::put(F::get(a) - F::get(b)); }
  static U mul(U a, U b, U) { return F::put(F::get(a) * F::get(b)); }
  static U div(U a, U b, U) { return F::put(F::get(a) / F::get(b)); }
  static U fma(U a, U b, U c) {
    return F::put(std::fma(F::get(a), F::get(b), F::get(c)));
  }
  static U abs(U a, U, U) { return a & ~F::sign; }
  static U neg(U a, U, U) { return a ^ F::sign; }
  static U copysign(U a, U b, U) { return (a & F::sign) | (b & ~F::sign); }
  static U rcp(U a, U, U) { return F::put(1 / F::get(a)); }
  static U sqrt(U a, U, U) { return F::put(std::sqrt(F::get(a))); }
  static U rsqrt(U a, U, U) { return F::put(1 / std::sqrt(double(F::get(a)))); }
  static U ex2(U a, U, U) { return F::put(std::exp2(F::get(a))); }
  static U lg2(U a, U, U) { return F::put(std::log2(F::get(a))); }
  static U sin(U a, U, U) { return F::put(std::sin(F::get(a))); }
  static U cos(U a, U, U) { return F::put(std::cos(F::get(a))); }
  static U tanh(U a, U, U) { return F::put(std::tanh(F::get(a))); }

  /// -0 is less than +0.
  template <Outcome Wanted, bool PropagatesNaN>
  static U pick(U a, U b, U) {
    uint8_t outcome = compare(F::get(a), F::get(b));
    if (outcome == Unordered)
      return std::isnan(F::get(a)) == PropagatesNaN ? a : b;
    if (outcome == Equal)
      return Wanted == Less ? a | b : a & b;
    return outcome == Wanted ? a : b;
  }
};
} // namespace

/// The slower handler for pairs, and for modifiers that change the result.
static void applyModified(const Instruction &op, Thread &thread) {
  U *r = thread.registers;
  U result = 0;
  for (unsigned lane = 0; lane < op.type.lanes; ++lane) {
    auto source = [&](unsigned i) {
      return flush(op, r[op.operands[i]] >> lane * 16, op.type);
    };
    RoundingScope scope(op.rounding);
    U value = op.compute(source(1), source(2), source(3));
    result |= clampResult(op, flush(op, value, op.type)) << lane * 16;
  }
  r[op.operands[0]] = result;
}

static void setPredicate(const Instruction &op, Thread &thread) {
  U *r = thread.registers;
  auto holds = [&](unsigned shift) -> bool {
    auto source = [&](unsigned i) {
      return decode(flush(op, r[op.operands[i]] >> shift, op.type), op.type);
    };
    return compare(source(1), source(2)) & op.comparison;
  };
  bool first = holds(0);
  r[op.secondResult] = op.type.lanes == 2 ? holds(16) : !first;
  r[op.operands[0]] = first;
}

enum Class : uint8_t { Normal = 1, Subnormal = 2, Infinite = 4, NaN = 8 };

static void testClass(const Instruction &op, Thread &thread) {
  U bits = thread.registers[op.operands[1]];
  double value = decode(bits, op.type);
  // PTX counts zero as normal.
  Class found = std::isnan(value)            ? NaN
                : std::isinf(value)          ? Infinite
                : isSubnormal(bits, op.type) ? Subnormal
                                             : Normal;
  thread.registers[op.operands[0]] = (found & op.comparison) != 0;
}

static Selection selectTest(Mnemonic &mnemonic, Instruction &op) {
  static constexpr std::pair<std::string_view, uint8_t> tests[] = {
      {"finite", Normal | Subnormal},
      {"infinite", Infinite},
      {"number", Normal | Subnormal | Infinite},
      {"notanumber", NaN},
      {"normal", Normal},
      {"subnormal", Subnormal}};
  for (auto [name, classes] : tests)
    if (mnemonic.take(name))
      op.comparison = classes;
  return {op.comparison ? testClass : nullptr, 2};
}

template <typename Format>
static Selection selectFor(Mnemonic &mnemonic, Instruction &op) {
  using R = Reals<Format>;
  static constexpr Operation operations[] = {
      define<R::add>("add", 2),
      define<R::sub>("sub", 2),
      define<R::mul>("mul", 2),
      define<R::div>("div", 2),
      define<R::fma>("fma", 3),
      define<R::fma>("mad", 3),
      define<R::abs>("abs", 1),
      define<R::neg>("neg", 1),
      define<R::copysign>("copysign", 2),
      define<R::rcp>("rcp", 1),
      define<R::sqrt>("sqrt", 1),
      define<R::rsqrt>("rsqrt", 1),
      define<R::ex2>("ex2", 1),
      define<R::lg2>("lg2", 1),
      define<R::sin>("sin", 1),
      define<R::cos>("cos", 1),
      define<R::tanh>("tanh", 1),
      define<R::template pick<Less, false>>("min", 2),
      define<R::template pick<Greater, false>>("max", 2),
      define<R::template pick<Less, true>>("min.NaN", 2),
      define<R::template pick<Greater, true>>("max.NaN", 2)};
  std::string name =
      std::string(mnemonic.name) + (mnemonic.take("NaN") ? ".NaN" : "");
  for (const Operation &operation : operations)
    if (operation.name == name)
      return operation.select(op);
  return {};
}

Selection selectReal(Mnemonic &mnemonic, Instruction &op) {
  if (!op.type.isReal())
    return {};
  takeModifiers(mnemonic, op);
  if (mnemonic.name == "testp")
    return selectTest(mnemonic, op);
  if (mnemonic.name == "setp") {
    op.comparison = mnemonic.takeComparison();
    return {op.comparison ? setPredicate : nullptr, 3};
  }
  mnemonic.ignore({"approx", "full"});
  auto *select = op.type.kind == 'h'  ? selectFor<Half<bf16>>
                 : op.type.bits == 16 ? selectFor<Half<f16>>
                 : op.type.bits == 32 ? selectFor<Native<float>>
                                      : selectFor<Native<double>>;
  Selection selection = select(mnemonic, op);
  if (selection.handler && (op.rounding != 'n' || op.flushes || op.saturates ||
                            op.isRelu || op.type.lanes == 2))
    selection.handler = applyModified;
  return selection;
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

static U getLargest(Type type) {
  return ~U(0) >> (64 - type.bits) >> (type.kind == 's');
}

static U integerToInteger(const Instruction &op, U bits) {
  bits = extend(bits, op.sourceType);
  if (!op.saturates)
    return extend(bits, op.type);
  if (op.sourceType.kind == 's' && int64_t(bits) < 0)
    return op.type.kind == 's' ? std::max(bits, ~getLargest(op.type)) : 0;
  return std::min(bits, getLargest(op.type));
}

static U integerToReal(const Instruction &op, U bits) {
  bits = extend(bits, op.sourceType);
  bool isNegative = op.sourceType.kind == 's' && int64_t(bits) < 0;
  U magnitude = isNegative ? -bits : bits;
  // For a narrower result, one bit stands for all that a double would drop.
  if (op.type.bits < 64 && magnitude >> 53 && magnitude & 0x7ff)
    magnitude = (magnitude & ~U(0x7ff)) | 0x800;
  volatile U source = magnitude;
  volatile double value = 0;
  if (magnitude) {
    RoundingScope scope(op.type.bits == 64 ? op.rounding : 'n');
    value = isNegative ? double(int64_t(-source)) : double(source);
  }
  return clampResult(op, encode(value, op.type, op.rounding));
}

/// In a conversion, .ftz concerns only single precision.
static double readReal(const Instruction &op, U bits) {
  Type type = op.sourceType;
  double value = decode(type.bits == 32 ? flush(op, bits, type) : bits, type);
  return op.roundsToInteger ? roundToInteger(value, op.rounding) : value;
}

static U realToInteger(const Instruction &op, U bits) {
  double value = readReal(op, bits);
  U largest = getLargest(op.type);
  if (std::isnan(value))
    return op.sourceType.bits == 64 || op.type.bits == 64
               ? extend(U(1) << (op.type.bits - 1), op.type)
               : 0;
  if (value >= double(largest))
    return largest;
  if (op.type.kind != 's')
    return value > 0 ? U(value) : 0;
  return value <= double(int64_t(~largest)) ? ~largest : U(int64_t(value));
}

static U realToReal(const Instruction &op, U bits) {
  bits = encode(readReal(op, bits), op.type, op.rounding);
  return clampResult(op, op.type.bits == 32 ? flush(op, bits, op.type) : bits);
}

template <U (*Convert)(const Instruction &, U)>
static void convert(const Instruction &op, Thread &thread) {
  U *r = thread.registers;
  r[op.operands[0]] = Convert(op, r[op.operands[1]]);
}

static void convertPair(const Instruction &op, Thread &thread) {
  U *r = thread.registers;
  r[op.operands[0]] = realToReal(op, r[op.operands[1]]) << 16 |
                      realToReal(op, r[op.operands[2]]);
}

Selection selectConversion(Mnemonic &mnemonic, Instruction &op) {
  if (mnemonic.name != "cvt" || !op.sourceType.kind)
    return {};
  takeModifiers(mnemonic, op);
  if (op.type.lanes == 2)
    return {convertPair, 3};
  if (op.sourceType.isReal())
    return {op.type.isReal() ? convert<realToReal> : convert<realToInteger>, 2};
  return {op.type.isReal() ? convert<integerToReal> : convert<integerToInteger>,
          2};
}

} // namespace devmem::cuda::ptx
