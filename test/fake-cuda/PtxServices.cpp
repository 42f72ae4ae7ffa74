//===- PtxServices.cpp - Functions that the driver gives kernels ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PtxMemory.h"

#include <cstdio>

namespace devmem::cuda::ptx {

static uint64_t read(Thread &thread, Space space, uint64_t address,
                     unsigned size) {
  uint64_t value = 0;
  std::memcpy(&value,
              thread.memory->access(thread, space, address, size, Access::Read),
              size);
  return value;
}

static uint64_t readArgument(const Instruction &op, Thread &thread,
                             unsigned index, unsigned size = 8) {
  return read(thread, Space::Local, thread.registers[op.operands[index]], size);
}

static std::string readString(Thread &thread, uint64_t address) {
  if (!address)
    return "(null)";
  std::string text;
  while (auto c = char(read(thread, Space::Generic, address++, 1)))
    text += c;
  return text;
}

void callAssertFail(const Instruction &op, Thread &thread) {
  auto string = [&](unsigned index) {
    return readString(thread, readArgument(op, thread, index));
  };
  std::fflush(stdout);
  std::fprintf(stderr, "%s:%u: %s: %s Assertion `%s` failed.\n",
               string(1).c_str(), unsigned(readArgument(op, thread, 2, 4)),
               string(3).c_str(), describe(thread).c_str(), string(0).c_str());
  throw Status::Assert;
}

/// Prints one conversion such as "%5d". Each value is aligned to its size.
static void printValue(Thread &thread, const std::string &format,
                       uint64_t &next) {
  bool isReal = std::strchr("aAeEfFgG", format.back());
  unsigned size = isReal || format.find_first_of("lps") != format.npos ? 8 : 4;
  next = (next + size - 1) / size * size;
  uint64_t value = read(thread, Space::Generic, next, size);
  next += size;
  if (isReal)
    std::printf(format.c_str(), bitCast<double>(value));
  else if (format.back() == 's')
    std::printf(format.c_str(), readString(thread, value).c_str());
  else if (size == 8)
    std::printf(format.c_str(), value);
  else
    std::printf(format.c_str(), uint32_t(value));
}

void callPrintf(const Instruction &op, Thread &thread) {
  std::string format = readString(thread, readArgument(op, thread, 1));
  uint64_t next = readArgument(op, thread, 2);
  int32_t count = 0;
  for (size_t i = 0; i < format.size(); ++i) {
    size_t last = format[i] == '%'
                      ? format.find_first_not_of("0123456789+-#. hl", i + 1)
                      : format.npos;
    if (last != format.npos && std::strchr("cdiouxXpsaAeEfFgG", format[last])) {
      printValue(thread, format.substr(i, last + 1 - i), next);
      ++count;
      i = last;
    } else {
      std::putchar(format[i]);
      i += format.compare(i, 2, "%%") == 0;
    }
  }
  std::memcpy(thread.memory->access(thread, Space::Local,
                                    thread.registers[op.operands[0]],
                                    sizeof(count), Access::Write),
              &count, sizeof(count));
}

} // namespace devmem::cuda::ptx
