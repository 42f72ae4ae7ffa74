//===- Jit.cpp - Compilation ----------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "JitLibrary.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <dlfcn.h>

using namespace devmem::python;

JitLibrary devmem::python::jitLibrary;
static nb::handle compileError;

void JitLibrary::check(DevmemJitStatus status) const {
  nb::handle type = PyExc_RuntimeError;
  switch (status) {
  case DEVMEM_JIT_SUCCESS:
    return;
  case DEVMEM_JIT_ERROR_COMPILE:
    type = compileError;
    break;
  case DEVMEM_JIT_ERROR_TYPE:
    type = PyExc_TypeError;
    break;
  case DEVMEM_JIT_ERROR_VALUE:
    type = PyExc_ValueError;
    break;
  case DEVMEM_JIT_ERROR_OUT_OF_MEMORY:
    type = PyExc_MemoryError;
    break;
  case DEVMEM_JIT_ERROR_RUNTIME:
    break;
  }
  std::string message = devmemJitGetLastMessage();
  raise(type, message.erase(message.find_last_not_of('\n') + 1));
}

static void loadJit(const std::string &path) {
  if (jitLibrary.devmemJitCompile)
    return;
  // Loaded globally, our MLIR would take the place of a front end's own.
  void *handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    raise(PyExc_OSError, dlerror());
  JitLibrary loaded;
#define DEVMEM_RESOLVE(NAME)                                                   \
  loaded.NAME = reinterpret_cast<decltype(loaded.NAME)>(dlsym(handle, #NAME)); \
  if (!loaded.NAME)                                                            \
    raise(PyExc_OSError, dlerror());
  DEVMEM_FOR_EACH_JIT_FUNCTION(DEVMEM_RESOLVE)
#undef DEVMEM_RESOLVE
  jitLibrary = loaded;
}

namespace {
struct PyOptions {
  PyOptions(const std::string &target, unsigned optLevel,
            const std::string &scope,
            const std::vector<std::pair<std::string, std::string>> &pipeline,
            const std::vector<std::string> &libraries, const std::string &chip,
            bool isAsynchronous)
      : isAsynchronous(isAsynchronous) {
    const JitLibrary &jit = jitLibrary;
    if (!jit.devmemJitCompile)
      raise(PyExc_RuntimeError, "the JIT is not loaded");
    handle.reset(jit.devmemJitOptionsCreate(), jit.devmemJitOptionsDestroy);
    jit.devmemJitOptionsSetTarget(handle.get(), target.c_str());
    jit.devmemJitOptionsSetOptLevel(handle.get(), optLevel);
    jit.devmemJitOptionsSetArgumentScope(handle.get(), scope.c_str());
    jit.devmemJitOptionsSetChip(handle.get(), chip.c_str());
    jit.devmemJitOptionsSetAsynchronous(handle.get(), isAsynchronous);
    for (const auto &[name, value] : pipeline)
      jit.devmemJitOptionsAddPipelineOption(handle.get(), name.c_str(),
                                            value.c_str());
    for (const std::string &path : libraries)
      jit.devmemJitOptionsAddSharedLibrary(handle.get(), path.c_str());
  }

  std::shared_ptr<DevmemJitOptions> handle;
  bool isAsynchronous;
};

struct PyModule {
  std::shared_ptr<DevmemJitModule> handle;
  bool isAsynchronous;
};
} // namespace

template <typename Call>
static void callWithoutGil(Call call) {
  DevmemJitStatus status;
  {
    nb::gil_scoped_release release;
    status = call();
  }
  jitLibrary.check(status);
}

static void appendText(const char *text, size_t length, void *list) {
  static_cast<std::vector<std::string> *>(list)->emplace_back(text, length);
}

static nb::tuple compile(const nb::bytes &source, const std::string &name,
                         const PyOptions &options) {
  std::string_view text(source.c_str(), source.size());
  DevmemJitModule *module = nullptr;
  callWithoutGil([&] {
    return jitLibrary.devmemJitCompile(text.data(), text.size(), name.c_str(),
                                       options.handle.get(), &module);
  });
  PyModule result{{module, jitLibrary.devmemJitModuleDestroy},
                  options.isAsynchronous};
  return nb::make_tuple(result,
                        nb::bytes(jitLibrary.devmemJitGetLastMessage()));
}

static nb::tuple lower(const nb::bytes &source, const std::string &name,
                       const PyOptions &options, int stage) {
  std::string_view text(source.c_str(), source.size());
  std::string output;
  auto append = [](const char *piece, size_t length, void *output) {
    static_cast<std::string *>(output)->append(piece, length);
  };
  callWithoutGil([&] {
    return jitLibrary.devmemJitLower(text.data(), text.size(), name.c_str(),
                                     options.handle.get(),
                                     DevmemJitStage(stage), append, &output);
  });
  return nb::make_tuple(output,
                        nb::bytes(jitLibrary.devmemJitGetLastMessage()));
}

static nb::list getFunctions(const PyModule &module) {
  nb::list functions;
  const DevmemJitModule *handle = module.handle.get();
  for (size_t i = 0; i < jitLibrary.devmemJitModuleGetNumFunctions(handle); ++i)
    functions.append(wrapFunction(
        module.handle, jitLibrary.devmemJitModuleGetFunction(handle, i),
        module.isAsynchronous));
  return functions;
}

static std::vector<std::string> writeObjects(const PyModule &module,
                                             const std::string &directory) {
  std::vector<std::string> paths;
  callWithoutGil([&] {
    return jitLibrary.devmemJitModuleWriteObjects(
        module.handle.get(), directory.c_str(), appendText, &paths);
  });
  return paths;
}

void devmem::python::defineJit(nb::module_ &module) {
  compileError = PyErr_NewExceptionWithDoc(
      "devmem.CompileError",
      "The IR or an option is wrong. Holds MLIR's diagnostics.",
      PyExc_ValueError, nullptr);
  module.attr("CompileError") = compileError;
  module.def("load_jit", loadJit);
  nb::class_<PyOptions>(module, "Options")
      .def(nb::init<const std::string &, unsigned, const std::string &,
                    const std::vector<std::pair<std::string, std::string>> &,
                    const std::vector<std::string> &, const std::string &,
                    bool>());
  nb::class_<PyModule>(module, "Module")
      .def("functions", getFunctions)
      .def("write_objects", writeObjects);
  module.def("compile", compile);
  module.def("lower", lower);
}
