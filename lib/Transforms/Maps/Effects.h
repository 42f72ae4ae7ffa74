//===- Effects.h - What code does to host memory ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_MAPS_EFFECTS_H
#define DEVMEM_LIB_TRANSFORMS_MAPS_EFFECTS_H

#include "devmem/Analysis/Calls.h"
#include "devmem/Analysis/FreeGroups.h"
#include "devmem/Runtime/Maps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Dominance.h"

namespace mlir::devmem::maps {

inline constexpr uint32_t kRead = DEVMEM_MAPS_READ, kWrite = DEVMEM_MAPS_WRITE,
                          kWhole = DEVMEM_MAPS_WHOLE, kFree = DEVMEM_MAPS_FREE;

/// Memory that code may touch, in terms that the program can evaluate.
struct Touch {
  /// In place of `bytes`: the whole of the object that the address points into,
  /// the array of the descriptor at the address, or any memory.
  static constexpr int64_t kObject = DEVMEM_MAPS_LENT,
                           kDescribed = DEVMEM_MAPS_DESCRIBED,
                           kAnywhere = DEVMEM_MAPS_ANYWHERE;

  /// A pointer or a memref. Null for a `global`, and for any memory.
  Value base;
  int64_t bytes = kObject;
  /// DEVMEM_MAPS_ flags.
  uint32_t access = 0;
  Operation *global = nullptr;
  /// The `llvm.getelementptr` ops from there to the address: for each, its type
  /// and then its constant indices. Null if there are none.
  ArrayAttr path = {};
  /// The op to blame for `kAnywhere`.
  Operation *cause = nullptr;
};

struct Effects {
  /// In the order in which they happen, if they are those of one op.
  SmallVector<Touch, 2> touches;
  /// Memory whose address it may leave in a descriptor.
  SmallVector<Touch, 0> stored;
  /// Whether it may free memory, or change a descriptor that is not its own.
  bool managesMemory = false;
  /// Set if nothing may be kept on the device while it runs.
  std::optional<Obstacle> obstacle;

  static Effects of(Touch touch) { return {{touch}, {}, false, std::nullopt}; }
  static Effects unknown(StringRef reason, Operation *cause) {
    return {{}, {}, false, Obstacle{reason, "", cause}};
  }
};

/// What is known of a module so far.
struct Program {
  explicit Program(ModuleOp module) : calls(module) {}

  Calls calls;
  SymbolTableCollection symbols;
  DominanceInfo dominance;
  /// The effects of functions, in terms of their arguments and of globals.
  DenseMap<Operation *, Effects> summaries;
};

/// The effects of `op` itself, and not of the ops in its regions.
Effects describeOp(Operation *op, Program &program);

/// The same for a call to a function without a body.
Effects describeLibraryCall(CallOpInterface call, FunctionOpInterface callee,
                            SymbolTableCollection &symbols);

/// The same for the `operands` that an omp op privatizes or reduces.
Effects describePrivateOperands(Operation *op, ValueRange operands,
                                SymbolTableCollection &symbols);

/// The function whose body `op` is certain to run, with the same arguments.
FunctionOpInterface findFollowedCallee(Operation *op, const Calls &calls);

/// Whether `op` allocates device memory that is not mapped.
bool takesDeviceMemory(Operation *op);

/// `op` may be null.
bool callsMalloc(Operation *op);

/// Whether `op` is flang's `allocate` of the descriptor that is its first
/// operand. It gives 0 if that succeeds.
bool allocatesDescriptor(Operation *op);

/// Whether nothing of the program runs after `function` returns.
bool endsProgram(FunctionOpInterface function, SymbolTableCollection &symbols);

/// Finds or adds the `llvm.func`. Fails if another op has its name. A null
/// `result` is void.
FailureOr<LLVM::LLVMFuncOp> declareFunction(ModuleOp module,
                                            SymbolTableCollection &symbols,
                                            StringRef name, Type result,
                                            TypeRange arguments);

// Pointers, and flang's descriptors.

/// The aligned pointer of a memref, as an `!llvm.ptr`.
Value createPointer(OpBuilder &builder, Location loc, Value buffer);

bool isDescriptorType(Type type);
/// Whether such a descriptor has the addendum of a derived type.
bool hasAddendum(Type descriptor);
bool mayHoldPointers(Type type);

/// Whether the memref's address and sizes give its bytes.
bool isContiguous(Value buffer);

/// `pointer` without its `llvm.getelementptr` ops.
Value stripOffsets(Value pointer);

/// Null unless `pointer` is the address of a global.
LLVM::GlobalOp findGlobal(Value pointer, SymbolTableCollection &symbols);

/// The type of the stack variable or global whose address is `pointer`, if any.
Type getVariableType(Value pointer, SymbolTableCollection &symbols);

/// Whether `pointer` is known to be the address of a descriptor.
bool isDescriptor(Value pointer, SymbolTableCollection &symbols);

/// Whether it points into a scalar, a descriptor or a constant, of which the
/// device never has the only current copy.
bool needsNoGuard(Value pointer, SymbolTableCollection &symbols);

/// The descriptor whose first field `pointer` is the address of, or null.
Value findDescriptorOfField(Value pointer);

/// Takes the constant `llvm.getelementptr` that defines the touch's base into
/// its path. Returns false if there is none.
bool foldConstantOffset(Touch &touch);

ArrayAttr concatenatePaths(ArrayAttr first, ArrayAttr second);

/// The `llvm.store` or `llvm.intr.memcpy` that alone sets the stack variable
/// `pointer`, if that is a descriptor or a pointer. flang copies a descriptor
/// to such a temporary in front of each use.
Operation *findOnlyWriter(Value pointer);

} // namespace mlir::devmem::maps

#endif // DEVMEM_LIB_TRANSFORMS_MAPS_EFFECTS_H
