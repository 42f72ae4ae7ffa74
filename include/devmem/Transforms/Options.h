//===- Options.h - Values of pass and pipeline options ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TRANSFORMS_OPTIONS_H
#define DEVMEM_TRANSFORMS_OPTIONS_H

#include "llvm/Support/CommandLine.h"

namespace mlir::devmem {

/// The packer's. Its header is not included, since its namespace would make
/// `devmem::` ambiguous for those who use `mlir`.
inline constexpr unsigned kDefaultEffort = 2;

enum class Ownership { Auto, Explicit, Infer };
enum class MemRefScope { Device, Managed, Pinned, Host, Auto };
enum class PoolChoice { Naive, Caching, Native, None };
enum class BackendChoice { Host, OpenMP, Cuda };
enum class Warnings { On, Off, Error };
enum class ArenaChoice { Call, Global };

inline llvm::cl::ValuesClass getArenaChoiceValues() {
  return llvm::cl::values(
      clEnumValN(ArenaChoice::Call, "call", "Each call allocates its own"),
      clEnumValN(ArenaChoice::Global, "global",
                 "One global for each memory; functions are not reentrant"));
}

inline llvm::cl::ValuesClass getWarningsValues() {
  return llvm::cl::values(
      clEnumValN(Warnings::On, "on", "Warn, and go on"),
      clEnumValN(Warnings::Off, "off", "Report only certain faults"),
      clEnumValN(Warnings::Error, "error", "Fail"));
}

inline llvm::cl::ValuesClass getOwnershipValues() {
  return llvm::cl::values(
      clEnumValN(Ownership::Auto, "auto",
                 "Explicit for each dialect of which the module has a free"),
      clEnumValN(Ownership::Explicit, "explicit", "Follow the input's frees"),
      clEnumValN(Ownership::Infer, "infer", "Free every buffer once"));
}

inline llvm::cl::ValuesClass getMemRefScopeValues() {
  return llvm::cl::values(
      clEnumValN(MemRefScope::Host, "host", "Ordinary host memory"),
      clEnumValN(MemRefScope::Device, "device", "The device's memory"),
      clEnumValN(MemRefScope::Managed, "managed",
                 "Memory that both host and device may touch"),
      clEnumValN(MemRefScope::Pinned, "pinned", "Page-locked host memory"),
      clEnumValN(MemRefScope::Auto, "auto", "By who touches each buffer"));
}

inline llvm::cl::ValuesClass getPoolChoiceValues() {
  return llvm::cl::values(
      clEnumValN(PoolChoice::Caching, "caching",
                 "A pool that keeps freed memory for reuse"),
      clEnumValN(PoolChoice::Naive, "naive",
                 "A pool that keeps only statistics and limits"),
      clEnumValN(PoolChoice::Native, "native", "The vendor's own pool"),
      clEnumValN(PoolChoice::None, "none",
                 "Direct vendor calls, and no devmem library"));
}

inline llvm::cl::ValuesClass getBackendChoiceValues() {
  return llvm::cl::values(
      clEnumValN(BackendChoice::Host, "memref", "--convert-devmem-to-memref"),
      clEnumValN(BackendChoice::OpenMP, "openmp", "--convert-devmem-to-openmp"),
      clEnumValN(BackendChoice::Cuda, "cuda", "--convert-devmem-to-cuda"));
}

} // namespace mlir::devmem

#endif // DEVMEM_TRANSFORMS_OPTIONS_H
