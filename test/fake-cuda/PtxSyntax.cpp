//===- PtxSyntax.cpp - Tokens and declarations of PTX ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PtxSyntax.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace devmem::cuda::ptx {

static bool isDigit(char c) { return c >= '0' && c <= '9'; }

static bool isWordPart(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '$' ||
         c == '%';
}

/// An instruction is one word with its modifiers, but directives come apart.
static size_t measureWord(std::string_view text) {
  size_t size = 1;
  while (size < text.size()) {
    if (isWordPart(text[size]) || (text[size] == '.' && text[0] != '.'))
      ++size;
    else if (text.substr(size, 2) == "::")
      size += 2;
    else
      break;
  }
  return size;
}

std::vector<std::string_view> tokenize(std::string_view text) {
  std::vector<std::string_view> tokens;
  auto through = [&](std::string_view last, size_t from) {
    size_t at = text.find(last, from);
    return at == text.npos ? text.size() : at + last.size();
  };
  for (size_t size; !text.empty(); text.remove_prefix(size)) {
    size = isWordPart(text[0]) || text[0] == '.' ? measureWord(text)
           : text[0] == '"'                      ? through("\"", 1)
                                                 : 1;
    std::string_view token = text.substr(0, size);
    // The directives for debuggers end with their line.
    if (text.substr(0, 2) == "//" || token == ".loc" || token == ".file")
      size = through("\n", 0);
    else if (text.substr(0, 2) == "/*")
      size = through("*/", 2);
    else if (!std::isspace(static_cast<unsigned char>(text[0])))
      tokens.push_back(token);
  }
  return tokens;
}

void Cursor::fail(const std::string &message) const {
  const char *at = isAtEnd() ? text.data() + text.size() : next->data();
  throw Malformed{"line " +
                  std::to_string(std::count(text.data(), at, '\n') + 1) + ": " +
                  message};
}

std::string_view Cursor::take() {
  if (isAtEnd())
    fail("the text ends too soon");
  return *next++;
}

bool Cursor::accept(std::string_view token) {
  bool isThere = peek() == token;
  next += isThere;
  return isThere;
}

void Cursor::expect(std::string_view token) {
  if (!accept(token))
    fail("expected '" + std::string(token) + "', not '" + std::string(peek()) +
         "'");
}

std::string_view Cursor::takeName() {
  if (!isAtEnd() && (!isWordPart(peek()[0]) || isAtNumber()))
    fail("expected a name, not '" + std::string(peek()) + "'");
  return take();
}

bool Cursor::isAtNumber() const {
  return !isAtEnd() && (isDigit(peek()[0]) || peek() == "-");
}

uint64_t Cursor::takeNumber(Type type) {
  bool isNegative = accept("-");
  std::string word(take());
  char *rest;
  uint64_t value;
  if (word.find('.') != word.npos) {
    double real = std::strtod(word.c_str(), &rest) * (isNegative ? -1 : 1);
    value = type.bits == 32 ? bitCast<uint64_t>(float(real))
                            : bitCast<uint64_t>(real);
  } else if (word.size() > 2 && word[0] == '0' &&
             std::strchr("fFdD", word[1])) {
    value = std::strtoull(word.c_str() + 2, &rest, 16);
  } else {
    value = std::strtoull(word.c_str(), &rest, 0);
    value = isNegative ? -value : value;
    rest += *rest == 'U';
  }
  if (*rest || !isDigit(word[0]))
    fail("expected a number, not '" + word + "'");
  return value;
}

std::string Cursor::skipStatement() {
  const char *start = peek().data();
  while (peek() != ";")
    take();
  std::string statement;
  for (const char *stop = take().data(); start < stop; ++start)
    if (!std::isspace(static_cast<unsigned char>(*start)))
      statement += *start;
    else if (statement.back() != ' ')
      statement += ' ';
  return statement;
}

void Cursor::skipBraces() {
  expect("{");
  for (int depth = 1; depth;) {
    std::string_view token = take();
    depth += (token == "{") - (token == "}");
  }
}

Type parseType(std::string_view word) {
  static constexpr std::pair<std::string_view, Type> types[] = {
      {"pred", {'b', 1}},       {"b8", {'b', 8}},
      {"b16", {'b', 16}},       {"b32", {'b', 32}},
      {"b64", {'b', 64}},       {"u8", {'u', 8}},
      {"u16", {'u', 16}},       {"u32", {'u', 32}},
      {"u64", {'u', 64}},       {"s8", {'s', 8}},
      {"s16", {'s', 16}},       {"s32", {'s', 32}},
      {"s64", {'s', 64}},       {"f16", {'f', 16}},
      {"f32", {'f', 32}},       {"f64", {'f', 64}},
      {"bf16", {'h', 16}},      {"f16x2", {'f', 16, 2}},
      {"bf16x2", {'h', 16, 2}}, {"u16x2", {'u', 16, 2}},
      {"s16x2", {'s', 16, 2}}};
  for (auto [name, type] : types)
    if (name == word)
      return type;
  return {};
}

Variable parseVariable(Cursor &cursor) {
  Variable variable;
  std::string_view space = cursor.take();
  if (space == ".shared")
    variable.space = Space::Shared;
  else if (space == ".global" || space == ".const")
    variable.space = Space::Module;
  else if (space != ".local" && space != ".param")
    cursor.fail("expected a declaration, not '" + std::string(space) + "'");
  size_t elements = 1;
  while (cursor.peek().substr(0, 1) == ".") {
    std::string_view word = cursor.take().substr(1);
    if (Type type = parseType(word); type.kind) {
      variable.type = type;
    } else if (word == "v2" || word == "v4") {
      elements = word[1] - '0';
    } else if (word == "ptr") {
      variable.isPointer = true;
    } else if (word == "align") {
      // After .ptr it describes what is pointed to.
      uint64_t alignment = cursor.takeNumber();
      variable.alignment = variable.isPointer ? 1 : alignment;
    } else if (variable.isPointer && (word == "shared" || word == "local")) {
      variable.isPointer = false;
    } else if (!variable.isPointer) {
      cursor.fail("unknown attribute ." + std::string(word));
    }
  }
  variable.size = variable.type.getBytes() * elements;
  if (!variable.size)
    cursor.fail("a variable has no type");
  variable.isPointer &= variable.size == sizeof(DevicePtr);
  variable.alignment = std::max(variable.alignment, variable.size);
  variable.name = cursor.takeName();
  for (; cursor.accept("["); cursor.expect("]"))
    variable.size *= cursor.peek() == "]" ? 0 : cursor.takeNumber();
  if (variable.size > UINT32_MAX)
    cursor.fail("a variable is too large");
  return variable;
}

Mnemonic::Mnemonic(std::string_view text) {
  for (size_t start = 0, end; start < text.size(); start = end + 1) {
    end = std::min(text.find('.', start), text.size());
    std::string_view word = text.substr(start, end - start);
    if (!start)
      name = word;
    else if (Type parsed = parseType(word); parsed.kind)
      (type.kind ? sourceType : type) = parsed;
    else
      modifiers.push_back(word);
  }
}

bool Mnemonic::take(std::string_view modifier) {
  auto it = std::find(modifiers.begin(), modifiers.end(), modifier);
  if (it == modifiers.end())
    return false;
  modifiers.erase(it);
  return true;
}

void Mnemonic::ignore(std::initializer_list<std::string_view> harmless) {
  for (std::string_view modifier : harmless)
    take(modifier);
}

uint8_t Mnemonic::takeComparison() {
  static constexpr std::pair<std::string_view, uint8_t> comparisons[] = {
      {"eq", Equal},      {"ne", Less | Greater},
      {"lt", Less},       {"le", Less | Equal},
      {"gt", Greater},    {"ge", Greater | Equal},
      {"lo", Less},       {"ls", Less | Equal},
      {"hi", Greater},    {"hs", Greater | Equal},
      {"nan", Unordered}, {"num", Less | Equal | Greater}};
  for (auto [word, outcomes] : comparisons) {
    if (take(word))
      return outcomes;
    if (take(std::string(word) + "u"))
      return outcomes | Unordered;
  }
  return 0;
}

} // namespace devmem::cuda::ptx
