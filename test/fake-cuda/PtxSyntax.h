//===- PtxSyntax.h - Tokens and declarations of PTX -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TEST_FAKE_CUDA_PTXSYNTAX_H
#define DEVMEM_TEST_FAKE_CUDA_PTXSYNTAX_H

#include "Ptx.h"

#include <map>

namespace devmem::cuda::ptx {

/// Words, strings and punctuation, as views of the module's text.
std::vector<std::string_view> tokenize(std::string_view text);

/// A place in the tokens. Whatever does not find what it expects throws.
class Cursor {
public:
  Cursor() = default;
  Cursor(std::string_view text, const std::vector<std::string_view> &tokens)
      : text(text), next(tokens.data()), end(next + tokens.size()) {}

  bool isAtEnd() const { return next == end; }
  std::string_view peek(size_t ahead = 0) const {
    return ahead < size_t(end - next) ? next[ahead] : "";
  }
  std::string_view take();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  std::string_view takeName();

  bool isAtNumber() const;
  /// A number with a decimal point is encoded as `type`.
  uint64_t takeNumber(Type type = {});

  /// Moves past the next semicolon, and returns the text before it.
  std::string skipStatement();
  void skipBraces();

  [[noreturn]] void fail(const std::string &message) const;

private:
  std::string_view text;
  const std::string_view *next = nullptr, *end = nullptr;
};

struct Variable {
  std::string_view name;
  Space space = Space::Local;
  Type type;
  /// The size is 0 for `name[]`.
  size_t size = 0, alignment = 1;
  bool isPointer = false;
  /// Only for a variable in Space::Module.
  uint64_t address = 0;
};

/// Parses from the state space up to any initialiser.
Variable parseVariable(Cursor &cursor);

struct Routine {
  std::vector<Variable> results, parameters;
  /// Absent if the function is only declared.
  std::optional<Cursor> body;
};

struct Declarations {
  std::map<std::string_view, Variable> variables;
  std::map<std::string_view, Routine> routines;
};

/// Fills in the kernel's code and the layout of its memory.
void decode(const Declarations &declarations, const Routine &entry,
            Kernel &kernel);

} // namespace devmem::cuda::ptx

#endif // DEVMEM_TEST_FAKE_CUDA_PTXSYNTAX_H
