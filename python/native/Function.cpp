//===- Function.cpp - Calls of compiled functions -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Argument.h"
#include "JitLibrary.h"

#include <nanobind/stl/string.h>

#include <vector>

using namespace devmem;
using namespace devmem::python;

namespace {
/// An array that is on the stack if it is short.
template <typename T>
class Scratch {
public:
  explicit Scratch(size_t size)
      : many(size > std::size(few) ? new T[size] : nullptr) {}
  T *data() { return many ? many.get() : few; }
  T &operator[](size_t index) { return data()[index]; }

private:
  T few[6];
  std::unique_ptr<T[]> many;
};

class PyFunction {
public:
  PyFunction(std::shared_ptr<DevmemJitModule> module,
             const DevmemJitFunction *function, bool isAsynchronous);

  nb::object call(nb::handle arguments, nb::handle keywords) const;
  std::string getSignature() const;
  const DevmemJitFunctionInfo &getCallable() const;
  const char *getName() const { return info.name; }

private:
  void bind(nb::handle arguments, nb::handle keywords, PyObject **objects,
            std::optional<void *> &stream) const;
  [[noreturn]] void reject(size_t index, nb::handle object,
                           nb::python_error &cause) const;

  std::shared_ptr<DevmemJitModule> module;
  const DevmemJitFunction *function;
  DevmemJitFunctionInfo info;
  bool isAsynchronous;
  std::vector<DevmemJitParameter> parameters;
};
} // namespace

PyFunction::PyFunction(std::shared_ptr<DevmemJitModule> module,
                       const DevmemJitFunction *function, bool isAsynchronous)
    : module(std::move(module)), function(function),
      info(jitLibrary.devmemJitFunctionGetInfo(function)),
      isAsynchronous(isAsynchronous) {
  for (size_t i = 0; i < info.numArguments; ++i)
    parameters.push_back(jitLibrary.devmemJitFunctionGetArgument(function, i));
}

const DevmemJitFunctionInfo &PyFunction::getCallable() const {
  if (info.problem)
    raise(PyExc_TypeError,
          std::string(info.name) + "() cannot be called: " + info.problem);
  return info;
}

std::string PyFunction::getSignature() const {
  if (info.problem)
    return "(...)";
  std::string text = "(";
  for (const DevmemJitParameter &p : parameters)
    text += std::string(text.size() > 1 ? ", " : "") + p.name +
            (*p.name ? ": " : "") + p.type;
  text += ")";
  for (size_t i = 0; i < info.numResults; ++i)
    text +=
        (i ? ", " : " -> ") +
        std::string(jitLibrary.devmemJitFunctionGetResult(function, i).type);
  return text;
}

/// Takes a handle, or a stream of PyTorch, CuPy or cuda.core.
static void *toStream(nb::handle object) {
  nb::object handle = nb::borrow(object);
  if (nb::hasattr(object, "__cuda_stream__"))
    handle = object.attr("__cuda_stream__")()[1];
  else
    handle =
        nb::getattr(object, "cuda_stream", nb::getattr(object, "ptr", object));
  int64_t value = toInteger(handle, "stream");
  if (value < 0)
    raise(PyExc_ValueError,
          "stream must be a handle, not " + std::to_string(value));
  return reinterpret_cast<void *>(value);
}

void PyFunction::bind(nb::handle arguments, nb::handle keywords,
                      PyObject **objects, std::optional<void *> &stream) const {
  auto refuse = [&](const std::string &problem) {
    raise(PyExc_TypeError, std::string(info.name) + "() " + problem);
  };
  size_t count = parameters.size(), given = PyTuple_GET_SIZE(arguments.ptr());
  for (size_t i = 0; i < count; ++i)
    objects[i] = i < given ? PyTuple_GET_ITEM(arguments.ptr(), i) : nullptr;
  if (keywords) {
    for (auto [key, object] : nb::borrow<nb::dict>(keywords)) {
      std::string name = nb::str(key).c_str();
      size_t i = 0;
      while (i < count && parameters[i].name != name)
        ++i;
      if (i == count && name != "stream")
        refuse("has no argument '" + name + "'");
      if (i < count && objects[i])
        refuse("got two values for the argument '" + name + "'");
      if (i < count) {
        objects[i] = object.ptr();
        ++given;
      } else if (!object.is_none()) {
        stream = toStream(object);
      }
    }
  }
  if (given != count)
    refuse("takes " + std::to_string(count) +
           (count == 1 ? " argument, " : " arguments, ") + getSignature() +
           ", but got " + std::to_string(given));
}

void PyFunction::reject(size_t index, nb::handle object,
                        nb::python_error &cause) const {
  if (!cause.matches(PyExc_Exception) || cause.matches(PyExc_MemoryError))
    throw std::move(cause);
  const DevmemJitParameter &p = parameters[index];
  std::string name = *p.name ? " ('" + std::string(p.name) + "')" : "";
  raise(cause.matches(PyExc_TypeError) ? PyExc_TypeError : PyExc_ValueError,
        std::string(info.name) + "(): argument " + std::to_string(index + 1) +
            name + " must be " + p.type + ", but this " + getTypeName(object) +
            " cannot be passed: " + nb::str(cause.value()).c_str());
}

static nb::object toPython(const DevmemValue &value, PyObject **objects,
                           Argument *arguments,
                           std::shared_ptr<DLManagedTensor> result,
                           DevmemTicket ticket) {
  switch (value.kind) {
  case DEVMEM_VALUE_INTEGER:
    return nb::int_(value.integer);
  case DEVMEM_VALUE_BOOL:
    return nb::bool_(value.integer != 0);
  case DEVMEM_VALUE_FLOAT:
    return nb::float_(value.real);
  case DEVMEM_VALUE_TENSOR:
    break;
  default:
    return nb::int_(value.natural);
  }
  if (value.flags & DEVMEM_VALUE_DONATED)
    return nb::borrow(objects[value.viewOf]);
  const DLTensor &view = result->dl_tensor;
  PyTensor tensor{view, result,
                  value.viewOf < 0
                      ? std::make_shared<Owner>(result, view.device)
                      : arguments[value.viewOf].share(view.device),
                  (value.flags & DEVMEM_VALUE_READ_ONLY) != 0};
  if (ticket && value.viewOf < 0)
    tensor.owner->noteCall(ticket, /*stream=*/nullptr, /*writes=*/true);
  return nb::cast(std::move(tensor));
}

static nb::object toPython(const DevmemValue *values, size_t count,
                           PyObject **objects, Argument *arguments,
                           DevmemTicket ticket) {
  // All are owned before anything can throw.
  Scratch<std::shared_ptr<DLManagedTensor>> tensors(count);
  for (size_t i = 0; i < count; ++i)
    if (values[i].kind == DEVMEM_VALUE_TENSOR)
      tensors[i].reset(values[i].result, values[i].result->deleter);
  if (count == 1)
    return toPython(values[0], objects, arguments, std::move(tensors[0]),
                    ticket);
  nb::list list;
  for (size_t i = 0; i < count; ++i)
    list.append(
        toPython(values[i], objects, arguments, std::move(tensors[i]), ticket));
  return nb::tuple(list);
}

nb::object PyFunction::call(nb::handle tuple, nb::handle keywords) const {
  size_t count = getCallable().numArguments;
  Scratch<PyObject *> objects(count);
  std::optional<void *> stream;
  bind(tuple, keywords, objects.data(), stream);

  Scratch<Argument> arguments(count);
  Scratch<DevmemValue> values(count + info.numResults);
  for (size_t i = 0; i < count; ++i) {
    auto kind = static_cast<DevmemValueKind>(parameters[i].kind);
    try {
      values[i] = kind == DEVMEM_VALUE_TENSOR
                      ? arguments[i].setArray(objects[i], stream)
                      : arguments[i].setScalar(objects[i], kind);
    } catch (nb::python_error &error) {
      reject(i, objects[i], error);
    }
  }

  void *handle = stream.value_or(nullptr);
  for (size_t i = 0; i < count; ++i)
    if (Owner *owner = arguments[i].findOwner())
      owner->orderAfterCalls(handle, parameters[i].isWritten);

  // The work may outlast the caller's references.
  using Keepsakes = std::vector<std::shared_ptr<const void>>;
  std::unique_ptr<Keepsakes> keepsakes;
  DevmemReleaseCallback release = nullptr;
  if (isAsynchronous) {
    keepsakes = std::make_unique<Keepsakes>();
    release = [](void *data) { delete static_cast<Keepsakes *>(data); };
    for (size_t i = 0; i < count; ++i)
      keepsakes->push_back(values[i].kind == DEVMEM_VALUE_TENSOR
                               ? arguments[i].share(values[i].tensor->device)
                               : arguments[i].getHeld());
  }

  DevmemValue *results = values.data() + count;
  DevmemTicket ticket = 0;
  PyThreadState *thread = PyEval_SaveThread();
  DevmemJitStatus status = jitLibrary.devmemJitCallAndRelease(
      function, values.data(), count, results, handle, release,
      keepsakes.release(), &ticket);
  PyEval_RestoreThread(thread);
  jitLibrary.check(status);
  for (size_t i = 0; ticket && i < count; ++i)
    if (Owner *owner = arguments[i].findOwner())
      owner->noteCall(ticket, handle, parameters[i].isWritten);
  if (info.numResults == 0)
    return nb::none();
  return toPython(results, info.numResults, objects.data(), arguments.data(),
                  ticket);
}

/// nanobind's own dispatch of `__call__` would be a fifth of a call's cost.
static PyObject *callSlot(PyObject *self, PyObject *tuple, PyObject *keywords) {
  try {
    if (!nb::inst_ready(self))
      raise(PyExc_TypeError, "functions come from devmem.compile");
    return nb::inst_ptr<PyFunction>(self)
        ->call(tuple, keywords)
        .release()
        .ptr();
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const std::bad_alloc &) {
    PyErr_NoMemory();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  }
  return nullptr;
}

nb::object devmem::python::wrapFunction(std::shared_ptr<DevmemJitModule> module,
                                        const DevmemJitFunction *function,
                                        bool isAsynchronous) {
  return nb::cast(PyFunction(std::move(module), function, isAsynchronous));
}

void devmem::python::defineFunction(nb::module_ &module) {
  static PyType_Slot slots[] = {
      {Py_tp_call, reinterpret_cast<void *>(callSlot)}, {0, nullptr}};
  nb::class_<PyFunction>(
      module, "Function", nb::type_slots(slots),
      "A compiled function, to call with arrays and scalars.")
      .def_prop_ro("name", &PyFunction::getName)
      .def_prop_ro(
          "address",
          [](PyFunction &self) {
            return reinterpret_cast<uintptr_t>(self.getCallable().address);
          },
          "Its code, with the calling convention of llvm.emit_c_interface.")
      .def("__repr__", [](PyFunction &self) {
        return "<devmem.Function " + (self.getName() + self.getSignature()) +
               ">";
      });
}
