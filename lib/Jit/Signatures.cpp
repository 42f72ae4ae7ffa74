//===- Signatures.cpp - Describes a module's public functions -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Signatures.h"

#include "devmem/Analysis/CallConventions.h"
#include "devmem/Dialect/Devmem.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::devmem;
using ::devmem::jit::Parameter;

SmallVector<func::FuncOp> mlir::devmem::getPublicFunctions(ModuleOp module) {
  return llvm::filter_to_vector(
      module.getOps<func::FuncOp>(),
      [](func::FuncOp f) { return f.isPublic() && !f.isExternal(); });
}

void mlir::devmem::nameArguments(ModuleOp module, llvm::SourceMgr &sources) {
  unsigned id = sources.getMainFileID();
  const llvm::MemoryBuffer &file = *sources.getMemoryBuffer(id);
  for (func::FuncOp function : getPublicFunctions(module)) {
    for (BlockArgument argument : function.getArguments()) {
      auto loc = dyn_cast<FileLineColLoc>(argument.getLoc());
      if (!loc || loc.getFilename() != file.getBufferIdentifier())
        continue;
      const char *start =
          sources.FindLocForLineAndColumn(id, loc.getLine(), loc.getColumn())
              .getPointer();
      StringRef text(start, start ? file.getBufferEnd() - start : 0);
      if (!text.consume_front("%"))
        continue;
      StringRef name = text.take_while([](char c) {
        return llvm::isAlnum(c) || StringRef("_$.-").contains(c);
      });
      argument.setLoc(
          NameLoc::get(StringAttr::get(module.getContext(), name), loc));
    }
  }
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

static std::optional<DLDataType> getDataType(Type type) {
  if (type.isIndex())
    return DLDataType{kDLInt, 64, 1};
  if (type.isInteger(1))
    return DLDataType{::devmem::jit::boolTypeCode, 8, 1};
  if (auto integer = dyn_cast<IntegerType>(type)) {
    if (integer.getWidth() == 0 || integer.getWidth() > 64)
      return std::nullopt;
    return DLDataType{
        static_cast<uint8_t>(integer.isUnsigned() ? kDLUInt : kDLInt),
        static_cast<uint8_t>(integer.getWidth()), 1};
  }
  return ::devmem::jit::parseDataType(
      TypeSwitch<Type, StringRef>(type)
          .Case([](Float16Type) { return "float16"; })
          .Case([](BFloat16Type) { return "bfloat16"; })
          .Case([](Float32Type) { return "float32"; })
          .Case([](Float64Type) { return "float64"; })
          .Case([](Float8E4M3FNType) { return "float8_e4m3fn"; })
          .Case([](Float8E4M3FNUZType) { return "float8_e4m3fnuz"; })
          .Case([](Float8E5M2Type) { return "float8_e5m2"; })
          .Case([](Float8E5M2FNUZType) { return "float8_e5m2fnuz"; })
          .Case([](ComplexType complex) {
            Type part = complex.getElementType();
            return part.isF32()   ? "complex64"
                   : part.isF64() ? "complex128"
                                  : "";
          })
          .Default(StringRef()));
}

static DLDevice getDevice(Scope scope, DLDevice device) {
  if (scope == Scope::Device)
    return device;
  if (scope == Scope::Host || device.device_type != kDLCUDA)
    return {kDLCPU, -1};
  return {scope == Scope::Managed ? kDLCUDAManaged : kDLCUDAHost, -1};
}

static bool describeMemRef(MemRefType type, Parameter &p) {
  std::optional<DLDataType> dtype = getDataType(type.getElementType());
  if (!dtype || dtype->bits < 8 || !llvm::isPowerOf2_32(dtype->bits))
    return false;
  p.kind = Parameter::Kind::MemRef;
  p.dtype = *dtype;
  p.shape = type.getShape();
  p.alignment = dtype->bits / (dtype->code == kDLComplex ? 16 : 8);
  static_assert(Parameter::dynamic == ShapedType::kDynamic);
  SmallVector<int64_t> strides;
  if (!type.getLayout().isIdentity() &&
      failed(type.getStridesAndOffset(strides, p.offset)))
    return false;
  p.strides.assign(strides.begin(), strides.end());
  return true;
}

static std::optional<Parameter> describeType(Type type, ScopeAttr scope,
                                             DLDevice device) {
  Parameter p;
  llvm::raw_string_ostream(p.type) << type;
  Type element = getElementTypeOrSelf(type);
  p.isSignless = element.isSignlessInteger() && !element.isInteger(1);
  if (scope)
    p.device = getDevice(scope.getValue(), device);
  if (auto memref = dyn_cast<MemRefType>(type))
    return describeMemRef(memref, p) ? std::optional(p) : std::nullopt;
  if (auto storage = dyn_cast<StorageType>(type)) {
    p.kind = Parameter::Kind::Storage;
    p.device = getDevice(storage.getScope(), device);
    p.isWritten = true;
  } else if (isa<StreamType>(type)) {
    p.kind = Parameter::Kind::Stream;
  } else if (isa<PoolType, LLVM::LLVMPointerType>(type)) {
    p.kind = Parameter::Kind::Pointer;
  } else {
    // A float of 8 bits is passed as an integer.
    std::optional<DLDataType> dtype = getDataType(type);
    if (!dtype || isa<ComplexType>(type) ||
        (type.isFloat() && dtype->bits < 16))
      return std::nullopt;
    p.kind = type.isFloat() ? Parameter::Kind::Float : Parameter::Kind::Integer;
    p.dtype = *dtype;
  }
  return p;
}

//===----------------------------------------------------------------------===//
// Uses
//===----------------------------------------------------------------------===//

namespace {
/// Finds what the module does with the memory of an argument.
class UseAnalysis {
public:
  explicit UseAnalysis(ModuleOp module) : flow(module) {}

  /// Sets `isWritten`, and raises `alignment` to what the code assumes. Returns
  /// whether anything but devmem's own ops, which name a device, touches it.
  bool describe(BlockArgument argument, Parameter &p);

private:
  Value getCalleeArgument(OpOperand &use);

  BufferViewFlowAnalysis flow;
  SymbolTableCollection symbols;
};
} // namespace

/// What `use` is inside the function that it is passed to, if that has a body.
Value UseAnalysis::getCalleeArgument(OpOperand &use) {
  auto call = dyn_cast<func::CallOp>(use.getOwner());
  auto callee = call ? dyn_cast_or_null<func::FuncOp>(
                           call.resolveCallableInTable(&symbols))
                     : nullptr;
  return callee && !callee.isExternal()
             ? callee.getArgument(use.getOperandNumber())
             : Value();
}

/// Whether `op` does nothing but pass its operands on, where the flow analysis
/// follows.
static bool onlyForwards(Operation *op) {
  return isa<BranchOpInterface, RegionBranchOpInterface, func::ReturnOp>(op) ||
         (isa<RegionBranchTerminatorOpInterface>(op) &&
          isa<RegionBranchOpInterface>(op->getParentOp()));
}

static bool mayWriteThrough(OpOperand &use) {
  Operation *op = use.getOwner();
  // The memory escapes, to where it may be written unseen.
  if (op->hasTrait<OpTrait::IsTerminator>() ||
      isa<memref::ExtractAlignedPointerAsIndexOp, memref::StoreOp,
          UnrealizedConversionCastOp>(op))
    return true;
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  if (!effects)
    return true;
  SmallVector<MemoryEffects::EffectInstance> instances;
  effects.getEffects(instances);
  return llvm::any_of(instances, [&](MemoryEffects::EffectInstance &effect) {
    return isa<MemoryEffects::Write>(effect.getEffect()) &&
           (effect.getValue()
                ? effect.getValue() == use.get()
                : isa<SideEffects::DefaultResource>(effect.getResource()));
  });
}

bool UseAnalysis::describe(BlockArgument argument, Parameter &p) {
  bool isComputedOn = false;
  llvm::SetVector<Value> aliases;
  auto add = [&](Value value) {
    if (!aliases.contains(value))
      aliases.insert_range(flow.resolve(value));
  };
  add(argument);
  // NOLINTNEXTLINE(modernize-loop-convert): the loop adds aliases.
  for (size_t i = 0; i < aliases.size(); ++i) {
    Value alias = aliases[i];
    for (OpOperand &use : alias.getUses()) {
      Operation *op = use.getOwner();
      if (onlyForwards(op))
        continue;
      if (Value inner = getCalleeArgument(use))
        add(inner);
      else
        p.isWritten |= mayWriteThrough(use);
      isComputedOn |= !isa_and_present<DevmemDialect>(op->getDialect()) &&
                      !isa<func::CallOp, gpu::MemcpyOp>(op) &&
                      !op->hasTrait<OpTrait::IsTerminator>() &&
                      !isMemoryEffectFree(op);
      // A view has an aligned pointer of its own.
      if (auto assume = dyn_cast<memref::AssumeAlignmentOp>(op))
        if (!alias.getDefiningOp<memref::ViewOp>())
          p.alignment = std::max<uint64_t>(p.alignment, assume.getAlignment());
      // Not every op that makes a view says so.
      if (!hasEffect<MemoryEffects::Allocate>(op))
        for (Value result : op->getResults())
          if (isa<BaseMemRefType>(result.getType()))
            add(result);
    }
  }
  return isComputedOn;
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

static void setProblem(PublicFunction &description, const Twine &what,
                       Type type) {
  if (description.problem.empty())
    llvm::raw_string_ostream(description.problem)
        << "its " << what << " has the type " << type
        << ", which is no DLPack tensor, integer, float or pointer";
}

/// Describes the arguments that `description` lacks. Without `uses`, they are
/// taken to be written.
static void addArguments(PublicFunction &description, func::FuncOp function,
                         ArgumentDevice device, UseAnalysis *uses) {
  std::vector<Parameter> &arguments = description.signature.arguments;
  for (BlockArgument argument :
       function.getArguments().drop_front(arguments.size())) {
    unsigned index = argument.getArgNumber();
    std::optional<Parameter> p =
        describeType(argument.getType(),
                     function.getArgAttrOfType<ScopeAttr>(
                         index, DevmemDialect::getScopeAttrName()),
                     device.any);
    if (!p)
      setProblem(description, "argument " + Twine(index + 1),
                 argument.getType());
    Parameter &added = arguments.emplace_back(p.value_or(Parameter()));
    if (auto loc = dyn_cast<NameLoc>(argument.getLoc()))
      added.name = loc.getName().str();
    if (added.kind != Parameter::Kind::MemRef)
      continue;
    added.isWritten = !uses;
    if (uses && uses->describe(argument, added) &&
        added.device.device_type == kDLCUDA)
      added.device = device.ofKernels;
    if (auto align = function.getArgAttrOfType<IntegerAttr>(
            index, LLVM::LLVMDialect::getAlignAttrName()))
      added.alignment = std::max<uint64_t>(added.alignment, align.getInt());
    if (llvm::any_of(argument.getUsers(),
                     llvm::IsaPred<memref::DeallocOp, DeallocOp>))
      description.problem =
          "it frees its argument " + std::to_string(index + 1);
  }
}

static void setResults(PublicFunction &description, func::FuncOp function,
                       DLDevice device) {
  description.signature.results.clear();
  for (auto [index, type] : llvm::enumerate(function.getResultTypes())) {
    std::optional<Parameter> p =
        describeType(type,
                     function.getResultAttrOfType<ScopeAttr>(
                         index, DevmemDialect::getScopeAttrName()),
                     device);
    if (!p || p->kind == Parameter::Kind::Storage)
      setProblem(description, "result " + Twine(index + 1), type);
    description.signature.results.push_back(p.value_or(Parameter()));
    // A donation holds only once a pipeline has made it true.
    description.signature.results.back().isBorrowed =
        isBorrowedResult(function, index) && !getDonor(function, index);
  }
}

static void setDonations(::devmem::jit::Signature &signature,
                         func::FuncOp function) {
  int32_t given = 0;
  for (auto [index, argument] : llvm::enumerate(signature.arguments)) {
    if (std::optional<unsigned> result = getDonatedResult(function, index)) {
      argument.isWritten = true;
      argument.donation = *result;
      signature.results[*result].isBorrowed = true;
      signature.results[*result].donation = given;
    }
    given += argument.kind != Parameter::Kind::Stream;
  }
}

std::vector<PublicFunction>
mlir::devmem::describeFunctions(ModuleOp module, ArgumentDevice device) {
  UseAnalysis uses(module);
  std::vector<PublicFunction> functions;
  for (func::FuncOp function : getPublicFunctions(module)) {
    PublicFunction &description = functions.emplace_back();
    description.signature.name = function.getName();
    description.signature.sizeRules = findSizeRules(function);
    addArguments(description, function, device, &uses);
    setResults(description, function, device.any);
  }
  return functions;
}

void mlir::devmem::updateFunctions(std::vector<PublicFunction> &functions,
                                   ModuleOp module, ArgumentDevice device) {
  llvm::StringMap<PublicFunction> earlier;
  for (PublicFunction &description : functions)
    earlier[description.signature.name] = description;
  functions.clear();
  for (func::FuncOp function : getPublicFunctions(module)) {
    PublicFunction &description =
        functions.emplace_back(earlier.lookup(function.getName()));
    description.signature.name = function.getName();
    addArguments(description, function, device, /*uses=*/nullptr);
    if (description.signature.results.size() != function.getNumResults())
      setResults(description, function, device.any);
    setDonations(description.signature, function);
  }
}
