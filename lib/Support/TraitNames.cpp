//===- TraitNames.cpp - The names of traits, as MLIR's compiler has them --===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// MLIR identifies a trait by the compiler's name for it, and GCC and clang
// disagree. So, to code from one, the ops of an MLIR from the other have no
// traits, unless the linker happens to merge the variables that cache the IDs.
// The linker sends each registration of a name here first.
//
//===----------------------------------------------------------------------===//

#include "mlir/Support/TypeID.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/Twine.h"

#include <mutex>

using namespace mlir;

// NOLINTBEGIN(misc-use-internal-linkage): the linker refers to both.
TypeID registerName(StringRef name) asm("__real_" DEVMEM_REGISTER_TYPE_ID);
__attribute__((visibility("hidden"))) TypeID
registerRespelled(StringRef name) asm("__wrap_" DEVMEM_REGISTER_TYPE_ID);
// NOLINTEND(misc-use-internal-linkage)

/// "Trait<mlir::TypeID::get<Trait>()::Empty>" to GCC is "Trait<Empty>" to
/// clang. Empty if `name` needs no change.
static std::string respell(StringRef name) {
  constexpr StringLiteral kGccArgument = "<mlir::TypeID::get<";
  if (DEVMEM_MLIR_IS_FROM_CLANG)
    return name.contains(kGccArgument)
               ? (name.split(kGccArgument).first + "<Empty>").str()
               : "";
  return name.consume_back("<Empty>")
             ? (name + kGccArgument + name + ">()::Empty>").str()
             : "";
}

TypeID registerRespelled(StringRef name) {
  std::string respelled = respell(name);
  if (respelled.empty())
    return registerName(name);

  // MLIR does not copy a name, and may read it until the process ends.
  static auto *names = new llvm::StringSet<>;
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  return registerName(names->insert(respelled).first->getKey());
}
