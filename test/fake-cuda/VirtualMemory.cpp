//===- VirtualMemory.cpp - Virtual memory management ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Internal.h"

namespace devmem::cuda {

static constexpr size_t granularity = 2 << 20;

namespace {
/// Lasts until it is both unmapped and released.
struct Physical : Backing {
  Physical(int device, size_t bytes)
      : Backing(bytes), device(device), bytes(bytes) {}
  ~Physical() { refund(device, bytes); }
  int device;
  size_t bytes;
};

struct Reservation {
  size_t size;
  /// The larger range that was taken in order to align this one.
  Range padded;
};
} // namespace

static MemHandle lastHandle = 0;
static auto &handles =
    immortal<std::map<MemHandle, std::shared_ptr<Physical>>>();
static auto &reservations = immortal<std::map<DevicePtr, Reservation>>();

void countVirtualMemory(FakeCudaUsage &usage) {
  usage.addressRanges = reservations.size();
  usage.physicalHandles = handles.size();
}

static Status enterVmm(const char *call, const std::function<void()> &body) {
  return enter(call, Needs::Context, [&] {
    require(!getSwitches().noVmm, Status::NotSupported);
    body();
  });
}

static void requireDevice(MemLocation location) {
  require(location.type == locationTypeDevice && isDevice(location.id));
}

static void requireProperties(const MemAllocationProp &prop) {
  require(prop.type == allocationTypePinned && !prop.requestedHandleTypes);
  requireDevice(prop.location);
}

static void requireGranular(DevicePtr address, size_t size) {
  require(size && (address | size) % granularity == 0);
}

static bool hasMapping(DevicePtr address, size_t size) {
  for (size_t offset = 0; offset < size; offset += granularity)
    if (findAllocation(address + offset))
      return true;
  return false;
}

/// The whole mappings that make up the range.
static std::vector<Allocation *> getMappings(DevicePtr address, size_t size) {
  requireGranular(address, size);
  std::vector<Allocation *> mappings;
  for (DevicePtr end = address + size; address < end;) {
    Allocation *mapping = findAllocation(address);
    faultUnless(mapping && mapping->family == Family::Mapping &&
                    mapping->address == address &&
                    mapping->size <= end - address,
                "the range is not made of whole mappings");
    mappings.push_back(mapping);
    address += mapping->size;
  }
  return mappings;
}

Status cuMemGetAllocationGranularity(size_t *size,
                                     const MemAllocationProp *prop,
                                     Granularity which) {
  return enterVmm(__func__, [&] {
    requireProperties(*prop);
    require(which == Granularity::Minimum || which == Granularity::Recommended);
    *size = granularity;
  });
}

Status cuMemAddressReserve(DevicePtr *address, size_t size, size_t alignment,
                           DevicePtr hint, unsigned long long flags) {
  return enterVmm(__func__, [&] {
    requireGranular(hint, size);
    require(!flags && (alignment & (alignment - 1)) == 0);
    alignment = std::max(alignment, granularity);
    require(size + alignment > size, Status::OutOfMemory);
    Range padded{reserveAddresses(size + alignment), size + alignment};
    *address = roundUp(padded.address, alignment);
    reservations[*address] = {size, padded};
  });
}

Status cuMemAddressFree(DevicePtr address, size_t size) {
  return enterVmm(__func__, [&] {
    auto it = reservations.find(address);
    faultUnless(it != reservations.end() && it->second.size == size,
                "address and size are not those of a reservation");
    faultUnless(!hasMapping(address, size), "the range is still mapped");
    releaseAddresses(it->second.padded.address, it->second.padded.size);
    reservations.erase(it);
  });
}

Status cuMemCreate(MemHandle *handle, size_t size,
                   const MemAllocationProp *prop, unsigned long long flags) {
  return enterVmm(__func__, [&] {
    traceBytes(size);
    requireProperties(*prop);
    requireGranular(0, size);
    require(!flags);
    requireNoCapture();
    require(tryCharge(prop->location.id, size), Status::OutOfMemory);
    *handle = ++lastHandle;
    handles[*handle] = std::make_shared<Physical>(prop->location.id, size);
  });
}

Status cuMemRelease(MemHandle handle) {
  return enterVmm(__func__, [&] {
    faultUnless(handles.erase(handle), "the handle is not live");
  });
}

Status cuMemMap(DevicePtr address, size_t size, size_t offset, MemHandle handle,
                unsigned long long flags) {
  return enterVmm(__func__, [&] {
    requireGranular(address, size);
    require(!offset && !flags);
    auto physical = handles.find(handle);
    faultUnless(physical != handles.end(), "the handle is not live");
    require(size == physical->second->bytes);
    auto it = reservations.upper_bound(address);
    faultUnless(it != reservations.begin() &&
                    (--it, address + size <= it->first + it->second.size),
                "the range is not within a reservation");
    faultUnless(!hasMapping(address, size), "the range is already mapped");
    Allocation mapping;
    mapping.family = Family::Mapping;
    mapping.device = physical->second->device;
    mapping.address = address;
    mapping.size = size;
    mapping.backing = physical->second;
    mapping.isAccessible = false;
    addAllocation(std::move(mapping));
  });
}

Status cuMemSetAccess(DevicePtr address, size_t size,
                      const MemAccessDesc *descriptors, size_t count) {
  return enterVmm(__func__, [&] {
    require(count != 0);
    for (Allocation *mapping : getMappings(address, size)) {
      for (size_t i = 0; i < count; ++i) {
        requireDevice(descriptors[i].location);
        if (descriptors[i].location.id == mapping->device)
          mapping->isAccessible = descriptors[i].flags == accessReadWrite;
      }
    }
  });
}

Status cuMemUnmap(DevicePtr address, size_t size) {
  return enterVmm(__func__, [&] {
    requireNoCapture();
    for (Allocation *mapping : getMappings(address, size)) {
      checkUsesPrecede(*mapping, {});
      release(*mapping);
    }
  });
}

} // namespace devmem::cuda
