//===- CodeGen.h - From LLVM IR to an object file ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_JIT_CODEGEN_H
#define DEVMEM_LIB_JIT_CODEGEN_H

#include "llvm/Support/Error.h"

#include <memory>

namespace llvm {
class MemoryBuffer;
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir::devmem {

/// Generates position-independent code for this machine's processor.
class CodeGenerator {
public:
  static llvm::Expected<CodeGenerator> create(unsigned optLevel);
  CodeGenerator(CodeGenerator &&);
  ~CodeGenerator();

  std::string getDataLayout() const;
  void setTarget(llvm::Module &module) const;
  llvm::Error optimize(llvm::Module &module) const;
  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
  emitObject(llvm::Module &module) const;

private:
  CodeGenerator(std::unique_ptr<llvm::TargetMachine> machine,
                unsigned optLevel);

  std::unique_ptr<llvm::TargetMachine> machine;
  unsigned optLevel;
};

} // namespace mlir::devmem

#endif // DEVMEM_LIB_JIT_CODEGEN_H
