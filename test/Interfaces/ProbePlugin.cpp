//===- ProbePlugin.cpp - Ops whose answers are their attributes -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `probe.plain` has only upstream's effects. `effects` has a letter for each
// operand: r reads, w writes, o overwrites, f frees, and any other does
// nothing. `resource = "a"` or "b" adds a write of that resource.
//
// `probe.op` has those too, and devmem's interfaces:
//
//   allocates          Its first result is memory of the dialect's own
//   any_strides        `acceptsAnyStrides`
//   starts, waits      It starts work, or waits for it. The signals are its
//                      operands with the letter s, and its opaque results
//   letter a           Its work starts after that of the token
//   letter v           Its region's argument is the operand
//   until_end          Its work lasts until the next op that has `end`
//   runs               Its regions run "once", "one_of" or "loop"; else at once
//
//===----------------------------------------------------------------------===//

#include "devmem/Support/Compatibility.h"
#include "mlir/IR/Dialect.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "llvm/ADT/StringSwitch.h"

#include "devmem/Interfaces/BufferOpInterface.h"

using namespace mlir;
using namespace mlir::devmem;

// MLIR cannot give a type ID to a class in an anonymous namespace.
namespace probe {
struct ResourceA : SideEffects::Resource::Base<ResourceA> {
  StringRef getName() DEVMEM_RESOURCE_CONST final { return "a"; }
};
struct ResourceB : SideEffects::Resource::Base<ResourceB> {
  StringRef getName() DEVMEM_RESOURCE_CONST final { return "b"; }
};

template <typename Derived, template <typename> class... Traits>
struct ProbeOp : Op<Derived, OpTrait::NoTerminator,
                    MemoryEffectOpInterface::Trait, Traits...> {
  using ProbeOp::Op::Op;
  static ArrayRef<StringRef> getAttributeNames() { return {}; }

  bool has(StringRef name) { return (*this)->hasAttr(name); }
  StringRef getText(StringRef name) {
    auto text = (*this)->template getAttrOfType<StringAttr>(name);
    return text ? text.getValue() : "";
  }
  bool is(OpOperand &operand, StringRef letter) {
    return getText("effects").substr(operand.getOperandNumber(), 1) == letter;
  }
  OpOperand *find(StringRef letter) {
    for (OpOperand &operand : (*this)->getOpOperands())
      if (is(operand, letter))
        return &operand;
    return nullptr;
  }

  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
    auto *write = MemoryEffects::Write::get();
    for (OpOperand &operand : (*this)->getOpOperands()) {
      if (is(operand, "r"))
        effects.emplace_back(MemoryEffects::Read::get(), &operand);
      else if (is(operand, "w") || is(operand, "o"))
        effects.emplace_back(write, &operand);
      else if (is(operand, "f"))
        effects.emplace_back(MemoryEffects::Free::get(), &operand);
    }
    if (getText("resource") == "a")
      effects.emplace_back(write, ResourceA::get());
    else if (getText("resource") == "b")
      effects.emplace_back(write, ResourceB::get());
    // Keeps an op that only reads, or has a region, from being erased.
    effects.emplace_back(write);
  }
};

struct PlainOp : ProbeOp<PlainOp> {
  using ProbeOp::ProbeOp;
  static StringRef getOperationName() { return "probe.plain"; }
};

struct AnsweringOp : ProbeOp<AnsweringOp, BufferOpInterface::Trait,
                             BufferRegionOpInterface::Trait> {
  using ProbeOp::ProbeOp;
  static StringRef getOperationName() { return "probe.op"; }

  BufferEffect getBufferEffect(OpOperand &operand) {
    if (is(operand, "s"))
      return BufferEffect::Read | BufferEffect::Write;
    return is(operand, "o") ? BufferEffect::Overwrite
                            : defaults::getBufferEffect(*this, operand);
  }
  BufferAliases getBufferAliases() {
    if (OpOperand *source = find("v"))
      return {{source, (*this)->getRegion(0).getArgument(0), AliasKind::Same}};
    return {};
  }
  bool acceptsAnyStrides() { return has("any_strides"); }

  Provider getMemoryProvider() {
    return has("allocates") || find("f") ? Provider::Dialect : Provider::None;
  }
  OpOperand *getFreedOperand() { return find("f"); }

  WorkEnd getWorkEnd() {
    if (has("until_end"))
      return WorkEnd::Custom;
    return has("starts") ? WorkEnd::AtWait : defaults::getWorkEnd(*this);
  }
  Operation *findWorkEnd(WorkEndMemo &) {
    Operation *next = getOperation();
    while (next && !next->hasAttr("end"))
      next = next->getNextNode();
    return next;
  }
  SmallVector<Value, 1> getWorkSignals() {
    SmallVector<Value, 1> signals;
    if (OpOperand *signal = find("s"))
      signals.push_back(signal->get());
    for (Value result : (*this)->getResults())
      if (has("starts") && isa<OpaqueType>(result.getType()))
        signals.push_back(result);
    return signals;
  }
  bool waitsForWork() { return has("waits"); }
  bool startsAfter(OpOperand &operand) { return is(operand, "a"); }

  Execution getRegionExecution() {
    return llvm::StringSwitch<Execution>(getText("runs"))
        .Case("once", Execution::Once)
        .Case("one_of", Execution::Conditional)
        .Case("loop", Execution::Loop)
        .Default(Execution::Concurrent);
  }
};

struct ProbeDialect : Dialect {
  explicit ProbeDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<ProbeDialect>()) {
    addOperations<PlainOp, AnsweringOp>();
    allowUnknownTypes();
  }
  static StringRef getDialectNamespace() { return "probe"; }
};
} // namespace probe

extern "C" LLVM_ATTRIBUTE_WEAK DialectPluginLibraryInfo
mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "probe", "0", [](DialectRegistry *registry) {
            registry->insert<probe::ProbeDialect>();
          }};
}
