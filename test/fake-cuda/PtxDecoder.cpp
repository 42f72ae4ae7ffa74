//===- PtxDecoder.cpp - A kernel's body, made ready to run ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All that involves names is done here, once: every operand becomes the index
// of a register, and every call is inlined, so that a thread needs no stack.
//
//===----------------------------------------------------------------------===//

#include "Internal.h"
#include "PtxSyntax.h"

#include <algorithm>
#include <utility>

namespace devmem::cuda::ptx {
namespace {
/// Thrown for a statement that may be valid, but cannot be run.
struct Unsupported {};

/// A variable, whose address is in the register `address`.
struct Symbol {
  Space space;
  uint32_t address;
};

/// The names between two braces.
struct Scope {
  std::map<std::string_view, Symbol> symbols;
  /// A register gets its place when it is first used.
  std::map<std::string_view, std::optional<uint32_t>> registers;
  /// The prefix and the count of each `%r<4>`.
  std::map<std::string_view, uint64_t> families;
  std::map<std::string_view, uint32_t> labels;
};

/// One inlined call, or the kernel itself.
struct Frame {
  const Routine *routine;
  const Frame *caller;
  Cursor cursor;
  std::vector<Scope> scopes;
  /// The register with the place that `ret` goes to.
  uint32_t end;
};

class Decoder {
public:
  Decoder(const Declarations &declarations, Kernel &kernel)
      : declarations(declarations), kernel(kernel) {}

  void decodeKernel(const Routine &entry);

private:
  uint32_t addRegister(uint64_t value = 0);
  uint32_t getConstant(uint64_t value);
  Symbol place(const Variable &variable);
  std::optional<Symbol> findSymbol(std::string_view name);
  std::optional<uint32_t> findRegister(std::string_view name);

  void decodeBody(const Routine &routine, Scope parameters);
  void decodeBlock();
  void declareRegisters();
  void decodeStatement();
  void decodeBranchTargets();
  void decodeCall(Instruction op);
  std::vector<Symbol> parseArguments();
  uint32_t parseValue(Type type);
  void parseOperand(Instruction &op);
  void emitBranch(Instruction op, uint32_t label);

  const Declarations &declarations;
  Kernel &kernel;
  Frame *frame = nullptr;
  std::map<uint64_t, uint32_t> constants;
  /// By where each is declared, so that all inlined copies agree.
  std::map<const char *, Symbol> sharedSymbols;
  uint32_t dynamicShared = 0;
};
} // namespace

/// The unusable bytes before each shared variable.
static constexpr size_t sharedGap = 1024;
/// Bounds what inlining may cost.
static constexpr size_t maxInstructions = 1 << 20;

uint32_t Decoder::addRegister(uint64_t value) {
  kernel.registers.push_back(value);
  return kernel.registers.size() - 1;
}

uint32_t Decoder::getConstant(uint64_t value) {
  auto [it, isNew] = constants.emplace(value, 0);
  return isNew ? it->second = addRegister(value) : it->second;
}

Symbol Decoder::place(const Variable &variable) {
  if (variable.space == Space::Module)
    return {Space::Generic, getConstant(variable.address)};
  if (variable.space == Space::Local) {
    size_t offset = roundUp(kernel.localBytes, variable.alignment);
    kernel.localBytes = offset + variable.size;
    return {Space::Local, getConstant(offset)};
  }
  if (!variable.size)
    return {Space::Shared, dynamicShared};
  auto [it, isNew] = sharedSymbols.emplace(variable.name.data(), Symbol());
  if (isNew) {
    size_t offset = kernel.dynamicSharedOffset;
    kernel.sharedVariables.emplace_back(offset, variable.size);
    kernel.dynamicSharedOffset =
        roundUp(offset + variable.size, sharedGap) + sharedGap;
    kernel.staticSharedBytes =
        roundUp(kernel.staticSharedBytes, variable.alignment) + variable.size;
    it->second = {Space::Shared, getConstant(offset)};
  }
  return it->second;
}

std::optional<Symbol> Decoder::findSymbol(std::string_view name) {
  for (auto scope = frame->scopes.rbegin(); scope != frame->scopes.rend();
       ++scope)
    if (auto it = scope->symbols.find(name); it != scope->symbols.end())
      return it->second;
  auto it = declarations.variables.find(name);
  if (it == declarations.variables.end())
    return std::nullopt;
  return place(it->second);
}

static bool isInFamily(const Scope &scope, std::string_view name) {
  size_t digits = name.find_last_not_of("0123456789") + 1;
  auto it = scope.families.find(name.substr(0, digits));
  // The name is part of the module's text, where no digit follows it.
  return it != scope.families.end() && digits < name.size() &&
         std::strtoull(&name[digits], nullptr, 10) < it->second;
}

std::optional<uint32_t> Decoder::findRegister(std::string_view name) {
  for (auto scope = frame->scopes.rbegin(); scope != frame->scopes.rend();
       ++scope) {
    if (auto it = scope->labels.find(name); it != scope->labels.end())
      return it->second;
    if (!scope->registers.count(name) && !isInFamily(*scope, name))
      continue;
    std::optional<uint32_t> &known = scope->registers[name];
    return known ? known
                 : known = addRegister(0x0101010101010101u * fakeCudaPoison);
  }
  return std::nullopt;
}

static std::optional<uint32_t> findSpecialRegister(std::string_view name) {
  static constexpr std::pair<std::string_view, Register> vectors[] = {
      {"%tid.", ThreadId},
      {"%ntid.", BlockSize},
      {"%ctaid.", BlockId},
      {"%nctaid.", GridSize}};
  for (auto [prefix, first] : vectors)
    if (name.substr(0, name.size() - 1) == prefix && name.back() >= 'x' &&
        name.back() <= 'z')
      return first + (name.back() - 'x');
  if (name == "%laneid")
    return LaneId;
  if (name == "_")
    return Sink;
  for (std::string_view prefix :
       {"%aggr_", "%clock", "%cluster", "%current_", "%dynamic_", "%envreg",
        "%globaltimer", "%gridid", "%is_explicit", "%lanemask", "%ncluster",
        "%nsmid", "%nwarpid", "%pm", "%reserved_", "%smid", "%total_",
        "%warpid"})
    if (name.substr(0, prefix.size()) == prefix)
      throw Unsupported();
  return std::nullopt;
}

uint32_t Decoder::parseValue(Type type) {
  Cursor &cursor = frame->cursor;
  if (cursor.isAtNumber())
    return getConstant(cursor.takeNumber(type));
  if (cursor.peek() == "!")
    throw Unsupported();
  std::string_view name = cursor.takeName();
  if (std::optional<uint32_t> found = findRegister(name))
    return *found;
  if (std::optional<Symbol> symbol = findSymbol(name))
    return symbol->address;
  if (std::optional<uint32_t> special = findSpecialRegister(name))
    return *special;
  if (name == "WARP_SZ")
    return getConstant(32);
  if (declarations.routines.count(name))
    throw Unsupported();
  cursor.fail("'" + std::string(name) + "' is not declared");
}

static void addOperand(Instruction &op, uint32_t operand) {
  if (op.numOperands == Instruction::maxOperands)
    throw Unsupported();
  op.operands[op.numOperands++] = operand;
}

void Decoder::parseOperand(Instruction &op) {
  Cursor &cursor = frame->cursor;
  Type type = op.sourceType.kind ? op.sourceType : op.type;
  if (cursor.accept("{")) {
    do
      addOperand(op, parseValue(type));
    while (cursor.accept(","));
    cursor.expect("}");
  } else if (cursor.accept("[")) {
    // A variable's name gives an address in the variable's own space.
    if (std::optional<Symbol> symbol = findSymbol(cursor.peek()))
      op.space = symbol->space;
    addOperand(op, parseValue({}));
    cursor.accept("+");
    addOperand(op, getConstant(cursor.isAtNumber() ? cursor.takeNumber() : 0));
    cursor.expect("]");
  } else {
    addOperand(op, parseValue(type));
    if (cursor.accept("|"))
      op.secondResult = parseValue(type);
    if (cursor.peek() == "+")
      throw Unsupported();
  }
}

void Decoder::emitBranch(Instruction op, uint32_t label) {
  op.run = branch;
  op.operands[0] = label;
  kernel.code.push_back(op);
}

std::vector<Symbol> Decoder::parseArguments() {
  Cursor &cursor = frame->cursor;
  std::vector<Symbol> arguments;
  if (!cursor.accept("(") || cursor.accept(")"))
    return arguments;
  do {
    std::optional<Symbol> symbol = findSymbol(cursor.take());
    if (!symbol)
      throw Unsupported();
    arguments.push_back(*symbol);
  } while (cursor.accept(","));
  cursor.expect(")");
  return arguments;
}

/// Inlines the callee, whose parameters are then the caller's own variables.
void Decoder::decodeCall(Instruction op) {
  Cursor &cursor = frame->cursor;
  std::vector<Symbol> symbols = parseArguments();
  cursor.accept(",");
  std::string name(cursor.takeName());
  if (findRegister(name))
    throw Unsupported();
  cursor.accept(",");
  for (Symbol argument : parseArguments())
    symbols.push_back(argument);
  auto it = declarations.routines.find(name);
  if (it == declarations.routines.end())
    cursor.fail("'" + name + "' is not declared");
  const Routine &callee = it->second;
  if (symbols.size() != callee.results.size() + callee.parameters.size())
    cursor.fail("the call does not match '" + name + "'");
  cursor.expect(";");

  if (!callee.body) {
    if (name == "malloc" || name == "free")
      throw Unsupported();
    if (name != "vprintf" && name != "__assertfail")
      cursor.fail("unresolved extern function '" + name + "'");
    op.run = name == "vprintf" ? callPrintf : callAssertFail;
    for (Symbol symbol : symbols)
      addOperand(op, symbol.address);
    return kernel.code.push_back(op);
  }
  for (const Frame *outer = frame; outer; outer = outer->caller)
    if (outer->routine == &callee || kernel.code.size() > maxInstructions)
      throw Unsupported();

  Scope parameters;
  auto symbol = symbols.begin();
  for (const auto *list : {&callee.results, &callee.parameters})
    for (const Variable &variable : *list)
      parameters.symbols[variable.name] = *symbol++;
  uint32_t after = addRegister();
  op.skipsOn = !op.skipsOn;
  emitBranch(op, after);
  decodeBody(callee, std::move(parameters));
  kernel.registers[after] = kernel.code.size();
}

/// The table is a branch over itself, then a branch for each target.
void Decoder::decodeBranchTargets() {
  uint32_t after = addRegister();
  emitBranch({}, after);
  do
    emitBranch({}, parseValue({}));
  while (frame->cursor.accept(","));
  frame->cursor.expect(";");
  kernel.registers[after] = kernel.code.size();
}

void Decoder::declareRegisters() {
  Cursor &cursor = frame->cursor;
  Scope &scope = frame->scopes.back();
  while (cursor.peek().substr(0, 1) == ".")
    cursor.take();
  do {
    std::string_view name = cursor.takeName();
    if (cursor.accept("<")) {
      scope.families[name] = cursor.takeNumber();
      cursor.expect(">");
    } else {
      scope.registers[name];
    }
  } while (cursor.accept(","));
  cursor.expect(";");
}

static Selection select(std::string_view text, Instruction &op) {
  for (auto family : {selectControl, selectTransfer, selectConversion,
                      selectInteger, selectReal}) {
    Mnemonic mnemonic(text);
    Instruction candidate = op;
    Selection selection = family(mnemonic, candidate);
    if (selection.handler && mnemonic.modifiers.empty()) {
      op = candidate;
      return selection;
    }
  }
  throw Unsupported();
}

void Decoder::decodeStatement() {
  Cursor &cursor = frame->cursor;
  std::string_view first = cursor.peek();
  if (cursor.accept(".reg"))
    return declareRegisters();
  if (cursor.accept(".branchtargets"))
    return decodeBranchTargets();
  if (first == ".pragma" || first == ".callprototype")
    return void(cursor.skipStatement());
  if (first.substr(0, 1) == ".") {
    Variable variable = parseVariable(cursor);
    if (variable.space == Space::Module)
      cursor.fail("a global variable is declared in a function");
    frame->scopes.back().symbols[variable.name] = place(variable);
    return cursor.expect(";");
  }

  Instruction op;
  if (cursor.accept("@")) {
    op.skipsOn = cursor.accept("!");
    op.guard = parseValue({});
  }
  std::string_view text = cursor.takeName();
  Mnemonic mnemonic(text);
  if (mnemonic.name == "call")
    return decodeCall(op);
  if (mnemonic.name == "ret") {
    emitBranch(op, frame->end);
    return cursor.expect(";");
  }
  op.type = mnemonic.type;
  op.sourceType = mnemonic.sourceType;
  // Before the operands, which other instructions write in other ways.
  Selection selection = select(text, op);
  bool isUnpacking = cursor.peek() == "{";
  if (cursor.peek() != ";") {
    do
      parseOperand(op);
    while (cursor.accept(","));
  }
  cursor.expect(";");
  if (mnemonic.name == "mov" && op.numOperands > 2)
    selection = selectPackedMove(op, isUnpacking);
  if (op.numOperands != selection.numOperands)
    throw Unsupported();
  op.run = selection.handler;
  kernel.hasBarrier |= mnemonic.name == "bar" || mnemonic.name == "barrier";
  kernel.code.push_back(op);
}

void Decoder::decodeBlock() {
  Cursor &cursor = frame->cursor;
  cursor.expect("{");
  frame->scopes.emplace_back();
  // A branch may come before its label.
  for (Cursor ahead = cursor; ahead.peek() != "}";) {
    if (ahead.peek() == "{")
      ahead.skipBraces();
    else if (std::string_view name = ahead.take(); ahead.accept(":"))
      frame->scopes.back().labels[name] = addRegister();
  }
  while (!cursor.accept("}")) {
    if (cursor.peek() == "{") {
      decodeBlock();
    } else if (cursor.peek(1) == ":") {
      kernel.registers[*findRegister(cursor.take())] = kernel.code.size();
      cursor.take();
    } else {
      Cursor start = cursor;
      try {
        decodeStatement();
      } catch (Unsupported) {
        cursor = start;
        std::string statement = cursor.skipStatement();
        if (kernel.unsupported.empty())
          kernel.unsupported = statement;
      }
    }
  }
  frame->scopes.pop_back();
}

void Decoder::decodeBody(const Routine &routine, Scope parameters) {
  Frame inner{
      &routine, frame, *routine.body, {std::move(parameters)}, addRegister()};
  Frame *outer = std::exchange(frame, &inner);
  decodeBlock();
  kernel.registers[inner.end] = kernel.code.size();
  frame = outer;
}

void Decoder::decodeKernel(const Routine &entry) {
  kernel.registers.resize(NumFixedRegisters);
  kernel.dynamicSharedOffset = sharedGap;
  dynamicShared = addRegister();
  Scope parameters;
  for (const Variable &variable : entry.parameters) {
    parameters.symbols[variable.name] = place(variable);
    kernel.parameters.push_back(
        {kernel.localBytes - variable.size, variable.size, variable.isPointer});
  }
  kernel.parameterBytes = kernel.localBytes;
  decodeBody(entry, std::move(parameters));
  kernel.code.emplace_back().run = endThread;
  kernel.registers[dynamicShared] = kernel.dynamicSharedOffset;
  if (kernel.staticSharedBytes > maxStaticSharedBytes)
    entry.body->fail("kernel " + kernel.name +
                     " has more than 48 KiB of static shared memory");
}

void decode(const Declarations &declarations, const Routine &entry,
            Kernel &kernel) {
  Decoder(declarations, kernel).decodeKernel(entry);
}

} // namespace devmem::cuda::ptx
