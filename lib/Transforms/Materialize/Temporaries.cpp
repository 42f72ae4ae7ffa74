//===- Temporaries.cpp - Pools omp.target_allocmem's temporaries ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// flang passes an address through a stack slot that it also maps to a kernel:
//
//   %address = omp.target_allocmem ...
//   llvm.store (inttoptr %address), %slot
//   omp.target map_entries(to %slot) ...
//   omp.target_freemem %device, (ptrtoint (llvm.load %slot))
//
// Where else the address goes does not matter. If a later op of the block frees
// it, any other free would be a second one, unless that op is never reached.
//
//===----------------------------------------------------------------------===//

#include "Temporaries.h"

#include "Transforms/Utils.h"
#include "devmem/Dialect/Sizes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"

using namespace mlir;
using namespace mlir::devmem;

/// Whether `map` only lets kernels read its variable. Under shared memory a
/// kernel's write would reach the host, whatever the map's type.
static bool isOnlyRead(omp::MapInfoOp map) {
  return llvm::all_of(map->getUses(), [&](OpOperand &use) {
    auto target = dyn_cast<omp::TargetOp>(use.getOwner());
    if (!target ||
        bitEnumContainsAny(map.getMapType(), omp::ClauseMapFlags::from))
      return false;
    SmallVector<std::pair<Value, BlockArgument>> pairs;
    cast<omp::BlockArgOpenMPOpInterface>(*target).getBlockArgsPairs(pairs);
    return llvm::all_of(pairs, [&](auto pair) {
      return pair.first != map.getResult() ||
             llvm::all_of(pair.second.getUsers(), llvm::IsaPred<LLVM::LoadOp>);
    });
  });
}

/// Whether `pointer` is a stack slot that only stores in `block` can change.
static bool isPrivateSlot(Value pointer, Block *block) {
  return pointer.getDefiningOp<LLVM::AllocaOp>() &&
         llvm::all_of(pointer.getUsers(), [&](Operation *user) {
           if (auto store = dyn_cast<LLVM::StoreOp>(user))
             return store.getValue() != pointer && user->getBlock() == block;
           if (auto map = dyn_cast<omp::MapInfoOp>(user))
             return isOnlyRead(map);
           return isa<LLVM::LoadOp>(user);
         });
}

static bool canHoldAddress(Type type) {
  auto pointer = dyn_cast<LLVM::LLVMPointerType>(type);
  return pointer ? pointer.getAddressSpace() == 0 : type.isSignlessInteger(64);
}

/// For each free, the allocation in its block whose address it is given.
using Origins = DenseMap<Operation *, Operation *>;

static void findOrigins(Block *block, Origins &origins) {
  DenseMap<Value, Operation *> values, slots;
  for (Operation &op : *block) {
    Operation *origin = nullptr;
    if (isa<omp::TargetAllocMemOp>(op)) {
      origin = &op;
    } else if (isa<LLVM::IntToPtrOp, LLVM::PtrToIntOp>(op)) {
      origin = values.lookup(op.getOperand(0));
    } else if (auto load = dyn_cast<LLVM::LoadOp>(op)) {
      origin = slots.lookup(load.getAddr());
    } else if (auto store = dyn_cast<LLVM::StoreOp>(op)) {
      Operation *stored = values.lookup(store.getValue());
      if (slots.contains(store.getAddr()) ||
          (stored && isPrivateSlot(store.getAddr(), block)))
        slots[store.getAddr()] = stored;
    } else if (auto free = dyn_cast<omp::TargetFreeMemOp>(op)) {
      if (Operation *freed = values.lookup(free.getHeapref()))
        origins[free] = freed;
    }
    if (origin && canHoldAddress(op.getResult(0).getType()))
      values[op.getResult(0)] = origin;
  }
}

/// The ops that may free memory of unknown origin and then end the program, so
/// that the free after them is not a second one.
static DenseSet<Operation *> findUnknownFrees(ModuleOp module,
                                              const Origins &origins) {
  DenseSet<Operation *> ops;
  auto addWithParents = [&](Operation *op) {
    while (op && ops.insert(op).second)
      op = op->getParentOp();
  };
  module.walk([&](Operation *op) {
    if (isa<omp::TargetFreeMemOp, TargetFreeMemOp>(op) && !origins.contains(op))
      addWithParents(op);
  });
  if (ops.empty())
    return ops;
  SymbolTableCollection symbols;
  module.walk([&](CallOpInterface call) {
    // An external function only borrows.
    auto callee = dyn_cast_or_null<FunctionOpInterface>(
        call.resolveCallableInTable(&symbols));
    if (!callee || !callee.isExternal())
      addWithParents(call);
  });
  return ops;
}

static void markBlock(Block *block, const Origins &origins,
                      const DenseSet<Operation *> &unknownFrees) {
  // The last op of the block that may have freed anything.
  Operation *unknownFree = nullptr;
  DenseSet<Operation *> freed;
  for (Operation &op : *block) {
    if (unknownFrees.contains(&op))
      unknownFree = &op;
    Operation *alloc = origins.lookup(&op);
    if (!alloc)
      continue;
    cast<omp::TargetFreeMemOp>(op).getHeaprefMutable().assign(
        alloc->getResult(0));
    freed.insert(alloc);
    if (unknownFree && alloc->isBeforeInBlock(unknownFree))
      remarkMissed(alloc, "NotPooled", {"another op may free it first", ""});
    else
      alloc->setAttr(kTemporaryAttrName, UnitAttr::get(op.getContext()));
  }
  for (Operation *alloc : block->getOps<omp::TargetAllocMemOp>())
    if (!freed.contains(alloc))
      remarkMissed(alloc, "NotPooled",
                   {"no op of its block is known to free it", ""});
}

void mlir::devmem::markTemporaries(ModuleOp module) {
  SetVector<Block *> blocks;
  module.walk([&](omp::TargetAllocMemOp op) {
    if (op->getParentOfType<FunctionOpInterface>() &&
        !op->getParentOfType<omp::TargetOp>())
      blocks.insert(op->getBlock());
  });
  if (blocks.empty())
    return;
  Origins origins;
  for (Block *block : blocks)
    findOrigins(block, origins);
  DenseSet<Operation *> unknownFrees = findUnknownFrees(module, origins);
  for (Block *block : blocks)
    markBlock(block, origins, unknownFrees);
}

/// Whether `arith.index_cast` keeps the value that a count of `type` has.
static bool fitsIndex(Type type) {
  return type.isIndex() ||
         (type.isSignlessInteger() && type.getIntOrFloatBitWidth() > 1 &&
          type.getIntOrFloatBitWidth() <= 64);
}

static void moveToPool(TargetAllocMemOp op, PoolKind kind, uint64_t alignment) {
  SmallVector<Operation *> frees =
      llvm::filter_to_vector(op->getUsers(), llvm::IsaPred<TargetFreeMemOp>);
  if (frees.size() != 1 || op.getMayFail() || op.getStream() ||
      !op.getDevice().getType().isSignlessInteger(32) ||
      !llvm::all_of(op.getCounts().getTypes(), fitsIndex))
    return remarkMissed(op, "NotPooled",
                        {"a pool needs one free, an i32 device and counts of "
                         "up to 64 bits",
                         ""});
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<Value> counts(op.getCounts());
  for (Value &count : counts)
    if (!count.getType().isIndex())
      count =
          arith::IndexCastOp::create(builder, builder.getIndexType(), count);
  ElementLayout element =
      *getElementLayout(op.getElementType(), DataLayout::closest(op));
  Value bytes = SizeOp::create(builder, counts, element.size);
  Value pool =
      DefaultPoolOp::create(builder, op.getDevice(), op.getScope(), kind);
  Value storage = StorageAllocOp::create(
      builder, StorageType::get(op.getContext(), op.getScope()), pool, bytes,
      /*stream=*/Value(),
      builder.getI64IntegerAttr(
          std::max<uint64_t>(alignment, element.alignment)));
  op.replaceAllUsesWith(StorageAddressOp::create(builder, storage).getResult());
  op.erase();

  builder.setInsertionPoint(frees[0]);
  StorageFreeOp::create(builder, frees[0]->getLoc(), pool, storage,
                        /*stream=*/Value());
  frees[0]->erase();
}

void mlir::devmem::placeTemporaries(ModuleOp module, PoolChoice pool,
                                    uint64_t alignment) {
  SmallVector<TargetAllocMemOp> temporaries;
  module.walk([&](Operation *op) {
    if (op->removeDiscardableAttr(kTemporaryAttrName) &&
        isa<TargetAllocMemOp>(op) && pool != PoolChoice::None)
      temporaries.push_back(cast<TargetAllocMemOp>(op));
  });
  for (TargetAllocMemOp op : temporaries)
    moveToPool(op, PoolKind(pool), alignment);
}
