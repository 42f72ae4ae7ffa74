//===- Hooks.h - What compiled code calls in place of others ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_JIT_HOOKS_H
#define DEVMEM_JIT_HOOKS_H

#include "devmem/Jit/Frame.h"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace devmem::jit {

/// A function of ours that compiled code calls.
struct Hook {
  /// The function that it stands in for, or null if it is called by `symbol`.
  const char *replaces;
  /// Its own name, which has C linkage.
  const char *symbol;
  void *address;
  /// Functions whose addresses it gets after the replaced function's arguments.
  /// So it uses whichever vendor library the module was linked with.
  std::vector<const char *> extraArguments = {};
  /// The most that it gets of the replaced function's, to which a newer MLIR
  /// may add.
  size_t maxArguments = SIZE_MAX;
};

/// The `symbol` and `address` of a Hook.
#define DEVMEM_HOOK(FUNCTION) #FUNCTION, reinterpret_cast<void *>(&(FUNCTION))

/// The hooks of every target: for failures, libc, OpenMP and the runtime.
const std::vector<Hook> &getCommonHooks();

/// Stand-ins for OpenMP's memory routines, which serve the host by themselves.
/// They load an OpenMP runtime only when a program starts its devices.
const std::vector<Hook> &getLazyOpenMPHooks();

/// Is told what compiled code does with memory, on whichever thread does it.
class Observer {
public:
  virtual ~Observer() = default;
  virtual void allocated(Allocator allocator, void *pointer, size_t bytes) = 0;
  /// Comes before the memory can be reused.
  virtual void freeing(void *pointer) = 0;
  /// Follows each call that may have changed what `pool` reserves. It is not
  /// known to be alive after a free, which may be the end of a destroyed pool.
  virtual void poolChanged(DevmemPool *pool, bool isAlive) = 0;
  virtual void poolDestroying(DevmemPool *pool) = 0;
  /// Bracket each call of the function that the module was told to observe.
  virtual void enterFunction() = 0;
  virtual void leaveFunction() = 0;
};

/// Sets the process's observer, or none. No compiled code may be running.
void setObserver(Observer *observer);

/// For hooks: tell the frame and the observer of an allocation, or of a free
/// that is about to happen. Null is ignored.
void noteAllocation(const Allocation &allocation, size_t bytes);
void noteFree(void *pointer);

/// For an Allocation's `release`, which runs when no frame has it any more.
void noteRelease(const Allocation &allocation);

} // namespace devmem::jit

#endif // DEVMEM_JIT_HOOKS_H
