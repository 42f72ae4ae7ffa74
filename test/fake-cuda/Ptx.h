//===- Ptx.h - An interpreter for simple kernels ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Runs the scalar PTX that LLVM emits for loop nests, one thread after another,
// so that tests can check a kernel's results and every byte it touches. A
// kernel with any other instruction (barriers, shared memory, calls) is skipped
// with a message; only its pointer arguments are checked.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TEST_FAKE_CUDA_PTX_H
#define DEVMEM_TEST_FAKE_CUDA_PTX_H

#include "CudaDriver.h"

#include <string_view>
#include <vector>

namespace devmem::cuda::ptx {

// clang-format off
#define DEVMEM_PTX_OPCODES(X) \
  X(Abs) X(Add) X(And) X(Bfe) X(Bra) X(Cvt) X(Cvta) X(Div) X(Ex2) \
  X(Fma) X(Ld) X(Mad) X(Max) X(Min) X(Mov) X(Mul) X(Neg) X(Not) \
  X(Or) X(Rcp) X(Rem) X(Ret) X(Rsqrt) X(Selp) X(Setp) X(Shl) X(Shr) \
  X(Sqrt) X(St) X(Sub) X(Xor)
// clang-format on

enum class Opcode {
#define ENUMERATOR(name) name,
  DEVMEM_PTX_OPCODES(ENUMERATOR)
#undef ENUMERATOR
};

struct Type {
  /// One of 'b', 'u', 's' and 'f'.
  char kind = 0;
  unsigned bits = 0;
};

/// A comparison is the set of outcomes for which it holds.
enum Outcome : unsigned { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

struct Instruction {
  Opcode opcode = Opcode::Ret;
  Type type, sourceType;
  /// 'n', 'z', 'm' or 'p', as in `.rn`.
  char rounding = 'n';
  bool roundsToInteger = false, saturates = false, propagatesNaN = false;
  bool isWide = false, isHigh = false;
  unsigned comparison = 0;
  /// Registers. An address takes two, base and offset; a label holds its index.
  std::vector<unsigned> operands;
  int guard = -1;
  bool isGuardNegated = false;
};

struct Parameter {
  unsigned size;
  bool isPointer;
};

/// The registers begin with %tid, %ntid, %ctaid and %nctaid, three of each.
/// The parameters follow.
constexpr unsigned numSpecialRegisters = 12;

struct Kernel {
  std::string name;
  std::vector<Parameter> parameters;
  std::vector<Instruction> code;
  /// The registers' first values. Constants have registers too.
  std::vector<uint64_t> registers;
  /// The first statement that cannot be run, if there is one.
  std::string unsupported;
};

std::vector<Kernel> parse(std::string_view text);

void run(const Kernel &kernel, const LaunchConfig &config,
         const std::vector<uint64_t> &arguments);

} // namespace devmem::cuda::ptx

#endif // DEVMEM_TEST_FAKE_CUDA_PTX_H
