//===- Heap.cpp - The memory of one function ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Heap.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::check;

// These keep the cost of an op constant.
static constexpr unsigned kMaxTargets = 16;
static constexpr unsigned kMaxFrees = 4;
static constexpr unsigned kMaxWork = 16;

Object &Heap::create(Value value, const Description &description) {
  Object &object = objects.emplace_back();
  static_cast<Description &>(object) = description;
  object.id = objects.size() - 1;
  object.value = value;
  object.exists = path;
  references[value] = {{&object, Condition::always()}};
  return object;
}

Reference Heap::resolve(Value value) {
  if (auto known = references.find(value); known != references.end())
    return known->second;
  // A null address may be freed any number of times.
  if (!isHandle(value.getType()) && matchPattern(value, m_Constant()))
    return {};
  return {{&create(value), Condition::always()}};
}

Object *Heap::resolveOne(Value value) {
  for (const Target &target : resolve(value))
    if (path.implies(target.when))
      return target.object;
  return nullptr;
}

void Heap::bind(Value value, ArrayRef<Target> targets) {
  Reference merged;
  for (const Target &target : targets) {
    if (target.when.isNever())
      continue;
    Target *same = llvm::find_if(merged, [&](Target &other) {
      return other.object == target.object &&
             !other.extent.lender == !target.extent.lender;
    });
    if (same != merged.end()) {
      same->when |= target.when;
      same->extent.join(target.extent);
    } else if (merged.size() < kMaxTargets) {
      merged.push_back(target);
    } else {
      for (const Target &lost : targets) {
        release(*lost.object, Condition::always());
        lost.object->mayBeMapped = true;
      }
      create(value);
      return;
    }
  }
  references[value] = std::move(merged);
}

void Heap::alias(Value value, Value source, Extent extent) {
  Reference targets = resolve(source);
  for (Target &target : targets)
    target.extent.join(extent);
  references[value] = std::move(targets);
}

void Heap::release(Object &object, Condition when) {
  object.released |= when;
  releases.push_back(&object);
}

void Heap::escape(Value value) {
  for (const Target &target : resolve(value)) {
    release(*target.object, path & target.when);
    target.object->mayBeMapped = true;
  }
}

void Heap::markMapped(Value value) {
  for (const Target &target : resolve(value))
    target.object->mayBeMapped = true;
}

void Heap::access(Operation *op, Value value, const Access &access) {
  Reference targets = resolve(value);
  Finding *finding = reportAny(
      op, targets,
      [&](const Target &target) { return target.object->freed & access.when; },
      [](const Target &target) { return describeStaleUse(*target.object); },
      /*withFrees=*/true);
  if (finding && access.inner)
    finding->notes.emplace_back(access.inner->getLoc(), "used here");
  checkScope(op, targets, access);

  for (const Target &target : targets) {
    Object &object = *target.object;
    if (object.keepsUses) {
      Use &use = object.uses[static_cast<unsigned>(access.side)];
      if (!use.when.isLarge())
        use.when |= path & target.when & access.when;
      if (!use.op)
        use.op = access.inner ? access.inner : op;
      object.isWritten |= access.isWrite;
    }
    if (isa<PoolType, StreamType>(value.getType()))
      continue;
    checkOrder(op, target, access.when, &access);
    if (queue)
      addWork(op, target, access);
  }
}

void Heap::addWork(Operation *op, const Target &target, const Access &access) {
  Object *stream = queue->stream;
  bool isBorrowed = stream && stream->supplier.family != Family::Stream;
  SmallVector<Work *, 1> &work = target.object->work;
  if (work.size() >= kMaxWork)
    work.erase(work.begin());
  work.push_back(
      order.add({op, queue->clock.front(), path & target.when & access.when,
                 access.isWrite, access.isWhole && !target.extent.isSlice,
                 target.extent.isSlice, queue->isVague,
                 isBorrowed ? stream : nullptr, loopsEntered}));
}

void Heap::free(Operation *site, Value value, const Supplier &supplier,
                Condition when, Operation *inner) {
  Reference targets = resolve(value);
  if (supplier.family == Family::Storage) {
    // A wrapped storage is not its free's to release.
    llvm::erase_if(targets,
                   [](Target &target) { return target.extent.isWrapped; });
  }
  checkFree(site, targets, supplier, when, inner);
  for (const Target &target : targets) {
    Object &object = *target.object;
    Condition happens = path & when & target.when;
    if (happens.isNever())
      continue;
    checkOrder(site, target, when, /*access=*/nullptr);
    if (!object.freed.isLarge())
      object.freed |= happens;
    release(object, happens.isTrusted() ? Condition::always() : happens);
    if (object.frees.size() >= kMaxFrees)
      object.frees.erase(object.frees.begin());
    object.frees.push_back(&frees.emplace_back(
        Free{&object, happens, site, inner ? inner : site, supplier}));
  }
}
