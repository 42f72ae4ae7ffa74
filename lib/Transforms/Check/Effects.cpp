//===- Effects.cpp - What each kind of op does with memory ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Checker.h"

#include "devmem/Analysis/Allocator.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::check;

static constexpr Extent kSlice{/*isSlice=*/true};
static constexpr Extent kShifted{/*isSlice=*/true, /*isShifted=*/true};

void Checker::visit(Operation *op) {
  if (op->getNumRegions() &&
      (isa<FunctionOpInterface>(op) || visitStructured(op)))
    return;
  if (op->getNumResults() == 1 && op->getResult(0).getType().isInteger(1))
    evaluateFlag(op);
  if (isa<cf::AssertOp, RequireOp>(op) && getFlag(op->getOperand(0)).isNever())
    heap.path = {};
  auto matters = [&](Value value) {
    Type type = value.getType();
    return !isa<FloatType>(type) && (isFuture(type) || heap.isFollowed(value));
  };
  if (!op->getNumRegions() && llvm::none_of(op->getOperands(), matters) &&
      llvm::none_of(op->getResults(), matters) &&
      (isa_and_present<arith::ArithDialect>(op->getDialect()) ||
       !isa<CallOpInterface, TargetAllocMemOp, TargetFreeMemOp,
            omp::TargetAllocMemOp, omp::TargetFreeMemOp, gpu::WaitOp>(op)))
    return;

  llvm::SaveAndRestore outerQueue(heap.queue);
  if (visitOrdering(op))
    return;
  checkBounds(op);
  if (auto call = dyn_cast<CallOpInterface>(op)) {
    visitCall(call);
    markBorrowedResults(call);
  } else if (!visitAllocation(op) && !visitFree(op) && !visitView(op) &&
             !visitTransfer(op)) {
    visitOperands(op);
  }
  if (op->getNumRegions())
    visitOpaqueRegions(op);
}

/// `device` is null if only the pool tells it.
Supplier Checker::getSupplier(Family family, Value device, Scope scope,
                              Value pool) {
  Supplier supplier{family, scope, getConstant(device)};
  if (!pool) {
    supplier.pool = nullptr;
  } else if (Object *object = heap.resolveOne(pool)) {
    supplier.pool = object;
    if (!device)
      supplier.device = object->supplier.device;
  }
  if (scope == Scope::Host)
    supplier.device = std::nullopt;
  return supplier;
}

/// Who may touch the memory. The host's own "device" memory is host memory.
std::optional<Scope> Checker::getReach(Value device, const Supplier &supplier) {
  if (supplier.scope != Scope::Device)
    return supplier.scope;
  if (!device)
    return supplier.pool && *supplier.pool &&
                   (*supplier.pool)->supplier.family != Family::Unknown
               ? (*supplier.pool)->scope
               : supplier.scope;
  // A device that the program computes may be the host.
  if (supplier.device ? *supplier.device < 0 : !isa<BlockArgument>(device))
    return std::nullopt;
  return Scope::Device;
}

void Checker::allocate(Operation *op, const Supplier &supplier,
                       std::optional<Scope> scope,
                       std::optional<int64_t> bytes) {
  if (auto type = dyn_cast<MemRefType>(op->getResult(0).getType());
      type && type.getLayout().isIdentity() && !isUnsized(op->getResult(0))) {
    SmallVector<Value> sizes;
    if (!type.hasStaticShape())
      llvm::copy_if(op->getOperands(), std::back_inserter(sizes),
                    [](Value operand) { return operand.getType().isIndex(); });
    bytes = getBytes(type.getElementType(), type.getShape(), sizes);
  }
  // What a kernel allocates often lasts as long as the kernel, with no free.
  bool isOwned = module.selfFreed.count(supplier.family) && !isInferred(op) &&
                 isHostSide(side) &&
                 !hasForeignMemorySpace(op->getResult(0).getType());
  heap.create(op->getResult(0), {supplier, scope, bytes, isOwned, op});
}

bool Checker::visitAllocation(Operation *op) {
  auto getPlainScope = [&](Scope scope) -> std::optional<Scope> {
    auto type = cast<BaseMemRefType>(op->getResult(0).getType());
    if (side != Side::Host || !module.memrefScope || type.getMemorySpace())
      return std::nullopt;
    return scope;
  };
  auto allocateFrom = [&](Family family, Value device, Scope scope, Value pool,
                          std::optional<int64_t> bytes = {}) {
    if (pool)
      heap.access(op, pool, {});
    Supplier supplier = getSupplier(family, device, scope, pool);
    allocate(op, supplier, getReach(device, supplier), bytes);
  };
  if (isa<memref::AllocOp, bufferization::CloneOp>(op)) {
    if (isa<bufferization::CloneOp>(op))
      heap.access(op, op->getOperand(0), {side});
    allocate(op, {Family::MemRef},
             getPlainScope(module.memrefScope.value_or(Scope::Host)));
  } else if (isa<memref::AllocaOp>(op)) {
    allocate(op, {Family::Stack}, getPlainScope(Scope::Host));
  } else if (isa<memref::GetGlobalOp>(op)) {
    allocate(op, {Family::Global});
  } else if (auto alloc = dyn_cast<gpu::AllocOp>(op)) {
    allocate(op, {Family::Gpu},
             alloc.getHostShared() ? Scope::Managed : Scope::Device);
  } else if (auto alloc = dyn_cast<AllocOp>(op)) {
    allocateFrom(Family::Buffer, alloc.getDevice(), alloc.getScope(),
                 alloc.getPool());
  } else if (auto alloc = dyn_cast<StorageAllocOp>(op)) {
    allocateFrom(Family::Storage, {}, alloc.getType().getScope(),
                 alloc.getPool(), getConstant(alloc.getBytes()));
  } else if (auto alloc = dyn_cast<TargetAllocMemOp>(op)) {
    SmallVector<int64_t> shape(alloc.getCounts().size(), ShapedType::kDynamic);
    allocateFrom(Family::Raw, alloc.getDevice(), alloc.getScope(), {},
                 getBytes(alloc.getElementType(), shape, alloc.getCounts()));
  } else if (auto alloc = dyn_cast<omp::TargetAllocMemOp>(op)) {
    allocateFrom(Family::Raw, alloc.getDevice(), Scope::Device, {});
  } else if (auto pool = dyn_cast<CreatePoolOp>(op)) {
    allocateFrom(Family::Pool, pool.getDevice(), pool.getType().getScope(), {});
  } else if (auto pool = dyn_cast<DefaultPoolOp>(op)) {
    allocateFrom(Family::DefaultPool, pool.getDevice(),
                 pool.getType().getScope(), {});
    heap.getObjects().back().supplier.poolKind = pool.getKind();
  } else if (isa<StreamCreateOp>(op)) {
    allocate(op, {Family::Stream});
  } else {
    return false;
  }
  return true;
}

bool Checker::visitFree(Operation *op) {
  if (auto free = dyn_cast<memref::DeallocOp>(op)) {
    heap.free(op, free.getMemref(), {Family::MemRef});
  } else if (auto free = dyn_cast<gpu::DeallocOp>(op)) {
    heap.free(op, free.getMemref(), {Family::Gpu});
  } else if (auto free = dyn_cast<DeallocOp>(op)) {
    heap.free(op, free.getMemref(),
              getSupplier(Family::Buffer, free.getDevice(), free.getScope(),
                          free.getPool()));
  } else if (auto free = dyn_cast<StorageFreeOp>(op)) {
    heap.free(op, free.getStorage(),
              getSupplier(Family::Storage, {},
                          free.getPool().getType().getScope(), free.getPool()));
  } else if (auto free = dyn_cast<TargetFreeMemOp>(op)) {
    heap.free(op, free.getAddress(),
              getSupplier(Family::Raw, free.getDevice(), free.getScope(), {}));
  } else if (auto free = dyn_cast<omp::TargetFreeMemOp>(op)) {
    heap.free(op, free.getHeapref(),
              getSupplier(Family::Raw, free.getDevice(), Scope::Device, {}));
  } else if (isa<DestroyPoolOp, StreamDestroyOp>(op)) {
    heap.free(op, op->getOperand(0),
              {isa<DestroyPoolOp>(op) ? Family::Pool : Family::Stream});
  } else if (auto free = dyn_cast<bufferization::DeallocOp>(op)) {
    // With several buffers, it compares their addresses.
    for (auto [memref, flag] :
         llvm::zip(free.getMemrefs(), free.getConditions()))
      heap.free(op, memref, {Family::MemRef},
                op->getNumOperands() == 2 ? getFlag(flag)
                                          : heap.conditions.createTrusted());
    for (Value result : op->getResults())
      flags[result] = heap.conditions.createTrusted();
  } else if (auto realloc = dyn_cast<memref::ReallocOp>(op)) {
    // It frees its operand only if it must grow it.
    heap.access(op, realloc.getSource(), {side});
    heap.free(op, realloc.getSource(), {}, heap.conditions.createChoice());
    heap.escape(realloc.getSource());
  } else {
    return false;
  }
  return true;
}

bool Checker::visitView(Operation *op) {
  if (isa<memref::DimOp, memref::RankOp, arith::CmpIOp, LLVM::ICmpOp>(op))
    return true;
  if (!op->getNumResults() || !op->getNumOperands())
    return false;
  Value result = op->getResult(0), source = op->getOperand(0);
  if (isa<arith::SelectOp, LLVM::SelectOp>(op)) {
    Condition flag = getFlag(source);
    mergeValue(result, {{flag, op->getOperand(1)}, {!flag, op->getOperand(2)}});
  } else if (isa<memref::CastOp, memref::CollapseShapeOp, memref::ExpandShapeOp,
                 memref::TransposeOp, memref::AssumeAlignmentOp,
                 StreamFromHandleOp, arith::IndexCastOp, arith::IndexCastUIOp,
                 LLVM::IntToPtrOp, LLVM::PtrToIntOp>(op)) {
    heap.alias(result, source);
  } else if (isa<memref::SubViewOp, memref::ReinterpretCastOp,
                 memref::ExtractStridedMetadataOp>(op)) {
    heap.alias(result, source, kSlice);
  } else if (isa<memref::ReshapeOp>(op)) {
    heap.access(op, op->getOperand(1), {side});
    heap.alias(result, source);
  } else if (isa<memref::ViewOp, StorageViewOp>(op)) {
    heap.alias(result, source, kShifted);
  } else if (isa<memref::ExtractAlignedPointerAsIndexOp, BaseAddressOp,
                 StorageAddressOp>(op)) {
    Extent address;
    address.isAddress = true;
    heap.alias(result, source, address);
  } else if (auto wrap = dyn_cast<StorageWrapOp>(op)) {
    Extent wrapped = kShifted;
    wrapped.isWrapped = true;
    // The address of a constant is no object's.
    if (!heap.isFollowed(source) && !getConstant(source))
      heap.create(source).scope = wrap.getType().getScope();
    heap.alias(result, source, wrapped);
  } else if (isa<LLVM::GEPOp, arith::AddIOp>(op) && heap.isFollowed(source) &&
             llvm::all_of(op->getOperands().drop_front(), [&](Value offset) {
               return getConstant(offset).has_value();
             })) {
    // Another offset may be the distance to another object.
    heap.alias(result, source, kShifted);
  } else {
    return false;
  }
  return true;
}

/// Copies, fills and launches, which the vendor does for any kind of memory.
bool Checker::visitTransfer(Operation *op) {
  auto transfer = [&](Value source, Value target, bool isWhole) {
    if (source)
      heap.access(op, source, {Side::Anywhere, /*isWrite=*/false, isWhole});
    heap.access(op, target, {Side::Anywhere, /*isWrite=*/true, isWhole});
  };
  if (auto copy = dyn_cast<CopyOp>(op))
    transfer(copy.getSource(), copy.getTarget(), /*isWhole=*/true);
  else if (auto copy = dyn_cast<gpu::MemcpyOp>(op))
    transfer(copy.getSrc(), copy.getDst(), /*isWhole=*/true);
  else if (auto copy = dyn_cast<TargetMemcpyOp>(op))
    transfer(copy.getSource(), copy.getTarget(), /*isWhole=*/false);
  else if (auto fill = dyn_cast<FillOp>(op))
    transfer({}, fill.getTarget(), /*isWhole=*/true);
  else if (auto fill = dyn_cast<gpu::MemsetOp>(op))
    transfer({}, fill.getDst(), /*isWhole=*/true);
  else if (auto fill = dyn_cast<TargetMemsetOp>(op))
    transfer({}, fill.getTarget(), /*isWhole=*/false);
  else if (isa<gpu::LaunchFuncOp>(op))
    visitLaunch(op);
  else if (isa<gpu::HostRegisterOp, gpu::HostUnregisterOp>(op))
    heap.markMapped(op->getOperand(0));
  else
    return false;
  return true;
}

void Checker::visitOperands(Operation *op) {
  // Foreign code may wait for a stream whose handle it has.
  if (isa<StreamToHandleOp>(op)) {
    for (const Target &target : heap.resolve(op->getOperand(0)))
      target.object->supplier.family = Family::Unknown;
    return;
  }
  for (OpOperand &operand : op->getOpOperands())
    if (heap.isFollowed(operand.get()) &&
        !isa<StreamType>(operand.get().getType()))
      visitOperand(operand);
}

void Checker::visitOperand(OpOperand &operand) {
  Operation *op = operand.getOwner();
  Value value = operand.get();
  if (isa<PoolType>(value.getType()))
    return heap.access(op, value, {});
  // Linalg reports no effect on an operand that its body ignores.
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
      linalgOp && Heap::isHandle(value.getType()))
    return heap.access(op, value,
                       {getParallelSide(side), linalgOp.isDpsInit(&operand)});

  SmallVector<MemoryEffects::EffectInstance> effects;
  auto interface = dyn_cast<MemoryEffectOpInterface>(op);
  if (interface)
    interface.getEffects(effects);
  bool isAccess = false, isWrite = false;
  bool isKept = !isa<memref::LoadOp, LLVM::LoadOp>(op) &&
                llvm::any_of(op->getResultTypes(), [](Type type) {
                  return !type.isIntOrIndexOrFloat() &&
                         !isa<VectorType, ComplexType>(type);
                });
  for (const MemoryEffects::EffectInstance &effect : effects) {
    if (effect.getEffectValue<OpOperand *>() != &operand)
      continue;
    isAccess = true;
    isWrite |= isa<MemoryEffects::Write>(effect.getEffect());
    isKept |= isa<MemoryEffects::Free>(effect.getEffect());
  }
  // OpenMP's device 0 may be the host, so a raw address has no known scope.
  StringRef dialect = op->getName().getDialectNamespace();
  bool isDirect = isa<BaseMemRefType>(value.getType()) &&
                  (dialect == "memref" || dialect == "affine" ||
                   dialect == "vector" || dialect == "linalg");
  if (isAccess)
    heap.access(op, value, {isDirect ? side : Side::Anywhere, isWrite});
  else if (!interface && Heap::isHandle(value.getType()) &&
           !op->hasTrait<OpTrait::IsTerminator>())
    heap.access(op, value,
                {Side::Anywhere, /*isWrite=*/false, /*isWhole=*/false,
                 heap.conditions.createChoice()});
  if (!isAccess || isKept)
    heap.escape(value);
}
