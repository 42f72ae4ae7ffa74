//===- TraitNames.cpp - GCC's names of traits, as clang spells them -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// MLIR identifies a trait by the compiler's name for it, and GCC and clang
// disagree. So, to code from GCC, the ops of an MLIR from clang have no traits,
// unless the dynamic linker happens to merge the variables that cache the IDs.
// The linker sends each registration of a name here first.
//
//===----------------------------------------------------------------------===//

#include "mlir/Support/TypeID.h"
#include "llvm/ADT/StringSet.h"

#include <mutex>

using namespace mlir;

// NOLINTBEGIN(misc-use-internal-linkage): the linker refers to both.
TypeID registerName(StringRef name) asm("__real_" DEVMEM_REGISTER_TYPE_ID);
__attribute__((visibility("hidden"))) TypeID
registerClangName(StringRef name) asm("__wrap_" DEVMEM_REGISTER_TYPE_ID);
// NOLINTEND(misc-use-internal-linkage)

TypeID registerClangName(StringRef name) {
  // "Trait<mlir::TypeID::get<Trait>()::Empty>" is "Trait<Empty>" to clang.
  size_t argument = name.find("<mlir::TypeID::get<");
  if (argument == StringRef::npos)
    return registerName(name);

  // MLIR does not copy a name, and may read it until the process ends.
  static auto *names = new llvm::StringSet<>;
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  std::string respelled = name.take_front(argument).str() + "<Empty>";
  return registerName(names->insert(respelled).first->getKey());
}
