//===- Memory.cpp - Addresses, and synchronous allocation -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Internal.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <sys/mman.h>

namespace devmem::cuda {

/// Puts every allocation at an odd multiple of the promised alignment.
static constexpr size_t skew = 256;
static constexpr size_t poisonStep = 16 << 10;
/// Memory that the host can read cannot be poisoned lazily; only its start is.
static constexpr size_t maxEagerPoison = 16 << 20;
static constexpr size_t maxQuarantinedRanges = 256;

static auto &allocations = immortal<std::map<DevicePtr, Allocation>>();
static auto &reservedSizes = immortal<std::map<DevicePtr, size_t>>();
/// Freed ranges stay reserved for a while, so that a late use is recognised.
static auto &quarantine = immortal<std::deque<Range>>();
static uint64_t chargedBytes[maxDevices];
static uint64_t lastSerial = 0;

static char *toPointer(DevicePtr address) {
  return reinterpret_cast<char *>(address);
}

static char *mapPages(void *at, size_t size, int protection) {
  int flags =
      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0);
  void *pages = mmap(at, size, protection, flags, -1, 0);
  require(pages != MAP_FAILED, Status::OutOfMemory);
  return static_cast<char *>(pages);
}

Backing::~Backing() {
  if (!bytes)
    return;
  forgetAccesses(bytes, size);
  munmap(bytes, roundUp(size, poisonStep));
}

char *Backing::touch(size_t offset, size_t length) {
  if (!bytes) {
    poisoned.resize(roundUp(size, poisonStep) / poisonStep);
    bytes =
        mapPages(nullptr, roundUp(size, poisonStep), PROT_READ | PROT_WRITE);
  }
  for (size_t i = offset / poisonStep; i * poisonStep < offset + length; ++i) {
    if (!poisoned[i])
      std::memset(bytes + i * poisonStep, fakeCudaPoison, poisonStep);
    poisoned[i] = true;
  }
  return bytes + offset;
}

DevicePtr reserveAddresses(size_t size) {
  auto address =
      reinterpret_cast<DevicePtr>(mapPages(nullptr, size, PROT_NONE));
  reservedSizes[address] = size;
  return address;
}

void releaseAddresses(DevicePtr address, size_t size) {
  quarantine.push_back({address, size});
  bool isHuge = size > (size_t(1) << 30);
  if (!isHuge && quarantine.size() <= maxQuarantinedRanges)
    return;
  auto evicted = isHuge ? quarantine.end() - 1 : quarantine.begin();
  munmap(toPointer(evicted->address), evicted->size);
  reservedSizes.erase(evicted->address);
  quarantine.erase(evicted);
}

bool isDriverAddress(DevicePtr address) {
  auto it = reservedSizes.upper_bound(address);
  return (it != reservedSizes.begin() &&
          (--it, address - it->first < it->second)) ||
         findAllocation(address);
}

bool tryCharge(int device, size_t bytes) {
  uint64_t capacity = getSwitches().capacity;
  if (bytes > capacity || chargedBytes[device] > capacity - bytes)
    return false;
  chargedBytes[device] += bytes;
  uint64_t &peak = getCounts().peakDeviceBytes;
  peak = std::max(peak, chargedBytes[0] + chargedBytes[1]);
  return true;
}

void refund(int device, size_t bytes) { chargedBytes[device] -= bytes; }

Allocation &addAllocation(Allocation allocation) {
  DevicePtr address = allocation.address;
  return allocations[address] = std::move(allocation);
}

Allocation &allocate(Family family, int device, size_t size) {
  require(size <= (size_t(1) << 44), Status::OutOfMemory);
  Allocation allocation;
  allocation.isCharged = family == Family::Device || family == Family::Managed;
  require(!allocation.isCharged || tryCharge(device, size),
          Status::OutOfMemory);
  allocation.serial = ++lastSerial;
  allocation.family = family;
  allocation.device = device;
  allocation.size = size;
  allocation.address = reserveAddresses(size + 2 * skew) + skew;
  if (family == Family::Managed || family == Family::Pinned) {
    char *bytes = toPointer(allocation.address);
    mapPages(bytes - skew, size + skew, PROT_READ | PROT_WRITE);
    std::memset(bytes, fakeCudaPoison, std::min(size, maxEagerPoison));
  } else {
    allocation.backing = std::make_shared<Backing>(size);
  }
  return addAllocation(std::move(allocation));
}

void release(Allocation &allocation) {
  Family family = allocation.family;
  DevicePtr address = allocation.address;
  if (allocation.isCharged)
    refund(allocation.device, allocation.size);
  // Freed memory crashes the host, which is stricter than poison.
  if (family == Family::Managed || family == Family::Pinned)
    mapPages(toPointer(address - skew), allocation.size + skew, PROT_NONE);
  if (family != Family::Mapping && family != Family::Registered)
    releaseAddresses(address - skew, allocation.size + 2 * skew);
  allocations.erase(address);
}

Allocation *findAllocation(DevicePtr address) {
  auto it = allocations.upper_bound(address);
  if (it == allocations.begin())
    return nullptr;
  --it;
  return address - it->first < it->second.size ? &it->second : nullptr;
}

Allocation &getForFree(DevicePtr address) {
  faultUnless(address, "free of a null pointer");
  Allocation *allocation = findAllocation(address);
  faultUnless(allocation && !allocation->isFreed,
              "free of memory that is not allocated, or was freed before");
  faultUnless(allocation->address == address, "free of an interior pointer");
  if (allocation->family != Family::Pinned &&
      allocation->family != Family::Registered)
    checkDevice(allocation->device, "the memory");
  return *allocation;
}

void checkUsesPrecede(const Allocation &allocation, const Clock &clock) {
  faultUnless(isCovered(allocation.uses, clock) &&
                  isCovered(allocation.allocated, clock),
              "the free is not ordered after every use of the memory");
}

void forEachPart(Range range,
                 const std::function<void(Allocation &, Range)> &visit) {
  for (bool isFirst = true; range.size; isFirst = false) {
    Allocation *part = findAllocation(range.address);
    faultUnless(part || !isFirst,
                "use of memory that is not allocated, or was freed");
    faultUnless(part && (isFirst || part->family == Family::Mapping),
                "access out of bounds");
    faultUnless(part->isAccessible, "use of a mapping before cuMemSetAccess");
    size_t size = std::min<size_t>(range.size,
                                   part->address + part->size - range.address);
    visit(*part, {range.address, size});
    range = {range.address + size, range.size - size};
  }
}

void forEachSpan(Range range,
                 const std::function<void(char *, size_t)> &visit) {
  if (!isDriverAddress(range.address))
    return visit(toPointer(range.address), range.size);
  forEachPart(range, [&](Allocation &owner, Range part) {
    visit(owner.backing
              ? owner.backing->touch(part.address - owner.address, part.size)
              : toPointer(part.address),
          part.size);
  });
}

void resetMemory(int device) {
  for (auto it = allocations.begin(); it != allocations.end();) {
    Allocation &allocation = (it++)->second;
    if (allocation.device != device || allocation.family == Family::Mapping)
      continue;
    if (allocation.family == Family::Pool)
      freeToPool(allocation);
    else
      release(allocation);
  }
}

void countMemory(FakeCudaUsage &usage) {
  for (uint64_t bytes : chargedBytes)
    usage.deviceBytes += bytes;
  for (auto &[address, allocation] : allocations)
    usage.allocations += !allocation.isFreed;
}

static DevicePtr allocateNow(Family family, size_t size) {
  traceBytes(size);
  require(size != 0);
  requireNoCapture();
  return allocate(family, getCurrentDevice(), size).address;
}

static void freeNow(DevicePtr address, std::initializer_list<Family> families) {
  requireNoCapture();
  Allocation &allocation = getForFree(address);
  faultUnless(std::count(families.begin(), families.end(), allocation.family),
              "the memory came from another family of calls");
  checkUsesPrecede(allocation, {});
  if (!allocation.graphOwner.expired())
    allocation.isFreed = true;
  else if (allocation.family == Family::Pool)
    freeToPool(allocation);
  else
    release(allocation);
}

Status cuMemAlloc_v2(DevicePtr *address, size_t size) {
  return enter(__func__, Needs::Context,
               [&] { *address = allocateNow(Family::Device, size); });
}

Status cuMemAllocManaged(DevicePtr *address, size_t size, unsigned flags) {
  return enter(__func__, Needs::Context, [&] {
    require(flags == memAttachGlobal || flags == memAttachHost);
    *address = allocateNow(Family::Managed, size);
  });
}

Status cuMemFree_v2(DevicePtr address) {
  return enter(__func__, Needs::Context, [&] {
    freeNow(address, {Family::Device, Family::Managed, Family::Pool});
  });
}

Status cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
  return enter(__func__, Needs::Context, [&] {
    require(flags < 8);
    require(size <= getSwitches().capacity, Status::OutOfMemory);
    *pointer = toPointer(allocateNow(Family::Pinned, size));
  });
}

Status cuMemFreeHost(void *pointer) {
  return enter(__func__, Needs::Context, [&] {
    freeNow(reinterpret_cast<DevicePtr>(pointer), {Family::Pinned});
  });
}

Status cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags) {
  return enter(__func__, Needs::Context, [&] {
    Allocation allocation;
    allocation.family = Family::Registered;
    allocation.device = getCurrentDevice();
    allocation.address = reinterpret_cast<DevicePtr>(pointer);
    allocation.size = size;
    traceBytes(size);
    require(pointer && size && flags < 16);
    // Allocations are disjoint, so only the last that starts before the end can
    // tell whether any overlaps.
    auto it = allocations.lower_bound(allocation.address + size);
    if (it != allocations.begin() &&
        (--it, it->first + it->second.size > allocation.address))
      throw it->second.family == Family::Registered
          ? Status::HostMemoryAlreadyRegistered
          : Status::InvalidValue;
    require(!isDriverAddress(allocation.address));
    addAllocation(allocation);
  });
}

Status cuMemHostUnregister(void *pointer) {
  return enter(__func__, Needs::Context, [&] {
    freeNow(reinterpret_cast<DevicePtr>(pointer), {Family::Registered});
  });
}

Status cuMemGetInfo_v2(size_t *free, size_t *total) {
  return enter(__func__, Needs::Context, [&] {
    *total = getSwitches().capacity;
    *free = *total - std::min(*total, chargedBytes[getCurrentDevice()]);
  });
}

} // namespace devmem::cuda
