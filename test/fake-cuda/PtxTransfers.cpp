//===- PtxTransfers.cpp - Moves, loads, stores and atomics ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PtxMemory.h"

namespace devmem::cuda::ptx {

static char *access(const Instruction &op, Thread &thread, unsigned operand,
                    unsigned size, Access kind) {
  uint64_t *r = thread.registers;
  return thread.memory->access(
      thread, op.space, r[op.operands[operand]] + r[op.operands[operand + 1]],
      size, kind);
}

template <typename T>
static void load(const Instruction &op, Thread &thread) {
  const char *bytes =
      access(op, thread, op.count, op.count * sizeof(T), Access::Read);
  for (unsigned i = 0; i < op.count; ++i) {
    T value;
    std::memcpy(&value, bytes + i * sizeof(T), sizeof(T));
    thread.registers[op.operands[i]] = uint64_t(value);
  }
}

template <typename T>
static void store(const Instruction &op, Thread &thread) {
  char *bytes = access(op, thread, 0, op.count * sizeof(T), Access::Write);
  for (unsigned i = 0; i < op.count; ++i)
    std::memcpy(bytes + i * sizeof(T), &thread.registers[op.operands[2 + i]],
                sizeof(T));
}

template <typename Signed>
static Handler getTransfer(bool isStore, bool isSigned) {
  using Unsigned = std::make_unsigned_t<Signed>;
  return isStore ? store<Unsigned> : isSigned ? load<Signed> : load<Unsigned>;
}

/// `atom` has a result before its address, and `red` has none.
template <bool HasResult>
static void update(const Instruction &op, Thread &thread) {
  uint64_t *r = thread.registers;
  unsigned size = op.type.getBytes();
  char *bytes = access(op, thread, HasResult, size, Access::Atomic);
  uint64_t old = 0, value = 0;
  std::memcpy(&old, bytes, size);
  for (unsigned shift = 0; shift < size * 8; shift += op.type.bits) {
    auto lane = [&](uint64_t bits) {
      return extend(bits, {'u', op.type.bits});
    };
    value |= lane(op.compute(lane(old >> shift),
                             lane(r[op.operands[2 + HasResult]] >> shift),
                             r[op.operands[3 + HasResult]]))
             << shift;
  }
  std::memcpy(bytes, &value, size);
  if (HasResult)
    r[op.operands[0]] = old;
}

static Selection selectAtomic(Mnemonic &mnemonic, Instruction &op) {
  using U = uint64_t;
  mnemonic.ignore({"noftz"});
  bool isSwap = mnemonic.take("cas");
  if (isSwap)
    op.compute = [](U old, U b, U c) { return old == b ? c : old; };
  else if (mnemonic.take("exch"))
    op.compute = [](U, U b, U) { return b; };
  else if (mnemonic.take("inc"))
    op.compute = [](U old, U b, U) { return old >= b ? 0 : old + 1; };
  else if (mnemonic.take("dec"))
    op.compute = [](U old, U b, U) { return !old || old > b ? b : old - 1; };
  for (const char *name : {"add", "min", "max", "and", "or", "xor"}) {
    if (!mnemonic.take(name))
      continue;
    Mnemonic arithmetic(name);
    (op.type.isReal() ? selectReal : selectInteger)(arithmetic, op);
  }
  if (!op.compute)
    return {};
  if (mnemonic.name == "red")
    return {update<false>, 3};
  return {update<true>, 4u + isSwap};
}

static uint64_t copy(uint64_t a, uint64_t, uint64_t) { return a; }

static uint64_t choose(uint64_t a, uint64_t b, uint64_t c) {
  return c & 1 ? a : b;
}

static void pack(const Instruction &op, Thread &thread) {
  uint64_t value = 0;
  for (unsigned i = 0; i < op.count; ++i)
    value |= extend(thread.registers[op.operands[i + 1]], op.sourceType)
             << i * op.sourceType.bits;
  thread.registers[op.operands[0]] = value;
}

static void unpack(const Instruction &op, Thread &thread) {
  uint64_t value = thread.registers[op.operands[op.count]];
  for (unsigned i = 0; i < op.count; ++i)
    thread.registers[op.operands[i]] = value >> i * op.sourceType.bits;
}

Selection selectPackedMove(Instruction &op, bool isUnpacking) {
  op.count = op.numOperands - 1;
  op.sourceType = {'b', uint8_t(op.type.bits / op.count)};
  if ((op.count != 2 && op.count != 4) || op.sourceType.bits < 8)
    return {};
  return {isUnpacking ? unpack : pack, op.numOperands};
}

static void toGeneric(const Instruction &op, Thread &thread) {
  uint64_t *r = thread.registers;
  r[op.operands[0]] = r[op.operands[1]] + getWindow(op.space);
}

static void fromGeneric(const Instruction &op, Thread &thread) {
  uint64_t *r = thread.registers;
  r[op.operands[0]] = r[op.operands[1]] - getWindow(op.space);
}

static Space takeSpace(Mnemonic &mnemonic) {
  if (mnemonic.take("shared") || mnemonic.take("shared::cta"))
    return Space::Shared;
  for (const char *name : {"local", "param", "param::entry", "param::func"})
    if (mnemonic.take(name))
      return Space::Local;
  mnemonic.ignore({"global", "const"});
  return Space::Generic;
}

static void startCopy(const Instruction &op, Thread &thread) {
  auto get = [&](unsigned index) {
    return thread.registers[op.operands[index]];
  };
  unsigned size = get(4);
  const char *source = thread.memory->access(
      thread, Space::Generic, get(2) + get(3), size, Access::Read);
  thread.memory->startCopy(thread, get(0) + get(1), {source, size});
}

static void commitCopies(const Instruction &, Thread &thread) {
  thread.memory->commitCopies(thread);
}

static void waitForCopies(const Instruction &op, Thread &thread) {
  thread.memory->waitForCopies(thread, thread.registers[op.operands[0]]);
}

static Selection selectAsynchronousCopy(Mnemonic &mnemonic) {
  if (mnemonic.take("commit_group"))
    return {commitCopies, 0};
  if (mnemonic.take("wait_group"))
    return {waitForCopies, 1};
  mnemonic.ignore({"ca", "cg"});
  if (mnemonic.take("shared") && mnemonic.take("global"))
    return {startCopy, 5};
  return {};
}

Selection selectTransfer(Mnemonic &mnemonic, Instruction &op) {
  std::string_view name = mnemonic.name;
  if (name == "cp" && mnemonic.take("async"))
    return selectAsynchronousCopy(mnemonic);
  if (!op.type.kind)
    return {};
  if (name == "mov")
    return selectFunction<copy>(op, 1);
  if (name == "selp")
    return selectFunction<choose>(op, 3);
  op.space = takeSpace(mnemonic);
  if (name == "cvta")
    return {mnemonic.take("to") ? fromGeneric : toGeneric, 2};

  // With one thread running at a time, order and caching make no difference.
  mnemonic.ignore({"volatile", "weak", "relaxed", "acquire", "release",
                   "acq_rel", "cta", "gpu", "sys", "nc", "ca", "cg", "cs", "lu",
                   "cv", "wb", "wt"});
  if (name == "atom" || name == "red")
    return selectAtomic(mnemonic, op);
  if (name != "ld" && name != "ldu" && name != "st")
    return {};
  op.count = mnemonic.take("v2")   ? 2
             : mnemonic.take("v4") ? 4
             : mnemonic.take("v8") ? 8
                                   : 1;
  unsigned size = op.type.getBytes();
  auto *get = size == 1   ? getTransfer<int8_t>
              : size == 2 ? getTransfer<int16_t>
              : size == 4 ? getTransfer<int32_t>
                          : getTransfer<int64_t>;
  return {size ? get(name == "st", op.type.kind == 's') : nullptr,
          op.count + 2u};
}

} // namespace devmem::cuda::ptx
