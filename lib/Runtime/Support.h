//===- Support.h - Small helpers of the runtime -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_SUPPORT_H
#define DEVMEM_LIB_RUNTIME_SUPPORT_H

#include <cstddef>
#include <cstdint>
#include <utility>

#define DEVMEM_LIKELY(condition) __builtin_expect(bool(condition), true)
#define DEVMEM_UNLIKELY(condition) __builtin_expect(bool(condition), false)

/// Returns the status of `call` from the enclosing function if it is an error.
#define DEVMEM_TRY(call)                                                       \
  do {                                                                         \
    if (DevmemStatus failed = (call))                                          \
      return failed;                                                           \
  } while (false)

namespace devmem {

/// A device address. Pools compute with these, and never dereference them.
using Address = uintptr_t;

/// Larger sizes and alignments are refused, so their sums cannot overflow.
constexpr unsigned maxSizeLog2 = sizeof(size_t) >= 8 ? 52 : 29;
constexpr size_t maxSize = size_t(1) << maxSizeLog2;

constexpr size_t kibibyte = 1024;
constexpr size_t mebibyte = 1024 * kibibyte;

inline Address toAddress(const void *pointer) {
  return reinterpret_cast<Address>(pointer);
}
inline void *toPointer(Address address) {
  return reinterpret_cast<void *>(address);
}

constexpr bool isPowerOfTwoOrZero(uint64_t value) {
  return !(value & (value - 1));
}
constexpr size_t alignDown(size_t value, size_t alignment) {
  return value & ~(alignment - 1);
}
constexpr size_t alignUp(size_t value, size_t alignment) {
  return alignDown(value + alignment - 1, alignment);
}

/// `value` must not be 0.
inline unsigned highestBit(uint64_t value) {
  return 63 - __builtin_clzll(value);
}
inline unsigned lowestBit(uint64_t value) { return __builtin_ctzll(value); }

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_SUPPORT_H
