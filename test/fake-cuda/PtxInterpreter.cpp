//===- PtxInterpreter.cpp - Runs kernels on the fake's memory -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Internal.h"
#include "Ptx.h"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdio>
#include <cstring>

using namespace devmem::cuda;
using namespace devmem::cuda::ptx;

/// Cuts a value to its type's width and extends it again.
static uint64_t extend(uint64_t value, Type type) {
  unsigned unused = 64 - type.bits;
  return type.kind == 's' ? int64_t(value << unused) >> unused
                          : value << unused >> unused;
}

template <typename To, typename From>
static To bitCast(From from) {
  To to{};
  std::memcpy(&to, &from, std::min(sizeof(To), sizeof(From)));
  return to;
}

static double toReal(uint64_t bits, Type type) {
  return type.bits == 32 ? bitCast<float>(bits) : bitCast<double>(bits);
}

template <typename T>
static unsigned compare(T a, T b) {
  return a < b ? Less : a == b ? Equal : a > b ? Greater : Unordered;
}

template <typename T>
static T saturate(T value) {
  return value > 0 ? std::min(value, T(1)) : 0;
}

template <typename T>
static uint64_t computeReal(const Instruction &op, T a, T b, T c) {
  auto result = [&](T value) {
    return bitCast<uint64_t>(op.saturates ? saturate(value) : value);
  };
  bool isNaN = op.propagatesNaN && (std::isnan(a) || std::isnan(b));
  // clang-format off
  switch (op.opcode) {
  case Opcode::Abs: return result(std::fabs(a));
  case Opcode::Add: return result(a + b);
  case Opcode::Div: return result(a / b);
  case Opcode::Ex2: return result(std::exp2(a));
  case Opcode::Fma: return result(std::fma(a, b, c));
  case Opcode::Max: return result(isNaN ? NAN : std::fmax(a, b));
  case Opcode::Min: return result(isNaN ? NAN : std::fmin(a, b));
  case Opcode::Mul: return result(a * b);
  case Opcode::Neg: return result(-a);
  case Opcode::Rcp: return result(1 / a);
  case Opcode::Rsqrt: return result(1 / std::sqrt(a));
  case Opcode::Setp: return (compare(a, b) & op.comparison) != 0;
  case Opcode::Sqrt: return result(std::sqrt(a));
  case Opcode::Sub: return result(a - b);
  default: fault("unknown floating-point instruction");
  }
  // clang-format on
}

static uint64_t computeInteger(const Instruction &op, uint64_t a, uint64_t b,
                               uint64_t c) {
  __extension__ using Wide = __int128;
  auto widen = [&](uint64_t value) {
    value = extend(value, op.type);
    return op.type.kind == 's' ? Wide(int64_t(value)) : Wide(value);
  };
  Wide x = widen(a), y = widen(b), product;
  __builtin_mul_overflow(x, y, &product);
  auto part = uint64_t(op.isHigh ? product >> op.type.bits : product);
  unsigned shift = std::min(uint32_t(b), op.type.bits);
  // clang-format off
  switch (op.opcode) {
  case Opcode::Abs: return x < 0 ? -x : x;
  case Opcode::Add: return a + b;
  case Opcode::And: return a & b;
  case Opcode::Bfe: return extend(x >> shift, {op.type.kind, uint8_t(c)});
  case Opcode::Div: return y ? x / y : -1;
  case Opcode::Mad: return part + c;
  case Opcode::Max: return std::max(x, y);
  case Opcode::Min: return std::min(x, y);
  case Opcode::Mul: return part;
  case Opcode::Neg: return -a;
  case Opcode::Not: return ~a;
  case Opcode::Or: return a | b;
  case Opcode::Rem: return y ? x % y : -1;
  case Opcode::Setp: return (compare(x, y) & op.comparison) != 0;
  case Opcode::Shl: return shift < 64 ? a << shift : 0;
  case Opcode::Shr: return x >> shift;
  case Opcode::Sub: return a - b;
  case Opcode::Xor: return a ^ b;
  default: fault("unknown integer instruction");
  }
  // clang-format on
}

static uint64_t convert(const Instruction &op, uint64_t bits) {
  Type from = op.sourceType, to = op.type;
  bits = extend(bits, from);
  if (from.kind != 'f' && to.kind != 'f')
    return extend(bits, to);
  // Holds every source value exactly.
  long double value = bits;
  if (from.kind == 'f')
    value = toReal(bits, from);
  else if (from.kind == 's')
    value = int64_t(bits);
  if (op.roundsToInteger)
    value = std::nearbyint(value);
  if (to.kind == 'f') {
    value = op.saturates ? saturate(value) : value;
    return to.bits == 32 ? bitCast<uint64_t>(float(value))
                         : bitCast<uint64_t>(double(value));
  }
  bool isSigned = to.kind == 's';
  long double limit = std::ldexp(1.0L, static_cast<int>(to.bits - isSigned));
  value = std::isnan(value)
              ? 0
              : std::clamp(value, isSigned ? -limit : 0, limit - 1);
  return isSigned ? int64_t(value) : uint64_t(value);
}

static uint64_t compute(const Instruction &op, uint64_t a, uint64_t b,
                        uint64_t c) {
  if (op.opcode == Opcode::Mov || op.opcode == Opcode::Cvta)
    return extend(a, op.type);
  if (op.opcode == Opcode::Selp)
    return c & 1 ? a : b;
  if (op.opcode == Opcode::Cvt)
    return convert(op, a);
  if (op.type.kind != 'f')
    return computeInteger(op, a, b, c);
  if (op.type.bits == 32)
    return computeReal(op, bitCast<float>(a), bitCast<float>(b),
                       bitCast<float>(c));
  return computeReal(op, bitCast<double>(a), bitCast<double>(b),
                     bitCast<double>(c));
}

namespace {
class Launch {
public:
  Launch(const Kernel &kernel) : kernel(kernel), registers(kernel.registers) {}

  void run(const LaunchConfig &config, const std::vector<uint64_t> &arguments) {
    std::copy(arguments.begin(), arguments.end(),
              registers.begin() + numSpecialRegisters);
    forEachIndex(&registers[6], config.grid, [&] {
      forEachIndex(&registers[0], config.block, [&] { runThread(); });
    });
    reportAccesses();
  }

private:
  /// Which bytes of one page the kernel has read (0) and written (1).
  static constexpr size_t pageSize = 4096;
  struct Page {
    bool touched[2][pageSize] = {};
  };

  /// `index` is three registers for the position, then three for the extent.
  template <typename Body>
  static void forEachIndex(uint64_t *index, const unsigned *extent, Body body) {
    std::copy_n(extent, 3, index + 3);
    for (index[2] = 0; index[2] < extent[2]; ++index[2])
      for (index[1] = 0; index[1] < extent[1]; ++index[1])
        for (index[0] = 0; index[0] < extent[0]; ++index[0])
          body();
  }

  char *access(DevicePtr address, size_t size, bool isWrite) {
    Allocation *owner = findAllocation(address);
    if (!owner || !owner->isAccessible || address % size ||
        address + size > owner->address + owner->size)
      fault("kernel " + kernel.name +
            " touches memory that is not allocated, or is misaligned");
    char *bytes = owner->backing
                      ? owner->backing->touch(address - owner->address, size)
                      : reinterpret_cast<char *>(address);
    size_t offset = reinterpret_cast<uintptr_t>(bytes) % pageSize;
    std::fill_n(pages[bytes - offset].touched[isWrite] + offset, size, true);
    return bytes;
  }

  void reportAccesses() {
    for (auto &[start, page] : pages) {
      for (bool isWrite : {false, true}) {
        bool *flags = page.touched[isWrite], *end = flags + pageSize;
        for (bool *to = flags, *from;
             (from = std::find(to, end, true)) < end;) {
          to = std::find(from, end, false);
          noteAccess(start + (from - flags), to - from, isWrite);
        }
      }
    }
  }

  void transfer(const Instruction &op) {
    bool isStore = op.opcode == Opcode::St;
    size_t count = op.operands.size() - 2, size = op.type.bits / 8;
    const unsigned *address = op.operands.data() + (isStore ? 0 : count);
    const unsigned *values = op.operands.data() + (isStore ? 2 : 0);
    char *bytes = access(registers[address[0]] + registers[address[1]],
                         count * size, isStore);
    for (size_t i = 0; i < count; ++i, bytes += size) {
      uint64_t &value = registers[values[i]];
      if (isStore) {
        std::memcpy(bytes, &value, size);
      } else {
        std::memcpy(&value, bytes, size);
        value = extend(value, op.type);
      }
    }
  }

  void evaluate(const Instruction &op) {
    auto source = [&](size_t i) {
      return i < op.operands.size() ? registers[op.operands[i]] : 0;
    };
    if (op.rounding != 'n')
      std::fesetround(op.rounding == 'z'   ? FE_TOWARDZERO
                      : op.rounding == 'm' ? FE_DOWNWARD
                                           : FE_UPWARD);
    registers[op.operands[0]] = compute(op, source(1), source(2), source(3));
    if (op.rounding != 'n')
      std::fesetround(FE_TONEAREST);
  }

  void runThread() {
    for (size_t next = 0; next < kernel.code.size();) {
      const Instruction &op = kernel.code[next++];
      if (op.guard >= 0 && bool(registers[op.guard] & 1) == op.isGuardNegated)
        continue;
      if (op.opcode == Opcode::Ret)
        return;
      if (op.opcode == Opcode::Bra)
        next = registers[op.operands[0]];
      else if (op.opcode == Opcode::Ld || op.opcode == Opcode::St)
        transfer(op);
      else
        evaluate(op);
    }
  }

  const Kernel &kernel;
  std::vector<uint64_t> registers;
  std::map<const char *, Page> pages;
};
} // namespace

void ptx::run(const Kernel &kernel, const LaunchConfig &config,
              const std::vector<uint64_t> &arguments) {
  if (kernel.unsupported.empty())
    return Launch(kernel).run(config, arguments);
  std::fprintf(stderr, "fake CUDA: kernel %s is not run, because of: %s\n",
               kernel.name.c_str(), kernel.unsupported.c_str());
}
