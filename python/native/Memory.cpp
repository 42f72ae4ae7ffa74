//===- Memory.cpp - Pools and storage -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Memory.h"

#include "Argument.h"
#include "devmem/Jit/Devices.h"
#include "devmem/Jit/Signature.h"

#include <nanobind/stl/string.h>

using namespace devmem;
using namespace devmem::python;
using namespace nb::literals;

Owner::~Owner() {
  if (mayBeInUse)
    jit::waitForUsers(device);
}

void Owner::lendToStream(const void *data, void *stream) {
  // Without a pool that records them, a free follows the default stream.
  if (data && devmemPoolRecordStream(/*pool=*/nullptr, data, stream) &&
      reinterpret_cast<uintptr_t>(stream) > 1)
    mayBeInUse = true;
}

void Owner::noteCall(DevmemTicket ticket, void *stream, bool writes) {
  if (!writes) {
    lastReads[stream] = ticket;
    return;
  }
  lastWrite = ticket;
  lastReads.clear();
}

void Owner::waitForCalls(bool writes) {
  if (!lastWrite && lastReads.empty())
    return;
  std::vector<DevmemTicket> tickets{lastWrite};
  if (writes)
    for (auto [stream, ticket] : lastReads)
      tickets.push_back(ticket);
  nb::gil_scoped_release release;
  for (DevmemTicket ticket : tickets)
    check(devmemTicketWait(ticket));
}

void Owner::orderAfterCalls(void *stream, bool writes) {
  if (lastWrite)
    check(devmemTicketPrecede(lastWrite, stream));
  // A read will stand for the last with its handle, be that another stream's.
  for (auto [reader, ticket] : lastReads)
    if (writes || reader == stream)
      check(devmemTicketPrecede(ticket, stream));
}

const std::shared_ptr<DevmemPool> &PyPool::get() const {
  if (!handle)
    throw Error("the pool is closed");
  return handle;
}

PyTensor PyStorage::view(int64_t offset, const Shape &shape,
                         DLDataType dtype) const {
  auto tensor = std::make_shared<Tensor>(storage.view(offset, shape, dtype));
  return {**tensor, tensor, owner};
}

PyTensor PyStorage::getBytes() const {
  return view(0, {static_cast<int64_t>(storage.getBuffer().size)},
              {kDLUInt, 8, 1});
}

static size_t toSize(nb::handle object, const char *what) {
  int64_t value = toInteger(object, what);
  if (value < 0)
    raise(PyExc_ValueError, std::string(what) +
                                " must not be negative, but is " +
                                std::to_string(value));
  return value;
}

static Shape toShape(nb::handle object) {
  if (!PySequence_Check(object.ptr()))
    return {toInteger(object, "a shape that is no sequence")};
  Shape shape;
  for (nb::handle size : object)
    shape.push_back(toInteger(size, "each size of the shape"));
  return shape;
}

/// Takes a name, or a dtype or scalar type of NumPy, PyTorch or JAX.
static DLDataType toDataType(nb::handle object) {
  std::string name =
      nb::str(object.is_type() ? nb::object(object.attr("__name__"))
                               : nb::borrow(object))
          .c_str();
  if (name.rfind("torch.", 0) == 0)
    name.erase(0, name.find('.') + 1);
  if (std::optional<DLDataType> dtype = jit::parseDataType(name))
    return *dtype;
  raise(nb::isinstance<nb::str>(object) ? PyExc_ValueError : PyExc_TypeError,
        "unknown dtype '" + name +
            "'; use a name such as 'float32' or 'int64'");
}

static PyStorage allocate(const PyPool &pool, size_t bytes, size_t alignment) {
  std::shared_ptr<DevmemPool> handle = pool.get();
  // The pool may have to wait for the device.
  nb::gil_scoped_release release;
  Storage storage(Buffer::allocate(handle.get(), bytes, alignment));
  auto memory = std::make_shared<std::pair<decltype(handle), Storage>>(
      std::move(handle), storage);
  return {storage, std::make_shared<Owner>(std::move(memory),
                                           storage.getBuffer().device)};
}

static void openPool(PyPool *self, int backend, int32_t device, int scope,
                     int kind, const nb::object &settings) {
  DevmemPool *pool = nullptr;
  if (settings.is_none()) {
    check(devmemPoolGetDefault(DevmemBackend(backend), device,
                               DevmemScope(scope), DevmemPoolKind(kind),
                               &pool));
    new (self) PyPool{{pool, [](DevmemPool *) {}}};
    return;
  }
  auto get = [&](const char *name) { return toSize(settings[name], name); };
  DevmemPoolProperties properties = {
      sizeof(properties),       get("limit"),
      get("max_allocation"),    get("initial"),
      get("release_threshold"), get("zero_fill")};
  check(devmemPoolCreate(DevmemBackend(backend), device, DevmemScope(scope),
                         DevmemPoolKind(kind), &properties, &pool));
  new (self) PyPool{{pool, devmemPoolDestroy}};
}

static nb::dict getStats(const PyPool &pool) {
  DevmemPoolStats stats = {};
  stats.structSize = sizeof(stats);
  check(devmemPoolGetStats(pool.get().get(), &stats));
  nb::dict result;
  result["used"] = stats.usedBytes;
  result["reserved"] = stats.reservedBytes;
  result["peak_used"] = stats.peakUsedBytes;
  result["peak_reserved"] = stats.peakReservedBytes;
  result["largest_free"] = stats.largestFreeBytes;
  result["allocations"] = stats.allocations;
  result["frees"] = stats.frees;
  result["vendor_allocations"] = stats.vendorAllocations;
  result["vendor_frees"] = stats.vendorFrees;
  return result;
}

static void defineStorage(nb::module_ &module) {
  nb::class_<PyStorage>(module, "Storage",
                        "Bytes from Pool.allocate, freed with their last view.")
      .def_prop_ro(
          "nbytes",
          [](PyStorage &self) { return self.storage.getBuffer().size; })
      .def_prop_ro("device",
                   [](PyStorage &self) {
                     return jit::toString(self.storage.getBuffer().device);
                   })
      .def(
          "data_ptr",
          [](PyStorage &self) {
            return reinterpret_cast<uintptr_t>(self.storage.getBuffer().data);
          },
          "The address of the first byte.")
      .def(
          "view",
          [](PyStorage &self, nb::handle shape, nb::handle dtype,
             nb::handle offset) {
            return self.view(toInteger(offset, "offset"), toShape(shape),
                             toDataType(dtype));
          },
          "shape"_a, "dtype"_a = "float32", "offset"_a = 0,
          "A row-major tensor that begins `offset` bytes into the storage.")
      .def("__repr__", [](PyStorage &self) {
        const Buffer &buffer = self.storage.getBuffer();
        return "devmem.Storage(nbytes=" + std::to_string(buffer.size) +
               ", device='" + jit::toString(buffer.device) + "')";
      });
}

void devmem::python::defineMemory(nb::module_ &module) {
  defineStorage(module);
  nb::class_<PyPool>(module, "Pool")
      .def("__init__", openPool, "backend"_a, "device"_a, "scope"_a, "kind"_a,
           "settings"_a.none())
      .def_prop_ro(
          "address",
          [](PyPool &self) {
            return reinterpret_cast<uintptr_t>(self.get().get());
          },
          "The DevmemPool pointer of the C API.")
      .def_prop_ro("device",
                   [](PyPool &self) {
                     return jit::toString(
                         toDLDevice(describe(self.get().get())));
                   })
      .def_prop_ro("closed", [](PyPool &self) { return !self.handle; })
      .def(
          "reset_peaks",
          [](PyPool &self) { check(devmemPoolResetPeaks(self.get().get())); },
          "Lowers both peaks to the present values.")
      .def("_allocate",
           [](PyPool &self, nb::handle bytes, nb::handle alignment) {
             return allocate(self, toSize(bytes, "nbytes"),
                             toSize(alignment, "alignment"));
           })
      .def(
          "_empty",
          [](PyPool &self, nb::handle shapeObject, nb::handle dtypeObject,
             nb::handle alignment) {
            Shape shape = toShape(shapeObject);
            DLDataType dtype = toDataType(dtypeObject);
            return allocate(self, getByteSize(shape, dtype),
                            toSize(alignment, "alignment"))
                .view(0, shape, dtype);
          },
          "shape"_a.none(), "dtype"_a.none(), "alignment"_a.none())
      .def("_copy",
           [](PyPool &self, nb::handle array) {
             Argument argument;
             std::optional<void *> stream;
             const DLTensor &source = *argument.setArray(array, stream).tensor;
             if (source.device.device_type != kDLCPU &&
                 source.device.device_type != kDLCUDAHost)
               raise(PyExc_ValueError,
                     "the array must be on the host, not on " +
                         jit::toString(source.device));
             if (Owner *owner = argument.findOwner())
               owner->waitForCalls(/*writes=*/false);
             Shape shape(source.shape, source.shape + source.ndim);
             PyTensor target =
                 allocate(self, getByteSize(shape, source.dtype), 0)
                     .view(0, shape, source.dtype);
             upload(source, target);
             return target;
           })
      .def("_trim_to",
           [](PyPool &self, nb::handle object) {
             size_t bytes = toSize(object, "nbytes");
             // Another thread may close the pool once the GIL is released.
             // NOLINTNEXTLINE(performance-unnecessary-copy-initialization)
             std::shared_ptr<DevmemPool> handle = self.get();
             nb::gil_scoped_release release;
             check(devmemPoolTrimTo(handle.get(), bytes));
           })
      .def("_stats", getStats)
      .def("_close", [](PyPool &self) { self.handle.reset(); });
}
