//===- PtxMemory.cpp - The memory that a launch sees ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PtxMemory.h"
#include "Internal.h"

#include <algorithm>

namespace devmem::cuda::ptx {

Memory::Memory(Program &program, const Kernel &kernel,
               size_t dynamicSharedBytes)
    : program(program), kernel(kernel) {
  auto variables = kernel.sharedVariables;
  if (dynamicSharedBytes)
    variables.emplace_back(kernel.dynamicSharedOffset, dynamicSharedBytes);
  for (auto [offset, size] : variables) {
    sharedBytes.resize(offset);
    sharedBytes.resize(offset + size, {0, 0, 0, /*isValid=*/true});
  }
  shared.resize(sharedBytes.size());
}

std::string describe(const Thread &thread) {
  auto describeIndex = [&](Register first) {
    const uint64_t *index = thread.registers + first;
    return "[" + std::to_string(index[0]) + "," + std::to_string(index[1]) +
           "," + std::to_string(index[2]) + "]";
  };
  return "block: " + describeIndex(BlockId) +
         ", thread: " + describeIndex(ThreadId);
}

void Memory::fail(const Thread &thread, const std::string &what) const {
  fault("kernel " + kernel.name + " " + what + " (" + describe(thread) + ")");
}

Memory::Page &Memory::findPage(Thread &thread, uint64_t address,
                               unsigned size) {
  Range range{getWindow(Space::Module), program.data.size()};
  Allocation *owner = findAllocation(address);
  if (owner && owner->isAccessible)
    range = {owner->address, owner->size};
  if (address - range.address >= range.size ||
      address - range.address + size > range.size)
    fail(thread, "touches memory that is not allocated");

  uint64_t first = address / pageSize * pageSize;
  uint64_t begin = std::max<uint64_t>(first, range.address);
  Page &page = pages[begin];
  if (page.bytes)
    return page;
  page.begin = begin;
  page.end = std::min<uint64_t>(first + pageSize, range.address + range.size);
  size_t offset = begin - range.address;
  if (!owner)
    page.bytes = program.data.data() + offset;
  else if (owner->backing)
    page.bytes = owner->backing->touch(offset, page.end - begin);
  else
    page.bytes = reinterpret_cast<char *>(begin);
  return page;
}

void Memory::reportAccesses() {
  for (bool isWrite : {false, true}) {
    const char *start = nullptr, *end = nullptr;
    auto add = [&](const char *bytes, size_t size) {
      if (bytes != end) {
        if (start)
          noteAccess(start, end - start, isWrite);
        start = bytes;
      }
      end = bytes + size;
    };
    for (auto &[begin, page] : pages) {
      for (size_t word = 0; word < pageSize / 64; ++word) {
        for (uint64_t bits = page.touched[isWrite][word]; bits;) {
          // Adding the lowest bit carries through the run that it starts.
          uint64_t run = bits & ~(bits + (bits & -bits));
          size_t offset = word * 64 + __builtin_ctzll(run);
          add(page.bytes + (offset - begin % pageSize),
              __builtin_popcountll(run));
          bits ^= run;
        }
      }
    }
    add(nullptr, 0);
  }
}

void Memory::beginBlock() {
  std::fill(shared.begin(), shared.end(), char(fakeCudaPoison));
  copies.clear();
  passBarrier();
}

static uint8_t getBit(Access kind) { return 1 << unsigned(kind); }

void Memory::passBarrier() {
  ++phase;
  for (auto &[thread, running] : copies)
    for (const Copy &copy : running)
      std::fill_n(&sharedBytes[copy.offset], copy.bytes.size(),
                  SharedByte{phase, uint16_t(thread), getBit(Access::Write),
                             /*isValid=*/true});
}

void Memory::startCopy(Thread &thread, uint64_t offset, std::string bytes) {
  offset = uint32_t(offset);
  std::fill_n(
      access(thread, Space::Shared, offset, bytes.size(), Access::Write),
      bytes.size(), char(fakeCudaPoison));
  copies[thread.index].push_back({offset, std::move(bytes)});
}

void Memory::commitCopies(const Thread &thread) {
  for (Copy &copy : copies[thread.index])
    ++copy.age;
}

void Memory::waitForCopies(Thread &thread, unsigned newest) {
  std::vector<Copy> &running = copies[thread.index];
  auto copy = running.begin();
  for (; copy != running.end() && copy->age > newest; ++copy)
    copy->bytes.copy(
        accessShared(thread, copy->offset, copy->bytes.size(), Access::Write),
        copy->bytes.size());
  running.erase(running.begin(), copy);
}

char *Memory::accessShared(Thread &thread, uint64_t offset, unsigned size,
                           Access kind) {
  for (uint64_t i = offset; i < offset + size; ++i) {
    if (i >= shared.size() || !sharedBytes[i].isValid)
      fail(thread, "touches shared memory out of bounds");
    SharedByte &byte = sharedBytes[i];
    if (byte.phase != phase)
      byte = {phase, uint16_t(thread.index), 0, true};
    byte.kinds |= getBit(kind);
    if (byte.firstThread != thread.index &&
        (kind == Access::Write || byte.kinds != getBit(kind)))
      fail(thread, "has a race in shared memory: no barrier orders threads " +
                       std::to_string(byte.firstThread) + " and " +
                       std::to_string(thread.index));
  }
  return &shared[offset];
}

} // namespace devmem::cuda::ptx
