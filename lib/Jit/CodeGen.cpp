//===- CodeGen.cpp - From LLVM IR to an object file -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen.h"

#include "mlir/ExecutionEngine/OptUtils.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using mlir::devmem::CodeGenerator;

CodeGenerator::CodeGenerator(std::unique_ptr<TargetMachine> machine,
                             unsigned optLevel)
    : machine(std::move(machine)), optLevel(optLevel) {}
CodeGenerator::CodeGenerator(CodeGenerator &&) = default;
CodeGenerator::~CodeGenerator() = default;

Expected<CodeGenerator> CodeGenerator::create(unsigned optLevel) {
  if (optLevel > 3)
    return createStringError("the optimization level must be 0 to 3, not " +
                             Twine(optLevel));
  auto builder = orc::JITTargetMachineBuilder::detectHost();
  if (!builder)
    return builder.takeError();
  builder->setCodeGenOptLevel(static_cast<CodeGenOptLevel>(optLevel))
      .setRelocationModel(Reloc::PIC_)
      .setCodeModel(CodeModel::Small);
  auto machine = builder->createTargetMachine();
  if (!machine)
    return machine.takeError();
  return CodeGenerator(std::move(*machine), optLevel);
}

std::string CodeGenerator::getDataLayout() const {
  return machine->createDataLayout().getStringRepresentation();
}

void CodeGenerator::setTarget(Module &module) const {
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
}

Error CodeGenerator::optimize(Module &module) const {
  // Also at level 0, where this lowers the coroutines of async code.
  return mlir::makeOptimizingTransformer(optLevel, /*sizeLevel=*/0,
                                         machine.get())(&module);
}

Expected<std::unique_ptr<MemoryBuffer>>
CodeGenerator::emitObject(Module &module) const {
  return orc::SimpleCompiler(*machine)(module);
}
