//===- Kernels.cpp - Modules and launches ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Internal.h"
#include "Ptx.h"

#include <cstring>
#include <list>

namespace devmem::cuda {

struct OpaqueFunction {
  std::shared_ptr<const ptx::Kernel> kernel;
  int device;
};

struct OpaqueModule {
  std::map<std::string, OpaqueFunction> functions;
};

static auto &modules = immortal<std::list<OpaqueModule>>();

void countModules(FakeCudaUsage &usage) { usage.modules = modules.size(); }

static auto lookUp(Module handle) {
  for (auto it = modules.begin(); it != modules.end(); ++it)
    if (&*it == handle)
      return it;
  throw Status::InvalidHandle;
}

static OpaqueFunction &lookUp(Function handle) {
  for (OpaqueModule &module : modules)
    for (auto &[name, function] : module.functions)
      if (&function == handle)
        return function;
  throw Status::InvalidHandle;
}

static Status load(const char *call, Module *handle, const void *image) {
  return enter(call, Needs::Context, [&] {
    const auto *text = static_cast<const char *>(image);
    require(text && std::strstr(text, ".version"), Status::InvalidImage);
    OpaqueModule &module = modules.emplace_back();
    for (ptx::Kernel &kernel : ptx::parse(text)) {
      OpaqueFunction &function = module.functions[kernel.name];
      function = {std::make_shared<ptx::Kernel>(std::move(kernel)),
                  getCurrentDevice()};
    }
    *handle = &module;
  });
}

Status cuModuleLoadData(Module *module, const void *image) {
  return load(__func__, module, image);
}

Status cuModuleLoadDataEx(Module *module, const void *image, unsigned,
                          JitOption *, void **) {
  return load(__func__, module, image);
}

Status cuModuleUnload(Module module) {
  return enter(__func__, Needs::Context,
               [&] { modules.erase(lookUp(module)); });
}

Status cuModuleGetFunction(Function *function, Module module,
                           const char *name) {
  return enter(__func__, Needs::Context, [&] {
    auto &functions = lookUp(module)->functions;
    auto it = functions.find(name);
    require(it != functions.end(), Status::NotFound);
    *function = &it->second;
  });
}

Status cuFuncSetAttribute(Function function, FunctionAttribute, int) {
  return enter(__func__, Needs::Context, [&] { lookUp(function); });
}

/// Adds a kernel's pointer argument to what its launch uses.
static void addPointer(Task &task, DevicePtr pointer,
                       const ptx::Kernel &kernel) {
  // An empty buffer may be null, or at the end of an allocation.
  if (!pointer)
    return;
  if (!findAllocation(pointer) && findAllocation(pointer - 1))
    --pointer;
  const Allocation *owner = findAllocation(pointer);
  if (!owner)
    fault("an argument of kernel " + kernel.name + " points to " +
          (isDriverAddress(pointer) ? "freed memory" : "pageable host memory"));
  if (owner->backing)
    checkDevice(owner->device, "a kernel's argument");
  task.uses.push_back({pointer, 1});
}

static Status launch(const char *call, const LaunchConfig &config,
                     Function handle, void **params, void **extra) {
  return enter(call, Needs::Context, [&] {
    OpaqueFunction &function = lookUp(handle);
    checkDevice(function.device, "the kernel");
    const unsigned *grid = config.grid, *block = config.block;
    uint64_t threads = uint64_t(block[0]) * block[1] * block[2];
    require(!extra && threads && threads <= 1024 && block[2] <= 64 && grid[0] &&
            grid[0] <= INT32_MAX && grid[1] && grid[1] <= UINT16_MAX &&
            grid[2] && grid[2] <= UINT16_MAX);
    Task task;
    std::vector<uint64_t> arguments;
    for (ptx::Parameter parameter : function.kernel->parameters) {
      uint64_t &value = arguments.emplace_back();
      std::memcpy(&value, *params++, parameter.size);
      if (parameter.isPointer)
        addPointer(task, value, *function.kernel);
    }
    task.run = [kernel = function.kernel, config, arguments] {
      ptx::run(*kernel, config, arguments);
    };
    submit(config.stream, std::move(task));
  });
}

Status cuLaunchKernel(Function function, unsigned gridX, unsigned gridY,
                      unsigned gridZ, unsigned blockX, unsigned blockY,
                      unsigned blockZ, unsigned sharedBytes, Stream stream,
                      void **params, void **extra) {
  LaunchConfig config{
      {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream};
  return launch(__func__, config, function, params, extra);
}

Status cuLaunchKernelEx(const LaunchConfig *config, Function function,
                        void **params, void **extra) {
  return launch(__func__, *config, function, params, extra);
}

} // namespace devmem::cuda
