//===- PtxIntegers.cpp - Integer and bit instructions ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PtxInstruction.h"

#include <algorithm>
#include <type_traits>

namespace devmem::cuda::ptx {
namespace {
using U = uint64_t;
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

/// The instructions on one type. Results may have any bits above their width.
template <typename T>
struct Integers {
  static constexpr unsigned bits = sizeof(T) * 8;
  static constexpr bool isSigned = std::is_signed_v<T>;
  static U zeroExtend(U a) { return std::make_unsigned_t<T>(a); }

  static U abs(U a, U, U) { return int64_t(T(a)) < 0 ? -a : a; }
  static U min(U a, U b, U) { return std::min(T(a), T(b)); }
  static U max(U a, U b, U) { return std::max(T(a), T(b)); }
  static U madWide(U a, U b, U c) { return U(T(a)) * U(T(b)) + c; }
  static U madHigh(U a, U b, U c) {
    return U(UnsignedWide(T(a)) * UnsignedWide(T(b)) >> bits) + c;
  }

  // The two cases that would trap on the host do not on a device.
  static U div(U a, U b, U) {
    return !T(b) ? ~U(0) : isSigned && T(b) == T(-1) ? -a : U(T(a) / T(b));
  }
  static U rem(U a, U b, U) {
    return !T(b) ? ~U(0) : isSigned && T(b) == T(-1) ? 0 : U(T(a) % T(b));
  }

  static U shl(U a, U b, U) {
    return uint32_t(b) < bits ? a << uint32_t(b) : 0;
  }
  static U shr(U a, U b, U) {
    return U(Wide(T(a)) >> std::min(uint32_t(b), bits));
  }
  static U cnot(U a, U, U) { return !T(a); }
  static U popc(U a, U, U) { return __builtin_popcountll(zeroExtend(a)); }
  static U clz(U a, U, U) {
    return T(a) ? __builtin_clzll(zeroExtend(a)) - (64 - bits) : bits;
  }
  static U bfind(U a, U, U) {
    return bits - 1 - clz(isSigned && int64_t(T(a)) < 0 ? ~a : a, 0, 0);
  }
  static U bfindShift(U a, U, U) {
    U position = bfind(a, 0, 0);
    return position < bits ? bits - 1 - position : position;
  }
  static U brev(U a, U, U) {
    U result = 0;
    for (unsigned i = 0; i < bits; ++i)
      result = result << 1 | (a >> i & 1);
    return result;
  }
  static U bfe(U a, U position, U length) {
    auto size = uint8_t(std::min<unsigned>(uint8_t(length), bits));
    return size ? extend(shr(a, uint8_t(position), 0),
                         {isSigned ? 's' : 'u', size})
                : 0;
  }

  static void setp(const Instruction &op, Thread &thread) {
    U *r = thread.registers;
    bool holds =
        compare(T(r[op.operands[1]]), T(r[op.operands[2]])) & op.comparison;
    r[op.operands[0]] = holds;
    r[op.secondResult] = !holds;
  }
};
} // namespace

static U add(U a, U b, U) { return a + b; }
static U sub(U a, U b, U) { return a - b; }
static U madLow(U a, U b, U c) { return a * b + c; }
static U neg(U a, U, U) { return -a; }
static U bitAnd(U a, U b, U) { return a & b; }
static U bitOr(U a, U b, U) { return a | b; }
static U bitXor(U a, U b, U) { return a ^ b; }
static U bitNot(U a, U, U) { return ~a; }

template <int Sign>
static U addSaturating(U a, U b, U) {
  return std::clamp<int64_t>(int32_t(a) + Sign * int64_t(int32_t(b)), INT32_MIN,
                             INT32_MAX);
}

static U join(U low, U high) { return high << 32 | uint32_t(low); }

template <bool IsLeft, bool Clamps>
static U funnelShift(U a, U b, U c) {
  unsigned shift = Clamps ? std::min(uint32_t(c), 32u) : c % 32;
  return IsLeft ? join(a, b) << shift >> 32 : join(a, b) >> shift;
}

static U permute(U a, U b, U selectors) {
  U result = 0;
  for (unsigned i = 0; i < 4; ++i, selectors >>= 4) {
    auto byte = int8_t(join(a, b) >> selectors % 8 * 8);
    result |= U(uint8_t(selectors & 8 ? byte >> 7 : byte)) << i * 8;
  }
  return result;
}

static void insertBits(const Instruction &op, Thread &thread) {
  U *r = thread.registers;
  uint8_t position = r[op.operands[3]], length = r[op.operands[4]];
  auto shl = [](U value, U shift) { return Integers<U>::shl(value, shift, 0); };
  U mask = shl(shl(1, length) - 1, position);
  r[op.operands[0]] =
      (r[op.operands[2]] & ~mask) | (shl(r[op.operands[1]], position) & mask);
}

/// One link of a carry chain. With `compute`, the first term is a product.
template <int Sign>
static void addWithCarry(const Instruction &op, Thread &thread) {
  U *r = thread.registers;
  U a = r[op.operands[1]], b = r[op.operands[2]];
  if (op.compute) {
    a = op.compute(a, b, 0);
    b = r[op.operands[3]];
  }
  Type type{'u', op.type.bits};
  Wide sum = extend(a, type) +
             Sign * (Wide(extend(b, type)) + (op.readsCarry ? r[Carry] : 0));
  r[op.operands[0]] = U(sum);
  if (op.writesCarry)
    r[Carry] = sum >> type.bits != 0;
}

static void applyToPairs(const Instruction &op, Thread &thread) {
  U *r = thread.registers;
  U a = r[op.operands[1]], b = r[op.operands[2]];
  r[op.operands[0]] =
      uint16_t(op.compute(a, b, 0)) | op.compute(a >> 16, b >> 16, 0) << 16;
}

/// A `mul` is a `mad` whose absent operand reads as zero.
template <typename T>
static Selection selectProduct(Mnemonic &mnemonic, Instruction &op,
                               unsigned numSources) {
  if (mnemonic.take("lo"))
    return selectFunction<madLow>(op, numSources);
  if (mnemonic.take("hi"))
    return selectFunction<Integers<T>::madHigh>(op, numSources);
  if (mnemonic.take("wide"))
    return selectFunction<Integers<T>::madWide>(op, numSources);
  return {};
}

static Selection selectFunnelShift(Mnemonic &mnemonic, Instruction &op) {
  bool isLeft = mnemonic.take("l"), clamps = mnemonic.take("clamp");
  mnemonic.ignore({"r", "wrap"});
  if (isLeft)
    return clamps ? selectFunction<funnelShift<true, true>>(op, 3)
                  : selectFunction<funnelShift<true, false>>(op, 3);
  return clamps ? selectFunction<funnelShift<false, true>>(op, 3)
                : selectFunction<funnelShift<false, false>>(op, 3);
}

template <typename T>
static Selection selectFor(Mnemonic &mnemonic, Instruction &op) {
  using I = Integers<T>;
  std::string_view name = mnemonic.name;
  op.readsCarry = name == "addc" || name == "subc" || name == "madc";
  op.writesCarry = mnemonic.take("cc");
  if (op.readsCarry || op.writesCarry) {
    if (name.substr(0, 3) == "mad" && selectProduct<T>(mnemonic, op, 3).handler)
      return {addWithCarry<1>, 4};
    return {name.substr(0, 3) == "sub" ? addWithCarry<-1> : addWithCarry<1>, 3};
  }
  if (name == "mul" || name == "mad")
    return selectProduct<T>(mnemonic, op, name == "mul" ? 2 : 3);
  if (name == "setp") {
    op.comparison = mnemonic.takeComparison();
    return {op.comparison ? I::setp : nullptr, 3};
  }
  if (name == "shf")
    return selectFunnelShift(mnemonic, op);
  if (name == "bfi")
    return {insertBits, 5};
  if (name == "bfind" && mnemonic.take("shiftamt"))
    return selectFunction<I::bfindShift>(op, 1);
  if ((name == "add" || name == "sub") && mnemonic.take("sat"))
    return name == "add" ? selectFunction<addSaturating<1>>(op, 2)
                         : selectFunction<addSaturating<-1>>(op, 2);

  static constexpr Operation functions[] = {
      define<add>("add", 2),      define<sub>("sub", 2),
      define<neg>("neg", 1),      define<I::abs>("abs", 1),
      define<I::div>("div", 2),   define<I::rem>("rem", 2),
      define<I::min>("min", 2),   define<I::max>("max", 2),
      define<bitAnd>("and", 2),   define<bitOr>("or", 2),
      define<bitXor>("xor", 2),   define<bitNot>("not", 1),
      define<I::cnot>("cnot", 1), define<I::shl>("shl", 2),
      define<I::shr>("shr", 2),   define<I::popc>("popc", 1),
      define<I::clz>("clz", 1),   define<I::bfind>("bfind", 1),
      define<I::brev>("brev", 1), define<I::bfe>("bfe", 3),
      define<permute>("prmt", 3)};
  for (const Operation &function : functions)
    if (function.name == name)
      return function.select(op);
  return {};
}

template <typename Signed>
static Selection selectForWidth(Mnemonic &mnemonic, Instruction &op) {
  return op.type.kind == 's'
             ? selectFor<Signed>(mnemonic, op)
             : selectFor<std::make_unsigned_t<Signed>>(mnemonic, op);
}

Selection selectInteger(Mnemonic &mnemonic, Instruction &op) {
  if (!op.type.kind || op.type.isReal() || op.type.bits == 8)
    return {};
  // Predicates have only the logical instructions, which work at any width.
  Selection selection =
      op.type.bits == 16   ? selectForWidth<int16_t>(mnemonic, op)
      : op.type.bits == 32 ? selectForWidth<int32_t>(mnemonic, op)
                           : selectForWidth<int64_t>(mnemonic, op);
  if (op.type.lanes == 2)
    selection.handler = op.compute ? applyToPairs : nullptr;
  return selection;
}

} // namespace devmem::cuda::ptx
