//===- PtxInstruction.h - Decoded instructions ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TEST_FAKE_CUDA_PTXINSTRUCTION_H
#define DEVMEM_TEST_FAKE_CUDA_PTXINSTRUCTION_H

#include "CudaDriver.h"

#include <cstring>
#include <string_view>
#include <vector>

namespace devmem::cuda::ptx {

struct Type {
  /// One of 'b', 'u', 's' and 'f', or 'h' for bfloat16, or 0 for none.
  char kind = 0;
  /// Of one lane. A predicate is a 'b' of one bit.
  uint8_t bits = 0;
  uint8_t lanes = 1;

  bool isReal() const { return kind == 'f' || kind == 'h'; }
  unsigned getBytes() const { return bits / 8 * lanes; }
};
Type parseType(std::string_view word);

/// Global memory and constants have generic addresses. Parameters are local.
enum class Space : uint8_t { Generic, Shared, Local, Module };

/// Where a space lies among generic addresses: above any that the host has.
constexpr uint64_t getWindow(Space space) { return uint64_t(space) << 60; }

/// A comparison is the set of outcomes for which it holds.
enum Outcome : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

/// The first registers of every kernel. The last four have x, y and z.
enum Register : uint32_t {
  Zero,
  Sink,
  Carry,
  LaneId,
  ThreadId,
  BlockSize = ThreadId + 3,
  BlockId = BlockSize + 3,
  GridSize = BlockId + 3,
  NumFixedRegisters = GridSize + 3
};

struct Instruction;
class Memory;

struct Thread {
  /// The bits above a value's width are arbitrary.
  uint64_t *registers;
  char *local;
  Memory *memory;
  const Instruction *code;
  /// Null once the thread has ended, or waits at `barrier`.
  const Instruction *next;
  const Instruction *barrier;
  unsigned index;
};

using Handler = void (*)(const Instruction &, Thread &);
using Compute = uint64_t (*)(uint64_t, uint64_t, uint64_t);

struct Instruction {
  static constexpr unsigned maxOperands = 10;

  Handler run = nullptr;
  /// It is skipped if the guard's lowest bit is `skipsOn`.
  uint32_t guard = Zero;
  uint8_t skipsOn = 1;
  /// Registers. An address takes two, base and offset.
  uint32_t operands[maxOperands] = {};
  uint8_t numOperands = 0;
  /// The `q` of `p|q`.
  uint32_t secondResult = Sink;

  /// What the handlers that serve many instructions need to know.
  Compute compute = nullptr;
  Type type, sourceType;
  Space space = Space::Generic;
  /// 'n', 'z', 'm' or 'p', as in `.rn`.
  char rounding = 'n';
  uint8_t comparison = 0, count = 1;
  bool roundsToInteger = false, saturates = false, flushes = false;
  bool isRelu = false, readsCarry = false, writesCarry = false;
};

/// An instruction's name, and the modifiers that nothing has claimed yet.
struct Mnemonic {
  explicit Mnemonic(std::string_view text);

  /// Claims a modifier, if it is there.
  bool take(std::string_view modifier);
  void ignore(std::initializer_list<std::string_view> harmless);
  /// 0 if there is none.
  uint8_t takeComparison();

  std::string_view name;
  std::vector<std::string_view> modifiers;
  Type type, sourceType;
};

struct Selection {
  /// Null if the instruction is not one of this family's.
  Handler handler = nullptr;
  unsigned numOperands = 0;
};

/// Each family picks a handler once, and notes in `op` what the handler needs.
Selection selectControl(Mnemonic &mnemonic, Instruction &op);
Selection selectTransfer(Mnemonic &mnemonic, Instruction &op);
Selection selectInteger(Mnemonic &mnemonic, Instruction &op);
Selection selectReal(Mnemonic &mnemonic, Instruction &op);
Selection selectConversion(Mnemonic &mnemonic, Instruction &op);

/// For a `mov` whose operands show that it has a vector on one side.
Selection selectPackedMove(Instruction &op, bool isUnpacking);

/// The handlers of what the decoder itself emits. The operands of the driver's
/// functions are the local addresses of their result and arguments.
void branch(const Instruction &op, Thread &thread);
void endThread(const Instruction &op, Thread &thread);
void callAssertFail(const Instruction &op, Thread &thread);
void callPrintf(const Instruction &op, Thread &thread);

template <typename To, typename From>
To bitCast(From from) {
  To to{};
  std::memcpy(&to, &from,
              sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

/// Cuts a value to the width of one lane and extends it again.
inline uint64_t extend(uint64_t value, Type type) {
  unsigned unused = 64 - type.bits;
  return type.kind == 's' ? int64_t(value << unused) >> unused
                          : value << unused >> unused;
}

template <typename T>
uint8_t compare(T a, T b) {
  return a < b ? Less : a == b ? Equal : a > b ? Greater : Unordered;
}

/// The handler of an instruction that is a function of its sources alone.
template <Compute F>
void apply(const Instruction &op, Thread &thread) {
  uint64_t *r = thread.registers;
  r[op.operands[0]] =
      F(r[op.operands[1]], r[op.operands[2]], r[op.operands[3]]);
}

template <Compute F>
Selection selectFunction(Instruction &op, unsigned numSources) {
  op.compute = F;
  return {apply<F>, numSources + 1};
}

/// A row of a table of such instructions.
struct Operation {
  Selection select(Instruction &op) const {
    op.compute = compute;
    return {handler, numSources + 1};
  }

  std::string_view name;
  Compute compute;
  Handler handler;
  unsigned numSources;
};

template <Compute F>
constexpr Operation define(std::string_view name, unsigned numSources) {
  return {name, F, apply<F>, numSources};
}

} // namespace devmem::cuda::ptx

#endif // DEVMEM_TEST_FAKE_CUDA_PTXINSTRUCTION_H
