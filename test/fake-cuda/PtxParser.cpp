//===- PtxParser.cpp - Reads kernels from PTX -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Ptx.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>

using namespace devmem::cuda::ptx;

using Words = std::vector<std::string>;

static Words split(std::string_view text, std::string_view separators) {
  Words words;
  for (size_t start = 0; start < text.size();) {
    size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start)
      words.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return words;
}

static bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != text.npos;
}

static Type parseType(const std::string &word) {
  if (word == "pred")
    return {'u', 1};
  std::string bits = word.substr(1);
  if (contains("bus", word.substr(0, 1)) && (bits == "8" || bits == "16"))
    return {word[0], unsigned(std::stoi(bits))};
  if (contains("busf", word.substr(0, 1)) && (bits == "32" || bits == "64"))
    return {word[0], unsigned(std::stoi(bits))};
  return {};
}

static unsigned parseComparison(const std::string &word) {
  static const std::map<std::string, unsigned> ordered = {
      {"eq", Equal},      {"ne", Less | Greater},
      {"lt", Less},       {"le", Less | Equal},
      {"gt", Greater},    {"ge", Greater | Equal},
      {"nan", Unordered}, {"num", Less | Equal | Greater}};
  bool orUnordered = word.back() == 'u';
  auto it = ordered.find(word.substr(0, word.size() - orUnordered));
  return it == ordered.end() ? 0 : it->second | (orUnordered ? +Unordered : 0);
}

static bool parseOpcode(std::string word, Opcode &opcode) {
  word[0] = static_cast<char>(std::toupper(word[0]));
#define MATCH(name)                                                            \
  if (word == #name)                                                           \
    return opcode = Opcode::name, true;
  DEVMEM_PTX_OPCODES(MATCH)
  return false;
}

static bool parseModifier(const std::string &word, Instruction &instruction) {
  if (Type type = parseType(word); type.kind) {
    (instruction.type.kind ? instruction.sourceType : instruction.type) = type;
  } else if (unsigned comparison = parseComparison(word)) {
    instruction.comparison = comparison;
  } else if (contains(" rn rz rm rp rni rzi rmi rpi ", " " + word + " ")) {
    instruction.rounding = word[1];
    instruction.roundsToInteger = word.size() == 3;
  } else {
    instruction.saturates |= word == "sat";
    instruction.propagatesNaN |= word == "NaN";
    instruction.isWide |= word == "wide";
    instruction.isHigh |= word == "hi";
    return contains(" sat NaN wide hi lo approx full ftz global to nc uni "
                    "param v2 v4 ",
                    " " + word + " ");
  }
  return true;
}

namespace {
class KernelParser {
public:
  /// `text` runs from the kernel's name to the end of the module.
  Kernel parse(std::string_view text) {
    for (const char *name : {"%tid.", "%ntid.", "%ctaid.", "%nctaid."})
      for (char axis : {'x', 'y', 'z'})
        getRegister(std::string(name) + axis);
    size_t open = text.find('('), close = text.find(')');
    kernel.name = split(text.substr(0, open), " \t\n").front();
    for (const std::string &parameter :
         split(text.substr(open + 1, close - open - 1), ","))
      parseParameter(split(parameter, " \t\n"));
    size_t body = text.find('{', close) + 1;
    for (const std::string &statement :
         split(text.substr(body, text.find("\n}\n", body) - body), ";"))
      if (!parseStatement(statement) && kernel.unsupported.empty())
        kernel.unsupported = split(statement, "\n").back();
    return std::move(kernel);
  }

private:
  unsigned getRegister(const std::string &name, uint64_t value = 0) {
    auto [it, isNew] = registers.emplace(name, kernel.registers.size());
    if (isNew)
      kernel.registers.push_back(value);
    return it->second;
  }

  void parseParameter(const Words &words) {
    if (words.size() < 3)
      return;
    unsigned size = parseType(words[1].substr(1)).bits / 8;
    if (!size)
      kernel.unsupported = words.back();
    kernel.parameters.push_back({size, words[2] == ".ptr"});
    getRegister(words.back());
  }

  bool parseOperand(const std::string &word, Instruction &instruction) {
    if (word[0] == '[') {
      Words parts = split(word, "[+]");
      return parseOperand(parts[0], instruction) &&
             parseOperand(parts.size() > 1 ? parts[1] : "0", instruction);
    }
    uint64_t value = 0;
    if (word.rfind("0f", 0) == 0 || word.rfind("0d", 0) == 0)
      value = std::strtoull(word.c_str() + 2, nullptr, 16);
    else if (std::isdigit(word[0]) || word[0] == '-')
      value = std::strtoull(word.c_str(), nullptr, 0);
    else if (word[0] != '$' && !registers.count(word) &&
             !(word[0] == '%' && std::isdigit(word.back())))
      return false;
    instruction.operands.push_back(getRegister(word, value));
    return true;
  }

  bool parseStatement(const std::string &statement) {
    Words words = split(statement, " \t\n,{}");
    auto word = words.begin();
    for (; word != words.end() && word->back() == ':'; ++word) {
      unsigned label = getRegister(word->substr(0, word->size() - 1));
      kernel.registers[label] = kernel.code.size();
    }
    if (word == words.end() || *word == ".reg" || *word == ".pragma")
      return true;

    Instruction &instruction = kernel.code.emplace_back();
    if ((*word)[0] == '@') {
      instruction.isGuardNegated = (*word)[1] == '!';
      instruction.guard = static_cast<int>(
          getRegister(word++->substr(1 + instruction.isGuardNegated)));
    }
    Words parts = split(*word, ".");
    bool isKnown = parseOpcode(parts[0], instruction.opcode) &&
                   std::all_of(parts.begin() + 1, parts.end(),
                               [&](auto &modifier) {
                                 return parseModifier(modifier, instruction);
                               }) &&
                   std::all_of(word + 1, words.end(), [&](auto &operand) {
                     return parseOperand(operand, instruction);
                   });
    if (isKnown && contains(*word, ".param")) {
      instruction.opcode = Opcode::Mov;
      instruction.operands.pop_back();
    }
    // A move with more operands packs or unpacks a vector.
    return isKnown && (instruction.opcode != Opcode::Mov ||
                       instruction.operands.size() == 2);
  }

  Kernel kernel;
  std::map<std::string, unsigned> registers;
};
} // namespace

std::vector<Kernel> devmem::cuda::ptx::parse(std::string_view text) {
  std::string code;
  for (const std::string &line : split(text, "\n"))
    code += line.substr(0, line.find("//")) + "\n";
  std::vector<Kernel> kernels;
  std::string_view marker = ".entry ";
  for (size_t at = 0; (at = code.find(marker, at)) != code.npos;) {
    at += marker.size();
    kernels.push_back(KernelParser().parse(std::string_view(code).substr(at)));
  }
  return kernels;
}
