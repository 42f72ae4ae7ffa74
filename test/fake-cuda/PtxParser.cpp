//===- PtxParser.cpp - The outline of a PTX module ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Internal.h"
#include "PtxSyntax.h"

namespace devmem::cuda::ptx {
namespace {
class ModuleParser {
public:
  explicit ModuleParser(std::string_view text)
      : tokens(tokenize(text)), cursor(text, tokens) {}

  Program parse(uint64_t chip) {
    parseHeader(chip);
    while (!cursor.isAtEnd())
      parseDeclaration();
    // Only now, since a kernel may call what is defined after it.
    for (Kernel &kernel : program.kernels)
      decode(declarations, declarations.routines.at(kernel.name), kernel);
    return std::move(program);
  }

private:
  void parseHeader(uint64_t chip) {
    cursor.expect(".version");
    cursor.takeNumber();
    cursor.expect(".target");
    std::string target(cursor.peek());
    char *suffix = nullptr;
    uint64_t needed =
        target.rfind("sm_", 0) ? 0 : std::strtoull(&target[3], &suffix, 10);
    if (!needed)
      cursor.fail("unknown target '" + target + "'");
    // Code for sm_90a runs on that chip alone.
    if (needed > chip || (*suffix == 'a' && needed != chip))
      cursor.fail("the target is " + target + ", but the device is sm_" +
                  std::to_string(chip));
    do
      cursor.takeName();
    while (cursor.accept(","));
    cursor.expect(".address_size");
    cursor.expect("64");
  }

  void parseDeclaration() {
    for (const char *linkage : {".visible", ".extern", ".weak", ".common"})
      cursor.accept(linkage);
    if (cursor.accept(".section")) {
      cursor.take();
      cursor.skipBraces();
    } else if (cursor.peek() == ".pragma") {
      cursor.skipStatement();
    } else if (cursor.peek() == ".entry" || cursor.peek() == ".func") {
      parseRoutine();
    } else {
      Variable variable = parseVariable(cursor);
      if (variable.space == Space::Module)
        define(variable);
      cursor.expect(";");
      declarations.variables[variable.name] = variable;
    }
  }

  uint64_t parseElement(Type type) {
    if (cursor.isAtNumber())
      return cursor.takeNumber(type);
    bool isWrapped = cursor.accept("generic") && cursor.accept("(");
    std::string_view name = cursor.takeName();
    auto it = declarations.variables.find(name);
    bool isVariable = it != declarations.variables.end();
    if (!isVariable && !declarations.routines.count(name))
      cursor.fail("unknown symbol '" + std::string(name) + "'");
    if (isWrapped)
      cursor.expect(")");
    // A function needs no address, since no indirect call is run.
    return (isVariable ? it->second.address : 0) +
           (cursor.accept("+") ? cursor.takeNumber() : 0);
  }

  void define(Variable &variable) {
    std::vector<char> &data = program.data;
    size_t offset = roundUp(data.size(), variable.alignment);
    variable.address = getWindow(Space::Module) + offset;
    data.resize(offset);
    if (cursor.accept("=")) {
      bool isList = cursor.accept("{");
      do {
        uint64_t value = parseElement(variable.type);
        auto *bytes = reinterpret_cast<const char *>(&value);
        data.insert(data.end(), bytes, bytes + variable.type.getBytes());
      } while (isList && cursor.accept(","));
      if (isList)
        cursor.expect("}");
    }
    if (variable.size && data.size() > offset + variable.size)
      cursor.fail("the initialiser is too long");
    data.resize(std::max(data.size(), offset + variable.size));
  }

  std::vector<Variable> parseParameters() {
    std::vector<Variable> parameters;
    if (!cursor.accept("(") || cursor.accept(")"))
      return parameters;
    do
      parameters.push_back(parseVariable(cursor));
    while (cursor.accept(","));
    cursor.expect(")");
    return parameters;
  }

  void parseTuning(Kernel &kernel) {
    if (cursor.peek() == ".pragma")
      return void(cursor.skipStatement());
    std::string_view directive = cursor.take();
    std::array<unsigned, 3> sizes = {1, 1, 1};
    for (size_t i = 0; i < 3 && (i ? cursor.accept(",") : cursor.isAtNumber());
         ++i)
      sizes[i] = cursor.takeNumber();
    if (directive == ".maxntid")
      kernel.maxThreads = uint64_t(sizes[0]) * sizes[1] * sizes[2];
    else if (directive == ".reqntid")
      kernel.requiredBlock = sizes;
  }

  void parseRoutine() {
    bool isKernel = cursor.take() == ".entry";
    Routine routine;
    routine.results = parseParameters();
    std::string_view name = cursor.takeName();
    routine.parameters = parseParameters();
    Kernel kernel;
    kernel.name = name;
    while (cursor.peek().substr(0, 1) == ".")
      parseTuning(kernel);
    if (cursor.accept(";"))
      return void(declarations.routines.emplace(name, routine));

    if (declarations.routines[name].body)
      cursor.fail("'" + kernel.name + "' is defined twice");
    routine.body = cursor;
    cursor.skipBraces();
    declarations.routines[name] = routine;
    if (isKernel)
      program.kernels.push_back(std::move(kernel));
  }

  std::vector<std::string_view> tokens;
  Cursor cursor;
  Declarations declarations;
  Program program;
};
} // namespace

Program parse(std::string_view text, uint64_t chip) {
  return ModuleParser(text).parse(chip);
}

} // namespace devmem::cuda::ptx
