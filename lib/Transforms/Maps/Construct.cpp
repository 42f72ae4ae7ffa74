//===- Construct.cpp - What an OpenMP construct maps ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Construct.h"

#include "Footprint.h"
#include "devmem/Dialect/Sizes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::maps;
using MapFlags = omp::ClauseMapFlags;

bool maps::isConstruct(Operation *op) {
  return isa<omp::TargetDataOp, omp::TargetEnterDataOp, omp::TargetExitDataOp,
             omp::TargetOp, omp::TargetUpdateOp>(op);
}

bool maps::offloadsRegions(ModuleOp module) {
  auto triples = module->getAttrOfType<ArrayAttr>("omp.target_triples");
  auto isDevice = module->getAttrOfType<BoolAttr>("omp.is_target_device");
  return triples && !triples.empty() && !(isDevice && isDevice.getValue());
}

/// MLIR 22 has the last of these, and 23 the others.
static StringRef getTypeAttrName(omp::MapInfoOp map) {
  for (StringRef name : {"var_ptr_ptr_type", "var_ptr_type"})
    if (map->getAttr(name))
      return name;
  return "var_type";
}

Type maps::getMappedType(omp::MapInfoOp map) {
  return map->getAttrOfType<TypeAttr>(getTypeAttrName(map)).getValue();
}

void maps::setMappedType(omp::MapInfoOp map, Type type) {
  map->setAttr(getTypeAttrName(map), TypeAttr::get(type));
}

Type maps::getMappedElementType(omp::MapInfoOp map) {
  Type type = getMappedType(map);
  while (!map.getBounds().empty() && isa<LLVM::LLVMArrayType>(type))
    type = cast<LLVM::LLVMArrayType>(type).getElementType();
  return type;
}

static omp::MapInfoOp findParent(omp::MapInfoOp map) {
  for (Operation *user : map->getUsers())
    if (auto parent = dyn_cast<omp::MapInfoOp>(user))
      return parent;
  return nullptr;
}

StringRef maps::getVariableName(omp::MapInfoOp map) {
  StringRef name = map.getName().value_or("");
  omp::MapInfoOp parent = name.empty() ? findParent(map) : nullptr;
  return parent ? parent.getName().value_or("") : name;
}

static bool has(omp::MapInfoOp map, MapFlags flags) {
  return bitEnumContainsAny(map.getMapType(), flags);
}

static bool hasOnly(omp::MapInfoOp map, MapFlags flags) {
  return (map.getMapType() | flags) == flags;
}

static const MapFlags kPlainFlags =
    MapFlags::storage | MapFlags::to | MapFlags::from | MapFlags::implicit;

/// Whether we can tell which bytes the translation to LLVM will map.
static bool hasKnownBytes(omp::MapInfoOp map) {
  if (map.getMapperId() ||
      map.getMapCaptureType() != omp::VariableCaptureKind::ByRef ||
      !hasOnly(map, kPlainFlags | MapFlags::always | MapFlags::del |
                        MapFlags::close | MapFlags::present |
                        MapFlags::ompx_hold) ||
      !isa<LLVM::LLVMPointerType>(map.getVarPtr().getType()))
    return false;
  Type type = getMappedType(map);
  if (!type || !LLVM::isCompatibleType(type) ||
      !getElementLayout(type, DataLayout()))
    return false;
  size_t depth = 0;
  for (; isa<LLVM::LLVMArrayType>(type); ++depth)
    type = cast<LLVM::LLVMArrayType>(type).getElementType();
  size_t rank = map.getBounds().size();
  if (depth && rank && depth != rank)
    return false;
  return llvm::all_of(map.getBounds(), [&](Value value) {
    auto bounds = value.getDefiningOp<omp::MapBoundsOp>();
    return bounds && bounds.getLowerBound() && bounds.getUpperBound() &&
           (depth || rank == 1 || bounds.getExtent());
  });
}

static StringRef findWhyNotPlain(omp::MapInfoOp map, Program &program) {
  if (!hasOnly(map, kPlainFlags))
    return "its clause has a modifier, such as always or present";
  if (mayHoldPointers(getMappedType(map)) || !map.getMembers().empty())
    return "it holds pointers, or has members that are mapped";
  if (!map.getVarPtrPtr() && findParent(map))
    return "it is mapped as a member of a structure";
  LLVM::GlobalOp global =
      findGlobal(stripOffsets(map.getVarPtr()), program.symbols);
  if (global && global->hasAttr("omp.declare_target"))
    return "it is declared for the target";
  return {};
}

static Clause describeClause(omp::MapInfoOp map, Program &program) {
  Clause clause{map};
  Type type = getMappedType(map);
  clause.isArray =
      !isDescriptorType(type) && !map.getPartialMap() &&
      (!map.getBounds().empty() ||
       getElementLayout(type, DataLayout())->size > DEVMEM_MAPS_SCALAR_BYTES);
  clause.whyNotPlain = findWhyNotPlain(map, program);
  clause.flags =
      (has(map, MapFlags::to) ? DEVMEM_MAPS_TO : 0) |
      (has(map, MapFlags::from) ? DEVMEM_MAPS_FROM : 0) |
      (map.getPartialMap() ? DEVMEM_MAPS_PARTIAL : 0) |
      (clause.isArray && clause.whyNotPlain.empty() ? DEVMEM_MAPS_PLAIN : 0);
  return clause;
}

static void addClauses(Construct &construct, Program &program) {
  auto owner = cast<omp::MapClauseOwningOpInterface>(construct.op);
  for (Value value : owner.getMapVars()) {
    auto map = value.getDefiningOp<omp::MapInfoOp>();
    if (map && has(map, MapFlags::literal))
      continue;
    Type type = map ? getMappedType(map) : Type();
    if (type && map.getMapCaptureType() == omp::VariableCaptureKind::ByCopy &&
        !mayHoldPointers(type) && getElementLayout(type, DataLayout())) {
      if (!needsNoGuard(map.getVarPtr(), program.symbols))
        construct.start.touches.push_back(
            {map.getVarPtr(), getElementLayout(type, DataLayout())->size,
             DEVMEM_MAPS_READ});
    } else if (map && hasKnownBytes(map)) {
      construct.clauses.push_back(describeClause(map, program));
    } else {
      construct.start.obstacle = {"it is not known which bytes a clause maps",
                                  "", map ? map : construct.op};
    }
  }
}

/// `pointer` as a root and a path, which can be compared with another.
static std::tuple<Value, Operation *, ArrayAttr>
getPlace(Value pointer, ArrayAttr more, Program &program) {
  Touch touch = {pointer};
  touch.path = more;
  while (foldConstantOffset(touch)) {
  }
  Operation *global = findGlobal(touch.base, program.symbols);
  return {global ? Value() : touch.base, global, touch.path};
}

/// The clauses whose bytes a `touch` of the region's footprint stands for.
static SmallVector<Clause *, 1>
findClauses(Construct &construct, const Touch &touch, Program &program) {
  auto region = cast<omp::BlockArgOpenMPOpInterface>(construct.op);
  SmallVector<std::pair<Value, BlockArgument>> pairs;
  region.getBlockArgsPairs(pairs);
  auto *pair = llvm::find_if(
      pairs, [&](const auto &pair) { return pair.second == touch.base; });
  auto map = pair == pairs.end() ? nullptr
                                 : pair->first.getDefiningOp<omp::MapInfoOp>();
  SmallVector<Clause *, 1> found;
  if (!map)
    return found;
  // Two clauses may name one variable, and the region then use either.
  auto place = getPlace(map.getVarPtr(), {}, program);
  bool isDescribed = touch.bytes == Touch::kDescribed;
  if (isDescribed)
    place = getPlace(map.getVarPtr(), touch.path, program);
  for (Clause &clause : construct.clauses) {
    Value pointer = clause.map.getVarPtrPtr();
    if (isDescribed
            ? pointer && getPlace(pointer, {}, program) == place
            : clause.map == map || (!pointer && getPlace(clause.map.getVarPtr(),
                                                         {}, program) == place))
      found.push_back(&clause);
  }
  return found;
}

static void addAccesses(Construct &construct, Program &program,
                        bool sharesDevice) {
  Effects region = findFootprint(construct.op, program);
  constexpr uint32_t kReadWrite = DEVMEM_MAPS_READ | DEVMEM_MAPS_WRITE;
  uint32_t toAll = region.obstacle ? kReadWrite
                   : sharesDevice  ? DEVMEM_MAPS_READ
                                   : 0;
  for (const Touch &touch : region.touches) {
    uint32_t access = touch.access & DEVMEM_MAPS_FREE
                          ? kReadWrite
                          : touch.access & kReadWrite;
    // A global descriptor may be attached to any clause's array.
    if (!touch.base && (!touch.global || touch.bytes == Touch::kDescribed))
      toAll |= access;
    if (!touch.base)
      continue;
    SmallVector<Clause *, 1> clauses = findClauses(construct, touch, program);
    for (Clause *clause : clauses)
      clause->flags |= access;
    if (clauses.empty() && touch.bytes == Touch::kDescribed)
      construct.start.obstacle = {
          "a region uses an array that none of its clauses maps", "",
          construct.op};
  }
  for (Clause &clause : construct.clauses)
    clause.flags |= toAll;
}

static void addPrivateOperands(Construct &construct, Program &program) {
  auto target = cast<omp::TargetOp>(construct.op);
  Effects effects =
      describePrivateOperands(target, target.getPrivateVars(), program.symbols);
  if (effects.obstacle)
    construct.start.obstacle = effects.obstacle;
  llvm::append_range(construct.start.touches, effects.touches);
  // The region fills a private copy from the mapped one.
  for (Clause &clause : construct.clauses)
    if (llvm::is_contained(target.getPrivateVars(), clause.map.getVarPtr()))
      clause.flags |= DEVMEM_MAPS_READ;
}

Construct maps::describeConstruct(Operation *op, Program &program,
                                  bool sharesDevice) {
  Construct construct{op};
  bool isOrdered = true;
  TypeSwitch<Operation *>(op)
      .Case<omp::TargetEnterDataOp, omp::TargetExitDataOp, omp::TargetOp,
            omp::TargetUpdateOp>([&](auto known) {
        construct.device = known.getDevice();
        construct.condition = known.getIfExpr();
        isOrdered = !known.getNowait() && known.getDependVars().empty();
      })
      .Case([&](omp::TargetDataOp data) {
        construct.device = data.getDevice();
        construct.condition = data.getIfExpr();
        if (!data.getUseDeviceAddrVars().empty() ||
            !data.getUseDevicePtrVars().empty())
          construct.start.obstacle = {"a construct asks for device addresses",
                                      "", op};
      });
  if (isa<omp::TargetDataOp, omp::TargetEnterDataOp>(op))
    construct.kind = DEVMEM_MAPS_ENTER_DATA;
  addClauses(construct, program);
  if (auto target = dyn_cast<omp::TargetOp>(op)) {
    construct.kind = DEVMEM_MAPS_REGION;
    isOrdered &= target.getInReductionVars().empty();
    addAccesses(construct, program, sharesDevice);
    addPrivateOperands(construct, program);
  }
  if (!isOrdered)
    construct.start.obstacle = {
        "a construct with nowait or depend runs among other tasks", "", op};
  return construct;
}
