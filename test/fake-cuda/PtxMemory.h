//===- PtxMemory.h - The memory that a launch sees --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TEST_FAKE_CUDA_PTXMEMORY_H
#define DEVMEM_TEST_FAKE_CUDA_PTXMEMORY_H

#include "Ptx.h"

#include <map>

namespace devmem::cuda::ptx {

enum class Access { Read, Write, Atomic };

/// Checks each access of one launch, and remembers which bytes were touched.
class Memory {
public:
  Memory(Program &program, const Kernel &kernel, size_t dynamicSharedBytes);

  /// The bytes at an address. `size` is a power of two, and at most 64.
  char *access(Thread &thread, Space space, uint64_t address, unsigned size,
               Access kind) {
    if (address & (size - 1))
      fail(thread, "touches memory at a misaligned address");
    if (space == Space::Generic) {
      space = Space(address >> 60);
      if (space != Space::Shared && space != Space::Local)
        return accessGlobal(thread, address, size, kind);
      address -= getWindow(space);
    } else {
      // The address may have come from a 32-bit register.
      address = uint32_t(address);
    }
    if (space == Space::Shared)
      return accessShared(thread, address, size, kind);
    if (address + size > kernel.localBytes)
      fail(thread, "touches local memory out of bounds");
    return thread.local + address;
  }

  /// Poisons the shared memory.
  void beginBlock();
  /// Orders all accesses to shared memory so far before all later ones.
  void passBarrier();

  /// An asynchronous copy into shared memory. It may write at any time until
  /// its thread waits for it, and does so only then.
  void startCopy(Thread &thread, uint64_t offset, std::string bytes);
  void commitCopies(const Thread &thread);
  /// Ends the thread's committed copies, but for the `newest` groups.
  void waitForCopies(Thread &thread, unsigned newest);

  /// Has the touched ranges checked for races with other work.
  void reportAccesses();

  [[noreturn]] void fail(const Thread &thread, const std::string &what) const;

private:
  static constexpr size_t pageSize = 4096, cacheSize = 1024;

  /// The part of one allocation that lies in one page.
  struct Page {
    uint64_t begin = 0, end = 0;
    char *bytes = nullptr;
    /// A bit for each byte of the page that was read (0) or written (1).
    uint64_t touched[2][pageSize / 64] = {};
  };

  /// Who has touched a byte of shared memory since the last barrier. Threads
  /// run in turn, so a thread is alone exactly if it came first.
  struct SharedByte {
    uint64_t phase = 0;
    uint16_t firstThread = 0;
    /// A bit for each kind of `Access`.
    uint8_t kinds = 0;
    bool isValid = false;
  };

  struct Copy {
    uint64_t offset;
    std::string bytes;
    /// How many groups its thread has committed since it began.
    unsigned age = 0;
  };

  char *accessGlobal(Thread &thread, uint64_t address, unsigned size,
                     Access kind) {
    Page *&page = cache[address / pageSize % cacheSize];
    if (!page || address < page->begin || address >= page->end ||
        size > page->end - address)
      page = &findPage(thread, address, size);
    page->touched[kind != Access::Read][address % pageSize / 64] |=
        ~uint64_t(0) >> (64 - size) << address % 64;
    return page->bytes + (address - page->begin);
  }

  Page &findPage(Thread &thread, uint64_t address, unsigned size);
  char *accessShared(Thread &thread, uint64_t offset, unsigned size,
                     Access kind);

  Program &program;
  const Kernel &kernel;
  std::map<uint64_t, Page> pages;
  Page *cache[cacheSize] = {};
  std::vector<char> shared;
  std::vector<SharedByte> sharedBytes;
  /// By thread.
  std::map<unsigned, std::vector<Copy>> copies;
  uint64_t phase = 0;
};

/// "block: [0,0,0], thread: [1,0,0]", as the driver prints it.
std::string describe(const Thread &thread);

} // namespace devmem::cuda::ptx

#endif // DEVMEM_TEST_FAKE_CUDA_PTXMEMORY_H
