//===- PtxInterpreter.cpp - Control flow, threads and blocks --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FakeCuda.h"
#include "PtxMemory.h"

#include <algorithm>

namespace devmem::cuda::ptx {

void branch(const Instruction &op, Thread &thread) {
  thread.next = thread.code + thread.registers[op.operands[0]];
}

/// The table's first entry is a branch over the others.
static void branchByIndex(const Instruction &op, Thread &thread) {
  uint64_t *r = thread.registers;
  uint64_t table = r[op.operands[1]];
  uint64_t entry = table + 1 + uint32_t(r[op.operands[0]]);
  if (entry >= r[thread.code[table].operands[0]])
    thread.memory->fail(thread, "branches by an index that is out of bounds");
  thread.next = thread.code + entry;
}

void endThread(const Instruction &, Thread &thread) { thread.next = nullptr; }

static void waitAtBarrier(const Instruction &op, Thread &thread) {
  thread.barrier = &op;
  thread.next = nullptr;
}

static void trap(const Instruction &, Thread &) { throw Status::LaunchFailed; }

static void doNothing(const Instruction &, Thread &) {}

Selection selectControl(Mnemonic &mnemonic, Instruction &) {
  std::string_view name = mnemonic.name;
  mnemonic.ignore({"uni", "aligned", "cta"});
  if (name == "bra")
    return {branch, 1};
  if (name == "brx" && mnemonic.take("idx"))
    return {branchByIndex, 2};
  if (name == "exit")
    return {endThread, 0};
  if (name == "trap")
    return {trap, 0};
  if ((name == "bar" || name == "barrier") && mnemonic.take("sync"))
    return {waitAtBarrier, 1};
  if (name != "membar" && name != "fence")
    return {};
  mnemonic.ignore({"gl", "gpu", "sys", "sc", "acq_rel", "acquire", "release"});
  return {doNothing, 0};
}

/// Runs the thread until it ends or reaches a barrier.
static void resume(Thread &thread) {
  const uint64_t *registers = thread.registers;
  while (const Instruction *op = thread.next) {
    thread.next = op + 1;
    if ((registers[op->guard] & 1) != op->skipsOn)
      op->run(*op, thread);
  }
}

/// Calls `body` with each position in `extent`, x fastest.
template <typename Body>
static void forEachIndex(const unsigned *extent, Body body) {
  unsigned index[3];
  for (index[2] = 0; index[2] < extent[2]; ++index[2])
    for (index[1] = 0; index[1] < extent[1]; ++index[1])
      for (index[0] = 0; index[0] < extent[0]; ++index[0])
        body(index);
}

namespace {
class Launch {
public:
  Launch(Program &program, const Kernel &kernel, const LaunchConfig &config,
         const std::vector<char> &arguments)
      : kernel(kernel), config(config),
        memory(program, kernel, config.sharedMemBytes) {
    State state{kernel.registers, arguments};
    state.local.resize(kernel.localBytes);
    std::copy_n(config.block, 3, &state.registers[BlockSize]);
    std::copy_n(config.grid, 3, &state.registers[GridSize]);
    // Without a barrier each thread ends before the next starts.
    const unsigned *block = config.block;
    states.assign(kernel.hasBarrier ? block[0] * block[1] * block[2] : 1,
                  state);
  }

  void run() {
    forEachIndex(config.grid, [&](const unsigned *block) { runBlock(block); });
    memory.reportAccesses();
  }

private:
  struct State {
    std::vector<uint64_t> registers;
    std::vector<char> local;
  };

  Thread start(const unsigned *block, const unsigned *position,
               unsigned index) {
    auto &[registers, local] = states[kernel.hasBarrier ? index : 0];
    for (unsigned axis = 0; axis < 3; ++axis) {
      registers[BlockId + axis] = block[axis];
      registers[ThreadId + axis] = position[axis];
    }
    registers[LaneId] = index % 32;
    std::fill(local.begin() + kernel.parameterBytes, local.end(),
              char(fakeCudaPoison));
    const Instruction *code = kernel.code.data();
    return {registers.data(), local.data(), &memory, code, code,
            nullptr,          index};
  }

  void runBlock(const unsigned *block) {
    memory.beginBlock();
    unsigned index = 0;
    forEachIndex(config.block, [&](const unsigned *position) {
      Thread thread = start(block, position, index++);
      resume(thread);
      if (thread.barrier)
        waiting.push_back(thread);
    });
    while (!waiting.empty())
      passBarrier();
  }

  /// Threads that have ended are not waited for.
  void passBarrier() {
    const Instruction *barrier = waiting.front().barrier;
    for (const Thread &thread : waiting)
      if (thread.barrier != barrier)
        memory.fail(thread, "has threads that wait at different barriers");
    memory.passBarrier();
    size_t count = 0;
    for (Thread thread : waiting) {
      thread.next = barrier + 1;
      thread.barrier = nullptr;
      resume(thread);
      if (thread.barrier)
        waiting[count++] = thread;
    }
    waiting.resize(count);
  }

  const Kernel &kernel;
  const LaunchConfig &config;
  Memory memory;
  std::vector<State> states;
  std::vector<Thread> waiting;
};
} // namespace

Status run(Program &program, const Kernel &kernel, const LaunchConfig &config,
           const std::vector<char> &arguments) {
  try {
    Launch(program, kernel, config, arguments).run();
    return Status::Success;
  } catch (Status failure) {
    return failure;
  }
}

} // namespace devmem::cuda::ptx
