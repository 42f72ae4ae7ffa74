//===- ReuseResults.cpp - Temporaries inside a result ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An arena is held whole while a result is written, so without this a function
// with a large result needs more than one that frees each buffer when it dies.
//
//===----------------------------------------------------------------------===//

#include "ReuseResults.h"

#include "devmem/Dialect/Sizes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::devmem;
namespace packing = ::devmem::packing;

/// Each try packs the arena again, so it must promise this part of the height.
static constexpr int64_t kLeastGainDivisor = 64;
static constexpr size_t kMaxResults = 8;

namespace {
/// A returned buffer, as memory that is idle for a while.
struct Room {
  memref::AllocOp alloc;
  int64_t bytes;
  unsigned firstAccess;
};
} // namespace

/// The largest first.
static SmallVector<Room> findRooms(PlanContext &context) {
  SmallVector<Room> rooms;
  for (Operation *op : context.flow.getAllocations()) {
    auto alloc = dyn_cast<memref::AllocOp>(op);
    if (!alloc || op->getBlock() != &context.flow.getFunction().front() ||
        !alloc.getType().getLayout().isIdentity())
      continue;
    // As bytes it would lose the alignment that its elements imply.
    if (!alloc.getAlignment() &&
        !alloc.getType().getElementType().isIntOrIndexOrFloat())
      continue;
    const BufferFacts &facts = context.flow.getFacts(alloc);
    std::optional<int64_t> bytes =
        getStaticByteSize(alloc.getType(), context.sizes.getDataLayout());
    if (bytes && facts.fate == Fate::Returned)
      rooms.push_back({alloc, *bytes, facts.accesses.first});
  }
  llvm::sort(rooms, [](const Room &a, const Room &b) {
    return a.bytes != b.bytes ? a.bytes > b.bytes
                              : a.alloc->isBeforeInBlock(b.alloc);
  });
  rooms.truncate(std::min(rooms.size(), kMaxResults));
  return rooms;
}

static bool canHold(Room room, const Slot &slot, const BufferFlow &flow) {
  // A result's alignment stays, since its owner may rely on how it is padded.
  return slot.live.last < room.firstAccess &&
         slot.memory == Memory::of(room.alloc) &&
         uint64_t(slot.alignment) <= room.alloc.getAlignment().value_or(1) &&
         llvm::none_of(
             slot.buffers,
             [&](PlannedBuffer buffer) {
               return hasAny(flow.getFacts(buffer.getValue()).fate,
                             Fate::Hidden | Fate::Merged);
             });
}

/// Splits an arena into the slots that stay and those that go to the room,
/// which stands for the arena's bytes from `base` on. None if that gains too
/// little.
static std::optional<std::pair<PackedArena, PackedArena>>
split(const PackedArena &whole, Room room, int64_t base, const BufferFlow &flow,
      const packing::Options &options) {
  PackedArena kept{whole.arena, {}}, moved = kept;
  kept.arena.slots.clear();
  moved.arena.slots.clear();
  std::vector<packing::Buffer> keptBuffers;
  packing::Plan &plan = moved.layout.plan;
  for (auto [slot, buffer, oldOffset] :
       llvm::zip(whole.arena.slots, whole.layout.buffers,
                 whole.layout.plan.offsets)) {
    int64_t offset = oldOffset - base;
    if (offset < 0 || buffer.size > room.bytes - offset ||
        !canHold(room, *slot, flow)) {
      kept.arena.slots.push_back(slot);
      keptBuffers.push_back(buffer);
      continue;
    }
    moved.arena.slots.push_back(slot);
    moved.layout.buffers.push_back(buffer);
    moved.layout.offsets.push_back({Sum{offset}});
    plan.offsets.push_back(offset);
  }
  int64_t height = whole.layout.plan.height;
  if (moved.arena.slots.empty() ||
      packing::lowerBound(keptBuffers) > height - height / kLeastGainDivisor)
    return std::nullopt;
  FailureOr<Layout> layout = layOutStatic(kept.arena, options);
  if (failed(layout) || layout->plan.height >= height)
    return std::nullopt;
  kept.layout = std::move(*layout);
  moved.layout.terms.emplace_back();
  plan.height = room.bytes;
  plan.lowerBound = packing::lowerBound(moved.layout.buffers);
  return std::pair(std::move(kept), std::move(moved));
}

std::vector<ReusedResult>
mlir::devmem::reuseResults(PlanContext &context,
                           std::vector<PackedArena> &arenas,
                           const packing::Options &options) {
  std::vector<ReusedResult> reused;
  for (Room room : findRooms(context)) {
    for (PackedArena &whole : arenas) {
      if (whole.arena.block != room.alloc->getBlock() ||
          !whole.arena.isStatic() ||
          !context.motion.canAllocateAt(whole.arena.begin, room.alloc,
                                        room.bytes))
        continue;
      // The bottom of the arena, and its top.
      int64_t top = llvm::alignTo(
          std::max<int64_t>(whole.layout.plan.height - room.bytes, 0),
          whole.arena.getAlignment());
      auto best = split(whole, room, 0, context.flow, options);
      auto other =
          top ? split(whole, room, top, context.flow, options) : std::nullopt;
      if (other && (!best || other->first.layout.plan.height <
                                 best->first.layout.plan.height))
        best = std::move(other);
      if (!best)
        continue;
      whole = std::move(best->first);
      reused.push_back({room.alloc, std::move(best->second)});
      break;
    }
    llvm::erase_if(arenas, [](const PackedArena &packed) {
      return packed.arena.slots.empty();
    });
  }
  return reused;
}
