//===- Ptx.h - A PTX interpreter --------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Runs the scalar PTX that LLVM emits, so that tests can check a kernel's
// results and every byte it touches. Blocks run one after another, and so do
// the threads of a block between two barriers. Instructions marked .approx give
// exact results. There are no warp-level, matrix, texture or cluster
// instructions, and no indirect or recursive calls.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TEST_FAKE_CUDA_PTX_H
#define DEVMEM_TEST_FAKE_CUDA_PTX_H

#include "PtxInstruction.h"

#include <array>
#include <optional>

namespace devmem::cuda::ptx {

constexpr size_t maxStaticSharedBytes = 48 << 10;

struct Parameter {
  size_t offset, size;
  bool isPointer;
};

struct Kernel {
  std::string name;
  /// The parameters are the first bytes of each thread's local memory.
  std::vector<Parameter> parameters;
  size_t parameterBytes = 0, localBytes = 0;

  /// Offsets and sizes. Gaps between the variables catch overruns.
  std::vector<std::pair<size_t, size_t>> sharedVariables;
  size_t staticSharedBytes = 0, dynamicSharedOffset = 0;

  /// From .maxntid and .reqntid.
  uint64_t maxThreads = UINT64_MAX;
  std::optional<std::array<unsigned, 3>> requiredBlock;

  /// Every call is inlined.
  std::vector<Instruction> code;
  /// The registers' first values. Constants and labels have registers too.
  std::vector<uint64_t> registers;
  bool hasBarrier = false;
  /// The first statement that cannot be run, if there is one.
  std::string unsupported;
};

struct Program {
  std::vector<Kernel> kernels;
  /// The .global and .const variables.
  std::vector<char> data;
};

/// Thrown for text that a real driver would refuse.
struct Malformed {
  std::string message;
};

/// Decodes a module for a device of compute capability `chip`.
Program parse(std::string_view text, uint64_t chip);

/// Returns the sticky status of a trap or a failed assertion, or Success.
Status run(Program &program, const Kernel &kernel, const LaunchConfig &config,
           const std::vector<char> &arguments);

} // namespace devmem::cuda::ptx

#endif // DEVMEM_TEST_FAKE_CUDA_PTX_H
