//===- Trace.cpp - Recording allocations to a file ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Trace.h"

#include "Failure.h"

#include <atomic>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>

using namespace devmem;

static std::atomic<std::FILE *> file{nullptr};
static bool started = false;

DevmemStatus trace::start() {
  const char *path = std::getenv("DEVMEM_TRACE");
  if (started || !path || !*path)
    return DEVMEM_SUCCESS;
  std::FILE *opened = std::fopen(path, "w");
  // Unbuffered, so that the trace of a program that aborts is complete.
  if (!opened || std::setvbuf(opened, nullptr, _IONBF, 0) ||
      std::fputs("devmem-trace 1\n", opened) < 0) {
    std::string reason = std::strerror(errno);
    if (opened)
      std::fclose(opened);
    return fail(DEVMEM_ERROR_INVALID_ARGUMENT,
                std::string("DEVMEM_TRACE names '") + path +
                    "', which cannot be written: " + reason);
  }
  started = true;
  file = opened;
  return DEVMEM_SUCCESS;
}

bool trace::isOn() { return file.load(); }

void trace::stopInChild() { file = nullptr; }

uint64_t trace::addPool() {
  static std::atomic<uint64_t> pools{0};
  return isOn() ? ++pools : 0;
}

static uint64_t getThreadNumber() {
  static std::atomic<uint64_t> threads{0};
  thread_local uint64_t number = ++threads;
  return number;
}

static void writeLine(const char *line) {
  std::FILE *to = file;
  if (to && std::fputs(line, to) < 0 && file.exchange(nullptr))
    std::fprintf(stderr, "devmem: the trace in DEVMEM_TRACE is cut short: %s\n",
                 std::strerror(errno));
}

void trace::addAllocation(uint64_t pool, Address address, size_t bytes,
                          size_t alignment, uint64_t stream) {
  char line[160];
  std::snprintf(line, sizeof line,
                "alloc %" PRIu64 " %" PRIu64 " %" PRIu64 " 0x%" PRIxPTR
                " %" PRIu64 " %" PRIu64 "\n",
                pool, getThreadNumber(), stream, address, uint64_t(bytes),
                uint64_t(alignment));
  writeLine(line);
}

void trace::addFree(uint64_t pool, Address address, uint64_t stream) {
  char line[160];
  std::snprintf(line, sizeof line,
                "free %" PRIu64 " %" PRIu64 " %" PRIu64 " 0x%" PRIxPTR "\n",
                pool, getThreadNumber(), stream, address);
  writeLine(line);
}
