//===- Value.h - Arguments and results of compiled code -----------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_JIT_VALUE_H
#define DEVMEM_JIT_VALUE_H

#include <dlpack/dlpack.h>
#include <stdint.h>

typedef enum DevmemValueKind {
  /// `integer`: any integer type but ui64 and i1, and `index`.
  DEVMEM_VALUE_INTEGER = 0,
  /// `natural`: as an argument, also any integer that needs all 64 bits.
  DEVMEM_VALUE_UNSIGNED = 1,
  /// `integer`, 0 or 1.
  DEVMEM_VALUE_BOOL = 2,
  /// `real`.
  DEVMEM_VALUE_FLOAT = 3,
  /// `pointer`: a `!llvm.ptr`, or the DevmemPool of a `!devmem.pool`.
  DEVMEM_VALUE_POINTER = 4,
  /// `tensor` in an argument, which is borrowed for the call. `result` in a
  /// result, whose deleter the caller must call once, on any thread.
  DEVMEM_VALUE_TENSOR = 5
} DevmemValueKind;

/// The tensor's elements must not be written.
#define DEVMEM_VALUE_READ_ONLY 1u
/// In a tensor result: it is the whole of the argument `viewOf`, which was
/// donated to it.
#define DEVMEM_VALUE_DONATED 2u

typedef struct DevmemValue {
  /// A DevmemValueKind.
  int16_t kind;
  uint16_t flags;
  /// In a tensor result: the index of the argument of which it is a view, and
  /// which the caller must keep alive for it, or else -1.
  int32_t viewOf;
  union {
    int64_t integer;
    uint64_t natural;
    double real;
    void *pointer;
    const DLTensor *tensor;
    DLManagedTensor *result;
  };
} DevmemValue;

#endif // DEVMEM_JIT_VALUE_H
