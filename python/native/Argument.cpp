//===- Argument.cpp - A Python object as an argument ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `__dlpack__` alone would cost more than all the rest of a call. So devmem's
// own tensors and NumPy's arrays are read in place, and other producers are
// asked through DLPack's C exchange API if they have it.
//
//===----------------------------------------------------------------------===//

#include "Argument.h"

#include "devmem/Jit/Devices.h"

#include <cstring>
#include <string_view>

using namespace devmem;
using namespace devmem::python;
using namespace nb::literals;

Argument::~Argument() {
  if (managed)
    release(managed);
}

//===----------------------------------------------------------------------===//
// NumPy
//===----------------------------------------------------------------------===//

namespace {
/// The leading fields of PyArray_Descr and PyArrayObject, which are the same in
/// the ABIs of NumPy 1 and 2.
struct NumPyDescr {
  PyObject base;
  PyTypeObject *scalarType;
  char kind, letter, byteOrder, flags;
  int typeNumber;
};

struct NumPyArray {
  PyObject base;
  char *data;
  int rank;
  Py_ssize_t *shape;
  Py_ssize_t *byteStrides;
  PyObject *owner;
  NumPyDescr *descr;
  int flags;
};
} // namespace

static constexpr int numPyWriteable = 0x400;
/// A broadcast array that NumPy is about to make read-only.
static constexpr unsigned numPyWarnOnWrite = 1u << 31;

static bool isNumPyArray(PyTypeObject *type) {
  static PyTypeObject *known = nullptr;
  if (known || std::strcmp(type->tp_name, "numpy.ndarray") != 0 ||
      PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE))
    return type == known;
  nb::object version = nb::module_::import_("numpy").attr("__version__");
  std::string_view major(nb::str(version).c_str(), 2);
  if (major == "1." || major == "2.")
    known = type;
  return type == known;
}

/// Has no bits unless the type is one of those that NumPy exports.
static DLDataType getDataType(const NumPyDescr &descr) {
  // By type number: bool, integers from char to long long, floats, complex.
  constexpr uint8_t longBits = 8 * sizeof(long);
  static constexpr uint8_t bits[] = {8,        8,  8,  16, 16, 32, 32, longBits,
                                     longBits, 64, 64, 32, 64, 0,  64, 128};
  constexpr int half = 23;
  if (descr.byteOrder != '=' && descr.byteOrder != '|')
    return {};
  if (descr.typeNumber == half)
    return {kDLFloat, 16, 1};
  if (descr.typeNumber < 0 || descr.typeNumber >= int(std::size(bits)))
    return {};
  DLDataTypeCode code = descr.kind == 'f'   ? kDLFloat
                        : descr.kind == 'i' ? kDLInt
                        : descr.kind == 'u' ? kDLUInt
                        : descr.kind == 'b' ? kDLBool
                                            : kDLComplex;
  return {static_cast<uint8_t>(code), bits[descr.typeNumber], 1};
}

bool Argument::readNumPy(nb::handle object, DevmemValue &value) {
  if (!isNumPyArray(Py_TYPE(object.ptr())))
    return false;
  const auto &array = *reinterpret_cast<NumPyArray *>(object.ptr());
  DLDataType dtype = getDataType(*array.descr);
  if (!dtype.bits || array.rank > maxNumPyRank)
    return false;
  tensor = {array.data, {kDLCPU, 0}, array.rank,
            dtype,      dimensions,  dimensions + maxNumPyRank,
            0};
  int shift = __builtin_ctz(dtype.bits / 8);
  for (int i = 0; i < array.rank; ++i) {
    if (array.byteStrides[i] & ((1 << shift) - 1))
      return false;
    tensor.shape[i] = array.shape[i];
    tensor.strides[i] = array.byteStrides[i] >> shift;
  }
  value.tensor = &tensor;
  if (!(array.flags & numPyWriteable) || (array.flags & numPyWarnOnWrite))
    value.flags = DEVMEM_VALUE_READ_ONLY;
  return true;
}

//===----------------------------------------------------------------------===//
// DLPack
//===----------------------------------------------------------------------===//

template <typename Managed>
static void callDeleter(void *pointer) {
  if (auto *managed = static_cast<Managed *>(pointer); managed->deleter)
    managed->deleter(managed);
}

void Argument::adopt(DLManagedTensorVersioned *versioned, DevmemValue &value) {
  managed = versioned;
  release = callDeleter<DLManagedTensorVersioned>;
  if (versioned->version.major != DLPACK_MAJOR_VERSION)
    raise(PyExc_BufferError, "it is of DLPack version " +
                                 std::to_string(versioned->version.major));
  value.tensor = &versioned->dl_tensor;
  // What is written to a copy would be lost.
  if (versioned->flags &
      (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED))
    value.flags = DEVMEM_VALUE_READ_ONLY;
}

static const DLPackExchangeAPI *getExchangeAPI(nb::handle type) {
  nb::object capsule =
      nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (!PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api"))
    return nullptr;
  auto *header = static_cast<const DLPackExchangeAPIHeader *>(
      PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  while (header && header->version.major != DLPACK_MAJOR_VERSION)
    header = header->prev_api;
  return reinterpret_cast<const DLPackExchangeAPI *>(header);
}

namespace {
/// What is the same for all arrays of one type.
struct Producer {
  PyObject *type;
  const DLPackExchangeAPI *api;
  /// JAX's arrays are immutable, but their capsules do not say so.
  bool isImmutable;
};
} // namespace

/// Remembers the last few types, and keeps them alive. The GIL guards them.
static Producer getProducer(nb::handle type) {
  static Producer known[8];
  static size_t next = 0;
  for (const Producer &producer : known)
    if (producer.type == type.ptr())
      return producer;
  std::string module = nb::str(nb::getattr(type, "__module__")).c_str();
  module = module.substr(0, module.find('.'));
  const DLPackExchangeAPI *api = getExchangeAPI(type);
  Producer producer = {type.inc_ref().ptr(), api,
                       module == "jax" || module == "jaxlib"};
  Py_XDECREF(std::exchange(known[next++ % std::size(known)], producer).type);
  return producer;
}

/// PyTorch conjugates and negates lazily, which DLPack cannot say. Asking is
/// slow, and only a conjugate's imaginary part is negated, which is strided.
static void refuseLazyView(nb::handle object, const DLTensor &tensor) {
  bool isComplex = tensor.dtype.code == kDLComplex;
  if (!isComplex && tensor.ndim &&
      (!tensor.strides || tensor.strides[tensor.ndim - 1] == 1))
    return;
  const char *test = isComplex ? "is_conj" : "is_neg";
  if (nb::hasattr(object, test) && object.attr(test)().is(Py_True))
    raise(PyExc_ValueError, "it is a conjugate or negative view; call "
                            "resolve_conj() or resolve_neg()");
}

bool Argument::readExchangeAPI(nb::handle object, DevmemValue &value,
                               std::optional<void *> &stream) {
  const DLPackExchangeAPI *api = getProducer(object.type()).api;
  if (!api)
    return false;
  DLManagedTensorVersioned *versioned = nullptr;
  if (api->managed_tensor_from_py_object_no_sync(object.ptr(), &versioned)) {
    // `__dlpack__` will say why, and more clearly.
    PyErr_Clear();
    return false;
  }
  adopt(versioned, value);
  refuseLazyView(object, *value.tensor);
  DLDevice device = value.tensor->device;
  void *current = nullptr;
  bool hasStream =
      device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged;
  if (hasStream) {
    if (api->current_work_stream(kDLCUDA, device.device_id, &current))
      throw nb::python_error();
    stream = stream.value_or(current);
  }
  // Only `__dlpack__` makes another stream wait for the producer's.
  if (!hasStream || stream == current)
    return true;
  release(std::exchange(managed, nullptr));
  return false;
}

namespace {
/// Names and values that each request would otherwise make anew. Never freed.
struct Constants {
  PyObject *dlpack = PyUnicode_InternFromString("__dlpack__");
  PyObject *device = PyUnicode_InternFromString("__dlpack_device__");
  PyObject *keywords =
      Py_BuildValue("(N)", PyUnicode_InternFromString("max_version"));
  PyObject *version =
      Py_BuildValue("(ii)", DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION);
};
} // namespace

static nb::object requestCapsule(nb::handle object,
                                 std::optional<void *> &stream) {
  static const Constants constants;
  PyObject *arguments[] = {object.ptr(), constants.version};
  auto call = [&](PyObject *method, PyObject *keywords) {
    return nb::steal(PyObject_VectorcallMethod(method, arguments, 1, keywords));
  };
  auto ignore = [](PyObject *exception) {
    if (!PyErr_ExceptionMatches(exception))
      throw nb::python_error();
    PyErr_Clear();
  };

  int64_t type = kDLCPU;
  if (nb::object device = call(constants.device, nullptr))
    type = toInteger(device[0], "its device");
  else if (ignore(PyExc_AttributeError); !nb::hasattr(object, constants.dlpack))
    raise(PyExc_TypeError, "it is no array: it has no __dlpack__");

  // A producer from before DLPack 1.0 refuses `max_version`.
  if (type != kDLCUDA && type != kDLCUDAManaged) {
    if (nb::object capsule = call(constants.dlpack, constants.keywords))
      return capsule;
    ignore(PyExc_TypeError);
    return object.attr(constants.dlpack)();
  }
  stream = stream.value_or(nullptr);
  // DLPack calls the default stream 1.
  auto handle = std::max<uintptr_t>(reinterpret_cast<uintptr_t>(*stream), 1);
  try {
    return object.attr(constants.dlpack)(
        "stream"_a = handle, "max_version"_a = nb::handle(constants.version));
  } catch (nb::python_error &error) {
    if (!error.matches(PyExc_TypeError))
      throw;
  }
  return object.attr(constants.dlpack)("stream"_a = handle);
}

void Argument::readCapsule(nb::handle object, DevmemValue &value,
                           std::optional<void *> &stream) {
  nb::object capsule = requestCapsule(object, stream);
  auto take = [&](const char *name, const char *usedName) -> void * {
    if (!PyCapsule_IsValid(capsule.ptr(), name))
      return nullptr;
    void *pointer = PyCapsule_GetPointer(capsule.ptr(), name);
    PyCapsule_SetName(capsule.ptr(), usedName);
    return pointer;
  };
  if (void *versioned = take("dltensor_versioned", "used_dltensor_versioned")) {
    adopt(static_cast<DLManagedTensorVersioned *>(versioned), value);
  } else if ((managed = take("dltensor", "used_dltensor"))) {
    release = callDeleter<DLManagedTensor>;
    value.tensor = &static_cast<DLManagedTensor *>(managed)->dl_tensor;
  } else {
    raise(PyExc_TypeError, "its __dlpack__ gave no unused DLPack capsule");
  }
  if (getProducer(object.type()).isImmutable)
    value.flags = DEVMEM_VALUE_READ_ONLY;
}

//===----------------------------------------------------------------------===//
// Any object
//===----------------------------------------------------------------------===//

DevmemValue Argument::setArray(nb::handle object,
                               std::optional<void *> &stream) {
  static nb::handle tensorType = nb::type<PyTensor>();
  static nb::handle storageType = nb::type<PyStorage>();
  DevmemValue value = {DEVMEM_VALUE_TENSOR, 0, -1, {}};
  source = object;
  if (readNumPy(object, value))
    return value;
  if (object.type().is(tensorType) && nb::inst_ready(object)) {
    const PyTensor &array = *nb::inst_ptr<PyTensor>(object);
    own = array.owner.get();
    value.tensor = &array.view;
    value.flags = array.isReadOnly ? DEVMEM_VALUE_READ_ONLY : 0;
  } else if (object.type().is(storageType)) {
    auto bytes =
        std::make_shared<PyTensor>(nb::cast<PyStorage &>(object).getBytes());
    value.tensor = &bytes->view;
    owner = bytes->owner;
    own = owner.get();
    held = std::move(bytes);
  } else if (!readExchangeAPI(object, value, stream)) {
    readCapsule(object, value, stream);
  }
  return value;
}

std::shared_ptr<Owner> Argument::share(DLDevice device) {
  if (owner)
    return owner;
  if (nb::isinstance<PyTensor>(source))
    return nb::cast<PyTensor &>(source).owner;
  // A producer's deleter takes the GIL itself if it needs it.
  std::shared_ptr<const void> memory;
  if (managed)
    memory.reset(std::exchange(managed, nullptr), release);
  else
    memory.reset(source.inc_ref().ptr(), [](PyObject *array) {
      if (!nb::is_alive() || !Py_IsInitialized())
        return;
      nb::gil_scoped_acquire acquire;
      Py_DECREF(array);
    });
  return owner = std::make_shared<Owner>(std::move(memory), device);
}

static DevmemValue readInteger(nb::handle object) {
  nb::object integer = nb::steal(PyNumber_Index(object.ptr()));
  if (!integer)
    throw nb::python_error();
  DevmemValue value = {DEVMEM_VALUE_INTEGER, 0, -1, {}};
  int overflow = 0;
  value.integer = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (!overflow)
    return value;
  value.kind = DEVMEM_VALUE_UNSIGNED;
  value.natural = PyLong_AsUnsignedLongLong(integer.ptr());
  if (PyErr_Occurred()) {
    PyErr_Clear();
    raise(PyExc_ValueError, "it does not fit in 64 bits");
  }
  return value;
}

DevmemValue Argument::setScalar(nb::handle object, DevmemValueKind kind) {
  DevmemValue value = {static_cast<int16_t>(kind), 0, -1, {}};
  if (kind == DEVMEM_VALUE_FLOAT) {
    value.real = PyFloat_AsDouble(object.ptr());
    if (value.real == -1 && PyErr_Occurred())
      throw nb::python_error();
  } else if (kind == DEVMEM_VALUE_POINTER && nb::isinstance<PyPool>(object)) {
    const std::shared_ptr<DevmemPool> &pool = nb::cast<PyPool &>(object).get();
    value.pointer = pool.get();
    held = pool;
  } else if (kind == DEVMEM_VALUE_POINTER) {
    value.natural = object.is_none() ? 0 : readInteger(object).natural;
  } else if (std::string_view(Py_TYPE(object.ptr())->tp_name)
                 .rfind("numpy.bool", 0) == 0) {
    value.integer = PyObject_IsTrue(object.ptr());
  } else {
    value = readInteger(object);
  }
  return value;
}
